//! A real server with the small model, on a loopback port.

use std::net::{SocketAddr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use verify::rig::{Project, Ran, until};

use crate::cannot_run;

pub struct LocalModel {
    pub address: SocketAddr,
    child: Child,
    _folder: Project,
}

impl LocalModel {
    /// `script` is `llama-server` or `ollama-server`. `None` where it cannot run.
    pub fn start(script: &str) -> Option<Self> {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (folder, scripts) = (Project::empty(), Path::new(env!("CARGO_MANIFEST_DIR")));
        let mut command = Command::new(scripts.join("../../scripts").join(script));
        command.arg(address.port().to_string()).env("TMPDIR", folder.path("")).process_group(0);
        let log = std::fs::File::create(folder.path("log")).unwrap();
        let mut child = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
        let mut has_ended = false;
        until("the model's server", || {
            let list = format!("http://{address}/v1/models");
            let listed = Ran::of(Command::new("curl").args(["-fs", "--noproxy", "*", &list]), b"");
            has_ended = child.try_wait().unwrap().is_some();
            has_ended || listed.stdout.contains("\"id\"")
        });
        if has_ended {
            cannot_run(&folder.read("log"));
        }
        (!has_ended).then_some(Self { address, child, _folder: folder })
    }

    /// A configuration whose default model is this llama.cpp.
    pub fn config(&self) -> String {
        format!(
            "default_model = 'small'\n[destinations.local]\nurl = 'http://localhost/v1'\nlocal = '{}'
             [models.small]\nprovider = 'llamacpp'\ndestination = 'local'\nname = 'small'\ntemperature = 0.0\n",
            self.address
        )
    }
}

impl Drop for LocalModel {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
