//! The numbers of a text, in each way that their points, commas and spaces can be meant.

use std::ops::Range;

use rust_decimal::Decimal;

use super::letters::{digit, is_digit};
use super::surroundings::Surroundings;
use super::tokens::{Kind, Token};
use super::{Certainty, Readings, times};

const DECIMAL_MARKS: [char; 2] = ['.', ','];
/// Stands for each sign that can only group digits.
const GROUPING: char = '\'';
const MOST_GROUPS: usize = 6;
/// In bytes. A longer run of digits is no amount.
const LONGEST: usize = 100;

/// Digits with the signs that stand right between them.
struct Figure {
    range: Range<usize>,
    /// In ASCII.
    spelt: String,
}

/// How the text writes those of its numbers that leave no doubt.
#[derive(Default)]
struct Habit {
    /// How often each of [`DECIMAL_MARKS`] is the decimal mark.
    votes: [usize; 2],
    /// Whether it writes thousands with a comma, and so not with a space.
    has_no_spaces: bool,
}

struct Reader<'t> {
    text: &'t str,
    habit: Habit,
    readings: Readings<Decimal>,
}

/// `dates` are in order. Of their numbers, only the year counts.
pub(super) fn read(text: &str, tokens: &[Token], dates: &[Range<usize>]) -> Readings<Decimal> {
    let is_in_date = |token: &Token| {
        let date = dates.get(dates.partition_point(|date| date.end <= token.start));
        date.is_some_and(|date| date.start <= token.start) && token.text.chars().count() != 4
    };
    let figures = figures(
        text,
        tokens.iter().filter(|token| token.kind == Kind::Digits && !is_in_date(token)),
    );
    let mut reader = Reader { text, habit: Habit::of(text, &figures), readings: Readings::new() };
    let mut rest = &figures[..];
    while !rest.is_empty() {
        let groups;
        (groups, rest) = rest.split_at(reader.groups_at_start(rest));
        reader.add_groups(groups);
    }
    reader.readings
}

fn figures<'t>(text: &str, digits: impl Iterator<Item = &'t Token<'t>>) -> Vec<Figure> {
    let mut figures: Vec<Figure> = Vec::new();
    for token in digits {
        let digits = token.text.chars().filter_map(digit);
        let last = figures.last_mut().and_then(|last| {
            Some((separator(&text[last.range.end..token.start], token.text)?, last))
        });
        match last {
            Some((separator, last)) => {
                last.spelt.extend([separator].into_iter().chain(digits));
                last.range.end = token.end();
            }
            None => figures.push(Figure { range: token.through(token), spelt: digits.collect() }),
        }
    }
    figures
}

fn separator(between: &str, digits: &str) -> Option<char> {
    match between {
        "." | "．" | "٫" => Some('.'),
        "," | "，" => Some(','),
        "'" | "’" | "´" | "`" | "ʼ" | "٬" => Some(GROUPING),
        "\u{a0}" | "\u{2007}" | "\u{2009}" | "\u{202f}" if digits.chars().count() == 3 => {
            Some(GROUPING)
        }
        _ => None,
    }
}

/// The value if `mark` is the decimal mark. Groups have three digits, or in India two before the last.
fn value(spelt: &str, mark: char) -> Option<Decimal> {
    if spelt.len() > LONGEST {
        return None;
    }
    let (whole, fraction) = spelt.split_once(mark).unwrap_or((spelt, ""));
    if let Some(sign) = whole.chars().find(|sign| !sign.is_ascii_digit()) {
        let groups = Vec::from_iter(whole.split(sign));
        let [first, middle @ .., last] = &groups[..] else { return None };
        let has_size = |size: usize| {
            (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size)
        };
        let are_digits = groups.iter().all(|group| group.chars().all(is_digit));
        if !are_digits || first.starts_with('0') || last.len() != 3 || !(has_size(3) || has_size(2))
        {
            return None;
        }
    }
    let mut digits = whole.chars().chain(fraction.chars()).filter_map(|sign| sign.to_digit(10));
    let units =
        digits.try_fold(0i128, |units, digit| units.checked_mul(10)?.checked_add(digit.into()));
    let units = units.filter(|_| fraction.chars().all(is_digit))?;
    Decimal::try_from_i128_with_scale(units, fraction.len() as u32).ok()
}

