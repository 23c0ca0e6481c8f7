use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};

use super::{Deck, frame, graphic, paragraph, placeholder, shape, solid, text_of};

const HOME: [i64; 4] = [100, 100, 200, 50];
const AROUND: [i64; 4] = [90, 90, 220, 70];

fn word(rgb: &str) -> String {
    shape(HOME, "", &paragraph(&solid(rgb), "word"))
}

fn panel(sides: [i64; 4], rgb: &str) -> String {
    shape(sides, &solid(rgb), "")
}

fn assert_shown(cases: &[(String, bool)]) {
    for (shapes, is_shown) in cases {
        let read = Deck { shapes, ..Deck::default() }.read();
        let expected = if *is_shown { (true, 0) } else { (false, 4) };
        assert_eq!((read.text.contains("word"), read.hidden_chars), expected, "{shapes}");
    }
}

#[test]
fn blank_lines_push_text_off_the_slide_in_columns_too() {
    let after = |lines: usize| {
        let text = format!("<bodyPr numCol='2'/>{}{}", "<p/>".repeat(lines), paragraph("", "word"));
        shape(HOME, "", &text)
    };
    assert_shown(&[(after(3), true), (after(200), false)]);
}

#[test]
fn a_tall_line_starts_as_low_in_any_column() {
    let tall = "<p><pPr><lnSpc><spcPts val='150000'/></lnSpc></pPr><r><t>word</t></r></p>";
    assert_shown(&[(shape(HOME, "", &format!("<bodyPr numCol='2'/>{tall}")), false)]);
}

#[test]
fn blanks_push_a_line_that_does_not_wrap_off_the_slide() {
    let after = |blanks: usize| {
        let blanks = format!("<r><t>{}</t></r>", " ".repeat(blanks));
        shape(HOME, "", &format!("<bodyPr wrap='none'/><p>{blanks}<r><t>word</t></r></p>"))
    };
    assert_shown(&[(after(150), true), (after(400), false)]);
}

#[test]
fn text_that_shrinks_to_fit_stands_where_it_is_stated_or_in_its_shape() {
    let after = |lines: usize, fill: &str| {
        let text = "<p/>".repeat(lines) + &paragraph("", "word");
        shape(HOME, &solid(fill), &format!("<bodyPr><normAutofit/></bodyPr>{text}"))
    };
    assert_shown(&[
        (after(25, "000000"), false),
        (after(25, "FFFFFF"), true),
        (after(5, "000000"), true),
    ]);
}

#[test]
fn bold_type_widens_small_letters_but_not_figures() {
    let covered = |text: &str| {
        let bold = paragraph("<latin typeface='Arial'/>", text).replace("<rPr>", "<rPr b='1'>");
        text_of(&(shape([100, 100, 400, 50], "", &bold) + &panel([90, 90, 222, 70], "FF0000")))
    };
    assert_eq!(covered(&"0".repeat(20)), "");
    assert_eq!(covered(&"n".repeat(20)), "n".repeat(20));
}

#[test]
fn a_form_covers_beside_its_hole_or_its_notch() {
    let under = |form, sides| word("000000") + &panel(sides, "FF0000").replace("rect", form);
    assert_shown(&[
        (under("frame", [90, 90, 400, 400]), false),
        (under("frame", [90, 60, 400, 400]), true),
        (under("donut", [-70, 60, 400, 400]), false),
        (under("donut", [-70, -90, 400, 400]), true),
        (under("chevron", [60, 95, 400, 200]), false),
        (under("chevron", [60, 15, 400, 200]), true),
    ]);
}

#[test]
fn text_is_compared_with_what_lies_under_it() {
    let shadow = "<effectLst><outerShdw><srgbClr val='000000'/></outerShdw></effectLst>";
    let highlight = "<highlight><srgbClr val='000000'/></highlight>";
    assert_shown(&[
        (word("FFFFFF"), false),
        (word("FFFFFF").replace("<sp>", "<sp useBgFill='1'>"), false),
        (panel(AROUND, "000000") + &word("FFFFFF"), true),
        (panel(AROUND, "000000") + &word("000000"), false),
        (panel([0, 0, 120, 500], "000000") + &word("000000"), true),
        (shape(HOME, &solid("000000"), &paragraph("", "word")), false),
        (shape(HOME, "", &paragraph(highlight, "word")), false),
        (shape(HOME, "", &paragraph(&(solid("FFFFFF") + shadow), "word")), true),
        (shape(HOME, "", &paragraph(&(solid("FFFFFF") + "<hlinkClick/>"), "word")), true),
        (panel([0, 0, 400, 400], "000000").replace("rect", "frame") + &word("FFFFFF"), false),
        (shape(AROUND, "<blipFill/>", "") + &word("FFFFFF"), true),
    ]);
}

#[test]
fn only_what_is_opaque_and_whole_covers() {
    let veil = "<solidFill><srgbClr val='FFFFFF'><alpha val='50000'/></srgbClr></solidFill>";
    let halves = panel([90, 90, 30, 70], "FF0000") + &panel([120, 90, 200, 70], "00FF00");
    assert_shown(&[
        (word("000000") + &panel(HOME, "FF0000"), false),
        (word("000000") + &panel([100, 100, 80, 30], "FF0000"), false),
        (word("000000") + &halves, false),
        (word("000000") + &panel([130, 90, 200, 70], "FF0000"), true),
        (word("000000") + &shape(AROUND, veil, ""), true),
        (word("000000") + &panel(AROUND, "FF0000").replace("rect", "frame"), true),
    ]);
}

