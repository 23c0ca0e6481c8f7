//! What `doctor` says of a proxy. No other command looks at the environment's: a proxy is a grant.

use config::{Config, Proxy};

use crate::doctor::{Finding, Verdict};

const VARIABLES: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];

/// This must come before `Host::prepare` wipes the environment.
pub(crate) fn finding(config: &Config) -> Option<Finding> {
    let name = "proxy".into();
    if let Some(proxy) = &config.proxy {
        let detail = format!("public destinations are reached through {}", proxy.url());
        return Some(Finding { name, status: Verdict::Ok, detail, fix: None });
    }
    let (variable, value) = VARIABLES.into_iter().find_map(|variable| {
        Some((variable, std::env::var(variable).ok().filter(|value| !value.trim().is_empty())?))
    })?;
    let file = config.file.clone().or_else(|| Some(config::own_folder()?.join(config::FILE_NAME)));
    let file = file.unwrap_or_else(|| config::FILE_NAME.into());
    let fix = match Proxy::line_for(&value) {
        Ok((line, has_password)) => {
            let first =
                if has_password { "put its password into PROXY_PASSWORD, and " } else { "" };
            format!("{first}add this as the first line of {}: {line}", file.display())
        }
        Err(why) => format!("set `proxy` in {}; this value does not fit: {why}", file.display()),
    };
    let detail = format!("{variable} is set, but sandcastle connects directly until `proxy` is");
    Some(Finding { name, status: Verdict::Weaker, detail, fix: Some(fix) })
}
