//! What a destination adds to each request: `headers`, `query` and `secret_header`.
//! No message here repeats a value, which may be a misplaced secret.

use std::collections::BTreeMap;

use url::form_urlencoded;

use crate::reader::{Field, Table};
use crate::suggest::echo;
use crate::{Destination, Error};

const MOST_ENTRIES: usize = 32;
const MAX_NAME: usize = 128;
const MAX_VALUE: usize = 4096;

/// They frame a request, route it, or decide how its answer is read.
const KEEPS_OWN: &[&str] = &[
    "accept",
    "accept-encoding",
    "anthropic-version",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The names under which providers take a key, in a header or a query.
const FOR_KEYS: &[&str] = &[
    "access_token",
    "api-key",
    "api_key",
    "apikey",
    "authorization",
    "key",
    "ocp-apim-subscription-key",
    "subscription-key",
    "x-api-key",
    "x-goog-api-key",
];

pub fn read(table: &Table, destination: &mut Destination) -> Result<(), Error> {
    if destination.is_nats {
        let mut keys = ["headers", "query", "secret_header"].into_iter();
        return keys.try_for_each(|key| table.forbid(key, "has no effect on NATS; remove it"));
    }
    if destination.secret.is_none() {
        table.forbid("secret_header", "has no effect without `secret`; add that, or remove it")?;
    }
    destination.secret_header = table.optional("secret_header", secret_header)?;
    let Destination { headers, query, secret_header, .. } = destination;
    each(table, "headers", |name, value| {
        let name = header_name(name)?;
        if secret_header.as_ref() == Some(&name) {
            return Err(format!("`{name}` is the `secret_header`; remove it here"));
        }
        if !value.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(format!("the value of `{name}` must be one line of printable ASCII"));
        }
        insert(headers, &name, value.trim())
    })?;
    each(table, "query", |name, value| insert(query, name, value))
}

fn each(
    table: &Table,
    key: &str,
    mut take: impl FnMut(&str, &str) -> Result<(), String>,
) -> Result<(), Error> {
    for (name, field) in table.optional(key, Field::entries)?.unwrap_or_default() {
        let quoted = || format!("the value of `{}` must be a string in quotes", echo(name));
        let taken = field.text().map_err(|_| quoted()).and_then(|value| take(name, value));
        taken.map_err(|why| table.error(key, why))?;
    }
    Ok(())
}

fn secret_header(field: &Field) -> Result<String, Error> {
    match header_name(field.text()?).map_err(|why| field.error(why))? {
        name if name == "authorization" => {
            Err(field
                .error("without this key the secret goes as `Authorization: Bearer`; remove it"))
        }
        name => Ok(name),
    }
}

fn header_name(name: &str) -> Result<String, String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if !(1..=MAX_NAME).contains(&name.len()) || !name.bytes().all(is_plain) {
        return Err(format!("a header's name is 1 to {MAX_NAME} of A-Z, a-z, 0-9, -, _ and ."));
    }
    match name.to_ascii_lowercase() {
        name if KEEPS_OWN.contains(&&*name) => {
            Err(format!("the header `{name}` is sandcastle's own to set; remove it"))
        }
        name => Ok(name),
    }
}

pub fn insert(all: &mut BTreeMap<String, String>, name: &str, value: &str) -> Result<(), String> {
    let shown = echo(name);
    if FOR_KEYS.contains(&&*name.to_ascii_lowercase()) {
        return Err(format!(
            "`{shown}` carries a secret, whose value does not belong in this file; use `secret`, \
             and `secret_header` unless it goes as `Authorization: Bearer`"
        ));
    }
    if !(1..=MAX_NAME).contains(&name.len()) || value.len() > MAX_VALUE {
        return Err(format!("a name has 1 to {MAX_NAME} bytes, and a value at most {MAX_VALUE}"));
    }
    if all.insert(name.into(), value.into()).is_some() {
        return Err(format!("`{shown}` is given twice; keep one"));
    }
    if all.len() > MOST_ENTRIES { Err(format!("more than {MOST_ENTRIES} entries")) } else { Ok(()) }
}

impl Destination {
    /// Empty, or `?` and the percent-encoded `query`.
    pub fn query_string(&self) -> String {
        let pairs =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        // Every server reads `%20` as a space, and only some read `+` so.
        if pairs.is_empty() { pairs } else { format!("?{}", pairs.replace('+', "%20")) }
    }
}
