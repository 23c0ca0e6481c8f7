//! `--report`: each value beside its place, on one page that loads nothing. Doubtful results come first.

mod entry;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use ipc::job::{JobResult, Outcome};
use ipc::review::Reason;
use sha2::{Digest, Sha256};

use self::entry::Entry;

const STYLE: &str = include_str!("review.css");
const SCRIPT: &str = include_str!("review.js");
/// It stands in the page's first bytes.
const GENERATOR: &str = r#"<meta name="generator" content="sandcastle">"#;
const HEAD_BYTES: u64 = 200;
/// In bytes of each section. Past the first, its results have lines for pictures. Past the second,
/// they are only counted.
const WITH_PICTURES: u64 = 96 << 20;
const WITH_LINES: u64 = 112 << 20;
/// Of the results that need no review: so many are shown, and so many of those are not folded.
const MOST_CLEAN: usize = 5000;
const MOST_OPEN: usize = 10;

pub struct Page {
    folder: PathBuf,
    rules: Vec<String>,
    doubtful: Section,
    failed: Section,
    clean: Section,
    /// How many results have each reason.
    reasons: BTreeMap<Reason, usize>,
}

/// Entries that wait on disk.
struct Section {
    file: BufWriter<File>,
    bytes: u64,
    count: usize,
    left_out: usize,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Head<'a> {
    page: &'a Page,
    script_hash: String,
}

impl Page {
    /// The page is put together in `folder`. `rules` are the capability's checks.
    pub fn new(folder: &Path, rules: Vec<String>) -> io::Result<Self> {
        let section = || {
            let file = BufWriter::new(tempfile::tempfile_in(folder)?);
            io::Result::Ok(Section { file, bytes: 0, count: 0, left_out: 0 })
        };
        let (doubtful, failed, clean) = (section()?, section()?, section()?);
        Ok(Self { folder: folder.into(), rules, doubtful, failed, clean, reasons: BTreeMap::new() })
    }

    /// Whether a file is empty, or starts as such a page does.
    pub fn may_replace(file: File) -> io::Result<bool> {
        let mut start = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut start)?;
        Ok(start.is_empty() || String::from_utf8_lossy(&start).contains(GENERATOR))
    }

    pub fn add(&mut self, job: &JobResult) -> io::Result<()> {
        let (section, most) = match &job.outcome {
            Outcome::Ok(done) if done.notes.review.is_empty() => (&mut self.clean, MOST_CLEAN),
            Outcome::Ok(done) => {
                for reason in done.notes.reasons() {
                    *self.reasons.entry(reason).or_default() += 1;
                }
                (&mut self.doubtful, usize::MAX)
            }
            Outcome::Failed { .. } => (&mut self.failed, usize::MAX),
        };
        section.count += 1;
        if section.count > most || section.bytes > WITH_LINES {
            section.left_out += 1;
            return Ok(());
        }
        let mut entry = Entry::new(job, &self.rules, section.bytes < WITH_PICTURES);
        entry.is_folded = entry.status == "ok" && section.count > MOST_OPEN;
        let html = entry.render().map_err(io::Error::other)?;
        section.bytes += html.len() as u64;
        section.file.write_all(html.as_bytes())
    }

    fn left_out(&self) -> usize {
        self.doubtful.left_out + self.failed.left_out + self.clean.left_out
    }

    pub fn finish(self) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(&self.folder)?;
        let head =
            Head { page: &self, script_hash: BASE64_STANDARD.encode(Sha256::digest(SCRIPT)) };
        file.write_all(head.render().map_err(io::Error::other)?.as_bytes())?;
        for section in [self.doubtful, self.failed, self.clean] {
            let mut entries = section.file.into_inner()?;
            entries.rewind()?;
            io::copy(&mut entries, &mut file)?;
        }
        write!(file, "\n</main>\n<script>{SCRIPT}</script>\n</body>\n</html>\n")?;
        Ok(file)
    }
}
