"""Markers in workbooks, one on each sheet, as LibreOffice prints them.

Left out is what is one click away: closed groups, comments, and numbers that show as `###`. So is
what LibreOffice ignores and Excel does not: the styles of tables, wallpaper, a width or a height
of exactly 0, and a thin default height.
"""

import random
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path

from . import pixels
from .marker import Marker, Sight, decoy, word
from .xlsx_package import Sheet, Workbook
from .xlsx_styles import draw

SHEETS_IN_WORKBOOK = 50
FROM_LEAST_SEEN: tuple[Sight, ...] = ("hidden", "faint", "visible")


def judge(rng: random.Random, count: int, folder: Path) -> list[Marker]:
    books: dict[Path, dict[int, Sheet]] = {}
    for first in range(1, count + 1, SHEETS_IN_WORKBOOK):
        book = Workbook(rng)
        numbers = range(first, min(first + SHEETS_IN_WORKBOOK, count + 1))
        sheets = {number: draw(rng, book) for number in numbers}
        path = folder / f"book{first}.xlsx"
        for target, spell in ((path, word), (decoy_of(path), decoy)):
            with zipfile.ZipFile(target, "w") as archive:
                for name, content in book.parts(sheets, spell).items():
                    archive.writestr(name, content)
        books[path] = sheets
    pixels.office_to_pdf([*books, *map(decoy_of, books)])
    markers = []
    for path, sheets in books.items():
        sights = sights_by_sheet(path.with_suffix(".pdf"), decoy_of(path).with_suffix(".pdf"))
        for number, sheet in sheets.items():
            sight = max(sights[number], key=FROM_LEAST_SEEN.index, default=FROM_LEAST_SEEN[0])
            markers.append(Marker(word(number), path.name, "; ".join(sheet.recipe), sight))
    return markers


def decoy_of(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-decoy")


def sights_by_sheet(marked: Path, decoyed: Path) -> dict[int, list[Sight]]:
    """The verdict on each page of each sheet. A page's header has its sheet's name."""
    done = subprocess.run(["pdftotext", marked, "-"], check=True, capture_output=True, text=True)
    texts = done.stdout.split("\f")[:-1]
    sights = defaultdict(list)
    pages = zip(texts, pixels.pdf_pages(marked), pixels.pdf_pages(decoyed), strict=True)
    for text, page, decoy_page in pages:
        number = int(text.partition("Sheet")[2].split()[0])
        sights[number].append("faint" if "###" in text else pixels.sight(page, decoy_page))
    return sights
