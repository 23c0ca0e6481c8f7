//! The network clients, and how each is told what to fetch and where to put it.

use super::options::Options;
use crate::files::Entry;
use crate::shell::Machine;
use crate::sources::checkout_name;
use crate::text::{self, base_name, listed};

pub enum Destination {
    Stdout,
    File(String),
    Checkout(String),
}

/// Where the bytes come from, and where they go.
type Transfer = Option<(String, Destination)>;
type Reader = fn(&Machine, &Options) -> Transfer;

/// Each text is a list of words.
pub struct Client {
    names: &'static str,
    pub flags: &'static str,
    /// Options that take a value.
    pub valued: &'static str,
    pub transfer: Reader,
    /// Whether a command line that `transfer` does not understand may still be a fetch.
    pub may_fetch: fn(&[String]) -> bool,
}

const fn row([names, flags, valued]: [&'static str; 3], transfer: Reader) -> Client {
    Client { names, flags, valued, transfer, may_fetch: |_| true }
}

const fn version_control(words: [&'static str; 3], transfer: Reader) -> Client {
    let may_fetch = |words: &[String]| {
        words.iter().any(|word| listed("clone checkout co export", word))
            && words.iter().any(|word| word.contains("://"))
    };
    Client { may_fetch, ..row(words, transfer) }
}

const CURL_FLAGS: &str = "-f -s -S -L -k -q -g -4 -6 -N -O -# -G -v --fail --silent --show-error \
    --location --insecure --compressed --remote-name --progress-bar --no-progress-meter --ipv4 \
    --tlsv1.2 --tlsv1.3 --http1.1 --http2 --create-dirs --globoff --no-buffer";
const CURL_VALUED: &str = "-o -H -A -u -e -m -x -d -b -X --output --header --user-agent --user \
    --referer --max-time --connect-timeout --retry --retry-delay --proto --proxy --data --cookie \
    --request --url --output-dir --cacert --max-redirs";
const WGET_FLAGS: &str = "-q -c -4 -6 -nv --quiet --continue --no-verbose --no-check-certificate \
    --https-only --show-progress";
const WGET_VALUED: &str = "-O -P -U -T -t --output-document --directory-prefix --user-agent \
    --timeout --tries --header";

const CLIENTS: &[Client] = &[
    row(["curl", CURL_FLAGS, CURL_VALUED], curl),
    row(["wget wget2", WGET_FLAGS, WGET_VALUED], wget),
    row(["aria2c axel", "-q --quiet", "-o -d -x -n --out --dir"], accelerator),
    row(["http https xh lwp-request GET", "--body --follow --ignore-stdin", ""], printed),
    row(["lynx links elinks", "-source", ""], page_source),
    row(["lftpget", "-c -v", ""], saved),
    row(["ssh", "-q -T -n -C", "-p -i -l"], ssh),
    row(["scp", "-q -p -C", "-P -i"], copy),
    row(["sftp", "-q -p -C", "-P -i -b"], sftp),
    Client {
        may_fetch: |words| words.iter().any(|word| remote_file(word).is_some()),
        ..row(["rsync", "-q -p -a -z -v", ""], copy)
    },
    row(["nc ncat netcat", "-n -d", "-w -q"], netcat),
    row(["socat", "-u", ""], socat),
    version_control(["git", "-q --quiet --recursive --single-branch", "-b --branch --depth"], git),
    version_control(["hg", "-q --quiet", "-b --branch -r --rev"], mercurial),
    version_control(["svn", "-q --quiet --non-interactive", "-r --revision"], subversion),
];

pub fn find(name: &str) -> Option<&'static Client> {
    CLIENTS.iter().find(|client| listed(client.names, name))
}

fn is_remote_host(host: &str) -> bool {
    let host = host.rsplit('@').next().unwrap_or_default().to_ascii_lowercase();
    let local = ["localhost", "127.", "0.", "[::1]", "::1"].iter().any(|l| host.starts_with(l));
    !local && text::is_literal(&host) && host.starts_with(|c: char| c.is_alphanumeric() || c == '[')
}

pub fn is_remote(url: &str) -> bool {
    let host = |rest: &str| rest.split('/').next().unwrap_or_default().to_owned();
    match url.split_once("://") {
        Some((scheme, rest)) => {
            listed("http https ftp ftps sftp scp git ssh", scheme) && is_remote_host(&host(rest))
        }
        None => url.contains('/') && host(url).contains('.') && is_remote_host(&host(url)),
    }
}

/// The file of `HOST:FILE` or `SCHEME://HOST/FILE`.
fn remote_file(word: &str) -> Option<&str> {
    let (host, file) = match word.split_once("://") {
        Some(("scp" | "sftp" | "rsync", rest)) => rest.split_once('/')?,
        Some(_) => return None,
        None => word.split_once(':')?,
    };
    (is_remote_host(host) && !host.contains('/')).then_some(file)
}

fn only_url(operands: &[&str]) -> Option<String> {
    match operands {
        [url] if is_remote(url) => Some((*url).to_owned()),
        _ => None,
    }
}

fn inside(directory: Option<&str>, file: &str) -> Destination {
    match directory {
        Some(directory) if file != "-" => Destination::File(format!("{directory}/{file}")),
        _ => Destination::File(file.into()),
    }
}

fn entry<'a>(machine: &'a Machine, file: &str) -> Option<&'a Entry> {
    machine.state.files.get(&machine.path(file))
}

