use document::{Document, Fault, Kind};

use crate::reading::Reading;
use crate::tests::REQUEST;

fn read_with<T>(
    read: fn(&[u8], &mut Reading) -> Result<T, Fault>,
    page: &str,
) -> Result<Document, Fault> {
    let mut reading = Reading::new(REQUEST);
    read(page.as_bytes(), &mut reading)?;
    reading.out.finish(Kind::Html)
}

fn page(body: &str) -> Document {
    read_with(super::read, &format!("<!doctype html>{body}")).unwrap()
}

fn assert_reads(cases: &[(&str, &str)]) {
    for (body, text) in cases {
        assert_eq!(page(body).text.trim_end(), *text, "{body}");
    }
}

fn assert_hides_no(body: &str) {
    let read = page(&format!("<div>yes</div>{body}"));
    assert_eq!((&*read.text, read.hidden_chars), ("yes\n", 2), "{body}");
}

#[test]
fn a_page_keeps_its_headings_lists_and_tables() {
    assert_reads(&[
        ("<title>T</title><h2>Or<b>der</b></h2><p>a\n b<br>c", "T\n\n## Order\n\na b\nc"),
        ("<ol start=3><li>x<ul><li>y</ul><li value=9>z</ol>", "3. x\n  - y\n9. z"),
        ("<ol reversed type=I><li>x<li>y</ol>", "II. x\nI. y"),
        ("<ol style='list-style:lower-alpha'><li>x<li hidden>no<li>y</ol>", "a. x\nb. y"),
        ("<ol style='list-style:none'><li>x</ol>", "x"),
        (
            "<table><tr><td rowspan=2>a|<td>b<br>c<tr><td>d<td></table>",
            "| a\\| | b<br>c |\n| | d |",
        ),
        ("<table><tfoot><td>c<td>d<tbody><td>a<td>b</table>", "| a | b |\n| c | d |"),
        ("<table><tr><td>a<td>b<tr><td style=opacity:0>no<td>d</table>", "| a | b |\n| | d |"),
        ("<i style=display:table-cell>1</i> <i style=display:table-cell>2</i>3", "| 1 | 2 |\n\n3"),
        ("<p>a<pre> 1  2</pre>", "a\n\n 1  2"),
    ]);
}

#[test]
fn rows_stay_rows_beside_a_row_that_holds_a_table() {
    let body = "<table><tr><td><table><td>a<td>b</table><tr><td>Item<td>5<tr><td>Sum<td>6</table>";
    assert_reads(&[(body, "| a | b |\n\n| Item | 5 |\n| Sum | 6 |")]);
}

#[test]
fn styles_that_change_a_value_are_spelt() {
    assert_reads(&[
        ("<del>100</del>80", "~~100~~80"),
        ("<b style='text-decoration:red line-through'><i>9</i></b>", "~~9~~"),
        ("<s style='text-decoration:none'>9</s>", "9"),
        ("10<sup>-3</sup> 101<sub>2</sub>", "10^-3 101_2"),
        ("19<small style='position:relative;top:-.5em'>99</small>", "19^99"),
        ("<b style=font-size:30px>19</b><b style=vertical-align:top>99</b>", "19^99"),
        ("<a href='https://a.example/7'>Track</a>", "Track <https://a.example/7>"),
        (
            "<style>b::before{content:'\\20ac'} b:after{content:attr(title)}</style><b title=k>5",
            "€5k",
        ),
        (
            "<style>body{counter-reset:n 4}p::before{counter-increment:n;content:counter(n)') '}</style><p>a<p>b",
            "5) a\n\n6) b",
        ),
        ("<bdo dir=rtl>00<b>21</b></bdo> EUR", "1200 EUR"),
        ("<p style=text-transform:uppercase>Code ab12", "Code AB12"),
        ("50 <font face=Symbol>m</font>g", "50 μg"),
    ]);
}

