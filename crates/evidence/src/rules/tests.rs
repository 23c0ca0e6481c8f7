use schema::{Schema, from_fields};
use serde_json::{Value, json};

use super::Rule;

const FIELDS: &str = "vendor, net:number, tax:number, total:number, issued:date, due:date, paid:bool, \
    code, note, opens:time, closes:time, \
    unit price:number, tips:number[], lines[].item, lines[].count:integer, lines[].price:number, \
    lines[].amount:number, lines[].parts[].cost:number";

fn parse(rule: &str) -> Result<Rule, String> {
    Rule::parse(rule, &Schema::compile(&from_fields(FIELDS).unwrap()).unwrap().value_type())
}

fn failures(rule: &str, result: &Value) -> Vec<String> {
    parse(rule)
        .unwrap()
        .failures(result)
        .into_iter()
        .map(|failure| failure.field.unwrap_or_default())
        .collect()
}

fn invoice() -> Value {
    json!({
        "vendor": "Example", "code": "007", "note": " ", "opens": "09:30", "closes": "11:00", "net": 35.31, "tax": 6.71, "total": 42.02, "paid": false, "unit price": null,
        "issued": "2026-01-31", "due": "2026-03-02", "tips": [0.1, 0.2],
        "lines": [
            {"item": "a", "count": 3, "price": 3.37, "amount": 10.11, "parts": [{"cost": 10}, {"cost": 0.11}]},
            {"item": null, "count": 2, "price": 12.5, "amount": 25.2, "parts": [{"cost": 25.2}]},
        ],
    })
}

#[test]
fn rules_that_hold() {
    for rule in [
        "total = net + tax",
        "total == sum(lines[].amount) + tax",
        "sum(tips) = 0.3 within 0",
        "tax = net * 0.19",
        "net = total / 1.19",
        "total = -(-net - tax)",
        "total = net + tax + `unit price`",
        "total - 2 * tax = net - tax",
        "net = sum(lines.count * lines.price) within 0.2",
        "abs(net - total) = tax",
        "lines.amount = sum(lines.parts.cost)",
        "lines.amount < sum(lines.amount)",
        "net = sum(sum(lines.parts.cost))",
        "count(lines) = 2",
        "count(lines.item) = 1",
        "due = issued + 30",
        "due - issued <= 30",
        "issued > 2026-01-30",
        "vendor != 'Other'",
        "paid = false",
        "opens < closes",
        "vendor != null",
        "`unit price` = null",
        "note = null",
        "code != '7'",
    ] {
        assert_eq!(failures(rule, &invoice()), [""; 0], "{rule}");
    }
}

#[test]
fn a_rule_that_fails_names_its_first_field() {
    for (rule, field) in [
        ("total = sum(lines.amount)", "/total"),
        ("sum(lines.amount) = total", "/total"),
        ("total = 42.03", "/total"),
        ("tax = net * 0.19 within 0", "/tax"),
        ("lines.amount = lines.count * lines.price", "/lines/1/amount"),
        ("tax * 2 > lines.amount", "/lines/1/amount"),
        ("due < issued", "/due"),
        ("closes <= opens", "/closes"),
        ("lines.item != null", "/lines/1/item"),
        ("count(lines) > 2", ""),
        ("`unit price` >= 0", "/unit price"),
        ("total > `unit price` * 2", "/total"),
        ("total / (net - net) > 0", "/total"),
        ("due < issued + 99999999999", "/due"),
    ] {
        assert_eq!(failures(rule, &invoice()), [field], "{rule}");
    }
}

#[test]
fn a_failure_has_what_its_sides_came_to() {
    let failure = parse("total = sum(lines.amount)").unwrap().failures(&invoice()).remove(0);
    assert_eq!(failure.sides.unwrap(), "it has 42.02 against 35.31");
}

#[test]
fn a_missing_or_vast_value_passes_no_rule() {
    for total in ["null", "1e400", "1e-400", "79228162514264337593543950336"] {
        let result =
            serde_json::from_str(&format!(r#"{{"total": {total}, "lines": []}}"#)).unwrap();
        assert_eq!(failures("total = sum(lines.amount)", &result), ["/total"], "{total}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_cause() {
    for (rule, cause) in [
        ("totl = net", "names `totl`, but the result has only vendor, net"),
        ("unit_price > 0", "`unit price`"),
        ("total = sum(lines.amout)", "names `amout`, but `lines` has only item, count"),
        ("total.x = 1", "`total` has no fields"),
        ("total = sum(net)", "`net` is in no list"),
        ("total = sum(lines)", "`lines`, which is an object"),
        ("total = sum(lines.item)", "give that field the type number or date"),
        ("total = avg(tips)", "only sum, count and abs"),
        ("vendor > 3", "compares `vendor`, which is text, with `3`"),
        ("due = total", "which is a date"),
        ("due + issued > due", "computes with `due`"),
        ("tips = lines.amount", "another list"),
        ("total", "ends where one of ="),
        ("total = ", "ends where a field or a number should be"),
        ("total = (net", "`)`"),
        ("total = net = tax", "has `=` where its end should be"),
        ("total = 1,5", "has a comma"),
        ("total = 1.2.3", "no number"),
        ("due > 2026-02-30", "no day"),
        ("1 = 1", "names no field"),
        ("vendor = 'x", "lacks a closing '"),
        (&"(".repeat(10_000), "more than 400"),
    ] {
        let error = parse(rule).err().unwrap_or_default();
        assert!(error.contains(cause), "{rule}: {error}");
    }
}
