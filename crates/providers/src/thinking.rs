//! Thinking that a server has left in the reply's text.

/// The opening tag may be part of the chat template, and so missing.
const CLOSING_TAGS: [&str; 5] =
    ["</think>", "</thinking>", "</thought>", "</reasoning>", "[/THINK]"];
/// The thinking may quote a tag. Each try parses the rest, so only so many are made from each end.
const MOST_TRIES: usize = 8;

/// What follows each place at which the thinking may end.
pub(crate) fn ends(text: &str) -> impl Iterator<Item = &str> {
    let places = move |tag| {
        text.match_indices(tag).take(MOST_TRIES).chain(text.rmatch_indices(tag).take(MOST_TRIES))
    };
    CLOSING_TAGS.into_iter().flat_map(places).map(|(at, tag)| &text[at + tag.len()..])
}

/// Whether the text starts to think, and nothing follows that.
pub(crate) fn is_all_of(text: &str) -> bool {
    CLOSING_TAGS.iter().any(|tag| {
        text.trim_start().starts_with(&tag.replace('/', ""))
            && text.rsplit_once(tag).is_none_or(|(_, rest)| rest.trim().is_empty())
    })
}
