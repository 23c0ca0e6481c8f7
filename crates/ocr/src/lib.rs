//! The words in a picture, by PaddleOCR's PP-OCR models on rten.
//!
//! 1. `detect` has the first model mark where text is, and `regions` makes strips of its marks.
//! 2. `bearing` finds which way the page lies.
//! 3. `recognise` has the second model spell each strip, and `words` cuts that at its gaps.
//! 4. `rows` puts the strips of a row on one baseline, and `rules` finds the drawn lines.
//!
//! Words whose place is known need no detector: `print` takes their ink, `speller` spells it, and
//! `shapes` remembers what it has spelt.
//!
//! It is a crate of its own so that even a debug build optimises it.

#![forbid(unsafe_code)]

mod bearing;
mod detect;
mod picture;
mod print;
mod recognise;
mod regions;
mod rows;
mod rules;
mod shapes;
mod speller;
mod strip;
mod words;

use document::{Fault, Recognition};
use kurbo::Rect;
use rten::{Model, ModelOptions, op_registry};

use self::detect::Detector;
pub use self::picture::Picture;
pub use self::print::{MARGIN, Print};
use self::recognise::{Line, Recogniser};
pub use self::shapes::Shapes;
pub use self::speller::{Speller, Spelt};
use self::strip::Strip;

/// A line with a lower confidence cannot be read. An unknown script gets up to about this.
const LEGIBLE: f32 = 0.72;
/// The same for a line that is shorter than a word, which is then a smudge.
const LEGIBLE_SIGN: f32 = 0.5;
/// In heights of a line.
const A_WORD: f64 = 3.0;
/// A line with a lower confidence is doubtful.
const SURE: f32 = 0.88;
/// A picture is illegible if this share of its lines' length is doubtful.
const MOSTLY: f64 = 0.4;
/// In heights of a line: less doubtful writing than this is a signature or a logo.
const A_SENTENCE: f64 = 15.0;
/// A strip is not spelt if known words cover this share of it.
const KNOWN: f64 = 0.5;
/// A newspaper's page has about a thousand.
const MAX_STRIPS: usize = 3000;

pub struct Ocr {
    detector: Detector,
    recogniser: Recogniser,
}

impl Ocr {
    /// Takes the two ONNX files.
    pub fn new(detector: Vec<u8>, recogniser: Vec<u8>) -> Result<Self, String> {
        Ok(Self {
            detector: Detector(load(detector)?),
            recogniser: Recogniser::new(load(recogniser)?)?,
        })
    }

    /// `known` are the places of words that the caller has already. Lines of those are passed over.
    pub fn read(&self, picture: &Picture, known: &[Rect]) -> Result<Recognition, Fault> {
        let mut strips = self.detector.strips(picture)?;
        if strips.len() > MAX_STRIPS {
            return Err(Fault::TooLarge);
        }
        strips.retain(|strip| !is_known(strip, known));
        let bearing = bearing::find(&strips, picture, &self.recogniser)?;
        let mut lines = Vec::new();
        for strip in strips {
            let mut readings = Vec::new();
            for way in bearing.ways_to_read(strip) {
                readings.extend(self.recogniser.line(way, picture)?);
            }
            lines.extend(readings.into_iter().max_by(|a, b| a.confidence.total_cmp(&b.confidence)));
        }
        let is_illegible = is_illegible(&lines);
        let has_writing = lines.iter().any(|line| line.confidence >= SURE);
        lines.retain_mut(|line| {
            let is_long = line.extent() > A_WORD;
            let is_legible = line.confidence >= if is_long { LEGIBLE } else { LEGIBLE_SIGN };
            if !is_legible {
                line.blot();
            }
            is_legible || is_long && has_writing
        });
        Ok(Recognition {
            size: [picture.width as u32, picture.height as u32],
            skew: bearing.skew.to_degrees() as f32,
            rules: rules::find(picture, bearing.skew, &lines),
            words: rows::arrange(&lines, bearing.skew),
            is_illegible,
        })
    }
}

/// Only the operators of these models are linked.
fn load(file: Vec<u8>) -> Result<Model, String> {
    // A box has no threads. This fails only where it was done before.
    let _ = rayon_core::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let operators = op_registry!(
        Add,
        AveragePool,
        BatchNormalization,
        Concat,
        Conv,
        ConvTranspose,
        Div,
        Erf,
        GlobalAveragePool,
        HardSigmoid,
        Identity,
        MatMul,
        MaxPool,
        Mul,
        Pow,
        ReduceMean,
        Relu,
        Reshape,
        Resize,
        Shape,
        Sigmoid,
        Slice,
        Softmax,
        Sqrt,
        Squeeze,
        Sub,
        Transpose,
        Unsqueeze
    );
    ModelOptions::with_ops(operators).load(file).map_err(|error| error.to_string())
}

fn is_known(strip: &Strip, known: &[Rect]) -> bool {
    let core = strip.core().bounds();
    known.iter().map(|word| word.intersect(core).area()).sum::<f64>() > KNOWN * core.area()
}

fn is_illegible(lines: &[Line]) -> bool {
    let doubtful: f64 = lines.iter().filter(|line| line.confidence < SURE).map(Line::extent).sum();
    doubtful > A_SENTENCE && doubtful > MOSTLY * lines.iter().map(Line::extent).sum::<f64>()
}
