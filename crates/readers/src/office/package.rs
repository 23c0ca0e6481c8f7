//! The zip archive of an office file, and the links between its parts.

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor, Read, Write};
use std::mem;

use document::{Fault, Fragment};
use kurbo::Size;
use zip::ZipArchive;

use super::drawing::Swatches;
use super::encryption::open_document::{self, Lock};
use super::theme::Theme;
use super::xml;
use crate::pictures::View;
use crate::reading::Reading;
use crate::{archive, compound, pictures, text};

const MAX_PARTS: usize = 50_000;
const MAX_PART: u64 = 256 << 20;
/// An encrypted part is held twice.
const MAX_LOCKED_PART: u64 = MAX_PART / 2;

pub(super) struct Package<'a> {
    store: Store<'a>,
    /// The folder that names start from, while a document inside this one is read.
    root: String,
    /// Of the parts that are encrypted, by [`key`].
    locks: HashMap<String, Lock>,
    /// The parts that the page at hand shows as pictures.
    pub(super) pictures: Vec<(String, View)>,
    /// Of the pictures that were measured so far, by [`key`].
    natural_sizes: HashMap<String, Option<Size>>,
    /// The files that it embeds.
    pub(super) embedded: Vec<String>,
    attachments: u32,
    /// The theme of the main part.
    pub(super) theme: Theme,
    pub(super) swatches: Swatches,
}

enum Store<'a> {
    Zip {
        zip: ZipArchive<Cursor<&'a [u8]>>,
        /// By [`key`].
        parts: HashMap<String, usize>,
    },
    Records(&'a Load<'a>),
}

/// Makes a part of a binary file from its name. It takes the bytes out of the reading's room.
pub(super) type Load<'a> = dyn Fn(&str, &mut Reading) -> Result<Vec<u8>, Fault> + 'a;

/// The relationships of one part.
#[derive(Default)]
pub(super) struct Links {
    /// The parts, by the link's id.
    parts: HashMap<String, String>,
    /// The parts in their order, by the last word of the link's type.
    kinds: HashMap<String, Vec<String>>,
    /// What lies outside the package, by the link's id.
    addresses: HashMap<String, String>,
}

impl Links {
    pub(super) fn by_id(&self, id: Option<&str>) -> Option<&str> {
        self.parts.get(id?).map(String::as_str)
    }

    /// The first part of this type.
    pub(super) fn by_type(&self, kind: &str) -> Option<&str> {
        self.all_of_type(kind).next()
    }

    pub(super) fn all_of_type(&self, kind: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.kinds.get(kind).into_iter().flatten().map(String::as_str)
    }

