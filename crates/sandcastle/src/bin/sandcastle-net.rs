//! The keep, the gate and the relay.

#![forbid(unsafe_code)]

sys::stamp!(env!("SANDCASTLE_BUILD"));

fn main() -> std::process::ExitCode {
    sandcastle::net::main().into()
}
