"""Markers in OpenDocument texts, judged by LibreOffice.

Left out, since a print does not show them as the screen does: tracked changes, comments, and
frames that are set not to be printed. These faults of LibreOffice 7.4 are left out too:
- it often prints nothing for text that is half transparent, and white for an opacity without a
  colour;
- it draws text in 12 points if its position shrinks a tiny font to less than a twip;
- it leaves a table under a shape in the foreground that text should go round.
"""

import random
from pathlib import Path

from .marker import Marker
from .writer import COLOURS, MARGIN, PAGE_HEIGHT, Dice, Parts, judge_sections, picture

ODF = "urn:oasis:names:tc:opendocument:xmlns"
NAMESPACES = (
    " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "style", "text", "table"))
    + f' xmlns:draw="{ODF}:drawing:1.0" xmlns:fo="{ODF}:xsl-fo-compatible:1.0"'
    f' xmlns:svg="{ODF}:svg-compatible:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
    ' xmlns:loext="urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0"'
    f' xmlns:script="{ODF}:script:1.0"'
    ' xmlns:ooow="http://openoffice.org/2004/writer" office:version="1.3"'
)
MEDIA_TYPE = "application/vnd.oasis.opendocument.text"
MISDRAWN = (
    (r'text-position="0% 1%"', r'font-size="(0.5pt|1pt|0.02cm|5%)"'),
    (r"in\(table\)", r'wrap="parallel" style:run-through="foreground"'),
)


def judge(rng: random.Random, count: int, folder: Path, saved_as: str = "odt") -> list[Marker]:
    return judge_sections(
        rng, count, folder, "odt", lambda batch: Document().parts(batch), MISDRAWN, saved_as
    )


def background(dice: Dice) -> str:
    colour = f"#{dice.colour()}" if dice.chance(0.9) else "transparent"
    return f'fo:background-color="{colour}"'


def text_format(dice: Dice, place: str, scale: float) -> str:
    harmless = ('fo:font-weight="bold"', 'fo:font-variant="small-caps"')
    relief = (
        'style:text-outline="true"',
        'fo:text-shadow="1pt 1pt"',
        'style:font-relief="embossed"',
    )
    size = dice.pick("0.5pt", "1pt", "0.02cm", "5%", "70%", "7pt", "14pt")
    opacity = f'loext:opacity="{dice.pick(0, 1, 1, 100)}%"' if dice.chance(0.1) else ""
    position = dice.pick("super 58%", "sub 58%", "0% 1%", "0% 100%", "30% 100%")
    options = [
        (0.1, dice.pick(*harmless, 'style:text-line-through-style="solid"')),
        (0.08, f'text:display="{dice.pick("none", "none", "true")}"'),
        (0.03, dice.pick(*relief)),
        (0.55, f'fo:color="#{dice.colour()}" {opacity}'),
        (0.04, f'style:use-window-font-color="{dice.pick("true", "false")}"'),
        (0.03, f'fo:letter-spacing="{dice.pick(-20, -1, 2)}pt"'),
        (0.04, f'style:text-scale="{dice.pick(1, 5, 50, 150)}%"'),
        (0.05, f'style:text-position="{position}"'),
        (0.1, f'fo:font-size="{size}"'),
        (0.15, background(dice)),
    ]
    return f"<style:text-properties {dice.some(place, options, scale)}/>"


def paragraph_format(dice: Dice, place: str, scale: float) -> str:
    side = dice.pick("margin-left", "margin-left", "margin-right", "text-indent")
    options = [
        (0.2, background(dice)),
        (0.06, f'fo:line-height="{dice.pick("0.05pt", "1pt", "10pt", "1%", "130%")}"'),
        (0.08, f'fo:{side}="{dice.pick(-1000, -15, 20, 1000)}pt"'),
        (0.1, f'fo:text-align="{dice.pick("center", "end", "justify")}"'),
    ]
    return f"<style:paragraph-properties {dice.some(place, options, scale)}/>"


def fill(dice: Dice) -> str:
    solid = f'draw:fill="solid" draw:fill-color="#{dice.colour()}"'
    return dice.pick(
        solid, solid, solid, f'{solid} draw:opacity="{dice.pick(0, 50)}%"', 'draw:fill="none"'
    )


