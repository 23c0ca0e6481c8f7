use std::time::Duration;

use config::MicroUsd;
use ipc::job::{Code, Outcome};
use tempfile::tempdir;

use super::*;
use crate::job::Job;
use crate::ledger::JobLedger;
use engine::ledger::{Charge, Ledger};
use engine::{Content, Stop};

fn admit(journal: &Journal, id: &str) -> Stored {
    let content = Ok(Content::Text(format!("private words of {id}")));
    journal.admit_running(&Job { id: id.into(), capability: "c".into(), content }).unwrap()
}

fn all(folder: &Path) -> Vec<JobRecord> {
    Records::open(folder).unwrap().unwrap().jobs(&Filter::default(), None).unwrap()
}

/// Promise O4.
#[test]
fn a_dead_owners_reservation_is_spent_and_a_live_ones_is_left() {
    let (folder, stop) = (tempdir().unwrap(), Stop::new().unwrap());
    let journal = Journal::open(folder.path()).unwrap();
    let account = Account::new(&journal, admit(&journal, "a").number, Budgets::default(), &stop);
    account.reserve("m", MicroUsd(700)).unwrap();

    drop(Journal::open(folder.path()).unwrap());
    assert_eq!(all(folder.path())[0].status, "running");

    drop(journal);
    let job = &all(folder.path())[0];
    assert_eq!((job.code.as_deref(), job.usage.usd), (Some("interrupted"), 0.0007));
}

/// Promises O4 and D4.
#[test]
fn parts_add_up_and_a_crash_spends_only_those_that_have_left() {
    let (folder, stop) = (tempdir().unwrap(), Stop::new().unwrap());
    let journal = Journal::open(folder.path()).unwrap();
    let (job, budgets) = (
        admit(&journal, "a").number,
        Budgets { global: Some(MicroUsd(1000)), ..Budgets::default() },
    );
    let account = Account::new(&journal, job, budgets, &stop);
    assert_eq!(account.hold("m", MicroUsd(1001)).unwrap_err().code, Code::OverLimit);
    account.hold("m", MicroUsd(1000)).unwrap();
    let tokens = providers::Tokens { input: 1, output: 1 };
    let charge = Charge { tokens, usd: MicroUsd(10) };
    for charge in [Some(charge), Some(charge), None] {
        account.settle(account.reserve("m", MicroUsd(200)).unwrap(), charge).unwrap();
    }
    assert!(!journal.postpone(job).unwrap(), "a refusal has cleared what was asked before");
    account.reserve("m", MicroUsd(200)).unwrap();

    drop(journal);
    let usage = all(folder.path())[0].usage;
    assert_eq!((usage.usd, usage.input_tokens, usage.unconfirmed), (0.00022, 2, true));
}

/// Promise S4.
#[test]
fn racing_jobs_of_two_processes_spend_a_budget_to_its_end_and_no_further() {
    let (folder, stop) = (tempdir().unwrap(), Stop::new().unwrap());
    let journals = [(); 2].map(|()| Journal::open(folder.path()).unwrap());
    let budgets = Budgets { global: Some(MicroUsd(1000)), ..Budgets::default() };
    let race = |journal| {
        let account = Account::new(journal, admit(journal, "a").number, budgets, &stop);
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

/// Promise O5. Rows of many sizes that finish out of order make SQLite move them between pages.
#[test]
fn erasing_leaves_no_copy_in_any_file_and_keeps_the_record() {
    let folder = tempdir().unwrap();
    let on_disk = |word: &str| {
        let files =
            folder.path().read_dir().unwrap().flat_map(|it| std::fs::read(it.unwrap().path()));
        files.map(|bytes| String::from_utf8_lossy(&bytes).matches(word).count()).sum::<usize>()
    };
    let journal = Journal::open(folder.path()).unwrap();
    for round in 0..40 {
        let jobs = [(); 16].map(|()| admit(&journal, "a"));
        for place in 0..16 {
            let result = "private words ".repeat(1 + (round * 37 + place * 11) % 60).into();
            journal
                .finish(
                    (&jobs[place * 7 % 16], ""),
                    Outcome::Ok(ipc::job::Done { result, ..Default::default() }),
                    Bill::default(),
                    None,
                )
                .unwrap();
        }
    }
    admit(&journal, "a running job");
    assert_eq!(journal.erase_older_than(Duration::from_secs(600)).unwrap(), 0);
    assert!(on_disk("private words") > 640);

    assert_eq!(journal.erase_older_than(Duration::ZERO).unwrap(), 640);
    assert!(journal.flush_erased());
    assert_eq!(on_disk("private words"), 0);
    let job = &all(folder.path())[1];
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
