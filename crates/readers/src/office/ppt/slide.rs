//! One slide with all that it takes from its masters.

use std::collections::HashMap;

use document::{Aside, Fault, Style};

use super::deck::{Deck, Entry};
use super::shapes::{Painter, Role};
use super::sheet::{MASTER_BACKGROUND, MASTER_SCHEME, MASTER_SHAPES, Sheet};
use super::{charge, kind, numbered, string};
use crate::colour::Colour;
use crate::little_endian::AtOffset;
use crate::office::art::{Record, Shape};
use crate::office::drawing::{Presence, Scene};
use crate::office::package::Package;
use crate::reading::Reading;

/// A slide, a title master and a main master.
const MAX_SHEETS: usize = 3;
/// In the settings of footers.
const FOOTER_FLAGS_AT: usize = 2;
const HAS_DATE: u16 = 0x01;
const IS_TODAY: u16 = 0x02;
const HAS_NUMBER: u16 = 0x08;
const HAS_HEADER: u16 = 0x10;
const HAS_FOOTER: u16 = 0x20;
/// The instances of their strings.
const DATE: u16 = 0;
const HEADER: u16 = 1;
const FOOTER: u16 = 2;

/// What the shapes of a slide refer to.
pub(super) struct Slide<'a> {
    pub(super) deck: &'a Deck<'a>,
    pub(super) scheme: Vec<Colour>,
    /// The master's, by the type of text.
    pub(super) styles: [Option<Record<'a>>; 9],
    /// By id, those that a placeholder may inherit from.
    pub(super) master_shapes: HashMap<u32, &'a Shape<'a>>,
    /// By the id of a shape, whether it moves or changes its colour.
    pub(super) animated: HashMap<u32, bool>,
    pub(super) page: u32,
    /// What a field for its number shows.
    number: String,
    footer_flags: u16,
    /// The date, the header and the footer.
    footers: [String; 3],
}

/// Says whether the slide itself has text.
pub(super) fn write<'a>(
    deck: &'a Deck<'a>,
    entry: &'a Entry<'a>,
    number: u32,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<bool, Fault> {
    let sheets = sheets(deck, entry, reading)?;
    let (own, slide) = (&sheets[0], Slide::new(deck, &sheets, number));
    charge(slide.footers.iter().map(String::len).sum(), reading)?;
    let presence = Presence { is_hidden: own.is_hidden(), ..Presence::default() };
    let mut scene = Scene::on_slide(deck.size);
    let background = source(&sheets, MASTER_BACKGROUND).drawing.background.as_ref();
    scene.paint_background(background.map(|shape| slide.paint(&shape.properties)));

    let shows_master = own.follows(MASTER_SHAPES) && !presence.is_hidden;
    if let Some(master) = sheets.get(1).filter(|_| shows_master) {
        let margins = slide.margins(own);
        let is_shown = |role: Option<Role>| role.is_none_or(|role| margins.contains(&role));
        let mut painter =
            Painter { slide: &slide, sheet: master, scene: &mut scene, package, reading };
        painter.add_those(is_shown, Presence { is_backdrop: true, ..presence })?;
    }
    let mut painter = Painter { slide: &slide, sheet: own, scene: &mut scene, package, reading };
    painter.add_those(|_| true, presence)?;
    let has_text = scene.write(package, reading)?;

    if let Some(entry) = own.notes_id().and_then(|id| deck.notes.get(&id)) {
        match slide.notes(entry, presence, package, reading) {
            Err(Fault::Damaged) => reading.out.skip(Some(number), Fault::Damaged),
            outcome => outcome?,
        }
    }
    for (author, words) in own.comments() {
        if presence.is_hidden {
            reading.out.hide(&words);
            continue;
        }
        let around = reading.out.suspend();
        reading.out.exact(&words.replace("\r\n", "\n").replace('\r', "\n"), Style::PLAIN)?;
        let text = reading.out.resume(around);
        reading.out.spend(author.len())?;
        let by = Some(&*author).filter(|author| !author.is_empty());
        reading.out.aside(Aside::Comment { by, on: None }, &text);
    }
    Ok(has_text)
}

