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
            // After `, ` a quote does not count for the parser, which cuts the cell at its comma.
            while *first == b' ' && bytes.next_if_eq(&&b' ').is_some() {}
            let looks_quoted = *first == b' ' && delimiter != b'\t' && bytes.peek() == Some(&&b'"');
            let rest = bytes.by_ref().take_while(|byte| !ends_cell(byte));
            if rest.filter(|&&byte| byte == b'"').count() % 2 == 1 && looks_quoted {
                return false;
            }
        }
    }
    true
}
