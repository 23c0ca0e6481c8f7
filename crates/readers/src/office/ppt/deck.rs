//! What all slides share: their lists, fonts, links, pictures and embedded objects.

use std::collections::HashMap;
use std::io::Read;

use document::Fault;
use flate2::read::ZlibDecoder;

use super::edits::Directory;
use super::{extension, kind, numbered, string};
use crate::little_endian::AtOffset;
use crate::office::art::{self, Pictures, Record, utf16};
use crate::office::drawing::Rect;
use crate::reading::Reading;

/// Lengths are in 576ths of an inch.
pub(super) const UNITS: f32 = 8.0;

/// The instances of the lists.
const SLIDES: u16 = 0;
const MASTERS: u16 = 1;
const NOTES: u16 = 2;
/// In an entry of a list.
const SLIDE_ID_AT: usize = 12;
/// In the document's settings.
const FIRST_NUMBER_AT: usize = 32;
const OMITS_ON_TITLE_AT: usize = 37;
/// The instance of the footers of slides, as against those of notes.
const OF_SLIDES: u16 = 3;
/// In an object.
const OBJECT_ID_AT: usize = 8;
const STORAGE_AT: usize = 16;
/// The instances of strings in a link and in an embedding.
const TARGET: u16 = 1;
const PROGRAM: u16 = 2;
/// In an action.
const LINK_AT: usize = 4;
const OPENS_LINK: u8 = 4;
const FONT_NAME: usize = 64;

const PICTURE_PART: &str = "picture ";
const OBJECT_PART: &str = "object ";

/// A slide, a master or a page of notes in its list.
#[derive(Default)]
pub(super) struct Entry<'a> {
    /// In the [`Directory`].
    pub(super) record: u32,
    pub(super) id: u32,
    /// The records of each text that the outline shows, to which a placeholder refers.
    pub(super) texts: Vec<Vec<Record<'a>>>,
}

pub(super) struct Object {
    pub(super) part: String,
    /// The name of the program that made it.
    pub(super) program: String,
}

pub(super) struct Deck<'a> {
    pub(super) directory: Directory<'a>,
    pub(super) slides: Vec<Entry<'a>>,
    pub(super) masters: HashMap<u32, Entry<'a>>,
    pub(super) notes: HashMap<u32, Entry<'a>>,
    pub(super) size: Option<Rect>,
    pub(super) first_number: u32,
    pub(super) footers: Option<Record<'a>>,
    pub(super) omits_footers_on_titles: bool,
    /// The style of text that is in no placeholder.
    pub(super) style: Option<Record<'a>>,
    /// By the id of a slide and the index of its text.
    pub(super) numberings: HashMap<(u32, usize), Record<'a>>,
    pub(super) pictures: Pictures<'a>,
    picture_parts: Vec<String>,
    pub(super) objects: HashMap<u32, Object>,
    fonts: Vec<String>,
    addresses: HashMap<u32, String>,
}

impl<'a> Deck<'a> {
    /// `delayed` is the stream `Pictures`.
    pub(super) fn read(directory: Directory<'a>, delayed: &'a [u8]) -> Option<Self> {
        let document = directory.document()?;
        let child = |kind| document.child(kind).unwrap_or_default();
        let (settings, environment) = (child(kind::DOCUMENT_SETTINGS), child(kind::ENVIRONMENT));
        let side = |offset| Some(settings.fields(offset).i32()? as f32 / UNITS);
        let by_id = |list| entries(document, list).into_iter().map(|entry| (entry.id, entry));
        let group = child(kind::DRAWING_GROUP).child(art::DRAWING_GROUP).unwrap_or_default();
        let pictures = Pictures::new(group, delayed);
        let fonts = environment.child(kind::FONT_LIST).unwrap_or_default().all(kind::FONT);
        let address = |link: Record| {
            Some((link.child(kind::LINK_ID)?.fields(0).u32()?, string(link, TARGET)))
        };
        let objects = child(kind::OBJECT_LIST);
        Some(Self {
            directory,
            slides: entries(document, SLIDES),
            masters: by_id(MASTERS).collect(),
            notes: by_id(NOTES).collect(),
            size: side(0).zip(side(4)).map(|(width, height)| Rect::sized(width, height)),
            first_number: settings.fields(FIRST_NUMBER_AT).u16()?.into(),
            footers: numbered(document, kind::FOOTERS, OF_SLIDES),
            omits_footers_on_titles: settings.fields(OMITS_ON_TITLE_AT).u8()? != 0,
            style: environment.child(kind::MASTER_STYLE),
            numberings: numberings(child(kind::DOCUMENT_INFO)),
            picture_parts: (0..=pictures.count()).map(|at| format!("{PICTURE_PART}{at}")).collect(),
            pictures,
            objects: objects.all(kind::EMBEDDING).filter_map(object).collect(),
            fonts: fonts
                .map(|font| utf16(font.body.get(..FONT_NAME).unwrap_or_default()))
                .collect(),
            addresses: objects.all(kind::LINK).filter_map(address).collect(),
        })
    }

