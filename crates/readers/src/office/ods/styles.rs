//! The styles of cells, numbered as the cells call for them.

use std::collections::HashMap;
use std::rc::Rc;

use document::Fault;
use ssfmt::DateSystem;

use super::formats;
use super::value::Kind;
use crate::number_format::NumberFormat;
use crate::office::odt::look::Appearance;
use crate::office::odt::styles::{Rank, Style, Styles, length};
use crate::office::theme::Fill;
use crate::office::workbook::Book;
use crate::office::workbook::alignment::{Alignment, Overflow, Side};
use crate::office::workbook::styles::{CellStyle, Font, MAX_STYLES, Overlay};
use crate::office::xml::{Node, is_true};

const FAMILY: &str = "table-cell";
/// Of the cells that name none.
const DEFAULT: &str = "Default";

pub(super) struct Looks<'a> {
    pub(super) styles: &'a Styles<'a>,
    pub(super) book: Book,
    /// By a style's name, the kind of value, and whether the table is protected.
    numbers: HashMap<(String, Kind, bool), u32>,
    /// By number, each with the element of its style.
    appearances: Vec<(Appearance<'a>, Option<&'a Node<'a>>)>,
    /// The name of each style, by the one that people see.
    names: HashMap<String, &'a str>,
}

impl<'a> Looks<'a> {
    /// `shared` is the root of `styles.xml`.
    pub(super) fn new(styles: &'a Styles<'a>, shared: &'a Node<'a>) -> Self {
        let named = shared.all("styles").flat_map(Node::elements);
        Self {
            styles,
            book: Book { styles: Default::default(), dates: DateSystem::Date1900 },
            numbers: HashMap::new(),
            appearances: Vec::new(),
            names: named
                .filter_map(|style| Some((style.label("display-name"), style.get("name")?)))
                .collect(),
        }
    }

    pub(super) fn of_blank(&mut self, name: Option<&str>) -> Result<u32, Fault> {
        self.of_cell(name, Kind::Plain, false)
    }

    pub(super) fn of_cell(
        &mut self,
        name: Option<&str>,
        kind: Kind,
        is_protected: bool,
    ) -> Result<u32, Fault> {
        // The first stands for the cells that are not listed.
        if self.numbers.is_empty() {
            self.add((DEFAULT.into(), Kind::Plain, false))?;
        }
        let key = (name.unwrap_or(DEFAULT).to_owned(), kind, is_protected);
        self.numbers.get(&key).copied().map_or_else(|| self.add(key), Ok)
    }

    fn add(&mut self, key: (String, Kind, bool)) -> Result<u32, Fault> {
        let (number, (name, kind, is_protected)) = (self.appearances.len(), &key);
        if number == MAX_STYLES {
            return Err(Fault::TooLarge);
        }
        let style = self.styles.named(Some(name), FAMILY);
        let appearance = Appearance::default().in_shape(&style);
        let code = if *is_protected && style.get("cell-protect") == Some("hidden-and-protected") {
            ";;;".into()
        } else {
            formats::of_style(&style, self.styles).unwrap_or_else(|| formats::usual(kind))
        };
        self.book.styles.of_cells.push(CellStyle {
            font: self.font(appearance),
            fill: style.fill().unwrap_or(Fill::None),
            format: Rc::new(NumberFormat::new(&code)),
            alignment: alignment(&style),
            is_tick_box: false,
        });
        self.appearances.push((appearance, self.styles.find(FAMILY, name)));
        self.numbers.insert(key, number as u32);
        Ok(number as u32)
    }

    pub(super) fn appearance(&self, style: u32) -> Appearance<'a> {
        self.appearances.get(style as usize).map(|(own, _)| *own).unwrap_or_default()
    }

    pub(super) fn element(&self, style: u32) -> Option<&'a Node<'a>> {
        self.appearances.get(style as usize)?.1
    }

    pub(super) fn font(&self, appearance: Appearance) -> Font {
        let look = appearance.look();
        let colour = if let Some(Fill::Solid(colour)) = look.ink { Some(colour) } else { None };
        let font = Font { colour, style: look.style, ..Font::default() };
        font.named(appearance.font(self.styles)).sized(Some(look.size.into()))
    }

    /// What a style changes when a condition applies it.
    pub(super) fn overlay(&self, name: &str) -> Overlay {
        let name = self.names.get(name).filter(|_| !name.is_empty()).unwrap_or(&name);
        let style = self.styles.named(Some(name), FAMILY);
        let states = |property| {
            let mut levels = style.levels("text-properties");
            levels.any(|(rank, own)| rank != Rank::Default && own.get(property).is_some())
        };
        let font = self.font(Appearance::default().in_shape(&style));
        Overlay {
            ink: (states("color") || states("use-window-font-color")).then_some(font.colour),
            fill: style.fill(),
            format: formats::of_style(&style, self.styles).map(|code| NumberFormat::new(&code)),
            is_struck: states("text-line-through-style").then_some(font.style.is_struck),
            size: states("font-size").then_some(font.size),
        }
    }
}

fn alignment(style: &Style) -> Alignment {
    let of_paragraph =
        |name| style.levels("paragraph-properties").find_map(|(_, own)| own.get(name));
    let stated =
        of_paragraph("text-align").filter(|_| style.get("text-align-source") != Some("value-type"));
    let across = stated.map(|side| match side {
        "center" => Side::Middle,
        "end" | "right" => Side::End,
        _ => Side::Start,
    });
    let indent = of_paragraph("margin-left").and_then(length);
    let is_indented = matches!(across, Some(Side::Start | Side::End));
    Alignment {
        across,
        down: match style.get("vertical-align") {
            Some("top") => Side::Start,
            Some("middle") => Side::Middle,
            _ => Side::End,
        },
        indent: indent.filter(|_| is_indented).map_or(0.0, |indent| indent.max(0.0).into()),
        overflow: match style.get("wrap-option") {
            _ if is_true(style.get("repeat-content")) => Overflow::Repeats,
            Some("wrap") => Overflow::Wraps,
            _ if stated == Some("justify") => Overflow::Wraps,
            _ if is_true(style.get("shrink-to-fit")) => Overflow::Shrinks,
            _ => Overflow::Spills,
        },
        is_turned: style.get("rotation-angle").is_some_and(|angle| angle != "0")
            || style.get("direction") == Some("ttb"),
    }
}
