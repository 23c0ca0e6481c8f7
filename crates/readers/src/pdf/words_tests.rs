use super::tests::{at, file, read, text};

#[test]
fn gaps_make_words_and_kerning_does_not() {
    assert_eq!(text("BT /F 10 Tf 50 700 Td [(T) 80 (otal) -280 (d) -20 (ue)] TJ ET"), "Total due");
    assert_eq!(text(&format!("2 Tc {}", at(50, 700, "SPACED OUT"))), "SPACED OUT");
}

#[test]
fn text_that_is_printed_twice_is_read_once() {
    let twice = at(50, 700, "all bold") + "1 0 0 1 .3 0 cm " + &at(50, 700, "all bold");
    assert_eq!(text(&twice), "all bold");
}

#[test]
fn a_point_that_is_drawn_last_stays_in_its_number() {
    let digits = "BT /F 10 Tf 50 700 Td [(53) -278 (4)] TJ 11.12 0 Td (.) Tj ET";
    assert_eq!(text(digits), "53.4");
}

#[test]
fn scripts_come_out_as_they_are_typed() {
    assert_eq!(text(&at(50, 700, r"\001ne")), "fine");
    assert_eq!(text(&at(50, 700, r"12 \004\003\002")), "אבג 12");
    assert_eq!(text("BT /J 10 Tf 50 700 Td <65E5672C8A9E> Tj ET"), "日本語");
    assert_eq!(text(r"BT /F 10 Tf 50 700 Td [(f\250) 445 (ur)] TJ ET"), "für");
}

#[test]
fn raised_and_lowered_digits_do_not_join_their_number() {
    for (shown, wanted) in [
        ("(10) Tj /F 6 Tf 4 Ts (4) Tj /F 10 Tf 0 Ts ( cells) Tj", "10^4 cells"),
        ("/F 30 Tf (19) Tj /F 14 Tf 11 Ts (99) Tj", "19^99"),
        ("(310) Tj 3 Ts (7) Tj", "310^7"),
        ("(101) Tj /F 6 Tf -2 Ts (2) Tj", "101_2"),
        ("/F 6 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (200 net) Tj", "^(1)200 net"),
        ("(1) Tj /F 6 Tf 4 Ts (st) Tj", "1st"),
        ("(T) Tj /F 7 Tf (OTAL) Tj", "TOTAL"),
    ] {
        assert_eq!(text(&format!("BT /F 10 Tf 50 700 Td {shown} ET")), wanted);
    }
}

#[test]
fn a_rule_strikes_the_letters_that_it_runs_through() {
    for (rule, wanted) in [
        ("50 703 m 66.7 703 l S", "~~100~~80 EUR"),
        ("50 702.6 16.7 .6 re f", "~~100~~80 EUR"),
        ("50 699 m 66.7 699 l S", "10080 EUR"),
        ("0 703 m 500 703 l S", "10080 EUR"),
    ] {
        assert_eq!(text(&(at(50, 700, "10080 EUR") + rule)), wanted, "{rule}");
    }
}

#[test]
fn a_link_gives_its_address_once_after_its_words() {
    let link = "/Annots [<< /Subtype /Link /Rect [48 684 90 710] \
        /A << /S /URI /URI (https://example.com/pay) >> >>]";
    let content = at(50, 700, "Pay it") + &at(50, 688, "here") + &at(50, 676, "soon");
    let document = read(&file("", &[(link, content.as_bytes())], ""), false).unwrap();
    assert_eq!(document.text, "Pay it\nhere <https://example.com/pay>\nsoon");
}

#[test]
fn a_turned_page_reads_the_same_and_its_words_have_their_upright_places() {
    let content = at(60, 720, "first line") + &at(60, 708, "second line");
    for (turn, corner) in
        [(0, [0.1, 0.09]), (90, [0.9, 0.1]), (180, [0.87, 0.9]), (270, [0.09, 0.87])]
    {
        let page = format!("/Rotate {turn}");
        let document = read(&file("", &[(&page, content.as_bytes())], ""), false).unwrap();
        assert_eq!(document.text, "first line\nsecond line", "{turn}");
        let [left, top, ..] = document.spans.iter().next().unwrap().rectangle.unwrap();
        assert_eq!([left, top].map(|share| (share * 100.0).round() / 100.0), corner, "{turn}");
    }
}

#[test]
fn a_header_that_stands_on_end_stays_over_its_column() {
    let grid = "50 600 40 100 re 90 600 20 100 re 50 600 60 20 re S ";
    let header = at(55, 626, "Item") + "BT /F 10 Tf 0 1 -1 0 104 625 Tm (In stock) Tj ET ";
    let content = [grid, &header, &at(55, 606, "Nails"), &at(95, 606, "7")].concat();
    assert_eq!(text(&content), "| Item | In stock |\n| Nails | 7 |");
}
