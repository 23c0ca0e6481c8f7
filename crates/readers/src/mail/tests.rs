use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use document::{Fault, Unread};

use super::mailbox::Messages;
use crate::office;
use crate::pictures::tests::{gradient, recognised, with_widths};
use crate::tests::{document, fault};

/// With these types and contents, in base64.
pub(super) fn mail(kind: &str, parts: &[(&str, &[u8])]) -> String {
    let part = |(kind, bytes): &(&str, &[u8])| {
        let content = BASE64_STANDARD.encode(bytes);
        format!("--b\nContent-Type: {kind}\nContent-Transfer-Encoding: base64\n\n{content}\n")
    };
    let parts = String::from_iter(parts.iter().map(part));
    format!("From: a@a.example\nContent-Type: multipart/{kind}; boundary=b\n\n{parts}--b--\n")
}

pub(super) fn picture(width: u32, height: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::GrayImage::new(width, height).write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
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
    let memo = "From: Ann\nTo: Bob\nReceived: 5\nPlease pay.\n";
    assert_eq!(document(memo).text, memo);
    let read = document(mail("mixed", &[("a/b", b"abcdef")]).replace("YWJj", "YWJj*"));
    assert!(!read.text.contains("YWJj") && read.unread[0].code == Fault::Damaged, "{read:?}");
}

#[test]
fn a_stray_line_in_the_head_gets_nothing_past_the_reader() {
    let parts: [(_, &[u8]); 2] =
        [("text/html", b"<p>yes<p hidden>no"), ("a/b; name=c", b"Total 9")];
    let padding = "X-Padding: a\n".repeat(5000);
    for start in ["stray\n", "Received: by x\nnot a field\n", "\u{feff}\n\n", &padding] {
        let read = document(start.to_owned() + &mail("mixed", &parts));
        assert_eq!(
            read.text, "From: a@a.example\n\nyes\n\n[attachment 1] c\nTotal 9",
            "{start:.20}"
        );
    }
}

#[test]
fn the_plain_part_is_read_only_beside_html_without_words() {
    let with = |html: &[u8]| {
        document(mail("alternative", &[("text/plain", b"Total 12"), ("text/html", html)]))
    };
    assert!(with(b"<img src=cid:a>").text.ends_with("\n\n[plain text] Total 12\n"));
    let read = with(b"<p>Total 90");
    assert_eq!((&*read.text, read.hidden_chars), ("From: a@a.example\n\nTotal 90\n", 2));
}

#[test]
fn flowed_lines_are_joined() {
    for (parameters, body, shown) in [
        (
            "format=flowed; DelSp=Yes",
            "DE89 \n3704 is  \ndue\n From here",
            "DE893704 is due\nFrom here",
        ),
        ("format=Flowed", "> a \n> b \n>> c\nd \n-- \nAnn", "> a b \n>> c\nd \n-- \nAnn"),
        ("format=fixed", "a \nb", "a \nb"),
    ] {
        let read = document(format!(
            "From: a@a.example\nContent-Type: text/plain; {parameters}\n\n{body}"
        ));
        assert_eq!(read.text, format!("From: a@a.example\n\n{shown}\n"));
    }
}

#[test]
fn what_a_signature_encloses_is_read_and_an_envelope_is_encrypted() {
    let smime = |kind: u8| {
        let (first, second) = ("Content-Type: text/html\n\n", "<p>yes<p hidden>no");
        let octets = |text: &str| [&[4, text.len() as u8], text.as_bytes()].concat();
        let oid = |last| [6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 7, last];
        // As Outlook streams it: no length is given, and the content comes in pieces.
        let start =
            [&b"\x30\x80"[..], &oid(kind), b"\xa0\x80\x30\x80\x02\x01\x01\x31\0\x30\x80", &oid(1)];
        let signed = [&b"\xa0\x80\x24\x80"[..], &octets(first), &octets(second), &[0; 4]].concat();
        let content = if kind == 2 { signed } else { b"\x80\x02ab".into() };
        let bytes = [&start.concat(), &content, &b"\0\0\x31\0\0\0\0\0\0\0"[..]].concat();
        let head = "Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64";
        format!("From: a@a.example\n{head}\n\n{}\n", BASE64_STANDARD.encode(bytes))
    };
    assert_eq!(document(smime(2)).text, "From: a@a.example\n\nyes\n");
    assert_eq!(fault(smime(3)), Some(Fault::Encrypted));
}

#[test]
fn a_mailbox_is_cut_only_where_a_message_starts() {
    let count = |text: &str| Messages::new(text.as_bytes(), 999).count();
    let message =
        "From a@a.example Tue Mar  3 10:00:00 2026\nFrom: a@a.example\nMessage-ID: <a>\n\n";
    for line in ["From Mon to Fri 09:00 we are open.\nNote: yes", "From 2026 on, at 09:00\nwe open"]
    {
        assert_eq!(count(&format!("{message}{line}\n")), 1, "{line}");
    }
    for line in
        ["From - Tue Mar  3 10:00:00 2026", "From 1@x Tue Mar 03 10:00:00 +0000 2026", "From \r"]
    {
        assert_eq!(count(&format!("{message}{line}\nSubject: b\n")), 2, "{line}");
    }
    assert_eq!(count(&format!("From my desk\n\n{message}")), 1);
    assert!(
        document(format!("{message}>From here\n>>From there"))
            .text
            .ends_with("\nFrom here\n>From there\n")
    );
    let memo = "From my desk\nTo: Bob\nDate: today\n";
    assert_eq!(document(memo).text, memo);
}

