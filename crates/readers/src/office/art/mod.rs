//! OfficeArt (MS-ODRAW): the shapes and pictures of Word's, Excel's and PowerPoint's binary files.
//!
//! A `DRAWING_GROUP` record holds the [`Pictures`] of a whole file, and each `DRAWING` record the
//! [`Shape`]s of one slide, sheet or story. Where a shape stands and what it says is the host's affair.

mod picture;
mod properties;
mod record;
mod shape;
#[cfg(test)]
pub(in crate::office) mod tests;

pub(crate) use self::picture::bitmap_file;
pub(super) use self::picture::{Picture, Pictures};
pub(super) use self::properties::{Properties, property, rgb};
pub(super) use self::record::{Record, records, utf16};
pub(super) use self::shape::{Drawing, Shape, member_size};

pub(super) const DRAWING_GROUP: u16 = 0xf000;
pub(super) const DRAWING: u16 = 0xf002;
