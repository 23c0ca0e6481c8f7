//! `campaign report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::Config;

use super::read::Run;
use crate::output;
use crate::status::Status;

pub fn report(config: &Config, folder: &Path, out: Option<PathBuf>) -> Result<Status> {
    let page = Run::at(config, folder)?.page()?;
    match out.unwrap_or_else(|| folder.join("report.html")) {
        file if file == Path::new("-") => std::io::stdout().write_all(page.as_bytes())?,
        file => {
            campaign::replace(&file, page)?;
            output::note(untrusted::line(&format!("wrote {}", file.display())));
        }
    }
    Ok(Status::DONE)
}
