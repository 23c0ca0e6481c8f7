use anyhow::{Result, ensure};
use app::core::{Style, Task, supervise};
use app::eval::{Evaluation, Score};
use app::{Links, Status};
use config::Config;

use super::progress::Progress;
use crate::args::eval::Eval;
use crate::output::{self, Terminal};

pub fn eval(mut config: Config, arguments: Eval) -> Result<Status> {
    let Eval {
        capabilities,
        question,
        files,
        rows,
        expect,
        report,
        fail_below,
        format,
        review,
        reading,
        asking,
    } = arguments;
    let own = question.add_to(&mut config)?.filter(|name| !capabilities.contains(name));
    let capabilities = Vec::from_iter(own.into_iter().chain(capabilities));
    let is_stream = rows.jsonl.as_ref().is_some_and(|file| !file.is_file());
    ensure!(
        !is_stream || capabilities.len() == 1,
        "--jsonl must be a file, to be read for each capability"
    );
    let style = Style { json: format.json, watched: output::is_watched() && !asking.verbose };
    let options = asking.options(capabilities, files, rows);
    let options = app::run::Options { reading: reading.into(), review: review.into(), ..options };
    let launch = app::eval::prepare(config, options, expect, (report, fail_below), &Terminal)?;
    supervise(launch, Task::Eval, style, &Terminal)
}

/// In the core.
pub fn perform(task: &app::eval::Task, style: Style, links: Links) -> Result<Status> {
    let mut progress = Progress::new(style.watched, false);
    let outcome = task.run(links, &mut progress);
    progress.clear();
    let evaluation = match outcome? {
        Ok(evaluation) => evaluation,
        Err(ended) => {
            progress.conclude(&ended);
            output::note("sandcastle: there are no scores, since not every row was asked");
            return ended.fault.map_or(Ok(Status::FAILED), Err);
        }
    };
    match style.json {
        true => output::print(untrusted::json::line(&evaluation))?,
        false => print(&evaluation)?,
    }
    for Score { name, unscored, .. } in
        evaluation.capabilities.iter().filter(|score| !score.unscored.is_empty())
    {
        let fields = untrusted::line(&unscored.join(", "));
        output::note(format!(
            "sandcastle: warning: these fields of {name} have no column, and were not scored: {fields}"
        ));
    }
    if let Some(written) = &evaluation.report {
        output::note(written.to_string());
    }
    let least = task.fail_below.unwrap_or(0.0);
    let is_below = |it: &&Score| (it.correct as f64 / it.total as f64) < least;
    let below = Vec::from_iter(evaluation.capabilities.iter().filter(is_below));
    below.iter().for_each(|it| output::note(format!("sandcastle: {} is below {least}", it.name)));
    Ok(if below.is_empty() { Status::DONE } else { Status::FAILED })
}

fn print(evaluation: &Evaluation) -> std::io::Result<()> {
    for score in &evaluation.capabilities {
        let Score { name, accuracy, failed, reused, usd, answers_usd, median_ms, p95_ms, .. } =
            score;
        output::print(format!(
            "{name}: {accuracy}\n  {failed} failed, {reused} reused; ${usd:.6} paid now, ${answers_usd:.6} in all; {median_ms} ms a job, 95% within {p95_ms} ms"
        ))?;
        if let Some(review) = &score.review {
            output::print(format!("  {review}"))?;
        }
        for field in &score.fields {
            output::print(format!("  {}: {}", field.name, field.accuracy))?;
            for it in field.confusions.iter().take(5) {
                let [expected, got] = [&it.expected, &it.got].map(|text| untrusted::line(text));
                output::print(format!("    {:>4} × {expected} answered as {got}", it.count))?;
            }
        }
    }
    evaluation.comparisons.iter().try_for_each(output::print)
}
