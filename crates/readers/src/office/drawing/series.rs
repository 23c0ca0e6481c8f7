//! The values of a chart's series, as they show.

use std::collections::{BTreeMap, HashMap};

use ssfmt::DateSystem;

use super::chart::shown;
use crate::number_format::NumberFormat;
use crate::office::xml::{Node, is_true};

/// Categories, or one kind of value of one series.
#[derive(Default)]
pub(super) struct Column<'a> {
    pub(super) name: String,
    /// By the index of their point.
    pub(super) values: BTreeMap<i64, String>,
    /// The labels that the author typed at points.
    pub(super) labels: HashMap<i64, &'a Node<'a>>,
}

/// The columns of all series. Categories stand only before the first series that has them.
pub(super) fn columns<'a>(space: &'a Node<'a>, is_from_1904: bool) -> Vec<Column<'a>> {
    let dates = if is_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let mut data: HashMap<_, _> = space
        .child("chartData")
        .into_iter()
        .flat_map(|all| all.all("data"))
        .map(|data| (data.get("id"), data))
        .collect();
    let (mut columns, mut last_categories) = (Vec::new(), Vec::new());
    for series in shown(space)
        .filter(|node| matches!(node.name, "ser" | "series") && !is_true(node.get("hidden")))
    {
        // The newer kinds of chart keep their values apart from their series.
        let holder =
            series.child("dataId").and_then(|id| data.remove(&id.get("val"))).unwrap_or(series);
        let names =
            series.child("tx").into_iter().flat_map(Node::below).filter(|node| node.name == "v");
        let mut name = names.map(Node::text).collect::<Vec<_>>().join(" ");
        for part in holder.elements() {
            match part.name {
                "cat" | "xVal" | "strDim" => {
                    let categories = levels(part, None, dates);
                    if categories != last_categories {
                        columns.extend(
                            categories
                                .iter()
                                .cloned()
                                .map(|values| Column { values, ..Column::default() }),
                        );
                        last_categories = categories;
                    }
                }
                "val" | "yVal" | "bubbleSize" | "numDim" => {
                    let is_size = part.name == "bubbleSize";
                    for values in levels(part, label_format(series).filter(|_| !is_size), dates) {
                        let labels = if is_size { HashMap::new() } else { labels(series) };
                        columns.push(Column { name: std::mem::take(&mut name), values, labels });
                    }
                }
                _ => {}
            }
        }
    }
    columns
}

/// The format of a series' labels, if they show its values in one of their own.
fn label_format(series: &Node) -> Option<String> {
    let labels = series.child("dLbls").filter(|labels| is_true(labels.value("showVal")))?;
    let format = labels.child("numFmt").filter(|format| !is_true(format.get("sourceLinked")))?;
    // Where a label shows a share as well, the format is that of the share.
    (!is_true(labels.value("showPercent"))).then(|| format.label("formatCode"))
}

fn labels<'a>(series: &'a Node) -> HashMap<i64, &'a Node<'a>> {
    let labels = series.child("dLbls").into_iter().flat_map(|labels| labels.all("dLbl"));
    labels
        .filter_map(|label| Some((label.child("idx")?.number("val")?, label.at(&["tx", "rich"])?)))
        .collect()
}

/// The cached values of each level, the outermost first.
fn levels(
    part: &Node,
    label_format: Option<String>,
    dates: DateSystem,
) -> Vec<BTreeMap<i64, String>> {
    let caches = shown(part).filter(|node| node.child("pt").is_some());
    let mut levels: Vec<_> = caches
        .map(|cache| values(cache, part.name == "numDim", label_format.as_deref(), dates))
        .collect();
    levels.reverse();
    levels
}

fn values(
    cache: &Node,
    is_numeric: bool,
    label_format: Option<&str>,
    dates: DateSystem,
) -> BTreeMap<i64, String> {
    let is_numeric = is_numeric || cache.name.starts_with("num");
    let code = cache
        .child("formatCode")
        .map_or_else(|| cache.label("formatCode"), |code| code.text().into());
    let format = NumberFormat::new(label_format.unwrap_or(&code));
    let count = cache.child("ptCount").and_then(|count| count.number("val")).unwrap_or(i64::MAX);
    let value = |point: &Node| {
        let text = point.child("v").unwrap_or(point).text();
        let number =
            text.trim().parse::<f64>().ok().filter(|number| is_numeric && number.is_finite());
        let Some(number) = number else { return text.into_owned() };
        let own = point.get("formatCode").filter(|_| label_format.is_none());
        let own = own.map(|_| NumberFormat::new(&point.label("formatCode")));
        plotted(number, own.as_ref().unwrap_or(&format), dates)
    };
    let points = cache.all("pt").map(|point| (point.number("idx").unwrap_or(0), point));
    points.filter(|(index, _)| *index < count).map(|(index, point)| (index, value(point))).collect()
}

/// A point's value in its format. It is plotted even if that shows nothing.
pub(in crate::office) fn plotted(number: f64, format: &NumberFormat, dates: DateSystem) -> String {
    let shown = format.number(number, dates);
    if shown.has_value { shown.text } else { NumberFormat::default().number(number, dates).text }
}
