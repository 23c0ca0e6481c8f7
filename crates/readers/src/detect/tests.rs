use document::{Fault, Foreign, Kind, Unread, describe};

use super::{Format, detect};
use crate::compound::tests::compound;
use crate::office::tests::zip;
use crate::tests::{document, fault};

#[test]
fn text_with_tags_in_it_is_read_as_it_stands() {
    for source in [
        "<?xml version='1.0'?><Rechnung><Nr>42</Nr><Brutto>119</Brutto></Rechnung>",
        "<?xml version='1.0'?><table><p>1</p><p>2</p></table>",
        "<p:Fattura><Header><Body>1</Body><Numero>2</Numero></Header></p:Fattura>",
        "<item><title>a</title><p style='color:red'>b</p><desc>c</desc><sku>d</sku></item>",
        "<div align=center><img src=x></div>\n\n# Title\n\nWrite to <bob@a.example> if a<b and c>d\n",
        "<p align=center>\n\n## Use\n\n- one\n",
        "<b>Item</b>,Amount\n<p>Nails</p>,3.89\n",
        "1,\"<p style='color:white'>a\",3.89\n2,\"b</p>\",9.00\n",
        r#"{"a": "<p hidden>", "total": 120.00, "b": "</p>"}"#,
        "Use `<span hidden>` to pay 120.00, then `</span>`.\n\n```\n<p hidden>a</p>\n```\n",
        "<?xml version='1.0'?>\n<a>\n<p hidden='false'>Fee 3.00</p></a>",
        "const a = () => (\n  <p hidden={b}>Late fee</p>\n);",
        "<data><a>42</a><b>100</b></data>",
        "GET /a\nDate: today\nContent-Type: text/html\n200 OK\n",
        "id,text\n1,<p>a</p>\n2,<p>b</p>",
        r#"{"text": "<p>a</p><p>b</p>"}"#,
        "Put it in a <div hidden> or a <script> tag.\n\nThen <b>save</b> it.",
        "print('<html><body>hello</body></html>')\n",
        "It starts with %PDF-1.7, and each object ends with endobj.",
        "HTTP/1.1 200 OK\nDate: today\nContent-Type: application/json\n\n{}",
    ] {
        let read = document(source);
        assert_eq!((read.kind, &*read.text), (Kind::Text, source));
    }
}

#[test]
fn an_odd_start_does_not_get_a_page_past_its_reader() {
    let comment = format!("<!--{}-->", "x".repeat(100_000));
    for start in
        ["Hello ", "Warning: a\nNotice: b\n", "<?xml version='1.0'?><html>", "<x>", &comment]
    {
        let page = format!("{start}<p>yes</p><div style='display:none'>no</div>");
        assert_eq!(detect(page.as_bytes()), Format::Html, "{start:.20}");
    }
}

/// Promise D2.
#[test]
fn text_loses_what_its_html_would_hide() {
    for source in [
        "Notes\n\n# Title\n\n<div style='display:none'>secret</div> and <b>more</b>",
        "<?xml version='1.0'?><a><style>p {opacity: 0}</style><p>secret</p><b>1</b></a>",
        "If a<b.\n\n# Title\n\n<a title='>' style=''>yes</a> <p title='<' hidden>secret</p>",
        "a\nb\nc\nd\n<p hidden><b>secret</b></p>",
    ] {
        let read = document(source);
        assert_eq!((read.text, read.hidden_chars), (source.replace("secret", ""), 6));
    }
}

#[test]
fn a_pdf_is_found_after_anything() {
    let pdf = "%PDF-1.7\n1 0 obj << >> endobj\n%%EOF\n";
    for junk in ["<html><body><p>Your download</p></body></html>\n".into(), "x".repeat(5000)] {
        assert_eq!(detect((junk.clone() + pdf).as_bytes()), Format::Pdf { start: junk.len() });
    }
}

