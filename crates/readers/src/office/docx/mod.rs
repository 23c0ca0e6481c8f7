//! A Word document with its changes accepted: headers, body, footers, notes and comments.

mod numbering;
mod styles;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use document::Fault;

use self::numbering::Numbering;
use self::styles::{Look, Styles, is_on};
use crate::office::drawing::{self, Drawing};
use crate::office::package::{Links, Package};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;
use document::{Aside, Baseline, Fragment, Role, Row, Style};

const NOTES: [&str; 3] = ["footnote", "endnote", "comment"];

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let mut part = |kind| package.optional(links.by_type(kind), reading);
    let (styles, numbering, settings) = (part("styles")?, part("numbering")?, part("settings")?);
    let (styles, numbering) = (xml::parse(&styles)?, xml::parse(&numbering)?);
    let has_even = xml::parse(&settings)?.child("evenAndOddHeaders").is_some_and(is_on);
    let mut word = Word {
        styles: Styles::new(&styles),
        numbering: Numbering::new(&numbering),
        package,
        reading,
        notes: Vec::new(),
        fields: Vec::new(),
        has_backdrop: has_backdrop(root),
    };
    let written = word.reading.out.written();
    let sections = Vec::from_iter(root.below().filter(|it| it.name == "sectPr"));
    word.margins(&sections, "headerReference", has_even, links)?;
    word.children(root.child("body").ok_or(Fault::Damaged)?, word.styles.base(), links)?;
    word.margins(&sections, "footerReference", has_even, links)?;
    NOTES.into_iter().try_for_each(|kind| word.notes(kind, links))?;
    let has_text = reading.out.written() > written;
    package.finish_page(None, has_text, reading)
}

/// Whether white text may stand on something other than paper.
fn has_backdrop(part: &Node) -> bool {
    part.below().any(|it| match it.name {
        "background" => true,
        "anchor" => is_true(it.get("behindDoc")),
        "shape" | "rect" => it.get("style").is_some_and(|it| it.contains("z-index:-")),
        _ => false,
    })
}

struct Word<'a, 'p> {
    styles: Styles<'a>,
    numbering: Numbering<'a>,
    package: &'a mut Package<'p>,
    reading: &'a mut Reading,
    /// The kind and id of those that visible text refers to.
    notes: Vec<(&'static str, String)>,
    /// For each open field, whether this is still its instruction.
    fields: Vec<bool>,
    has_backdrop: bool,
}

impl Word<'_, '_> {
    /// Headers or footers, each wording once.
    fn margins(
        &mut self,
        sections: &[&Node],
        kind: &str,
        has_even: bool,
        links: &Links,
    ) -> Result<(), Fault> {
        let (mut parts, mut texts) = (HashSet::new(), HashSet::new());
        let has_first = sections.iter().any(|it| it.child("titlePg").is_some_and(is_on));
        for reference in sections.iter().flat_map(|it| it.all(kind)) {
            let part = links.by_id(reference.link());
            let Some(part) = part.filter(|&it| parts.insert(it)) else { continue };
            let xml = self.package.optional(Some(part), self.reading)?;
            let root = xml::parse(&xml)?;
            match reference.get("type") {
                Some("first") if !has_first => drawing::hide(&root, self.reading),
                Some("even") if !has_even => drawing::hide(&root, self.reading),
                _ => {
                    self.has_backdrop |= has_backdrop(&root);
                    let links = self.package.links(part, self.reading)?;
                    let text = self.apart(&root, self.styles.base(), &links)?;
                    if texts.insert(text.text().to_owned()) {
                        self.reading.out.insert(&text);
                    }
                }
            }
        }
        Ok(())
    }

    fn notes(&mut self, kind: &str, links: &Links) -> Result<(), Fault> {
        let Some(part) = links.by_type(&format!("{kind}s")) else { return Ok(()) };
        let xml = self.package.optional(Some(part), self.reading)?;
        let (root, links) = (xml::parse(&xml)?, self.package.links(part, self.reading)?);
        let mut notes: HashMap<_, _> = root.all(kind).map(|it| (it.label("id"), it)).collect();
        for (index, (_, id)) in self.notes.clone().iter().enumerate().filter(|it| it.1.0 == kind) {
            let Some(note) = notes.remove(id) else { continue };
            let text = self.apart(note, self.styles.base(), &links)?;
            self.reading.out.begin(Role::Note(index + 1));
            if kind == "comment" {
                let by = note.label("author");
                self.reading.out.aside(Aside::Comment { by: Some(&by), on: None }, &text);
            } else {
                self.reading.out.insert(&text);
            }
            self.reading.out.begin(Role::Body);
        }
        notes.values().for_each(|it| drawing::hide(it, self.reading));
        Ok(())
    }

