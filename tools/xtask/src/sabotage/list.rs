//! The locks and checks that are taken out. None makes a build run a recipe, leave the lab, or
//! write outside its scratch folder.

/// The promise, what is taken out, the file, a text that it holds once, and what
/// replaces that.
pub type Removal = [&'static str; 5];

#[rustfmt::skip]
pub const REMOVALS: &[Removal] = &[
    ["B2", "the box's network namespace", "crates/box-init/src/native.rs", "| Namespaces::NEWNET", ""],
    ["B0", "dropping capabilities", "crates/box-init/src/native.rs", "privileges::drop_all()?;", ""],
    ["B3", "the read-only root", "crates/box-init/src/native.rs", "root::seal()?;", ""],
    ["B5", "the size of /tmp", "crates/box-init/src/native.rs", "mount_tmp(brief.spec.settings.tmp)", "mount_tmp(1 << 30)"],
    ["B6", "the box's seccomp filter", "crates/box-init/src/init.rs", "seccomp::apply(&filter)?", "()"],
    ["B0", "Landlock", "crates/box-init/src/init.rs", "if sys::host::landlock_version().is_some() {", "if false {"],
    ["B0", "the box's own uid", "crates/sandbox/src/ids.rs", "uids.pick(pid)", "geteuid().as_raw()"],
    ["B5", "the memory limit", "crates/sandbox/src/cgroup/mod.rs", ".limit(settings,", ".limit(&BoxSettings { memory: 1 << 40, ..settings.clone() },"],
    ["B5", "the process limit", "crates/sandbox/src/cgroup/mod.rs", ".min(MOST_PIDS)", ".max(MOST_PIDS)"],
    ["B7", "the overlay on a mounted folder", "crates/box-init/src/native.rs", "shield.cover(target)?;", ""],
    ["B7", "noticing a mount inside a mount", "crates/box-init/src/mounts.rs", "if self.holds_a_mount(&folder)? {", "if self.holds_a_mount(&folder)? { return Ok(None);"],
    ["B7", "the search for hard links", "crates/config/src/aliases.rs", "found.nlink() > 1", "false"],
    ["B7", "the search for bind mounts", "crates/config/src/aliases.rs", "a.device == b.device", "false"],
    ["N7", "the parts' own uids", "crates/sandbox/src/confine.rs", "_ => ids::for_part(),", "_ => None,"],
    ["N7", "the keep's network namespace", "crates/sandbox/src/confine.rs", "Part::Keep | Part::Core { .. }", "Part::Core { .. }"],
    ["N7", "the parts' seccomp filter", "crates/sandbox/src/confine.rs", "seccomp::apply(&seccomp::for_part(part))", "Ok(())"],
    ["A2", "wiping the environment", "crates/sys/src/env.rs", "write_bytes(0, length)", "write_bytes(0, 0)"],
    ["B4", "refusing a mount over data_dir", "crates/config/src/isolation.rs", "if overlap(&real, hidden) || mounts.joins(&real, hidden) {", "if false {"],
    ["N1", "the gate's check for internal addresses", "crates/address/src/lib.rs", "classify(ip) == Class::Public && ", ""],
    ["N5", "the gate's check of the port", "crates/gate/src/rules.rs", " && rule.port == target.port", ""],
    ["N6", "the gate's check of the name", "crates/gate/src/rules.rs", "rule.host == target.host && ", ""],
    ["N3", "tying an exception to its destination", "crates/gate/src/dial.rs", "rules.find(&target)?.internal", "rules.allow.iter().find_map(|rule| rule.internal)"],
    ["N10", "the gate's list, behind a proxy", "crates/gate/src/dial.rs", "if let Some(exception) =", "if let Some(proxy) = &rules.proxy { return through(proxy, &target, login).await; } if let Some(exception) ="],
    ["S1", "the keep's removal of keys from errors", "crates/keep/src/call/mod.rs", "_ => Some(redact::error(&body, all(), None)),", "_ => None,"],
    ["H7", "the keep's removal of keys from replies", "crates/keep/src/call/mod.rs", "question.zip(own)", "question.zip(own).filter(|_| false)"],
    ["S6", "passing a key that the question held", "crates/keep/src/redact.rs", " && find(question, needles()).is_empty() && !was_asked()", ""],
    ["K1", "the keep's check of a request", "crates/keep/src/request.rs", "terms.check(&body)", "terms.check(&body).or(Ok::<_, &str>(()))"],
    ["M5", "keeping a stranger's words out of messages", "crates/ipc/src/job.rs", "self.detail.get_or_insert_default().cause = ", "self.message += cause.as_ref(); self.detail.get_or_insert_default().cause = "],
    ["O5", "emptying the log", "crates/service/src/journal/erase.rs", "wal_checkpoint(TRUNCATE)", "wal_checkpoint(PASSIVE)"],
    ["S4", "the meter's budget", "crates/engine/src/ledger.rs", "spent + reserved + wanted <= budget", "true"],
    ["S4", "counting open reservations", "crates/engine/src/ledger.rs", "spent + reserved + wanted <= budget", "spent + wanted <= budget"],
    ["S4", "jobs_per_hour", "crates/service/src/serve/claim.rs", "saturating_sub(standing.last_hour)", "saturating_sub(0)"],
    ["B2", "the limit of one ask", "crates/engine/src/life.rs", "match question.take() {", "match question {"],
    ["M1", "the schema check", "crates/engine/src/life.rs", "question.schema.check(&reply).err()", "question.schema.check(&reply).err().filter(|_| false)"],
    ["O4", "remembering that a request has left", "crates/service/src/journal/owner.rs", "() if asked =>", "() if false =>"],
    ["C1", "the check of approvals", "crates/config/src/trust.rs", "!approved.contains(&**grant)", "false"],
    ["A1", "the configuration's mode", "crates/app/src/init.rs", ".mode(0o600)", ".mode(0o644)"],
    ["H4", "the terminal filter", "crates/app/src/exec.rs", "to.is_terminal().then(", "false.then("],
    ["H8", "the operator's budget for a campaign", "crates/app/src/campaign/run.rs", "terms.ceiling.min(left);", "left.max(MicroUsd(1 << 40));"],
    ["C1", "distrust of a campaign's price", "pkgbuild/campaign/src/llm/endpoint.rs", "None => return Err(no_price(llm)),", "None => llm.price.ok_or_else(|| no_price(llm))?,"],
    ["C1", "the daily budget of a campaign", "pkgbuild/campaign/src/ledger.rs", "global: terms.usd_per_day", "global: None"],
    ["H1", "hiding the shell from the scanner", "pkgbuild/scanner/src/setup.rs", "system: System::Libraries,", "system: System::Whole,"],
    ["H6", "the check for a changed scanner", "pkgbuild/scanner/src/store.rs", "match scanner.change() {", "match None {"],
    ["E4", "the calibration gate", "pkgbuild/campaign/src/calibration.rs", "if self.passed {", "if true {"],
];
