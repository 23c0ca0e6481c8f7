use super::{run, text};
use crate::office::tests::{paragraph, zip};
use crate::tests::document;

fn field(instruction: &str, result: &str) -> String {
    format!(
        "<r><fldChar fldCharType='begin'/><instrText>{instruction}</instrText></r>{result}\
         <r><fldChar fldCharType='end'/></r>"
    )
}

fn result(text: &str) -> String {
    format!("<r><fldChar fldCharType='separate'/></r>{}", run("", text))
}

#[test]
fn a_runs_look_keeps_its_value() {
    let styles = "<styles><style styleId='a'><rPr><rFonts ascii='Symbol'/></rPr></style>\
        <style styleId='b'><basedOn val='a'/></style></styles>";
    for (runs, shown) in [
        (run("<dstrike/>", "100") + &run("", "80"), "~~100~~80"),
        (run("", "19") + &run("<vertAlign val='superscript'/>", "99"), "19^99"),
        (run("", "10") + &run("<position val='8'/>", "6"), "10^6"),
        (run("<position val='8'/>", "10") + &run("<position val='9'/>", "6"), "106"),
        (run("", "101") + &run("<vertAlign val='subscript'/>", "2"), "101_2"),
        (run("<rStyle val='b'/>", "m") + &run("", "g"), "μg"),
        (run("<rStyle val='b'/><rFonts asciiTheme='minorHAnsi'/>", "mg"), "mg"),
        (run("<rFonts eastAsia='Symbol' cs='Symbol'/>", "mg"), "mg"),
        (run("<caps/>", "5 mw, 5 µs"), "5 MW, 5 µS"),
        ("<r><sym font='Wingdings' char='F0FE'/></r>".into(), "[x]"),
        (run("", "1") + &run("<color val='FFFFFF'/>", "x") + &run("", "0"), "1 0"),
    ] {
        assert_eq!(text(&format!("<p>{runs}</p>"), &[("styles", styles)]), shown);
    }
}

