use crate::office::tests::{odt, zip};
use crate::tests::document;

#[test]
fn an_open_document_loses_its_hidden_and_deleted_text() {
    let read = document(odt(
        "<tracked-changes><p>no</p></tracked-changes><h outline-level='2'>a<s c='2'/>b</h>\
        <list><list-item><p>c<span style-name='b'>no</span><note><note-body><p>d</p></note-body></note></p></list-item></list>\
        <section display='none'><p>no</p></section>",
    ));
    assert_eq!((&*read.text, read.hidden_chars), ("## a  b\n\n- c[^1]\n\n[^1]: d\n", 6));
}

/// The text of a body, less the last line's end. `shared` is what `styles.xml` holds.
fn text(automatic: &str, shared: &str, body: &str) -> String {
    let content = format!(
        "<a><automatic-styles>{automatic}</automatic-styles><body><text>{body}</text></body></a>"
    );
    let file = zip(&[("content.xml", &content), ("styles.xml", &format!("<a>{shared}</a>"))]);
    document(file).text.trim_end().into()
}

fn style(family: &str, properties: &str) -> String {
    format!("<style name='a' family='{family}'><{family}-properties {properties}/></style>")
}

#[test]
fn a_spans_look_keeps_its_value() {
    for (properties, inner, shown) in [
        ("text-position='super 58%'", "2", "10^2"),
        ("text-position='33% 100%'", "2", "10^2"),
        ("text-position='0% 100%'", "2", "102"),
        ("text-line-through-style='solid'", "2", "10~~2~~"),
        ("font-name='Symbol1'", "m", "10μ"),
        ("text-transform='uppercase'", "mw", "10MW"),
    ] {
        let fonts =
            "<font-face-decls><font-face name='Symbol1' font-family='Symbol'/></font-face-decls>";
        let body = format!("<p>10<span style-name='a'>{inner}</span></p>");
        assert_eq!(text(&style("text", properties), fonts, &body), shown);
    }
}

#[test]
fn fields_and_controls_read_as_they_show() {
    let declared = "<user-field-decls><user-field-decl name='n' string-value='900'/></user-field-decls>\
        <forms><form><text id='t' value='old' current-value='new'/>\
        <checkbox id='c' label='Agreed' current-state='checked'/>\
        <listbox id='l'><option label='a'/><option label='b' current-selected='true'/></listbox></form></forms>";
    for (field, shown) in [
        ("<title>Lease</title>", "Lease"),
        ("<user-field-get name='n'>100</user-field-get>", "900"),
        ("a<variable-set display='none'>no</variable-set>", "a"),
        ("<hidden-text condition='ooow:0' string-value='yes'/>", "yes"),
        ("a<hidden-text condition='ooow:n == \"900\"' is-hidden='false'>no</hidden-text>", "a"),
        ("<conditional-text condition='1' string-value-if-true='yes'>no</conditional-text>", "yes"),
        ("<control control='t'/><control control='c'/><control control='l'/>", "new [x] Agreed b"),
        ("<a href='https://a.example'>pay</a>", "pay <https://a.example>"),
        (
            "a<annotation><creator>Ann</creator><date>1</date><p>b</p></annotation>",
            "a[^1]\n\n[^1]: [comment by Ann] b",
        ),
    ] {
        assert_eq!(text("", "", &format!("{declared}<p>{field}</p>")), shown);
    }
}

#[test]
fn headings_and_continued_lists_have_their_numbers() {
    let outline = "<styles><outline-style><outline-level-style level='1' num-format='I'/>\
        <outline-level-style level='2' num-format='1' display-levels='2'/></outline-style></styles>";
    let numbers = "<list-style name='n'><list-level-style-number level='1' num-format='a' num-suffix=')'/></list-style>";
    let list = |more| format!("<list style-name='n' {more}><list-item><p>x</p></list-item></list>");
    let lists = [
        list("id='one'"),
        list(""),
        list("continue-list='one'"),
        list("continue-numbering='true'"),
    ];
    let body = format!("<h>x</h><h outline-level='2'>x</h>{}", lists.concat());
    assert_eq!(text(numbers, outline, &body), "# I x\n\n## I.1 x\n\na) x\na) x\nb) x\nc) x");
}

