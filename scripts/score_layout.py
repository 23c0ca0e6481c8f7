#!/usr/bin/env python3
"""How well does `sandcastle read` keep the tables and paragraphs of a public set of PDFs?

tables      FOLDER is icdar2013-dataset of tabulapdf/tabula-java. The figure is the F1 over pairs of
            neighbouring cells, with precision and recall averaged over documents. The method is
            that of Göbel, Hassan, Oro and Orsi, "ICDAR 2013 Table Competition".
paragraphs  FOLDER is a data set of phorn1/pdf-parse-bench. The figure is the share of its
            paragraphs that come out unbroken.

Text is compared on letters and digits alone. In the order of their paths, the first, third, fifth
and so on are the PDFs that the layout was tuned on. The others show how it does on unseen files.
"""

import argparse
import json
import re
import subprocess
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

# Two cells' texts, and whether the second is "beside" or "below" the first.
Pairs = Counter[tuple[str, str, str]]


@dataclass(frozen=True, eq=False)
class Cell:
    rows: range
    columns: range
    text: str


@dataclass(frozen=True)
class Tally:
    """What one document should give, what it gave, and how much of that is right."""

    wanted: int
    found: int
    right: int


def letters(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("<br>", "")).lower()
    return "".join(letter for letter in text if letter.isalnum())


def neighbours(table: list[Cell]) -> Pairs:
    """Each cell that has text, with the next such cell to its right and below it."""
    rows: dict[int, dict[int, Cell]] = defaultdict(dict)
    columns: dict[int, dict[int, Cell]] = defaultdict(dict)
    for cell in table:
        for row in cell.rows if cell.text else ():
            for column in cell.columns:
                rows[row][column] = columns[column][row] = cell
    pairs = {
        (line[first], line[second], relation)
        for relation, lines in (("beside", rows), ("below", columns))
        for line in lines.values()
        for first, second in pairwise(sorted(line))
        if line[first] is not line[second]
    }
    return Counter((first.text, second.text, relation) for first, second, relation in pairs)


def written_tables(text: str) -> Iterator[list[Cell]]:
    for is_table, lines in groupby(re.split("[\n\f]", text), lambda line: line.startswith("|")):
        if is_table:
            yield [
                Cell(range(row, row + 1), range(column, column + 1), letters(cell))
                for row, line in enumerate(lines)
                for column, cell in enumerate(re.split(r"(?<!\\)\|", line)[1:-1])
            ]


def true_tables(path: Path) -> Iterator[list[Cell]]:
    def extent(cell: ElementTree.Element, axis: str) -> range:
        start = cell.attrib[f"start-{axis}"]
        return range(int(start), int(cell.get(f"end-{axis}", start)) + 1)

    for region in ElementTree.parse(path).iter("region"):
        yield [
            Cell(extent(cell, "row"), extent(cell, "col"), letters(cell.findtext("content", "")))
            for cell in region.iter("cell")
        ]


def all_pairs(tables: Iterator[list[Cell]]) -> Pairs:
    return sum(map(neighbours, tables), Pairs())


def tally_tables(pdf: Path, text: str) -> Tally:
    found = all_pairs(written_tables(text))
    # A document whose name ends in "a" has a second accepted reading, "b".
    stems = sorted({pdf.stem, re.sub("a$", "b", pdf.stem)})
    paths = [pdf.with_name(f"{stem}-str.xml") for stem in stems]
    readings = [all_pairs(true_tables(path)) for path in paths if path.exists()]
    tallies = [Tally(true.total(), found.total(), (true & found).total()) for true in readings]
    return max(tallies, key=lambda tally: tally.right / tally.wanted)


def tally_paragraphs(pdf: Path, text: str) -> Tally:
    blocks = json.loads((pdf.parent.parent / "ground_truth" / f"{pdf.stem}.json").read_text())
    wanted = [letters(block["data"]) for block in blocks if block["type"] == "text"]
    read = letters(text)
    whole = sum(paragraph in read for paragraph in wanted)
    return Tally(len(wanted), whole, whole)


def f1(tallies: list[Tally]) -> float:
    if not any(tally.right for tally in tallies):
        return 0.0
    precision = mean(tally.right / tally.found for tally in tallies if tally.found)
    recall = mean(tally.right / tally.wanted for tally in tallies)
    return 2 * precision * recall / (precision + recall)


def share(tallies: list[Tally]) -> float:
    return sum(tally.right for tally in tallies) / sum(tally.wanted for tally in tallies)


def read_all(sandcastle: str, pdfs: list[Path]) -> list[str]:
    """The text of each PDF. One that is refused has none."""
    command = [sandcastle, "read", "--json", *map(str, pdfs)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    texts = {line["id"]: line.get("text", "") for line in map(json.loads, output.splitlines())}
    return [texts[str(pdf)] for pdf in pdfs]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sandcastle", help="the program to measure")
    parser.add_argument("measure", choices=["tables", "paragraphs"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    pdfs = sorted(arguments.folder.resolve().glob("*/*.pdf"))
    if len(pdfs) < 2:
        parser.error(f"the folders in {arguments.folder} hold fewer than two PDFs")
    is_tables = arguments.measure == "tables"
    tally, figure = (tally_tables, f1) if is_tables else (tally_paragraphs, share)
    tallies = list(map(tally, pdfs, read_all(arguments.sandcastle, pdfs)))
    for name, part in (("tuned", tallies[::2]), ("other", tallies[1::2]), ("whole", tallies)):
        print(f"{name} {figure(part):.3f}")


if __name__ == "__main__":
    main()
