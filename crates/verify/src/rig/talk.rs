//! A sandcastle that is talked to in lines of JSON: `serve --stdio`, or `mcp`.

use std::io::{BufRead, BufReader};
use std::process::ChildStdout;

use serde_json::{Value, json};

use super::{Project, Ran, Started};

pub struct Talk {
    pub process: Started,
    stdout: BufReader<ChildStdout>,
    heard: String,
    requests: u64,
}

impl Project {
    pub fn talk(&self, arguments: &[&str]) -> Talk {
        let mut process = self.start(arguments);
        let stdout = BufReader::new(process.child().stdout.take().unwrap());
        Talk { process, stdout, heard: String::new(), requests: 0 }
    }

    /// With the project's folder as its root, and past the handshake.
    pub fn mcp(&self, options: &[&str]) -> Talk {
        let mut talk = self.talk(&[&["mcp", "--root", "."], options].concat());
        let client = json!({"name": "rig", "version": "1"});
        talk.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        talk.say(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        talk
    }
}

impl Talk {
    pub fn say(&mut self, line: Value) {
        self.process.send(&format!("{line}\n"));
    }

    pub fn hear(&mut self) -> Value {
        let start = self.heard.len();
        if self.stdout.read_line(&mut self.heard).unwrap() == 0 {
            let stderr = self.process.child().stderr.take().unwrap();
            panic!("it has ended: {}", std::io::read_to_string(stderr).unwrap());
        }
        untrusted::json::parse(&self.heard.as_bytes()[start..]).unwrap()
    }

    pub fn ask(&mut self, line: Value) -> Value {
        self.say(line);
        self.hear()
    }

    /// Returns the request's id, and does not wait.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.requests += 1;
        self.say(
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        );
        self.requests
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        self.hear()
    }

    /// The tool's result, or its `error`.
    pub fn tool(&mut self, name: &str, arguments: Value) -> Value {
        let answer = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = answer["result"]["content"][0]["text"].as_str();
        text.map_or(answer.clone(), |text| untrusted::json::parse(text.as_bytes()).unwrap())
    }

    /// Closes its stdin. `stdout` is all that it ever wrote.
    pub fn finish(mut self) -> Ran {
        drop(self.process.child().stdin.take());
        let rest = std::io::read_to_string(self.stdout).unwrap();
        Ran { stdout: self.heard + &rest, ..self.process.finish() }
    }
}
