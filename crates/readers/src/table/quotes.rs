//! A quote that is not closed joins rows, and the CSV parser accepts that in silence.

/// Whether each quoted cell of a record, as that stands in the file, ends at its closing quote.
pub(super) fn are_whole(record: &[u8], delimiter: u8) -> bool {
    let ends_cell = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
    let mut bytes = record.iter().peekable();
    while let Some(first) = bytes.next() {
        if *first == b'"' {
            loop {
                if bytes.find(|&&byte| byte == b'"').is_none() {
                    return false;
                } else if bytes.next_if_eq(&&b'"').is_none() {
                    break;
                }
            }
            if !bytes.find(|&&byte| byte != b' ').is_none_or(ends_cell) {
                return false;
            }
        } else if !ends_cell(first) {
            bytes.find(|byte| ends_cell(byte));
        }
    }
    true
}
