use document::{Fault, Kind, Unread};

use super::compressed::{crc, unpack};
use super::properties::{id, kind};
use crate::compound::tests::{compound, dropped};
use crate::mail::tests::{mail, picture};
use crate::tests::{document, fault, mutations};

/// An id, a type and a value.
type Property = (u16, u16, Vec<u8>);

const RECIPIENT: &str = "/__recip_version1.0_#0000000";
const ATTACHMENT: &str = "/__attach_version1.0_#0000000";
/// 3 March 2026, at 23:30 in Greenwich.
const SENT: u64 = (1_772_580_600 + 11_644_473_600) * 10_000_000;

fn wide(id: u16, text: &str) -> Property {
    (id, kind::WIDE_TEXT, text.encode_utf16().flat_map(u16::to_le_bytes).collect())
}

fn number(id: u16, value: u32) -> Property {
    (id, kind::LONG, value.to_le_bytes().into())
}

fn binary(id: u16, bytes: impl AsRef<[u8]>) -> Property {
    (id, kind::BINARY, bytes.as_ref().into())
}

fn sent() -> Property {
    (id::SUBMIT_TIME, kind::TIME, SENT.to_le_bytes().into())
}

fn long(number: usize) -> [u8; 4] {
    (number as u32).to_le_bytes()
}

/// As compressed RTF in which nothing is repeated.
fn rtf(text: &str) -> Property {
    let packed = Vec::from_iter(text.as_bytes().chunks(8).map(|run| [&[0], run].concat())).concat();
    let header = [long(packed.len() + 12), long(text.len()), *b"LZFu", crc(&packed).to_le_bytes()];
    binary(id::RTF_BODY, [header.concat(), packed].concat())
}

/// With these properties in each folder, and these other streams.
fn msg_with(folders: &[(&str, &[Property])], others: &[(&str, &[u8])]) -> Vec<u8> {
    let mut streams = Vec::new();
    for (folder, properties) in folders {
        let header = if folder.ends_with("000D") { 24 } else { 8 };
        let mut fixed = vec![0; if folder.is_empty() { 32 } else { header }];
        for (id, kind, value) in *properties {
            if matches!(*kind, kind::LONG | kind::TIME) {
                fixed.extend([&kind.to_le_bytes()[..], &id.to_le_bytes(), &[0; 4], value].concat());
                fixed.extend(&[0; 8][value.len()..]);
            } else {
                streams.push((format!("{folder}/__substg1.0_{id:04X}{kind:04X}"), value.clone()));
            }
        }
        streams.push((format!("{folder}/__properties_version1.0"), fixed));
    }
    let streams = streams.iter().map(|(path, bytes)| (&**path, &**bytes));
    compound(&Vec::from_iter(streams.chain(others.iter().copied())))
}

fn msg(folders: &[(&str, &[Property])]) -> Vec<u8> {
    msg_with(folders, &[])
}

fn tnef(attributes: &[(u16, &[u8])]) -> Vec<u8> {
    let mut bytes = b"\x78\x9f\x3e\x22\0\0".to_vec();
    for (name, data) in attributes {
        let sum = data.iter().fold(0_u16, |sum, &byte| sum.wrapping_add(byte.into()));
        let name = name.to_le_bytes();
        bytes.extend(
            [&[1], &name[..], &[6, 0], &long(data.len()), data, &sum.to_le_bytes()].concat(),
        );
    }
    bytes
}

