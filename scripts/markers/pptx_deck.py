"""A random presentation: a master, some layouts, and a slide for each marker."""

import io
import random
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image

from .marker import decoy, word
from .pptx_shapes import HEIGHT, HOME, PICTURES, SCHEME, WIDTH, Dice, emu

OFFICE = "http://schemas.openxmlformats.org"
RELATION = f"{OFFICE}/officeDocument/2006/relationships"
SPACES = (
    f'xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATION}" '
    f'xmlns:p="{OFFICE}/presentationml/2006/main"'
)
SHARED_LAYOUTS = 5
OWN_TABLE_STYLE = "{11111111-2222-3333-4444-555555555555}"
# The first is one that programs know without its definition.
TABLE_STYLES = ["{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}", OWN_TABLE_STYLE]
# The start of a colour with changes, such as a tint.
CHANGED = r"<a:\w+Clr[^>]*><a:"
USUAL_INK = '<a:solidFill><a:schemeClr val="tx1"/></a:solidFill>'


@dataclass(frozen=True)
class Slide:
    number: int
    recipe: str
    is_in_show: bool


@cache
def picture(name: str) -> bytes:
    colours = {"navy": "#1F3864", "black": "black", "clear": "#FFFFFF00", "veil": "#FFFFFF80"}
    stem, kind = name.split(".")
    image = Image.new("RGB" if kind == "jpeg" else "RGBA", (64, 64), colours.get(stem, "white"))
    if stem == "half":
        image.paste((0, 0, 0, 0), (0, 0, 32, 64))
    if stem == "noise":
        image = Image.frombytes("RGB", (64, 64), random.Random(0).randbytes(64 * 64 * 3))
    encoded = io.BytesIO()
    image.save(encoded, kind)
    return encoded.getvalue()


def colour_map(tag: str, is_dark: bool) -> str:
    paper, ink = ("dk", "lt") if is_dark else ("lt", "dk")
    roles = {"bg1": f"{paper}1", "tx1": f"{ink}1", "bg2": f"{paper}2", "tx2": f"{ink}2"}
    roles |= {name: name for name in SCHEME if name[:2] not in ("dk", "lt")}
    return f"<{tag} " + " ".join(f'{role}="{slot}"' for role, slot in roles.items()) + "/>"


def theme() -> str:
    colours = "".join(f'<a:{k}><a:srgbClr val="{rgb}"/></a:{k}>' for k, rgb in SCHEME.items())
    font = '<a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/>'
    fills = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>' * 3
    return (
        f'<a:theme {SPACES} name="T"><a:themeElements><a:clrScheme name="T">{colours}</a:clrScheme>'
        f'<a:fontScheme name="T"><a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont>'
        f'</a:fontScheme><a:fmtScheme name="T"><a:fillStyleLst>{fills}</a:fillStyleLst>'
        f"<a:bgFillStyleLst>{fills}</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>"
    )


def usual_levels() -> str:
    """The two levels that markers stand on, as PowerPoint's templates state them."""
    look = f'{USUAL_INK}<a:latin typeface="+mn-lt"/>'
    return "".join(
        f'<a:lvl{n}pPr><a:defRPr sz="1400">{look}</a:defRPr></a:lvl{n}pPr>' for n in (1, 2)
    )


def canvas(background: str, shapes: str) -> str:
    identity = '<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>'
    return f"<p:cSld>{background}<p:spTree>{identity}<p:grpSpPr/>{shapes}</p:spTree></p:cSld>"


def as_rendered(shape: str) -> str:
    """Drops the highlight of text that is turned, which LibreOffice leaves out."""
    if re.search(" rot=| vert=| flipV=", shape):
        return re.sub(r"<a:highlight>.*?</a:highlight>", "", shape)
    return shape


def unturned(placeholder: str) -> str:
    """Drops the direction of a placeholder's text, which LibreOffice sets level all the same."""
    return placeholder.replace(' vert="vert"', "")


