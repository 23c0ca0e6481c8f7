"""What LibreOffice draws against the specification, once it has saved a docx as doc or RTF."""

from .writer import Misdrawn

# It pulls a box that text runs through back on to the page, which in a docx it knows not to do.
PULLED_BACK: Misdrawn = ((r"position\([^)]*900[^)]*wrapNone",), (r"VML\([^)]*900pt",))
DOC: Misdrawn = (
    # It saves the text of any DrawingML box in a second one, which text runs through.
    (r"position\([^)]*900",),
    # It paints a shape that is behind the text over the shading of a paragraph or a cell.
    (r'behindDoc="1"[^)]*\) then\(text\).*(paragraph|paragraph style|cell)\([^)]*<w:shd ',),
)
RTF: Misdrawn = (
    # It takes no notice of `\embo` and `\impr`.
    (r"<w:(emboss|imprint)/>",),
    # The text has to repeat what its style inherits, and it saves that only in the style sheet.
    (r"base \w+ style\(",),
    # It drops what the text repeats from a style, and then does not always apply that style:
    # not its shading, not if it is raised or lowered, and not in a footnote.
    (r"(character|paragraph) style\([^)]*<w:shd ",),
    (r"paragraph style\([^)]*<w:(vertAlign|position) ",),
    (r"in\(footnote\)", r"paragraph style\("),
    # So a character style's colour wins over a run's own, if that is also the paragraph's.
    (r"character style\([^)]*<w:color ", r'run\([^)]*<w:color w:val="auto"'),
    (
        r"character style\([^)]*<w:color ",
        r"run\([^)]*<w:color ",
        r"(defaults|paragraph style)\([^)]*<w:color ",
    ),
    # It pads a cell whose padding is 0, so that two words wrap out of a row of one line.
    (r'row\([^)]*"280" w:hRule="exact"', r"after\("),
    # It saves that a shape counts from its anchor's letter, and counts from the column.
    (r"in\(body\)", r"then\(text\)", r"<w:(jc|ind) "),
    # It does not save that a box has no fill, which makes it white, and draws it clear.
    (r"paper\(", r"in\(box\)", r"<a:noFill/>"),
    # It saves a frame as a text box whose fill is 0xFEFFFFFF, which is no colour that is defined.
    (r"in\(frame\)",),
    # Of a picture, it saves neither the order among shapes nor that it counts from the page.
    (r"in\(box\)", r"picture\("),
    (r"picture\(\w+\) position\([^)]*page",),
    # It draws a picture in front that has `fBehindDocument`.
    (r"picture\(\w+\) position\([^)]*\) size\(\S* \S* order\(behindDoc=.1",),
)
MISDRAWN_ONCE_SAVED = {"doc": (*PULLED_BACK, *DOC), "rtf": (*PULLED_BACK, *RTF)}
