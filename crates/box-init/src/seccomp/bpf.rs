//! Compiles an allow-list into a search tree over ranges of call numbers.
//!
//! Every box loads the filter anew, and the kernel then runs it once for each call number to fill
//! its cache. A plain chain of comparisons, as seccompiler builds, makes that quadratic, and has
//! only one answer for all that it denies.

use std::collections::{BTreeMap, BTreeSet};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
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
#[derive(Clone, Copy)]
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

/// The answers that need no look at the arguments. The filter ends with them, in this order.
const PLAIN: [u32; 3] = [ALLOW, DENY, UNKNOWN];

#[derive(Default)]
pub(super) struct Policy {
    allowed: BTreeSet<u32>,
    /// A call is allowed if all the tests of any one of its cases pass.
    tested: BTreeMap<u32, Vec<Vec<Test>>>,
}

impl Policy {
    pub(super) fn allow(&mut self, calls: &[i64]) {
        self.allowed.extend(calls.iter().map(|&call| call as u32));
    }

    /// Replaces whatever else is said of this call.
    pub(super) fn allow_when(&mut self, call: i64, cases: impl IntoIterator<Item = Vec<Test>>) {
        self.tested.insert(call as u32, cases.into_iter().collect());
    }

    pub(super) fn compile(&self) -> BpfProgram {
        let mut code =
            vec![load(ARCH), jump(BPF_JEQ, ARCHITECTURE, 1, 0), answer(KILL), load(NUMBER)];
        for (&call, cases) in &self.tested {
            let body = Vec::from_iter(cases.iter().flat_map(|it| case(it)).chain([answer(DENY)]));
            code.push(jump(BPF_JEQ, call, 0, reach(body.len())));
            code.extend(body);
        }
        let end = self.allowed.last().map_or(0, |last| last + 1).max(FIRST_UNKNOWN);
        let plain = |number| match self.allowed.contains(&number) {
            true => ALLOW,
            false if number < FIRST_UNKNOWN => DENY,
            false => UNKNOWN,
        };
        let mut ranges = Vec::from_iter((0..=end).map(|number| (number, plain(number))));
        ranges.dedup_by_key(|&mut (_, action)| action);
        search(&ranges, 0, &mut code);
        code.extend(PLAIN.map(answer));
        code
    }
}

/// Adds one comparison for each range but the first. A range is its first number with its answer,
/// and the last one has no end. `after` more instructions will come before the answers.
fn search(ranges: &[(u32, u32)], after: usize, code: &mut BpfProgram) {
    if ranges.len() < 2 {
        return;
    }
    let (low, high) = ranges.split_at(ranges.len() / 2);
    let target = |side: &[(u32, u32)], start| match side {
        [(_, action)] => {
            ranges.len() - 2 + after + PLAIN.iter().take_while(|it| *it != action).count()
        }
        _ => start,
    };
    code.push(jump(BPF_JGE, high[0].0, reach(target(high, low.len() - 1)), reach(target(low, 0))));
    search(low, after + high.len() - 1, code);
    search(high, after, code);
}

fn reach(instructions: usize) -> u8 {
    u8::try_from(instructions).expect("the lists are short enough for a conditional jump")
}

/// Allows the call, or falls through to what follows.
fn case(tests: &[Test]) -> BpfProgram {
    tests.iter().rev().fold(vec![answer(ALLOW)], |rest, test| {
        let mut code = vec![load(ARGUMENTS + 8 * test.argument)];
        if test.mask != u32::MAX {
            code.push(instruction(BPF_ALU | BPF_AND, test.mask));
        }
        code.push(jump(BPF_JEQ, test.value, 0, reach(rest.len())));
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
