"""Has Chromium draw pages, and says which of their markers change the pixels."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from PIL import Image

from .marker import Sight, decoy, word
from .pixels import sight

# Each page has a frame as large as a desktop's window, of which the top is kept.
WIDTH, HEIGHT, KEPT = 1280, 800, 160
FRAMES = 25
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-site-isolation-trials --hide-scrollbars "
    "--disable-lcd-text --remote-debugging-pipe"
)
# Writing into a frame is much quicker than loading a file in a new one.
FILL_FRAMES = """pages => Promise.all(pages.map((page, index) => new Promise(loaded => {
  const frame = document.querySelectorAll("iframe")[index];
  frame.onload = () => loaded();
  frame.contentDocument.open();
  frame.contentDocument.write(page);
  frame.contentDocument.close();
})))"""
# In a page, these stand for its marker, and for the marker spelt backwards.
MARKER, BACKWARDS = "@marker@", "@backwards@"


class Tab:
    """A browser's tab, driven by the DevTools protocol."""

    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        size = {"width": WIDTH, "height": FRAMES * KEPT}
        self.call("Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, mobile=False, **size)

    def call(self, method: str, **parameters: object) -> Any:
        command = {"id": 1, "method": method, "params": parameters, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                self.unread += self.replies.read(1 << 20) or sys.exit("Chromium has ended")
            message, self.unread = self.unread.split(b"\0", 1)
            reply = json.loads(message)
            if "id" in reply:
                return reply["result"] if "result" in reply else sys.exit(f"{method}: {reply}")

    def run(self, function: str, argument: object) -> None:
        expression = f"({function})({json.dumps(argument)})"
        self.call("Runtime.evaluate", expression=expression, awaitPromise=True)

    def draw(self, pages: list[str]) -> Image.Image:
        """The tops of the pages, one below the other."""
        self.run(FILL_FRAMES, pages)
        shot = self.call("Page.captureScreenshot", optimizeForSpeed=True)
        return Image.open(io.BytesIO(base64.b64decode(shot["data"])))


@contextmanager
def framed_tab(runs_scripts: bool) -> Iterator[Tab]:
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or sys.exit("no Chromium on PATH")
    sandbox = "" if runs_scripts else "sandbox=allow-same-origin"
    sheet = (
        f"<!doctype html><style>body {{ margin: 0 }} div {{ height: {KEPT}px; overflow: clip }}"
        f"iframe {{ border: 0; width: {WIDTH}px; height: {HEIGHT}px }}</style>"
    ) + f"<div><iframe {sandbox}></iframe></div>" * FRAMES
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = [*FLAGS.split(), f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            options.append("--no-sandbox")
        # Chromium takes commands on descriptor 3, replies on 4, and ends when they are closed.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *options]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as browser:
            assert browser.stdin and browser.stdout
            tab = Tab(browser.stdin, browser.stdout)
            tab.run("sheet => { document.write(sheet); document.close() }", sheet)
            yield tab


def filled(page: str, text: str) -> str:
    return page.replace(MARKER, text).replace(BACKWARDS, text[::-1])


def sights(pages: list[str], runs_scripts: bool) -> list[Sight]:
    """The sight of each page's marker, whose number is the page's index."""
    found = []
    with framed_tab(runs_scripts) as tab:
        for start in range(0, len(pages), FRAMES):
            batch = list(enumerate(pages[start : start + FRAMES], start))
            marked = tab.draw([filled(page, word(number)) for number, page in batch])
            decoyed = tab.draw([filled(page, decoy(number)) for number, page in batch])
            for row in range(len(batch)):
                box = (0, row * KEPT, WIDTH, (row + 1) * KEPT)
                found.append(sight(marked.crop(box), decoyed.crop(box)))
    return found
