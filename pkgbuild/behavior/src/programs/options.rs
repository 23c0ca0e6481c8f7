//! A command line, read against the options that are known for the program.

use crate::text::{self, listed};

pub struct Options<'a> {
    given: Vec<(String, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `None` when an option is in neither list: it may change what the program does.
    pub fn parse(words: &'a [String], flags: &str, valued: &str) -> Option<Self> {
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                options.operands.extend(&mut words);
            } else if word.starts_with("--") || listed(flags, word) {
                let (name, value) =
                    word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
                let value = match listed(valued, name) {
                    true => value.or_else(|| words.next())?,
                    false => listed(flags, name).then_some("")?,
                };
                options.given.push((name.into(), value));
            } else if word.starts_with('-') && word.len() > 1 {
                for (at, letter) in word.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    if listed(valued, &name) {
                        let attached = Some(&word[at + letter.len_utf8()..]);
                        let value = attached.filter(|v| !v.is_empty()).or_else(|| words.next())?;
                        options.given.push((name, value));
                        break;
                    }
                    options.given.push((listed(flags, &name).then_some(name)?, ""));
                }
            } else if word.starts_with(text::UNKNOWN) {
                return None;
            } else {
                options.operands.push(word);
            }
        }
        Some(options)
    }

    /// The values given for any of `names`, in order.
    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.given.iter().filter(|(name, _)| listed(names, name)).map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}
