"""Renders with poppler and LibreOffice, and says whether a marker changed the pixels."""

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


def sight(marked: Image.Image, decoyed: Image.Image) -> Sight:
    """Compares two renderings that differ in one marker."""
    red, green, blue = ImageChops.difference(marked.convert("RGB"), decoyed.convert("RGB")).split()
    counts = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
    if not any(counts[UNSEEN + 1 :]):
        return "hidden"
    return "visible" if sum(counts[CLEAR:]) >= CLEAR_PIXELS else "faint"


def pdf_pages(pdf: Path) -> Iterator[Image.Image]:
    """Each page as poppler draws it, at the size of a screen."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["pdftoppm", "-q", "-cropbox", "-r", "96", pdf, f"{folder}/p"], check=True)
        for page in sorted(Path(folder).iterdir()):
            with Image.open(page) as image:
                yield image.copy()


def office_to_pdf(files: list[Path], target: str = "pdf") -> list[Path]:
    """Has one LibreOffice print each file into a PDF beside it. `target` may name a filter."""
    with tempfile.TemporaryDirectory() as profile:
        program = ["soffice", f"-env:UserInstallation=file://{profile}", "--headless"]
        options = ["--convert-to", target, "--outdir", str(files[0].parent)]
        subprocess.run([*program, *options, *files], check=True, capture_output=True)
    return [file.with_suffix(".pdf") for file in files]
