use std::time::Duration;

use config::MicroUsd;
use protocol::job::{Code, Outcome};
use tempfile::tempdir;

use super::*;
use crate::meter::{Charge, Meter};
use crate::{Content, Job, Stop};

fn admit(journal: &Journal, id: &str) -> i64 {
    let content = Ok(Content::Text(format!("private words of {id}")));
    journal.admit_running(&Job { id: id.into(), capability: "c".into(), content }.into()).unwrap()
}

fn all(folder: &Path) -> Vec<JobRecord> {
    Records::open(folder).unwrap().unwrap().jobs(&Filter::default(), None).unwrap()
}

/// Promise O4.
#[test]
fn a_dead_owners_reservation_is_spent_and_a_live_ones_is_left() {
    let (folder, stop) = (tempdir().unwrap(), Stop::new().unwrap());
    let journal = Journal::open(folder.path()).unwrap();
    let account = Account::new(&journal, admit(&journal, "a"), Budgets::default(), &stop);
    account.reserve("m", MicroUsd(700)).unwrap();

    drop(Journal::open(folder.path()).unwrap());
    assert_eq!(all(folder.path())[0].status, "running");

    drop(journal);
    let job = &all(folder.path())[0];
    assert_eq!((job.code.as_deref(), job.usage.usd), (Some("interrupted"), 0.0007));
}

/// Promise S4.
#[test]
fn racing_jobs_of_two_processes_spend_a_budget_to_its_end_and_no_further() {
    let (folder, stop) = (tempdir().unwrap(), Stop::new().unwrap());
    let journals = [(); 2].map(|()| Journal::open(folder.path()).unwrap());
    let budgets = Budgets { global: Some(MicroUsd(1000)), ..Budgets::default() };
    let race = |journal| {
        let account = Account::new(journal, admit(journal, "a"), budgets, &stop);
        let reservation = account.reserve("m", MicroUsd(300)).map_err(|error| error.code)?;
        account
            .settle(reservation, Some(Charge { usd: MicroUsd(100), ..Charge::default() }))
            .map_err(|error| error.code)
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = journals
            .iter()
            .cycle()
            .take(32)
            .map(|journal| scope.spawn(move || race(journal)))
            .collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    // The eighth finds 700 spent, and its worst case of 300 still fits.
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 8);
    assert_eq!(outcomes.iter().filter(|&&outcome| outcome == Err(Code::OverLimit)).count(), 24);
}

#[test]
fn erasing_takes_content_and_result_off_the_disk_and_leaves_the_record() {
    let folder = tempdir().unwrap();
    let on_disk = || {
        let files = std::fs::read_dir(folder.path())
            .unwrap()
            .flat_map(|entry| std::fs::read(entry.unwrap().path()));
        files
            .map(|bytes| String::from_utf8_lossy(&bytes).matches("private words").count())
            .sum::<usize>()
    };
    let journal = Journal::open(folder.path()).unwrap();
    journal.finish(admit(&journal, "a"), Outcome::Ok { result: "private words".into() }).unwrap();
    assert_eq!(journal.erase_older_than(Duration::from_secs(60)).unwrap(), 0);
    assert!(on_disk() >= 2);

    assert_eq!(journal.erase_older_than(Duration::ZERO).unwrap(), 1);
    drop(journal);
    assert_eq!(on_disk(), 0);
    let job = &all(folder.path())[0];
    assert!(job.erased && job.id == "a" && job.content_sha256.is_some());
}

#[test]
fn a_reader_that_keeps_erased_text_in_the_log_is_noticed() {
    let folder = tempdir().unwrap();
    let journal = Journal::open(folder.path()).unwrap();
    let records = Records::open(folder.path()).unwrap().unwrap();
    let reader = file::open(folder.path()).unwrap();
    admit(&journal, "a");
    reader.execute_batch("BEGIN DEFERRED; CREATE TEMP TABLE copy AS SELECT * FROM jobs").unwrap();
    assert!(!records.flush_erased());
    drop(reader);
    assert!(records.flush_erased());
}

#[test]
fn a_newer_or_foreign_file_is_refused_untouched() {
    for (change, cause) in [
        ("PRAGMA user_version = 99", "format 99"),
        ("PRAGMA application_id = 7", "not a sandcastle journal"),
    ] {
        let folder = tempdir().unwrap();
        file::open(folder.path()).unwrap().execute_batch(change).unwrap();
        let before = std::fs::read(file::path(folder.path())).unwrap();
        let error = Journal::open(folder.path()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(file::path(folder.path())).unwrap(), before);
    }
}
