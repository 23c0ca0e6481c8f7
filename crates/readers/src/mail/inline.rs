//! The small pictures in a mail's body, such as logos, which are no attachments to a person.

use std::collections::HashMap;
use std::io::Cursor;

use document::{Builder, Fault, Fragment, Kind};
use image::ImageReader;
use kurbo::Size;
use memchr::memmem;

use crate::html;
use crate::pictures::{self, View, WHOLE};
use crate::reading::Reading;
use crate::units::POINTS_IN_PIXEL;

/// A banner of 600 by 200. A picture with more may be a screenshot or a photo of an invoice.
const MAX_PIXELS: f64 = 120_000.0;
/// In pixels of the screen. A picture that is given no more room is an icon, however fine it is.
const MAX_ICON_AREA: f64 = 10_000.0;
const SCHEME: &[u8] = b"cid:";
/// In bytes.
const MAX_ID: usize = 256;

/// The most that a picture measures each way, where that is stated.
type Room = [Option<f32>; 2];

/// What a mail's HTML bodies name.
#[derive(Default)]
pub(super) struct References {
    /// For each content id, the most room that any `<img>` gives it. That is unknown if anything
    /// else names it too, such as a link or a background.
    rooms: HashMap<String, Option<Room>>,
    /// Whether there are words for the pictures to stand among.
    has_words: bool,
}

/// A picture's file, and how the body shows it.
pub(super) type Logo<'a> = (&'a [u8], View);

/// One of a mail's attachments.
pub(super) struct Enclosed<'a> {
    pub(super) content_id: Option<String>,
    pub(super) logo: Option<Logo<'a>>,
    /// As the text will name it, if that is known.
    pub(super) position: Option<u32>,
}

/// What a mail's pictures say, until the body has taken it.
#[derive(Default)]
pub(super) struct Pictures {
    pub(super) inserts: html::Inserts,
    /// The keys in `inserts` that have a logo's words.
    logos: Vec<String>,
    /// The words of the logos that no body names.
    unnamed: Vec<Fragment>,
}

impl Pictures {
    /// A logo gives its words, and any other picture of the body the number of its attachment.
    pub(super) fn read(
        all: &[Enclosed],
        references: &References,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        let logos = Vec::from_iter(all.iter().filter_map(|one| one.logo));
        let mut words =
            pictures::read(&logos, None, true, reading, |_| false, |file, _| Ok(file.to_vec()))?
                .into_iter();
        let mut pictures = Self::default();
        for one in all {
            let id = one.content_id.as_deref().map(bare).filter(|id| {
                references.has_words && references.has(id) && !pictures.inserts.contains_key(*id)
            });
            match (one.logo.and_then(|_| words.next()), id, one.position) {
                (Some(words), Some(id), _) => {
                    pictures.inserts.insert(id.into(), words);
                    pictures.logos.push(id.into());
                }
                (Some(words), None, _) => pictures.unnamed.push(words),
                (None, Some(id), Some(position)) => {
                    let around = reading.out.suspend();
                    let written = reading.out.refer_to_attachment(position);
                    pictures.inserts.insert(id.into(), reading.out.resume(around));
                    written?;
                }
                _ => {}
            }
        }
        Ok(pictures)
    }

    /// Adds the words of the logos that no body has placed.
    pub(super) fn write_rest(mut self, out: &mut Builder) {
        self.unnamed.extend(self.logos.iter().filter_map(|id| self.inserts.remove(id)));
        pictures::append(self.unnamed, true, out);
    }
}

/// A content id without the brackets that a header has.
fn bare(id: &str) -> &str {
    id.trim().trim_matches(['<', '>'])
}

impl References {
    /// Notes what an HTML body names. If it cannot be read, writing it will say so.
    pub(super) fn add(&mut self, page: &[u8], reading: &Reading) {
        let is_in_id = |byte: &u8| byte.is_ascii_graphic() && !b"\"'<>():".contains(byte);
        let mut mentions: HashMap<String, usize> = HashMap::new();
        for start in memmem::find_iter(&page.to_ascii_lowercase(), SCHEME) {
            let id = page[start + SCHEME.len()..].iter().copied().take(MAX_ID).take_while(is_in_id);
            *mentions.entry(id.map(char::from).collect()).or_default() += 1;
        }
        if mentions.is_empty() {
            return;
        }
        let mut draft = Builder::new(reading.request.max_text, false);
        let images = html::read_body(page, &mut html::Inserts::new(), &mut draft);
        let text = draft.finish(Kind::Html).map(|draft| draft.text).unwrap_or_default();
        self.has_words |= text.contains(char::is_alphanumeric);
        for html::Image { id, size } in images.unwrap_or_default() {
            mentions.entry(id.clone()).and_modify(|count| *count = count.saturating_sub(1));
            let room = self.rooms.entry(id).or_insert(Some(size));
            *room = room.map(|room| [0, 1].map(|axis| Some(room[axis]?.max(size[axis]?))));
        }
        self.rooms.extend(
            mentions.into_iter().filter(|(_, others)| *others > 0).map(|(id, _)| (id, None)),
        );
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.get(id).is_some()
    }

    fn get(&self, id: &str) -> Option<Option<Room>> {
        self.rooms.get(bare(id)).copied()
    }

    /// An inline part, if it is a small picture. One that `is_listed` among the attachments can be
    /// opened at its full size. It goes by the header alone.
    pub(super) fn logo<'a>(&self, file: &'a [u8], id: &str, is_listed: bool) -> Option<Logo<'a>> {
        let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().ok()?;
        let (width, height) = reader.into_dimensions().ok()?;
        let own = Size::new(width.into(), height.into());
        let shown = self.get(id).flatten().map(|room| fitted(own, room));
        let is_icon = !is_listed && shown.is_some_and(|size| size.area() <= MAX_ICON_AREA);
        let view = View::new(WHOLE, shown.map(|size| size * f64::from(POINTS_IN_PIXEL)));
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
