//! A chart: its titles, a table of the values that it plots, and the text boxes on it.

use std::collections::BTreeMap;

use document::{Fault, Role, Row, Style};

use super::pen::Pen;
use super::series::{self, Column};
use super::shades::Shades;
use super::text::{Context, Source, Text};
use super::{Drawing, hide};
use crate::office::theme::Theme;
use crate::office::xml::{self, Node, is_true};

pub(super) fn write(part: &str, context: Context, pen: &mut Pen) -> Result<(), Fault> {
    let xml = pen.package.optional(Some(part), pen.reading)?;
    let space = xml::parse(&xml)?;
    if !pen.is_in_view() {
        hide(&space, pen.reading);
        space
            .below()
            .filter(|node| node.name == "v")
            .for_each(|value| pen.reading.out.hide(&value.text()));
        return Ok(());
    }
    let links = &pen.package.links(part, pen.reading)?;
    let own_theme = pen.package.optional(links.by_type("themeOverride"), pen.reading)?;
    let own_theme = xml::parse(&own_theme)?;
    let theme = if own_theme.child("clrScheme").is_some() {
        &Theme::parse(&own_theme)
    } else {
        context.theme
    };
    let theme = &space.child("clrMapOvr").map_or_else(|| theme.clone(), |map| theme.mapped(map));
    let chart = Chart { space: &space, context: Context { links, theme, ..context } };

    for title in shown(&space).filter(|node| node.name == "title") {
        chart.title(title, pen)?;
    }
    chart.values(pen)?;
    // A chart's own shapes cannot hold another chart, so their links are not followed.
    let boxes = pen.package.optional(links.by_type("chartUserShapes"), pen.reading)?;
    Drawing { links: &Default::default(), package: pen.package, reading: pen.reading }
        .read(&xml::parse(&boxes)?)
}

/// The nodes below this one, but for those in extensions, where series that are filtered out lie.
pub(super) fn shown<'a>(node: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    let mut waiting = vec![node];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(node.children.iter().rev().filter(|child| child.name != "extLst"));
        Some(node)
    })
}

struct Chart<'a> {
    space: &'a Node<'a>,
    context: Context<'a>,
}

impl<'a> Chart<'a> {
    fn title(&self, title: &'a Node, pen: &mut Pen) -> Result<(), Fault> {
        if let Some(rich) = title.at(&["tx", "rich"]) {
            return pen.text(&self.text(rich, [self.fill(self.space), self.fill(title)]));
        }
        if let Some(cached) = title.child("tx").and_then(|text| text.find("v")) {
            pen.put(&cached.text(), Style::PLAIN)?;
            pen.reading.out.end_line();
        }
        Ok(())
    }

    /// The fill of a part of the chart. The chart's style decides what is not stated.
    fn fill(&self, part: &Node) -> Shades {
        let usual = if part.name == "title" { Shades::CLEAR } else { Shades::UNKNOWN };
        self.context.theme.shape_fill(part).map_or(usual, Shades::from)
    }

    fn text(&self, rich: &'a Node, backing: [Shades; 2]) -> Text<'a> {
        let inherited = self.space.at(&["txPr", "p", "pPr"]).map(Source::Paragraph);

        let mut text = Text::parse(rich, inherited.as_slice(), self.context);
        text.backing = backing.into();
        text
    }

    fn values(&self, pen: &mut Pen) -> Result<(), Fault> {
        let is_from_1904 = self
            .space
            .child("date1904")
            .is_some_and(|flag| flag.get("val").is_none() || is_true(flag.get("val")));
        // The row of the names comes before those of the points.
        let mut rows: BTreeMap<Option<i64>, Row> = BTreeMap::new();
        for (index, Column { name, values, labels }) in
            series::columns(self.space, is_from_1904).into_iter().enumerate()
        {
            rows.entry(None)
                .or_default()
                .push((index, pen.apart(|pen| pen.put(&name, Style::PLAIN))?));
            for (point, value) in values {
                let cell = pen.apart(|pen| {
                    pen.put(&value, Style::PLAIN)?;
                    pen.reading.out.end_line();
                    let label =
                        labels.get(&point).map(|rich| self.text(rich, [Shades::UNKNOWN; 2]));
                    label.map_or(Ok(()), |label| pen.one_line(&without_fields(label), Role::Body))
                })?;
                rows.entry(Some(point)).or_default().push((index, cell));
            }
        }
        pen.reading.out.table(rows.into_values().collect())
    }
}

/// A label's fields hold only their names, such as `[VALUE]`.
fn without_fields(mut label: Text) -> Text {
    for run in label.runs_mut().filter(|run| run.is_field) {
        run.text = "".into();
    }
    label
}
