"""Random styles for a page's marker: some hide it, some undo that, and some only look so."""

import random
from collections.abc import Callable
from xml.sax.saxutils import escape

from .xlsx_package import COLOURS, MARKER, PICTURES, Look, Page, Workbook, elements

# Changes a page, and says how.
Style = Callable[[random.Random, Workbook, Page], str]
UNITS_IN_POINT = 12_700
TINY_SIZES = ("1", "1.5")


def draw(rng: random.Random, book: Workbook, saved_as: str) -> Page:
    page = Page(is_number=rng.random() < 0.25, is_shared=rng.random() < 0.5)
    if page.is_number:
        page.look.code = MARKER
        page.recipe.append("number")
    for style in dict.fromkeys(rng.choices(STYLES, k=rng.randint(1, 4))):
        page.recipe.append(f"{style.__name__} {style(rng, book, page)}".replace('"', "'"))
    own_row = page.rows.get(3, "")
    if saved_as == "xls" and "textRotation" in page.look.alignment and "ht=" not in own_row:
        page.rows[3] = f'{own_row} ht="15" customHeight="1"'
    return draw(rng, book, saved_as) if is_misdrawn(page, saved_as) else page


def is_misdrawn(page: Page, saved_as: str) -> bool:
    """Whether LibreOffice draws a page against its format's standard."""
    is_drawn_apart = "vertAlign" in page.look.font or "textRotation" in page.look.alignment
    is_formatted = page.look.code not in ("General", MARKER) or "numFmt" in " ".join(page.recipe)
    if is_drawn_apart and (is_formatted or page.merge):
        return True
    if saved_as != "xls" or not page.rules:
        return False
    is_tiny = page.look.font.get("sz") in [f'val="{size}"' for size in TINY_SIZES]
    keeps_ink = "color" in page.look.font and any("<font>" not in own for own in page.overlays)
    return is_tiny or keeps_ink or "notContainsText" in "".join(page.rules)


def colour(rng: random.Random, book: Workbook) -> str:
    """The attributes of a colour. Most are white or black, so that ink and fill often agree."""
    wanted = rng.choices(COLOURS, weights=(8, 4, 1, 1, 1, 1))[0]
    # A spreadsheet counts the theme's first four colours in swapped pairs.
    slots = [n ^ 1 if n < 4 else n for n, own in enumerate(book.scheme) if own == wanted]
    indexes = [index for index, own in enumerate(book.palette) if own == wanted]
    forms = [f'rgb="{rng.choice(("FF", "00"))}{wanted}"']
    forms += [f'theme="{rng.choice(slots)}"'] if slots else []
    forms += [f'indexed="{rng.choice(indexes)}"'] if indexes else []
    odd = [
        f'theme="{rng.randrange(10)}" tint="{rng.choice((1, -1, 0.999, 0.5, -0.35))}"',
        f'rgb="FF{rng.choice(("FEFEFE", "FAFAFA", "010101", "DDDDDD"))}"',
        f'indexed="{rng.randrange(8, 66)}"',
        'auto="1"',
    ]
    return rng.choice(odd if rng.random() < 0.2 else forms)


def paint(rng: random.Random, book: Workbook) -> str:
    first, second = colour(rng, book), colour(rng, book)
    pattern = rng.choices(("solid", "none", "lightGray", "darkUp", ""), (10, 1, 1, 1, 1))[0]
    if pattern:
        colours = f"<fgColor {first}/><bgColor {second}/>"
        return f'<patternFill patternType="{pattern}">{colours}</patternFill>'
    stops = (f'<stop position="{n}"><color {own}/></stop>' for n, own in enumerate((first, second)))
    return f"<gradientFill>{''.join(stops)}</gradientFill>"


def ink(rng: random.Random, book: Workbook, page: Page) -> str:
    page.look.font["color"] = colour(rng, book)
    return page.look.font["color"]


def fill(rng: random.Random, book: Workbook, page: Page) -> str:
    page.look.fill = paint(rng, book)
    return page.look.fill


def font(rng: random.Random, book: Workbook, page: Page) -> str:
    sizes = [("sz", size) for size in (*TINY_SIZES, "6", "8", "14")]
    name, value = rng.choice([*sizes, ("b", "1"), ("strike", "1"), ("vertAlign", "subscript")])
    page.look.font[name] = f'val="{value}"'
    return f"{name} {value}"


def runs(rng: random.Random, book: Workbook, page: Page) -> str:
    def run(text: str) -> str:
        size = rng.choice((1, 11, 11, 11))
        own = {"sz": f'val="{size}"', "color": colour(rng, book), "rFont": 'val="Arial"'}
        return f"<r><rPr>{elements(own)}</rPr><t>{text}</t></r>"

    guide = f'<t>a</t><rPh sb="0" eb="1"><t>{MARKER}</t></rPh>'
    plain = f"<r><t>{MARKER}</t></r>"
    forms = [run(MARKER), run("a") + run(MARKER), run(MARKER) + run("a"), plain + run("a"), guide]
    page.text = rng.choice(forms)
    return page.text


