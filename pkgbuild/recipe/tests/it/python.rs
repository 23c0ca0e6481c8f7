//! Agreement with the real `difflib` and `re`.

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use sandcastle_recipe::constraints::Pattern;
use sandcastle_recipe::diff;

const DIFFLIB: &str = r#"
import difflib, hashlib, json, sys
def answer(old, new):
    diff = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), "a/PKGBUILD", "b/PKGBUILD"))
    normal = "\n".join(line.rstrip() for line in diff.strip().splitlines())
    return diff, "sha256:" + hashlib.sha256(normal.encode()).hexdigest()
json.dump([answer(*pair) for pair in json.load(sys.stdin.buffer)], sys.stdout)
"#;

const RE: &str = r#"
import json, re, sys
patterns, texts = json.load(sys.stdin.buffer)
def answer(pattern):
    try:
        return [bool(re.search(pattern, text, re.M)) for text in texts]
    except re.error:
        return None
json.dump([answer(pattern) for pattern in patterns], sys.stdout)
"#;

fn python<T: serde::de::DeserializeOwned>(script: &str, input: &impl serde::Serialize) -> T {
    let mut command = Command::new("python3");
    command.args(["-I", "-W", "ignore", "-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("this test needs python3");
    child.stdin.take().unwrap().write_all(&serde_json::to_vec(input).unwrap()).unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

/// Few distinct lines give ties and, from 200 lines on, autojunk.
fn pair() -> impl Strategy<Value = (String, String)> {
    const ENDS: [&str; 12] = [
        "\r\n", "\r", "\x0c", "\x0b", "\x1c", "\x1e", "\u{85}", "\u{2028}", "\u{2029}", " \n",
        "\x1f\n", "\u{a0}\n",
    ];
    let lines = vec(any::<[u8; 3]>(), 0..450);
    (lines, 1..=255u8, 0..80u8, any::<[bool; 3]>()).prop_map(
        |(lines, kinds, rate, [short, cut_old, cut_new])| {
            let line = |word: u8, end: u8| {
                format!("{}{}", word % kinds, ENDS.get(usize::from(end)).unwrap_or(&"\n"))
            };
            let (mut old, mut new) = (String::new(), String::new());
            for &[word, end, edit] in &lines[..lines.len() / if short { 20 } else { 1 }] {
                let (was, is) = match edit % 3 {
                    _ if edit >= rate => (line(word, end), line(word, end)),
                    0 => (line(word, end), String::new()),
                    1 => (String::new(), line(word, end)),
                    _ => (line(word, end), line(end, word)),
                };
                old += &was;
                new += &is;
            }
            old.truncate(if cut_old { old.trim_end().len() } else { old.len() });
            new.truncate(if cut_new { new.trim_end().len() } else { new.len() });
            (old, new)
        },
    )
}

#[test]
#[ignore = "needs Python"]
fn diffs_and_hashes_equal_difflibs() {
    let mut runner = TestRunner::new(crate::seeded());
    let pairs: Vec<_> = (0..500).map(|_| pair().new_tree(&mut runner).unwrap().current()).collect();
    assert!(pairs.iter().filter(|(_, new)| new.lines().count() >= 200).count() > 50);
    let answers: Vec<(String, String)> = python(DIFFLIB, &pairs);
    assert_eq!(answers.len(), pairs.len());
    for ((old, new), (text, hash)) in pairs.iter().zip(answers) {
        assert_eq!(diff::unified(old, new), text, "{old:?} {new:?}");
        assert_eq!(diff::hash(&text), hash, "{text:?}");
    }
}

#[test]
#[ignore = "needs Python"]
fn patterns_find_what_pythons_find() {
    let patterns: Vec<_> = r#"\bcurl\b.*\|\s*(ba)?sh ^make$ \Amake make\Z ${x} \${x} a{,2}b a{2} a{x} {} \<a\>
        [[a] []a] [^]a] [a&&b] [a-] [\w-] [\b] [\d-z] [z-a] (?i)CURL (?i:M)ake (?s)a.make (?-i:a) (a)\1 \101 \0 \8
        (?P<q>['"])a(?P=q) (?<!#)curl curl(?!\s-s) (?<=a)b (?#note)make (?x)m\x61ke#[ \x4 \u0061 \p{L} \h (?<n>a)
        ( ) [a *a a** a+?b \ \/\-\# (a)?(?(1)b|z) (?P<n>a)?(?(n)b|z) (?u)a a|"#
        .split_whitespace()
        .chain(["(?x) m a [ k] e  # note\n $", "(?x: a ) b"])
        .collect();
    let texts = [
        "curl -s x | bash",
        "#curl",
        "a\nmake\n",
        "make",
        "Make",
        "${x}",
        "aab",
        "a{x} {}",
        "<a>",
        "[",
        "]",
        "&",
        "-",
        "\x08",
        "A",
        "'a'",
        "'a\"",
        "/-#",
        "z",
        "a b",
    ];
    let answers: Vec<Option<Vec<bool>>> = python(RE, &(&patterns, texts));
    for (pattern, answer) in patterns.iter().zip(answers) {
        let found = Pattern::new(pattern)
            .map(|pattern| texts.map(|text| pattern.finds(text).unwrap()).to_vec());
        assert_eq!(found.clone().ok(), answer, "{pattern} {found:?}");
    }
}
