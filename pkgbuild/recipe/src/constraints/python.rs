//! Python's regular expressions in the syntax of the Rust engines. Much that is a plain character
//! in Python is an operator there (`\<`, `{`, and `[` or `&&` in a set), so literals go out as hex.

#[derive(Default)]
pub(super) struct Translated {
    pub source: String,
    /// It needs look-around, a back-reference or an atomic match.
    pub backtracks: bool,
}

pub(super) fn translate(pattern: &str) -> Result<Translated, String> {
    let mut reader = Reader { rest: pattern, out: Translated::default(), verbose: vec![false] };
    let mut follows_repeat = false;
    while let Some(c) = reader.next() {
        let is_verbose = reader.verbose.last() == Some(&true);
        let mut is_repeat = false;
        match c {
            '#' if is_verbose => {
                reader.rest = reader.rest.split_once('\n').map_or("", |(_, rest)| rest)
            }
            ' ' | '\t'..='\r' if is_verbose => {}
            '\\' => match reader.escape(false)? {
                Item::Char(c) => reader.literal(c),
                Item::Syntax(text) => reader.out.source += &text,
            },
            '[' => reader.set()?,
            '(' => reader.group()?,
            ')' => {
                reader.verbose.pop();
                reader.out.source.push(c);
            }
            '*' | '+' | '?' => {
                if c == '*' && follows_repeat {
                    return Err("a repeat cannot be repeated".into());
                }
                reader.out.backtracks |= c == '+' && follows_repeat;
                reader.out.source.push(c);
                is_repeat = true;
            }
            '{' => is_repeat = reader.count(),
            '.' | '^' | '$' | '|' => reader.out.source.push(c),
            _ => reader.literal(c),
        }
        follows_repeat = is_repeat;
    }
    Ok(reader.out)
}

enum Item {
    Char(char),
    Syntax(String),
}

