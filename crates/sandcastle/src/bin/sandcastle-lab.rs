//! The campaigns and `verify`.

#![forbid(unsafe_code)]

sys::stamp!(env!("SANDCASTLE_BUILD"));

fn main() -> std::process::ExitCode {
    sandcastle::lab::main(env!("SANDCASTLE_BUILD")).into()
}
