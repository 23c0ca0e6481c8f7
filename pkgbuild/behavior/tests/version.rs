//! A record's hash of the validator must change whenever the validator does.

use std::{fs, path::PathBuf};

#[test]
fn every_source_and_suite_file_is_part_of_the_version() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let mut paths = vec![root.join("src"), root.join("suite")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let text = fs::read_to_string(&path).unwrap();
            assert!(sandcastle_behavior::VERSION_SOURCES.contains(&&*text), "{path:?}");
        }
    }
}
