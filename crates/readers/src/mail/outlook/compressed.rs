//! Compressed RTF (MS-OXRTFCP), in which Outlook keeps a body.

use document::Fault;

use crate::little_endian::Fields;

const COMPRESSED: &[u8] = b"LZFu";
const STORED: &[u8] = b"MELA";
/// What the header has after its first field, which counts the bytes from there on.
const REST_OF_HEADER: usize = 12;
const WINDOW: usize = 4096;
const MIN_MATCH: usize = 2;
/// What the window starts with.
const PRESET: &[u8] =
    b"{\\rtf1\\ansi\\mac\\deff0\\deftab720{\\fonttbl;}{\\f0\\fnil \\froman \\fswiss \
    \\fmodern \\fscript \\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\\colortbl\\red0\
    \\green0\\blue0\r\n\\par \\pard\\plain\\f0\\fs20\\b\\i\\u\\tab\\tx";

/// The RTF, whose size is taken from `room`.
pub(super) fn unpack(bytes: &[u8], room: &mut u64) -> Result<Vec<u8>, Fault> {
    let mut rest = Fields(bytes);
    let (size, _unpacked_size, method) = (rest.size(), rest.size(), rest.bytes(4));
    let (size, checksum) = size.zip(rest.size()).ok_or(Fault::Damaged)?;
    let rtf = match method {
        Some(STORED) => rest.0.into(),
        Some(COMPRESSED) => {
            let packed = rest.bytes(size.saturating_sub(REST_OF_HEADER)).ok_or(Fault::Damaged)?;
            if crc(packed) as usize != checksum {
                return Err(Fault::Damaged);
            }
            expand(Fields(packed), *room)?
        }
        _ => return Err(Fault::Damaged),
    };
    *room = room.checked_sub(rtf.len() as u64).ok_or(Fault::TooLarge)?;
    Ok(rtf)
}

/// CRC-32 that starts from zero and is not inverted at the end.
pub(super) fn crc(bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(u32::MAX);
    hasher.update(bytes);
    !hasher.finalize()
}

fn expand(mut packed: Fields, room: u64) -> Result<Vec<u8>, Fault> {
    let mut text = PRESET.to_vec();
    'runs: while let Some(control) = packed.u8() {
        if text.len().saturating_sub(PRESET.len()) as u64 > room {
            return Err(Fault::TooLarge);
        }
        for bit in 0..8 {
            if control >> bit & 1 == 0 {
                text.extend(packed.u8());
                continue;
            }
            let Some(reference) = packed.u16().map(u16::swap_bytes) else { break 'runs };
            let distance = (text.len() + WINDOW - usize::from(reference >> 4)) % WINDOW;
            if distance == 0 {
                break 'runs;
            }
            for _ in 0..usize::from(reference & 0xf) + MIN_MATCH {
                text.push(text.len().checked_sub(distance).map_or(0, |from| text[from]));
            }
        }
    }
    text.drain(..PRESET.len());
    Ok(text)
}
