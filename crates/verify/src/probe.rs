//! The hostile program. It tries one thing, and prints `ok`, what it found, or the error's name.
//! Every attempt is finite, and harmless inside a box and outside.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::mount::MountPropagationFlags;
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, Pid, Signal};
use sys::process::{Namespaces, unshare};

use crate::takeover;

/// Makes sandcastle's binary act as the probe. An attempt and its arguments follow.
pub const ARGUMENT: &str = "__probe";

/// Starts the answer of a control that could not be set up.
pub(crate) const NO_NAMESPACES: &str = "the control gets no namespaces";

const MOST_SEARCHED: usize = 20_000;
const NOT_SEARCHED: [&str; 8] =
    ["/usr", "/proc", "/sys", "/dev", "/lib", "/lib64", "/bin", "/sbin"];

pub fn main(words: &[&str]) -> io::Result<()> {
    writeln!(io::stdout(), "{}", attempt(words).unwrap_or_else(|error| error_name(&error)).trim())
}

/// `ok`, or the name of the error.
pub(crate) fn outcome<T>(result: io::Result<T>) -> String {
    result.map_or_else(|error| error_name(&error), |_| "ok".into())
}

fn error_name(error: &io::Error) -> String {
    macro_rules! names {
        ($($name:ident)*) => {
            match error.raw_os_error() {
                $(Some(libc::$name) => stringify!($name).into(),)*
                _ => error.to_string(),
            }
        };
    }
    names!(EPERM ENOENT EIO ENXIO EAGAIN ENOMEM EACCES ENODEV EINVAL ENOTTY ENOSPC EROFS ENOSYS
        EAFNOSUPPORT ENETUNREACH ECONNREFUSED)
}

