//! What the review page shows of a document: each value's line, and pictures that a box makes.

use std::time::Duration;

use base64::Engine as _;
use document::Document;
use ipc::pixels::{Area, Crop};
use ipc::reader::Task;
use ipc::review::{Exhibit, Exhibits};

use crate::BASE64;
use crate::boxes::Errand;
use crate::read::Source;
use crate::review::{Basis, Finding};

/// Of one document. Further values are shown by their lines alone.
const MOST_CROPS: usize = 200;
/// What a person gets to search for a value that was not found: pages, or else characters.
const PAGES_TO_SEARCH: usize = 2;
const TEXT_TO_SEARCH: usize = 3000;
/// In bytes of JSON.
const OUTPUT_FOR_A_CROP: u64 = 512 << 10;
/// Beside the capability's own.
const TIME: Duration = Duration::from_secs(60);

pub(crate) fn of(findings: &[Finding], Basis { document, source, .. }: Basis) -> Exhibits {
    let (mut exhibits, mut areas) = (Exhibits::default(), Vec::new());
    for (pointer, place) in findings {
        let Some(place) = place else { continue };
        let crop = place.area().and_then(|area| add_area(&mut areas, area));
        exhibits.values.insert(pointer.clone(), Exhibit { crop, line: place.excerpt() });
    }
    let (lines, lacks_value) = (areas.len(), exhibits.values.len() < findings.len());
    if lacks_value {
        areas.extend(first_pages(document));
    }
    exhibits.crops = source.and_then(|source| source.crop(areas)).unwrap_or_default();
    let pages = exhibits.crops.split_off(lines.min(exhibits.crops.len()));
    exhibits.pages = pages.into_iter().flatten().collect();
    if lacks_value && exhibits.pages.is_empty() {
        exhibits.start = document.text.chars().take(TEXT_TO_SEARCH).collect();
    }
    exhibits
}

/// Gives its index. An area on the line of the last one joins that.
fn add_area(areas: &mut Vec<Area>, area: Area) -> Option<usize> {
    let has_room = areas.len() < MOST_CROPS;
    match areas.last_mut() {
        Some(last) if last.is_level_with(&area) => last.join(&area),
        _ if has_room => areas.push(area),
        _ => return None,
    }
    Some(areas.len() - 1)
}

fn first_pages(document: &Document) -> Vec<Area> {
    let whole = |area: Area| Area { rectangle: [0.0, 0.0, 1.0, 1.0], ..area };
    let mut pages = Vec::from_iter(document.spans.frames().filter_map(Area::of).map(whole));
    pages.dedup();
    pages.truncate(PAGES_TO_SEARCH);
    pages
}

/// Whether a picture that a box has made can stand in a page.
pub fn is_sound(crop: &Crop) -> bool {
    crop.media_type().is_some() && BASE64.decode(&crop.base64).is_ok()
}

impl Source<'_> {
    /// `None` if the box gives no answer, which costs only the pictures.
    fn crop(&self, areas: Vec<Area>) -> Option<Vec<Option<Crop>>> {
        let count = Some(areas.len()).filter(|&count| count > 0)?;
        let errand = Errand {
            input: &[&Task::Crop { request: self.request.clone(), areas }.line(), self.content],
            output: OUTPUT_FOR_A_CROP * count as u64,
            more_time: TIME,
            reads_scans: false,
        };
        let line = self.boxes.run_reader(self.capability, errand, self.stop).ok()?;
        let crops: Vec<Option<Crop>> = serde_json::from_slice(&line).ok()?;
        (crops.len() == count)
            .then(|| crops.into_iter().map(|crop| crop.filter(is_sound)).collect())
    }
}
