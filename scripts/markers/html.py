"""Pages with one marker each, inside of elements with random styles. Chromium is the judge.

What a click or a scroll would show is left out, and so is `alt` text, which Chromium draws only
because it is given no picture to load.
"""

import random
from pathlib import Path

from . import css
from .chromium import BACKWARDS, MARKER, filled, sights
from .marker import Marker, word

DOCTYPES = """
<!doctype html>
<!doctype html>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "xhtml1-transitional.dtd">
<!-- with quirks -->
"""

BODIES = """
bgcolor=navy
bgcolor="#000000" text="#ffffff"
text=white
style="background:<colour>"
style="color:<colour>"
"""

# `*` stands for the element's attributes, and `_` for what it holds.
ELEMENTS = """
<div *>_</div>
<div *>_</div>
<div *>_</div>
<div *>_</div>
<span *>_</span>
<span *>_</span>
<section *><i></i>_</section>
<center *>_</center>
<b *>_</b>
<label *>_</label>
<font *>_</font>
<font color=white *>_</font>
<font color="#003366" size=2 *>_</font>
<ul style="margin:0"><li *>_</li></ul>
<table *><tr><td>_</td></tr></table>
<table><tr *><td>_</td></tr></table>
<table><tr><td>a</td><td *>_</td></tr></table>
<table bgcolor=003366><tr><td *>_</td></tr></table>
<table><tr><td bgcolor=white *>_</td></tr></table>
"""

RARE_ELEMENTS = """
<div hidden *>_</div>
<div aria-hidden=true *>_</div>
<div role=tabpanel hidden *>_</div>
<div popover *>_</div>
<details open *><summary>a</summary>_</details>
<details><summary hidden>a</summary><div *>_</div></details>
<dialog *>_</dialog>
<template *>_</template>
<noscript *>_</noscript>
<video *>_</video>
<object *>_</object>
<div *><template shadowrootmode=open>a</template>_</div>
<!--[if mso]><div *>_</div><![endif]-->
<!--[if !mso]><!--><div *>_</div><!--<![endif]-->
<div style="position:relative"><div *>_</div><div style="position:absolute;inset:0;\
background:<colour>"></div></div>
<div style="position:relative"><img src="<picture>" width=1200 height=60>\
<div style="position:absolute;top:0;color:#fff"><div *>_</div></div></div>
<div style="height:20px;overflow:hidden"><div style="height:40px"></div><div *>_</div></div>
"""

LEAVES = f"""
<a href="#" *>{MARKER}</a>
<mark *>{MARKER}</mark>
<small *>{MARKER}</small>
<h3 style="margin:0"><span *>{MARKER}</span></h3>
<span *>Some words<br>and {MARKER} after them</span>
<button *>{MARKER}</button>
<input value={MARKER} *>
<input type=hidden value={MARKER} *>
<textarea *>{MARKER}</textarea>
<select *><option>{MARKER}</select>
<span title={MARKER} *>a</span>
<bdo dir=rtl *>{BACKWARDS}</bdo>
<style>u::before{{content:"{MARKER}"}}</style><u *></u>
<style>u::after{{content:attr(title)}}</style><u title={MARKER} *></u>
"""

SVG_ATTRIBUTES = """
y=20
y=20 fill=navy
y=20 fill=white
y=20 fill=none
y=20 fill=none stroke=black
y=20 fill-opacity=0
y=20 opacity=0
y=20 display=none
y=20 visibility=hidden
y=20 font-size=0
y=20 transform="scale(0)"
y=20 x=-500
y=200
"""
SVG_GROUPS = """
_
<g>_</g>
<g fill=white>_</g>
<defs>_</defs>
<rect width=200 height=30 fill=navy />_
"""


def page(rng: random.Random) -> str:
    """A page with `MARKER` in it."""
    rules: list[str] = []

    def styled(element: str, name: str) -> str:
        attributes = f"class={name} id={name} data-n={name}"
        if rng.random() < 0.6:
            attributes += f' style="{css.declarations(rng)}"'
        rules.extend(css.rule(rng, name) for _ in range(rng.choice([0, 0, 1, 1, 2])))
        return element.replace("*>", f"{attributes}>", 1)

    content = MARKER
    kind = rng.random()
    if kind < 0.25:
        content = styled(css.line(rng, LEAVES), "leaf")
    elif kind < 0.31:
        text = f"<text {css.line(rng, SVG_ATTRIBUTES)}>{MARKER}</text>"
        content = f"<svg width=200 height=30>{css.line(rng, SVG_GROUPS).replace('_', text)}</svg>"
    for level in range(rng.randint(1, 3)):
        element = css.line(rng, RARE_ELEMENTS if rng.random() < 0.08 else ELEMENTS)
        content = styled(element.replace("_", "@content@"), f"e{level}").replace(
            "@content@", content
        )
    rng.shuffle(rules)
    sheet = "".join(rules)
    if "animation" in sheet + content:
        sheet = css.KEYFRAMES + sheet
    body = css.line(rng, BODIES) if rng.random() < 0.12 else ""
    head = f"<head><meta charset=utf-8><style>{sheet}</style></head>"
    return f"{css.line(rng, DOCTYPES)}<html>{head}<body {body}>{content}</body></html>"


def judge(rng: random.Random, count: int, folder: Path) -> list[Marker]:
    pages = [page(rng) for _ in range(count)]
    markers = []
    for number, sight in enumerate(sights(pages, runs_scripts=True)):
        text = filled(pages[number], word(number))
        (folder / f"{number}.html").write_text(text, encoding="utf-8")
        markers.append(Marker(word(number), f"{number}.html", text, sight))
    return markers
