//! Which letters are struck out. PowerPoint says so only in a copy of the shape in DrawingML, which
//! it keeps beside the binary form, and in which blanks may stand for the letters.

use document::Fault;

use crate::office::art::Shape;
use crate::office::package::Package;
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;

/// The property that holds the copy, as a zip archive.
const COPY: u16 = 0x3a9;
/// Its main part: that of a shape, or that of a table.
const PARTS: [&str; 2] = ["drs/shapexml.xml", "drs/e2oDoc.xml"];
const STRIKES: [&str; 2] = ["sngStrike", "dblStrike"];

/// Where each stretch of a text ends, in UTF-16, and whether it is struck.
pub(super) type Strikes = Vec<(usize, bool)>;

/// For a shape's text, or for each of a table's cells. Empty if nothing is struck.
pub(super) fn read(shape: &Shape, reading: &mut Reading) -> Result<Vec<Strikes>, Fault> {
    let Ok(mut copy) = Package::open(shape.properties.data(COPY)) else { return Ok(Vec::new()) };
    let part = PARTS.into_iter().find(|part| copy.has(part));
    let xml = copy.optional(part, reading)?;
    if !STRIKES.iter().any(|strike| xml.contains(strike)) {
        return Ok(Vec::new());
    }
    let root = xml::parse(&xml)?;
    let is_merged = |cell: &Node| is_true(cell.get("hMerge")) || is_true(cell.get("vMerge"));
    let holders = root.below().filter(|node| matches!(node.name, "sp" | "tc") && !is_merged(node));
    Ok(holders.map(|holder| holder.child("txBody").map(strikes).unwrap_or_default()).collect())
}

fn strikes(body: &Node) -> Strikes {
    let (mut all, mut end) = (Strikes::new(), 0);
    for paragraph in body.all("p") {
        for run in paragraph.elements() {
            end += match run.name {
                "r" => run.child("t").map_or(0, |text| text.text().encode_utf16().count()),
                "br" | "fld" => 1,
                _ => continue,
            };
            let strike = run.child("rPr").and_then(|properties| properties.get("strike"));
            all.push((end, strike.is_some_and(|strike| STRIKES.contains(&strike))));
        }
        end += 1;
        all.push((end, false));
    }
    all
}
