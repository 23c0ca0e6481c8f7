use document::{Cell, Document, Fault, Kind};

use crate::office::tests::zip;
use crate::tests::{REQUEST, document, fault};

const MIMETYPE: (&str, &str) = ("mimetype", "application/vnd.oasis.opendocument.spreadsheet");
const STYLES: &str = "
<number-style name='nothing'><text/></number-style>
<number-style name='code'><number decimal-places='0' min-integer-digits='5'/></number-style>
<percentage-style name='percent'><number decimal-places='1' min-integer-digits='1'/><text>%</text></percentage-style>
<currency-style name='gain'><currency-symbol>£</currency-symbol><number decimal-places='2' min-integer-digits='1' grouping='true'/></currency-style>
<currency-style name='money'><text>-</text><currency-symbol>£</currency-symbol><number decimal-places='2' min-integer-digits='1' grouping='true'/>
  <map condition='value()&gt;=0' apply-style-name='gain'/></currency-style>
<date-style name='date'><day/><text>.</text><month/><text>.</text><year/></date-style>
<time-style name='hours' truncate-on-overflow='false'><hours/><text>:</text><minutes/></time-style>
<style name='white' family='table-cell'><text-properties color='#ffffff'/></style>
<style name='black' family='table-cell'><table-cell-properties background-color='#000000'/></style>
<style name='white on black' family='table-cell' parent-style-name='black'><text-properties color='#ffffff'/></style>
<style name='tiny' family='table-cell'><text-properties font-size='1pt'/></style>
<style name='large' family='table-cell'><text-properties font-size='9pt'/></style>
<style name='secret' family='table-cell'><table-cell-properties cell-protect='hidden-and-protected'/></style>
<style name='mapped' family='table-cell'><map condition='cell-content()&gt;4' apply-style-name='white'/></style>
<style name='struck' family='text'><text-properties text-line-through-style='solid'/></style>
<style name='raised' family='text'><text-properties text-position='super 58%'/></style>
<style name='white' family='text'><text-properties color='#ffffff'/></style>
<style name='thin' family='table-row'><table-row-properties row-height='1pt'/></style>
<style name='hidden' family='table'><table-properties display='false'/></style>
<style name='opaque' family='graphic'><graphic-properties fill='solid' fill-color='#ffffff'/></style>";

fn content(body: &str) -> String {
    let formatted = ["nothing", "code", "percent", "money", "date", "hours"]
        .map(|name| format!("<style name='{name}' family='table-cell' data-style-name='{name}'/>"));
    let styles = format!("<automatic-styles>{STYLES}{}</automatic-styles>", formatted.concat());
    format!("<a>{styles}<body><spreadsheet>{body}</spreadsheet></body></a>")
}

pub(crate) fn spreadsheet(body: &str) -> Vec<u8> {
    zip(&[MIMETYPE, ("content.xml", &content(body))])
}

fn read(table: &str) -> Document {
    document(spreadsheet(&format!("<table name='S' protected='true'>{table}</table>")))
}

/// The text under the table's heading.
fn text(table: &str) -> String {
    read(table).text.trim_start_matches("# S").trim().into()
}

pub(crate) fn row(attributes: &str, cells: &str) -> String {
    format!("<table-row {attributes}>{cells}</table-row>")
}

/// A cell in a named style, with a date, a time, a number or a text.
pub(crate) fn cell(style: &str, value: &str) -> String {
    let (stated, words) = match value.parse::<f64>() {
        Ok(_) => (format!("value-type='float' value='{value}'"), "claimed"),
        _ if value.starts_with('P') => (format!("value-type='time' time-value='{value}'"), ""),
        _ if value.starts_with(['1', '2']) => {
            (format!("value-type='date' date-value='{value}'"), "")
        }
        _ => ("value-type='string'".into(), value),
    };
    format!("<table-cell style-name='{style}' {stated}><p>{words}</p></table-cell>")
}

fn plain(value: &str) -> String {
    cell("", value)
}

#[test]
fn hidden_tables_rows_and_columns_are_left_out() {
    let gap = "<table-cell number-columns-repeated='23'/>";
    let rows = [
        row("", &[plain("a"), plain("b"), gap.into(), plain("1.5")].concat()),
        row("visibility='collapse'", &plain("c")),
        row("style-name='thin'", &plain("d")),
    ];
    let read = document(spreadsheet(&format!(
        "<table name='One' style-name='hidden'>{}</table>\
        <table name='Two'><table-column/><table-column visibility='collapse'/>{}</table>",
        row("", &plain("e")),
        rows.concat()
    )));
    assert_eq!(
        (&*read.text, read.hidden_chars, read.kind),
        ("# Two\n\n| a | 1.5 |\n", 4, Kind::Ods)
    );
    let span = read.spans.iter().find(|span| &read.text[span.start..span.end] == "1.5").unwrap();
    assert_eq!((span.sheet, span.cell), (Some(2), Cell::parse("Z1")));
}

