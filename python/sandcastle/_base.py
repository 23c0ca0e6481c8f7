"""What the two clients share: their settings, their child, and the command of `exec`."""

import os
import re
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypedDict

from ._budget import Budget
from ._jobs import Question
from ._link import Launch, Link, find_executable
from ._message import Line
from ._values import Content
from .errors import InvalidJob, JobError, StartError

AnyPath = str | os.PathLike[str]

_OWN_FAULT = 125


class Box(TypedDict, total=False):
    """The options of `sandcastle exec`."""

    ro: Sequence[AnyPath]
    copy: Sequence[AnyPath]
    out: AnyPath
    env: Mapping[str, str]
    memory: str
    time: str
    tmp: str
    output: str
    pids: int
    cpus: float


def _options(given: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in given.items():
        if isinstance(value, Mapping):
            value = [f"{key}={it}" for key, it in value.items()]
        for it in value if isinstance(value, list | tuple) else [value]:
            if it is not None:
                words.append(f"--{name}={os.fspath(it) if isinstance(it, os.PathLike) else it}")
    return words


class Base:
    def __init__(
        self,
        config: AnyPath | None = None,
        *,
        model: str | None = None,
        price: tuple[float, float] | None = None,
        vision: bool = False,
        context: int | None = None,
        max_parts: int | None = None,
        jobs: int | None = None,
        max_usd: float | None = None,
        executable: AnyPath | None = None,
    ) -> None:
        """The options are those of `sandcastle serve --stdio`, which starts at the first job."""
        self._command = [os.fspath(executable or find_executable())]
        self._command += _options({"config": config and Path(config).absolute()})
        prices = price and f"{price[0]:f},{price[1]:f}"
        options = _options({"model": model, "price": prices, "jobs": jobs})
        options += _options({"context": context, "max-parts": max_parts})
        serve = [*self._command, "serve", "--stdio", *options, *["--vision"] * vision]
        budget = None if max_usd is None else Budget(max_usd, sys._getframe(1))
        launch = Launch(serve, budget, str(Path.cwd()), 2 * (jobs or 32))
        self.__setstate__((self._command, launch))

    def __getstate__(self) -> tuple[list[str], Launch]:
        """A copy in another process has a child of its own, and the same budget."""
        return self._command, self._link.launch

    def __setstate__(self, state: tuple[list[str], Launch]) -> None:
        self._command, launch = state
        self._link = Link(launch)
        weakref.finalize(self, self._link.close)

    @property
    def pid(self) -> int | None:
        """Of this process's child, once a job has started it."""
        return self._link.child.pid if self._link.child else None

    def _is_far_ahead(self, sent: int) -> bool:
        """Whether `map` should hand out a result before it reads another content."""
        return sent >= 2 * self._link.launch.most or (sent > 0 and len(self._link.queue) > 0)

    def _submit_one_of_many(self, question: Question, content: Content) -> "Future[Line]":
        """A file that cannot be read fails alone."""
        failed: Future[Line] = Future()
        try:
            return self._link.submit(question.about(content))
        except OSError as error:
            failed.set_exception(InvalidJob(f"cannot read the file: {error.strerror}"))
        except TypeError as error:
            failed.set_exception(InvalidJob(str(error)))
        except JobError as error:
            failed.set_exception(error)
        return failed

    def _exec_command(self, argv: Sequence[AnyPath], box: Box) -> list[str]:
        if isinstance(argv, str):
            raise TypeError("argv is a list: the program, and then each argument")
        return [*self._command, "exec", *_options(box), "--", *(os.fspath(it) for it in argv)]


def stdin_of(content: Content) -> bytes:
    if isinstance(content, os.PathLike):
        return Path(content).read_bytes()
    return content.encode() if isinstance(content, str) else bytes(content)


def completed(
    argv: Sequence[AnyPath], status: int, stdout: bytes, stderr: bytes
) -> "subprocess.CompletedProcess[bytes]":
    if status == _OWN_FAULT and not stdout and re.search(rb"(?m)^(sandcastle|error): ", stderr):
        raise StartError(stderr.decode(errors="replace").strip().removeprefix("sandcastle: "))
    return subprocess.CompletedProcess(list(argv), status, stdout, stderr)