fn list(properties: &[Property]) -> Vec<u8> {
    let mut bytes = long(properties.len()).to_vec();
    for (id, kind, value) in properties {
        bytes.extend([kind.to_le_bytes(), id.to_le_bytes()].concat());
        if !matches!(*kind, kind::LONG | kind::TIME) {
            bytes.extend([long(1), long(value.len())].concat());
        }
        bytes.extend(value);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

fn winmail() -> Vec<u8> {
    let inner = [&[0; 16][..], &tnef(&[(0x8004, b"Inner\0"), (0x800c, b"two\0")])].concat();
    let to = [&long(1)[..], &list(&[wide(id::SMTP_ADDRESS, "b@b.example")])].concat();
    tnef(&[
        (0x9007, &long(1251)),
        (0x8004, b"\xe4\xe0\0"),
        (0x9003, &list(&[sent(), rtf(r"{\rtf1 yes{\v no}}")])),
        (0x9004, &to),
        (0x9002, &[0; 14]),
        (0x800f, b"one"),
        (0x8010, b"A~1.TXT\0"),
        (0x9005, &list(&[wide(id::FILE_NAME, "a long name.txt")])),
        (0x9002, &[0; 14]),
        (0x9005, &list(&[(id::DATA, kind::OBJECT, inner)])),
    ])
}

#[test]
fn the_head_has_internet_addresses_and_the_senders_date() {
    let read = |transport: &str| {
        let own = [
            wide(id::AUTHOR_NAME, "Depot"),
            wide(id::AUTHOR_ADDRESS, "/O=SHOP/CN=DEPOT"),
            wide(id::SENDER_NAME, "Clerk"),
            wide(id::SENDER_SMTP_ADDRESS, "c@a.example"),
            wide(id::SUBJECT, "Café\r\nFrom: x"),
            wide(id::TRANSPORT_HEAD, transport),
            sent(),
        ];
        let copy = [wide(id::ADDRESS, "d@b.example"), number(id::RECIPIENT_KIND, 2)];
        let to = [wide(id::NAME, "'Buyer'"), wide(id::SMTP_ADDRESS, "b@b.example")];
        document(msg(&[
            ("", &own),
            (&format!("{RECIPIENT}0"), &copy),
            (&format!("{RECIPIENT}1"), &to),
        ]))
    };
    let transport =
        "From: Depot <a@a.example>\r\nReply-To: r@a.example\r\nDate: 4 Mar 2026 00:30 +0100";
    assert_eq!(read(transport).kind, Kind::Mail);
    assert_eq!(
        read(transport).text,
        "From: Depot <a@a.example>\nSender: Clerk <c@a.example>\nReply-To: r@a.example\n\
        To: Buyer <b@b.example>\nCc: d@b.example\nDate: 4 Mar 2026 00:30 +0100\nSubject: Café From: x\n\n"
    );
    for transport in ["", "Date: 1 Jan 2020 00:30 +0100"] {
        assert!(read(transport).text.contains("\nDate: Tue, 3 Mar 2026 23:30:00 +0000\n"));
    }
}

/// Promise D2.
#[test]
fn one_body_is_shown_and_what_it_hides_is_left_out() {
    let plain = || wide(id::PLAIN_BODY, "yes no");
    let wrapped = r"{\rtf1\ansi\fromhtml1{\*\htmltag <p>}yes\htmlrtf added\htmlrtf0{\*\htmltag <p hidden>}no}";
    let page = || binary(id::HTML_BODY, "<p>yes<p hidden>no");
    for own in [
        &[page()][..],
        &[page(), plain(), rtf(r"{\rtf1 stale}")],
        &[rtf(wrapped), plain()],
        &[rtf(r"{\rtf1 yes{\v no}}"), plain()],
        &[rtf(r"{\rtf1\fromtext yes}"), plain()],
        &[rtf(r"{\rtf1 yes}"), binary(id::HTML_BODY, "stale"), number(id::NATIVE_BODY, 2), plain()],
    ] {
        let read = document(msg(&[("", own)]));
        assert!(
            read.text == "yes\n" && read.hidden_chars >= 2 && read.unread.is_empty(),
            "{read:?}"
        );
    }
    let blank = [binary(id::HTML_BODY, "<img src=cid:a>"), plain()];
    assert_eq!(document(msg(&[("", &blank)])).text, "[plain text] yes no\n");
    let broken = document(msg(&[("", &[binary(id::RTF_BODY, "LZ"), plain()])]));
    assert_eq!((&*broken.text, broken.unread[0].code), ("[plain text] yes no\n", Fault::Damaged));
}

#[test]
fn text_is_in_the_code_page_that_the_message_names() {
    let body = || (id::PLAIN_BODY, kind::NARROW_TEXT, b"\xe4\xe0\r\n1\0".to_vec());
    for stated in [(id::CODE_PAGE, 1251), (id::INTERNET_CODE_PAGE, 20_866), (id::LOCALE, 0x419)] {
        assert_eq!(document(msg(&[("", &[body(), number(stated.0, stated.1)])])).text, "да\n1\n");
    }
    let page = [binary(id::HTML_BODY, b"<p>\xc4\xc1"), number(id::INTERNET_CODE_PAGE, 20_866)];
    assert_eq!(document(msg(&[("", &page)])).text, "да\n");
}

#[test]
fn compressed_rtf_unpacks_as_in_the_specification() {
    let packed =
        b"\x2d\0\0\0\x2b\0\0\0LZFu\xf1\xc5\xc7\xa7\x03\0\x0a\0rcpg125B2\x0a\xf3 hel\x09\0 bw\
        \x05\xb0ld}\x0a\x80\x0f\xa0";
    assert_eq!(
        unpack(packed, &mut 99).unwrap(),
        b"{\\rtf1\\ansi\\ansicpg1252\\pard hello world}\r\n"
    );
    assert_eq!(unpack(packed, &mut 42), Err(Fault::TooLarge));
    let mut changed = packed.to_vec();
    changed[24] ^= 1;
    assert_eq!(unpack(&changed, &mut 99), Err(Fault::Damaged));
}

#[test]
fn attachments_are_files_messages_and_objects_and_a_logo_is_none() {
    let [logo, file, message, object, link] = [0, 1, 2, 3, 4].map(|at| format!("{ATTACHMENT}{at}"));
    let native = format!("{object}/__substg1.0_3701000D/\u{1}Ole10Native");
    let read = document(msg_with(
        &[
            ("", &[binary(id::HTML_BODY, "<p>body<img src='cid:logo'>")]),
            (&logo, &[wide(id::CONTENT_ID, "logo"), binary(id::DATA, picture(200, 60))]),
            (&file, &[wide(id::FILE_NAME, "a.txt"), binary(id::DATA, "one")]),
            (&message, &[number(id::ATTACH_METHOD, 5)]),
            (&format!("{message}/__substg1.0_3701000D"), &[sent(), wide(id::PLAIN_BODY, "two")]),
            (&object, &[number(id::ATTACH_METHOD, 6)]),
            (&link, &[number(id::ATTACH_METHOD, 7)]),
        ],
        &[(&native, &dropped("b", b"three"))],
    ));
    assert_eq!(
        read.text,
        "body\n\n[attachment 2] a.txt\none\n\n[attachment 3]\nDate: Tue, 3 Mar 2026 23:30:00 +0000\n\n\
        two\n\n[attachment 4]\nthree\n\n[attachment 5]\n[not read]\n"
    );
    let elsewhere = Unread { attachment: vec![5], page: None, code: Fault::Unsupported };
    assert_eq!((read.pictures_left_out, read.unread), (1, vec![elsewhere]));
    let span = read.spans.iter().find(|span| read.text[span.start..span.end] == *"two");
    assert_eq!(span.unwrap().attachment, [3]);
}

#[test]
fn a_signed_message_reads_as_what_was_signed() {
    let with = |class, bytes: &[u8]| {
        msg(&[
            ("", &[wide(id::CLASS, class)]),
            (&format!("{ATTACHMENT}0"), &[binary(id::DATA, bytes)]),
        ])
    };
    let parts: [(_, &[u8]); 2] = [("text/plain", b"yes"), ("application/pkcs7-signature", b"\0\0")];
    let read = document(with("IPM.Note.SMIME.MultipartSigned", mail("signed", &parts).as_bytes()));
    assert_eq!((&*read.text, read.unread), ("yes\n", vec![]));
    assert_eq!(fault(with("IPM.Note.SMIME", b"\x30\x80\x06")), Some(Fault::Encrypted));
    assert_eq!(document(with("IPM.Note.SMIME", b"yes")).text, "[attachment 1]\nyes");
}

#[test]
fn a_meeting_has_its_place() {
    let own = [wide(id::CLASS, "IPM.Appointment"), wide(0x8003, "Yard")];
    let names = ("/__nameid_version1.0/__substg1.0_00030102", &b"\x08\x82\0\0\x06\0\x03\0"[..]);
    assert_eq!(document(msg_with(&[("", &own)], &[names])).text, "Location: Yard\n\n");
}

#[test]
fn winmail_reads_alone_and_as_a_part() {
    let read = document(winmail());
    assert_eq!(
        read.text,
        "To: b@b.example\nDate: Tue, 3 Mar 2026 23:30:00 +0000\nSubject: да\n\nyes\n\n\
        [attachment 1] a long name.txt\none\n\n[attachment 2]\nSubject: Inner\n\ntwo\n"
    );
    assert_eq!((read.kind, read.hidden_chars, read.unread), (Kind::Mail, 2, vec![]));
    let part = document(mail("mixed", &[("application/ms-tnef", &winmail())]));
    assert!(part.text.contains("[attachment 1.1] a long name.txt\none"), "{part:?}");
    let cut = document(&winmail()[..winmail().len() - 9]);
    assert!(cut.text.contains("one") && cut.unread[0].code == Fault::Damaged, "{cut:?}");
}

#[test]
fn limits_hold() {
    let mut nested = tnef(&[]);
    for _ in 0..40 {
        let object = (id::DATA, kind::OBJECT, [&[0; 16], &nested[..]].concat());
        nested = tnef(&[(0x9002, &[]), (0x9005, &list(&[object]))]);
    }
    assert_eq!(document(nested).unread[0].code, Fault::TooLarge);
    assert_eq!(fault(tnef(&[(0x9002, &[][..]); 10_001])), Some(Fault::TooLarge));
}

#[test]
fn damage_never_panics() {
    let own = [sent(), rtf(r"{\rtf1 a}"), wide(id::TRANSPORT_HEAD, "Date: 4 Mar 2026 00:30 +0100")];
    let whole = msg(&[("", &own), (&format!("{ATTACHMENT}0"), &[binary(id::DATA, "one")])]);
    for bytes in mutations(&whole).chain(mutations(&winmail())) {
        fault(bytes);
    }
}
