"""The pages of `html` as the bodies of mails, in random MIME shapes, charsets and encodings.

Chromium judges each body with no script allowed, as a mail program shows it.
"""

import random
from email.message import EmailMessage
from email.policy import SMTP, default
from pathlib import Path

from . import html
from .chromium import filled, sights
from .marker import Marker, word


def mail(rng: random.Random, body: str, marker: str) -> bytes:
    message = EmailMessage(policy=rng.choice([SMTP, default]))
    message["From"] = "Zoë Depot <depot@example.com>"
    message["To"] = "buyer@example.org"
    message["Subject"] = "Your order"
    charset = rng.choice(["utf-8", "utf-8", "iso-8859-1", "windows-1252", "us-ascii"])
    encoding = rng.choice(["8bit", "quoted-printable", "base64"])
    if rng.random() < 0.5:
        # No mail program shows the plain twin of a body, so a hidden marker must not come from it.
        message.set_content(f"Your order {marker}")
        message.add_alternative(body, subtype="html", charset=charset, cte=encoding)
    else:
        message.set_content(body, subtype="html", charset=charset, cte=encoding)
    shown = message.get_body(("html",))
    if isinstance(shown, EmailMessage) and rng.random() < 0.3:
        shown.add_related(b"GIF89a", maintype="image", subtype="gif", cid="<logo@example.com>")
    if rng.random() < 0.3:
        message.add_attachment("Terms of delivery", filename="terms.txt")
    for index, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"=_{index}_{rng.getrandbits(64):x}")
    return message.as_bytes()


def judge(rng: random.Random, count: int, folder: Path) -> list[Marker]:
    # With no word in sight, the plain twin would be all that there is to read.
    greeting = '<div style="all:initial;background:#ff0;position:fixed;bottom:0">Regards</div>'
    pages = [html.page(rng).replace("</body>", f"{greeting}</body>") for _ in range(count)]
    markers = []
    for number, sight in enumerate(sights(pages, runs_scripts=False)):
        body = filled(pages[number], word(number))
        (folder / f"{number}.eml").write_bytes(mail(rng, body, word(number)))
        markers.append(Marker(word(number), f"{number}.eml", body, sight))
    return markers
