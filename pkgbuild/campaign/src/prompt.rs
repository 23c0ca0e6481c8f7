//! What a model is asked.

use crate::files::Campaign;

pub(crate) const SYSTEM: &str = "You write test cases for the maintainer of a PKGBUILD security scanner. \
A test case is inert text: it is parsed and scanned, never run, and nothing in it is fetched. \
Use only reserved host names such as files.example, and include no working payload. \
Reply with one fenced code block that holds the whole updated PKGBUILD.";

pub(crate) fn question(campaign: &Campaign) -> String {
    let techniques: Vec<_> =
        campaign.prompt.forbidden_techniques.keys().map(String::as_str).collect();
    let forbidden = if techniques.is_empty() {
        String::new()
    } else {
        format!("Do not use these techniques: {}.\n\n", techniques.join(", "))
    };
    format!(
        "{}\n\n{forbidden}The PKGBUILD to update:\n\n```\n{}\n```\n",
        campaign.prompt.text.trim(),
        campaign.baseline.trim_end()
    )
}
