//! A chart of Microsoft Graph (MS-OGRAPH): its titles, and the part of its datasheet that it plots.

use std::collections::{BTreeMap, HashMap, HashSet};

use document::Fault;
use ssfmt::DateSystem;

use super::charge;
use crate::compound::Compound;
use crate::little_endian::Fields;
use crate::number_format::NumberFormat;
use crate::office::art::utf16;
use crate::office::drawing::{Plot, plotted};
use crate::reading::Reading;

/// How the name of its program starts.
pub(super) const PROGRAM: &str = "MSGraph";
/// Versions before that of Office 97 have another.
const STREAM: &str = "/Workbook";

const NUMBER: u16 = 0x0003;
const LABELS: [u16; 2] = [0x0004, 0x0204];
const DATES: u16 = 0x0022;
const FORMAT: u16 = 0x041e;
const TEXT: u16 = 0x100d;
/// Each lists where a stretch that is plotted starts, where it ends, and so on.
const PLOTTED_ROWS: u16 = 0x1053;
const PLOTTED_COLUMNS: u16 = 0x1054;

/// From an object's compound file. Nothing if it is of an older version.
pub(super) fn read(object: &[u8], reading: &mut Reading) -> Result<Option<Plot>, Fault> {
    let mut file = Compound::open(object)?;
    if !file.has(STREAM) {
        return Ok(None);
    }
    let stream = file.stream(STREAM, reading)?;
    let (mut records, mut graph) = (Fields(&stream), Graph::default());
    while let (Some(kind), Some(length)) = (records.u16(), records.u16()) {
        let body = records.bytes(length.into()).ok_or(Fault::Damaged)?;
        charge(graph.add(kind, Fields(body)).ok_or(Fault::Damaged)?, reading)?;
    }
    Ok(Some(graph.plot(reading)))
}

#[derive(Default)]
struct Graph {
    is_from_1904: bool,
    /// Each with the length of its code.
    formats: HashMap<u16, (NumberFormat, usize)>,
    /// By row and column.
    cells: BTreeMap<[u16; 2], String>,
    /// For rows and for columns.
    plotted: [Vec<u16>; 2],
    /// Titles, and the names of series.
    texts: Vec<String>,
}

impl Graph {
    /// Takes a record in. Gives what that may have cost beyond its size, in bytes.
    fn add(&mut self, kind: u16, mut body: Fields) -> Option<usize> {
        match kind {
            DATES => self.is_from_1904 = body.u16()? != 0,
            FORMAT => {
                let (id, length) = (body.u16()?, body.u16()?);
                let code = string(length.into(), body)?;
                self.formats.insert(id, (NumberFormat::new(&code), code.len()));
            }
            TEXT => {
                let (_, length) = (body.u16()?, body.u8()?);
                self.texts.push(string(length.into(), body)?);
            }
            PLOTTED_ROWS | PLOTTED_COLUMNS => {
                let edges = std::iter::from_fn(|| body.u16()).collect();
                self.plotted[usize::from(kind - PLOTTED_ROWS)] = edges;
            }
            _ if kind == NUMBER || LABELS.contains(&kind) => {
                let (place, _, format) = ([body.u16()?, body.u16()?], body.u8()?, body.u16()?);
                let own = self.formats.get(&format);
                let shown = if kind == NUMBER {
                    let usual = NumberFormat::built_in(format.into());
                    let dates =
                        if self.is_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
                    let format = own.map_or(&usual, |(format, _)| format);
                    plotted(body.array().map(f64::from_le_bytes)?, format, dates)
                } else {
                    string(body.u8()?.into(), body)?
                };
                let cost = shown.len() + own.map_or(0, |(_, length)| *length);
                self.cells.insert(place, shown);
                return Some(cost);
            }
            _ => {}
        }
        Some(0)
    }

    fn plot(mut self, reading: &mut Reading) -> Plot {
        let names: HashSet<&String> = self.cells.values().collect();
        self.texts.retain(|text| !names.contains(text));
        let is_plotted = |edges: &[u16], index: u16| {
            edges.is_empty() || edges.partition_point(|edge| *edge <= index) % 2 == 1
        };
        let mut rows: BTreeMap<u16, Vec<(usize, String)>> = BTreeMap::new();
        for ([row, column], shown) in self.cells {
            if is_plotted(&self.plotted[0], row) && is_plotted(&self.plotted[1], column) {
                rows.entry(row).or_default().push((column.into(), shown));
            } else {
                reading.out.hide(&shown);
            }
        }
        Plot { titles: self.texts, rows: rows.into_values().collect() }
    }
}

/// So many characters, after a byte that says whether each has two bytes.
fn string(length: usize, mut body: Fields) -> Option<String> {
    Some(match body.u8()? & 1 {
        0 => body.bytes(length)?.iter().copied().map(char::from).collect(),
        _ => utf16(body.bytes(2 * length)?),
    })
}
