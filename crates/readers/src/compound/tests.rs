use std::io::{Cursor, Write};
use std::path::Path;

use document::Fault;

use crate::office::tests::{docx, paragraph};
use crate::tests::{document, fault};

/// A compound file with these streams, by their paths.
pub(crate) fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (path, bytes) in streams {
        file.create_storage_all(Path::new(path).parent().unwrap()).unwrap();
        let mut stream = file.create_stream(path).unwrap();
        stream.write_all(bytes).unwrap();
        stream.flush().unwrap();
    }
    file.into_inner().into_inner()
}

/// The native stream of a file that was dropped on a page.
pub(crate) fn dropped(name: &str, bytes: &[u8]) -> Vec<u8> {
    let head = format!("\0\0\0\0\x02\0{name}\0path\0\0\0\x03\0\x02\0\0\0p\0");
    [head.as_bytes(), &(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

#[test]
fn an_object_reads_as_the_file_that_it_wraps() {
    let packaged = compound(&[("/Package", &docx(&paragraph("", "yes"), ""))]);
    assert_eq!(document(&packaged).text, "yes\n");
    assert_eq!(document(compound(&[("/\u{1}Ole10Native", &dropped("a", b"yes"))])).text, "yes");
    let twice = compound(&[("/\u{1}Ole10Native", &dropped("a", &packaged))]);
    assert_eq!(fault(twice), Some(Fault::Unsupported));
    assert_eq!(fault(compound(&[("/CONTENTS", b"no")])), Some(Fault::Unsupported));
}
