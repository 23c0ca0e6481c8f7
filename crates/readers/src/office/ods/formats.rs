//! OpenDocument's data styles, as the format codes that mean the same.

use super::value::Kind;
use crate::number_format::MAX_CODE;
use crate::office::odt::styles::{Style, Styles};
use crate::office::xml::{Node, is_true};

const ELEMENTS: [&str; 7] = [
    "number-style",
    "currency-style",
    "percentage-style",
    "date-style",
    "time-style",
    "boolean-style",
    "text-style",
];
/// Of one style, and of the places for digits in one number.
const MAX_PARTS: usize = 64;
const MAX_PLACES: i64 = 30;
/// The only colours that a format can give.
const COLOURS: [(&str, &str); 10] = [
    ("#000000", "Black"),
    ("#ffffff", "White"),
    ("#ff0000", "Red"),
    ("#00ff00", "Green"),
    ("#0000ff", "Blue"),
    ("#ffff00", "Yellow"),
    ("#ff00ff", "Magenta"),
    ("#00ffff", "Cyan"),
    ("#808000", "Color12"),
    ("#808080", "Color16"),
];

/// For a value whose style has no format.
pub(super) fn usual(kind: &Kind) -> String {
    match kind {
        Kind::Plain => String::new(),
        Kind::Percentage => "0.00%".into(),
        Kind::Currency(code) => format!("#,##0.00\" {code}\""),
        Kind::Date => "yyyy-mm-dd hh:mm:ss".into(),
        Kind::Time => "[h]:mm:ss".into(),
    }
}

/// `None` if it has none but the general one.
pub(super) fn of_style(style: &Style, styles: &Styles) -> Option<String> {
    let find = |name: &str| ELEMENTS.iter().find_map(|element| styles.find(element, name));
    let own = find(style.attribute("data-style-name")?)?;
    let map = |map: &Node| {
        let condition = map.label("condition").strip_prefix("value()")?.replace("!=", "<>");
        Some((condition.replace(' ', ""), section(find(map.get("apply-style-name")?)?)))
    };
    let maps = own.elements().take(MAX_PARTS).filter(|part| part.name == "map");
    let maps = Vec::from_iter(maps.filter_map(map).take(3));
    let conditions = Vec::from_iter(maps.iter().map(|(condition, _)| &**condition));
    // The last section for numbers takes what is left, and the others have these conditions by default.
    let is_for_text = own.name == "text-style";
    let stated = match (&conditions[..], is_for_text) {
        ([">=0"], false) | ([">=0", "<0"], true) => 0,
        ([">0", "<0"], false) | ([">0", "<0", _], true) => 0,
        ([only], true) if only.ends_with("E+308") => 0,
        _ => 2,
    };
    let mut code = String::new();
    for (index, (condition, section)) in maps.iter().enumerate() {
        code += &if index < stated {
            format!("[{condition}]{section};")
        } else {
            format!("{section};")
        };
    }
    Some(code + &section(own)).filter(|code| code != "General")
}

fn section(style: &Node) -> String {
    let mut code = String::new();
    let mut is_elapsed = style.get("truncate-on-overflow") == Some("false");
    for part in style.elements().take(MAX_PARTS) {
        let is_long = part.get("style") == Some("long");
        let letters = |letter: &str| letter.repeat(1 + usize::from(is_long));
        let mut clock = |letter| match std::mem::take(&mut is_elapsed) {
            true => format!("[{}]", letters(letter)),
            false => letters(letter),
        };
        code += &match part.name {
            "text-properties" => colour(part).unwrap_or_default(),
            "text" if style.name == "percentage-style" => {
                Vec::from_iter(words(part).split('%').map(quoted)).join("%")
            }
            "text" | "currency-symbol" => quoted(&words(part)),
            "fill-character" => format!("*{}", words(part).chars().next().unwrap_or(' ')),
            "text-content" => "@".into(),
            "boolean" => "\"TRUE\";\"TRUE\";\"FALSE\"".into(),
            "number" if style.name == "number-style" && is_general(part) => "General".into(),
            "number" => number(part),
            "scientific-number" => scientific(part),
            "fraction" => fraction(part),
            "year" | "quarter" => letters("yy"),
            "month" if is_true(part.get("textual")) => format!("mm{}", letters("m")),
            "month" => letters("m"),
            "day" | "week-of-year" => letters("d"),
            "day-of-week" => format!("dd{}", letters("d")),
            "hours" => clock("h"),
            "minutes" => clock("m"),
            "seconds" => clock("s") + &decimals(part),
            "am-pm" => "AM/PM".into(),
            _ => continue,
        };
    }
    if code.is_empty() { "\"\"".into() } else { code }
}

