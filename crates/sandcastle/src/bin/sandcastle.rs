//! What the operator starts.

#![forbid(unsafe_code)]

sys::stamp!(env!("SANDCASTLE_BUILD"));

fn main() -> std::process::ExitCode {
    sandcastle::front::main().into()
}