/// A slide, and then its masters. Those that are damaged are left out.
fn sheets<'a>(
    deck: &'a Deck<'a>,
    entry: &'a Entry<'a>,
    reading: &mut Reading,
) -> Result<Vec<Sheet<'a>>, Fault> {
    let mut sheets = vec![Sheet::read(deck, entry, reading)?];
    while sheets.len() < MAX_SHEETS
        && let Some(master) = sheets.last().and_then(|sheet| deck.masters.get(&sheet.master_id()?))
    {
        match Sheet::read(deck, master, reading) {
            Err(Fault::Damaged) => break,
            master => sheets.push(master?),
        }
    }
    Ok(sheets)
}

/// The first sheet that does not take something such as [`MASTER_SCHEME`] from the next.
fn source<'s, 'a>(sheets: &'s [Sheet<'a>], flag: u16) -> &'s Sheet<'a> {
    sheets.iter().find(|sheet| !sheet.follows(flag)).unwrap_or(&sheets[sheets.len() - 1])
}

impl<'a> Slide<'a> {
    fn new(deck: &'a Deck<'a>, sheets: &'a [Sheet<'a>], number: u32) -> Self {
        let (own, main) = (&sheets[0], &sheets[sheets.len() - 1]);
        let footers = own.record.child(kind::FOOTERS).or(deck.footers).unwrap_or_default();
        let settings = footers.child(kind::FOOTER_SETTINGS).unwrap_or_default();
        let master_shapes = sheets[1..].iter().flat_map(|master| &master.drawing.shapes);
        Self {
            deck,
            scheme: source(sheets, MASTER_SCHEME).scheme(),
            styles: std::array::from_fn(|at| numbered(main.record, kind::MASTER_STYLE, at as u16)),
            master_shapes: master_shapes.map(|shape| (shape.id, shape)).collect(),
            animated: own.animated(),
            page: number,
            number: (deck.first_number + number - 1).to_string(),
            footer_flags: settings.fields(FOOTER_FLAGS_AT).u16().unwrap_or(0),
            footers: [DATE, HEADER, FOOTER].map(|instance| string(footers, instance)),
        }
    }

    /// What a field of this type shows. Today's date is not in the file, and shows as nothing.
    pub(super) fn field(&self, kind: u16) -> Option<&str> {
        let [date, header, footer] = &self.footers;
        Some(match kind {
            kind::NUMBER_FIELD => &self.number,
            kind::DATE_FIELD if self.footer_flags & IS_TODAY == 0 => date,
            kind::HEADER_FIELD => header,
            kind::FOOTER_FIELD => footer,
            kind::DATE_FIELD | kind::TODAY_FIELD | kind::FORMATTED_TODAY_FIELD => "",
            _ => return None,
        })
    }

    /// The placeholders of the master that show on a slide, which may have its own in their place.
    fn margins(&self, own: &Sheet) -> Vec<Role> {
        let all = [
            (HAS_DATE, Role::Date),
            (HAS_NUMBER, Role::Number),
            (HAS_HEADER, Role::Header),
            (HAS_FOOTER, Role::Footer),
        ];
        let are_omitted = own.is_title() && self.deck.omits_footers_on_titles;
        let has_own = |role| own.drawing.shapes.iter().any(|shape| Role::of(shape) == Some(role));
        let is_shown =
            |(flag, role)| self.footer_flags & flag != 0 && !are_omitted && !has_own(role);
        all.into_iter().filter(|margin| is_shown(*margin)).map(|(_, role)| role).collect()
    }

    /// Adds the speaker's notes, and the text boxes on their page.
    fn notes(
        self,
        entry: &'a Entry<'a>,
        presence: Presence,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let sheet = &Sheet::read(self.deck, entry, reading)?;
        // The pane of notes shows them in black, whatever the scheme of their page.
        let slide = &Slide { scheme: Vec::new(), ..self };
        let mut scene = Scene::default();
        let is_note = |role| matches!(role, None | Some(Role::Body));
        let mut painter = Painter { slide, sheet, scene: &mut scene, package, reading };
        painter.add_those(is_note, Presence { is_backdrop: true, ..presence })?;
        scene.write_aside(Aside::Notes, package, reading)
    }
}
