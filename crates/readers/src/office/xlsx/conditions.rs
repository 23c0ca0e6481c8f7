//! Conditional formats. A rule that cannot be evaluated puts its cells' colours in doubt.

use std::rc::Rc;

use super::area::Area;
use super::cells::Cells;
use super::formula::{Formula, Outcome, Scope};
use super::styles::{Overlay, Styles};
use crate::colour::Colour;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;
use crate::office::xml::{Node, is_true};

/// What the rules do to one cell.
#[derive(Clone, Default)]
pub(super) struct Effect {
    /// Of the rules that hold, the first that sets each property.
    ink: Option<Rc<Overlay>>,
    fill: Option<Rc<Overlay>>,
    format: Option<Rc<Overlay>>,
    pub(super) is_struck: Option<bool>,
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
            self.is_replaced |= rule.replaces_value;
        } else {
            self.has_unknown_colours |= self.ink.is_none() && overlay.ink.is_some()
                || self.fill.is_none() && overlay.fill.is_some();
            self.has_unknown_format |= self.format.is_none() && overlay.format.is_some();
        }
        if rule.stops {
            self.progress = if is_certain { Progress::Stopped } else { Progress::MaybeStopped };
        }
    }
}

/// The effect on each of the cells. Empty if the sheet has no rules.
pub(super) fn effects(
    sheet: &Node,
    cells: &Cells,
    styles: &Styles,
    steps: &mut usize,
) -> Vec<Effect> {
    let mut rules = Vec::new();
    for group in sheet.below().filter(|node| node.name == "conditionalFormatting") {
        let places =
            group.get("sqref").map(Into::into).or_else(|| Some(group.child("sqref")?.text()));
        let areas: Rc<[Area]> =
            places.unwrap_or_default().split_whitespace().filter_map(Area::parse).collect();
        rules.extend(group.all("cfRule").map(|rule| Rule::new(rule, areas.clone(), styles)));
    }
    if rules.is_empty() {
        return Vec::new();
    }
    rules.sort_by_key(|rule| rule.priority);
    let mut effects = vec![Effect::default(); cells.all.len()];
    if rules.iter().try_for_each(|rule| rule.apply(cells, &mut effects, steps)).is_none() {
        for effect in &mut effects {
            (effect.has_unknown_colours, effect.has_unknown_format) = (true, true);
        }
    }
    effects
}

struct Rule {
    areas: Rc<[Area]>,
    priority: i64,
    kind: String,
    operator: String,
    /// In lower case, what a rule on text looks for. Empty if it has wildcards, or a cell gives it.
    text: String,
    formulas: [Option<Formula>; 2],
    overlay: Rc<Overlay>,
    replaces_value: bool,
    stops: bool,
}

impl Rule {
    fn new(rule: &Node, areas: Rc<[Area]>, styles: &Styles) -> Self {
        let mut formulas = rule.all("formula").chain(rule.all("f"));
        let overlay = if rule.child("colorScale").or(rule.child("dataBar")).is_some() {
            Rc::new(Overlay { fill: Some(Fill::Unknown), ..Overlay::default() })
        } else if let Some(own) = rule.child("dxf") {
            Rc::new(Overlay::new(own, &styles.palette))
        } else {
            let index = rule.number("dxfId").and_then(|index| usize::try_from(index).ok());
            index.and_then(|index| styles.overlays.get(index)).cloned().unwrap_or_default()
        };
        let text = rule.label("text");
        let sign = rule.child("dataBar").or(rule.child("iconSet"));
        Self {
            areas,
            priority: rule.number("priority").unwrap_or(i64::MAX),
            kind: rule.label("type"),
            operator: rule.label("operator"),
            text: if text.contains(['*', '?', '~']) { String::new() } else { text.to_lowercase() },
            formulas: [(); 2].map(|()| Formula::parse(&formulas.next()?.text())),
            overlay,
            replaces_value: matches!(
                sign.and_then(|sign| sign.get("showValue")),
                Some("0" | "false")
            ),
            stops: is_true(rule.get("stopIfTrue")),
        }
    }

    /// `None` once the `steps` are used up.
    fn apply(&self, cells: &Cells, effects: &mut [Effect], steps: &mut usize) -> Option<()> {
        for area in self.areas.iter() {
            let origin = self.areas[0].first;
            let indexes = cells.within(*area, steps)?;
            *steps = steps.checked_sub(1)?;
            for index in indexes {
                let scope = Scope::new(cells, origin, cells.all[index].place);
                effects[index].apply(self, self.holds(&scope));
                *steps = steps.checked_sub(scope.spent())?;
            }
        }
        Some(())
    }

    /// `None` if it is not known.
    fn holds(&self, scope: &Scope) -> Option<bool> {
        let own = || scope.own();
        let formula = |index: usize| self.formulas[index].as_ref()?.evaluate(scope);
        let against = |index| own()?.compare(&formula(index)?);
        let is_between = || Some(against(0)?.is_eq() || against(0)? != against(1)?);
        let text = || Some(own()?.text().filter(|_| !self.text.is_empty())?.to_lowercase());
        let is_blank = || Some(own()?.text()?.trim().is_empty());
        Some(match (&*self.kind, &*self.operator) {
            ("expression", _) => formula(0)?.truth()?,
            ("cellIs", "equal") => against(0)?.is_eq(),
            ("cellIs", "notEqual") => against(0)?.is_ne(),
            ("cellIs", "lessThan") => against(0)?.is_lt(),
            ("cellIs", "lessThanOrEqual") => against(0)?.is_le(),
            ("cellIs", "greaterThan") => against(0)?.is_gt(),
            ("cellIs", "greaterThanOrEqual") => against(0)?.is_ge(),
            ("cellIs", "between") => is_between()?,
            ("cellIs", "notBetween") => !is_between()?,
            ("containsText", _) => text()?.contains(&self.text),
            ("notContainsText", _) => !text()?.contains(&self.text),
            ("beginsWith", _) => text()?.starts_with(&self.text),
            ("endsWith", _) => text()?.ends_with(&self.text),
            ("containsBlanks", _) => is_blank()?,
            ("notContainsBlanks", _) => !is_blank()?,
            ("containsErrors", _) => matches!(own()?, Outcome::Error),
            ("notContainsErrors", _) => !matches!(own()?, Outcome::Error),
            ("colorScale" | "dataBar" | "iconSet", _) => matches!(own()?, Outcome::Number(_)),
            ("top10" | "aboveAverage" | "timePeriod", _) if matches!(own()?, Outcome::Text(_)) => {
                false
            }
            _ => return None,
        })
    }
}
