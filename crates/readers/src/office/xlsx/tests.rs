use crate::office::tests::package;
use crate::tests::document;

#[test]
fn hidden_sheets_rows_and_columns_are_left_out() {
    let cell = |at, text| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let sheet = format!(
        "<worksheet><cols><col min='2' max='2' hidden='1'/></cols><sheetData>\
        <row r='1'>{}{}<c r='Z1'><v>1.5</v></c><c r='AA1'><f>Z1*2</f><v></v></c></row><row r='2' hidden='1'>{}</row></sheetData></worksheet>",
        cell("A1", "a"),
        cell("B1", "b"),
        cell("A2", "c"),
    );
    let book = "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'>\
        <sheets><sheet name='One' r:id='worksheet'/><sheet name='Two' state='veryHidden' r:id='worksheet'/></sheets></workbook>";
    let read = document(package("xl", book, &[("worksheet/a", &sheet)]));
    assert_eq!((&*read.text, read.hidden_chars), ("# One\n\n| a | 1.5 | =Z1*2 |\n", 13));
}
