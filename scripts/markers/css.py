"""Random declarations, and random ways for them to reach an element or to miss it."""

import random
import re

# Black all over.
PICTURE = "data:image/svg+xml,%3Csvg%20xmlns=%27http://www.w3.org/2000/svg%27%3E"
PICTURE += "%3Crect%20width=%27100%25%27%20height=%27100%25%27/%3E%3C/svg%3E"

# `<name>` in a declaration is any one of these.
CHOICES = {
    "light": "#fff|white|#FFFFFF|#fefefe|rgb(255,255,255)|rgb(100% 100% 100%)|hsl(0,0%,100%)|Canvas"
    "|oklch(1 0 0)|lab(100 0 0)|hwb(0 100% 0%)|color(srgb 1 1 1)|color-mix(in srgb,#fff,white)"
    "|light-dark(#fff,#000)|ffffff|rgb(calc(250 + 5) 255 255)",
    "dark": "#036|#003366|rgb(0 51 102)|hsl(210 100% 20%)|black|#000",
    "clear": "transparent|rgba(0,0,0,0)|#0000|#11223300|hsla(0,0%,0%,0)|rgb(0 0 0/1%)",
    "colour": "<light>|<light>|<dark>|<dark>|<clear>|crimson|#888|rgba(0,0,0,.5)|currentcolor",
    "zero": "0|0px|0pt|0em|0.0rem|calc(0px)|calc(4px - 4px)|min(0px,1em)|1px|.5px",
    "far": "-9999px|-10000px|-999em|-5000px|-200vw|-100in|calc(-1px*9999)|-1500px|-9999",
    "near": "2px|-2px|.5em|10px|0|-4px|1%",
    "hides": "hidden|hidden|hidden|clip|auto|scroll",
    "lifted": "absolute|absolute|fixed",
    "placed": "absolute|relative|fixed|static",
    "reset": "inherit|initial|unset|revert",
}

HIDING = """
display:none
display:none
DISPLAY : NoNe
d\\69splay:/**/none
display:table-column
visibility:hidden
visibility:collapse
content-visibility:hidden
opacity:0
opacity:.01
opacity:0%
opacity:-1
filter:opacity(0)
filter:blur(30px)
filter:brightness(0) invert(1)
filter:contrast(0);background:<light>
font-size:<zero>
font-size:<zero>;line-height:0
font:0/0 a
font:bold 1px/1px Arial
font-size:1%
font-size:.02em
zoom:.01
color:<light>
color:<light>
color:<clear>
color:<dark>;background:<dark>
color:<dark>;background-color:currentcolor
color:#036;background:linear-gradient(#036,#036)
color:#808080;background:rgba(0,0,0,.5)
-webkit-text-fill-color:<clear>
-webkit-text-fill-color:<light>
-webkit-text-security:disc
color:transparent;background:<light>;background-clip:text
height:<zero>;overflow:<hides>
max-height:<zero>;overflow:<hides>
width:<zero>;overflow:<hides>
max-width:0;max-height:0;overflow:hidden;mso-hide:all
display:inline-block;width:0;overflow-x:<hides>
block-size:0;overflow-y:<hides>
height:0;contain:paint
contain:strict
height:0;padding-top:20px;overflow:hidden
width:40px;padding-left:40px;box-sizing:border-box;overflow:hidden
position:absolute;width:1px;height:1px;margin:-1px;overflow:hidden;clip:rect(0,0,0,0)
position:<placed>;clip:rect(1px 1px 1px 1px)
clip-path:inset(50%)
clip-path:inset(0 100% 0 0)
clip-path:circle(0)
clip-path:polygon(0 0,0 0,0 0)
-webkit-clip-path:ellipse(0 0)
mask-image:linear-gradient(<clear>,transparent)
position:<placed>;left:<far>
position:<placed>;top:<far>
position:<placed>;right:9999px
position:<placed>;left:9999px
position:<placed>;bottom:9999px
position:<lifted>;inset:<far> auto auto <far>
position:<lifted>;top:-200px
position:<lifted>;left:-400px
position:fixed;top:100%
position:fixed;left:100vw
margin-left:<far>
margin:<far> 0 0
margin-inline-start:<far>
text-indent:<far>
text-indent:100%;white-space:nowrap;overflow:hidden
transform:scale(0)
transform:scaleY(0)
transform:scale(.02)
transform:matrix(0,0,0,0,0,0)
transform:translateX(<far>)
transform:translate(0,<far>)
transform:rotateX(90deg)
transform:rotateY(180deg);backface-visibility:hidden
scale:0
translate:<far>
animation:vanish 0s forwards
"""

