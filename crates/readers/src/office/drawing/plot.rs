//! A chart whose titles and values are at hand as words.

use document::{Builder, Fault, Row, Spot, Style};

use super::pen::{Pen, put};

#[derive(Default)]
pub(in crate::office) struct Plot {
    pub(in crate::office) titles: Vec<String>,
    /// Each value after its column.
    pub(in crate::office) rows: Vec<Vec<(usize, String)>>,
}

impl Plot {
    pub(super) fn write(&self, pen: &mut Pen) -> Result<(), Fault> {
        if !pen.is_in_view() {
            let values = self.rows.iter().flatten().map(|(_, value)| value);
            self.titles.iter().chain(values).for_each(|words| pen.reading.out.hide(words));
            return Ok(());
        }
        self.write_at(pen.spot(), &mut pen.reading.out)
    }

    pub(in crate::office) fn write_at(
        &self,
        spot: Option<Spot>,
        out: &mut Builder,
    ) -> Result<(), Fault> {
        for title in &self.titles {
            put(title, Style::PLAIN, spot, out)?;
            out.end_line();
        }
        let mut rows = Vec::new();
        for values in &self.rows {
            let mut row = Row::new();
            for (column, value) in values {
                let around = out.suspend();
                put(value, Style::PLAIN, spot, out)?;
                row.push((*column, out.resume(around)));
            }
            rows.push(row);
        }
        out.table(rows)
    }
}
