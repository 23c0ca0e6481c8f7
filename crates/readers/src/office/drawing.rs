//! DrawingML: the shapes, tables, charts and diagrams of slides, sheets and Word's pages.

use std::collections::BTreeMap;

use document::Fault;

use super::LARGE_PICTURE;
use super::package::{Links, Package};
use super::xml::{self, Node, is_true};
use document::{Fragment, Role, Row, Style};

use crate::reading::Reading;

const UNITS_IN_CM: f64 = 360_000.0;

pub(super) struct Drawing<'a, 'p> {
    pub(super) links: &'a Links,
    pub(super) package: &'a mut Package<'p>,
    pub(super) reading: &'a mut Reading,
}

pub(super) fn hide(node: &Node, reading: &mut Reading) {
    let texts = node.below().filter(|it| matches!(it.name, "t" | "delText"));
    texts.for_each(|it| reading.out.hide(&it.text()));
}

/// The kind of a slide's placeholder.
pub(super) fn role<'a>(shape: &'a Node) -> Option<&'a str> {
    shape.child("nvSpPr")?.find("ph")?.get("type")
}

pub(super) fn is_title(shape: &Node) -> bool {
    matches!(role(shape), Some("title" | "ctrTitle"))
}

impl Drawing<'_, '_> {
    pub(super) fn read(&mut self, node: &Node) -> Result<(), Fault> {
        let own = node.children.iter().find(|it| it.name.starts_with("nv"));
        if own.and_then(|it| it.child("cNvPr")).is_some_and(|it| is_true(it.get("hidden"))) {
            hide(node, self.reading);
            return Ok(());
        }
        let linked = || self.links.by_id(node.link());
        match node.name {
            "AlternateContent" => node.choice().map_or(Ok(()), |it| self.read(it))?,
            "sp" if is_title(node) => {
                self.reading.out.begin(Role::Heading { level: 1, label: "" });
                self.children(node)?;
                self.reading.out.begin(Role::Body);
            }
            "txBody" => {
                self.reading.out.end_paragraph();
                body(node, self.reading)?;
                self.reading.out.end_paragraph();
            }
            "tbl" => self.table(node)?,
            "pic" => {
                let size = node.child("spPr").and_then(|it| it.child("xfrm")?.child("ext"));
                let side =
                    |name| size.and_then(|it| it.number(name)).unwrap_or(0) as f64 / UNITS_IN_CM;
                let part = self.links.by_id(node.find("blip").and_then(Node::link));
                let is_large = side("cx") * side("cy") > LARGE_PICTURE;
                self.package.pictures.extend(part.map(|it| (it.into(), is_large)));
            }
            "oleObj" => self.package.embedded.extend(linked().map(Into::into)),
            "chart" => {
                let xml = self.package.optional(linked(), self.reading)?;
                chart(&xml::parse(&xml)?, self.reading)?;
            }
            "relIds" => {
                let xml = self.package.optional(self.links.by_id(node.get("dm")), self.reading)?;
                self.reading.out.end_paragraph();
                for point in xml::parse(&xml)?.below().filter(|it| it.name == "pt") {
                    point.all("t").try_for_each(|it| body(it, self.reading))?;
                }
            }
            _ => self.children(node)?,
        }
        Ok(())
    }

    fn children(&mut self, node: &Node) -> Result<(), Fault> {
        node.children.iter().try_for_each(|it| self.read(it))
    }

    fn table(&mut self, table: &Node) -> Result<(), Fault> {
        let mut rows = Vec::new();
        for cells in table.all("tr") {
            let mut row = Row::new();
            for (column, cell) in cells.all("tc").enumerate() {
                if is_true(cell.get("hMerge")) || is_true(cell.get("vMerge")) {
                    hide(cell, self.reading);
                    continue;
                }
                let outer = self.reading.out.suspend();
                self.children(cell)?;
                row.push((column, self.reading.out.resume(outer)));
            }
            rows.push(row);
        }
        self.reading.out.table(rows)
    }
}

fn body(body: &Node, reading: &mut Reading) -> Result<(), Fault> {
    for paragraph in body.all("p") {
        for run in &paragraph.children {
            let is_unseen = run.child("rPr").is_some_and(|it| {
                let is_clear = it.child("solidFill").and_then(|it| it.find("alpha")?.number("val"));
                it.number("sz").is_some_and(|size| size < 200)
                    || is_clear == Some(0)
                    || it.child("noFill").is_some() && it.child("ln").is_none()
            });
            match run.name {
                "br" => reading.out.break_line(),
                _ if is_unseen => hide(run, reading),
                _ => run
                    .below()
                    .filter(|it| it.name == "t")
                    .try_for_each(|it| reading.out.exact(&it.text(), Style::PLAIN))?,
            }
        }
        reading.out.end_line();
    }
    Ok(())
}

/// Its titles, and the values that it plots, with a column for each series.
fn chart(chart: &Node, reading: &mut Reading) -> Result<(), Fault> {
    reading.out.end_paragraph();
    for title in chart.below().filter(|it| it.name == "title") {
        title.find("rich").map_or(Ok(()), |it| body(it, reading))?;
    }
    let mut rows = BTreeMap::<i64, BTreeMap<usize, Fragment>>::new();
    for (index, series) in chart.below().filter(|it| it.name == "ser").enumerate() {
        for part in &series.children {
            let column = match part.name {
                "cat" => 0,
                "xVal" => 2 * index + 1,
                "tx" | "val" | "yVal" => 2 * index + 2,
                _ => continue,
            };
            for point in part.below().filter(|it| it.name == "pt") {
                let at = if part.name == "tx" { -1 } else { point.number("idx").unwrap_or(0) };
                let around = reading.out.suspend();
                reading.out.exact(&point.text(), Style::PLAIN)?;
                rows.entry(at).or_default().entry(column).or_insert(reading.out.resume(around));
            }
        }
    }
    reading.out.table(rows.into_values().map(Row::from_iter).collect())
}
