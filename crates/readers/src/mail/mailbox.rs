//! An mbox file (RFC 4155), cut into its messages. This only looks at lines, and decodes nothing.

use std::io::{self, BufRead, Read};

use ipc::reader::MAILBOX_START;

use super::head;

/// In bytes. A longer line is read in pieces.
const MAX_LINE: u64 = 1 << 20;

/// Each with its `From` line. Of one that is longer than `max_bytes`, only somewhat more is kept.
pub(crate) struct Messages<R> {
    mailbox: R,
    max_bytes: usize,
    /// The start of the next message, as far as it has been read.
    next: Vec<u8>,
    /// Known from the first line that could part two messages.
    is_mailbox: Option<bool>,
}

impl<R: BufRead> Messages<R> {
    pub(crate) fn new(mailbox: R, max_bytes: usize) -> Self {
        Self { mailbox, max_bytes, next: Vec::new(), is_mailbox: None }
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut message = std::mem::take(&mut self.next);
        let (mut above, mut line) = (Vec::new(), Vec::new());
        loop {
            line.clear();
            let is_over = self.mailbox.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? == 0;
            if !message.is_empty()
                && is_separator(&above)
                && head::field(&line).is_some()
                && *self.is_mailbox.get_or_insert_with(|| is_mailbox(&message))
            {
                self.next = [above, line].concat();
                return Ok(message);
            } else if message.len() <= self.max_bytes {
                message.extend_from_slice(&above);
            }
            if is_over {
                return Ok(message);
            }
            std::mem::swap(&mut above, &mut line);
        }
    }
}

impl<R: BufRead> Iterator for Messages<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map(|message| (!message.is_empty()).then_some(message)).transpose()
    }
}

/// Whether the text starts with a message of a mailbox, and not with a line such as "From my desk".
pub(super) fn is_mailbox(text: &[u8]) -> bool {
    let first = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    first.starts_with(MAILBOX_START) && (is_separator(first) || head::is_by_program(text))
}

/// A body's line may start with "From " too, but has no time of day and year after that.
/// Thunderbird writes nothing after it.
fn is_separator(line: &[u8]) -> bool {
    let Some(stamp) = line.strip_prefix(MAILBOX_START).map(<[u8]>::trim_ascii) else {
        return false;
    };
    let words = || stamp.split(u8::is_ascii_whitespace);
    let is_time = |word: &[u8]| matches!(word, [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', ..]);
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    matches!(stamp, b"" | b"-") || words().any(is_time) && words().any(is_year)
}

/// The message as it was sent: without its `From` line, and without the `>` that the mailbox put
/// before lines that look like one.
pub(super) fn unwrapped(message: &[u8]) -> Vec<u8> {
    let lines = message.split_inclusive(|&byte| byte == b'\n').skip(1);
    let unquoted = lines.map(|line| {
        let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
        if quotes > 0 && line[quotes..].starts_with(MAILBOX_START) { &line[1..] } else { line }
    });
    Vec::from_iter(unquoted).concat()
}
