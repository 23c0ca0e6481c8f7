"""The client for threads."""

import subprocess
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Literal, overload

from ._base import AnyPath, Base, Box, completed, stdin_of
from ._jobs import READ, Asking, M, Model, Question, Schema
from ._message import Line
from ._values import Content, Result
from .errors import JobError

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Sandcastle(Base):
    """One may serve many threads. A forked process gets a child of its own."""

    @overload
    def run(
        self, capability: str, content: Content, *, detailed: Literal[False] = False
    ) -> Any: ...
    @overload
    def run(self, capability: str, content: Content, *, detailed: Literal[True]) -> Result[Any]: ...
    def run(self, capability: str, content: Content, *, detailed: bool = False) -> Any:
        """The result of a configured capability."""
        return self._ask(Question({"capability": capability}), content, detailed)

    @overload
    def extract(
        self,
        content: Content,
        shape: type[M],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> M: ...
    @overload
    def extract(
        self,
        content: Content,
        shape: type[M],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Result[M]: ...
    @overload
    def extract(
        self,
        content: Content,
        shape: Schema | str,
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> Any: ...
    @overload
    def extract(
        self,
        content: Content,
        shape: Schema | str,
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Result[Any]: ...
    def extract(
        self,
        content: Content,
        shape: type[Model] | Schema | str,
        *,
        detailed: bool = False,
        **asking: "Unpack[Asking]",
    ) -> Any:
        """Fills a pydantic model, a JSON Schema, or fields such as "vendor, total:number"."""
        return self._ask(Question.of_shape(shape, **asking), content, detailed)

    @overload
    def read(self, content: Content, *, detailed: Literal[False] = False) -> str: ...
    @overload
    def read(self, content: Content, *, detailed: Literal[True]) -> Result[str]: ...
    def read(self, content: Content, *, detailed: bool = False) -> Any:
        """The text that a model would get. It needs no model."""
        return self._ask(READ, content, detailed)

    @overload
    def map(
        self,
        what: type[M],
        contents: Iterable[Content],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> Generator[M | JobError, None, None]: ...
    @overload
    def map(
        self,
        what: type[M],
        contents: Iterable[Content],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Generator[Result[M] | JobError, None, None]: ...
    @overload
    def map(
        self,
        what: Schema | str,
        contents: Iterable[Content],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> Generator[Any, None, None]: ...
    @overload
    def map(
        self,
        what: Schema | str,
        contents: Iterable[Content],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Generator[Result[Any] | JobError, None, None]: ...
    def map(
        self,
        what: type[Model] | Schema | str,
        contents: Iterable[Content],
        *,
        detailed: bool = False,
        **asking: "Unpack[Asking]",
    ) -> Generator[Any, None, None]:
        """Many jobs side by side, for a capability's name or a shape. The results come in order,
        and a failure's `JobError` stands in its place, so that it loses no other."""
        if isinstance(contents, str | bytes):
            raise TypeError("contents is a list of contents, not one")
        return self._each(Question.of_either(what, **asking), contents, detailed)

    def exec(
        self, argv: Sequence[AnyPath], input: Content = b"", **box: "Unpack[Box]"
    ) -> "subprocess.CompletedProcess[bytes]":
        """Runs any program in a box."""
        command = self._exec_command(argv, box)
        ran = subprocess.run(command, input=stdin_of(input), capture_output=True, check=False)
        return completed(argv, ran.returncode, ran.stdout, ran.stderr)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, question: Question, content: Content, detailed: bool) -> Any:
        future = self._link.submit(question.about(content))
        try:
            return question.answer(future.result(), detailed)
        finally:
            future.cancel()

    def _each(
        self, question: Question, contents: Iterable[Content], detailed: bool
    ) -> Generator[Any, None, None]:
        sent: deque[Future[Line]] = deque()

        def oldest() -> Any:
            try:
                sent[0].exception()
                return question.answer(sent.popleft().result(), detailed)
            except JobError as error:
                return error

        try:
            for content in contents:
                sent.append(self._submit_one_of_many(question, content))
                while self._is_far_ahead(len(sent)):
                    yield oldest()
            while sent:
                yield oldest()
        finally:
            for future in reversed(sent):
                future.cancel()
