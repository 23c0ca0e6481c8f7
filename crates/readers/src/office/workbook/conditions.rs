//! Conditional formats. A rule that cannot be evaluated puts its cells' colours in doubt.

use std::cmp::Ordering;
use std::rc::Rc;

use document::Cell;

use super::area::Area;
use super::cells::Cells;
use super::formula::{Formula, Outcome, Scope};
use super::styles::Overlay;
use crate::colour::Colour;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;

/// What the rules do to one cell.
#[derive(Clone, Default)]
pub(super) struct Effect {
    /// Of the rules that hold, the first that sets each property.
    ink: Option<Rc<Overlay>>,
    fill: Option<Rc<Overlay>>,
    format: Option<Rc<Overlay>>,
    pub(super) is_struck: Option<bool>,
    size: Option<f64>,
    /// The largest size that a rule which was not evaluated may give the font.
    possible_size: f64,
    /// Whether a bar or an icon stands in the place of the number.
    pub(super) is_replaced: bool,
    /// Whether a rule that was not evaluated may change its colours.
    pub(super) has_unknown_colours: bool,
    /// Whether such a rule may give it another number format.
    pub(super) has_unknown_format: bool,
    progress: Progress,
}

/// Whether later rules still apply to a cell.
#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Open,
    MaybeStopped,
    Stopped,
}

impl Effect {
    pub(super) fn ink(&self) -> Option<Option<Colour>> {
        self.ink.as_ref()?.ink
    }

    pub(super) fn fill(&self) -> Option<Fill> {
        self.fill.as_ref()?.fill
    }

    pub(super) fn format(&self) -> Option<&NumberFormat> {
        self.format.as_ref()?.format.as_ref()
    }

    /// In points, the largest that it may make of the size of the cell's font.
    pub(super) fn size(&self, own: f64) -> f64 {
        self.size.unwrap_or(own).max(self.possible_size)
    }

    fn apply(&mut self, rule: &Rule, holds: Option<bool>) {
        if self.progress == Progress::Stopped || holds == Some(false) {
            return;
        }
        let overlay = &rule.overlay;
        let is_certain = holds.is_some() && self.progress == Progress::Open;
        if is_certain {
            let lay = |slot: &mut Option<_>, is_set: bool| {
                *slot = slot.take().or_else(|| is_set.then(|| overlay.clone()));
            };
            lay(&mut self.ink, overlay.ink.is_some());
            lay(&mut self.fill, overlay.fill.is_some());
            lay(&mut self.format, overlay.format.is_some());
            self.is_struck = self.is_struck.or(overlay.is_struck);
            self.size = self.size.or(overlay.size);
            self.is_replaced |= rule.replaces_value;
        } else {
            self.has_unknown_colours |= self.ink.is_none() && overlay.ink.is_some()
                || self.fill.is_none() && overlay.fill.is_some();
            self.has_unknown_format |= self.format.is_none() && overlay.format.is_some();
            if let (None, Some(size)) = (self.size, overlay.size) {
                self.possible_size = self.possible_size.max(size);
            }
        }
        if rule.stops {
            self.progress = if is_certain { Progress::Stopped } else { Progress::MaybeStopped };
        }
    }
}

/// The effect on each of the cells, of rules from the strongest. Empty if there are none.
pub(super) fn effects(rules: &[Rule], cells: &Cells, steps: &mut usize) -> Vec<Effect> {
    if rules.is_empty() {
        return Vec::new();
    }
    let mut effects = vec![Effect::default(); cells.all.len()];
    if rules.iter().try_for_each(|rule| rule.apply(cells, &mut effects, steps)).is_none() {
        let largest = rules.iter().filter_map(|rule| rule.overlay.size).fold(0.0, f64::max);
        for effect in &mut effects {
            effect.possible_size = largest;
            (effect.has_unknown_colours, effect.has_unknown_format) = (true, true);
        }
    }
    effects
}

pub(in crate::office) struct Rule {
    pub(in crate::office) areas: Rc<[Area]>,
    /// The cell for which its formulas were written.
    pub(in crate::office) origin: Cell,
    pub(in crate::office) test: Test,
    pub(in crate::office) formulas: [Option<Formula>; 2],
    pub(in crate::office) overlay: Rc<Overlay>,
    pub(in crate::office) replaces_value: bool,
    /// Whether later rules leave a cell alone if this holds for it.
    pub(in crate::office) stops: bool,
}

/// What a rule asks of a cell.
pub(in crate::office) enum Test {
    /// That the first formula is true.
    Formula,
    /// That its value stands so to the first formula's.
    Compares(fn(Ordering) -> bool),
    /// That its value lies between the two formulas'.
    Between,
    /// Each with words in lower case.
    Contains(String),
    BeginsWith(String),
    EndsWith(String),
    IsBlank,
    IsError,
    IsNumber,
    /// Something that no text is, such as being above the average.
    OfNumbers,
    Not(Box<Test>),
    Unknown,
}

impl Rule {
    /// `None` once the `steps` are used up.
    fn apply(&self, cells: &Cells, effects: &mut [Effect], steps: &mut usize) -> Option<()> {
        for area in self.areas.iter() {
            let indexes = cells.within(*area, steps)?;
            *steps = steps.checked_sub(1)?;
            for index in indexes {
                let scope = Scope::new(cells, self.origin, cells.all[index].place);
                effects[index].apply(self, self.holds(&self.test, &scope));
                *steps = steps.checked_sub(scope.spent())?;
            }
        }
        Some(())
    }

    /// `None` if it is not known.
    fn holds(&self, test: &Test, scope: &Scope) -> Option<bool> {
        let own = || scope.own();
        let formula = |index: usize| self.formulas[index].as_ref()?.evaluate(scope);
        let against = |index| own()?.compare(&formula(index)?);
        let text = || Some(own()?.text()?.to_lowercase());
        Some(match test {
            Test::Formula => formula(0)?.truth()?,
            Test::Compares(is_wanted) => is_wanted(against(0)?),
            Test::Between => against(0)?.is_eq() || against(0)? != against(1)?,
            Test::Contains(words) => text()?.contains(words),
            Test::BeginsWith(words) => text()?.starts_with(words),
            Test::EndsWith(words) => text()?.ends_with(words),
            Test::IsBlank => own()?.text()?.trim().is_empty(),
            Test::IsError => matches!(own()?, Outcome::Error),
            Test::IsNumber => matches!(own()?, Outcome::Number(_)),
            Test::OfNumbers if matches!(own()?, Outcome::Text(_)) => false,
            Test::Not(test) => !self.holds(test, scope)?,
            Test::OfNumbers | Test::Unknown => return None,
        })
    }
}
