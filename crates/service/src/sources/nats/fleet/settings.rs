//! What a submitter's command line says of its capability, and how far a worker follows that.

use config::units::format_size;
use config::{Capability, Config, Evidence, Kind, Ocr};
use ipc::job::{Code, JobError};
use schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::job::{digest, invalid};

/// The highest limits that a source's own question may set.
const MOST_INPUT: u64 = 64 << 20;
const MOST_PARTS: u32 = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Of `extract`: the prompt and the schema.
    pub question: Option<(String, Value)>,
    /// Of a configured capability: what [`Settings::outline_of`] gives for the submitter's.
    pub outline: Option<String>,
    /// If it is set, the worker's must be this one.
    pub model: Option<String>,
    pub evidence: bool,
    pub checks: Vec<String>,
    pub shows_places: bool,
    pub ocr: Option<Ocr>,
    pub page_images: bool,
    pub max_input: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub max_parts: Option<u32>,
}

/// Whether a source may see the replies and the document's lines, beside the result with this schema.
pub(super) fn hides_nothing(capability: &Capability, result: &Schema) -> bool {
    capability.kind == Kind::BuiltIn && !capability.is_sealed && !result.has_handles()
}

fn not_allowed(message: impl AsRef<str>) -> JobError {
    JobError::permanent(Code::CapabilityNotAllowed, message)
}

fn at_most<T: Copy + Ord>(
    wanted: Option<T>,
    most: T,
    refusal: String,
) -> Result<Option<T>, JobError> {
    if wanted.is_some_and(|wanted| wanted > most) { Err(not_allowed(refusal)) } else { Ok(wanted) }
}

impl Settings {
    /// Stands for all that a submitter's table rests on.
    pub fn outline_of(capability: &Capability) -> String {
        let Capability { prompt, result_schema, evidence, checks, .. } = capability;
        digest(json!([prompt, result_schema, evidence, checks]).to_string().as_bytes())
    }

    /// Without the limits, which decide only whether a job fails.
    pub(super) fn bearing_on_results(&self) -> Self {
        Self { max_input: None, max_output_tokens: None, max_parts: None, ..self.clone() }
    }

    /// The worker's capability `base`, as the submitter wants it.
    pub(super) fn apply(&self, base: &Capability, config: &Config) -> Result<Capability, JobError> {
        let mut own = base.clone();
        match &self.question {
            Some((prompt, schema)) if base.is_internal => {
                own.prompt = Some(prompt.clone());
                (own.schema, own.result_schema) = (Some(schema.clone()), Some(schema.clone()));
            }
            None if !base.is_internal && self.outline == Some(Self::outline_of(base)) => {}
            _ => {
                return Err(not_allowed(
                    "the workers' capability of this name has another prompt, schema or rules; give the submitter their configuration",
                ));
            }
        }
        if self.model.as_ref().is_some_and(|model| Some(model) != base.model.as_ref()) {
            return Err(not_allowed("the workers ask another model; leave --model out"));
        }
        self.limit(&mut own, config)?;
        self.read(&mut own, config)?;
        self.review(&mut own)?;
        Ok(own)
    }

    /// A configured capability's limits can only fall.
    fn limit(&self, own: &mut Capability, config: &Config) -> Result<(), JobError> {
        let (input, parts) =
            if own.is_internal { (MOST_INPUT, MOST_PARTS) } else { (own.max_input, own.max_parts) };
        let tokens = config.max_output_tokens(own);
        let refusal =
            |option: &str, most: String| format!("the workers allow {option} up to {most}");
        let input = at_most(self.max_input, input, refusal("--max-input", format_size(input)))?;
        let parts = at_most(self.max_parts, parts, refusal("--max-parts", parts.to_string()))?;
        let of_tokens = refusal("--max-output-tokens", tokens.to_string());
        let tokens = at_most(self.max_output_tokens, tokens, of_tokens)?;
        own.max_input = input.unwrap_or(own.max_input);
        own.max_parts = parts.unwrap_or(own.max_parts);
        own.max_output_tokens = tokens.map(|tokens| tokens.max(1)).or(own.max_output_tokens);
        Ok(())
    }

    fn read(&self, own: &mut Capability, config: &Config) -> Result<(), JobError> {
        let has_vision = own.model.as_ref().is_some_and(|name| config.models[name].vision);
        let can_recognise = config.has_ocr() && own.ocr != Ocr::Never;
        let weakens_review = self.ocr == Some(Ocr::Never) && can_recognise;
        if !own.is_internal && (weakens_review || self.page_images && !own.page_images) {
            return Err(not_allowed(
                "for a configured capability, set `ocr = \"never\"` and `page_images` on the workers",
            ));
        } else if self.ocr == Some(Ocr::Always) && !can_recognise {
            return Err(not_allowed(
                "the worker has no OCR for this capability; run `sandcastle ocr install` there",
            ));
        } else if self.page_images && !has_vision {
            return Err(not_allowed(
                "the workers' model takes no images; set `vision = true` there",
            ));
        }
        own.ocr = self.ocr.filter(|_| can_recognise).unwrap_or(own.ocr);
        own.page_images |= self.page_images;
        Ok(())
    }

    /// The text that an operator's program works on may hold more than the source has sent, so the
    /// source may ask nothing about it.
    fn review(&self, own: &mut Capability) -> Result<(), JobError> {
        let schema = own.compile_result().map_err(|why| invalid(format!("schema: {why}")))?;
        own.shows_places = self.shows_places && hides_nothing(own, &schema);
        if !self.evidence && self.checks.is_empty() {
            return Ok(());
        } else if own.kind != Kind::BuiltIn {
            return Err(not_allowed(
                "for a capability with a program, set `evidence` and `checks` on the workers",
            ));
        }
        own.evidence = if self.evidence { Evidence::Always } else { own.evidence };
        own.checks.extend_from_slice(&self.checks);
        own.max_bits.map_or(Ok(()), |most| own.bound(&schema, 0).within(most)).map_err(not_allowed)
    }
}
