//! The names of months and the signs of currencies, from the GNU C Library's locale data.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::LazyLock;

use super::letters::folded;

/// In letters: the shortest start of a month's name that stands for it.
const SHORTEST: usize = 3;
/// In a Finnish date, a name such as `huhtikuu` takes an ending.
const SHORTEST_STEM: usize = 6;
const LONGEST_ENDING: usize = 2;
/// The codes and signs of currencies that the locale data lacks.
const COLLOQUIAL: [(&str, &str); 7] = [
    ("INR", "Rs"),
    ("CHF", "Fr"),
    ("EUR", "Euro"),
    ("EUR", "EURO"),
    ("JPY", "円"),
    ("CNY", "元"),
    ("KRW", "원"),
];

struct Locale {
    /// Whole and short, in each grammatical case that dates use.
    months: [Option<&'static [&'static str]>; 4],
    currency_code: &'static str,
    currency_sign: &'static str,
}

macro_rules! locales {
    ($($name:ident)*) => {
        [$({
            use pure_rust_locales::$name::{LC_MONETARY, LC_TIME};
            Locale {
                months: [Some(LC_TIME::MON), Some(LC_TIME::ABMON), LC_TIME::ALT_MON, LC_TIME::AB_ALT_MON],
                currency_code: LC_MONETARY::INT_CURR_SYMBOL,
                currency_sign: LC_MONETARY::CURRENCY_SYMBOL,
            }
        }),*]
    };
}

const LOCALES: &[Locale] = &locales!(
    af_ZA ar_EG bg_BG ca_ES cs_CZ da_DK de_AT de_CH de_DE el_GR en_AU en_CA en_GB en_HK en_IN en_NZ
    en_PH en_SG en_US es_AR es_CL es_CO es_ES es_MX et_EE fi_FI fr_FR he_IL hi_IN hr_HR hu_HU id_ID
    is_IS it_IT ja_JP ko_KR lt_LT lv_LV ms_MY nb_NO nl_NL pl_PL pt_BR pt_PT ro_RO ru_RU sk_SK sl_SI
    sr_RS sv_SE th_TH tr_TR uk_UA vi_VN zh_CN zh_TW
);

/// For each name, a bit for each month that some language calls so.
static MONTHS: LazyLock<BTreeMap<String, u16>> = LazyLock::new(|| {
    let mut months = BTreeMap::new();
    for names in LOCALES.iter().flat_map(|locale| locale.months).flatten() {
        for (name, month) in names.iter().zip(1..) {
            // Catalan has "de gener" and "d’abril".
            let word = name.trim().rsplit([' ', '’', '\'']).next().unwrap_or_default();
            if !word.contains(char::is_numeric) {
                *months.entry(folded(word)).or_default() |= 1 << month;
            }
        }
    }
    months
});

/// The months, from 1, that a word can name. `listopad` is October in Croatian and November in Czech.
pub(super) fn months(word: &str) -> Vec<i8> {
    let word = folded(word);
    let begun = || {
        let later = MONTHS.range::<str, _>((Bound::Included(&*word), Bound::Unbounded));
        let begun = later.take_while(|(name, _)| name.starts_with(&word));
        begun.fold(0, |all, (_, months)| all | months)
    };
    let inflected = || {
        let stems = word.char_indices().rev().take(LONGEST_ENDING).map(|(end, _)| &word[..end]);
        stems.filter(|stem| stem.len() >= SHORTEST_STEM).find_map(|stem| MONTHS.get(stem).copied())
    };
    let bits = match MONTHS.get(&word) {
        _ if word.chars().count() < SHORTEST => 0,
        Some(&bits) => bits,
        None => inflected().unwrap_or_else(begun),
    };
    (1..=12).filter(|month| bits & (1 << month) != 0).collect()
}

/// Each ISO 4217 code with one of its signs.
fn currencies() -> impl Iterator<Item = (&'static str, &'static str)> {
    let pair = |locale: &Locale| (locale.currency_code.trim_ascii_end(), locale.currency_sign);
    LOCALES.iter().map(pair).chain(COLLOQUIAL)
}

pub(super) fn currency_signs(code: &str) -> impl Iterator<Item = &'static str> {
    currencies().filter(move |(own, _)| *own == code).map(|(_, sign)| sign)
}

pub(super) fn currency_codes(sign: &str) -> impl Iterator<Item = &'static str> {
    currencies().filter(move |(_, own)| *own == sign).map(|(code, _)| code)
}

/// Whether it is a known code or sign, as `EUR`, `RM` and `kr` are.
pub(super) fn is_known_currency(word: &str) -> bool {
    currencies().any(|(code, sign)| code == word || sign.trim_end_matches('.') == word)
}

/// Whether letters that touch a number can name a currency.
pub(super) fn is_currency_word(word: &str) -> bool {
    let is_code = word.len() == 3 && word.bytes().all(|letter| letter.is_ascii_uppercase());
    is_code || is_known_currency(word)
}
