//! The rows of money: what is set aside, what is under way, and what is spent. Budgets are checked in
//! the transaction that reserves, so they hold across threads and across processes.

use config::MicroUsd;
use engine::ledger::{Charge, Fit, fit};
use rusqlite::{Connection, OptionalExtension, params};

use super::{Budgets, today};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// One request that is about to leave.
    Request,
    /// All parts of a document, whose requests then draw on it.
    Parts,
}

pub(super) struct Wanted {
    pub(super) job: i64,
    pub(super) model: String,
    pub(super) amount: MicroUsd,
    pub(super) purpose: Purpose,
    pub(super) budgets: Budgets,
    /// How many times each request that is under way counts.
    pub(super) doubt: u64,
}

pub(super) enum Verdict {
    /// With the reservation's number.
    Granted(i64),
    Later,
    /// With the name of the budget that has no room.
    Never(&'static str),
    Cancelled,
}

/// In micro-USD.
pub(super) struct Used {
    pub(super) spent: u64,
    under_way: u64,
    held: u64,
}

impl From<(u64, u64, u64)> for Used {
    fn from((spent, under_way, held): (u64, u64, u64)) -> Self {
        Self { spent, under_way, held }
    }
}

/// Reserves if every budget has room.
pub(super) fn reserve(db: &Connection, wanted: &Wanted) -> rusqlite::Result<Verdict> {
    let Wanted { job, ref model, amount, purpose, budgets, doubt } = *wanted;
    let day = today();
    let (owner, source, has_hold): (Option<i64>, String, bool) = db
        .prepare_cached(
            "SELECT owner, ifnull(source, iif(capability = ?2, ?2, '')),
                 EXISTS (SELECT 1 FROM reservations WHERE job = ?1 AND is_held)
             FROM jobs WHERE number = ?1",
        )?
        .query_row(params![job, super::CAMPAIGN], |row| row.try_into())?;
    let Some(owner) = owner else { return Ok(Verdict::Cancelled) };
    let mut worst = (Fit::Now, "");
    let mut weigh = |budget, name, Used { spent, under_way, held }| {
        // A part has had its room made. Were it to wait for another document's, that could wait for it.
        let held = if has_hold { 0 } else { held };
        let reserved = MicroUsd(under_way.saturating_mul(doubt).saturating_add(held));
        worst = worst.max((fit(budget, MicroUsd(spent), reserved, amount), name));
    };
    if let Some(budget) = budgets.process {
        weigh(budget, "--max-usd", used_by(db, owner)?);
    }
    if let Some(budget) = budgets.source {
        weigh(budget, "the source's usd_per_day", used_on(db, &day, Some(&source))?);
    }
    if let Some(budget) = budgets.global {
        weigh(budget, "the global usd_per_day", used_on(db, &day, None)?);
    }
    match worst {
        (Fit::Now, _) => {}
        (Fit::Later, _) => return Ok(Verdict::Later),
        (Fit::Never, budget) => return Ok(Verdict::Never(budget)),
    }
    if purpose == Purpose::Request {
        db.prepare_cached("UPDATE jobs SET asked = asked + 1 WHERE number = ?1")?.execute([job])?;
        change_hold(db, job, -(amount.0 as i64))?;
    }
    db.prepare_cached(
        "INSERT INTO reservations (job, owner, day, source, model, amount, is_held)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    )?
    .insert(params![job, owner, day, source, model, amount.0, purpose == Purpose::Parts])
    .map(Verdict::Granted)
}

fn change_hold(db: &Connection, job: i64, by: i64) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE reservations SET amount = max(0, amount + ?2) WHERE job = ?1 AND is_held",
    )?
    .execute([job, by])
    .map(drop)
}

/// Gives back what was set aside for a job's parts and is not used.
pub(super) fn release(db: &Connection, job: i64) -> rusqlite::Result<()> {
    db.prepare_cached("DELETE FROM reservations WHERE job = ?1 AND is_held")?
        .execute([job])
        .map(drop)
}

