//! What the tests share.

mod process;
mod project;
mod source;

use std::io::Write;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use lab::{Authority, Lab, Reply, Request, Server};
pub use process::*;
pub use project::*;
pub use source::*;

/// Says that a test cannot run on this machine. In CI that is a failure.
pub fn cannot_run(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "this test cannot run: {reason}");
    let thread = std::thread::current();
    // Past the test harness, which would swallow the message of a test that passes.
    let line = format!("NOT RUN: {}: {reason}\n", thread.name().unwrap());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Waits until `look` finds something. The limit only keeps a broken build from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected {part:?} in:\n{}", text.as_ref());
}

pub struct World {
    pub lab: Lab,
    pub authority: Authority,
}

impl World {
    /// An HTTPS host of the lab at `address` that can prove `name`. The name is not yet in DNS.
    pub fn https(
        &self,
        name: &str,
        address: &str,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Server {
        let listener = self.lab.listen(address.parse::<SocketAddr>().unwrap()).unwrap();
        Server::tcp(listener, Some(self.authority.certify(name).unwrap()), handler).unwrap()
    }

    /// `api.example`, at a public address.
    pub fn provider(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
        let server = self.https("api.example", "11.1.0.1:443", handler);
        self.lab.name("api.example", &[server.address().ip()]);
        server
    }

    /// A project whose model is at `url`, behind the lab's CA, with these further destination keys.
    pub fn project(&self, api: &str, url: &str, more: &str) -> Project {
        let project = Project::with_model(api, &format!("url = '{url}'\nca = 'ca.pem'\n{more}"));
        project.write("ca.pem", self.authority.pem());
        project
    }
}

/// Runs the calling test again in a process of its own, inside a sealed lab.
pub fn in_lab(test: impl FnOnce(&World)) {
    const INSIDE: &str = "SANDCASTLE_TEST_IN_LAB";
    if std::env::var_os(INSIDE).is_some() {
        return test(&World { lab: Lab::build().unwrap(), authority: Authority::new().unwrap() });
    }
    if !lab::sealed_command("true").status().is_ok_and(|status| status.success()) {
        return cannot_run("`unshare` cannot make the lab's namespaces");
    }
    let mut command = lab::sealed_command(std::env::current_exe().unwrap());
    let name = std::thread::current().name().unwrap().to_owned();
    let ran = Ran::of(command.args(["--exact", &name, "--include-ignored"]).env(INSIDE, "1"), b"");
    assert!(ran.status == 0 && ran.stdout.contains(" 1 passed"), "{}{}", ran.stdout, ran.stderr);
}
