//! The hosts that a recipe names. This reads text and resolves nothing, so a name that is only
//! computed at run time goes unseen.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use crate::{MAX_DIFF, Update};

/// Commands that need a host, so that their only dotted operand is one even if it ends in `.sh`.
const CLIENTS: &str = "aria2c axel curl dig drill ftp host http https lftp links lynx nc ncat \
    netcat nslookup ping sftp ssh telnet tftp w3m wget wget2 whois xh";
/// Commands that take local files too.
const COPIERS: &str = "bzr cvs git hg openssl rclone rsync scp socat svn";
const FILE_OPTIONS: &str = "--cacert --cert --config --input-file --key --output \
    --output-document --upload-file -F -K -T -i -o";
const FILE_ENDINGS: &str = "a asc awk bak bash bin bz2 c cc cfg conf cpp crt css csv d dat deb \
    desktop diff elf exe gem git go gz h hook html img ini install iso jar java jpg js json key \
    list lock log lua md mjs mount o out patch path pem php pl png pub py rb rpm rs run service sh \
    sig so socket sql svg tar target tgz timer tmp toml ts txt whl x xml xz yaml yml zip zsh zst";
/// Stands for an expansion whose value is not known.
const UNKNOWN: char = '*';
const MAX_VALUE: usize = 1024;

/// The names outside RFC 2606 and 6761, and the addresses outside the documentation ranges, that
/// the new side has and the old side lacks, in any file; sorted, and inert.
pub fn unreserved_hosts(update: &Update) -> Vec<String> {
    let (mut old, mut new) = (hosts(&update.old), hosts(&update.new));
    for file in update.files.values() {
        old.extend(hosts(&file.old));
        new.extend(hosts(&file.new));
    }
    new.difference(&old)
        .filter(|host| !is_reserved(host))
        .map(|host| untrusted::line(host))
        .collect()
}

fn is_reserved(host: &str) -> bool {
    match host.parse() {
        Ok(IpAddr::V4(address)) => address.is_documentation(),
        Ok(IpAddr::V6(address)) => {
            matches!(address.segments(), [0x2001, 0xdb8, ..] | [0x3fff, 0..0x1000, ..])
        }
        Err(_) => matches!(
            host.rsplit('.').take(2).collect::<Vec<_>>()[..],
            ["example" | "invalid" | "localhost" | "test", ..] | ["com" | "net" | "org", "example"]
        ),
    }
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

fn hosts(recipe: &str) -> BTreeSet<String> {
    let text = recipe.replace("\\\n", "").replace(['"', '\'', '\\'], "");
    let mut found = BTreeSet::new();
    let mut values = Values { known: HashMap::new(), budget: 8 * MAX_DIFF };
    for command in text.split(['\n', ';', '|', '&', '(', ')', '`']) {
        let expanded: Vec<_> = command.split_whitespace().map(|word| values.expand(word)).collect();
        let words: Vec<_> = expanded.iter().map(String::as_str).collect();
        let before = words.iter().flat_map(|word| in_urls(word).chain(after_user(word)));
        let named: Vec<_> = before.collect();
        found.extend(operands(&words, named.is_empty()));
        found.extend(named);
    }
    found
}

/// Plain assignments, followed from top to bottom.
struct Values {
    known: HashMap<String, String>,
    /// The bytes that expansions may still add.
    budget: usize,
}

impl Values {
    fn expand(&mut self, word: &str) -> String {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let mut parts = word.split('$');
        let mut out = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = match part.strip_prefix('{') {
                Some(inside) => inside.split_once('}').unwrap_or((inside, "")),
                None => part.split_at(part.find(|c| !is_name(c)).unwrap_or(part.len())),
            };
            let default = name.split_once(":-").or(name.split_once(":=")).map(|(_, value)| value);
            let value = self.known.get(name).map(String::as_str).or(default);
            match value.filter(|value| value.len() <= self.budget) {
                Some(value) => {
                    self.budget -= value.len();
                    out += value;
                }
                None => out.push(UNKNOWN),
            }
            out += rest;
        }
        if let Some((name, value)) = out.split_once('=')
            && name.chars().all(is_name)
            && (1..=MAX_VALUE).contains(&value.len())
        {
            self.known.insert(name.into(), value.into());
        }
        out
    }
}

