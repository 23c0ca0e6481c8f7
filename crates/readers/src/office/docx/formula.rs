//! Word's formulas, in one line: `(a+b)/(2)`, `x^(2)`, `∑_(i)^(n)(x)`.

use document::Fault;

use super::run::Line;
use super::{Word, is_on};
use crate::office::flow::{Inline, Look};
use crate::office::xml::Node;

impl Word<'_, '_> {
    pub(super) fn formula(&mut self, parent: &Node, line: &mut Line) -> Result<(), Fault> {
        parent.elements().try_for_each(|node| self.term(node, line))
    }

    fn term(&mut self, node: &Node, line: &mut Line) -> Result<(), Fault> {
        let properties = node.elements().find(|child| child.name.ends_with("Pr"));
        let setting = |name| properties.and_then(|properties| properties.child(name));
        let sign = |name, usual: &str| setting(name).map_or(usual.into(), |sign| sign.label("val"));
        let start = line.inlines.len();
        match node.name {
            "r" | "del" | "moveFrom" => self.inline(node, line)?,
            "num" => self.bracketed(node, ["(", ")"], line)?,
            "den" => self.bracketed(node, ["/(", ")"], line)?,
            "sup" => self.bracketed(node, ["^(", ")"], line)?,
            "sub" => self.bracketed(node, ["_(", ")"], line)?,
            "f" if sign("type", "") == "noBar" => self.parted(node.elements(), "; ", line)?,
            "f" => {
                self.formula(node, line)?;
                // After a whole number, a fraction is added to it and does not multiply it.
                if ends_with_digit(&line.inlines[..start]) {
                    enclose(start, [" ", ""], line);
                }
            }
            "limLow" | "limUpp" => {
                let opening = if node.name == "limLow" { "_(" } else { "^(" };
                self.parted(node.all("e"), "", line)?;
                node.all("lim")
                    .try_for_each(|limit| self.bracketed(limit, [opening, ")"], line))?;
            }
            "rad" => {
                node.all("deg").try_for_each(|degree| self.bracketed(degree, ["^(", ")"], line))?;
                node.all("e").try_for_each(|base| self.bracketed(base, ["√(", ")"], line))?;
            }
            "nary" | "func" => {
                let heads = node.elements().filter(|child| child.name != "e");
                self.parted(heads, "", line)?;
                node.all("e").try_for_each(|base| self.bracketed(base, [" ", ""], line))?;
                if node.name == "nary" {
                    enclose(start, [&sign("chr", "∫"), ""], line);
                }
            }
            "d" => {
                self.parted(node.all("e"), &sign("sepChr", "|"), line)?;
                enclose(start, [&sign("begChr", "("), &sign("endChr", ")")], line);
            }
            "acc" => self.bracketed(node, ["", &sign("chr", "\u{302}")], line)?,
            "bar" => self.bracketed(node, ["", "\u{305}"], line)?,
            "m" => self.parted(node.all("mr"), "; ", line)?,
            "mr" => self.parted(node.all("e"), ", ", line)?,
            "eqArr" => self.parted(node.all("e"), "; ", line)?,
            "phant" if setting("show").is_some_and(|show| !is_on(show)) => self.hide(node),
            name if name.ends_with("Pr") => {}
            _ => self.formula(node, line)?,
        }
        Ok(())
    }

    /// What an element holds, between two signs. If it holds nothing, they are left out too.
    pub(super) fn bracketed(
        &mut self,
        node: &Node,
        signs: [&str; 2],
        line: &mut Line,
    ) -> Result<(), Fault> {
        let start = line.inlines.len();
        self.formula(node, line)?;
        enclose(start, signs, line);
        Ok(())
    }

    fn parted<'n>(
        &mut self,
        terms: impl Iterator<Item = &'n Node<'n>>,
        separator: &str,
        line: &mut Line,
    ) -> Result<(), Fault> {
        let first = line.inlines.len();
        for term in terms {
            let start = line.inlines.len();
            match term.name {
                "num" | "den" => self.formula(term, line)?,
                _ => self.term(term, line)?,
            }
            if start > first {
                enclose(start, [separator, ""], line);
            }
        }
        Ok(())
    }
}

/// Puts signs around what the line holds from `start` on. They look as its first run does.
fn enclose(start: usize, [opening, closing]: [&str; 2], line: &mut Line) {
    let Some(Inline::Run(first)) = line.inlines.get_mut(start) else { return };
    first.text.insert_str(0, opening);
    let look = Look { rise: 0.0, ..first.look };
    if !closing.is_empty() {
        line.put(closing, look);
    }
}

fn ends_with_digit(inlines: &[Inline]) -> bool {
    matches!(inlines.last(), Some(Inline::Run(run)) if run.text.ends_with(char::is_numeric))
}
