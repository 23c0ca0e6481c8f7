#!/usr/bin/env python3
"""How many files of FOLDER/<format>/ does sandcastle read, and how many of their words?

Every second file in name order, from the first, is the tuned half. A word is a case-folded run of
letters and digits, or one Chinese or Japanese character, and counts as often as it occurs. A
refused file counts with no word found, and as damaged only if the reference fails on it too.
Making references takes LibreOffice, pdftotext and the packages of requirements-inbox.txt.
"""

import argparse
import html
import json
import os
import re
import signal
import statistics
import subprocess
import tempfile
import unicodedata
from collections import Counter
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL

PAGED, SHEETS, MAIL = {"doc", "rtf", "ppt", "odp"}, {"xls", "ods"}, {"msg", "tnef"}
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|\w*ber)?"
DATE = re.compile(
    rf"\b(?:\d+([-/.])\d\d?\1\d+t?|(?:\w+day, )?{MONTH} \d\d?, \d+|\d+[- ]{MONTH}(?:[- ]\d+)?\b"
    rf"|{MONTH}-\d+)|\d+:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[ap]m\b)?"
)
OUTCOMES = {"document_encrypted": "encrypted", "content_empty": "empty"}
Score = tuple[str, int, int]  # The outcome, the words found, the words of the reference.


