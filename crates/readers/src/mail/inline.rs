//! The small pictures in a mail's body, such as logos, which are no attachments to a person.

use std::collections::HashSet;
use std::io::Cursor;

use document::Fault;
use image::ImageReader;
use memchr::memmem;

use crate::pictures;
use crate::reading::Reading;

/// A banner of 600 by 200. A picture with more may be a screenshot or a photo of an invoice.
const MAX_PIXELS: u64 = 120_000;
const SCHEME: &[u8] = b"cid:";
/// In bytes.
const MAX_ID: usize = 256;

/// The content ids that HTML bodies name.
#[derive(Default)]
pub(super) struct References(HashSet<Vec<u8>>);

impl References {
    pub(super) fn add(&mut self, page: &[u8]) {
        let is_in_id = |byte: &u8| byte.is_ascii_graphic() && !b"\"'<>():".contains(byte);
        for start in memmem::find_iter(page, SCHEME) {
            let id = page[start + SCHEME.len()..].iter().copied().take(MAX_ID).take_while(is_in_id);
            self.0.insert(id.collect());
        }
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.0.contains(id.trim().trim_matches(['<', '>']).as_bytes())
    }
}

/// It goes by the header alone.
pub(super) fn is_small_picture(bytes: &[u8]) -> bool {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let size = reader.ok().and_then(|reader| reader.into_dimensions().ok());
    size.is_some_and(|(width, height)| u64::from(width) * u64::from(height) <= MAX_PIXELS)
}

/// Treats them as the small pictures on a page of text.
pub(super) fn read<'a>(
    files: impl Iterator<Item = &'a [u8]>,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let small = files.map(|file| (file, pictures::View::default())).collect();
    pictures::read(small, None, true, reading, |_| false, |file, _| Ok(file.to_vec()))
}