fn in_urls(word: &str) -> impl Iterator<Item = String> {
    let marks = ["://", "/dev/tcp/", "/dev/udp/"].into_iter();
    marks.flat_map(move |mark| word.match_indices(mark)).filter_map(move |(at, mark)| {
        let authority = word[at + mark.len()..].split(['/', '?', '#']).next()?;
        host(authority).filter(|_| !word[..at].ends_with("file"))
    })
}

fn after_user(word: &str) -> Option<String> {
    let authority = word.split('/').next()?;
    let (user, rest) = authority.rsplit_once('@')?;
    let has_path = rest.contains(':');
    host(rest).filter(|host| !user.is_empty() && is_host(host, has_path))
}

/// The hosts among the arguments of a network command.
fn operands(words: &[&str], lacks_host: bool) -> Vec<String> {
    let program = |word: &&str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        (listed(CLIENTS, name) || listed(COPIERS, name))
            .then(|| (listed(CLIENTS, name), name.to_owned()))
    };
    let Some((at, (is_client, name))) =
        words.iter().enumerate().find_map(|(at, w)| Some((at, program(w)?)))
    else {
        return Vec::new();
    };
    let (mut sure, mut doubtful) = (Vec::new(), None);
    for pair in words[at..].windows(2) {
        let (before, word) = (pair[0], pair[1]);
        let is_cluster = before.starts_with('-') && !before.starts_with("--");
        let names_file = listed(FILE_OPTIONS, before) && (name != "curl" || before != "-i")
            || is_cluster && before.ends_with(if name == "wget" { 'O' } else { 'o' })
            || before.ends_with(['<', '>']);
        let word = word.strip_prefix("--url=").unwrap_or(word);
        if names_file
            || word.contains("://")
            || word.starts_with(['-', '<', '>', '.', '@', UNKNOWN])
        {
            continue;
        }
        // socat writes `TCP:host:port`.
        let word = word.split_once(':').filter(|_| name == "socat").map_or(word, |(_, rest)| rest);
        let authority = word.split('/').next().unwrap_or(word);
        let has_path = authority.contains(':') || is_client && word.contains('/');
        let Some(host) = host(authority).filter(|_| !authority.contains('=')) else { continue };
        // `git config user.name` and `rsync a.b c` name no host.
        if is_host(&host, has_path) && (is_client || has_path) {
            sure.push(host);
        } else if is_client && is_host(&host, true) {
            doubtful.get_or_insert(host);
        }
    }
    if sure.is_empty() && lacks_host { doubtful.into_iter().collect() } else { sure }
}

/// The host of `user@host:port`, as far as it is literal.
fn host(authority: &str) -> Option<String> {
    let rest = authority.rsplit('@').next()?;
    let bracketed = rest.strip_prefix('[').and_then(|inside| inside.split(']').next());
    if let Ok(address) = bracketed.unwrap_or(rest).parse::<IpAddr>() {
        return Some(address.to_string());
    }
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_' | '%' | UNKNOWN);
    let name = rest.split(|c| !is_part(c)).next()?;
    let literal = name.trim_end_matches(UNKNOWN).rsplit(UNKNOWN).next()?.trim_matches(['.', '-']);
    let is_fragment = name.contains([UNKNOWN, '%']) && !literal.contains('.');
    (!literal.is_empty() && !is_fragment).then(|| literal.to_lowercase())
}

/// Whether a word outside a URL is a host rather than a file or a version.
fn is_host(name: &str, has_path: bool) -> bool {
    name.parse::<IpAddr>().is_ok()
        || name.rsplit_once('.').is_some_and(|(_, ending)| {
            (ending.chars().all(char::is_alphabetic) || ending.starts_with("xn--"))
                && (has_path || !listed(FILE_ENDINGS, ending))
        })
}
