"""Fonts for a PDF in which each glyph draws and names what it is told to."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from .outlines import EM, Outline

FIRST_CODE = 33
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
NAMES = {str(digit): name for digit, name in enumerate(NUMBERS)}
NAMES |= {".": "period", ",": "comma", "-": "hyphen", "$": "dollar", " ": "space"}
BOUNDS = (-1000, -300, 2000, 1000)
# The first of a CFF font's own strings has this number.
FIRST_STRING = 391


@dataclass(frozen=True)
class Glyph:
    outline: Outline
    # What the PDF's ToUnicode says, and what the font itself does. Either may say nothing.
    named: str
    own_name: str


class Objects:
    """Those of a PDF. The first is its catalog."""

    def __init__(self) -> None:
        self.bodies: list[bytes] = []

    def add(self, body: str | bytes) -> str:
        self.bodies.append(body.encode() if isinstance(body, str) else body)
        return f"{len(self.bodies)} 0 R"

    def stream(self, data: bytes, entries: str = "") -> str:
        head = f"<< {entries} /Length {len(data)} >> stream\n"
        return self.add(head.encode() + data + b"\nendstream")

    def file(self) -> bytes:
        data, size = b"%PDF-1.7\n", len(self.bodies) + 1
        table = f"xref\n0 {size}\n0000000000 65535 f \n"
        for number, body in enumerate(self.bodies, 1):
            table += f"{len(data):010} 00000 n \n"
            data += b"%d 0 obj %b endobj\n" % (number, body)
        trailer = f"trailer << /Root 1 0 R /Size {size} >>\nstartxref\n{len(data)}\n%%EOF\n"
        return data + (table + trailer).encode()


def shorts(*values: int) -> bytes:
    return b"".join(struct.pack(">H", value % 2**16) for value in values)


def glyph_names(glyphs: list[Glyph]) -> list[str]:
    """A name that repeats has a suffix, which does not change its meaning."""
    names: list[str] = []
    for index, glyph in enumerate(glyphs):
        name = NAMES.get(glyph.own_name, f"shape{index}x")
        names.append(f"{name}.v{index}" if name in names else name)
    return names


def encoding(glyphs: list[Glyph]) -> str:
    return f"/Encoding << /Differences [{FIRST_CODE} /{' /'.join(glyph_names(glyphs))}] >>"


def descriptor(objects: Objects, file: str) -> str:
    entries = f"/FontName /Made /Flags 4 /FontBBox [{' '.join(map(str, BOUNDS))}] /ItalicAngle 0"
    entries += " /Ascent 900 /Descent -200 /CapHeight 700 /StemV 80"
    reference = objects.add(f"<< /Type /FontDescriptor {entries} {file} >>")
    return f"/BaseFont /Made /FontDescriptor {reference}"


def type3(objects: Objects, glyphs: list[Glyph]) -> str:
    bounds, procedures = " ".join(map(str, BOUNDS)), ""
    for name, glyph in zip(glyph_names(glyphs), glyphs, strict=True):
        path = "".join(
            " ".join(f"{x} {y} {'l' if index else 'm'}" for index, (x, y) in enumerate(contour))
            + " h "
            for contour in glyph.outline.contours
        )
        drawing = f"{glyph.outline.advance} 0 {bounds} d1 {path}{'f' if path else ''}"
        procedures += f"/{name} {objects.stream(drawing.encode())} "
    return (
        f"/Subtype /Type3 /FontBBox [{bounds}] /FontMatrix [0.001 0 0 0.001 0 0] "
        f"/CharProcs << {procedures}>> {encoding(glyphs)}"
    )


def cff_index(items: list[bytes]) -> bytes:
    offsets = accumulate((len(item) for item in items), initial=1)
    return shorts(len(items)) + (b"\2" + shorts(*offsets) + b"".join(items) if items else b"")


def cff_numbers(*values: int) -> bytes:
    return b"".join(b"\x1c" + shorts(value) for value in values)


def charstring(outline: Outline) -> bytes:
    move, line, end = b"\x15", b"\x05", b"\x0e"
    code, (x, y) = cff_numbers(outline.advance), (0, 0)
    for contour in outline.contours:
        for index, point in enumerate(contour):
            code += cff_numbers(point[0] - x, point[1] - y) + (line if index else move)
            x, y = point
    return code + end


def cff(objects: Objects, glyphs: list[Glyph]) -> str:
    strings = cff_index([name.encode() for name in glyph_names(glyphs)])
    charset = b"\0" + shorts(*range(FIRST_STRING, FIRST_STRING + len(glyphs)))
    private = cff_numbers(0) + b"\x14"
    outlines = [Outline((), 0), *(glyph.outline for glyph in glyphs)]

    def head(end: int) -> bytes:
        top = cff_numbers(end) + b"\x0f" + cff_numbers(len(private), end + len(charset)) + b"\x12"
        top += cff_numbers(end + len(charset) + len(private)) + b"\x11"
        return b"\1\0\4\2" + cff_index([b"Made"]) + cff_index([top]) + strings + cff_index([])

    program = head(len(head(0))) + charset + private + cff_index(list(map(charstring, outlines)))
    file = f"/FontFile3 {objects.stream(program, '/Subtype /Type1C')}"
    return f"/Subtype /Type1 {descriptor(objects, file)} {encoding(glyphs)}"


def left_edge(outline: Outline) -> int:
    return min((x for contour in outline.contours for x, _ in contour), default=0)


def glyf(outline: Outline) -> bytes:
    points = [point for contour in outline.contours for point in contour]
    if not points:
        return b""
    ends = (end - 1 for end in accumulate(map(len, outline.contours)))
    data = shorts(len(outline.contours), left_edge(outline), *BOUNDS[1:], *ends, 0)
    data += b"\1" * len(points)
    for axis in (0, 1):
        data += shorts(*(to[axis] - start[axis] for start, to in pairwise([(0, 0), *points])))
    return data + bytes(-len(data) % 4)


def truetype(objects: Objects, glyphs: list[Glyph]) -> str:
    outlines = [Outline((), 0), *(glyph.outline for glyph in glyphs)]
    shapes, count = list(map(glyf, outlines)), len(outlines)
    by_code = shorts(6, 10 + 2 * len(glyphs), 0, FIRST_CODE, len(glyphs), *range(1, count))
    names = b"".join(bytes([len(name)]) + name.encode() for name in glyph_names(glyphs))
    tables = {
        b"cmap": shorts(0, 1, 1, 0, 0, 12) + by_code,
        b"glyf": b"".join(shapes),
        b"head": shorts(1, 0, 1, 0, 0, 0, 0x5F0F, 0x3CF5, 0, EM, *[0] * 8, *BOUNDS, 0, 8, 2, 0, 0),
        b"hhea": shorts(1, 0, 900, -200, 0, 2000, 0, 0, 2000, 1, *[0] * 7, count),
        b"hmtx": b"".join(shorts(outline.advance, left_edge(outline)) for outline in outlines),
        b"loca": shorts(*(end // 2 for end in accumulate(map(len, shapes), initial=0))),
        b"maxp": shorts(1, 0, count, 2000, 20, 0, 0, 1, *[0] * 8),
        b"post": shorts(2, *[0] * 15, count, 0, *range(258, 258 + len(glyphs))) + names,
    }
    head, body = shorts(1, 0, len(tables), 128, 3, 0), b""
    for tag, table in tables.items():
        head += tag + struct.pack(">III", 0, 12 + 16 * len(tables) + len(body), len(table))
        body += table + bytes(-len(table) % 4)
    return f"/Subtype /TrueType {descriptor(objects, f'/FontFile2 {objects.stream(head + body)}')}"


FORMATS: dict[str, Callable[[Objects, list[Glyph]], str]] = {
    "TrueType": truetype,
    "CFF": cff,
    "Type 3": type3,
}


def font(objects: Objects, glyphs: list[Glyph], form: str) -> str:
    """The glyphs have the codes from `FIRST_CODE` on."""
    pairs = [
        f"<{code:02x}> <{ord(glyph.named):04x}>"
        for code, glyph in enumerate(glyphs, FIRST_CODE)
        if glyph.named
    ]
    cmap = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Made def "
        f"1 begincodespacerange <00> <ff> endcodespacerange {len(pairs)} beginbfchar "
        f"{' '.join(pairs)} endbfchar endcmap end end"
    )
    widths = " ".join(str(glyph.outline.advance) for glyph in glyphs)
    return objects.add(
        f"<< /Type /Font {FORMATS[form](objects, glyphs)} /FirstChar {FIRST_CODE} "
        f"/LastChar {FIRST_CODE + len(glyphs) - 1} /Widths [{widths}] "
        f"/ToUnicode {objects.stream(cmap.encode())} >>"
    )
