use anyhow::Result;
use app::core::{Style, Task, supervise};
use app::run::Goal;
use app::{Links, Status};
use config::Config;

use super::progress::Progress;
use crate::args::batch::Batch;
use crate::output::{self, Terminal};

pub fn run(config: Config, capability: String, arguments: Batch) -> Result<Status> {
    let Batch { files, rows, out, estimate, reading, asking } = arguments;
    let style = Style { json: true, watched: output::is_watched() && !asking.verbose };
    let (options, goal) =
        (asking.options(vec![capability], files, rows), Goal::new(out, estimate)?);
    let options = app::run::Options { reading: reading.into(), ..options };
    supervise(app::run::prepare(config, options, goal, &Terminal)?, Task::Run, style, &Terminal)
}

/// In the core.
pub fn perform(
    task: &app::run::Task,
    Style { watched, .. }: Style,
    links: Links,
) -> Result<Status> {
    if let Goal::Estimate = task.goal {
        output::print(untrusted::json::line(&task.estimate(links)?))?;
        return Ok(Status::DONE);
    }
    let mut progress = Progress::new(watched, matches!(task.goal, Goal::Print));
    let ended = task.run(links, &mut progress);
    progress.clear();
    let Some(ended) = ended? else { return Ok(Status::CLOSED_PIPE) };
    progress.conclude(&ended);
    if let Some(written) = &ended.written {
        output::note(written.to_string());
    }
    ended.fault.map_or(Ok(()), Err)?;
    Ok(if progress.failed() == 0 { Status::DONE } else { Status::FAILED })
}
