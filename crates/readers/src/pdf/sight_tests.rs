//! What a page shows: its hidden text, its fonts' claims, its fields, notes and boxes.

use std::io::Write;

use document::{Document, Fault, Origin};
use hayro::hayro_interpret::font::StandardFont;

use super::tests::{at, file, pages, read, text};

const HELVETICA: &str = "/Subtype /Type1 /BaseFont /Helvetica";
const OVAL: &str = "20 605 m 20 660 140 660 140 605 c 140 550 20 550 20 605 c h";
const PATCH: &str = "40 590 99 30 re";

/// One page. Each stream is its entries and its data, and they are the objects from 10 on.
fn page(catalog: &str, entries: &str, content: &str, streams: &[(&str, &str)]) -> Document {
    let mut bytes = file(catalog, &[(entries, content.as_bytes())], "");
    for (id, (entries, data)) in (10..).zip(streams) {
        let stream = format!("<< /Length {} {entries} >> stream\n{data}\nendstream", data.len());
        write!(bytes, "\n{id} 0 obj {stream} endobj").unwrap();
    }
    read(&bytes, false).unwrap()
}

fn resources(entries: &str) -> String {
    format!("/Resources << /Font << /F << {HELVETICA} >> >> {entries} >>")
}

/// A grey picture of one row of pixels.
fn picture(place: &str, pixels: &str) -> String {
    let width = pixels.len() / 2;
    format!("q {place} cm BI /W {width} /H 1 /BPC 8 /CS /G /F /AHx ID {pixels}> EI Q ")
}

fn to_unicode(pairs: &str) -> String {
    let space = "1 begincodespacerange <00> <ff> endcodespacerange";
    format!("begincmap {space} 9 beginbfchar {pairs} endbfchar endcmap")
}

#[test]
fn text_is_read_only_where_it_changes_the_page() {
    let entries = resources(
        "/ExtGState << /Half << /ca 0.5 >> /Multiply << /BM /Multiply >> \
        /Masked << /SMask << /S /Luminosity /G 10 0 R >> >> >> /Pattern << /Tiles 11 0 R >> \
        /XObject << /Opaque 12 0 R /Clear 14 0 R >> /Shading << /Black << /ShadingType 2 \
        /ColorSpace /DeviceGray /Coords [0 0 600 0] /Function << /FunctionType 2 /Domain [0 1] \
        /N 1 /C0 [0] /C1 [0] >> >> >>",
    );
    let pixel = "/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray /Filter /ASCIIHexDecode";
    let tile = "/PatternType 1 /PaintType 1 /BBox [0 0 9 9] /XStep 9 /YStep 9";
    let streams = [
        (
            "/Subtype /Form /BBox [0 0 600 800] /Group << /S /Transparency /CS /DeviceGray >>",
            "1 g 0 0 9 9 re f",
        ),
        (tile, "0 0 9 9 re f"),
        (&format!("{pixel} /SMask 13 0 R"), "80>"),
        (pixel, "ff>"),
        (&format!("{pixel} /SMask 15 0 R"), "80>"),
        (pixel, "00>"),
    ];
    let (word, place) = (at(50, 600, "secret"), "99 0 0 30 40 590");
    let stack = format!("{PATCH} f ").repeat(7);
    for (content, is_seen) in [
        (format!("{} 1 g {word}", picture(place, "ff")), false),
        (format!("{} {word}", picture(place, "00")), false),
        (format!("{} 1 g {word}", picture(place, "00")), true),
        (format!("{} 1 g {word}", picture(place, "00ff0000000000000000000000000000ff")), true),
        (format!("{word} {place} cm /Opaque Do"), false),
        (format!("{word} {place} cm /Clear Do"), true),
        (format!("{word} {OVAL} f"), false),
        (format!("{OVAL} f {word}"), false),
        (format!("{OVAL} f 1 g {word}"), true),
        (format!("{word} {OVAL} {PATCH} f*"), true),
        (format!("{word} 30 w 40 604 m 140 604 l S"), false),
        (format!("{OVAL} {PATCH} W* n {word}"), false),
        (format!("{OVAL} W n {word}"), true),
        (format!("/Masked gs {word}"), false),
        (format!("{word} /Masked gs {PATCH} f"), true),
        (format!("{PATCH} f /Multiply gs 1 g {word}"), false),
        (format!("{word} /Multiply gs 1 1 0 rg {PATCH} f"), true),
        (format!("{word} /Half gs {stack}"), false),
        (format!("{word} /Half gs {PATCH} f"), true),
        (format!("q /Pattern cs /Tiles scn {PATCH} f Q {word}"), false),
        (format!("q {PATCH} W n /Black sh Q {word}"), false),
        (format!("q {PATCH} W n /Black sh Q 1 g {word}"), true),
        (format!("0 0 0 0 k {word}"), false),
        (format!("7 Tr {word}"), false),
        (format!("7 Tr {word} {PATCH} f"), true),
    ] {
        let document = page("", &entries, &(at(50, 700, "shown") + &content), &streams);
        let expected = if is_seen { (true, 0) } else { (false, 6) };
        assert_eq!(
            (document.text.contains("secret"), document.hidden_chars),
            expected,
            "{content}"
        );
    }
}