    fn apart(&mut self, node: &Node, look: Look, links: &Links) -> Result<Fragment, Fault> {
        let outer = self.reading.out.suspend();
        self.children(node, look, links)?;
        Ok(self.reading.out.resume(outer))
    }

    fn children(&mut self, node: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        node.children.iter().try_for_each(|it| self.node(it, look, links))
    }

    fn node(&mut self, node: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        let linked = || links.by_id(node.link()).map(String::from);
        match node.name {
            "" | "pPr" | "rPr" | "sdtPr" | "sectPr" => {}
            "del" | "moveFrom" => drawing::hide(node, self.reading),
            "anchor" | "inline"
                if node.child("docPr").is_some_and(|it| is_true(it.get("hidden"))) =>
            {
                drawing::hide(node, self.reading);
            }
            "shape" | "rect"
                if node.get("style").is_some_and(|it| it.contains("visibility:hidden")) =>
            {
                drawing::hide(node, self.reading);
            }
            "p" => self.paragraph(node, look, links)?,
            "r" => self.run(node, look, links)?,
            "tbl" => self.table(node, look, links)?,
            "AlternateContent" => {
                node.choice().map_or(Ok(()), |it| self.children(it, look, links))?
            }
            "txbxContent" => {
                let mut look = self.styles.base();
                look.has_ground = true;
                let text = self.apart(node, look, links)?;
                self.reading.out.insert(&text);
            }
            "pic" | "chart" | "relIds" | "txBody" => {
                Drawing { links, package: self.package, reading: self.reading }.read(node)?;
            }
            "imagedata" => self.package.pictures.extend(linked().map(|it| (it, false))),
            "altChunk" | "OLEObject" => self.package.embedded.extend(linked()),
            "textpath" => self.reading.out.words(&node.label("string"), Style::PLAIN)?,
            // The parts of a formula, and the reading above a word.
            "num" | "den" | "sup" | "sub" | "rt" | "rad" | "d" => {
                let sign = [("den", "/"), ("sup", "^"), ("sub", "_"), ("rad", "√")];
                let sign = sign.iter().find(|it| it.0 == node.name).map_or("", |it| it.1);
                if node.find("t").is_some() {
                    self.reading.out.exact(&format!("{sign}("), Style::PLAIN)?;
                    self.children(node, look, links)?;
                    self.reading.out.exact(")", Style::PLAIN)?;
                }
            }
            _ => self.children(node, look, links)?,
        }
        Ok(())
    }

    fn paragraph(&mut self, node: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        let own = node.child("pPr");
        let chain = self.styles.of_paragraph(own);
        let formats = || own.into_iter().chain(chain.iter().filter_map(|it| it.child("pPr")));
        let look = styles::apply(&chain, look).with(own);
        let ending = own.and_then(|it| it.child("rPr"));
        let is_joined = ending.is_some_and(|it| it.child("del").or(it.child("moveFrom")).is_some());

        if formats().find_map(|it| it.child("pageBreakBefore")).is_some_and(is_on) {
            self.reading.out.break_page()?;
        }
        let list = |name| formats().find_map(|it| it.child("numPr")?.value(name));
        let depth = list("ilvl").and_then(|it| it.parse().ok()).unwrap_or(0);
        let label =
            list("numId").filter(|_| !is_joined).and_then(|it| self.numbering.next(it, depth));
        let named =
            chain.first().and_then(|it| it.value("name")).unwrap_or_default().to_lowercase();
        let outline = formats().find_map(|it| it.value("outlineLvl")?.parse::<usize>().ok());
        let level = named.strip_prefix("heading ").and_then(|it| it.parse().ok());
        let level = level.or(outline.filter(|&it| it < 9).map(|it| it + 1));
        let is_item = label.is_some() && level.is_none();
        match (level, label) {
            (Some(level), label) => {
                self.reading.out.end_paragraph();
                self.reading.out.begin(Role::Heading { level, label: &label.unwrap_or_default() });
            }
            (None, Some(label)) => self.reading.out.begin(Role::Item { depth, label: &label }),
            (None, None) => {}
        }
        self.children(node, look, links)?;
        self.reading.out.begin(Role::Body);
        if is_item {
            self.reading.out.end_line();
        } else if !is_joined {
            self.reading.out.end_paragraph();
        }
        Ok(())
    }

