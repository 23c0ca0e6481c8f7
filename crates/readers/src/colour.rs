//! Whether ink can be told from what it stands on.

/// The least difference from the background, in any one of red, green and blue.
const MIN_CONTRAST: f32 = 0.04;

/// Red, green, blue and opacity, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Colour(pub(crate) [f32; 4]);

impl Colour {
    pub(crate) const BLACK: Self = Self([0.0, 0.0, 0.0, 1.0]);
    pub(crate) const WHITE: Self = Self([1.0; 4]);

    /// Whether ink of this colour shows on an opaque ground.
    pub(crate) fn stands_out_on(self, Self(ground): Self) -> bool {
        let Self(ink) = self;
        (0..3).any(|channel| (ink[channel] - ground[channel]).abs() * ink[3] >= MIN_CONTRAST)
    }

    /// This colour painted over an opaque ground.
    pub(crate) fn over(self, Self(ground): Self) -> Self {
        let Self(ink) = self;
        let mixed = |channel: usize| ink[channel] * ink[3] + ground[channel] * (1.0 - ink[3]);
        Self([mixed(0), mixed(1), mixed(2), 1.0])
    }

    /// From six hexadecimal digits, with or without `#`.
    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        let digits = Some(text.trim_start_matches('#')).filter(|digits| digits.len() == 6)?;
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self([red, green, blue, u8::MAX].map(|channel| f32::from(channel) / 255.0)))
    }
}
