"""The labelled documents, and whether a text holds a label."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

Value = str | Decimal | date

RECEIPTS = [f"{number:03}" for number in range(0, 600, 6)]
RECEIPT_DATES = (
    "%d/%m/%Y %d/%m/%y %d-%m-%Y %d-%m-%y %d.%m.%y %d%b%Y %d%b%y %d-%b-%Y %d/%b/%Y %Y-%m-%d"
)
MONTHS = "jan f[eé][bv] m[aä]r a[pv]r ma[iy] jui?n jui?l a[uo][gû] sep o[ck]t nov d[eé][cz]"
# Each field's type, and its path in UN/CEFACT's Cross Industry Invoice.
HEAD = {
    "number": (str, "./*/ID"),
    "issued": (date, "./*/IssueDateTime/DateTimeString"),
    "due": (date, ".//DueDateDateTime/DateTimeString"),
    "seller": (str, ".//SellerTradeParty/Name"),
    "buyer": (str, ".//BuyerTradeParty/Name"),
    "iban": (str, ".//PayeePartyCreditorFinancialAccount/IBANID"),
    "tax": (Decimal, ".//TaxTotalAmount"),
    "total": (Decimal, ".//GrandTotalAmount"),
}
LINE = {
    "item": (str, ".//SpecifiedTradeProduct/Name"),
    "quantity": (Decimal, ".//BilledQuantity"),
    "amount": (Decimal, ".//LineTotalAmount"),
}


@dataclass
class Labelled:
    file: Path
    values: dict[str, Value]
    """By their JSON pointers."""


def receipts(folder: Path) -> list[Labelled]:
    def labels(name: str) -> Labelled:
        key = json.loads((folder / "key" / f"{name}.json").read_text())
        values: dict[str, Value] = {f"/{field}": text for field, text in key.items() if text}
        with suppress(InvalidOperation):
            values["/total"] = Decimal(re.sub(r"[^-0-9.]", "", key["total"]))
        for form in RECEIPT_DATES.split():
            with suppress(ValueError):
                values["/date"] = datetime.strptime(key["date"].replace(" ", ""), form).date()
                break
        return Labelled(folder / "img" / f"{name}.jpg", values)

    return [labels(name) for name in RECEIPTS]


def _fields(
    element: ElementTree.Element, fields: dict[str, tuple[type, str]]
) -> Iterator[tuple[str, Value]]:
    for name, (kind, path) in fields.items():
        text = " ".join((element.findtext(path) or "").split())
        with suppress(ValueError, InvalidOperation):
            if text:
                yield name, datetime.strptime(text, "%Y%m%d").date() if kind is date else kind(text)


def _labels(xml: bytes) -> dict[str, Value]:
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:
        return {}
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    values = {f"/{name}": value for name, value in _fields(root, HEAD)}
    for number, line in enumerate(root.iter("IncludedSupplyChainTradeLineItem")):
        values |= {f"/lines/{number}/{name}": value for name, value in _fields(line, LINE)}
    return values if "/total" in values else {}


def invoices(corpus: Path, scratch: Path) -> list[Labelled]:
    """Each PDF's pages alone, labelled by the XML that it carried."""
    pypdf = import_module("pypdf")
    found = []
    for number, pdf in enumerate(sorted(corpus.rglob("*.[pP][dD][fF]"))):
        source, pages = pypdf.PdfReader(pdf), pypdf.PdfWriter()
        carried = [content for named in source.attachments.values() for content in named]
        if values := next(filter(None, map(_labels, carried)), {}):
            for page in source.pages:
                pages.add_page(page, excluded_keys=["/Annots", "/AF"])
            found.append(Labelled(scratch / f"{number}-{pdf.name}", values))
            pages.write(found[-1].file)
    return found


def holds(text: str, value: Value) -> bool:
    """Generously: in any order of day and month, with any decimal mark, and any punctuation."""
    text = text.replace("<br>", " ").casefold()
    if isinstance(value, date):
        day, year = f"0?{value.day}", f"(20)?{value.year % 100:02}"
        month = rf"(0?{value.month}|{MONTHS.split()[value.month - 1]}\w*)"
        orders = [(day, month, year), (month, day, year), (year, month, day)]
        spelt = "|".join(r"[-./, ]{1,2}".join(order) for order in orders)
        pattern = rf"(?<!\d)({spelt}|{value:%Y%m%d})(?!\d)"
    elif isinstance(value, Decimal):
        whole, _, fraction = f"{abs(value):,f}".partition(".")
        fraction = fraction.rstrip("0")
        digits = whole.replace(",", "[.,' \xa0\u202f]?") + (
            f"[.,]{fraction}0*" if fraction else "([.,]0+)?"
        )
        number = rf"(?<!\d)(?<!\d[.,]){digits}(?![.,]?\d)"
        pattern = (
            rf"[-\u2212] ?\D{{0,4}}{number}|{number}-" if value < 0 else rf"(?<![-\u2212]){number}"
        )
    else:
        letters = [re.escape(letter) for letter in value.casefold() if letter.isalnum()]
        pattern = r"(?<![^\W_])" + r"[\W_]*".join(letters) + r"(?![^\W_])"
    return re.search(pattern, text) is not None
