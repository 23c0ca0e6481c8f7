//! The readers of odt, ods and odp.

#![no_main]

use sandcastle_fuzz::readers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| readers::read(bytes, false));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    readers::mutate_part(data, size, max_size, seed)
});
