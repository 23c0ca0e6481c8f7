//! What stands behind a result, and what of it a person should look at.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use config::Evidence;
use document::Document;
use evidence::{Failure, Place};
use ipc::job::{Done, Notes};
use ipc::pixels::Verdict;
use ipc::review::{Doubt, Reason};
use serde_json::Value;

use crate::job::Job;
use crate::read::Source;
use crate::{Capability, Content};

const UNCONFIRMED: &str = "OCR could not confirm it in the page's pixels";

/// What a result was taken from.
#[derive(Clone, Copy)]
pub(crate) struct Basis<'a> {
    pub(crate) document: &'a Document,
    pub(crate) wants_evidence: bool,
    /// The file, if its pages are to be looked at or shown.
    pub(crate) source: Option<Source<'a>>,
}

/// A value's JSON pointer, and its place if the document has it.
pub(crate) type Finding<'d> = (String, Option<Place<'d>>);

impl Capability {
    pub(crate) fn wants_evidence(&self, content: &Content) -> bool {
        match self.config.evidence {
            Evidence::Never => false,
            Evidence::InFiles => matches!(content, Content::Bytes(_)),
            Evidence::Always => true,
        }
    }

    /// The result, with each handle's text in its place.
    fn revealed<'d>(&self, done: &'d Done) -> Cow<'d, Value> {
        if done.hidden.is_empty() {
            return Cow::Borrowed(&done.result);
        }
        let texts = HashMap::<_, _>::from_iter(
            done.hidden.iter().map(|(handle, text)| (handle.as_str(), text.raw())),
        );
        Cow::Owned(
            self.result_schema.reveal(done.result.clone(), |handle| texts.get(handle).copied()),
        )
    }

    fn failed_checks(&self, result: &Value) -> impl Iterator<Item = Doubt> {
        self.rules.iter().zip(1..).flat_map(|(rule, number)| {
            rule.failures(result).into_iter().map(move |Failure { field, sides }| Doubt {
                field,
                reason: Reason::CheckFailed,
                check: Some(number),
                cause: sides,
            })
        })
    }
}

impl Job<'_> {
    /// Adds `evidence` and `review`. A stored result gets them anew, since the rules, the pixels and
    /// the places are no part of its key.
    pub(crate) fn review(&self, done: Done, basis: Basis) -> Done {
        let (capability, document) = (self.capability, basis.document);
        let result = capability.revealed(&done);
        let (mut doubts, mut evidence, mut exhibits) = (Vec::new(), None, None);
        if basis.wants_evidence {
            let values = capability.result_schema.copied(&result);
            let places = evidence::locate(document, &values);
            let findings =
                Vec::from_iter(values.into_iter().map(|value| value.pointer).zip(places));
            doubts = self.doubts(&findings, basis.source);
            let located = findings
                .iter()
                .filter_map(|(pointer, place)| Some((pointer.clone(), place.as_ref()?.location())));
            evidence = Some(located.collect());
            if capability.config.shows_places {
                exhibits = Some(Arc::new(crate::exhibits::of(&findings, basis)));
            }
        }
        doubts.extend(capability.failed_checks(&result));
        doubts.extend(done.notes.review.iter().cloned());
        doubts.extend((!document.unread.is_empty()).then(|| Reason::PartlyRead.into()));
        Done { notes: Notes { evidence, review: doubts, ..done.notes }, exhibits, ..done }
    }

    fn doubts(&self, findings: &[Finding], source: Option<Source>) -> Vec<Doubt> {
        let source = source.filter(Source::has_ocr);
        let claims = findings.iter().map(|(_, place)| match (place, source) {
            (Some(place), Some(_)) => place.claims(),
            _ => Vec::new(),
        });
        let claims = Vec::from_iter(claims);
        let verdicts = source.map(|source| source.look(&claims.concat(), self.memory));
        let mut verdicts = verdicts.into_iter().flatten();
        let doubt = |((pointer, place), claims): (&Finding, &Vec<_>)| {
            let seen = Vec::from_iter(verdicts.by_ref().take(claims.len()));
            let Some(place) = place else { return Some(Reason::NotFound.about(pointer)) };
            if seen.contains(&Verdict::Different) {
                return Some(Reason::DiffersFromPage.about(pointer));
            }
            let cause =
                place.doubt().or(seen.contains(&Verdict::Unclear).then_some(UNCONFIRMED))?;
            Some(Doubt { cause: Some(cause.into()), ..Reason::Uncertain.about(pointer) })
        };
        findings.iter().zip(&claims).filter_map(doubt).collect()
    }
}
