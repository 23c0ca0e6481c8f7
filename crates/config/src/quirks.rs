//! How a model differs from others behind the same API. That follows from who made it and who
//! serves it, since a gateway speaks one API for the models of many makers.

pub use ipc::reader::ImageLimit;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Api, Destination, MicroUsd, Model, Preset, bedrock, prices};

/// Gemini and Bedrock take requests of 20 MB. In base64, this leaves 1.8 MB of that for text.
const IMAGE_BYTES_IN_20_MB: usize = 13 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Quirks {
    pub dialect: Dialect,
    pub hosting: Hosting,
    pub images: ImageLimit,
    /// Whether the token cap leaves out reasoning, which is billed all the same.
    pub reasons_beyond_cap: bool,
}

/// The part of JSON Schema that a model can be held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// What both OpenAI and llama.cpp take.
    Openai,
    /// That of OpenAI's fine-tuned models.
    FineTuned,
    Azure,
    /// Also that of the open models on Bedrock.
    Claude,
    Gemini,
    Grok,
    Ollama,
}

/// Who runs a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hosting {
    Direct,
    Bedrock,
    /// OpenRouter picks a host for each request.
    Routed {
        /// Whether that host may keep the content, and train on it.
        may_collect_data: bool,
    },
}

impl Hosting {
    /// The most that a routed request's host may charge, in percent of the model's price. Hosts
    /// that keep no data are often dearer than the model's maker.
    pub const DEAREST_ROUTE: u64 = 150;
}

impl Quirks {
    pub(crate) fn of(preset: &Preset, name: &str, at: &Destination) -> Self {
        let name = name.to_lowercase();
        let is_at = |domain: &str| format!(".{}", at.host).ends_with(&format!(".{domain}"));
        let hosting = if preset.name == "openrouter" || is_at("openrouter.ai") {
            Hosting::Routed { may_collect_data: false }
        } else if preset.name == bedrock::NAME || bedrock::is_host(&at.host) {
            Hosting::Bedrock
        } else {
            Hosting::Direct
        };
        // On a server of one's own, such a word only says which model another was trained on.
        let is_self_hosted = !preset.is_paid && !preset.name.is_empty();
        let is_named = |word: &str| !is_self_hosted && name.contains(word);
        let is_azure = preset.name == "azure" || is_at("azure.com");
        let is_gemini = preset.name == "gemini" || is_named("gemini");
        let is_grok = preset.name == "xai" || is_named("grok");
        let is_mistral = preset.name == "mistral" || is_at("mistral.ai") || is_named("mistralai/");
        let is_open_on_bedrock = hosting == Hosting::Bedrock
            && (!prices::family(&name).starts_with("gpt-") || name.contains("gpt-oss"));

        let dialect = match preset.api {
            Api::Ollama => Dialect::Ollama,
            Api::Anthropic => Dialect::Claude,
            Api::Openai if is_named("claude") || is_open_on_bedrock => Dialect::Claude,
            Api::Openai if is_gemini => Dialect::Gemini,
            Api::Openai if is_grok => Dialect::Grok,
            Api::Openai if is_azure || is_named("azure/") => Dialect::Azure,
            Api::Openai if name.starts_with("ft:") && !is_mistral => Dialect::FineTuned,
            Api::Openai => Dialect::Openai,
        };
        let mut images = ImageLimit::MOST;
        if is_mistral {
            images.count = 8;
        } else if dialect == Dialect::Azure {
            images.count = 50;
        } else if is_gemini || hosting == Hosting::Bedrock {
            images.bytes = IMAGE_BYTES_IN_20_MB;
        }
        let reasons_beyond_cap = is_grok && !name.contains("non-reasoning");
        Self { dialect, hosting, images, reasons_beyond_cap }
    }
}

impl Model {
    /// The fields that every request has with these values, which the keep checks.
    pub fn terms(&self) -> Map<String, Value> {
        let mut terms = self.fixed.clone();
        if let Hosting::Routed { may_collect_data } = self.quirks.hosting {
            let most = |price: MicroUsd| {
                MicroUsd(price.0.saturating_mul(Hosting::DEAREST_ROUTE) / 100).usd()
            };
            let max_price =
                json!({"prompt": most(self.price.input), "completion": most(self.price.output)});
            let mut routing = json!({"require_parameters": true, "max_price": max_price});
            if !may_collect_data {
                routing["data_collection"] = "deny".into();
            }
            terms.insert("provider".into(), routing);
        }
        terms
    }
}
