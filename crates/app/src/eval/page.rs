//! An evaluation as one page that loads nothing.

use std::collections::BTreeMap;

use askama::Template;

use super::{Evaluation, Field};

/// The commonest labels and answers get a row and a column each.
const MOST_CLASSES: usize = 40;

#[derive(Template)]
#[template(path = "eval.html")]
struct Page<'a> {
    evaluation: &'a Evaluation,
}

pub(super) fn render(evaluation: &Evaluation) -> askama::Result<String> {
    Page { evaluation }.render()
}

/// Rows are labels, and columns answers.
struct Matrix {
    classes: Vec<String>,
    rows: Vec<(String, Vec<Count>)>,
}

struct Count {
    count: usize,
    is_right: bool,
    /// Of its row, in percent.
    share: usize,
}

impl Page<'_> {
    fn inert(&self, text: &str) -> String {
        untrusted::line(text)
    }

    fn matrix(&self, field: &Field) -> Matrix {
        let mut uses = BTreeMap::<&str, usize>::new();
        for ((expected, got), count) in &field.counts {
            [expected, got].into_iter().for_each(|class| *uses.entry(class).or_default() += count);
        }
        let mut classes = Vec::from_iter(uses.keys().copied());
        classes.sort_by_key(|class| std::cmp::Reverse(uses[class]));
        classes.truncate(MOST_CLASSES);
        classes.sort_by_key(|class| (class.starts_with("FAILED"), *class));
        let size = classes.len() + usize::from(uses.len() > classes.len());
        let place = |class| classes.iter().position(|it| *it == class).unwrap_or(classes.len());
        let mut counts = vec![vec![0; size]; size];
        for ((expected, got), count) in &field.counts {
            counts[place(expected)][place(got)] += count;
        }
        let named = classes.len();
        let classes =
            Vec::from_iter(classes.iter().chain(&["OTHER"]).take(size).map(|it| self.inert(it)));
        let rows = counts.iter().enumerate().filter_map(|(y, row)| {
            let total = Some(row.iter().sum::<usize>()).filter(|&total| total > 0)?;
            let cell = |(x, &count)| Count {
                count,
                is_right: x == y && x < named,
                share: count * 100 / total,
            };
            Some((classes[y].clone(), row.iter().enumerate().map(cell).collect()))
        });
        Matrix { rows: rows.collect(), classes }
    }
}
