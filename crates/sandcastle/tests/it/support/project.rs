use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use lab::Server;
use serde_json::Value;
use tempfile::TempDir;

/// The model's key in every project. It opens nothing.
pub const DECOY: &str = "decoy-4f9c2b7e1a6d4c08b3e5";
pub const SCHEMA: &str = r#"{"type": "object", "additionalProperties": false, "required": ["label"],
    "properties": {"label": {"type": "string", "maxLength": 200}}}"#;
pub const FITTING: &str = r#"{"label": "billing"}"#;

pub fn binary() -> PathBuf {
    std::env::var_os("SANDCASTLE_BIN").map_or(env!("CARGO_BIN_EXE_sandcastle").into(), Into::into)
}

const PODMAN: &str = "[box]\nbackend = 'podman'\n";
pub const ON_PODMAN: &str = "SANDCASTLE_TEST_ON_PODMAN";

/// Whether this run of the tests is on the Podman back end.
pub fn on_podman() -> bool {
    std::env::var_os(ON_PODMAN).is_some()
}

/// A scratch folder that sandcastle runs in.
pub struct Project(TempDir);

impl Project {
    pub fn empty() -> Self {
        let project = Self(
            tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap(),
        );
        if on_podman() {
            let file = "xdg-config/sandcastle/sandcastle.toml";
            project.write(file, PODMAN).chmod(file, 0o600);
        }
        project
    }

    pub fn new(config: &str) -> Self {
        let project = Self::empty();
        project
            .write("sandcastle.toml", format!("{}{config}", if on_podman() { PODMAN } else { "" }));
        project.write("schema.json", SCHEMA);
        project
    }

    /// Has the built-in capability `label` on the model `m`, at 1 and 5 USD per million tokens.
    pub fn with_model(api: &str, destination: &str) -> Self {
        Self::new(&format!(
            "[destinations.d]\n{destination}\nsecret = {{ env = 'MODEL_KEY' }}
             [models.m]\napi = '{api}'\ndestination = 'd'\nname = 'model-1'\nprice = {{ input = 1, output = 5 }}
             [capabilities.label]\nmodel = 'm'\nprompt = 'Label it.'\nschema = 'schema.json'\nmax_output_tokens = 100\n"
        ))
    }

    pub fn with_local_model(server: &Server) -> Self {
        Self::with_model(
            "openai",
            &format!("url = 'http://localhost/v1'\nlocal = '{}'", server.address()),
        )
    }

    /// Adds a capability that runs a shell script.
    pub fn script(&self, name: &str, script: &str, more: &str) -> &Self {
        self.append(&format!(
            "[capabilities.{name}]\ncommand = ['sh', '-c', '''{script}''']\n{more}\n"
        ))
    }

    pub fn append(&self, text: &str) -> &Self {
        self.write("sandcastle.toml", self.read("sandcastle.toml") + text)
    }

    pub fn edit(&self, from: &str, to: &str) -> &Self {
        let config = self.read("sandcastle.toml");
        assert!(config.contains(from), "{from}");
        self.write("sandcastle.toml", config.replace(from, to))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        self.chmod(name, 0o644)
    }

    pub fn chmod(&self, name: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
        self
    }

    /// `program` in this folder, with none of the developer's own keys or configuration.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("MODEL_KEY", DECOY).env("TERM", "xterm");
        command.env("XDG_CONFIG_HOME", self.path("xdg-config"));
        // Without root, Podman keeps its images there.
        if !on_podman() {
            command.env("XDG_DATA_HOME", self.path("xdg-data"));
        }
        command.env_remove("ANTHROPIC_API_KEY").env_remove("OPENAI_API_KEY");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(arguments);
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Ran {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        Ran::of(&mut self.command(arguments), stdin.as_ref())
    }

    /// The result of one job.
    #[track_caller]
    pub fn job(&self, capability: &str, content: impl AsRef<[u8]>) -> Value {
        self.feed(&["run", capability], content).json()
    }

    pub fn start(&self, arguments: &[&str]) -> Started {
        Started::of(&mut self.command(arguments))
    }

    /// Runs sandcastle on a terminal. Its stdout and stderr both come back as stdout.
    pub fn on_terminal(&self, arguments: &[&str]) -> Ran {
        const SPAWN: &str =
            "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        let sized = ["sh", "-c", r#"stty cols 120 rows 40; exec "$0" "$@""#];
        Ran::of(
            self.program("/usr/bin/python3")
                .args(["-c", SPAWN])
                .args(sized)
                .arg(binary())
                .args(arguments),
            b"",
        )
    }
}

/// A process that is killed if its test ends first.
pub struct Started(Option<Child>);

impl Started {
    pub fn of(command: &mut Command) -> Self {
        Self(Some(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn send(&mut self, text: &str) {
        self.child().stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn finish(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        Ran {
            status: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    /// Negative for a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut started = Started::of(command);
        let mut stdin = started.child().stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            started.finish()
        })
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A result's error code, or `ok`.
pub fn code(result: &Value) -> &str {
    result["error"]["code"].as_str().or(result["status"].as_str()).unwrap()
}

#[track_caller]
pub fn assert_failed(result: &Value, expected: &str, cause: &str) {
    assert_eq!(code(result), expected, "{result}");
    super::assert_has(result["error"]["message"].as_str().unwrap(), cause);
}

/// One job for each content, as JSON Lines, with ids that count from 0.
pub fn jsonl(contents: impl IntoIterator<Item: ToString>) -> String {
    let job = |(id, content): (usize, _)| serde_json::json!({"id": id.to_string(), "content": ToString::to_string(&content)});
    contents.into_iter().enumerate().map(|item| format!("{}\n", job(item))).collect()
}
