use super::{Deck, frame, paragraph, placeholder, shape, text_of};

/// Reads boxes of 200 by 30 points at these places, which are written from the last to the first.
fn read(boxes: &[(i64, i64, &str)]) -> String {
    let shapes =
        boxes.iter().rev().map(|&(x, y, text)| shape([x, y, 200, 30], "", &paragraph("", text)));
    text_of(&shapes.collect::<String>()).replace("\n\n", " / ")
}

#[test]
fn a_column_keeps_its_heading() {
    let boxes = [(0, 0, "Approved"), (300, 0, "Rejected"), (20, 40, "Roof"), (320, 40, "Car park")];
    assert_eq!(read(&boxes), "Approved / Roof / Rejected / Car park");
    let figures = [(0, 0, "12%"), (300, 0, "€4m"), (0, 40, "Growth"), (300, 40, "Sales")];
    assert_eq!(read(&figures), "12% / Growth / €4m / Sales");
}

#[test]
fn a_label_keeps_its_value() {
    let boxes = [(0, 0, "Net"), (300, 2, "100 EUR"), (0, 40, "Tax"), (300, 42, "19 EUR")];
    assert_eq!(read(&boxes), "| Net | 100 EUR |\n| Tax | 19 EUR |");
    let words = [(0, 0, "Payer:"), (300, 0, "Ann"), (0, 40, "Payee:"), (300, 40, "Bob")];
    assert_eq!(read(&words), "| Payer: | Ann |\n| Payee: | Bob |");
}

#[test]
fn cards_are_read_row_by_row() {
    let card = |x, y, heading, body| [(x, y, heading), (x, y + 30, body)];
    let cards = [
        card(0, 0, "A", "a"),
        card(300, 0, "B", "b"),
        card(0, 150, "C", "c"),
        card(300, 150, "D", "d"),
    ];
    assert_eq!(read(cards.as_flattened()), "A / a / B / b / C / c / D / d");
}

#[test]
fn placeholders_stand_where_their_layout_says() {
    let placed = |role, y| placeholder(role, &frame([0, y, 300, 50]), &paragraph("", "Click"));
    let layout = [placed("idx='1'", 300), placed("idx='2'", 100), placed("type='title'", 400)];
    let footer =
        shape([0, 0, 300, 30], "", "<p><r><t>Acme </t></r><fld type='slidenum'><t>#</t></fld></p>");
    let filled = [("idx='1'", "low"), ("idx='2'", "high"), ("type='title'", "Plan")];
    let shapes = &filled.map(|(role, text)| placeholder(role, "", &paragraph("", text))).concat();
    let deck = Deck { shapes, layout_shapes: &(layout.concat() + &footer), ..Deck::default() };
    assert_eq!(deck.read().text, "# Plan\n\nhigh\n\nlow\n\nAcme 1\n");
}
