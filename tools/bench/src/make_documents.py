"""Writes the same reports each time: `mixed/` with 40 in each of five formats, and `pages-N.pdf`.

With a number as its argument, it writes so many PDFs of one page in place of those, half into each
of `short/0` and `short/1`.

A report is sections of prose and a table each. Its last words are `Finis` and its file's name.
"""

import html
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

docx, openpyxl, pptx = map(import_module, ["docx", "openpyxl", "pptx"])
platypus, styles = import_module("reportlab.platypus"), import_module("reportlab.lib.styles")
fonts, ttf = map(import_module, ["reportlab.pdfbase.pdfmetrics", "reportlab.pdfbase.ttfonts"])

EACH = 40
# Python's own manual is English prose that every machine with Python has.
MANUAL = " ".join(import_module("pydoc_data.topics").topics.values())
WORDS = [word for word in MANUAL.split() if word.isascii() and word.rstrip(".,").isalpha()]
dice = random.Random(1)


@dataclass
class Section:
    title: str
    paragraphs: list[str]
    table: list[list[str | float]]


def prose(words: int) -> str:
    start = dice.randrange(len(WORDS) - words)
    return " ".join(WORDS[start : start + words])


def section() -> Section:
    table: list[list[str | float]] = [["Item", "Note", "Count", "Price"]]
    for _ in range(10):
        table.append([prose(1), prose(3), dice.randrange(100), dice.randrange(100_000) / 100])
    return Section(prose(4), [prose(80) for _ in range(4)], table)


def write_pdf(path: Path, sections: list[Section]) -> None:
    fonts.registerFont(ttf.TTFont("Vera", "Vera.ttf"))
    body = styles.ParagraphStyle("body", fontName="Vera", spaceAfter=8)
    heading = styles.ParagraphStyle("heading", body, fontSize=14, leading=18)
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("FONT", (0, 0), (-1, -1), "Vera")]
    story = []
    for part in sections:
        story += [platypus.Paragraph(part.title, heading), platypus.Table(part.table, style=grid)]
        story += [platypus.Paragraph(text, body) for text in part.paragraphs]
        story.append(platypus.PageBreak())
    platypus.SimpleDocTemplate(str(path)).build(story)


def write_docx(path: Path, sections: list[Section]) -> None:
    document = docx.Document()
    for part in sections:
        document.add_heading(part.title)
        table = document.add_table(0, len(part.table[0]))
        for row in part.table:
            for cell, value in zip(table.add_row().cells, row, strict=True):
                cell.text = str(value)
        for text in part.paragraphs:
            document.add_paragraph(text)
    document.save(path)


def write_xlsx(path: Path, sections: list[Section]) -> None:
    book = openpyxl.Workbook(write_only=True)
    for part in sections:
        sheet = book.create_sheet()
        for row in [*part.table, *([text] for text in part.paragraphs)]:
            sheet.append(row)
    book.save(path)


def write_pptx(path: Path, sections: list[Section]) -> None:
    deck = pptx.Presentation()
    for part in sections:
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        shapes.title.text = part.title
        place = map(pptx.util.Inches, [1, 2, 8, 4])
        table = shapes.add_table(len(part.table), len(part.table[0]), *place).table
        values = [value for row in part.table for value in row]
        for cell, value in zip(table.iter_cells(), values, strict=True):
            cell.text = str(value)
        for text in part.paragraphs:
            deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    deck.save(str(path))


def write_html(path: Path, sections: list[Section]) -> None:
    def tag(name: str, text: str | float) -> str:
        return f"<{name}>{html.escape(str(text))}</{name}>"

    lines = ['<!doctype html><html><head><meta charset="utf-8"></head><body>']
    for part in sections:
        rows = ["<tr>" + "".join(tag("td", cell) for cell in row) + "</tr>" for row in part.table]
        lines += [tag("h1", part.title), "<table>", *rows, "</table>"]
        lines += [tag("p", text) for text in part.paragraphs]
    path.write_text("\n".join([*lines, "</body></html>"]))


def report(write: Callable[[Path, list[Section]], None], name: str, length: int) -> None:
    path, sections = Path(name), [section() for _ in range(length)]
    sections[-1].paragraphs.append(f"Finis {path.name}")
    write(path, sections)


if sys.argv[1:]:
    for number in range(int(sys.argv[1])):
        Path(f"short/{number % 2}").mkdir(parents=True, exist_ok=True)
        report(write_pdf, f"short/{number % 2}/{number}.pdf", 1)
else:
    Path("mixed").mkdir()
    for write in [write_pdf, write_docx, write_xlsx, write_pptx, write_html]:
        for number in range(EACH):
            kind = write.__name__.removeprefix("write_")
            report(write, f"mixed/{number}.{kind}", 1 + number % 5)
    for pages in [1, 10, 100]:
        report(write_pdf, f"pages-{pages}.pdf", pages)
