//! Programs whose output is still their input's bytes: copied, trimmed or decoded.

use base64::Engine;

use super::model::DONE;
use super::options::Options;
use crate::shell::{Machine, Run, Status};
use crate::text::{self, listed, unknown};

pub fn run(machine: &mut Machine, name: &str, arguments: &[String]) -> Run<Option<Status>> {
    match name {
        "tee" => return tee(machine, arguments),
        "dd" => return dd(machine, arguments),
        _ => {}
    }
    let Some(mut files) = inputs(name, arguments) else { return Ok(None) };
    if files.is_empty() {
        files.push("-");
    }
    let input = files.iter().map(|file| machine.read(file)).collect::<Run<String>>()?;
    let output = match name {
        "cat" => input,
        _ if text::sole_mark(&input).is_some() => input,
        "base64" => decode(&input).unwrap_or_else(unknown),
        "rev" if text::is_literal(&input) => {
            input.lines().flat_map(|line| line.chars().rev().chain(['\n'])).collect()
        }
        _ => {
            machine.escape(&input);
            machine.print(&unknown())?;
            return Ok(Some((name != "grep").then_some(true)));
        }
    };
    machine.print(&output)?;
    DONE
}

fn decode(encoded: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.replace('\n', "")).ok()?;
    String::from_utf8(bytes).ok().filter(|text| text::is_literal(text))
}

/// The files that the filter reads, if this command line passes them through.
fn inputs<'a>(name: &str, words: &'a [String]) -> Option<Vec<&'a str>> {
    let parse = |flags, valued| Options::parse(words, flags, valued);
    let positive = |count: &str| count.parse::<u32>().is_ok_and(|count| count > 0);
    let (options, passes, own_operands) = match name {
        "cat" | "rev" | "tac" | "zcat" | "xzcat" | "bzcat" | "zstdcat" => (parse("", "")?, true, 0),
        "head" | "tail" => {
            let options = parse("-q", "-n -c --lines --bytes")?;
            let passes = options.values("-n -c --lines --bytes").into_iter().all(positive);
            (options, passes, 0)
        }
        "base64" | "base32" => {
            let options = parse("-d -i --decode", "")?;
            let passes = options.has("-d --decode");
            (options, passes, 0)
        }
        "xxd" => {
            let options = parse("-r -p", "")?;
            let passes = options.has("-r") && options.operands.len() <= 1;
            (options, passes, 0)
        }
        "gzip" | "xz" | "bzip2" | "zstd" | "gunzip" | "unxz" | "bunzip2" | "unzstd" => {
            let options = parse("-d -c -q -f --decompress --stdout", "")?;
            let passes = (name.contains("un") || options.has("-d --decompress"))
                && (options.operands.is_empty() || options.has("-c --stdout"));
            (options, passes, 0)
        }
        "tr" => {
            let options = parse("-d", "")?;
            let passes = match options.operands[..] {
                [set] => options.has("-d") && listed("\\r \\0 \\000", set) || set == "\r",
                [from, to] => from == "A-Za-z" && to == "N-ZA-Mn-za-m" && !options.has("-d"),
                _ => false,
            };
            (options, passes, 2)
        }
        "sed" => {
            let options = parse("-e -E -r", "")?;
            let passes = is_light_edit(options.operands.first()?) && options.values("-e").len() < 2;
            (options, passes, 1)
        }
        "grep" => {
            let options = parse("-v", "")?;
            let passes = options.has("-v") && listed("^# ^$", options.operands.first()?);
            (options, passes, 1)
        }
        "jq" => {
            let options = parse("-r -j --raw-output", "")?;
            let field = options.operands.first()?.strip_prefix('.')?;
            let passes = options.has("-r -j --raw-output")
                && field.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
            (options, passes, 1)
        }
        _ => return None,
    };
    passes.then(|| options.operands.into_iter().skip(own_operands).collect())
}

/// Drops the first line or carriage returns, or replaces one word with another.
fn is_light_edit(script: &str) -> bool {
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-@".contains(c));
    match script.split('/').collect::<Vec<_>>()[..] {
        ["1d"] | ["s", "\\r" | "\\r$", "", "" | "g"] => true,
        ["s", from, to, "" | "g"] => from.len() > 1 && is_word(from) && is_word(to),
        _ => false,
    }
}

fn tee(machine: &mut Machine, arguments: &[String]) -> Run<Option<Status>> {
    let Some(options) = Options::parse(arguments, "-a --append", "") else { return Ok(None) };
    let input = machine.take_stdin();
    for file in &options.operands {
        machine.write(file, &input, options.has("-a --append"))?;
    }
    machine.print(&input)?;
    DONE
}

fn dd(machine: &mut Machine, arguments: &[String]) -> Run<Option<Status>> {
    let (mut from, mut to) = ("-", "/dev/stdout");
    for argument in arguments {
        match argument.split_once('=') {
            Some(("if", file)) => from = file,
            Some(("of", file)) => to = file,
            Some(("bs" | "status", _)) => {}
            _ => return Ok(None),
        }
    }
    let content = machine.read(from)?;
    machine.write(to, &content, false)?;
    DONE
}
