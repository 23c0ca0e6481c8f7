use std::io::{Cursor, Write};

use ipc::document::{Fault, Unread};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::document::tests::{document, fault};

pub(crate) fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each part's name is its id and its type too.
fn package(folder: &str, main: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let link = |name, target| {
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!("<Relationship Id='{name}' Type='{kind}/{name}' Target='{target}.xml'/>")
    };
    let links = |all: String| format!("<Relationships>{all}</Relationships>");
    let mut all = vec![
        ("_rels/.rels".into(), links(link("officeDocument", format!("{folder}/workbook")))),
        (format!("{folder}/workbook.xml"), main.into()),
        (
            format!("{folder}/_rels/workbook.xml.rels"),
            links(
                parts.iter().map(|it| link(it.0.split('/').next().unwrap(), it.0.into())).collect(),
            ),
        ),
    ];
    all.extend(parts.iter().map(|it| (format!("{folder}/{}.xml", it.0), it.1.to_owned())));
    zip(&Vec::from_iter(all.iter().map(|it| (&*it.0, &*it.1))))
}

pub(crate) fn docx(body: &str, styles: &str) -> Vec<u8> {
    let level = |at, format, text| {
        format!("<lvl ilvl='{at}'><numFmt val='{format}'/><lvlText val='{text}'/></lvl>")
    };
    let numbering = format!(
        "<numbering><abstractNum abstractNumId='0'>{}{}</abstractNum><num numId='1'><abstractNumId val='0'/></num></numbering>",
        level(0, "upperRoman", "%1."),
        level(1, "lowerLetter", "%1(%2)"),
    );
    let notes =
        format!("<footnotes><footnote id='7'>{}</footnote></footnotes>", paragraph("", "note"));
    let parts = [
        ("styles", &*format!("<styles>{styles}</styles>")),
        ("numbering", &numbering),
        ("footnotes", if body.contains("footnote") { &notes } else { "" }),
        ("header", &format!("<hdr>{}</hdr>", paragraph("", "head"))),
        ("image", "pixels"),
    ];
    package("word", &format!("<w:document><w:body>{body}</w:body></w:document>"), &parts)
}

pub(crate) fn odt(body: &str) -> Vec<u8> {
    let styles = "<style name='a' family='text'><text-properties display='none'/></style>\
        <style name='b' family='text' parent-style-name='a'/>";
    let content = format!(
        "<a><automatic-styles>{styles}</automatic-styles><body><text>{body}</text></body></a>"
    );
    zip(&[("content.xml", &content)])
}

fn paragraph(format: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{format}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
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

#[test]
fn hidden_sheets_rows_and_columns_are_left_out() {
    let cell = |at, text| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let sheet = format!(
        "<worksheet><cols><col min='2' max='2' hidden='1'/></cols><sheetData>\
        <row r='1'>{}{}<c r='Z1'><v>1.5</v></c><c r='AA1'><f>Z1*2</f><v></v></c></row><row r='2' hidden='1'>{}</row></sheetData></worksheet>",
        cell("A1", "a"),
        cell("B1", "b"),
        cell("A2", "c"),
    );
    let book = "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'>\
        <sheets><sheet name='One' r:id='worksheet'/><sheet name='Two' state='veryHidden' r:id='worksheet'/></sheets></workbook>";
    let read = document(package("xl", book, &[("worksheet/a", &sheet)]));
    assert_eq!((&*read.text, read.hidden_chars), ("# One\n\n| a | 1.5 | =Z1*2 |\n", 13));
}

#[test]
fn slides_keep_their_order_and_their_numbers() {
    let shape = |x, text| {
        let frame = format!("<spPr><xfrm><off x='{x}' y='0'/><ext cx='9' cy='9'/></xfrm></spPr>");
        format!("<sp>{frame}<txBody><p><r><t>{text}</t></r></p></txBody></sp>")
    };
    let slide = |show, shapes| format!("<sld show='{show}'><spTree>{shapes}</spTree></sld>");
    let ids =
        String::from_iter(["c", "b", "lost", "a"].map(|it| format!("<sldId id='1' r:id='{it}'/>")));
    let main =
        format!("<presentation><sldIdLst>{ids}</sldIdLst><sldSz cx='99' cy='99'/></presentation>");
    let (last, first) =
        (slide(1, shape(0, "last")), slide(1, shape(0, "first") + &shape(200, "no")));
    let read = document(package(
        "ppt",
        &main,
        &[("a", &last), ("b", &slide(0, shape(0, "no"))), ("c", &first)],
    ));
    assert_eq!(Vec::from_iter(read.text.split('\u{c}').map(str::trim)), ["first", "", "", "last"]);
    assert_eq!((read.hidden_chars, read.unread[0].page), (4, Some(3)));
}

#[test]
fn an_open_document_loses_its_hidden_and_deleted_text() {
    let read = document(odt(
        "<tracked-changes><p>no</p></tracked-changes><h outline-level='2'>a<s c='2'/>b</h>\
        <list><list-item><p>c<span style-name='b'>no</span><note><note-body><p>d</p></note-body></note></p></list-item></list>\
        <section display='none'><p>no</p></section>",
    ));
    assert_eq!((&*read.text, read.hidden_chars), ("## a  b\n\n- c[^1]\n\n[^1]: d\n", 6));
}

#[test]
fn encrypted_damaged_and_old_files_have_their_codes() {
    let stream = Vec::from_iter("EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(fault([b"\xd0\xcf\x11\xe0", &stream[..]].concat()), Some(Fault::Encrypted));
    assert_eq!(fault(b"\xd0\xcf\x11\xe0"), Some(Fault::Unsupported));
    let sealed = [("content.xml", "?"), ("META-INF/manifest.xml", "<manifest:encryption-data/>")];
    assert_eq!(fault(zip(&sealed)), Some(Fault::Encrypted));
    assert_eq!(fault(&docx("", "")[..200]), Some(Fault::Damaged));
    assert_eq!(fault(docx("<w:p>", "")), Some(Fault::Damaged));
}
