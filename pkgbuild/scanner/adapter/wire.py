"""The lines of src/lines.rs. This text is put in front of each adapter's."""

import json
import os
from collections.abc import Callable
from typing import Any, BinaryIO, Protocol

Json = dict[str, Any]


class Refusal(Exception):
    """A fault that is already worded for the operator."""


class Adapter(Protocol):
    def ready(self) -> Json: ...

    def answer(self, request: Json) -> Json: ...


def companions(request: Json) -> dict[str, Json]:
    """A name becomes a path or a diff's header, so it must be able to mean nothing else."""
    files: dict[str, Json] = request.get("files") or {}
    for name in files:
        if name in ("", ".", "..", "PKGBUILD") or "/" in name or not name.isprintable():
            raise Refusal(f"{name!r} is not the name of a file beside the PKGBUILD")
    return files


def describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    return text[:2000]


def send(replies: BinaryIO, message: Json) -> None:
    # Lone surrogates and NaN are not JSON that the reader accepts.
    line = json.dumps(message, ensure_ascii=False, allow_nan=False)
    replies.write(line.encode(errors="replace") + b"\n")
    replies.flush()


def serve(start: Callable[[], Adapter]) -> int:
    # Neither the scanner nor its children may read a request or write among the replies.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        adapter = start()
        send(replies, {"ready": adapter.ready()})
    except (Exception, SystemExit) as error:
        send(replies, {"error": describe(error)})
        return 1
    for line in requests:
        try:
            send(replies, adapter.answer(json.loads(line)))
        except (Exception, SystemExit) as error:
            send(replies, {"error": describe(error)})
    return 0
