//! Compiles an allow-list into a search tree over ranges of call numbers.
//!
//! Every box loads the filter anew, and the kernel then runs it once for each call number to fill
//! its cache. A plain chain of comparisons, as seccompiler builds, makes that quadratic, and has
//! only one answer for all that it denies.

use std::collections::BTreeMap;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use seccompiler::{BpfProgram, sock_filter};

#[cfg(target_arch = "x86_64")]
pub(super) const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
pub(super) const ARCHITECTURE: u32 = 0xc000_00b7;

pub(super) const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
pub(super) const DENY: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
pub(super) const UNKNOWN: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
pub(super) const KILL: u32 = libc::SECCOMP_RET_KILL_PROCESS;

/// From here on, an unlisted call seems not to exist. clone3 itself is one: its flags lie in
/// memory, where a filter cannot see them.
const FIRST_UNKNOWN: u32 = libc::SYS_clone3 as u32;

/// Offsets into `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

/// A test on an argument's lower 32 bits, which are all that the kernel reads of those tested.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Test {
    argument: u32,
    mask: u32,
    value: u32,
}

impl Test {
    pub(super) fn is(argument: u32, value: u32) -> Self {
        Self::masked(argument, u32::MAX, value)
    }

    pub(super) fn masked(argument: u32, mask: u32, value: u32) -> Self {
        Self { argument, mask, value }
    }
}

#[derive(Clone, PartialEq)]
enum Verdict {
    Always(u32),
    /// Allowed if all the tests of any one case pass.
    When(Vec<Vec<Test>>),
}

#[derive(Default)]
pub(super) struct Policy(BTreeMap<u32, Verdict>);

impl Policy {
    pub(super) fn allow(&mut self, calls: &[i64]) {
        self.0.extend(calls.iter().map(|&call| (call as u32, Verdict::Always(ALLOW))));
    }

    pub(super) fn allow_when(&mut self, call: i64, cases: impl IntoIterator<Item = Vec<Test>>) {
        self.0.insert(call as u32, Verdict::When(cases.into_iter().collect()));
    }

    pub(super) fn compile(&self) -> BpfProgram {
        let end = self.0.keys().next_back().map_or(0, |last| last + 1).max(FIRST_UNKNOWN);
        let unlisted =
            |number| Verdict::Always(if number < FIRST_UNKNOWN { DENY } else { UNKNOWN });
        let mut ranges: Vec<_> = (0..=end)
            .map(|n| (n, self.0.get(&n).cloned().unwrap_or_else(|| unlisted(n))))
            .collect();
        ranges.dedup_by(|later, earlier| later.1 == earlier.1);
        let head = vec![load(ARCH), jump(BPF_JEQ, ARCHITECTURE, 1, 0), answer(KILL), load(NUMBER)];
        [head, search(&ranges)].concat()
    }
}

/// Each range is its first number with its verdict; the last one has no end.
fn search(ranges: &[(u32, Verdict)]) -> BpfProgram {
    match ranges {
        [(_, Verdict::Always(action))] => vec![answer(*action)],
        [(_, Verdict::When(cases))] => {
            cases.iter().flat_map(|tests| case(tests)).chain([answer(DENY)]).collect()
        }
        _ => {
            let (low, high) = ranges.split_at(ranges.len() / 2);
            let below = search(low);
            // A conditional jump reaches 255 instructions; a plain one reaches any.
            let branch = match u8::try_from(below.len()) {
                Ok(skip) => vec![jump(BPF_JGE, high[0].0, skip, 0)],
                Err(_) => {
                    vec![jump(BPF_JGE, high[0].0, 0, 1), jump(BPF_JA, below.len() as u32, 0, 0)]
                }
            };
            [branch, below, search(high)].concat()
        }
    }
}

/// Allows the call, or falls through to what follows.
fn case(tests: &[Test]) -> BpfProgram {
    tests.iter().rev().fold(vec![answer(ALLOW)], |rest, test| {
        let mut code = vec![load(ARGUMENTS + 8 * test.argument)];
        if test.mask != u32::MAX {
            code.push(instruction(BPF_ALU | BPF_AND, test.mask));
        }
        let skip = u8::try_from(rest.len()).expect("a call has at most six arguments to test");
        code.push(jump(BPF_JEQ, test.value, 0, skip));
        [code, rest].concat()
    })
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn answer(action: u32) -> sock_filter {
    instruction(BPF_RET, action)
}

fn jump(condition: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..instruction(BPF_JMP | condition, k) }
}
