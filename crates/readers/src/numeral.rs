//! The numbers of lists.

const ONES: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
/// Series of letters that start again, doubled, after their last.
const ALPHABETS: [&str; 7] = [
    "abcdefghijklmnopqrstuvwxyz",
    "абвгдежзиклмнопрстуфхцчшщыэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "*†‡§",
    "甲乙丙丁戊己庚辛壬癸",
    "가나다라마바사아자차카타파하",
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
];
/// A letter is repeated no more often.
const MAX_REPEATS: usize = 30;

/// A number in the series that starts with `style`, such as `1`, `01`, `a`, `I`, `1st` or `One`.
///
/// A series that is not known, or that does not reach the number, gives plain digits.
pub(crate) fn numeral(number: i64, style: &str) -> String {
    let spelt =
        usize::try_from(number).ok().and_then(|number| spell(number, &style.to_lowercase()));
    let spelt = spelt.unwrap_or_else(|| number.to_string());
    match style {
        "One" | "First" => {
            let mut letters = spelt.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
        }
        _ if style.starts_with(char::is_uppercase) => spelt.to_uppercase(),
        _ => spelt,
    }
}

fn spell(number: usize, style: &str) -> Option<String> {
    match style {
        "01" | "001" | "0001" | "00001" => Some(format!("{number:0width$}", width = style.len())),
        "i" => roman(number),
        "1st" => Some(format!("{number}{}", ordinal_ending(number))),
        "one" => cardinal(number),
        "first" => cardinal(number).map(|words| ordinal(&words)),
        "①" if (1..=20).contains(&number) => {
            char::from_u32(0x245f + number as u32).map(String::from)
        }
        "一" => chinese(number),
        _ => {
            let is_it = |letters: &&&str| style.chars().eq(letters.chars().take(1));
            let letters: Vec<char> = ALPHABETS.iter().find(is_it)?.chars().collect();
            let repeats = number.div_ceil(letters.len());
            let letter = letters[number.checked_sub(1)? % letters.len()];
            (repeats <= MAX_REPEATS).then(|| letter.to_string().repeat(repeats))
        }
    }
}

fn roman(mut number: usize) -> Option<String> {
    if !(1..4000).contains(&number) {
        return None;
    }
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut spelt = String::new();
    for (sign, value) in "m cm d cd c xc l xl x ix v iv i".split(' ').zip(values) {
        spelt += &sign.repeat(number / value);
        number %= value;
    }
    Some(spelt)
}

fn ordinal_ending(number: usize) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

/// In English, below a thousand.
fn cardinal(number: usize) -> Option<String> {
    Some(match number {
        0..20 => ONES[number].into(),
        20..100 if number.is_multiple_of(10) => TENS[number / 10 - 2].into(),
        20..100 => format!("{}-{}", TENS[number / 10 - 2], ONES[number % 10]),
        100..1000 if number.is_multiple_of(100) => format!("{} hundred", ONES[number / 100]),
        100..1000 => format!("{} hundred {}", ONES[number / 100], cardinal(number % 100)?),
        _ => return None,
    })
}

fn ordinal(cardinal: &str) -> String {
    let endings = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("ve", "fth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("y", "ieth"),
    ];
    let irregular = |(old, new)| Some(format!("{}{new}", cardinal.strip_suffix(old)?));
    endings.into_iter().find_map(irregular).unwrap_or_else(|| format!("{cardinal}th"))
}

/// As Chinese and Japanese count, below a hundred.
fn chinese(number: usize) -> Option<String> {
    let digit = |digit: usize| "一二三四五六七八九".chars().nth(digit.checked_sub(1)?);
    let (tens, ones) = (number / 10, number % 10);
    let signs = [digit(tens).filter(|_| tens > 1), (tens > 0).then_some('十'), digit(ones)];
    (1..100).contains(&number).then(|| signs.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::numeral;

    #[test]
    fn a_number_is_spelt_in_its_series() {
        for (number, style, spelt) in [
            (7, "01", "07"),
            (28, "a", "bb"),
            (1994, "I", "MCMXCIV"),
            (112, "1st", "112th"),
            (22, "1st", "22nd"),
            (41, "One", "Forty-one"),
            (12, "First", "Twelfth"),
            (120, "first", "one hundred twentieth"),
            (3, "Б", "3"),
            (3, "А", "В"),
            (21, "一", "二十一"),
            (0, "a", "0"),
            (-1, "i", "-1"),
        ] {
            assert_eq!(numeral(number, style), spelt);
        }
    }
}
