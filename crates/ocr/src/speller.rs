//! What a [`Print`] says, by the recogniser alone.

use document::Fault;

use crate::print::{Print, between};
use crate::recognise::{HEIGHT, Recogniser};

/// In columns: so much blank is left before the first ink and after the last.
const BLANK: usize = 8;

/// A character that the pixels show.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelt {
    pub letter: char,
    /// About where its middle is, in the measure of the print's box.
    pub place: f64,
    pub confidence: f32,
}

pub struct Speller {
    recogniser: Recogniser,
    /// How many columns the model has been given, which is what its time goes by.
    pub work: usize,
}

impl Speller {
    /// Takes the recogniser's ONNX file.
    pub fn new(recogniser: Vec<u8>) -> Result<Self, String> {
        Ok(Self { recogniser: Recogniser::new(crate::load(recogniser)?)?, work: 0 })
    }

    /// The characters without the spaces. The model sees the print `stretch` times as wide as it is.
    pub fn spell(&mut self, print: &Print, stretch: f64) -> Result<Vec<Spelt>, Fault> {
        let pieces = print.pieces();
        let Some((first, last)) = pieces.first().zip(pieces.last()) else { return Ok(Vec::new()) };
        let start = first.start.saturating_sub(BLANK);
        let columns = &print.columns[start..print.columns.len().min(last.end + BLANK)];
        let width = (columns.len() as f64 * stretch).ceil() as usize;
        let grey = |index: usize| {
            let column = ((index % width) as f64 + 0.5) / stretch - 0.5;
            1.0 - 2.0 * between(columns, column, index / width)
        };
        let plane: Vec<f32> = (0..HEIGHT * width).map(grey).collect();
        self.work += width;
        let letters = self.recogniser.spell(&plane.repeat(3), width)?;
        let spelt = letters.iter().filter_map(|found| {
            Some(Spelt {
                letter: found.text.trim().chars().next()?,
                place: print.place(start as f64 + found.column as f64 / stretch),
                confidence: found.confidence,
            })
        });
        Ok(spelt.collect())
    }
}
