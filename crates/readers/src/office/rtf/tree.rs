//! RTF's syntax: groups of control words and text.

use std::borrow::Cow;
use std::mem;

use document::Fault;

const MAX_DEPTH: usize = 256;
const MAX_NODES: usize = 4_000_000;

pub(super) enum Node<'a> {
    Group(Vec<Node<'a>>),
    Word(Word<'a>),
    /// Text in the code page of its font.
    Bytes(Cow<'a, [u8]>),
    /// Text in UTF-16.
    Units(Vec<u16>),
    Binary(&'a [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) name: &'a str,
    pub(super) number: Option<i32>,
    /// Whether `\*` stands before it, so that a program which does not know it skips its group.
    pub(super) is_optional: bool,
}

impl Word<'_> {
    /// A switch without a number is on.
    pub(super) fn is_on(self) -> bool {
        self.number != Some(0)
    }
}

pub(super) struct Tree<'a> {
    /// Those of the outermost group.
    pub(super) nodes: Vec<Node<'a>>,
    /// Whether the file ends before that group does.
    pub(super) is_cut: bool,
    /// What follows that group, which no program shows.
    pub(super) rest: &'a [u8],
}

pub(super) fn parse(bytes: &[u8]) -> Result<Tree<'_>, Fault> {
    let rest = bytes.trim_ascii_start().strip_prefix(b"{").ok_or(Fault::Damaged)?;
    let mut parser = Parser { rest, stand_ins: 1, ..Parser::default() };
    while let Some(&byte) = parser.rest.first() {
        match byte {
            b'}' if parser.around.is_empty() => {
                return Ok(Tree { nodes: parser.nodes, is_cut: false, rest: &parser.rest[1..] });
            }
            b'{' | b'}' | b'\\' | b'\r' | b'\n' | 0 => parser.mark(byte),
            _ => parser.text(),
        }
        if parser.around.len() > MAX_DEPTH || parser.count > MAX_NODES {
            return Err(Fault::TooLarge);
        }
    }
    while !parser.around.is_empty() {
        parser.close();
    }
    Ok(Tree { nodes: parser.nodes, is_cut: true, rest: &[] })
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    /// Those of the innermost open group.
    nodes: Vec<Node<'a>>,
    /// The other open groups, each with its `stand_ins`.
    around: Vec<(Vec<Node<'a>>, usize)>,
    /// How many characters follow a `\u`, for programs that do not know it.
    stand_ins: usize,
    /// How many of those are still to come.
    to_skip: usize,
    is_optional: bool,
    count: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.rest.split_off(..count.min(self.rest.len())).unwrap_or_default()
    }

    fn take_while(&mut self, goes_on: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().take_while(|byte| goes_on(byte)).count())
    }

    fn mark(&mut self, mark: u8) {
        self.take(1);
        match mark {
            b'{' => {
                self.around.push((mem::take(&mut self.nodes), self.stand_ins));
                (self.to_skip, self.is_optional) = (0, false);
            }
            b'}' => self.close(),
            b'\\' if self.rest.first().is_some_and(u8::is_ascii_alphabetic) => self.word(),
            b'\\' => self.symbol(),
            _ => {}
        }
    }

    fn close(&mut self) {
        let Some((outer, stand_ins)) = self.around.pop() else { return };
        let mut group = mem::replace(&mut self.nodes, outer);
        group.shrink_to_fit();
        (self.stand_ins, self.to_skip, self.is_optional) = (stand_ins, 0, false);
        self.push(Node::Group(group));
    }

    fn text(&mut self) {
        let text = self.take_while(|byte| !matches!(byte, b'{' | b'}' | b'\\' | b'\r' | b'\n' | 0));
        let skipped = self.to_skip.min(text.len());
        self.to_skip -= skipped;
        if skipped < text.len() {
            self.push(Node::Bytes(text[skipped..].into()));
        }
    }

    fn symbol(&mut self) {
        let sign = self.take(1);
        let node = match sign {
            b"*" => return self.is_optional = true,
            b"'" => {
                let digits = self.rest.iter().take(2).take_while(|byte| byte.is_ascii_hexdigit());
                Node::Bytes(from_hex(self.take(digits.count())).into())
            }
            b"\\" | b"{" | b"}" => Node::Bytes(sign.into()),
            b"\r" | b"\n" => Node::Word(Word { name: "par", number: None, is_optional: false }),
            b"~" => Node::Units(vec![0xa0]),
            b"_" => Node::Units(vec![b'-'.into()]),
            _ => Node::Units(Vec::new()),
        };
        self.push_unless_skipped(node);
    }

    fn word(&mut self) {
        let name = str::from_utf8(self.take_while(u8::is_ascii_alphabetic)).unwrap_or_default();
        let is_negative = matches!(self.rest, [b'-', b'0'..=b'9', ..]);
        self.take(is_negative.into());
        let digits = self.take_while(u8::is_ascii_digit);
        let size = digits.iter().fold(0_i32, |size, digit| {
            size.saturating_mul(10).saturating_add((digit - b'0').into())
        });
        let number = (!digits.is_empty()).then_some(if is_negative { -size } else { size });
        self.take(self.rest.starts_with(b" ").into());
        let count = number.and_then(|number| usize::try_from(number).ok());
        let is_optional = mem::take(&mut self.is_optional);
        match (name, number) {
            ("uc", _) => self.stand_ins = count.unwrap_or(1),
            ("u", Some(code)) => {
                let letter = u32::try_from(code).ok().and_then(char::from_u32);
                let units = letter.map(|letter| letter.encode_utf16(&mut [0; 2]).to_vec());
                self.push(Node::Units(units.unwrap_or_else(|| vec![code as u16])));
                self.to_skip = self.stand_ins;
            }
            ("bin", _) => {
                let data = self.take(count.unwrap_or(0));
                self.push_unless_skipped(Node::Binary(data));
            }
            _ => self.push_unless_skipped(match sign(name) {
                Some(sign) => Node::Units(vec![sign as u16]),
                None => Node::Word(Word { name, number, is_optional }),
            }),
        }
    }

    fn push_unless_skipped(&mut self, node: Node<'a>) {
        match self.to_skip.checked_sub(1) {
            Some(left) => self.to_skip = left,
            None => self.push(node),
        }
    }

    /// Text is joined, since a character may be in two pieces.
    fn push(&mut self, node: Node<'a>) {
        match (self.nodes.last_mut(), node) {
            (Some(Node::Bytes(before)), Node::Bytes(more)) => before.to_mut().extend(&*more),
            (Some(Node::Units(before)), Node::Units(more)) => before.extend(more),
            (_, Node::Units(none)) if none.is_empty() => {}
            (_, node) => {
                self.count += 1;
                self.nodes.push(node);
            }
        }
    }
}

/// The character that a control word stands for.
fn sign(name: &str) -> Option<char> {
    Some(match name {
        "tab" | "pmartabql" | "pmartabqc" | "pmartabqr" | "pindtabql" | "pindtabqc"
        | "pindtabqr" => '\t',
        "emdash" => '—',
        "endash" => '–',
        "emspace" | "enspace" | "qmspace" => ' ',
        "bullet" => '•',
        "lquote" => '‘',
        "rquote" => '’',
        "ldblquote" => '“',
        "rdblquote" => '”',
        "zwj" => '\u{200d}',
        "zwnj" => '\u{200c}',
        _ => return None,
    })
}

/// Anything but digits is passed over.
pub(super) fn from_hex(text: &[u8]) -> Vec<u8> {
    let mut digits = text.iter().filter_map(|&digit| char::from(digit).to_digit(16));
    std::iter::from_fn(|| Some((digits.next()? << 4 | digits.next()?) as u8)).collect()
}
