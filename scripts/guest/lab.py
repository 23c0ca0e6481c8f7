"""The hosts of the guest's lab: a resolver, a model, a source, and a decoy on every address.

It runs in the lab's network namespace. A job is a file in `jobs/`; its result, in `results/`.
"""

import json
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MODEL = "11.1.0.1"
RESOLVER = "192.168.1.53"


def resolve() -> None:
    """Every name has the model's address, and no other."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind((RESOLVER, 53))
    while True:
        query, client = server.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(MODEL)
        records = [record] if question.endswith(b"\0\1\0\1") else []
        head = query[:2] + b"\x81\x80\0\1\0" + bytes([len(records), 0, 0, 0, 0])
        server.sendto(head + question + b"".join(records), client)


class Host(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.body()
        if self.path.endswith("/chat/completions"):
            message = {"role": "assistant", "content": '{"label": "billing"}'}
            usage = {"prompt_tokens": 41, "completion_tokens": 17}
            self.answer(
                {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
            )
            return
        time.sleep(1)
        waiting = [job for job in Path("jobs").iterdir() if not Path("results", job.name).exists()]
        jobs = [{"id": job.name, "capability": "label", "content": "text"} for job in waiting]
        self.answer({"jobs": jobs})

    def do_PUT(self) -> None:
        Path("results", self.path.split("/")[-2]).write_bytes(self.body())
        self.answer({})

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"]))

    def answer(self, value: dict[str, Any]) -> None:
        data = json.dumps(value).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(data), data))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("model.pem", "model.key")
    model = ThreadingHTTPServer((MODEL, 443), Host)
    model.socket = tls.wrap_socket(model.socket, server_side=True, do_handshake_on_connect=False)
    for work in (resolve, model.serve_forever):
        threading.Thread(target=work, daemon=True).start()
    ThreadingHTTPServer(("0.0.0.0", 8700), Host).serve_forever()


if __name__ == "__main__":
    main()