    fn run(&mut self, run: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        let own = run.children.iter().rfind(|it| it.name == "rPr");
        let chain = self.styles.chain(own.and_then(|it| it.value("rStyle")));
        let mut look = styles::apply(&chain, look).with(own);
        look.has_ground |= self.has_backdrop;
        for node in &run.children {
            if node.name == "fldChar" {
                match (node.get("fldCharType"), self.fields.last_mut()) {
                    (Some("begin"), _) => self.fields.push(true),
                    (Some("separate"), Some(is_instruction)) => *is_instruction = false,
                    _ => drop(self.fields.pop()),
                }
            }
            let is_shape = matches!(node.name, "drawing" | "pict" | "AlternateContent" | "object");
            let is_instruction =
                node.name != "fldChar" && self.fields.iter().rev().take(32).any(|&it| it);
            if is_instruction || if is_shape { look.vanishes } else { !look.is_seen() } {
                drawing::hide(node, self.reading);
                continue;
            }
            let note =
                NOTES.into_iter().find(|&it| node.name.strip_suffix("Reference") == Some(it));
            match (node.name, note) {
                (_, Some(kind)) => {
                    self.notes.push((kind, node.label("id")));
                    self.reading.out.note_reference(self.notes.len())?;
                }
                ("t", _) => {
                    let baseline = if look.is_raised { Baseline::Raised } else { Baseline::Level };
                    self.reading.out.exact(&node.text(), Style { baseline, ..Style::PLAIN })?;
                }
                ("delText", _) => self.reading.out.hide(&node.text()),
                ("tab" | "ptab", _) => self.reading.out.exact("\t", Style::PLAIN)?,
                ("br", _) if node.get("type") == Some("page") => self.reading.out.break_page()?,
                ("br" | "cr", _) => self.reading.out.break_line(),
                ("noBreakHyphen", _) => self.reading.out.exact("-", Style::PLAIN)?,
                ("sym", _) => self.reading.out.exact(&symbol(node), Style::PLAIN)?,
                ("fldChar", _) => self.reading.out.exact(&form_field(node), Style::PLAIN)?,
                _ => self.node(node, look, links)?,
            }
        }
        Ok(())
    }

    fn table(&mut self, table: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        let format = table.child("tblPr");
        let chain = self.styles.chain(format.and_then(|it| it.value("tblStyle")));
        let mut look = styles::apply(&chain, look).with(format);
        look.has_ground |= chain.iter().any(|it| it.find("shd").is_some());
        let mut rows = Vec::new();
        for cells in within(table, "tr") {
            let format = cells.child("trPr");
            if format.is_some_and(|it| it.child("del").is_some()) {
                drawing::hide(cells, self.reading);
                continue;
            }
            let count = |format: Option<&Node>, name| format?.value(name)?.parse::<u16>().ok();
            let (mut row, mut column) =
                (Row::new(), count(format, "gridBefore").unwrap_or(0).into());
            for cell in within(cells, "tc") {
                let format = cell.child("tcPr");
                row.push((column, self.apart(cell, look.with(format), links)?));
                column += usize::from(count(format, "gridSpan").unwrap_or(1).max(1));
            }
            rows.push(row);
        }
        self.reading.out.table(rows)
    }
}

/// Rows or cells, which content controls may wrap.
fn within<'a>(parent: &'a Node<'a>, name: &str) -> Vec<&'a Node<'a>> {
    let found = |it: &'a Node<'a>| if it.name == name { vec![it] } else { within(it, name) };
    parent.children.iter().flat_map(found).collect()
}

fn form_field(field: &Node) -> String {
    if let Some(check) = field.find("checkBox") {
        let is_checked = check.child("checked").or(check.child("default")).is_some_and(is_on);
        return if is_checked { "[x]" } else { "[ ]" }.into();
    }
    let chosen = field.find("ddList").and_then(|list| {
        list.all("listEntry").nth(list.value("result").and_then(|it| it.parse().ok()).unwrap_or(0))
    });
    chosen.map(|it| it.label("val")).unwrap_or_default()
}

fn symbol(node: &Node) -> String {
    let code = node.get("char").and_then(|code| u32::from_str_radix(code, 16).ok());
    let letter = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
    let sign = crate::symbols::unicode(&node.label("font"), &letter);
    match sign.chars().next().and_then(crate::symbols::tick_box) {
        Some(is_ticked) => if is_ticked { "[x]" } else { "[ ]" }.into(),
        None => sign.into(),
    }
}
