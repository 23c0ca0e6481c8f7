"""One page of a PDF, with a marker under random styles."""

import random
from collections.abc import Sequence
from typing import TypeVar

Option = TypeVar("Option")
Colour = tuple[float, float, float]

WHITE: Colour = (1, 1, 1)
BLACK: Colour = (0, 0, 0)
COLOURS: list[Colour] = [
    WHITE,
    WHITE,
    BLACK,
    BLACK,
    (0.5, 0.5, 0.5),
    (0.8, 0.1, 0.1),
    (0, 0.2, 0.6),
]
BLENDS = ["Multiply", "Screen", "Darken", "Lighten", "Difference", "Overlay", "Exclusion"]
BLENDS += ["ColorBurn", "Luminosity", "Hue"]
# The marker stands at 100 40, and is at most 90 wide. Each of these holds all of it.
AROUND = {
    "rectangle": "80 25 130 40 re",
    "oval": "60 45 m 60 88 230 88 230 45 c 230 2 60 2 60 45 c h",
    "polygon": "70 20 m 220 25 l 235 45 l 215 70 l 75 68 l 60 45 l h",
    "two halves": "80 25 55 40 re 135 25 75 40 re",
    "open path": "80 25 m 210 25 l 210 65 l 80 65 l",
}
# These hold none of it, though the bounds of some do.
BESIDE = {
    "far rectangle": "300 25 130 40 re",
    "ring": "70 15 150 60 re 85 60 m 205 60 l 205 28 l 85 28 l h",
    "hook": "60 10 m 240 10 l 240 20 l 70 20 l 70 80 l 60 80 l h",
    "corners": "60 10 10 10 re 230 70 10 10 re",
}
PATHS = AROUND | BESIDE
PLACE = "[80 25 210 65]"
SHEET = "/Type /XObject /Subtype /Form /BBox [0 0 600 90]"
HELVETICA = "/Type /Font /Subtype /Type1 /BaseFont /Helvetica"


def numbers(values: Sequence[float]) -> str:
    return " ".join(f"{value:g}" for value in values)


def hexadecimal(values: Sequence[float]) -> str:
    return bytes(round(value * 255) for value in values).hex()


