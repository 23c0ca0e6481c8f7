#!/usr/bin/env python3
"""How many of the words that pdftotext finds in a folder's PDFs does `sandcastle read` find?

A word is a run of letters and digits, or one Chinese or Japanese character, and counts as often
as it occurs. Both texts are brought to NFKC, and words that a line's end splits are joined, as
pdftotext joins them. A file that sandcastle refuses counts with none of its words found.
"""

import argparse
import re
import statistics
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path

TARGET = 0.98
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")


def words(*command: str | Path) -> Counter[str]:
    output = subprocess.run(command, capture_output=True, check=False).stdout
    text = unicodedata.normalize("NFKC", output.decode(errors="replace"))
    return Counter(WORD.findall(text.replace("-\n", "")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sandcastle", default="sandcastle", help="the program to measure")
    arguments = parser.parse_args()

    files: list[tuple[float, int, int, str]] = []
    for path in sorted(arguments.folder.resolve().glob("*.pdf")):
        if expected := words("pdftotext", path, "-"):
            found = (expected & words(arguments.sandcastle, "read", path)).total()
            files.append((found / expected.total(), found, expected.total(), path.name))
    if not files:
        sys.exit(f"pdftotext finds no words in {arguments.folder}")

    for recall, found, total, name in sorted(files):
        if recall < TARGET:
            print(f"{recall:7.2%}  {found:6} of {total:6}  {name}")
    pooled = sum(file[1] for file in files) / sum(file[2] for file in files)
    recalls = [file[0] for file in files]
    median, mean = statistics.median(recalls), statistics.mean(recalls)
    print(f"{len(files)} files: pooled {pooled:.2%}, median {median:.2%}, mean {mean:.2%}")
    return 0 if pooled >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