    /// Where a hyperlink leads. It is only ever text.
    pub(super) fn address(&self, id: Option<&str>) -> Option<&str> {
        self.addresses.get(id?).map(String::as_str)
    }
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let zip = archive::zip::directory(bytes)?;
        if zip.len() > MAX_PARTS {
            return Err(Fault::TooLarge);
        }
        let name = |index| Some((key(&zip.name_for_index(index)?.ok()?), index));
        let parts = (0..zip.len()).filter_map(name).collect();
        Ok(Self::new(Store::Zip { zip, parts }))
    }

    /// The pictures and embedded files of a binary file, under names that its reader makes up.
    pub(super) fn of_records(load: &'a Load<'a>) -> Self {
        Self::new(Store::Records(load))
    }

    fn new(store: Store<'a>) -> Self {
        Self {
            store,
            root: String::new(),
            locks: HashMap::new(),
            pictures: Vec::new(),
            natural_sizes: HashMap::new(),
            embedded: Vec::new(),
            attachments: 0,
            theme: Theme::default(),
            swatches: Swatches::default(),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        matches!(&self.store, Store::Zip { parts, .. } if parts.contains_key(&self.key(name)))
    }

    pub(super) fn is_encrypted(&mut self) -> bool {
        let Store::Zip { zip, .. } = &mut self.store else { return false };
        (0..zip.len()).any(|index| zip.by_index_raw(index).is_ok_and(|file| file.encrypted()))
    }

    /// Learns from OpenDocument's manifest which parts must be decrypted when they are unpacked.
    pub(super) fn find_locks(&mut self, reading: &mut Reading) -> Result<(), Fault> {
        let manifest = self.optional(Some("META-INF/manifest.xml"), reading)?;
        let locks = open_document::locks(&manifest)?.into_iter();
        self.locks = locks.map(|(path, lock)| (key(&path), lock)).collect();
        Ok(())
    }

    pub(super) fn unpack(
        &mut self,
        name: &str,
        out: &mut impl Write,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let Some(lock) = self.locks.get(&self.key(name)).cloned() else {
            return self.unpack_stored(name, out, reading);
        };
        if lock.size > reading.room.min(MAX_LOCKED_PART) {
            return Err(Fault::TooLarge);
        }
        reading.room -= lock.size;
        let mut stored = Vec::new();
        self.unpack_stored(name, &mut stored, reading)?;
        out.write_all(&lock.open(&stored, reading)?).map_err(|_| Fault::Damaged)
    }

    fn unpack_stored(
        &mut self,
        name: &str,
        out: &mut impl Write,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let key = self.key(name);
        let (zip, parts) = match &mut self.store {
            Store::Zip { zip, parts } => (zip, parts),
            Store::Records(load) => {
                return out.write_all(&load(name, reading)?).map_err(|_| Fault::Damaged);
            }
        };
        let index = *parts.get(&key).ok_or(Fault::Damaged)?;
        let file = zip.by_index(index).map_err(|_| Fault::Damaged)?;
        let size = file.size();
        if size > reading.room.min(MAX_PART) {
            return Err(Fault::TooLarge);
        }
        reading.room -= size;
        match io::copy(&mut file.take(size + 1), out) {
            Ok(copied) if copied <= size => Ok(()),
            _ => Err(Fault::Damaged),
        }
    }

    pub(super) fn bytes(&mut self, name: &str, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        self.unpack(name, &mut bytes, reading).map(|()| bytes)
    }

    pub(super) fn xml(&mut self, name: &str, reading: &mut Reading) -> Result<String, Fault> {
        let decoded = untrusted::decode::text(self.bytes(name, reading)?);
        Ok(decoded.unwrap_or_else(|bytes| text::decode(&bytes, None).into()))
    }

    /// Empty if there is no such part.
    pub(super) fn optional(
        &mut self,
        name: Option<&str>,
        reading: &mut Reading,
    ) -> Result<String, Fault> {
        name.filter(|name| self.has(name)).map_or(Ok(String::new()), |name| self.xml(name, reading))
    }

    pub(super) fn links(&mut self, part: &str, reading: &mut Reading) -> Result<Links, Fault> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let xml = self.optional(Some(&format!("{folder}/_rels/{file}.rels")), reading)?;
        let root = xml::parse(&xml)?;
        let mut links = Links::default();
        for link in root.all("Relationship") {
            let (id, target) = (link.label("Id"), link.label("Target"));
            if link.get("TargetMode") == Some("External") {
                links.addresses.entry(id).or_insert(target);
                continue;
            }
            let base = if target.starts_with('/') { "" } else { folder };
            let part = key(&format!("{base}/{target}"));
            let kind = link.get("Type").and_then(|kind| kind.rsplit('/').next());
            links.kinds.entry(kind.unwrap_or_default().into()).or_default().push(part.clone());
            links.parts.entry(id).or_insert(part);
        }
        Ok(links)
    }

    /// Adds the pictures that may be what a page says, and the files that it embeds.
    pub(super) fn finish_page(
        &mut self,
        page: Option<u32>,
        has_text: bool,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let words = self.read_pictures(page, has_text, reading)?;
        pictures::append(words, has_text, &mut reading.out);
        self.attach_embedded(reading)
    }

    /// What each picture says that was met since the last call.
    pub(super) fn read_pictures(
        &mut self,
        page: Option<u32>,
        has_text: bool,
        reading: &mut Reading,
    ) -> Result<Vec<Fragment>, Fault> {
        let shown = mem::take(&mut self.pictures);
        let names = shown.iter().filter(|(_, view)| !view.is_preview).map(|(name, _)| name);
        let drawn: HashSet<_> =
            names.filter(|name| self.may_be_drawn(name, reading)).cloned().collect();
        let may_be_drawn = |name: &String| drawn.contains(name);
        pictures::read(&shown, page, has_text, reading, may_be_drawn, |name, reading| {
            self.bytes(name, reading)
        })
    }

    pub(super) fn attach_embedded(&mut self, reading: &mut Reading) -> Result<(), Fault> {
        for name in mem::take(&mut self.embedded) {
            self.attachments += 1;
            reading.attach(self.attachments, "", |reading| self.read_embedded(&name, reading))?;
        }
        Ok(())
    }

    /// In points: how large the picture in a part says that it is.
    pub(super) fn natural_size(&mut self, name: &str, reading: &mut Reading) -> Option<Size> {
        let key = self.key(name);
        if let Some(size) = self.natural_sizes.get(&key) {
            return *size;
        }
        let file = self.bytes(name, reading).ok();
        let size = file.and_then(|file| pictures::natural_size(file, reading));
        self.natural_sizes.insert(key, size);
        size
    }

    /// It takes no room, since one large photo may stand on every slide.
    fn may_be_drawn(&mut self, name: &str, reading: &mut Reading) -> bool {
        let (key, mut head) = (self.key(name), Vec::new());
        match &mut self.store {
            _ if self.locks.contains_key(&key) => return key.ends_with("mf"),
            Store::Zip { zip, parts } => {
                if let Some(Ok(file)) = parts.get(&key).map(|index| zip.by_index(*index)) {
                    // Whoever unpacks the whole part reports any damage.
                    let _ = file.take(pictures::HEAD as u64).read_to_end(&mut head);
                }
            }
            Store::Records(load) => {
                let room = reading.room;
                head = load(name, reading).unwrap_or_default();
                if !pictures::may_be_drawn(&head) {
                    reading.room = room;
                }
            }
        }
        pictures::may_be_drawn(&head)
    }

    /// OpenDocument keeps an embedded document of its own as a folder.
    fn read_embedded(&mut self, name: &str, reading: &mut Reading) -> Result<(), Fault> {
        if !self.has(&format!("{name}/content.xml")) {
            return crate::detect::read(&self.bytes(name, reading)?, reading).map(drop);
        }
        let root = self.key(name);
        let outer = (mem::replace(&mut self.root, root), mem::take(&mut self.attachments));
        let outcome = super::read_open_document(self, reading);
        (self.root, self.attachments) = outer;
        self.pictures.clear();
        self.embedded.clear();
        outcome.map(drop)
    }

    /// Whether an object is a document or wraps one, and is not just a drawing, a clip or a formula.
    /// One that cannot be opened counts as a file, so that it is named as missing.
    pub(super) fn holds_file(&mut self, name: &str, reading: &mut Reading) -> bool {
        self.bytes(name, reading).ok().is_none_or(|bytes| compound::holds_file(&bytes, reading))
    }

    /// A part's name in the whole archive.
    pub(super) fn key(&self, name: &str) -> String {
        key(&format!("{}/{name}", self.root))
    }
}

/// Programs spell one part's name in many ways.
fn key(name: &str) -> String {
    let mut steps = Vec::new();
    for step in name.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/").replace("%20", " ").to_ascii_lowercase()
}
