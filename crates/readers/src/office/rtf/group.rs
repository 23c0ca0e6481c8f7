//! Looks things up among the nodes of a group.

use super::tree::{Node, Word, from_hex};
use crate::office::word::TWIPS_IN_POINT;

#[derive(Clone, Copy, Default)]
pub(super) struct Group<'a>(pub(super) &'a [Node<'a>]);

impl<'a> Group<'a> {
    pub(super) fn words(self) -> impl Iterator<Item = Word<'a>> {
        self.0.iter().filter_map(|node| match node {
            Node::Word(word) => Some(*word),
            _ => None,
        })
    }

    pub(super) fn groups(self) -> impl Iterator<Item = Self> {
        self.0.iter().filter_map(|node| match node {
            Node::Group(nodes) => Some(Self(nodes)),
            _ => None,
        })
    }

    /// Its first control word.
    pub(super) fn name(self) -> &'a str {
        self.words().next().map_or("", |word| word.name)
    }

    pub(super) fn all(self, name: &'a str) -> impl Iterator<Item = Self> {
        self.groups().filter(move |group| group.name() == name)
    }

    pub(super) fn child(self, name: &'a str) -> Option<Self> {
        self.all(name).next()
    }

    /// The first group of this name, at most so many levels down.
    pub(super) fn find(self, name: &'a str, levels: usize) -> Option<Self> {
        let below = levels.checked_sub(1)?;
        self.child(name).or_else(|| self.groups().find_map(|group| group.find(name, below)))
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.words().any(|word| word.name == name && word.is_on())
    }

    pub(super) fn number(self, name: &str) -> Option<i32> {
        self.words().filter(|word| word.name == name).last()?.number
    }

    pub(super) fn points(self, name: &str) -> Option<f32> {
        self.number(name).map(points)
    }

    /// Whether it has any text or any picture.
    pub(super) fn has_content(self) -> bool {
        self.0.iter().any(|node| match node {
            Node::Group(nodes) => Self(nodes).has_content(),
            Node::Word(_) => false,
            _ => true,
        })
    }

    /// The file that it holds, in hexadecimal digits or as it is.
    pub(super) fn data(self) -> Vec<u8> {
        let mut data = Vec::new();
        for node in self.0 {
            match node {
                Node::Bytes(digits) => data.extend(from_hex(digits)),
                Node::Binary(bytes) => data.extend(*bytes),
                _ => {}
            }
        }
        data
    }
}

/// Whether the rest of this word's group is none of the text.
pub(super) fn ends_text(word: Word) -> bool {
    #[rustfmt::skip]
    let is_known = matches!(word.name,
        "aftncn" | "aftnsep" | "aftnsepc" | "atndate" | "atnid" | "atnref" | "author" |
        "bkmkend" | "bkmkstart" | "colortbl" | "comment" | "company" | "datafield" |
        "doccomm" | "docvar" | "filetbl" | "fldinst" | "fonttbl" | "ftncn" | "ftnsep" |
        "ftnsepc" | "generator" | "info" | "keywords" | "listoverridetable" |
        "listtable" | "mmathPict" | "nonesttables" | "nonshppict" | "objclass" |
        "objdata" | "objname" | "operator" | "pn" | "pnseclvl" | "pntxta" | "pntxtb" |
        "private" | "revtbl" | "rsidtbl" | "rxe" | "shprslt" | "sp" | "stylesheet" |
        "subject" | "template" | "title" | "txe" | "userprops");
    // Word marks the number of a character style as optional, also in the text.
    is_known || word.is_optional && word.name != "cs"
}

pub(super) fn points(twips: i32) -> f32 {
    twips as f32 / TWIPS_IN_POINT
}