def number_format(rng: random.Random, book: Workbook, page: Page) -> str:
    tag = rng.choice(("[White]", "[White]", "[Black]", "[Red]", "[Blue]", ""))
    of_numbers = (
        "#",
        "#;0",
        '"none";#',
        ";#",
        '"none"',
        '[<0]"less";#',
        "[>=0]#;0",
        '[>0]"";#',
        "_(* #_)",
    )
    of_text = ("@", "0;0;0;@", '0;0;0;"none"', "0;0;0;", ";;", '"a "@', "_(@_)")
    code = rng.choice((*(of_numbers if page.is_number else of_text), ";;;"))
    sections = (tag + part if "#" in part or "@" in part else part for part in code.split(";"))
    page.look.code = ";".join(sections).replace("#", MARKER)
    return page.look.code


def alignment(rng: random.Random, book: Workbook, page: Page) -> str:
    choices = [
        {"horizontal": rng.choice(("left", "center", "right", "fill", "justify"))},
        {"vertical": rng.choice(("top", "center"))},
        {"wrapText": "1"},
        {"shrinkToFit": "1"},
        {"horizontal": "left", "indent": rng.choice(("1", "3", "20"))},
        {"textRotation": rng.choice(("45", "90"))},
    ]
    for choice in rng.sample(choices, rng.randint(1, 2)):
        page.look.alignment |= choice
    return str(page.look.alignment)


def row(rng: random.Random, book: Workbook, page: Page) -> str:
    heights = [f'ht="{height}" customHeight="1"' for height in (0.75, 1.5, 9, 30)]
    styled = f's="{book.style(Look(fill=paint(rng, book)))}" customFormat="1"'
    others = ['hidden="1"', 'hidden="true"', 'hidden="0"', 'outlineLevel="1"', styled]
    number = rng.choice((2, 3, 3, 3, 3))
    page.rows[number] = rng.choice(heights + others)
    return f"{number} {page.rows[number]}"


def column(rng: random.Random, book: Workbook, page: Page) -> str:
    widths = [f'width="{width}" customWidth="1"' for width in (0.1, 0.3, 4, 25)]
    styled = f'width="18" style="{book.style(Look(fill=paint(rng, book)))}"'
    others = ['width="18" hidden="1"', 'width="18" hidden="false"', styled]
    number = rng.choice((3, 3, 3, 3, 4))
    page.columns[number] = rng.choice(widths + others)
    return f"{number} {page.columns[number]}"


def defaults(rng: random.Random, book: Workbook, page: Page) -> str:
    page.defaults = rng.choice(
        (
            'defaultRowHeight="20" customHeight="1"',
            'defaultRowHeight="15" zeroHeight="1"',
            'defaultRowHeight="15" defaultColWidth="0.1"',
        )
    )
    if "ColWidth" in page.defaults and rng.random() < 0.5:
        page.columns.pop(3)
    return f"{page.defaults} {page.columns}"


def neighbours(rng: random.Random, book: Workbook, page: Page) -> str:
    said = []
    for letter in rng.choice(("B", "D", "BD", "BD")):
        own = paint(rng, book) if rng.random() < 0.3 else "<patternFill/>"
        value = rng.choice(("", "<v>7</v>", "<v>7</v>"))
        page.neighbours[letter] = (
            f'<c r="{letter}{{3}}" s="{book.style(Look(fill=own))}">{value}</c>'
        )
        said.append(f"{letter} {own} {value}")
    return " ".join(said)


def merge(rng: random.Random, book: Workbook, page: Page) -> str:
    page.merge = rng.choice(
        ("C{3}:D{3}", "C{3}:C{4}", "C{3}:E{5}", "B{3}:C{3}", "C{2}:C{3}", "B{2}:D{4}", "D{3}:E{3}")
    )
    return page.merge


def filtered(rng: random.Random, book: Workbook, page: Page) -> str:
    page.is_filtered = True
    page.rows[3] = rng.choice(('hidden="1"', 'hidden="1" outlineLevel="1"'))
    return page.rows[3]


def state(rng: random.Random, book: Workbook, page: Page) -> str:
    page.state = rng.choice(("hidden", "veryHidden", "visible"))
    return page.state


