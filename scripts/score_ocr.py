#!/usr/bin/env python3
"""Scores OCR on receipts, beside rapidocr, and on clean renderings of PDFs.

Each set is split into the half that OCR was tuned on, which is every second file beginning with
the first, and the other half. The exit status is 1 if a target is missed.
"""

import argparse
import importlib
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

RECEIPTS = [f"{number:03}" for number in range(0, 600, 6)]
F1_MARGIN = 0.01
MAX_CPU_RATIO = 1.5
MAX_MIB = 600
PAGES = 30
MIN_RECALL = 0.98
# A first page with fewer words is a cover.
MIN_WORDS = 50


@dataclass
class Tally:
    right: int = 0
    expected: int = 0
    given: int = 0

    def add(self, expected: Counter[str], given: Counter[str]) -> None:
        self.right += (expected & given).total()
        self.expected += expected.total()
        self.given += given.total()

    def f1(self) -> float:
        return 2 * self.right / (self.expected + self.given)

    def recall(self) -> float:
        return self.right / self.expected


@dataclass
class Reading:
    words: list[str]
    cpu_seconds: float
    peak_mib: float


def resident_mib(pid: int) -> float:
    """Of a process and all below it."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    children = " ".join(lists).split()
    return pages * resource.getpagesize() / 2**20 + sum(
        resident_mib(int(child)) for child in children
    )


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def read(sandcastle: str, file: Path) -> Reading:
    """One whole command. The words are those of its spans, and so without a table's marks."""
    before, peak = children_cpu(), 0.0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([sandcastle, "read", "--json", file], stdout=output)
        while process.poll() is None:
            peak = max(peak, resident_mib(process.pid))
            time.sleep(0.05)
        output.seek(0)
        line = json.load(output)
    spans = [span for span in line.get("spans", []) if span["origin"] == "ocr"]
    words = [line["text"][span["start"] : span["end"]] for span in spans]
    return Reading(words, children_cpu() - before, peak)


def halves() -> dict[str, Tally]:
    return {"tuned": Tally(), "other": Tally(), "whole": Tally()}


def count(tallies: dict[str, Tally], index: int, truth: Counter[str], given: Counter[str]) -> None:
    for half in ("other" if index % 2 else "tuned", "whole"):
        tallies[half].add(truth, given)


def receipts(sandcastle: str, folder: Path) -> bool:
    """A word is what white space parts, in capitals as the labels are."""
    settings = {"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}
    peer = importlib.import_module("rapidocr").RapidOCR(params=settings)
    ours, theirs = halves(), halves()
    our_cpu = their_cpu = peak = 0.0
    for index, name in enumerate(RECEIPTS):
        picture = folder / "img" / f"{name}.jpg"
        lines = (folder / "box" / f"{name}.csv").read_text(errors="replace").splitlines()
        truth = Counter(" ".join(line.split(",", 8)[-1] for line in lines).upper().split())
        reading = read(sandcastle, picture)
        count(ours, index, truth, Counter(" ".join(reading.words).upper().split()))
        our_cpu, peak = our_cpu + reading.cpu_seconds, max(peak, reading.peak_mib)
        start = time.process_time()
        found = peer(str(picture)).txts or []
        their_cpu += time.process_time() - start
        count(theirs, index, truth, Counter(" ".join(found).upper().split()))

    for half, tally in ours.items():
        print(f"word F1, {half}: {tally.f1():.3f}; rapidocr {theirs[half].f1():.3f}")
    each, ratio = our_cpu / len(RECEIPTS), our_cpu / their_cpu
    print(f"CPU: {each:.2f} s for each receipt, {ratio:.2f} times rapidocr's")
    print(f"memory: at most {peak:.0f} MiB in all processes; rapidocr's process has had", end=" ")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
    is_as_good = ours["whole"].f1() >= theirs["whole"].f1() - F1_MARGIN
    return is_as_good and ratio <= MAX_CPU_RATIO and peak <= MAX_MIB


def runs_of_letters(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text)))


def pages(sandcastle: str, folder: Path) -> bool:
    """The first page of each PDF at 200 dots an inch, against the words of pdftotext."""
    chosen = []
    for pdf in sorted(folder.rglob("*.pdf")):
        command = ["pdftotext", "-layout", "-l", "1", str(pdf), "-"]
        truth = runs_of_letters(subprocess.check_output(command, text=True))
        if truth.total() >= MIN_WORDS:
            chosen.append((pdf, truth))
    tallies, cpu = halves(), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for index in range(PAGES):
            pdf, truth = chosen[index * len(chosen) // PAGES]
            render = ["pdftoppm", "-r", "200", "-png", "-singlefile", str(pdf), f"{scratch}/page"]
            subprocess.run(render, check=True)
            reading = read(sandcastle, Path(scratch, "page.png"))
            count(tallies, index, truth, runs_of_letters(" ".join(reading.words)))
            cpu += reading.cpu_seconds
    for half, tally in tallies.items():
        print(f"words found, {half}: {tally.recall():.2%} of {tally.expected}")
    print(f"CPU: {cpu / PAGES:.1f} s for each page")
    return tallies["whole"].recall() >= MIN_RECALL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sandcastle", help="the program to measure")
    parser.add_argument("set", choices=["receipts", "pages"])
    parser.add_argument("folder", type=Path, help="SROIE's folder `data`, or one with PDFs")
    arguments = parser.parse_args()
    score = receipts if arguments.set == "receipts" else pages
    return 0 if score(arguments.sandcastle, arguments.folder) else 1


if __name__ == "__main__":
    sys.exit(main())
