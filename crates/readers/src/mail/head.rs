//! The lines before a mail's first empty one.

use crate::tags::tags;

/// Two of these make a text a mail.
const USUAL_FIELDS: &str = "from to subject date received message-id mime-version content-type \
    return-path delivered-to dkim-signature";

/// Whether the text starts as a mail or a mailbox does. One with a stray line among its fields
/// counts if a mail program would decode its body.
pub(crate) fn is_mail(text: &[u8]) -> bool {
    let lines = || {
        let all = lines(text.trim_ascii_start()).skip_while(|line| line.starts_with(b"From "));
        all.filter(|line| !is_continuation(line))
    };
    let is_usual = |name: &[u8]| {
        USUAL_FIELDS.split(' ').any(|usual| usual.as_bytes().eq_ignore_ascii_case(name))
    };
    let usual = |(name, _): &(&[u8], &[u8])| is_usual(name);
    let is_decoded = || {
        let fields = || lines().filter_map(field);
        fields().any(|(name, value)| needs_decoding(name, value))
            && fields().filter(usual).count() >= 2
            && !lines().any(|line| field(line).is_none() && has_html(line))
            && text
                .trim_ascii()
                .split(|&byte| byte == b'\n')
                .any(|line| matches!(line, b"" | b"\r"))
    };
    lines().map_while(field).filter(usual).count() >= 2 || is_decoded()
}

/// Parts the head's stray lines, which no mail program shows, from the rest of the mail.
pub(super) fn without_stray_lines(mail: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let is_kept = |line: &&[u8]| is_continuation(line) || field(line).is_some();
    let (kept, stray): (Vec<_>, Vec<_>) = lines(mail).partition(is_kept);
    let body = &mail[lines(mail).map(<[u8]>::len).sum()..];
    (!stray.is_empty()).then(|| ([&kept.concat(), body].concat(), stray.concat()))
}

/// Whether a program wrote the head. If a person typed it, no mail program hides its other lines.
pub(super) fn is_by_program(mail: &[u8]) -> bool {
    lines(mail).filter_map(field).any(|(name, value)| {
        let has = |part: &[u8]| memchr::memmem::find(value, part).is_some();
        match &*name.to_ascii_lowercase() {
            b"content-type" | b"content-transfer-encoding" | b"mime-version" | b"message-id" => {
                true
            }
            // A person may write what was received, too.
            b"received" => has(b";") || value.starts_with(b"from ") || value.starts_with(b"by "),
            _ => has(b"=?"),
        }
    })
}

/// A line's name and value.
pub(super) fn field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = line.split_at(memchr::memchr(b':', line)?);
    let name = name.trim_ascii_end();
    (!name.is_empty() && name.iter().all(|byte| byte.is_ascii_graphic() && *byte != b'<'))
        .then(|| (name, rest[1..].trim_ascii()))
}

fn lines(mail: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = mail.split_inclusive(|&byte| byte == b'\n');
    all.take_while(|line| !matches!(line, [b'\n'] | [b'\r', b'\n']))
}

fn has_html(line: &[u8]) -> bool {
    tags(&String::from_utf8_lossy(line)).any(|tag| tag.is_html())
}

fn is_continuation(line: &[u8]) -> bool {
    matches!(line, [b' ' | b'\t', ..])
}

fn needs_decoding(name: &[u8], value: &[u8]) -> bool {
    let starts: &[&str] = match &*name.to_ascii_lowercase() {
        b"content-type" => &["multipart/", "message/", "text/html"],
        b"content-transfer-encoding" => &["base64", "quoted-printable"],
        _ => return false,
    };
    let value = value.to_ascii_lowercase();
    starts.iter().any(|start| value.starts_with(start.as_bytes()))
}
