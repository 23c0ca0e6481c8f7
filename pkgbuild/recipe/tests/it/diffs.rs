use proptest::prelude::*;
use sandcastle_recipe::{Input, MAX_DIFF, Update, diff, prepare, sanitize};

const BASE: &str = "a=1\n\nbuild() {\n  make\n}\n\nb=2\n";
const NEW: &str = "a=1\n\nbuild() {\n  make all\n}\n\nb=2\n";

fn update(text: &str) -> Result<Update, String> {
    prepare(BASE, &Input::Diff(text.into())).update
}

#[test]
fn every_spelling_of_an_update_has_one_hash() {
    let expected = prepare(BASE, &Input::Recipe(NEW.into()));
    for text in [
        "@@ -4 +4 @@\n-  make\n+  make all",
        "@@ -90,1 +2,77 @@ build\n\n build() {\n-  make\n+  make all\n }\n\n b=2\n\n",
        "@@ ... @@\nbuild() {\n-  make\n+  make all\n}\n\nThat is all.\n",
        "diff --git a/PKGBUILD b/PKGBUILD\nindex 1..2 100644\n--- a/PKGBUILD\n+++ b/PKGBUILD\n\
         @@ -4 +4 @@\n-  make\n+  make all\n-- \n2.50.0\n",
        "--- PKGBUILD.orig\t2026-01-01\n+++ PKGBUILD\t2026-01-02\n@@ -4 +3,0 @@\n-  make\n@@ -4,0 +4 @@\n+  make all\n",
    ] {
        assert_eq!(prepare(BASE, &Input::Diff(text.into())), expected, "{text}");
    }
}

#[test]
fn a_hunk_from_line_one_may_bring_its_own_sides() {
    for (text, old, new) in [
        ("@@ -1,2 +1,2 @@\n x\n-y\n+z\n\\ No newline at end of file\n", "x\ny\n", "x\nz"),
        ("--- /dev/null\n+++ b/PKGBUILD\n@@ -0,0 +1 @@\n+x\n", "", "x\n"),
    ] {
        assert_eq!(
            update(text),
            Ok(Update { old: old.into(), new: new.into(), ..Update::default() })
        );
    }
}

#[test]
fn a_diff_without_an_update_says_why() {
    for (text, cause) in [
        ("make all\n", "not a unified diff"),
        ("@@ -5 +5 @@\n-x\n+y\n", "line 1 does not apply"),
        (
            "@@ -4,9 +4,9 @@\n-  make\n+x\n--- a/x.patch\n+++ b/x.patch\n@@ -1 +1 @@\n+y\n",
            "x.patch",
        ),
        ("@@ -4 +4 @@\n-  make\n+  make\n", "changes nothing"),
        ("--- a/PKGBUILD\n+++ /dev/null\n@@ -1 +0,0 @@\n-a=1\n", "deletes"),
    ] {
        assert!(update(text).unwrap_err().contains(cause), "{text}");
    }
}

/// Promise H3.
#[test]
fn the_sanitizer_refuses_nul_bytes_escaping_paths_and_oversize_input() {
    for text in [
        "a\0",
        &"a".repeat(MAX_DIFF + 1),
        "--- /outside/PKGBUILD\n",
        "+++ \"b/../PKGBUILD\"\n",
        "+++ b//outside\n",
        "diff --git a/PKGBUILD b/../x\n",
        "rename to ../x\n",
        "@@ -1,9 +1,9 @@\n+a\n--- a/../x\n+++ b/x\n@@ -1 +1 @@\n",
    ] {
        assert!(sanitize(&Input::Diff(text.into())).is_err(), "{text:.40}");
    }
    assert_eq!(
        sanitize(&Input::Diff("--- /dev/null\n+++ b/PKGBUILD\n@@ -0,0 +1 @@\n+++ ../x\n".into())),
        Ok(())
    );
    assert_eq!(sanitize(&Input::Recipe("--- ../x\n".into())), Ok(()));
    assert_eq!(sanitize(&Input::Recipe("a".repeat(MAX_DIFF))), Ok(()));
}

const LINES: &str =
    "((a|b|é| |a |\t|-- x|\\+\\+ y|@@ -1 \\+1 @@|\\\\ z|- |diff -u|[c-z]|)\n){0,40}";

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn applying_a_written_diff_gives_the_new_side(parts in [LINES; 5]) {
        let old = [0, 1, 2].map(|at| &*parts[at]).concat();
        let new = [3, 1, 4].map(|at| &*parts[at]).concat();
        prop_assume!(old != new);
        let input = Input::Diff(diff::unified(&old, &new));
        prop_assert_eq!(prepare(&old, &input).update, Ok(Update { old, new, ..Update::default() }));
    }

    #[test]
    fn no_text_upsets_the_reader(
        text in "((@@ -[0-9]{1,20}(,[0-9])? \\+1 @@|--- |\\+\\+\\+ |[-+ \\\\]?(a=1|b=2|é|\\}|))\r?\n?){0,12}"
    ) {
        let prepared = prepare(BASE, &Input::Diff(text));
        prop_assert_eq!(diff::hash(&prepared.diff), prepared.hash);
    }
}
