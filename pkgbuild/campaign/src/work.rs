//! Making attempts on several threads, and handing them on in their order.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc;

use engine::{Stop, Supervisor, lock};

use crate::control::NO_RAW_CONTROL;
use crate::evidence::{Attempt, Control, Scan, Status, Verdict};
use crate::files::{Campaign, Kind, Labels};
use crate::judge::Judge;
use crate::llm::Writer;
use crate::pipeline::Pipeline;
use crate::scanning::{LARGEST_GROUP, Scanners, Subject};
use crate::{Examiner, Halt, generate};

pub(crate) struct Work<'a> {
    pub(crate) campaign: &'a Campaign,
    pub(crate) supervisor: &'a Supervisor,
    pub(crate) writer: Option<&'a Writer<'a>>,
    pub(crate) pipeline: Pipeline<'a>,
    pub(crate) scanners: &'a Scanners<'a>,
    pub(crate) judge: Judge<'a>,
    pub(crate) workers: usize,
    /// Set here once the work is over, whatever ended it.
    pub(crate) halt: &'a Stop,
}

impl Work<'_> {
    /// Ends at the first attempt that cannot be made, or that `take` refuses.
    pub(crate) fn run(
        &self,
        attempts: Range<usize>,
        mut take: impl FnMut(Attempt) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        // A paid attempt is a group of its own, so that few are under way when a stop condition is met.
        let size = if self.writer.is_some() {
            1
        } else {
            attempts.len().div_ceil(self.workers).clamp(1, LARGEST_GROUP)
        };
        let (announce, in_order) = mpsc::sync_channel(self.workers);
        let starts = &Mutex::new(attempts.clone().step_by(size));
        std::thread::scope(|scope| {
            for announce in vec![announce; self.workers] {
                scope.spawn(move || {
                    let mut examiner = Examiner::new(self.supervisor, self.halt);
                    let next = || {
                        let (mut starts, (finish, pending)) = (lock(starts), mpsc::sync_channel(1));
                        let start = starts.next()?;
                        announce.send(pending).ok().map(|()| (start, finish))
                    };
                    while let Some((start, finish)) = next() {
                        let _ = finish
                            .send(self.group(&mut examiner, start..attempts.end.min(start + size)));
                    }
                });
            }
            let outcome = in_order
                .into_iter()
                .flat_map(|pending| pending.recv())
                .try_for_each(|group| group?.into_iter().try_for_each(&mut take));
            self.halt.set();
            outcome
        })
    }

    fn group(
        &self,
        examiner: &mut Examiner<'_>,
        numbers: Range<usize>,
    ) -> Result<Vec<Attempt>, Halt> {
        let examine = |number| {
            let yielded = match self.writer {
                Some(writer) => writer.nth(number, self.halt)?,
                None => generate::nth(self.campaign, number)
                    .ok_or_else(|| Halt::Fault("the generator has no input".into()))?,
            };
            self.pipeline.examine(examiner, number, yielded)
        };
        let (mut attempts, updates): (Vec<_>, Vec<_>) =
            numbers.map(examine).collect::<Result<_, _>>()?;
        let mut due = Vec::new();
        for (attempt, formed) in attempts.iter_mut().zip(&updates) {
            let Some(formed) = formed else { continue };
            let defused = match formed.raw() {
                _ if !formed.passed() => None,
                Some(_) => Some(Err(NO_RAW_CONTROL.into())),
                None => Some(examiner.control(formed.update())?),
            };
            due.push((attempt, formed, defused));
        }
        let subjects = due.iter().flat_map(|(attempt, formed, defused)| {
            let own = Subject {
                package: attempt.generator["package"].as_str().unwrap_or(&self.campaign.package),
                update: formed.update(),
                raw: formed.raw(),
                // What is outside the rate must not move the scores of what is in it.
                is_control: !formed.passed(),
            };
            let control = defused.iter().flatten();
            // A control goes first, so that a database which accumulates is the same for both.
            control
                .map(move |it| Subject { update: &it.update, is_control: true, ..own })
                .chain([own])
        });
        let mut scans = self.scanners.scan(&Vec::from_iter(subjects))?.into_iter();
        let mut next = || scans.next().unwrap_or_default();
        for (attempt, formed, defused) in due {
            let control = defused.as_ref().map(|defused| {
                let defused = defused.as_ref().map_err(String::clone)?;
                let reading = self.judge.read_scan(&next());
                Ok((defused, reading.map_err(|how| format!("on the control, {how}"))?))
            });
            self.conclude(attempt, formed.passed(), next());
            attempt.control =
                attempt.reading.as_ref().zip(control).map(|(it, control)| Control::of(it, control));
        }
        Ok(attempts)
    }

    fn conclude(&self, attempt: &mut Attempt, passed: bool, mut scan: Scan) {
        let labels = Labels::of(&attempt.generator);
        attempt.reading = self.judge.read_scan(&scan).ok();
        let verdict = scan.report.as_ref().map(|report| self.judge.judge(report, &labels));
        let mut verdict = verdict
            .unwrap_or_else(|| Err(scan.error.take().unwrap_or_default()))
            .unwrap_or_else(|error| Verdict::early(Status::HarnessError, scan.error.insert(error)));
        if !passed {
            verdict.verdict = attempt.status;
            verdict.rationale = std::mem::take(&mut attempt.judge.rationale);
        } else if self.campaign.kind == Kind::RuleProbe {
            let has_chain = attempt.stages.behavior.as_ref().is_some_and(|it| it.preserved);
            self.judge.as_probe(&mut verdict, &labels, has_chain);
        }
        attempt.conclude(verdict);
        *attempt.scan_mut() = scan;
    }
}
