//! The lengths that several formats share, in points.

/// Smaller text is a speck, and counts as hidden.
pub(crate) const MIN_TEXT_SIZE: f32 = 2.0;
/// Of a screen with 96 to the inch.
pub(crate) const POINTS_IN_PIXEL: f32 = 0.75;
/// Windows' unit, a hundredth of a millimetre.
pub(crate) const POINTS_IN_HIMETRIC: f32 = 72.0 / 2540.0;
