//! A box's first process.

#![forbid(unsafe_code)]
#![no_main]

sys::stamp!(env!("SANDCASTLE_BUILD"));
sys::bare_main!(box_init::main(env!("SANDCASTLE_BUILD")));
