//! An OpenDocument text with its changes accepted.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use document::Fault;

use crate::office::LARGE_PICTURE;
use crate::office::package::Package;
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;
use document::{Aside, Fragment, Role, Row, Style};

pub(super) fn read(package: &mut Package, reading: &mut Reading) -> Result<(), Fault> {
    if package.optional(Some("META-INF/manifest.xml"), reading)?.contains(":encryption-data") {
        return Err(Fault::Encrypted);
    }
    let (content, shared) =
        (package.xml("content.xml", reading)?, package.optional(Some("styles.xml"), reading)?);
    let (content, shared) = (xml::parse(&content)?, xml::parse(&shared)?);
    let body = content.child("body").and_then(|it| it.child("text")).ok_or(Fault::Unsupported)?;
    let mut text = Text {
        styles: styles(&[&shared]),
        package,
        reading,
        notes: Vec::new(),
        lists: Vec::new(),
        last_count: 0,
    };
    let written = text.reading.out.written();
    let (headers, footers) = (text.margins(&shared, "header")?, text.margins(&shared, "footer")?);
    text.styles = styles(&[&shared, &content]);
    headers.iter().for_each(|it| text.reading.out.insert(it));
    text.children(body, true)?;
    footers.iter().for_each(|it| text.reading.out.insert(it));
    for (number, note) in (1..).zip(&text.notes) {
        text.reading.out.begin(Role::Note(number));
        text.reading.out.insert(note);
        text.reading.out.begin(Role::Body);
    }
    let has_text = reading.out.written() > written;
    package.finish_page(None, has_text, reading)
}

/// By family and name.
type Styles<'a> = HashMap<(&'a str, &'a str), &'a Node<'a>>;

fn styles<'a>(parts: &[&'a Node<'a>]) -> Styles<'a> {
    let groups = parts.iter().flat_map(|it| it.all("styles").chain(it.all("automatic-styles")));
    let entry =
        |it: &'a Node<'a>| Some(((it.get("family").unwrap_or(it.name), it.get("name")?), it));
    groups.flat_map(|it| &it.children).filter(|it| !it.name.is_empty()).filter_map(entry).collect()
}

struct Text<'a, 'p> {
    styles: Styles<'a>,
    package: &'a mut Package<'p>,
    reading: &'a mut Reading,
    notes: Vec<Fragment>,
    /// The open lists, each with its style and its last number.
    lists: Vec<(Option<&'a Node<'a>>, i64)>,
    /// Where the last outermost list ended.
    last_count: i64,
}