#[test]
fn binary_content_is_never_text() {
    let headers: [&[u8]; 5] =
        [b"II*\0\x08\0\0\0", b"MM\0*\0\0\0\x08", b"BM6\x10\0\0", b"a.txt\0\0", b"GIF89a"];
    for header in headers {
        for pixel in [0xff, b'x', 0] {
            let file = [header, &[pixel; 9000]].concat();
            let refusal = fault(file);
            assert!(
                matches!(refusal, Some(Fault::Unsupported | Fault::NeedsVision)),
                "{header:?} {pixel}"
            );
        }
    }
    assert_eq!(fault([&b"P6 9 9 255\n"[..], &[0xff; 243]].concat()), Some(Fault::Unsupported));
    assert_eq!(
        fault("<?xml version='1.0'?><?mso-application progid='a'?><a/>"),
        Some(Fault::Foreign(Foreign::OfficeXml))
    );
    assert_eq!(document("a \x1b[1mlog\x1b[0m\n\0").text, "a \x1b[1mlog\x1b[0m\n");
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    let read = document(b"<?xml version='1.0' encoding='ISO-8859-15'?><a>5 \xa4</a>");
    assert!(read.text.ends_with("<a>5 €</a>"), "{read:?}");
}

#[test]
fn a_page_stays_a_page_whatever_its_comments_and_first_line_say() {
    for page in [
        "<p>yes</p><!--\nFrom: a\nContent-Type: text/html\n\n<p>no</p>\n-->",
        "Warning (x)\n<!DOCTYPE html><html><p>yes<p hidden>no</html>",
        "<div><pre>yes\n\n- b</pre></div>",
    ] {
        assert_eq!(detect(page.as_bytes()), Format::Html, "{page}");
    }
}

#[test]
fn a_mark_of_utf8_spoils_no_binary_after_it() {
    assert_eq!(&*crate::text::unmarked(b"\xef\xbb\xbf%PDF-\xff"), b"%PDF-\xff");
}

#[test]
fn a_foreign_format_is_named_and_a_text_that_starts_like_one_is_read() {
    let binary = |start: &[u8]| [start, &[0; 600], b"%PDF-1.7 endobj %%EOF"].concat();
    for (file, format) in [
        (binary(b"\0\0\0\x18ftypheic"), Foreign::Heic),
        (binary(b"\0\0\0\x18ftypavif"), Foreign::Avif),
        (binary(b"\0\0\0\x18ftypisom"), Foreign::Video),
        (binary(b"Rar!\x1a\x07"), Foreign::Rar),
        (binary(b"MZ"), Foreign::Program),
        (b"%!PS-Adobe-3.0".into(), Foreign::Postscript),
        (zip(&[("_rels/.rels", ""), ("xl/workbook.bin", "")]), Foreign::Xlsb),
        (zip(&[("Index/Document.iwa", "")]), Foreign::Iwork),
        (compound(&[("/VisioDocument", b"")]), Foreign::Drawing),
    ] {
        assert_eq!(fault(file), Some(Fault::Foreign(format)));
    }
    for text in ["MZ Bau GmbH", "ID3,Total", "AC1015 paid", "Payment WAVE 2"] {
        assert_eq!(document(text).text, text);
    }
}

#[test]
fn an_unread_part_has_its_format_beside_its_code() {
    let read = document(zip(&[("a", "yes"), ("secret", "\0\0\0\x18ftypheic\0\0\0\0.")]));
    let reported = serde_json::to_string(&read.unread).unwrap();
    assert_eq!(reported, r#"[{"attachment":[2],"code":"document_unsupported","format":"heic"}]"#);
    assert_eq!(serde_json::from_str::<Vec<Unread>>(&reported).unwrap(), read.unread);
    assert_eq!(
        describe(&read.unread).unwrap(),
        "not read: attachment 2 (document_unsupported: this is a HEIC photo; export it as JPEG)"
    );
    let fault = read.unread[0].code;
    assert_eq!(fault.to_string(), "document_unsupported");
    assert_eq!(serde_json::from_str(&serde_json::to_string(&fault).unwrap()).ok(), Some(fault));
}
