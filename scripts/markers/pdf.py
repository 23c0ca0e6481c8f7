"""Markers in PDFs, judged by poppler.

Each marker has a page of its own. It stands on a ground, is written in an ink, may be wrapped in
clips, groups, layers or an annotation, and may have something drawn over it. Colours come from a
few, so that they often meet. A Type 3 font is not set in mode 7, which poppler paints although
PDF 2.0 says that it draws nothing.
"""

import random
from pathlib import Path

from .marker import Marker, decoy, word
from .pdf_page import Page
from .pixels import pdf_pages, sight

PAGES_IN_FILE = 100


def document(seeds: list[int], words: list[str]) -> tuple[bytes, list[str]]:
    """A file with a page for each word, and the recipe of each page."""
    # The first are the catalog, the tree of pages, and two layers.
    objects = ["", "", "<< /Type /OCG /Name (on) >>", "<< /Type /OCG /Name (off) >>"]
    pages = [
        Page(random.Random(seed), text, objects) for seed, text in zip(seeds, words, strict=True)
    ]
    kids = " ".join(page.write() for page in pages)
    fields = " ".join(field for page in pages for field in page.fields)
    needs_appearances = "true" if seeds[0] % 2 else "false"
    objects[0] = (
        "<< /Type /Catalog /Pages 2 0 R "
        "/OCProperties << /OCGs [3 0 R 4 0 R] /D << /OFF [4 0 R] >> >> "
        f"/AcroForm << /Fields [{fields}] /NeedAppearances {needs_appearances} "
        "/DR << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >> >>"
    )
    objects[1] = f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>"
    text, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj {body} endobj\n"
    trailer = f"trailer << /Root 1 0 R /Size {len(objects) + 1} >>\nstartxref\n{len(text)}\n%%EOF\n"
    recipes = [", ".join([*page.recipe, f"NeedAppearances {needs_appearances}"]) for page in pages]
    return (text + table + trailer).encode(), recipes


def judge(rng: random.Random, count: int, folder: Path) -> list[Marker]:
    markers = []
    for first in range(0, count, PAGES_IN_FILE):
        numbers = range(first, min(first + PAGES_IN_FILE, count))
        seeds = [rng.getrandbits(64) for _ in numbers]
        marked, decoyed = folder / f"{first}.pdf", folder / f"{first}-decoy.pdf"
        content, recipes = document(seeds, [word(number) for number in numbers])
        marked.write_bytes(content)
        decoyed.write_bytes(document(seeds, [decoy(number) for number in numbers])[0])
        pages = zip(numbers, recipes, pdf_pages(marked), pdf_pages(decoyed), strict=True)
        for number, recipe, one, other in pages:
            markers.append(Marker(word(number), marked.name, recipe, sight(one, other)))
    return markers
