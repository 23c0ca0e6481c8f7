use std::io::{self, BufRead, IsTerminal};

use anyhow::{Context, Result};
use app::Status;
use app::bound::Revealer;
use config::{Bound, Config};
use serde_json::json;

use crate::args::Format;
use crate::output;

pub fn bound(config: &Config, name: &str, format: Format) -> Result<Status> {
    let (Bound { result, bits }, is_enforced) = app::bound::bound(config, name)?;
    if format.json {
        let fields = result
            .shares
            .iter()
            .map(|it| json!({"pointer": it.pointer, "bits": it.bits, "fix": it.fix}));
        output::print(untrusted::json::line(&json!({
            "capability": name, "result_bits": result.bits, "bits": bits, "open_text": result.open_text,
            "enforced": is_enforced, "fields": Vec::from_iter(fields),
        })))?;
        return Ok(Status::DONE);
    }
    let row = |name: &str, bits: f64, fix: &str| {
        let bits = if bits.is_finite() { format!("{bits:.2}") } else { "unbounded".into() };
        [untrusted::line(name), bits, fix.into()]
    };
    let is_split = result.shares.iter().any(|it| !it.pointer.is_empty());
    let shares = result.shares.iter().filter(|_| is_split);
    let own = result.shares.first().and_then(|it| it.fix).filter(|_| !is_split);
    let has_fix = result.shares.iter().any(|it| it.fix.is_some());
    output::table(
        [["FIELD", "BITS", if has_fix { "TO CLOSE IT" } else { "" }].map(String::from)]
            .into_iter()
            .chain(shares.map(|it| row(&it.pointer, it.bits, it.fix.unwrap_or_default())))
            .chain([
                row("the result", result.bits, own.unwrap_or_default()),
                row("with failures", bits, ""),
            ]),
    )?;
    if !result.open_text.is_empty() {
        let places =
            result.open_text.iter().map(|it| if it.is_empty() { "the result" } else { it });
        output::print(untrusted::line(&format!(
            "Prose can pass in {}.",
            Vec::from_iter(places).join(", ")
        )))?;
    }
    if bits.is_finite() && !is_enforced {
        output::print(format!(
            "The last figure holds once you set `max_bits = {}`: failures then have fixed messages.",
            bits.ceil()
        ))?;
    }
    Ok(Status::DONE)
}

pub fn reveal(config: &Config, handles: &[String]) -> Result<Status> {
    let mut revealer = Revealer::new(config)?;
    let inert = |text: &str| untrusted::TerminalFilter::default().filter(text.as_bytes());
    for handle in handles {
        revealer.text(handle)?.map_or(Ok(()), |text| output::print(inert(&text)))?;
    }
    if handles.is_empty() {
        if io::stdin().is_terminal() {
            output::note("sandcastle: reading from the terminal; end with Ctrl-D");
        }
        for line in untrusted::decode::stream(io::stdin())?.lines() {
            let line = line.context("cannot read stdin")?;
            // In JSON, also where that is spread over lines, a text stays one string.
            let item = line.trim_end().trim_end_matches(',');
            let is_json = [item, &format!("{{{item}}}")]
                .iter()
                .any(|it| untrusted::json::parse(it.as_bytes()).is_ok());
            let show = |text: &str| match untrusted::json::line(&text) {
                quoted if is_json => quoted[1..quoted.len() - 1].into(),
                // Its lines must not pass for the draft's own.
                _ => inert(text).replace('\n', " "),
            };
            output::print(inert(&revealer.replace(&line, show)?))?;
        }
    }
    for handle in &revealer.unknown {
        let handle = untrusted::line(handle);
        output::note(format!(
            "sandcastle: the journal has no text for {handle}; it may have been erased"
        ));
    }
    Ok(if revealer.unknown.is_empty() { Status::DONE } else { Status::USAGE })
}
