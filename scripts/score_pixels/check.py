"""How the programs are asked: for a file's words, and for the verdicts on some of them."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

REQUEST = {
    "vision": False,
    "images": {"count": 0, "bytes": 0},
    "ocr": "auto",
    "page_images": False,
    "is_text": False,
    "wants_places": True,
    "max_text": 2**24,
}


@dataclass
class Word:
    text: str
    attachment: list[int]
    page: int
    rectangle: list[float]


@dataclass
class Check:
    sandcastle: Path
    readers: Path
    recogniser: Path

    def words(self, file: Path) -> list[Word]:
        """Those that the file draws with its fonts."""
        command = [str(self.sandcastle), "read", "--json", "--ocr", "never", str(file)]
        line = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        return [
            Word(
                line["text"][span["start"] : span["end"]],
                span.get("attachment", []),
                span["page"],
                span["box"],
            )
            for span in line.get("spans", [])
            if span["origin"] == "text" and "box" in span
        ]

    def flagged(self, file: Path, words: list[Word]) -> list[bool]:
        """For each word, whether the pixel check sends it to a person."""
        claims = [
            {
                "area": {
                    "attachment": word.attachment,
                    "page": word.page,
                    "rectangle": word.rectangle,
                },
                "text": word.text,
            }
            for word in words
        ]
        model = self.recogniser.read_bytes()
        task = {"Look": {"request": REQUEST, "claims": claims, "recogniser": len(model)}}
        given = json.dumps(task).encode() + b"\n" + model + file.read_bytes()
        verdicts = json.loads(subprocess.check_output([self.readers], input=given))
        return [verdict in ("Different", "Unclear") for verdict in verdicts]
