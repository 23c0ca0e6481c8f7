//! The built-in capability. It runs in a box like any other program, and speaks the same protocol.

use std::io::{self, BufRead};

use anyhow::{Context, Result, bail};
use app::Status;
use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::boxed::{Ask, BUILTIN_ERRORS, FromBox, PROMPT_VARIABLE, ToBox};
use serde_json::Value;

use crate::output;

pub fn main() -> Status {
    let last = answer().map_or_else(
        |error| FromBox::Error(untrusted::Untrusted::new(error.to_string())),
        FromBox::Result,
    );
    if send(&last).is_ok() { Status::DONE } else { Status::USAGE }
}

fn answer() -> Result<Value> {
    let user = match receive()? {
        ToBox::Content(text) => text,
        ToBox::ContentBase64(encoded) => untrusted::decode::text(BASE64_STANDARD.decode(encoded)?)
            .ok()
            .context(BUILTIN_ERRORS[0])?,
        ToBox::Reply(_) => bail!("expected content"),
    };
    send(&FromBox::Ask(Ask { system: std::env::var(PROMPT_VARIABLE)?, user }))?;
    let ToBox::Reply(reply) = receive()? else { bail!("expected a reply") };
    Ok(reply)
}

fn receive() -> Result<ToBox> {
    let line = io::stdin().lock().lines().next().context("stdin is closed")??;
    Ok(untrusted::json::read(line.as_bytes())?)
}

fn send(message: &FromBox) -> io::Result<()> {
    output::print(serde_json::to_string(message)?)
}
