//! The types of the records that matter to text, to its ground and to bitmaps.

pub(crate) const HEADER: u32 = 1;
pub(crate) const END: u32 = 14;
pub(crate) const COMMENT: u32 = 70;

pub(crate) const WINDOW_EXTENT: u32 = 9;
pub(crate) const WINDOW_ORIGIN: u32 = 10;
pub(crate) const VIEWPORT_EXTENT: u32 = 11;
pub(crate) const VIEWPORT_ORIGIN: u32 = 12;
pub(crate) const MAP_MODE: u32 = 17;
pub(crate) const SCALE_VIEWPORT: u32 = 31;
pub(crate) const SCALE_WINDOW: u32 = 32;
pub(crate) const SET_WORLD: u32 = 35;
pub(crate) const MODIFY_WORLD: u32 = 36;

pub(crate) const BACKGROUND_MODE: u32 = 18;
pub(crate) const FILL_MODE: u32 = 19;
pub(crate) const MIX: u32 = 20;
pub(crate) const STRETCH_MODE: u32 = 21;
pub(crate) const TEXT_ALIGNMENT: u32 = 22;
pub(crate) const TEXT_COLOUR: u32 = 24;
pub(crate) const BACKGROUND_COLOUR: u32 = 25;
pub(crate) const SAVE: u32 = 33;
pub(crate) const RESTORE: u32 = 34;

pub(crate) const MOVE_CLIP: u32 = 26;
pub(crate) const KEEP_CLIP: u32 = 28;
pub(crate) const EXCLUDE_FROM_CLIP: u32 = 29;
pub(crate) const NARROW_CLIP: u32 = 30;
pub(crate) const CLIP_TO_PATH: u32 = 67;
pub(crate) const CLIP_TO_REGION: u32 = 75;

pub(crate) const SELECT: u32 = 37;
pub(crate) const PEN: u32 = 38;
pub(crate) const BRUSH: u32 = 39;
pub(crate) const DELETE: u32 = 40;
pub(crate) const FONT: u32 = 82;
pub(crate) const MONOCHROME_BRUSH: u32 = 93;
pub(crate) const PATTERN_BRUSH: u32 = 94;
pub(crate) const EXTENDED_PEN: u32 = 95;

pub(crate) const CURVE: u32 = 2;
pub(crate) const POLYGON: u32 = 3;
pub(crate) const POLYLINE: u32 = 4;
pub(crate) const CURVE_TO: u32 = 5;
pub(crate) const POLYLINE_TO: u32 = 6;
pub(crate) const POLYLINES: u32 = 7;
pub(crate) const POLYGONS: u32 = 8;
/// The seven above come again from here on, with points of 16 bits.
pub(crate) const SHORT_CURVE: u32 = 85;
pub(crate) const SHORT_POLYGONS: u32 = 91;

pub(crate) const DOT: u32 = 15;
pub(crate) const MOVE_TO: u32 = 27;
pub(crate) const ELLIPSE: u32 = 42;
pub(crate) const RECTANGLE: u32 = 43;
pub(crate) const ROUND_RECTANGLE: u32 = 44;
pub(crate) const CHORD: u32 = 46;
pub(crate) const PIE: u32 = 47;
pub(crate) const LINE_TO: u32 = 54;
pub(crate) const BEGIN_PATH: u32 = 59;
pub(crate) const END_PATH: u32 = 60;
pub(crate) const FILL_PATH: u32 = 62;
pub(crate) const STROKE_AND_FILL_PATH: u32 = 63;
pub(crate) const STROKE_PATH: u32 = 64;
pub(crate) const ABORT_PATH: u32 = 68;
pub(crate) const FILL_REGION: u32 = 71;
pub(crate) const PAINT_REGION: u32 = 74;
pub(crate) const GRADIENT: u32 = 118;

pub(crate) const BLOCK: u32 = 76;
pub(crate) const STRETCHED_BLOCK: u32 = 77;
pub(crate) const MASKED_BLOCK: u32 = 78;
pub(crate) const SKEWED_BLOCK: u32 = 79;
pub(crate) const BAND: u32 = 80;
pub(crate) const STRETCHED_BITMAP: u32 = 81;
pub(crate) const BLENDED_BLOCK: u32 = 114;
pub(crate) const TRANSPARENT_BLOCK: u32 = 116;

pub(crate) const BYTE_TEXT: u32 = 83;
pub(crate) const WIDE_TEXT: u32 = 84;
pub(crate) const BYTE_TEXTS: u32 = 96;
pub(crate) const WIDE_TEXTS: u32 = 97;
pub(crate) const SMALL_TEXT: u32 = 108;
