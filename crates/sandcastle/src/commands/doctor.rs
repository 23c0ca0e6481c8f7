use anyhow::Result;
use app::Status;
use app::core::{Style, Task, supervise};
use app::doctor::{Diagnosis, Finding, passed};
use config::Config;
use serde_json::json;

use crate::args::Doctor;
use crate::output::{self, Terminal};

pub fn doctor(config: Result<Config>, options: &Doctor) -> Result<Status> {
    let style = Style { json: options.format.json, watched: false };
    match app::doctor::doctor(config, options.online) {
        Diagnosis::Complete(findings) => report(findings, style.json),
        Diagnosis::Online(launch) => supervise(*launch, Task::Doctor, style, &Terminal),
    }
}

pub fn report(findings: Vec<Finding>, json: bool) -> Result<Status> {
    let ok = passed(&findings);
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
