use document::{Cell, Document, Fault};

use crate::office::tests::{package, zip};
use crate::tests::{document, fault};

/// The styles of cells, by the names that the tests use.
const STYLES: [(&str, &str); 15] = [
    ("plain", "<xf/>"),
    ("white", "<xf fontId='1'/>"),
    ("white on black", "<xf fontId='1' fillId='1'/>"),
    ("black on black", "<xf fillId='1'/>"),
    ("white on dots", "<xf fontId='1' fillId='2'/>"),
    ("tiny", "<xf fontId='2'/>"),
    ("struck", "<xf fontId='3'/>"),
    ("tinted white", "<xf fontId='4'/>"),
    ("percent", "<xf numFmtId='10'/>"),
    ("date", "<xf numFmtId='14'/>"),
    ("blank", "<xf numFmtId='164'/>"),
    ("white format", "<xf numFmtId='165'/>"),
    ("shrunk", "<xf><alignment shrinkToFit='1'/></xf>"),
    ("tick box", "<xf><extLst><ext><xfComplement i='0'/></ext></extLst></xf>"),
    ("indented", "<xf><alignment horizontal='left' indent='20' wrapText='1'/></xf>"),
];

fn styles() -> String {
    format!(
        "<styleSheet><numFmts><numFmt numFmtId='164' formatCode=';;;'/>\
        <numFmt numFmtId='165' formatCode='[White]0'/></numFmts>\
        <fonts><font><color rgb='FF000000'/></font><font><color indexed='9'/></font>\
        <font><sz val='1'/></font><font><strike/></font><font><color rgb='00000000' tint='1'/></font></fonts>\
        <fills><fill><patternFill patternType='solid'><fgColor indexed='0'/></patternFill></fill>\
        <fill><patternFill patternType='solid'><fgColor rgb='FF000000'/></patternFill></fill>\
        <fill><patternFill patternType='darkGray'/></fill></fills><cellXfs>{}</cellXfs>\
        <dxfs><dxf><font><color rgb='FFFFFFFF'/></font></dxf>\
        <dxf><fill><patternFill><bgColor rgb='FFFF0000'/></patternFill></fill></dxf></dxfs></styleSheet>",
        STYLES.map(|(_, style)| style).concat()
    )
}

/// A workbook of one sheet, which links to each of the `parts` by its name.
fn workbook(sheet: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let link = |name: &str| format!("<Relationship Id='{name}' Type='/{name}' Target='{name}'/>");
    let links = |all: String| format!("<Relationships>{all}</Relationships>");
    let outside = "<Relationship Id='web' Target='https://a.example/' TargetMode='External'/>";
    let of_sheet = links(parts.iter().map(|(name, _)| link(name)).collect::<String>() + outside);
    let own = [
        ("_rels/.rels", &*links(link("officeDocument"))),
        ("officeDocument", "<workbook><sheets><sheet name='S' r:id='sheet'/></sheets></workbook>"),
        ("_rels/officeDocument.rels", &links(["sheet", "styles", "person"].map(link).concat())),
        ("styles", &styles()),
        ("person", "<personList><person id='p' displayName='Ann'/></personList>"),
        ("sheet", &format!("<worksheet>{sheet}</worksheet>")),
        ("_rels/sheet.rels", &of_sheet),
    ];
    zip(&[&own, parts].concat())
}

fn read(sheet: &str, parts: &[(&str, &str)]) -> Document {
    document(workbook(sheet, parts))
}

/// The text under the sheet's heading.
fn text(sheet: &str, parts: &[(&str, &str)]) -> String {
    read(sheet, parts).text.trim_start_matches("# S").trim().into()
}

/// A cell in a named style, with a number or a text.
fn cell(style: &str, value: &str) -> String {
    let style = STYLES.iter().position(|(name, _)| *name == style).unwrap();
    match value.parse::<f64>() {
        Ok(_) => format!("<c s='{style}'><v>{value}</v></c>"),
        Err(_) => format!("<c s='{style}' t='inlineStr'><is><t>{value}</t></is></c>"),
    }
}

fn row(cells: &str) -> String {
    format!("<sheetData><row>{cells}</row></sheetData>")
}

/// A row for each of these attributes, which holds its own number.
fn rows(attributes: &[&str]) -> String {
    let row = |(number, attributes)| format!("<row {attributes}><c><v>{number}</v></c></row>");
    format!("<sheetData>{}</sheetData>", (1..).zip(attributes).map(row).collect::<String>())
}

#[test]
fn hidden_sheets_rows_and_columns_are_left_out() {
    let cell = |at, text| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let sheet = format!(
        "<worksheet><cols><col min='2' max='2' hidden='1'/></cols><sheetData>\
        <row r='1'>{}{}<c r='Z1'><v>1.5</v></c><c r='AA1'><f>Z1*2</f><v></v></c></row>\
        <row r='2' hidden='1'>{}</row></sheetData></worksheet>",
        cell("A1", "a"),
        cell("B1", "b"),
        cell("A2", "c"),
    );
    let book = "<workbook><sheets><sheet name='One' state='veryHidden' r:id='worksheet'/>\
        <sheet name='Two' r:id='worksheet'/></sheets></workbook>";
    let read = document(package("xl", book, &[("worksheet/a", &sheet)]));
    assert_eq!((&*read.text, read.hidden_chars), ("# Two\n\n| a | 1.5 | =Z1*2 |\n", 13));
    let span = read.spans.iter().find(|span| &read.text[span.start..span.end] == "1.5").unwrap();
    assert_eq!((span.sheet, span.cell), (Some(2), Cell::parse("Z1")));
}

