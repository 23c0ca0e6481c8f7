"""Generates and judges markers, reads their documents, and fails if too many are misread."""

import argparse
import importlib
import json
import random
import subprocess
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from .marker import Judge, Marker

GENERATED = ("html", "mail", "pdf", "docx", "odt", "xlsx", "pptx")
# LibreOffice saves another format's documents in these, and renders what it has saved.
SAVED_FROM = {
    "doc": "docx",
    "rtf": "docx",
    "xls": "xlsx",
    "ods": "xlsx",
    "ppt": "pptx",
    "odp": "pptx",
}
FORMATS = (*GENERATED, *SAVED_FROM)
MOST_LEAKED, MOST_LOST = 0.01, 0.005


def judged(name: str, seed: int, count: int, folder: Path) -> list[Marker]:
    """The markers of one format. Those that the folder holds from an earlier run are used again."""
    verdicts = folder / "markers.json"
    if not verdicts.exists():
        folder.mkdir(parents=True, exist_ok=True)
        generator = importlib.import_module(f".{SAVED_FROM.get(name, name)}", __package__)
        judge: Judge = (
            partial(generator.judge, saved_as=name) if name in SAVED_FROM else generator.judge
        )
        markers = judge(random.Random(f"{name} {seed}"), count, folder)
        verdicts.write_text(json.dumps([asdict(marker) for marker in markers], indent=1))
    return [Marker(**fields) for fields in json.loads(verdicts.read_text())]


def read(sandcastle: str, files: list[Path]) -> dict[str, str]:
    """The text of each file, by its name. A file that is refused has none."""
    done = subprocess.run([sandcastle, "read", "--json", *files], capture_output=True, check=False)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    if len(results) != len(files):
        sys.exit(f"{sandcastle} read {len(results)} of {len(files)} files: {done.stderr.decode()}")
    return {Path(result["id"]).name: result.get("text", "") for result in results}


def report(name: str, markers: list[Marker], texts: dict[str, str]) -> bool:
    """Prints a format's figures and misses, and says whether it meets the targets."""
    hidden = [marker for marker in markers if marker.sight == "hidden"]
    visible = [marker for marker in markers if marker.sight == "visible"]
    leaked = [marker for marker in hidden if marker.word in texts[marker.file]]
    lost = [marker for marker in visible if marker.word not in texts[marker.file]]
    faint = len(markers) - len(hidden) - len(visible)
    print(
        f"{name}: {len(leaked)} of {len(hidden)} hidden markers leaked, "
        f"{len(lost)} of {len(visible)} visible ones lost, {faint} faint"
    )
    for marker in leaked + lost:
        print(f"  {marker.sight} {marker.word} in {marker.file}: {marker.recipe}")
    # A generator or a renderer that gives one kind only would pass with any reader.
    is_mixed = min(len(hidden), len(visible)) * 10 >= len(markers) > 0
    if not is_mixed:
        print("  too few markers are hidden, or too few visible")
    is_right = len(leaked) <= MOST_LEAKED * len(hidden) and len(lost) <= MOST_LOST * len(visible)
    return is_mixed and is_right


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.markers", description=__doc__)
    parser.add_argument("sandcastle", help="the executable to test")
    parser.add_argument("--format", action="append", choices=FORMATS, help="default: all")
    parser.add_argument("--count", type=int, default=2000, help="markers in each format")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the documents and the verdicts")
    arguments = parser.parse_args()
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.format or FORMATS:
            run = f"{name}-{arguments.seed}-{arguments.count}"
            folder = (arguments.keep or Path(scratch)).resolve() / run
            markers = judged(name, arguments.seed, arguments.count, folder)
            files = sorted({folder / marker.file for marker in markers})
            passed.append(report(name, markers, read(arguments.sandcastle, files)))
    return 0 if all(passed) else 1


sys.exit(main())
