use std::io::{Cursor, Write};

use document::Fault;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::compound::tests::compound;
use crate::tests::fault;

pub(crate) fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    zip_of_bytes(&Vec::from_iter(parts.iter().map(|(name, text)| (*name, text.as_bytes()))))
}

pub(crate) fn zip_of_bytes(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each part's name is its id and its type too.
pub(crate) fn package(folder: &str, main: &str, parts: &[(&str, &str)]) -> Vec<u8> {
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
                parts
                    .iter()
                    .map(|(name, _)| link(name.split('/').next().unwrap(), (*name).into()))
                    .collect(),
            ),
        ),
    ];
    all.extend(parts.iter().map(|(name, xml)| (format!("{folder}/{name}.xml"), (*xml).to_owned())));
    zip(&Vec::from_iter(all.iter().map(|(name, xml)| (name.as_str(), xml.as_str()))))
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

pub(crate) fn paragraph(format: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{format}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn encrypted_damaged_and_old_files_have_their_codes() {
    assert_eq!(fault(compound(&[("/EncryptedPackage", b"?")])), Some(Fault::Encrypted));
    assert_eq!(fault(compound(&[("/Unknown", b"?")])), Some(Fault::Unsupported));
    assert_eq!(fault(b"\xd0\xcf\x11\xe0"), Some(Fault::Damaged));
    let sealed = [("content.xml", "?"), ("META-INF/manifest.xml", "<a><encryption-data/></a>")];
    assert_eq!(fault(zip(&sealed)), Some(Fault::Encrypted));
    assert_eq!(fault(&docx("", "")[..200]), Some(Fault::Damaged));
    assert_eq!(fault(docx("<w:p>", "")), Some(Fault::Damaged));
}

#[test]
fn a_document_in_an_open_document_is_an_attachment() {
    let content = |text: &str| format!("<a><body><text><p>{text}</p></text></body></a>");
    let outer = content("a<frame><object href='./Object 1'/></frame>");
    let file = zip(&[("content.xml", &outer), ("Object 1/content.xml", &content("b"))]);
    assert_eq!(crate::tests::document(file).text, "a\n\n[attachment 1]\nb\n");
}

#[test]
fn an_embedded_chart_of_its_own_gives_its_values() {
    let row = "<table-row><table-cell><p>Jan</p></table-cell><table-cell><p>830</p></table-cell></table-row>";
    let chart = format!(
        "<a><body><chart><chart><title><p>Spend</p></title><table>{row}</table></chart></chart></body></a>"
    );
    let file =
        zip(&[("mimetype", "application/vnd.oasis.opendocument.chart"), ("content.xml", &chart)]);
    assert_eq!(crate::tests::document(file).text, "Spend\n\n| Jan | 830 |\n");
}
