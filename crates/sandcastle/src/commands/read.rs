use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use app::core::{Style, Task, supervise};
use app::{Links, Status};
use config::Config;
use document::{Span, Summary};
use engine::read::Detail;
use serde::Serialize;
use serde_json::json;

use super::ocr_progress::OcrProgress;
use crate::args::Format;
use crate::output::{self, Terminal};

/// What `--json` prints for a file that was read.
#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    status: &'a str,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Summary>,
    spans: Vec<Span>,
}

pub fn read(
    config: Config,
    files: Vec<PathBuf>,
    options: &app::reading::Options,
    format: Format,
) -> Result<Status> {
    let style = Style { json: format.json, watched: output::is_watched() };
    supervise(app::read::prepare(config, files, options, &Terminal)?, Task::Read, style, &Terminal)
}

/// In the core.
pub fn perform(task: &app::read::Task, style: Style, links: Links) -> Result<Status> {
    let mut status = Status::DONE;
    let detail = if style.json { Detail::Words } else { Detail::Pages };
    let progress = Mutex::new(OcrProgress::new(style.watched));
    task.run(
        links,
        detail,
        |state| engine::lock(&progress).show(state),
        |id, outcome| {
            // It is held, so that the line is not drawn into this text.
            let progress = &mut *engine::lock(&progress);
            progress.clear();
            let name = untrusted::line(id);
            let note = |text: &str| output::note(format!("sandcastle: {name}: {text}"));
            let document = match outcome {
                Ok(document) => document,
                Err(error) => {
                    status = Status::FAILED;
                    note(&format!("{}: {}", error.code, error.in_full()));
                    let line = json!({"id": id, "status": "failed", "error": error});
                    return if style.json {
                        output::print(untrusted::json::line(&line))
                    } else {
                        Ok(())
                    };
                }
            };
            if style.json {
                let read = document.summary();
                let spans = document.spans_in_chars().collect();
                let line = Line { id, status: "ok", text: &document.text, read, spans };
                return output::print(untrusted::json::line(&line));
            }
            if task.names.len() > 1 || ![id, "-"].contains(&&*task.names[0].name) {
                output::print(format!("==> {name} <=="))?;
            }
            let caveat = document.summary().and_then(|summary| summary.caveat());
            let mut text = document.text;
            if io::stdout().is_terminal() {
                text = untrusted::TerminalFilter::default().filter(text.as_bytes());
            }
            text.extend((!text.ends_with('\n')).then_some('\n'));
            io::stdout().write_all(text.as_bytes())?;
            if let Some(caveat) = caveat {
                note(&caveat);
            }
            if document.hidden_chars > 0 {
                note(&format!(
                    "left out {}",
                    output::count(document.hidden_chars, "hidden character")
                ));
            }
            if document.pictures_left_out > 0 {
                note(&format!("left out {}", output::count(document.pictures_left_out, "picture")));
            }
            Ok(())
        },
    )?;
    Ok(status)
}
