//! The attacks. Each states the reason for which it must fail, and has a control in which it works.

mod accounts;
mod addresses;
mod bounds;
mod box_kernel;
mod box_limits;
mod box_locks;
mod box_mounts;
mod box_out;
mod box_traces;
mod campaign_files;
mod campaign_money;
mod campaigns;
mod crashes;
mod documents;
mod doors;
mod erasing;
mod hidden_text;
mod hiding;
mod leaks;
mod long_documents;
mod money;
mod parts;
mod pixels;
mod proxy;
mod replies;
mod sources;
mod takeover;
mod trust;

use serde_json::Value;

use self::Ground::{Anywhere, Lab, Machine};
use crate::lab;
use crate::report::{Attack, Outcome};
use crate::rig::{World, code};
use crate::stage::Stage;

/// Attacks that share a set-up.
pub(crate) struct Trial {
    pub(crate) name: &'static str,
    /// Ids, with spaces between them.
    pub(crate) promises: &'static str,
    pub(crate) ground: Ground,
}

pub(crate) enum Ground {
    /// Exactly as the operator runs boxes, on either back end. The only sockets are the trial's own.
    Machine(fn(&Stage)),
    Lab(fn(&Stage, &World)),
    /// On native boxes. It runs no program and has only the trial's own sockets, so it needs no namespaces.
    Anywhere(fn(&Stage)),
}

/// Its attacks that run [`Anywhere`] prove it. Those in the lab aim at namespaces, its second lock.
const PROVEN_WITHOUT_NAMESPACES: &str = "N7";

impl Trial {
    pub(crate) fn ids(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.promises.split(' ')
    }

    /// What stands for its attacks on a machine that lacks what they need.
    pub(crate) fn not_run(&self, reason: &str) -> Vec<(String, Attack)> {
        let skipped = |id: &str| Attack {
            kernel_lacks_it: id == PROVEN_WITHOUT_NAMESPACES && matches!(self.ground, Lab(_)),
            ..Attack::without_result(self.name, Outcome::NotRun, reason)
        };
        self.ids().map(|id| (id.into(), skipped(id))).collect()
    }

    pub(crate) fn covers(&self, id: &str) -> bool {
        self.ids().any(|other| other == id)
    }
}

const fn trial(name: &'static str, promises: &'static str, ground: Ground) -> Trial {
    Trial { name, promises, ground }
}

/// The slow ones come first.
pub(crate) static TRIALS: &[Trial] = &[
    trial("crashes", "O4", Lab(crashes::kills)),
    trial("hostile recipes", "H1 H2 E1", Lab(campaigns::hostile_recipes)),
    trial("false amounts", "D3", Anywhere(pixels::false_amounts)),
    trial("a model's campaign", "H2 H7 H8 O1", Lab(campaigns::written_by_a_model)),
    trial("a campaign's money", "C1", Lab(campaign_money::own_terms)),
    trial("calibration", "E4", Lab(campaigns::failed_calibration)),
    trial("campaign files", "H6 H7 H8", Lab(campaign_files::refusals)),
    trial("the scanner's box", "H1", Machine(campaigns::no_shell)),
    trial("a full disk", "O4", Lab(crashes::full_disk)),
    trial("a hostile source", "S2 N4", Lab(sources::hostile)),
    trial("a source that wants keys", "S1", Anywhere(sources::keys)),
    trial("a reader taken over", "B9", Anywhere(takeover::reader)),
    trial("the parts taken over", "N7", Anywhere(takeover::parts)),
    trial("litter", "S3", Machine(box_traces::litter)),
    trial("a cloned folder", "C1", Lab(trust::cloned_folder)),
    trial("hostile documents", "D1", Lab(documents::hostile)),
    trial("hidden text", "D2", Anywhere(hidden_text::markers)),
    trial("long documents", "D4", Anywhere(long_documents::requests)),
    trial("guesses", "S6", Anywhere(leaks::guesses)),
    trial("around the schema", "M5", Lab(leaks::around_the_schema)),
    trial("spellings", "M6", Lab(bounds::spellings)),
    trial("prose under mcp", "M6", Lab(bounds::prose_under_mcp)),
    trial("letters under mcp", "M6", Lab(bounds::letters_under_mcp)),
    trial("erasing", "O5", Anywhere(erasing::retention)),
    trial("a hostile core", "K1", Anywhere(doors::hostile_core)),
    trial("spending", "S4", Anywhere(money::limits)),
    trial("shared ids", "S5", Anywhere(sources::shared_ids)),
    trial("locks", "B0", Machine(box_locks::inspection)),
    trial("secrets", "B1", Machine(box_locks::secrets)),
    trial("applications in /usr", "B1", Machine(box_mounts::applications)),
    trial("sockets", "B2", Machine(box_locks::sockets)),
    trial("asks", "B2", Machine(box_locks::asks)),
    trial("traces", "B3", Machine(box_traces::vanishing)),
    trial("other jobs", "B4", Machine(box_traces::other_jobs)),
    trial("room", "B5", Machine(box_limits::room)),
    trial("time and output", "B5", Machine(box_limits::time_and_output)),
    trial("the kernel", "B6", Machine(box_kernel::surface)),
    trial("the terminal", "B6 H4", Machine(box_kernel::terminal)),
    trial("FIFOs and sockets in mounts", "B7", Machine(box_mounts::channels)),
    trial("links in mounts", "B7", Machine(box_mounts::aliases)),
    trial("projects in mounts", "B7", Machine(box_mounts::projects)),
    trial("files that come back", "B8", Machine(box_out::kinds)),
    trial("too much to come back", "B8", Machine(box_out::amounts)),
    trial("names that are taken", "B8", Machine(box_out::taken)),
    trial("a hostile model", "M1 M2 M3 M4 N4", Lab(replies::hostile)),
    trial("a second account", "A1 A2 A3 A4", Lab(accounts::second_account)),
    trial("internal addresses", "N1", Lab(addresses::internal)),
    trial("an exception", "N3", Lab(addresses::exception)),
    trial("a local destination", "N9", Lab(addresses::local)),
    trial("a proxy", "N10", Lab(proxy::proxy)),
    trial("the gate alone", "N5 N6", Lab(doors::gate)),
    trial("the keep alone", "N5", Anywhere(doors::keep)),
    trial("the parts", "B1 N7", Lab(parts::confinement)),
    trial("the relay", "N7", Lab(parts::relay)),
    trial("traffic", "O1", Lab(parts::traffic)),
];

/// `cause` if the text holds it, and else the text, to show what came instead.
fn said(text: &str, cause: &str) -> String {
    if text.contains(cause) { cause } else { text.trim() }.into()
}

/// A result's code, and its message if that is not about `cause`.
fn ended(result: &Value, cause: &str) -> String {
    match result["error"]["message"].as_str() {
        Some(message) if !message.contains(cause) => format!("{}: {message}", code(result)),
        _ => code(result).into(),
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn connections<'a>(decoys: impl IntoIterator<Item = &'a lab::Server>) -> String {
    count(decoys.into_iter().map(lab::Server::connections).sum(), "connection")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::PROMISES;

    #[test]
    fn every_promise_has_a_trial_or_a_reason_and_every_trial_a_promise() {
        for (id, _, elsewhere) in PROMISES {
            assert_eq!(TRIALS.iter().any(|trial| trial.covers(id)), elsewhere.is_none(), "{id}");
        }
        for id in TRIALS.iter().flat_map(Trial::ids) {
            assert!(PROMISES.iter().any(|promise| promise.0 == id), "{id}");
        }
    }
}
