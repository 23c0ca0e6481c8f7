//! What an S/MIME signature encloses (RFC 5652, `SignedData`). The signature is not checked.

use yasna::{ASN1Result, BERReader, Tag};

const SIGNED_DATA: [u64; 7] = [1, 2, 840, 113_549, 1, 7, 2];

/// The MIME entity that was signed, if these bytes hold one.
pub(crate) fn content(bytes: &[u8]) -> Option<Vec<u8>> {
    enclosed(bytes).flatten()
}

/// Whether these bytes are a signature that encloses nothing, whatever type a mailer gave them.
pub(super) fn is_detached(bytes: &[u8]) -> bool {
    enclosed(bytes).is_some_and(|content| content.is_none())
}

/// Nothing if these bytes are no signature.
fn enclosed(bytes: &[u8]) -> Option<Option<Vec<u8>>> {
    let mut content = None;
    // The certificates and signatures that follow are left unread, which the parser calls an error.
    let _ = yasna::parse_ber(bytes, |content_info| {
        content_info.read_sequence(|fields| {
            if fields.next().read_oid()?.components() != &SIGNED_DATA {
                return Ok(());
            }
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

fn encapsulated(info: BERReader) -> ASN1Result<Option<Vec<u8>>> {
    info.read_sequence(|fields| {
        fields.next().read_oid()?;
        fields.read_optional(|content| {
            content.read_tagged(Tag::context(0), |octets| octets.read_bytes())
        })
    })
}
