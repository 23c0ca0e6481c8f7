"""Keeps one child alive for each process that uses a client."""

import functools
import itertools
import os
import secrets
import shutil
import threading
import weakref
from collections import deque
from concurrent.futures import Future
from importlib import metadata
from typing import NamedTuple

from ._budget import Budget
from ._child import Child, Job, fail
from ._message import Line, Message
from .errors import Interrupted, SandcastleError, StartError

_ALL: "weakref.WeakSet[Link]" = weakref.WeakSet()


@functools.cache
def find_executable() -> str:
    """The wheel's own, since a virtual environment need not be on PATH."""
    files = (file for it in metadata.distributions(name="sandcastle") for file in it.files or [])
    own = (os.fspath(file.locate()) for file in files if file.name == "sandcastle")
    if found := next(own, None) or shutil.which("sandcastle"):
        return found
    raise StartError("the executable `sandcastle` is neither in this package nor on PATH")


class Launch(NamedTuple):
    """How a client's children are started."""

    command: list[str]
    budget: Budget | None
    folder: str
    # A child gets so many jobs at a time. The others wait in the link, and outlive the child.
    most: int


class Link:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._is_closed = False
        self.child: Child | None = None
        self.begin()
        _ALL.add(self)

    def begin(self) -> None:
        """In a new process."""
        if self.child:
            self.child.disown()
        self.child, self._lock = None, threading.RLock()
        self.queue: deque[Job] = deque()
        self._ids = map(f"{secrets.token_hex(4)}-{{}}".format, itertools.count(1))

    def submit(self, job: Line) -> "Future[Line]":
        id, future = next(self._ids), Future[Line]()
        line = Message({"id": id, **job})
        with self._lock:
            if self._is_closed:
                raise StartError("this client is closed")
            self.queue.append(Job(id, line, future))
            self._pass_on()
        return future

    def close(self) -> None:
        with self._lock:
            self._is_closed, child, self.child = True, self.child, None
            self._fail_all(Interrupted("the client was closed", True))
        if child:
            child.close()

    def _pass_on(self) -> None:
        with self._lock:
            while self.queue:
                child, job = self.child, self.queue[0]
                if job.future.cancelled():
                    self.queue.popleft()
                elif not child or child.has_ended():
                    self._replace_child()
                elif not child.has_room(self.launch.most):
                    break
                elif child.submit(job):
                    self.queue.popleft()

    def _replace_child(self) -> None:
        command, budget, folder, _ = self.launch
        command = command + (budget.options() if budget else [])
        try:
            self.child = child = Child(command, folder, lambda: self._hear(child))
        except StartError as error:
            self._fail_all(error)
        else:
            child.submit(self.queue.popleft())
            child.start()

    def _hear(self, child: Child) -> None:
        with self._lock:
            self.queue.extendleft(reversed(child.take_unread()))
            if child.fault:
                self._fail_all(child.fault)
            elif self._is_closed:
                self._fail_all(Interrupted("the client was closed", True))
            self._pass_on()

    def _fail_all(self, error: SandcastleError) -> None:
        while self.queue:
            fail(self.queue.popleft().future, error)


def _after_fork() -> None:
    for link in _ALL:
        link.begin()


os.register_at_fork(after_in_child=_after_fork)
