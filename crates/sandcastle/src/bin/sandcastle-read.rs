//! The readers of tables and documents. It is the only process of a tight box, and locks itself.

#![forbid(unsafe_code)]
#![no_main]

sys::stamp!(env!("SANDCASTLE_BUILD"));
sys::bare_main!(box_init::tight::run(env!("SANDCASTLE_BUILD"), readers::main));
