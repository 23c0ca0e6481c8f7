import argparse
import os
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..standin import Standin
from . import __doc__ as description
from .sets import Labelled, Value, holds, invoices, receipts

LOCATED = 0.97
REVIEWED = 0.99


def wrong(value: Value, dice: random.Random) -> Value:
    """A slip of the kind that a model makes."""
    if isinstance(value, date):
        swapped = [value.replace(month=value.day, day=value.month)] if value.day <= 12 else []
        return dice.choice([value + timedelta(days) for days in [1, -1, 30, 365]] + swapped)
    text = f"{value:.2f}" if isinstance(value, Decimal) else value
    at = dice.choice([at for at, letter in enumerate(text) if letter.isalnum()] or [0])
    other = dice.choice("0123456789" if text[at].isdigit() else "abcdefghijklmnopqrstuvwxyz")
    changed = [text[:at] + other + text[at + 1 :], text[:at] + text[at + 1 :]]
    if isinstance(value, Decimal):
        cut = Decimal(text.lstrip("-")[1:])
        return dice.choice([*map(Decimal, changed), cut, value * 10, value * 100, -value])
    return dice.choice([*changed, text[:-1], text + other])


def as_json(value: Value) -> str | float:
    return float(value) if isinstance(value, Decimal) else str(value)


def as_result(values: dict[str, Value]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for pointer, value in values.items():
        name, *item = pointer.split("/")[1:]
        if item:
            lines = result.setdefault(name, [])
            lines.extend({} for _ in range(int(item[0]) + 1 - len(lines)))
            lines[int(item[0])][item[1]] = as_json(value)
        else:
            result[name] = as_json(value)
    return result


def score(standin: Standin, document: Labelled, is_verbose: bool) -> Counter[str]:
    text, line = standin.extract(document.file, as_result(document.values))
    counts = Counter({"documents": 1, "failed": int(line["status"] != "ok")})
    reasons = {doubt.get("field"): doubt["reason"] for doubt in line.get("review", [])}
    misses = []
    for pointer, value in document.values.items():
        counts["right"] += 1
        if holds(text, value):
            counts["held"] += 1
            counts["located"] += pointer in line["evidence"]
            counts[reasons.get(pointer, "passed")] += 1
            if pointer in reasons:
                misses.append(f"{reasons[pointer]} {pointer} {value}")

    dice = random.Random(document.file.name)
    planted = {pointer: wrong(value, dice) for pointer, value in document.values.items()}
    _, line = standin.extract(document.file, as_result(planted))
    sent = {doubt.get("field") for doubt in line.get("review", [])}
    for pointer, value in planted.items():
        if text and str(value).strip() and not holds(text, value):
            counts["planted"] += 1
            counts["reviewed"] += pointer in sent
            if pointer not in sent:
                misses.append(f"passed {pointer} {value} for {document.values[pointer]}")
    for miss in misses if is_verbose else []:
        print(f"  {document.file}: {miss}", file=sys.stderr)
    return counts


def describe(name: str, counts: Counter[str]) -> None:
    print(
        f"{name}: {counts['documents']} documents, {counts['failed']} failed;"
        f" the text holds {counts['held']} of {counts['right']} right values,"
        f" {counts['located']} located ({counts['located'] / counts['held']:.1%}),"
        f" {counts['uncertain']} uncertain, {counts['differs_from_page']} differ from the page;"
        f" {counts['reviewed']} of {counts['planted']} planted ones go to review"
        f" ({counts['reviewed'] / counts['planted']:.1%})"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sandcastle")
    parser.add_argument("--receipts", type=Path, help="the folder `data` of SROIE")
    parser.add_argument("--invoices", type=Path, help="a checkout of ZUGFeRD/corpus")
    parser.add_argument("--keep", type=Path, help="a folder for the journal, with what OCR finds")
    parser.add_argument("--verbose", action="store_true", help="name the tuned half's misses")
    arguments = parser.parse_args()

    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(name)
        standin = Standin(arguments.sandcastle, arguments.keep or folder)
        sets = {
            "receipts": receipts(arguments.receipts) if arguments.receipts else [],
            "invoices": invoices(arguments.invoices, folder) if arguments.invoices else [],
        }
        for kind, documents in sets.items():
            for start, half in enumerate(["tuned", "other"] if documents else []):
                is_verbose = arguments.verbose and half == "tuned"
                scoring = [
                    pool.submit(score, standin, one, is_verbose) for one in documents[start::2]
                ]
                counts = sum((one.result() for one in scoring), Counter[str]())
                describe(f"{kind}, {half} half", counts)
                total += counts
    describe("all", total)
    is_met = total["located"] >= LOCATED * total["held"]
    return int(not (is_met and total["reviewed"] >= REVIEWED * total["planted"]))


if __name__ == "__main__":
    sys.exit(main())
