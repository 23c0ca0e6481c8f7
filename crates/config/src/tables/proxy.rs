//! The top-level `proxy`. No message here repeats a URL, which may hold a password.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use address::{Class, ExceptionError};
use serde_json::json;
use url::{Url, form_urlencoded};

use super::destinations::{host_of, secret};
use crate::reader::{Field, Table};
use crate::{Config, Error, Proxy, ProxyAddress, ProxyLogin};

const KEYS: &[&str] = &["url", "internal", "user", "secret"];
const FORM: &str = "write it as http://HOST:PORT";
const SECRET: &str = "secret = { env = \"PROXY_PASSWORD\" }";
const MAX_USER: usize = 255;

pub fn read(field: &Field, config: &Config) -> Result<Proxy, Error> {
    let from_url = |url: &Field| parse_url(url.text()?).map_err(|why| url.error(why));
    if field.entries().is_err() {
        return from_url(field);
    }
    let table = field.table(KEYS)?;
    let mut proxy = from_url(table.required("url", "add url = \"http://HOST:PORT\"")?)?;
    if proxy.address != ProxyAddress::Resolved {
        table.forbid("internal", "has no effect, since `url` gives the address; remove it")?;
    }
    if let Some(field) = table.get("internal") {
        proxy.address = ProxyAddress::Internal(field.text()?.parse().map_err(|why| match why {
            ExceptionError::Loopback(_) => field.error("put a loopback address into `url`"),
            _ => field.error(why),
        })?);
    }
    if table.get("user").or(table.get("secret")).is_some() {
        proxy.login = Some(login(&table, config)?);
    }
    Ok(proxy)
}

fn login(table: &Table, config: &Config) -> Result<ProxyLogin, Error> {
    let field = table.required("user", "add the name that goes with the password")?;
    let user = field.text()?;
    if !(1..=MAX_USER).contains(&user.len()) || user.contains(|c: char| c == ':' || c.is_control())
    {
        return Err(field.error(format!(
            "expected a name of 1 to {MAX_USER} bytes, without a colon or a control character"
        )));
    }
    let password = table.required("secret", &format!("for the password add {SECRET}"))?;
    Ok(ProxyLogin { user: user.into(), secret: secret(password, config)? })
}

fn parse_url(text: &str) -> Result<Proxy, String> {
    if text.contains('@') {
        return Err(format!(
            "a password does not belong in this file; write proxy = {{ url = \"http://HOST:PORT\", \
             user = \"NAME\", {SECRET} }}"
        ));
    }
    // As in `HTTPS_PROXY`, the scheme may be left out.
    let (scheme, server) = text.split_once("://").unwrap_or(("http", text));
    if !scheme.eq_ignore_ascii_case("http") {
        return Err(format!("only an HTTP proxy works, not SOCKS or one behind TLS; {FORM}"));
    }
    let server = server.trim_end_matches('/');
    if server.contains(|c: char| c.is_whitespace() || c.is_control() || "/\\?#".contains(c)) {
        return Err(format!("expected only a host and a port (a PAC file is not read); {FORM}"));
    }
    let url = Url::parse(&format!("http://{server}"))
        .map_err(|error| format!("not a URL ({error}); {FORM}"))?;
    let (host, port) = host_of(&url)?;
    let ip = match host.rsplit('.').next() {
        Some("localhost") => Some(Ipv4Addr::LOCALHOST.into()),
        _ => host.parse::<IpAddr>().ok(),
    };
    let address = match ip.map(|ip| SocketAddr::new(ip, port)) {
        Some(at) if at.ip().is_loopback() => ProxyAddress::Loopback(at),
        Some(at) if address::classify(at.ip()) != Class::Public => {
            ProxyAddress::Internal(address::Exception::new(at).map_err(|why| why.to_string())?)
        }
        _ => ProxyAddress::Resolved,
    };
    Ok(Proxy { host, port, address, login: None })
}

impl Proxy {
    pub fn url(&self) -> String {
        format!("http://{}", ipc::tunnel::authority(&self.host, self.port))
    }

    /// The line of TOML for a value of `HTTPS_PROXY`, without its password, and whether it has one.
    pub fn line_for(value: &str) -> Result<(String, bool), String> {
        let (scheme, rest) = value.trim().split_once("://").unwrap_or(("http", value.trim()));
        // By hand, since people leave `#`, `/` and `@` in a password unescaped.
        let (login, server) = rest.rsplit_once('@').unwrap_or(("", rest));
        let url = json!(parse_url(&format!("{scheme}://{server}"))?.url());
        if login.is_empty() {
            return Ok((format!("proxy = {url}"), false));
        }
        // A name without a password may itself be a token.
        let named = login.split_once(':').filter(|(_, password)| !password.is_empty());
        let user = named.map_or("NAME", |(user, _)| user).replace('+', "%2B").replace('&', "%26");
        let pair = format!("={user}");
        let user = String::from_iter(form_urlencoded::parse(pair.as_bytes()).map(|(_, it)| it));
        Ok((format!("proxy = {{ url = {url}, user = {}, {SECRET} }}", json!(user)), true))
    }
}