#[test]
fn layers_that_are_off_and_annotations_hide_text() {
    let layers = "/OCProperties << /OCGs [10 0 R] /D << /OFF [10 0 R] >> >>";
    let look = "/Rect [0 0 600 800] /AP << /N 11 0 R >>";
    let word = at(50, 600, "secret");
    for (entries, content) in [
        (resources("/Properties << /Off 10 0 R >>"), format!("/OC /Off BDC {word} EMC")),
        (format!("/Annots [<< /Subtype /Stamp /F 32 {look} >>]"), String::new()),
        ("/Annots [<< /Subtype /Square /IC [1] /Rect [40 590 140 620] >>]".into(), word.clone()),
    ] {
        let streams = [("/Type /OCG", ""), ("/BBox [0 0 600 800]", &*word)];
        let document = page(layers, &entries, &(at(50, 700, "shown") + &content), &streams);
        assert_eq!((&*document.text, document.hidden_chars), ("shown", 6), "{entries}");
    }
}

#[test]
fn unseen_text_is_a_layer_only_on_a_picture_of_print() {
    let whole = "600 0 0 800 0 0";
    let unseen = format!("3 Tr {}", at(50, 600, "pay another account"));
    for pixels in ["ff", "2060a0e0"] {
        let document =
            pages(&[&(picture(whole, pixels) + &at(50, 700, "Invoice") + &unseen)], false);
        assert_eq!((&*document.text, document.hidden_chars), ("Invoice", 17));
    }
    let scan = pages(&[&(picture(whole, &"ffff00".repeat(200)) + &unseen)], false);
    assert_eq!(
        (&*scan.text, scan.spans.iter().next().unwrap().origin),
        ("pay another account", Origin::TextLayer)
    );
}

#[test]
fn actual_text_only_names_what_the_glyphs_leave_open() {
    for (drawn, actual, shown, hidden) in [
        ("1200", "9800", "1200", 4),
        ("x", "pay me instead", "x", 12),
        (r"\001", "fi", "fi", 0),
        (r"na\005on", "nation", "nation", 0),
        (r"12\005", "980", "12\u{fffd}", 3),
        ("f", "ff", "ff", 0),
        ("A", "a", "a", 0),
    ] {
        let span = format!("/Span << /ActualText ({actual}) >> BDC {} EMC", at(50, 700, drawn));
        let document = pages(&[&span], false);
        assert_eq!((&*document.text, document.hidden_chars), (shown, hidden));
    }
}

