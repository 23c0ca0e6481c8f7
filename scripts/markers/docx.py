"""Markers in Word documents, judged by LibreOffice.

Left out, since LibreOffice does not draw them as Word does:
- tracked changes, `webHidden`, and text boxes and pictures that are marked as hidden;
- a theme colour or a `w14:textFill` that disagrees with the plain colour, `w14:noFill`, and text
  that is half or wholly transparent;
- the shading of a whole table, and a colour beside the pattern `nil`;
- exact lines under 2 points, letters piled up by their spacing, and a left indent past the page;
- a style that moves text up or down by more than a page;
- what it takes no notice of: in a table that has a style, a character style's colour or size and
  a cell's shading of `nil`; in a text box, a style's colour if the document has a default one;
- a footnote whose first line is indented past the page, which it keeps on the page, and one with
  text raised or lowered by more than a page, which it sets on a page of a later section.
A box above the page is left out because LibreOffice never finishes laying it out.
"""

import random
from pathlib import Path

from .docx_saved import MISDRAWN_ONCE_SAVED
from .marker import Marker
from .writer import COLOURS, MARGIN, PAGE_HEIGHT, Dice, Parts, judge_sections, picture

OOXML = "http://schemas.openxmlformats.org"
WORD_2010 = "http://schemas.microsoft.com/office/word/2010"
RELATIONS = f"{OOXML}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATIONS}" '
    f'xmlns:wp="{OOXML}/drawingml/2006/wordprocessingDrawing" '
    f'xmlns:a="{OOXML}/drawingml/2006/main" xmlns:pic="{OOXML}/drawingml/2006/picture" '
    f'xmlns:mc="{OOXML}/markup-compatibility/2006" xmlns:w14="{WORD_2010}/wordml" '
    f'xmlns:wps="{WORD_2010}/wordprocessingShape" xmlns:v="urn:schemas-microsoft-com:vml"'
)
THEME = {"dk1": "000000", "lt1": "FFFFFF", "dk2": "1F3864", "lt2": "FDFDFD", "accent1": "FF0000"}
THEME_NAMES = {"000000": "text1", "FFFFFF": "background1", "1F3864": "text2", "FF0000": "accent1"}
SCHEME_NAMES = {"000000": "tx1", "FFFFFF": "bg1", "1F3864": "tx2", "FF0000": "accent1"}
HIGHLIGHTS = {"000000": "black", "FFFFFF": "white", "FFFF00": "yellow", "FF0000": "red"}
UNITS_IN_POINT = 12700
MISDRAWN = (
    (r"table\(styled\)", r"character style\([^)]*<w:(color|sz) "),
    (r"table\(styled\)", r'cell\([^)]*<w:shd w:val="nil"'),
    (r"defaults\(", r"in\(box\)", r"style\([^)]*<w:color "),
    (r"in\(footnote\)", r'w:(firstLine|hanging)="-?20000"'),
    (r"in\(footnote\)", r'<w:position w:val="-?3000"'),
)


def judge(rng: random.Random, count: int, folder: Path, saved_as: str = "docx") -> list[Marker]:
    misdrawn = (*MISDRAWN, *MISDRAWN_ONCE_SAVED.get(saved_as, ()))
    return judge_sections(
        rng, count, folder, "docx", lambda batch: Document().parts(batch), misdrawn, saved_as
    )


def paragraph(text: str) -> str:
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def shading(dice: Dice) -> str:
    pattern = dice.pick(*["clear"] * 6, "solid", "pct5", "pct50", "nil")
    fill = dice.colour() if dice.chance(0.9) and pattern != "nil" else "auto"
    return (
        f'<w:shd w:val="{pattern}" w:color="{dice.pick("auto", dice.colour())}" w:fill="{fill}"/>'
    )


def ink(dice: Dice) -> str:
    colour = dice.colour() if dice.chance(0.93) else "auto"
    is_themed = colour in THEME_NAMES and dice.chance(0.3)
    theme = f' w:themeColor="{THEME_NAMES[colour]}"' if is_themed else ""
    return f'<w:color w:val="{colour}"{theme}/>'