fn colour(properties: &Node) -> Option<String> {
    let stated = properties.get("color")?;
    let (_, name) = COLOURS.iter().find(|(digits, _)| digits.eq_ignore_ascii_case(stated))?;
    Some(format!("[{name}]"))
}

/// No more than a code can hold, since many styles may use one part.
fn words(part: &Node) -> String {
    let texts = part.children.iter().take(MAX_CODE).filter(|child| child.name.is_empty());
    texts.flat_map(|text| text.raw.chars()).take(MAX_CODE).collect()
}

fn quoted(text: &str) -> String {
    match text {
        "" | " " | "-" | "(" | ")" | ":" => text.into(),
        _ => format!("\"{}\"", text.replace('"', "\"\\\"\"")),
    }
}

fn places(part: &Node, name: &str) -> Option<usize> {
    part.number(name).map(|count| count.clamp(0, MAX_PLACES) as usize)
}

fn is_general(number: &Node) -> bool {
    number.get("decimal-places").is_none()
        && !is_true(number.get("grouping"))
        && places(number, "min-integer-digits").unwrap_or(0) <= 1
}

fn number(part: &Node) -> String {
    let least = places(part, "min-integer-digits").unwrap_or(0);
    let least = least.saturating_sub(places(part, "max-blank-integer-digits").unwrap_or(0));
    let insets = part.all("embedded-text").take(MAX_PARTS);
    let insets = Vec::from_iter(insets.filter_map(|text| Some((places(text, "position")?, text))));
    let has_groups = is_true(part.get("grouping"));
    let furthest = insets.iter().map(|(position, _)| position + 1).max().unwrap_or(1);
    let mut code = String::new();
    for position in (0..least.max(furthest).max(if has_groups { 4 } else { 1 })).rev() {
        code.push(if position < least { '0' } else { '#' });
        if has_groups && position == 3 {
            code.push(',');
        }
        code.extend(
            insets.iter().filter(|(at, _)| *at == position).map(|(_, text)| quoted(&words(text))),
        );
    }
    let factor = part.get("display-factor").and_then(|factor| factor.parse::<f64>().ok());
    let thousands = factor.map_or(0.0, |factor| (factor.log10() / 3.0).round().clamp(0.0, 5.0));
    // A sum of money or a share that states no places has two.
    let places = if part.get("decimal-places").is_some() {
        decimals(part)
    } else if least > 1 {
        String::new()
    } else {
        ".00".into()
    };
    code + &places + &",".repeat(thousands as usize)
}

fn decimals(part: &Node) -> String {
    let most = places(part, "decimal-places").unwrap_or(0);
    let usual = if part.get("decimal-replacement") == Some("") { 0 } else { most };
    let least = places(part, "min-decimal-places").unwrap_or(usual).min(most);
    if most == 0 {
        String::new()
    } else {
        format!(".{}{}", "0".repeat(least), "#".repeat(most - least))
    }
}

fn scientific(part: &Node) -> String {
    let count = |name| places(part, name).unwrap_or(1).max(1);
    let optional = "#".repeat(count("exponent-interval") - 1);
    format!("{optional}0{}E+{}", decimals(part), "0".repeat(count("min-exponent-digits")))
}

fn fraction(part: &Node) -> String {
    let whole = match places(part, "min-integer-digits") {
        Some(0) => "# ",
        Some(_) => "0 ",
        None => "",
    };
    let open = |name| "?".repeat(places(part, name).unwrap_or(1).max(1));
    let largest =
        part.number("max-denominator-value").map(|most| "?".repeat(most.to_string().len()));
    let fixed = part.number("denominator-value").map(|fixed| fixed.to_string());
    let denominator = fixed.or(largest).unwrap_or_else(|| open("min-denominator-digits"));
    format!("{whole}{}/{denominator}", open("min-numerator-digits"))
}
