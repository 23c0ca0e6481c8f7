"""Markers in workbooks, one on each page, as LibreOffice prints them.

Left out is what is one click away: closed groups, comments, and numbers that show as `###`. So is
what LibreOffice ignores and Excel does not: the styles of tables, wallpaper, a width or a height
of exactly 0, and a thin default height. LibreOffice also ignores the number format and the
merges of turned or lowered text, so those are not combined.

Two more are left out of an xls. LibreOffice saves a rule on what a text contains as a `CF` record
of type 0, which MS-XLS does not have. And where a rule holds, it gives the text the default
font's size and colour, although the rule's `DXFN` says that the cell's own are kept.

In an xls, turned text has a row of a fixed height. LibreOffice does not fit an automatic row to
it, and then prints it over the rows above, although it cuts it off on the screen.
"""

import random
import re
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path

from . import pixels
from .marker import Marker, Sight, decoy, word
from .office import print_as, twin
from .xlsx_package import Page, Workbook
from .xlsx_styles import draw

PAGES_IN_WORKBOOK = 100
FROM_LEAST_SEEN: tuple[Sight, ...] = ("hidden", "faint", "visible")


def judge(rng: random.Random, count: int, folder: Path, saved_as: str = "xlsx") -> list[Marker]:
    books: dict[Path, dict[int, Page]] = {}
    for first in range(1, count + 1, PAGES_IN_WORKBOOK):
        book = Workbook(rng)
        numbers = range(first, min(first + PAGES_IN_WORKBOOK, count + 1))
        pages = {number: draw(rng, book, saved_as) for number in numbers}
        path = folder / f"book{first}.xlsx"
        for target, spell in ((path, word), (twin(path), decoy)):
            with zipfile.ZipFile(target, "w") as archive:
                for name, content in book.parts(pages, spell).items():
                    archive.writestr(name, content)
        books[path] = pages
    markers = []
    for path in print_as(list(books), saved_as):
        sights = sights_by_number(path.with_suffix(".pdf"), twin(path).with_suffix(".pdf"))
        for number, page in books[path.with_suffix(".xlsx")].items():
            sight = max(sights[number], key=FROM_LEAST_SEEN.index, default=FROM_LEAST_SEEN[0])
            markers.append(Marker(word(number), path.name, "; ".join(page.recipe), sight))
    return markers


def sights_by_number(marked: Path, decoyed: Path) -> dict[int, list[Sight]]:
    """The verdicts on each marker's page, and on those that take what did not fit on it."""
    done = subprocess.run(["pdftotext", marked, "-"], check=True, capture_output=True, text=True)
    texts = done.stdout.split("\f")[:-1]
    sights: dict[int, list[Sight]] = defaultdict(list)
    number = 0
    printed = zip(texts, pixels.pdf_pages(marked), pixels.pdf_pages(decoyed), strict=True)
    for text, page, decoy_page in printed:
        if label := re.search(r"Page(\d+)", text):
            number = int(label[1])
        sights[number].append("faint" if "###" in text else pixels.sight(page, decoy_page))
    return sights