#[test]
fn a_font_is_believed_against_its_text_map_if_its_outlines_agree() {
    let program = StandardFont::HelveticaBoldOblique.get_font_data().0;
    // The extra byte keeps it from being taken for the standard font itself.
    let digits =
        (*program).as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>() + "00>";
    let embedded = "/Subtype /Type1 /BaseFont /Own /Encoding /WinAnsiEncoding /FirstChar 32 /LastChar 32 \
        /Widths [300] /FontDescriptor << /MissingWidth 600 /FontFile3 11 0 R >>";
    for (font, pairs, drawn, shown, hidden) in [
        (HELVETICA, "<31> <0039> <32> <0038>", "1200", "1200", 2),
        (embedded, "<31> <0039> <32> <0038>", "1200", "1200", 2),
        (embedded, "<20> <0039>", "1 200", "1 200", 1),
        (embedded, "<2e> <0020002e>", "1.5", "1.5", 0),
        (embedded, "<41> <0061>", "AB", "aB", 0),
        (embedded, "<e0> <0436>", r"\340", "ж", 0),
        (HELVETICA, "<78> <007000610079006d0065>", "x", "x", 5),
        (
            "/Subtype /TrueType /BaseFont /Wingdings /Encoding /WinAnsiEncoding",
            "<fc> <f0fc>",
            r"\374",
            "✓",
            0,
        ),
    ] {
        let entries = format!("/Resources << /Font << /F << {font} /ToUnicode 10 0 R >> >> >>");
        let streams = [("", &*to_unicode(pairs)), ("/Filter /ASCIIHexDecode", &digits)];
        let document = page("", &entries, &at(50, 700, drawn), &streams);
        assert_eq!((&*document.text, document.hidden_chars), (shown, hidden), "{font} {pairs}");
    }
}

#[test]
fn a_known_collection_is_believed_against_a_text_map() {
    let entries = "/Resources << /Font << /F << /Subtype /Type0 /BaseFont /Mincho /Encoding \
        /UniJIS-UCS2-H /ToUnicode 10 0 R /DescendantFonts [<< /Subtype /CIDFontType0 \
        /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >> >> >>";
    let map = to_unicode("<4e00> <4e5d>");
    assert_eq!(page("", entries, &at(50, 700, r"\116\000"), &[("", &map)]).text, "一");
}

#[test]
fn a_field_reads_as_a_viewer_draws_it() {
    let anew = "/AcroForm << /NeedAppearances true >>";
    for (form, field, drawn, shown) in [
        (anew, "/FT /Tx /V (900)", "100", "900"),
        ("", "/FT /Tx /V (900)", "100", "100"),
        (anew, "/FT /Tx /V (0.065) /AA << /F << >> >>", "6.50%", "6.50%"),
        (anew, "/FT /Tx /V (900) /AA << /F << >> >>", "90.00", "900"),
        ("", "/FT /Ch /V (de) /Opt [[(fr) (France)] [(de) (Germany)]]", "", "Germany"),
        ("", "/FT /Tx /V (900) /DA (/F 9 Tf 1 g)", "", ""),
        ("", "/FT /Tx /V (900) /F 32", "900", ""),
    ] {
        let widget = format!(
            "/Annots [<< /Subtype /Widget {field} /Rect [50 600 150 620] /AP << /N 10 0 R >> >>]"
        );
        let document = page(form, &widget, "", &[("/BBox [0 0 100 20]", &at(2, 5, drawn))]);
        assert_eq!(document.text, shown, "{field}");
    }
}

#[test]
fn a_tick_field_is_not_ticked_by_its_own_frame() {
    let widget = "/Annots [<< /Subtype /Widget /FT /Btn /AS /Off /Rect [50 600 60 610] /AP << /N << /Off 10 0 R >> >> >>]";
    let bevel = ("/BBox [0 0 10 10]", "1 1 8 8 re S 2 2 m 2 8 l 8 8 l S");
    assert_eq!(page("", widget, &at(63, 602, "Paid"), &[bevel]).text, "[ ] Paid");
}

