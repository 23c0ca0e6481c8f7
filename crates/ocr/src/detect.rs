//! Where the text is. The model gives each pixel its chance of lying on a line's middle band.

use document::Fault;
use kurbo::Affine;
use rten::Model;
use rten_tensor::NdTensor;

use crate::picture::Picture;
use crate::regions::{self, Map};
use crate::strip::Strip;

/// The model takes sides that are multiples of this.
const STRIDE: usize = 32;
/// The pixels of the first look, and the most of the second, which small print gets.
const FIRST_LOOK: f64 = 900_000.0;
const CLOSE_LOOK: f64 = 4_000_000.0;
/// A small picture is enlarged by no more than this.
const MAX_SCALE: f64 = 2.0;
/// In the model's pixels: lower strips are too small to be found reliably, and what a second look aims at.
const SMALL_PRINT: f64 = 11.0;
const EASY_PRINT: f64 = 16.0;
/// The pixels of one run of the model, which takes about 160 bytes for each.
const TILE: usize = 600_000;
/// In pixels: what a tile sees beyond the rows that it decides.
const MARGIN: usize = 32;
/// In pixels: the longest side of the model's view, so that a tile has rows beside its margins.
const MAX_WIDTH: f64 = 3000.0;

pub(crate) struct Detector(pub(crate) Model);

impl Detector {
    pub(crate) fn strips(&self, picture: &Picture) -> Result<Vec<Strip>, Fault> {
        let (width, height) = (picture.width as f64, picture.height as f64);
        let scale_for = |pixels: f64| {
            // However narrow it is, the view is a stride wide.
            let tallest = pixels / STRIDE as f64 / height;
            (pixels / (width * height)).sqrt().min(MAX_SCALE).min(MAX_WIDTH / width).min(tallest)
        };
        let first = scale_for(FIRST_LOOK);
        let strips = self.look(picture, first)?;
        let mut heights: Vec<f64> = strips.iter().map(|strip| strip.height).collect();
        heights.sort_by(f64::total_cmp);
        let Some(&small) = heights.get(heights.len() / 8) else { return Ok(strips) };
        let closer = (EASY_PRINT / small).min(scale_for(CLOSE_LOOK));
        if small * first < SMALL_PRINT && closer > first * 1.2 {
            self.look(picture, closer)
        } else {
            Ok(strips)
        }
    }

    fn look(&self, picture: &Picture, scale: f64) -> Result<Vec<Strip>, Fault> {
        let side =
            |length: usize| ((length as f64 * scale).ceil() as usize).next_multiple_of(STRIDE);
        let (width, height) = (side(picture.width), side(picture.height));
        let tiles = (width * height).div_ceil(TILE);
        let rows = height.div_ceil(tiles).next_multiple_of(STRIDE);
        let mut chances = Vec::with_capacity(width * height);
        for top in (0..height).step_by(rows) {
            let bottom = (top + rows).min(height);
            let (first, end) = (top.saturating_sub(MARGIN), (bottom + MARGIN).min(height));
            let source = Affine::scale(1.0 / scale) * Affine::translate((0.0, first as f64));
            let tile = self.run(picture.planes(width, end - first, source), width)?;
            let decided = tile.get((top - first) * width..(bottom - first) * width);
            chances.extend_from_slice(decided.ok_or(Fault::Damaged)?);
        }
        let unscaled = |strip: Strip| Strip {
            centre: Affine::scale(1.0 / scale) * strip.centre,
            length: strip.length / scale,
            height: strip.height / scale,
            ..strip
        };
        Ok(regions::strips(&Map { width, chances }).into_iter().map(unscaled).collect())
    }

    fn run(&self, planes: Vec<f32>, width: usize) -> Result<Vec<f32>, Fault> {
        let input = NdTensor::from_data([1, 3, planes.len() / 3 / width, width], planes);
        let output = self.0.run_one(input.into(), None).map_err(|_| Fault::Damaged)?;
        Ok(NdTensor::<f32, 4>::try_from(output).map_err(|_| Fault::Damaged)?.into_data())
    }
}
