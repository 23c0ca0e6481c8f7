//! Word expansion: braces, quotes, substitutions, splitting and globs.

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember as Member, BraceExpressionOrText as Brace, TildeExpr, WordPiece,
    WordPieceWithSource,
};

use super::{Machine, Reading, Run};
use crate::extglob;
use crate::text::{self, UNKNOWN, unknown};
use crate::trail::Route;

const MAX_BRACE_WORDS: usize = 256;

#[derive(Default)]
struct Field {
    text: String,
    /// Quotes make a field of no text.
    quoted: bool,
    globs: bool,
    /// Holds an extended pattern.
    extended: bool,
    /// Holds a quoted `*` or `?`, which `text` cannot tell from a wildcard.
    quoted_wildcard: bool,
}

#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    last: Field,
    splits: bool,
}

impl Fields {
    fn push(&mut self, text: &str, quoted: bool) {
        self.last.extended |= !quoted && extglob::opens(&self.last.text, text);
        self.last.text.push_str(text);
        self.last.quoted |= quoted;
        let wild = text.contains(['*', '?']) || text.contains('[') && text.contains(']');
        self.last.globs |= wild && !quoted;
        self.last.quoted_wildcard |= wild && quoted;
    }

    fn end(&mut self) {
        if !self.splits {
            return self.last.text.push(' ');
        }
        let field = std::mem::take(&mut self.last);
        if field.quoted || !field.text.is_empty() {
            self.done.push(field);
        }
    }
}

