//! The commands and the core.

#![forbid(unsafe_code)]

sys::stamp!(env!("SANDCASTLE_BUILD"));

fn main() -> std::process::ExitCode {
    sandcastle::app::main().into()
}
