use super::{run, text};
use crate::office::tests::paragraph;

const WHITE: &str = "<color val='FFFFFF'/>";
const NAVY: &str = "<color val='1F3864'/>";
const ON_NAVY: &str = "<shd val='clear' fill='1F3864'/>";
const STYLES: &str = "<styles>\
    <style styleId='gone'><rPr><vanish/></rPr></style>\
    <style styleId='grid'><tblStylePr type='firstRow'><tcPr><shd fill='1F3864'/></tcPr></tblStylePr></style>\
    </styles>";
const THEME: &str = "<theme><clrScheme><lt1><srgbClr val='FFFFFF'/></lt1></clrScheme></theme>";

fn assert_seen(cases: &[(String, bool)]) {
    for (body, is_seen) in cases {
        let read =
            text(&(body.clone() + &paragraph("", "end")), &[("styles", STYLES), ("theme", THEME)]);
        assert_eq!(read.contains("word"), *is_seen, "{body}");
    }
}

fn word(paragraph: &str, format: &str) -> String {
    format!("<p><pPr>{paragraph}</pPr>{}</p>", run(format, "word"))
}

/// A navy rectangle 500 points wide, with its offsets and its height in points.
fn shape(is_behind: bool, [x, y, height]: [i32; 3], content: &str) -> String {
    let [x, y, width, height] = [x, y, 500, height].map(|points| points * 12_700);
    format!(
        "<p><r><drawing><anchor behindDoc='{is_behind}'>\
         <positionH relativeFrom='column'><posOffset>{x}</posOffset></positionH>\
         <positionV relativeFrom='paragraph'><posOffset>{y}</posOffset></positionV>\
         <extent cx='{width}' cy='{height}'/><wrapNone/><graphic><graphicData><wsp><spPr>\
         <prstGeom prst='rect'/><solidFill><srgbClr val='1F3864'/></solidFill></spPr>\
         <txbx><txbxContent>{content}</txbxContent></txbx></wsp></graphicData></graphic>\
         </anchor></drawing></r></p>"
    )
}

fn table(format: &str, row: &str, content: &str) -> String {
    format!("<tbl><tblPr>{format}</tblPr><tr><trPr>{row}</trPr><tc>{content}</tc></tr></tbl>")
}

#[test]
fn two_styles_that_both_hide_show() {
    assert_seen(&[
        (word("<pStyle val='gone'/>", ""), false),
        (word("<pStyle val='gone'/>", "<rStyle val='gone'/>"), true),
        (word("<pStyle val='gone'/>", "<vanish/>"), false),
    ]);
}

#[test]
fn ink_is_judged_against_what_it_stands_on() {
    let styled = |look| {
        table(&format!("<tblStyle val='grid'/><tblLook val='{look}'/>"), "", &word("", WHITE))
    };
    let faded = "<textFill><solidFill><srgbClr val='000000'><alpha val='100000'/></srgbClr></solidFill></textFill>";
    assert_seen(&[
        (word(ON_NAVY, NAVY), false),
        (word(&format!("{ON_NAVY}<ind right='20000'/>"), NAVY), true),
        (word(ON_NAVY, WHITE), true),
        (word(ON_NAVY, ""), true),
        (word(ON_NAVY, &format!("{WHITE}<highlight val='white'/>")), false),
        (word("", "<highlight val='black'/>"), false),
        (word("<shd val='solid' color='1F3864' fill='FFFFFF'/>", NAVY), false),
        (word("", "<color val='000000' themeColor='background1'/>"), false),
        (word("", "<color val='FFFFFF' themeColor='background1' themeShade='80'/>"), true),
        (word("", faded), false),
        (word("", "<textFill><noFill/></textFill>"), false),
        (word("", &format!("{WHITE}<shadow/>")), true),
        (word("", &format!("{faded}<emboss/>")), false),
        (styled("0020"), true),
        (styled("0000"), false),
    ]);
}

#[test]
fn only_a_shape_behind_it_excuses_white_text() {
    let far = "<p/>".repeat(12);
    let next_page = "<p><r><br type='page'/></r></p>";
    assert_seen(&[
        (shape(true, [0, 0, 60], "") + &word("", WHITE), true),
        (word("", WHITE) + &shape(true, [0, -30, 60], ""), true),
        (shape(true, [0, 0, 60], "") + &far + &word("", WHITE), false),
        (shape(true, [300, 0, 60], "") + &word("", WHITE), false),
        (shape(true, [0, 0, 600], "") + next_page + &word("", WHITE), false),
        (shape(true, [0, 0, 60], "") + &word("", NAVY), false),
        (shape(false, [0, 0, 60], &word("", WHITE)), true),
        (shape(false, [0, 0, 60], &word("", NAVY)), false),
    ]);
}

#[test]
fn text_that_is_covered_cut_off_or_beside_the_page_is_left_out() {
    let plain = word("", "");
    let row = |rule| table("", &format!("<trHeight val='20' hRule='{rule}'/>"), &plain);
    let covered = |format| {
        let rows = table(format, "", "<p/>").repeat(3) + &table(format, "", &plain);
        shape(false, [0, 0, 100], "") + &rows
    };
    assert_seen(&[
        (covered(""), false),
        (covered("<tblCellMar><top w='600'/></tblCellMar>"), true),
        (shape(false, [0, 0, 60], "") + &plain, false),
        (shape(false, [2, 0, 60], "") + &plain, false),
        (shape(false, [7, 0, 60], "") + &plain, true),
        (shape(false, [900, 0, 60], &plain), false),
        (shape(false, [0, 0, 20], &("<p/><p/>".to_owned() + &plain)), false),
        (row("exact"), false),
        (row("atLeast"), true),
        (table("<tblInd w='-20000' type='dxa'/>", "", &plain), false),
        (word("<spacing line='20' lineRule='exact'/>", ""), false),
        (word("<ind left='20000'/>", ""), false),
        (word("<ind left='-20000'/>", ""), false),
        (word("<ind left='-1000'/>", ""), true),
        (table("", "", &word("<ind right='-30000'/><jc val='right'/>", "")), false),
        (table("", "", &word("<ind right='-30000'/>", "")), true),
        (table("", "", &word("<ind hanging='30000'/><jc val='center'/>", "")), false),
        (table("", "", &word("<ind hanging='30000'/><jc val='right'/>", "")), true),
        (word("", "<w val='1'/>"), false),
        (word("", "<spacing val='-400'/>"), false),
        (word("", "<spacing val='-20'/>"), true),
    ]);
}
