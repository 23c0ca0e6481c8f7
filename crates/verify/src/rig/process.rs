//! Looking at processes from the outside, through `/proc`.

use std::fs;
use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};

pub fn proc(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

/// A field of the process's `status`.
pub fn status_of(pid: u32, field: &str) -> String {
    let status = proc(pid, "status");
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
        .unwrap_or_default()
        .trim()
        .into()
}

pub fn is_alive(pid: u32) -> bool {
    !matches!(status_of(pid, "State").chars().next(), None | Some('Z' | 'X'))
}

pub fn descendants(pid: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parents: Vec<(u32, String)> = all.map(|other| (other, status_of(other, "PPid"))).collect();
    // Podman's monitor leaves its parent, but names the container after its owner.
    let is_monitor = |other: &u32| {
        status_of(*other, "Name") == "conmon"
            && proc(*other, "cmdline").split('\0').any(|word| {
                word.starts_with("sandcastle-") && word.split('-').nth(2) == Some(&pid.to_string())
            })
    };
    let mut found: Vec<_> = [pid]
        .into_iter()
        .chain(
            parents
                .iter()
                .map(|&(other, _)| other)
                .filter(|other| super::on_podman() && is_monitor(other)),
        )
        .collect();
    let mut next = 0;
    while let Some(parent) = found.get(next).map(u32::to_string) {
        found.extend(parents.iter().filter(|(_, its)| *its == parent).map(|&(child, _)| child));
        next += 1;
    }
    found.split_off(1)
}

/// A live descendant of `pid` with this name, once there is one.
#[track_caller]
pub fn find(pid: u32, name: &str) -> u32 {
    let name = &name[..name.len().min(15)];
    super::eventually(name, || {
        descendants(pid)
            .into_iter()
            .find(|&child| status_of(child, "Name") == name && is_alive(child))
    })
}

/// A process that has just ended needs none.
pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// Whether any writable memory of the process holds `needle`.
pub fn memory_holds(pid: u32, needle: &str) -> std::io::Result<bool> {
    let maps = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/maps"))?).into_owned();
    for line in maps.lines().filter(|line| line.contains(" rw")) {
        let mut bounds = line.split([' ', '-']).map(|hex| u64::from_str_radix(hex, 16).unwrap());
        let (start, end) = (bounds.next().unwrap(), bounds.next().unwrap());
        let mut bytes = vec![0; (end - start) as usize];
        match sys::host::read_memory(pid, start, &mut bytes) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                return Err(error);
            }
            _ if String::from_utf8_lossy(&bytes).contains(needle) => return Ok(true),
            _ => {}
        }
    }
    Ok(false)
}

/// The folder of the process's cgroup for a controller, on v1 or v2.
pub fn cgroup_of(pid: u32, controller: &str) -> PathBuf {
    let cgroups = proc(pid, "cgroup");
    let entries = || cgroups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let v1 = entries().find(|(names, _)| names.split(',').any(|name| name == controller));
    let (names, path) = v1.or(entries().find(|(names, _)| names.is_empty())).unwrap();
    format!("/sys/fs/cgroup/{names}{path}").into()
}
