//! Office Open XML (ECMA-376) and OpenDocument text.

mod art;
pub(crate) mod doc;
mod docx;
mod drawing;
pub(crate) mod encryption;
mod flow;
mod odp;
pub(crate) mod ods;
mod odt;
mod package;
pub(crate) mod ppt;
mod pptx;
pub(crate) mod rtf;
#[cfg(test)]
pub(super) mod tests;
mod theme;
mod word;
pub(crate) mod workbook;
pub(crate) mod xls;
mod xlsx;
pub(crate) mod xml;

use document::{Fault, Kind};

pub(crate) use self::art::bitmap_file;
use self::package::Package;
use self::theme::Theme;
use super::reading::Reading;

/// The part that holds an OpenDocument file which is encrypted as a whole.
const SEALED_PACKAGE: &str = "encrypted-package";

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    let mut package = Package::open(bytes)?;
    package.find_locks(reading)?;
    if package.has(SEALED_PACKAGE) {
        read_package(&mut Package::open(&package.bytes(SEALED_PACKAGE, reading)?)?, reading)
    } else {
        read_package(&mut package, reading)
    }
}

fn read_package(package: &mut Package, reading: &mut Reading) -> Result<Kind, Fault> {
    if package.is_encrypted() {
        return Err(Fault::Encrypted);
    } else if package.has("content.xml") {
        return read_open_document(package, reading);
    }
    let links = package.links("", reading)?;
    let main = links.by_type("officeDocument").filter(|part| !part.ends_with(".bin"));
    let main = main.ok_or(Fault::Unsupported)?;
    let (xml, links) = (package.xml(main, reading)?, package.links(main, reading)?);
    let root = xml::parse(&xml)?;
    package.theme = Theme::read(&links, package, reading)?;
    match root.name {
        "document" => docx::read(&root, &links, package, reading).map(|()| Kind::Docx),
        "presentation" => pptx::read(&root, &links, package, reading).map(|()| Kind::Pptx),
        "workbook" => xlsx::read(&root, &links, package, reading).map(|()| Kind::Xlsx),
        _ => Err(Fault::Unsupported),
    }
}

fn read_open_document(package: &mut Package, reading: &mut Reading) -> Result<Kind, Fault> {
    if ods::is_one(package, reading)? {
        return ods::read(package, reading).map(|()| Kind::Ods);
    }
    let content = package.xml("content.xml", reading)?;
    let shared = package.optional(Some("styles.xml"), reading)?;
    let (content, shared) = (&xml::parse(&content)?, &xml::parse(&shared)?);
    // A document in another does not say its type.
    if content.at(&["body", "spreadsheet"]).is_some() {
        return ods::read(package, reading).map(|()| Kind::Ods);
    }
    if content.at(&["body", "presentation"]).is_some() {
        return odp::read(content, shared, package, reading).map(|()| Kind::Odp);
    }
    // LibreOffice embeds its charts so in the old formats.
    if let Some(plot) = odp::plot(content) {
        return plot.write_at(None, &mut reading.out).map(|()| Kind::Odt);
    }
    odt::read(content, shared, package, reading).map(|()| Kind::Odt)
}

/// Whether the content of an embedded object is a document, and no chart, formula or drawing.
fn is_open_document(content: &xml::Node) -> bool {
    ["text", "spreadsheet", "presentation"].iter().any(|kind| content.at(&["body", kind]).is_some())
}
