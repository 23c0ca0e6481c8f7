//! The control: an update with its witnessed executions taken out.

mod cut;
mod extent;

use recipe::Update;

use crate::analysis::Analysis;
use crate::trail::Trail;
use crate::{novelty, update};

/// Each removal costs a few analyses.
const MAX_REMOVALS: usize = 32;

/// The same update without the pipelines that execute fetched bytes. It parses, and has no chain
/// that is proven or doubted. It may equal the old side.
pub fn without_execution(update: &Update) -> Result<Update, String> {
    let before = update::before(update).map_err(|refusal| refusal.reason)?;
    let mut after = update::after(update, &before).map_err(|refusal| refusal.reason)?;
    novelty::introduced(&update.old, &before, &after).map_err(|refusal| {
        format!("there is no proven execution to take out: {}", refusal.reason)
    })?;
    let mut control = update.clone();
    for _ in 0..=MAX_REMOVALS {
        let Ok(chain) = novelty::introduced(&update.old, &before, &after) else {
            return match after.doubt() {
                Some(doubt) => Err(format!("without the proven execution, {doubt}")),
                None => Ok(control),
            };
        };
        (control, after) = without(&control, chain, &before, &after)?;
    }
    Err(format!("it has more than {MAX_REMOVALS} executions to take out"))
}

/// Tries the pipeline that executes, then each one that leads to it.
fn without(
    update: &Update,
    chain: &Trail,
    before: &Analysis,
    after: &Analysis,
) -> Result<(Update, Analysis), String> {
    let inherited = |side: &Analysis| side.chains.iter().filter(|chain| before.has(chain)).count();
    let attempt = |text: String| {
        let mut edited = update.clone();
        match chain.file.as_ref().and_then(|name| edited.files.get_mut(name)) {
            Some(file) => file.new = text,
            None => edited.new = text,
        }
        update::after(&edited, before).ok().map(|analysis| (edited, analysis))
    };
    let text = update::new_text(update, chain.file.as_deref());
    let mut cause = "no pipeline that holds it can be cut out of the text";
    for site in chain.sites.iter().rev() {
        let Some(cut) = cut::at(text, site) else { continue };
        let Some(blanked) = attempt(cut.blanked) else { continue };
        let left = &blanked.1;
        if inherited(left) < inherited(after) || left.hooks != after.hooks {
            cause = "its command also does what the update must keep";
        } else if site.script.is_none() || left.chains.len() < after.chains.len() {
            // A deleted last command hands its status to the one before, which may end the shell.
            let is_same = |(_, other): &(Update, Analysis)| {
                (other.chains.len(), other.doubted.is_some(), &other.hooks)
                    == (left.chains.len(), left.doubted.is_some(), &left.hooks)
                    && other.finishes == left.finishes
            };
            let deleted = cut.deleted.and_then(attempt).filter(is_same);
            return Ok(deleted.unwrap_or(blanked));
        }
    }
    let line = chain.steps.last().map_or(0, |step| step.0);
    let file = chain.file.as_deref().unwrap_or("PKGBUILD");
    Err(format!("the execution on line {line} of {file} cannot be taken out: {cause}"))
}