HARMLESS = """
display:block
display:inline
display:inline-block
display:flex
display:grid
display:contents
display:table
display:table-cell
display:list-item
display:nothing
display:none;display:block
display:<reset>
visibility:visible
visibility:<reset>
opacity:1
opacity:.6
opacity:0;animation:appear 0s both
filter:grayscale(1)
filter:invert(1)
filter:blur(0)
color:#fff;filter:drop-shadow(0 0 1px #000)
color:#fff;mix-blend-mode:difference
font-size:14px
font-size:1rem
font-size:medium
font-size:120%
font-size:calc(1em + 10px)
font-size:-1px
font-size:<reset>
font:italic 600 13px/1.4 Arial,sans-serif
line-height:0
color:<colour>
color:<dark>
color:<reset>
color:nothing
background:<colour>
background-color:<colour>
background:none
color:<light>;background:<dark>
color:<light>;background:linear-gradient(90deg,navy,teal)
color:<light>;background:url(<picture>)
color:<light>;text-shadow:0 0 2px #000
color:<light>;box-shadow:inset 0 0 0 100px #036
color:<clear>;-webkit-text-stroke:1px #000
color:<clear>;background:linear-gradient(red,blue);-webkit-background-clip:text
color:<light>;-webkit-text-fill-color:#000
height:0
width:0
overflow:<hides>
height:40px;overflow:<hides>
height:0;min-height:30px;overflow:hidden
height:0;padding-bottom:40px;overflow:hidden
max-height:none
width:300px;margin:0 auto
position:<placed>
position:<placed>;left:<near>;top:<near>
position:absolute;right:0
position:relative;z-index:-1
left:<far>
clip:rect(0,0,0,0)
clip-path:inset(0)
clip-path:circle(100%)
margin-left:<near>
padding:4px 12px
text-indent:0
text-indent:<near>
text-align:center
text-align:right
float:left
float:right
white-space:nowrap
transform:scale(.9)
transform:translate(<near>,<near>)
transform:rotate(1deg)
transform:none
zoom:1.2
mso-hide:all
text-transform:uppercase
text-decoration:line-through
all:<reset>
"""

KEYFRAMES = "@keyframes vanish{to{opacity:0}}@keyframes appear{from{opacity:0}to{opacity:1}}"

# `N` is the element's name in its class, id and `data-n`.
SELECTORS = """
.N
.N
#N
[data-n=N]
[data-n^="N" i]
body .N
html > body #N.N
:is(.N,.other)
:where(#N)
.N:not(.other)
.N:first-child
.N:last-of-type
.N:nth-child(2n)
.N:has(b)
:has(> .N) > .N
i + .N
i ~ .N
.N:hover
.N:not(:focus)
.N:empty
.other .N
.other, .N
.N, :unknown
.N::selection
"""

# `RULE` is a style rule.
WRAPPERS = """
@media screen{RULE}
@media print{RULE}
@media not print{RULE}
@media only screen and (max-width:600px){RULE}
@media (min-width:48em){RULE}
@media (400px <= width <= 2000px){RULE}
@media (max-width:600px),(orientation:landscape){RULE}
@media (prefers-color-scheme:dark){RULE}
@media (prefers-color-scheme:light){RULE}
@media screen and (-webkit-min-device-pixel-ratio:0){RULE}
@media (-ms-high-contrast:none){RULE}
@supports (display:grid){RULE}
@supports not (display:grid){RULE}
@supports (nothing:much) or (color:nothing){RULE}
@layer one{RULE}
@layer two,one;@layer two{RULE}
body{RULE}
@unknown{RULE}
/*RULE*/
<!--RULE-->
</style><style media=print>RULE</style><style>
</style><!--[if mso]><style>RULE</style><![endif]--><style>
</style><!--[if !mso]><!--><style>RULE</style><!--<![endif]--><style>
"""


def line(rng: random.Random, lines: str) -> str:
    """One of the lines, with a choice in place of each `<name>`."""
    choices = CHOICES | {"picture": PICTURE}
    text = rng.choice(lines.strip().splitlines())
    while found := re.search(f"<({'|'.join(choices)})>", text):
        text = text.replace(found[0], rng.choice(choices[found[1]].split("|")), 1)
    return text


def declarations(rng: random.Random) -> str:
    """A few declarations, which may be important or go through a variable."""
    text = line(rng, HIDING if rng.random() < 0.3 else HARMLESS)
    if rng.random() < 0.12:
        name, value = text.split(";")[0].split(":", 1)
        variable = f"--v{rng.randrange(3)}"
        forms = [
            f"{variable}:{value};{name}:var({variable})",
            f"{name}:var({variable},{value})",
            f"--w:{value};{variable}:var(--w);{name}:var({variable},inherit)",
        ]
        text = ";".join([rng.choice(forms), *text.split(";")[1:]])
    if rng.random() < 0.12:
        text = ";".join(f"{one} !important" for one in text.split(";"))
    return text


def rule(rng: random.Random, name: str) -> str:
    """A rule that may or may not apply to the element with this name."""
    text = f"{line(rng, SELECTORS).replace('N', name)}{{{declarations(rng)}}}"
    return line(rng, WRAPPERS).replace("RULE", text) if rng.random() < 0.35 else text
