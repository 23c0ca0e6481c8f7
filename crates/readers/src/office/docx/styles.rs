//! Word's styles, and what each inherits.

use std::collections::HashMap;

use super::formats::ParagraphFormat;
use super::{paint, table};
use crate::office::theme::{Fill, Theme};
use crate::office::word::RunFormat;
use crate::office::xml::{Node, is_true};

/// Word itself holds about four thousand.
const MAX_STYLES: usize = 50_000;
/// Styles may be based on each other in a ring.
const MAX_CHAIN: usize = 32;
/// The regions of a table that a style can format, from the weakest.
pub(super) const REGIONS: [&str; 13] = [
    "wholeTable",
    "band1Vert",
    "band2Vert",
    "band1Horz",
    "band2Horz",
    "firstCol",
    "lastCol",
    "firstRow",
    "lastRow",
    "nwCell",
    "neCell",
    "swCell",
    "seCell",
];

/// A style with all that it is based on, or what a table's style says of one region.
#[derive(Clone, Copy, Default)]
pub(super) struct Style<'a> {
    pub(super) id: Option<&'a str>,
    /// From a name such as `heading 2`.
    pub(super) heading: Option<usize>,
    pub(super) run: RunFormat<'a>,
    pub(super) paragraph: ParagraphFormat<'a>,
    /// Of a table's cells.
    pub(super) shading: Option<Fill>,
    /// Above and below the text of a table's cells.
    pub(super) padding: Option<f32>,
    /// The rows and the columns in a band of a table.
    pub(super) band_rows: Option<usize>,
    pub(super) band_columns: Option<usize>,
}

impl<'a> Style<'a> {
    fn of(node: &'a Node<'a>, theme: &Theme) -> Self {
        let name = node.value("name").unwrap_or_default().to_lowercase();
        let shading = node.at(&["tcPr", "shd"]).or(node.at(&["tblPr", "shd"]));
        let band = |name| node.child("tblPr")?.value(name)?.parse().ok();
        Self {
            id: node.get("styleId"),
            heading: name.strip_prefix("heading ").and_then(|level| level.parse().ok()),
            run: RunFormat::of(node, theme),
            paragraph: ParagraphFormat::of(node, theme),
            shading: shading.map(|shading| paint::shading(shading, theme)),
            padding: table::padding(node, "tcPr").or(table::padding(node, "tblPr")),
            band_rows: band("tblStyleRowBandSize"),
            band_columns: band("tblStyleColBandSize"),
        }
    }

    pub(super) fn or(self, weaker: Self) -> Self {
        Self {
            run: self.run.or(weaker.run),
            paragraph: self.paragraph.or(weaker.paragraph),
            shading: self.shading.or(weaker.shading),
            padding: self.padding.or(weaker.padding),
            band_rows: self.band_rows.or(weaker.band_rows),
            band_columns: self.band_columns.or(weaker.band_columns),
            ..self
        }
    }
}

pub(super) struct Styles<'a> {
    /// By a style's id, and a region's name or else nothing.
    own: HashMap<(&'a str, Option<&'a str>), Style<'a>>,
    parents: HashMap<&'a str, &'a str>,
    /// By type, the style of whatever names none.
    usual: HashMap<&'a str, &'a str>,
    pub(super) defaults: Style<'a>,
}

impl<'a> Styles<'a> {
    pub(super) fn new(root: &'a Node<'a>, theme: &Theme) -> Self {
        let default = |name| {
            root.at(&["docDefaults", name]).map(|node| Style::of(node, theme)).unwrap_or_default()
        };
        let mut styles = Self {
            own: HashMap::new(),
            parents: HashMap::new(),
            usual: HashMap::new(),
            defaults: default("rPrDefault").or(default("pPrDefault")),
        };
        for node in root.all("style").take(MAX_STYLES) {
            let Some(id) = node.get("styleId") else { continue };
            styles.own.insert((id, None), Style::of(node, theme));
            for region in node.all("tblStylePr").take(REGIONS.len()) {
                styles.own.insert((id, region.get("type").or(Some(""))), Style::of(region, theme));
            }
            styles.parents.extend(node.value("basedOn").map(|parent| (id, parent)));
            if is_true(node.get("default")) {
                styles.usual.insert(node.get("type").unwrap_or("paragraph"), id);
            }
        }
        styles
    }

    /// The style with this id, or else the usual one of its type.
    pub(super) fn get(&self, kind: &str, id: Option<&str>, region: Option<&'a str>) -> Style<'a> {
        let known = id.and_then(|id| self.own.get(&(id, None))?.id);
        let first = known.or_else(|| self.usual.get(kind).copied());
        let chain =
            std::iter::successors(first, |id| self.parents.get(id).copied()).take(MAX_CHAIN);
        chain
            .filter_map(|id| self.own.get(&(id, region)).copied())
            .reduce(Style::or)
            .unwrap_or_default()
    }
}
