use base64::prelude::{BASE64_STANDARD, Engine};
use document::{Fault, Foreign, Unread};
use yasna::models::ObjectIdentifier;
use yasna::{DERWriterSeq, Tag};

use crate::office::tests::{docx, paragraph};
use crate::tests::{document, fault, mutations, unlocked};

fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn noise() -> Vec<u8> {
    (0..2000u32).map(|number| (number * 7) as u8).collect()
}

fn sequence(write: impl FnOnce(&mut DERWriterSeq)) -> Vec<u8> {
    yasna::construct_der(|writer| writer.write_sequence(write))
}

/// CMS's signed data, with [`noise`] for its certificates.
fn signed(content: Option<&[u8]>) -> Vec<u8> {
    let kind = |last| ObjectIdentifier::from_slice(&[1, 2, 840, 113_549, 1, 7, last]);
    let data = sequence(|data| {
        data.next().write_u8(1);
        data.next().write_set(|_| {});
        data.next().write_sequence(|enclosed| {
            enclosed.next().write_oid(&kind(1));
            if let Some(content) = content {
                enclosed.next().write_tagged(Tag::context(0), |octets| octets.write_bytes(content));
            }
        });
        data.next().write_bytes(&noise());
    });
    sequence(|info| {
        info.next().write_oid(&kind(2));
        info.next().write_tagged(Tag::context(0), |tagged| tagged.write_der(&data));
    })
}

#[test]
fn a_file_in_base64_is_an_attachment() {
    let file = encoded(docx(&paragraph("", "Total 120.00"), ""));
    let lines = Vec::from_iter(file.as_bytes().chunks(76).map(String::from_utf8_lossy));
    let ubl = "<cbc:EmbeddedDocumentBinaryObject mimeCode='a' filename='A &amp; B'>@</cbc:EmbeddedDocumentBinaryObject>";
    let cii = "<ram:AttachmentBinaryObject>@</ram:AttachmentBinaryObject>";
    let italian = "<NomeAttachment>a.docx</NomeAttachment><Attachment>@</Attachment>";
    for (xml, name) in [(ubl, " A & B"), (cii, ""), (italian, " a.docx"), ("<Scan>@</Scan>", "")] {
        for content in [file.clone(), lines.join("&#13;\n  "), format!("\n<![CDATA[{file}]]>")] {
            let read = document(format!("<Invoice>{}</Invoice>", xml.replace('@', &content)));
            let marked = xml.replace('@', "[attached file 1]");
            let text =
                format!("<Invoice>{marked}</Invoice>\n\n[attachment 1]{name}\nTotal 120.00\n");
            assert_eq!((read.text, read.unread), (text, vec![]));
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let broken = encoded(noise()) + "!";
    for (content, code) in [(encoded(noise()), Fault::Unsupported), (broken, Fault::Damaged)] {
        let read = document(format!("<a><File filename='b'>{content}</File></a>"));
        assert!(read.text.ends_with("</a>\n\n[attachment 1] b\n[not read]\n"), "{read:?}");
        assert_eq!(read.unread, [Unread { attachment: vec![1], page: None, code }]);
    }
}

#[test]
fn signatures_hashes_and_words_stay_text() {
    for (element, content) in [
        ("ds:SignatureValue", encoded(noise())),
        ("EmbeddedDocumentBinaryObject", encoded(signed(None))),
        ("EmbeddedDocumentBinaryObject", encoded(&noise()[..300])),
        ("EmbeddedDocumentBinaryObject", encoded("5feceb66ffc86f38")),
        ("AttachmentBinaryObject", "PAID IN FULL ".repeat(100)),
        ("Note", "1234".repeat(1000)),
    ] {
        let xml = format!("<Invoice><{element}>{content}</{element}></Invoice>");
        let read = document(&xml);
        assert_eq!((read.text, read.unread), (xml, vec![]));
    }
}

#[test]
fn a_signed_file_reads_as_what_it_encloses() {
    let once = signed(Some(b"Total 120.00"));
    assert_eq!(document(&once).text, "Total 120.00");
    let xml = format!("<Invoice><File>{}</File></Invoice>", encoded(&once));
    assert!(document(xml).text.ends_with("[attachment 1]\nTotal 120.00"));
    assert_eq!(fault(signed(None)), Some(Fault::Foreign(Foreign::Signature)));
    assert_eq!(fault((0..8).fold(once, |inner, _| signed(Some(&inner)))), Some(Fault::TooLarge));
}

/// Promise D2.
#[test]
fn a_hidden_file_is_no_attachment() {
    let xml = format!("<?xml version='1.0'?><a><p hidden>{}</p></a>", encoded("no ".repeat(500)));
    assert_eq!(document(xml).text, "<?xml version='1.0'?><a><p hidden></p></a>");
}

#[test]
fn damage_never_panics() {
    let xml = "<a><NomeAttachment>é</NomeAttachment><Attachment><![CDATA[eWVz]]></Attachment>\
        <AttachmentBinaryObject filename='é'>MIE&#13;=</AttachmentBinaryObject></a>";
    mutations(xml.as_bytes()).for_each(|damaged| drop(unlocked(&damaged, &[])));
}
