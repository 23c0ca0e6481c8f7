//! The rules of a sheet's conditional formats.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Workbook, styles};
use crate::office::workbook::area::Area;
use crate::office::workbook::conditions::{Rule, Test};
use crate::office::workbook::formula::Formula;
use crate::office::workbook::styles::Overlay;
use crate::office::xml::{Node, is_true};

/// From the strongest.
pub(super) fn read(sheet: &Node, workbook: &Workbook) -> Vec<Rule> {
    let mut rules = Vec::new();
    for group in sheet.below().filter(|node| node.name == "conditionalFormatting") {
        let places =
            group.get("sqref").map(Into::into).or_else(|| Some(group.child("sqref")?.text()));
        let areas: Rc<[Area]> =
            places.unwrap_or_default().split_whitespace().filter_map(Area::parse).collect();
        rules.extend(group.all("cfRule").filter_map(|node| {
            Some((
                node.number("priority").unwrap_or(i64::MAX),
                rule(node, areas.clone(), workbook)?,
            ))
        }));
    }
    rules.sort_by_key(|(priority, _)| *priority);
    rules.into_iter().map(|(_, rule)| rule).collect()
}

/// `None` if it is for no cell.
fn rule(rule: &Node, areas: Rc<[Area]>, workbook: &Workbook) -> Option<Rule> {
    let mut formulas = rule.all("formula").chain(rule.all("f"));
    let overlay = if rule.child("colorScale").or(rule.child("dataBar")).is_some() {
        Rc::new(Overlay::unknown())
    } else if let Some(own) = rule.child("dxf") {
        Rc::new(styles::overlay(own, &workbook.colours))
    } else {
        let index = rule.number("dxfId").and_then(|index| usize::try_from(index).ok());
        index.and_then(|index| workbook.overlays.get(index)).cloned().unwrap_or_default()
    };
    let sign = rule.child("dataBar").or(rule.child("iconSet"));
    Some(Rule {
        origin: areas.first()?.first,
        areas,
        test: test(rule),
        formulas: [(); 2].map(|()| Formula::parse(&formulas.next()?.text())),
        overlay,
        replaces_value: matches!(sign.and_then(|sign| sign.get("showValue")), Some("0" | "false")),
        stops: is_true(rule.get("stopIfTrue")),
    })
}

fn test(rule: &Node) -> Test {
    let not = |test| Test::Not(Box::new(test));
    // It is empty if a cell gives it.
    let text = rule.label("text").to_lowercase();
    let is_literal = !text.is_empty() && !text.contains(['*', '?', '~']);
    match (rule.get("type").unwrap_or_default(), rule.get("operator").unwrap_or_default()) {
        ("expression", _) => Test::Formula,
        ("cellIs", "equal") => Test::Compares(Ordering::is_eq),
        ("cellIs", "notEqual") => Test::Compares(Ordering::is_ne),
        ("cellIs", "lessThan") => Test::Compares(Ordering::is_lt),
        ("cellIs", "lessThanOrEqual") => Test::Compares(Ordering::is_le),
        ("cellIs", "greaterThan") => Test::Compares(Ordering::is_gt),
        ("cellIs", "greaterThanOrEqual") => Test::Compares(Ordering::is_ge),
        ("cellIs", "between") => Test::Between,
        ("cellIs", "notBetween") => not(Test::Between),
        ("containsText", _) if is_literal => Test::Contains(text),
        ("notContainsText", _) if is_literal => not(Test::Contains(text)),
        ("beginsWith", _) if is_literal => Test::BeginsWith(text),
        ("endsWith", _) if is_literal => Test::EndsWith(text),
        ("containsBlanks", _) => Test::IsBlank,
        ("notContainsBlanks", _) => not(Test::IsBlank),
        ("containsErrors", _) => Test::IsError,
        ("notContainsErrors", _) => not(Test::IsError),
        ("colorScale" | "dataBar" | "iconSet", _) => Test::IsNumber,
        ("top10" | "aboveAverage" | "timePeriod", _) => Test::OfNumbers,
        _ => Test::Unknown,
    }
}
