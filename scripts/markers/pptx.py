"""Markers on slides, judged by LibreOffice. Each has a small slide of its own.

In a ppt, all shapes are rectangles. LibreOffice saves every other form that came from a pptx with
the type 0xFFF, which [MS-ODRAW] does not have, and then draws neither its fill nor its line.
"""

import random
from pathlib import Path

from .marker import Marker, Sight, word
from .office import print_as, twin
from .pixels import pdf_pages, sight
from .pptx_deck import Deck
from .pptx_shapes import Dice

SLIDES_IN_DECK = 50


def judge(rng: random.Random, count: int, folder: Path, saved_as: str = "pptx") -> list[Marker]:
    decks: dict[Path, Deck] = {}
    for first in range(0, count, SLIDES_IN_DECK):
        deck = Deck(
            Dice(rng, has_forms=saved_as != "ppt"), range(first, min(first + SLIDES_IN_DECK, count))
        )
        path = folder / f"deck{first:05}.pptx"
        deck.save(path, word)
        deck.save(twin(path), deck.decoy)
        decks[path] = deck
    printed = print_as(list(decks), saved_as)
    return [
        marker for path in printed for marker in verdicts(path, decks[path.with_suffix(".pptx")])
    ]


def verdicts(path: Path, deck: Deck) -> list[Marker]:
    marked, decoyed = (pdf_pages(file.with_suffix(".pdf")) for file in (path, twin(path)))
    sights = [sight(*pages) for pages in zip(marked, decoyed, strict=True)]
    # The renderer must have left out the slides that are not in the show, and no others.
    shown = [slide.number for slide in deck.slides if slide.is_in_show]
    by_number: dict[int, Sight] = dict(zip(shown, sights, strict=True))
    return [
        Marker(word(slide.number), path.name, slide.recipe, by_number.get(slide.number, "hidden"))
        for slide in deck.slides
    ]
