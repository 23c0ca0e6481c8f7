//! The readers of archives.

#![no_main]

use sandcastle_fuzz::readers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| readers::read(bytes, false));
