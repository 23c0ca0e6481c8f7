//! Whole documents beside the text that they read as. `scripts/renew-golden` writes those texts anew.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use testkit::*;

const EXPECTED: &str = "expected";

fn samples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|ending| ending != EXPECTED)).collect()
}

fn read(sample: &Path) -> Value {
    Project::empty().feed(&["read", "--json"], fs::read(sample).unwrap()).expect(0).json()
}

/// The span that is just this word.
fn span_of(sample: &str, word: &str) -> Value {
    let read = read(samples().iter().find(|file| file.ends_with(sample)).unwrap());
    let letters = Vec::from_iter(read["text"].as_str().unwrap().chars());
    let holds = |span: &&Value| {
        let [start, end] = ["start", "end"].map(|side| span[side].as_u64().unwrap() as usize);
        String::from_iter(&letters[start..end]) == word
    };
    read["spans"].as_array().unwrap().iter().find(holds).unwrap().clone()
}

#[test]
fn every_sample_reads_as_its_expected_text() {
    assert!(samples().len() > 10);
    for sample in samples() {
        let read = read(&sample);
        let text = format!("{}\n\n{}", read["read"], read["text"].as_str().unwrap());
        let expected = sample.with_added_extension(EXPECTED);
        if std::env::var_os("SANDCASTLE_RENEW_GOLDEN").is_some() {
            fs::write(&expected, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(&expected).unwrap(), "{}", sample.display());
    }
}

#[test]
fn a_span_gives_a_words_rectangle_and_a_cells_name() {
    let total = span_of("invoice.pdf", "1,043.70");
    assert_eq!((&total["page"], &total["origin"]), (&1.into(), &"text".into()));
    // `pdftotext -bbox` puts the word's middle here.
    let sides =
        Vec::from_iter(total["box"].as_array().unwrap().iter().map(|side| side.as_f64().unwrap()));
    assert!(
        (sides[0]..sides[2]).contains(&0.795) && (sides[1]..sides[3]).contains(&0.388),
        "{total}"
    );
    assert!(sides[2] - sides[0] < 0.12 && sides[3] - sides[1] < 0.03, "{total}");

    let rate = span_of("ledger.xlsx", "6.5%");
    assert_eq!((&rate["sheet"], &rate["cell"]), (&1.into(), &"D2".into()));
}
