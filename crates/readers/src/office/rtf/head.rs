//! The tables at the start of a file: its fonts, its colours and its styles.

use std::collections::HashMap;

use encoding_rs::UTF_8;

use super::group::Group;
use super::tree::Node;
use crate::code_page::CodePage;
use crate::colour::Colour;
use crate::symbols;

/// In characters. Windows has no longer names.
const MAX_FONT_NAME: usize = 64;
/// A control word has a number of 16 bits.
const MAX_COLOURS: usize = 1 << 16;

pub(super) struct Head {
    code_page: CodePage,
    fonts: HashMap<i32, Font>,
    default_font: Option<i32>,
    colours: Vec<Option<Colour>>,
    /// By the number of a style, its level as a heading.
    headings: HashMap<i32, usize>,
}

#[derive(Default)]
pub(super) struct Font {
    pub(super) name: String,
    code_page: Option<CodePage>,
}

impl Font {
    /// Whether a character may have two bytes.
    pub(super) fn is_wide(&self) -> bool {
        self.code_page.is_some_and(CodePage::is_wide)
    }
}

impl Head {
    pub(super) fn new(root: Group) -> Self {
        let stated = root.number("ansicpg").and_then(CodePage::numbered);
        let named = [("mac", 10_000), ("pc", 437), ("pca", 850)];
        let named = named.into_iter().find(|(name, _)| root.has(name));
        let mut head = Self {
            code_page: stated.or_else(|| CodePage::numbered(named?.1)).unwrap_or_default(),
            fonts: HashMap::new(),
            default_font: root.number("deff"),
            colours: root.find("colortbl", 2).map(colours).unwrap_or_default(),
            headings: HashMap::new(),
        };
        head.add_fonts(root.find("fonttbl", 2).unwrap_or_default());
        for style in root.child("stylesheet").unwrap_or_default().groups() {
            let name = head.text(style).to_ascii_lowercase();
            let level = name.trim().strip_prefix("heading ").and_then(|rest| rest.get(..1));
            head.headings.extend(style.number("s").zip(level.and_then(|digit| digit.parse().ok())));
        }
        head
    }

    /// Each font may have a group of its own, or all share one.
    fn add_fonts(&mut self, table: Group) {
        let mut number = None;
        for node in table.0 {
            let text = self.decode(node, None);
            let font = number.and_then(|number| self.fonts.get_mut(&number));
            match (node, font) {
                (Node::Group(nodes), _) if Group(nodes).number("f").is_some() => {
                    self.add_fonts(Group(nodes));
                }
                (Node::Word(word), _) if word.name == "f" => {
                    number = word.number;
                    self.fonts.extend(number.map(|number| (number, Font::default())));
                }
                (Node::Word(word), Some(font)) if word.name == "fcharset" => {
                    font.code_page = word.number.and_then(CodePage::of_charset).or(font.code_page);
                }
                (Node::Word(word), Some(font)) if word.name == "cpg" => {
                    font.code_page = word.number.and_then(CodePage::numbered).or(font.code_page);
                }
                (_, Some(font)) => {
                    let room = MAX_FONT_NAME.saturating_sub(font.name.len());
                    font.name.extend(text.chars().take_while(|&sign| sign != ';').take(room));
                }
                _ => {}
            }
        }
    }

    /// Without a number, the default font.
    pub(super) fn font(&self, number: Option<i32>) -> Option<&Font> {
        self.fonts.get(&number.or(self.default_font)?)
    }

    /// Nothing for the automatic colour.
    pub(super) fn colour(&self, number: Option<i32>) -> Option<Colour> {
        *self.colours.get(usize::try_from(number?).ok().filter(|index| *index > 0)?)?
    }

    pub(super) fn heading(&self, style: i32) -> Option<usize> {
        self.headings.get(&style).copied()
    }

    /// Empty for a node that is no text.
    pub(super) fn decode(&self, node: &Node, font: Option<&Font>) -> String {
        match node {
            Node::Units(units) => String::from_utf16_lossy(units),
            Node::Bytes(bytes) if bytes.is_ascii() => String::from_utf8_lossy(bytes).into(),
            Node::Bytes(bytes) if font.is_some_and(|font| symbols::has_signs(&font.name)) => {
                bytes.iter().copied().map(char::from).collect()
            }
            Node::Bytes(bytes) => {
                match (str::from_utf8(bytes), font.and_then(|font| font.code_page)) {
                    // No font can say that its text is in UTF-8.
                    (Ok(text), _) if self.code_page == CodePage::Known(UTF_8) => text.into(),
                    (_, own) => own.unwrap_or(self.code_page).decode(bytes),
                }
            }
            _ => String::new(),
        }
    }

    /// That of a group itself, in the document's code page.
    pub(super) fn text(&self, group: Group) -> String {
        group.0.iter().map(|node| self.decode(node, None)).collect()
    }
}

fn colours(table: Group) -> Vec<Option<Colour>> {
    let (mut colours, mut next) = (Vec::new(), None);
    for node in table.0 {
        match node {
            Node::Word(word) => {
                let channel = ["red", "green", "blue"].iter().position(|name| *name == word.name);
                if let Some(channel) = channel {
                    let level = word.number.unwrap_or(0).clamp(0, 255) as f32 / 255.0;
                    next.get_or_insert(Colour::BLACK).0[channel] = level;
                }
            }
            Node::Bytes(text) => {
                let ends = text.iter().filter(|&&byte| byte == b';');
                colours.extend(ends.take(MAX_COLOURS - colours.len()).map(|_| next.take()));
            }
            _ => {}
        }
    }
    colours
}
