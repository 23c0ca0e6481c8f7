//! Bounded reads, inert text and confined paths: the first things that touch a stranger's bytes.
//!
//! - [`Untrusted`] is text with no `Display`; it prints only through [`Untrusted::line`].
//! - [`json`] parses strangers' JSON, and writes JSON in which no character can hide or steer a
//!   terminal.
//! - [`read`] reads files, streams and lines up to a limit.
//! - [`decode`] turns saved bytes into text.
//! - [`path`] keeps a path under a root.

#![forbid(unsafe_code)]

pub mod decode;
pub mod folder;
pub mod json;
pub mod log;
pub mod path;
pub mod read;
mod text;

pub use text::{TerminalFilter, Untrusted, can_hide, line, smuggled};
