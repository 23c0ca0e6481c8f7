//! One MIME part: what it is, and its bytes.

use std::borrow::Cow;

use document::Fault;
use encoding_rs::Encoding as Charset;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::parsers::MessageStream;
use mail_parser::{Message, MessagePart, MimeHeaders};

use super::inline::{Logo, References};
use crate::detect::{Format, detect};
use crate::text;

pub(super) fn has_type(part: &MessagePart, main: &str, sub: &str) -> bool {
    part.content_type().is_some_and(|kind| kind.ctype() == main && kind.subtype() == Some(sub))
}

/// Such as `text/html`.
pub(super) fn mime_type(part: &MessagePart) -> String {
    let named = part.content_type().and_then(|kind| Some((kind.ctype(), kind.subtype()?)));
    named.map(|(main, sub)| format!("{main}/{sub}")).unwrap_or_default()
}

/// Nothing unless the body shows it. Some mailers give every attachment a content id.
pub(super) fn logo<'a>(part: &'a MessagePart, references: &References) -> Option<Logo<'a>> {
    let id = part.content_id();
    let is_listed = !part.content_disposition().map_or(id.is_some(), |place| place.is_inline());
    if is_listed && !id.is_some_and(|id| references.has(id)) {
        return None;
    }
    references.logo(part.contents(), id.unwrap_or_default(), is_listed)
}

/// Whether its type has this parameter, such as `format=flowed`.
pub(super) fn has_parameter(part: &MessagePart, name: &str, value: &str) -> bool {
    let given = part.content_type().and_then(|kind| kind.attribute(name));
    given.is_some_and(|given| given.eq_ignore_ascii_case(value))
}

pub(super) fn is_body(part: &MessagePart) -> bool {
    let is_prose = part.content_type().is_none_or(|kind| {
        kind.ctype() == "multipart"
            || kind.ctype() == "text" && matches!(kind.subtype(), None | Some("plain" | "html"))
    });
    let is_attached = part.content_disposition().is_some_and(|place| place.is_attachment());
    part.is_text() && is_prose && !is_attached && part.attachment_name().is_none()
}

/// Whether it is signed or encrypted as a whole.
pub(super) fn is_smime(part: &MessagePart) -> bool {
    ["pkcs7-mime", "x-pkcs7-mime"].iter().any(|sub| has_type(part, "application", sub))
}

pub(super) fn is_signature(part: &MessagePart) -> bool {
    let signatures = ["pkcs7-signature", "x-pkcs7-signature", "pgp-signature"];
    signatures.iter().any(|sub| has_type(part, "application", sub))
}

pub(super) fn is_encrypted(part: &MessagePart) -> bool {
    has_type(part, "multipart", "encrypted")
        || is_smime(part) && super::signed::content(part.contents()).is_none()
}

pub(super) fn raw<'a>(message: &'a Message, start: u32, end: u32) -> &'a [u8] {
    message.raw_message.get(start as usize..end as usize).unwrap_or_default()
}

/// The part's bytes. The parser spoils what is called text and is not in the charset that it declares.
pub(super) fn content<'a>(
    message: &'a Message,
    part: &'a MessagePart,
) -> Result<Cow<'a, [u8]>, Fault> {
    let label = part.content_type().and_then(|kind| kind.attribute("charset"));
    let charset = label.and_then(|label| Charset::for_label_no_replacement(label.as_bytes()));
    let is_doubtful = |text: &str| match charset.filter(|charset| charset.is_single_byte()) {
        Some(_) => !text.is_ascii(),
        None => text.contains(char::REPLACEMENT_CHARACTER),
    };
    let is_doubtful = part.is_text() && part.text_contents().is_some_and(is_doubtful);
    if !is_doubtful && !part.is_encoding_problem {
        return Ok(part.contents().into());
    }
    let raw = raw(message, part.offset_body, part.offset_end);
    let named = part.content_transfer_encoding().unwrap_or_default().to_ascii_lowercase();
    let bytes = match &*named {
        "base64" => base64_decode(raw).ok_or(Fault::Damaged)?.into(),
        "quoted-printable" => match MessageStream::new(raw).decode_quoted_printable_mime(b"") {
            (usize::MAX, _) => raw.into(),
            (_, bytes) => bytes,
        },
        _ => Cow::from(raw),
    };
    let is_text = matches!(detect(&bytes), Format::Text | Format::Html | Format::Mail);
    Ok(match charset {
        Some(_) if is_text => text::decode(&bytes, charset).into_owned().into_bytes().into(),
        _ => bytes,
    })
}