#[test]
fn a_cell_reads_as_its_style_shows_it() {
    for (style, value, shown) in [
        ("percent", "0.065", "6.50%"),
        ("date", "46082", "2026-03-01"),
        ("struck", "100", "~~100~~"),
        ("plain", "a_x000D_\nb_x005F_x0041_", "a\nb_x0041_"),
        ("white on black", "a", "a"),
        ("white on dots", "a", "a"),
        ("shrunk", "a", "a"),
        ("shrunk", &"a".repeat(100), ""),
        ("white", "a", ""),
        ("tinted white", "a", ""),
        ("black on black", "a", ""),
        ("tiny", "a", ""),
        ("indented", "a", ""),
        ("blank", "a", ""),
        ("blank", "5", ""),
        ("white format", "5", ""),
        ("white format", "a", "a"),
    ] {
        let sheet = row(&cell(style, value));
        assert_eq!(text(&sheet, &[]), shown, "{style}");
        assert_eq!(read(&sheet, &[]).hidden_chars > 0, shown.is_empty(), "{style}");
    }
}

#[test]
fn truth_values_errors_and_formulas_without_a_result_are_spelt_out() {
    let cells = "<c t='b'><v>1</v></c><c t='b' s='13'><v>0</v></c><c t='e'><v>#N/A</v></c>\
        <c><f t='shared' si='0'>A1+$B1</f></c><c><f t='shared' si='0'/></c>\
        <c t='str'><f>\"\"</f><v></v></c>";
    assert_eq!(text(&row(cells), &[]), "| TRUE | [ ] | #N/A | =A1+$B1 | =B1+$B1 |");
}

#[test]
fn each_run_of_a_cell_has_its_own_look() {
    let run = |font, text| format!("<r><rPr>{font}</rPr><t>{text}</t></r>");
    let runs = [
        run("<strike/>", "100"),
        run("<strike val='0'/>", " 19"),
        run("<vertAlign val='superscript'/>", "99"),
        run("<color rgb='FFFFFFFF'/>", "no"),
        run("<rFont val='Symbol'/>", "m"),
        "<rPh><t>guide</t></rPh>".into(),
    ];
    let sheet = row(&format!("<c t='inlineStr'><is>{}</is></c>", runs.concat()));
    assert_eq!(text(&sheet, &[]), "~~100~~ 19^99 μ");
}

#[test]
fn text_is_seen_where_it_runs_on_into_an_empty_cell() {
    let thin = "<cols><col min='1' max='1' width='0.1'/></cols>";
    assert_eq!(text(&(thin.to_owned() + &row(&cell("plain", "word"))), &[]), "word");
    let blocked = row(&(cell("plain", "word") + &cell("plain", "1")));
    assert_eq!(text(&(thin.to_owned() + &blocked), &[]), "1");
    let onto_black = cell("white", "a long line of words") + "<c s='3'/>";
    assert_eq!(text(&row(&onto_black), &[]), "a long line of words");
}

#[test]
fn thin_rows_are_hidden_also_by_default() {
    assert_eq!(text(&rows(&["ht='1'", "ht='8'"]), &[]), "2");
    let thin = "<sheetFormatPr defaultRowHeight='1' customHeight='1'/>";
    assert_eq!(text(&(thin.to_owned() + &rows(&["", "ht='15'"])), &[]), "2");
}

#[test]
fn only_a_closed_group_is_one_click_away() {
    let closed = rows(&["", "hidden='1' outlineLevel='1'"]);
    assert!(text(&closed, &[]).contains("[collapsed] 2"));
    let open = rows(&["outlineLevel='1'", "hidden='1' outlineLevel='1'"]);
    assert_eq!(text(&open, &[]), "1");
    let filter = "<autoFilter ref='A1:A2'><filterColumn><filters/></filterColumn></autoFilter>";
    assert_eq!(text(&(closed.clone() + filter), &[]), "1");
    let no_buttons = "<sheetViews><sheetView showOutlineSymbols='0'/></sheetViews>";
    assert_eq!(text(&(no_buttons.to_owned() + &closed), &[]), "1");
    let column = "<cols><col min='1' max='1' hidden='1' outlineLevel='1'/></cols>";
    assert_eq!(
        text(&(column.to_owned() + &rows(&["", ""])), &[]).matches("[collapsed]").count(),
        1
    );
}

#[test]
fn a_merge_shows_its_first_cell_only() {
    let merge = "<mergeCells><mergeCell ref='A1:A2'/></mergeCells>";
    assert_eq!(text(&(rows(&["hidden='1'", ""]) + merge), &[]), "1");
}

