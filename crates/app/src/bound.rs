//! `sandcastle bound` and `sandcastle reveal`: what a result can carry, and what it kept back.

use anyhow::Result;
use config::{Bound, Config};
use ipc::job::{HANDLE, HANDLE_DIGITS};
use service::journal::Records;

/// And whether `max_bits` holds the capability to it.
pub fn bound(config: &Config, name: &str) -> Result<(Bound, bool)> {
    let capability = crate::run::find(config, name)?;
    Ok((capability.bound(&capability.compile_result()?, 0), capability.is_sealed))
}

pub struct Revealer {
    records: Option<Records>,
    /// The handles that the journal has no text for.
    pub unknown: Vec<String>,
}

impl Revealer {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self { records: Records::open(&config.data_dir)?, unknown: Vec::new() })
    }

    pub fn text(&mut self, handle: &str) -> Result<Option<String>> {
        let text = self.records.as_ref().map(|it| it.reveal(handle)).transpose()?.flatten();
        self.unknown.extend(text.is_none().then(|| handle.into()));
        Ok(text)
    }

    /// Puts what `show` makes of each handle's text in its place. What is put in is not searched again.
    pub fn replace(&mut self, text: &str, show: impl Fn(&str) -> String) -> Result<String> {
        let (mut replaced, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(HANDLE) {
            let digits = text[start + HANDLE.len()..].bytes().take_while(u8::is_ascii_hexdigit);
            let end = start + HANDLE.len() + HANDLE_DIGITS;
            if digits.count() < HANDLE_DIGITS {
                continue;
            } else if let Some(own) = self.text(&text[start..end])? {
                replaced.extend([&text[done..start], &show(&own)]);
                done = end;
            }
        }
        Ok(replaced + &text[done..])
    }
}