/// Of one `--max-usd`.
fn used_by(db: &Connection, owner: i64) -> rusqlite::Result<Used> {
    db.prepare_cached(
        "SELECT ifnull((SELECT spent FROM budgets WHERE name = own.budget), own.spent),
             ifnull(sum(amount * NOT is_held), 0), ifnull(sum(amount * is_held), 0)
         FROM owners AS own
             JOIN owners AS sharer ON sharer.number = own.number OR sharer.budget = own.budget
             LEFT JOIN reservations ON owner = sharer.number
         WHERE own.number = ?1",
    )?
    .query_row([owner], |row| <(u64, u64, u64)>::try_from(row).map(Used::from))
}

/// Of one source, or of all together, on a day.
pub(super) fn used_on(db: &Connection, day: &str, source: Option<&str>) -> rusqlite::Result<Used> {
    db.prepare_cached(
        "SELECT (SELECT ifnull(sum(spent), 0) FROM spend WHERE day = ?1 AND source = ifnull(?2, source)),
             ifnull(sum(amount * NOT is_held), 0), ifnull(sum(amount * is_held), 0)
         FROM reservations WHERE day = ?1 AND source = ifnull(?2, source)",
    )?
    .query_row(params![day, source], |row| <(u64, u64, u64)>::try_from(row).map(Used::from))
}

/// Settles each request of a job that is under way at its whole amount.
pub(super) fn forfeit(db: &Connection, job: i64) -> rusqlite::Result<()> {
    let open: Vec<(i64, u64)> = db
        .prepare_cached("SELECT number, amount FROM reservations WHERE job = ?1 AND NOT is_held")?
        .query_map([job], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    open.into_iter().try_for_each(|(number, amount)| {
        settle(db, (job, number), Some(Charge { usd: MicroUsd(amount), ..Charge::default() }))
    })
}

/// Closes a job's reservation, if it is open. The charge goes to the day of the reservation, whose
/// budget it was checked against.
pub(super) fn settle(
    db: &Connection,
    (job, reservation): (i64, i64),
    charge: Option<Charge>,
) -> rusqlite::Result<()> {
    let open = db
        .prepare_cached(
            "DELETE FROM reservations WHERE number = ?1 AND job = ?2
             RETURNING owner, day, source, model, amount",
        )?
        .query_row([reservation, job], |row| <(i64, String, String, String, i64)>::try_from(row));
    let Some((owner, day, source, model, amount)) = open.optional()? else { return Ok(()) };
    let Some(charge @ Charge { tokens, usd: MicroUsd(spent) }) = charge else {
        db.prepare_cached("UPDATE jobs SET asked = asked - 1 WHERE number = ?1")?.execute([job])?;
        return change_hold(db, job, amount);
    };
    let (input, output) = (tokens.input, tokens.output);
    let unconfirmed = spent * u64::from(charge.is_unconfirmed());
    db.prepare_cached(
        "UPDATE jobs SET input_tokens = input_tokens + ?2, output_tokens = output_tokens + ?3,
             spent = spent + ?4, unconfirmed = unconfirmed + ?5
         WHERE number = ?1",
    )?
    .execute(params![job, input, output, spent, unconfirmed])?;
    db.prepare_cached("UPDATE owners SET spent = spent + ?2 WHERE number = ?1")?
        .execute(params![owner, spent])?;
    db.prepare_cached(
        "UPDATE budgets SET spent = spent + ?2 WHERE name = (SELECT budget FROM owners WHERE number = ?1)",
    )?
    .execute(params![owner, spent])?;
    db.prepare_cached(
        "INSERT INTO spend (day, source, model, requests, input_tokens, output_tokens, spent, unconfirmed)
         VALUES (?1, ?2, ?3, 1, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET requests = requests + 1, input_tokens = input_tokens + ?4,
             output_tokens = output_tokens + ?5, spent = spent + ?6, unconfirmed = unconfirmed + ?7",
    )?
    .execute(params![day, source, model, input, output, spent, unconfirmed])
    .map(drop)
}
