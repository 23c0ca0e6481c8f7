use crate::tests::document;

#[test]
fn a_page_keeps_its_headings_lists_and_tables() {
    let page = "<h2>Or<b>der</b></h2><p>a\n b<br>10<sup>2</sup><ol start=3><li>x<ul><li>y</ul></ol>\
        <table><td><table><tr><td rowspan=2>a|<td>b<br>c<tr><td>d<td></table><td>side</table><pre> 1  2</pre>";
    assert_eq!(
        document(page).text,
        "## Order\n\na b\n10^2\n\n3. x\n  - y\n\n| a\\| | b<br>c |\n| | d |\n\nside\n\n 1  2\n"
    );
}

#[test]
fn what_a_browser_hides_is_counted_and_left_out() {
    let styles = "display:/**/NONE|d\\69splay:none|visibility:hidden|opacity:0|font-size:0|font:0/0 a|\
        color:#FFF|color:rgba(0,0,0,0)|max-height:0;overflow:hidden|position:absolute;left:-9999px|\
        color:black;background:#000|transform:scale(0)|display:none!important;display:block";
    let others = [
        "<!--no-->",
        "<p hidden>no",
        "<template>no</template>",
        "<input type=hidden value=no>",
        "<style>.a, #b {display:none}</style><i class='z a'>n</i><i id=b>o</i>",
        "<style>@media screen {div > p b {opacity:0}}</style><div><p><i><b>no",
        "<table><tr style='display:none'><td>no</table>",
        "<b hidden><p>n</b><font color=white>o",
    ];
    let styled = styles.split('|').map(|it| format!("<p style='{it}'><b>no</b>"));
    for hidden in styled.chain(others.map(String::from)) {
        let read = document(format!("<div>yes</div>{hidden}"));
        assert_eq!((&*read.text, read.hidden_chars), ("yes\n", 2), "{hidden}");
    }
}

#[test]
fn what_a_later_rule_shows_again_stays() {
    for shown in [
        "<div style='font-size:0'><p style='font-size:14px'>yes",
        "<div style='visibility:hidden'><p style='visibility:visible'>yes",
        "<table bgcolor=navy><td style='color:#fff'>yes",
        "<div style='background:url(a.png)'><p style='color:#fff'>yes",
        "<link rel=stylesheet href=a.css><div class=dark><p style='color:#fff'>yes",
        "<style>p.on {display:block} p {display:none}</style><p class=on>yes",
        "<style>@media print {p {display:none}} @media (max-width:600px) {p {display:none}}</style><p>yes",
        "<style>p::after, div p {display:none}</style><p>yes",
    ] {
        assert_eq!(document(shown).text, "yes\n", "{shown}");
    }
}
