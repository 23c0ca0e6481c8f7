//! The values that a workbook stores, seen or not, for one who takes its rows as a table.

use std::rc::Rc;

use document::Fault;
use ipc::reader::{ImageLimit, Request};
use ssfmt::DateSystem;

use super::Book;
pub(crate) use super::cells::{Stored, Value};
use super::sheet::Draft;
use crate::compound::Compound;
use crate::number_format::NumberFormat;
use crate::office::package::Package;
use crate::office::{SEALED_PACKAGE, encryption, ods, xls};
use crate::reading::Reading;

/// Only the limit on what is unpacked matters here.
const NO_TEXT: Request = Request {
    vision: false,
    images: ImageLimit::MOST,
    ocr: ipc::reader::Ocr::Never,
    page_images: false,
    is_text: false,
    wants_places: false,
    max_text: 0,
    pages: None,
};

pub(crate) struct Values {
    /// Without those that only hold a chart or macros.
    pub(crate) sheets: Vec<SheetValues>,
    /// By style.
    pub(crate) formats: Vec<Rc<NumberFormat>>,
    pub(crate) dates: DateSystem,
}

pub(crate) struct SheetValues {
    pub(crate) name: String,
    pub(crate) is_shown: bool,
    /// In the order in which they are read.
    pub(crate) cells: Vec<Stored>,
}

impl Values {
    /// Of an xls or an ods. `None` for another kind of zip archive.
    pub(crate) fn read(bytes: &[u8]) -> Result<Option<Self>, Fault> {
        let reading = &mut Reading::new(NO_TEXT);
        let (book, drafts) = if bytes.starts_with(b"PK") {
            let Ok(package) = &mut Package::open(bytes) else { return Ok(None) };
            if !ods::is_one(package, reading)? {
                return Ok(None);
            }
            package.find_locks(reading)?;
            if package.has(SEALED_PACKAGE) {
                return Err(Fault::Encrypted);
            }
            ods::drafts(package, reading)?
        } else if xls::is_bare(bytes) {
            xls::drafts(bytes, reading)?
        } else {
            let file = &mut Compound::open(bytes)?;
            encryption::decrypt_streams(file, reading)?;
            xls::drafts(&xls::stream(file, reading)?, reading)?
        };
        let Book { styles, dates } = book;
        let sheet =
            |Draft { name, is_shown, cells, .. }| SheetValues { name, is_shown, cells: cells.all };
        Ok(Some(Self {
            sheets: drafts.into_iter().map(sheet).collect(),
            formats: styles.of_cells.into_iter().map(|style| style.format).collect(),
            dates,
        }))
    }
}