def run_format(dice: Dice, place: str, scale: float) -> str:
    clearness = '<w14:alpha w14:val="99000"/>'
    fill = f'<w14:solidFill><w14:srgbClr w14:val="00A000">{clearness}</w14:srgbClr></w14:solidFill>'
    far = 3000 if place == "run" else 4
    highlight = HIGHLIGHTS.get(dice.colour(), "none")
    options = [
        (0.1, dice.pick("<w:b/>", "<w:i/>", "<w:strike/>", "<w:caps/>", "<w:smallCaps/>")),
        (0.08, dice.pick("<w:vanish/>", "<w:vanish/>", '<w:vanish w:val="0"/>')),
        (0.03, "<w:specVanish/>"),
        (0.03, dice.pick("<w:outline/>", "<w:shadow/>", "<w:emboss/>", "<w:imprint/>")),
        (0.55, ink(dice)),
        (0.03, f'<w:spacing w:val="{dice.pick(-20, 40)}"/>'),
        (0.04, f'<w:w w:val="{dice.pick(1, 5, 50, 150)}"/>'),
        (0.03, f'<w:position w:val="{dice.pick(-6, 8, -far, far)}"/>'),
        (0.1, f'<w:sz w:val="{dice.pick(1, 2, 12, 16, 28)}"/>'),
        (0.08 if place == "run" else 0, f'<w:highlight w:val="{highlight}"/>'),
        (0.12, shading(dice)),
        (0.04, f'<w:vertAlign w:val="{dice.pick("superscript", "subscript")}"/>'),
        (0.02 if place == "run" else 0, f"<w14:textFill>{fill}</w14:textFill>"),
    ]
    return f"<w:rPr>{dice.some(place, options, scale)}</w:rPr>"


def paragraph_format(dice: Dice, place: str, scale: float) -> str:
    height, rule = dice.pick((1, "auto"), (300, "auto"), (20, "atLeast"), (200, "exact"))
    line = f'w:line="{height}" w:lineRule="{rule}"'
    side = dice.pick("left", "left", "right", "firstLine", "hanging")
    indent = dice.pick(-20000, -300, 400, 400 if side == "left" else 20000)
    options = [
        (0.2, shading(dice)),
        (0.06, f"<w:spacing {line}/>"),
        (0.08, f'<w:ind w:{side}="{indent}"/>'),
        (0.1, f'<w:jc w:val="{dice.pick("center", "right", "both")}"/>'),
    ]
    return dice.some(place, options, scale)


def shape_fill(dice: Dice) -> str:
    colour = dice.colour()
    alpha = dice.pick("", "", "", "", '<a:alpha val="0"/>', '<a:alpha val="50000"/>')
    paint = f'<a:srgbClr val="{colour}">{alpha}</a:srgbClr>'
    if colour in SCHEME_NAMES and dice.chance(0.3):
        paint = f'<a:schemeClr val="{SCHEME_NAMES[colour]}">{alpha}</a:schemeClr>'
    fill = f"<a:solidFill>{paint}</a:solidFill>" if dice.chance(0.75) else "<a:noFill/>"
    return dice.note("fill", fill)


def outline(width: float, height: float) -> str:
    return (
        f'<a:xfrm><a:off x="0" y="0"/><a:ext {extent(width, height)}/></a:xfrm>'
        '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>'
    )


def extent(width: float, height: float) -> str:
    return f'cx="{int(width * UNITS_IN_POINT)}" cy="{int(height * UNITS_IN_POINT)}"'


def shape(dice: Dice, size: tuple[float, float], content: str = "") -> str:
    box = f"<wps:txbx><w:txbxContent>{content}</w:txbxContent></wps:txbx>" if content else ""
    grows = dice.some("box", [(0.2 if content else 0, "<a:spAutoFit/>")])
    return (
        f'<a:graphicData uri="{WORD_2010}/wordprocessingShape"><wps:wsp><wps:cNvSpPr/><wps:spPr>'
        f"{outline(*size)}{shape_fill(dice)}<a:ln><a:noFill/></a:ln></wps:spPr>{box}"
        f"<wps:bodyPr>{grows}</wps:bodyPr></wps:wsp></a:graphicData>"
    )


