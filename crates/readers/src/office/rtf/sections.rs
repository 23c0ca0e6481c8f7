//! The pages of the document, and those of the section at hand.

use super::group::points;
use super::tree::Word;
use crate::office::flow::{Block, Page};
use crate::office::word::{Part, SLOTS};

/// For the first page, for odd pages and for even ones.
const MARGINS: [[&str; SLOTS]; 2] =
    [["headerf", "headerr", "headerl"], ["footerf", "footerr", "footerl"]];

pub(super) struct Sections {
    /// What `\sectd` goes back to.
    usual: Page,
    has_even: bool,
    page: Page,
    switches: Switches,
    /// A section has those of the one before, unless it has its own.
    margins: [[Option<usize>; SLOTS]; 2],
}

#[derive(Default)]
struct Switches {
    is_continuous: bool,
    is_adrift: bool,
    has_first: bool,
    numbers_pages_anew: bool,
}

impl Sections {
    pub(super) fn new(page: Page) -> Self {
        let (switches, margins) = Default::default();
        Self { usual: page, has_even: false, page, switches, margins }
    }

    pub(super) fn set(&mut self, word: Word) {
        let switches = &mut self.switches;
        match word.name {
            "sectd" => (self.page, *switches) = (self.usual, Switches::default()),
            "facingp" => self.has_even = word.is_on(),
            "titlepg" => switches.has_first = word.is_on(),
            "sbknone" | "sbkcol" => switches.is_continuous = true,
            "sbkpage" | "sbkeven" | "sbkodd" => switches.is_continuous = false,
            "pgnrestart" => switches.numbers_pages_anew = true,
            "cols" => switches.is_adrift |= word.number > Some(1),
            "stextflow" => switches.is_adrift |= word.is_on(),
            "vertalc" | "vertalj" | "vertalb" | "vertal" => switches.is_adrift = true,
            "paperw" | "paperh" | "margl" | "margr" | "margt" | "margb" => {
                measure(&mut self.usual, word);
                measure(&mut self.page, word);
            }
            _ => measure(&mut self.page, word),
        }
    }

    /// For a word that starts a header or a footer, whether it is a footer, and its slot.
    pub(super) fn slot(name: &str) -> Option<(bool, usize)> {
        let name = match name {
            "header" => "headerr",
            "footer" => "footerr",
            _ => name,
        };
        let slot = |side: usize| MARGINS[side].iter().position(|known| *known == name);
        slot(0).map(|slot| (false, slot)).or_else(|| Some((true, slot(1)?)))
    }

    /// `index` is its place in the flow.
    pub(super) fn set_margin(&mut self, (is_footer, slot): (bool, usize), index: usize) {
        self.margins[usize::from(is_footer)][slot] = Some(index);
    }

    pub(super) fn part(&self, blocks: Vec<Block>) -> Part {
        let Switches { is_continuous, is_adrift, has_first, numbers_pages_anew } = self.switches;
        let Self { page, margins, has_even, .. } = *self;
        Part {
            page,
            blocks,
            margins,
            is_continuous,
            is_adrift,
            has_first,
            has_even,
            numbers_pages_anew,
        }
    }
}

fn measure(page: &mut Page, word: Word) {
    let Some(length) = word.number.map(points) else { return };
    let field = match word.name {
        "paperw" | "pgwsxn" if length > 0.0 => &mut page.width,
        "paperh" | "pghsxn" if length > 0.0 => &mut page.height,
        "margl" | "marglsxn" => &mut page.left,
        "margr" | "margrsxn" => &mut page.right,
        "margt" | "margtsxn" => &mut page.top,
        "margb" | "margbsxn" => &mut page.bottom,
        "headery" => &mut page.header,
        "footery" => &mut page.footer,
        _ => return,
    };
    *field = length.abs();
}