#[test]
fn text_that_no_page_shows_is_left_out() {
    let white = style("text", "color='#ffffff'");
    let word = "<p><span style-name='a'>word</span></p>";
    let cell = format!(
        "<table><table-row style-name='a'><table-cell style-name='a'>{word}</table-cell></table-row></table>"
    );
    let shape = |y| {
        format!("<p><rect style-name='a' x='0pt' y='{y}pt' width='500pt' height='60pt'/></p>{word}")
    };
    let navy =
        |side| style("graphic", &format!("fill='solid' fill-color='#1f3864' run-through='{side}'"));
    for (styles, body, is_seen) in [
        (white.clone(), word.into(), false),
        (white.clone() + &style("table-cell", "background-color='#000000'"), cell.clone(), true),
        (style("text", "color='#000000' opacity='1%'"), word.into(), false),
        (style("text", "font-size='0.02cm'"), word.into(), false),
        (style("table-row", "row-height='1pt'"), cell, false),
        (white.clone() + &navy("background"), shape(0), true),
        (white + &navy("background"), shape(300), false),
        (navy("foreground"), shape(0), false),
        (
            String::new(),
            "<p>word<span><hidden-paragraph condition='ooow:1'/></span></p>".into(),
            false,
        ),
    ] {
        assert_eq!(
            text(&styles, "", &(body.clone() + "<p>end</p>")).contains("word"),
            is_seen,
            "{styles}{body}"
        );
    }
}

#[test]
fn the_header_of_a_page_that_is_not_used_is_left_out() {
    let master =
        |name| format!("<master-page name='{name}'><header><p>{name}</p></header></master-page>");
    let shared =
        format!("<master-styles>{}{}</master-styles>", master("Other"), master("Standard"));
    assert_eq!(text("", &shared, "<p>a</p>"), "Standard\n\na");
    let style = "<style name='a' family='paragraph' master-page-name='Other'/>";
    assert_eq!(text(style, &shared, "<p style-name='a'>a</p>"), "Other\n\na");
}

#[test]
fn a_left_header_is_read_unless_it_is_off_or_the_text_is_short() {
    for (display, lines, is_shown) in [("true", 1, false), ("true", 25, true), ("false", 99, false)]
    {
        let shared = format!(
            "<master-styles><master-page name='a'><header/>\
             <header-left display='{display}'><p>left</p></header-left></master-page></master-styles>"
        );
        assert_eq!(text("", &shared, &"<p>a</p>".repeat(lines)).contains("left"), is_shown);
    }
}

fn assert_seen(cases: &[(String, &str, bool)]) {
    let named = "<styles><style name='dark' family='paragraph'>\
        <paragraph-properties background-color='#000000'/></style></styles>";
    for (styles, body, is_seen) in cases {
        let read = text(styles, named, &format!("{body}<p>end</p>"));
        assert_eq!(read.contains("word"), *is_seen, "{styles}{body}");
    }
}

/// The style of paragraphs, with the properties of the paragraph and those of its text.
fn paragraph_style(own: &str, text: &str) -> String {
    format!(
        "<style name='a' family='paragraph'><paragraph-properties {own}/><text-properties {text}/></style>"
    )
}

