"""List an e-mail's sender, subject, links and attachments, without a model.

The program runs in a box: it reads one JSON line with the content, and writes one with
`result` or `error`. sandcastle checks the result against `result_schema`, so a message with
more or longer links than that allows fails instead of being cut short.
"""

import base64
import codecs
import email
import email.policy
import json
import re
import sys
from email.message import Message
from html.parser import HTMLParser

URL = re.compile(r"""https?://[^\s<>"']+""", re.IGNORECASE)


class Targets(HTMLParser):
    """Collects where a page's tags lead, whatever their visible text claims."""

    def __init__(self) -> None:
        super().__init__()
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.urls += [url for name, url in attrs if url and name in ("action", "href", "src")]


def content_of(job: dict[str, str]) -> bytes:
    if "content_base64" in job:
        return base64.b64decode(job["content_base64"])
    return job["content"].encode()


def body_of(part: Message) -> bytes:
    body = part.get_payload(decode=True)
    return body if isinstance(body, bytes) else b""


def links_in(part: Message) -> list[str]:
    try:
        text = body_of(part).decode(part.get_content_charset("utf-8"), errors="replace")
    except (LookupError, ValueError):
        # The sender chose the charset's name, and it may be no charset at all.
        text = body_of(part).decode(errors="replace")
    if part.get_content_subtype() != "html":
        return [url.rstrip(".,;:!?)") for url in URL.findall(text)]
    targets = Targets()
    targets.feed(text)
    targets.close()
    return targets.urls


def describe(message: Message) -> dict[str, object]:
    links: list[str] = []
    attachments: list[dict[str, object]] = []
    for part in message.walk():
        if part.is_multipart():
            continue
        name, is_text = part.get_filename(""), part.get_content_maintype() == "text"
        if is_text:
            links += links_in(part)
        if name or not is_text or part.get_content_disposition() == "attachment":
            size = len(body_of(part))
            attachments.append({"name": name, "type": part.get_content_type(), "bytes": size})
    return {
        "sender": str(message["From"]),
        "subject": str(message.get("Subject", "")),
        "links": list(dict.fromkeys(links)),
        "attachments": attachments,
    }


def answer(content: bytes) -> dict[str, object]:
    message = email.message_from_bytes(content, policy=email.policy.default)
    if "From" not in message:
        return {"error": "the content is not an e-mail: it has no From header"}
    return {"result": describe(message)}


def send(message: dict[str, object]) -> None:
    # Broken encodings can leave lone surrogates, which are not valid in UTF-8.
    line = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    sys.stdout.buffer.write(line + b"\n")


def main() -> None:
    content = content_of(json.loads(sys.stdin.buffer.readline()))
    try:
        send(answer(content.removeprefix(codecs.BOM_UTF8)))
    except Exception as error:
        # On malformed headers and HTML, the standard parsers raise errors of many kinds.
        send({"error": f"the e-mail is malformed: {error!r:.200}"})


if __name__ == "__main__":
    main()
