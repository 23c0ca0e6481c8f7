//! A workbook's sheets as tables, with each cell as the spreadsheet shows it.
//!
//! A [`Sheet`] holds the stored cells and all that bears on their looks. `sight` decides which of
//! them are seen, and `grid` writes those. What floats above the cells follows the table.

mod alignment;
mod anchor;
mod area;
mod axis;
mod bounds;
mod cells;
mod comments;
mod conditions;
mod controls;
mod floats;
mod formula;
mod grid;
mod hyperlinks;
mod palette;
mod sheet;
mod sight;
mod stream;
mod styles;
mod tables;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashMap;
use std::rc::Rc;

use document::{Fault, Role, Style};
use ssfmt::DateSystem;

use self::floats::Floats;
use self::sheet::Sheet;
use self::stream::Cut;
use self::styles::Styles;
use self::text::Text;
use crate::office::package::{Links, Package};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;

/// How often the merges, links, rules and shapes of a workbook may visit a cell, all together.
/// Their areas can overlap, so the size of the file is no bound.
const MAX_STEPS: usize = 50_000_000;
/// Of the texts that cells share.
const MAX_STRINGS: usize = 4_000_000;

/// What the sheets of a workbook share.
struct Book {
    styles: Styles,
    strings: Vec<Rc<Text>>,
    dates: DateSystem,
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
    let book = Book::read(root, links, package, reading)?;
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
        let mut sheet = Sheet::read(part, &book, is_shown, source)?;
        let floats = Floats::read(source)?;
        sheet.covers = floats.covers(&sheet, source)?;
        let controls = controls::read(source)?;
        if is_shown {
            source.reading.out.begin(Role::Heading { level: 1, label: "" });
            source.reading.out.words(&text::unescaped(&entry.label("name")), Style::PLAIN)?;
            source.reading.out.begin(Role::Body);
        }
        grid::write(&sheet, number, &controls, &mut source.reading.out)?;
        floats.write(&sheet, source)?;
        comments::write(&sheet, source)?;
        reading.out.end_paragraph();
    }
    package.finish_page(None, true, reading)
}

impl Book {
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
        let styles = Styles::new(&xml::parse(&part("styles")?)?, theme);
        let persons = comments::persons(&xml::parse(&part("person")?)?);
        let strings = shared_strings(&part("sharedStrings")?, &styles)?;
        let is_1904 = root.child("workbookPr").is_some_and(|book| is_true(book.get("date1904")));
        let dates = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        Ok(Self { styles, strings, dates, persons })
    }
}

fn shared_strings(part: &str, styles: &Styles) -> Result<Vec<Rc<Text>>, Fault> {
    let (mut list, mut strings) = (Cut::new(part, "sst")?, Vec::new());
    while let Some(item) = list.next("si")? {
        if strings.len() == MAX_STRINGS {
            return Err(Fault::TooLarge);
        }
        strings.push(Text::new(&item, &styles.palette).into());
    }
    Ok(strings)
}

/// Counts text that a workbook stores once and repeats as if it were unpacked each time.
fn pay(room: &mut u64, bytes: usize) -> Result<(), Fault> {
    *room = room.checked_sub(bytes as u64).ok_or(Fault::TooLarge)?;
    Ok(())
}
