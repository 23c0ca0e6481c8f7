//! A body with `format=flowed` (RFC 3676), whose lines a mail program joins again.

/// With `drops_space`, the sender added the space that ends a line, perhaps inside a word.
pub(super) fn joined(body: &str, drops_space: bool) -> String {
    let mut text = String::new();
    // The quote depth of the line above, if that line goes on.
    let mut open_depth = None;
    for line in body.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        let is_signature = words == "-- ";
        if open_depth != Some(depth) || is_signature {
            if open_depth.is_some() {
                text.push('\n');
            }
            if depth > 0 {
                text += &line[..depth];
                text.push(' ');
            }
        }
        open_depth = (words.ends_with(' ') && !is_signature).then_some(depth);
        match open_depth {
            Some(_) if drops_space => text += &words[..words.len() - 1],
            Some(_) => text += words,
            None => text.extend([words, "\n"]),
        }
    }
    text
}
