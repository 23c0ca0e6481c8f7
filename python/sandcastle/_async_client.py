"""The client for asyncio."""

import asyncio
import subprocess
from collections import deque
from collections.abc import AsyncIterator, Generator, Iterable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

from ._base import AnyPath, Base, Box, completed, stdin_of
from ._jobs import READ, Asking, M, Model, Question, Schema
from ._message import Line
from ._values import Content, Result
from .errors import JobError

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


class AsyncResults(Generic[T]):
    """Await it for a list, or take each with `async for`."""

    def __init__(self, each: AsyncIterator[T]) -> None:
        self._each: AsyncIterator[T] | None = each

    def __aiter__(self) -> AsyncIterator[T]:
        each, self._each = self._each, None
        if each is None:
            raise RuntimeError("these results have been taken already")
        return each

    def __await__(self) -> Generator[Any, None, list[T]]:
        async def whole() -> list[T]:
            return [result async for result in self]

        return whole().__await__()


class AsyncSandcastle(Base):
    """Cancelling a call cancels its job. It is bound to no one event loop."""

    @overload
    async def run(
        self, capability: str, content: Content, *, detailed: Literal[False] = False
    ) -> Any: ...
    @overload
    async def run(
        self, capability: str, content: Content, *, detailed: Literal[True]
    ) -> Result[Any]: ...
    async def run(self, capability: str, content: Content, *, detailed: bool = False) -> Any:
        """The result of a configured capability."""
        return await self._ask(Question({"capability": capability}), content, detailed)

    @overload
    async def extract(
        self,
        content: Content,
        shape: type[M],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> M: ...
    @overload
    async def extract(
        self,
        content: Content,
        shape: type[M],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Result[M]: ...
    @overload
    async def extract(
        self,
        content: Content,
        shape: Schema | str,
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> Any: ...
    @overload
    async def extract(
        self,
        content: Content,
        shape: Schema | str,
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> Result[Any]: ...
    async def extract(
        self,
        content: Content,
        shape: type[Model] | Schema | str,
        *,
        detailed: bool = False,
        **asking: "Unpack[Asking]",
    ) -> Any:
        """Fills a pydantic model, a JSON Schema, or fields such as "vendor, total:number"."""
        return await self._ask(Question.of_shape(shape, **asking), content, detailed)

    @overload
    async def read(self, content: Content, *, detailed: Literal[False] = False) -> str: ...
    @overload
    async def read(self, content: Content, *, detailed: Literal[True]) -> Result[str]: ...
    async def read(self, content: Content, *, detailed: bool = False) -> Any:
        """The text that a model would get. It needs no model."""
        return await self._ask(READ, content, detailed)

    @overload
    def map(
        self,
        what: type[M],
        contents: Iterable[Content],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> AsyncResults[M | JobError]: ...
    @overload
    def map(
        self,
        what: type[M],
        contents: Iterable[Content],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> AsyncResults[Result[M] | JobError]: ...
    @overload
    def map(
        self,
        what: Schema | str,
        contents: Iterable[Content],
        *,
        detailed: Literal[False] = False,
        **asking: "Unpack[Asking]",
    ) -> AsyncResults[Any]: ...
    @overload
    def map(
        self,
        what: Schema | str,
        contents: Iterable[Content],
        *,
        detailed: Literal[True],
        **asking: "Unpack[Asking]",
    ) -> AsyncResults[Result[Any] | JobError]: ...
    def map(
        self,
        what: type[Model] | Schema | str,
        contents: Iterable[Content],
        *,
        detailed: bool = False,
        **asking: "Unpack[Asking]",
    ) -> AsyncResults[Any]:
        """Many jobs side by side, for a capability's name or a shape. The results come in order,
        and a failure's `JobError` stands in its place, so that it loses no other."""
        if isinstance(contents, str | bytes):
            raise TypeError("contents is a list of contents, not one")
        return AsyncResults(self._each(Question.of_either(what, **asking), contents, detailed))

    async def exec(
        self, argv: Sequence[AnyPath], input: Content = b"", **box: "Unpack[Box]"
    ) -> "subprocess.CompletedProcess[bytes]":
        """Runs any program in a box."""
        given, pipe = await asyncio.to_thread(stdin_of, input), subprocess.PIPE
        command = self._exec_command(argv, box)
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe
        )
        try:
            stdout, stderr = await process.communicate(given)
        finally:
            if process.returncode is None:
                process.terminate()
        return completed(argv, await process.wait(), stdout, stderr)

    async def close(self) -> None:
        await asyncio.to_thread(self._link.close)

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _ask(self, question: Question, content: Content, detailed: bool) -> Any:
        is_text = isinstance(content, str)
        job = (
            question.about(content) if is_text else await asyncio.to_thread(question.about, content)
        )
        return question.answer(await asyncio.wrap_future(self._link.submit(job)), detailed)

    async def _each(
        self, question: Question, contents: Iterable[Content], detailed: bool
    ) -> AsyncIterator[Any]:
        sent: deque[Future[Line]] = deque()

        async def oldest() -> Any:
            try:
                return question.answer(await asyncio.wrap_future(sent.popleft()), detailed)
            except JobError as error:
                return error

        try:
            for content in contents:
                if isinstance(content, str):
                    sent.append(self._submit_one_of_many(question, content))
                else:
                    sent.append(
                        await asyncio.to_thread(self._submit_one_of_many, question, content)
                    )
                while self._is_far_ahead(len(sent)):
                    yield await oldest()
            while sent:
                yield await oldest()
        finally:
            for future in reversed(sent):
                future.cancel()
