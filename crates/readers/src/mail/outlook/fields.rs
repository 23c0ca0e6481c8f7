//! The lines that Outlook shows above a body, spelt as the head of an Internet mail is.

use std::collections::HashMap;

use encoding_rs::UTF_16LE;
use mail_parser::{Address, DateTime, HeaderName, Message, MessageParser, MessagePart};

use super::Item;
use super::properties::{Properties, id};
use crate::little_endian::Fields;
use crate::mail::name_and_address;
use crate::text;

/// A name, and the property that has its value.
type Field = (&'static str, u16);

/// With the kind of their recipients, and the property that sums those up.
const RECIPIENT_FIELDS: [(&str, u64, u16); 3] =
    [("To", 1, id::DISPLAY_TO), ("Cc", 2, id::DISPLAY_CC), ("Bcc", 3, id::DISPLAY_BCC)];
/// The higher bits of a recipient's kind are flags.
const KIND_BITS: u64 = 0xf;
/// By the start of a message's class, what its form shows beside a mail's fields.
const FORMS: [(&[&str], &[Field]); 3] = [
    (
        &["ipm.appointment", "ipm.schedule.meeting"],
        &[("Start", id::START), ("End", id::END), ("Location", id::LOCATION)],
    ),
    (&["ipm.task"], &[("Due", id::TASK_DUE)]),
    (
        &["ipm.contact"],
        &[
            ("Name", id::NAME),
            ("Company", id::COMPANY),
            ("Job title", id::JOB_TITLE),
            ("Mail", id::CONTACT_ADDRESS),
            ("Web page", id::WEB_PAGE),
            ("Work phone", id::WORK_PHONE),
            ("Home phone", id::HOME_PHONE),
            ("Mobile phone", id::MOBILE_PHONE),
            ("Fax", id::FAX),
            ("Address", id::POSTAL_ADDRESS),
        ],
    ),
];
/// In seconds. A server may stamp a mail so much later than its sender did.
const MAX_DELAY: u64 = 600;
/// Marks an entry that holds its address itself (MS-OXCDATA 2.2.5.1).
const ONE_OFF: &[u8] = b"\x81\x2b\x1f\xa4\xbe\xa3\x10\x19\x9d\x6e\x00\xdd\x01\x0f\x54\x02";
const IS_UNICODE: u16 = 0x8000;

/// Those that have a value, in the order of a mail's.
pub(super) fn fields(item: &Item) -> Vec<(&'static str, String)> {
    let transport = item.text(id::TRANSPORT_HEAD).unwrap_or_default();
    // Exchange may put a line of its own before the first field.
    let lines = transport.split_inclusive('\n').skip_while(|line| !line.contains(':'));
    let transport = String::from_iter(lines) + "\r\n\r\n";
    let parsed = MessageParser::new().parse_headers(transport.as_bytes());
    // Asking a message without parts for a field would panic.
    let blank = || Message { parts: vec![MessagePart::default()], ..Message::default() };
    let transport = parsed.filter(|head| !head.parts.is_empty()).unwrap_or_else(blank);
    let both = |recipient: &Properties| {
        let text = |id| recipient.text(id, item.code_page);
        Some((text(id::ADDRESS)?.to_lowercase(), text(id::SMTP_ADDRESS)?))
    };
    let in_exchange = item.recipients.iter().filter_map(both).collect();
    let head = Head { item, addresses: addresses(&transport), in_exchange };

    let person = |ids| head.person(&item.properties, ids);
    let author = person([id::AUTHOR_NAME, id::AUTHOR_SMTP_ADDRESS, id::AUTHOR_ADDRESS]);
    let sender = person([id::SENDER_NAME, id::SENDER_SMTP_ADDRESS, id::SENDER_ADDRESS]);
    let (from, sender) = match (author, sender) {
        (Some(author), Some(sender)) if sender.starts_with(&author) => (Some(sender), None),
        (Some(author), Some(sender)) if !author.starts_with(&sender) => {
            (Some(author), Some(sender))
        }
        (author, sender) => (author.or(sender), None),
    };
    let mut fields = vec![
        ("From", from.or_else(|| listed(transport.from()?))),
        ("Sender", sender),
        ("Reply-To", head.reply_to(&transport)),
    ];
    fields.extend(
        RECIPIENT_FIELDS.map(|(name, kind, summary)| {
            (name, head.recipients(kind).or_else(|| item.text(summary)))
        }),
    );
    fields.extend([("Date", head.date(&transport)), ("Subject", item.text(id::SUBJECT))]);
    let members = item.properties.list(id::MEMBERS).iter();
    fields.push(("Members", joined(members.filter_map(|entry| head.one_off(Fields(entry))))));
    let class = item.class();
    let forms = FORMS.iter().filter(|(starts, _)| starts.iter().any(|one| class.starts_with(one)));
    fields.extend(forms.flat_map(|(_, fields)| *fields).map(|&(name, id)| {
        (name, item.text(id).or_else(|| item.properties.time(id).map(universal)))
    }));
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

struct Head<'a> {
    item: &'a Item,
    /// By name, from the head that the mail came with.
    addresses: HashMap<&'a str, Option<&'a str>>,
    /// By their address in Exchange, in small letters, those of the recipients.
    in_exchange: HashMap<String, String>,
}

impl Head<'_> {
    /// Exchange's own addresses, such as `/O=FIRM/CN=ANN`, are none that Outlook shows.
    fn person(&self, properties: &Properties, [name, smtp, other]: [u16; 3]) -> Option<String> {
        let text = |id| properties.text(id, self.item.code_page);
        let name = text(name);
        let name = name.as_deref().map(|name| name.trim().trim_matches('\''));
        let stated = [smtp, other].into_iter().filter_map(text).find(|one| !one.starts_with('/'));
        let address = (stated.as_deref())
            .or_else(|| self.in_exchange.get(&text(other)?.to_lowercase()).map(String::as_str))
            .or_else(|| *self.addresses.get(name?)?);
        let person = name_and_address(name.filter(|name| Some(*name) != address), address);
        (!person.is_empty()).then_some(person)
    }

    fn recipients(&self, kind: u64) -> Option<String> {
        let kind_of = |one: &Properties| one.number(id::RECIPIENT_KIND).unwrap_or(1) & KIND_BITS;
        let all = self.item.recipients.iter().filter(|recipient| kind_of(recipient) == kind);
        joined(all.filter_map(|one| self.person(one, [id::NAME, id::SMTP_ADDRESS, id::ADDRESS])))
    }

    fn reply_to(&self, transport: &Message) -> Option<String> {
        let entries = self.item.properties.bytes(id::REPLY_ENTRIES);
        // A count and a size stand before them.
        let mut rest = Fields(entries.and_then(|list| list.get(8..)).unwrap_or_default());
        let entries = std::iter::from_fn(|| rest.size().and_then(|size| rest.padded(size)));
        joined(entries.filter_map(|entry| self.one_off(Fields(entry))))
            .or_else(|| listed(transport.reply_to()?))
            .or_else(|| self.item.text(id::REPLY_NAMES))
    }

    fn one_off(&self, mut entry: Fields) -> Option<String> {
        let (_flags, provider) = (entry.size()?, entry.bytes(ONE_OFF.len())?);
        let (_version, form) = (entry.u16()?, entry.u16().filter(|_| provider == ONE_OFF)?);
        let text = match form & IS_UNICODE {
            0 => text::decode(entry.0, self.item.code_page),
            _ => UTF_16LE.decode_without_bom_handling(entry.0).0,
        };
        let mut parts = text.split('\0');
        let (name, _kind, address) = (parts.next()?, parts.next()?, parts.next()?);
        let name = Some(name).filter(|name| !name.is_empty() && *name != address);
        Some(name_and_address(name, Some(address)))
    }

    /// Only the head that the mail came with has the sender's time zone, and so the sender's day.
    fn date(&self, transport: &Message) -> Option<String> {
        let time = |id| self.item.properties.time(id);
        let sent = time(id::SUBMIT_TIME);
        let agrees = |date: &&DateTime| {
            date.is_valid()
                && sent.is_none_or(|sent| sent.abs_diff(date.to_timestamp()) <= MAX_DELAY)
        };
        let stated = transport.date().filter(agrees).and(transport.header_raw(HeaderName::Date));
        (stated.map(|date| date.trim().into()))
            .or_else(|| sent.map(universal))
            .or_else(|| self.item.local_date.clone())
            .or_else(|| time(id::DELIVERY_TIME).map(universal))
    }
}

/// A name that has two addresses has none.
fn addresses<'a>(head: &'a Message) -> HashMap<&'a str, Option<&'a str>> {
    let mut addresses = HashMap::new();
    let fields = [head.from(), head.sender(), head.to(), head.cc(), head.bcc()];
    for person in fields.into_iter().flatten().flat_map(Address::iter) {
        if let Some(name) = person.name() {
            let known = addresses.entry(name).or_insert(person.address());
            *known = known.filter(|known| Some(*known) == person.address());
        }
    }
    addresses
}

fn listed(people: &Address) -> Option<String> {
    joined(people.iter().map(|person| name_and_address(person.name(), person.address())))
}

fn joined(people: impl Iterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(people).join(", ")).filter(|list| !list.is_empty())
}

fn universal(seconds: i64) -> String {
    DateTime::from_timestamp(seconds).to_rfc822()
}