def without_stale_changes(xml: str, inherited: str) -> str:
    """Drops a colour that overrides one with changes, where LibreOffice applies those to it.

    In ECMA-376 a change belongs to the colour that holds it. LibreOffice carries it over to the
    `bgRef` of a layout, to the list style of a placeholder, and to the theme's colour for links.
    """
    if re.search(f"<p:bgRef[^>]*>{CHANGED}", inherited):
        xml = re.sub("<p:bg><p:bgRef.*?</p:bg>", "", xml)
    for level in (1, 2):
        start = f"<a:lvl{level}pPr><a:defRPr[^>]*>"
        lists = "".join(re.findall("<a:lstStyle>.*?</a:lstStyle>", inherited))
        if re.search(f"{start}<a:solidFill>{CHANGED}", lists):
            xml = re.sub(f"({start})<a:solidFill>.*?</a:solidFill>", r"\1", xml)
    ink = "<a:(defRPr[^>]*><a:solidFill|fontRef[^>]*|tcTxStyle)>"
    if re.search(ink + CHANGED, inherited + xml):
        xml = xml.replace('<a:hlinkClick r:id="link"></a:hlinkClick>', "")
    return xml


class Deck:
    """Its parts hold `@number@` in each marker's place."""

    def __init__(self, dice: Dice, numbers: range) -> None:
        self.dice = dice
        self.parts: dict[str, str] = {}
        self.types: dict[str, str] = {}
        # The recipe of each layout, by its name.
        self.layouts: dict[str, str] = {}
        # What the master and each layout hand down, by the part's name and the kind of heir.
        self.legacies: dict[tuple[str, str], str] = {}
        # The numbers of the markers that have a highlight.
        self.highlighted: set[int] = set()
        self.add("theme", "theme", theme(), {})
        self.add("tableStyles", "tableStyles", self.table_styles(), {})
        master = self.master()
        self.recipe = f"MASTER {dice.recipe()}"
        shared = [self.layout("") for _ in range(SHARED_LAYOUTS)]
        self.slides = [self.slide(number, dice.rng.choice(shared)) for number in numbers]
        ids = (
            f'<p:sldLayoutId id="{2**31 + 1 + n}" r:id="{k}"/>' for n, k in enumerate(self.layouts)
        )
        master = master.replace("LAYOUTS", "".join(ids))
        self.add("master", "slideMaster", master, {"theme": "theme"} | self.of("slideLayout"))
        slides = "".join(f'<p:sldId id="{256 + n}" r:id="slide{n}"/>' for n in numbers)
        presentation = (
            f"<p:presentation {SPACES}><p:sldMasterIdLst>"
            f'<p:sldMasterId id="{2**31}" r:id="master"/>'
            f"</p:sldMasterIdLst><p:sldIdLst>{slides}</p:sldIdLst>"
            f'<p:sldSz cx="{emu(WIDTH)}" cy="{emu(HEIGHT)}"/><p:notesSz cx="6858000" cy="9144000"/>'
            f"<p:defaultTextStyle>{usual_levels()}</p:defaultTextStyle></p:presentation>"
        )
        links = {"master": "slideMaster", "theme": "theme", "tableStyles": "tableStyles"}
        self.add("presentation", "presentation.main", presentation, links | self.of("slide"))

    def of(self, kind: str) -> dict[str, str]:
        return {name: kind for name in self.types if self.types[name] == kind}

    def add(self, name: str, kind: str, xml: str, links: dict[str, str]) -> None:
        """Adds a part. `links` has the type of each part that it links to."""
        targets = [(to, links[to], f'Target="{to}.xml"') for to in links]
        targets += [(to, "image", f'Target="{to}"') for to in PICTURES if to in xml]
        targets.append(("link", "hyperlink", 'Target="https://example.com" TargetMode="External"'))
        self.types[name] = kind
        self.parts[f"ppt/{name}.xml"] = xml
        self.parts[f"ppt/_rels/{name}.xml.rels"] = relationships(targets)

    def table_styles(self) -> str:
        def part(name: str) -> str:
            self.dice.notes.append(name)
            text = f"<a:tcTxStyle>{self.dice.colour()}</a:tcTxStyle>"
            fill = f"<a:tcStyle><a:tcBdr/><a:fill>{self.dice.solid(0)}</a:fill></a:tcStyle>"
            return f"<a:{name}>{text}{fill}</a:{name}>"

        parts = "".join(map(part, ("wholeTbl", "band1H", "firstCol", "firstRow")))
        self.table_recipe = self.dice.recipe()
        style = f'<a:tblStyle styleId="{OWN_TABLE_STYLE}" styleName="Own">{parts}</a:tblStyle>'
        return f'<a:tblStyleLst {SPACES} def="{OWN_TABLE_STYLE}">{style}</a:tblStyleLst>'

    def prompts(self, part: str) -> str:
        """The placeholders of the master or a layout."""
        dice, shapes, is_master = self.dice, "", part == "master"
        for kind in ("title", "body"):
            dice.notes.append(kind)
            properties = ""
            if is_master or dice.chance(0.5, "placed"):
                box = HOME if is_master else dice.place()
                properties = f'<a:xfrm>{box.xml()}</a:xfrm><a:prstGeom prst="rect"/>'
            properties += dice.solid() if dice.chance(0.2, "fill") else ""
            style = f"<a:lstStyle>{dice.levels(0.3, 'list style')}</a:lstStyle>"
            body = f"<p:txBody><a:bodyPr/>{style}<a:p><a:r><a:t>Click</a:t></a:r></a:p></p:txBody>"
            inherited = self.legacies.get(("master", kind), "")
            body = without_stale_changes(body, inherited)
            self.legacies[part, kind] = inherited + body
            shapes += dice.placeholder(kind, properties, body)
        return shapes

    def master(self) -> str:
        dice = self.dice
        paper = '<p:bg><p:bgRef idx="1001"><a:schemeClr val="bg1"/></p:bgRef></p:bg>'
        background = self.legacies["master", "background"] = dice.background(0.3) or paper
        content = canvas(background, dice.panels(0.2, "panel") + self.prompts("master"))
        styles = ""
        for kind, share in (("title", 0.4), ("body", 0.4), ("other", 0)):
            levels = dice.levels(share, f"{kind}Style", USUAL_INK) or usual_levels()
            self.legacies["master", kind] = self.legacies.get(("master", kind), "") + levels
            styles += f"<p:{kind}Style>{levels}</p:{kind}Style>"
        return (
            f"<p:sldMaster {SPACES}>{content}{colour_map('p:clrMap', dice.chance(0.25, 'dark'))}"
            f"<p:sldLayoutIdLst>LAYOUTS</p:sldLayoutIdLst><p:txStyles>{styles}</p:txStyles>"
            "</p:sldMaster>"
        )

    def layout(self, shapes: str) -> str:
        dice, name = self.dice, f"layout{len(self.layouts)}"
        alone = ' showMasterSp="0"' if dice.chance(0.15, "without master") else ""
        background, panels = dice.background(0.2), dice.panels(0.2, "panel")
        background = without_stale_changes(background, self.legacies["master", "background"])
        content = canvas(background, panels + shapes + self.prompts(name))
        xml = f"<p:sldLayout {SPACES}{alone}>{content}</p:sldLayout>"
        self.add(name, "slideLayout", xml, {"master": "slideMaster"})
        self.layouts[name] = dice.recipe()
        return name

    def slide(self, number: int, layout: str) -> Slide:
        dice, marker = self.dice, f"@{number}@"
        kind = dice.pick(["shape"] * 9 + ["title", "body", "body"] * 2 + ["table"] * 4 + ["layout"])
        text, inherited = "", self.legacies.get((layout, kind), "")
        if kind == "shape":
            text = dice.grouped(dice.shape(dice.place(), dice.body(marker), 0.35), 0.2)
        elif kind == "table":
            text = dice.table(marker, TABLE_STYLES)
            if OWN_TABLE_STYLE in text:
                dice.notes.append(self.table_recipe)
                inherited = self.parts["ppt/tableStyles.xml"]
        elif kind == "layout":
            shape = dice.shape(dice.place(), dice.body(marker), 0.35)
            layout = self.layout(as_rendered(without_stale_changes(shape, "")))
        else:
            own = dice.transform(dice.place()) if dice.chance(0.3, "placed") else ""
            text = unturned(dice.placeholder(kind, own, dice.body(marker)))
        text = without_stale_changes(text, inherited)
        shapes = dice.panels(0.3, "BELOW") + as_rendered(text) + dice.panels(0.25, "ABOVE")
        if "<a:highlight>" in shapes + self.parts[f"ppt/{layout}.xml"]:
            self.highlighted.add(number)
        is_in_show = not dice.chance(0.02, "not in the show")
        flags = "" if is_in_show else ' show="0"'
        is_alone = dice.chance(0.15, "without layout")
        flags += ' showMasterSp="0"' if is_alone else ""
        background = dice.background(0.25)
        content = canvas(background, shapes)
        # LibreOffice does not apply a slide's map to what the slide inherits.
        if is_alone and background and kind == "shape" and dice.chance(0.8, "own colour map"):
            own_map = colour_map("a:overrideClrMapping", dice.chance(0.5, "dark"))
            if "<a:noFill/>" not in background:
                content += f"<p:clrMapOvr>{own_map}</p:clrMapOvr>"
        xml = f"<p:sld {SPACES}{flags}>{content}</p:sld>"
        self.add(f"slide{number}", "slide", xml, {layout: "slideLayout"})
        recipe = f"{dice.recipe()} LAYOUT {self.layouts[layout]} {self.recipe}"
        return Slide(number, recipe, is_in_show)

    def decoy(self, number: int) -> str:
        """Under a highlight, each letter of a decoy is as wide as the marker's in its place.

        A word that breaks between lines would else change its highlight, even if no letter shows.
        """
        if number not in self.highlighted:
            return decoy(number)
        return word(number).translate(str.maketrans("KX0123456789", "XK7456789023"))

    def save(self, path: Path, spell: Callable[[int], str]) -> None:
        """Writes the deck with these words in the markers' places."""
        types = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.'
        types += 'relationships+xml"/>'
        for extension in ("png", "jpeg"):
            types += f'<Default Extension="{extension}" ContentType="image/{extension}"/>'
        for name, kind in self.types.items():
            full = kind if kind == "theme" else f"presentationml.{kind}"
            content_type = f"application/vnd.openxmlformats-officedocument.{full}+xml"
            types += f'<Override PartName="/ppt/{name}.xml" ContentType="{content_type}"/>'
        main = [("main", "officeDocument", 'Target="ppt/presentation.xml"')]
        with zipfile.ZipFile(path, "w") as archive:
            space = f"{OFFICE}/package/2006/content-types"
            archive.writestr("[Content_Types].xml", f'<Types xmlns="{space}">{types}</Types>')
            archive.writestr("_rels/.rels", relationships(main))
            for name, xml in self.parts.items():
                archive.writestr(name, re.sub(r"@(\d+)@", lambda found: spell(int(found[1])), xml))
            for name in PICTURES:
                archive.writestr(f"ppt/{name}", picture(name))


def relationships(links: list[tuple[str, str, str]]) -> str:
    """Each link is an id, a type, and the attributes of its target."""
    lines = (f'<Relationship Id="{i}" Type="{RELATION}/{kind}" {to}/>' for i, kind, to in links)
    space = f"{OFFICE}/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(lines)}</Relationships>'
