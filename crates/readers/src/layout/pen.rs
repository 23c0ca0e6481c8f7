//! Writes lines and tables, each word with its style, its link and its place on the page.

use std::ops::Range;

use document::{Baseline, Builder, Fault, Link, Spot, Style};
use kurbo::Size;

use super::columns::Columns;
use super::lines::{Line, MAX_MARK, OVERPRINT, Phrase, gap};
use super::table::{Cell, Table};
use super::wording::{TICK_BOXES, is_unspaced};
use super::{Page, SPACE, Word, bidi};

/// In font sizes, between baselines: lines further apart are of two paragraphs.
const PARAGRAPH: f64 = 1.7;
/// In font sizes, between baselines: the widest leading of double-spaced prose.
const DOUBLE_SPACED: f64 = 2.6;
/// In font sizes: a wider gap in a line is written as two spaces, lest `12` `345` read as one.
const WIDE_SPACE: f64 = 1.5;

/// In sizes of the text beside it: how far smaller text must be shifted to be raised or lowered.
const MIN_SHIFT: f64 = 0.1;
/// In sizes of the text beside it: the same for text that is no smaller, or stands apart.
const CLEAR_SHIFT: f64 = 0.22;
/// In sizes of the text beside it: raised or lowered text is usually no larger.
const SMALLER: f64 = 0.9;
/// In font sizes: the widest space between raised text and what it belongs to.
const MAX_SPACE: f64 = 0.4;

pub(super) struct Pen<'a> {
    page: &'a Page<'a>,
    out: &'a mut Builder,
    /// The link whose words are being written, and its address.
    link: Option<(Link, usize)>,
    /// The columns of the last table on the page before, until this page has a table.
    earlier: Vec<Range<f64>>,
}

impl<'a> Pen<'a> {
    pub(super) fn new(page: &'a Page<'a>, out: &'a mut Builder) -> Self {
        let earlier = page.size.map_or(Vec::new(), |_| std::mem::take(&mut out.last_columns));
        Self { page, out, link: None, earlier }
    }

    /// Writes lines as they stand, since an address needs its breaks.
    pub(super) fn text(&mut self, lines: &[Line]) -> Result<(), Fault> {
        let pitches = lines.windows(2).map(|pair| pair[0].pitch(&pair[1]));
        let leading = pitches.filter(|&pitch| pitch > 1.0).fold(DOUBLE_SPACED, f64::min);
        let goes_on = |above: &Line, below: &Line| {
            let pitch = above.pitch(below);
            pitch < PARAGRAPH || pitch < leading * 1.1 && above.phrases[0].is_prose()
        };
        for paragraph in lines.chunk_by(goes_on) {
            for line in paragraph {
                let words = line.phrases.iter().flat_map(|phrase| &phrase.words);
                self.words(&words.copied().collect::<Vec<_>>())?;
                self.out.end_line();
            }
            self.close_link()?;
            self.out.end_paragraph();
        }
        Ok(())
    }

    pub(super) fn table(&mut self, table: &Table) -> Result<(), Fault> {
        let phrases = table.rows.iter().flatten().flat_map(|cell| &cell.lines);
        let is_leftwards = bidi::reads_leftwards(phrases.flat_map(Phrase::letters));
        let own = self.page.size.map_or(Vec::new(), |size| table.columns.shares_of(size.width));
        let earlier = std::mem::take(&mut self.earlier);
        let has_no_header = table.rows.iter().take(1).flatten().any(|it| it.first().is_value());
        let places = places_among(&own, &earlier).filter(|_| has_no_header && !is_leftwards);
        let mut rows = Vec::with_capacity(table.rows.len());
        for cells in &table.rows {
            let mut row = Vec::with_capacity(cells.len());
            for cell in cells {
                let around = self.out.suspend();
                self.cell(cell, &table.columns)?;
                let start = cell.columns.start;
                row.push((
                    places.as_ref().map_or(start, |places| places[start]),
                    self.out.resume(around),
                ));
            }
            if is_leftwards {
                row.reverse();
                for (column, _) in &mut row {
                    *column = table.columns.all.len() - *column;
                }
            }
            rows.push(row);
        }
        let kept = if places.is_some() { 0..earlier.len() } else { 0..0 };
        self.out.last_columns = if places.is_some() { earlier } else { own };
        self.out.table_with(rows, kept)
    }

    /// A line that only wrapped is joined to the next. In doubt the break stays, as between numbers.
    fn cell(&mut self, cell: &Cell, columns: &Columns) -> Result<(), Fault> {
        self.words(&cell.first().words)?;
        for pair in cell.lines.windows(2) {
            let [above, below] = pair else { continue };
            let is_plain = |line: &Phrase| {
                !line.letters().any(|letter| letter.is_numeric() || ":@".contains(letter))
            };
            let is_wrapped =
                columns.is_full(&cell.columns, above, below) && is_plain(above) && is_plain(below);
            if !(is_wrapped || above.ends_midway() || below.starts_midway() && !below.is_value()) {
                self.out.end_line();
            } else if !below.letters().next().is_some_and(is_unspaced) {
                self.out.space();
            }
            self.words(&below.words)?;
        }
        self.close_link()
    }

