mod hidden;
mod shown;

use document::{Fault, Unread};

use crate::office::tests::{docx, package, paragraph};
use crate::tests::document;

fn run(format: &str, text: &str) -> String {
    format!("<r><rPr>{format}</rPr><t>{text}</t></r>")
}

/// The text of a body with these other parts, less the last line's end.
fn text(body: &str, parts: &[(&str, &str)]) -> String {
    let main = format!("<document><body>{body}</body></document>");
    document(package("word", &main, parts)).text.trim_end().into()
}

#[test]
fn word_keeps_headers_numbers_tables_pages_and_notes() {
    let item =
        |at, text| paragraph(&format!("<numPr><ilvl val='{at}'/><numId val='1'/></numPr>"), text);
    let cell = |text| format!("<tc>{}</tc>", paragraph("", text));
    let body = [
        item(0, "a &amp; b") + &item(1, "c") + &item(1, "d") + &item(0, "e"),
        format!("<tbl><tr>{}{}</tr></tbl>", cell("f"), cell("g")),
        "<p><r><br type='page'/><t>h</t><footnoteReference id='7'/></r></p>".into(),
        "<sectPr><headerReference r:id='header'/></sectPr>".into(),
    ];
    assert_eq!(
        document(docx(&body.concat(), "")).text,
        "head\n\nI. a & b\n  I(a) c\n  I(b) d\nII. e\n\n| f | g |\n\u{c}h[^1]\n\n[^1]: note\n"
    );
}

#[test]
fn words_hidden_and_deleted_text_is_left_out() {
    let styles = "<style styleId='a'><basedOn val='b'/><rPr><vanish/></rPr></style>\
        <style styleId='b'><basedOn val='a'/></style>";
    let run = |format| format!("<r><rPr>{format}</rPr><t>no</t></r>");
    for (hidden, count) in [
        (run("<vanish/>"), 2),
        (run("<rStyle val='b'/>"), 2),
        (run("<color val='FFFFFF'/>"), 2),
        (run("<sz val='2'/>"), 2),
        (paragraph("<pStyle val='b'/>", "no"), 2),
        ("<del><r><delText>no</delText><footnoteReference id='7'/></r></del>".into(), 6),
        (format!("<moveFrom>{}</moveFrom>", run("")), 2),
    ] {
        let shown = "<p><r><rPr><rStyle val='a'/><vanish val='0'/></rPr><t>yes</t></r></p>";
        let read = document(docx(&format!("{shown}{hidden}"), styles));
        assert_eq!((&*read.text, read.hidden_chars), ("yes\n", count), "{hidden}");
    }
}

#[test]
fn a_scan_in_a_word_file_is_named() {
    let read =
        document(docx("<p><r><drawing><pic><blip r:embed='image'/></pic></drawing></r></p>", ""));
    assert_eq!(read.unread, [Unread { attachment: vec![], page: None, code: Fault::NeedsVision }]);
    assert_eq!(read.pictures_left_out, 0);
}

#[test]
fn a_small_picture_beside_text_is_counted() {
    let body = "<p><r><t>a</t><drawing><pic><blip r:embed='image'/></pic></drawing></r></p>";
    let read = document(docx(body, ""));
    assert_eq!((read.pictures_left_out, read.unread), (1, vec![]));
}
