//! `[destinations.NAME]`. No message here repeats a URL or anything under `secret`.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use address::{Class, Exception};
use url::{Host, Url};

use super::{additions, files};
use crate::reader::{Field, Table};
use crate::{Config, Destination, Error, Local, Reach, SecretSource, nearest};

const KEYS: &[&str] =
    &["url", "internal", "local", "ca", "secret", "secret_header", "headers", "query"];
/// `sun_path`, without its NUL.
const MAX_SOCKET_PATH: usize = 107;
const MOST_SERVERS: usize = 16;
const USE_LOCAL: &str = "for a server on this machine add local = \"127.0.0.1:PORT\"";
pub const RESPONSES: &str = "it ends in /responses, an API that sandcastle does not speak; give the \
    address of Chat Completions, which usually ends in /v1";

pub fn read_all(
    field: &Field,
    root: &Table,
    config: &Config,
) -> Result<BTreeMap<String, Destination>, Error> {
    // The gate knows a destination only by host and port, so that pair must mean one thing.
    let mut at_gate = BTreeMap::new();
    field.named(|name, field| {
        let table = field.table(KEYS)?;
        let mut destination = read(&table, config)?;
        if !is_for_a_source(name, root) {
            if destination.base_path.ends_with("/responses") {
                return Err(table.error("url", RESPONSES));
            }
            destination.base_path = api_base(&destination.base_path).into();
        }
        let own = (destination.host.clone(), destination.port, destination.reach.clone());
        let spares = destination.spares.iter().map(|&spare| {
            (spare.address().ip().to_string(), spare.address().port(), Reach::Internal(spare))
        });
        for (host, port, way) in spares.chain([own]).filter(|it| !matches!(it.2, Reach::Local(_))) {
            let (first, reach) = at_gate.entry((host, port)).or_insert((name, way.clone()));
            if *reach != way {
                let message = format!(
                    "[destinations.{first}] reaches the same host and port another way; give both \
                     the same `internal`"
                );
                return Err(table.error("url", message));
            }
        }
        Ok(destination)
    })
}

/// A model's URL or path without the endpoint, which the keep adds. Portals show it with one.
pub fn api_base(url: &str) -> &str {
    let mut endpoints = ["/chat/completions", "/messages"].into_iter();
    endpoints.find_map(|endpoint| url.strip_suffix(endpoint)).unwrap_or(url)
}

/// A source's path is its own, even one that ends in `/messages`. Its faults are reported later.
fn is_for_a_source(name: &str, root: &Table) -> bool {
    let sources = root.get("sources").into_iter().flat_map(Field::entries).flatten();
    let mut keys = sources.flat_map(|(_, source)| source.entries()).flatten();
    keys.any(|(key, field)| key == "destination" && field.text().is_ok_and(|it| it == name))
}

fn read(table: &Table, config: &Config) -> Result<Destination, Error> {
    let url = table.required("url", "add url = \"https://HOST/PATH\"")?;
    let servers = table.optional("internal", servers)?.unwrap_or_default();
    let reach = reach(table, servers.first())?;
    let mut destination = parse_url(url.text()?, reach).map_err(|why| url.error(why))?;
    check_reach(&destination).map_err(|why| url.error(why))?;
    destination.spares = servers.into_iter().skip(1).collect();
    if !destination.is_nats && !destination.spares.is_empty() {
        return Err(
            table.error("internal", "only a NATS destination has several servers; keep one")
        );
    }
    if !destination.tls {
        table.forbid("ca", "has no effect without TLS; use an https or tls URL, or remove it")?;
    }
    destination.ca_pem = table.optional("ca", |field| files::certificates(field, config))?;
    destination.secret = table.optional("secret", |field| secret(field, config))?;
    additions::read(table, &mut destination)?;
    Ok(destination)
}

