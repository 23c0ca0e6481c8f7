//! The files that the configuration names: schemas and certificates.

use std::path::{Path, PathBuf};

use schema::Schema;
use serde_json::Value;
use untrusted::read::ReadError;

use crate::paths::{resolve, show};
use crate::reader::Field;
use crate::units::{KIB, MIB};
use crate::{Config, Error};

const MAX_SCHEMA: u64 = 256 * KIB;
const MAX_CA: u64 = MIB;
const DER: &str = "it is not PEM; convert a DER file with `openssl x509 -inform der -in FILE`";

pub fn schema(field: &Field, config: &Config) -> Result<Value, Error> {
    let (path, text) = read(field, config, MAX_SCHEMA, None)?;
    parse_schema(&path, &text).map_err(|why| field.error(why))
}

/// A schema's file that the command line names.
pub fn load_schema(path: &Path) -> Result<Value, String> {
    let text = untrusted::read::text_file(path, MAX_SCHEMA);
    parse_schema(path, &text.map_err(|why| format!("cannot read {}: {why}", show(path)))?)
}

fn parse_schema(path: &Path, text: &str) -> Result<Value, String> {
    let document = untrusted::json::parse(text.as_bytes())
        .map_err(|error| format!("{}:{}: not valid JSON: {error}", show(path), error.line()))?;
    let schema = schema::unwrapped(&document);
    Schema::compile(schema).map_err(|why| format!("{}: {why}", show(path)))?;
    Ok(schema.clone())
}

pub fn metrics(field: &Field, config: &Config) -> Result<PathBuf, Error> {
    let path = field.path()?;
    let (real, data_dir) = (resolve(&path), resolve(&config.data_dir));
    let is_plain = real.extension().is_some_and(|extension| extension == "prom");
    let is_taken =
        |private: &PathBuf| real.starts_with(private) && !(*private == data_dir && is_plain);
    match config.private_paths().iter().find(|(_, private)| is_taken(private)) {
        Some((name, _)) => {
            Err(field.error(format!("it would overwrite part of {name}; name another file")))
        }
        None => Ok(path),
    }
}

pub fn certificates(field: &Field, config: &Config) -> Result<String, Error> {
    let (path, pem) = read(field, config, MAX_CA, Some(DER))?;
    check_pem(&pem).map_err(|why| field.error(format!("{} {why}", show(&path))))?;
    Ok(pem)
}

fn check_pem(pem: &str) -> Result<(), &'static str> {
    // The text goes to parts that must hold no secret.
    if pem.contains("PRIVATE KEY") {
        return Err("holds a private key; name a file with only the certificate");
    }
    let mut blocks = pem.split("-----BEGIN CERTIFICATE-----").skip(1).peekable();
    if blocks.peek().is_none() {
        return Err("holds no PEM certificate; it needs a BEGIN CERTIFICATE block");
    }
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/= \t\n".contains(c);
    let is_whole = |block: &str| {
        let body = block.split_once("-----END CERTIFICATE-----").map_or("", |(body, _)| body);
        !body.trim().is_empty() && body.chars().all(is_base64)
    };
    if blocks.all(is_whole) { Ok(()) } else { Err("holds a damaged certificate; copy it again") }
}

/// `binary` is what to say of a file that is not text.
fn read(
    field: &Field,
    config: &Config,
    limit: u64,
    binary: Option<&str>,
) -> Result<(PathBuf, String), Error> {
    let path = field.path()?;
    let refuse = |why: &str| field.error(format!("cannot read {}: {why}", show(&path)));
    if resolve(&path).starts_with(resolve(&config.secrets_dir)) {
        return Err(refuse("it lies in secrets_dir, which only the keep reads; move it"));
    }
    // Opening a named pipe would wait for ever.
    match path.metadata() {
        Ok(found) if found.is_file() => {}
        Ok(_) => return Err(refuse("it is not a regular file")),
        Err(error) => {
            return Err(refuse(&format!("{error}; relative paths start at this file's folder")));
        }
    }
    let text = untrusted::read::text_file(&path, limit).map_err(|why| match (&why, binary) {
        (ReadError::NotText(_), Some(binary)) => refuse(binary),
        _ => refuse(&why.to_string()),
    })?;
    Ok((path, text))
}
