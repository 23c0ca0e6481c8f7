//! The board against simulated providers, on a clock that the tests move.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use config::Pacing;
use engine::pacer::{Refusal, RefusalKind, Report, Verdict};
use engine::{Blame, Failed};
use ipc::job::{Code, JobError};
use providers::{Quota, RateLimits, Tokens};

use super::board::{Board, Clearance, LaneSpec};
use super::model::Patience;

const SIZE: Tokens = Tokens { input: 900, output: 100 };

fn board(
    concurrency: usize,
    lanes: usize,
    patience: Patience,
    pacing: Pacing,
    now: Instant,
) -> Board {
    let lane = |_| LaneSpec {
        at_once: concurrency,
        capabilities: [("c".into(), Some("m".into()))].into(),
    };
    let lanes = Vec::from_iter((0..lanes).map(lane));
    Board::new(concurrency, patience, &lanes, &[("m".into(), pacing)].into(), now)
}

fn error() -> JobError {
    JobError::transient(Code::ProviderError, "no")
}

fn plain(verdict: Verdict) -> Report {
    Report { verdict, limits: RateLimits::default() }
}

fn answer() -> Report {
    plain(Verdict::Answered(Some(SIZE)))
}

fn refusal(kind: RefusalKind, retry_after: Option<f64>) -> Report {
    let retry_after = retry_after.map(Duration::from_secs_f64);
    plain(Verdict::Refused(Refusal { kind, retry_after, error: error(), cause: "no".into() }))
}

#[derive(Clone, Copy)]
struct Batch {
    jobs: u64,
    workers: usize,
    /// How long an answer takes. A refusal takes 10 ms, and so does the start of a box. A request is
    /// up to 30 ms on its way.
    latency: f64,
    patience: Patience,
    pacing: Pacing,
    seed: u64,
}

struct Random(u64);

