//! `[scanners.NAME]`.

use super::capabilities::command;
use super::without_repeats;
use crate::reader::Field;
use crate::{Error, Scanner};

const KEYS: &[&str] = &["command", "mounts", "flag_at", "reads_companions"];

/// Mounts are checked by `scanner add`, which copies them: they need not exist afterwards.
pub fn read(name: &str, field: &Field) -> Result<Scanner, Error> {
    let table = field.table(KEYS)?;
    if name == "trustsight" {
        return Err(field.error("TrustSight has no settings here; remove this table"));
    }
    if name.contains(|c: char| c == '_' || c.is_ascii_uppercase())
        || name.split('-').any(str::is_empty)
    {
        return Err(field.error("not a scanner's name; use lower-case words joined by `-`"));
    }
    let levels = Scanner::levels(name);
    if levels == Scanner::SARIF_LEVELS {
        table.required("command", "add the command that writes SARIF to stdout")?;
    } else {
        for key in ["command", "mounts", "reads_companions"] {
            table.forbid(key, "a built-in scanner takes only flag_at; give yours another name")?;
        }
    }
    let levels: Vec<_> = levels.iter().map(|&level| (level, level)).collect();
    let mounts = table.optional("mounts", |field| field.list(Field::path))?;
    Ok(Scanner {
        command: table.optional("command", program_and_arguments)?.unwrap_or_default(),
        mounts: without_repeats(mounts.unwrap_or_default()),
        flag_at: table.optional("flag_at", |field| field.choice(&levels))?.map(Into::into),
        reads_companions: table.optional("reads_companions", Field::boolean)?.unwrap_or(false),
    })
}

fn program_and_arguments(field: &Field) -> Result<Vec<String>, Error> {
    let words = command(field)?;
    if words[0] != Scanner::PYTHON && !words[0].starts_with('/') {
        return Err(field.error("must start with the program's absolute path, or with \"python\""));
    }
    Ok(words)
}
