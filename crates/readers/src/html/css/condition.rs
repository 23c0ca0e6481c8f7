//! `@media`, `@container` and `@supports`, judged for a desktop browser with a light scheme.

use super::length::{SCREEN_HEIGHT, SCREEN_WIDTH, Units};
use super::selector;
use super::shorthand::Target;
use super::value::{Value, arguments};

/// `None` stands for a condition that no browser knows, which stays unmet when it is negated.
type Verdict = Option<bool>;

pub(super) fn fits_screen(queries: &[Value]) -> bool {
    queries.is_empty() || arguments(queries).any(|query| media_query(query) == Some(true))
}

/// A container is taken to be as large as the screen.
pub(super) fn fits_container(query: &[Value]) -> bool {
    let is_named = query.first().is_some_and(|first| first.word().is_some() && !first.is("not"));
    combine(&query[usize::from(is_named)..], &media_feature) == Some(true)
}

pub(super) fn is_supported(condition: &[Value]) -> bool {
    combine(condition, &|test| Some(supports(test))) == Some(true)
}

fn media_query(query: &[Value]) -> Verdict {
    match query {
        [first, Value::Word(_), ..] if first.is("only") => media_type(&query[1..]),
        [first, Value::Word(_), ..] if first.is("not") => media_type(&query[1..]).map(|fits| !fits),
        [first @ Value::Word(_), ..] if !first.is("not") => media_type(query),
        _ => combine(query, &media_feature),
    }
}

fn media_type(query: &[Value]) -> Verdict {
    let (medium, rest) = query.split_first()?;
    let is_screen = medium.is("screen") || medium.is("all");
    match rest {
        [] => Some(is_screen),
        [and, features @ ..] if and.is("and") => {
            Some(is_screen && combine(features, &media_feature)?)
        }
        _ => None,
    }
}

/// Works out `not`, `and`, `or` and brackets.
fn combine(condition: &[Value], test: &dyn Fn(&Value) -> Verdict) -> Verdict {
    let term = |value: &Value| match value.function()? {
        ("(", inside @ [first, ..]) if first.is("not") || first.function().is_some() => {
            combine(inside, test)
        }
        _ => test(value),
    };
    match condition {
        [not, only] if not.is("not") => term(only).map(|holds| !holds),
        [first, rest @ ..] => rest.chunks(2).fold(term(first), |so_far, step| {
            let [operator, next] = step else { return None };
            let decisive = Some(operator.is("or"));
            let next = term(next);
            if so_far == decisive || next == decisive { decisive } else { so_far.and(next) }
        }),
        [] => None,
    }
}

fn media_feature(feature: &Value) -> Verdict {
    let ("(", inside) = feature.function()? else { return None };
    match inside {
        [Value::Word(name)] => match setting(name) {
            Some(word) => Some(!matches!(word, "none" | "no-preference")),
            None => Some(quantity(name)? != 0.0),
        },
        [Value::Word(name), Value::Sign(':'), Value::Word(word)] => Some(setting(name)? == &**word),
        [Value::Word(name), Value::Sign(':'), wanted @ ..] => {
            let name = name.trim_start_matches("-webkit-");
            let wanted = operand(wanted)?;
            Some(match name.split_once('-') {
                Some(("min", name)) => quantity(name)? >= wanted,
                Some(("max", name)) => quantity(name)? <= wanted,
                _ => quantity(name)? == wanted,
            })
        }
        _ => range(inside),
    }
}

/// Judges a feature such as `600px < width <= 900px`.
fn range(inside: &[Value]) -> Verdict {
    let is_sign = |value: &Value| matches!(value, Value::Sign('<' | '>' | '='));
    let runs: Vec<_> = inside.chunk_by(|one, other| is_sign(one) == is_sign(other)).collect();
    let mut holds = matches!(runs.len(), 3 | 5).then_some(true)?;
    for comparison in runs.windows(3).step_by(2) {
        let sign = match operand(comparison[0])?.total_cmp(&operand(comparison[2])?) {
            std::cmp::Ordering::Less => '<',
            std::cmp::Ordering::Equal => '=',
            std::cmp::Ordering::Greater => '>',
        };
        holds &= comparison[1].contains(&Value::Sign(sign));
    }
    Some(holds)
}

fn operand(values: &[Value]) -> Option<f32> {
    match values {
        [Value::Word(name)] => quantity(name),
        [Value::Number(above), Value::Sign('/'), Value::Number(below)] => Some(above / below),
        [only] => Units::INITIAL.resolve(only, None),
        _ => None,
    }
}

fn quantity(name: &str) -> Option<f32> {
    Some(match name.trim_start_matches("device-") {
        "width" | "inline-size" => SCREEN_WIDTH,
        "height" | "block-size" => SCREEN_HEIGHT,
        "aspect-ratio" => SCREEN_WIDTH / SCREEN_HEIGHT,
        "resolution" | "pixel-ratio" => 1.0,
        "color" => 8.0,
        "monochrome" | "grid" | "color-index" => 0.0,
        _ => return None,
    })
}

fn setting(name: &str) -> Option<&'static str> {
    Some(match name {
        "orientation" => "landscape",
        "prefers-color-scheme" => "light",
        "hover" | "any-hover" => "hover",
        "pointer" | "any-pointer" => "fine",
        "forced-colors" => "none",
        "scripting" => "enabled",
        "update" => "fast",
        "color-gamut" => "srgb",
        "display-mode" => "browser",
        _ if name.starts_with("prefers-") => "no-preference",
        _ => return None,
    })
}

/// A property that is not kept here is supported if it starts like one of the standard's.
fn supports(test: &Value) -> bool {
    const FAMILIES: &str = "accent align anchor animation appearance aspect backdrop background \
        border box break caret clip color column columns contain container cursor field flex font \
        gap grid hyphens image initial inset isolation justify letter line list margin mask object \
        offset order outline overflow overscroll padding perspective place pointer position resize \
        row scroll scrollbar shape tab table text touch transform transition user view will word \
        writing";
    match test.function() {
        Some(("(", [Value::Word(name), Value::Sign(':'), values @ ..])) => {
            if let Some(target) = Target::named(name) {
                return target.split(values, false).is_some();
            }
            // Mails and frameworks tell Safari from other browsers by these.
            let safari = ["-webkit-touch-callout", "-webkit-overflow-scrolling", "-webkit-hyphens"];
            let family = name.trim_start_matches("-webkit-").split('-').next();
            name.starts_with("--")
                || FAMILIES.split(' ').any(|known| Some(known) == family)
                    && !safari.contains(&&**name)
        }
        Some(("selector", inside)) => inside.windows(2).all(|pair| match pair {
            [Value::Sign(':'), Value::Word(name)] => selector::is_known(name),
            _ => true,
        }),
        _ => false,
    }
}