def photo(dice: Dice, size: tuple[float, float]) -> str:
    return (
        f'<a:graphicData uri="{OOXML}/drawingml/2006/picture"><pic:pic><pic:nvPicPr>'
        '<pic:cNvPr id="0" name="p"/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill>'
        f'<a:blip r:embed="image{dice.note("picture", dice.colour())}"/>'
        f"<a:stretch><a:fillRect/></a:stretch></pic:blipFill><pic:spPr>{outline(*size)}</pic:spPr>"
        "</pic:pic></a:graphicData>"
    )


class Document:
    """Gathers the styles and the parts that the sections need."""

    def __init__(self) -> None:
        self.styles: list[str] = []
        self.footnotes: list[str] = []
        self.margins: dict[str, str] = {}
        self.drawings = 0

    def style(self, kind: str, content: str, parent: str = "") -> str:
        name = f"s{len(self.styles)}"
        base = f'<w:basedOn w:val="{parent}"/>' if parent else ""
        self.styles.append(
            f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/>'
            f"{base}{content}</w:style>"
        )
        return name

    def run(self, dice: Dice) -> str:
        look, name = run_format(dice, "run", 1), ""
        for place in ("base character style", "character style")[dice.pick(0, 1, 2, 2, 2, 2) :]:
            if dice.allows(place, ""):
                name = self.style("character", run_format(dice, place, 0.6), name)
        if name:
            look = look.replace("<w:rPr>", f'<w:rPr><w:rStyle w:val="{name}"/>')
        run = f"<w:r>{look}<w:t>{dice.word}</w:t></w:r>"
        begin, separate, end = (
            f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'
            for kind in ("begin", "separate", "end")
        )
        code = '<w:r><w:instrText xml:space="preserve"> HYPERLINK \\l "{}" </w:instrText></w:r>'
        wrappers = {
            "control": f"<w:sdt><w:sdtPr/><w:sdtContent>{run}</w:sdtContent></w:sdt>",
            "smart tag": f'<w:smartTag w:element="a">{run}</w:smartTag>',
            "field result": begin + code.format("a") + separate + run + end,
            "field code": begin + code.format(dice.word) + separate + end,
        }
        return wrappers[dice.note("in", dice.pick(*wrappers))] if dice.chance(0.1) else run

    def paragraph(self, dice: Dice, drawing: str = "", frame: str = "") -> str:
        name = ""
        for place in ("base paragraph style", "paragraph style")[dice.pick(0, 1, 2, 2, 2, 2) :]:
            if dice.allows(place, ""):
                own = f"<w:pPr>{paragraph_format(dice, place, 0.7)}</w:pPr>"
                name = self.style("paragraph", own + run_format(dice, place, 0.6), name)
        style = f'<w:pStyle w:val="{name}"/>' if name else ""
        own = style + frame + paragraph_format(dice, "paragraph", 1)
        lead = dice.some("after", [(0.2, '<w:r><w:t xml:space="preserve">Sum </w:t></w:r>')])
        return f"<w:p><w:pPr>{own}</w:pPr>{drawing}{lead}{self.run(dice)}</w:p>"

    def table(self, dice: Dice) -> str:
        style = ""
        if dice.chance(0.5):
            dice.note("table", "styled")
            regions = ["firstRow", "lastRow", "firstCol", "band1Horz", "band2Horz"]
            content = run_format(dice, "table style", 0.5)
            content += f"<w:tcPr>{dice.some('table style', [(0.3, shading(dice))])}</w:tcPr>"
            for region in dice.rng.sample(regions, 2):
                content += (
                    f'<w:tblStylePr w:type="{region}">'
                    f"<w:rPr>{dice.some(region, [(0.5, ink(dice))])}</w:rPr>"
                    f"<w:tcPr>{dice.some(region, [(0.7, shading(dice))])}</w:tcPr></w:tblStylePr>"
                )
            style = f'<w:tblStyle w:val="{self.style("table", content)}"/>'
        look = dice.note("look", dice.pick("04A0", "0420", "0600", "01E0"))
        own = dice.some("table", [(0.05, '<w:tblInd w:w="-20000" w:type="dxa"/>')])
        row, column = dice.note("at", (dice.pick(0, 1, 2), dice.pick(0, 1)))
        height = f'w:val="{dice.pick(1, 20, 280, 600)}" w:hRule="{dice.pick("exact", "atLeast")}"'
        row_format = dice.some("row", [(0.3, f"<w:trHeight {height}/>")])
        cell_format = dice.some("cell", [(0.08 if row else 0, "<w:vMerge/>"), (0.4, shading(dice))])
        cell = '<w:tc><w:tcPr><w:tcW w:w="1700" w:type="dxa"/>{}</w:tcPr>{}</w:tc>'.format
        cells = [[cell("", paragraph("x")) for _ in range(2)] for _ in range(3)]
        cells[row][column] = cell(cell_format, self.lines(dice) + self.paragraph(dice))
        if "vMerge" in cell_format:
            cells[row - 1][column] = cell('<w:vMerge w:val="restart"/>', paragraph("x"))
        rows = "".join(
            f"<w:tr><w:trPr>{row_format if index == row else ''}</w:trPr>{''.join(each)}</w:tr>"
            for index, each in enumerate(cells)
        )
        columns = '<w:gridCol w:w="1700"/>' * 2
        return (
            f'<w:tbl><w:tblPr>{style}<w:tblW w:w="3400" w:type="dxa"/>{own}'
            f'<w:tblLook w:val="{look}"/></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{rows}</w:tbl>'
        )

    def lines(self, dice: Dice) -> str:
        return paragraph("x") * dice.note("lines before", dice.pick(0, 0, 0, 1, 3))

    def drawing(self, dice: Dice, size: tuple[float, float], graphic: str, at: str) -> str:
        """`at` is the position and the wrapping, or empty for a drawing in the line."""
        self.drawings += 1
        hidden = dice.some(
            "drawing",
            [(0.1 if "<wps:txbx>" not in graphic and "<wps:" in graphic else 0, 'hidden="1"')],
        )
        place, _, wrap = at.partition("|")
        content = (
            f"{place}<wp:extent {extent(*dice.note('size', size))}/>{wrap}"
            f'<wp:docPr id="{self.drawings}" name="d{self.drawings}" {hidden}/>'
            f"<a:graphic>{graphic}</a:graphic>"
        )
        placed = f"<wp:inline>{content}</wp:inline>"
        if at:
            order = f'behindDoc="{dice.pick(0, 1)}" relativeHeight="{dice.rng.randrange(2, 9999)}"'
            placed = (
                f'<wp:anchor simplePos="0" {dice.note("order", order)} locked="0" layoutInCell="1" '
                f'allowOverlap="1"><wp:simplePos x="0" y="0"/>{content}</wp:anchor>'
            )
        return (
            '<w:r><mc:AlternateContent><mc:Choice Requires="wps">'
            f"<w:drawing>{placed}</w:drawing></mc:Choice></mc:AlternateContent></w:r>"
        )

    def position(self, dice: Dice, x: float, y: float) -> str:
        across, down = dice.pick("page", "column", "margin"), dice.pick("page", "paragraph")
        wrap = dice.pick(*["<wp:wrapNone/>"] * 5, '<wp:wrapSquare wrapText="bothSides"/>')
        dice.note("position", f"{across} {x}, {down} {y}, {wrap}")
        offset = "<wp:posOffset>{:.0f}</wp:posOffset>".format
        return (
            f'<wp:positionH relativeFrom="{across}">{offset(x * UNITS_IN_POINT)}</wp:positionH>'
            f'<wp:positionV relativeFrom="{down}">{offset(y * UNITS_IN_POINT)}</wp:positionV>'
            f"|{wrap}"
        )

    def neighbour(self, dice: Dice) -> str:
        """A shape or a picture that lies over the text, under it or somewhere else."""
        x, y, size = dice.pick(
            (-10, -10, (320, 170)), (-10, -10, (320, 170)), (0, 150, (150, 20)), (190, 0, (12, 12))
        )
        graphic = photo(dice, size) if dice.chance(0.2) else shape(dice, size)
        return self.drawing(dice, size, graphic, self.position(dice, x, y))

    def text_box(self, dice: Dice) -> str:
        size = dice.pick(*[(150.0, 80.0)] * 5, (150, 24), (150, 1), (1, 1))
        x, y = dice.pick(*[(20, 20)] * 6, (-900, 20), (900, 20), (20, 900))
        content = self.lines(dice) + self.paragraph(dice)
        if dice.chance(0.7):
            at = self.position(dice, x, y) if dice.chance(0.8) else ""
            return self.drawing(dice, size, shape(dice, size, content), at)
        look = f"position:absolute;margin-left:{x}pt;margin-top:{y}pt;z-index:10000;"
        look += f"width:{size[0]}pt;height:{size[1]}pt"
        fill = dice.pick("", 'filled="f"', f'fillcolor="#{dice.colour()}"')
        attributes = dice.note("VML", f'style="{look}" {fill}')
        return (
            f'<w:r><w:pict><v:rect {attributes} stroked="f"><v:textbox>'
            f"<w:txbxContent>{content}</w:txbxContent></v:textbox></v:rect></w:pict></w:r>"
        )

    def margin(self, kind: str, pages: str, content: str) -> str:
        name, root = f"{kind}{len(self.margins)}", "w:hdr" if kind == "header" else "w:ftr"
        self.margins[name] = f"<{root} {NAMESPACES}>{content}</{root}>"
        return f'<w:{kind}Reference w:type="{pages}" r:id="{name}"/>'

    def section(self, dice: Dice) -> tuple[str, str]:
        """Its blocks, and its properties."""
        kinds = ["body"] * 9 + ["table"] * 5 + ["box"] * 4 + ["frame", "footnote", "margin"]
        kind = dice.well_drawn(lambda dice: dice.note("in", dice.pick(*kinds)))
        has_neighbour = kind in ("body", "table", "box") and dice.chance(0.3)
        neighbour = dice.well_drawn(self.neighbour) if has_neighbour else ""
        dice.note("then", "text" if has_neighbour else "")
        margins = {(side, "default"): "<w:p/>" for side in ("header", "footer")}
        title_page = ""
        if kind == "body" and dice.chance(0.5):
            blocks = self.lines(dice) + self.paragraph(dice, neighbour)
        else:
            blocks = f"<w:p>{neighbour}</w:p>"
            if kind == "body":
                blocks += self.lines(dice) + self.paragraph(dice)
            elif kind == "table":
                blocks += self.table(dice)
            elif kind == "box":
                blocks += f"<w:p>{dice.well_drawn(self.text_box)}</w:p>"
            elif kind == "frame":
                frame = (
                    f'<w:framePr w:w="2400" w:h="{dice.pick(20, 600)}" '
                    f'w:hRule="{dice.pick("exact", "atLeast")}" w:hAnchor="page" w:vAnchor="page" '
                    f'w:x="{dice.pick(600, 600, 30000)}" w:y="1200"/>'
                )
                blocks += self.paragraph(dice, frame=dice.note("frame", frame))
            elif kind == "footnote":
                number = len(self.footnotes) + 2
                self.footnotes.append(
                    f'<w:footnote w:id="{number}">{self.paragraph(dice)}</w:footnote>'
                )
                blocks += f'<w:p><w:r><w:footnoteReference w:id="{number}"/></w:r></w:p>'
                # A long note runs on to the next page, which has to be of this section too.
                blocks += '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
            else:
                side, pages = dice.pick("header", "footer"), dice.pick("default", "first", "even")
                margins |= {(each, "first"): "<w:p/>" for each in ("header", "footer")}
                margins[dice.note("margin", (side, pages))] = self.paragraph(dice)
                title_page = dice.some("section", [(0.5, "<w:titlePg/>")])
        references = "".join(self.margin(*key, content) for key, content in margins.items())
        sides = " ".join(f'w:{side}="{MARGIN * 20}"' for side in ("top", "right", "bottom", "left"))
        return blocks, (
            f'<w:sectPr>{references}<w:pgSz w:w="{dice.page_width * 20:.0f}" '
            f'w:h="{PAGE_HEIGHT * 20}"/><w:pgMar {sides} w:header="200" w:footer="200"/>'
            f"{title_page}</w:sectPr>"
        )

    def parts(self, batch: list[Dice]) -> Parts:
        shared = Dice(batch[0].rng, 0)
        paper = shared.some("paper", [(0.25, f'<w:background w:color="{shared.colour()}"/>')])
        defaults = shared.some("defaults", [(0.25, ink(shared))])
        # Without it, a section that shows nothing gives its page to the next.
        body, filler = "", "<w:r><w:t>x</w:t></w:r>"
        for dice in batch:
            dice.recipe += shared.recipe
            blocks, properties = self.section(dice)
            is_last = dice is batch[-1]
            body += blocks + (
                f"<w:p/>{properties}"
                if is_last
                else f"<w:p><w:pPr>{properties}</w:pPr>{filler}</w:p>"
            )
        styles = (
            '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>'
            f'{defaults}<w:sz w:val="22"/></w:rPr></w:rPrDefault></w:docDefaults>'
            '<w:style w:type="paragraph" w:default="1" w:styleId="Normal">'
            f'<w:name w:val="Normal"/></w:style>{"".join(self.styles)}'
        )
        settings = (
            '<w:displayBackgroundShape/><w:compat><w:compatSetting w:name="compatibilityMode" '
            'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>'
        )
        separators = "".join(
            f'<w:footnote w:type="{kind}" w:id="{number}"><w:p/></w:footnote>'
            for number, kind in enumerate(("separator", "continuationSeparator"))
        )
        scheme = "".join(f'<a:{k}><a:srgbClr val="{v}"/></a:{k}>' for k, v in THEME.items())
        inner = {
            "styles": f"<w:styles {NAMESPACES}>{styles}</w:styles>",
            "settings": f"<w:settings {NAMESPACES}>{settings}</w:settings>",
            "footnotes": (
                f"<w:footnotes {NAMESPACES}>{separators}{''.join(self.footnotes)}</w:footnotes>"
            ),
            "theme": (
                f'<a:theme {NAMESPACES}><a:themeElements><a:clrScheme name="a">{scheme}'
                "</a:clrScheme></a:themeElements></a:theme>"
            ),
            **self.margins,
        }
        return package(
            f"<w:document {NAMESPACES}>{paper}<w:body>{body}</w:body></w:document>", inner
        )


def package(main: str, inner: dict[str, str]) -> Parts:
    """An inner part's name is its id, and without its number its type."""
    link = f'<Relationship Id="{{}}" Type="{RELATIONS}/{{}}" Target="{{}}"/>'.format
    links = f'<Relationships xmlns="{OOXML}/package/2006/relationships">{{}}</Relationships>'.format
    pictures = {f"image{colour}": picture(colour) for colour in COLOURS}
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{OOXML}/package/2006/content-types">'
            '<Default Extension="xml" ContentType="application/xml"/>'
            '<Default Extension="png" ContentType="image/png"/><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Override PartName="/word/document.xml" ContentType="application/'
            'vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>'
        ),
        "_rels/.rels": links(link("main", "officeDocument", "word/document.xml")),
        "word/document.xml": main,
        "word/_rels/document.xml.rels": links(
            "".join(link(name, name.rstrip("0123456789"), f"{name}.xml") for name in inner)
            + "".join(link(name, "image", f"{name}.png") for name in pictures)
        ),
        **{f"word/{name}.xml": part for name, part in inner.items()},
        **{f"word/{name}.png": part for name, part in pictures.items()},
    }
