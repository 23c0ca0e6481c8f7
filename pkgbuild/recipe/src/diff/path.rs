//! The paths in a diff's headers.

/// The last component, without a date that follows it after spaces.
pub(super) fn name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_dated = |(_, rest): &(&str, &str)| {
        rest.contains(':')
            || rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '(')
    };
    name.split_once(' ').filter(is_dated).map_or(name, |(name, _)| name)
}

/// Without git's prefixes; empty at the top.
pub(super) fn folder(path: &str) -> &str {
    let inner = ["a/", "b/", "./"].iter().find_map(|prefix| path.strip_prefix(prefix));
    inner.unwrap_or(path).rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Also takes what `diff -u PKGBUILD.orig PKGBUILD` names.
pub(super) fn is_recipe(path: &str) -> bool {
    original(path) == "PKGBUILD"
}

/// The name of the file that `path` is, or is a copy of.
pub(super) fn original(path: &str) -> &str {
    let name = name(path);
    let endings = [".orig", ".old", ".new", ".bak", "~"];
    endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