#[test]
fn a_cell_reads_as_its_style_shows_its_value() {
    for (style, value, shown) in [
        ("percent", "0.065", "6.5%"),
        ("money", "1980", "£1,980.00"),
        ("money", "-5", "-£5.00"),
        ("code", "420", "00420"),
        ("date", "2026-03-01T10:30:00", "2026-03-01"),
        ("date", "46082", "2026-03-01"),
        ("date", "1850-02-03", "1850-02-03"),
        ("", "2024-02-29T10:30:00", "2024-02-29 10:30:00"),
        ("hours", "P1DT12H05M00S", "36:05:00"),
        ("black", "a", "a"),
        ("white on black", "a", "a"),
        ("mapped", "4", "4"),
        ("mapped", "5", ""),
        ("white", "a", ""),
        ("tiny", "a", ""),
        ("secret", "a", ""),
        ("nothing", "5", ""),
    ] {
        let table = row("", &cell(style, value));
        assert_eq!(text(&table), shown, "{style}");
        assert_eq!(read(&table).hidden_chars > 0, shown.is_empty(), "{style}");
    }
    let start = "<calculation-settings><null-date date-value='1904-01-01'/></calculation-settings>";
    let cells = row("", &(cell("date", "44620") + &cell("date", "2026-03-01")));
    let read = document(spreadsheet(&format!("{start}<table name='S'>{cells}</table>")));
    assert_eq!(read.text, "# S\n\n| 2026-03-01 | 2026-03-01 |\n");
}

#[test]
fn a_cell_without_a_style_has_its_columns() {
    let columns = "<table-column/><table-column default-cell-style-name='white'/>";
    let cells = "<table-cell number-columns-repeated='3'><p>a</p></table-cell>";
    assert_eq!(text(&(columns.to_owned() + &row("", cells))), "| a | a |");
}

#[test]
fn each_span_has_its_own_look_and_each_link_its_address() {
    let words = "<span style-name='struck'>100</span><s/>19<span style-name='raised'>99</span>\
        <span style-name='white'>no</span>see <a href='https://a.example/'>this</a> now";
    assert_eq!(text(&row("", &plain(words))), "~~100~~ 19^99 see this <https://a.example/> now");
    let cells = "<table-cell formula='of:=HYPERLINK(\"https://b.example/\";\"pay\")'><p>pay</p></table-cell>\
        <table-cell formula='of:=SUM([.A1:.A2];1)'/><table-cell value-type='boolean' boolean-value='true'/>";
    assert_eq!(text(&row("", cells)), "| pay <https://b.example/> | =SUM(A1:A2,1) | TRUE |");
    let error =
        "<table-cell formula='of:=1/0' value-type='float' value='0'><p>#DIV/0!</p></table-cell>";
    assert_eq!(text(&row("", error)), "#DIV/0!");
    let truth =
        "<table-cell formula='of:=1=1' value-type='float' value='1'><p>TRUE</p></table-cell>";
    assert_eq!(text(&row("", truth)), "TRUE");
}

#[test]
fn a_merge_shows_its_first_cell_and_a_closed_group_is_marked() {
    let merged = "<table-cell number-columns-spanned='2'/><covered-table-cell><p>no</p></covered-table-cell>";
    assert_eq!(text(&row("", &(merged.to_owned() + &plain("a")))), "a");
    let group = |visibility| {
        let rows = row(&format!("visibility='{visibility}'"), &plain("b"));
        text(&format!("{}<table-row-group>{rows}</table-row-group>", row("", &plain("a"))))
    };
    assert_eq!(group("collapse"), "| a |\n| [collapsed] b |");
    assert_eq!(group("filter"), "a");
}

#[test]
fn a_conditional_format_hides_only_where_it_is_known_to_hold() {
    for (condition, shown) in [
        ("&gt;4", "4"),
        ("between(3,4)", "5"),
        ("formula-is([.A1]=4)", "5"),
        ("formula-is(TODAY()&gt;0)", "4\n\n5"),
    ] {
        let rules = format!(
            "<conditional-formats><conditional-format target-range-address=\"'S 1'.A1:'S 1'.A2\">\
            <condition apply-style-name='white' value='{condition}' base-cell-address='S.A1'/>\
            </conditional-format></conditional-formats>"
        );
        assert_eq!(text(&(row("", &plain("4")) + &row("", &plain("5")) + &rules)), shown);
    }
}

