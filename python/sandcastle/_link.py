"""Keeps one child alive for each process that uses a client."""

import functools
import itertools
import json
import os
import secrets
import shutil
import threading
import weakref
from concurrent.futures import Future
from importlib import metadata

from ._child import Child, Line
from .errors import StartError

_ALL: "weakref.WeakSet[Link]" = weakref.WeakSet()


@functools.cache
def find_executable() -> str:
    """The wheel's own, since a virtual environment need not be on PATH."""
    files = (file for it in metadata.distributions(name="sandcastle") for file in it.files or [])
    own = (os.fspath(file.locate()) for file in files if file.name == "sandcastle")
    if found := next(own, None) or shutil.which("sandcastle"):
        return found
    raise StartError("the executable `sandcastle` is neither in this package nor on PATH")


class Link:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._is_closed = False
        self.child: Child | None = None
        self.begin()
        _ALL.add(self)

    def begin(self) -> None:
        """In a new process."""
        if self.child:
            self.child.disown()
        self.child, self._lock = None, threading.RLock()
        self._ids = map(f"{secrets.token_hex(4)}-{{}}".format, itertools.count(1))

    def submit(self, job: Line) -> "Future[Line]":
        id = next(self._ids)
        line = json.dumps({"id": id, **job}, allow_nan=False).encode() + b"\n"
        with self._lock:
            if self._is_closed:
                raise StartError("this client is closed")
            if self.child and not self.child.has_ended() and (sent := self.child.submit(id, line)):
                return sent
            self.child = Child(self._command)
            sent = self.child.submit(id, line)
            self.child.start()
        assert sent
        return sent

    def close(self) -> None:
        with self._lock:
            self._is_closed, child, self.child = True, self.child, None
        if child:
            child.close()


def _after_fork() -> None:
    for link in _ALL:
        link.begin()


os.register_at_fork(after_in_child=_after_fork)
