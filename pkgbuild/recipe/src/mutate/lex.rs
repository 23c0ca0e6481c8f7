//! Just enough of Bash's lexing, in one pass, to tell where an edit is safe.

use std::ops::Range;

/// Words that a command may follow.
const KEYWORDS: [&[u8]; 9] =
    [b"!", b"{", b"do", b"elif", b"else", b"if", b"then", b"until", b"while"];

#[derive(Default)]
pub(super) struct Outline {
    /// The indentation of each line but the first that starts outside every word, array, test and
    /// here-document.
    pub margins: Vec<Range<usize>>,
    /// The words of each command that is not inside a word.
    pub commands: Vec<Vec<Word>>,
    /// The names in `$name` and `${name}`.
    pub expansions: Vec<Range<usize>>,
}

pub(super) struct Word {
    pub range: Range<usize>,
    /// It touches or follows `<` or `>`.
    pub is_redirection: bool,
}

pub(super) fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn ends_word(byte: u8) -> bool {
    b" \t\n;&|<>()".contains(&byte)
}

/// `None` for text that this lexer cannot follow with certainty.
pub(super) fn outline(text: &str) -> Option<Outline> {
    let mut lexer = Lexer { text: text.as_bytes(), at: 0, outline: Outline::default() };
    let mut command = Vec::new();
    let mut documents = Vec::new();
    let (mut in_test, mut follows_arrow) = (false, false);
    while let Some(&byte) = lexer.rest().first() {
        let start = lexer.at;
        if lexer.eat(b" ") || lexer.eat(b"\t") || lexer.eat(b"\\\n") {
        } else if byte == b'#' {
            lexer.skip_while(|byte| byte != b'\n');
        } else if lexer.eat(b"<<<") {
            follows_arrow = true;
        } else if lexer.eat(b"<<") {
            documents.push(lexer.delimiter()?);
        } else if !ends_word(byte)
            || [b"((", b"<(", b">("].iter().any(|s| lexer.rest().starts_with(*s))
        {
            lexer.word()?;
            let word = &lexer.text[start..lexer.at];
            in_test = word == b"[[" || in_test && word != b"]]";
            let touches_arrow = matches!(lexer.rest(), [b'<' | b'>', ..]);
            let is_redirection = std::mem::take(&mut follows_arrow) || touches_arrow;
            let is_keyword = command.is_empty() && KEYWORDS.contains(&word);
            if !in_test && !is_keyword {
                command.push(Word { range: start..lexer.at, is_redirection });
            }
        } else if [&b">&"[..], b"<&", b">|", b"&>", b"<", b">"].iter().any(|arrow| lexer.eat(arrow))
        {
            follows_arrow = true;
        } else {
            lexer.at += 1;
            if command.len() == 1 && matches!(byte, b')' | b'|') {
                // It may be a pattern of `case`, even if it looks like an assignment.
                command.clear();
            } else if !command.is_empty() {
                lexer.outline.commands.push(std::mem::take(&mut command));
            }
            if byte == b'\n' {
                documents.drain(..).try_for_each(|document| lexer.document(&document))?;
                let start = lexer.at;
                lexer.skip_while(|byte| byte == b' ' || byte == b'\t');
                if !in_test && !lexer.rest().is_empty() {
                    lexer.outline.margins.push(start..lexer.at);
                }
            }
        }
    }
    lexer.outline.commands.push(command);
    (documents.is_empty() && !in_test).then_some(lexer.outline)
}

