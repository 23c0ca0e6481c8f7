//! The rules of conditional formats: LibreOffice's own list of them, or else the maps of styles.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::styles::Looks;
use super::value::as_typed;
use crate::office::workbook::area::Area;
use crate::office::workbook::cells::Cells;
use crate::office::workbook::conditions::{Rule, Test};
use crate::office::workbook::formula::Formula;
use crate::office::workbook::styles::Overlay;
use crate::office::xml::Node;

/// Of one style.
const MAX_MAPS: usize = 64;

/// From a table's `conditional-formats`.
pub(super) fn of_table(list: &Node, looks: &Looks) -> Vec<Rule> {
    let mut rules = Vec::new();
    for group in list.elements() {
        let areas: Rc<[Area]> = areas(&group.label("target-range-address")).into();
        rules.extend(group.elements().filter_map(|node| rule(node, "value", areas.clone(), looks)));
    }
    rules
}

pub(super) fn of_styles(cells: &Cells, looks: &Looks) -> Vec<Rule> {
    let maps = |style| {
        let parts = looks.element(style).into_iter().flat_map(Node::elements).take(MAX_MAPS);
        parts.filter(|part| part.name == "map")
    };
    let mut by_style: BTreeMap<u32, Vec<Area>> = BTreeMap::new();
    for cell in cells.all.iter().filter(|cell| maps(cell.style).next().is_some()) {
        by_style.entry(cell.style).or_default().push(Area::of(cell.place));
    }
    let rules = by_style.into_iter().flat_map(|(style, areas)| {
        let areas: Rc<[Area]> = areas.into();
        maps(style).filter_map(move |map| rule(map, "condition", areas.clone(), looks))
    });
    rules.collect()
}

/// `attribute` names the one that holds its condition.
fn rule(node: &Node, attribute: &str, areas: Rc<[Area]>, looks: &Looks) -> Option<Rule> {
    let base = self::areas(&node.label("base-cell-address"));
    let origin = base.first().or(areas.first())?.first;
    let (test, formulas, overlay) = match node.name {
        "color-scale" | "data-bar" => (Test::IsNumber, Vec::new(), Overlay::unknown()),
        "icon-set" => (Test::IsNumber, Vec::new(), Overlay::default()),
        _ => {
            let (test, formulas) = test(&as_typed(&node.label(attribute)));
            let style = if node.name == "date-is" { "style" } else { "apply-style-name" };
            (test, formulas, looks.overlay(&node.label(style)))
        }
    };
    let mut formulas = formulas.into_iter();
    Some(Rule {
        areas,
        origin,
        stops: !matches!(test, Test::IsNumber),
        test,
        formulas: [formulas.next(), formulas.next()],
        overlay: Rc::new(overlay),
        replaces_value: node.get("show-value") == Some("false"),
    })
}

/// From `>5`, `between(1,2)` and the like, or their longer forms in a map.
fn test(condition: &str) -> (Test, Vec<Formula>) {
    let condition = condition.trim_start_matches("of:").trim_start_matches("cell-content()").trim();
    let operand = condition.trim_start_matches(['<', '>', '=', '!']);
    let (name, formulas) =
        match (&condition[..condition.len() - operand.len()], operand.split_once('(')) {
            ("", Some((name, arguments))) => match Formula::parse(&format!("LIST({arguments}")) {
                Some(Formula::Call(_, arguments)) => (name, arguments),
                _ => (name, Vec::new()),
            },
            ("", None) => (condition, Vec::new()),
            (sign, _) => (sign, Vec::from_iter(Formula::parse(operand))),
        };
    let not = |test| Test::Not(Box::new(test));
    let test = match (name.trim_start_matches("cell-content-is-"), formulas.first()) {
        ("=", _) => Test::Compares(Ordering::is_eq),
        ("!=", _) => Test::Compares(Ordering::is_ne),
        ("<", _) => Test::Compares(Ordering::is_lt),
        ("<=", _) => Test::Compares(Ordering::is_le),
        (">", _) => Test::Compares(Ordering::is_gt),
        (">=", _) => Test::Compares(Ordering::is_ge),
        ("between", _) => Test::Between,
        ("not-between", _) => not(Test::Between),
        ("formula-is" | "is-true-formula", _) => Test::Formula,
        ("is-error", _) => Test::IsError,
        ("is-no-error", _) => not(Test::IsError),
        ("contains-text", Some(Formula::Text(words))) => Test::Contains(words.to_lowercase()),
        ("not-contains-text", Some(Formula::Text(words))) => {
            not(Test::Contains(words.to_lowercase()))
        }
        ("begins-with", Some(Formula::Text(words))) => Test::BeginsWith(words.to_lowercase()),
        ("ends-with", Some(Formula::Text(words))) => Test::EndsWith(words.to_lowercase()),
        _ => Test::Unknown,
    };
    (test, formulas)
}

/// From `Sheet1.A1:Sheet1.B2 'Sheet 1'.D4`.
pub(super) fn areas(addresses: &str) -> Vec<Area> {
    let unquoted: String = addresses.split('\'').step_by(2).collect();
    let area = |address: &str| {
        let corners = address.split(':').filter_map(|corner| corner.rsplit('.').next());
        Area::parse(&Vec::from_iter(corners).join(":"))
    };
    unquoted.split_whitespace().filter_map(area).collect()
}