#[test]
fn styles_combine_as_in_libreoffice() {
    let word = "<p style-name='a'><span style-name='a'>word</span></p>";
    let white = paragraph_style("", "color='#ffffff'");
    let nesting = style("text", "display='none'")
        + &style("text", "font-weight='bold'").replace("'a'", "'b'");
    let nested = "<span style-name='a'><span style-name='b'>word</span></span>";
    let clear = paragraph_style("background-color='transparent'", "color='#ffffff'");
    assert_seen(&[
        (nesting.clone(), &format!("<p>{nested}</p>"), true),
        (nesting, &format!("<p>a{nested}</p>"), false),
        (paragraph_style("", "text-position='0% 1%'"), word, false),
        (white + &style("text", "use-window-font-color='false'"), word, false),
        (style("text", "color='#ffffff' opacity='0%'"), word, true),
        (style("text", "color='#fdfdfd' opacity='0%'"), word, false),
        (style("text", "color='#000000' opacity='1%' font-relief='embossed'"), word, false),
        (
            style("text", "color='#000000' opacity='1%' text-outline='true'")
                + &paragraph_style("background-color='#000000'", ""),
            word,
            false,
        ),
        (
            paragraph_style("text-indent='-1000pt'", ""),
            &format!("<p><note><note-body>{word}</note-body></note></p>"),
            true,
        ),
        (
            paragraph_style("background-color='#000000'", "")
                + &style("graphic", "fill='solid' fill-color='#ffffff' run-through='background'"),
            &format!("<p><rect style-name='a' width='595pt' height='99pt'/></p>{word}"),
            false,
        ),
        (clear.replace("family", "parent-style-name='dark' family"), word, true),
    ]);
}

#[test]
fn a_drawn_shape_shows_less_than_a_frame() {
    let shape = |content| {
        format!("<p><rect style-name='a' width='200pt' height='20pt'>{content}</rect></p>")
    };
    let word = "<p style-name='a'>word</p>";
    let black = style("graphic", "fill='solid' fill-color='#000000'")
        + &paragraph_style("", "color='#000000'");
    assert_seen(&[
        (String::new(), &shape("<p><text-input>word</text-input></p>"), false),
        (String::new(), &shape("<p>word<hidden-paragraph condition='ooow:1'/></p>"), true),
        (paragraph_style("line-height='1pt'", ""), &shape(word), false),
        (
            String::new(),
            &shape(&format!("<p/><p/>{word}")).replace("<rect", "<rect y='900pt'"),
            false,
        ),
        (black.clone(), &shape(word), false),
        (black, &shape(&format!("<p/><p/>{word}")), true),
    ]);
}

#[test]
fn a_shape_covers_only_the_text_that_is_surely_under_it() {
    let cover = style("graphic", "fill='solid' fill-color='#000000'");
    let under =
        |content| format!("<p><rect style-name='a' width='300pt' height='99pt'/></p>{content}");
    let table = under(
        "<table style-name='a'><table-row><table-cell><p>word</p></table-cell></table-row></table>",
    );
    assert_seen(&[
        (cover.clone() + &style("table", "width='200pt' align='left'"), &table, false),
        (cover.clone() + &style("table", "width='200pt' align='right'"), &table, true),
        (
            cover + &paragraph_style("margin-left='1000pt'", ""),
            &under("<p style-name='a'>word</p>"),
            true,
        ),
    ]);
}

#[test]
fn the_letters_of_a_low_line_stand_on_what_is_above_it() {
    let low = |own| paragraph_style(&format!("line-height='1%' {own}"), "color='#000000'");
    let dark = "background-color='#000000'";
    let word = "<p style-name='a'>word</p>";
    let cell = |before| {
        format!(
            "<table><table-row><table-cell style-name='a'>{before}{word}</table-cell></table-row></table>"
        )
    };
    assert_seen(&[
        (low(dark), word, true),
        (low("") + &style("table-cell", dark), &cell(""), true),
        (low("") + &style("table-cell", dark), &cell("<p/>"), false),
    ]);
}

#[test]
fn text_that_hangs_out_of_its_cell_stands_on_the_cell_before() {
    let styles = style("table-cell", "background-color='#000000'")
        + &paragraph_style("margin-left='-15pt'", "color='#000000'");
    let row = |first| {
        format!(
            "<table><table-row><table-cell style-name='{first}'/>\
        <table-cell style-name='a'><p style-name='a'>word</p></table-cell></table-row></table>"
        )
    };
    assert_seen(&[(styles.clone(), &row("a"), false), (styles, &row("plain"), true)]);
}
