//! The pictures of a document go through OCR, a few in each box and on every CPU.
//!
//! Each box has the capability's memory for itself, and time for each of its pictures, so the limits
//! grow with the pages. What a box has found is stored at once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use document::Fault;
use ipc::reader::{PictureId, Recognised, Task};
use ipc::supervisor::BoxEnd;
use sha2::{Digest, Sha256};

use crate::boxes::{Broken, Errand};
use crate::failure::Failed;
use crate::lock;
use crate::memory::{Key, Recognitions};
use crate::read::Source;
use crate::session::{Break, KILLED};

/// Loading the models takes a box a tenth of a page's time.
const PICTURES_IN_A_BOX: usize = 4;
/// Beside the capability's own. A full page takes about a tenth of this.
const TIME_FOR_A_PICTURE: Duration = Duration::from_secs(120);
/// In bytes of JSON.
const OUTPUT_FOR_A_PICTURE: u64 = 8 << 20;
/// What the words of a document may take as JSON, for each byte of text that it may have.
const JSON_FOR_A_BYTE: u64 = 64;
const MAX_JSON: u64 = 128 << 20;

/// How far OCR is with the documents that are being read.
#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    wanted: AtomicUsize,
}

impl Progress {
    /// For a person. `None` while no picture waits.
    pub fn describe(&self) -> Option<String> {
        let (done, wanted) = (self.done.load(Relaxed), self.wanted.load(Relaxed));
        (done < wanted).then(|| format!("OCR has read {done} of {wanted} pages and pictures"))
    }
}

/// What some pictures say.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) found: Vec<Recognised>,
    /// Why a box gave no answer for a picture, which then counts as not read.
    pub(crate) death: Option<Failed>,
}