impl Habit {
    /// `1.2` may be a section and `1.234` a thousand, so only cents and whole groups count.
    /// A time such as `09.00` or `14.30 Uhr` has no cents.
    fn of(text: &str, figures: &[Figure]) -> Self {
        let mut habit = Self::default();
        for Figure { spelt, range } in
            figures.iter().filter(|figure| figure.spelt.contains(DECIMAL_MARKS))
        {
            let (index, number) = match DECIMAL_MARKS.map(|mark| value(spelt, mark)) {
                [Some(number), None] => (0, number),
                [None, Some(number)] => (1, number),
                _ => continue,
            };
            let is_grouped = spelt.contains(DECIMAL_MARKS[1 - index]);
            let is_time = || {
                spelt.starts_with('0') && number >= Decimal::ONE
                    || times::is_clock_word_next(&text[range.end..])
            };
            habit.votes[index] += usize::from(is_grouped || number.scale() == 2 && !is_time());
            habit.has_no_spaces |= is_grouped && index == 0;
        }
        habit
    }

    /// An index into [`DECIMAL_MARKS`].
    fn decimal_mark(&self) -> Option<usize> {
        (0..2).find(|&index| self.votes[index] > 2 * self.votes[1 - index])
    }
}

impl Reader<'_> {
    /// How many of the first figures may be the groups of one number, as in `1 234,50`.
    fn groups_at_start(&self, figures: &[Figure]) -> usize {
        let is_whole =
            |figure: &Figure| figure.spelt.len() <= 3 && figure.spelt.chars().all(is_digit);
        let first = &figures[0];
        let goes_on = |pair: &&[Figure]| {
            let digits = pair[1].spelt.split(DECIMAL_MARKS).next().unwrap_or_default();
            is_whole(&pair[0])
                && &self.text[pair[0].range.end..pair[1].range.start] == " "
                && digits.len() == 3
        };
        let count = 1 + figures.windows(2).take(MOST_GROUPS - 1).take_while(goes_on).count();
        let can_lead = || {
            !first.spelt.starts_with('0') && Surroundings::of(self.text, &first.range).starts_free()
        };
        if count > 1 && can_lead() { count } else { 1 }
    }

    fn add_groups(&mut self, groups: &[Figure]) {
        if let [only] = groups {
            return self.add_or_split(only);
        }
        let (all, part) = if self.habit.has_no_spaces {
            (Certainty::Open, Certainty::Sure)
        } else {
            (Certainty::Sure, Certainty::PartOf(groups[0].range.start))
        };
        for count in 1..=groups.len() {
            for some in groups.windows(count) {
                let spelt = Vec::from_iter(some.iter().map(|group| &*group.spelt));
                let joined = Figure {
                    range: some[0].range.start..some[count - 1].range.end,
                    spelt: spelt.join(&GROUPING.to_string()),
                };
                self.add(&joined, if count == groups.len() { all } else { part });
            }
        }
    }

    /// Its commas may part the cells of a line of CSV, as in `bolt,2,100.00`.
    fn add_or_split(&mut self, figure: &Figure) {
        let has_cells = figure.range.len() == figure.spelt.len() && figure.spelt.contains(',');
        let is_in_csv = has_cells && Surroundings::of(self.text, &figure.range).is_among_commas();
        let is_number = self.add(figure, Certainty::sure_if(!is_in_csv));
        if !has_cells || is_number && !is_in_csv {
            return;
        }
        let mut start = figure.range.start;
        for cell in figure.spelt.split(',') {
            self.add(
                &Figure { range: start..start + cell.len(), spelt: cell.into() },
                Certainty::Sure,
            );
            start += cell.len() + 1;
        }
    }

    /// Says whether the figure is a number.
    fn add(&mut self, figure: &Figure, certainty: Certainty) -> bool {
        let around = Surroundings::of(self.text, &figure.range);
        let values = DECIMAL_MARKS.map(|mark| value(&figure.spelt, mark));
        let usual = self.habit.decimal_mark().and_then(|index| values[index]);
        let meant = match values {
            [None, None] => return false,
            [Some(one), Some(other)] if one != other => {
                // Money seldom has three decimals, whatever the other numbers say.
                let (whole, fraction, is_money) =
                    (one.max(other), one.min(other), around.has_currency());
                match usual {
                    Some(number) if number == whole || !is_money => {
                        [Some((number, Certainty::Sure)), None]
                    }
                    _ => [
                        Some((whole, Certainty::sure_if(is_money && usual.is_none()))),
                        Some((fraction, Certainty::Open)),
                    ],
                }
            }
            [Some(only), _] | [_, Some(only)] => [Some((only, Certainty::Sure)), None],
        };
        for (number, own) in meant.into_iter().flatten() {
            around.readings(number, |number, range, of_signs| {
                self.readings.add(number, &range, certainty.max(own).max(of_signs));
            });
        }
        true
    }
}
