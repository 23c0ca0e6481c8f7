use document::{Document, Fault, Kind};

use crate::office::tests::zip;
use crate::tests::{document, fault};

const BOX: &str = "x='72pt' y='54pt' width='288pt' height='216pt'";
const SHARED: &str = "<a><styles>\
    <default-style family='graphic'><text-properties color='#000000'/></default-style>\
    <style name='m-outline1' family='presentation'/>\
    <style name='m-outline2' family='presentation'><text-properties font-size='1pt'/></style>\
    <hatch name='pale' color='#fefefe'/><hatch name='dark' color='#000000'/>\
    </styles><automatic-styles><page-layout name='l'>\
    <page-layout-properties page-width='720pt' page-height='540pt'/></page-layout></automatic-styles>\
    <master-styles><layer-set><layer name='off' display='none'/></layer-set>\
    <master-page name='bare' page-layout-name='l'/><master-page name='m' page-layout-name='l'>\
    <frame class='title'><text-box><p>Click to edit</p></text-box></frame>\
    <frame><text-box><p>Logo</p></text-box></frame>\
    <frame class='footer'><text-box><p><footer/></p></text-box></frame>\
    <frame class='page-number'><text-box><p><page-number>#</page-number></p></text-box></frame>\
    </master-page></master-styles></a>";

fn content(pages: &str) -> String {
    let style = |name, family, group, properties| {
        format!("<style name='{name}' family='{family}'><{group}-properties {properties}/></style>")
    };
    let text = |name, properties| style(name, "text", "text", properties);
    let graphic = |name, properties| style(name, "graphic", "graphic", properties);
    let page = |name, properties| style(name, "drawing-page", "drawing-page", properties);
    let styles = [
        text("white", "color='#ffffff'"),
        text("tiny", "font-size='1pt'"),
        text("faint", "color='#000000' opacity='1%'"),
        text("clear", "color='#000000' opacity='0%'"),
        text("automatic", "color='#000000' use-window-font-color='true' opacity='0%'"),
        text("struck", "text-line-through-style='solid'"),
        text("raised", "text-position='super 58%'"),
        graphic("black", "fill='solid' fill-color='#000000'"),
        graphic("veil", "fill='solid' fill-color='#ff0000' opacity='50%'"),
        graphic("bare", "fill='none' textarea-vertical-align='top'"),
        graphic("white", "fill='solid' fill-color='#ffffff' textarea-vertical-align='top'"),
        graphic(
            "rim",
            "fill='none' stroke='solid' stroke-width='90pt' stroke-color='#000000' stroke-opacity='1%'",
        ),
        graphic("window", "fill='none' fill-use-slide-background='true'"),
        graphic(
            "pale",
            "fill='hatch' fill-hatch-name='pale' fill-color='#ffffff' fill-hatch-solid='true'",
        ),
        graphic("lined", "fill='hatch' fill-hatch-name='dark' fill-color='#ffffff'"),
        style("wide", "table-column", "table-column", "column-width='288pt'"),
        style("high", "table-row", "table-row", "row-height='216pt'"),
        style("low", "table-cell", "graphic", "textarea-vertical-align='bottom'"),
        text("large", "font-size='600pt'"),
        page("hidden", "visibility='hidden'"),
        page("dark", "fill='solid' fill-color='#000000'"),
        page("numbered", "display-page-number='true'"),
        "<list-style name='n'><level level='1' num-format='a' num-suffix=')'/></list-style>".into(),
    ];
    let (styles, footer) = (styles.concat(), "<footer-decl name='f'>Foot</footer-decl>");
    format!(
        "<a><automatic-styles>{styles}</automatic-styles><body><presentation>{footer}{pages}</presentation></body></a>"
    )
}

fn deck(pages: &str, more: &[(&str, &str)]) -> Vec<u8> {
    zip(&[&[("content.xml", &*content(pages)), ("styles.xml", SHARED)], more].concat())
}

