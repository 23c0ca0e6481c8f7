//! Asking for a context that fits, and noticing a server that has cut a prompt without saying so.

use crate::{Format, Prompt};

/// No server cuts a prompt shorter, so a smaller count is a server that does not count.
const SMALLEST_CONTEXT: u64 = 256;
/// No tokenizer's average is longer, in bytes.
const LONGEST_TOKEN: usize = 16;

/// Room for the prompt at two bytes a token, and for the reply. A server loads its model anew for
/// each size, so there are few.
pub fn context_for(format: &Format, prompt: &Prompt<'_>) -> u32 {
    let bytes = Prompt { system: &format.explain(prompt.system), ..*prompt }.size();
    let tokens = (bytes / 2 + u64::from(prompt.max_output_tokens)).max(8192);
    tokens.next_power_of_two().try_into().unwrap_or(u32::MAX)
}

/// Whether a server that counted `input_tokens` cannot have read all of the prompt.
pub(crate) fn was_cut(prompt: &Prompt<'_>, input_tokens: u64, is_ollama: bool) -> bool {
    // Ollama fills its context, or half of it and what it always keeps.
    let least = u64::from(prompt.context / 2).max(2048);
    let is_full = |tokens: u64| tokens >= least && tokens.is_power_of_two();
    let at_the_brim =
        [input_tokens, input_tokens.saturating_add(1), input_tokens.saturating_sub(2)];
    input_tokens >= SMALLEST_CONTEXT
        && (input_tokens < fewest_tokens(prompt.system) + fewest_tokens(prompt.user)
            || input_tokens < spaced_words(prompt.user) * 19 / 20
            || is_ollama && at_the_brim.into_iter().any(is_full))
}

/// Tokenizers do not join words, and take three characters at most of a script without spaces. A
/// quarter is taken off for the few that do.
fn fewest_tokens(text: &str) -> u64 {
    let tokens = |word: &str| {
        let is_unspaced = word.chars().any(|c| matches!(c, '\u{3040}'..='\u{9fff}'));
        word.len().div_ceil(if is_unspaced { 9 } else { LONGEST_TOKEN }) as u64
    };
    text.split(|c: char| !c.is_alphanumeric()).map(tokens).sum::<u64>() * 3 / 4
}

/// A closer bound, for the part of a prompt that no server has in its cache.
fn spaced_words(text: &str) -> u64 {
    text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_few_tokens_for_the_words_or_a_full_context_of_ollama_mean_a_cut() {
        let (prose, padded) =
            ("the parcel came late ".repeat(2500), format!("a{}b", " -".repeat(30_000)));
        let chinese = "包裹到得太晚了我想退货，".repeat(1500);
        for (user, tokens, is_ollama, expected) in [
            (&*prose, 2050, false, true),
            (&prose, 4096, false, true),
            (&prose, 10_020, true, false),
            (&prose, 8192, true, true),
            (&prose, 8192, false, true),
            (&prose, 10_000, false, false),
            (&chinese, 4096, false, true),
            (&chinese, 9000, false, false),
            (&prose, 41, false, false),
            (&padded, 300, false, false),
        ] {
            let prompt = Prompt { user, ..Prompt::default() };
            assert_eq!(was_cut(&prompt, tokens, is_ollama), expected, "{tokens} {is_ollama}");
        }
    }
}
