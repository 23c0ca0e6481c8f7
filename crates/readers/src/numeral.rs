//! The numbers of lists.

/// `style` is the first of its series: `1`, `a`, `A`, `i` or `I`.
pub(crate) fn numeral(number: i64, style: &str) -> String {
    let lower = match (style, usize::try_from(number)) {
        ("a" | "A", Ok(number @ 1..=260)) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26))
        }
        ("i" | "I", Ok(mut number @ 1..4000)) => {
            let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
            let signs = "m cm d cd c xc l xl x ix v iv i".split(' ').zip(values);
            String::from_iter(signs.map(|(sign, value)| {
                let times = number / value;
                number %= value;
                sign.repeat(times)
            }))
        }
        _ => number.to_string(),
    };
    if matches!(style, "A" | "I") { lower.to_uppercase() } else { lower }
}
