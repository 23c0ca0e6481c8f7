//! What a strip says. The model gives, for each step along it, the chance of each character or of none.

use document::Fault;
use kurbo::Affine;
use rten::Model;
use rten_tensor::NdTensor;

use crate::picture::Picture;
use crate::strip::Strip;
use crate::words::{self, Ink, Letter, Piece};

/// Of the model's input, in pixels.
pub(crate) const HEIGHT: usize = 48;
const STEP: usize = 8;
/// A longer strip is squeezed.
const MAX_WIDTH: usize = 6400;
/// The model was trained on strips that padding follows.
const PADDING: usize = 16;

pub(crate) struct Recogniser {
    model: Model,
    /// By the model's classes, of which the first is "no character".
    alphabet: Vec<String>,
}

pub(crate) struct Line {
    pub(crate) strip: Strip,
    pub(crate) words: Vec<Piece>,
    /// The mean of its characters'.
    pub(crate) confidence: f32,
}

impl Line {
    /// In its own heights.
    pub(crate) fn extent(&self) -> f64 {
        self.strip.length / self.strip.height
    }

    /// Makes it one unknown word, marked as a PDF's unknown glyphs are.
    pub(crate) fn blot(&mut self) {
        let text = char::REPLACEMENT_CHARACTER.into();
        self.words = vec![Piece { text, left: 0.0, right: self.strip.length, confidence: 0.0 }];
    }
}

impl Recogniser {
    pub(crate) fn new(model: Model) -> Result<Self, String> {
        let listed = model.metadata().get("character").ok_or("the model has no alphabet")?;
        let alphabet =
            [""].into_iter().chain(listed.lines()).chain([" "]).map(String::from).collect();
        Ok(Self { model, alphabet })
    }

    /// `None` if the strip is too faint for a person to see anything in it.
    pub(crate) fn line(&self, strip: Strip, picture: &Picture) -> Result<Option<Line>, Fault> {
        let width = ((strip.length / strip.height * HEIGHT as f64) as usize).clamp(STEP, MAX_WIDTH);
        let pixel = strip.length / width as f64;
        let source = strip.frame() * Affine::scale_non_uniform(pixel, strip.height / HEIGHT as f64);
        let planes = picture.planes(width, HEIGHT, source);
        let Some(ink) = Ink::of(&planes, width, HEIGHT) else { return Ok(None) };
        let letters = self.spell(&planes, width)?;
        let inked = || letters.iter().filter(|letter| letter.text != " ");
        let confidence =
            inked().map(|letter| letter.confidence).sum::<f32>() / inked().count().max(1) as f32;
        Ok(Some(Line { strip, words: words::cut(&letters, &ink, pixel), confidence }))
    }

    /// `planes` are as [`Picture::planes`] gives them, [`HEIGHT`] high.
    pub(crate) fn spell(&self, planes: &[f32], width: usize) -> Result<Vec<Letter<'_>>, Fault> {
        let padded = (width + PADDING).next_multiple_of(STEP);
        let mut input = NdTensor::<f32, 4>::zeros([1, 3, HEIGHT, padded]);
        let rows = input.data_mut().ok_or(Fault::Damaged)?.chunks_exact_mut(padded);
        for (row, given) in rows.zip(planes.chunks_exact(width)) {
            row[..width].copy_from_slice(given);
        }
        let output = self.model.run_one(input.into(), None).map_err(|_| Fault::Damaged)?;
        let chances = NdTensor::<f32, 3>::try_from(output).map_err(|_| Fault::Damaged)?.into_data();
        Ok(self.letters(&chances))
    }

    /// The likeliest class of each step. Steps in a row with the same class are one character.
    fn letters(&self, chances: &[f32]) -> Vec<Letter<'_>> {
        let (mut letters, mut last) = (Vec::<Letter>::new(), 0);
        for (step, classes) in chances.chunks_exact(self.alphabet.len()).enumerate() {
            let confidence = classes.iter().copied().fold(0.0, f32::max);
            let class = classes.iter().position(|&chance| chance == confidence).unwrap_or(0);
            match letters.last_mut() {
                _ if class == 0 => {}
                Some(letter) if class == last => {
                    letter.confidence = letter.confidence.max(confidence);
                    letter.column += STEP / 2;
                }
                _ => letters.push(Letter {
                    text: &self.alphabet[class],
                    column: step * STEP + STEP / 2,
                    confidence,
                }),
            }
            last = class;
        }
        mend_dashes(&mut letters);
        letters
    }
}

/// The Chinese for "one" is a level stroke. Among no other such characters, it is a minus or a dash.
fn mend_dashes(letters: &mut [Letter]) {
    if letters.iter().all(|letter| letter.text == "一" || letter.text < "\u{3000}") {
        for letter in letters.iter_mut().filter(|letter| letter.text == "一") {
            letter.text = "-";
        }
    }
}
