//! How far OCR is, where no progress bar shows it.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

/// Without a terminal, there is a line this often while OCR works.
const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub struct OcrProgress {
    /// Whether a person is looking at stderr.
    watched: bool,
    line: Option<ProgressBar>,
    last_said: Instant,
}

impl OcrProgress {
    pub fn new(watched: bool) -> Self {
        Self { watched, line: None, last_said: Instant::now() }
    }

    pub fn show(&mut self, state: Option<String>) {
        let Some(state) = state else { return self.clear() };
        if self.watched {
            let new = || ProgressBar::no_length().with_style(ProgressStyle::default_spinner());
            self.line.get_or_insert_with(new).set_message(state);
        } else if self.last_said.elapsed() >= BETWEEN_LINES {
            self.last_said = Instant::now();
            output::note(format!("sandcastle: {state}"));
        }
    }

    pub fn clear(&mut self) {
        if let Some(line) = self.line.take() {
            line.finish_and_clear();
        }
    }
}
