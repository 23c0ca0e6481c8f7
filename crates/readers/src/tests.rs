use base64::prelude::{BASE64_STANDARD, Engine};
use document::{Document, Fault, Kind, Unread};
use ipc::reader::Request;

use crate::reading::Reading;
use crate::{detect, office, read};

pub(crate) const REQUEST: Request = Request {
    vision: false,
    images: ipc::reader::ImageLimit::MOST,
    is_text: false,
    wants_places: true,
    max_text: 1 << 20,
};

pub(super) fn fault(bytes: impl AsRef<[u8]>) -> Option<Fault> {
    read(bytes.as_ref(), REQUEST).err()
}

pub(super) fn document(bytes: impl AsRef<[u8]>) -> Document {
    read(bytes.as_ref(), REQUEST).unwrap()
}

/// With these types and contents, in base64.
fn mail(kind: &str, parts: &[(&str, &[u8])]) -> String {
    let part = |(kind, bytes): &(&str, &[u8])| {
        let content = BASE64_STANDARD.encode(bytes);
        format!("--b\nContent-Type: {kind}\nContent-Transfer-Encoding: base64\n\n{content}\n")
    };
    let parts = String::from_iter(parts.iter().map(part));
    format!("From: a@a.example\nContent-Type: multipart/{kind}; boundary=b\n\n{parts}--b--\n")
}

#[test]
fn text_reads_the_same_in_any_encoding() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(document(b"caf\xe9 cr\xe8me").text, "café crème");
    assert_eq!(document(wide("\u{feff}café")).text, "café");
    assert_eq!(document(wide("\u{feff}<meta charset=koi8-r><p>café")).text, "café\n");
    assert_eq!(document(b"<meta charset='koi8-r'><p>\xc4\xc1").text, "да\n");
    assert_eq!(document("It starts with %PDF-1.7").kind, Kind::Text);
    assert_eq!(fault(b"\0\x01\xff\0\0\0"), Some(Fault::Unsupported));
}

#[test]
fn a_mail_keeps_its_head_and_shows_one_body() {
    let head = "Subject: =?koi8-r?q?=C4=C1=0AFrom:_x?=\nTo: B <b@b.example>, c@c.example\nX-Note: no\nDate: 3 Mar 2026\n";
    let bodies: [(_, &[u8]); 2] = [("text/plain", b"no"), ("text/html", b"<p>caf\xe9 cr\xe8me")];
    assert_eq!(
        document(head.to_owned() + &mail("alternative", &bodies)).text,
        "From: a@a.example\nTo: B <b@b.example>, c@c.example\nDate: 3 Mar 2026\nSubject: да From: x\n\ncafé crème\n"
    );
}

#[test]
fn a_wrong_charset_spoils_no_part() {
    let word = office::tests::docx("<p><r><t>crème</t></r></p>", "");
    let read = document(mail(
        "mixed",
        &[
            ("text/plain; charset=us-ascii", "café".as_bytes()),
            ("text/csv; charset=koi8-r", b"\xc4\xc1"),
            ("text/plain; charset=latin1; name=a", &word),
        ],
    ));
    assert!(["café", "да", "crème"].iter().all(|it| read.text.contains(it)), "{read:?}");
    let head =
        "Content-Type: text/html; charset=latin1\nContent-Transfer-Encoding: quoted-printable";
    let loose = format!("From: a@a.example\n{head}\n\n<p class=\"a\">h=F6h=F6");
    assert!(document(loose).text.ends_with("höhö\n"));
}

#[test]
fn attachments_are_read_by_content_or_named_by_position() {
    let inner = mail("mixed", &[("text/plain; name=a", b"<p>yes<p hidden>no"), ("a/b", b"\0\0")]);
    let read =
        document(mail("mixed", &[("text/plain", b"body"), ("message/rfc822", inner.as_bytes())]));
    assert_eq!(
        read.text,
        "From: a@a.example\n\nbody\n\n[attachment 1]\nFrom: a@a.example\n\n\
        [attachment 1.1] a\nyes\n\n[attachment 1.2]\n[not read]\n"
    );
    assert_eq!(
        read.unread,
        [Unread { attachment: vec![1, 2], page: None, code: Fault::Unsupported }]
    );
    assert_eq!(fault(mail("encrypted", &[("a/b", b"x")])), Some(Fault::Encrypted));
}

#[test]
fn a_cut_mail_says_so_and_a_mailbox_loses_no_message() {
    let whole = mail("mixed", &[("text/plain", b"first"), ("text/plain", b"second")]);
    for lost in ["--b--\n", "Y29uZA==\n--b--\n"] {
        let read = document(&whole[..whole.len() - lost.len()]);
        assert!(read.text.contains("first") && read.unread[0].code == Fault::Damaged, "{read:?}");
    }
    let mailbox = format!("From a Tue Mar  3 10:00:00 2026\n{whole}\n").repeat(2);
    assert_eq!(document(mailbox).text.matches("second").count(), 2);
}

#[test]
fn a_memo_keeps_every_line_and_broken_base64_is_not_passed_on() {
    let memo = "From: Ann\nTo: Bob\nTotal: 5\nPlease pay.\n";
    assert_eq!(document(memo).text, memo);
    let read = document(mail("mixed", &[("a/b", b"abcdef")]).replace("YWJj", "YWJj*"));
    assert!(!read.text.contains("YWJj") && read.unread[0].code == Fault::Damaged, "{read:?}");
}

/// Promise D1.
#[test]
fn limits_hold_and_nothing_that_a_document_names_is_opened() {
    use office::tests::{docx, odt, zip};

    let nested = "From: a@a.example\nContent-Type: message/rfc822\n\n".repeat(100) + "the end";
    assert_eq!(document(nested).unread[0].code, Fault::TooLarge);
    assert_eq!(fault("<div>".repeat(100_000)), Some(Fault::TooLarge));
    assert_eq!(fault(docx(&"<w:p>".repeat(1000), "")), Some(Fault::TooLarge));
    assert_eq!(fault(zip(&[("inner.zip", "PK")])), Some(Fault::Unsupported));
    let cell = "<table-cell number-columns-repeated='2000000000'><p>a</p></table-cell>";
    assert_eq!(
        fault(odt(&format!("<table><table-row>{cell}</table-row></table>"))),
        Some(Fault::TooLong)
    );

    let (swollen, mut reading) = (docx(&" ".repeat(6000), ""), Reading::new(REQUEST));
    reading.room = 10_000;
    assert_eq!(detect::read(&swollen, &mut reading), Ok(Kind::Docx));
    assert_eq!(detect::read(&swollen, &mut reading), Err(Fault::TooLarge));

    let url = concat!("file://", env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let page = format!("<p>yes<iframe src='{url}'></iframe><object data='{url}'></object>");
    assert_eq!(document(page).text, "yes\n");
    let entity =
        format!("<!DOCTYPE a [<!ENTITY e SYSTEM '{url}'>]><a><body><text>&e;</text></body></a>");
    assert_eq!(fault(zip(&[("content.xml", &entity)])), Some(Fault::Damaged));
}