    /// Writes words that stand on one line, from left to right.
    fn words(&mut self, words: &[&Word]) -> Result<(), Fault> {
        let baselines = baselines(words);
        let space = |index: usize| {
            index.checked_sub(1).map_or("", |before| space(words[before], words[index]))
        };
        if !words
            .iter()
            .any(|word| !word.text.is_ascii() && word.text.contains(bidi::is_right_to_left))
        {
            for (index, word) in words.iter().enumerate() {
                self.out.exact(space(index), Style::PLAIN)?;
                self.word(&word.text, word, baselines[index])?;
            }
            return Ok(());
        }
        let mut shown = Vec::new();
        for (index, word) in words.iter().enumerate() {
            shown.extend(space(index).chars().map(|letter| (letter, None)));
            shown.extend(word.text.chars().map(|letter| (letter, Some(index))));
        }
        for piece in bidi::logical(&shown).chunk_by(|one, next| one.1 == next.1) {
            let text: String = piece.iter().map(|&(letter, _)| letter).collect();
            match piece[0].1 {
                Some(index) => self.word(&text, words[index], baselines[index])?,
                None => self.out.exact(&text, Style::PLAIN)?,
            }
        }
        Ok(())
    }

    fn word(&mut self, text: &str, word: &Word, baseline: Baseline) -> Result<(), Fault> {
        if self.link.as_ref().map(|&(_, address)| address) != word.link {
            self.close_link()?;
            self.link = word.link.map(|address| (self.out.open_link(), address));
        }
        let style = Style { is_struck: word.is_struck, baseline };
        let spot = self.spot(word);
        for piece in text.split_inclusive(TICK_BOXES) {
            let letters = piece.trim_end_matches(TICK_BOXES);
            match spot {
                Some(spot) => self.out.placed(letters, style, spot)?,
                None => self.out.exact(letters, style)?,
            }
            if letters.len() < piece.len() {
                self.out.tick_box(!piece.ends_with(TICK_BOXES[0]))?;
            }
        }
        Ok(())
    }

    fn close_link(&mut self) -> Result<(), Fault> {
        let Some((link, address)) = self.link.take() else { return Ok(()) };
        self.out.close_link(link, self.page.links.get(address).map_or("", String::as_str))
    }

    fn spot(&self, word: &Word) -> Option<Spot> {
        let place = word.place;
        let sides = self.page.size.map(|Size { width, height }| {
            [place.x0 / width, place.y0 / height, place.x1 / width, place.y1 / height]
                .map(|side| side as f32)
        });
        match word.confidence {
            Some(confidence) => Some(Spot::Recognised { sides, confidence }),
            None => sides.map(|sides| Spot::Rectangle(sides, self.page.origin)),
        }
    }
}

/// Which of an earlier table's columns each column stands under, if it is that table going on with
/// some of them empty. On a page with credits alone, those must not read as debits.
fn places_among(own: &[Range<f64>], earlier: &[Range<f64>]) -> Option<Vec<usize>> {
    let place = |column: &Range<f64>| {
        let first = earlier.partition_point(|above| above.end <= column.start);
        let met = earlier[first..].iter().take_while(|above| above.start < column.end);
        (met.count() == 1).then_some(first)
    };
    let places = own.iter().map(place).collect::<Option<Vec<_>>>()?;
    let is_most = own.len() < earlier.len() && 2 * own.len() > earlier.len();
    (is_most && places.is_sorted_by(|one, next| one < next)).then_some(places)
}

fn space(one: &Word, next: &Word) -> &'static str {
    let gap = gap(one, next);
    // A power may stand over an index.
    let is_stacked = (one.baseline - next.baseline).abs() > CLEAR_SHIFT * one.size;
    if gap > WIDE_SPACE {
        "  "
    } else if gap > SPACE
        || next.is_spaced && next.order == one.order + 1
        || gap < -OVERPRINT && (!is_stacked || gap < -1.0)
    {
        " "
    } else {
        ""
    }
}

/// Whether each word is raised or lowered, against the level word before it or else the next word.
fn baselines(words: &[&Word]) -> Vec<Baseline> {
    let mut baselines: Vec<Baseline> = Vec::with_capacity(words.len());
    let mut level: Option<&Word> = None;
    for (index, &word) in words.iter().enumerate() {
        // A vowel sign or an accent has no width, and sits where its letter needs it.
        if word.right - word.left < MIN_SHIFT * word.size {
            baselines.push(Baseline::Level);
            continue;
        }
        let mut baseline = Baseline::Level;
        if let Some(host) = level {
            let before = words[index - 1];
            let is_on_same = baselines[index - 1] != Baseline::Level
                && (word.baseline - before.baseline).abs() < MIN_SHIFT * word.size
                && word.size < SMALLER * host.size
                && gap(before, word) < MAX_SPACE;
            if is_on_same {
                baseline = baselines[index - 1];
            } else if word.size < host.size / SMALLER {
                baseline = shift(word, host, (word.left - before.right) / host.size);
            }
        }
        let next = words.get(index + 1).filter(|next| word.size < SMALLER * next.size);
        let goes_on_level = level.is_some_and(|host| {
            (word.baseline - host.baseline).abs() < MIN_SHIFT * word.size
                && gap(host, word) < MAX_SPACE
        });
        if let Some(next) = next.filter(|_| baseline == Baseline::Level && !goes_on_level)
            && shift(word, next, gap(word, next)) == Baseline::Raised
        {
            baseline = Baseline::Raised;
        }
        if baseline == Baseline::Level {
            level = Some(word);
        }
        baselines.push(baseline);
    }
    baselines
}

/// How a word lies against the one that it may belong to, with this gap between them.
fn shift(word: &Word, host: &Word, gap: f64) -> Baseline {
    let rise = (host.baseline - word.baseline) / host.size;
    let is_smaller = word.size < SMALLER * host.size;
    let least = if gap < SPACE {
        if is_smaller { MIN_SHIFT } else { CLEAR_SHIFT }
    } else if is_smaller && gap < MAX_SPACE && word.text.chars().count() <= MAX_MARK {
        CLEAR_SHIFT
    } else {
        return Baseline::Level;
    };
    if rise > least {
        Baseline::Raised
    } else if rise < -least {
        Baseline::Lowered
    } else {
        Baseline::Level
    }
}
