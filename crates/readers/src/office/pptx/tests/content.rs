use super::{Deck, graphic, paragraph, placeholder, shape, text_of};

fn read(paragraphs: &str) -> String {
    text_of(&shape([0, 0, 700, 500], "", paragraphs))
}

fn with_part(shapes: &str, name: &str, xml: &str) -> String {
    Deck { shapes, parts: &[(name, xml.as_bytes())], ..Deck::default() }.read().text
}

#[test]
fn runs_keep_what_their_look_means() {
    let run = |look: &str, text: &str| format!("<r>{look}<t>{text}</t></r>");
    let linked = "<rPr><hlinkClick r:id='web'/></rPr>";
    let fraction = "<m><f><num><r><t>a+b</t></r></num><den><r><t>2</t></r></den></f></m>";
    for (runs, shown) in [
        (run("<rPr strike='sngStrike'/>", "100") + &run("", "80"), "~~100~~80"),
        (run("", "10") + &run("<rPr baseline='30000'/>", "6"), "10^6"),
        (run("<rPr><latin typeface='Symbol'/></rPr>", "p") + &run("", "r"), "πr"),
        (run("<rPr><sym typeface='Symbol'/></rPr>", "a \u{f0b3} 5"), "a ≥ 5"),
        (run(linked, "pay ") + &run(linked, "here"), "pay here <https://example.com/a>"),
        (run("", "1") + &run("<rPr><noFill/></rPr>", "0") + &run("", "2"), "1 2"),
        (fraction.into(), "(a+b)/2"),
    ] {
        assert_eq!(read(&format!("<p>{runs}</p>")), shown);
    }
}

#[test]
fn lists_count_on_each_level() {
    let item = |level, bullet, text| {
        format!("<p><pPr lvl='{level}'>{bullet}</pPr><r><t>{text}</t></r></p>")
    };
    let (number, letter) =
        ("<buAutoNum type='arabicPeriod' startAt='3'/>", "<buAutoNum type='alphaLcParenR'/>");
    let list = [
        item(0, number, "A"),
        item(1, letter, "B"),
        item(0, number, ""),
        item(0, number, "C"),
        item(1, letter, "D"),
        item(0, "<buChar char='•'/>", "E"),
        item(0, "<buFont typeface='Wingdings'/><buChar char='þ'/>", "F"),
    ];
    assert_eq!(read(&list.concat()), "3. A\n  a) B\n4. C\n  a) D\n- E\n- [x] F");
}

#[test]
fn a_merged_cell_leaves_the_others_in_their_columns() {
    let cell = |merge, text| format!("<tc {merge}><txBody>{}</txBody></tc>", paragraph("", text));
    let rows = [
        [cell("gridSpan='2'", "a"), cell("hMerge='1'", "no"), cell("", "b")],
        [cell("", "c"), cell("", "d"), cell("", "e")],
    ];
    let rows = rows.map(|cells| format!("<tr>{}</tr>", cells.concat())).concat();
    assert_eq!(text_of(&graphic(&format!("<tbl>{rows}</tbl>"))), "| a | | b |\n| c | d | e |");
}

#[test]
fn a_chart_gives_its_values_as_they_show() {
    let cache = |code, value| {
        format!(
            "<numCache><formatCode>{code}</formatCode><pt idx='0'><v>{value}</v></pt></numCache>"
        )
    };
    let series = |name, day, value| {
        let (days, values) = (cache("m/d/yyyy", day), cache("0.0%", value));
        format!("<ser><tx><v>{name}</v></tx><cat>{days}</cat><val>{values}</val></ser>")
    };
    let shown =
        [series("A", "46112", "0.065"), series("B", "46112", "1"), series("C", "46113", "0")];
    let chart = format!(
        "<chartSpace>{}<extLst>{}</extLst></chartSpace>",
        shown.concat(),
        series("no", "1", "1")
    );
    assert_eq!(
        with_part(&graphic("<chart r:id='chart'/>"), "chart", &chart),
        "| | A | B | | C |\n| 2026-03-31 | 6.5% | 100.0% | 2026-04-01 | 0.0% |\n"
    );
}

#[test]
fn a_diagram_is_its_outline() {
    let point = |id| format!("<pt modelId='{id}'><t>{}</t></pt>", paragraph("", id));
    let points = ["Bob", "loose", "Ann", "Eve"].map(point).concat();
    let line = |(from, to, order)| format!("<cxn srcId='{from}' destId='{to}' srcOrd='{order}'/>");
    let lines =
        [("0", "Eve", 1), ("0", "Ann", 0), ("Ann", "Bob", 0), ("Bob", "Ann", 0)].map(line).concat();
    let model = format!(
        "<dataModel><ptLst><pt modelId='0' type='doc'/>{points}</ptLst><cxnLst>{lines}</cxnLst></dataModel>"
    );
    assert_eq!(
        with_part(&graphic("<relIds r:dm='data'/>"), "data", &model),
        "- Ann\n  - Bob\n- Eve\n"
    );
}

#[test]
fn notes_and_comments_are_marked() {
    let notes = placeholder("type='body'", "", &paragraph("", "Smile"));
    let notes = format!("<notes><spTree>{notes}</spTree></notes>");
    assert_eq!(with_part("", "notesSlide", &notes), "[notes] Smile\n");

    let body = |text| format!("<txBody>{}</txBody>", paragraph("", text));
    let modern = format!(
        "<cm authorId='1'><replyLst><reply>{}</reply></replyLst>{}</cm>",
        body("Yes"),
        body("Sure?")
    );
    let comments = format!("<cmLst><cm authorId='1'><text>Old</text></cm>{modern}</cmLst>");
    let authors = b"<authorLst><author id='1' name='Ann'/></authorLst>";
    let deck = Deck {
        parts: &[("comments", comments.as_bytes()), ("authors", authors)],
        ..Deck::default()
    };
    assert_eq!(
        deck.read().text,
        "[comment by Ann] Old\n\n[comment by Ann] Sure?\n\n[comment] Yes\n"
    );
}
