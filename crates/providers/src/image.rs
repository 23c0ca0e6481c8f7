//! Images in a request.

use config::Api;
use serde_json::{Value, json};

use crate::Prompt;

/// The most that one image is billed at: OpenAI's 2,500 patches at its dearest factor. Anthropic's
/// most is 4,784. Each provider scales a larger image down.
pub(crate) const MOST_TOKENS: u64 = 6200;
/// The text, in bytes, that costs about as much as a page's image.
pub const USUAL_IMAGE: usize = 8000;

/// By the start of an image in base64.
pub fn media_type(image: &str) -> Option<&'static str> {
    let starts = [("/9j/", "image/jpeg"), ("iVBORw0KGg", "image/png"), ("UklGR", "image/webp")];
    let is_base64 = image.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it));
    starts.into_iter().find(|(start, _)| is_base64 && image.starts_with(start)).map(|it| it.1)
}

pub(crate) fn user_turn(api: Api, prompt: &Prompt) -> Value {
    let mut turn = json!({"role": "user", "content": prompt.user});
    let part = |data: &String| match (api, media_type(data).unwrap_or_default()) {
        (Api::Anthropic, kind) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}})
        }
        // By default OpenAI takes twelve times as many patches.
        (_, kind) => {
            let url = format!("data:{kind};base64,{data}");
            json!({"type": "image_url", "image_url": {"url": url, "detail": "high"}})
        }
    };
    let text =
        (!prompt.user.trim().is_empty()).then(|| json!({"type": "text", "text": prompt.user}));
    match api {
        _ if prompt.images.is_empty() => {}
        Api::Ollama => turn["images"] = prompt.images.into(),
        _ => turn["content"] = prompt.images.iter().map(part).chain(text).collect(),
    }
    turn
}