/// Checked as if it stood in the file. An IP address in the URL is the exception that it needs.
pub fn at_url(url: &str, config: &Config) -> Result<Destination, String> {
    let parsed = Url::parse(url).map_err(|error| format!("not a URL ({error})"))?;
    let ip = match parsed.host_str().unwrap_or_default() {
        "localhost" | "0.0.0.0" | "[::]" => Some(IpAddr::from([127, 0, 0, 1])),
        host => host.trim_matches(['[', ']']).parse().ok(),
    };
    let exception = match ip.zip(parsed.port_or_known_default()).map(SocketAddr::from) {
        Some(at) if at.ip().is_loopback() => format!("local = '{at}'"),
        Some(at) if address::classify(at.ip()) == Class::Private => format!("internal = '{at}'"),
        _ => String::new(),
    };
    let text = format!("url = {}\n{exception}", serde_json::json!(url));
    let document = crate::reader::Document { text: &text, file: "/".as_ref() };
    let checked = || read(&document.root(&document.parse()?).table(KEYS)?, config);
    checked().map_err(|error| error.message)
}

fn servers(field: &Field) -> Result<Vec<Exception>, Error> {
    let one = |field: &Field| field.text()?.parse::<Exception>().map_err(|e| field.error(e));
    let all = if field.is_list() { field.list(one)? } else { vec![one(field)?] };
    let is_repeated = |at: usize| all[..at].contains(&all[at]);
    if !(1..=MOST_SERVERS).contains(&all.len()) || (0..all.len()).any(is_repeated) {
        return Err(field.error(format!("expected 1 to {MOST_SERVERS} servers, each once")));
    }
    Ok(all)
}

fn reach(table: &Table, internal: Option<&Exception>) -> Result<Reach, Error> {
    match (internal, table.get("local")) {
        (None, None) => Ok(Reach::Public),
        (Some(&exception), None) => Ok(Reach::Internal(exception)),
        (None, Some(field)) => local(field).map(Reach::Local),
        (Some(_), Some(field)) => {
            Err(field.error("`internal` and `local` exclude each other; keep one"))
        }
    }
}

fn local(field: &Field) -> Result<Local, Error> {
    let text = field.text()?;
    if let Some(path) = text.strip_prefix("unix:") {
        let path = field.path_from(path)?;
        if path.as_os_str().len() > MAX_SOCKET_PATH {
            return Err(field.error(format!(
                "a socket's absolute path has at most {MAX_SOCKET_PATH} bytes; use a shorter one"
            )));
        }
        return Ok(Local::Unix(path));
    }
    let address =
        text.parse::<SocketAddr>().ok().filter(|at| at.port() != 0 && !text.contains('%'));
    match address {
        Some(address) if address.ip().is_loopback() => Ok(Local::Loopback(address)),
        Some(address) => Err(field.error(format!(
            "{} is not a loopback address; use 127.0.0.1 or [::1], or `internal` for a private \
             address",
            address.ip()
        ))),
        None => Err(field.error(
            "expected a loopback ip:port, such as 127.0.0.1:11434, or unix:PATH; names are not \
             resolved",
        )),
    }
}

