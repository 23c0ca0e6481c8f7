"""How sandcastle is asked: for a file's words, and whether it sends some of them to review."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..standin import Standin


@dataclass
class Word:
    text: str
    page: int


@dataclass
class Check:
    standin: Standin

    def read(self, file: Path, ocr: str) -> bytes:
        command = [self.standin.sandcastle, "read", "--json", "--ocr", ocr, str(file)]
        return subprocess.run(command, capture_output=True, check=False).stdout

    def words(self, file: Path) -> list[Word]:
        """Those that the file draws with its fonts."""
        line = json.loads(self.read(file, "never"))
        return [
            Word(line["text"][span["start"] : span["end"]], span["page"])
            for span in line.get("spans", [])
            if span["origin"] == "text" and "box" in span
        ]

    def flagged(self, file: Path, words: list[Word]) -> list[bool]:
        """For each word as a model's answer, whether it comes to review only with OCR."""

        def doubted(ocr: str) -> set[str]:
            _, line = self.standin.extract(file, answer, "--ocr", ocr)
            if line["status"] != "ok":
                raise RuntimeError(f"{file}: {line['error']['message']}")
            return {doubt.get("field") for doubt in line.get("review", [])}

        answer = {str(number): word.text for number, word in enumerate(words)}
        by_pixels = doubted("auto") - doubted("never")
        return [f"/{name}" in by_pixels for name in answer]
