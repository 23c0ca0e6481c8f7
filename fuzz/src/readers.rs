//! What holds for every reader, and a mutator that reaches the XML inside an office file.

use std::io::{Cursor, Read, Write};

use document::{Fault, PAGE_BREAK};
use ipc::reader::{ImageLimit, Request};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MAX_TEXT: u64 = 1 << 20;

/// Reads the bytes as a file, and checks what comes of it.
pub fn read(bytes: &[u8], vision: bool) {
    let images = ImageLimit::MOST;
    let request = Request {
        vision,
        images,
        ocr: ipc::reader::Ocr::Never,
        page_images: false,
        is_text: false,
        wants_places: true,
        max_text: MAX_TEXT,
        pages: None,
    };
    let document = match readers::read(bytes, request) {
        Ok(document) => document,
        Err(fault) => return assert!(!vision || fault != Fault::NeedsVision),
    };
    assert!(document.is_sound(), "the core would refuse these spans");
    assert!(document.text.len() as u64 <= MAX_TEXT + 2);
    assert!(!document.text.contains(|c| matches!(c, '\u{e0000}'..='\u{e007f}')), "a tag is left");

    let mut covered = 0;
    for span in document.spans.iter() {
        let between = &document.text[covered..span.start];
        assert!(!between.contains(char::is_alphanumeric), "{between:?} has no place");
        let breaks = span.attachment.is_empty().then_some(span.page).flatten();
        if let Some(page) = breaks.filter(|_| between.contains(PAGE_BREAK)) {
            assert_eq!(document.text[..span.start].matches(PAGE_BREAK).count() + 1, page as usize);
        }
        covered = span.end;
    }
}

/// Changes one part of the archive in `data[..size]`, and gives the archive's new size.
pub fn mutate_part(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    match with_mutated_part(&data[..size], seed).filter(|archive| archive.len() <= max_size) {
        Some(archive) => {
            data[..archive.len()].copy_from_slice(&archive);
            archive.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn with_mutated_part(archive: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(archive)).ok()?;
    let chosen = (seed as usize).checked_rem(archive.len())?;
    let mut mutated = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let (mut part, mut bytes) = (archive.by_index(index).ok()?, Vec::new());
        part.by_ref().take(MAX_TEXT).read_to_end(&mut bytes).ok()?;
        if index == chosen {
            let (size, room) = (bytes.len(), bytes.len() + 256);
            bytes.resize(room, 0);
            let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, size, room);
            bytes.truncate(size);
        }
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        mutated.start_file(part.name().ok()?, options).ok()?;
        mutated.write_all(&bytes).ok()?;
    }
    Some(mutated.finish().ok()?.into_inner())
}
