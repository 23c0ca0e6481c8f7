"""A marker word, and what a renderer said of it."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# A faint marker changes the pixels, but so little that neither reading would be wrong.
Sight = Literal["visible", "hidden", "faint"]


@dataclass(frozen=True)
class Marker:
    word: str
    # The name of its document, in the folder that `judge` was given.
    file: str
    # The styles that were drawn for it, for the person who looks into a miss.
    recipe: str
    sight: Sight


# Writes about this many markers into documents in the folder, and has them rendered.
Judge = Callable[[random.Random, int, Path], list[Marker]]


def word(number: int) -> str:
    """The marker with this number. None is a part of another."""
    return f"MK{number:05}X"


def decoy(number: int) -> str:
    """The word in the second rendering. It has the marker's letters, and so its width."""
    return word(number)[::-1]
