//! Diffs. The input is `old|other`, where `other` is tried as a new recipe and as a diff.

#![no_main]

use std::collections::BTreeSet;

use recipe::{Input, Update, diff, prepare, sanitize};
use sandcastle_fuzz::{SEPARATOR, assert_inert};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let (old, other) = input.split_once(SEPARATOR).unwrap_or(("", &input));
    written(patchable(old), patchable(other));
    read(old, other);
    match recipe::sides(other) {
        Ok(sides) => assert_eq!(sanitize(&Input::Whole(sides.update)), Ok(())),
        Err(error) => assert_inert(&error),
    }
});

/// Like difflib's, a written diff marks no missing final newline and breaks lines at these too.
fn patchable(text: &str) -> String {
    let is_other_break =
        |c| matches!(c, '\x0b'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let line = |line: &str| {
        let (line, end) = line.strip_suffix('\r').map_or((line, "\n"), |line| (line, "\r\n"));
        line.replace(is_other_break, " ") + end
    };
    text.split_terminator('\n').map(line).collect()
}

fn written(old: String, new: String) {
    let text = diff::unified(&old, &new);
    assert_eq!(text.is_empty(), old == new);
    if old != new {
        let has_nul = text.contains('\0');
        let input = Input::Diff(text);
        assert_eq!(sanitize(&input).is_err(), has_nul, "a recipe's line is taken for a header");
        assert_eq!(prepare(&old, &input).update, Ok(Update { old, new, ..Update::default() }));
    }
}

fn read(baseline: &str, text: &str) {
    let input = Input::Diff(text.into());
    if let Err(error) = sanitize(&input) {
        assert_inert(&error);
    }
    let escaping = format!("{text}\ndiff --git a/PKGBUILD b/../PKGBUILD\n");
    assert!(sanitize(&Input::Diff(escaping)).is_err(), "a path that leaves the folder is hidden");

    let prepared = prepare(baseline, &input);
    assert_eq!(prepared.hash, diff::hash(&prepared.diff));
    let update @ Update { old, new, files } = match &prepared.update {
        Ok(update) => update,
        Err(error) => return assert_inert(error),
    };
    let same =
        if files.is_empty() { Input::Recipe(new.clone()) } else { Input::Whole(update.clone()) };
    assert_eq!(prepare(old, &same), prepared, "one update has two hashes");

    let foreign = format!("{text}\ndiff --git a/x.sh b/x.sh\n");
    assert!(prepare(baseline, &Input::Diff(foreign)).update.is_err(), "another file is hidden");

    // A hunk that brings its own sides may join a line without an end to the next.
    if !text.contains("\n\\") {
        let given = text.split('\n').map(|line| line.strip_prefix(['+', ' ']).unwrap_or(line));
        let known: BTreeSet<_> = baseline.split('\n').chain(given).collect();
        assert!(new.split_terminator('\n').all(|line| known.contains(line)), "a line is made up");
    }
}