    pub(super) fn font(&self, index: u16) -> &str {
        self.fonts.get(usize::from(index)).map_or("", String::as_str)
    }

    /// Where an action leads, if it is a click on a link.
    pub(super) fn address(&self, action: Record) -> Option<&str> {
        let mut fields = action.child(kind::ACTION_SETTINGS)?.fields(LINK_AT);
        let (link, effect) = (fields.u32()?, fields.u8()?);
        let is_click = action.instance == 0 && effect == OPENS_LINK;
        self.addresses.get(&link).filter(|_| is_click).map(String::as_str)
    }

    /// The name under which [`Self::load`] gives a picture.
    pub(super) fn picture_part(&self, number: u32) -> Option<&str> {
        self.picture_parts.get(number as usize).filter(|_| number > 0).map(String::as_str)
    }

    /// The file of a picture, or the compound file of an object.
    pub(super) fn load(&self, part: &str, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
        let number = |prefix| part.strip_prefix(prefix)?.parse().ok();
        if let Some(number) = number(PICTURE_PART) {
            return self.pictures.get(number).ok_or(Fault::Damaged)?.file(reading);
        }
        let storage = number(OBJECT_PART).and_then(|id| self.directory.get(id, kind::STORAGE));
        let storage = storage.ok_or(Fault::Damaged)?;
        let (is_packed, mut fields) = (storage.instance != 0, storage.fields(0));
        let size = if is_packed { fields.u32().unwrap_or(0) as usize } else { storage.body.len() };
        super::charge(size.max(storage.size()), reading)?;
        if !is_packed {
            return Ok(storage.body.into());
        }
        let mut file = Vec::new();
        let outcome = ZlibDecoder::new(fields.0).take(size as u64).read_to_end(&mut file);
        outcome.map(|_| file).map_err(|_| Fault::Damaged)
    }
}

fn entries(document: Record<'_>, list: u16) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    for record in numbered(document, kind::SLIDE_LIST, list).unwrap_or_default().children() {
        let number = |offset| record.fields(offset).u32().unwrap_or(0);
        match (record.kind, entries.last_mut()) {
            (kind::SLIDE_ENTRY, _) => {
                entries.push(Entry { record: number(0), id: number(SLIDE_ID_AT), texts: vec![] });
            }
            (kind::TEXT_HEADER, Some(entry)) => entry.texts.push(vec![record]),
            (_, Some(entry)) => {
                entry.texts.last_mut().into_iter().for_each(|text| text.push(record))
            }
            (_, None) => {}
        }
    }
    entries
}

fn numberings(info: Record<'_>) -> HashMap<(u32, usize), Record<'_>> {
    let all = extension(info, 9).child(kind::OUTLINE_NUMBERINGS).unwrap_or_default().children();
    let pairs = all.clone().zip(all.skip(1));
    pairs
        .filter(|(header, _)| header.kind == kind::OUTLINE_NUMBERING_HEADER)
        .filter_map(|(header, own)| Some(((header.fields(0).u32()?, header.instance.into()), own)))
        .collect()
}

fn object(embedding: Record) -> Option<(u32, Object)> {
    let number = |offset| embedding.child(kind::OBJECT)?.fields(offset).u32();
    let part = format!("{OBJECT_PART}{}", number(STORAGE_AT)?);
    Some((number(OBJECT_ID_AT)?, Object { part, program: string(embedding, PROGRAM) }))
}
