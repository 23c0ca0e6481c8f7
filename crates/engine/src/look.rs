//! The pixel check: a fresh box draws the places of a result's digits, and OCR reads them.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::time::Duration;

use ipc::pixels::{Claim, Verdict};
use ipc::reader::{Ocr, Task};
use serde::{Deserialize, Serialize};

use crate::boxes::Errand;
use crate::memory::{Key, Recognitions};
use crate::read::Source;

/// Beside the capability's own.
const TIME: Duration = Duration::from_secs(120);
/// What one box is given. It would draw twice as many claims, and no more pages.
const CLAIMS_IN_A_BOX: usize = 2500;
const PAGES_IN_A_BOX: usize = 50;
/// Of one document.
const MOST_BOXES: usize = 40;
/// In bytes of JSON.
const OUTPUT_FOR_A_CLAIM: u64 = 16;

/// One of the lines that are stored with what OCR has found in the document.
#[derive(Serialize, Deserialize)]
struct Looked {
    claims: [u8; 32],
    verdicts: Vec<Verdict>,
}

impl Source<'_> {
    pub(crate) fn has_ocr(&self) -> bool {
        self.request.ocr != Ocr::Never
    }

    /// A verdict for each claim. Those of a box that gives no answer are unclear.
    pub(crate) fn look(&self, claims: &[Claim], stored: &dyn Recognitions) -> Vec<Verdict> {
        let (key, mut verdicts) = (LazyCell::new(|| self.key()), Vec::new());
        for _ in 0..MOST_BOXES {
            let rest = &claims[verdicts.len()..];
            if rest.is_empty() {
                break;
            }
            let mut pages = HashSet::new();
            let fitting = rest.iter().take(CLAIMS_IN_A_BOX).take_while(|Claim { area, .. }| {
                pages.insert((&area.attachment, area.page));
                pages.len() <= PAGES_IN_A_BOX
            });
            verdicts.extend(self.look_at(&rest[..fitting.count()], *key, stored));
        }
        verdicts.resize(claims.len(), Verdict::Unclear);
        verdicts
    }

    fn look_at(&self, claims: &[Claim], key: Key, stored: &dyn Recognitions) -> Vec<Verdict> {
        let Key(digest) = key.and(serde_json::to_vec(claims).expect("claims have a JSON form"));
        let lines = stored.recall_pages(key);
        let mut known = lines.lines().filter_map(|line| serde_json::from_str::<Looked>(line).ok());
        if let Some(looked) = known.find(|looked| looked.claims == digest) {
            return looked.verdicts;
        }
        let Some(verdicts) = self.look_in_a_box(claims) else {
            return vec![Verdict::Unclear; claims.len()];
        };
        let looked = Looked { claims: digest, verdicts };
        stored.keep_pages(key, &(untrusted::json::line(&looked) + "\n"));
        looked.verdicts
    }

    fn look_in_a_box(&self, claims: &[Claim]) -> Option<Vec<Verdict>> {
        let Self { boxes, capability, request, content, stop } = *self;
        let [_, model] = boxes.ocr_models().ok()?;
        let task = Task::Look {
            request: request.clone(),
            claims: claims.into(),
            recogniser: model.len() as u64,
        };
        let errand = Errand {
            input: &[&task.line(), model, content],
            output: OUTPUT_FOR_A_CLAIM * (claims.len() as u64 + 1),
            more_time: TIME,
            reads_scans: false,
        };
        let line = boxes.run_reader(capability, errand, stop).ok()?;
        serde_json::from_slice(&line).ok().filter(|said: &Vec<_>| said.len() == claims.len())
    }
}
