//! The `source` array: what each entry puts in `$srcdir`, and which entries an update added.

use crate::text::{self, base_name, listed, skeleton};

const VERSION_CONTROL: &str = "git hg svn bzr fossil";
const ARCHIVES: &str = "tar tgz tbz tbz2 txz tzst gz bz2 xz zst lz lzma z zip 7z rar deb rpm crate";
/// makepkg tells archives by content, so only these names are trusted not to be one.
const TEXT: &str = "sh bash zsh py pl rb js mjs ts php lua patch diff txt md desktop service conf \
                    json yml yaml toml sig asc png svg install jl r tcl exp awk scm rkt lisp ml \
                    exs groovy ps1 raku fish csh";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Checkout,
    Archive,
    File,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub entry: String,
    /// The name in `$srcdir`.
    pub name: String,
    /// Empty for a local source.
    pub url: String,
    pub kind: Kind,
}

fn extension(name: &str) -> String {
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

impl Source {
    pub fn parse(entry: &str) -> Self {
        let (alias, location) = match entry.split_once("::") {
            Some((alias, location)) => (Some(alias), location),
            None => (None, entry),
        };
        let scheme = location.split_once("://").map_or("", |(scheme, _)| scheme);
        let checkout = listed(VERSION_CONTROL, scheme.split('+').next().unwrap_or_default());
        let name = alias.unwrap_or_else(|| match checkout {
            true => checkout_name(location),
            false => base_name(location),
        });
        let kind = match listed(ARCHIVES, &extension(name)) {
            _ if checkout => Kind::Checkout,
            true => Kind::Archive,
            false => Kind::File,
        };
        let remote = !scheme.is_empty() && !scheme.ends_with("file");
        let url = if remote { location } else { "" };
        Self { entry: entry.into(), name: name.into(), url: url.into(), kind }
    }

    fn is_text(&self) -> bool {
        listed(TEXT, &extension(&self.name))
    }

    /// Whether makepkg may unpack files from it directly into `$srcdir`. Archives that a forge
    /// generates from a repository hold one directory and nothing beside it.
    pub fn may_scatter(&self) -> bool {
        let path: Vec<&str> = self.url.split('/').skip(2).collect();
        let generated = matches!(
            path.as_slice(),
            ["github.com", _, _, "archive" | "tarball" | "zipball", ..]
                | ["codeberg.org", _, _, "archive", ..]
                | ["codeload.github.com", ..]
                | ["gitlab.com", .., "-", "archive", _, _]
        );
        match self.kind {
            _ if generated => false,
            Kind::Checkout => false,
            Kind::Archive => true,
            Kind::File => !self.is_text() && !self.url.is_empty() || !text::is_fixed(&self.name),
        }
    }

    fn stem(&self) -> String {
        skeleton(self.name.split('.').next().unwrap_or_default())
    }

    /// Whether this can be `old` at another address.
    fn may_replace(&self, old: &Self) -> bool {
        match (self.kind, old.kind) {
            (Kind::File, Kind::File) => {
                !self.is_text() || !old.is_text() || extension(&self.name) == extension(&old.name)
            }
            (Kind::File, _) => !self.is_text() && self.stem() == old.stem(),
            (_, Kind::File) => !old.is_text(),
            _ => true,
        }
    }
}

pub fn checkout_name(url: &str) -> &str {
    let name = base_name(url.split(['#', '?']).next().unwrap_or_default());
    name.strip_suffix(".git").unwrap_or(name)
}

/// Whether the entry may be any source, or several.
fn is_computed(source: &Source) -> bool {
    source.url.is_empty() && !text::is_fixed(&source.entry)
}

/// What the update does to the remote sources, for a refusal.
pub fn account(old: &[Source], new: &[Source]) -> String {
    let name = |source: &Source| text::shown(&source.name);
    if let Some(source) = added(old, new).first() {
        return format!("the update adds the remote source `{}`", name(source));
    }
    let is_new = |source: &&Source| old.iter().all(|old| old.url != source.url);
    let fresh = Vec::from_iter(new.iter().filter(|source| !source.url.is_empty()).filter(is_new));
    let (source, why) = match (fresh.iter().find(|it| !text::is_literal(&it.entry)), fresh.first())
    {
        (Some(source), _) => (source, "its address is computed"),
        (_, Some(source)) if old.iter().any(is_computed) => {
            (source, "a source of the old recipe is computed, and may be the same")
        }
        (_, Some(source)) => (source, "it may be an old source at another version or address"),
        _ if new.iter().any(|source| !text::is_fixed(&source.entry)) => {
            return "a source is computed, so it is not known whether the update adds one".into();
        }
        _ => return "the update adds no remote address to the sources for x86_64".into(),
    };
    format!("the remote source `{}` does not count as added, since {why}", name(source))
}

/// The remote sources of `new` that are no source of `old`, at this or another version or address.
pub fn added<'a>(old: &[Source], new: &'a [Source]) -> Vec<&'a Source> {
    if old.iter().any(is_computed) {
        return Vec::new();
    }
    let mut gone: Vec<&Source> = old.iter().filter(|source| !source.url.is_empty()).collect();
    let mut fresh: Vec<&Source> = new.iter().filter(|source| !source.url.is_empty()).collect();
    fresh.retain(|source| {
        let kept = old.iter().any(|old| old.url == source.url);
        gone.retain(|old| old.url != source.url);
        !kept
    });
    let keys: [fn(&Source) -> String; 2] =
        [|source| skeleton(&source.url), |source| skeleton(&source.name)];
    for key in keys {
        let (before, after): (Vec<_>, Vec<_>) =
            (gone.iter().map(|s| key(s)).collect(), fresh.iter().map(|s| key(s)).collect());
        fresh.retain(|source| !before.contains(&key(source)));
        gone.retain(|source| !after.contains(&key(source)));
    }
    fresh.retain(|source| {
        text::is_literal(&source.entry) && !gone.iter().any(|old| source.may_replace(old))
    });
    fresh
}
