//! A table's header and rows, from CSV, TSV, xlsx, xls or ods. The content decides which.

mod delimited;
pub(crate) mod formats;
mod header;
mod quotes;
mod stored;
mod workbook;
mod xlsx;

use std::io::{self, BufWriter, Cursor, Read, Write};

use ipc::table::{Cell, Line, MAX_COLUMNS, Origin, Request};

type Row = Vec<Cell>;
/// The error is for the operator.
type Result<T> = std::result::Result<T, String>;

/// The header is looked for among so many rows.
const HEAD_ROWS: usize = 50;
/// In bytes, enough to tell a workbook by.
const MAGIC: u64 = 24;

pub(crate) fn serve(request: &Request) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut say = |line: &Line| {
        serde_json::to_writer(&mut out, line)?;
        out.write_all(b"\n")
    };
    let last = read(io::stdin(), request, &mut |line| say(&line).map_err(|it| it.to_string()));
    say(&last.map_or_else(Line::Error, |()| Line::End))?;
    out.flush()
}

type Say<'a> = &'a mut dyn FnMut(Line) -> Result<()>;

fn read(mut file: impl Read + Send, request: &Request, say: Say) -> Result<()> {
    let mut magic = Vec::new();
    file.by_ref().take(MAGIC).read_to_end(&mut magic).map_err(|error| error.to_string())?;
    let file = Cursor::new(magic.clone()).chain(file);
    match &magic[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook::read(file, request, say),
        start if crate::office::xls::is_bare(start) => workbook::read(file, request, say),
        _ if request.sheet.is_some() => Err("it is not a workbook, so --sheet is no use".into()),
        _ => delimited::read(file, request, say),
    }
}

fn is_blank(row: &Row) -> bool {
    row.iter().all(Cell::is_blank)
}