impl Machine<'_> {
    /// One string, as on the right of an assignment.
    pub(super) fn joined(&mut self, word: &str) -> Run<String> {
        Ok(self.expand(word, false)?.last.text)
    }

    /// A pattern, unless its quoting cannot be kept.
    pub(super) fn pattern(&mut self, word: &str) -> Run<Option<String>> {
        let field = self.expand(word, false)?.last;
        Ok((!field.quoted_wildcard && text::is_literal(&field.text)).then_some(field.text))
    }

    pub(super) fn here_document(&mut self, body: &str) -> Run<String> {
        self.spend(16 * body.len())?;
        let Ok(pieces) = word::parse_heredoc(body, &ParserOptions::default()) else {
            return Ok(unknown());
        };
        let mut fields = Fields::default();
        self.pieces(&pieces, true, &mut fields)?;
        Ok(fields.last.text)
    }

    /// Which program a glob names depends on the machine.
    pub(super) fn command_name(&mut self, word: &str) -> Run<Vec<String>> {
        // Without `extglob`, this is a subshell whose status is negated.
        if self.reading == Reading::Possible && word.starts_with("!(") {
            self.fragment(&word[1..])?;
        }
        let mut fields = self.split(word)?;
        if let Some(first) = fields.first_mut().filter(|field| field.globs || field.extended) {
            *first = Field { text: unknown(), ..Field::default() };
        }
        self.globbed(fields)
    }

    pub(super) fn fields(&mut self, word: &str) -> Run<Vec<String>> {
        let fields = self.split(word)?;
        self.globbed(fields)
    }

    fn split(&mut self, word: &str) -> Run<Vec<Field>> {
        let mut all = Vec::new();
        for word in braces(word) {
            let mut fields = self.expand(&word, true)?;
            fields.end();
            all.append(&mut fields.done);
        }
        Ok(all)
    }

    fn globbed(&mut self, fields: Vec<Field>) -> Run<Vec<String>> {
        let mut words = Vec::new();
        for field in fields {
            if !field.globs && !field.extended || field.text.contains("://") {
                words.push(field.text);
                continue;
            }
            self.spend(self.state.files.weight() * (1 + field.text.len() / 8))?;
            if field.extended {
                words.push(self.any_match(&field.text)?);
                continue;
            }
            let found = self.state.files.glob(&self.path(&field.text));
            if found.is_empty() || field.quoted_wildcard {
                words.push(field.text.replace(['*', '?', '['], &unknown()));
                continue;
            }
            let here = format!("{}/", self.state.cwd);
            let prefix = if field.text.starts_with("./") { "./" } else { "" };
            words.extend(found.into_iter().map(|path| match path.strip_prefix(&here) {
                Some(relative) if !field.text.starts_with('/') => format!("{prefix}{relative}"),
                _ => path,
            }));
        }
        Ok(words)
    }

    /// An extended pattern is not matched: it may name any file in its place.
    fn any_match(&mut self, pattern: &str) -> Run<String> {
        let pattern = self.path(&extglob::widened(pattern));
        for path in self.state.files.glob(&pattern) {
            if self.reading == Reading::Possible {
                let content = self.read_script(&path)?;
                self.escape(&content);
            }
        }
        Ok(pattern.replace(['*', '?', '['], &unknown()))
    }

    fn expand(&mut self, word: &str, splits: bool) -> Run<Fields> {
        self.spend(64 + 16 * word.len())?;
        let mut fields = Fields { splits, ..Fields::default() };
        match word::parse(word, &ParserOptions::default()) {
            Ok(pieces) => self.pieces(&pieces, false, &mut fields)?,
            Err(_) => fields.push(&unknown(), false),
        }
        Ok(fields)
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        out: &mut Fields,
    ) -> Run<()> {
        for piece in pieces {
            match &piece.piece {
                WordPiece::Text(text) => out.push(text, quoted),
                WordPiece::SingleQuotedText(text) => out.push(text, true),
                WordPiece::AnsiCQuotedText(text) => out.push(&text::unescape(text), true),
                WordPiece::EscapeSequence(text) if text == "\\\n" => {}
                WordPiece::EscapeSequence(text) => out.push(text.get(1..).unwrap_or(text), true),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    out.last.quoted |= inner.is_empty();
                    self.pieces(inner, true, out)?;
                }
                WordPiece::TildeExpansion(TildeExpr::Home) => {
                    out.push(&self.state.value("HOME"), true);
                }
                WordPiece::TildeExpansion(_) => out.push(&unknown(), true),
                WordPiece::ArithmeticExpression(expression) => {
                    let value = self.arithmetic(&expression.value)?;
                    out.push(&value.map_or_else(unknown, |value| value.to_string()), quoted);
                }
                WordPiece::ParameterExpansion(expression) => {
                    let values = self.nested(|machine| machine.parameter(expression))?;
                    self.insert(&values, quoted, out)?;
                }
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    let script = match script.trim_start().strip_prefix('<') {
                        Some(file) if !file.starts_with(['<', '(']) => format!("cat {file}"),
                        _ => script.clone(),
                    };
                    let printed = self.capture(|machine| machine.fragment(&script))?;
                    let value = self.carry(printed.trim_end_matches('\n'), Route::Substitution)?;
                    self.insert(&[value], quoted, out)?;
                }
            }
        }
        Ok(())
    }

    fn insert(&mut self, values: &[String], quoted: bool, out: &mut Fields) -> Run<()> {
        for (index, value) in values.iter().enumerate() {
            self.spend(32 + 16 * value.len())?;
            if index > 0 {
                out.end();
            }
            if quoted || !out.splits {
                out.push(value, quoted);
            } else if self.state.variables.contains_key("IFS") {
                self.escape(value);
                out.last.text.push(UNKNOWN);
            } else {
                for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
                    if index > 0 {
                        out.end();
                    }
                    out.push(part, false);
                }
            }
        }
        Ok(())
    }
}

fn braces(word: &str) -> Vec<String> {
    if !word.contains('{') || !word.contains(',') && !word.contains("..") {
        return vec![word.into()];
    }
    match word::parse_brace_expansions(word, &ParserOptions::default()) {
        Ok(Some(parts)) => brace_product(&parts).unwrap_or_else(|| vec![unknown()]),
        _ => vec![word.into()],
    }
}

fn brace_product(parts: &[Brace]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut choices = Vec::new();
        match part {
            Brace::Text(text) => choices.push(text.clone()),
            Brace::Expr(members) => {
                for member in members {
                    match member {
                        Member::Child(parts) => choices.extend(brace_product(parts)?),
                        Member::NumberSequence { start, end, increment: 1 } if start <= end => {
                            let numbers = (*start..=*end).take(MAX_BRACE_WORDS + 1);
                            choices.extend(numbers.map(|number| number.to_string()));
                        }
                        _ => return None,
                    }
                }
            }
        }
        if words.len() * choices.len() > MAX_BRACE_WORDS {
            return None;
        }
        let extend = |word: &String| choices.iter().map(|c| word.clone() + c).collect::<Vec<_>>();
        words = words.iter().flat_map(extend).collect();
    }
    Some(words)
}
