//! `sandcastle read`: the text that a model would get, with no model and no journal.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use config::Config;
use document::Document;
use engine::memory::Forgetful;
use engine::read::Detail;
use engine::{Engine, Stop};
use ipc::job::JobError;
use serde::{Deserialize, Serialize};
use service::sources::files::{FileName, Item, Opener, Paging};
use supervisor::Plan;

use crate::{Console, Launch, Links, launch, reading};

const NAME: &str = "read";
/// No model limits it here.
const MAX_TEXT: u64 = 64 << 20;

/// How many documents may wait to be shown for each reader, so that a long one holds no CPU idle.
const AHEAD: usize = 2;
const BETWEEN_REPORTS: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub struct Task {
    config: Config,
    pub names: Vec<FileName>,
    paging: Paging,
}

pub(crate) fn capability(config: &Config) -> config::Capability {
    let own = config.builtin(String::new(), true.into());
    config::Capability {
        max_input: MAX_TEXT,
        max_parts: u32::MAX,
        model: None,
        schema: None,
        result_schema: None,
        ..own
    }
}

pub fn prepare(
    mut config: Config,
    files: Vec<PathBuf>,
    options: &reading::Options,
    console: &dyn Console,
) -> Result<Launch<Box<Task>>> {
    let mut plan = Plan {
        private: config.private_paths(),
        grace: Some(launch::STOP_GRACE),
        ..Plan::default()
    };
    let mut capability = capability(&config);
    options.apply(&mut capability)?;
    plan.add_box(NAME, engine::read::reader_box(NAME), &capability)?;
    options.add_passwords(&mut plan)?;
    let names = crate::input::add_files(&mut plan, files, &[], console)?;
    config.capabilities = [(NAME.into(), capability)].into();
    reading::add_ocr(&mut config, &mut plan)?;
    launch::start_reader_first(&mut plan, &config, NAME);
    let host = launch::prepare_host(&config, &plan, console)?;
    Ok(Launch { host, plan, task: Task { config, names, paging: options.paging.clone() }.into() })
}

impl Task {
    /// Reads side by side, and gives `show` each id and outcome in order. `recognising` is told how far OCR is.
    pub fn run(
        &self,
        Links { supervisor, keep, stop }: Links,
        detail: Detail,
        mut recognising: impl FnMut(Option<String>) + Send,
        mut show: impl FnMut(&str, Result<Document, JobError>) -> std::io::Result<()>,
    ) -> Result<()> {
        let (engine, stop) = (&Engine::new(&self.config, supervisor, keep)?, &stop);
        engine.take_first_reader(NAME);
        if self.names.len() > 1 {
            engine.read_ahead();
        }
        let capability = engine.capability(NAME).expect("`prepare` has added it");
        let opener = Opener { engine, stop, capability };
        let over = &Stop::new()?;
        std::thread::scope(|scope| {
            if self.config.has_ocr() {
                scope.spawn(move || {
                    while over.sleep(BETWEEN_REPORTS) {
                        recognising(engine.ocr_progress());
                    }
                });
            }
            let (started, in_order) =
                mpsc::sync_channel(AHEAD * engine.supervisor.room.readers_for_cpus());
            scope.spawn(move || {
                opener
                    .contents(&self.names, &self.paging)
                    .take_while(|_| !stop.is_set())
                    .try_for_each(|Item { id, content, scope: extent }| {
                        let reading = scope.spawn(move || {
                            engine.read_for(
                                NAME,
                                content?,
                                (extent.pages, detail),
                                &Forgetful,
                                stop,
                            )
                        });
                        started.send((id, reading)).ok()
                    })
            });
            let shown = in_order.into_iter().try_for_each(|(id, reading)| {
                show(&id, reading.join().expect("a panic ends the process"))
            });
            over.set();
            Ok(shown.inspect_err(|_| stop.set())?)
        })
    }
}
