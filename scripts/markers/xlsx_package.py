"""The parts of a workbook whose printed pages each have a marker in their own cell C3."""

import io
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

from PIL import Image

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SPACES = f'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{OFFICE}"'
SLOTS = ("dk1", "lt1", "dk2", "lt2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
COLOURS = ("FFFFFF", "000000", "FF0000", "0000FF", "FFFF00", "C0C0C0")
# Each picture's opacity, of 255.
PICTURES = {"opaque": 255, "veil": 90, "clear": 0}
# What stands for the marker in a sheet's XML.
MARKER = "{marker}"
# The last row of a page is tall, so that no shape reaches the next page.
ROWS_IN_PAGE = 6
FILTERED_AREA = "$C$2:$C$4"
FILTER = (
    f'<autoFilter ref="{FILTERED_AREA.replace("$", "")}"><filterColumn colId="0">'
    '<filters><filter val="none"/></filters></filterColumn></autoFilter>'
)


@dataclass
class Look:
    """A cell's style. The font and the alignment are by the name of the element or attribute."""

    font: dict[str, str] = field(default_factory=dict)
    fill: str = "<patternFill/>"
    code: str = "General"
    alignment: dict[str, str] = field(default_factory=dict)


@dataclass
class Page:
    """Attributes and elements are XML, in which `{3}` stands for the page's third row."""

    recipe: list[str] = field(default_factory=list)
    state: str = "visible"
    look: Look = field(default_factory=Look)
    # Whether the marker is a number, whose format adds the letters in the place of `MARKER`.
    is_number: bool = False
    is_shared: bool = False
    text: str = f"<t>{MARKER}</t>"
    defaults: str = 'defaultRowHeight="15"'
    columns: dict[int, str] = field(default_factory=lambda: {3: 'width="18" customWidth="1"'})
    rows: dict[int, str] = field(default_factory=dict)
    # The other cells of the marker's row, by their column's letter.
    neighbours: dict[str, str] = field(default_factory=dict)
    is_filtered: bool = False
    merge: str = ""
    rules: list[str] = field(default_factory=list)
    # What each of the rules lays over the cell.
    overlays: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)


@dataclass
class Sheet:
    """Pages that agree on what a whole sheet has, which `first` gives. LibreOffice is slow to add
    a sheet."""

    first: Page
    rows: list[str] = field(default_factory=list)
    merges: str = ""
    rules: str = ""
    anchors: str = ""

    def add(self, page: Page, label: str, cell: str, anchors: str) -> None:
        top = len(self.rows)

        def moved(xml: str) -> str:
            return re.sub(r"\{(\d)\}", lambda row: str(top + int(row[1])), xml)

        in_row = page.neighbours | {"C": cell}
        cells = {
            1: f'<c r="A{{1}}"><v>1</v></c><c r="B{{1}}" t="str"><v>{label}</v></c>',
            3: "".join(in_row[letter] for letter in sorted(in_row)),
        }
        rows = page.rows | {ROWS_IN_PAGE: 'ht="60" customHeight="1"'}
        self.rows += [
            moved(f'<row r="{top + row}" {rows.get(row, "")}>{cells.get(row, "")}</row>')
            for row in range(1, ROWS_IN_PAGE + 1)
        ]
        self.merges += moved(f'<mergeCell ref="{page.merge}"/>') if page.merge else ""
        self.rules += moved("".join(page.rules))
        self.anchors += moved(anchors)

    def xml(self) -> str:
        """It prints on small paper."""
        columns = "".join(
            f'<col min="{number}" max="{number}" {attributes}/>'
            for number, attributes in sorted(self.first.columns.items())
        )
        ends = range(ROWS_IN_PAGE, len(self.rows), ROWS_IN_PAGE)
        breaks = "".join(f'<brk id="{row}" max="16383" man="1"/>' for row in ends)
        return (
            f"<worksheet {SPACES}><sheetFormatPr {self.first.defaults}/>{listed('cols', columns)}"
            f"<sheetData>{''.join(self.rows)}</sheetData>"
            f"{FILTER if self.first.is_filtered else ''}"
            f"{listed('mergeCells', self.merges)}{self.rules}"
            '<pageMargins left="0.1" right="0.1" top="0.1" bottom="0.1" header="0" footer="0"/>'
            '<pageSetup paperSize="70" orientation="landscape" pageOrder="overThenDown"/>'
            f'{listed("rowBreaks", breaks)}<drawing r:id="drawing"/></worksheet>'
        )


