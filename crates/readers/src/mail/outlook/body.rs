//! Of the up to three bodies that a message has, the one that Outlook shows.

use document::{Aside, Fault, Style};

use super::properties::id;
use super::{Item, compressed};
use crate::mail::inline::{Enclosed, Pictures, References};
use crate::mail::{Mail, Words};
use crate::office::rtf::{self, Enclosures, Original};
use crate::{code_page, html};

/// The values of `NATIVE_BODY`.
const NATIVE_PLAIN: u64 = 1;
const NATIVE_RTF: u64 = 2;

enum Body {
    Html(Vec<u8>),
    Rtf(Vec<u8>),
    Plain(String),
}

impl Mail<'_> {
    /// Gives which attachments are logos, and the files that the body holds itself.
    pub(super) fn item_body(&mut self, item: &Item) -> Result<(Vec<bool>, Enclosures), Fault> {
        let plain = item.text(id::PLAIN_BODY).or_else(|| item.text(id::REPORT_TEXT));
        let plain = plain.unwrap_or_default().replace("\r\n", "\n");
        let body = match rich_body(item, !plain.is_empty(), &mut self.reading.room) {
            Err(Fault::Damaged) => {
                self.reading.out.skip(None, Fault::Damaged);
                None
            }
            body => body?,
        };
        let (mut references, mut enclosures) = (References::default(), Enclosures::default());
        if let Some(Body::Html(page)) = &body {
            references.add(page, self.reading);
        }
        let positions = self.attachments + 1..;
        let enclosed =
            Vec::from_iter(item.attachments.iter().zip(positions).map(|(one, position)| {
                Enclosed {
                    content_id: one.properties.text(id::CONTENT_ID, None),
                    logo: one.logo(&references),
                    position: Some(position),
                }
            }));
        let mut pictures = Pictures::read(&enclosed, &references, self.reading)?;
        let is_plain_shown = body.is_none() && item.properties.bytes(id::RTF_BODY).is_none();
        let shown = self.apart(|reading| match &body {
            Some(Body::Html(page)) => {
                html::read_body(page, &mut pictures.inserts, &mut reading.out).map(drop)
            }
            Some(Body::Rtf(bytes)) => rtf::read_body(bytes, reading).map(|held| enclosures = held),
            Some(Body::Plain(text)) => reading.out.exact(text, Style::PLAIN),
            None if is_plain_shown => reading.out.exact(&plain, Style::PLAIN),
            None => Ok(()),
        })?;
        self.reading.out.end_part()?;
        self.reading.out.insert(&shown);
        let known = Words::of(&shown);
        if known.is_empty() && !is_plain_shown {
            let plain = self.apart(|reading| reading.out.exact(&plain, Style::PLAIN))?;
            self.reading.out.aside(Aside::PlainText, &plain);
        } else {
            known.hide_others(&plain, &mut self.reading.out);
        }
        pictures.write_rest(&mut self.reading.out);
        Ok((enclosed.iter().map(|one| one.logo.is_some()).collect(), enclosures))
    }
}

/// The choice is that of MS-OXBBODY, but RTF always comes before the plain text that was made of it.
fn rich_body(item: &Item, has_plain: bool, room: &mut u64) -> Result<Option<Body>, Fault> {
    let properties = &item.properties;
    let packed = properties.bytes(id::RTF_BODY).filter(|packed| !packed.is_empty());
    let page = properties.bytes(id::HTML_BODY).filter(|page| !page.trim_ascii().is_empty());
    let prefers_rtf = match properties.number(id::NATIVE_BODY) {
        Some(NATIVE_PLAIN) if has_plain && packed.is_none() => return Ok(None),
        Some(NATIVE_PLAIN | NATIVE_RTF) => true,
        Some(1..) => false,
        _ => properties.is_on(id::IS_RTF_IN_SYNC),
    };
    if let Some(packed) = packed.filter(|_| prefers_rtf || page.is_none()) {
        let bytes = compressed::unpack(packed, room)?;
        return Ok(Some(match rtf::original(&bytes)? {
            Some(Original::Html(page)) => Body::Html(page.into()),
            Some(Original::Plain(text)) => Body::Plain(text.replace("\r\n", "\n")),
            None => Body::Rtf(bytes),
        }));
    }
    let stated = properties.number(id::INTERNET_CODE_PAGE).and_then(code_page::encoding);
    let decoded = stated.and_then(|encoding| properties.text(id::HTML_BODY, Some(encoding)));
    Ok(page.map(|page| Body::Html(decoded.map_or_else(|| page.into(), String::into_bytes))))
}