fn page(style: &str, shapes: &str) -> String {
    format!("<page master-page-name='bare' style-name='{style}'>{shapes}</page>")
}

fn slide(shapes: &str) -> Document {
    document(deck(&page("", shapes), &[]))
}

fn text_box(attributes: &str, text: &str) -> String {
    format!("<frame {attributes}><text-box><p>{text}</p></text-box></frame>")
}

fn span(style: &str, text: &str) -> String {
    format!("<span style-name='{style}'>{text}</span>")
}

fn full_page(style: &str) -> String {
    let at = |top| format!("x='72pt' y='{top}pt' width='288pt' height='60pt'");
    let item = |text| format!("<list-item><p>{text}</p></list-item>");
    let list = format!("<list style-name='n'>{}{}</list>", item("One"), item("Two"));
    let cell = |text| format!("<table-cell><p>{text}</p></table-cell>");
    let row =
        |texts: [&'static str; 2]| format!("<table-row>{}</table-row>", texts.map(cell).concat());
    let shapes = [
        format!(
            "<g>{}</g>",
            text_box(&at(100), "Pay <a href='https://a.example/?a&amp;b'>here</a>")
        ),
        text_box(&at(0), &format!("{} 10{}", span("struck", "100"), span("raised", "6"))),
        text_box(&format!("class='title' {}", at(450)), "Offer"),
        format!("<frame {}><text-box>{list}</text-box></frame>", at(200)),
        format!(
            "<frame {}><table>{}{}</table></frame>",
            at(300),
            row(["Item", "EUR"]),
            row(["", "3.89"])
        ),
        format!("<notes>{}</notes>", text_box("class='notes'", "Smile")),
        "<annotation><creator>Ann</creator><p>Why?</p></annotation>".into(),
    ];
    format!(
        "<page master-page-name='m' style-name='{style}' use-footer-name='f'>{}</page>",
        shapes.concat()
    )
}

#[test]
fn a_slide_has_its_title_its_boxes_its_margins_and_its_remarks() {
    let read = document(deck(&(full_page("hidden") + &full_page("numbered")), &[]));
    let text = "\u{c}# Offer\n\n~~100~~ 10^6\n\nPay here <https://a.example/?a&b>\n\na) One\nb) Two\n\n\
        | Item | EUR |\n| | 3.89 |\n\nLogo\n\nFoot\n\n2\n\n[notes] Smile\n\n[comment by Ann] Why?\n";
    assert_eq!((&*read.text, read.kind, read.hidden_chars), (text, Kind::Odp, 44));
}

#[test]
fn words_have_the_rectangle_of_their_shape() {
    assert_eq!(
        slide(&text_box(BOX, "Total")).spans.iter().next().unwrap().rectangle,
        Some([0.1, 0.1, 0.5, 0.5])
    );
    let turned =
        "width='216pt' height='288pt' transform='rotate (1.5707963) translate (72pt 270pt)'";
    assert_eq!(
        slide(&text_box(turned, "Total")).spans.iter().next().unwrap().rectangle,
        Some([0.1, 0.1, 0.5, 0.5])
    );
}

#[test]
fn what_cannot_be_seen_is_left_out() {
    let cover = |style| format!("<rect style-name='{style}' {BOX}/>");
    let (plain, white) = (text_box(BOX, "no"), text_box(BOX, &span("white", "no")));
    let second_level =
        "<list><list-item><list><list-item><p>no</p></list-item></list></list-item></list>";
    let hidden = [
        white.clone(),
        text_box(BOX, &span("tiny", "no")),
        text_box(BOX, &span("faint", "no")),
        text_box(BOX, &span("clear", "no")),
        text_box("x='800pt' y='0pt' width='99pt' height='50pt'", "no"),
        text_box("display='none'", "no"),
        text_box("layer='off'", "no"),
        text_box("class='title' placeholder='true'", "no"),
        text_box(&format!("style-name='black' {BOX}"), "no"),
        plain.clone() + &cover("black"),
        format!("<frame style-name='m-outline1'><text-box>{second_level}</text-box></frame>"),
    ];
    for shapes in hidden {
        let read = slide(&shapes);
        assert_eq!((&*read.text, read.hidden_chars), ("", 2), "{shapes}");
    }
    assert_eq!(slide(&text_box(BOX, &span("automatic", "no"))).text, "no\n");
    assert_eq!(slide(&(cover("black") + &white)).text, "no\n");
    assert_eq!(slide(&(plain.clone() + &cover("veil"))).text, "no\n");
    assert_eq!(
        document(deck(&(page("dark", &white) + &page("dark", &plain)), &[])).text,
        "no\n\u{c}"
    );
}

fn custom(style: &str, geometry: &str, text: &str) -> String {
    format!(
        "<custom-shape style-name='{style}' {BOX}><p>{text}</p><enhanced-geometry {geometry}/></custom-shape>"
    )
}

fn is_shown(shapes: &[&str]) -> bool {
    slide(&shapes.concat()).text.contains("word")
}

#[test]
fn a_shape_covers_what_its_preset_or_its_path_fills() {
    let in_corner = text_box("x='80pt' y='56pt' width='60pt' height='30pt'", "word");
    let under = |geometry: &str| is_shown(&[&in_corner, &custom("black", geometry, "")]);
    let path = "enhanced-path='M 0 0 L 9 0 9 9 0 9 Z N'";
    assert!(!under(&format!("viewBox='0 0 900 900' sub-view-size='9 9' {path}")));
    assert!(under(&format!("viewBox='0 0 900 900' {path}")));
    assert!(under("viewBox='0 0 9 9' enhanced-path='M 0 0 L 9 0 9 9 0 9 Z F N'"));
    assert!(under("type='ooxml-triangle' modifiers='0'"));
    assert!(!under("type='ooxml-triangle' modifiers='0' mirror-vertical='true'"));
    let polygon =
        format!("<polygon style-name='black' {BOX} viewBox='0 0 5 5' points='0,0 5,0 5,5 0,5'/>");
    assert!(!is_shown(&[&in_corner, &polygon]));
}

#[test]
fn text_stands_where_its_shape_or_its_cell_puts_it() {
    let top = "<rect style-name='black' x='0pt' y='0pt' width='720pt' height='150pt'/>";
    let in_form = |geometry| is_shown(&[&custom("bare", geometry, "word"), top]);
    assert!(!in_form("type='ooxml-ellipse'"));
    assert!(in_form("type='ooxml-triangle'"));
    assert!(in_form("type='ooxml-rect' mirror-vertical='true'"));
    assert!(in_form("type='ooxml-rect' text-rotate-angle='90'"));
    assert!(!in_form("type='ooxml-rect' text-rotate-angle='-90'"));
    let in_cell = |style| {
        let cell = format!("<table-cell style-name='{style}'><p>word</p></table-cell>");
        let rows = format!(
            "<table-column style-name='wide'/><table-row style-name='high'>{cell}</table-row>"
        );
        is_shown(&[&format!("<frame {BOX}><table>{rows}</table></frame>"), top])
    };
    assert_eq!((in_cell(""), in_cell("low")), (false, true));
}

#[test]
fn turned_text_that_leaves_its_shape_stands_on_the_slide() {
    let turned =
        custom("white", "type='rectangle' text-rotate-angle='-90'", &span("white", "word"));
    assert_eq!(document(deck(&page("dark", &turned), &[])).text, "word\n");
}

#[test]
fn an_empty_line_is_as_high_as_its_span() {
    let after = |start: String| is_shown(&[&text_box(BOX, &(start + "word"))]);
    assert!(!after(span("large", "<line-break/>")));
    assert!(!after(span("large", "") + "</p><p>"));
    assert!(after(span("tiny", "<line-break/>")));
}

#[test]
fn hatches_lines_and_the_slide_s_background_have_their_colours() {
    let (white, black) = (text_box(BOX, &span("white", "word")), text_box(BOX, "word"));
    let panel = |style| format!("<rect style-name='{style}' {BOX}/>");
    assert!(!is_shown(&[&panel("pale"), &white]) && !is_shown(&[&black, &panel("pale")]));
    assert!(is_shown(&[&panel("lined"), &white]) && is_shown(&[&black, &panel("lined")]));
    assert!(!is_shown(&[&panel("black"), &panel("window"), &white]));
    assert!(!is_shown(&[&panel("rim"), &white]));
}

#[test]
fn a_metafile_covers_text_if_it_fills_its_frame() {
    let shapes =
        text_box(BOX, "word") + &format!("<frame {BOX}><image href='Pictures/p.wmf'/></frame>");
    let under = |width: char| {
        let header = format!("\x01\0\x09\0\0\x03{}", "\0".repeat(12));
        let window = "\x05\0\0\0\x0c\x02\x64\0\x64\0";
        let rectangle = format!("\x07\0\0\0\x1b\x04\x64\0{width}\0\0\0\0\0");
        let picture = format!("{header}{window}{rectangle}\x03\0\0\0\0\0");
        document(deck(&page("", &shapes), &[("Pictures/p.wmf", &picture)])).text
    };
    assert_eq!([under('\x64'), under('\x01')], ["", "word\n"]);
}

#[test]
fn a_link_keeps_only_a_colour_that_is_its_alone() {
    let link = "<a href='https://a.example/'>word</a>";
    assert!(!is_shown(&[&text_box(BOX, &span("white", link))]));
    assert!(is_shown(&[&text_box(BOX, &span("white", &format!("no {link}")))]));
    assert!(is_shown(&[&text_box(&format!("style-name='black' {BOX}"), link)]));
}

#[test]
fn an_object_is_an_attachment_a_chart_or_a_picture() {
    let read = |content: &str| {
        let frame = format!("<frame {BOX}><object href='./O'/><image href='P/p'/></frame>");
        let read = document(deck(&page("", &frame), &[("O/content.xml", content), ("P/p", "?")]));
        assert!(read.unread.is_empty());
        read.text
    };
    assert_eq!(
        read("<a><body><text><p>Pay 120</p></text></body></a>"),
        "[attachment 1]\nPay 120\n"
    );
    assert_eq!(read("<math><annotation>a over b</annotation></math>"), "a over b\n");
    let row = "<table-row><table-cell><p>East</p></table-cell><table-cell><p>4</p></table-cell></table-row>";
    let chart = format!("<a><body><chart><title><p>Sales</p></title>{row}</chart></body></a>");
    assert_eq!(read(&chart), "Sales\n\n| East | 4 |\n");
    assert_eq!(read("<a><body><drawing/></body></a>"), "");
}

#[test]
fn repeats_and_a_document_inside_itself_are_too_large() {
    let row = "<table-row number-rows-repeated='2000000000'><table-cell/></table-row>";
    let table = page("", &format!("<frame><table>{row}</table></frame>"));
    assert_eq!(fault(deck(&table, &[])), Some(Fault::TooLarge));
    assert_eq!(slide("<frame><object href='.'/></frame>").unread[0].code, Fault::TooLarge);
}

#[test]
fn no_change_to_a_file_panics() {
    let whole = content(&full_page("numbered"));
    let values = Vec::from_iter(whole.split('\''));
    let odd = ["", "-1", "0pt", "-9e30pt", "NaN%", "2147483647", "matrix(0 0 0 0 0 0)", "<"];
    let mut seed = 1_usize;
    for round in 0..300 {
        let mut changed = values.clone();
        for _ in 0..4 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            changed[(seed >> 33) % (values.len() / 2) * 2 + 1] = odd[(seed >> 20) % odd.len()];
        }
        let changed = changed.join("'");
        let cut = if round % 20 == 0 { &changed[..round * 5] } else { &changed };
        fault(zip(&[("content.xml", cut), ("styles.xml", SHARED)]));
    }
}