#[test]
fn a_picture_covers_where_its_pixels_are_opaque() {
    for (opacity, is_shown) in [(255, false), (100, true)] {
        let mut png = Cursor::new(Vec::new());
        RgbaImage::from_pixel(3, 3, Rgba([9, 99, 9, opacity]))
            .write_to(&mut png, ImageFormat::Png)
            .unwrap();
        let fill = "<blipFill><blip r:embed='image'/><stretch/></blipFill>";
        let shapes = &format!("{}<pic>{fill}<spPr>{}</spPr></pic>", word("000000"), frame(AROUND));
        let deck = Deck { shapes, parts: &[("image", png.get_ref())], ..Deck::default() };
        assert_eq!(deck.read().text.contains("word"), is_shown);
    }
}

#[test]
fn text_under_an_animated_shape_is_one_click_away() {
    let shapes = &(word("000000") + &panel(AROUND, "FF0000").replace("id='2'", "id='3'"));
    let slide = "<timing><set><cBhvr><tgtEl><spTgt spid='3'/></tgtEl></cBhvr></set></timing>";
    assert_eq!(Deck { shapes, slide, ..Deck::default() }.read().text, "[collapsed] word\n");
}

#[test]
fn text_is_off_the_slide_wherever_it_is_sent() {
    let text = paragraph("", "word");
    let grouped = |sides| {
        let members = "<chOff x='0' y='0'/><chExt cx='9144000' cy='6858000'/></xfrm>";
        let transform = frame(sides).replace("</xfrm>", members);
        format!("<grpSp><grpSpPr>{transform}</grpSpPr>{}</grpSp>", word("000000"))
    };
    assert_shown(&[
        (shape([800, 0, 200, 50], "", &text), false),
        (shape([690, 0, 200, 50], "", &text), true),
        (shape([0, -60, 200, 50], "", &("<p/>".repeat(4) + &text)), true),
        (shape(HOME, "", &("<p/>".repeat(40) + &text)), false),
        (shape([0, 0, 200, 900], "", &format!("<bodyPr tIns='9000000'/>{text}")), false),
        (shape(HOME, "", &format!("<bodyPr tIns='9000000'/>{text}")), true),
        (grouped([700, 0, 720, 540]), false),
        (grouped([700, 0, 10, 540]), true),
    ]);
}

#[test]
fn sizes_and_colours_are_inherited() {
    let level = |look: &str| format!("<lvl1pPr>{look}</lvl1pPr>");
    let paper = "<defRPr><solidFill><schemeClr val='bg1'/></solidFill></defRPr>";
    let shapes = &placeholder("idx='1'", "", &paragraph("", "word"));
    for (in_layout, in_master, is_shown) in [
        ("<defRPr sz='100'/>", "", false),
        ("<defRPr sz='1800'/>", "<defRPr sz='100'/>", true),
        ("", paper, false),
        (&format!("<defRPr>{}</defRPr>", solid("000000")), paper, true),
    ] {
        let style = format!("<lstStyle>{}</lstStyle>", level(in_layout));
        let layout_shapes = &placeholder("idx='1'", &frame(HOME), &style);
        let master = &format!("<txStyles><bodyStyle>{}</bodyStyle></txStyles>", level(in_master));
        let read = Deck { shapes, layout_shapes, master, ..Deck::default() }.read();
        assert_eq!(read.text.contains("word"), is_shown, "{in_layout} {in_master}");
    }
    let shrunk =
        format!("<bodyPr><normAutofit fontScale='5000'/></bodyPr>{}", paragraph("", "word"));
    assert_eq!(text_of(&shape(HOME, "", &shrunk)), "");
    let dark = Deck {
        shapes: &shape(HOME, "", &paragraph("", "word")),
        master: "<clrMap tx1='lt1'/>",
        ..Deck::default()
    };
    assert_eq!(dark.read().text, "");
}

#[test]
fn a_cell_has_the_fill_of_its_style() {
    let table = |style: &str, fill: &str| {
        let cell = format!(
            "<tc><txBody>{}</txBody><tcPr>{fill}</tcPr></tc>",
            paragraph(&solid("FFFFFF"), "word")
        );
        let grid = "<tblGrid><gridCol w='2000000'/></tblGrid>";
        graphic(&format!(
            "<tbl><tblPr firstRow='1'>{style}</tblPr>{grid}<tr h='500000'>{cell}</tr></tbl>"
        ))
    };
    let usual = "<tableStyleId>{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}</tableStyleId>";
    assert_shown(&[
        (table("", ""), false),
        (table("", &solid("000000")), true),
        (table("", &solid("000000")) + &panel([60, 50, 200, 50], "FF0000"), false),
        (table(usual, ""), true),
        (table(usual, "<noFill/>"), false),
        (table("<tableStyleId>{unknown}</tableStyleId>", ""), true),
    ]);
}

#[test]
fn only_the_form_that_office_takes_is_read() {
    let forms = |needs: &str| {
        let other = shape(HOME, "", &paragraph("", "other"));
        let choice = format!("<Choice Requires='{needs}'>{}</Choice>", word("000000"));
        text_of(&format!(
            "<AlternateContent>{choice}<Fallback>{other}</Fallback></AlternateContent>"
        ))
    };
    assert_eq!([forms("a14"), forms("unheard")], ["word", "other"]);
}
