//! New names for a recipe's private variables.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::lex::{Outline, is_name};
use super::{Edit, Random};

const MAKEPKG: &str = "arch backup changelog checkdepends conflicts depends epoch groups install \
    license makedepends noextract optdepends options provides replaces source srcdir startdir url \
    validpgpkeys xdata";
/// Commands through which other code can see a variable whose name is not spelt out.
const REFLECTIVE: &str = ". builtin command compgen declare eval source typeset";

/// A variable is renamed only if each mention of its name is a plain assignment or expansion.
pub(super) fn edits(text: &str, outline: &Outline, random: &mut Random) -> Vec<Edit> {
    if text.contains("${!") || text.contains("allexport") {
        return Vec::new();
    }
    let mut places: BTreeMap<&str, Vec<Range<usize>>> = BTreeMap::new();
    for command in &outline.commands {
        let words: Vec<_> = command.iter().map(|word| &text[word.range.clone()]).collect();
        let exports = |flags: &&str| flags.starts_with('-') && flags.contains('a');
        let assignments = match words[..] {
            [name, ..] if REFLECTIVE.split(' ').any(|word| word == name) => return Vec::new(),
            ["set", ..] if words.len() == 1 || words.iter().any(exports) => return Vec::new(),
            ["local", ..] => &command[1..],
            _ => &command[..],
        };
        // `name=value command` puts the name in that command's environment.
        let names: Option<Vec<_>> =
            assignments.iter().map(|word| assigned(text, &word.range)).collect();
        for name in names.into_iter().flatten() {
            places.entry(&text[name.clone()]).or_default().push(name);
        }
    }
    for name in &outline.expansions {
        if let Some(found) = places.get_mut(&text[name.clone()])
            && found[0].start < name.start
        {
            found.push(name.clone());
        }
    }
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    for word in text.split(|c| !u8::try_from(c).is_ok_and(is_name)) {
        *mentions.entry(word).or_default() += 1;
    }
    places.retain(|name, found| is_private(name) && mentions.get(name) == Some(&found.len()));

    let mut number = random.below(0x1000);
    let mut edits = Vec::new();
    for found in random.some(places.into_values().collect()) {
        let name = loop {
            number += 1;
            let name = format!("_v{number:x}");
            if !mentions.contains_key(name.as_str()) {
                break name;
            }
        };
        edits.extend(found.into_iter().map(|range| (range, name.clone())));
    }
    edits
}

fn assigned(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let (name, _) = text[word.clone()].split_once('=')?;
    let name = name.strip_suffix('+').unwrap_or(name);
    let is_valid = name.bytes().all(is_name) && name.starts_with(|c: char| !c.is_ascii_digit());
    is_valid.then(|| word.start..word.start + name.len())
}

/// Upper case belongs to the environment, and `source_x86_64` to makepkg as `source` does.
fn is_private(name: &str) -> bool {
    let family = name.split('_').next().unwrap_or(name);
    let is_makepkg = family.starts_with("pkg")
        || family.ends_with("sums")
        || MAKEPKG.split(' ').any(|word| word == family);
    let is_environment = name.ends_with("_proxy") || name.starts_with("npm_");
    !is_makepkg && !is_environment && name != "_" && !name.contains(char::is_uppercase)
}
