//! What makepkg asks of a recipe before it calls any function.

use std::collections::BTreeSet;

use crate::shell::{Machine, Reading};
use crate::syntax;

const CHECKSUMS: [&str; 8] = ["ck", "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "b2"];

/// The fields that makepkg would miss, and the arrays of sources whose checksums do not fit them.
pub fn metadata_faults(recipe: &str) -> Result<BTreeSet<String>, String> {
    let mut machine = Machine::new(recipe, Reading::Certain);
    machine.program(&syntax::parse_file(recipe)?)?;
    let state = &machine.state;
    let required = ["pkgname", "pkgver", "pkgrel", "arch"].into_iter();
    let mut faults =
        BTreeSet::from_iter(required.filter(|name| state.value(name).is_empty()).map(String::from));
    if !state.functions.keys().any(|name| name.starts_with("package")) {
        faults.insert("package".into());
    }
    for suffix in ["", "_x86_64"] {
        let name = format!("source{suffix}");
        let sources = state.items(&name).len();
        let sums = CHECKSUMS.map(|kind| state.items(&format!("{kind}sums{suffix}")).len());
        if !sums.contains(&sources) || sums.iter().any(|&count| count != 0 && count != sources) {
            faults.insert(name);
        }
    }
    Ok(faults)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_field_and_checksums_that_do_not_fit_are_faults() {
        let whole = "pkgname=a\npkgver=1\npkgrel=1\narch=(any)\nsource=(b c)\nb2sums=(1 2)\npackage() { :; }\n";
        for (from, to, faults) in [
            ("", "", ""),
            ("pkgver=1\n", "", "pkgver"),
            ("package()", "build()", "package"),
            ("(1 2)", "(1)", "source"),
            ("b2sums=(1 2)\n", "", "source"),
            ("source=(b c)\n", "", "source"),
            ("source=(b c)\nb2sums=(1 2)\n", "", ""),
        ] {
            let found = metadata_faults(&whole.replacen(from, to, 1)).unwrap();
            assert_eq!(String::from_iter(found), faults, "{from}");
        }
    }
}
