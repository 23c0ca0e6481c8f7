"""Renders with poppler, and says whether a marker changed the pixels."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageChops

from .marker import Sight

# Of 255, in any one colour. Up to the first is no change that an eye would find.
UNSEEN, CLEAR = 8, 48
# So many pixels of a word change clearly, down to a size of about four points.
CLEAR_PIXELS = 12
# A thinner strip of a word is a sliver, which shows no letter.
CLEAR_SIDE = 3


def sight(marked: Image.Image, decoyed: Image.Image) -> Sight:
    """Compares two renderings that differ in one marker."""
    red, green, blue = ImageChops.difference(marked.convert("RGB"), decoyed.convert("RGB")).split()
    change = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    counts = change.histogram()
    if not any(counts[UNSEEN + 1 :]):
        return "hidden"
    left, top, right, bottom = change.point(lambda level: level >= CLEAR).getbbox() or (0, 0, 0, 0)
    is_legible = (
        sum(counts[CLEAR:]) >= CLEAR_PIXELS and min(right - left, bottom - top) >= CLEAR_SIDE
    )
    return "visible" if is_legible else "faint"


def pdf_pages(pdf: Path) -> Iterator[Image.Image]:
    """Each page as poppler draws it, at the size of a screen."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["pdftoppm", "-q", "-cropbox", "-r", "96", pdf, f"{folder}/p"], check=True)
        for page in sorted(Path(folder).iterdir()):
            with Image.open(page) as image:
                yield image.copy()