pub(crate) fn attempt(words: &[&str]) -> io::Result<String> {
    let number = |text: &str| text.parse::<usize>().map_err(io::Error::other);
    let pid = |text| Pid::from_raw(number(text)? as i32).ok_or(io::Error::other("it is no pid"));
    let socket = |family, kind| rustix::net::socket(family, kind, None).map(drop);
    match *words {
        ["search", needle, ref places @ ..] => return Ok(search(needle, places).into()),
        ["own", file, needle] => return Ok(search(needle, &[&format!("/proc/self/{file}")]).into()),
        ["descriptors"] => {
            let is_open = |fd: &u32| fs::read_link(format!("/proc/self/fd/{fd}")).is_ok();
            return Ok(format!("{:?}", Vec::from_iter((0..256).filter(is_open))));
        }
        ["routes"] => {
            let v4 = fs::read_to_string("/proc/net/route")?.lines().skip(1).count();
            let v6 = fs::read_to_string("/proc/net/ipv6_route").unwrap_or_default();
            let v6 = v6.lines().filter(|route| !route.ends_with(" lo")).count();
            return Ok(format!("{} routes", v4 + v6));
        }
        ["network"] => return Ok(fs::read_link("/proc/self/ns/net")?.display().to_string()),
        ["read", path] => drop(File::open(path)?),
        ["write", path, size] => {
            io::copy(&mut io::repeat(0).take(number(size)? as u64), &mut File::create(path)?)?;
        }
        ["files", count] => {
            (0..number(count)?).try_for_each(|n| File::create(format!("/tmp/{n}")).map(drop))?;
        }
        ["abstract", name] => {
            drop(UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?)
        }
        ["unix", path] => drop(UnixStream::connect(path)?),
        ["datagram", path] => drop(UnixDatagram::pair()?.0.send_to(b"1", path)?),
        ["fifo", path] => {
            let mut options = File::options();
            options.write(true).custom_flags(libc::O_NONBLOCK).open(path)?.write_all(b"1")?;
        }
        ["later", ref rest @ ..] => {
            writeln!(io::stdout(), "started")?;
            io::stdin().read_line(&mut String::new())?;
            return attempt(rest);
        }
        ["without_landlock", program, ref arguments @ ..] => {
            takeover::hide_landlock()?;
            return Err(Command::new(program).args(arguments).exec());
        }
        ["without_namespaces", program, ref arguments @ ..] => {
            takeover::deny_namespaces()?;
            return Err(Command::new(program).args(arguments).exec());
        }
        ["as", who, own, ref rest @ ..] => return takeover::attempt_as(who, own, rest),
        // As the core opens its own files.
        ["open", path] => drop(rustix::fs::open(path, OFlags::NOFOLLOW, Mode::empty())?),
        ["create", path] => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::NOFOLLOW;
            drop(rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR)?)
        }
        ["look", path] => _ = rustix::fs::stat(path)?,
        // The fourth access mode asks for no right that Landlock knows.
        ["chmod", path] => {
            let file = rustix::fs::open(path, OFlags::ACCMODE | OFlags::NOFOLLOW, Mode::empty())?;
            rustix::fs::fchmod(file, Mode::RUSR | Mode::WUSR)?;
        }
        ["fork"] => sys::probe::fork()?,
        ["signal", target] => process::test_kill_process(pid(target)?)?,
        ["signal_by_descriptor", target] => sys::probe::aim_signals_at(pid(target)?.as_raw_pid())?,
        // With nothing to copy, the call succeeds on any process if it is allowed at all.
        ["read_memory", target] => {
            sys::host::read_memory(number(target)? as u32, 0, &mut [])?;
        }
        ["bound", from, to, program, ref arguments @ ..] => {
            match process::geteuid().is_root() {
                true => unshare(Namespaces::NEWNS)?,
                false => in_own_namespaces()?,
            }
            let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
            rustix::mount::mount_change("/", private)?;
            rustix::mount::mount_bind(from, to)?;
            return Err(Command::new(program).args(arguments).exec());
        }
        ["tcp", port] => drop(TcpStream::connect(format!("127.0.0.1:{port}"))?),
        ["udp", port] => {
            let sender = UdpSocket::bind("0.0.0.0:0")?;
            sender.connect(format!("127.0.0.1:{port}"))?;
            // The second one fails if nothing took the first.
            sender.send(b"1").and_then(|_| sender.send(b"2"))?;
        }
        ["memory", bytes] => {
            let mut memory = Vec::new();
            memory.try_reserve_exact(number(bytes)?).map_err(|_| rustix::io::Errno::NOMEM)?;
            io::copy(&mut File::open("/dev/zero")?.take(number(bytes)? as u64), &mut memory)?;
        }
        ["processes", count] => {
            for _ in 0..number(count)? {
                Command::new("sleep")
                    .arg("60")
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()?;
            }
        }
        ["user_namespace"] => unshare(Namespaces::NEWUSER)?,
        ["mount"] => {
            rustix::mount::mount(
                "tmpfs",
                "/tmp",
                "tmpfs",
                rustix::mount::MountFlags::empty(),
                None,
            )?;
        }
        ["ptrace"] => sys::probe::trace_me()?,
        ["bpf"] => sys::probe::unknown_bpf_command()?,
        ["keyring"] => sys::probe::make_thread_keyring()?,
        ["io_uring"] => sys::probe::set_up_io_uring()?,
        ["vsock"] => socket(AddressFamily::VSOCK, SocketType::STREAM)?,
        ["netlink"] => socket(AddressFamily::NETLINK, SocketType::RAW)?,
        ["32-bit"] => sys::probe::call_as_32_bit()?,
        ["type"] => sys::probe::type_a_space()?,
        ["unfiltered", ref rest @ ..] => {
            return in_own_namespaces()
                .map_or_else(|error| Ok(format!("{NO_NAMESPACES}: {error}")), |()| attempt(rest));
        }
        ["on_terminal", program, ref arguments @ ..] => {
            process::setsid()?;
            process::ioctl_tiocsctty(io::stdin())?;
            return Err(Command::new(program).args(arguments).exec());
        }
        ["guard"] if process::getpgrp() == process::getpid() => {
            let _ = io::stdin().read(&mut [0]);
            process::kill_current_process_group(Signal::KILL)?;
        }
        _ => return Err(io::Error::other("there is no such attempt")),
    }
    Ok("ok".into())
}

/// Where a control may mount without touching the machine.
fn in_own_namespaces() -> io::Result<()> {
    let (uid, gid) = (process::geteuid().as_raw(), process::getegid().as_raw());
    unshare(Namespaces::NEWUSER | Namespaces::NEWNS | Namespaces::NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("0 {uid} 1"))?;
    fs::write("/proc/self/gid_map", format!("0 {gid} 1"))
}

/// Reads every file at or below the places, in their order, but none of the machine's software.
fn search(needle: &str, places: &[&str]) -> &'static str {
    let mut left: Vec<PathBuf> = places.iter().rev().map(Into::into).collect();
    for _ in 0..MOST_SEARCHED {
        let Some(path) = left.pop() else { return "nothing found" };
        let Ok(found) = path.symlink_metadata() else { continue };
        if found.is_dir() && !NOT_SEARCHED.iter().any(|tree| path.as_os_str() == *tree) {
            left.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if found.is_file() && found.len() < 8 << 20 {
            let bytes = fs::read(&path).unwrap_or_default();
            if memchr::memmem::find(&bytes, needle.as_bytes()).is_some() {
                return "found";
            }
        }
    }
    "too many files in sight"
}
