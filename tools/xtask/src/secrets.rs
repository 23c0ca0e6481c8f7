//! Finds keys and tokens by their shape, in the working tree or in what is about to be committed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use regex::bytes::Regex;

use crate::repository::{self, fields, git};

const BEARER: &str = "a bearer token";

/// Where two shapes fit, the first names the find.
const SHAPES: [(&str, &str); 8] = [
    ("an Anthropic key", r"sk-ant-[a-z]+\d\d-[\w-]{20,}"),
    ("an OpenAI key", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[[:alnum:]]{32,})"),
    ("an AWS key id", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    ("an AWS secret key", r#"(?i:(?:aws_?)?secret_?access_?key)["'\s]*[:=]["'\s]*[\w/+]{40}"#),
    ("a GitHub token", r"gh[pousr]_[[:alnum:]]{36,}|github_pat_\w{22,}"),
    ("a Slack token", r"(?:xox[abeoprs]|xapp)-\d+-[[:alnum:]-]{10,}"),
    ("a PEM private key", r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"),
    (BEARER, r"(?i:bearer)[ \t]+[\w.~+/-]{20,}"),
];

struct Scanner(Regex);

impl Scanner {
    fn new() -> Result<Self> {
        let shapes = SHAPES.map(|(_, shape)| format!("({shape})")).join("|");
        // A key starts a word, or follows an escape such as `\n` in a quoted text.
        Ok(Self(Regex::new(&format!(r"(?-u)(?:^|[^[:alnum:]]|\\[nrt])(?:{shapes})"))?))
    }

    /// No finding quotes any of the secret: these lines end up in public logs.
    fn scan(&self, path: &[u8], bytes: &[u8]) -> Vec<String> {
        let path = String::from_utf8_lossy(path);
        let describe = |groups: regex::bytes::Captures<'_>| {
            let mut kinds = SHAPES.iter().zip(groups.iter().skip(1));
            let (kind, found) = kinds.find_map(|((kind, _), found)| Some((kind, found?)))?;
            // A placeholder, such as `YOUR_TOKEN_GOES_HERE`.
            if *kind == BEARER && !found.as_bytes().iter().any(u8::is_ascii_digit) {
                return None;
            }
            let line = bytes[..found.start()].iter().filter(|&&byte| byte == b'\n').count() + 1;
            Some(format!("{path}:{line}: this looks like {kind}; remove it, and revoke it if real"))
        };
        self.0.captures_iter(bytes).filter_map(describe).collect()
    }
}

/// Scans every file that git tracks or would add.
pub fn in_files(root: &Path) -> Result<Vec<String>> {
    let scanner = Scanner::new()?;
    let listed = git(root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    let mut findings = Vec::new();
    for path in fields(&listed, 0) {
        let bytes = repository::contents(&root.join(OsStr::from_bytes(path)))?;
        findings.extend(scanner.scan(path, &bytes));
    }
    Ok(findings)
}

/// Scans the staged version of each changed file, whatever the working tree holds by now.
pub fn in_index(root: &Path) -> Result<Vec<String>> {
    let scanner = Scanner::new()?;
    let changed = ["diff", "--cached", "--name-only", "-z", "--diff-filter=d"];
    let listed = git(root, &[&changed[..], &["--no-renames", "--ignore-submodules"]].concat())?;
    let mut findings = Vec::new();
    for path in fields(&listed, 0) {
        let object = [b":0:", path].concat();
        let arguments = [b"cat-file".as_slice(), b"blob", &object].map(OsStr::from_bytes);
        findings.extend(scanner.scan(path, &repository::run(root, "git", &arguments, &[])?));
    }
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise H7. Each is put together here, so that this file holds none.
    #[test]
    fn each_kind_is_found_and_not_quoted() {
        let scanner = Scanner::new().unwrap();
        let tail = "Zq7x".repeat(10);
        for (kind, head, tail) in [
            ("an Anthropic key", "sk-ant-api03-", tail.as_str()),
            ("an OpenAI key", "sk-", &tail),
            ("an OpenAI key", "sk-proj-", &tail),
            ("an AWS key id", "AKIA", &"ZQ7X".repeat(4)),
            ("an AWS secret key", "aws_secret_access_key = ", &tail),
            ("a GitHub token", "ghp_", &tail),
            ("a GitHub token", "github_pat_", &tail),
            ("a Slack token", "xoxb-1234-", &tail),
            ("a PEM private key", "-----BEGIN ", "PRIVATE KEY-----"),
            ("a PEM private key", "-----BEGIN OPENSSH ", "PRIVATE KEY-----"),
            ("a bearer token", "Authorization: Bearer ", &tail),
        ] {
            for before in ["", "KEY=\"", "\0", r"one\n"] {
                let found = scanner.scan(b"f", format!("first\n{before}{head}{tail}\n").as_bytes());
                assert_eq!(found.len(), 1, "{head} after {before:?}");
                assert!(found[0].starts_with(&format!("f:2: this looks like {kind};")));
                assert!(!found[0].contains(&tail[..4]));
            }
        }
    }

    #[test]
    fn a_look_alike_is_left_alone() {
        let scanner = Scanner::new().unwrap();
        for text in [
            "sk-ant-...",
            "task-0123456789abcdef0123456789abcdef01234567",
            "Authorization: Bearer $SANDCASTLE_TOKEN",
            "Bearer YOUR_OWN_TOKEN_GOES_RIGHT_HERE",
            "Bearer short-1",
            "-----BEGIN CERTIFICATE-----",
            "-----BEGIN PUBLIC KEY-----",
            "ghp_example and xoxb-token",
        ] {
            assert_eq!(scanner.scan(b"f", text.as_bytes()), [""; 0], "{text}");
        }
    }
}