struct Reader<'a> {
    rest: &'a str,
    out: Translated,
    /// Whether `(?x)` holds, for the pattern and each open group.
    verbose: Vec<bool>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str, String> {
        let (inside, rest) = self.rest.split_once(end).ok_or(format!("a `{end}` is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let count = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    fn literal(&mut self, c: char) {
        if c.is_ascii_alphabetic() {
            self.out.source.push(c);
        } else {
            self.out.source += &format!("\\x{{{:x}}}", u32::from(c));
        }
    }

    /// After `{`, which is a plain character unless it starts a count.
    fn count(&mut self) -> bool {
        let start = self.rest;
        let least = self.digits(10, usize::MAX);
        let most = self.eat(",").then(|| self.digits(10, usize::MAX));
        let is_count = (!least.is_empty() || most.is_some()) && self.eat("}");
        if is_count {
            let least = if least.is_empty() { "0" } else { least };
            self.out.source += &format!("{{{least},{}}}", most.unwrap_or(least));
        } else {
            self.rest = start;
            self.literal('{');
        }
        is_count
    }

    fn escape(&mut self, in_set: bool) -> Result<Item, String> {
        let start = self.rest;
        let c = self.next().ok_or("it ends with a backslash")?;
        let bad = || format!("`\\{c}` is not a supported escape here");
        let code = |digits, radix| {
            let code = u32::from_str_radix(digits, radix).ok();
            code.and_then(char::from_u32).map(Item::Char).ok_or_else(bad)
        };
        let is_octal =
            c == '0' || in_set || start.chars().take_while(|c| c.is_digit(8)).count() >= 3;
        Ok(match c {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Item::Syntax(format!("\\{c}")),
            'A' | 'b' | 'B' if !in_set => Item::Syntax(format!("\\{c}")),
            'Z' | 'z' if !in_set => Item::Syntax("\\z".into()),
            'a' => Item::Char('\x07'),
            'b' => Item::Char('\x08'),
            't' => Item::Char('\t'),
            'n' => Item::Char('\n'),
            'v' => Item::Char('\x0b'),
            'f' => Item::Char('\x0c'),
            'r' => Item::Char('\r'),
            'x' | 'u' | 'U' => {
                let length = match c {
                    'x' => 2,
                    'u' => 4,
                    _ => 8,
                };
                code(
                    Some(self.digits(16, length)).filter(|d| d.len() == length).ok_or_else(bad)?,
                    16,
                )?
            }
            '0'..='9' if is_octal => {
                self.rest = start;
                code(self.digits(8, 3), 8)?
            }
            '1'..='9' => {
                self.out.backtracks = true;
                Item::Syntax(format!("(?:\\{c}{})", self.digits(10, 1)))
            }
            _ if c.is_ascii_alphabetic() => return Err(bad()),
            _ => Item::Char(c),
        })
    }

    fn set(&mut self) -> Result<(), String> {
        let open = if self.eat("^") { "[^" } else { "[" };
        self.out.source += open;
        // A `]` in the first place is a member.
        loop {
            let first = self.member()?;
            let last = if !self.rest.starts_with("-]") && self.eat("-") {
                Some(self.member()?)
            } else {
                None
            };
            match (first, last) {
                (Item::Char(c), None) => self.literal(c),
                (Item::Syntax(class), None) => self.out.source += &class,
                (Item::Char(first), Some(Item::Char(last))) => {
                    self.literal(first);
                    self.out.source.push('-');
                    self.literal(last);
                }
                _ => return Err("a range cannot start or end with a class; write `\\-`".into()),
            }
            if self.eat("]") {
                self.out.source.push(']');
                return Ok(());
            }
        }
    }

    fn member(&mut self) -> Result<Item, String> {
        match self.next().ok_or("a `[` is never closed")? {
            '\\' => self.escape(true),
            c => Ok(Item::Char(c)),
        }
    }

    fn group(&mut self) -> Result<(), String> {
        let outer = self.verbose.last() == Some(&true);
        let opening = if !self.eat("?") {
            "(".into()
        } else if self.eat("#") {
            return self.until(')').map(drop);
        } else if self.eat("P<") {
            format!("(?P<{}>", self.until('>')?)
        } else if self.eat("P=") {
            self.out.backtracks = true;
            let name = self.until(')')?;
            self.out.source += &format!("(?P={name})");
            return Ok(());
        } else if self.eat("(") {
            self.out.backtracks = true;
            match self.until(')')? {
                number if number.parse::<u32>().is_ok() => format!("(?({number})"),
                name => format!("(?(<{name}>)"),
            }
        } else if let Some(kind) =
            ["=", "!", "<=", "<!", ">"].into_iter().find(|kind| self.eat(kind))
        {
            self.out.backtracks = true;
            format!("(?{kind}")
        } else {
            return self.flags(outer);
        };
        self.out.source += &opening;
        self.verbose.push(outer);
        Ok(())
    }

    /// After `(?`: `ims)`, `i-s:` or a bare `:`.
    fn flags(&mut self, mut verbose: bool) -> Result<(), String> {
        let (mut flags, mut is_on) = (String::new(), true);
        let end = loop {
            match self.next().ok_or("a `(` is never closed")? {
                end @ (':' | ')') => break end,
                'x' => verbose = is_on,
                'u' => {}
                'a' => {
                    return Err("`(?a)` is not supported; spell the sets out, as in `[0-9]`".into());
                }
                c @ ('i' | 'm' | 's' | '-') => {
                    is_on &= c != '-';
                    flags.push(c);
                }
                c => return Err(format!("`(?{c}` is not a Python group or flag")),
            }
        };
        let flags = flags.trim_end_matches('-');
        if end == ')' {
            self.verbose.pop();
        }
        self.verbose.push(verbose);
        if end == ':' || !flags.is_empty() {
            self.out.source += &format!("(?{flags}{end}");
        }
        Ok(())
    }
}