class Document:
    """Gathers the styles that the sections need."""

    def __init__(self) -> None:
        self.named: list[str] = []
        self.automatic: list[str] = []
        self.layouts: list[str] = []
        self.masters: list[str] = []

    def style(self, family: str, content: str, parent: str = "", more: str = "") -> str:
        """Text and paragraph styles that others are based on have to be named ones."""
        name = f"s{len(self.named) + len(self.automatic)}"
        base = f'style:parent-style-name="{parent}"' if parent else ""
        self.automatic.append(
            f'<style:style style:name="{name}" style:family="{family}" {base} {more}>'
            f"{content}</style:style>"
        )
        return name

    def publish(self) -> None:
        """Makes the last style a named one."""
        self.named.append(self.automatic.pop())

    def span(self, dice: Dice) -> str:
        is_hidden = dice.pick(0, 1)
        condition = f'text:condition="ooow:{is_hidden}"'
        state = f'{condition} text:is-hidden="{"true" if is_hidden else "false"}"'
        word = dice.word
        fields = {
            f"hidden text {is_hidden}": (
                f'<text:hidden-text {state} text:string-value="{word}">{word}</text:hidden-text>'
            ),
            f"hidden paragraph {is_hidden}": f"{word}<text:hidden-paragraph {state}/>",
            f"conditional text {is_hidden}": (
                f'<text:conditional-text {condition} text:string-value-if-true="a" '
                f'text:string-value-if-false="{word}">{"a" if is_hidden else word}'
                "</text:conditional-text>"
            ),
            f"variable {is_hidden}": (
                f'<text:variable-set text:name="v{dice.number}" office:value-type="string" '
                f'text:display="{"none" if is_hidden else "value"}">{word}</text:variable-set>'
            ),
            "input": f"<text:text-input>{word}</text:text-input>",
            "title": f'<text:title text:fixed="true">{word}</text:title>',
            "script": f'<text:script script:language="JavaScript">{word}</text:script>',
        }
        text = fields[dice.note("in", dice.pick(*fields))] if dice.chance(0.12) else word
        name = ""
        if dice.chance(0.25):
            name = self.style("text", text_format(dice, "character style", 0.6))
            self.publish()
        name = self.style("text", text_format(dice, "span", 1), name)
        text = f'<text:span text:style-name="{name}">{text}</text:span>'
        if dice.chance(0.15):
            name = self.style("text", text_format(dice, "outer span", 0.6))
            text = f'<text:span text:style-name="{name}">{text}</text:span>'
        return text

    def paragraph(self, dice: Dice, drawing: str = "") -> str:
        name = ""
        if dice.chance(0.3):
            own = paragraph_format(dice, "paragraph style", 0.7)
            name = self.style("paragraph", own + text_format(dice, "paragraph style", 0.6))
            self.publish()
        own = paragraph_format(dice, "paragraph", 1) + text_format(dice, "paragraph", 0.2)
        name = self.style("paragraph", own, name)
        lead = dice.some("after", [(0.2, "Sum ")])
        return f'<text:p text:style-name="{name}">{drawing}{lead}{self.span(dice)}</text:p>'

    def lines(self, dice: Dice) -> str:
        return "<text:p>x</text:p>" * dice.note("lines before", dice.pick(0, 0, 0, 1, 3))

    def table(self, dice: Dice) -> str:
        def style(family: str, options: list[tuple[float, str]], always: str = "") -> str:
            content = f"<style:{family}-properties {always} {dice.some(family, options)}/>"
            return f'table:style-name="{self.style(family, content)}"'

        height = (
            f'style:{dice.pick("row-height", "min-row-height")}="{dice.pick(0.1, 1, 14, 30)}pt"'
        )
        table = style(
            "table",
            [(0.2, background(dice)), (0.05, 'table:display="false"')],
            'style:width="170pt" table:align="left"',
        )
        row = style("table-row", [(0.2, background(dice)), (0.3, height)])
        row += " " + dice.some("row", [(0.05, 'table:visibility="collapse"')])
        cell = style("table-cell", [(0.4, background(dice))])
        is_covered = dice.note("covered", dice.chance(0.08))
        tag = "table:covered-table-cell" if is_covered else "table:table-cell"
        return (
            f'<table:table {table}><table:table-column table:number-columns-repeated="2"/>'
            f"<table:table-row {row}>"
            f'<table:table-cell table:number-columns-spanned="{1 + is_covered}">'
            f"<text:p>x</text:p></table:table-cell><{tag} {cell}>{self.lines(dice)}"
            f"{self.paragraph(dice)}</{tag}></table:table-row></table:table>"
        )

    def placed(self, dice: Dice, x: float, y: float, look: str, parent: str = "") -> str:
        """The attributes that put a frame or a shape in its place."""
        across, down = dice.pick("page", "paragraph"), dice.pick("page", "paragraph")
        wrap, side = (
            dice.pick(*["run-through"] * 5, "parallel"),
            dice.pick("foreground", "background"),
        )
        layer = f'style:wrap="{wrap}" style:run-through="{side}"'
        if not dice.allows("graphic", layer):
            layer = layer.replace(wrap, "run-through")
        look += f' {layer} style:horizontal-rel="{across}" style:vertical-rel="{down}"'
        content = (
            f'<style:graphic-properties {dice.note("graphic", look)} draw:stroke="none" '
            'style:horizontal-pos="from-left" style:vertical-pos="from-top"/>'
        )
        at = f'svg:x="{x}pt" svg:y="{y}pt" text:anchor-type="{dice.pick("paragraph", "char")}"'
        return f'draw:style-name="{self.style("graphic", content, parent)}" {dice.note("at", at)}'

    def neighbour(self, dice: Dice) -> str:
        """A shape or a picture that lies over the text, under it or somewhere else."""
        x, y, width, height = dice.pick(
            (0, 0, 235, 170), (0, 0, 235, 170), (0, 150, 150, 20), (190, 0, 12, 12)
        )
        size = dice.note("size", f'svg:width="{width}pt" svg:height="{height}pt"')
        size += f' draw:z-index="{dice.number * 2}"'
        if dice.chance(0.8):
            return f"<draw:rect {self.placed(dice, x, y, fill(dice))} {size}/>"
        image = f'<draw:image xlink:href="Pictures/{dice.note("picture", dice.colour())}.png"/>'
        return f"<draw:frame {self.placed(dice, x, y, '', 'Frame')} {size}>{image}</draw:frame>"

    def text_box(self, dice: Dice) -> str:
        width, height = dice.pick(*[(150, 80)] * 5, (150, 20), (150, 1), (1, 1))
        x, y = dice.pick(*[(20, 20)] * 6, (-900, 20), (900, 20), (20, -900), (20, 900))
        size = dice.note("size", f'svg:width="{width}pt" svg:height="{height}pt"')
        size += f' draw:z-index="{dice.number * 2 + 1}"'
        content = self.lines(dice) + self.paragraph(dice)
        if dice.note("shape", dice.chance(0.25)):
            return f"<draw:rect {self.placed(dice, x, y, fill(dice))} {size}>{content}</draw:rect>"
        at = self.placed(dice, x, y, dice.pick("", background(dice), fill(dice)), "Frame")
        grows = dice.some("box", [(0.25, f'fo:min-height="{height}pt"')])
        box = f"<draw:text-box {grows}>{content}</draw:text-box>"
        return f"<draw:frame {at} {size}>{box}</draw:frame>"

    def margin(self, dice: Dice) -> str:
        """Its styles have to be in the part of the page's style."""
        before = len(self.automatic)
        content = self.paragraph(dice)
        self.layouts += self.automatic[before:]
        side, pages = dice.note("margin", (dice.pick("header", "footer"), dice.pick("", "-left")))
        if pages:
            off = 'style:display="false"'
            plain = f"<style:{side}><text:p/></style:{side}>"
            return f"{plain}<style:{side}-left {off}>{content}</style:{side}-left>"
        off = dice.some("margin", [(0.3, 'style:display="false"')])
        return f"<style:{side} {off}>{content}</style:{side}>"

    def section(self, dice: Dice) -> str:
        kinds = ["body"] * 8 + ["table"] * 4 + ["box"] * 4 + ["section"] * 2
        kind = dice.note("in", dice.pick(*kinds, "list", "footnote", "margin", "unused margin"))
        has_neighbour = kind in ("body", "table", "box") and dice.chance(0.3)
        neighbour = self.neighbour(dice) if has_neighbour else ""
        dice.note("then", "text" if has_neighbour else "")
        blocks, margin, master = "", "", f"m{dice.number}"
        if kind == "body" and dice.chance(0.5):
            blocks, neighbour = self.lines(dice) + self.paragraph(dice, neighbour), ""
        elif kind == "body":
            blocks = self.lines(dice) + self.paragraph(dice)
        elif kind == "table":
            blocks = self.table(dice)
        elif kind == "box":
            blocks = f"<text:p>{self.text_box(dice)}</text:p>"
        elif kind == "section":
            look = f"<style:section-properties {dice.some('section', [(0.4, background(dice))])}/>"
            conditional = f'text:display="condition" text:condition="ooow:{dice.pick(0, 1)}"'
            shows = dice.note("section", dice.pick("", "", 'text:display="none"', conditional))
            blocks = (
                f'<text:section text:style-name="{self.style("section", look)}" {shows} '
                f'text:name="{master}">{self.paragraph(dice)}</text:section>'
            )
        elif kind == "list":
            blocks = (
                f"<text:list><text:list-item>{self.paragraph(dice)}</text:list-item></text:list>"
            )
        elif kind == "footnote":
            blocks = (
                '<text:p><text:note text:note-class="footnote"><text:note-citation/>'
                f"<text:note-body>{self.paragraph(dice)}</text:note-body></text:note></text:p>"
            )
            # A long note runs on to the next page, which has to be of this section too.
            turn = self.style("paragraph", '<style:paragraph-properties fo:break-before="page"/>')
            blocks += f'<text:p text:style-name="{turn}"/>'
        elif kind == "margin":
            margin = self.margin(dice)
        else:
            self.master(dice, f"{master}-unused", self.margin(dice))
        self.master(dice, master, margin)
        number = '<style:paragraph-properties style:page-number="1"/>'
        first = self.style("paragraph", number, more=f'style:master-page-name="{master}"')
        return f'<text:p text:style-name="{first}">{neighbour}</text:p>{blocks}<text:p/>'

    def master(self, dice: Dice, name: str, margin: str) -> None:
        self.layouts.append(
            f'<style:page-layout style:name="{name}"><style:page-layout-properties '
            f'fo:page-width="{dice.page_width}pt" fo:page-height="{PAGE_HEIGHT}pt" '
            f'fo:margin="{MARGIN}pt" {dice.some("paper", [(0.15, background(dice))])}/>'
            "</style:page-layout>"
        )
        self.masters.append(
            f'<style:master-page style:name="{name}" style:page-layout-name="{name}">'
            f"{margin}</style:master-page>"
        )

    def parts(self, batch: list[Dice]) -> Parts:
        shared = Dice(batch[0].rng, 0)
        automatic = 'style:use-window-font-color="true"'
        ink = shared.note(
            "defaults", shared.pick(automatic, automatic, "", f'fo:color="#{shared.colour()}"')
        )
        for dice in batch:
            dice.recipe += shared.recipe
        body = "".join(self.section(dice) for dice in batch)
        defaults = (
            '<style:default-style style:family="paragraph"><style:text-properties '
            f'fo:font-family="Arial" fo:font-size="11pt" {ink}/></style:default-style>'
            '<style:style style:name="Frame" style:family="graphic"/>'
        )
        pictures = {f"Pictures/{colour}.png": picture(colour) for colour in COLOURS}
        types = {"/": MEDIA_TYPE, "content.xml": "text/xml", "styles.xml": "text/xml"}
        entries = "".join(
            f'<m:file-entry m:full-path="{name}" m:media-type="{kind}"/>'
            for name, kind in (types | dict.fromkeys(pictures, "image/png")).items()
        )
        return {
            "mimetype": MEDIA_TYPE,
            "META-INF/manifest.xml": (
                f'<m:manifest xmlns:m="{ODF}:manifest:1.0" m:version="1.3">{entries}</m:manifest>'
            ),
            "content.xml": (
                f"<office:document-content {NAMESPACES}><office:automatic-styles>"
                f"{''.join(self.automatic)}</office:automatic-styles><office:body>"
                f"<office:text>{body}</office:text></office:body></office:document-content>"
            ),
            "styles.xml": (
                f"<office:document-styles {NAMESPACES}><office:styles>{defaults}"
                f"{''.join(self.named)}</office:styles><office:automatic-styles>"
                f"{''.join(self.layouts)}</office:automatic-styles><office:master-styles>"
                f"{''.join(self.masters)}</office:master-styles></office:document-styles>"
            ),
            **pictures,
        }
