"""`sandcastle extract` with a stand-in for the model, which gives the answer that it is told."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

CONFIG = """
default_model = "m"
data_dir = "data"
[destinations.d]
url = "http://localhost/v1"
local = "127.0.0.1:{port}"
[models.m]
api = "openai"
destination = "d"
name = "m"
"""


class _Model(BaseHTTPRequestHandler):
    """Answers with the line of JSON in its prompt."""

    server: "Standin"

    def do_POST(self) -> None:
        system, user = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        answer = next(line for line in system["content"].splitlines() if line.startswith("{"))
        self.server.texts[answer] = user["content"]
        choice = {"message": {"content": answer}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(user["content"]), "completion_tokens": 1}
        body = json.dumps({"choices": [choice], "usage": usage}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))


class Standin(ThreadingHTTPServer):
    """Its configuration and its journal are in `folder`."""

    def __init__(self, sandcastle: str, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Model)
        threading.Thread(target=self.serve_forever, daemon=True).start()
        self.sandcastle, self.folder = sandcastle, folder
        self.texts: dict[str, str] = {}
        (folder / "sandcastle.toml").write_text(CONFIG.format(port=self.server_port))
        (folder / "any.json").write_text("true")

    def extract(self, file: Path, result: dict[str, Any], *options: str) -> tuple[str, Any]:
        """Gives the text that the model got, and the result's line."""
        answer = json.dumps({"file": file.name, **result})
        command = [self.sandcastle, f"--config={self.folder}/sandcastle.toml", "extract", *options]
        command += [f"--schema={self.folder}/any.json", "--fresh", "--prompt", answer, str(file)]
        ran = subprocess.run(command, capture_output=True, check=False)
        return self.texts.get(answer, ""), json.loads(ran.stdout)
