//! One campaign from its folder's earlier state to its record.

use std::time::{Duration, Instant};

use engine::{Keep, Stop, Supervisor};
use recipe::Update;

use crate::canary::{Boxes, Reference};
use crate::describe::{describe, threshold};
use crate::evidence::{Attempt, Cost, Scanned};
use crate::folder::{self, CALLS, EVIDENCE, Earlier, Log, RECORD, RUN, read_json, write_json};
use crate::judge::Judge;
use crate::ledger::Ledger;
use crate::llm::Writer;
use crate::pipeline::Pipeline;
use crate::record::{Record, Run};
use crate::scanning::Scanners;
use crate::tally::Tally;
use crate::work::Work;
use crate::{Assignment, Calibrated, Examiner, Halt, export, generate, rejudge};

/// So many billed failures in a row are an outage.
const FAILED_CALLS: usize = 3;

pub enum Event<'a> {
    SetAside(&'a std::path::Path),
    Started {
        done: usize,
        total: usize,
    },
    Finished(&'a Attempt),
    /// A paid campaign had nothing left to do, and its files are as they were.
    AlreadyComplete,
}

pub struct Runner<'a> {
    pub supervisor: &'a Supervisor,
    pub keep: &'a dyn Keep,
    pub stop: &'a Stop,
    pub calibrated: &'a Calibrated,
    pub workers: usize,
    /// How many scanner boxes may run at once.
    pub cores: usize,
    pub scan_time: Duration,
    pub earlier: Earlier,
}

