//! `[box]`, and a capability's overrides of it.

use std::ops::RangeInclusive;

use super::{TIME_LIMIT, without_repeats};
use crate::reader::{Field, Table, within};
use crate::units::{KIB, MIB, TIB, format_duration, format_size};
use crate::{Backend, BoxSettings, Config, Error, Lock};

pub const KEYS: &[&str] = &["backend", "memory", "pids", "cpus", "time", "tmp", "output"];

const MAX_SIZE: u64 = 16 * TIB;
const MEMORY: RangeInclusive<u64> = 4 * MIB..=MAX_SIZE;
/// The kernel takes no higher `pids.max`.
const PIDS: RangeInclusive<u32> = 1..=4_194_304;
const CPUS: RangeInclusive<f64> = 0.01..=1024.0;
/// A tmpfs of size 0 has no limit at all.
const TMP: RangeInclusive<u64> = 4 * KIB..=MAX_SIZE;
const OUTPUT: RangeInclusive<u64> = 1..=MAX_SIZE;

/// Holds settings that came from elsewhere to the ranges of the file. The message starts with
/// the setting's name.
pub fn check_box_settings(settings: &BoxSettings) -> Result<(), String> {
    let name = |key: &'static str| move |why| format!("{key}: {why}");
    within(settings.memory, MEMORY, format_size).map_err(name("memory"))?;
    within(settings.pids, PIDS, |end| end).map_err(name("pids"))?;
    within(settings.cpus, CPUS, |end| end).map_err(name("cpus"))?;
    within(settings.time, TIME_LIMIT, format_duration).map_err(name("time"))?;
    within(settings.tmp, TMP, format_size).map_err(name("tmp"))?;
    within(settings.output, OUTPUT, format_size).map_err(name("output"))?;
    Ok(())
}

fn backend(table: &Table) -> Result<Option<Backend>, Error> {
    table.optional("backend", |field| {
        field.choice(&[("native", Backend::Native), ("podman", Backend::Podman)])
    })
}

/// The first settings are those of jobs, the second those of `exec`.
pub fn read_defaults(
    field: &Field,
) -> Result<(BoxSettings, BoxSettings, Backend, Vec<Lock>), Error> {
    let table = field.table(&[KEYS, &["accept_missing"]].concat())?;
    let locks = Lock::ALL.map(|lock| (lock.name(), lock));
    let accepted =
        table.optional("accept_missing", |list| list.list(|item| item.choice(&locks)))?;
    Ok((
        overlay(&table, &BoxSettings::default())?,
        overlay(&table, &BoxSettings::for_exec())?,
        backend(&table)?.unwrap_or_default(),
        without_repeats(accepted.unwrap_or_default()),
    ))
}

/// A capability's settings, written in the capability itself or in its `box`.
pub fn read_overrides(capability: &Table, config: &Config) -> Result<BoxSettings, Error> {
    let overlay = |table: &Table, base: &BoxSettings| {
        if backend(table)?.is_some_and(|backend| backend != config.backend) {
            table.forbid("backend", "all boxes have one back end; set it under [box]")?;
        }
        overlay(table, base)
    };
    let direct = overlay(capability, &config.box_defaults)?;
    let Some(nested) = capability.optional("box", |field| field.table(KEYS))? else {
        return Ok(direct);
    };
    for key in KEYS.iter().filter(|key| capability.get(key).is_some()) {
        nested.forbid(key, "also set directly in the capability; keep one of the two")?;
    }
    overlay(&nested, &direct)
}

fn overlay(table: &Table, base: &BoxSettings) -> Result<BoxSettings, Error> {
    Ok(BoxSettings {
        memory: table.optional("memory", |field| field.size(MEMORY))?.unwrap_or(base.memory),
        pids: table.optional("pids", |field| field.integer(PIDS))?.unwrap_or(base.pids),
        cpus: table.optional("cpus", |field| field.number(CPUS))?.unwrap_or(base.cpus),
        time: table.optional("time", |field| field.duration(TIME_LIMIT))?.unwrap_or(base.time),
        tmp: table.optional("tmp", |field| field.size(TMP))?.unwrap_or(base.tmp),
        output: table.optional("output", |field| field.size(OUTPUT))?.unwrap_or(base.output),
    })
}
