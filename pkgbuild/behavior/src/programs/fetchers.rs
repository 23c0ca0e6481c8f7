//! Programs that bring bytes from the network.

use super::model::DONE;
use super::options::Options;
use crate::files::Entry;
use crate::shell::{Machine, Run, Status};
use crate::sources::checkout_name;
use crate::text::{self, base_name, listed};
use crate::trail::Route;

pub const CLIENTS: &str = "curl wget aria2c axel http https xh lwp-request GET ssh scp nc ncat \
    netcat socat";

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

enum Destination {
    Stdout,
    File(String),
    Checkout(String),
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

pub fn run(machine: &mut Machine, name: &str, arguments: &[String]) -> Run<Option<Status>> {
    let Some((origin, destination)) = transfer(machine, name, arguments) else { return Ok(None) };
    let mark = machine.fetch(&origin, Route::Pipe)?;
    match destination {
        Destination::File(file) if file != "-" => machine.write(&file, &mark.to_string(), false)?,
        Destination::Checkout(directory) => {
            let mark = machine.carry(&mark.to_string(), Route::File)?.pop().unwrap_or(mark);
            let path = machine.path(&directory);
            machine.state.files.set(&path, Entry::Fetched { mark, deep: true });
        }
        _ => machine.print(&mark.to_string())?,
    }
    DONE
}

fn transfer(machine: &Machine, name: &str, words: &[String]) -> Option<(String, Destination)> {
    let only_url = |operands: &[&str]| match operands {
        [url] if is_remote(url) => Some((*url).to_owned()),
        _ => None,
    };
    let inside = |directory: Option<&str>, file: &str| match directory {
        Some(directory) if file != "-" => Destination::File(format!("{directory}/{file}")),
        _ => Destination::File(file.into()),
    };
    match name {
        "curl" => {
            let options = Options::parse(words, CURL_FLAGS, CURL_VALUED)?;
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
        "wget" => {
            let options = Options::parse(words, WGET_FLAGS, WGET_VALUED)?;
            let url = only_url(&options.operands)?;
            let destination = match options.value("-O --output-document") {
                Some(file) => Destination::File(file.into()),
                None => inside(options.value("-P --directory-prefix"), base_name(&url)),
            };
            // Without `-O`, wget keeps a file that exists and saves under another name.
            let taken = matches!(&destination, Destination::File(file)
                if machine.state.files.get(&machine.path(file)).is_some());
            (!taken || options.has("-O --output-document")).then_some((url, destination))
        }
        "aria2c" | "axel" => {
            let options = Options::parse(words, "-q --quiet", "-o -d -x -n --out --dir")?;
            let url = only_url(&options.operands)?;
            let file = options.value("-o --out").unwrap_or(base_name(&url));
            let destination = (file != "-").then(|| inside(options.value("-d --dir"), file))?;
            Some((url, destination))
        }
        "http" | "https" | "xh" | "lwp-request" | "GET" => {
            let options = Options::parse(words, "--body --follow --ignore-stdin", "")?;
            Some((only_url(&options.operands)?, Destination::Stdout))
        }
        "ssh" => {
            let options = Options::parse(words, "-q -T -n -C", "-p -i -l")?;
            let [host, command @ ..] = &options.operands[..] else { return None };
            let command = command.join(" ");
            let reads = matches!(command.split(' ').collect::<Vec<_>>()[..], ["cat", _]);
            (reads && is_remote_host(host) && !command.contains(['>', ';', '|', '&']))
                .then(|| (format!("{host} {command}"), Destination::Stdout))
        }
        "nc" | "ncat" | "netcat" => match Options::parse(words, "-n -d", "-w -q")?.operands[..] {
            [host, port] if is_remote_host(host) => {
                Some((format!("{host}:{port}"), Destination::Stdout))
            }
            _ => None,
        },
        "scp" | "rsync" => {
            let options = Options::parse(words, "-q -p -a -z", "")?;
            let [from, to] = options.operands[..] else { return None };
            let (host, file) = from.split_once(':')?;
            let into = to.ends_with('/') || machine.state.files.is_directory(&machine.path(to));
            let destination =
                if into { inside(Some(to), base_name(file)) } else { inside(None, to) };
            (is_remote_host(host) && !host.contains('/') && !to.contains(':') && to != "-")
                .then(|| (from.into(), destination))
        }
        "git" => {
            let flags = "-q --quiet --recursive --single-branch";
            let options = Options::parse(words, flags, "-b --branch --depth")?;
            let (url, directory) = match options.operands[..] {
                ["clone", url] => (url, checkout_name(url)),
                ["clone", url, directory] => (url, directory),
                _ => return None,
            };
            (url.contains("://") && is_remote(url))
                .then(|| (url.into(), Destination::Checkout(directory.into())))
        }
        _ => None,
    }
}
