use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use app::core::{Style, Task, supervise};
use app::{Links, Status};
use config::Config;
use serde_json::json;

use crate::args::Format;
use crate::output::{self, Terminal};

pub fn read(config: Config, files: Vec<PathBuf>, format: Format) -> Result<Status> {
    let style = Style { json: format.json, watched: false };
    supervise(app::read::prepare(config, files, &Terminal)?, Task::Read, style, &Terminal)
}

/// In the core.
pub fn perform(task: &app::read::Task, style: Style, links: Links) -> Result<Status> {
    let mut status = Status::DONE;
    task.run(links, |id, outcome| {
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
            let mut line = json!({"id": id, "status": "ok", "text": document.text});
            engine::read::notes(&document).into_iter().for_each(|(field, it)| line[field] = it);
            return output::print(untrusted::json::line(&line));
        }
        if task.names.len() > 1 || ![id, "-"].contains(&&*task.names[0]) {
            output::print(format!("==> {name} <=="))?;
        }
        let mut text = document.text;
        if io::stdout().is_terminal() {
            text = untrusted::TerminalFilter::default().filter(text.as_bytes());
        }
        text.extend((!text.ends_with('\n')).then_some('\n'));
        io::stdout().write_all(text.as_bytes())?;
        document::describe(&document.unread).iter().for_each(|text| note(text));
        if document.hidden_chars > 0 {
            note(&format!("left out {}", output::count(document.hidden_chars, "hidden character")));
        }
        if document.pictures_left_out > 0 {
            note(&format!("left out {}", output::count(document.pictures_left_out, "picture")));
        }
        Ok(())
    })?;
    Ok(status)
}
