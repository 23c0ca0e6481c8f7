//! An equation of Office Math on one line.

use crate::office::xml::Node;

pub(super) fn linear(node: &Node) -> String {
    let part = |name| node.child(name).map(linear).unwrap_or_default();
    let after = |sign: &str, name| match grouped(part(name)) {
        operand if operand.is_empty() => operand,
        operand => format!("{sign}{operand}"),
    };
    let scripts = || after("_", "sub") + &after("^", "sup");
    let joined = |name, between: &str| node.all(name).map(linear).collect::<Vec<_>>().join(between);
    let sign = |name, usual: &str| {
        let stated = node.elements().next().and_then(|properties| properties.child(name));
        stated.map_or(usual.into(), |stated| stated.label("val"))
    };
    match node.name {
        "t" => node.text().into(),
        "f" if sign("type", "") == "noBar" => format!("{}; {}", part("num"), part("den")),
        "f" => format!(" {}{} ", grouped(part("num")), after("/", "den")),
        "sSub" | "sSup" | "sSubSup" => format!("{}{} ", part("e").trim(), scripts()),
        "sPre" => format!(" {} {}", scripts(), part("e")),
        "rad" => format!("{}√({})", after(" ^", "deg"), part("e").trim()),
        "nary" => format!("{}{} {}", sign("chr", "∫"), scripts(), part("e")),
        "d" => {
            sign("begChr", "(") + joined("e", &sign("sepChr", "|")).trim() + &sign("endChr", ")")
        }
        "func" => format!("{} {}", part("fName").trim(), part("e")),
        "limLow" => part("e") + &after("_", "lim"),
        "limUpp" => part("e") + &after("^", "lim"),
        "acc" => part("e") + &sign("chr", "\u{302}"),
        "bar" => part("e") + "\u{305}",
        "m" if node.child("mr").is_some() => joined("mr", "; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        "oMathPara" => joined("oMath", "; "),
        _ => node.elements().map(linear).collect(),
    }
}

/// An operand, in brackets unless it is one word or number.
fn grouped(operand: String) -> String {
    let operand = operand.trim();
    if operand.chars().all(char::is_alphanumeric) { operand.into() } else { format!("({operand})") }
}
