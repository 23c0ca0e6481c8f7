//! The real binary in a scratch folder, with honest peers. The trials, the tests and the benchmarks
//! all use it. A step that fails panics.

mod part;
mod process;
mod project;
mod ran;
mod source;
mod talk;
mod world;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

pub use part::*;
pub use process::*;
pub use project::*;
pub use ran::*;
pub use source::*;
pub use talk::Talk;
pub use world::*;

use crate::lab::{Reply, Request, model};

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Daily sums start again at midnight, UTC, so whatever counts on them must not run across it.
pub fn pass_a_near_midnight() {
    const DAY: u64 = 86_400;
    let left = DAY - std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() % DAY;
    if left < 300 {
        std::thread::sleep(Duration::from_secs(left + 1));
    }
}

/// Whether `holds` comes true within `time`.
pub fn within(time: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + time;
    while Instant::now() < deadline {
        if holds() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    holds()
}

/// For an attack that is judged whether or not `holds` comes true.
pub fn soon(holds: impl FnMut() -> bool) -> bool {
    within(Duration::from_secs(60), holds)
}

/// The limit only keeps a broken build from hanging.
#[track_caller]
pub fn until(what: &str, holds: impl FnMut() -> bool) {
    assert!(within(Duration::from_secs(240), holds), "gave up waiting for {what}");
}

/// Waits until `look` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let mut found = None;
    until(what, || {
        found = look();
        found.is_some()
    });
    found.unwrap()
}

/// A model that labels a job with its own content, which shows whose result is whose.
pub fn echo(request: &Request) -> Reply {
    model::says(request, serde_json::json!({"label": model::user_text(request)}))
}

/// Something that is turned on and off while a server looks at it.
#[derive(Clone, Default)]
pub struct Switch(Arc<AtomicBool>);

impl Switch {
    pub fn set(&self, on: bool) {
        self.0.store(on, SeqCst);
    }

    pub fn is_on(&self) -> bool {
        self.0.load(SeqCst)
    }

    /// Like [`echo`], but keeps each job whose content starts with `hold` until this switch is on.
    pub fn holding(&self) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
        let release = self.clone();
        move |request| {
            let is_held = model::user_text(request).starts_with("hold");
            within(Duration::from_secs(600), || release.is_on() || !is_held);
            echo(request)
        }
    }
}
