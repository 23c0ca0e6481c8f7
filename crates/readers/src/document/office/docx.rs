//! A Word document with its changes accepted: headers, body, footers, notes and comments.

use std::collections::{HashMap, HashSet};

use ipc::document::Fault;

use super::drawing::{self, Drawing};
use super::numbering::Numbering;
use super::package::{Links, Package};
use super::styles::{self, Look, Styles, is_on};
use super::xml::{self, Node, is_true};
use crate::document::flow::{self, Flow, Row};
use crate::document::reading::Reading;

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
        flow: Flow::new(reading),
        notes: Vec::new(),
        fields: Vec::new(),
        has_backdrop: has_backdrop(root),
    };
    let sections = Vec::from_iter(root.below().filter(|it| it.name == "sectPr"));
    word.margins(&sections, "headerReference", has_even, links)?;
    word.children(root.child("body").ok_or(Fault::Damaged)?, word.styles.base(), links)?;
    word.margins(&sections, "footerReference", has_even, links)?;
    NOTES.into_iter().try_for_each(|kind| word.notes(kind, links))?;
    let has_text = !word.flow.is_empty();
    word.flow.flush()?;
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
    flow: Flow<'a>,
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
            let xml = self.package.optional(Some(part), self.flow.reading)?;
            let root = xml::parse(&xml)?;
            match reference.get("type") {
                Some("first") if !has_first => drawing::hide(&root, &mut self.flow),
                Some("even") if !has_even => drawing::hide(&root, &mut self.flow),
                _ => {
                    self.has_backdrop |= has_backdrop(&root);
                    let links = self.package.links(part, self.flow.reading)?;
                    let text = self.apart(&root, self.styles.base(), &links)?;
                    if texts.insert(text.clone()) {
                        self.flow.insert(&text);
                    }
                }
            }
        }
        Ok(())
    }

    fn notes(&mut self, kind: &str, links: &Links) -> Result<(), Fault> {
        let Some(part) = links.by_type(&format!("{kind}s")) else { return Ok(()) };
        let xml = self.package.optional(Some(part), self.flow.reading)?;
        let (root, links) = (xml::parse(&xml)?, self.package.links(part, self.flow.reading)?);
        let mut notes: HashMap<_, _> = root.all(kind).map(|it| (it.label("id"), it)).collect();
        for (index, (_, id)) in self.notes.clone().iter().enumerate().filter(|it| it.1.0 == kind) {
            let Some(note) = notes.remove(id) else { continue };
            let text = self.apart(note, self.styles.base(), &links)?;
            let by = note.get("author").map(|_| format!("Comment by {}: ", note.label("author")));
            self.flow.insert(&format!("[^{}]: {}{text}", index + 1, by.unwrap_or_default()));
        }
        notes.values().for_each(|it| drawing::hide(it, &mut self.flow));
        Ok(())
    }

    fn apart(&mut self, node: &Node, look: Look, links: &Links) -> Result<String, Fault> {
        let outer = self.flow.suspend();
        self.children(node, look, links)?;
        Ok(self.flow.resume(outer))
    }

    fn children(&mut self, node: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        node.children.iter().try_for_each(|it| self.node(it, look, links))
    }

    fn node(&mut self, node: &Node, look: Look, links: &Links) -> Result<(), Fault> {
        let linked = || links.by_id(node.link()).map(String::from);
        match node.name {
            "" | "pPr" | "rPr" | "sdtPr" | "sectPr" => {}
            "del" | "moveFrom" => drawing::hide(node, &mut self.flow),
            "anchor" | "inline"
                if node.child("docPr").is_some_and(|it| is_true(it.get("hidden"))) =>
            {
                drawing::hide(node, &mut self.flow);
            }
            "shape" | "rect"
                if node.get("style").is_some_and(|it| it.contains("visibility:hidden")) =>
            {
                drawing::hide(node, &mut self.flow);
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
                self.flow.insert(&text);
            }
            "pic" | "chart" | "relIds" | "txBody" => {
                Drawing { links, package: self.package, flow: &mut self.flow }.read(node)?;
            }
            "imagedata" => self.package.pictures.extend(linked().map(|it| (it, false))),
            "altChunk" | "OLEObject" => self.package.embedded.extend(linked()),
            "textpath" => self.flow.words(&node.label("string"))?,
            // The parts of a formula, and the reading above a word.
            "num" | "den" | "sup" | "sub" | "rt" | "rad" | "d" => {
                let sign = [("den", "/"), ("sup", "^"), ("sub", "_"), ("rad", "√")];
                let sign = sign.iter().find(|it| it.0 == node.name).map_or("", |it| it.1);
                if node.find("t").is_some() {
                    self.flow.exact(&format!("{sign}("))?;
                    self.children(node, look, links)?;
                    self.flow.exact(")")?;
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
            self.flow.break_page();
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
        let gap = if label.is_some() && level.is_none() { 1 } else { 2 };
        match (level, label) {
            (Some(level), label) => {
                self.flow.end(2);
                self.flow
                    .mark(flow::heading(level) + &label.map(|it| it + " ").unwrap_or_default());
            }
            (None, Some(label)) => self.flow.mark(flow::item(depth, &label)),
            (None, None) => {}
        }
        self.children(node, look, links)?;
        self.flow.mark(String::new());
        self.flow.end(if is_joined { 0 } else { gap });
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
                drawing::hide(node, &mut self.flow);
                continue;
            }
            let note =
                NOTES.into_iter().find(|&it| node.name.strip_suffix("Reference") == Some(it));
            match (node.name, note) {
                (_, Some(kind)) => {
                    self.notes.push((kind, node.label("id")));
                    self.flow.exact(&format!("[^{}]", self.notes.len()))?;
                }
                ("t", _) => {
                    let text = node.text();
                    // Or 10² would read as 102.
                    let is_power = look.is_raised && text.starts_with(|c: char| c.is_ascii_digit());
                    self.flow.exact(if is_power { "^" } else { "" })?;
                    self.flow.exact(&text)?;
                }
                ("delText", _) => self.flow.reading.hide(&node.text()),
                ("tab" | "ptab", _) => self.flow.exact("\t")?,
                ("br", _) if node.get("type") == Some("page") => self.flow.break_page(),
                ("br" | "cr", _) => self.flow.break_line(),
                ("noBreakHyphen", _) => self.flow.exact("-")?,
                ("sym", _) => self.flow.exact(&symbol(node).to_string())?,
                ("fldChar", _) => self.flow.exact(&form_field(node))?,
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
        let (tables, mut rows) = (self.flow.tables, Vec::new());
        for cells in within(table, "tr") {
            let format = cells.child("trPr");
            if format.is_some_and(|it| it.child("del").is_some()) {
                drawing::hide(cells, &mut self.flow);
                continue;
            }
            let count = |format: Option<&Node>, name| format?.value(name)?.parse::<u16>().ok();
            let (mut row, mut column) =
                (Row::new(), count(format, "gridBefore").unwrap_or(0).into());
            for cell in within(cells, "tc") {
                let format = cell.child("tcPr");
                flow::put(&mut row, column, self.apart(cell, look.with(format), links)?);
                column += usize::from(count(format, "gridSpan").unwrap_or(1).max(1));
            }
            rows.push(row);
        }
        self.flow.table(&rows, self.flow.tables > tables)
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

fn symbol(node: &Node) -> char {
    let code = node.get("char").and_then(|it| u32::from_str_radix(it, 16).ok()).unwrap_or(0xfffd);
    match (node.get("font"), code & 0xfff) {
        (Some("Wingdings"), 0xfe | 0xfd | 0x78) => '☒',
        (Some("Wingdings"), 0xa8 | 0x6f | 0x71) => '☐',
        (Some("Wingdings"), 0xfc) => '✓',
        _ => char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER),
    }
}
