//! A chart whose titles and values are at hand as words.

use document::{Fault, Row, Style};

use super::pen::Pen;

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
        for title in &self.titles {
            pen.put(title, Style::PLAIN)?;
            pen.reading.out.end_line();
        }
        let mut rows = Vec::new();
        for values in &self.rows {
            let mut row = Row::new();
            for (column, value) in values {
                row.push((*column, pen.apart(|pen| pen.put(value, Style::PLAIN))?));
            }
            rows.push(row);
        }
        pen.reading.out.table(rows)
    }
}
