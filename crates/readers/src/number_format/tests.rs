use ssfmt::DateSystem;

use super::NumberFormat;

fn check(cases: &[(&str, f64, &str)]) {
    for (code, number, text) in cases {
        let shown = NumberFormat::new(code).number(*number, DateSystem::Date1900);
        assert_eq!(shown.text, *text, "{number} as {code}");
    }
}

#[test]
fn a_number_has_the_units_and_zeros_of_its_format() {
    let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
    check(&[
        ("0.0%", 0.065, "6.5%"),
        ("\"£\"#,##0.00", -980.0, "-£980.00"),
        ("00000", 420.0, "00420"),
        ("#,##0.00;(#,##0.00)", -1200.0, "(1,200.00)"),
        (accounting, 1200.0, "$1,200.00"),
        (accounting, -1200.0, "$(1,200.00)"),
        (accounting, 0.0, "$-"),
        (r"#,##0.00\ [$€-407]", 5.0, "5.00 €"),
        (r"#,##0\ _D_M", 5.0, "5"),
        (r"00\.000\.000\/0000\-00", 12_345_678_000_195.0, "12.345.678/0001-95"),
        ("# ?/?\" in\"", 1.5, "1 1/2 in"),
        ("00.00.00", 1.2345, "01.23.45"),
        ("# ??/16", 0.3125, "5/16"),
        ("0.00E+00\" m\"", -12_345.0, "-1.23E+04 m"),
        ("\"No. \"General", 7.0, "No. 7"),
        ("General", 0.1 + 0.2, "0.3"),
        ("@", 1.5, "1.5"),
    ]);
}

#[test]
fn bare_letters_beside_digits_are_no_date() {
    check(&[
        ("#,##0.00 USD", 1200.0, "1,200.00 USD"),
        ("CHF #,##0.00", 1200.0, "CHF 1,200.00"),
        ("0.0 EUR", 3.0, "3.0 EUR"),
        ("0 days", 3.0, "3 days"),
        ("Rs.0.00", 3.0, "Rs.3.00"),
    ]);
}

#[test]
fn halves_round_up_also_after_scaling() {
    check(&[
        ("0.00", 1.005, "1.01"),
        ("#,##0,", 1999.0, "2"),
        ("0.0,,\"M\"", 1_250_000.0, "1.3M"),
        ("0%", 0.285, "29%"),
        ("0.00", -0.001, "0.00"),
    ]);
}

#[test]
fn a_sign_is_never_lost_to_a_condition_or_a_colour() {
    check(&[
        ("[<100]0.0;0", -5.0, "-5.0"),
        ("[>=1000]0,\"k\";0", -5.0, "-5"),
        ("[>=1000]0,\"k\";[<=-1000](0,\"k\");0", -5000.0, "(5k)"),
        ("[<100]General;0", 1.5, "1.5"),
        ("0.00;[Red]0.00", -5.0, "-5.00"),
        ("0.00;[Red]-0.00", -5.0, "-5.00"),
        ("0 \"Dr\";0 \"Cr\"", -5.0, "5 Cr"),
        ("0;[Red]-0;\"-\"??", -5.0, "-5"),
        ("[h]:mm;([h]:mm)", -0.5, "-12:00:00"),
        ("0.00;@", -5.0, "-5.00"),
    ]);
}

#[test]
fn dates_and_times_are_in_iso_8601() {
    check(&[
        ("d/m/yy", 46_082.75, "2026-03-01"),
        ("m/d/yy h:mm AM/PM", 46_082.75, "2026-03-01 18:00:00"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 46_082.0, "2026-03-01"),
        ("yyyy\"年\"m\"月\"d\"日\"", 46_082.0, "2026-03-01"),
        ("\"Due \"d mmm", 46_082.0, "Due 2026-03-01"),
        ("h:mm", 46_082.75, "18:00:00"),
        ("[h]:mm", 1.5, "36:00:00"),
        ("[h]:mm", -1.5, "-36:00:00"),
        ("mm:ss.00", 83.45 / 86_400.0, "00:01:23.45"),
    ]);
    assert_eq!(NumberFormat::built_in(14).number(0.0, DateSystem::Date1904).text, "1904-01-01");
}

#[test]
fn a_format_can_show_nothing_or_only_its_own_words() {
    check(&[(";;;", 5.0, ""), ("0;;", -5.0, ""), ("\"paid\"", 5.0, "paid")]);
    assert!(!NumberFormat::new(";;;").text().has_value);
    assert!(NumberFormat::new(";;").text().has_value);
}

#[test]
fn a_number_that_its_format_cannot_spell_keeps_its_digits() {
    check(&[
        ("\"open", 1.5, "1.5"),
        ("[Blue]", 1.5, "1.5"),
        ("0.00", 1e20, "100000000000000000000"),
        ("0.000000000000", 1.0 / 3.0, "0.333333333333"),
        ("?/?", 1e12 + 0.5, "1000000000000.5"),
        ("yyyy", -3.0, "-3"),
        ("yyyy", 1e9, "1000000000"),
    ]);
}

#[test]
fn no_short_code_panics() {
    let pieces = [
        "0", "#", "?", ".", ",", "/", " ", "%", "E+", "8", ";", "]", "[h]", "[<1]", "s", "é", "\\",
        "General",
    ];
    let count = pieces.len();
    for index in 0..count.pow(3) {
        let code =
            [index % count, index / count % count, index / count / count].map(|at| pieces[at]);
        for format in
            [code.concat(), format!("0{}0", code.concat())].map(|code| NumberFormat::new(&code))
        {
            for number in [0.0, -0.3, 9_999.000_000_1, f64::MAX, 5e-324, f64::NAN] {
                format.number(number, DateSystem::Date1900);
            }
        }
    }
}
