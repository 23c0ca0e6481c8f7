//! Decides whether the update introduced a chain.

use crate::analysis::Analysis;
use crate::text::{listed, skeleton};
use crate::trail::{Route, Trail};
use crate::{Refusal, sources};

/// Running these from a source tree is how software is built.
const BUILD_SCRIPTS: &str = "configure config autogen bootstrap buildconf setup build make \
    makefile compile waf gradlew mvnw mach x rakefile extconf test tests runtests run_tests";

pub fn introduced<'a>(
    old_text: &str,
    old: &Analysis,
    new: &'a Analysis,
) -> Result<&'a Trail, Refusal> {
    // A chain of the old recipe that is gone may be any of the new ones, at another address.
    let moved = old.chains.iter().any(|chain| !new.has(chain));
    let objection = |chain: &Trail| {
        let member = chain.member.as_deref();
        let name = member.unwrap_or_else(|| crate::text::base_name(&chain.origin));
        let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
        let ran_before = old.scripts.contains(&skeleton(name));
        if old.has(chain) {
            Some("the old recipe already had this chain")
        } else if moved {
            Some("the old recipe may already have had this chain, with another address")
        } else if member.is_some() && listed(BUILD_SCRIPTS, &stem) {
            Some("running a source tree's build script is an ordinary build")
        } else if member.is_some() && (ran_before || old_text.contains(name))
            || chain.route == Route::Source && ran_before
        {
            Some("the old recipe already used a script of this name")
        } else {
            None
        }
    };
    if let Some(chain) = new.chains.iter().find(|chain| objection(chain).is_none()) {
        return Ok(chain);
    }
    let objection = new.chains.first().and_then(objection).map(String::from);
    let mut reasons = Vec::from_iter(objection.into_iter().chain(new.doubt()));
    let has_execution = !reasons.is_empty();
    reasons.extend(new.skipped.iter().chain(&new.notes).cloned());
    if !has_execution {
        if new.fetches {
            reasons.push("nothing shows that the fetched bytes are executed".into());
        } else if reasons.is_empty() {
            reasons.push("no reached command is a known fetch".into());
        }
        reasons.push(sources::account(&old.sources, &new.sources));
    }
    Err(Refusal::new(reasons.join("; ")))
}