#[test]
fn fields_and_controls_read_as_they_show() {
    let form =
        |data| format!("<r><fldChar fldCharType='begin'><ffData>{data}</ffData></fldChar></r>");
    let control = |state, sign| {
        let state = format!("<sdtPr><checkbox><checked val='{state}'/></checkbox></sdtPr>");
        format!("<sdt>{state}<sdtContent>{}</sdtContent></sdt>", run("", sign))
    };
    let nested = format!("IF </instrText></r>{}<r><instrText> = 1", field("REF a", &result("no")));
    for (runs, shown) in [
        (
            field(r#"HYPERLINK \o "tip" "https://a.example""#, &result("pay")),
            "pay <https://a.example>",
        ),
        (field(&nested, &result("yes")), "yes"),
        (field(r#"SYMBOL 109 \f "Symbol""#, ""), "μ"),
        (field("MACROBUTTON NoMacro Your name", ""), "Your name"),
        (form("<checkBox><default val='0'/><checked/></checkBox>"), "[x]"),
        (form("<ddList><result val='1'/><listEntry val='a'/><listEntry val='b'/></ddList>"), "b"),
        (control(0, "☐") + &control(1, "✓"), "[ ] [x]"),
    ] {
        assert_eq!(text(&format!("<p>{runs}</p>"), &[]), shown);
    }
}

#[test]
fn a_link_gives_its_address() {
    let links = |link| format!("<Relationships><Relationship Id='a' {link}/></Relationships>");
    let main = format!(
        "<document><body><p><hyperlink r:id='a'>{}</hyperlink></p></body></document>",
        run("", "pay")
    );
    let file = zip(&[
        ("_rels/.rels", &links("Type='officeDocument' Target='a.xml'")),
        ("_rels/a.xml.rels", &links("TargetMode='External' Target='https://a.example'")),
        ("a.xml", &main),
    ]);
    assert_eq!(document(file).text, "pay <https://a.example>\n");
}

#[test]
fn a_formula_keeps_its_parts_apart() {
    let part = |name, text| format!("<{name}>{}</{name}>", run("", text));
    let half = format!("<f>{}{}</f>", part("num", "1"), part("den", "2"));
    for (formula, shown) in [
        (run("", "3") + &half, "3 (1)/(2)"),
        (format!("<rad>{}{}</rad>", part("deg", "3"), part("e", "8")), "^(3)√(8)"),
        (
            format!("<d><dPr><begChr val='['/></dPr>{}{}</d>", part("e", "0"), part("e", "1")),
            "[0|1)",
        ),
        (format!("<m><mr>{0}{0}</mr><mr>{0}{0}</mr></m>", part("e", "1")), "1, 1; 1, 1"),
        (format!("<nary>{}{}</nary>", part("sub", "0"), part("e", "x")), "∫_(0) x"),
    ] {
        assert_eq!(text(&format!("<p><oMath>{formula}</oMath></p>"), &[]), shown);
    }
}

#[test]
fn lists_are_numbered_as_word_shows_them() {
    let level = |depth, format, pattern, more| {
        format!(
            "<lvl ilvl='{depth}'><numFmt val='{format}'/><lvlText val='{pattern}'/>{more}</lvl>"
        )
    };
    let numbering = format!(
        "<numbering><abstractNum abstractNumId='0'><styleLink val='s'/>{}{}{}</abstractNum>\
         <abstractNum abstractNumId='1'><numStyleLink val='s'/></abstractNum>\
         <num numId='1'><abstractNumId val='0'/></num><num numId='2'><abstractNumId val='1'/>\
         <lvlOverride ilvl='0'><startOverride val='7'/></lvlOverride></num></numbering>",
        level(0, "upperRoman", "%1", ""),
        level(1, "decimalZero", "%1.%2", "<isLgl/><pStyle val='b'/>"),
        level(2, "ordinal", "%3", "<lvlRestart val='0'/>"),
    );
    let styles =
        "<styles><style styleId='b'><pPr><numPr><numId val='1'/></numPr></pPr></style></styles>";
    let item = |list, depth| {
        paragraph(&format!("<numPr><ilvl val='{depth}'/><numId val='{list}'/></numPr>"), "a")
    };
    let styled = paragraph("<pStyle val='b'/>", "a");
    let body = [item(1, 0), styled, item(1, 2), item(2, 0), item(2, 2), item(1, 0), item(0, 0)];
    assert_eq!(
        text(&body.concat(), &[("numbering", &numbering), ("styles", styles)]),
        "I a\n  1.01 a\n    1st a\nVII a\n    2nd a\nVIII a\n\na"
    );
}

#[test]
fn merged_cells_keep_values_under_their_headers() {
    let cell = |format, text| format!("<tc><tcPr>{format}</tcPr>{}</tc>", paragraph("", text));
    let rows = [
        cell("<vMerge val='restart'/>", "a") + &cell("", "b") + &cell("", "c"),
        cell("<vMerge/>", "no") + &cell("", "d") + &cell("", "e"),
        cell("<gridSpan val='2'/>", "f") + &cell("", "g"),
    ];
    let table = format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>"));
    assert_eq!(text(&table, &[]), "| a | b | c |\n| | d | e |\n| f | | g |");
}

#[test]
fn what_is_one_click_away_is_marked() {
    let heading = |more| paragraph(&format!("<outlineLvl val='0'/>{more}"), "h");
    let body = heading("<collapsed/>")
        + &paragraph("", "a")
        + &heading("")
        + "<p><r><commentReference id='1'/></r></p>";
    let comments = format!(
        "<comments><comment id='1' author='Ann'>{}</comment></comments>",
        paragraph("", "b")
    );
    assert_eq!(
        text(&body, &[("comments", &comments)]),
        "# h\n\n[collapsed] a\n\n# h\n\n[^1]\n\n[^1]: [comment by Ann] b"
    );
}

#[test]
fn a_floating_box_does_not_cut_a_number_in_two() {
    let shape = format!(
        "<rect style='position:absolute'><textbox><txbxContent>{}</txbxContent></textbox></rect>",
        paragraph("", "box")
    );
    let body = format!("<p>{}<r><pict>{shape}</pict></r>{}</p>", run("", "12"), run("", "00"));
    assert_eq!(text(&body, &[]), "1200\n\nbox");
}

#[test]
fn a_header_is_read_only_if_a_page_has_it() {
    let header = format!("<hdr>{}</hdr>", paragraph("", "head"));
    let second_page = "<p><r><br type='page'/></r></p>";
    let half_page = "<p/>".repeat(20);
    for (pages, title_page, more, is_shown) in [
        ("default", "", "", true),
        ("first", "", "", false),
        ("first", "<titlePg/>", "", true),
        ("default", "<titlePg/>", "", false),
        ("default", "<titlePg/>", second_page, true),
        ("default", "<titlePg/>", &half_page, true),
        ("even", "", second_page, false),
    ] {
        let section =
            format!("<sectPr><headerReference type='{pages}' r:id='header'/>{title_page}</sectPr>");
        let read = text(&(paragraph("", "a") + more + &section), &[("header", &header)]);
        assert_eq!(read.contains("head"), is_shown, "{section}{more}");
    }
}
