"""Random DrawingML: colours, fills, text and shapes. Lengths are points."""

import random
import re
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

WIDTH, HEIGHT = 300, 200
# More lines than any shape holds.
MANY_LINES = 20
# The theme's colours. There are few, so that ink and ground often meet by chance.
SCHEME = {"dk1": "000000", "lt1": "FFFFFF", "dk2": "1F3864", "lt2": "FFFFFF"}
SCHEME |= {f"accent{number}": "1F3864" for number in range(1, 7)}
SCHEME |= {"hlink": "1F3864", "folHlink": "000000"}
# Each is the tag, its attributes and its changes. Most are white, black or navy in some disguise.
COLOURS = [
    *[("srgbClr", f'val="{rgb}"', "") for rgb in ("FFFFFF", "000000", "1F3864") * 2],
    *[("srgbClr", f'val="{rgb}"', "") for rgb in ("FDFDFC", "020203", "C00000", "BFBFBF")],
    *[("schemeClr", f'val="{name}"', "") for name in ("bg1", "tx1", "bg2", "tx2", "accent1")],
    ("schemeClr", 'val="tx1"', '<a:lumMod val="0"/><a:lumOff val="100000"/>'),
    ("schemeClr", 'val="bg1"', '<a:lumMod val="75000"/>'),
    ("schemeClr", 'val="accent2"', '<a:lumMod val="0"/>'),
    ("schemeClr", 'val="accent3"', '<a:tint val="1000"/>'),
    ("schemeClr", 'val="accent4"', '<a:shade val="0"/>'),
    ("sysClr", 'val="window" lastClr="FFFFFF"', ""),
    ("prstClr", 'val="white"', ""),
    ("prstClr", 'val="black"', ""),
    ("scrgbClr", 'r="100000" g="100000" b="100000"', ""),
    ("hslClr", 'hue="0" sat="0" lum="0"', ""),
]
PICTURES = ["white.png", "navy.png", "black.jpeg", "clear.png", "veil.png", "half.png", "noise.png"]
SPACINGS = [
    '<a:spcBef><a:spcPts val="40000"/></a:spcBef>',
    '<a:lnSpc><a:spcPct val="150000"/></a:lnSpc>',
    '<a:lnSpc><a:spcPts val="60000"/></a:lnSpc>',
]
KEEP_COLOUR = (
    '<a:extLst><a:ext uri="{A12FA001-AC4F-418D-AE19-62706E023703}"><h:hlinkClr val="tx" xmlns:h='
    '"http://schemas.microsoft.com/office/drawing/2018/hyperlinkcolor"/></a:ext></a:extLst>'
)
# A rectangle, as design programs export it.
PATH = (
    '<a:custGeom><a:pathLst><a:path w="9" h="9"><a:moveTo><a:pt x="0" y="0"/></a:moveTo>'
    + "".join(f'<a:lnTo><a:pt x="{x}" y="{y}"/></a:lnTo>' for x, y in ((9, 0), (9, 9), (0, 9)))
    + "<a:close/></a:path></a:pathLst></a:custGeom>"
)
PRESETS = ["rect"] * 8 + [
    "roundRect",
    "ellipse",
    "diamond",
    "triangle",
    "chevron",
    "donut",
    "frame",
]


def emu(points: float) -> int:
    return round(points * 12700)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.x + x, self.y + y, self.width, self.height)

    def xml(self, offset: str = "off", extent: str = "ext") -> str:
        return (
            f'<a:{offset} x="{emu(self.x)}" y="{emu(self.y)}"/>'
            f'<a:{extent} cx="{emu(self.width)}" cy="{emu(self.height)}"/>'
        )


# Where a marker stands unless it is moved.
HOME = Box(60, 70, 180, 60)
PAGE = Box(0, 0, WIDTH, HEIGHT)