#[test]
fn the_last_alternative_is_shown_also_if_it_has_parts() {
    let inner =
        "Content-Type: multipart/mixed; boundary=c\n\n--c\nContent-Type: text/html\n\nyes\n--c--";
    let parts = format!("--b\nContent-Type: text/html\n\nno\n--b\n{inner}\n--b--\n");
    let read = document(mail("alternative", &[]).replace("--b--\n", &parts));
    assert_eq!((&*read.text, read.hidden_chars), ("From: a@a.example\n\nyes\n", 2));
}

#[test]
fn a_small_picture_in_the_body_is_no_attachment_but_keeps_its_number() {
    let with = |fields: &str, picture: &[u8]| {
        let kind = format!("image/png\n{fields}");
        let page = ("text/html", &b"<p>body<img src='cid:logo'>"[..]);
        document(mail("mixed", &[page, (&kind, picture), ("a/b", b"Total 9")]))
    };
    let attached = "Content-Disposition: attachment\nContent-ID: ";
    for fields in ["Content-Disposition: inline", "Content-ID: <a>", &format!("{attached}<logo>")] {
        let read = with(fields, &picture(600, 200));
        assert_eq!(read.text, "From: a@a.example\n\nbody\n\n[attachment 2]\nTotal 9");
        assert_eq!((read.pictures_left_out, read.unread), (1, vec![]));
        assert_eq!(with(fields, &picture(600, 201)).unread[0].code, Fault::NeedsVision);
    }
    assert_eq!(with(&format!("{attached}<a>"), &picture(9, 9)).unread[0].code, Fault::NeedsVision);
}

/// Promise D2.
#[test]
fn a_picture_in_the_body_is_as_large_as_the_html_makes_it() {
    let with = |page: &str, fields: &str, picture: &[u8]| {
        let (page, kind) = (page.replace("img", "img src='cid:a'"), format!("image/png\n{fields}"));
        mail("related", &[("text/html", page.as_bytes()), (&kind, picture)])
    };
    let hidden_letters = |page| recognised(with(page, "Content-ID: <a>", &gradient()).as_bytes());
    for (page, hidden) in [
        ("<img>", 2),
        ("<img width=10>", 26),
        ("<img style='max-height:10px'>", 26),
        ("<div style='width:10px'><img style='width:100%'></div>", 26),
        ("<img width=10><img hidden>", 26),
        ("<img width=10><img>", 2),
        ("<div hidden><img></div>", 50),
        ("<img style='opacity:0'>", 50),
    ] {
        assert_eq!(hidden_letters(page).1.hidden_chars, hidden, "{page}");
    }
    let is_attachment = |page, fields| {
        !document(with(&format!("<p>body{page}"), fields, &picture(900, 900))).unread.is_empty()
    };
    assert!(is_attachment("<img width=300>", "Content-ID: <a>"));
    assert!(!is_attachment("<img width=30>", "Content-ID: <a>"));
    assert!(!is_attachment("<img hidden>", "Content-ID: <a>"));
    assert!(is_attachment("<img hidden>", "Content-ID: <a>\nContent-Disposition: attachment"));
    assert!(is_attachment("<a href='cid:a'><img width=30></a>", "Content-ID: <a>"));
}

#[test]
fn the_bodys_pictures_stand_where_it_shows_them() {
    let page = b"<p>Pay <img src='cid:b'> and not <img src='CID:a'> or <img src='cid:c'> Bye";
    let kind = |id| format!("image/png\nContent-ID: <{id}>");
    let parts = [
        ('a', picture(20, 20)),
        ('b', picture(30, 30)),
        ('c', picture(900, 900)),
        ('d', picture(40, 40)),
    ];
    let parts = parts.map(|(id, file)| (kind(id), file));
    let parts = parts.iter().map(|(kind, file)| (&**kind, &file[..]));
    let mail =
        mail("related", &Vec::from_iter([("text/html", &page[..])].into_iter().chain(parts)));
    let expected = "Pay 30 and not 20 or [see attachment 3] Bye [picture] 40 [attachment 3] 900";
    assert!(with_widths(mail.as_bytes()).ends_with(expected), "{}", with_widths(mail.as_bytes()));
}

#[test]
fn a_body_that_is_only_a_picture_still_gives_way_to_the_plain_part() {
    let (page, photo) = (b"<a href='https://a.example'><img src='cid:a'></a>", picture(900, 900));
    let parts: [(_, &[u8]); 3] =
        [("text/plain", b"Total 9"), ("text/html", page), ("image/png\nContent-ID: <a>", &photo)];
    assert!(document(mail("alternative", &parts)).text.contains("[plain text] Total 9"));
}

#[test]
fn calendars_cards_reports_and_signatures_leave_a_mail_whole() {
    let oid = |last| [6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 7, last];
    let fields = b"\xa0\x16\x30\x14\x02\x01\x01\x31\0\x30\x0b";
    let signature = [&b"\x30\x23"[..], &oid(2), fields, &oid(1), b"\x31\0"].concat();
    let read = document(mail(
        "mixed",
        &[
            ("text/calendar; method=REQUEST", b"BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n"),
            ("text/x-vcard", b"BEGIN:VCARD\r\nFN:Caf\xe9\r\nEND:VCARD\r\n"),
            ("message/delivery-status", b"Date: 3 Mar\nMessage-ID: <a>\nStatus: 5.1.1\n"),
            ("application/octet-stream; name=smime.p7s", &signature),
            ("application/pgp-signature", b"\x89\0\0\0"),
            ("a/b", b"Total 9"),
        ],
    ));
    let shown = ["VCALENDAR", "Café", "5.1.1", "[attachment 5]\nTotal 9"];
    assert!(
        shown.iter().all(|part| read.text.contains(part)) && read.unread.is_empty(),
        "{read:?}"
    );
}
