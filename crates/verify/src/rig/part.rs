//! A real keep or gate by itself, with the caller in the place of everything around it.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, Command};

use ipc::Door;
use rustix::fs::{MemfdFlags, memfd_create};
use serde_json::{Value, json};

pub struct Part {
    child: Child,
    _control: Door,
    pub door: Door,
}

impl Part {
    /// `task` is the gate's rules or the keep's table, and `doors` are those that the keep leaves by.
    pub fn start(role: &str, task: &Value, doors: &[BorrowedFd<'_>]) -> Self {
        let ((control, its_control), (door, its_door)) =
            (Door::pair().unwrap(), Door::pair().unwrap());
        let mut command = Command::new(super::beside_binary(sandbox::Executable::Net));
        let child =
            sys::process::spawn_with(command.args(["__part", role, "3"]), &[its_control.as_fd()]);
        drop(its_control);
        let mut brief = File::from(memfd_create("brief", MemfdFlags::CLOEXEC).unwrap());
        write!(brief, "{}", json!({"log": false, "task": task})).unwrap();
        control.send(&(), &[&[brief.as_fd(), its_door.as_fd()], doors].concat()).unwrap();
        control.receive::<Result<(), String>>().unwrap().unwrap().0.unwrap();
        Self { child: child.unwrap(), _control: control, door }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
