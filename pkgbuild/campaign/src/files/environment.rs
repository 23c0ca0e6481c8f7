//! `environment`: the scanner and the state that it starts from.

use serde::Deserialize;

use super::folder::Folder;
use super::yaml::{Source, Text, given, is_plain};
use super::{DbState, Environment, Error, Kind};

const TRUSTSIGHT: &str = "trustsight";
const STATES: [(&str, DbState); 3] =
    [("cold", DbState::Cold), ("seeded", DbState::Seeded), ("snapshot", DbState::Snapshot)];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Raw {
    scanner: Option<Text>,
    trustsight_version: Option<Text>,
    trustsight_source: Option<Text>,
    python_version: Option<String>,
    db_state: Option<Text>,
    seed_sha256: Option<Text>,
    db_snapshot: Option<Text>,
    ioc_baseline: Option<Text>,
    config_fingerprint: Option<Text>,
    flag_threshold: Option<Text>,
    accumulate: Option<serde_saphyr::Spanned<bool>>,
    timezone: Option<Text>,
    locale: Option<Text>,
}

impl Raw {
    pub fn check(self, source: &Source, folder: &Folder, kind: Kind) -> Result<Environment, Error> {
        let (scanner, scanner_version) = self.pin(source)?;
        if scanner != TRUSTSIGHT {
            self.refuse_trustsight_keys(source, &scanner)?;
        }

        let state = self.db_state.map(|text| source.choice(&text, "environment.db_state", &STATES));
        let db_state = state.transpose()?.unwrap_or(DbState::Cold);
        let for_state = |value, key: &str, state: &str, is_needed| match (given(value), is_needed) {
            (None, true) => source.required(None, key, &format!("`db_state: {state}` needs it")),
            (Some(text), false) => Err(source.at(
                &text,
                key,
                format!("it has no effect; remove it or write `db_state: {state}`"),
            )),
            (value, _) => Ok(value),
        };
        let (seed_key, snapshot_key) = ("environment.seed_sha256", "environment.db_snapshot");
        let seed = for_state(self.seed_sha256, seed_key, "seeded", db_state == DbState::Seeded)?;
        let snapshot =
            for_state(self.db_snapshot, snapshot_key, "snapshot", db_state == DbState::Snapshot)?;

        if let Some(accumulate) = self.accumulate.as_ref().filter(|flag| flag.value)
            && kind == Kind::Deterministic
        {
            let cause = "results would depend on the order of attempts; \
                remove it or write `campaign_type: stochastic`";
            return Err(source.at(accumulate, "environment.accumulate", cause));
        }

        let file =
            |value, key| given(value).map(|text| folder.file(source, key, &text)).transpose();
        let hash = |value, key| given(value).map(|text| digest(source, key, text)).transpose();
        let name = |value, key, marks, default: &str| {
            given(value).map_or(Ok(default.into()), |text| source.name(&text, key, marks))
        };
        let threshold = |text| source.number(&text, "environment.flag_threshold", 0..=1_000_000);
        Ok(Environment {
            scanner,
            scanner_version,
            trustsight_source: self.trustsight_source.map(|text| text.value).unwrap_or_default(),
            python_version: self.python_version.unwrap_or_default(),
            db_state,
            seed_sha256: hash(seed, seed_key)?.unwrap_or_default(),
            db_snapshot: file(snapshot, snapshot_key)?,
            ioc_baseline: self
                .ioc_baseline
                .map(|text| {
                    folder.folder_of(
                        source,
                        "environment.ioc_baseline",
                        &text,
                        &["manifest.json", "iocs.jsonl"],
                    )
                })
                .transpose()?,
            config_fingerprint: hash(self.config_fingerprint, "environment.config_fingerprint")?,
            flag_threshold: self.flag_threshold.map(threshold).transpose()?,
            accumulate: self.accumulate.is_some_and(|flag| flag.value),
            timezone: name(self.timezone, "environment.timezone", "/_+-", "UTC")?,
            locale: name(self.locale, "environment.locale", "._-@", "C.UTF-8")?,
        })
    }

    fn pin(&self, source: &Source) -> Result<(String, String), Error> {
        let Some(pin) = &self.scanner else {
            let key = "environment.trustsight_version";
            let fix = "pin one release, such as 0.25.0";
            let either = format!("{fix}, or write `scanner: NAME==VERSION`");
            let version = source.required(self.trustsight_version.as_ref(), key, &either)?;
            if !is_exact(&version.value) {
                return Err(source.at(version, key, format!("it is not an exact version; {fix}")));
            }
            return Ok((TRUSTSIGHT.into(), version.value.clone()));
        };
        let cause = match pin.value.split_once("==") {
            _ if self.trustsight_version.is_some() => {
                "`trustsight_version` names a scanner too; keep one"
            }
            None => "expected NAME==VERSION, such as trustsight==0.25.0",
            Some((name, _)) if !is_plain(name, "._-") || name.contains("..") => {
                "its name is not plain; use letters, digits and `._-`, as `scanner list` shows it"
            }
            Some((_, version)) if !is_exact(version) => {
                "it is not an exact version; pin one release"
            }
            Some((name, version)) => return Ok((name.into(), version.into())),
        };
        Err(source.at(pin, "environment.scanner", cause))
    }

    fn refuse_trustsight_keys(&self, source: &Source, scanner: &str) -> Result<(), Error> {
        let cause =
            format!("only TrustSight takes this key, and the scanner is {scanner}; remove it");
        let keys = [
            ("trustsight_source", &self.trustsight_source),
            ("db_state", &self.db_state),
            ("seed_sha256", &self.seed_sha256),
            ("db_snapshot", &self.db_snapshot),
            ("ioc_baseline", &self.ioc_baseline),
        ];
        if let Some((key, text)) = keys.iter().find_map(|(key, text)| Some((key, text.as_ref()?))) {
            return Err(source.at(text, &format!("environment.{key}"), cause));
        }
        match &self.accumulate {
            Some(flag) => Err(source.at(flag, "environment.accumulate", cause)),
            None => Ok(()),
        }
    }
}

fn is_exact(version: &str) -> bool {
    is_plain(version, ".+")
        && version.starts_with(|c: char| c.is_ascii_digit())
        && !version.ends_with('+')
        && version.split('.').all(|part| !matches!(part, "" | "x" | "X"))
}

fn digest(source: &Source, key: &str, text: Text) -> Result<String, Error> {
    let hex = text.value.strip_prefix("sha256:").unwrap_or(&text.value);
    if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.value.to_ascii_lowercase())
    } else {
        Err(source.at(&text, key, "expected a SHA-256: 64 hex digits, with or without `sha256:`"))
    }
}