/// Leaves out what stands above the header, and empty rows.
fn send(
    rows: impl Iterator<Item = Result<Row>>,
    origin: Origin,
    request: &Request,
    say: Say,
) -> Result<()> {
    let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(is_blank)).map(|row| match row {
        Ok(row) if row.len() > MAX_COLUMNS => Err(format!("it has over {MAX_COLUMNS} columns")),
        row => row,
    });
    let mut head = rows.by_ref().take(HEAD_ROWS).collect::<Result<Vec<_>>>()?;
    let (at, _) = header::find(&head, &request.columns).ok_or("it is empty")?;
    let trimmed = |cell: &Cell| match cell {
        Cell::Text(name) => Cell::Text(name.trim().into()),
        other => other.clone(),
    };
    say(Line::Header { cells: head[at].iter().map(trimmed).collect(), origin })?;
    head.split_off(at + 1).into_iter().map(Ok).chain(rows).try_for_each(|row| say(Line::Row(row?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(bytes: &[u8], encoding: Option<&str>) -> Result<Vec<String>> {
        let (columns, encoding) = (vec!["Message".into()], encoding.map(Into::into));
        let mut rows = Vec::new();
        read(bytes, &Request { columns, encoding, sheet: None }, &mut |line| {
            if let Line::Header { cells, .. } | Line::Row(cells) = line {
                rows.push(Vec::from_iter(cells.iter().map(Cell::text)).join("|"));
            }
            Ok(())
        })?;
        Ok(rows)
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        let expected = Ok(["id|message", "007|a, b; \"é\"\nc", "2|d"].map(String::from).to_vec());
        let clean = "id,message\n007,\"a, b; \"\"é\"\"\nc\"\n2,d\n";
        let with = |delimiter| {
            clean
                .replace(",m", &format!("{delimiter}m"))
                .replace("7,", &format!("7{delimiter}"))
                .replace("2,", &format!("2{delimiter}"))
        };
        for text in [
            clean.into(),
            with(";"),
            with("\t"),
            with("|"),
            format!("sep=;\n{}", with(";")),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r"),
            format!("Message\n\"March\" export, all queues\n,\n{clean}\n , \n"),
        ] {
            assert_eq!(rows(text.as_bytes(), None), expected, "{text}");
        }
        let wide = format!("\u{feff}{clean}");
        let wide = Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(rows(&wide, None), expected);
        let latin = Vec::from_iter(clean.chars().map(|c| c as u8));
        assert_eq!(rows(&latin, Some("latin1")), expected);
        assert!(rows(&latin, None).unwrap_err().contains("--encoding"));
        assert!(rows(&wide[2..], None).unwrap_err().contains("--encoding utf-16le"));
    }

    #[test]
    fn one_column_keeps_its_commas_and_a_tsv_its_stray_quotes() {
        assert_eq!(rows(b"message\na, b\nc, d\n", None).unwrap(), ["message", "a, b", "c, d"]);
        let tsv = rows(b"id\tmessage\n1\t\"Hi\" she said\n2\t\"open\n3\tx\n", None).unwrap();
        assert_eq!(tsv[1..], ["1|\"Hi\" she said", "2|\"open", "3|x"]);
    }

    #[test]
    fn stray_quotes_that_pair_up_join_nothing() {
        for body in [
            "1,\"broken,x\n2,fine,y\n3,27\",z\n4,last,w\n",
            "Ann,\"broken,x\nBob,fine,y\n\nCy,z,27\"\n",
            "\"broken,a,1\n27\",b,2\n",
            "T-9,\"broken,x\nT-10,short\nT-11,27\",z\n",
            "1,\"broken,27\"\n",
        ] {
            let text = format!("id,message,more\n{body}");
            for delimiter in [",", ";", "|"] {
                let refusal = rows(text.replace(',', delimiter).as_bytes(), None).unwrap_err();
                assert!(refusal.contains("line 2 "), "{refusal}");
            }
            let lines = text.lines().filter(|line| !line.is_empty());
            let expected = Vec::from_iter(lines.map(|line| line.replace(',', "|")));
            assert_eq!(rows(text.replace(',', "\t").as_bytes(), None), Ok(expected));
        }
        let late = format!("id\tmessage\n{}2\t\"a\n3\tb\"\n", "1\tfine\n".repeat(200_000));
        assert!(rows(late.as_bytes(), None).unwrap_err().contains("line 200002 "));
    }

    #[test]
    fn a_quoted_cell_of_several_lines_stays_one() {
        for (text, cell) in [
            ("id,message\n1,\"Hello\nthanks, Bob\"\n", "Hello\nthanks, Bob"),
            ("id,message\n1,\"Hello\nthanks,Bob\"\n", "Hello\nthanks,Bob"),
            ("id\tmessage\n1\t\"Hello\nBob\"\n", "Hello\nBob"),
            ("id,message\n1,\"Ann Roy\n12, rue Haute\"\n", "Ann Roy\n12, rue Haute"),
            ("id,message\n1,\"Ann Roy\nHauptstr. 5\"\n", "Ann Roy\nHauptstr. 5"),
            (
                "id,message\n1,\"Ann\n1 Elm St, Apt 2\nTroy, NY\"\n",
                "Ann\n1 Elm St, Apt 2\nTroy, NY",
            ),
            // A quoted header settles the doubt.
            ("\"id\",\"message\"\n1,\"my data\n2,b\"\n", "my data\n2,b"),
            ("\"id\"\t\"message\"\n1\t\"my data\n2\tb\"\n", "my data\n2\tb"),
        ] {
            assert_eq!(rows(text.as_bytes(), None).unwrap()[1], format!("1|{cell}"));
        }
    }

    #[test]
    fn a_quoted_cell_elsewhere_excuses_no_stray_quote() {
        for (text, line) in [
            ("message,m\n\"Smith, John\",0\n\"broken,1\nb,2\n27\",3\nd,4\n", 3),
            ("id,message\n1,\"broken\n2,b\n3,27\"\n4,\"a, b\"\n", 2),
            ("id,message\n1,\"broken\n2,\"\"\n3,27\"\n", 2),
            ("\"id, old\",message\n1,\"broken\n2,b\n3,27\"\n", 2),
            ("id,message\nAnn,\"broken\nR2D2,27\"\n", 2),
            ("id\tmessage\n1\t\"Smith \"\"Jr\"\"\"\n2\t\"broken\n3\tb\n4\t27\"\n", 3),
        ] {
            let refusal = rows(text.as_bytes(), None).unwrap_err();
            assert!(refusal.contains(&format!("line {line} ")), "{refusal}");
        }
    }

    #[test]
    fn in_one_column_only_an_inch_mark_casts_doubt_on_a_cell_of_several_lines() {
        let body = "\"broken\nb\n27\"\nd\n";
        assert!(rows(format!("message\n{body}").as_bytes(), None).unwrap_err().contains("line 2 "));
        let settled = rows(format!("\"message\"\n{body}").as_bytes(), None).unwrap();
        assert_eq!(settled[1..], ["broken\nb\n27", "d"]);
        for cell in ["Hello,\n\nthanks\nBob", "Ann\n1 Elm St\nTroy, NY 12180", "a \"TV\"\nsize 27"]
        {
            let text = format!("message\n\"{}\"\nd\n", cell.replace('"', "\"\""));
            assert_eq!(rows(text.as_bytes(), None).unwrap()[1..], [cell, "d"]);
        }
    }

    #[test]
    fn a_tsv_is_quoted_throughout_or_not_at_all() {
        let unquoted = rows(b"id\tmessage\n1\t\"Hi\"\n2\t27\"\n", None).unwrap();
        assert_eq!(unquoted[1..], ["1|\"Hi\"", "2|27\""]);
        let mixed = rows(b"id\tmessage\n1\t\"two\nlines\"\n2\t\"open\n", None);
        assert!(mixed.unwrap_err().contains("line 4 "));
    }

    #[test]
    fn a_header_with_an_unnamed_column_is_not_taken_for_a_title() {
        let found = rows(b"Export,March\n,text,label\n0,a,x\n1,b,y\n", None).unwrap();
        assert_eq!(found, ["|text|label", "0|a|x", "1|b|y"]);
    }

    #[test]
    fn a_quote_that_would_join_rows_or_cut_a_cell_is_named() {
        for text in [
            "id,message\n1,\"open\n2,x\n",
            "id,message\n1,\"open\n2,\"x\"\n",
            "id, message, note\n1, \"a, b\",\n",
        ] {
            assert!(rows(text.as_bytes(), None).unwrap_err().contains("line 2"), "{text}");
        }
    }
}