fn curl(_: &Machine, options: &Options) -> Transfer {
    let url = only_url(&[options.values("--url"), options.operands.clone()].concat())?;
    let file = match (&options.values("-o --output")[..], options.has("-O --remote-name")) {
        _ if options.value("-X --request") == Some("HEAD") => return None,
        ([], false) => "-",
        ([], true) => base_name(url.split(['?', '#']).next()?),
        ([file], false) => file,
        _ => return None,
    };
    let destination = inside(options.value("--output-dir"), file);
    Some((url, destination))
}

fn wget(machine: &Machine, options: &Options) -> Transfer {
    let url = only_url(&options.operands)?;
    if let Some(file) = options.value("-O --output-document") {
        return Some((url, Destination::File(file.into())));
    }
    let destination = inside(options.value("-P --directory-prefix"), base_name(&url));
    // Without `-O`, wget keeps a file that exists and saves under another name.
    let taken = matches!(&destination, Destination::File(file) if entry(machine, file).is_some());
    (!taken).then_some((url, destination))
}

fn accelerator(_: &Machine, options: &Options) -> Transfer {
    let url = only_url(&options.operands)?;
    let file = options.value("-o --out").unwrap_or(base_name(&url));
    let destination = (file != "-").then(|| inside(options.value("-d --dir"), file))?;
    Some((url, destination))
}

fn printed(_: &Machine, options: &Options) -> Transfer {
    Some((only_url(&options.operands)?, Destination::Stdout))
}

fn page_source(machine: &Machine, options: &Options) -> Transfer {
    printed(machine, options).filter(|_| options.has("-source"))
}

/// Under the remote file's name, which must be free.
fn saved(machine: &Machine, options: &Options) -> Transfer {
    let url = only_url(&options.operands).filter(|url| url.contains("://"))?;
    let file = base_name(&url).to_owned();
    (entry(machine, &file).is_none() && file != "-").then_some((url, Destination::File(file)))
}

fn ssh(_: &Machine, options: &Options) -> Transfer {
    let [host, command @ ..] = &options.operands[..] else { return None };
    let command = command.join(" ");
    let reads = matches!(command.split(' ').collect::<Vec<_>>()[..], ["cat", _]);
    (reads && is_remote_host(host) && !command.contains(['>', ';', '|', '&']))
        .then(|| (format!("{host} {command}"), Destination::Stdout))
}

fn copy(machine: &Machine, options: &Options) -> Transfer {
    let [from, to] = options.operands[..] else { return None };
    copy_to(machine, from, to)
}

/// Given only a host, sftp reads commands, of which one plain `get` is followed.
fn sftp(machine: &Machine, options: &Options) -> Transfer {
    let (from, to) = match (&options.operands[..], options.value("-b")) {
        ([host], None | Some("-")) if !host.contains(':') => {
            let (file, to) = sole_get(&machine.state.stdin)?;
            (format!("{host}:{file}"), to)
        }
        ([from], None) => ((*from).to_owned(), "./"),
        ([from, to], None) => ((*from).to_owned(), *to),
        _ => return None,
    };
    let file = remote_file(&from)?;
    copy_to(machine, &from, to).filter(|_| !file.is_empty() && !file.ends_with('/'))
}

fn sole_get(commands: &str) -> Option<(&str, &str)> {
    let mut lines = commands.lines().take_while(|line| !listed("bye exit quit", line.trim()));
    let (Some(line), None) = (lines.next(), lines.next()) else { return None };
    let is_plain = |word: &&str| {
        !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
    };
    let words = Vec::from_iter(line.split_whitespace());
    match words[..] {
        _ if !words.iter().all(is_plain) => None,
        ["get", file] => Some((file, "./")),
        ["get", file, to] => Some((file, to)),
        _ => None,
    }
}

fn copy_to(machine: &Machine, from: &str, to: &str) -> Transfer {
    let file = remote_file(from)?;
    let into = to.ends_with('/') || machine.state.files.is_directory(&machine.path(to));
    let destination = if into { inside(Some(to), base_name(file)) } else { inside(None, to) };
    (!to.contains(':') && to != "-").then(|| (from.into(), destination))
}

fn netcat(_: &Machine, options: &Options) -> Transfer {
    let [host, port] = options.operands[..] else { return None };
    is_remote_host(host).then(|| (format!("{host}:{port}"), Destination::Stdout))
}

/// With `-u`, bytes go only from the first address to the second.
fn socat(_: &Machine, options: &Options) -> Transfer {
    let address = match options.operands[..] {
        [address, "-" | "STDOUT"] => address,
        ["-", address] if !options.has("-u") => address,
        _ => return None,
    };
    let (kind, place) = address.split_once(':')?;
    let connects = listed("tcp tcp4 tcp6 openssl", &kind.to_ascii_lowercase());
    (connects && is_remote_host(place) && !place.contains([',', '!']))
        .then(|| (place.into(), Destination::Stdout))
}

fn checkout(options: &Options, verbs: &str, name: fn(&str) -> &str) -> Transfer {
    let (verb, url, directory) = match options.operands[..] {
        [verb, url] => (verb, url, name(url)),
        [verb, url, directory] => (verb, url, directory),
        _ => return None,
    };
    (listed(verbs, verb) && url.contains("://") && is_remote(url))
        .then(|| (url.into(), Destination::Checkout(directory.into())))
}

fn git(_: &Machine, options: &Options) -> Transfer {
    checkout(options, "clone", checkout_name)
}

fn mercurial(_: &Machine, options: &Options) -> Transfer {
    checkout(options, "clone", base_name)
}

fn subversion(_: &Machine, options: &Options) -> Transfer {
    checkout(options, "checkout co", base_name)
}
