//! What a page that is drawn makes its words of.

use kurbo::Vec2;

/// In degrees: the lines of a scan that lay askew by less count as level.
const ASKEW: f64 = 6.0;
/// In degrees: other directions are rounded to this.
const ANGLE_STEP: f64 = 3.0;

/// A glyph on the page turned so that it runs to the right.
pub(crate) struct Letter<'a> {
    pub(crate) text: &'a str,
    pub(crate) angle: i32,
    pub(crate) left: f64,
    pub(crate) right: f64,
    pub(crate) baseline: f64,
    pub(crate) size: f64,
    pub(crate) is_struck: bool,
    pub(crate) follows_space: bool,
    pub(crate) link: Option<usize>,
    pub(crate) tag: Option<i32>,
}

impl Letter<'_> {
    /// The angle of a letter that is written in this direction.
    pub(crate) fn angle_of(direction: Vec2) -> i32 {
        let exact = direction.atan2().to_degrees();
        let square = (exact / 90.0).round() * 90.0;
        let slanted = (exact / ANGLE_STEP).round() * ANGLE_STEP;
        let angle = if (exact - square).abs() < ASKEW { square } else { slanted };
        (angle as i32).rem_euclid(360)
    }
}
