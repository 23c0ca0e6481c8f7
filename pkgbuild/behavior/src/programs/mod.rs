//! What external programs do with bytes. Each model answers `None` for a program or a command
//! line that it does not know, and the command is then opaque.

mod clients;
mod fetchers;
mod file_tools;
mod filters;
mod interpreters;
mod languages;
mod model;
mod options;

use self::model::Model;
use crate::files::Entry;
use crate::shell::{Machine, Reading, Run, Status};
use crate::text::{self, SYSTEM_PATH, listed, unknown};

/// They change no file and execute nothing.
const OBSERVERS: &str = "ls stat file wc du date uname id whoami nproc sleep sync seq md5sum \
    sha1sum sha256sum sha512sum b2sum grep egrep cmp diff cut tr head tail readlink realpath \
    basename dirname hostname msg msg2 warning error plain";
/// They are taken to succeed when their status is tested.
const SUCCEED: &str = "make cmake ninja meson cargo go npm patch sed tar bsdtar unzip rm cp mv \
    install mkdir chmod ln touch sleep sync date uname nproc msg msg2 warning plain";
const SYSTEM_DIRECTORIES: &str = "/bin /usr/bin /sbin /usr/sbin";

pub fn is_installed(name: &str) -> bool {
    listed("curl wget git", name) || interpreters::is_known(name)
}

pub fn run(machine: &mut Machine, words: &[String]) -> Run<Status> {
    let [command, arguments @ ..] = words else { return Ok(Some(true)) };
    machine.spend(machine.state.files.weight().saturating_mul(words.len()) / 8)?;
    let name = text::base_name(command);
    let search = machine.state.value("PATH");
    let candidates: Vec<String> = match command.contains('/') {
        true => vec![machine.path(command)],
        false => search.split(':').map(|dir| machine.path(&format!("{dir}/{name}"))).collect(),
    };
    for path in &candidates {
        let directory = text::parent(path);
        let entry = machine.state.files.get(path);
        if entry.is_none() && (directory == SYSTEM_PATH || listed(SYSTEM_DIRECTORIES, directory)) {
            return installed(machine, name, arguments);
        }
        if entry.is_some() || command.contains('/') {
            return interpreters::run_file(machine, path, arguments);
        }
    }
    match machine.reading {
        Reading::Possible => installed(machine, name, arguments),
        Reading::Certain => machine.opaque(arguments),
    }
}

fn installed(machine: &mut Machine, name: &str, arguments: &[String]) -> Run<Status> {
    let models: [Model; 5] =
        [wrapper, fetchers::run, interpreters::run, filters::run, file_tools::run];
    for model in models {
        if let Some(status) = model(machine, name, arguments)? {
            return Ok(status);
        }
    }
    if listed(OBSERVERS, name) {
        if listed("grep egrep cut tr head tail", name) {
            machine.escape_inputs(arguments)?;
        }
        machine.state.stdin = unknown();
        machine.print(&unknown())?;
    } else {
        if machine.reading == Reading::Certain && machine.is_given_fetched_bytes(arguments) {
            let name = text::shown(name);
            machine.note(format!(
                "gives fetched bytes to `{name}` in a way that is not known to execute them"
            ));
        }
        machine.opaque(arguments)?;
    }
    Ok(listed(SUCCEED, name).then_some(true))
}

/// Programs that only start another one.
fn wrapper(machine: &mut Machine, name: &str, arguments: &[String]) -> Run<Option<Status>> {
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let own = match (name, &words[..]) {
        ("nice", ["-n", _, ..]) | ("sudo", ["-u", _, ..]) => 2,
        ("sudo", ["-E", ..]) | ("stdbuf", ["-oL" | "-o0", ..]) => 1,
        ("timeout", [limit, ..]) if limit.starts_with(|c: char| c.is_ascii_digit()) => 1,
        ("env" | "sudo" | "doas" | "nice" | "nohup" | "setsid" | "busybox" | "fakeroot", _) => 0,
        _ => return Ok(None),
    };
    let takes_variables = listed("env sudo", name);
    let settings: Vec<_> = words[own..]
        .iter()
        .map_while(|word| word.split_once('=').filter(|_| takes_variables))
        .collect();
    let command = &arguments[own + settings.len()..];
    if command.is_empty() || words[own..=own + settings.len()].iter().any(|w| w.starts_with('-')) {
        return Ok(None);
    }
    let status = machine.subshell(|machine| {
        for (name, value) in settings {
            machine.state.set(name, value.into());
            machine.state.variables.entry(name.into()).or_default().exported = true;
        }
        machine.spawn(command)
    });
    status.map(Some)
}

impl Machine<'_> {
    /// A command about which nothing is known. It may create any file and change those it is given.
    pub fn opaque(&mut self, arguments: &[String]) -> Run<Status> {
        self.escape_inputs(arguments)?;
        self.state.stdin = unknown();
        self.print(&unknown())?;
        if self.reading == Reading::Possible {
            return Ok(None);
        }
        for argument in arguments {
            let value = argument.split_once('=').map(|(_, value)| value);
            let attached = argument.strip_prefix('-').and_then(|option| option.get(1..));
            for name in [Some(argument.as_str()), value, attached].into_iter().flatten() {
                let path = self.path(name);
                let named = !name.is_empty() && name != unknown();
                if named && (!text::is_fixed(&path) || self.state.files.get(&path).is_some()) {
                    self.state.files.forget(&path);
                }
            }
        }
        self.state.files.disturb();
        Ok(None)
    }

    fn is_given_fetched_bytes(&self, arguments: &[String]) -> bool {
        let is_fetched = |text: &str| text::leading_mark(text).is_some();
        let holds_them = |name: &str| {
            matches!(self.state.files.get(&self.path(name)),
                Some(Entry::File { content, .. }) if is_fetched(content))
        };
        is_fetched(&self.state.stdin) || arguments.iter().any(|it| is_fetched(it) || holds_them(it))
    }

    fn escape_inputs(&mut self, arguments: &[String]) -> Run<()> {
        if self.reading == Reading::Possible {
            let input = self.take_stdin();
            self.escape(&input);
            for argument in arguments {
                self.scripts.push(text::skeleton(text::base_name(argument)));
                if let Some(Entry::File { content, .. }) =
                    self.state.files.get(&self.path(argument))
                {
                    let content = content.clone();
                    self.spend(content.len())?;
                    self.escape(&content);
                }
            }
        }
        Ok(())
    }

    /// The content of a file that is about to be run.
    pub fn read_script(&mut self, name: &str) -> Run<String> {
        self.scripts.push(text::skeleton(text::base_name(name)));
        self.read(name)
    }
}
