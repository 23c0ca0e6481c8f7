//! TOML values that know their key and line.
//!
//! The messages of serde and of the TOML parser quote the value or the line, and either may be a
//! secret. Reading through these types quotes neither.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::de::{DeTable, DeValue};

use crate::suggest::{echo, hint};
use crate::units::{format_duration, format_size, parse_duration, parse_size};
use crate::{Error, MicroUsd, paths};

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub text: &'a str,
    /// Absolute.
    pub file: &'a Path,
}

impl<'a> Document<'a> {
    pub fn parse(self) -> Result<DeValue<'a>, Error> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let message = format!("not valid TOML: {}", untrusted::line(error.message()));
            self.error(error.span().map(|span| span.start), "", message)
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub fn root(self, value: &'a DeValue<'a>) -> Field<'a> {
        Field { document: self, key: String::new(), offset: None, value }
    }

    pub fn folder(self) -> &'a Path {
        self.file.parent().unwrap_or(self.file)
    }

    fn error(self, offset: Option<usize>, key: &str, message: impl Display) -> Error {
        let line_at = |end| 1 + self.text.bytes().take(end).filter(|&byte| byte == b'\n').count();
        Error {
            line: offset.map(line_at),
            key: (!key.is_empty()).then(|| key.into()),
            ..Error::in_file(self.file, message.to_string())
        }
    }
}

#[derive(Clone)]
pub struct Field<'a> {
    document: Document<'a>,
    key: String,
    offset: Option<usize>,
    value: &'a DeValue<'a>,
}

/// A table without unknown keys.
pub struct Table<'a> {
    own: Field<'a>,
    fields: Vec<(&'a str, Field<'a>)>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|(name, _)| *name == key).map(|(_, field)| field)
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).map(read).transpose()
    }

    pub fn required(&self, key: &str, fix: &str) -> Result<&Field<'a>, Error> {
        self.get(key).ok_or_else(|| self.error(key, format!("missing; {fix}")))
    }

    pub fn forbid(&self, key: &str, why: &str) -> Result<(), Error> {
        self.get(key).map_or(Ok(()), |field| Err(field.error(why)))
    }

    /// On the line of `key`, or of the table if it has no such key.
    pub fn error(&self, key: &str, message: impl Display) -> Error {
        let offset = self.get(key).unwrap_or(&self.own).offset;
        self.own.document.error(offset, &self.own.child_key(key), message)
    }
}

impl<'a> Field<'a> {
    pub fn error(&self, message: impl Display) -> Error {
        self.document.error(self.offset, &self.key, message)
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.value.type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(format!("expected {what}, found {article} {found}"))
    }

    fn child_key(&self, name: &str) -> String {
        if self.key.is_empty() { name.into() } else { format!("{}.{name}", self.key) }
    }