impl<'a> Text<'a, '_> {
    fn margins(&mut self, shared: &'a Node<'a>, kind: &str) -> Result<Vec<Fragment>, Fault> {
        let pages = shared.all("master-styles").flat_map(|it| it.all("master-page"));
        let (mut texts, mut known) = (Vec::new(), HashSet::new());
        for margin in pages.flat_map(|it| &it.children).filter(|it| it.name.starts_with(kind)) {
            let text = self.apart(margin, margin.get("display") != Some("false"))?;
            texts.extend(known.insert(text.text().to_owned()).then_some(text));
        }
        Ok(texts)
    }

    /// From a node's style, or those that it is based on. They may form a ring.
    fn property(&self, node: &Node, group: &str, name: &str) -> Option<&'a str> {
        let family = if matches!(node.name, "p" | "h") { "paragraph" } else { "text" };
        let style = |name: Option<&str>| self.styles.get(&(family, name?)).copied();
        let first = style(node.get("style-name"));
        let chain = std::iter::successors(first, |it| style(it.get("parent-style-name")));
        chain.take(32).find_map(|it| it.child(group)?.get(name))
    }

    fn apart(&mut self, node: &'a Node<'a>, is_seen: bool) -> Result<Fragment, Fault> {
        let (outer, lists) = (self.reading.out.suspend(), std::mem::take(&mut self.lists));
        self.children(node, is_seen)?;
        self.lists = lists;
        Ok(self.reading.out.resume(outer))
    }

    fn children(&mut self, node: &'a Node<'a>, is_seen: bool) -> Result<(), Fault> {
        node.children.iter().try_for_each(|it| self.node(it, is_seen))
    }

    fn node(&mut self, node: &'a Node<'a>, is_seen: bool) -> Result<(), Fault> {
        match node.name {
            "" if is_seen => return self.reading.out.words(&node.raw, Style::PLAIN),
            "" => self.reading.out.hide(&node.raw),
            _ if !is_seen || self.is_hidden(node) => self.reading.out.hide(&node.text()),
            "binary-data" => {}
            "p" | "h" => {
                let breaks = |it: &Self, side| {
                    it.property(node, "paragraph-properties", side) == Some("page")
                };
                if breaks(self, "break-before") {
                    self.reading.out.break_page()?;
                }
                if node.name == "h" {
                    let level = node.number("outline-level").unwrap_or(1);
                    self.reading.out.begin(Role::Heading { level: level as usize, label: "" });
                }
                self.children(node, true)?;
                self.reading.out.begin(Role::Body);
                if self.lists.is_empty() {
                    self.reading.out.end_paragraph();
                } else {
                    self.reading.out.end_line();
                }
                if breaks(self, "break-after") {
                    self.reading.out.break_page()?;
                }
            }
            "s" => self.reading.out.exact(
                &" ".repeat(node.number("c").unwrap_or(1).clamp(1, 80) as usize),
                Style::PLAIN,
            )?,
            "tab" => self.reading.out.exact("\t", Style::PLAIN)?,
            "line-break" => self.reading.out.break_line(),
            "list" => self.list(node)?,
            "table" => self.table(node)?,
            "note" | "annotation" => {
                let outer = self.reading.out.suspend();
                if let Some(author) = node.child("creator") {
                    self.reading.out.mark(Aside::Comment { by: Some(&author.text()), on: None })?;
                }
                let mut blocks =
                    node.children.iter().filter(|it| matches!(it.name, "note-body" | "p" | "list"));
                blocks.try_for_each(|it| self.node(it, true))?;
                self.notes.push(self.reading.out.resume(outer));
                self.reading.out.note_reference(self.notes.len())?;
            }
            "text-box" => {
                let text = self.apart(node, true)?;
                self.reading.out.insert(&text);
            }
            "frame" => self.frame(node)?,
            _ => self.children(node, true)?,
        }
        Ok(())
    }

    fn is_hidden(&self, node: &Node) -> bool {
        match node.name {
            "tracked-changes" | "title" | "desc" | "script" | "forms" => true,
            "hidden-text" => node.get("is-hidden") != Some("false"),
            "p" | "h" if node.all("hidden-paragraph").any(|it| is_true(it.get("is-hidden"))) => {
                true
            }
            "p" | "h" | "span" | "a" => {
                let points = self.property(node, "text-properties", "font-size");
                let points = points.and_then(|it| it.strip_suffix("pt")?.parse::<f32>().ok());
                self.property(node, "text-properties", "display") == Some("none")
                    || points.is_some_and(|it| it < 2.0)
            }
            "section" if node.get("display") == Some("condition") => is_true(node.get("is-hidden")),
            // An index's source is the pattern of its entries.
            name => node.get("display") == Some("none") || name.ends_with("-source"),
        }
    }

    fn frame(&mut self, frame: &'a Node<'a>) -> Result<(), Fault> {
        let part = |name| Some(frame.child(name)?.label("href")).filter(|it| !it.is_empty());
        let side = |name| {
            let units = [("cm", 1.0), ("mm", 0.1), ("in", 2.54), ("pt", 0.035)];
            let length =
                |(unit, cm)| Some(frame.get(name)?.strip_suffix(unit)?.parse::<f64>().ok()? * cm);
            units.into_iter().find_map(length).unwrap_or(0.0)
        };
        if let Some(folder) = part("object") {
            let xml =
                self.package.optional(Some(&format!("{folder}/content.xml")), self.reading)?;
            let object = xml::parse(&xml)?;
            match object.find("annotation").filter(|_| object.name == "math") {
                Some(formula) => self.reading.out.words(&formula.text(), Style::PLAIN)?,
                None => self.reading.out.skip(None, Fault::Unsupported),
            }
        } else if let Some(part) = part("object-ole") {
            self.package.embedded.push(part);
        } else if let Some(part) = part("image").filter(|it| self.package.has(it)) {
            self.package.pictures.push((part, side("width") * side("height") > LARGE_PICTURE));
        }
        frame
            .children
            .iter()
            .filter(|it| !it.name.is_empty())
            .try_for_each(|it| self.node(it, true))
    }

    fn list(&mut self, list: &'a Node<'a>) -> Result<(), Fault> {
        let own =
            list.get("style-name").and_then(|it| self.styles.get(&("list-style", it)).copied());
        let (style, depth) = (own.or(self.lists.last().and_then(|it| it.0)), self.lists.len());
        let level = |depth: usize| {
            let mut levels = style?.all("list-level-style-number");
            levels.find(|it| it.number("level") == Some(depth as i64 + 1))
        };
        let goes_on =
            is_true(list.get("continue-numbering")) || list.get("continue-list").is_some();
        let start = level(depth).and_then(|it| it.number("start-value")).unwrap_or(1);
        self.lists.push((style, if goes_on && depth == 0 { self.last_count } else { start - 1 }));
        for item in &list.children {
            if item.name == "list-item" {
                let is_wrapper = item.children.iter().all(|it| matches!(it.name, "" | "list"));
                let step = i64::from(!is_wrapper || self.lists[depth].1 < start);
                self.lists[depth].1 =
                    item.number("start-value").unwrap_or(self.lists[depth].1 + step);
                let label = level(depth).map_or("-".into(), |own| {
                    let shown = own.number("display-levels").unwrap_or(1).clamp(1, 10) as usize;
                    let numbers = ((depth + 1).saturating_sub(shown)..=depth).filter_map(|at| {
                        let format = level(at)?.get("num-format").filter(|it| !it.is_empty())?;
                        Some(crate::numeral::numeral(self.lists[at].1, format))
                    });
                    let numbers = Vec::from_iter(numbers).join(".");
                    own.label("num-prefix") + &numbers + &own.label("num-suffix")
                });
                self.reading
                    .out
                    .begin(Role::Item { depth, label: &String::from_iter(label.chars().take(64)) });
            }
            self.children(item, true)?;
        }
        if let (Some((_, count)), 0) = (self.lists.pop(), depth) {
            self.last_count = count;
            self.reading.out.end_paragraph();
        }
        Ok(())
    }

    fn table(&mut self, table: &'a Node<'a>) -> Result<(), Fault> {
        let mut rows = Vec::new();
        self.rows(table, &mut rows)?;
        self.reading.out.table(rows)
    }

    fn rows(&mut self, group: &'a Node<'a>, rows: &mut Vec<Row>) -> Result<(), Fault> {
        let times = |node: &Node, name| node.number(name).unwrap_or(1).max(1) as usize;
        for node in &group.children {
            if node.name != "table-row" {
                self.rows(node, rows)?;
                continue;
            }
            let (mut row, mut column) = (Row::new(), 0);
            for cell in node.children.iter().filter(|it| it.name.ends_with("table-cell")) {
                let is_seen = cell.name == "table-cell"
                    && node.get("visibility").is_none_or(|it| it == "visible");
                let (text, count) =
                    (self.apart(cell, is_seen)?, times(cell, "number-columns-repeated"));
                if !text.is_empty() {
                    self.reading.out.spend((count - 1) * (text.text().len() + 2))?;
                    row.extend((column..column + count).map(|it| (it, text.clone())));
                }
                column += count;
            }
            let count = if row.is_empty() { 1 } else { times(node, "number-rows-repeated") };
            self.reading
                .out
                .spend((count - 1) * row.iter().map(|it| it.1.text().len() + 2).sum::<usize>())?;
            rows.extend(std::iter::repeat_n(row, count));
        }
        Ok(())
    }
}
