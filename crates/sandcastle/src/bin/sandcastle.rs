//! What the operator starts.

#![forbid(unsafe_code)]
#![no_main]

sys::stamp!(env!("SANDCASTLE_BUILD"));
sys::bare_main!(sandcastle::front::main().0.into());
