//! Whether a zip is an archive, or a document that is stored as one.

use super::{Format, foreign};
use crate::archive::zip;

/// What an OpenDocument file has at its top, where it lacks the parts that say what it is.
const OPEN_DOCUMENT_PARTS: [&str; 4] = ["content.xml", "styles.xml", "meta.xml", "settings.xml"];

pub(super) fn format(bytes: &[u8]) -> Format {
    // The reader of archives says what is wrong with it.
    let Ok(directory) = zip::directory(bytes) else { return Format::Archive };
    let plain = |name: &[u8]| {
        String::from_utf8_lossy(name).replace('\\', "/").trim_start_matches('/').to_lowercase()
    };
    let names = Vec::from_iter(directory.file_names_raw().map(plain));
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let is_part = |name: &String| name.contains('/') || OPEN_DOCUMENT_PARTS.contains(&&**name);
    let is_open_document = (has("content.xml") || has("encrypted-package"))
        && (has("mimetype") || has("meta-inf/manifest.xml") || names.iter().all(is_part));
    if let Some(format) = foreign::in_zip(bytes, has) {
        Format::Foreign(format)
    } else if is_open_document || has("_rels/.rels") || has("[content_types].xml") {
        Format::Office
    } else {
        Format::Archive
    }
}
