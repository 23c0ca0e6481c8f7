use std::io::{Cursor, Write};

use document::{Fault, Kind, Unread};
use encoding_rs::GBK;
use flate2::Compression;
use flate2::write::GzEncoder;
use memchr::memmem;
use tar::{EntryType, Header};
use zip::unstable::write::FileOptionsExt;
use zip::write::{SimpleFileOptions, ZipWriter};
use zip::{AesMode, CompressionMethod};

use super::folder::members_within;
use super::{MAX_DEPTH, MAX_ENTRIES, MAX_HELD, is_archive, members};
use crate::detect;
use crate::office::tests::{docx, odt, paragraph};
use crate::reading::Reading;
use crate::tests::{REQUEST, document, fault, mutations, unlocked};

const BINARY: &[u8] = b"\0\x01\xff\0\0\0";
/// In an entry of a zip's directory.
const SIZE_AT: usize = 24;
const OFFSET_AT: usize = 42;

type Wrap = fn(&[u8]) -> Vec<u8>;
type Files<'a> = &'a [(&'a str, &'a [u8])];

fn zip_with(files: Files, options: zip::write::FileOptions<()>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip(files: Files) -> Vec<u8> {
    zip_with(files, SimpleFileOptions::default())
}

fn stored(files: Files) -> Vec<u8> {
    zip_with(files, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
}

/// Sets a field in every entry of the directory.
fn stating(mut zip: Vec<u8>, field: usize, value: u32) -> Vec<u8> {
    for entry in Vec::from_iter(memmem::find_iter(&zip, b"PK\x01\x02")) {
        zip[entry + field..][..4].copy_from_slice(&value.to_le_bytes());
    }
    zip
}

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    for at in Vec::from_iter(memmem::find_iter(&bytes, old)) {
        bytes[at..][..new.len()].copy_from_slice(new);
    }
    bytes
}

fn tar(files: Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = Header::new_gnu();
        header.set_size(content.len() as u64);
        if *name == "link" {
            header.set_entry_type(EntryType::Symlink);
        }
        tar.append_data(&mut header, name, *content).unwrap();
    }
    tar.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn all_kinds(files: Files) -> [Vec<u8>; 3] {
    [zip(files), tar(files), gzip(&tar(files))]
}

fn with_room(bytes: &[u8], room: u64) -> Result<Kind, Fault> {
    let mut reading = Reading::new(REQUEST);
    reading.room = room;
    detect::read(bytes, &mut reading)
}

#[test]
fn members_are_attachments_and_what_systems_add_is_passed_over() {
    let long = "long/".repeat(30) + "b.docx";
    let files: Files = &[
        ("in/", b""),
        ("in/Mu\u{308}ller.txt", b"Total 120.00\n"),
        ("__MACOSX/in/a", BINARY),
        ("in/._a.txt", BINARY),
        (".DS_Store", BINARY),
        ("in/Thumbs.db", BINARY),
        ("empty", b""),
        (&long, &docx(&paragraph("", "Due"), "")),
    ];
    for archive in all_kinds(files) {
        let read = document(&archive);
        let text = format!(
            "[attachment 1] in/Müller.txt\nTotal 120.00\n\n[attachment 2] empty\n\n[attachment 3] {long}\nDue\n"
        );
        assert_eq!((read.kind, &read.text, &read.unread[..]), (Kind::Archive, &text, &[][..]));
        assert_eq!(read.place_at(text.find("Due").unwrap()), (vec![3], 1));
    }
}

#[test]
fn links_are_passed_over_and_names_are_decoded() {
    let mut streamed = ZipWriter::new_stream(Vec::new());
    streamed.add_symlink("link", "/etc/passwd", SimpleFileOptions::default()).unwrap();
    streamed.start_file("in\\M?ller", SimpleFileOptions::default()).unwrap();
    streamed.write_all(b"a").unwrap();
    let from_dos = replaced(streamed.finish().unwrap().into_inner(), b"M?ller", b"M\x81ller");
    assert_eq!(document(from_dos).text, "[attachment 1] in/Müller\na");

    let chinese =
        replaced(zip(&[("????????????", b"a")]), b"????????????", &GBK.encode("审计文件检索").0);
    assert_eq!(document(chinese).text, "[attachment 1] 审计文件检索\na");

    let mut pax = tar::Builder::new(Vec::new());
    pax.append_pax_extensions([("path", "Größe".as_bytes())]).unwrap();
    pax.get_mut().extend(tar(&[("short", b"a"), ("link", b"")]));
    assert_eq!(document(pax.into_inner().unwrap()).text, "[attachment 1] Größe\na");
}

#[test]
fn a_lone_gzip_file_reads_as_the_file_in_it() {
    let read = document([gzip(b"<p>yes</p>"), gzip(b"<p hidden>no</p>"), vec![0; 9]].concat());
    assert_eq!((read.kind, &*read.text), (Kind::Html, "yes\n"));
    let whole = gzip(b"Total 120.00");
    assert_eq!(fault(&whole[..whole.len() - 9]), Some(Fault::Damaged));
}

#[test]
fn what_cannot_be_read_is_named_and_fails_the_whole_if_it_is_all() {
    for archive in all_kinds(&[("a", BINARY), ("b", b"yes")]) {
        let missing = Unread { attachment: vec![1], page: None, code: Fault::Unsupported };
        assert_eq!(document(archive).unread, [missing]);
    }
    for archive in all_kinds(&[("empty", b""), ("a", b"%PDF-"), ("b", BINARY)]) {
        assert_eq!(fault(archive), Some(Fault::Damaged));
    }
    assert_eq!(document(zip(&[])).text, "");

    let cut = document(&tar(&[("a", b"yes"), ("b", b"lost")])[..1100]);
    let twice = document(replaced(stored(&[("one", b"lost"), ("two", b"yes")]), b"two", b"one"));
    for read in [cut, twice] {
        assert!(read.text.ends_with("yes"), "{read:?}");
        assert_eq!(read.unread, [Unread { attachment: vec![], page: None, code: Fault::Damaged }]);
    }
}

#[test]
fn a_changed_byte_is_never_read() {
    let files: Files = &[("a", b"Total 120.00")];
    let mut plain = GzEncoder::new(Vec::new(), Compression::none());
    plain.write_all(&tar(files)).unwrap();
    for archive in [stored(files), plain.finish().unwrap()] {
        assert_eq!(fault(replaced(archive, b"120.00", b"980.00")), Some(Fault::Damaged));
    }
}

#[test]
fn oversized_and_overlapping_members_are_refused() {
    let filled = [b'a'; 5000];
    let files: Files = &[("a", &filled), ("b", &filled)];
    for archive in [zip(files), gzip(&tar(files)), gzip(&[b'a'; 10_000])] {
        assert_eq!(with_room(&archive, 9999), Err(Fault::TooLarge));
        assert!(with_room(&archive, 20_000).is_ok());
    }
    assert_eq!(fault(stating(zip(files), SIZE_AT, MAX_HELD as u32 + 1)), Some(Fault::TooLarge));
    assert_eq!(fault(stating(zip(files), SIZE_AT, 10)), Some(Fault::Damaged));
    assert_eq!(fault(stating(zip(files), OFFSET_AT, 0)), Some(Fault::Damaged));

    let inner = stating(zip(&files[..1]), SIZE_AT, MAX_HELD as u32);
    assert_eq!(fault(&inner), Some(Fault::Damaged));
    assert_eq!(fault(zip(&[("inner", &inner)])), Some(Fault::TooLarge));

    let mut name = Header::new_gnu();
    name.set_entry_type(EntryType::GNULongName);
    name.set_size(1 << 40);
    name.set_cksum();
    assert_eq!(fault(name.as_bytes()), Some(Fault::TooLarge));
}

#[test]
fn many_members_and_deep_nesting_are_refused() {
    let names = Vec::from_iter((0..=MAX_ENTRIES / 2).map(|number| format!("{number}/")));
    let half = stored(&Vec::from_iter(names.iter().map(|name| (&**name, &b""[..]))));
    let both = document(stored(&[("a", &half), ("b", &half)]));
    assert_eq!(both.unread, [Unread { attachment: vec![2], page: None, code: Fault::TooLarge }]);
    assert_eq!(fault(tar(&[("link", b"")])[..512].repeat(MAX_ENTRIES + 1)), Some(Fault::TooLarge));
    assert_eq!(fault(b"PK\x03\x04PK\x01\x02".repeat(100_001)), Some(Fault::TooLarge));

    let wrappers: [Wrap; 3] = [gzip, |inner| zip(&[("a", inner)]), |inner| tar(&[("a", inner)])];
    for wrap in wrappers {
        let deepest = (0..MAX_DEPTH).fold(b"yes".to_vec(), |inner, _| wrap(&inner));
        assert!(document(&deepest).text.ends_with("yes"));
        assert_eq!(fault(wrap(&deepest)), Some(Fault::TooLarge));
    }
}

#[test]
fn a_zip_opens_with_any_of_the_passwords() {
    let (files, plain): (Files, _) = (&[("a", b"yes"), ("b", b"")], SimpleFileOptions::default());
    // Some of so many pass ZipCrypto's check.
    let wrong = Vec::from_iter((0..1000).map(|number| number.to_string()));
    let wrong = Vec::from_iter(wrong.iter().map(String::as_str));
    for (options, wrong) in [
        (plain.with_deprecated_encryption("süß".as_bytes()).unwrap(), &wrong[..]),
        (plain.with_deprecated_encryption(b"s\x81\xe1").unwrap(), &wrong[..1]),
        (plain.with_aes_encryption(AesMode::Aes256, "süß"), &wrong[..1]),
    ] {
        let locked = zip_with(files, options);
        assert_eq!(unlocked(&locked, wrong).err(), Some(Fault::Encrypted));
        let read = unlocked(&locked, &[wrong, &["süß"]].concat()).unwrap();
        assert_eq!(read.text, "[attachment 1] a\nyes\n\n[attachment 2] b\n");
    }
}

#[test]
fn an_archive_that_stands_for_a_folder_gives_its_files() {
    for archive in all_kinds(&[("a", b"12345"), ("._a", b"1"), ("in/b", b"1234")]) {
        assert!(is_archive(&archive));
        let mut found = Vec::new();
        let whole = members(&archive, 4, &[], |name, content| {
            found.push((name.to_owned(), content));
            Ok(())
        });
        assert_eq!(whole.unwrap(), Ok(()));
        assert_eq!(
            found,
            [("a".into(), Err(Fault::TooLarge)), ("in/b".into(), Ok(b"1234".into()))]
        );
    }
    let swollen = stating(zip(&[("a", b"1"), ("b", b"2")]), SIZE_AT, 300 << 20);
    assert_eq!(members(&swollen, u64::MAX, &[], |_, _| Ok(())).unwrap(), Err(Fault::TooLarge));
    assert!(is_archive(&zip(&[("content.xml", b"<a/>"), ("invoice.pdf", b"")])));
    for other in [docx("", ""), odt(""), gzip(b"text"), b"text".into()] {
        assert!(!is_archive(&other));
    }
}

#[test]
fn the_packed_files_of_a_folder_share_one_allowance() {
    let text = " ".repeat(40_000);
    let plain: Files = &[("a", text.as_bytes())];
    let nested = zip(&[("a", &zip(plain))]);
    let mut streamed = ZipWriter::new_stream(Vec::new());
    for (name, content) in
        [("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &text)]
    {
        streamed.start_file(name, SimpleFileOptions::default()).unwrap();
        streamed.write_all(content.as_bytes()).unwrap();
    }
    let streamed = streamed.finish().unwrap().into_inner();
    assert!(!is_archive(&streamed));
    for packed in
        [streamed, zip(plain), nested, gzip(text.as_bytes()), gzip(&tar(plain)), docx(&text, "")]
    {
        let archive = zip(&[("1", &packed), ("2", &packed), ("3", &packed), ("note", b"read")]);
        let mut faults = Vec::new();
        let whole = members_within(&archive, (100_000, u64::MAX), &[], |_, content| {
            faults.push(content.err());
            Ok(())
        });
        assert_eq!(whole.unwrap(), Ok(()));
        assert_eq!(faults, [None, None, Some(Fault::TooLarge), None]);
    }
}

#[test]
fn damage_never_panics() {
    for archive in all_kinds(&[(&"a".repeat(120), b"one"), ("b", &gzip(b"two"))]) {
        mutations(&archive).for_each(|damaged| drop(unlocked(&damaged, &[])));
    }
}

#[test]
fn an_archive_on_a_page_that_is_left_out_is_no_fault() {
    for archive in all_kinds(&[("a.txt", b"Total 120.00")]) {
        let mut request = REQUEST;
        request.pages = Some("2".parse().unwrap());
        assert_eq!(detect::read(&archive, &mut Reading::new(request)), Ok(Kind::Archive));
    }
}
