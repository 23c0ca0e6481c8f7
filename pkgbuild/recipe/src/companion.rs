//! The files that an update may change beside its PKGBUILD: pacman's install hooks.

use serde::{Deserialize, Serialize};

pub const MAX_COMPANIONS: usize = 8;
/// The most bytes in one side of a companion.
pub const MAX_COMPANION: usize = 64 * 1024;
const MAX_NAME: usize = 100;

/// An empty side means that the file does not exist there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Companion {
    pub old: String,
    pub new: String,
}

impl Companion {
    /// A name that passes is safe as a path component, as an argument and in a diff's header.
    pub fn check_name(name: &str) -> Result<(), String> {
        let fix = if !name.ends_with(".install") {
            "only PKGBUILD and `*.install` files may change".into()
        } else if !is_plain(name) {
            format!(
                "use at most {MAX_NAME} letters, digits and `._+@-`, and start with a letter or digit"
            )
        } else {
            return Ok(());
        };
        Err(format!("`{}` is not a hook's name; {fix}", untrusted::line(name)))
    }
}

pub(crate) fn is_plain(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._+@-".contains(c))
        && !name.contains("..")
}
