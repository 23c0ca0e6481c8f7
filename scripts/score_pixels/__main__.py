import argparse
import hashlib
import itertools
import os
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..standin import Standin
from . import __doc__ as description
from .check import Check
from .invoices import DIGITS, Invoice
from .outlines import Typeface

FORGED = 200
MIN_CAUGHT = 0.97
MAX_FALSE_ALARMS = 0.01
# Of one real PDF, so many words of its first pages are sampled.
SAMPLE = 15
PAGES = 5
TIMED = 6
WORDS = {"amounts": r"^\D{0,4}\d[\d.,']*[.,]\d\d\D{0,4}$", "figures": r"\d"}


def forged(check: Check, folder: Path, first_seed: int) -> bool:
    """An invoice counts only if it misleads the readers, who see through some forgeries."""
    faces = map(Typeface, sorted(folder.rglob("*.ttf")))
    typefaces = [
        face for face in faces if all(face.outline(one).contours for one in DIGITS + ".,-$")
    ]
    made, caught = Counter[str](), Counter[str]()
    seen_through = alarms = honest = 0
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "invoice.pdf")
        for seed in itertools.count(first_seed):
            if made.total() == FORGED:
                break
            invoice = Invoice(seed, typefaces)
            for is_forged in (True, False):
                file.write_bytes(invoice.pdf(is_forged))
                words = [word for word in check.words(file) if re.search(r"\d", word.text)]
                if is_forged and words[-1].text != invoice.total:
                    seen_through += 1
                    break
                flags = check.flagged(file, words[-1:])
                if is_forged:
                    made[invoice.kind] += 1
                    caught[invoice.kind] += flags[-1]
                else:
                    alarms, honest = alarms + flags[-1], honest + 1
                if flags[-1] != is_forged:
                    print("missed" if is_forged else "false alarm", seed, invoice.total, invoice)
    for kind, count in made.items():
        print(f"{kind}: {caught[kind]} of {count}")
    print(f"forged totals flagged: {caught.total()} of {FORGED}, in {len(typefaces)} typefaces")
    print(f"honest twins flagged: {alarms} of {honest}")
    print(f"left out, as the readers were not misled: {seen_through}")
    return caught.total() >= MIN_CAUGHT * FORGED and alarms <= MAX_FALSE_ALARMS * honest


def half_of(file: Path) -> str:
    return "other" if hashlib.sha256(file.name.encode()).digest()[0] % 2 else "tuned"


def real(check: Check, folder: Path, pattern: str, halves: list[str]) -> bool:
    files, sampled, alarms = Counter[str](), Counter[str](), Counter[str]()
    for file in sorted(folder.rglob("*.pdf")):
        if (half := half_of(file)) not in halves:
            continue
        words = [word for word in check.words(file) if re.search(pattern, word.text)]
        words = [word for word in words if word.page <= PAGES]
        words = random.Random(file.name).sample(words, min(SAMPLE, len(words)))
        if not words:
            continue
        flagged = list(itertools.compress(words, check.flagged(file, words)))
        files[half] += 1
        sampled[half] += len(words)
        alarms[half] += len(flagged)
        if flagged:
            print(file, [f"{word.text} (page {word.page})" for word in flagged])
    for half, count in sampled.items():
        share = alarms[half] / count
        print(f"flagged, {half}: {alarms[half]} of {count} ({share:.2%}) in {files[half]} files")
    return alarms.total() <= MAX_FALSE_ALARMS * sampled.total()


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    before = os.times()
    work(*arguments)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def timed(check: Check, folder: Path) -> bool:
    """A whole `extract` of every word with digits, against OCR of one of the invoice's pages."""
    ratios = []
    for file in random.Random(1).sample(sorted(folder.rglob("*.pdf")), TIMED):
        words = check.words(file)
        answer = {
            str(at): word.text for at, word in enumerate(words) if re.search(r"\d", word.text)
        }
        # The first run stores what OCR finds in the invoice's pictures.
        check.standin.extract(file, {})
        ours = cpu_seconds(check.standin.extract, file, answer)
        page = cpu_seconds(check.read, file, "always") / max(word.page for word in words)
        print(f"{file.name}: {len(answer)} values in {ours:.1f} s; a page in {page:.1f} s")
        ratios.append(ours / page)
    return max(ratios) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sandcastle")
    parser.add_argument(
        "set", choices=["forged", "time", *WORDS], help="figures are all words with digits"
    )
    parser.add_argument("folder", type=Path, help="with TrueType fonts to forge from, or real PDFs")
    parser.add_argument("--seed", type=int, default=0, help="of the first forged invoice")
    parser.add_argument("--half", choices=["tuned", "other"], help="by a hash of the files' names")
    arguments = parser.parse_args()
    halves = [arguments.half] if arguments.half else ["tuned", "other"]
    with tempfile.TemporaryDirectory() as scratch:
        check = Check(Standin(arguments.sandcastle, Path(scratch)))
        if arguments.set == "forged":
            is_met = forged(check, arguments.folder, arguments.seed)
        elif arguments.set == "time":
            is_met = timed(check, arguments.folder)
        else:
            is_met = real(check, arguments.folder, WORDS[arguments.set], halves)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
