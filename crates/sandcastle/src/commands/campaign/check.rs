//! `campaign check`.

use std::io;

use anyhow::Result;
use app::campaign::Task;
use app::campaign::check::{Checked, Dumped};
use app::core::{self, Style};
use app::{Console, Status};
use campaign::Refused;
use config::Config;
use serde_json::json;

use super::answers::MOST_ROWS;
use crate::args::campaigns::CampaignCheck;
use crate::output::{self, Terminal, count};

pub fn dispatch(config: &Config, options: CampaignCheck) -> Result<Status> {
    let mut checked = app::campaign::check::check(config, &options.folder)?;
    let task = Task::check(config, checked.clone(), options.dump_inputs.as_deref())?;
    let style = Style { json: options.format.json, watched: false };
    match app::campaign::prepare(config, task, Default::default(), &Terminal) {
        Ok(launch) => core::supervise(launch, std::convert::identity, style, &Terminal),
        Err(error) if options.dump_inputs.is_some() => Err(error),
        // The files can be checked on a machine that has no boxes.
        Err(error) => {
            checked.notes.push(format!("its inputs were not tried: {error:#}"));
            show(&checked, None, style.json)?;
            Ok(Status::DONE)
        }
    }
}

/// `refused` is `None` if the inputs were not tried.
pub fn show(checked: &Checked, refused: Option<&[Refused]>, json: bool) -> io::Result<()> {
    let Checked { campaign, attempts, scanner_ready, notes } = checked;
    let (name, most) = (untrusted::line(&campaign.name), count(attempts, "attempt"));
    output::print(match refused {
        _ if json => untrusted::json::line(&json!({
            "campaign": campaign.name, "valid": true, "attempts": attempts,
            "scanner_ready": scanner_ready, "refused": refused,
        })),
        None => format!("{name} loads: up to {most}"),
        Some([]) => format!("{name} is valid: up to {most}"),
        Some(all) => {
            format!("{name} loads: up to {most}, but {} will not count", count(all.len(), "input"))
        }
    })?;
    // Those that are not even scanned come first.
    let mut refused = Vec::from_iter(refused.unwrap_or_default());
    refused.sort_by_key(|it| it.status);
    let named = refused
        .iter()
        .take(MOST_ROWS)
        .map(|Refused { cell, status, reason }| format!("{cell} will be a {status}: {reason}"));
    let left = refused.len().saturating_sub(MOST_ROWS);
    let more = (left > 0).then(|| format!("and {left} more, which --json lists"));
    for note in notes.iter().cloned().chain(named).chain(more) {
        output::note(untrusted::line(&note));
    }
    Ok(())
}

pub fn show_dump(Dumped { folder, written, older }: &Dumped) {
    let written = count(written, "file");
    output::note(untrusted::line(&format!("wrote {written} to {}", folder.display())));
    if *older > 0 {
        Terminal.warn(&format!("it also holds {}", count(older, "older file")));
    }
}
