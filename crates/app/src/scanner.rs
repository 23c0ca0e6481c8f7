//! `sandcastle scanner add`.

use anyhow::Result;
use config::Config;
use scanner::{Installed, Request};

use crate::campaign::read;
use crate::{Console, launch};

pub fn add(config: &Config, request: &Request, console: &dyn Console) -> Result<Installed> {
    service::journal::prepare_folder(&config.data_dir)?;
    let host =
        || launch::prepare_for_programs(config, console).map_err(|error| format!("{error:#}"));
    let reader = |reading| {
        supervisor::reader::ask(config, &[], &read::Request::Scanner(reading))
            .map_err(|error| format!("{error:#}"))
    };
    Ok(scanner::add(config, &host, &reader, request, &|step| console.note(&untrusted::line(step)))?)
}
