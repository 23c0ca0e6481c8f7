"""A line for the child. A file in it is encoded piece by piece, so an upload is never copied."""

import base64
import json
from collections.abc import Iterator
from typing import Any

Line = dict[str, Any]

# A multiple of three, so that only the last piece is padded.
_PIECE_BYTES = 3 << 14


class Message:
    """The field `file` holds bytes, and is sent as `file_base64`."""

    def __init__(self, fields: Line) -> None:
        others = {name: value for name, value in fields.items() if name != "file"}
        self._file = memoryview(fields.get("file", b""))
        text = json.dumps(others, allow_nan=False).encode()
        if "file" in fields:
            self._start, self._end = text[:-1] + b', "file_base64": "', b'"}\n'
        else:
            self._start, self._end = text + b"\n", b""

    def __len__(self) -> int:
        return len(self._start) + (len(self._file) + 2) // 3 * 4 + len(self._end)

    def pieces(self) -> Iterator[bytes]:
        yield self._start
        for at in range(0, len(self._file), _PIECE_BYTES):
            yield base64.b64encode(self._file[at : at + _PIECE_BYTES])
        if self._end:
            yield self._end
