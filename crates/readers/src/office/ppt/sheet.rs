//! A slide, a master or a page of notes, and the settings in it.

use std::collections::HashMap;

use document::Fault;

use super::deck::{Deck, Entry};
use super::{charge, extension, kind, numbered, string};
use crate::colour::Colour;
use crate::little_endian::AtOffset;
use crate::office::art::{self, Drawing, Record};
use crate::reading::Reading;

/// In a slide's settings.
const MASTER_AT: usize = 12;
const NOTES_AT: usize = 16;
const FLAGS_AT: usize = 20;
pub(super) const MASTER_SHAPES: u16 = 1;
pub(super) const MASTER_SCHEME: u16 = 2;
pub(super) const MASTER_BACKGROUND: u16 = 4;
const TITLE_LAYOUT: u32 = 0;
/// In its settings for the show.
const SHOW_FLAGS_AT: usize = 10;
const IS_HIDDEN: u16 = 4;
/// The instance of the scheme that is in use.
const OWN_SCHEME: u16 = 1;
/// In an animation's target.
const SHAPE_ID_AT: usize = 8;
const MAX_ANIMATION_DEPTH: usize = 32;
/// Going through a sheet's records costs about this much less than unpacking them.
const REUSE_DISCOUNT: usize = 4;

pub(super) struct Sheet<'a> {
    pub(super) record: Record<'a>,
    pub(super) entry: &'a Entry<'a>,
    pub(super) drawing: Drawing<'a>,
    settings: Record<'a>,
}

impl<'a> Sheet<'a> {
    /// It counts as unpacked, since any number of entries can name one record.
    pub(super) fn read(
        deck: &'a Deck<'a>,
        entry: &'a Entry<'a>,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        let mut kinds = [kind::SLIDE, kind::MAIN_MASTER, kind::NOTES].into_iter();
        let record = kinds.find_map(|kind| deck.directory.get(entry.record, kind));
        let record = record.ok_or(Fault::Damaged)?;
        charge(record.size() / REUSE_DISCOUNT, reading)?;
        let drawing = record.child(kind::DRAWING).and_then(|holder| holder.child(art::DRAWING));
        let drawing = Drawing::parse(drawing.ok_or(Fault::Damaged)?)?;
        let settings = record.child(kind::SLIDE_SETTINGS).unwrap_or_default();
        Ok(Self { record, entry, drawing, settings })
    }

    pub(super) fn master_id(&self) -> Option<u32> {
        self.settings.fields(MASTER_AT).u32().filter(|_| self.record.kind == kind::SLIDE)
    }

    pub(super) fn notes_id(&self) -> Option<u32> {
        self.settings.fields(NOTES_AT).u32().filter(|id| *id != 0)
    }

    /// Whether it takes something such as [`MASTER_SCHEME`] from its master.
    pub(super) fn follows(&self, flag: u16) -> bool {
        self.settings.fields(FLAGS_AT).u16().is_some_and(|flags| flags & flag != 0)
    }

    pub(super) fn is_title(&self) -> bool {
        self.settings.fields(0).u32() == Some(TITLE_LAYOUT)
    }

    pub(super) fn is_hidden(&self) -> bool {
        let show = self.record.child(kind::SHOW_SETTINGS).unwrap_or_default();
        show.fields(SHOW_FLAGS_AT).u16().is_some_and(|flags| flags & IS_HIDDEN != 0)
    }

    pub(super) fn scheme(&self) -> Vec<Colour> {
        let scheme = numbered(self.record, kind::COLOUR_SCHEME, OWN_SCHEME).unwrap_or_default();
        let colours = scheme.body.as_chunks().0.iter();
        colours.map(|&[red, green, blue, _]| art::rgb([red, green, blue])).collect()
    }

    /// Each with its author.
    pub(super) fn comments(&self) -> impl Iterator<Item = (String, String)> {
        let comments = extension(self.record, 10).all(kind::COMMENT);
        comments.map(|comment| (string(comment, 0), string(comment, 1)))
    }

    /// The ids of the shapes that it animates, and whether each moves or changes its colour.
    pub(super) fn animated(&self) -> HashMap<u32, bool> {
        let mut animated = HashMap::new();
        find_targets(extension(self.record, 10), false, 0, &mut animated);
        animated
    }
}

fn find_targets(parent: Record, is_change: bool, depth: usize, found: &mut HashMap<u32, bool>) {
    for child in parent.children() {
        if child.is_container && depth < MAX_ANIMATION_DEPTH {
            find_targets(child, is_change || kind::CHANGES.contains(&child.kind), depth + 1, found);
        } else if child.kind == kind::ANIMATION_TARGET
            && let Some(id) = child.fields(SHAPE_ID_AT).u32()
        {
            *found.entry(id).or_default() |= is_change;
        }
    }
}
