"""A call as a job's line, and its result line as a value or an exception."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar

from ._message import Line
from ._shapes import schema_of
from ._values import Content, Doubt, Evidence, Handle, Place, Result, Usage
from .errors import ContentTooLarge, JobError, PartlyReadWarning, ResultInvalid, ReviewWarning

if TYPE_CHECKING:
    from typing_extensions import Unpack

# No configuration's `max_content` is higher.
_MOST_BYTES = 256 << 20


class Model(Protocol):
    """A pydantic model."""

    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...

    @classmethod
    def model_validate_json(cls, json_data: str, /) -> Any: ...


M = TypeVar("M", bound=Model)
Schema = Mapping[str, Any]
Record = TypeVar("Record", Usage, Place, Evidence, Doubt)


class Asking(TypedDict, total=False):
    """What a call may add to its shape."""

    prompt: str | None
    checks: Sequence[str]
    evidence: bool | None


def _record(kind: type[Record], given: Line) -> Record:
    """Fields that this client does not know are left out."""
    known = {field.name: given[field.name] for field in fields(kind) if field.name in given}
    lists = {name: tuple(value) for name, value in known.items() if isinstance(value, list)}
    return kind(**{**known, **lists})


def _by_pointer(kind: type[Record], given: Line) -> dict[str, Record]:
    return {pointer: _record(kind, place) for pointer, place in given.items()}


@dataclass(frozen=True)
class Question:
    """What a job asks, whatever its content."""

    line: Line
    model: type[Model] | None = None

    @staticmethod
    def of_shape(
        shape: type[Model] | Schema | str,
        prompt: str | None = None,
        checks: Sequence[str] = (),
        evidence: bool | None = None,
    ) -> "Question":
        if isinstance(checks, str):
            raise TypeError("checks is a list of rules, not one")
        line: Line = {"prompt": prompt, "checks": list(checks), "evidence": evidence}
        if isinstance(shape, str):
            return Question({"fields": shape, **line})
        if isinstance(shape, Mapping):
            return Question({"schema": dict(shape), **line})
        if not isinstance(shape, type) or not hasattr(shape, "model_json_schema"):
            raise TypeError("a shape is a pydantic model, a JSON Schema or a list of fields")
        return Question({"schema": schema_of(shape), **line}, shape)

    @staticmethod
    def of_either(what: type[Model] | Schema | str, **asking: "Unpack[Asking]") -> "Question":
        if not isinstance(what, str) or "," in what or ":" in what or "[]." in what:
            return Question.of_shape(what, **asking)
        if any(asking.values()):
            raise TypeError("a capability has its own prompt, checks and evidence")
        return Question({"capability": what})

    def about(self, content: Content) -> Line:
        if isinstance(content, str):
            kind = "content_handle" if isinstance(content, Handle) else "content"
            return {**self.line, kind: content}
        if not isinstance(content, bytes | bytearray | os.PathLike):
            raise TypeError(f"content is str, bytes or a Path, not {type(content).__name__}")
        if isinstance(content, os.PathLike):
            with Path(content).open("rb") as file:
                content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ContentTooLarge("the content is larger than 256 MiB")
        return {**self.line, "file": bytes(content)}

    def answer(self, line: Line, detailed: bool) -> Any:
        id, usage = line["id"], _record(Usage, line["usage"])
        if error := line.get("error"):
            raise JobError.of(error["code"], error["message"], error["retryable"], id, usage)
        value, read = line["result"], line.get("read", {})
        if self.model:
            try:
                value = self.model.model_validate_json(json.dumps(value))
            except ValueError as cause:
                message = "the result fits the schema, but not a validator of its model"
                raise ResultInvalid(message, False, id, usage) from cause
        is_partial = bool(read.get("unread") or line.get("partly_read"))
        review = tuple(_record(Doubt, doubt) for doubt in line.get("review", ()))
        if detailed:
            quotes = _by_pointer(Place, line.get("quotes", {}))
            evidence = _by_pointer(Evidence, line.get("evidence", {}))
            return Result(value, id, usage, quotes, read, is_partial, evidence, review)
        if doubts := [doubt for doubt in review if doubt.reason != "partly_read"]:
            named = ", ".join(f"{doubt.reason} at {doubt.field!r}" for doubt in doubts[:10])
            warnings.warn(f"job {id} needs review: {named}", ReviewWarning, stacklevel=4)
        if is_partial:
            parts = read.get("unread", "")
            warnings.warn(f"job {id}: not all was read {parts}", PartlyReadWarning, stacklevel=4)
        return value


READ = Question({"read": True})