#[test]
fn a_conditional_format_hides_only_where_it_is_known_to_hold() {
    for (style, rule, formula, shown) in [
        ("plain", "dxfId='0' type='cellIs' operator='greaterThan'", "4", ""),
        ("plain", "dxfId='0' type='cellIs' operator='greaterThan'", "5", "5"),
        ("plain", "dxfId='0' type='expression'", "AND($A1=2+3,MOD(ROW(),2)=1)", ""),
        ("plain", "dxfId='0' type='expression'", "SUM(A1:B2,1)=6", ""),
        ("plain", "dxfId='0' type='expression'", "TODAY()>0", "5"),
        ("white", "dxfId='1' type='expression'", "TODAY()>0", "5"),
        ("white", "dxfId='1' type='expression'", "B1=\"\"", "5"),
        ("white", "dxfId='1' type='expression'", "FALSE", ""),
    ] {
        let rule = format!(
            "<conditionalFormatting sqref='A1:A9'><cfRule {rule}><formula>{formula}</formula>\
            </cfRule></conditionalFormatting>"
        );
        assert_eq!(text(&(row(&cell(style, "5")) + &rule), &[]), shown, "{rule}");
    }
}

#[test]
fn a_white_header_of_a_styled_table_stays() {
    let table = "<table ref='A1:A2'><tableStyleInfo name='TableStyleMedium2'/></table>";
    let cells = [cell("white", "head"), cell("white", "body")];
    let sheet = format!("<sheetData><row>{}</row></sheetData>", cells.join("</row><row>"));
    assert_eq!(text(&sheet, &[("table", table)]), "head");
}

#[test]
fn an_opaque_shape_hides_the_cells_under_it() {
    let drawing = |fill| {
        format!(
            "<wsDr><twoCellAnchor><from><col>0</col><row>0</row></from><to><col>1</col><row>1</row></to>\
            <sp><spPr><prstGeom prst='rect'/>{fill}</spPr></sp></twoCellAnchor></wsDr>"
        )
    };
    let solid = drawing("<solidFill><srgbClr val='FFFFFF'/></solidFill>");
    assert_eq!(text(&rows(&["", ""]), &[("drawing", &solid)]), "2");
    assert_eq!(text(&rows(&[""]), &[("drawing", &drawing("<noFill/>"))]), "1");
}

#[test]
fn a_text_box_is_folded_away_with_its_rows() {
    let drawing = "<wsDr><twoCellAnchor><from><col>0</col><row>0</row></from>\
        <to><col>1</col><row>1</row></to><sp><txBody><bodyPr vertOverflow='clip'/>\
        <p><r><t>box</t></r></p></txBody></sp></twoCellAnchor></wsDr>";
    assert_eq!(text(&rows(&[""]), &[("drawing", drawing)]), "1\n\nbox");
    assert_eq!(text(&rows(&["hidden='1'"]), &[("drawing", drawing)]), "[collapsed] box");
}

#[test]
fn a_link_gives_its_address() {
    let formula =
        "<c t='str'><f>HYPERLINK(\"https://b.example/\"&amp;A1,\"pay\")</f><v>pay</v></c>";
    let links = "<hyperlinks><hyperlink ref='A1' r:id='web'/></hyperlinks>";
    assert_eq!(
        text(&(row(&(cell("plain", "7") + formula)) + links), &[]),
        "| 7 <https://a.example/> | pay <https://b.example/7> |"
    );
}

#[test]
fn a_tick_box_stands_in_its_row() {
    let shapes = "<xml><v:shape><v:textbox>paid<br></v:textbox><x:ClientData ObjectType=\"Checkbox\">\
        <x:Anchor>1, 2, 0, 18, 2, 0, 2, 1</x:Anchor><x:Checked>1</x:Checked></x:ClientData></v:shape></xml>";
    assert_eq!(text(&rows(&["", ""]), &[("vmlDrawing", shapes)]), "| 1 | |\n| 2 | [x] paid |");
}

#[test]
fn comments_are_marked_and_a_thread_is_read_once() {
    let note = |at| format!("<comment ref='{at}' authorId='0'><text><t>note</t></text></comment>");
    let notes = format!(
        "<comments><authors><author>Bo</author></authors><commentList>{}</commentList></comments>",
        ["A1", "B1", "A2"].map(note).concat()
    );
    let thread =
        "<all><threadedComment ref='A1' personId='p'><text>why</text></threadedComment></all>";
    assert_eq!(
        text(&rows(&["", "hidden='1'"]), &[("comments", &notes), ("threadedComment", thread)]),
        "1\n\n[comment on A1 by Ann] why\n\n[comment on B1 by Bo] note"
    );
}

#[test]
fn a_sheet_that_cannot_be_read_whole_is_refused() {
    for sheet in [row("<c t='s'><v>9</v></c>"), row("<c>"), row("") + "<!-- </sheetData> -->"] {
        assert_eq!(fault(workbook(&sheet, &[])), Some(Fault::Damaged), "{sheet}");
    }
    assert_eq!(fault(workbook(&rows(&["r='9999999'"]), &[])), Some(Fault::TooLarge));
}
