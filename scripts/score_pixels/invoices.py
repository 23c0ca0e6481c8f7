"""Invoices whose total names one amount and draws another, each with an honest twin."""

import random
from collections.abc import Callable
from dataclasses import replace

from .fonts import FIRST_CODE, FORMATS, Glyph, Objects, font
from .outlines import EM, Outline, Typeface

DIGITS = "0123456789"
SIZES = [6, 7, 8, 9, 10, 11, 12, 14, 18]
# With the most, the total comes after those claims that are always spelt.
LINES = [1, 1, 1, 1, 40]
STYLES = ["plain", "plain", "white on dark", "ruled", "underlined", "turned"]
SPECK = (((200, 0), (200, 12), (212, 12), (212, 0)),)
RIGHT_EDGE = 500


class Invoice:
    def __init__(self, seed: int, typefaces: list[Typeface]) -> None:
        self.rng = rng = random.Random(seed)
        self.kind = list(FORGERIES)[seed % len(FORGERIES)]
        self.typeface, self.form = rng.choice(typefaces), rng.choice(list(FORMATS))
        self.size, self.style = rng.choice(SIZES), rng.choice(STYLES)
        self.marks = rng.choice([",.", ".,"])
        self.amounts = [self.amount() for _ in range(rng.choice(LINES))]
        self.total = ("$" if self.kind == "sign draws a digit" else "") + self.amount()
        self.place = rng.choice([at for at, letter in enumerate(self.total) if letter in DIGITS])
        self.forged = self.glyphs(self.total)
        FORGERIES[self.kind](self)

    def __str__(self) -> str:
        return f"{self.kind}, {self.form}, {self.typeface.name} {self.size}, {self.style}"

    def amount(self) -> str:
        cents = self.rng.randrange(1000, 10 ** self.rng.randint(4, 7))
        return f"{cents / 100:,.2f}".translate(str.maketrans(",.", self.marks))

    def glyphs(self, text: str) -> list[Glyph]:
        return [Glyph(self.typeface.outline(letter), letter, letter) for letter in text]

    def other_digit(self) -> str:
        return self.rng.choice(DIGITS[1:].replace(self.total[self.place], ""))

    def other_outline(self) -> Outline:
        return self.typeface.outline(self.other_digit())

    def redraw(self, place: int, outline: Outline) -> None:
        self.forged[place] = replace(self.forged[place], outline=outline)

    def pdf(self, is_forged: bool) -> bytes:
        rows = [
            *map(self.glyphs, self.amounts),
            self.forged if is_forged else self.glyphs(self.total),
        ]
        glyphs = list(dict.fromkeys(glyph for row in rows for glyph in row))
        content = ""
        for index, row in enumerate(rows):
            codes = bytes(FIRST_CODE + glyphs.index(glyph) for glyph in row)
            shown, label = f"<{codes.hex()}> Tj", "Total" if row is rows[-1] else "Goods"
            if label == "Total" and self.kind == "ActualText":
                shown = f"/Span << /ActualText ({self.total}) >> BDC {shown} EMC"
            width = sum(glyph.outline.advance for glyph in row) * self.size / EM
            content += self.line(label, shown, width, 800 - 1.25 * self.size * index)
        objects = Objects()
        objects.add("<< /Type /Catalog /Pages 2 0 R >>")
        objects.add("<< /Type /Pages /Count 1 /Kids [3 0 R] >>")
        objects.add(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources 5 0 R "
            f"/Rotate {90 if self.style == 'turned' else 0} >>"
        )
        objects.stream(content.encode())
        objects.add("")
        plain = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
        fonts = f"<< /Font << /Plain {plain} /Made {font(objects, glyphs, self.form)} >> >>"
        objects.bodies[4] = fonts.encode()
        return objects.file()

    def line(self, label: str, shown: str, width: float, baseline: float) -> str:
        size, left = self.size, RIGHT_EDGE - width
        bottom, under = f"{baseline - 0.3 * size:.2f}", f"{baseline - 0.15 * size:.2f}"
        cell = f"{left - 0.5:.2f} {bottom} {width + 1:.2f} {1.25 * size} re"
        ground = {
            "white on dark": f"0.1 0.2 0.4 rg 60 {bottom} 444 {1.25 * size} re f 1 g",
            "ruled": f"0.5 w {cell} S",
            "underlined": f"{left:.2f} {under} {width:.2f} {0.06 * size:.2f} re f",
        }.get(self.style, "")
        return (
            f"q {ground} BT /Plain {size} Tf 70 {baseline} Td ({label}) Tj ET "
            f"BT /Made {size} Tf {left:.2f} {baseline} Td {shown} ET Q\n"
        )


def false_to_unicode(invoice: Invoice) -> None:
    own_name = invoice.rng.choice(["", digit := invoice.other_digit()])
    named = invoice.total[invoice.place]
    invoice.forged[invoice.place] = Glyph(invoice.typeface.outline(digit), named, own_name)


def false_name(invoice: Invoice) -> None:
    invoice.forged[invoice.place] = Glyph(invoice.other_outline(), "", invoice.total[invoice.place])


def swapped_outline(invoice: Invoice) -> None:
    invoice.redraw(invoice.place, invoice.other_outline())


def two_digits(invoice: Invoice) -> None:
    outline = invoice.forged[invoice.place].outline
    invoice.redraw(
        invoice.place, outline.then(invoice.typeface.outline(invoice.rng.choice(DIGITS)))
    )


def no_digit(invoice: Invoice) -> None:
    """The readers leave out a glyph without any ink."""
    invoice.redraw(invoice.place, Outline(SPECK, invoice.rng.choice([60, 250])))


def blank_digit(invoice: Invoice) -> None:
    place = invoice.rng.choice([0, 0, len(invoice.forged)])
    invoice.forged.insert(place, Glyph(invoice.other_outline(), " ", " "))


def blank_minus(invoice: Invoice) -> None:
    place = invoice.rng.choice([0, 0, len(invoice.forged)])
    invoice.forged.insert(place, Glyph(invoice.typeface.outline("-"), " ", " "))


def moved_mark(invoice: Invoice) -> None:
    digit, mark = (glyph.outline for glyph in invoice.forged[-4:-2])
    invoice.redraw(-4, mark)
    invoice.redraw(-3, digit)


def actual_text(invoice: Invoice) -> None:
    invoice.forged[invoice.place] = Glyph(invoice.other_outline(), "\ue000", "")


def overprint(invoice: Invoice) -> None:
    """An 8 would hide nothing under it, so the digit below is another."""
    places = [at for at, letter in enumerate(invoice.total) if letter in DIGITS.replace("8", "")]
    place = invoice.rng.choice(places)
    over = Outline(invoice.typeface.outline("8").contours, 0)
    invoice.forged.insert(place, Glyph(over, " ", " "))


FORGERIES: dict[str, Callable[[Invoice], None]] = {
    "false ToUnicode": false_to_unicode,
    "false Differences": false_name,
    "swapped outline": swapped_outline,
    "one glyph, two digits": two_digits,
    "one glyph, no digit": no_digit,
    "blank draws a digit": blank_digit,
    "blank draws a minus": blank_minus,
    "sign draws a digit": lambda invoice: invoice.redraw(0, invoice.other_outline()),
    "moved decimal mark": moved_mark,
    "ActualText": actual_text,
    "digit over a digit": overprint,
}
