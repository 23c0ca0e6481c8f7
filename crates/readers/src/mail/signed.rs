//! What an S/MIME signature encloses (RFC 5652, `SignedData`). The signature is not checked.

use yasna::{ASN1Result, BERReader, Tag};

/// The MIME entity that was signed, if these bytes hold one.
pub(super) fn content(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut content = None;
    // The certificates and signatures that follow are left unread, which the parser calls an error.
    let _ = yasna::parse_ber(bytes, |content_info| {
        content_info.read_sequence(|fields| {
            fields.next().read_oid()?;
            fields.next().read_tagged(Tag::context(0), |signed_data| {
                signed_data.read_sequence(|fields| {
                    let _version = fields.next().read_u8()?;
                    let _digests = fields.next().read_der()?;
                    content = Some(encapsulated(fields.next())?);
                    Ok(())
                })
            })
        })
    });
    content
}

fn encapsulated(info: BERReader) -> ASN1Result<Vec<u8>> {
    info.read_sequence(|fields| {
        fields.next().read_oid()?;
        fields.next().read_tagged(Tag::context(0), |octets| octets.read_bytes())
    })
}
