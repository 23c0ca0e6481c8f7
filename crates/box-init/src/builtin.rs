//! The built-in capability, for plain text. It speaks the protocol of any other program in a box, but is the first
//! process itself, so its box needs no file and no way to start a process.

use std::error::Error;
use std::io::{self, BufRead, Write};

use ipc::boxed::{Ask, FromBox, PROMPT_VARIABLE, ToBox};
use serde_json::Value;
use untrusted::Untrusted;

use crate::spec::Spec;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Gives the exit status.
pub(crate) fn run(spec: &Spec) -> i32 {
    let last = answer(spec)
        .map_or_else(|error| FromBox::Error(Untrusted::new(error.to_string())), FromBox::Result);
    i32::from(send(&last).is_err())
}

fn answer(spec: &Spec) -> Result<Value> {
    let prompt = spec.env.iter().find(|(name, _)| name == PROMPT_VARIABLE);
    let system = prompt.and_then(|(_, text)| text.to_str()).ok_or("there is no prompt")?.into();
    let ToBox::Content(user) = receive()? else { return Err("expected text".into()) };
    send(&FromBox::Ask(Ask { system, user, images: Vec::new() }))?;
    let ToBox::Reply(reply) = receive()? else { return Err("expected a reply".into()) };
    Ok(reply)
}

fn receive() -> Result<ToBox> {
    let line = io::stdin().lock().lines().next().ok_or("stdin is closed")??;
    Ok(untrusted::json::read(line.as_bytes())?)
}

fn send(message: &FromBox) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