struct Document {
    end: Vec<u8>,
    strips_tabs: bool,
    is_quoted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Quote,
    Brace,
    Bracket,
    Parenthesis,
}

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    outline: Outline,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn eat(&mut self, start: &[u8]) -> bool {
        let is_there = self.rest().starts_with(start);
        self.at += if is_there { start.len() } else { 0 };
        is_there
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        &self.text[start..self.at]
    }

    fn next(&mut self) -> Option<u8> {
        self.rest().first().copied().inspect(|_| self.at += 1)
    }

    fn skip_past(&mut self, end: u8, has_escapes: bool) -> Option<()> {
        loop {
            match self.next()? {
                byte if byte == end => return Some(()),
                b'\\' if has_escapes => _ = self.next()?,
                _ => {}
            }
        }
    }

    /// Steps over a word with all that nests in it. An array's value counts as part of its word.
    fn word(&mut self) -> Option<()> {
        let start = self.at;
        let mut open = Vec::new();
        if self.eat(b"<(") || self.eat(b">(") || self.eat(b"(") {
            open.push(Open::Parenthesis);
        }
        while let Some(&byte) = self.rest().first() {
            let before = if self.at > start { self.text[self.at - 1] } else { b' ' };
            let opens_list = byte == b'(' && b"=?*+@!".contains(&before);
            let inside = open.last().copied();
            if inside.is_none() && ends_word(byte) && !opens_list {
                break;
            }
            self.at += 1;
            match (inside, byte) {
                (_, b'\\') => _ = self.next()?,
                (_, b'`') => self.skip_past(b'`', true)?,
                (_, b'$') => open.extend(self.expansion(inside == Some(Open::Quote))?),
                (Some(Open::Quote), b'"')
                | (Some(Open::Brace), b'}')
                | (Some(Open::Bracket), b']')
                | (Some(Open::Parenthesis), b')') => _ = open.pop(),
                (Some(Open::Quote), _) => {}
                (_, b'"') => open.push(Open::Quote),
                // Whether these quote depends on the operator and on the version of Bash.
                (Some(Open::Brace), b'\'') if open.len() > 1 => return None,
                (_, b'\'') => self.skip_past(b'\'', false)?,
                (None, b'[') if is_name(before) => open.push(Open::Bracket),
                (Some(Open::Bracket), b'[') => open.push(Open::Bracket),
                (Some(Open::Bracket), b'\n' | b';') => return None,
                (None | Some(Open::Parenthesis), b'(') => open.push(Open::Parenthesis),
                (Some(Open::Parenthesis), b'#') if ends_word(before) => {
                    self.skip_while(|byte| byte != b'\n');
                }
                // A here-document or a `case` can hold a `)` that closes nothing.
                (Some(Open::Parenthesis), b'<') if !self.eat(b"<<") && self.eat(b"<") => {
                    return None;
                }
                (Some(Open::Parenthesis), b'c') if ends_word(before) && self.eat(b"ase ") => {
                    return None;
                }
                _ => {}
            }
        }
        open.is_empty().then_some(())
    }

    /// After `$`: what it opens, if anything.
    fn expansion(&mut self, in_quotes: bool) -> Option<Option<Open>> {
        if self.eat(b"(") {
            return Some(Some(Open::Parenthesis));
        }
        if self.eat(b"[") {
            return Some(Some(Open::Bracket));
        }
        if !in_quotes && self.eat(b"'") {
            return self.skip_past(b'\'', true).map(|()| None);
        }
        if self.eat(b"$") {
            return Some(None);
        }
        let is_braced = self.eat(b"{");
        let start = self.at;
        self.skip_while(is_name);
        // `${name:-x}` and its kin expect a value from outside the recipe.
        if !is_braced || self.rest().first().is_some_and(|byte| b"}[%#/^,".contains(byte)) {
            self.outline.expansions.push(start..self.at);
        }
        // A name can go on after an escaped line end.
        (self.at == start || !self.rest().starts_with(b"\\\n"))
            .then(|| is_braced.then_some(Open::Brace))
    }

    /// After `<<`.
    fn delimiter(&mut self) -> Option<Document> {
        let strips_tabs = self.eat(b"-");
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        let word = self.skip_while(|byte| !ends_word(byte));
        let end = match word {
            [b'\'', end @ .., b'\''] | [b'"', end @ .., b'"'] | [b'\\', end @ ..] | end => end,
        };
        let is_plain =
            !end.is_empty() && end.iter().all(|&byte| is_name(byte) || b".-".contains(&byte));
        is_plain.then(|| Document {
            end: end.into(),
            strips_tabs,
            is_quoted: end.len() < word.len(),
        })
    }

    fn document(&mut self, document: &Document) -> Option<()> {
        let mut is_continued = false;
        loop {
            if document.strips_tabs {
                self.skip_while(|byte| byte == b'\t');
            }
            let line = self.skip_while(|byte| byte != b'\n');
            let is_ended = self.eat(b"\n");
            if line == document.end {
                return (!is_continued).then_some(());
            }
            is_continued = !document.is_quoted && line.ends_with(b"\\");
            is_ended.then_some(())?;
        }
    }
}
