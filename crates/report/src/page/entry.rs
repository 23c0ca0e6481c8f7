//! One job on the review page.

use std::collections::{BTreeSet, HashMap};

use askama::Template;
use ipc::job::{Done, JobResult, Outcome};
use ipc::pixels::Crop;
use ipc::review::{Doubt, Excerpt, Exhibits, Location, Reason};
use serde_json::Value;

use crate::doubts::{field_name, pointer};

/// Of one result, beside all that are doubtful.
const MOST_VALUES: usize = 1000;
/// In characters.
const LONGEST_VALUE: usize = 2000;

#[derive(Template, Default)]
#[template(path = "entry.html")]
pub(super) struct Entry<'a> {
    id: String,
    pub(super) status: &'static str,
    pub(super) is_folded: bool,
    reasons: BTreeSet<Reason>,
    /// What is wrong with the result as a whole.
    remarks: Vec<String>,
    groups: Vec<Group<'a>>,
    left_out: usize,
    pages: &'a [Crop],
    start: String,
}

/// Values that follow each other on one line of the page, and so share a picture.
struct Group<'a> {
    crop: Option<&'a Crop>,
    values: Vec<Shown>,
}

struct Shown {
    name: String,
    /// `None` for null.
    text: Option<String>,
    doubts: Vec<String>,
    /// Such as `page 2`.
    place: String,
    line: Option<Excerpt>,
    /// Left, top, width and height on the group's picture, in its pixels.
    frame: Option<[i32; 4]>,
}

/// A stranger's text, with a sign for each character that would hide or turn other text.
fn visible(text: &str) -> String {
    let shown = |letter: char| match letter {
        '\n' | '\t' | '\u{200c}' | '\u{200d}' | '\u{fe0f}' => letter,
        '\r' | document::PAGE_BREAK => '\n',
        _ if untrusted::can_hide(letter) => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    text.chars().map(shown).collect()
}

/// Each value that has no parts, with its JSON pointer.
fn leaves<'v>(value: &'v Value, at: String, all: &mut Vec<(String, &'v Value)>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (name, field) in fields {
                leaves(field, at.clone() + &pointer(std::slice::from_ref(name)), all);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                leaves(item, format!("{at}/{index}"), all);
            }
        }
        _ => all.push((at, value)),
    }
}

fn explain(doubt: &Doubt, rules: &[String]) -> String {
    let rule = doubt.check.and_then(|number| rules.get(number.checked_sub(1)?));
    let words =
        Vec::from_iter(rule.into_iter().chain(&doubt.cause).map(|words| untrusted::line(words)));
    let words = if words.is_empty() { doubt.reason.meaning().into() } else { words.join("; ") };
    format!("{}: {words}", doubt.reason)
}

fn describe(Location { attachment, page, sheet, cell, .. }: &Location) -> String {
    let parts = [
        (!attachment.is_empty()).then(|| format!("attachment {}", document::dotted(attachment))),
        page.map(|page| format!("page {page}")),
        sheet.map(|sheet| format!("sheet {sheet}")),
        cell.map(|cell| format!("cell {cell}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// With a margin, so that the line does not cover the value.
fn frame(crop: &Crop, rectangle: [f32; 4]) -> [i32; 4] {
    const MARGIN: f32 = 3.0;
    let [left, top, right, bottom] = [0, 1, 2, 3].map(|side| {
        let (from, to) = (crop.covers[side % 2], crop.covers[side % 2 + 2]);
        (rectangle[side] - from) / (to - from) * crop.size[side % 2] as f32
    });
    [left - MARGIN, top - MARGIN, right - left + 2.0 * MARGIN, bottom - top + 2.0 * MARGIN]
        .map(|pixels| pixels.round() as i32)
}

impl<'a> Entry<'a> {
    pub(super) fn new(job: &'a JobResult, rules: &[String], has_pictures: bool) -> Self {
        let mut entry = Self { id: untrusted::line(&job.id), ..Self::default() };
        match &job.outcome {
            Outcome::Ok(done) => entry.show(done, rules, has_pictures),
            Outcome::Failed { error } => {
                entry.status = "failed";
                entry.remarks.push(format!("{}: {}", error.code, error.message));
            }
        }
        entry
    }

    fn show(&mut self, done: &'a Done, rules: &[String], has_pictures: bool) {
        self.reasons = done.notes.reasons();
        self.status = if self.reasons.is_empty() { "ok" } else { "review" };
        let mut doubts: HashMap<_, Vec<_>> = HashMap::new();
        for doubt in &done.notes.review {
            doubts.entry(doubt.field.as_deref()).or_default().push(explain(doubt, rules));
        }
        let exhibits = done.exhibits.as_deref();
        let mut values = Vec::new();
        leaves(&done.result, String::new(), &mut values);
        for (number, (pointer, value)) in values.iter().enumerate() {
            let own = doubts.remove(&Some(pointer)).unwrap_or_default();
            if number >= MOST_VALUES && own.is_empty() {
                self.left_out += 1;
                continue;
            }
            let exhibit = exhibits.and_then(|all| all.values.get(pointer));
            let crop =
                exhibits.zip(exhibit).and_then(|(all, own)| all.crops.get(own.crop?)?.as_ref());
            let crop = crop.filter(|_| has_pictures);
            let location = done.notes.evidence.as_ref().and_then(|all| all.get(pointer));
            let shown = Shown {
                name: field_name(pointer),
                text: (!value.is_null()).then(|| text_of(value)),
                doubts: own,
                place: location.map(describe).unwrap_or_default(),
                line: exhibit.map(|own| Excerpt {
                    before: visible(&own.line.before),
                    written: visible(&own.line.written),
                    after: visible(&own.line.after),
                }),
                frame: crop
                    .zip(location.and_then(|own| own.rectangle))
                    .map(|(crop, own)| frame(crop, own)),
            };
            self.add(shown, crop);
        }
        self.remarks = doubts.into_values().flatten().collect();
        self.remarks.sort();
        self.remarks.dedup();
        self.remarks.extend(done.caveat());
        if let Some(Exhibits { pages, start, .. }) = exhibits {
            (self.pages, self.start) =
                (if has_pictures { &pages[..] } else { &[] }, visible(start));
        }
    }

    fn add(&mut self, shown: Shown, crop: Option<&'a Crop>) {
        let is_shared = |group: &&mut Group| {
            group.crop.zip(crop).is_some_and(|(one, other)| std::ptr::eq(one, other))
        };
        match self.groups.last_mut().filter(is_shared) {
            Some(group) => group.values.push(shown),
            None => self.groups.push(Group { crop, values: vec![shown] }),
        }
    }
}

fn text_of(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => visible(&text[..end]) + "…",
        None => visible(&text),
    }
}
