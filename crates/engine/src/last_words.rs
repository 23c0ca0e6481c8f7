//! The part of a failed program's stderr that tells the operator why.

/// How many characters are shown. An inert line has room for a few more.
const SHOWN: usize = 390;

/// The end of the text, after the last line that names an error if that comes earlier.
pub(crate) fn of(stderr: &str) -> String {
    let lines = Vec::from_iter(stderr.lines().filter(|line| !is_frame(line)));
    let text = lines.join("\n");
    let end = |most| &text[text.char_indices().nth_back(most).map_or(0, |(at, _)| at)..];
    let cause = lines.iter().rfind(|line| names_an_error(line));
    match cause.filter(|cause| !end(SHOWN).contains(**cause)) {
        None => untrusted::line(end(SHOWN)),
        Some(cause) => {
            let cause = String::from_iter(cause.chars().take(SHOWN / 2));
            untrusted::line(&format!("{cause} … {}", end(SHOWN / 2)))
        }
    }
}

/// A line of a stack, as Node and Java print it after the cause.
fn is_frame(line: &str) -> bool {
    let is_native = |(number, _): (&str, _)| number.trim().parse::<u16>().is_ok();
    line.starts_with("    at ")
        || line.starts_with("\tat ")
        || line.split_once(": 0x").is_some_and(is_native)
}

fn names_an_error(line: &str) -> bool {
    let label = line.split_once(':').map_or("", |(label, _)| label).to_lowercase();
    !label.starts_with(char::is_whitespace)
        && ["error", "exception", "panic"].iter().any(|word| label.contains(word))
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn the_cause_is_shown_whatever_follows_it() {
        let heap = "FATAL ERROR: Reached heap limit";
        assert_eq!(
            of(&format!("{heap}\n{}", " 1: 0xb8ced1 node::Abort() [node]\n".repeat(40))),
            heap
        );

        let fields = "  stderr: null,\n".repeat(60);
        let shown = of(&format!("Error: Command failed\n{fields}  error: 1\nNode.js v20"));
        assert!(shown.starts_with("Error: Command failed … "), "{shown}");
        assert!(shown.ends_with("error: 1 Node.js v20"), "{shown}");

        assert_eq!(of(&format!("{}end", "é".repeat(900))), format!("{}end", "é".repeat(388)));
    }
}
