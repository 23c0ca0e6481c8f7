//! A document's spans on their way out of a box. As JSON objects, a span for each word would cost half
//! as much time again as reading the document.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::span::{Cell, STEPS, Span};

/// No reader nests attachments so deep.
const DEEPEST: usize = 64;

/// A span's start, its end, the index of its frame, two numbers for its rectangle or its cell, and its confidence.
type Record = [[u8; 4]; 6];

#[derive(Serialize, Deserialize)]
struct Packed {
    /// The first of each row of spans that differ only in what a record holds.
    frames: Vec<Span>,
    /// In base64.
    records: String,
}

fn shares_frame(span: &Span, frame: &Span) -> bool {
    let kind = |span: &Span| {
        let has = [span.rectangle.is_some(), span.cell.is_some(), span.confidence.is_some()];
        (span.page, span.sheet, span.origin, has)
    };
    kind(span) == kind(frame) && span.attachment == frame.attachment
}

fn steps(share: f32) -> u32 {
    (share * STEPS + 0.5) as u32
}

fn pack(span: &Span, frame: usize) -> Record {
    let [one, other] = match (span.rectangle.map(|sides| sides.map(steps)), span.cell) {
        (Some([left, top, right, bottom]), _) => [left << 16 | top, right << 16 | bottom],
        (None, Some(cell)) => [cell.row, cell.column.into()],
        (None, None) => [0, 0],
    };
    let confidence = span.confidence.map_or(0, steps);
    [span.start as u32, span.end as u32, frame as u32, one, other, confidence].map(u32::to_le_bytes)
}

fn unpack(record: &Record, frames: &[Span]) -> Option<Span> {
    let [start, end, frame, one, other, confidence] = record.map(u32::from_le_bytes);
    let frame = frames.get(frame as usize).filter(|frame| frame.attachment.len() <= DEEPEST)?;
    let share = |steps: u32| steps as f32 / STEPS;
    Some(Span {
        start: start as usize,
        end: end as usize,
        rectangle: frame
            .rectangle
            .map(|_| [one >> 16, one & 0xffff, other >> 16, other & 0xffff].map(share)),
        cell: frame.cell.map(|_| Cell { row: one, column: other as u16 }),
        confidence: frame.confidence.map(|_| share(confidence)),
        ..frame.clone()
    })
}

pub(crate) fn serialize<S: Serializer>(spans: &[Span], to: S) -> Result<S::Ok, S::Error> {
    let (mut frames, mut records) = (Vec::new(), Vec::with_capacity(spans.len()));
    for span in spans {
        if !frames.last().is_some_and(|frame| shares_frame(span, frame)) {
            frames.push(span.clone());
        }
        records.push(pack(span, frames.len() - 1));
    }
    let records = BASE64_STANDARD.encode(records.as_flattened().as_flattened());
    Packed { frames, records }.serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Span>, D::Error> {
    let Packed { frames, records } = Packed::deserialize(from)?;
    let bytes = BASE64_STANDARD.decode(records).map_err(D::Error::custom)?;
    let records: &[Record] = bytes.as_chunks().0.as_chunks().0;
    let mut spans = Vec::with_capacity(records.len());
    for record in records {
        spans.push(unpack(record, &frames).ok_or_else(|| D::Error::custom("a span has no frame"))?);
    }
    Ok(spans)
}
