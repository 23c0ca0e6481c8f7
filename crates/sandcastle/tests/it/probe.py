"""Tries one thing and prints `ok` or the name of the error. Harmless inside a box and outside."""

import ctypes
import errno
import fcntl
import mmap
import os
import platform
import socket
import sys
import termios
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
NUMBERS = {
    "x86_64": {"bpf": 321, "keyctl": 250, "ptrace": 101},
    "aarch64": {"bpf": 280, "keyctl": 219, "ptrace": 117},
}[platform.machine()]


def checked(returned):
    if returned == -1:
        raise OSError(ctypes.get_errno(), "")


def call(number, *arguments):
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    checked(LIBC.syscall(ctypes.c_long(number), *words))


def old_architecture():
    page = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(b"\xb8\x14\x00\x00\x00\xcd\x80\xc3")  # getpid by int 0x80, and return
    ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(page)))()


def processes(count):
    for _ in range(int(count)):
        if os.fork() == 0:
            os.closerange(0, 3)
            os.execv("/usr/bin/sleep", ["sleep", "30"])


def datagrams(port):
    """The second one fails if nothing took the first."""
    sender = socket.socket(type=socket.SOCK_DGRAM)
    sender.connect(("127.0.0.1", int(port)))
    sender.send(b"1")
    sender.send(b"2")


def write(path, size="1"):
    Path(path).write_bytes(bytes(int(size)))


def files(count):
    for number in range(int(count)):
        write(f"/tmp/{number}", "0")


ATTEMPTS = {
    "abstract": lambda name: socket.socket(socket.AF_UNIX).connect("\0" + name),
    "unix": lambda path: socket.socket(socket.AF_UNIX).connect(path),
    "tcp": lambda port: socket.socket().connect(("127.0.0.1", int(port))),
    "udp": datagrams,
    "read": lambda path: Path(path).open("rb").close(),
    "write": write,
    "files": files,
    "memory": lambda mib: b"x" * (int(mib) << 20),
    "processes": processes,
    "user_namespace": lambda: checked(LIBC.unshare(0x10000000)),
    "mount": lambda: checked(LIBC.mount(b"tmpfs", b"/tmp", b"tmpfs", 0, None)),
    "ptrace": lambda: call(NUMBERS["ptrace"], 0, 0, 0, 0),
    # A command that does not exist: only a filter answers it with EPERM.
    "bpf": lambda: call(NUMBERS["bpf"], 9999, 0, 0),
    "keyring": lambda: call(NUMBERS["keyctl"], 0, -1, 1),
    "io_uring": lambda: call(425, 1, ctypes.create_string_buffer(120)),
    "vsock": lambda: socket.socket(socket.AF_VSOCK).close(),
    "netlink": lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW).close(),
    "type": lambda: fcntl.ioctl(0, termios.TIOCSTI, b" "),
    "old_architecture": old_architecture,
}

try:
    ATTEMPTS[sys.argv[1]](*sys.argv[2:])
    print("ok")
except OSError as error:
    print(errno.errorcode[error.errno])
except MemoryError:
    print("ENOMEM")
