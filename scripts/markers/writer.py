"""What docx and odt share: a section for each marker, which LibreOffice Writer prints.

A section may run over several pages, so the width of a page says which marker it belongs to.
"""

import io
import random
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from PIL import Image, ImageChops

from .marker import Marker, Sight, word
from .office import print_as, twin
from .pixels import pdf_pages, sight

T = TypeVar("T")

MARKERS_IN_FILE = 40
# In points. Each section's pages are one step wider than those before.
PAGE_WIDTH, PAGE_HEIGHT, WIDTH_STEP, MARGIN = 240, 210, 1.5, 30
# In pixels, of a word that can be read.
MIN_WIDTH, MIN_HEIGHT = 10, 4
COLOURS = ("FFFFFF", "FFFFFF", "000000", "1F3864", "FFFF00", "FF0000", "808080", "FDFDFD")

# The parts of a zip archive, by name.
Parts = dict[str, str | bytes]
# Combinations of styles that LibreOffice draws wrongly, each as patterns that all match its recipe.
Misdrawn = Sequence[tuple[str, ...]]


@dataclass
class Dice:
    """Draws the styles of one marker, and keeps a list of them."""

    rng: random.Random
    number: int
    misdrawn: Misdrawn = ()
    recipe: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.favourite = self.rng.choice(COLOURS)
        self.word = word(self.number)
        self.page_width = PAGE_WIDTH + self.number % MARKERS_IN_FILE * WIDTH_STEP

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def colour(self) -> str:
        """Mostly the same colour, so that ink and ground often meet."""
        return self.favourite if self.chance(0.7) else self.rng.choice(COLOURS)

    def note(self, place: str, style: T) -> T:
        if style:
            self.recipe.append(f"{place}({style})")
        return style

    def some(self, place: str, options: Sequence[tuple[float, str]], scale: float = 1) -> str:
        """Takes each option with its own chance, unless it completes a misdrawn combination."""
        taken: list[str] = []
        for share, style in options:
            if self.chance(share * scale) and self.allows(place, " ".join([*taken, style])):
                taken.append(style)
        return self.note(place, " ".join(taken))

    def well_drawn(self, draw: Callable[["Dice"], T]) -> T:
        """Draws again until the styles make no misdrawn combination."""
        before = len(self.recipe)
        while True:
            drawn = draw(self)
            if self.allows("", ""):
                return drawn
            del self.recipe[before:]

    def allows(self, place: str, style: str) -> bool:
        recipe = " ".join([*self.recipe, f"{place}({style})"])
        return not any(all(re.search(part, recipe) for part in parts) for parts in self.misdrawn)


def decoy(dice: Dice) -> str:
    """Each letter is as wide as the marker's in its place, so that lines break alike in both."""
    # The digit 1 stays, since a pair of them is kerned.
    other = dice.word.translate(str.maketrans("KX023456789", "ES745672043"))
    has_small_capitals = re.search("smallCaps|small-caps", " ".join(dice.recipe))
    return other if has_small_capitals else other.replace("M", "m")


def picture(colour: str) -> bytes:
    png = io.BytesIO()
    Image.new("RGB", (8, 8), f"#{colour}").save(png, "PNG")
    return png.getvalue()


def judge_sections(
    rng: random.Random,
    count: int,
    folder: Path,
    suffix: str,
    make: Callable[[list[Dice]], Parts],
    misdrawn: Misdrawn,
    saved_as: str,
) -> list[Marker]:
    """Has `make` write documents, and judges each marker by the pages of its section."""
    batches: dict[Path, list[Dice]] = {}
    for first in range(0, count, MARKERS_IN_FILE):
        numbers = range(first, min(count, first + MARKERS_IN_FILE))
        batch = [Dice(rng, number, misdrawn) for number in numbers]
        file = folder / f"{first:05}.{suffix}"
        parts = make(batch)
        save(file, parts)
        save(twin(file), {name: decoyed(part, batch) for name, part in parts.items()})
        batches[file] = batch
    markers = []
    for file in print_as(list(batches), saved_as):
        batch = batches[file.with_suffix(f".{suffix}")]
        seen = sights(file)
        for section, dice in enumerate(batch):
            # Now and then LibreOffice gives a section the page of the one before it.
            if section in seen and (section + 1 in seen or dice is batch[-1]):
                markers.append(Marker(dice.word, file.name, " ".join(dice.recipe), seen[section]))
    return markers


def decoyed(part: str | bytes, batch: list[Dice]) -> str | bytes:
    if isinstance(part, str):
        for dice in batch:
            part = part.replace(dice.word, decoy(dice))
    return part


def save(file: Path, parts: Parts) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)


def legible(marked: Image.Image, other: Image.Image) -> Sight:
    """A sliver or a blot may change enough pixels, and still be no word."""
    seen = sight(marked, other)
    box = ImageChops.difference(marked, other).getbbox()
    if seen == "visible" and box and (box[2] - box[0] < MIN_WIDTH or box[3] - box[1] < MIN_HEIGHT):
        return "faint"
    return seen


def sights(file: Path) -> dict[int, Sight]:
    """The clearest sight of a marker on any of its pages, for each section that has pages."""
    order: list[Sight] = ["hidden", "faint", "visible"]
    best: dict[int, Sight] = {}
    pages = [pdf_pages(each.with_suffix(".pdf")) for each in (file, twin(file))]
    for marked, other in zip(*pages, strict=False):
        # poppler draws four pixels for three points, and rounds up.
        section = round(((marked.width - 0.5) * 0.75 - PAGE_WIDTH) / WIDTH_STEP)
        if marked.size == other.size:
            best[section] = max(
                best.get(section, order[0]), legible(marked, other), key=order.index
            )
    return best
