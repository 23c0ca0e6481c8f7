//! What a request to a model may say. The core writes it, and the core reads strangers' text.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::table::Terms;

/// Every field that a request may have, each at most once. None gives the model a tool, a file, a
/// URL or a second reply.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    model: String,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    store: Option<bool>,
    service_tier: Option<String>,
    #[serde(rename = "messages")]
    _messages: Vec<Message>,
    #[serde(rename = "system")]
    _system: Option<String>,
    #[serde(rename = "temperature")]
    _temperature: Option<IgnoredAny>,
    #[serde(rename = "response_format")]
    _response_format: Option<IgnoredAny>,
    #[serde(rename = "output_config")]
    _output_config: Option<OutputConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    #[serde(rename = "role")]
    _role: Role,
    #[serde(rename = "content")]
    _content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputConfig {
    #[serde(rename = "format")]
    _format: IgnoredAny,
}

impl Terms {
    pub(crate) fn check(&self, body: &[u8]) -> Result<(), &'static str> {
        let body: Body =
            serde_json::from_slice(body).map_err(|_| "a field that it may not have")?;
        let is_capped = |is_read: bool, cap: Option<u32>| match cap {
            Some(cap) => (1..=self.max_output_tokens).contains(&cap),
            None => !is_read,
        };
        if body.model != self.name {
            Err("another model")
        } else if !is_capped(self.reads_max_tokens, body.max_tokens)
            || !is_capped(self.reads_max_completion_tokens, body.max_completion_tokens)
        {
            Err("a higher token cap")
        } else if (body.store, &body.service_tier) != (self.store, &self.service_tier) {
            Err("other terms of service")
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise K1.
    #[test]
    fn only_the_configured_model_under_its_cap_and_without_tools_is_asked() {
        let terms = Terms {
            name: "m".into(),
            max_output_tokens: 9,
            reads_max_tokens: true,
            store: Some(false),
            ..Terms::default()
        };
        let plain = r#"{"model":"m","max_tokens":9,"store":false,"messages":[{"role":"user","content":"x"}]}"#;
        assert_eq!(terms.check(plain.as_bytes()), Ok(()));
        for (from, to, cause) in [
            (r#""m","#, r#""big","#, "model"),
            (r#""m","#, r#""m","\u006dodel":"big","#, "field"),
            (r#""m","#, r#""m","Model":"big","#, "field"),
            (r#""m","#, r#""m","tools":[],"#, "field"),
            (r#""m","#, r#""m","n":9,"#, "field"),
            (
                r#""x""#,
                r#"[{"type":"image_url","image_url":{"url":"https://a.example"}}]"#,
                "field",
            ),
            ("user", "assistant", "field"),
            (":9,", ":10,", "cap"),
            (":9,", ":0,", "cap"),
            (":9,", ":null,", "cap"),
            (":9,", ":-1,", "field"),
            ("max_tokens", "max_completion_tokens", "cap"),
            (":9,", r#":9,"max_completion_tokens":10,"#, "cap"),
            ("false", "true", "terms"),
            ("false", r#"false,"service_tier":"priority""#, "terms"),
        ] {
            let refusal = terms.check(plain.replacen(from, to, 1).as_bytes());
            assert!(refusal.is_err_and(|why| why.contains(cause)), "{to}: {refusal:?}");
        }
    }
}
