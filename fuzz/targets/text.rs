//! The text cleaner, on a whole text and on a stream.

#![no_main]

use sandcastle_fuzz::{assert_inert, is_live};
use untrusted::TerminalFilter;

const LINE_CHARS: usize = 400;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    line(&text);
    stream(bytes, &text);

    let json = untrusted::json::line(&text);
    assert_inert(&json);
    assert_eq!(serde_json::from_str::<String>(&json).expect("it is JSON"), text);
});

fn line(text: &str) {
    let clean = untrusted::line(text);
    assert_inert(&clean);
    assert_eq!(untrusted::line(&clean), clean, "cleaning twice changes it");
    assert_eq!(words(&clean), clean, "white space is left");

    let kept = clean.strip_suffix('…').unwrap_or(&clean);
    assert!(kept.chars().count() <= LINE_CHARS);
    assert!(is_part(&kept.replace(' ', ""), text), "{clean:?} holds new characters");

    let harmless = text.replace(|c| is_live(c) || untrusted::can_hide(c), " ");
    let expected = words(&harmless);
    if expected.chars().count() <= LINE_CHARS {
        assert_eq!(untrusted::line(&harmless), expected, "harmless text is lost");
    }
}

fn stream(bytes: &[u8], text: &str) {
    let whole = TerminalFilter::default().filter(bytes);
    assert_inert(&whole.replace(['\n', '\t'], ""));
    assert!(is_part(&whole, text), "{whole:?} holds new characters");
    assert_eq!(whole.matches('\n').count(), text.matches('\n').count(), "a line is hidden");

    let size = bytes.first().map_or(1, |byte| usize::from(byte % 8) + 1);
    let mut filter = TerminalFilter::default();
    let pieces: String = bytes.chunks(size).map(|chunk| filter.filter(chunk)).collect();
    assert_eq!(pieces, whole, "chunks of {size} change it");
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_part(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().all(|wanted| rest.any(|c| c == wanted))
}
