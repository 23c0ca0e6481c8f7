use super::tests::{at, file, read, text};

#[test]
fn gaps_make_words_and_kerning_does_not() {
    assert_eq!(text("BT /F 10 Tf 50 700 Td [(T) 80 (otal) -280 (d) -20 (ue)] TJ ET"), "Total due");
    assert_eq!(text(&format!("2 Tc {}", at(50, 700, "SPACED OUT"))), "SPACED OUT");
    assert_eq!(
        text(&(at(50, 700, "all bold") + "1 0 0 1 .3 0 cm " + &at(50, 700, "all bold"))),
        "all bold"
    );
}

#[test]
fn columns_are_read_in_turn_however_they_were_drawn() {
    let line = |side, row| format!("this is line {row} of the column on the {side}");
    let row =
        |it| at(300, 700 - 12 * it, &line("right", it)) + &at(50, 700 - 12 * it, &line("left", it));
    let title = "A title that is long enough to reach across both of the columns";
    let content = String::from_iter((0..5).map(row)) + &at(150, 715, title);
    let column = |side| Vec::from_iter((0..5).map(|it| line(side, it))).join("\n");
    assert_eq!(text(&content), [title.into(), column("left"), column("right")].join("\n\n"));
}

#[test]
fn a_table_keeps_its_rows_and_its_empty_cells() {
    let cells = [
        (50, 700, "Item"),
        (50, 688, "Nails, long"),
        (50, 676, "Refund"),
        (200, 700, "Debit"),
        (200, 688, "12"),
        (300, 700, "Credit"),
        (300, 676, "7"),
    ];
    let content = String::from_iter(cells.map(|(x, y, text)| at(x, y, text)));
    assert_eq!(
        text(&content),
        "| Item | Debit | Credit |\n| Nails, long | 12 | |\n| Refund | | 7 |"
    );
    let row = |y| at(9, y, "a") + &at(50, y, "7") + &at(64, y, "Nails") + &at(200, y, "b");
    assert_eq!(text(&(row(700) + &row(688))), ["| a | 7 | Nails | b |"; 2].join("\n"));
    let tight = at(50, 700, "12") + &at(64, 700, "345");
    assert_eq!(text(&(tight + "62.5 695 m 62.5 712 l S")), "| 12 | 345 |");
}

fn row(y: i32, cells: &[(i32, &str)]) -> String {
    cells.iter().map(|&(x, text)| at(x, y, text)).collect()
}

#[test]
fn a_headers_columns_hold_across_gaps_and_lone_cells() {
    let header = row(700, &[(50, "Item"), (150, "Count"), (250, "Discount"), (350, "Price")]);
    let item = |y| row(y, &[(50, "Nails"), (150, "2"), (350, "3.89")]);
    let note = "A note that reaches across two columns";
    let other = row(560, &[(100, "Bank"), (200, "Code"), (300, "Town")]);
    assert_eq!(
        text(&(header + &item(650) + &at(50, 638, note) + &item(626) + &other)),
        format!(
            "| Item | Count | Discount | Price |\n\n| Nails | 2 | 3.89 |\n\n{note}\n\n| Nails | 2 | 3.89 |\n\n| Bank | Code | Town |"
        )
    );
}

#[test]
fn cells_as_close_as_words_part_where_other_rows_do() {
    // "VAT" and "0.82" are equally wide.
    let header = row(700, &[(50, "Item"), (150, "Count"), (250, "VAT Price with VAT")]);
    let item = |y, name| row(y, &[(50, name), (150, "2"), (250, "0.82"), (310, "3.89")]);
    assert_eq!(
        text(&(header + &item(688, "Nails") + &item(676, "Nails long"))),
        "| Item | Count | VAT | Price with VAT |\n| Nails | 2 | 0.82 | 3.89 |\n| Nails long | 2 | 0.82 | 3.89 |"
    );
    let tight = |y| row(y, &[(50, "Box of nails"), (150, "0.00"), (174, "15%"), (250, "7")]);
    assert_eq!(
        text(&(tight(700) + &tight(688))),
        ["| Box of nails | 0.00 | 15% | 7 |"; 2].join("\n")
    );
}

#[test]
fn scripts_come_out_as_they_are_typed() {
    assert_eq!(text(&at(50, 700, r"\001ne")), "fine");
    assert_eq!(text(&at(50, 700, r"12 \004\003\002")), "אבג 12");
    assert_eq!(text("BT /J 10 Tf 50 700 Td <65E5672C8A9E> Tj ET"), "日本語");
    assert_eq!(text(r"BT /F 10 Tf 50 700 Td [(f\250) 445 (ur)] TJ ET"), "für");
}

#[test]
fn a_turned_page_reads_the_same() {
    let content = at(50, 700, "first line") + &at(50, 688, "second line");
    for turn in ["/Rotate 90", "/Rotate 180", "/Rotate 270"] {
        let document = read(&file("", &[(turn, content.as_bytes())], ""), false).unwrap();
        assert_eq!(document.text, "first line\nsecond line", "{turn}");
    }
}