class Workbook:
    """What the sheets share: a theme, a palette and styles."""

    def __init__(self, rng: random.Random) -> None:
        self.scheme = ["000000", "FFFFFF", *rng.choices(COLOURS, k=len(SLOTS) - 2)]
        if rng.random() < 0.2:
            self.scheme[:2] = rng.sample(COLOURS, 2)
        self.palette = [*COLOURS[1::-1], "FF0000", "00FF00", "0000FF", "FFFF00", "FF00FF", "00FFFF"]
        self.has_own_palette = rng.random() < 0.3
        self.palette += rng.choices(COLOURS, k=56) if self.has_own_palette else self.palette
        self.looks = [Look()]
        self.overlays: list[str] = []

    def style(self, look: Look) -> int:
        self.looks.append(look)
        return len(self.looks) - 1

    def overlay(self, content: str) -> int:
        self.overlays.append(f"<dxf>{content}</dxf>")
        return len(self.overlays) - 1

    def parts(self, pages: dict[int, Page], spell: Callable[[int], str]) -> dict[str, str | bytes]:
        looks = list(self.looks)
        strings: list[str] = []
        by_settings: dict[str, Sheet] = {}
        for number, page in pages.items():
            marker = spell(number)
            digits = marker.strip("MKX")
            before, after = marker.split(digits)
            code = page.look.code.replace(MARKER, f'"{before}"00000"{after}"')
            looks.append(Look(page.look.font, page.look.fill, code, page.look.alignment))
            cell, text = f'<c r="C{{3}}" s="{len(looks) - 1}"', page.text.replace(MARKER, marker)
            if page.is_number:
                cell += f"><v>{int(digits)}</v></c>"
            elif page.is_shared:
                cell += f' t="s"><v>{len(strings)}</v></c>'
                strings.append(f"<si>{text}</si>")
            else:
                cell += f' t="inlineStr"><is>{text}</is></c>'
            # A sheet has one filter only.
            settings = str((page.state, page.defaults, page.columns, page.is_filtered and number))
            anchors = "".join(page.anchors).replace(MARKER, marker)
            by_settings.setdefault(settings, Sheet(page)).add(page, f"Page{number}", cell, anchors)

        parts: dict[str, str | bytes] = {}
        sheets, entries = dict(enumerate(by_settings.values(), 1)), ""
        for number, sheet in sheets.items():
            parts |= {f"xl/sheet{number}.xml": sheet.xml(), **drawing(number, sheet.anchors)}
            entries += (
                f'<sheet name="Sheet{number}" sheetId="{number}" state="{sheet.first.state}" '
                f'r:id="sheet{number}"/>'
            )
        kinds = {f"sheet{number}": "worksheet" for number in sheets}
        kinds |= {name: name for name in ("styles", "theme", "sharedStrings")}
        # LibreOffice shows the active sheet even if it is hidden.
        active = [sheet.first.state for sheet in sheets.values()].index("visible")
        view = f'<bookViews><workbookView activeTab="{active}"/></bookViews>'
        # LibreOffice drops a filter that lacks this name, which Excel always writes.
        names = "".join(
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{number - 1}" hidden="1">'
            f"Sheet{number}!{FILTERED_AREA}</definedName>"
            for number, sheet in sheets.items()
            if sheet.first.is_filtered
        )
        lists = listed("sheets", entries) + listed("definedNames", names)
        return parts | {
            "[Content_Types].xml": content_types(),
            "_rels/.rels": links({"xl/workbook.xml": "officeDocument"}),
            "xl/workbook.xml": f"<workbook {SPACES}>{view}{lists}</workbook>",
            "xl/_rels/workbook.xml.rels": links({f"{name}.xml": kinds[name] for name in kinds}),
            "xl/styles.xml": self.styles(looks),
            "xl/theme.xml": self.theme(),
            "xl/sharedStrings.xml": f"<sst {SPACES}>{''.join(strings)}</sst>",
            **{f"xl/{name}.png": picture(opacity) for name, opacity in PICTURES.items()},
        }

    def styles(self, looks: list[Look]) -> str:
        formats = fonts = styles = ""
        fills = '<fill><patternFill/></fill><fill><patternFill patternType="gray125"/></fill>'
        for index, look in enumerate(looks):
            formats += f'<numFmt numFmtId="{200 + index}" formatCode={quoteattr(look.code)}/>'
            font = {"sz": 'val="11"', "color": 'theme="1"', "name": 'val="Arial"'} | look.font
            fonts += f"<font>{elements(font)}</font>"
            fills += f"<fill>{look.fill}</fill>"
            alignment = " ".join(f'{name}="{value}"' for name, value in look.alignment.items())
            styles += (
                f'<xf numFmtId="{200 + index}" fontId="{index}" fillId="{index + 2}" xfId="0" '
                'applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">'
                f"<alignment {alignment}/></xf>"
            )
        palette = "".join(f'<rgbColor rgb="00{colour}"/>' for colour in self.palette)
        colours = f"<colors><indexedColors>{palette}</indexedColors></colors>"
        return (
            f"<styleSheet {SPACES}><numFmts>{formats}</numFmts><fonts>{fonts}</fonts>"
            f"<fills>{fills}</fills><borders><border/></borders>"
            '<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0"/></cellStyleXfs>'
            f"<cellXfs>{styles}</cellXfs>"
            '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
            f"<dxfs>{''.join(self.overlays)}</dxfs>"
            f"{colours if self.has_own_palette else ''}</styleSheet>"
        )

    def theme(self) -> str:
        pairs = zip(SLOTS, self.scheme, strict=True)
        scheme = "".join(f'<{slot}><srgbClr val="{colour}"/></{slot}>' for slot, colour in pairs)
        return (
            f'<theme xmlns="{DRAWING}/main"><themeElements><clrScheme name="own">{scheme}'
            "</clrScheme></themeElements></theme>"
        )


