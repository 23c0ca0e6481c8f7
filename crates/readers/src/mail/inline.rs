//! The small pictures in a mail's body, such as logos, which are no attachments to a person.

use std::collections::HashMap;
use std::io::Cursor;

use document::Fault;
use image::ImageReader;
use kurbo::Size;
use memchr::memmem;

use crate::html;
use crate::pictures::{self, View, WHOLE};
use crate::reading::Reading;

/// A banner of 600 by 200. A picture with more may be a screenshot or a photo of an invoice.
const MAX_PIXELS: f64 = 120_000.0;
/// In pixels of the screen. A picture that is given no more room is an icon, however fine it is.
const MAX_ICON_AREA: f64 = 10_000.0;
const POINTS_IN_PIXEL: f64 = 0.75;
const SCHEME: &[u8] = b"cid:";
/// In bytes.
const MAX_ID: usize = 256;

/// The most that a picture measures each way, where that is stated.
type Room = [Option<f32>; 2];

/// The content ids that HTML bodies name, each with the most room that any `<img>` gives it.
#[derive(Default)]
pub(super) struct References(HashMap<Vec<u8>, Option<Room>>);

/// A picture's file, and how the body shows it.
pub(super) type Logo<'a> = (&'a [u8], View);

impl References {
    /// Writes an HTML body, and notes what it names.
    pub(super) fn read_body(&mut self, page: &[u8], reading: &mut Reading) -> Result<(), Fault> {
        let is_in_id = |byte: &u8| byte.is_ascii_graphic() && !b"\"'<>():".contains(byte);
        for start in memmem::find_iter(page, SCHEME) {
            let id = page[start + SCHEME.len()..].iter().copied().take(MAX_ID).take_while(is_in_id);
            self.0.entry(id.collect()).or_default();
        }
        for html::Image { address, size } in html::read_body(page, reading)? {
            if let Some((scheme, id)) = address.as_bytes().split_at_checked(SCHEME.len())
                && scheme.eq_ignore_ascii_case(SCHEME)
            {
                let room = self.0.entry(id.into()).or_default().get_or_insert(size);
                *room = [0, 1].map(|axis| Some(room[axis]?.max(size[axis]?)));
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.get(id).is_some()
    }

    fn get(&self, id: &str) -> Option<Option<Room>> {
        self.0.get(id.trim().trim_matches(['<', '>']).as_bytes()).copied()
    }

    /// An inline part, if it is a small picture. One that `is_listed` among the attachments can be
    /// opened at its full size. It goes by the header alone.
    pub(super) fn logo<'a>(&self, file: &'a [u8], id: &str, is_listed: bool) -> Option<Logo<'a>> {
        let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().ok()?;
        let (width, height) = reader.into_dimensions().ok()?;
        let own = Size::new(width.into(), height.into());
        let shown = self.get(id).flatten().map(|room| fitted(own, room));
        let is_icon = !is_listed && shown.is_some_and(|size| size.area() <= MAX_ICON_AREA);
        let view = View::new(WHOLE, shown.map(|size| size * POINTS_IN_PIXEL));
        (own.area() <= MAX_PIXELS || is_icon).then_some((file, view))
    }
}

/// A side that is not stated keeps its ratio to the other.
fn fitted(own: Size, room: Room) -> Size {
    match room.map(|side| side.map(f64::from)) {
        [Some(width), Some(height)] => Size::new(width, height),
        [Some(width), None] => own * (width / own.width),
        [None, Some(height)] => own * (height / own.height),
        [None, None] => own,
    }
}

/// Treats them as the small pictures on a page of text.
pub(super) fn read<'a>(
    logos: impl Iterator<Item = Logo<'a>>,
    reading: &mut Reading,
) -> Result<(), Fault> {
    pictures::read(logos.collect(), None, true, reading, |_| false, |file, _| Ok(file.to_vec()))
}