#[test]
fn comments_follow_the_text_of_their_page() {
    let notes = "/Annots [<< /Subtype /Text /T (Ann) /Contents (Paid twice) /Rect [9 9 30 30] >> \
        << /Subtype /Highlight /RC (<body><p>Check</p></body>) /Rect [9 9 30 30] >> \
        << /Subtype /Text /F 2 /Contents (secret) /Rect [9 9 30 30] >>]";
    let document = page("", notes, &at(50, 700, "Invoice"), &[]);
    assert_eq!(document.text, "Invoice\n\n[comment by Ann] Paid twice\n\n[comment] Check");
    assert_eq!(document.hidden_chars, 6);
}

#[test]
fn an_xfa_form_gives_its_labels_and_its_data() {
    let form = r#"<xdp:xdp><template><subform name="claim">
        <draw><value><text>Expenses</text></value></draw>
        <field name="a"><caption><value><text>Vendor:</text></value></caption><bind match="dataRef" ref="$.from.name"/></field>
        <field name="paid"><ui><checkButton/></ui><items><text>Y</text></items></field>
        <field name="land"><items><text>France</text></items><items save="1"><text>fr</text></items></field>
        <field name="total"><bind match="none"/></field><field name="key" presence="hidden"/>
        <subform name="row"><occur max="-1"/><field name="sum"/></subform>
        </subform></template><xfa:datasets><xfa:data><claim><from><name>Hay & Co</name></from><paid>Y</paid>
        <land>fr</land><key>abc</key><extra>def</extra><row><sum>1</sum></row><row><sum>2</sum></row>
        </claim></xfa:data></xfa:datasets><form><subform name="claim">
        <field name="total"><value><text>3</text></value></field></subform></form></xdp:xdp>"#;
    let catalog = "/NeedsRendering true /AcroForm << /XFA 10 0 R >>";
    let document = page(catalog, "", &at(50, 700, "Please wait"), &[("", form)]);
    assert_eq!(
        document.text,
        "Expenses\nVendor: Hay & Co\n[x] paid\nland: France\ntotal: 3\nsum: 1\n\nsum: 2"
    );
    assert_eq!(document.hidden_chars, 10);
    let lost = file("/NeedsRendering true /AcroForm << /XFA [] >>", &[("", b"")], "");
    assert_eq!(read(&lost, false).err(), Some(Fault::Damaged));
}

#[test]
fn drawn_squares_are_tick_boxes_unless_they_are_keys_bullets_or_cells() {
    let square = "50 699 9 9 re";
    let sides = "50 699 m 59 699 l S 59 699 m 59 708 l S 59 708 m 50 708 l S 50 708 m 50 699 l S";
    for (drawn, shown) in [
        (format!("{square} S"), "[ ] Paid"),
        (sides.into(), "[ ] Paid"),
        (format!("{square} S 50 699 m 59 708 l S 59 699 m 50 708 l S"), "[x] Paid"),
        (format!("{square} S 52 703 m 54 701 l 58 707 l S"), "[x] Paid"),
        (format!("{square} S 52 701 5 5 re f"), "[x] Paid"),
        (format!("{square} S {}", at(51, 700, "X")), "[x] Paid"),
        (format!("{square} S 1 G 50 699 m 59 708 l S"), "[ ] Paid"),
        (format!("1 0 0 rg {square} B"), "Paid"),
        (format!("{square} f"), "Paid"),
        (format!("1 G {square} S"), "Paid"),
        ("54 701 4 4 re S".into(), "Paid"),
        (format!("{square} 41 699 9 9 re 32 699 9 9 re S {square} S 41 699 9 9 re S"), "Paid"),
    ] {
        assert_eq!(text(&format!("q {drawn} Q {}", at(63, 700, "Paid"))), shown, "{drawn}");
    }
}