def words(text: str, kind: str) -> Counter[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    return Counter(WORD.findall(DATE.sub(" ", text) if kind in SHEETS else text))


def convert(files: list[Path], target: str, out: Path) -> None:
    """Converts in one call, then singly what that call left out."""
    with tempfile.TemporaryDirectory() as profile:
        office = ["soffice", "--headless", f"-env:UserInstallation={Path(profile).as_uri()}"]
        for batch in [files, *([file] for file in files)]:
            if todo := [f for f in batch if not (out / f"{f.stem}.{target}").exists()]:
                command = [*office, "--convert-to", target, "--outdir", str(out), *map(str, todo)]
                child = subprocess.Popen(command, stdout=DEVNULL, start_new_session=True)
                try:
                    child.wait(60 + 5 * len(todo))
                except subprocess.TimeoutExpired:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
                    if len(todo) == 1:  # Slow is not damaged: the file gets no reference words.
                        (out / f"{todo[0].name}.txt").touch()


def pdf_text(path: Path) -> str:
    """A line at the edge of half the pages or more, page numbers aside, is kept once."""
    # In the order of drawing. By position, it cuts turned and overlapping words into pieces.
    text = subprocess.check_output(["pdftotext", "-raw", path, "-"]).decode(errors="replace")
    pages = [[*filter(str.strip, page.splitlines())] for page in text.split("\f")[:-1]]
    edges = [
        {re.sub(r"[\d\s]+", "#", f" {line} "): line for line in page[:3] + page[-3:]}
        for page in pages
    ]
    for shape, count in Counter(shape for edge in edges for shape in edge).items():
        if 2 * count >= len(pages):
            for index in [i for i, edge in enumerate(edges) if shape in edge][1:]:
                pages[index].remove(edges[index][shape])
    return "\n\f".join("\n".join(page) for page in pages)


def html_text(source: str) -> str:
    source = re.sub(r"(?is)<!--.*?-->|<(head|style|script|comment)\b.*?</\1>", " ", source)
    source = re.sub(r"(?i)</?(?:a|b|i|u|s|em|strong|font|span|sub|sup)\b[^>]*>", "", source)
    return html.unescape(re.sub(r"<[^>]*>", " ", source))


def sheet_text(path: Path) -> str:
    """Unlike the CSV export, the HTML export leaves out hidden sheets, rows and columns."""
    rows = re.findall(r"(?s)<tr>.*?</tr>", path.read_text(errors="replace"))
    return "\n".join(filter(None, (" ".join(html_text(row).split()) for row in rows)))


def mail_text(path: Path, kind: str, out: Path) -> str:
    if kind == "msg":
        mail = import_module("extract_msg").openMsg(str(path), delayAttachments=True)
        names, body = [mail.subject or ""], mail.body
        marked, rtf = (None, None) if body else (mail.htmlBody, mail.rtfBody)
    else:
        mail = import_module("tnefparse").TNEF(path.read_bytes())
        names = [attachment.long_filename() for attachment in mail.attachments]
        body, marked, rtf = mail.body, mail.htmlbody, mail.rtfbody
    if not body and not marked and rtf:
        (copy := out / f"{path.stem}.rtf").write_bytes(rtf)
        convert([copy], "pdf", out)
        body = pdf_text(copy.with_suffix(".pdf"))
    text = body or marked or ""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return "\n".join([*names, text if body else html_text(text)])


def make_references(files: list[Path], kind: str, out: Path) -> None:
    """Leaves NAME.txt for each file, or NAME.failed if the reference parser cannot read it."""
    out.mkdir(parents=True, exist_ok=True)
    done = {path.stem for path in out.iterdir() if path.suffix in (".txt", ".failed")}
    files = [file for file in files if file.name not in done]
    target, extract = ("html", sheet_text) if kind in SHEETS else ("pdf", pdf_text)
    if kind not in MAIL:
        convert(files, target, out)
    for file in [file for file in files if not (out / f"{file.name}.txt").exists()]:
        try:
            converted = out / f"{file.stem}.{target}"
            text = mail_text(file, kind, out) if kind in MAIL else extract(converted)
            (out / f"{file.name}.txt").write_text(text, errors="replace")
        except ImportError:
            raise
        except Exception as error:  # The parsers share no type of error.
            (out / f"{file.name}.failed").write_text(f"{error!r}\n")


def read(sandcastle: str, path: Path) -> tuple[set[str], str]:
    """The codes of what failed or stayed unread, and the text."""
    command = [sandcastle, "read", "--json", str(path)]
    try:
        output = subprocess.run(command, capture_output=True, check=False, timeout=600).stdout
    except subprocess.TimeoutExpired:
        return {"no_answer"}, ""
    lines = [json.loads(line) for line in output.splitlines()]
    codes = {line["error"]["code"] for line in lines if line["status"] != "ok"}
    good = [line for line in lines if line["status"] == "ok"]
    unread = [part for line in good for part in (line.get("read") or {}).get("unread", [])]
    codes |= {f"unread:{part['code']}" for part in unread}
    if good:  # One encrypted or empty member does not make an archive so.
        codes = {code if ":" in code else f"member:{code}" for code in codes}
    return codes if lines else {"no_answer"}, "\n".join(line["text"] for line in good)


def score(sandcastle: str, path: Path, references: Path, verbose: bool) -> Score:
    kind, reference = path.parent.name, references / f"{path.name}.txt"
    codes, text = read(sandcastle, path)
    outcome = "+".join(sorted(OUTCOMES.get(code, code) for code in codes)) or "whole"
    if outcome == "document_damaged" and reference.with_suffix(".failed").exists():
        outcome = "damaged"
    expected = words(reference.read_text() if reference.exists() else "", kind)
    missing = expected - words(text, kind)
    found, total = expected.total() - missing.total(), expected.total()
    if verbose:
        share, first = f"{found / total:.2%}" if total else "-", " ".join([*missing][:12])
        print(f"  {share:>7} of {total:6}  {kind}/{path.name}  {outcome}  {first[:160]}")
    return outcome, found, total


def report(label: str, scores: list[Score]) -> None:
    outcomes = Counter(outcome for outcome, _, _ in scores)
    line = f"{label:12}{len(scores):4} files:"
    for name in ("whole", "encrypted", "damaged", "empty"):
        line += f" {outcomes.pop(name, 0):3} {name}"
    if pairs := [(found, total) for _, found, total in scores if total]:
        pooled = sum(found for found, _ in pairs) / sum(total for _, total in pairs)
        mean = statistics.mean(found / total for found, total in pairs)
        line += f"; words of {len(pairs)}: pooled {pooled:.2%}, mean {mean:.2%}"
    print(line + "".join(f"; {n} {name}" for name, n in outcomes.most_common()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sandcastle", help="the program to measure")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="FORMAT")
    parser.add_argument("--references", type=Path, metavar="DIR", help="default: FOLDER-ref")
    parser.add_argument("--verbose", action="store_true", help="list the files of the tuned half")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()

    totals: dict[str, list[Score]] = {"tuned": [], "other": []}
    for kind in arguments.only or sorted(path.name for path in folder.iterdir() if path.is_dir()):
        files = sorted((folder / kind).iterdir())
        references = (arguments.references or Path(f"{folder}-ref")) / kind
        if kind in PAGED | SHEETS | MAIL:
            make_references(files, kind, references)
        for start, half in enumerate(totals):
            verbose = arguments.verbose and half == "tuned"
            scores = [score(arguments.sandcastle, f, references, verbose) for f in files[start::2]]
            report(f"{kind} {half}", scores)
            totals[half] += scores
    for half, scores in totals.items():
        report(f"all {half}", scores)


if __name__ == "__main__":
    main()