#[test]
fn boxes_that_stand_apart_are_not_glued() {
    assert_reads(&[
        ("<div style=display:flex><div>1</div><div>250</div></div>", "1\t250"),
        ("<p style='display:flex;flex-direction:column'><b>1</b><b>2</b>", "1\n2"),
        (
            "<p style='display:grid;grid-template-columns:repeat(2,1fr)'><b>1</b><b>2</b><b>3</b><b>4</b>",
            "1\t2\n3\t4",
        ),
        ("<b style=float:left>3</b><b style=float:right>40</b>", "3\t40"),
        ("<b style='display:inline-block;width:90px'>7</b>25", "7\t25"),
        ("<b style=margin-right:8px>90</b>75<b style='padding:0 1em'>5</b>", "90 75 5"),
        ("1<b style=visibility:hidden>no</b>2<b hidden>no</b>3", "1 23"),
    ]);
}

#[test]
fn a_formula_keeps_its_value() {
    assert_reads(&[
        ("<math><mn>1</mn><mfrac> <mn>1</mn> <mn>2</mn> </mfrac></math>", "1 1/2"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>", "(a+1)/2"),
        ("<math><mn>2</mn><mspace width=2em></mspace><mn>15</mn>", "2 15"),
        ("<math><msup><mn>2</mn> <mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup>", "2^(n+1)"),
        ("<math><msup><mn>2</mn><msup><mn>3</mn><mn>4</mn></msup></msup>", "2^(3^4)"),
        ("<math><msub><mi>a</mi><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msub>", "a_(n+1)"),
        ("<math><msubsup><mn>10</mn><mn>2</mn><mn>3</mn></msubsup>", "10_(2)^3"),
        ("<math><mn>3</mn><msqrt><mn>2</mn></msqrt><mn>5</mn>", "3√2 5"),
        ("<math><msqrt><mi>a</mi><mo>+</mo><mn>1</mn></msqrt>", "√(a+1)"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot>", "root(8, 3)"),
        ("<math><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd>", "1\t2"),
    ]);
}

#[test]
fn text_that_a_drawing_moves_is_not_glued() {
    assert_reads(&[
        ("<svg><text y=40>19<tspan dy=-6 font-size=8>99</tspan><tspan dy=6> EUR", "19^99 EUR"),
        ("<svg><text y=40>19<tspan baseline-shift=30%>99", "19^99"),
        ("<svg><text y=40>19<tspan style=baseline-shift:super>99", "19^99"),
        ("<svg><text y=40>2<tspan dx=30>15</tspan><tspan x=200>7</tspan><tspan y=9>8", "2 15 7 8"),
        ("<svg><text y=40>2<tspan x=0 dy=1.2em>15", "2\n15"),
        ("<svg><text y=40 x='10 100 108'>215", "2 15"),
    ]);
}

#[test]
fn items_are_read_where_they_are_shown() {
    let grid = |items| format!("<p style='display:grid;grid-template-columns:1fr 1fr 1fr'>{items}");
    assert_reads(&[
        ("<p style=display:flex;flex-direction:row-reverse><b>00</b> <b>12</b>", "12\t00"),
        ("<p style=display:flex;flex-flow:column-reverse><b>10</b><b>Due</b>", "Due\n10"),
        ("<p style=display:flex><b style=order:1>a</b><b>b</b><b style=order:-1>c", "c\tb\ta"),
        (&grid("<b>a</b><b>b</b><b>c</b><b>d</b><b style=grid-column:3>4"), "a\tb\tc\nd\t\t4"),
        (&grid("<b>a</b> <b></b> <b>c</b> <b></b> <b>2</b>"), "a\t\tc\n\t2"),
        (&grid("<b style='grid-column:span 2'>a</b><b>c</b><b>d</b>"), "a\t\tc\nd"),
        (&grid("<b style=grid-column:1/-1>a</b><b>1</b><b>2</b>"), "a\n1\t2"),
        (&grid("<b style='grid-row:span 2'>a</b><b>1</b><b>2</b><b>3</b>"), "a\t1\t2\n\t3"),
        (&grid("<b>a</b><b style=grid-column:3><i style=display:block>4"), "a\t\t4"),
        (&grid("<b style=grid-area:2/2>z</b><b>a</b>"), "a\n\tz"),
    ]);
}

#[test]
fn neighbours_in_a_line_that_stand_apart_are_not_glued() {
    assert_reads(&[
        ("120<b style='border-left:1px solid'>50</b><b style='border:0 solid'>0", "120 500"),
        ("2<b style=position:relative;left:60px>15.00", "2 15.00"),
        ("<b style=letter-spacing:30px>2</b>1<b style=letter-spacing:1px>5</b>0", "2 150"),
        ("19<small>99</small> 19.<small>99</small>", "19 99 19.99"),
        ("19<b style=font-variant-position:super>99", "19^99"),
    ]);
}

#[test]
fn a_form_shows_what_it_holds() {
    assert_reads(&[
        ("<input type=checkbox checked>a<input type=radio>b<input value=7>", "[x] a [ ] b 7"),
        ("<select><option>no<option selected>b</select>", "b"),
        ("<select multiple><option>a<option selected>b</select>", "[ ] a [x] b"),
        (
            "<style>:checked+label{color:red}</style><input type=checkbox checked hidden><label>a",
            "[x] a",
        ),
        ("<iframe srcdoc='<p>a<p hidden>no'>no</iframe>", "a"),
    ]);
}

#[test]
fn text_that_its_styles_hide_is_counted_and_left_out() {
    let styles = [
        "display:/**/NONE",
        "d\\69splay:none",
        "display:none;display:nothing",
        "display:none!important;display:block",
        "--a:none;display:var(--b,var(--a))",
        "visibility:hidden",
        "content-visibility:hidden",
        "opacity:0",
        "filter:opacity(1%)",
        "filter:blur(20px)",
        "font-size:calc(4px - 4px)",
        "font:0/0 a",
        "zoom:.01",
        "color:#FFF",
        "color:hsl(0,0%,100%)",
        "color:oklch(1 0 0)",
        "color:rgba(0,0,0,0)",
        "color:navy;background:linear-gradient(navy,navy)",
        "-webkit-text-fill-color:white",
        "position:absolute;color:white",
        "max-height:0;overflow:hidden",
        "width:0;overflow:auto",
        "height:0;padding-top:20px;overflow:hidden",
        "position:absolute;clip:rect(0,0,0,0)",
        "clip-path:inset(50%)",
        "clip-path:polygon(0 0,0 0,0 0)",
        "position:absolute;left:-9999px",
        "position:fixed;top:100%",
        "margin-top:-999em",
        "text-indent:-9999px",
        "translate:-200vw",
        "transform:scaleY(0)",
        "transform:rotateY(180deg);backface-visibility:hidden",
    ];
    for style in styles {
        assert_hides_no(&format!("<p style='{style}'><b>no</b>"));
    }
}

#[test]
fn text_that_rules_or_markup_hide_is_counted_and_left_out() {
    for body in [
        "<!--no-->",
        "<p hidden>no",
        "<template>no</template>",
        "<video>no</video>",
        "<input type=hidden value=no>",
        "<b hidden><p>n</b><font color=white>o",
        "<table bgcolor=003366><td><font color=#036>no</table>",
        "<svg><text y=20 fill=none>n</text><defs><text>o</text></defs></svg>",
        "<style>.a, #b {display:none}</style><i class='z a'>n</i><i id=b>o</i>",
        "<style>div ~ p:not(.a):has(> b) :nth-child(1) {opacity:0}</style><p><b>no",
        "<style>@media (width > 40em) { @supports (display:grid) { p { b { opacity:0 } } } }</style><p><b>no",
        "<style>p {display:none} @layer a { #a {display:block} }</style><p id=a>no",
        "<style>@layer a { p {opacity:0!important} } p {opacity:1!important}</style><p>no",
        "<style>@keyframes a { to {opacity:0} } p {animation:a 1s forwards}</style><p>no",
        "<p style=position:relative>no<i style='position:absolute;inset:0;background:#fff'></i>",
        "<div style='height:20px;overflow:hidden'><br><br>no</div>",
        "<div style=background:navy><p style=position:absolute;color:#fff>no",
        "<div style=background:#fff><p style=position:relative;z-index:-1>no",
        "<div style='color:#fff;filter:drop-shadow(0 0 1px #000)'><p style=background:#fff>no",
        "<p style='color:navy;box-shadow:inset 0 0 0 100px navy'>no",
        "<b style='color:#0000;background:red;background-clip:text'><p>no",
        "<p style='position:absolute;color:gray;background:#00000080'>no",
        "<svg width=90 height=30><rect width=100% height=30 fill=navy /><text y=20 fill=navy>no",
        "<input style=display:contents value=no>",
        "<object style=color:#fff>no",
        "<center style=position:absolute;left:-400px><b>no",
        "<div style=position:absolute;left:-400px><p style=position:absolute;right:0>no",
        "<p style=position:absolute;right:0;width:0>no",
        "<input style=display:inline;width:0 value=no>",
        "<p style='filter:contrast(0);background:url(a.png)'>no",
        "<div style=background:navy><i></i><p style=position:absolute;color:#fff>no",
        "<select style=height:0;padding-bottom:40px><option>no</select>",
        "<div style=position:fixed;left:0;top:0;translate:-100%><p>no",
        "<select style=color:#fff><option>no</select>",
        "<div style=background:red><p style=background:#fff><svg><text y=20 fill=#fff>no",
    ] {
        assert_hides_no(body);
    }
}

#[test]
fn text_that_only_seems_hidden_stays() {
    for body in [
        "<div style='font-size:0'><p style='font-size:14px'>yes",
        "<div style='visibility:hidden'><p style='visibility:visible'>yes",
        "<table bgcolor=navy><td style='color:#fff'>yes",
        "<div style='background:url(a.png)'><p style='color:#fff'>yes",
        "<p style='color:#fff;text-shadow:0 0 2px #000'>yes",
        "<p style='color:#0000;background:linear-gradient(red,blue);background-clip:text'>yes",
        "<div style=position:relative><img src=a><p style='position:absolute;top:0;color:#fff'>yes",
        "<link rel=stylesheet href=a.css><div class=dark><p style='color:#fff'>yes",
        "<p style='mso-hide:all;left:-9999px;height:0'>yes",
        "<b style='height:0;overflow:hidden;transform:scale(0)'>yes",
        "<p style='height:0;overflow:hidden'><b style=position:absolute>yes",
        "<p style='--a:var(--a);display:var(--a)'>yes",
        "<!--[if !mso]><!--><p>yes<!--<![endif]-->",
        "<p style='line-height:0;color:#000;background:#000'>yes",
        "<p style='position:relative;font:1em/0 a'>yes<i style='position:absolute;inset:0;background:red'></i>",
        "<p style='color:#0000;background:red;background-clip:text'><b style=clip-path:circle(0)>yes",
        "<div style=position:relative;color:#fff><p style='background:navy;position:absolute;inset:0;z-index:-1'></p>yes",
        "<div style='background:#fff;mix-blend-mode:multiply'><p style=position:relative;z-index:-1>yes",
        "<div style=position:absolute;left:-400px><center style=width:1200px>yes",
        "<div style=position:absolute;right:0><p>yes",
        "<div style=position:absolute;right:300px><p>yes",
        "<div style=position:absolute;right:300px><p style=position:absolute;right:0>yes",
        "<div style=position:absolute;left:200px;translate:-50%><p>yes",
        "<div style=height:20px;overflow:hidden;columns:3><br><br>yes",
        "<style>b {opacity:0} :hover > b {opacity:1}</style><p>yes<b>¶",
        "<svg width=90 height=30><rect width=9 height=30 fill=navy /><text y=20 fill=navy>yes",
        "<b style=filter:blur(0)><i style=position:fixed;top:100%>yes",
        "<p style='color:#0000;background:red;background-clip:text'><b style=filter:blur(30px)>yes",
        "<p style='color:#fff;background:red;background-clip:text'>yes",
        "<body bgcolor=black><div style=background:#fff><p style=height:0;color:#fff>yes",
        "<button style=display:table-column>yes",
        "<button style=width:0;overflow:clip>yes",
        "<b style=font-size:1%;clip-path:inset(0)>yes",
        "<dialog open style=width:0;overflow:auto>yes",
        "<input style=height:0;padding-top:20px value=yes>",
        "<style>p.on {display:block} p {display:none}</style><p class=on>yes",
        "<style>p {display:none} @media (min-width:768px) {p {display:block}}</style><p>yes",
        "<style>@media print, (max-width:600px), (prefers-color-scheme:dark) {p {opacity:0}}</style><p>yes",
        "<style>p::after, div p, p:hover {display:none} p, :unknown {display:none}</style><p>yes",
        "<style>@keyframes a { to {opacity:1} } p {opacity:0;animation:a 1s both}</style><p>yes",
    ] {
        assert_eq!(page(body).text, "yes\n", "{body}");
    }
}

#[test]
fn a_table_starts_afresh_only_in_a_page_without_a_doctype() {
    let body = "<div style='font-size:0;color:#fff'><table><td>yes</table>";
    assert_eq!(read_with(super::read, body).unwrap().text, "yes\n");
    assert_eq!(page(body).text, "");
}

#[test]
fn only_old_properties_may_leave_out_a_unit() {
    let read = |body| read_with(super::read, body).unwrap().text;
    assert_eq!(read("<p style='position:fixed;top:-9999'>no"), "");
    assert_eq!(read("<p style='position:fixed;inset:-9999 auto auto'>yes"), "yes\n");
}

const TAB: &str = "<button aria-controls=b>a</button><div role=tabpanel id=b hidden>b</div>";

#[test]
fn what_a_control_in_sight_opens_is_marked() {
    for body in [
        TAB,
        "<details><summary>a</summary>b</details>",
        "<style>p {display:none} :target {display:block}</style><a href=#b>a</a><p id=b>b",
    ] {
        assert_eq!(page(body).text, "a\n\n[collapsed] b\n", "{body}");
    }
    assert_reads(&[
        (
            "<style>p {opacity:0} :checked ~ p {opacity:1}</style><input type=checkbox><p>b",
            "[ ]\n\n[collapsed] b",
        ),
        (
            "<table><tr aria-controls=b><td>a<td>1<tr id=b hidden><td>b<td>2</table>",
            "| a | 1 |\n| [collapsed] b | 2 |",
        ),
    ]);
}

#[test]
fn what_the_pointer_or_the_focus_shows_is_marked() {
    for body in [
        "<style>p {display:none} div:hover p {display:block}</style><div>a<p>tip",
        "<style>p {position:absolute;left:-999em} :hover > p {left:0}</style><div>a<p>tip",
        "<style>p {opacity:0} :focus + p {opacity:1}</style><button>a</button><p>tip",
    ] {
        assert_eq!(page(body).text, "a\n\n[collapsed] tip\n", "{body}");
    }
}

#[test]
fn a_panel_that_nobody_can_open_is_hidden() {
    for body in [
        "<div role=tabpanel hidden>no</div>",
        "<a aria-controls=b></a><p id=b hidden>no",
        "<a aria-controls=b style=color:#fff>n</a><p id=b hidden>o",
        "<details><summary hidden>n</summary>o</details>",
        "<style>p {opacity:0} p:hover {opacity:1}</style><p>no",
        "<style>p {opacity:0} a:hover p {opacity:1}</style><a><p>no",
        "<style>p {opacity:0} :checked ~ p {opacity:1}</style><input type=checkbox hidden><p>no",
    ] {
        assert_hides_no(body);
    }
}

#[test]
fn a_mails_body_has_no_title_and_runs_no_script() {
    let body = format!("<title>no</title>{TAB}<noscript>c</noscript>");
    let read = |bytes: &[u8], reading: &mut Reading| {
        super::read_body(bytes, &mut super::Inserts::new(), &mut reading.out)
    };
    assert_eq!(read_with(read, &body).unwrap().text, "a c\n");
}

#[test]
fn self_closed_tags_end_in_xhtml_only() {
    let read = |body| {
        let page = format!("<html xmlns='http://www.w3.org/1999/xhtml'>{body}</html>");
        read_with(super::read, &page).unwrap().text
    };
    assert_eq!(read("<title/><script/><textarea/><b hidden=''/>a<br/><![CDATA[<b>]]>"), "a\n<b>\n");
    assert_eq!(read("a<div hidden=''/>no</div>"), "a\n");
}

#[test]
fn pages_that_would_take_too_long_are_refused() {
    let doubling = format!("<style>p{{{}color:red</style><p>a", "&,&{".repeat(40));
    for body in ["<div>".repeat(5000), doubling] {
        assert_eq!(read_with(super::read, &body).err(), Some(Fault::TooLarge));
    }
}

#[test]
fn deep_and_doubling_values_do_no_harm() {
    let doubling: String =
        (0..40).map(|at| format!("--v{at}:var(--v{0}) var(--v{0});", at + 1)).collect();
    for style in [doubling + "--v40:a;color:var(--v0)", format!("width:{}", "calc(".repeat(9999))] {
        assert_eq!(page(&format!("{}<p style='{style}'>yes", "<div>".repeat(990))).text, "yes\n");
    }
}
