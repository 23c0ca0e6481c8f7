//! sandcastle's executables: they parse arguments and print. The commands are in the crate `app`.
//!
//! Each file in `bin/` calls one `main`, and is linked with only what that reaches.

#![forbid(unsafe_code)]

pub mod app;
mod args;
mod commands;
pub mod front;
pub mod lab;
pub mod net;
mod output;
