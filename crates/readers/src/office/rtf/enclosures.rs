//! The pictures and the embedded files in the text, which are read after it.

use document::{Fault, Fragment};

use super::group::Group;
use super::{Rtf, State};
use crate::compound::{self, Wrapped};
use crate::detect::{self, Format};
use crate::little_endian::Fields;
use crate::pictures::{self, View};
use crate::reading::Reading;

/// An object starts with a version, and then says so if it holds its file (MS-OLEDS 2.2.4).
const EMBEDDED: u32 = 2;
const MAX_FILES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Enclosures {
    pub(super) pictures: Vec<(Vec<u8>, View)>,
    files: Vec<File>,
}

enum File {
    Dropped(Wrapped),
    /// What the object's own program wrote.
    Native(Vec<u8>),
    Damaged,
}

impl Enclosures {
    pub(super) fn read_pictures(
        &self,
        has_text: bool,
        reading: &mut Reading,
    ) -> Result<Vec<Fragment>, Fault> {
        let may_be_drawn = |file: &Vec<u8>| pictures::may_be_drawn(file);
        pictures::read(&self.pictures, None, has_text, reading, may_be_drawn, |file, _| {
            Ok(file.clone())
        })
    }

    /// They are numbered after so many other attachments.
    pub(crate) fn read_files(&self, others: u32, reading: &mut Reading) -> Result<(), Fault> {
        for (position, file) in (others + 1..).zip(&self.files) {
            let name = if let File::Dropped(file) = file { &file.name } else { "" };
            reading.attach(position, name, |reading| match file {
                File::Dropped(file) => file.read(reading).map(drop),
                File::Native(bytes) => detect::read(bytes, reading).map(drop),
                File::Damaged => Err(Fault::Damaged),
            })?;
        }
        Ok(())
    }
}

impl<'a> Rtf<'a> {
    /// An `\object` is read either as a file or by the picture in its result.
    pub(super) fn object(&mut self, object: Group<'a>, state: State) -> Result<(), Fault> {
        let earlier = self.enclosures.pictures.len();
        self.walk(object.child("result").unwrap_or_default(), state)?;
        let previews = self.enclosures.pictures.len().saturating_sub(earlier);
        let is_control = object.has("objocx") || object.has("objhtml");
        let data = object.child("objdata").filter(|_| !is_control && !self.is_unseen(&state));
        match data.and_then(|data| file(&data.data()).unwrap_or(Some(File::Damaged))) {
            None => {}
            Some(File::Native(bytes)) if previews > 0 && !is_file(&bytes, self.reading) => {}
            Some(_) if self.enclosures.files.len() == MAX_FILES => return Err(Fault::TooLarge),
            Some(File::Damaged) => self.enclosures.files.push(File::Damaged),
            Some(file) => {
                self.enclosures.files.push(file);
                let previews = self.enclosures.pictures.iter_mut().skip(earlier);
                previews.for_each(|(_, view)| view.is_preview = true);
            }
        }
        Ok(())
    }
}

/// It is not, if only the object's own program can show it, as with a drawing or a formula.
fn is_file(native: &[u8], reading: &mut Reading) -> bool {
    match detect::detect(native) {
        Format::Compound => compound::holds_file(native, reading),
        format => format != Format::Unsupported,
    }
}

/// Nothing if it is damaged. A link has no file, and a bitmap or a sound none beside its result.
fn file(data: &[u8]) -> Option<Option<File>> {
    let mut rest = Fields(data.get(4..)?);
    if rest.u32()? != EMBEDDED {
        return Some(None);
    }
    let (class, _topic, _item) = (rest.counted()?, rest.counted()?, rest.counted()?);
    let with_length = rest.0;
    let native = rest.counted()?;
    Some(match compound::dropped(with_length).filter(|_| class.starts_with(b"Package")) {
        Some(file) if file.is_played() => None,
        Some(file) => Some(File::Dropped(file)),
        None if native.starts_with(b"BM") => None,
        None => Some(File::Native(native.into())),
    })
}
