//! Each sample says "Total". LibreOffice made the RC4 ones, msoffcrypto-tool the agile and the
//! standard one, pypdf the PDF, and Python's `cryptography` those of OpenDocument.

use document::Fault;
use memchr::memmem;

use super::ciphers::Hash;
use super::rc4::Key;
use super::{decrypt_streams, set};
use crate::compound::Compound;
use crate::compound::tests::compound;
use crate::detect;
use crate::reading::Reading;
use crate::tests::{REQUEST, fault, mutations, unlocked};

const PASSWORD: &str = "süß";
const AGILE: &[u8] = include_bytes!("samples/agile.docx");
const DOC: &[u8] = include_bytes!("samples/rc4.doc");
const XLS: &[u8] = include_bytes!("samples/rc4.xls");
const OPEN_DOCUMENTS: [&[u8]; 3] = [
    include_bytes!("samples/blowfish.odt"),
    include_bytes!("samples/cbc.odt"),
    include_bytes!("samples/gcm.odt"),
];

fn knowing(password: &str) -> Reading {
    let mut reading = Reading::new(REQUEST);
    reading.passwords = vec![password.into()];
    reading
}

fn decrypted(bytes: &[u8], path: &str, password: &str) -> Result<Vec<u8>, Fault> {
    let (mut file, mut reading) = (Compound::open(bytes)?, knowing(password));
    // An embedded object can be read twice.
    decrypt_streams(&mut file, &mut reading)?;
    decrypt_streams(&mut file, &mut reading)?;
    file.stream(path, &mut reading)
}

fn record(kind: u16, body: &[u8]) -> Vec<u8> {
    [&[0, 0][..], &kind.to_le_bytes(), &(body.len() as u32).to_le_bytes(), body].concat()
}

fn numbers(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}

/// A file with one object and one picture, and those two as they were.
fn presentation() -> [Vec<u8>; 3] {
    let (salt, random) = ([1; 16], [2; 16]);
    let key = Key::crypto_api(&salt, 128, PASSWORD);
    let encrypted = |block, bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        key.decrypt_block(block, &mut bytes);
        bytes
    };
    let verifier = encrypted(0, &[&random[..], &Hash::Sha1.of(&[&random])].concat());
    let header = numbers(&[0x2_0002, 0, 20, 0, 0, 0x6801, 0x8004, 128, 16]);
    let info = [&header, &salt[..], &verifier[..16], &numbers(&[20]), &verifier[16..]].concat();
    let object = record(1000, b"Total");
    let mut main = [encrypted(1, &object), record(0x2f14, &info)].concat();
    let directory = main.len();
    main.extend(record(0x1772, &numbers(&[2 << 20 | 1, 0, object.len()])));
    let user = record(0x0ff6, &numbers(&[20, 0xf3d1_c4df, main.len()]));
    main.extend(record(0x0ff5, &numbers(&[0, 0, 0, directory, 1, 3, 0, 2])));
    let picture = record(0xf01e, &[3; 40]);
    let fields = [0..8, 8..24, 24..25, 25..48].map(|field| encrypted(0, &picture[field])).concat();
    let streams =
        [("/Current User", &user[..]), ("/PowerPoint Document", &main), ("/Pictures", &fields)];
    [compound(&streams), object, picture]
}

#[test]
fn a_file_opens_with_its_password_and_no_other() {
    let others =
        [AGILE, include_bytes!("samples/standard.docx"), include_bytes!("samples/aes.pdf")];
    for file in OPEN_DOCUMENTS.into_iter().chain(others) {
        assert_eq!(unlocked(file, &["wrong"]).err(), Some(Fault::Encrypted));
        assert_eq!(unlocked(file, &["wrong", PASSWORD]).unwrap().text, "Total 120.00\n");
    }
}

#[test]
fn the_streams_of_old_formats_are_decrypted() {
    let main = decrypted(DOC, "/WordDocument", PASSWORD).unwrap();
    assert!(memmem::find(&main, &super::utf16("Total 120.00")).is_some());
    assert!(unlocked(DOC, &[PASSWORD]).unwrap().text.contains("Total 120.00"));
    let [slides, object, picture] = presentation();
    assert!(decrypted(&slides, "/PowerPoint Document", PASSWORD).unwrap().starts_with(&object));
    assert_eq!(decrypted(&slides, "/Pictures", PASSWORD), Ok(picture));
    for file in [DOC, &slides] {
        assert_eq!(fault(file), Some(Fault::Encrypted));
        assert_eq!(unlocked(file, &["wrong"]).err(), Some(Fault::Encrypted));
    }
}

#[test]
fn excels_own_password_need_not_be_given() {
    assert!(memmem::find(XLS, b"Total").is_none());
    assert_eq!(unlocked(XLS, &[]).unwrap().text, "# Sheet1\n\n| Total | 120.5 |\n");
}

#[test]
fn the_work_on_keys_is_bounded() {
    let mut reading = knowing(PASSWORD);
    let mut file = Compound::open(AGILE).unwrap();
    let info = file.stream("/EncryptionInfo", &mut reading).unwrap();
    let slow = String::from_utf8(info).unwrap().replace("spinCount=\"100", "spinCount=\"1000001");
    let streams = [("/EncryptionInfo", slow.as_bytes()), ("/EncryptedPackage", &[0; 24])];
    assert_eq!(fault(compound(&streams)), Some(Fault::TooLarge));

    reading.key_rounds = 150;
    assert!(detect::read(AGILE, &mut reading).is_ok());
    assert_eq!(detect::read(AGILE, &mut reading), Err(Fault::TooLarge));
}

#[test]
fn a_changed_byte_is_never_read() {
    let (mut file, mut reading) = (Compound::open(AGILE).unwrap(), knowing(PASSWORD));
    let info = file.stream("/EncryptionInfo", &mut reading).unwrap();
    let mut package = file.stream("/EncryptedPackage", &mut reading).unwrap();
    set(&mut package, 100, b"changed");
    let changed = compound(&[("/EncryptionInfo", &info), ("/EncryptedPackage", &package)]);
    assert_eq!(unlocked(&changed, &[PASSWORD]).err(), Some(Fault::Damaged));
}

#[test]
fn damage_never_panics() {
    let [slides, ..] = presentation();
    for file in [AGILE, DOC, XLS, &slides].into_iter().chain(OPEN_DOCUMENTS) {
        mutations(file).take(100).for_each(|damaged| drop(unlocked(&damaged, &[PASSWORD])));
    }
}