class Dice:
    """Draws the parts of a slide, and notes what was drawn."""

    def __init__(self, rng: random.Random, has_forms: bool) -> None:
        self.rng = rng
        # Whether a shape may be anything but a plain rectangle.
        self.has_forms = has_forms
        self.notes: list[str] = []
        self.last_id = 1

    def recipe(self) -> str:
        """What was noted since the last call."""
        notes, self.notes = self.notes, []
        return " ".join(notes)

    def chance(self, share: float, note: str) -> bool:
        is_drawn = self.rng.random() < share
        if is_drawn:
            self.notes.append(note)
        return is_drawn

    def pick(self, options: list[T]) -> T:
        option = self.rng.choice(options)
        self.notes.append(re.sub(r"""[<>/"'(), ]+|a:|val=|Clr|width=|height=""", ".", str(option)))
        return option

    def maybe(self, share: float, note: str, options: list[str]) -> str:
        return self.pick(options) if self.chance(share, note) else ""

    def colour(self, translucent: float = 0.0) -> str:
        tag, attributes, changes = self.pick(COLOURS)
        if self.chance(translucent, "alpha"):
            changes += f'<a:alpha val="{self.pick([0, 1000, 50000, 99000, 100000])}"/>'
        return f"<a:{tag} {attributes}>{changes}</a:{tag}>"

    def solid(self, translucent: float = 0.15) -> str:
        return f"<a:solidFill>{self.colour(translucent)}</a:solidFill>"

    def blip(self) -> str:
        name = self.pick(PICTURES)
        effect = self.maybe(0.15, "fade", [f'<a:alphaModFix amt="{amt}"/>' for amt in (0, 40000)])
        crop = self.maybe(0.2, "crop", ['<a:srcRect l="60000"/>', '<a:srcRect r="60000"/>'])
        blip = f'<a:blip r:embed="{name}">{effect}</a:blip>'
        return f"{blip}{crop}<a:stretch><a:fillRect/></a:stretch>"

    def fill(self) -> str:
        kind = self.pick(["solid"] * 8 + ["none", "gradient", "pattern", "picture"])
        if kind == "gradient":
            first = self.colour()
            last = first if self.chance(0.5, "flat") else self.colour()
            stops = f'<a:gs pos="0">{first}</a:gs><a:gs pos="100000">{last}</a:gs>'
            return f'<a:gradFill><a:gsLst>{stops}</a:gsLst><a:lin ang="0"/></a:gradFill>'
        if kind == "pattern":
            colours = f"<a:fgClr>{self.colour()}</a:fgClr><a:bgClr>{self.colour()}</a:bgClr>"
            return f'<a:pattFill prst="pct50">{colours}</a:pattFill>'
        if kind == "picture":
            return f"<a:blipFill>{self.blip()}</a:blipFill>"
        return self.solid() if kind == "solid" else "<a:noFill/>"

    def background(self, share: float) -> str:
        if not self.chance(share, "background"):
            return ""
        if self.chance(0.3, "of theme"):
            return f'<p:bg><p:bgRef idx="1001">{self.colour()}</p:bgRef></p:bg>'
        return f"<p:bg><p:bgPr>{self.fill()}<a:effectLst/></p:bgPr></p:bg>"

    def look(self, tag: str, share: float, inside: str = "", usual_ink: str = "") -> str:
        """Run properties, each of which is stated with about this chance.

        `usual_ink` stands in place of a missing colour. Where nothing states one, not even the
        master, LibreOffice chooses its own and draws text that has no fill.
        """
        size = self.maybe(share / 2, "size", [f' sz="{sz}"' for sz in (100, 900, 1400, 2400)])
        harmless = self.maybe(share / 3, "look", [' b="1"', ' i="1"', ' spc="200"', ' cap="all"'])
        fill = ""
        if self.chance(share, "ink"):
            fill = "<a:noFill/>" if self.chance(0.08, "none") else self.solid()
        if usual_ink and "solidFill" not in fill:
            fill = usual_ink
        return f"<a:{tag}{size}{harmless}>{fill}{inside}</a:{tag}>"

    def levels(self, share: float, note: str, usual_ink: str = "") -> str:
        """The content of a list style."""
        if not self.chance(share, note):
            return ""
        looks = {level: self.look("defRPr", 0.6, usual_ink=usual_ink) for level in (1, 2)}
        return "".join(f"<a:lvl{n}pPr>{look}</a:lvl{n}pPr>" for n, look in looks.items())

    def paragraphs(self, marker: str, wraps: bool = True) -> str:
        # A run gets no shadow, since LibreOffice draws none.
        extras = ""
        if self.chance(0.08, "highlight"):
            extras = f"<a:highlight>{self.colour()}</a:highlight>"
        look = self.look("rPr", 0.5, extras)
        if self.chance(0.05, "link"):
            # PowerPoint heeds a link's own colour only if it is told to, and LibreOffice always.
            wish = KEEP_COLOUR if "Fill" in look else ""
            link = f'<a:hlinkClick r:id="link">{wish}</a:hlinkClick>'
            look = look.replace("</a:rPr>", f"{link}</a:rPr>")
        run = f"<a:r>{look}<a:t>{marker}</a:t></a:r>"
        if self.chance(0.04, "after blanks"):
            # LibreOffice fills whole lines with blanks, which in PowerPoint hang over the margin.
            run = f"<a:r><a:t>{' ' * self.pick([3, 30 if wraps else 200])}</a:t></a:r>{run}"
        if self.chance(0.04, "after breaks"):
            run = "<a:br/>" * self.pick([1, MANY_LINES]) + run
        if self.chance(0.1, "after words"):
            run = f'<a:r><a:rPr sz="1000"/><a:t>Total: </a:t></a:r>{run}'
        options = [' algn="ctr"', ' algn="r"', ' lvl="1"', ' marL="254000"']
        own = self.look("defRPr", 0.6) if self.chance(0.08, "paragraph's look") else ""
        own = self.maybe(0.04, "spacing", SPACINGS) + own
        paragraph = f"<a:p><a:pPr{self.maybe(0.3, 'format', options)}>{own}</a:pPr>{run}</a:p>"
        blank = '<a:p><a:endParaRPr sz="1800"/></a:p>'
        blank_lines = self.pick([1, MANY_LINES]) if self.chance(0.06, "blank lines") else 0
        return blank * blank_lines + paragraph

    def body(self, marker: str) -> str:
        """A `txBody`, without two combinations in which LibreOffice departs from ECMA-376.

        It ignores the `fontScale` of a text that would fit unscaled, and it shares two lines out
        among the columns, where the first column should be filled before the next.
        """
        options = [' wrap="none"', ' anchor="ctr"', ' anchor="b"', ' vert="vert"', ' numCol="2"']
        # Programs differ on insets that are larger than their box, so these stay within it.
        options += [f' tIns="{emu(45)}"', f' lIns="{emu(70)}"']
        fits = ["<a:spAutoFit/>", "<a:normAutofit/>", '<a:normAutofit fontScale="62500"/>']
        attributes, fit = self.maybe(0.35, "body", options), self.maybe(0.1, "fit", fits)
        style = f"<a:lstStyle>{self.levels(0.15, 'list style')}</a:lstStyle>"
        paragraphs = self.paragraphs(marker, wraps="wrap" not in attributes)
        blank_lines = paragraphs.count("<a:br/>") + paragraphs.count("<a:endParaRPr")
        if blank_lines < MANY_LINES:
            fit = re.sub(' fontScale=".*?"', "", fit)
            attributes = "" if blank_lines and "numCol" in attributes else attributes
        properties = f"<a:bodyPr{attributes}>{fit}</a:bodyPr>"
        return f"<p:txBody>{properties}{style}{paragraphs}</p:txBody>"

    def place(self) -> Box:
        if not self.chance(0.2, "moved"):
            return HOME
        far = [(400, 0), (-400, 0), (0, 300), (0, -300), (245, 0), (0, 135), (30000, 0)]
        return HOME.moved(*self.pick([*far, (190, 0), (-75, 0), (0, 105), (0, -120), (-210, 0)]))

    def transform(self, box: Box) -> str:
        turns = [' rot="5400000"', ' rot="10800000"', ' rot="1200000"', ' flipH="1"', ' flipV="1"']
        return f"<a:xfrm{self.maybe(0.12, 'turned', turns)}>{box.xml()}</a:xfrm>"

    def identity(self) -> str:
        self.last_id += 1
        hidden = self.maybe(0.06, "flag", [' hidden="1"', ' hidden="true"', ' hidden="0"'])
        return f'<p:cNvPr id="{self.last_id}" name="Shape"{hidden}/>'

    def shape(self, box: Box, body: str = "", filled: float = 1.0) -> str:
        preset = self.pick(PRESETS) if self.has_forms and self.chance(0.6, "preset") else "rect"
        geometry = f'<a:prstGeom prst="{preset}"><a:avLst/></a:prstGeom>'
        fill = self.fill() if self.chance(filled * 0.85, "fill") else ""
        if self.chance(0.04, "group's fill"):
            fill = "<a:grpFill/>"
        if self.has_forms and self.chance(0.05, "path"):
            geometry = PATH
        if self.chance(0.04, "thick line"):
            fill += f'<a:ln w="{emu(30)}">{self.solid()}</a:ln>'
        flag = ' useBgFill="1"' if not fill and self.chance(0.1, "background's fill") else ""
        style = ""
        if self.chance(0.2, "style"):
            bare = '<a:{0} idx="0"><a:schemeClr val="tx1"/></a:{0}>'.format
            style = (
                f'<p:style>{bare("lnRef")}<a:fillRef idx="{self.pick([0, 1, 1])}">{self.colour()}'
                f'</a:fillRef>{bare("effectRef")}<a:fontRef idx="minor">{self.colour()}</a:fontRef>'
                "</p:style>"
            )
        properties = f"<p:spPr>{self.transform(box)}{geometry}{fill}</p:spPr>"
        identity = f"<p:nvSpPr>{self.identity()}<p:cNvSpPr/><p:nvPr/></p:nvSpPr>"
        return f"<p:sp{flag}>{identity}{properties}{style}{body}</p:sp>"

    def picture(self, box: Box) -> str:
        identity = f"<p:nvPicPr>{self.identity()}<p:cNvPicPr/><p:nvPr/></p:nvPicPr>"
        properties = f'<p:spPr>{self.transform(box)}<a:prstGeom prst="rect"/></p:spPr>'
        return f"<p:pic>{identity}<p:blipFill>{self.blip()}</p:blipFill>{properties}</p:pic>"

    def panels(self, share: float, note: str) -> str:
        """Perhaps shapes or pictures without text, at or near a marker's home."""
        if not self.chance(share, note):
            return ""
        halves = [Box(40, 50, 70, 100), Box(110, 50, 150, 100)]
        layouts = [[PAGE], [HOME.grown(25)], [HOME.grown(25)], [HOME], halves, halves[:1]]
        boxes = self.pick([*layouts, [HOME.moved(0, 62)]])
        draw = self.picture if self.chance(0.35, "picture") else self.shape
        return self.grouped("".join(draw(box) for box in boxes), 0.1)

    def grouped(self, shapes: str, share: float) -> str:
        if not self.chance(share, "group"):
            return shapes
        outer = self.pick([PAGE, PAGE, PAGE.grown(20), PAGE.moved(400, 0), PAGE.moved(-400, 0)])
        inner = self.pick([PAGE, PAGE, PAGE.moved(400, 0)])
        turn = self.maybe(0.2, "turned", [' rot="10800000"', ' flipH="1"'])
        transform = f"<a:xfrm{turn}>{outer.xml()}{inner.xml('chOff', 'chExt')}</a:xfrm>"
        fill = self.solid() if self.chance(0.5, "fill") else ""
        identity = f"<p:nvGrpSpPr>{self.identity()}<p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>"
        group = f"<p:grpSp>{identity}<p:grpSpPr>{transform}{fill}</p:grpSpPr>{shapes}</p:grpSp>"
        return self.grouped(group, 0.2)

    def placeholder(self, kind: str, properties: str, body: str) -> str:
        self.last_id += 1
        index = ' idx="1"' if kind == "body" else ""
        role = f'<p:cNvSpPr/><p:nvPr><p:ph type="{kind}"{index}/></p:nvPr>'
        identity = f'<p:nvSpPr><p:cNvPr id="{self.last_id}" name="Place"/>{role}</p:nvSpPr>'
        return f"<p:sp>{identity}<p:spPr>{properties}</p:spPr>{body}</p:sp>"

    def table(self, marker: str, style_ids: list[str]) -> str:
        at = self.pick([(0, 0), (0, 1), (1, 0), (1, 1)])
        merge = self.maybe(0.2, "merged", ["across", "down"])
        merges = {
            "across": {(0, 0): ' gridSpan="2"', (0, 1): ' hMerge="1"'},
            "down": {(0, 0): ' rowSpan="2"', (1, 0): ' vMerge="1"'},
        }.get(merge, {})

        def cell(place: tuple[int, int]) -> str:
            text = self.paragraphs(marker) if place == at else "<a:p/>"
            fill = self.solid() if place == at and self.chance(0.4, "cell's fill") else ""
            body = f"<a:txBody><a:bodyPr/><a:lstStyle/>{text}</a:txBody>"
            return f"<a:tc{merges.get(place, '')}>{body}<a:tcPr>{fill}</a:tcPr></a:tc>"

        flags = "".join(
            f' {flag}="1"' for flag in ("firstRow", "bandRow", "firstCol") if self.chance(0.4, flag)
        )
        style = self.maybe(
            0.6, "style", [f"<a:tableStyleId>{s}</a:tableStyleId>" for s in style_ids]
        )
        grid = f'<a:gridCol w="{emu(110)}"/>' * 2
        rows = "".join(f'<a:tr h="{emu(40)}">{cell((r, 0))}{cell((r, 1))}</a:tr>' for r in (0, 1))
        table = f"<a:tblPr{flags}>{style}</a:tblPr><a:tblGrid>{grid}</a:tblGrid>{rows}"
        corner = self.place()
        box = Box(corner.x - 20, corner.y - 10, 220, 80)
        identity = f"{self.identity()}<p:cNvGraphicFramePr/><p:nvPr/>"
        return (
            f"<p:graphicFrame><p:nvGraphicFramePr>{identity}</p:nvGraphicFramePr>"
            f"<p:xfrm>{box.xml()}</p:xfrm><a:graphic>"
            '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table">'
            f"<a:tbl>{table}</a:tbl></a:graphicData></a:graphic></p:graphicFrame>"
        )
