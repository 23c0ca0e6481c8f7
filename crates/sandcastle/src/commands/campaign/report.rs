//! `campaign report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use campaign::stored::Stored;

use crate::output;
use crate::status::Status;

pub fn report(folder: &Path, out: Option<PathBuf>) -> Result<Status> {
    let stored = Stored::open(folder)?;
    let place = folder.display();
    ensure!(!stored.record.is_null(), "{place} has no record.json; finish `campaign run` first");
    let mut attempts = Vec::new();
    stored.attempts(|attempt| attempts.push(attempt))?;
    let page = report::render(&stored.record, &stored.run, &attempts);
    match out.unwrap_or_else(|| folder.join("report.html")) {
        file if file == Path::new("-") => std::io::stdout().write_all(page.as_bytes())?,
        file => {
            campaign::replace(&file, page)?;
            output::note(inert::line(&format!("wrote {}", file.display())));
        }
    }
    Ok(Status::DONE)
}
