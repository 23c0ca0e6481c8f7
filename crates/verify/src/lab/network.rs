use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Command, Stdio};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use sys::process::{Namespaces, spawn_with, unshare};
use tempfile::TempDir;

use super::Capture;
use super::resolver::{Record, Resolver};

/// The machine's own address. Like the world's, it is of a public range, and leads nowhere else.
pub const OWN_ADDRESS: &str = "11.0.0.2";
const WORLD_ADDRESS: &str = "11.0.0.1";
pub const RESOLVER: &str = "11.0.0.1:53";
const FALLBACK_TUNNELS: [&str; 9] =
    ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];

/// Runs `program` in empty network and mount namespaces, where it may call [`Lab::build`].
pub fn sealed_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("unshare");
    if !rustix::process::geteuid().is_root() {
        command.arg("--map-root-user");
    }
    command.args(["--net", "--mount", "--"]).arg(program);
    command
}

pub struct Lab {
    world: File,
    resolver: Resolver,
    _etc: TempDir,
}

impl Lab {
    /// Refuses unless this process's network has nothing but a loopback that is still down.
    pub fn build() -> io::Result<Self> {
        let interfaces = fs::read_to_string("/proc/thread-self/net/dev")?;
        // A kernel with tunnel modules gives every namespace their unconfigured devices.
        let is_inert = |name: &str| name == "lo" || FALLBACK_TUNNELS.contains(&name);
        let routed = fs::read_to_string("/proc/thread-self/net/route")?.lines().count() > 1;
        let linked = interfaces
            .lines()
            .filter_map(|line| line.split_once(':'))
            .any(|(name, _)| !is_inert(name.trim()));
        if routed || linked || !sys::host::own_addresses()?.is_empty() {
            return Err(io::Error::other(
                "the lab is not sealed: this network namespace is in use",
            ));
        }
        // Not by its pid, which a newer `ip` may look up only with all of this process's capabilities.
        let machine = File::open("/proc/thread-self/ns/net")?;
        let world = on_own_thread(|| {
            unshare(Namespaces::NEWNET)?;
            let commands = format!(
                "link set lo up
                 link add world type veth peer name machine netns /proc/self/fd/3
                 address add {WORLD_ADDRESS}/24 dev world
                 link set world up"
            );
            ip_with(&commands, &[machine.as_fd()])?;
            File::open("/proc/thread-self/ns/net")
        })?;
        ip(&format!(
            "link set lo up
             address add {OWN_ADDRESS}/24 dev machine
             link set machine up
             route add default via {WORLD_ADDRESS}"
        ))?;

        let etc = tempfile::tempdir()?;
        let resolv_conf = format!("nameserver {WORLD_ADDRESS}\noptions timeout:2 attempts:2\n");
        for (name, text) in [
            ("resolv.conf", &*resolv_conf),
            ("nsswitch.conf", "hosts: dns\npasswd: files\ngroup: files\n"),
        ] {
            fs::write(etc.path().join(name), text)?;
            rustix::mount::mount_bind(etc.path().join(name), format!("/etc/{name}"))?;
        }
        let socket = in_namespace(&world, || UdpSocket::bind(RESOLVER))?;
        Ok(Self { world, resolver: Resolver::start(socket), _etc: etc })
    }

    /// Makes `address` a host of the world, and listens there.
    pub fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        self.at_host(address.ip(), || TcpListener::bind(address))
    }

    /// Makes `address` a host of the world, and does `work` in the world's network.
    pub fn at_host<T: Send>(
        &self,
        address: IpAddr,
        work: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        in_namespace(&self.world, || {
            ip(&format!("address replace {address} dev lo")).and_then(|()| work())
        })
    }

    /// Gives `name` these addresses.
    pub fn name(&self, name: &str, addresses: &[IpAddr]) {
        self.record(name, Record::Addresses(addresses.to_vec()));
    }

    pub fn record(&self, name: &str, record: Record) {
        self.resolver.set(name, record);
    }

    /// Sends the resolver a query of the caller's own, past any cache of the machine's.
    pub fn look_up(&self, name: &str) -> io::Result<()> {
        let socket = UdpSocket::bind((OWN_ADDRESS, 0))?;
        socket.set_read_timeout(Some(std::time::Duration::from_secs(30)))?;
        socket.send_to(&super::resolver::query(name), RESOLVER)?;
        socket.recv(&mut [0; 512]).map(drop)
    }

    pub fn capture(&self) -> io::Result<Capture> {
        Capture::start()
    }

    /// Every name that the resolver was asked for, in order.
    pub fn lookups(&self) -> Vec<String> {
        self.resolver.lookups()
    }
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| scope.spawn(work).join())
        .map_err(|_| io::Error::other("the lab's thread panicked"))?
}

fn in_namespace<T: Send>(
    namespace: &File,
    work: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    on_own_thread(|| {
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
        work()
    })
}

/// Runs lines of `ip` commands in the calling thread's network namespace.
fn ip(commands: &str) -> io::Result<()> {
    ip_with(commands, &[])
}

/// `fds` become its descriptors 3, 4 and so on.
fn ip_with(commands: &str, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut command = Command::new("ip");
    command.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").args(["-batch", "-"]);
    let child = spawn_with(command.stdin(Stdio::piped()).stderr(Stdio::piped()), fds);
    let mut child = child
        .map_err(|error| io::Error::other(format!("cannot run `ip`: {error}; install iproute2")))?;
    child.stdin.take().map_or(Ok(()), |mut stdin| writeln!(stdin, "{commands}"))?;
    let output = child.wait_with_output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}
