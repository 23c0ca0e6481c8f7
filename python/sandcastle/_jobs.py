"""A call as a job's line, and its result line as a value or an exception."""

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ._message import Line
from ._shapes import schema_of
from ._values import Content, Handle, Place, Result, Usage
from .errors import ContentTooLarge, JobError, PartlyReadWarning, ResultInvalid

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


def _known(kind: type[Usage] | type[Place], given: Line) -> Line:
    return {it.name: given[it.name] for it in fields(kind) if it.name in given}


def _place(given: Line) -> Place:
    return Place(**{**_known(Place, given), "attachment": tuple(given.get("attachment", ()))})


@dataclass(frozen=True)
class Question:
    """What a job asks, whatever its content."""

    line: Line
    model: type[Model] | None = None

    @staticmethod
    def of_shape(shape: type[Model] | Schema | str, prompt: str | None) -> "Question":
        if isinstance(shape, str):
            return Question({"fields": shape, "prompt": prompt})
        if isinstance(shape, Mapping):
            return Question({"schema": dict(shape), "prompt": prompt})
        if not isinstance(shape, type) or not hasattr(shape, "model_json_schema"):
            raise TypeError("a shape is a pydantic model, a JSON Schema or a list of fields")
        return Question({"schema": schema_of(shape), "prompt": prompt}, shape)

    @staticmethod
    def of_either(what: type[Model] | Schema | str, prompt: str | None) -> "Question":
        if not isinstance(what, str) or "," in what or ":" in what:
            return Question.of_shape(what, prompt)
        if prompt is not None:
            raise TypeError("a capability has its own prompt")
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
        id, usage = line["id"], Usage(**_known(Usage, line["usage"]))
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
        if detailed:
            quotes = {at: _place(given) for at, given in line.get("quotes", {}).items()}
            return Result(value, id, usage, quotes, read, is_partial)
        if is_partial:
            parts = read.get("unread", "")
            warnings.warn(f"job {id}: not all was read {parts}", PartlyReadWarning, stacklevel=4)
        return value


READ = Question({"read": True})
