use anyhow::Result;
use app::Status;
use config::Config;
use scanner::Request;

use crate::args::campaigns::ScannerCommand;
use crate::output::{self, Terminal};

pub fn dispatch(config: &Config, command: ScannerCommand) -> Result<Status> {
    match command {
        ScannerCommand::Add(options) => {
            let (name, version) = scanner::parse_pin(&options.pin)?;
            let request = Request {
                name,
                version,
                path: options.path,
                lock: options.lock,
                python: options.python,
            };
            let added = app::scanner::add(config, &request, &Terminal)?;
            output::print(match options.format.json {
                true => untrusted::json::line(&added),
                false => untrusted::line(&format!(
                    "{} {} is installed; its lock is {}",
                    added.name,
                    added.version,
                    added.lock.display()
                )),
            })?;
        }
        ScannerCommand::List(format) => {
            let all = scanner::list(&config.data_dir)?;
            if format.json {
                output::print(untrusted::json::line(&all))?;
            } else if all.is_empty() {
                output::note(
                    "no scanner is installed; try `sandcastle scanner add trustsight==0.25.0`",
                );
            } else {
                let rows = all.into_iter().map(|it| {
                    [
                        it.name,
                        it.version,
                        it.source,
                        it.python_version,
                        it.lock.display().to_string(),
                    ]
                });
                output::table(
                    std::iter::once(
                        ["NAME", "VERSION", "SOURCE", "PYTHON", "LOCK"].map(String::from),
                    )
                    .chain(rows),
                )?;
            }
        }
    }
    Ok(Status::DONE)
}
