//! The properties of a message, a recipient or an attachment (MS-OXPROPS).

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_16LE};

use crate::text;

/// Declares the ids of the properties that are read.
macro_rules! ids {
    ($($name:ident = $id:literal,)*) => {
        /// From 0x8000 on, a property's id is the number that names it, which is the same in every file.
        pub(super) mod id {
            $(pub(crate) const $name: u16 = $id;)*
            pub(super) const ALL: &[u16] = &[$($id),*];
        }
    };
}

ids! {
    CLASS = 0x001a,
    SUBJECT = 0x0037,
    SUBMIT_TIME = 0x0039,
    AUTHOR_NAME = 0x0042,
    REPLY_ENTRIES = 0x004f,
    REPLY_NAMES = 0x0050,
    AUTHOR_ADDRESS = 0x0065,
    TRANSPORT_HEAD = 0x007d,
    RECIPIENT_KIND = 0x0c15,
    SENDER_NAME = 0x0c1a,
    SENDER_ADDRESS = 0x0c1f,
    DISPLAY_BCC = 0x0e02,
    DISPLAY_CC = 0x0e03,
    DISPLAY_TO = 0x0e04,
    DELIVERY_TIME = 0x0e06,
    IS_RTF_IN_SYNC = 0x0e1f,
    PLAIN_BODY = 0x1000,
    REPORT_TEXT = 0x1001,
    RTF_BODY = 0x1009,
    HTML_BODY = 0x1013,
    NATIVE_BODY = 0x1016,
    NAME = 0x3001,
    ADDRESS = 0x3003,
    DATA = 0x3701,
    SHORT_FILE_NAME = 0x3704,
    ATTACH_METHOD = 0x3705,
    FILE_NAME = 0x3707,
    MIME_TYPE = 0x370e,
    CONTENT_ID = 0x3712,
    ATTACH_FLAGS = 0x3714,
    SMTP_ADDRESS = 0x39fe,
    WORK_PHONE = 0x3a08,
    HOME_PHONE = 0x3a09,
    POSTAL_ADDRESS = 0x3a15,
    COMPANY = 0x3a16,
    JOB_TITLE = 0x3a17,
    MOBILE_PHONE = 0x3a1c,
    FAX = 0x3a24,
    WEB_PAGE = 0x3a51,
    INTERNET_CODE_PAGE = 0x3fde,
    LOCALE = 0x3ff1,
    CODE_PAGE = 0x3ffd,
    SENDER_SMTP_ADDRESS = 0x5d01,
    AUTHOR_SMTP_ADDRESS = 0x5d02,
    IS_CONTACT_PHOTO = 0x7fff,
    MEMBERS = 0x8054,
    CONTACT_ADDRESS = 0x8083,
    TASK_DUE = 0x8105,
    LOCATION = 0x8208,
    START = 0x820d,
    END = 0x820e,
}

/// The types of values (MS-OXCDATA 2.11.1).
pub(super) mod kind {
    pub(crate) const SHORT: u16 = 0x02;
    pub(crate) const LONG: u16 = 0x03;
    pub(crate) const DOUBLE: u16 = 0x05;
    pub(crate) const CURRENCY: u16 = 0x06;
    pub(crate) const DAYS: u16 = 0x07;
    pub(crate) const BOOLEAN: u16 = 0x0b;
    pub(crate) const OBJECT: u16 = 0x0d;
    pub(crate) const LONG_LONG: u16 = 0x14;
    pub(crate) const NARROW_TEXT: u16 = 0x1e;
    pub(crate) const WIDE_TEXT: u16 = 0x1f;
    pub(crate) const TIME: u16 = 0x40;
    pub(crate) const GUID: u16 = 0x48;
    pub(crate) const BINARY: u16 = 0x102;
    pub(crate) const BINARIES: u16 = 0x1102;
}

/// From here on, each file has its own ids.
pub(super) const FIRST_NAMED: u16 = 0x8000;
/// From the start of 1601 to that of 1970.
const EPOCH_SECONDS: i64 = 11_644_473_600;
const TICKS_IN_SECOND: u64 = 10_000_000;
/// The start of the year 4500, which Outlook writes for "none".
const NEVER: i64 = 79_839_129_600;

enum Value {
    Number(u64),
    /// In seconds since 1970.
    Time(i64),
    Text(String),
    /// Text in a code page, or no text.
    Bytes(Vec<u8>),
    List(Vec<Vec<u8>>),
}

#[derive(Default)]
pub(super) struct Properties(HashMap<u16, Value>);

impl Properties {
    pub(super) fn is_read(id: u16) -> bool {
        id::ALL.contains(&id)
    }

    /// Takes a value as both formats store it. A list comes one value at a time.
    pub(super) fn set(&mut self, id: u16, kind: u16, mut bytes: Vec<u8>) {
        let number = |size| {
            let digits = bytes.iter().take(size).rev();
            digits.fold(0, |number, &byte| number << 8 | u64::from(byte))
        };
        let value = match kind {
            _ if !Self::is_read(id) => return,
            kind::BOOLEAN => Value::Number(number(1)),
            kind::SHORT => Value::Number(number(2)),
            kind::LONG => Value::Number(number(4)),
            kind::TIME => Value::Time((number(8) / TICKS_IN_SECOND) as i64 - EPOCH_SECONDS),
            kind::WIDE_TEXT => {
                let (text, _) = UTF_16LE.decode_with_bom_removal(&bytes[..bytes.len() & !1]);
                Value::Text(text.split('\0').next().unwrap_or_default().into())
            }
            kind::NARROW_TEXT => {
                bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
                Value::Bytes(bytes)
            }
            kind::BINARY | kind::OBJECT => Value::Bytes(bytes),
            kind::BINARIES => match self.0.get_mut(&id) {
                Some(Value::List(list)) => return list.push(bytes),
                _ => Value::List(vec![bytes]),
            },
            _ => return,
        };
        self.0.insert(id, value);
    }

    /// Adds the weaker properties where these say nothing.
    pub(super) fn fill(&mut self, weaker: Self) {
        for (id, value) in weaker.0 {
            self.0.entry(id).or_insert(value);
        }
    }

    pub(super) fn number(&self, id: u16) -> Option<u64> {
        match self.0.get(&id)? {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub(super) fn is_on(&self, id: u16) -> bool {
        self.number(id).is_some_and(|number| number != 0)
    }

    /// In seconds since 1970.
    pub(super) fn time(&self, id: u16) -> Option<i64> {
        match self.0.get(&id)? {
            Value::Time(seconds) if (0..NEVER).contains(seconds) => Some(*seconds),
            _ => None,
        }
    }

    pub(super) fn bytes(&self, id: u16) -> Option<&[u8]> {
        match self.0.get(&id)? {
            Value::Bytes(bytes) => Some(bytes),
            Value::Text(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    pub(super) fn list(&self, id: u16) -> &[Vec<u8>] {
        match self.0.get(&id) {
            Some(Value::List(list)) => list,
            _ => &[],
        }
    }

    /// Nothing if it is blank. Without a code page, one is guessed.
    pub(super) fn text(&self, id: u16, code_page: Option<&'static Encoding>) -> Option<String> {
        let text = match self.0.get(&id)? {
            Value::Text(text) => text.into(),
            Value::Bytes(bytes) => text::decode(bytes, code_page),
            _ => return None,
        };
        let text = text.trim_end_matches('\0');
        (!text.trim().is_empty()).then(|| text.into())
    }
}
