//! Strangers' files as text. All of this runs in a box, as `sandcastle-read`.

#![forbid(unsafe_code)]

mod document;
mod table;

use std::process::ExitCode;

pub fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os().filter_map(|word| word.into_string().ok()));
    let outcome = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [_, ipc::table::ARGUMENT, request] => table::serve(request),
        [_, ipc::document::ARGUMENT] => document::serve(),
        _ => Err(std::io::Error::other("it is started by sandcastle; try `sandcastle --help`")),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("sandcastle-read: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
