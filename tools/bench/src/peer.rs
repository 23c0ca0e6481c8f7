//! A peer that is a Python library. It stays loaded and times itself, so Python's start is not
//! counted against it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use testkit::Project;

pub struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    pub fn start(project: &Project, script: &str, arguments: &[&str]) -> Self {
        let mut python = project.program(crate::from_script("BENCH_PYTHON"));
        python.env_clear().args(["-c", script]).args(arguments);
        let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut peer = Self { process, answers };
        // It loads much of itself on its first turn.
        peer.seconds();
        peer
    }

    /// Lets it take one turn.
    pub fn seconds(&mut self) -> f64 {
        writeln!(self.process.stdin.as_ref().unwrap()).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer.trim().parse().expect("the peer has failed")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.process.stdin = None;
        let _ = self.process.wait();
    }
}
