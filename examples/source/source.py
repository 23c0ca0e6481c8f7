#!/usr/bin/env python3
"""A small source for sandcastle: it offers the jobs of a JSON Lines file and prints their results.

    SOURCE_TOKEN=... examples/source/source.py examples/tickets.jsonl --capability triage

It ends when every job has its result. A real source keeps its jobs in a database, and serves HTTPS.
"""

import argparse
import hmac
import json
import os
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
MAX_BODY = 8 << 20


class Jobs:
    """The jobs that have no result yet, each with the time at which it may be offered."""

    def __init__(self, jobs: list[Json], patience: float) -> None:
        self.open = {job["id"]: job for job in jobs}
        self.due = dict.fromkeys(self.open, 0.0)
        self.patience = patience
        self.changed = threading.Condition()

    def claim(self, most: int, wait: float) -> list[Json]:
        deadline = time.monotonic() + wait
        with self.changed:
            while True:
                now = time.monotonic()
                ids = [job_id for job_id in self.open if self.due[job_id] <= now][:most]
                if ids or now >= deadline:
                    # An answer can get lost, so a job is offered again until its result is here.
                    self.due.update(dict.fromkeys(ids, now + self.patience))
                    return [self.open[job_id] for job_id in ids]
                self.changed.wait(min(deadline - now, 0.5))

    def finish(self, job_id: str, result: Json) -> None:
        with self.changed:
            # A result can arrive twice. It is the same one both times.
            if self.open.pop(job_id, None) is not None:
                print(json.dumps(result), flush=True)

    def wait_until_done(self) -> None:
        with self.changed:
            self.changed.wait_for(lambda: not self.open)


def handler_for(jobs: Jobs, token: str) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            if (body := self.read(r"/jobs/claim")) is not None:
                claimed = jobs.claim(body["max"], min(body["wait_seconds"], 60))
                self.answer(200, {"jobs": claimed}) if claimed else self.answer(204)

        def do_PUT(self) -> None:
            if (body := self.read(r"/jobs/[\w-]+/result")) is not None:
                jobs.finish(self.path.split("/")[2], body)
                self.answer(204)
                with jobs.changed:
                    jobs.changed.notify_all()

        def read(self, path: str) -> Json | None:
            """The request's body, or None after refusing the request."""
            given = self.headers.get("Authorization", "").encode()
            length = int(self.headers.get("Content-Length", 0))
            if not hmac.compare_digest(given, f"Bearer {token}".encode()):
                status = 401
            elif not re.fullmatch(path, self.path):
                status = 404
            elif not 0 < length <= MAX_BODY:
                status = 413
            else:
                body: Json = json.loads(self.rfile.read(length))
                return body
            self.close_connection = True
            self.answer(status)
            return None

        def answer(self, status: int, body: Json | None = None) -> None:
            data = json.dumps(body).encode() if body else b""
            self.send_response(status)
            if self.close_connection:
                self.send_header("Connection", "close")
            if status != 204:
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", help='lines such as {"id": "t-1", "content": "..."}')
    parser.add_argument("--capability", required=True, help="for the jobs that name none")
    parser.add_argument("--port", type=int, default=8700, help="on 127.0.0.1; 0 picks a free one")
    parser.add_argument("--patience", type=float, default=300, help="seconds until a new offer")
    options = parser.parse_args()
    token = os.environ.get("SOURCE_TOKEN") or sys.exit("set SOURCE_TOKEN")

    is_wide = Path(options.file).read_bytes()[:2] in (b"\xff\xfe", b"\xfe\xff")
    with Path(options.file).open(encoding="utf-16" if is_wide else "utf-8-sig") as file:
        lines = [json.loads(line) for line in file if line.strip()]
    jobs = Jobs([{"capability": options.capability} | job for job in lines], options.patience)
    server = ThreadingHTTPServer(("127.0.0.1", options.port), handler_for(jobs, token))
    print(f"listening on 127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    jobs.wait_until_done()


if __name__ == "__main__":
    main()
