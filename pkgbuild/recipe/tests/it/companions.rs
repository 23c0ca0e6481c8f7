use sandcastle_recipe::constraints::unreserved_hosts;
use sandcastle_recipe::{
    Companion, Input, MAX_COMPANION, MAX_COMPANIONS, Update, from_reply, prepare, sanitize, sides,
};

const BASE: &str = "a=1\n";
const RECIPE: &str = "--- a/PKGBUILD\n+++ b/PKGBUILD\n@@ -1 +1 @@\n-a=1\n+a=2\n";

fn created(path: &str) -> String {
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n")
}

fn with(files: &[(&str, &str, &str)]) -> Update {
    let files = files
        .iter()
        .map(|&(name, old, new)| (name.into(), Companion { old: old.into(), new: new.into() }));
    Update { files: files.collect(), ..Update::of(BASE, "a=2\n") }
}

#[test]
fn an_update_with_hooks_survives_its_own_diff() {
    let both =
        with(&[("c.install", "y\n", ""), ("b.install", "y\n", "z\n"), ("a.install", "", "x\n")]);
    assert!(both.diff().starts_with(&format!("{RECIPE}{}--- a/b.install", created("a.install"))));
    let hooks_only = Update { new: BASE.into(), ..both.clone() };
    for update in [both, hooks_only] {
        let whole = prepare("unused", &Input::Whole(update.clone()));
        assert_eq!(whole.update.as_ref(), Ok(&update));
        let reply = from_reply(&format!("Here:\n```diff\n{}```\n", whole.diff));
        assert_eq!(prepare(BASE, &reply), whole);
    }
    let unended = Update { new: "a=2".into(), ..with(&[("a.install", "", "x\n")]) };
    assert!(unended.diff().contains("\n--- /dev/null\n"));
}

#[test]
fn a_diff_of_any_other_file_says_why_it_is_refused() {
    for (more, cause) in [
        (created("x.sh"), "`x.sh` is not a hook's name"),
        (created("-x.install"), "start with a letter"),
        (created("x y.install"), "not a hook's name"),
        (created("sub/x.install"), "not beside"),
        (created("x.install").repeat(2), "twice"),
        ("--- a/x.install\n+++ b/x.install\n@@ -5,0 +6 @@\n+x\n".into(), "whole"),
        ("--- a/x.install\n+++ b/y.install\n@@ -1 +1 @@\n-x\n+y\n".into(), "renames"),
        ((0..=MAX_COMPANIONS).map(|n| created(&format!("{n}.install"))).collect(), "limit"),
    ] {
        let error = prepare(BASE, &Input::Diff(format!("{RECIPE}{more}"))).update.unwrap_err();
        assert!(error.contains(cause), "{more}: {error}");
    }
}

#[test]
fn the_sanitizer_and_the_host_check_cover_hooks() {
    let long = "x".repeat(MAX_COMPANION + 1);
    for file in [("../x.install", "", "x"), ("x.install", "\0", "x"), ("x.install", "", &long)] {
        assert!(sanitize(&Input::Whole(with(&[file]))).is_err(), "{}", file.0);
    }
    let update =
        with(&[("x.install", "curl http://old.lan/", "curl http://old.lan/ http://new.lan/")]);
    assert_eq!(unreserved_hosts(&update), ["new.lan"]);
}

#[test]
fn sides_come_from_the_hunks_of_each_tool() {
    let git = "diff --git a/w/.SRCINFO b/w/.SRCINFO\n--- a/w/.SRCINFO\n+++ b/w/.SRCINFO\n@@ -1 +1 @@\n-p\n+q\n\
        diff --git a/w/PKGBUILD b/w/PKGBUILD\nindex 1..2 100644\n--- a/w/PKGBUILD\n+++ b/w/PKGBUILD\n\
        @@ -1 +1 @@\n-a=1\n+a=2\n\
        diff --git a/w/x.install b/w/x.install\nnew file mode 100644\n--- /dev/null\n+++ b/w/x.install\n\
        @@ -0,0 +1 @@\n+x\n";
    let mail =
        format!("From 1 Mon\nSubject: x\n\n- a\n--- b\n---\n w | 2 +-\n\n{git}-- \n2.50.0\n\n");
    let plain = "--- old/w/PKGBUILD\t2026-01-01\n+++ new/w/PKGBUILD\t2026-01-02\n@@ -1 +1 @@\n-a=1\n+a=2\n\
        Only in new/w: y\n--- old/w/x.install\n+++ new/w/x.install\n@@ -0,0 +1 @@\n+x\n";
    for text in [git, &mail, plain, &mail.replace('\n', "\r\n")] {
        let found = sides(text).unwrap();
        assert_eq!(found.update, with(&[("x.install", "", "x\n")]), "{text}");
        assert_eq!((found.package.as_deref(), found.is_whole), (Some("w"), false));
    }
    assert_eq!(sides(RECIPE).unwrap().package, None);
    assert!(sides(&created("x.install")).unwrap().update.new.is_empty());
    assert!(sides(&created(".SRCINFO")).unwrap_err().contains("neither"));
    assert!(sides(&RECIPE.repeat(2)).unwrap_err().contains("several"));
}

#[test]
fn sides_are_whole_only_when_both_ends_show() {
    for (text, is_whole) in [
        (&*created("PKGBUILD"), true),
        ("@@ -1,4 +1,4 @@\n a\n b\n-c\n+d\n e\n", true),
        ("@@ -1 +1 @@\n-c\n+d\n\\ No newline at end of file\n", true),
        ("@@ -1,3 +1,3 @@\n a\n-c\n+d\n e\n", false),
        ("@@ -2,4 +2,4 @@\n a\n b\n-c\n+d\n e\n", false),
        ("@@ -1,6 +1,6 @@\n a\n b\n-c\n+d\n e\n", false),
    ] {
        assert_eq!(sides(text).unwrap().is_whole, is_whole, "{text}");
    }
}