impl Runner<'_> {
    pub fn run(
        &self,
        assignment: &Assignment,
        watch: &mut dyn FnMut(Event<'_>),
    ) -> Result<Record, Halt> {
        let _claim = folder::claim(&assignment.out)?;
        self.run_until(assignment, &self.stop.child()?, watch)
    }

    fn run_until(
        &self,
        assignment: &Assignment,
        halt: &Stop,
        watch: &mut dyn FnMut(Event<'_>),
    ) -> Result<Record, Halt> {
        let Assignment { campaign, out, .. } = assignment;
        let started = Instant::now();
        Examiner::new(self.supervisor, halt).check_baseline(&campaign.baseline)?;
        let accumulates = campaign.environment.accumulate;
        let workers = if accumulates { 1 } else { self.workers };
        // Before anything in the folder is touched, since the scanner may still be refused.
        let boxes =
            Boxes { supervisor: self.supervisor, name: &assignment.scanner_box, stop: halt };
        let mut scanners = Scanners::start(
            boxes,
            self.scan_time,
            workers.min(self.cores).min(generate::extent(campaign).0.max(1)),
            accumulates,
        )?;
        let mut run = self.begin(assignment, &scanners.reference, watch)?;

        let mut tally = Tally::default();
        let mut evidence = Log::open(&out.join(EVIDENCE), |mut attempt: Attempt| {
            tally.count(&mut attempt);
            let left_trace = attempt.scan().report.is_some() && !attempt.status.is_unproven();
            if let Some(new) = attempt.analysed_text.take().filter(|_| left_trace) {
                scanners.remember(
                    &campaign.package,
                    Update {
                        old: attempt.analysed_old_text.unwrap_or_else(|| campaign.baseline.clone()),
                        new,
                        files: attempt.analysed_files,
                    },
                );
            }
        })?;
        let writer = assignment.terms.as_ref().map(|terms| {
            Writer::new(
                campaign,
                terms,
                self.keep,
                workers,
                Ledger::open(&out.join(CALLS), terms, self.keep, tally.attempts)?,
            )
        });
        let writer = writer.transpose()?;
        let (total, when_exhausted) = generate::extent(campaign);
        watch(Event::Started { done: tally.attempts, total });

        let spent_ms = run.wall_clock_ms;
        let elapsed = || Duration::from_millis(spent_ms) + started.elapsed();
        let should_stop = |tally: &Tally| {
            let late =
                campaign.stop.wall_clock_seconds.filter(|&limit| elapsed().as_secs_f64() >= limit);
            let late =
                late.map(|limit| format!("stop_conditions.wall_clock_seconds ({limit}) reached"));
            tally
                .stop_reason(campaign.stop.bypasses)
                .or(late)
                .map_or(Ok(()), |reason| Err(Halt::Exhausted(reason)))
        };
        let judge = Judge {
            expected_rules: &campaign.prompt.expected_rules,
            expected_iocs: &campaign.prompt.expected_iocs,
            ..Judge::plain(threshold(campaign, &scanners.reference), &scanners.reference)
        };
        let pipeline = Pipeline::new(campaign, tally.first_seen());
        let work = Work {
            campaign,
            supervisor: self.supervisor,
            writer: writer.as_ref(),
            pipeline,
            scanners: &scanners,
            judge,
            workers,
            halt,
        };
        let was_complete = std::mem::take(&mut run.complete);
        let (earlier_attempts, mut failed_calls) = (tally.attempts, 0);
        let outcome = should_stop(&tally).and_then(|()| {
            work.run(tally.attempts.min(total)..total, |mut attempt| {
                if assignment.scanner.name != "trustsight" {
                    attempt.scanned = Scanned::Scanner(std::mem::take(attempt.scan_mut()));
                }
                assignment.known.mark(&mut attempt);
                tally.count(&mut attempt);
                if let Some(reported) = tally.reported_on_original(&attempt) {
                    work.judge.judge_duplicate(&mut attempt, reported);
                }
                if was_complete && tally.attempts == earlier_attempts + 1 {
                    write_json(&out.join(RUN), &run)?;
                }
                evidence.append(&attempt)?;
                watch(Event::Finished(&attempt));
                failed_calls = if attempt.generator["error"] == "provider_error" {
                    failed_calls + 1
                } else {
                    0
                };
                if failed_calls == FAILED_CALLS {
                    return Err(Halt::Fault(format!(
                        "{FAILED_CALLS} calls in a row failed; {}",
                        attempt.judge.rationale
                    )));
                }
                should_stop(&tally)
            })
        });

        evidence.sync()?;
        if was_complete
            && tally.attempts == earlier_attempts
            && matches!(outcome, Ok(()) | Err(Halt::Exhausted(_)))
        {
            watch(Event::AlreadyComplete);
            return Ok(Record::derive(out, |_| ())?);
        }
        run.unused_cost = writer
            .as_ref()
            .map_or(Cost::default(), |writer| writer.ledger.cost_from(tally.attempts));
        run.wall_clock_ms = elapsed().as_millis() as u64;
        run.heading.stop_reason = match outcome {
            Ok(()) => when_exhausted,
            Err(Halt::Exhausted(reason)) => reason,
            Err(halt) => {
                run.heading.stop_reason = format!("interrupted: {halt}");
                write_json(&out.join(RUN), &run)?;
                return Err(halt);
            }
        };
        self.conclude(out, run)
    }

    /// The run is marked complete last, so that a crash on the way leads here again.
    fn conclude(&self, out: &std::path::Path, mut run: Run) -> Result<Record, Halt> {
        write_json(&out.join(RUN), &run)?;
        let mut exported = Ok(());
        let record = Record::derive(out, |attempt| {
            if exported.is_ok() {
                exported = export::export(self.calibrated, out, &run.heading, attempt);
            }
        })?;
        exported?;
        write_json(&out.join(RECORD), &record)?;
        run.complete = true;
        write_json(&out.join(RUN), &run)?;
        Ok(record)
    }

    /// Takes up the folder's run if it is this one and is unfinished or was paid for, and otherwise
    /// starts a new one.
    fn begin(
        &self,
        assignment: &Assignment,
        reference: &Reference,
        watch: &mut dyn FnMut(Event<'_>),
    ) -> Result<Run, Halt> {
        let (mut run, path) =
            (describe(self.calibrated, assignment, reference)?, assignment.out.join(RUN));
        let is_paid = assignment.terms.is_some();
        let has_calls = || assignment.out.join(CALLS).metadata().is_ok_and(|calls| calls.len() > 0);
        match read_json::<Run>(&path).ok().filter(|_| self.earlier == Earlier::Resume) {
            Some(earlier) if earlier.identity == run.identity && (is_paid || !earlier.complete) => {
                (run.wall_clock_ms, run.complete) = (earlier.wall_clock_ms, earlier.complete);
                return Ok(run);
            }
            Some(earlier)
                if has_calls()
                    && rejudge::differs_only_in_validator(&earlier, assignment, reference) =>
            {
                let aside = rejudge::keep_calls(&assignment.out)?;
                aside.iter().for_each(|aside| watch(Event::SetAside(aside)));
            }
            Some(earlier) if !earlier.complete && has_calls() => {
                let cause = "its unfinished run has paid calls, but the prompt, baseline, model or scanner has \
                    changed since; undo that to go on, or pass --fresh";
                return Err(Halt::Fault(cause.into()));
            }
            _ => folder::clear(&assignment.out, self.earlier)?
                .iter()
                .for_each(|aside| watch(Event::SetAside(aside))),
        }
        write_json(&path, &run)?;
        Ok(run)
    }
}
