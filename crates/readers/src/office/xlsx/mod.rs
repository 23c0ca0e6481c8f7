//! The workbooks of Office Open XML. What floats above a sheet's cells follows its table.

mod anchor;
mod cells;
mod colours;
mod comments;
mod conditions;
mod controls;
mod floats;
mod lines;
mod sheet;
mod styles;
mod tables;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashMap;
use std::rc::Rc;

use document::Fault;
use ssfmt::DateSystem;

use self::colours::Colours;
use self::floats::Floats;
use crate::office::package::{Links, Package};
use crate::office::workbook::sheet::{Draft, Sheet};
use crate::office::workbook::stream::Cut;
use crate::office::workbook::styles::Overlay;
use crate::office::workbook::text::Text;
use crate::office::workbook::{Book, MAX_STEPS, MAX_STRINGS, grid};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;

/// The parts that the sheets of a workbook share.
struct Workbook {
    book: Book,
    colours: Colours,
    overlays: Vec<Rc<Overlay>>,
    strings: Vec<Rc<Text>>,
    /// The authors of threaded comments, by their ids.
    persons: HashMap<String, String>,
}

/// A sheet's part, and the means to read the parts that it links to.
struct Source<'a, 'p> {
    links: Links,
    package: &'a mut Package<'p>,
    reading: &'a mut Reading,
    steps: &'a mut usize,
}

impl Source<'_, '_> {
    /// The first linked part of this type. Empty if there is none.
    fn linked(&mut self, kind: &str) -> Result<String, Fault> {
        self.package.optional(self.links.by_type(kind), self.reading)
    }
}

pub(super) fn read(
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let workbook = Workbook::read(root, links, package, reading)?;
    let mut steps = MAX_STEPS;
    let entries = root.child("sheets").into_iter().flat_map(|sheets| sheets.all("sheet"));
    for (number, entry) in (1..).zip(entries) {
        let is_shown = !matches!(entry.get("state"), Some("hidden" | "veryHidden"));
        let part = match links.by_id(entry.link()) {
            Some(part) => part,
            None if is_shown => return Err(Fault::Damaged),
            // Old macro modules are listed as hidden sheets without a part.
            None => continue,
        };
        let links = package.links(part, reading)?;
        let source = &mut Source { links, package, reading, steps: &mut steps };
        let name = text::unescaped(&entry.label("name")).into();
        let draft = Draft { name, is_shown, ..sheet::read(part, &workbook, source)? };
        let mut sheet = Sheet::new(draft, &workbook.book, source.steps, &mut source.reading.room)?;
        let floats = Floats::read(source)?;
        floats.cover(&mut sheet, source)?;
        let controls = controls::read(source)?;
        grid::write(&sheet, number, &controls, &mut source.reading.out)?;
        floats.write(&sheet, source)?;
        comments::write(&sheet, &workbook, source)?;
        reading.out.end_paragraph();
    }
    package.finish_page(None, true, reading)
}

impl Workbook {
    fn read(
        root: &Node,
        links: &Links,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        let theme = package.theme.clone();
        // Some programs write these parts and no link to them.
        let mut part = |kind: &str| {
            let usual = format!("xl/{kind}.xml");
            package.optional(Some(links.by_type(kind).unwrap_or(&usual)), reading)
        };
        let styles = part("styles")?;
        let styles = xml::parse(&styles)?;
        let colours = Colours::new(&styles, theme);
        let persons = comments::persons(&xml::parse(&part("person")?)?);
        let strings = shared_strings(&part("sharedStrings")?, &colours)?;
        let is_1904 = root.child("workbookPr").is_some_and(|book| is_true(book.get("date1904")));
        let dates = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let book = Book { styles: styles::read(&styles, &colours), dates };
        Ok(Self { book, overlays: styles::overlays(&styles, &colours), colours, strings, persons })
    }
}

fn shared_strings(part: &str, colours: &Colours) -> Result<Vec<Rc<Text>>, Fault> {
    let (mut list, mut strings) = (Cut::new(part, "sst")?, Vec::new());
    while let Some(item) = list.next("si")? {
        if strings.len() == MAX_STRINGS {
            return Err(Fault::TooLarge);
        }
        strings.push(text::read(&item, colours).into());
    }
    Ok(strings)
}
