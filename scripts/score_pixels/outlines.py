"""The outlines of a TrueType font's letters, as polygons in thousandths of its size."""

import struct
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

Point = tuple[int, int]
Contour = tuple[Point, ...]

EM = 1000
# A curve becomes so many straight lines.
STEPS = 5
ON_CURVE, REPEATS = 1, 8


@dataclass(frozen=True)
class Outline:
    contours: tuple[Contour, ...]
    advance: int

    def moved(self, by: int) -> "Outline":
        contours = tuple(tuple((x + by, y) for x, y in contour) for contour in self.contours)
        return Outline(contours, self.advance)

    def then(self, other: "Outline") -> "Outline":
        contours = self.contours + other.moved(self.advance).contours
        return Outline(contours, self.advance + other.advance)


class Typeface:
    def __init__(self, file: Path) -> None:
        self.name, self.data = file.stem, file.read_bytes()
        entries = range(12, 12 + 16 * self.number("H", 4), 16)
        self.tables = {self.data[at : at + 4].decode(): self.number("I", at + 8) for at in entries}
        self.scale = EM / self.number("H", self.tables["head"] + 18)
        self.outline = cache(self.read_outline)

    def number(self, form: str, at: int) -> int:
        return int(struct.unpack_from(f">{form}", self.data, at)[0])

    def glyph(self, letter: str) -> int:
        """By the map of format 4."""
        cmap, code = self.tables["cmap"], ord(letter)
        starts = (self.number("I", cmap + 8 + 8 * at) for at in range(self.number("H", cmap + 2)))
        table = next(cmap + start for start in starts if self.number("H", cmap + start) == 4)
        size = self.number("H", table + 6)
        end = next(
            at for at in range(table + 14, table + 14 + size, 2) if self.number("H", at) >= code
        )
        first, delta, offset = (self.number("H", end + 2 + size * part) for part in (1, 2, 3))
        if offset:
            code = self.number("H", end + 2 + 3 * size + offset + 2 * (code - first))
        return (code + delta) % 2**16

    def read_outline(self, letter: str) -> Outline:
        """It has no contours if the font puts it together from other glyphs."""
        glyph, loca = self.glyph(letter), self.tables["loca"]
        is_long = self.number("H", self.tables["head"] + 50)
        start, end = (
            self.number("I", loca + 4 * at) if is_long else 2 * self.number("H", loca + 2 * at)
            for at in (glyph, glyph + 1)
        )
        metric = min(glyph, self.number("H", self.tables["hhea"] + 34) - 1)
        advance = round(self.number("H", self.tables["hmtx"] + 4 * metric) * self.scale)
        return Outline(self.contours(self.tables["glyf"] + start) if end > start else (), advance)

    def contours(self, at: int) -> tuple[Contour, ...]:
        ends = [self.number("H", at + 10 + 2 * index) + 1 for index in range(self.number("h", at))]
        if not ends:
            return ()
        at += 10 + 2 * len(ends)
        at += 2 + self.number("H", at)
        flags: list[int] = []
        while len(flags) < ends[-1]:
            flag = self.data[at]
            flags += [flag] * (1 + self.data[at + 1] if flag & REPEATS else 1)
            at += 2 if flag & REPEATS else 1
        axes = []
        for short, same in ((2, 16), (4, 32)):
            steps = []
            for flag in flags:
                if flag & short:
                    steps.append(self.data[at] if flag & same else -self.data[at])
                    at += 1
                elif flag & same:
                    steps.append(0)
                else:
                    steps.append(self.number("h", at))
                    at += 2
            axes.append(accumulate(steps))
        points = [
            (complex(x, y) * self.scale, bool(flag & ON_CURVE))
            for x, y, flag in zip(*axes, flags, strict=True)
        ]
        return tuple(flattened(points[a:b]) for a, b in zip([0, *ends], ends, strict=False))


def flattened(points: list[tuple[complex, bool]]) -> Contour:
    corners = []
    for index, (point, is_on) in enumerate(points):
        if is_on:
            corners.append(point)
            continue
        around = (points[index - 1], points[(index + 1) % len(points)])
        start, end = (near if is_near_on else (near + point) / 2 for near, is_near_on in around)
        for share in (step / STEPS for step in range(1, STEPS + 1)):
            rest = 1 - share
            corners.append(rest * rest * start + 2 * rest * share * point + share * share * end)
    return tuple((round(corner.real), round(corner.imag)) for corner in corners)