def elements(attributes_by_name: dict[str, str]) -> str:
    return "".join(f"<{name} {text}/>" for name, text in attributes_by_name.items() if text)


def listed(name: str, items: str) -> str:
    """A list, which is left out if it is empty."""
    return f"<{name}>{items}</{name}>" if items else ""


def drawing(number: int, anchors: str) -> dict[str, str]:
    spaces = f'xmlns="{DRAWING}/spreadsheetDrawing" xmlns:a="{DRAWING}/main" xmlns:r="{OFFICE}"'
    images = {f"../{name}.png": "image" for name in PICTURES}
    return {
        f"xl/_rels/sheet{number}.xml.rels": links({f"{number}/drawing.xml": "drawing"}),
        f"xl/{number}/drawing.xml": f"<wsDr {spaces}>{anchors}</wsDr>",
        f"xl/{number}/_rels/drawing.xml.rels": links(images),
    }


def links(kinds_by_target: dict[str, str]) -> str:
    """Relationships, each with its target's stem for an id."""
    each = "".join(
        f'<Relationship Id="{target.split("/")[-1].split(".")[0]}" Type="{OFFICE}/{kind}" '
        f'Target="{target}"/>'
        for target, kind in kinds_by_target.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{each}</Relationships>'


def content_types() -> str:
    kind = "application/vnd.openxmlformats"
    return (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{kind}-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="png" ContentType="image/png"/><Override PartName="/xl/workbook.xml" '
        f'ContentType="{kind}-officedocument.spreadsheetml.sheet.main+xml"/></Types>'
    )


def picture(opacity: int) -> bytes:
    encoded = io.BytesIO()
    Image.new("RGBA", (8, 8), (200, 220, 240, opacity)).save(encoded, "PNG")
    return encoded.getvalue()
