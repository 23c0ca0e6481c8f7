//! Tries each lock for real, and gives the fix for each that is missing.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use config::{BoxSettings, Config, Lock};
use ipc::supervisor::BoxEnd;
use sandbox::{Host, Spec};
use serde::{Deserialize, Serialize};
use serde_json::json;
use supervisor::{Egress, Plan};

use crate::args::Doctor;
use crate::core::{Links, Task};
use crate::output;
use crate::status::Status;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    /// Jobs run, under a weaker promise.
    Weaker,
    Failed,
}

#[derive(Serialize, Deserialize)]
struct Finding {
    name: String,
    status: Verdict,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

impl Finding {
    fn of(name: &str, outcome: Result<String, impl ToString>) -> Self {
        let status = if outcome.is_ok() { Verdict::Ok } else { Verdict::Failed };
        Self {
            name: name.into(),
            status,
            detail: outcome.unwrap_or_else(|error| error.to_string()),
            fix: None,
        }
    }

    fn weaker(name: &str, detail: String, fix: String) -> Self {
        Self { name: name.into(), status: Verdict::Weaker, detail, fix: Some(fix) }
    }
}

/// What the core goes on from, for `--online`.
#[derive(Serialize, Deserialize)]
pub struct Online {
    findings: Vec<Finding>,
    destinations: Vec<String>,
    json: bool,
}

pub fn doctor(config: Result<Config>, options: &Doctor) -> Result<Status> {
    // The secrets come first, since preparing the host wipes the environment.
    let of_config = config.as_ref().map_or_else(
        |error| vec![Finding::of("configuration", Err(format!("{error:#}")))],
        configuration,
    );
    let online = config
        .as_ref()
        .ok()
        .filter(|_| options.online)
        .and_then(|config| Some((config, online_plan(config).ok()?)));
    let host = Host::prepare(config.as_ref().map(|config| config.backend).unwrap_or_default());
    let mut findings =
        host.as_ref().map_or_else(|error| vec![Finding::of("namespaces", Err(error))], locks);
    findings.extend(of_config);
    match (host, online) {
        (Ok(host), Some((config, plan)))
            if findings.iter().all(|finding| finding.status != Verdict::Failed) =>
        {
            let destinations = config.destinations.keys().cloned().collect();
            Task::Doctor(Online { findings, destinations, json: options.format.json })
                .supervise(&host, plan)
        }
        _ => report(findings, options.format.json),
    }
}

fn online_plan(config: &Config) -> Result<Plan> {
    let mut egress = Egress::default();
    config.destinations.keys().try_for_each(|name| egress.add_destination(config, name))?;
    config.models.keys().try_for_each(|name| egress.add_model(config, name, 0))?;
    config.sources.keys().try_for_each(|name| egress.add_source(config, name))?;
    Ok(Plan { egress, ..Plan::default() })
}

impl Online {
    pub fn run(mut self, links: &Links) -> Result<Status> {
        std::thread::scope(|scope| {
            let probe = |name| {
                scope.spawn(move || {
                    Finding::of(
                        &format!("destinations.{name}"),
                        links.keep.probe(name, &links.stop),
                    )
                })
            };
            let probes: Vec<_> =
                self.destinations.iter().map(|name| probe(name.as_str())).collect();
            self.findings.extend(probes.into_iter().flat_map(|probe| probe.join()));
        });
        report(self.findings, self.json)
    }
}

fn report(findings: Vec<Finding>, json: bool) -> Result<Status> {
    let ok = findings.iter().all(|finding| finding.status != Verdict::Failed);
    if json {
        output::print(untrusted::json::line(&json!({"ok": ok, "checks": findings})))?;
    } else {
        output::table(findings.into_iter().flat_map(|Finding { name, status, detail, fix }| {
            let status = json!(status).as_str().unwrap_or_default().to_owned();
            let fix = fix.map(|fix| [String::new(), String::new(), format!("fix: {fix}")]);
            std::iter::once([status, name, detail]).chain(fix)
        }))?;
    }
    Ok(if ok { Status::DONE } else { Status::USAGE })
}

fn locks(host: &Host) -> Vec<Finding> {
    let trial = try_a_box(host).map_err(|error| format!("{error:#}"));
    let shown = |detail: &str| trial.clone().map(|()| detail.into());
    let mut findings = vec![Finding::of(
        "namespaces",
        shown("user, pid, mount, network, IPC, UTS and cgroup: a box ran"),
    )];
    findings
        .extend(trial.is_ok().then(|| Finding::of("seccomp", shown("the allow-list is in force"))));
    for lock in Lock::ALL {
        findings.push(match host.missing().iter().find(|missing| missing.lock == lock) {
            Some(missing) => Finding::weaker(
                lock.name(),
                format!("{}, so {}", missing.cause, missing.effect),
                missing.fix.clone(),
            ),
            None => Finding::of(lock.name(), host.describe(lock).ok_or("it is not in use")),
        });
    }
    findings
}

pub fn try_a_box(host: &Host) -> Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    match host.start(&Spec::new(["true"], BoxSettings::default()), [null.as_fd(); 3])?.finish() {
        BoxEnd::Exited(0) => Ok(()),
        BoxEnd::NotLocked(cause) | BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause) => {
            anyhow::bail!(cause)
        }
        other => anyhow::bail!("`true` ended in a box as {other:?}"),
    }
}

fn configuration(config: &Config) -> Vec<Finding> {
    let Some(file) = &config.file else {
        return vec![Finding::of(
            "configuration",
            Ok::<_, &str>("none found; `sandcastle init` writes one".into()),
        )];
    };
    let drift = install::inspect(config).into_iter().map(|(name, outcome)| Finding {
        fix: outcome.is_err().then(|| "run `sandcastle setup`".into()),
        ..Finding::of(&format!("installed {name}"), outcome)
    });
    let valid = super::check::usable(config).map(|()| file.display().to_string());
    let mut findings =
        vec![Finding::of("configuration", valid.map_err(|error| format!("{error:#}")))];
    let writable = service::journal::check_folder(&config.data_dir);
    findings.extend(writable.err().map(|error| Finding::of("data_dir", Err(error))));
    findings.extend(drift);
    for (path, mode) in [(file, "600"), (&config.secrets_dir, "700"), (&config.data_dir, "700")] {
        if path.metadata().is_ok_and(|metadata| metadata.mode() & 0o077 != 0) {
            let detail = format!("{} is open to other accounts (A1)", path.display());
            findings.push(Finding::weaker(
                "permissions",
                detail,
                format!("run `chmod {mode} {}`", path.display()),
            ));
        }
    }
    findings
}
