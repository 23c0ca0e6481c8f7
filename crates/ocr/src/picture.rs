//! A picture's pixels, and how they are sampled for a model.

use kurbo::{Affine, Point};

/// A sample stands for so many pixels along each side at most. Past that, some are passed over.
const MAX_SPAN: f64 = 6.0;

/// Red, green and blue for each pixel, row by row.
pub struct Picture<'a> {
    pub(crate) width: usize,
    pub(crate) height: usize,
    bytes: &'a [u8],
}

impl<'a> Picture<'a> {
    /// `None` if it is empty, or the bytes are too few.
    pub fn new(width: u32, height: u32, bytes: &'a [u8]) -> Option<Self> {
        let (width, height) = (width as usize, height as usize);
        (width * height > 0 && bytes.len() / 3 >= width * height).then_some(Self {
            width,
            height,
            bytes,
        })
    }

    fn pixel(&self, x: usize, y: usize) -> [f32; 3] {
        let start = (y * self.width + x) * 3;
        [0, 1, 2].map(|channel| f32::from(self.bytes[start + channel]))
    }

    /// From 0 to 255. `None` outside of the picture.
    pub(crate) fn grey(&self, point: Point) -> Option<u8> {
        let is_inside = (0.0..self.width as f64).contains(&point.x)
            && (0.0..self.height as f64).contains(&point.y);
        is_inside.then(|| {
            let [red, green, blue] = self.pixel(point.x as usize, point.y as usize);
            ((red + green + blue) / 3.0) as u8
        })
    }

    /// Blends the four nearest pixels. The edges go on outside of the picture.
    fn colour(&self, point: Point) -> [f32; 3] {
        let between = |place: f64, length: usize| {
            let place = (place as f32 - 0.5).clamp(0.0, (length - 1) as f32);
            let before = (place as usize).min(length - 1);
            (before, (before + 1).min(length - 1), place - before as f32)
        };
        let (left, right, across) = between(point.x, self.width);
        let (top, bottom, down) = between(point.y, self.height);
        let blend = |one: [f32; 3], other: [f32; 3], share: f32| {
            [0, 1, 2].map(|channel| one[channel] + (other[channel] - one[channel]) * share)
        };
        let row = |y| blend(self.pixel(left, y), self.pixel(right, y), across);
        blend(row(top), row(bottom), down)
    }

    /// A model's input of this size: the planes of blue, green and red, each from -1 to 1.
    /// `source` leads from the input's points to the picture's.
    pub(crate) fn planes(&self, width: usize, height: usize, source: Affine) -> Vec<f32> {
        let span = source.determinant().abs().sqrt().round().clamp(1.0, MAX_SPAN);
        let offsets: Vec<f64> = (0..span as usize).map(|step| (step as f64 + 0.5) / span).collect();
        let (area, weight) = (width * height, 1.0 / (127.5 * (span * span) as f32));
        let mut planes = vec![-1.0; 3 * area];
        for y in 0..height {
            for x in 0..width {
                for down in &offsets {
                    for across in &offsets {
                        let point = source * Point::new(x as f64 + across, y as f64 + down);
                        for (plane, value) in self.colour(point).into_iter().rev().enumerate() {
                            planes[plane * area + y * width + x] += value * weight;
                        }
                    }
                }
            }
        }
        planes
    }
}
