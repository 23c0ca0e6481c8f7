//! The readers of tables and documents. It is started only in a box.

#![forbid(unsafe_code)]

sys::stamp!(env!("SANDCASTLE_BUILD"));

fn main() -> std::process::ExitCode {
    readers::main()
}
