//! The fill and the colour of text that a table's style gives to each cell.

use super::shades::Shades;
use crate::office::theme::Theme;
use crate::office::xml::{self, Node, is_true};

/// "Medium Style 2 - Accent 1". New tables have it, and many programs name it without defining it.
const USUAL_ID: &str = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}";
/// "No Style, No Grid" and "No Style, Table Grid".
const BARE_IDS: [&str; 2] =
    ["{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}"];

/// The parts of a style, each of which overrides those before it.
const PARTS: [&str; 13] = [
    "wholeTbl", "band1H", "band2H", "band1V", "band2V", "lastCol", "firstCol", "lastRow",
    "firstRow", "seCell", "swCell", "neCell", "nwCell",
];

#[derive(Clone, Copy, Default)]
struct Part {
    fill: Option<Shades>,
    ink: Option<Shades>,
}

/// What a style gives to one cell.
pub(super) struct Styled {
    pub(super) fill: Shades,
    pub(super) ink: Option<Shades>,
}

/// Which of its columns, or of its rows, a table sets apart.
#[derive(Clone, Copy)]
struct Accents {
    has_first: bool,
    has_last: bool,
    has_bands: bool,
}

/// What a column or a row is under those.
struct Line {
    is_first: bool,
    is_last: bool,
    /// 0 or 1.
    band: Option<usize>,
}

impl Accents {
    fn line(self, index: usize, count: usize) -> Line {
        let (is_first, is_last) =
            (self.has_first && index == 0, self.has_last && index + 1 == count);
        let is_banded = self.has_bands && !is_first && !is_last;
        Line {
            is_first,
            is_last,
            band: is_banded.then_some((index + usize::from(self.has_first)) % 2),
        }
    }
}

pub(super) struct TableStyle {
    /// Under the whole table.
    pub(super) background: Shades,
    /// In the order of [`PARTS`].
    parts: [Part; 13],
    columns: Accents,
    rows: Accents,
}

impl TableStyle {
    /// From a table's `tblPr` and the file's `tblStyleLst`.
    pub(super) fn new(properties: Option<&Node>, styles: Option<&Node>, theme: &Theme) -> Self {
        let is_on = |name| is_true(properties.and_then(|properties| properties.get(name)));
        let id = properties.and_then(|properties| properties.child("tableStyleId")).map(Node::text);
        let id = id.map(|id| id.trim().to_ascii_uppercase());
        let is_named = |style: &&Node| id.is_some() && style.get("styleId") == id.as_deref();
        let usual = usual_style();
        let usual = xml::parse(&usual).ok().filter(|_| id.as_deref() == Some(USUAL_ID));
        let style = properties
            .and_then(|properties| properties.child("tableStyle"))
            .or_else(|| styles?.all("tblStyle").find(is_named))
            .or(usual.as_ref());
        let part = |name| {
            let part = style?.child(name)?;
            let ink = part.child("tcTxStyle").and_then(|text| {
                theme.colour(text).or(theme.colour(text.child("fontRef").unwrap_or(text)))
            });
            Some(Part {
                fill: part.child("tcStyle").and_then(|cell| fill(cell, theme)),
                ink: ink.map(Shades::from),
            })
        };
        let mut parts = PARTS.map(|name| part(name).unwrap_or_default());
        if style.is_none() && id.is_some_and(|id| !BARE_IDS.contains(&&*id)) {
            parts[0] = Part { fill: Some(Shades::UNKNOWN), ink: Some(Shades::OPAQUE) };
        }
        let own_fill = properties.and_then(|properties| theme.fill(properties)).map(Shades::from);
        Self {
            background: own_fill
                .or_else(|| fill(style?.child("tblBg")?, theme))
                .unwrap_or(Shades::CLEAR),
            parts,
            columns: Accents {
                has_first: is_on("firstCol"),
                has_last: is_on("lastCol"),
                has_bands: is_on("bandCol"),
            },
            rows: Accents {
                has_first: is_on("firstRow"),
                has_last: is_on("lastRow"),
                has_bands: is_on("bandRow"),
            },
        }
    }

    /// For the cell at this column and row, in a table with so many of each.
    pub(super) fn cell(&self, [column, row]: [usize; 2], [columns, rows]: [usize; 2]) -> Styled {
        let (column, row) = (self.columns.line(column, columns), self.rows.line(row, rows));
        let applies = |name: &str| match name {
            "band1H" => row.band == Some(0),
            "band2H" => row.band == Some(1),
            "band1V" => column.band == Some(0),
            "band2V" => column.band == Some(1),
            "lastCol" => column.is_last,
            "firstCol" => column.is_first,
            "lastRow" => row.is_last,
            "firstRow" => row.is_first,
            "seCell" => row.is_last && column.is_last,
            "swCell" => row.is_last && column.is_first,
            "neCell" => row.is_first && column.is_last,
            "nwCell" => row.is_first && column.is_first,
            _ => true,
        };
        // Programs differ on whether the row or the column wins in a corner.
        let [by_row, by_column] = ["Col", "Row"].map(|loser| {
            let is_corner = (row.is_first || row.is_last) && (column.is_first || column.is_last);
            let counts = |name: &str| applies(name) && !(is_corner && name.ends_with(loser));
            let parts = || PARTS.iter().zip(&self.parts).rev().filter(|(name, _)| counts(name));
            Part {
                fill: parts().find_map(|(_, part)| part.fill),
                ink: parts().find_map(|(_, part)| part.ink),
            }
        });
        let [fill, other_fill] = [by_row, by_column].map(|part| part.fill.unwrap_or(Shades::CLEAR));
        Styled {
            fill: fill.or(other_fill),
            ink: by_row.ink.into_iter().chain(by_column.ink).reduce(Shades::or),
        }
    }
}

/// The fill that a `tcStyle` or a `tblBg` states.
fn fill(holder: &Node, theme: &Theme) -> Option<Shades> {
    let referred = || Some(theme.referred_fill(holder.child("fillRef")?));
    holder.child("fill").and_then(|fill| theme.fill(fill)).or_else(referred).map(Shades::from)
}

fn usual_style() -> String {
    let part = |name: &str, ink: &str, tint: u32| {
        let fill = format!(
            "<solidFill><schemeClr val='accent1'><tint val='{tint}%'/></schemeClr></solidFill>"
        );
        format!(
            "<{name}><tcTxStyle><schemeClr val='{ink}'/></tcTxStyle><tcStyle><fill>{fill}</fill></tcStyle></{name}>"
        )
    };
    let bands = ["band1H", "band1V"].map(|name| part(name, "dk1", 40)).concat();
    let edges =
        ["firstRow", "lastRow", "firstCol", "lastCol"].map(|name| part(name, "lt1", 100)).concat();
    format!("<tblStyle>{}{bands}{edges}</tblStyle>", part("wholeTbl", "dk1", 20))
}
