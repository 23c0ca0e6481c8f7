"""Take the text out of a PDF invoice and ask the model for its fields.

The program runs in a box and talks to sandcastle in JSON lines on stdin and stdout:
content in, `ask` out, `reply` in, then `result` or `error` out.
"""

import base64
import json
import os
import subprocess
import sys
from typing import Any

# Leaves room for the prompt within the capability's `max_input`.
MAX_TEXT_BYTES = 15_000


class UnreadableError(Exception):
    """The content has no text to show to the model."""


def receive() -> Any:
    return json.loads(sys.stdin.buffer.readline())


def send(message: dict[str, object]) -> None:
    print(json.dumps(message), flush=True)


def content_of(job: dict[str, str]) -> bytes:
    # Most PDFs are binary, but one that happens to be valid UTF-8 arrives as text.
    if "content_base64" in job:
        return base64.b64decode(job["content_base64"])
    return job["content"].encode()


def text_of(pdf: bytes) -> str:
    # Readers accept up to a kilobyte of other bytes before the header.
    if b"%PDF-" not in pdf[:1024]:
        raise UnreadableError("the content is not a PDF")
    command = ["/usr/bin/pdftotext", "-layout", "-enc", "UTF-8", "-", "-"]
    try:
        done = subprocess.run(command, input=pdf, capture_output=True, check=False)
    except FileNotFoundError:
        raise UnreadableError("/usr/bin/pdftotext is missing: install poppler-utils") from None
    if done.returncode != 0:
        complaints = done.stderr.decode(errors="replace").splitlines()
        reason = complaints[-1][:200] if complaints else f"exit status {done.returncode}"
        raise UnreadableError(f"pdftotext cannot read the PDF: {reason}")

    # The layout keeps a label beside its value; its padding would only cost tokens.
    lines = (" ".join(line.split()) for line in done.stdout.decode(errors="replace").splitlines())
    text = "\n".join(line for line in lines if line)
    if not text:
        raise UnreadableError("the PDF has no text: a scan needs OCR first")
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise UnreadableError(f"the PDF has more than {MAX_TEXT_BYTES} bytes of text")
    return text


def main() -> None:
    try:
        text = text_of(content_of(receive()))
    except UnreadableError as error:
        send({"error": str(error)})
        return
    send({"ask": {"system": os.environ["SANDCASTLE_PROMPT"], "user": text}})
    send({"result": receive()["reply"]})


if __name__ == "__main__":
    main()