impl Source<'_> {
    /// What each of these pictures says. `None` if that is more than the document's text may be.
    pub(crate) fn recognise(
        &self,
        wanted: Vec<PictureId>,
        stored: &dyn Recognitions,
    ) -> Result<Option<Findings>, Failed> {
        let key = self.key();
        let lines = stored.recall_pages(key);
        let known =
            lines.lines().filter_map(|line| serde_json::from_str::<Vec<Recognised>>(line).ok());
        let mut found: HashMap<_, _> = known.flatten().collect();
        let missing: Vec<PictureId> =
            wanted.iter().filter(|id| !found.contains_key(id)).cloned().collect();
        let mut room = Room {
            text: self.request.max_text,
            json: self
                .request
                .max_text
                .saturating_mul(JSON_FOR_A_BYTE)
                .clamp(OUTPUT_FOR_A_PICTURE, MAX_JSON),
        };
        let mut fits = room.takes(found.values(), lines.len());
        let mut first_death = None;
        if fits && !missing.is_empty() {
            self.in_boxes(&missing, |Findings { found: some, death }| {
                first_death = first_death.take().or(death);
                // A failure is tried again, since the next run may have more memory.
                let read = Vec::from_iter(some.iter().filter(|(_, words)| words.is_ok()));
                let line = serde_json::to_string(&read).expect("words have a JSON form") + "\n";
                stored.keep_pages(key, &line);
                fits &= room.takes(some.iter().map(|(_, words)| words), line.len());
                found.extend(some);
                fits
            })?;
        }
        Ok(fits.then(|| Findings { found: found.into_iter().collect(), death: first_death }))
    }

    /// A box that a document has taken over may say anything, so its word counts for that document alone.
    /// Another build may number the pictures otherwise.
    pub(crate) fn key(&self) -> Key {
        let setting = format!("{} {:?}", self.capability.ocr_build, self.request.ocr);
        Key(Sha256::digest(self.content).into()).and(setting)
    }

    /// Goes on while `take` says so.
    fn in_boxes(
        &self,
        pictures: &[PictureId],
        mut take: impl FnMut(Findings) -> bool,
    ) -> Result<(), Failed> {
        let (cpus, progress) = (self.boxes.cpus(), self.boxes.progress());
        let shares = pictures.chunks(pictures.len().div_ceil(cpus).min(PICTURES_IN_A_BOX));
        let (workers, shares, is_over) =
            (shares.len().min(cpus), Mutex::new(shares), AtomicBool::new(false));
        let (sender, results) = mpsc::channel();
        let (mut done, mut failure) = (0, None);
        progress.wanted.fetch_add(pictures.len(), Relaxed);
        std::thread::scope(|scope| {
            for sender in vec![sender; workers] {
                let next = || lock(&shares).next().filter(|_| !is_over.load(Relaxed));
                scope.spawn(move || {
                    std::iter::from_fn(next)
                        .try_for_each(|share| sender.send(self.in_a_box(share)).ok())
                });
            }
            for result in results {
                let count = result.as_ref().map_or(0, |some| some.found.len());
                done += count;
                progress.done.fetch_add(count, Relaxed);
                let goes_on = result.map(&mut take).unwrap_or_else(|failed| {
                    failure.get_or_insert(failed);
                    false
                });
                is_over.fetch_or(!goes_on, Relaxed);
            }
        });
        progress.wanted.fetch_sub(pictures.len() - done, Relaxed);
        failure.map_or(Ok(()), Err)
    }

    fn in_a_box(&self, pictures: &[PictureId]) -> Result<Findings, Failed> {
        let Self { boxes, capability, request, content, stop } = *self;
        let [detector, recogniser] = boxes.ocr_models()?;
        let models = [detector.len() as u64, recogniser.len() as u64];
        let task =
            Task::Recognise { request: request.clone(), pictures: pictures.into(), models }.line();
        let errand = Errand {
            input: &[&task, detector, recogniser, content],
            output: OUTPUT_FOR_A_PICTURE * pictures.len() as u64,
            more_time: TIME_FOR_A_PICTURE * pictures.len() as u32,
            reads_scans: true,
        };
        let line = match boxes.run_reader(capability, errand, stop) {
            Ok(line) => line,
            Err(end) => return self.after_death(pictures, end),
        };
        let mut said: HashMap<_, _> = serde_json::from_slice::<Vec<Recognised>>(&line)
            .unwrap_or_default()
            .into_iter()
            .collect();
        let answer = |id: &PictureId| (id.clone(), said.remove(id).unwrap_or(Err(Fault::Damaged)));
        Ok(Findings { found: pictures.iter().map(answer).collect(), death: None })
    }

    /// A picture that ends its box costs only itself.
    fn after_death(&self, pictures: &[PictureId], end: Broken) -> Result<Findings, Failed> {
        let fault = match end.reason {
            Break::Ended(BoxEnd::OutOfMemory) | Break::Output => Some(Fault::TooLarge),
            Break::Ended(BoxEnd::Exited(status)) if status != KILLED => Some(Fault::Damaged),
            _ => None,
        };
        match (fault, pictures) {
            (None, _) => Err(self.died(end)),
            (Some(fault), [only]) => Ok(Findings {
                found: vec![(only.clone(), Err(fault))],
                death: Some(self.died(end)),
            }),
            _ => {
                let mut all = Findings::default();
                for one in pictures.chunks(1) {
                    let Findings { found, death } = self.in_a_box(one)?;
                    all.found.extend(found);
                    all.death = all.death.or(death);
                }
                Ok(all)
            }
        }
    }
}

/// What is left of a document's limits, so that OCR stops once its text is too long anyway.
struct Room {
    text: u64,
    json: u64,
}

impl Room {
    fn takes<'a>(
        &mut self,
        found: impl Iterator<Item = &'a Result<document::Recognition, Fault>>,
        json: usize,
    ) -> bool {
        let words = found.flatten().flat_map(|picture| &picture.words);
        let text: usize = words.map(|word| word.text.len()).sum();
        let left = self.text.checked_sub(text as u64).zip(self.json.checked_sub(json as u64));
        (self.text, self.json) = left.unwrap_or_default();
        left.is_some()
    }
}
