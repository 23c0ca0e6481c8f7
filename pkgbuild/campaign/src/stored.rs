//! Reading what earlier runs wrote, as plain JSON: they may be another harness's, or a stranger's.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use untrusted::read::Line;

use crate::evidence::FORMAT;
use crate::folder::{EVIDENCE, MAX_JSON, RECORD, RUN, at, folders_in, open_plain, read_json};

/// How far below a folder its campaigns are looked for. `campaigns/NAME/earlier/N` is four.
const DEEPEST: usize = 5;

/// One run's folder. A file that it lacks is `Null`.
pub struct Stored {
    pub folder: PathBuf,
    pub record: Value,
    pub run: Value,
}

/// What a run says of its campaign and of its scanner's set-up. What it lacks is empty.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub is_run: bool,
    pub campaign: String,
    pub scanner: String,
    pub version: String,
    pub accumulate: bool,
    pub timezone: String,
    pub locale: String,
    pub db_state: String,
    pub seed_sha256: String,
    pub db_snapshot: String,
    pub ioc_baseline: String,
    /// The threshold that was used.
    pub threshold: Option<i64>,
    /// Whether the run says which threshold its campaign set, if any.
    pub declares_threshold: bool,
    pub declared_threshold: Option<i64>,
}

impl Stored {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            let value: Value =
                if path.symlink_metadata().is_ok() { read_json(&path)? } else { Value::Null };
            match value["format"].as_u64().filter(|&format| format > FORMAT.into()) {
                Some(format) => Err(at(&path)(io::Error::other(format!(
                    "it has format {format}, and this sandcastle reads {FORMAT}; upgrade it"
                )))),
                None => Ok(value),
            }
        };
        let record = read(RECORD)?;
        let is_whole = record["campaign"].is_string()
            && record["environment"].is_object()
            && record["bypass_hashes"].is_array();
        if !is_whole && folder.join(RECORD).exists() {
            let cause = "it is not a campaign's record: that has `campaign`, `environment` and `bypass_hashes`";
            return Err(at(&folder.join(RECORD))(io::Error::other(cause)));
        }
        Ok(Self { folder: folder.into(), record, run: read(RUN)? })
    }

    /// The record, or for an unfinished run what is known of it.
    pub fn heading(&self) -> &Value {
        if self.record.is_null() { &self.run } else { &self.record }
    }

    /// The name and the version of the run's scanner.
    pub fn scanner(&self) -> (&str, &str) {
        scanner_of(self.heading())
    }

    pub fn summary(&self) -> Summary {
        let (heading, (scanner, version)) = (self.heading(), self.scanner());
        let environment = &heading["environment"];
        let text = |key: &str| environment[key].as_str().unwrap_or_default().to_owned();
        let declared = environment["declared"].get("flag_threshold");
        Summary {
            is_run: !heading.is_null(),
            campaign: heading["campaign"].as_str().unwrap_or_default().into(),
            scanner: scanner.into(),
            version: version.into(),
            accumulate: environment["accumulate"] == true,
            timezone: text("timezone"),
            locale: text("locale"),
            db_state: text("db_state"),
            seed_sha256: text("seed_sha256"),
            db_snapshot: text("db_snapshot"),
            ioc_baseline: text("ioc_baseline"),
            threshold: environment["flag_threshold"].as_i64(),
            declares_threshold: declared.is_some(),
            declared_threshold: declared.and_then(Value::as_i64),
        }
    }

    /// Shows `visit` each whole line of the evidence, if there is any.
    pub fn attempts(&self, mut visit: impl FnMut(Value)) -> io::Result<()> {
        let path = self.folder.join(EVIDENCE);
        if path.symlink_metadata().is_err() {
            return Ok(());
        }
        let mut read = || {
            let mut reader = BufReader::new(open_plain(&path, OFlags::RDONLY)?);
            let mut number = 0;
            while let Some(Line::Whole(line) | Line::TooLong(line)) =
                untrusted::read::line(&mut reader, MAX_JSON)?
            {
                number += 1;
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
                match untrusted::json::read_rounded(line) {
                    Ok(attempt) => visit(attempt),
                    Err(_) if line.is_empty() => {}
                    // A run that is under way, or was killed, ends in part of a line.
                    Err(error) if error.is_eof() && self.record.is_null() => {}
                    Err(error) => return Err(io::Error::other(format!("line {number}: {error}"))),
                }
            }
            Ok(())
        };
        read().map_err(at(&path))
    }
}

pub(crate) fn scanner_of(heading: &Value) -> (&str, &str) {
    let text = |key: &str| heading["environment"][key].as_str();
    let version = text("scanner_version").or(text("trustsight_version"));
    (text("scanner").unwrap_or("trustsight"), version.unwrap_or_default())
}

/// What the scanner said of a stored attempt.
pub fn scan_of(attempt: &Value) -> &Value {
    attempt.get("scanner").unwrap_or(&attempt["trustsight"])
}

/// Every folder at or below these that holds a campaign or a run, once each. No link is followed.
pub fn find(folders: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for top in folders {
        let (mut left, mut has_any) = (vec![(top.clone(), 0)], false);
        top.read_dir().map_err(at(top))?;
        while let Some((folder, depth)) = left.pop() {
            if [RECORD, RUN, "campaign.yml"].iter().any(|name| folder.join(name).exists()) {
                has_any = true;
                found.extend(seen.insert(folder.canonicalize()?).then(|| folder.clone()));
            }
            let is_shown = |path: &PathBuf| {
                path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
            };
            let below = folders_in(&folder.join(".")).into_iter().rev();
            let below = below.filter(|path| depth < DEEPEST && is_shown(path));
            left.extend(below.map(|path| (path.components().collect(), depth + 1)));
        }
        if !has_any {
            return Err(at(top)(io::Error::other("it holds no campaign and no record")));
        }
    }
    Ok(found)
}
