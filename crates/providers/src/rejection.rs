//! What an answer outside 2xx means.

use config::Api;
use serde_json::Value;

use crate::json::{self, words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub kind: RejectionKind,
    /// The provider's own words, as one inert line.
    pub said: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RejectionKind {
    /// A 429 that waiting cures.
    RateLimit,
    /// 503 or 529: the request was turned away.
    Overloaded,
    /// 401 or 403.
    Key,
    /// An empty account or a spend cap.
    Account,
    /// A setting of the account or of the model's table, which no job can change.
    Setting,
    /// A content filter.
    Filtered,
    /// 404.
    NoModel,
    /// 413, or more tokens than the model takes.
    TooLarge,
    /// Any other 4xx.
    Request,
    Redirect,
    /// 5xx and the rest.
    Server,
}

const ACCOUNT_CODES: &[&str] = &[
    "billing",
    "credit_balance",
    "insufficient_quota",
    "organization_on_hold",
    "spend_limit",
    "usage_limit",
];

/// Anthropic's 400s for these have no code. Only a message's start counts, because the rest may
/// quote a job's content, and an account fault pauses every job.
const ACCOUNT_OPENINGS: &[&str] =
    &["your credit balance is too low", "you have reached your specified", "your team"];

/// Gemini and xAI answer a wrong key with a 400.
const KEY_OPENINGS: &[&str] =
    &["api key not valid", "api key expired", "incorrect api key", "please pass a valid api key"];

const SETTING_CODES: &[&str] = &[
    "FAILED_PRECONDITION",
    "OperationNotSupported",
    "cmek_",
    "inference_geo",
    "organization_",
    "unsupported_country",
    "unsupported_parameter",
    "unsupported_value",
    "workspace",
];
const SETTING_OPENINGS: &[&str] = &[
    "anthropic-workspace-id",
    "anthropic-version",
    "inference_geo",
    "invalid service_tier",
    "output_config.effort",
    "this api key is not scoped",
    "this model does not support the effort",
    "this organization",
    "user location is not supported",
    "your organization",
];
const NO_MODEL_CODES: &[&str] = &["model_not_found", "invalid_model", "DeploymentNotFound"];
const NO_MODEL_OPENINGS: &[&str] = &["invalid model", "model not exist", "model not found"];

const FILTER_CODES: &[&str] = &["content_filter", "_policy", "PolicyViolation", "invalid_prompt"];

/// In a 429 of Anthropic's without `retry-after`. In doubt it is a rate limit, since waiting is free.
const CAP_WORDS: &[&str] = &["spend", "usage limit", "credit", "billing"];

const RATE_LIMIT_OPENINGS: &[&str] = &["rate limit", "too many requests", "resource exhausted"];

const SIZE_CODES: &[&str] = &["context_length", "context_size", "string_above_max_length"];

const SIZE_PHRASES: &[&str] = &[
    "context length",
    "context limit",
    "context size",
    "context window",
    "exceeds the maximum number of tokens",
    "maximum prompt length",
    "prompt is too long",
];

/// The most that is shown of a body without a message, such as a proxy's page.
const EXCERPT_BYTES: usize = 200;

pub fn rejection(api: Api, status: u16, has_retry_after: bool, body: &[u8]) -> Rejection {
    let answer = json::parse(body).unwrap_or_default();
    // Gemini puts its error into a list.
    let answer = answer.get(0).unwrap_or(&answer);
    let excerpt = String::from_utf8_lossy(&body[..body.len().min(EXCERPT_BYTES)]);
    let said = message(answer).unwrap_or(excerpt.trim());
    Rejection { kind: kind(api, status, has_retry_after, answer), said: untrusted::line(said) }
}

/// The status that an error inside a 2xx answer stands for, as gateways send them.
pub(crate) fn status_inside(answer: &Value) -> Option<u16> {
    let error = answer.get("error").or(answer["choices"][0].get("error"))?;
    let fields = [&error["code"], &error["status"], &error["type"], error, &error["message"]];
    let is_limit = |word: &str| {
        let word = word.to_lowercase().replace('_', " ");
        RATE_LIMIT_OPENINGS.iter().any(|start| word.starts_with(start))
    };
    let status = |field: &Value| match field.as_str() {
        Some(word) if word.contains("rate_limit") || is_limit(word) => Some(429),
        Some(word) if word.contains("overloaded") => Some(529),
        Some(word) => word.parse().ok(),
        None => field.as_u64()?.try_into().ok(),
    };
    fields.into_iter().filter_map(status).find(|status| (400..600).contains(status))
}

/// Ollama's `error` may be a plain string, and vLLM's fields may stand at the top.
pub(crate) fn message(answer: &Value) -> Option<&str> {
    [&answer["error"]["message"], &answer["error"], &answer["message"], &answer["detail"]]
        .into_iter()
        .find_map(words)
}

fn kind(api: Api, status: u16, has_retry_after: bool, answer: &Value) -> RejectionKind {
    let error = answer.get("error").filter(|error| error.is_object()).unwrap_or(answer);
    let (detail, inner) = (&error["details"]["error_code"], &error["innererror"]["code"]);
    let codes = [&error["type"], &error["code"], &error["status"], detail, inner];
    let coded = |parts: &[&str]| {
        codes.iter().filter_map(|code| code.as_str()).any(|code| contains_any(code, parts))
    };
    let said = message(answer).unwrap_or_default().to_lowercase();
    let opens = |openings: &[&str]| {
        openings.iter().any(|start| said.trim_start_matches(['`', '"']).starts_with(start))
    };
    // Only Anthropic's own words can name its header: it does not quote a job's content with them.
    let lacks_workspace = api == Api::Anthropic && said.contains("anthropic-workspace-id");
    // OpenRouter's moderation has no code, and the status of a key without rights.
    let is_flagged = error["metadata"]["flagged_input"].is_string();
    match status {
        300..400 => RejectionKind::Redirect,
        402 => RejectionKind::Account,
        400..500 if coded(ACCOUNT_CODES) => RejectionKind::Account,
        400 | 403 | 429
            if opens(ACCOUNT_OPENINGS) && (status == 400 || said.contains("credit")) =>
        {
            RejectionKind::Account
        }
        400 | 403 if coded(FILTER_CODES) || is_flagged => RejectionKind::Filtered,
        400 if opens(KEY_OPENINGS) => RejectionKind::Key,
        400 if coded(NO_MODEL_CODES) || opens(NO_MODEL_OPENINGS) => RejectionKind::NoModel,
        400 if coded(SETTING_CODES) || opens(SETTING_OPENINGS) || lacks_workspace => {
            RejectionKind::Setting
        }
        400 if api == Api::Ollama && said.ends_with("does not support thinking") => {
            RejectionKind::Setting
        }
        400 | 422 if coded(SIZE_CODES) || contains_any(&said, SIZE_PHRASES) => {
            RejectionKind::TooLarge
        }
        401 | 403 => RejectionKind::Key,
        404 => RejectionKind::NoModel,
        413 => RejectionKind::TooLarge,
        // OpenAI's answer to one request above the account's tokens per minute.
        429 if said.starts_with("request too large") => RejectionKind::TooLarge,
        429 if api == Api::Anthropic && !has_retry_after && contains_any(&said, CAP_WORDS) => {
            RejectionKind::Account
        }
        429 => RejectionKind::RateLimit,
        400..500 => RejectionKind::Request,
        503 | 529 => RejectionKind::Overloaded,
        _ => RejectionKind::Server,
    }
}

fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}
