//! DrawingML: the shapes, tables, charts and diagrams of slides, sheets and Word's pages.

use std::collections::BTreeMap;

use ipc::document::Fault;

use super::LARGE_PICTURE;
use super::package::{Links, Package};
use super::xml::{self, Node, is_true};
use crate::document::flow::{self, Flow, Row};

const UNITS_IN_CM: f64 = 360_000.0;

pub(super) struct Drawing<'a, 'p, 'r> {
    pub(super) links: &'a Links,
    pub(super) package: &'a mut Package<'p>,
    pub(super) flow: &'a mut Flow<'r>,
}

pub(super) fn hide(node: &Node, flow: &mut Flow) {
    let texts = node.below().filter(|it| matches!(it.name, "t" | "delText"));
    texts.for_each(|it| flow.reading.hide(&it.text()));
}

/// The kind of a slide's placeholder.
pub(super) fn role<'a>(shape: &'a Node) -> Option<&'a str> {
    shape.child("nvSpPr")?.find("ph")?.get("type")
}

pub(super) fn is_title(shape: &Node) -> bool {
    matches!(role(shape), Some("title" | "ctrTitle"))
}

impl Drawing<'_, '_, '_> {
    pub(super) fn read(&mut self, node: &Node) -> Result<(), Fault> {
        let own = node.children.iter().find(|it| it.name.starts_with("nv"));
        if own.and_then(|it| it.child("cNvPr")).is_some_and(|it| is_true(it.get("hidden"))) {
            hide(node, self.flow);
            return Ok(());
        }
        let linked = || self.links.by_id(node.link());
        match node.name {
            "AlternateContent" => node.choice().map_or(Ok(()), |it| self.read(it))?,
            "sp" if is_title(node) => {
                self.flow.mark(flow::heading(1));
                self.children(node)?;
                self.flow.mark(String::new());
            }
            "txBody" => {
                self.flow.end(2);
                body(node, self.flow)?;
                self.flow.end(2);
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
                let xml = self.package.optional(linked(), self.flow.reading)?;
                chart(&xml::parse(&xml)?, self.flow)?;
            }
            "relIds" => {
                let xml =
                    self.package.optional(self.links.by_id(node.get("dm")), self.flow.reading)?;
                self.flow.end(2);
                for point in xml::parse(&xml)?.below().filter(|it| it.name == "pt") {
                    point.all("t").try_for_each(|it| body(it, self.flow))?;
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
                    hide(cell, self.flow);
                    continue;
                }
                let outer = self.flow.suspend();
                self.children(cell)?;
                flow::put(&mut row, column, self.flow.resume(outer));
            }
            rows.push(row);
        }
        self.flow.table(&rows, false)
    }
}

fn body(body: &Node, flow: &mut Flow) -> Result<(), Fault> {
    for paragraph in body.all("p") {
        for run in &paragraph.children {
            let is_unseen = run.child("rPr").is_some_and(|it| {
                let is_clear = it.child("solidFill").and_then(|it| it.find("alpha")?.number("val"));
                it.number("sz").is_some_and(|size| size < 200)
                    || is_clear == Some(0)
                    || it.child("noFill").is_some() && it.child("ln").is_none()
            });
            match run.name {
                "br" => flow.break_line(),
                _ if is_unseen => hide(run, flow),
                _ => run
                    .below()
                    .filter(|it| it.name == "t")
                    .try_for_each(|it| flow.exact(&it.text()))?,
            }
        }
        flow.end(1);
    }
    Ok(())
}

/// Its titles, and the values that it plots, with a column for each series.
fn chart(chart: &Node, flow: &mut Flow) -> Result<(), Fault> {
    flow.end(2);
    for title in chart.below().filter(|it| it.name == "title") {
        title.find("rich").map_or(Ok(()), |it| body(it, flow))?;
    }
    let mut rows = BTreeMap::<i64, BTreeMap<usize, String>>::new();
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
                let value = point.text();
                flow.spend(value.trim().len().min(1))?;
                rows.entry(at).or_default().entry(column).or_insert(value.trim().into());
            }
        }
    }
    flow.table(&Vec::from_iter(rows.into_values().map(Row::from_iter)), false)
}
