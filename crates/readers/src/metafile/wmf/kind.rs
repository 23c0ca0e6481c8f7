//! The types of the records that matter to text, to its ground and to bitmaps.

pub(crate) const END: u16 = 0x0000;
pub(crate) const ESCAPE: u16 = 0x0626;

pub(crate) const MAP_MODE: u16 = 0x0103;
pub(crate) const WINDOW_ORIGIN: u16 = 0x020b;
pub(crate) const WINDOW_EXTENT: u16 = 0x020c;
pub(crate) const MOVE_WINDOW: u16 = 0x020f;
pub(crate) const SCALE_WINDOW: u16 = 0x0410;

pub(crate) const SAVE: u16 = 0x001e;
pub(crate) const BACKGROUND_MODE: u16 = 0x0102;
pub(crate) const MIX: u16 = 0x0104;
pub(crate) const FILL_MODE: u16 = 0x0106;
pub(crate) const STRETCH_MODE: u16 = 0x0107;
pub(crate) const RESTORE: u16 = 0x0127;
pub(crate) const TEXT_ALIGNMENT: u16 = 0x012e;
pub(crate) const BACKGROUND_COLOUR: u16 = 0x0201;
pub(crate) const TEXT_COLOUR: u16 = 0x0209;

pub(crate) const CLIP_TO_REGION: u16 = 0x012c;
pub(crate) const MOVE_CLIP: u16 = 0x0220;
pub(crate) const EXCLUDE_FROM_CLIP: u16 = 0x0415;
pub(crate) const NARROW_CLIP: u16 = 0x0416;

pub(crate) const PALETTE: u16 = 0x00f7;
pub(crate) const SELECT: u16 = 0x012d;
pub(crate) const PATTERN_BRUSH: u16 = 0x0142;
pub(crate) const DELETE: u16 = 0x01f0;
pub(crate) const OLD_PATTERN_BRUSH: u16 = 0x01f9;
pub(crate) const PEN: u16 = 0x02fa;
pub(crate) const FONT: u16 = 0x02fb;
pub(crate) const BRUSH: u16 = 0x02fc;
pub(crate) const REGION: u16 = 0x06ff;

pub(crate) const PAINT_REGION: u16 = 0x012b;
pub(crate) const LINE_TO: u16 = 0x0213;
pub(crate) const MOVE_TO: u16 = 0x0214;
pub(crate) const FILL_REGION: u16 = 0x0228;
pub(crate) const POLYGON: u16 = 0x0324;
pub(crate) const POLYLINE: u16 = 0x0325;
pub(crate) const ELLIPSE: u16 = 0x0418;
pub(crate) const RECTANGLE: u16 = 0x041b;
pub(crate) const POLYGONS: u16 = 0x0538;
pub(crate) const ROUND_RECTANGLE: u16 = 0x061c;
pub(crate) const PIE: u16 = 0x081a;
pub(crate) const CHORD: u16 = 0x0830;

pub(crate) const PAINTED_BLOCK: u16 = 0x061d;
pub(crate) const OLD_BLOCK: u16 = 0x0922;
pub(crate) const BLOCK: u16 = 0x0940;
pub(crate) const OLD_STRETCHED_BLOCK: u16 = 0x0b23;
pub(crate) const STRETCHED_BLOCK: u16 = 0x0b41;
pub(crate) const BAND: u16 = 0x0d33;
pub(crate) const STRETCHED_BITMAP: u16 = 0x0f43;

pub(crate) const TEXT: u16 = 0x0521;
pub(crate) const SPACED_TEXT: u16 = 0x0a32;
