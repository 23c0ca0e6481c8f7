//! gzip (RFC 1952): one packed stream, or several in a row that make one file.

use std::io::{self, ErrorKind, Read};

use document::Fault;
use flate2::bufread::GzDecoder;

use super::{Allowance, exactly, tar};

const SIGNATURE: &[u8] = b"\x1f\x8b\x08";

/// The unpacked bytes. What follows the last stream, such as padding, is passed over.
pub(super) struct Gzip<'a>(GzDecoder<&'a [u8]>);

impl<'a> Gzip<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(GzDecoder::new(bytes))
    }
}

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, rest) = (self.0.read(buffer)?, *self.0.get_ref());
            if read > 0 || buffer.is_empty() || !is_gzip(rest) {
                return Ok(read);
            }
            *self = Self::new(rest);
        }
    }
}

pub(super) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

pub(super) fn holds_tar(bytes: &[u8]) -> bool {
    let mut header = [0; tar::BLOCK];
    Gzip::new(bytes).read_exact(&mut header).is_ok() && tar::is_tar(&header)
}

pub(super) fn file(bytes: &[u8], allowance: &mut Allowance) -> Result<Vec<u8>, Fault> {
    exactly(Gzip::new(bytes), measure(bytes, allowance.member, allowance)?)
}

/// Unpacks it without keeping anything, and spends its size, which may be `most`. Only its end
/// tells that size, and whether the bytes are right. If the end is cut off, the rest is measured.
pub(super) fn measure(bytes: &[u8], most: u64, allowance: &mut Allowance) -> Result<u64, Fault> {
    let most = most.min(allowance.room);
    let mut unpacked = Gzip::new(bytes).take(most);
    let outcome = io::copy(&mut unpacked, &mut io::sink());
    let size = most - unpacked.limit();
    allowance.spend(size)?;
    match outcome.and_then(|_| unpacked.into_inner().read(&mut [0])) {
        Ok(0) => Ok(size),
        Ok(_) => Err(Fault::TooLarge),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(size),
        Err(_) => Err(Fault::Damaged),
    }
}
