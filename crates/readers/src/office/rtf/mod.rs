//! Rich Text Format, as Word shows it with its changes accepted.
//!
//! [`tree`] parses the groups, and [`walk`] turns them into the flow that Word's other formats have.

mod drawing;
mod enclosures;
mod fields;
mod formats;
mod group;
mod head;
mod lists;
mod original;
mod paragraph;
mod sections;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use document::Fault;

pub(crate) use self::enclosures::Enclosures;
use self::formats::{Letters, ParagraphFormat};
use self::group::Group;
use self::head::Head;
use self::lists::{Definitions, Lists};
pub(crate) use self::original::{Original, original};
use self::paragraph::Label;
use self::sections::Sections;
use self::settings::Settings;
use self::table::Blocks;
use crate::office::flow::{Flow, Inline, Judged, Page, Pictures, Program, in_places, over};
use crate::office::theme::Fill;
use crate::office::word::Fields;
use crate::reading::Reading;

/// In points: US Letter, which a file has unless it says otherwise, and a mail's window.
const LETTER: [f32; 2] = [612.0, 792.0];
const WINDOW: [f32; 2] = [960.0, 792.0];
const SIDE_MARGIN: f32 = 90.0;

pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let (judged, enclosures) = judge(bytes, LETTER, reading)?;
    judged.write(enclosures.read_pictures(judged.has_text(), reading)?, &mut reading.out)?;
    enclosures.read_files(0, reading)
}

/// Adds a mail's body, and leaves the files that it encloses to the mail.
pub(crate) fn read_body(bytes: &[u8], reading: &mut Reading) -> Result<Enclosures, Fault> {
    let (judged, enclosures) = judge(bytes, WINDOW, reading)?;
    judged.write(enclosures.read_pictures(true, reading)?, &mut reading.out)?;
    Ok(enclosures)
}

fn judge(
    bytes: &[u8],
    [width, height]: [f32; 2],
    reading: &mut Reading,
) -> Result<(Judged, Enclosures), Fault> {
    let tree = tree::parse(bytes)?;
    let root = Group(&tree.nodes);
    let head = &Head::new(root);
    let definitions = Definitions::new(root, head);
    let (left, right, paper) = (SIDE_MARGIN, SIDE_MARGIN, paper(root, head));
    let mut rtf = Rtf {
        head,
        reading,
        lists: Lists::new(&definitions),
        flow: Flow::new(Program::Word),
        sections: Sections::new(Page { width, height, left, right, paper, ..Page::default() }),
        text: Box::default(),
        enclosures: Enclosures::default(),
        fills: Pictures::default(),
        author: String::new(),
        stories: 0,
        depth: 0,
    };
    rtf.walk(root, State { is_root: true, ..State::default() })?;
    rtf.end_section();
    let Rtf { flow, enclosures, .. } = rtf;
    reading.out.hide(&String::from_utf8_lossy(tree.rest).replace(['\0', '}'], ""));
    if tree.is_cut {
        reading.out.skip(None, Fault::Damaged);
    }
    Ok((flow.judge(), enclosures))
}

/// Programs differ in whether they paint a background that is not switched on.
fn paper(root: Group, head: &Head) -> Fill {
    let white = Page::default().paper;
    let shape = root.child("background").and_then(|background| background.find("shpinst", 2));
    let fill = shape.map_or(Fill::None, |shape| Settings::new(shape, head).fill());
    over(if root.has("viewbksp") { fill } else { in_places(fill) }, white)
}

/// Turns groups into blocks.
struct Rtf<'a> {
    head: &'a Head,
    reading: &'a mut Reading,
    lists: Lists<'a>,
    flow: Flow,
    sections: Sections,
    text: Box<Text>,
    enclosures: Enclosures,
    fills: Pictures,
    /// That of the next comment.
    author: String,
    /// How many notes, headers and text boxes the text is in.
    stories: usize,
    /// How many words have taken the rest of a group around the text.
    depth: usize,
}

/// The body, a note, a header or a text box, while it is gathered.
#[derive(Default)]
struct Text {
    blocks: Blocks,
    fields: Fields,
    /// These three are of the paragraph at hand.
    inlines: Vec<Inline>,
    label: Option<Label>,
    last: State,
}

/// What a group hands on to those in it.
#[derive(Clone, Copy, Default)]
struct State {
    letters: Letters,
    paragraph: ParagraphFormat,
    /// Whether it is in something hidden, whatever its own format.
    is_void: bool,
    /// Whether the parts of a formula stand side by side.
    is_in_row: bool,
    /// Whether it is the outermost group, which no word can take.
    is_root: bool,
}

impl State {
    fn is_hidden(&self) -> bool {
        self.is_void || self.letters.vanishes()
    }
}