    /// In the order of the file, so that the first fault is the one reported.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>, Error> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries = Vec::new();
        for (key, value) in table {
            let name: &str = key.get_ref();
            let (offset, value) = (Some(key.span().start), value.get_ref());
            entries.push((name, Self { key: self.child_key(name), offset, value, ..*self }));
        }
        entries.sort_by_key(|(_, field)| field.offset);
        Ok(entries)
    }

    fn bad_key(&self, name: &str, child: &Self, message: impl Display) -> Error {
        self.document.error(child.offset, &self.child_key(&echo(name)), message)
    }

    pub fn table(&self, known: &[&str]) -> Result<Table<'a>, Error> {
        let fields = self.entries()?;
        if let Some((name, field)) = fields.iter().find(|(name, _)| !known.contains(name)) {
            return Err(self.bad_key(name, field, format!("unknown key; {}", hint(name, known))));
        }
        Ok(Table { own: self.clone(), fields })
    }

    /// A table of tables whose names the operator chose.
    pub fn named<T>(
        &self,
        mut read: impl FnMut(&'a str, &Self) -> Result<T, Error>,
    ) -> Result<BTreeMap<String, T>, Error> {
        let mut all = BTreeMap::new();
        for (name, field) in self.entries()? {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            if !(1..=64).contains(&name.len()) || !name.bytes().all(is_plain) {
                let message = "not a valid name; use 1 to 64 of A-Z, a-z, 0-9, _ and -";
                return Err(self.bad_key(name, &field, message));
            }
            if !field.value.is_table() {
                let message = format!("expected a named table; put it under [{}.NAME]", self.key);
                return Err(self.bad_key(name, &field, message));
            }
            all.insert(name.to_owned(), read(name, &field)?);
        }
        Ok(all)
    }

    pub fn is_list(&self) -> bool {
        self.value.is_array()
    }

    pub fn list<T>(
        &self,
        mut read: impl FnMut(&Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list in [brackets]"))?;
        let read_item = |(index, item): (usize, &'a toml::Spanned<DeValue<'a>>)| {
            let key = format!("{}[{index}]", self.key);
            read(&Self { key, offset: Some(item.span().start), value: item.get_ref(), ..*self })
        };
        items.iter().enumerate().map(read_item).collect()
    }

    pub fn text(&self) -> Result<&'a str, Error> {
        let text = self.value.as_str().ok_or_else(|| self.expected("a string in quotes"))?;
        if text.contains('\0') {
            return Err(self.error("holds a NUL character; remove it"));
        }
        Ok(text)
    }

    pub fn boolean(&self) -> Result<bool, Error> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let word = self.text()?;
        choices.iter().find(|(name, _)| *name == word).map(|&(_, value)| value).ok_or_else(|| {
            let known: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.error(format!("unknown value `{}`; {}", echo(word), hint(word, &known)))
        })
    }

    /// The name of an entry of the table `section`, and that entry.
    pub fn reference<'t, T>(
        &self,
        section: &str,
        defined: &'t BTreeMap<String, T>,
    ) -> Result<(String, &'t T), Error> {
        let name = self.text()?;
        defined.get(name).map(|entry| (name.to_owned(), entry)).ok_or_else(|| {
            let known: Vec<_> = defined.keys().map(String::as_str).collect();
            let fix = if known.is_empty() { "add that table".into() } else { hint(name, &known) };
            self.error(format!("there is no [{section}.{}]; {fix}", echo(name)))
        })
    }

    pub fn path(&self) -> Result<PathBuf, Error> {
        self.path_from(self.text()?)
    }

    pub fn path_from(&self, text: &str) -> Result<PathBuf, Error> {
        if text.is_empty() || text.contains(char::is_control) || text.contains("-----BEGIN") {
            return Err(self.error("expected a path, not empty and on one line"));
        }
        if text == "~" || text.starts_with("~/") {
            return Err(self.error("`~` is not expanded; write the whole path"));
        }
        Ok(paths::tidy(&self.document.folder().join(text)))
    }

    fn whole(&self) -> Option<i128> {
        let integer = self.value.as_integer()?;
        // The parser checked the digits, so only an overflow can fail, and no range holds that.
        Some(i128::from_str_radix(integer.as_str(), integer.radix()).unwrap_or(i128::MAX))
    }

    fn real(&self) -> Option<f64> {
        match self.value {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.whole().map(|whole| whole as f64),
        }
    }

    pub fn integer<T>(&self, range: RangeInclusive<T>) -> Result<T, Error>
    where
        T: TryFrom<i128> + PartialOrd + Copy + Display,
    {
        let whole = self.whole().ok_or_else(|| self.expected("a whole number"))?;
        let value = T::try_from(whole).ok().filter(|value| range.contains(value));
        value.ok_or_else(|| self.error(out_of_range(&range, |end| end)))
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64, Error> {
        let number = self.real().ok_or_else(|| self.expected("a number"))?;
        within(number, range, |end| end).map_err(|why| self.error(why))
    }

    pub fn usd(&self) -> Result<MicroUsd, Error> {
        let usd = self.real().ok_or_else(|| self.expected("a number of USD, such as 0.50"))?;
        MicroUsd::from_usd(usd)
            .ok_or_else(|| self.error(out_of_range(&(0.0..=MicroUsd::MAX.usd()), |end| end)))
    }

    pub fn size(&self, range: RangeInclusive<u64>) -> Result<u64, Error> {
        parse_size(&self.quantity("a size, such as \"256MiB\"")?)
            .and_then(|size| within(size, range, format_size))
            .map_err(|why| self.error(why))
    }

    pub fn duration(&self, range: RangeInclusive<Duration>) -> Result<Duration, Error> {
        parse_duration(&self.quantity("a duration, such as \"60s\"")?)
            .and_then(|duration| within(duration, range, format_duration))
            .map_err(|why| self.error(why))
    }

    /// A string with a unit, or a bare number.
    fn quantity(&self, what: &str) -> Result<String, Error> {
        let text = self.value.as_str().map(str::to_owned);
        text.or_else(|| Some(self.real()?.to_string())).ok_or_else(|| self.expected(what))
    }
}

pub fn within<T: PartialOrd + Copy, D: Display>(
    value: T,
    range: RangeInclusive<T>,
    show: impl Fn(T) -> D,
) -> Result<T, String> {
    if range.contains(&value) { Ok(value) } else { Err(out_of_range(&range, show)) }
}

fn out_of_range<T: Copy, D: Display>(range: &RangeInclusive<T>, show: impl Fn(T) -> D) -> String {
    format!("out of range; use {} to {}", show(*range.start()), show(*range.end()))
}
