//! Parts of a JSON text, as they were written.
//!
//! serde_json's `RawValue` would do this, but its feature makes every `Value` in the binary replace
//! an object with a certain key by the JSON in that field.

use serde::de::IgnoredAny;

/// The first field called `name`. What follows its value may be broken or cut off.
pub(crate) fn field<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut rest = object;
    let mut lead = b'{';
    loop {
        let key: String = serde_json::from_slice(value_after(lead, &mut rest)?).ok()?;
        let value = value_after(b':', &mut rest)?;
        if key == name {
            return Some(value);
        }
        lead = b',';
    }
}

/// The items of a list, as far as they are whole.
pub(crate) fn items(mut list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut lead = b'[';
    std::iter::from_fn(move || value_after(std::mem::replace(&mut lead, b','), &mut list))
}

fn value_after<'a>(lead: u8, rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let text = rest.trim_ascii_start().strip_prefix(&[lead])?;
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let (value, after) = text.split_at(values.byte_offset());
    *rest = after;
    Some(value.trim_ascii_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_spelling() {
        let json = br#" { "a" : {"b": 0}, "\u0062" : [ 1.0 ,"],\"", { "c":[] },null ], "b": "cut"#;
        let list = field(json, "b").unwrap();
        let expected = ["1.0", r#""],\"""#, r#"{ "c":[] }"#, "null"].map(str::as_bytes);
        assert_eq!(items(list).collect::<Vec<_>>(), expected);
        assert_eq!(field(json, "c"), None);
        assert_eq!(field(list, "c"), None);
        assert_eq!(items(b"[ ]").count(), 0);
    }
}