fn parse_url(text: &str, reach: Reach) -> Result<Destination, String> {
    let form = "write it as https://HOST[:PORT][/PATH]";
    // The parser would drop or rewrite these in silence.
    if text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\') {
        return Err(format!("holds white space, a control character or a backslash; {form}"));
    }
    // Only for the web's schemes does the parser bring a host into its one spelling.
    let as_nats =
        [("tls://", "https"), ("nats://", "http")].into_iter().find_map(|(scheme, like)| {
            let server = text.strip_prefix(scheme)?.trim_end_matches('/');
            let has_port = server.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
            Some(format!("{like}://{server}{}", if has_port { "" } else { ":4222" }))
        });
    if as_nats.as_ref().is_some_and(|url| url.matches('/').count() > 2 || url.contains([',', '?']))
    {
        return Err(
            "a NATS url is one server, without a path; write it as tls://HOST[:PORT]".into()
        );
    }
    let url = Url::parse(as_nats.as_deref().unwrap_or(text))
        .map_err(|error| format!("not a URL ({error}); {form}"))?;
    if !matches!(url.scheme(), "https" | "http") {
        return Err(format!("the scheme must be https or http, or for NATS tls or nats; {form}"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or password; use `secret`".into());
    }
    if url.fragment().is_some() {
        return Err(format!("must not hold a fragment; {form}"));
    }
    let mut query = BTreeMap::new();
    url.query_pairs().try_for_each(|(name, value)| additions::insert(&mut query, &name, &value))?;
    let (host, port) = host_of(&url)?;
    Ok(Destination {
        is_nats: as_nats.is_some(),
        tls: url.scheme() == "https",
        host,
        port,
        base_path: url.path().trim_end_matches('/').into(),
        reach,
        spares: Vec::new(),
        ca_pem: None,
        secret: None,
        headers: BTreeMap::new(),
        query,
        secret_header: None,
    })
}

pub(super) fn host_of(url: &Url) -> Result<(String, u16), &'static str> {
    let host = match url.host() {
        Some(Host::Ipv4(ip)) => Some(ip.to_string()),
        Some(Host::Ipv6(ip)) => Some(ip.to_string()),
        Some(Host::Domain(name)) => host_name(name).map(Into::into),
        None => None,
    };
    let port = url.port_or_known_default().filter(|&port| port != 0);
    Ok((
        host.ok_or("the host is not one DNS name or IP address; check its spelling")?,
        port.ok_or("port 0 cannot be reached; use 1 to 65535")?,
    ))
}

fn host_name(name: &str) -> Option<&str> {
    let name = name.strip_suffix('.').unwrap_or(name);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    (name.len() <= 253 && name.split('.').all(is_label)).then_some(name)
}

fn check_reach(Destination { is_nats, tls, host, reach, .. }: &Destination) -> Result<(), String> {
    let ip = host.parse::<IpAddr>().ok();
    let class = ip.map(address::classify);
    let is_this_machine = ip.is_some_and(|ip| ip.to_canonical().is_loopback())
        || host.rsplit('.').next() == Some("localhost");
    match reach {
        Reach::Public if is_this_machine => Err(format!("the host is this machine; {USE_LOCAL}")),
        Reach::Public | Reach::Internal(_) if class == Some(Class::Sealed) => {
            Err(format!("{host} is a sealed address, which no exception can open"))
        }
        Reach::Public if class == Some(Class::Private) => {
            Err(format!("{host} is a private address; open it with internal = \"IP:PORT\""))
        }
        Reach::Public if !tls && *is_nats => {
            Err("a public destination must use tls://; nats:// needs `internal` or `local`".into())
        }
        Reach::Public if !tls => {
            Err("a public destination must use https; plain http needs `internal` or `local`"
                .into())
        }
        _ => Ok(()),
    }
}

pub(super) fn secret(field: &Field, config: &Config) -> Result<SecretSource, Error> {
    let misshapen = || {
        field.error(
            "a secret's value does not belong in this file; write { env = \"VARIABLE\" } or \
             { file = \"NAME\" }",
        )
    };
    match field.entries().map_err(|_| misshapen())?.as_slice() {
        [("env", field)] => variable(field).map(SecretSource::Env),
        [("file", field)] => {
            file_name(field).map(|name| SecretSource::File(config.secrets_dir.join(name)))
        }
        [(key, _)] => Err(nearest(key, ["env", "file"]).map_or_else(misshapen, |near| {
            field.error(format!("unknown key; did you mean `{near}`?"))
        })),
        _ => Err(field.error("expected exactly one of `env` and `file`")),
    }
}

fn variable(field: &Field) -> Result<String, Error> {
    let name = field.text()?;
    if name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Ok(name.into());
    }
    Err(field.error("not a variable's name; give the name, such as API_KEY, and not the value"))
}

fn file_name<'a>(field: &Field<'a>) -> Result<&'a str, Error> {
    let name = field.text()?;
    let is_plain = !matches!(name, "" | "." | "..")
        && name.len() <= 255
        && !name.contains(|c: char| c == '/' || c.is_control());
    is_plain
        .then_some(name)
        .ok_or_else(|| field.error("not a plain file name; name a file directly in secrets_dir"))
}