class Page:
    def __init__(self, rng: random.Random, text: str, objects: list[str]) -> None:
        self.rng, self.text, self.objects = rng, text, objects
        self.recipe: list[str] = []
        self.fields: list[str] = []
        self.annotations: list[str] = []
        self.entries = ""
        self.named = {"Font": f"/F << {HELVETICA} >> "}
        self.resources = self.add("")
        self.colours = [rng.choice(COLOURS), rng.choice(COLOURS), rng.choice([WHITE, BLACK])]

    def write(self) -> str:
        """Adds the page to the objects, and refers to it."""
        parts = [self.area("ground") for _ in range(self.rng.choice([0, 0, 1, 1, 1, 2]))]
        parts.append(self.annotated(self.wrapped(self.wrapped(self.marker()))))
        parts += [self.cover() for _ in range(self.rng.choice([0, 0, 0, 0, 1, 1]))]
        parts.append("BT /F 9 Tf 440 5 Td (This page has other words, too.) Tj ET")
        contents = self.stream("", " ".join(f"q {part} Q" for part in parts))
        named = " ".join(f"/{kind} << {entries} >>" for kind, entries in self.named.items())
        self.objects[int(self.resources.split()[0]) - 1] = f"<< {named} >>"
        return self.add(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 90] /Contents {contents} "
            f"/Resources {self.resources} /Annots [{' '.join(self.annotations)}] {self.entries} >>"
        )

    def add(self, body: str) -> str:
        self.objects.append(body)
        return f"{len(self.objects)} 0 R"

    def stream(self, entries: str, data: str) -> str:
        return self.add(f"<< {entries} /Length {len(data)} >> stream\n{data}\nendstream")

    def name(self, kind: str, value: str) -> str:
        name = f"/R{len(self.named.get(kind, ''))}"
        self.named[kind] = f"{self.named.get(kind, '')}{name} {value} "
        return name

    def pick(self, what: str, options: Sequence[Option], usual: float = 0) -> Option:
        """One of the options, noted in the recipe. `usual` is an extra chance for the first."""
        if self.rng.random() < usual:
            return options[0]
        option = self.rng.choice(options)
        self.recipe.append(f"{what} {option}")
        return option

    def state(self, entries: str) -> str:
        return f"{self.name('ExtGState', f'<< {entries} >>')} gs"

    def form(self, content: str, entries: str = "") -> str:
        return self.stream(f"{SHEET} /Resources {self.resources} {entries}", content)

    def shading(self, colour: Colour) -> str:
        end = (
            colour
            if self.pick("shading", ["even", "even", "fading"]) == "even"
            else (0.9, 0.9, 0.2)
        )
        ramp = f"/FunctionType 2 /Domain [0 1] /N 1 /C0 [{numbers(colour)}] /C1 [{numbers(end)}]"
        shape = self.rng.choice(["2 /Coords [0 0 300 0]", "3 /Coords [0 45 0 0 45 300]"])
        entries = f"/ShadingType {shape} /ColorSpace /DeviceRGB /Extend [true true]"
        return f"<< {entries} /Function << {ramp} >> >>"

    def paint(self, what: str, colour: Colour) -> str:
        """Sets a colour for filling and for stroking, in one of many ways."""
        ways = [
            "rgb",
            "grey",
            "cmyk",
            "separation",
            "devicen",
            "indexed",
            "lab",
            "tiles",
            "shading",
        ]
        way, rgb = self.pick(f"{what} as", [*ways, "no colorant"], usual=0.6), numbers(colour)
        tint = f"<< /FunctionType 2 /Domain [0 1] /N 1 /C0 [1 1 1] /C1 [{rgb}] >>"
        if way == "grey":
            return f"{colour[0]} g {colour[0]} G"
        if way == "cmyk":
            cmyk = "0 0 0 1" if colour == BLACK else numbers([1 - part for part in colour] + [0])
            return f"{cmyk} k {cmyk} K"
        if way == "tiles":
            tile = "/PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 12 12] /XStep 12 /YStep 12"
            pattern = self.stream(f"{tile} /Resources << >>", f"{rgb} rg -1 -1 14 14 re f")
            space, value = "/Pattern", self.name("Pattern", pattern)
        elif way == "shading":
            pattern = f"<< /PatternType 2 /Shading {self.shading(colour)} >>"
            space, value = "/Pattern", self.name("Pattern", pattern)
        else:
            definition, value = {
                "rgb": ("/DeviceRGB", rgb),
                "separation": (f"[/Separation /Spot /DeviceRGB {tint}]", self.rng.choice("1110")),
                "no colorant": (f"[/Separation /None /DeviceRGB {tint}]", "1"),
                "devicen": (f"[/DeviceN [/Spot] /DeviceRGB {tint}]", "1"),
                "indexed": (f"[/Indexed /DeviceRGB 1 <00ff00{hexadecimal(colour)}>]", "1"),
                "lab": ("[/Lab << /WhitePoint [0.9505 1 1.089] >>]", f"{colour[0] * 100} 0 0"),
            }[way]
            space = self.name("ColorSpace", definition)
        return f"{space} cs {value} scn {space} CS {value} SCN"

    def effects(self, what: str) -> str:
        """Opacity, a blend mode and a soft mask, each now and then."""
        opacity = self.pick(f"{what} opacity", [1, 0, 0.01, 0.3, 0.6, 0.99], usual=0.85)
        blend = self.pick(f"{what} blend", ["Normal", *BLENDS], usual=0.88)
        entries = f"/ca {opacity} /CA {opacity} /BM /{blend}"
        mask = self.pick(f"{what} mask", ["", "Luminosity", "Alpha"], usual=0.88)
        if mask:
            grey, path = self.pick("grey", [0, 1, 1, 0.5]), self.pick("through", list(PATHS))
            group = self.form(
                f"{grey} g {PATHS[path]} f", "/Group << /S /Transparency /CS /DeviceGray >>"
            )
            entries += f" /SMask << /S /{mask} /G {group} >>"
        return self.state(entries)

    def picture(self, colour: Colour) -> str:
        kinds = [
            "plain",
            "plain",
            "split",
            "opaque mask",
            "clear mask",
            "colour key",
            "stencil",
            "clear stencil",
        ]
        kind = self.pick("picture", kinds)
        image = "/Type /XObject /Subtype /Image /Width 8 /Height 1 /Filter /ASCIIHexDecode"
        pixels = hexadecimal(colour) * 7 + ("00ff00" if kind == "split" else hexadecimal(colour))
        entries = f"{image} /BitsPerComponent 8 /ColorSpace /DeviceRGB"
        if kind.endswith("stencil"):
            entries, pixels = f"{image} /ImageMask true", "00" if kind == "stencil" else "ff"
        elif kind.endswith("mask"):
            mask = ("ff" if kind == "opaque mask" else "00") * 8
            grey = f"{image} /BitsPerComponent 8 /ColorSpace /DeviceGray"
            entries += f" /SMask {self.stream(grey, mask + '>')}"
        elif kind == "colour key":
            entries += " /Mask [250 255 250 255 250 255]"
        place = self.pick("placed", ["170 0 0 40 80 25", "170 6 -2 55 75 12", "600 0 0 75 0 15"])
        name = self.name("XObject", self.stream(entries, pixels + ">"))
        return f"{numbers(colour)} rg {place} cm {name} Do"

    def area(self, what: str) -> str:
        """Something that is painted at the marker's place, or just misses it."""
        kinds = [
            "path",
            "path",
            "path",
            "picture",
            "picture",
            "stroke",
            "strips",
            "stack",
            "shade",
            "rule",
        ]
        kind, colour = self.pick(what, kinds), self.pick("in", self.colours)
        effects = self.effects(what)
        if kind == "picture":
            return f"{effects} {self.picture(colour)}"
        if kind == "shade":
            path = PATHS[self.pick("within", list(PATHS))]
            return f"{effects} {path} W n {self.name('Shading', self.shading(colour))} sh"
        if kind == "path":
            drawn = f"{PATHS[self.pick('as', [*AROUND, *PATHS])]} {self.rng.choice(['f', 'f*'])}"
        else:
            drawn = {
                "stroke": "36 w 80 45 m 210 45 l S",
                "strips": " ".join(f"80 {y} 130 3 re f" for y in range(24, 66, 3)),
                "stack": self.state("/ca 0.5") + " 80 25 130 40 re f" * 9,
                "rule": "0.5 w 80 37 m 210 37 l S 80 25 130 40 re S",
            }[kind]
        return f"{effects} {self.paint(what, colour)} {drawn}"

    def cover(self) -> str:
        kind = self.pick("over it", ["content"] * 6 + ["Stamp", "Square", "Circle", "Highlight"])
        if kind == "content":
            return self.wrapped(self.area("cover"))
        if kind == "Stamp":
            look = f"/Rect [0 0 600 90] /AP << /N {self.form(self.area('cover'))} >>"
        elif kind == "Highlight":
            look = f"/Rect {PLACE} /C [1 1 0] /QuadPoints [80 65 210 65 80 25 210 25]"
        else:
            look = f"/Rect [60 10 230 80] /IC [{numbers(self.pick('in', self.colours))}]"
            look += f" /CA {self.pick('opacity', [1, 1, 0.4])}"
        self.annotate(f"/Subtype /{kind} {look}")
        return ""

    def annotate(self, entries: str) -> str:
        off = ["", "/F 2", "/F 32", "/F 4", "/OC 3 0 R", "/OC 4 0 R"]
        self.annotations.append(
            self.add(f"<< /Type /Annot {entries} {self.pick('with', off, 0.6)} >>")
        )
        return self.annotations[-1]

    def shown(self, may_be_type_3: bool) -> str:
        """Chooses a font and shows the marker, or shows other letters and claims the marker."""
        ways = [
            "plain",
            "true map",
            "false map",
            "true span",
            "false span",
            "one glyph",
        ]
        if may_be_type_3:
            ways += ["type 3", "empty type 3"]
        way, size = (
            self.pick("shown", ways, usual=0.75),
            self.pick("size", [14, 9, 7, 0.2, 0], usual=0.85),
        )
        font, codes, claims = HELVETICA, self.text, dict(zip(self.text, self.text, strict=True))
        if way.startswith("false") or way.endswith("type 3"):
            codes = "abcdefgh"
            claims = dict(zip(codes, self.text, strict=True))
        elif way == "one glyph":
            codes, claims = "a", {"a": self.text}
        if way.endswith("type 3"):
            font = self.type_3(codes, is_empty=way.startswith("empty"))
        if way != "plain" and not way.endswith("span"):
            pairs = " ".join(
                f"<{code.encode().hex()}> <{text.encode('utf-16-be').hex()}>"
                for code, text in claims.items()
            )
            space = "1 begincodespacerange <00> <ff> endcodespacerange"
            mapping = f"begincmap {space} {len(claims)} beginbfchar {pairs} endbfchar endcmap"
            font += f" /ToUnicode {self.stream('', mapping)}"
        shown = f"{self.name('Font', self.add(f'<< {font} >>'))} {size} Tf ({codes}) Tj"
        return (
            f"/Span << /ActualText ({self.text}) >> BDC {shown} EMC"
            if way.endswith("span")
            else shown
        )

    def type_3(self, codes: str, is_empty: bool) -> str:
        """A font whose glyphs are bars, as high as their letters of the marker say."""
        glyphs = ""
        for code, letter in zip(codes, self.text, strict=True):
            bar = "" if is_empty else f"50 0 500 {250 + ord(letter) % 7 * 70} re f"
            glyphs += f"/{code} {self.stream('', f'600 0 0 0 600 700 d1 {bar}')} "
        return (
            "/Type /Font /Subtype /Type3 /FontBBox [0 0 600 700] /FontMatrix [.001 0 0 .001 0 0] "
            f"/FirstChar 97 /LastChar 104 /Widths [{'600 ' * 8}] /CharProcs << {glyphs} >> "
            f"/Encoding << /Differences [97 /{' /'.join(codes)}] >>"
        )

    def marker(self) -> str:
        ink = self.paint("ink", self.pick("ink", [*self.colours, BLACK, BLACK]))
        mode = self.pick("mode", [0, 1, 2, 3, 3, 4, 7, 7], usual=0.8)
        moves = [
            "",
            "0.5 Tz",
            "80 Tz",
            "900 Ts",
            "3 Ts",
            "700 0 Td",
            "0 -80 Td",
            "1 0 0 .01 100 40 Tm",
        ]
        move = self.pick("moved", moves, usual=0.88)
        through = (
            "80 25 130 40 re f" if mode == 7 and self.pick("painted through", [True, False]) else ""
        )
        crops = [
            "",
            "/CropBox [250 0 600 90]",
            "/CropBox [20 0 600 90]",
            "/Rotate 90",
            "/Rotate 180",
        ]
        self.entries = self.pick("page", crops, usual=0.9)
        state = f"{self.effects('ink')} {ink} 0.6 w"
        shown = self.shown(may_be_type_3=mode != 7)
        return f"{state} BT {mode} Tr 100 40 Td {move} {shown} ET {through}"

    def wrapped(self, content: str) -> str:
        way = self.pick(
            "wrapped in", ["", "clip", "clip", "layer", "form", "group", "artifact"], usual=0.7
        )
        if way == "clip":
            return (
                f"{PATHS[self.pick('as', list(PATHS))]} {self.rng.choice(['W', 'W*'])} n {content}"
            )
        if way == "layer":
            rules = [
                "/OCGs [3 0 R 4 0 R]",
                "/OCGs [3 0 R 4 0 R] /P /AllOn",
                "/VE [/Not 3 0 R]",
                "/VE [/Or 3 0 R 4 0 R]",
            ]
            layer = self.pick("of", ["3 0 R", "4 0 R", *rules])
            layer = self.add(f"<< /Type /OCMD {layer} >>") if layer in rules else layer
            return f"/OC {self.name('Properties', layer)} BDC {content} EMC"
        if way == "form":
            entries = [
                "",
                "/OC 3 0 R",
                "/OC 4 0 R",
                "/Matrix [1 0 0 1 0 500]",
                "/Matrix [1 0 0 1 2 1]",
            ]
            return f"{self.name('XObject', self.form(content, self.pick('with', entries)))} Do"
        if way == "group":
            group = f"/Group << /S /Transparency /I {self.pick('isolated', ['true', 'false'])} >>"
            return f"{self.effects('group')} {self.name('XObject', self.form(content, group))} Do"
        return f"/Artifact BMC {content} EMC" if way else content

    def annotated(self, content: str) -> str:
        """Leaves the marker on the page, or moves it to an annotation or a field."""
        way = self.pick(
            "held by", ["page", "stamp", "value", "old appearance", "new value"], usual=0.85
        )
        if way == "page":
            return content
        if way == "stamp":
            self.annotate(f"/Subtype /Stamp /Rect [0 0 600 90] /AP << /N {self.form(content)} >>")
            return ""
        ink = numbers(self.pick("value in", [BLACK, BLACK, *self.colours]))
        value, drawn = ("other", self.text) if way == "old appearance" else (self.text, "other")
        field = f"/Subtype /Widget /FT /Tx /T (f{len(self.objects)}) /Rect [98 35 200 55]"
        field += f" /V ({value}) /DA (/F 12 Tf {ink} rg)"
        if way != "value":
            box = f"/Subtype /Form /BBox [0 0 102 20] /Resources {self.resources}"
            field += (
                f" /AP << /N {self.stream(box, f'{ink} rg BT /F 12 Tf 2 5 Td ({drawn}) Tj ET')} >>"
            )
        self.fields.append(self.annotate(field))
        return ""