def rules(rng: random.Random, book: Workbook, page: Page) -> str:
    """Conditional formats whose tests give the same for a marker and its decoy."""
    expressions = ("TRUE", "0", "$A$1=1", "$A$1>1", "MOD(ROW(),2)=1", 'AND(A{5}="",NOT($A$1<0))')
    tests = [
        *(('type="expression"', formula) for formula in (*expressions, "SUM($A$1:$A$2)>0")),
        ('type="cellIs" operator="notEqual"', '"none"'),
        ('type="cellIs" operator="equal"', "-1"),
        ('type="notContainsBlanks"', "LEN(TRIM(C{3}))>0"),
        ('type="notContainsText" operator="notContains" text="Q"', 'ISERROR(SEARCH("Q",C{3}))'),
    ]
    said = []
    area = rng.choice(("C{3}", "C{3}:D{6}", "C{3}:C{6} F{3}", "C{4}:C{6}"))
    for priority in range(1, rng.randint(2, 3)):
        own_ink = f"<font><color {colour(rng, book)}/></font>"
        own_fill = f"<fill><patternFill><bgColor {colour(rng, book)}/></patternFill></fill>"
        blank = '<numFmt numFmtId="199" formatCode=";;;"/>'
        overlay = rng.choice((own_ink, own_ink, own_fill, own_ink + own_fill, blank))
        test, formula = rng.choice(tests)
        said.append(
            f'<cfRule {test} dxfId="{book.overlay(overlay)}" priority="{priority}" stopIfTrue="1">'
            f"<formula>{escape(formula)}</formula></cfRule>"
        )
        page.overlays.append(overlay)
        page.recipe.append(overlay)
    group = f'<conditionalFormatting sqref="{area}">{"".join(said)}</conditionalFormatting>'
    page.rules.append(group)
    return group


def anchored(rng: random.Random, shape: str, corners: tuple[int, int, int, int]) -> str:
    """A shape from the first corner's column and row to the second's, or else 200 by 60 points."""
    start, end = (
        f"<col>{across}</col><colOff>0</colOff><row>{{{down}}}</row><rowOff>0</rowOff>"
        for across, down in (corners[:2], corners[2:])
    )
    if rng.random() < 0.75:
        place = f"<from>{start}</from><to>{end}</to>"
        return f"<twoCellAnchor>{place}{shape}<clientData/></twoCellAnchor>"
    size = f'<ext cx="{200 * UNITS_IN_POINT}" cy="{60 * UNITS_IN_POINT}"/>'
    return f"<oneCellAnchor><from>{start}</from>{size}{shape}<clientData/></oneCellAnchor>"


def rectangle(filling: str, attributes: str = "", body: str = "") -> str:
    return (
        f'<sp><nvSpPr><cNvPr id="2" name="shape" {attributes}/><cNvSpPr/></nvSpPr>'
        f'<spPr><a:prstGeom prst="rect"/>{filling}</spPr>{body}</sp>'
    )


def cover(rng: random.Random, book: Workbook, page: Page) -> str:
    solid = '<a:solidFill><a:srgbClr val="FFFFFF">{}</a:srgbClr></a:solidFill>'
    shapes = {
        "solid": rectangle(solid.format("")),
        "translucent": rectangle(solid.format('<a:alpha val="40000"/>')),
        "unfilled": rectangle("<a:noFill/>"),
        "hidden": rectangle(solid.format(""), 'hidden="1"'),
    }
    for name in PICTURES:
        shapes[name] = (
            '<pic><nvPicPr><cNvPr id="3" name="picture"/><cNvPicPr/></nvPicPr>'
            f'<blipFill><a:blip r:embed="{name}"/><a:stretch><a:fillRect/></a:stretch></blipFill>'
            '<spPr><a:prstGeom prst="rect"/></spPr></pic>'
        )
    kind = rng.choice([*shapes, "solid", "solid", "opaque"])
    corners = rng.choice(((1, 1, 5, 5), (1, 1, 5, 5), (2, 2, 3, 3), (3, 1, 5, 5), (1, 3, 5, 5)))
    page.anchors.append(anchored(rng, shapes[kind], corners))
    return f"{kind} {corners} {page.anchors[-1][1:8]}"


def text_box(rng: random.Random, book: Workbook, page: Page) -> str:
    """Moves the marker from its cell into a shape that lies on that cell."""
    page.is_number, page.text = False, "<t></t>"
    own = rng.choice(("000000", "000000", "FFFFFF"))
    ink = f'<a:rPr sz="1000"><a:solidFill><a:srgbClr val="{own}"/></a:solidFill></a:rPr>'
    frame = f'<a:bodyPr vertOverflow="{rng.choice(("clip", "overflow"))}"/>'
    body = f"<txBody>{frame}<a:p><a:r>{ink}<a:t>{MARKER}</a:t></a:r></a:p></txBody>"
    filling = '<a:solidFill><a:srgbClr val="FFFFFF"/></a:solidFill>'
    attributes = rng.choice(("", "", 'hidden="1"'))
    page.anchors.append(anchored(rng, rectangle(filling, attributes, body), (2, 2, 5, 5)))
    if rng.random() < 0.3:
        page.rows |= dict.fromkeys((3, 4, 5), 'hidden="1"')
    return f"{own} {frame} {attributes} {page.anchors[-1][1:8]} {page.rows}"


STYLES: list[Style] = [
    *(ink, fill) * 4,
    *(font, runs, number_format, alignment, row, column, neighbours, rules, cover) * 2,
    *(defaults, merge, filtered, state, text_box),
]