#[test]
fn a_conditional_format_changes_the_size_of_text() {
    for (own, applied, condition, shown) in [
        ("tiny", "large", "=4", "4"),
        ("tiny", "large", "=5", ""),
        ("tiny", "large", "formula-is(TODAY()&gt;0)", "4"),
        ("tiny", "black", "=4", ""),
        ("large", "tiny", "=4", ""),
        ("large", "tiny", "formula-is(TODAY()&gt;0)", "4"),
    ] {
        let rules = format!(
            "<conditional-formats><conditional-format target-range-address='S.A1'>\
            <condition apply-style-name='{applied}' value='{condition}'/>\
            </conditional-format></conditional-formats>"
        );
        assert_eq!(text(&(row("", &cell(own, "4")) + &rules)), shown, "{applied} {condition}");
    }
}

#[test]
fn a_shape_covers_up_to_the_cell_that_it_ends_in() {
    let under = |end: &str| {
        let shape = format!("<rect style-name='opaque' width='64pt' height='15pt' {end}/>");
        let first = format!("<table-cell value-type='float' value='4'>{shape}</table-cell>");
        text(&row("", &(first + &plain("5"))))
    };
    assert_eq!(under(""), "| 4 | 5 |");
    assert_eq!(under("end-cell-address='S.A1' end-x='64pt' end-y='15pt'"), "5");
    assert_eq!(under("end-cell-address='S.A1' end-x='900pt' end-y='15pt'"), "5");
    assert_eq!(under("end-cell-address='S.C2'"), "");
}

fn with_shapes(attributes: &str) -> String {
    let first = format!(
        "<table-cell><annotation><creator>Bo</creator><date>2026</date><p>note</p></annotation><p>a</p>\
        <rect {attributes} width='80pt' height='18pt'><p>box</p></rect></table-cell>\
        <table-cell><control control='c' width='9pt' height='9pt'/></table-cell>"
    );
    let forms =
        "<forms><form><checkbox id='c' label='paid' current-state='checked'/></form></forms>";
    forms.to_owned() + &row("", &first)
}

#[test]
fn shapes_controls_and_comments_are_read() {
    let comment = "[comment on A1 by Bo] note";
    assert_eq!(text(&with_shapes("")), format!("| a | [x] paid |\n\nbox\n\n{comment}"));
    assert_eq!(text(&with_shapes("style-name='opaque'")), format!("[x] paid\n\nbox\n\n{comment}"));
    assert_eq!(text(&with_shapes("display='none'")), format!("| a | [x] paid |\n\n{comment}"));
}

#[test]
fn repeats_cost_nothing_when_empty_and_are_bounded_when_not() {
    let repeated = |content| {
        let cells = format!(
            "<table-cell style-name='black' number-columns-repeated='16384'>{content}</table-cell>"
        );
        row("number-rows-repeated='1048575'", &cells)
    };
    assert_eq!(text(&(repeated("") + &row("", &plain("last")) + &repeated(""))), "last");
    assert_eq!(text(&row("number-rows-repeated='2'", &plain("a"))), "a\n\na");
    let full = spreadsheet(&format!("<table>{}</table>", repeated("<p>a</p>")));
    assert_eq!(fault(full), Some(Fault::TooLarge));
}

#[test]
fn what_cannot_be_read_whole_is_refused() {
    assert_eq!(fault(spreadsheet("<table><table-row>")), Some(Fault::Damaged));
    assert_eq!(fault(spreadsheet("<table>")), Some(Fault::Damaged));
}

#[test]
fn no_change_to_its_attributes_causes_a_panic() {
    let cells = [cell("money", "-5"), cell("date", "2026-03-01T10:30:00"), cell("hours", "PT1H")];
    let spans =
        "<table-cell number-columns-repeated='2' number-rows-spanned='2'><p>a</p></table-cell>";
    let rows = with_shapes("x='1pt'") + &row("number-rows-repeated='2'", &(cells.concat() + spans));
    let whole =
        content(&format!("<table><table-column number-columns-repeated='2'/>{rows}</table>"));
    let values = ["0", "-1", "4294967295", "", "é", "Pé", "1e308", "0-0-0T", "16384"];
    let parts = Vec::from_iter(whole.split('\''));
    for (round, index) in (1..parts.len()).step_by(2).cycle().take(250).enumerate() {
        let mut parts = parts.clone();
        parts[index] = values[(round + round / 7) % values.len()];
        let _ = crate::read(&zip(&[MIMETYPE, ("content.xml", &parts.join("'"))]), REQUEST);
    }
}