impl Random {
    /// From 0 to 1.
    fn next(&mut self) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[derive(Debug, Default)]
struct Tally {
    requests: u64,
    refused: u64,
    ok: u64,
    failed: u64,
    last_ok: f64,
    seconds: f64,
}

fn batch(jobs: u64) -> Batch {
    Batch {
        jobs,
        workers: 16,
        latency: 0.05,
        patience: Patience::Limited,
        pacing: Pacing::default(),
        seed: 1,
    }
}

impl Batch {
    /// `provider` gets the time in seconds and the job's number, from 1.
    fn run(self, mut provider: impl FnMut(f64, u64) -> Report) -> Tally {
        let (start, moment) = (Instant::now(), Duration::from_millis(10));
        let mut board = board(self.workers, 1, self.patience, self.pacing, start);
        let (mut now, mut tally, mut entered) = (start, Tally::default(), 0);
        // Each running job's next step: an answer if it has one, else its request.
        let mut steps: BTreeMap<(Instant, u64), Option<Report>> = BTreeMap::new();
        let (mut waiting, mut random) = (Vec::new(), Random(self.seed));
        while tally.ok + tally.failed < self.jobs {
            tally.seconds = (now - start).as_secs_f64();
            assert!(tally.seconds < 3600.0, "{tally:?}");
            while entered < self.jobs && board.room(0, now).is_ok_and(|room| room > 0) {
                entered = board.enter(0, "c");
                waiting.push(entered);
            }
            let dismissed =
                Vec::from_iter(waiting.extract_if(.., |id| board.given_up(*id).is_some()));
            tally.failed += dismissed.len() as u64;
            dismissed.iter().for_each(|&id| board.leave(id));
            let due = loop {
                match board.next(now) {
                    Ok(id) => {
                        waiting.retain(|&other| other != id);
                        steps.insert((now + moment, id), None);
                    }
                    Err(due) => break due.unwrap_or(now + 20 * moment).min(now + 20 * moment),
                }
            };
            let Some(step) = steps.first_entry().filter(|step| step.key().0 <= due) else {
                now = if dismissed.is_empty() { due } else { now };
                continue;
            };
            let ((at, id), report) = step.remove_entry();
            now = at;
            let seconds = (now - start).as_secs_f64();
            let blame = match report {
                Some(report) => {
                    let blame = match report.verdict {
                        Verdict::Answered(_) | Verdict::Rejected { .. } => None,
                        Verdict::Failed(_) => Some(Blame::Job),
                        Verdict::Refused(_) => Some(Blame::Model),
                    };
                    board.report(id, report, now);
                    blame
                }
                None => match board.send(id, SIZE, now) {
                    Clearance::Denied => Some(Blame::Model),
                    Clearance::At(time) => {
                        steps.insert((time.min(now + 20 * moment), id), None);
                        continue;
                    }
                    Clearance::Now => {
                        let report = provider(seconds + 0.03 * random.next(), id);
                        let is_refused = matches!(report.verdict, Verdict::Refused(_));
                        tally.requests += 1;
                        tally.refused += u64::from(is_refused);
                        let took =
                            if is_refused { moment } else { Duration::from_secs_f64(self.latency) };
                        steps.insert((now + took, id), Some(report));
                        continue;
                    }
                },
            };
            match blame {
                Some(blame) if board.retry(id, &Failed { error: error(), blame }, now) => {
                    waiting.push(id);
                    continue;
                }
                Some(_) => tally.failed += 1,
                None => (tally.ok, tally.last_ok) = (tally.ok + 1, seconds),
            }
            board.leave(id);
        }
        tally
    }
}

#[derive(Clone, Copy, Debug)]
enum Limiter {
    /// Holds so many requests.
    Bucket(f64),
    /// Of so many seconds.
    FixedWindow(f64),
    SlidingWindow(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tells {
    Nothing,
    RetryAfter,
    Quota,
}

fn limited(
    rate: f64,
    limiter: Limiter,
    tells: Tells,
    phase: f64,
) -> impl FnMut(f64, u64) -> Report {
    let (mut accepted, mut level, mut last) = (Vec::<f64>::new(), 0.0f64, 0.0);
    move |now, _| {
        let now = now.max(last);
        (level, last) = ((level - (now - last) * rate).max(0.0), now);
        let (limit, used, next, reset) = match limiter {
            Limiter::Bucket(size) => {
                (size, level, (level + 1.0 - size) / rate, (level + 1.0).min(size) / rate)
            }
            Limiter::FixedWindow(span) => {
                let began = ((now + phase) / span).floor() * span - phase;
                accepted.retain(|&at| at >= began);
                (rate * span, accepted.len() as f64, began + span - now, began + span - now)
            }
            Limiter::SlidingWindow(span) => {
                accepted.retain(|&at| at > now - span);
                (
                    rate * span,
                    accepted.len() as f64,
                    accepted.first().map_or(0.0, |at| at + span - now),
                    span,
                )
            }
        };
        let mut report = if used + 1.0 <= limit + 1e-9 {
            accepted.push(now);
            level += 1.0;
            answer()
        } else {
            refusal(RefusalKind::RateLimit, (tells != Tells::Nothing).then(|| next.ceil()))
        };
        let (remaining, reset) = ((limit - used - 1.0) as u64, Duration::from_secs_f64(reset));
        report.limits.requests =
            (tells == Tells::Quota).then_some(Quota { limit: limit as u64, remaining, reset });
        report
    }
}

#[test]
fn a_fixed_limit_is_nearly_reached_with_few_refusals_however_it_is_counted() {
    let mut misses = Vec::new();
    for (rate, jobs, span) in [(20.0, 500, 1.0), (5.0, 200, 1.0), (0.25, 500, 60.0)] {
        let size: f64 = rate * span;
        let limiters = [
            Limiter::Bucket(size),
            Limiter::Bucket((size / 5.0).max(2.0)),
            Limiter::FixedWindow(span),
            Limiter::SlidingWindow(span),
        ];
        for (limiter, tells) in limiters.iter().flat_map(|&it| {
            [Tells::Nothing, Tells::RetryAfter, Tells::Quota].map(|tells| (it, tells))
        }) {
            // Answers that take as long as eight requests may leave make for late news.
            for (latency, least, most) in [(0.02, 0.85, 0.15), ((8.0 / rate).min(10.0), 0.7, 0.25)]
            {
                // Such a window is free again long before the reset that it announces.
                let is_misleading =
                    matches!((limiter, tells), (Limiter::SlidingWindow(_), Tells::Quota));
                let least = if is_misleading { 0.6 } else { least };
                let tally =
                    Batch { latency, ..batch(jobs) }.run(limited(rate, limiter, tells, 0.3));
                let reached = jobs as f64 / (tally.seconds - latency) / rate;
                let refused = tally.refused as f64 / tally.requests as f64;
                if tally.failed > 0 || reached < least || refused >= most {
                    misses.push(format!(
                        "{rate} {limiter:?} {tells:?} {latency}: {reached:.2} {refused:.2} {}",
                        tally.failed
                    ));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn refusals_that_come_at_any_rate_do_not_slow_a_batch_for_long() {
    for (share, seed) in
        [0.03, 0.1, 0.3].into_iter().flat_map(|share| (1..4).map(move |seed| (share, seed)))
    {
        let (batch, mut random) = (Batch { latency: 0.5, ..batch(1000) }, Random(seed));
        let tally = batch.run(|_, _| {
            if random.next() < share { refusal(RefusalKind::RateLimit, None) } else { answer() }
        });
        let undisturbed = batch.run(|_, _| answer()).seconds;
        assert!(
            tally.ok == 1000 && tally.seconds < undisturbed * (1.5 + 15.0 * share),
            "{share} {seed} {undisturbed} {tally:?}"
        );
    }
}

#[test]
fn configured_limits_are_reached_without_a_refusal() {
    let by_requests = Pacing { requests_per_minute: Some(600), ..Pacing::default() };
    let by_tokens = Pacing { tokens_per_minute: Some(600_000), ..Pacing::default() };
    for pacing in [by_requests, by_tokens] {
        let tally = Batch { pacing, ..batch(300) }.run(limited(
            10.0,
            Limiter::Bucket(2.0),
            Tells::Nothing,
            0.0,
        ));
        assert!(tally.refused == 0 && (29.0..31.0).contains(&tally.seconds), "{tally:?}");
    }
}

#[test]
fn an_outage_is_waited_out_with_few_tries() {
    for kind in [RefusalKind::Overload, RefusalKind::RateLimit, RefusalKind::Unreachable] {
        let tally = batch(500)
            .run(|now, _| if (0.5..20.5).contains(&now) { refusal(kind, None) } else { answer() });
        assert!(
            tally.ok == 500 && tally.refused < 30 && tally.seconds < 35.0,
            "{kind:?} {tally:?}"
        );
    }
}

#[test]
fn a_batch_gives_up_at_once_on_a_bad_key_and_in_the_end_on_all_else() {
    for (report, most_requests, seconds) in [
        ((|| refusal(RefusalKind::Setup, None)) as fn() -> Report, 16, 0.0..1.0),
        (|| refusal(RefusalKind::RateLimit, Some(3600.0)), 20, 0.0..2.0),
        (|| refusal(RefusalKind::Unreachable, None), 20, 1.0..3.0),
        (|| refusal(RefusalKind::Forbidden, None), 20, 1.0..10.0),
        (|| refusal(RefusalKind::Overload, None), 40, 120.0..135.0),
        (|| plain(Verdict::Failed(error())), 30, 120.0..155.0),
    ] {
        let tally = batch(500).run(|_, _| report());
        assert!(
            tally.failed == 500
                && tally.requests <= most_requests
                && seconds.contains(&tally.seconds),
            "{seconds:?} {tally:?}"
        );
    }
}

#[test]
fn jobs_that_are_refused_for_ever_fail_alone_and_hold_up_no_other() {
    for patience in [Patience::Limited, Patience::Endless] {
        for (workers, bad) in [
            (16, &[1][..]),
            (1, &[1]),
            (16, &[40, 41, 42]),
            (1, &[1, 2]),
            (1, &[2, 3]),
            (16, &[9, 99, 199]),
            (4, &[3, 13, 23, 33, 43, 53]),
        ] {
            for (kind, wait) in [
                (RefusalKind::RateLimit, None),
                (RefusalKind::RateLimit, Some(1.0)),
                (RefusalKind::RateLimit, Some(120.0)),
                (RefusalKind::Overload, None),
            ] {
                // A service cannot know that nobody else would be refused before the wait is over.
                if patience == Patience::Endless && wait > Some(1.0) {
                    continue;
                }
                let batch = Batch { workers, patience, ..batch(300) };
                let tally = batch
                    .run(|_, job| if bad.contains(&job) { refusal(kind, wait) } else { answer() });
                let undisturbed = batch.run(|_, _| answer()).last_ok;
                let is_right = tally.failed == bad.len() as u64 && tally.seconds < 145.0;
                assert!(
                    is_right && tally.last_ok < undisturbed + 20.0,
                    "{patience:?} {workers} {bad:?} {kind:?} {wait:?} {tally:?}"
                );
            }
        }
    }
}

#[test]
fn a_service_outlasts_a_long_outage_of_any_kind() {
    for kind in [
        RefusalKind::Setup,
        RefusalKind::Forbidden,
        RefusalKind::RateLimit,
        RefusalKind::Unreachable,
    ] {
        let service = Batch { patience: Patience::Endless, ..batch(100) };
        let tally = service.run(|now, _| if now < 900.0 { refusal(kind, None) } else { answer() });
        assert!(tally.ok == 100 && tally.seconds < 950.0, "{kind:?} {tally:?}");
    }
}

fn filled(concurrency: usize, jobs: [u64; 3], now: Instant) -> (Board, Vec<usize>) {
    let mut board = board(concurrency, 3, Patience::Endless, Pacing::default(), now);
    let lanes = Vec::from_iter((0..3).flat_map(|lane| (0..jobs[lane]).map(move |_| lane)));
    lanes.iter().for_each(|&lane| _ = board.enter(lane, "c"));
    (board, lanes)
}

#[test]
fn lanes_share_the_workers_and_a_flood_leaves_one_for_each_idle_lane() {
    for (concurrency, jobs, expected) in [
        (9, [50, 50, 50], [3, 3, 3]),
        (9, [50, 1, 50], [4, 1, 4]),
        (9, [50, 0, 0], [7, 0, 0]),
        (1, [0, 5, 0], [0, 1, 0]),
    ] {
        let now = Instant::now();
        let ((mut board, lanes), mut running) = (filled(concurrency, jobs, now), [0; 3]);
        while let Ok(id) = board.next(now) {
            running[lanes[id as usize - 1]] += 1;
        }
        assert_eq!(running, expected);
    }
}

#[test]
fn with_one_worker_lanes_take_turns() {
    let now = Instant::now();
    let (mut board, lanes) = filled(1, [9, 9, 9], now);
    let turn = |_| {
        let id = board.next(now).unwrap();
        board.leave(id);
        lanes[id as usize - 1]
    };
    assert_eq!(Vec::from_iter((0..6).map(turn)), [0, 1, 2, 0, 1, 2]);
}

#[test]
fn billed_failures_slow_only_the_lane_that_met_them() {
    let now = Instant::now();
    let (mut board, _) = filled(9, [3, 0, 0], now);
    while let Ok(id) = board.next(now) {
        board.send(id, SIZE, now);
        board.report(id, plain(Verdict::Failed(error())), now);
        board.leave(id);
    }
    assert!(board.room(0, now).is_err());
    assert_eq!([board.room(0, now + Duration::from_secs(1)), board.room(1, now)], [Ok(1), Ok(9)]);
}

#[test]
fn an_outage_holds_the_sources_until_its_last_job_is_cancelled() {
    let now = Instant::now();
    let (mut board, _) = filled(9, [1, 0, 0], now);
    let id = board.next(now).unwrap();
    board.send(id, SIZE, now);
    board.report(id, refusal(RefusalKind::Setup, None), now);
    assert!(board.retry(id, &Failed { error: error(), blame: Blame::Model }, now));
    assert!(board.room(1, now).is_err() && board.next(now).is_err());
    board.leave(id);
    assert_eq!(board.room(1, now), Ok(9));
}

/// The other job has the second worker, and waits for the money that the parts hold.
#[test]
fn parts_take_turns_in_their_documents_place_even_when_another_job_holds_the_trial() {
    let mut now = Instant::now();
    let mut board = board(2, 1, Patience::Endless, Pacing::default(), now);
    let (document, other) = (board.enter(0, "c"), board.enter(0, "c"));
    assert_eq!([board.next(now), board.next(now)], [Ok(document), Ok(other)]);
    board.lend(document);
    let (first, second) = (board.enter_part(document), board.enter_part(document));
    assert_eq!([board.next(now), board.next(now)], [Ok(first), Err(None)]);

    assert!(matches!(board.send(first, SIZE, now), Clearance::Now));
    board.report(first, refusal(RefusalKind::Unreachable, None), now);
    assert!(board.retry(first, &Failed { error: error(), blame: Blame::Model }, now));
    now += Duration::from_secs(60);
    assert!(matches!(board.send(other, SIZE, now), Clearance::Now));
    for part in [first, second] {
        assert_eq!([board.next(now), board.next(now)], [Ok(part), Err(None)]);
        assert!(matches!(board.send(part, SIZE, now), Clearance::Now));
        board.report(part, answer(), now);
        board.leave(part);
    }
    board.leave(other);
    assert!(board.is_idle());
    board.leave(document);
    assert_eq!((board.running(), board.room(0, now)), (0, Ok(2)));
}
