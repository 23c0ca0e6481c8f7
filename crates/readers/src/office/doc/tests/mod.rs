mod made;
mod shapes;

use document::{Fault, Foreign, Kind, Unread};

use self::made::*;
use self::shapes::{Anchored, THROUGH, drawn};
use super::changes::{character, paragraph, row, section};
use super::file::{Subdocument, Table};
use crate::compound::tests::{compound, dropped};
use crate::detect;
use crate::office::art::tests::{atom, container, numbers, table};
use crate::reading::Reading;
use crate::tests::{REQUEST, document, fault};

/// Styles by their numbers, each with its kind, its base and the changes to its characters.
fn styles(styles: &[(u16, u16, Vec<u8>)]) -> Vec<u8> {
    let record = |(number, (kind, base, run)): (u16, &(u16, u16, Vec<u8>))| {
        let head = [words(&[number, base << 4 | kind, 0, 0, 0]), string("a"), vec![0; 2]].concat();
        let paragraph = if *kind == 1 { counted(&words(&[number])) } else { Vec::new() };
        counted(&[head, paragraph, counted(run)].concat())
    };
    let head = counted(&words(&[styles.len() as u16, 10]));
    head.into_iter().chain((0..).zip(styles).flat_map(record)).collect()
}

/// A body whose first character anchors a text box of two inches, with the word `box`.
fn boxed(left: i32, properties: &[(u16, u32)], format: &[Vec<u8>]) -> Doc {
    let properties = [&[(0x80, 1 << 16)], properties].concat();
    let shape = Anchored { sides: [left, 4000, left + 2880, 6880], flags: THROUGH, properties };
    drawn("\x08yes\r", &[shape], "box\r", format)
}

/// A record of the data stream, with a header of 68 bytes.
fn record(header: &[u16], content: &[u8]) -> Vec<u8> {
    let mut record = vec![0; 68];
    put(
        &mut record,
        0,
        &[numbers(&[68 + content.len() as u32]), words(&[68]), words(header)].concat(),
    );
    [&record, content].concat()
}

fn listed() -> Doc {
    let level = |series, label| {
        let head = [numbers(&[1, series]), vec![0; 20]].concat();
        [head, string(label)].concat()
    };
    let definition = [words(&[1]), numbers(&[5]), vec![0; 24]].concat();
    let levels = [level(1, "\0."), level(4, "\0(\x01)").repeat(8)].concat();
    let uses = numbers(&[2, 5, 0, 0, 0, 5, 0, 0, 1, 0, 0, 10, 0x10]);
    let item =
        |list, depth| [change(paragraph::LIST, &[list, 0]), change(paragraph::DEPTH, &[depth])];
    (doc().with("a\r", &item(1, 0)).with("b\rc\r", &item(1, 1)).with("d\re\r", &item(2, 0)))
        .table(Table::Lists, [definition, levels].concat())
        .table(Table::ListUses, uses)
}

fn noted(mark: &[Vec<u8>]) -> Doc {
    (doc().text("a").with("\x02\x05", mark).text("\r"))
        .inside(Subdocument::Footnotes, "\x02 note\r", &[])
        .inside(Subdocument::Comments, "\x05why\r", &[])
        .table(Table::FootnoteMarks, [numbers(&[1, 4]), words(&[1])].concat())
        .table(Table::Footnotes, numbers(&[0, 7]))
        .table(Table::CommentMarks, [numbers(&[2, 4]), vec![0; 30]].concat())
        .table(Table::Comments, numbers(&[0, 5]))
        .table(Table::Commenters, string("Ann"))
}

#[test]
fn pieces_make_one_text_whose_styles_are_marked() {
    let font = [&[53][..], &[0; 39], &string("Symbol\0")[2..]].concat();
    let read = (doc().text("Pay ").with("100", &[on(character::IS_STRUCK)]).text(" 80 € for 10"))
        .with("6", &[on(character::BASELINE)])
        .with(" (", &[change(character::SYMBOL, &words(&[1, 0xf06d]))])
        .with("g\x1eb\x1fox\x0b", &[on(character::HAS_CAPITALS)])
        .text("end\x0cnext\r")
        .table(Table::Fonts, [vec![0; 5], font].concat())
        .read();
    assert_eq!(read.text, "Pay ~~100~~ 80 € for 10^6 μG-BOX\nend\n\u{c}next\n");
    assert_eq!(read.kind, Kind::Doc);
}

#[test]
fn hidden_text_is_left_out() {
    let vanish = on(character::VANISHES);
    let sheet =
        styles(&[(1, 0xfff, vec![]), (1, 2, vec![]), (1, 1, vanish.clone()), (2, 0xfff, vanish)]);
    let red = change(character::INK, &[255, 0, 0, 0]);
    let red_ground = [10, 0, 0, 0, 255, 255, 0, 0, 0, 0, 0];
    for hidden in [
        vec![on(character::VANISHES)],
        vec![change(character::VANISHES, &[0x81])],
        vec![on(character::IS_DELETED)],
        vec![change(character::STYLE, &[3, 0])],
        vec![change(paragraph::STYLE, &[1, 0])],
        vec![change(character::SIZE, &[2, 0])],
        vec![change(character::INK_80, &[8])],
        vec![red.clone(), change(character::HIGHLIGHT, &[6])],
        vec![red.clone(), change(character::SHADING, &red_ground)],
        vec![red, change(paragraph::SHADING_80, &words(&[6 << 5]))],
        vec![change(paragraph::LEFT, &words(&[30_000]))],
    ] {
        let shown = [change(character::STYLE, &[3, 0]), change(character::VANISHES, &[0x81])];
        doc()
            .with("yes\r", &shown)
            .with("no\r", &hidden)
            .table(Table::Styles, sheet.clone())
            .shows("yes", 2);
    }
}

#[test]
fn a_character_style_toggles_only_where_it_says_so() {
    let (vanish, toggle) = (on(character::VANISHES), change(character::VANISHES, &[0x81]));
    let sheet = styles(&[(1, 0xfff, vanish.clone()), (2, 0xfff, vanish), (2, 0xfff, toggle)]);
    let styled = |style: u8| [change(character::STYLE, &[style, 0])];
    (doc().with("yes\r", &styled(2)).with("no\r", &styled(1)))
        .table(Table::Styles, sheet)
        .shows("yes", 2);
}

#[test]
fn a_deleted_mark_joins_its_paragraphs() {
    doc().text("1").with("9\r", &[on(character::IS_DELETED)]).text("2\r").shows("12", 1);
}

#[test]
fn formats_come_from_their_pages() {
    let mut page = vec![0; PAGE];
    put(&mut page, 0, &[numbers(&[1024, 1027, 1029]), vec![0, 100]].concat());
    put(&mut page, 200, &[vec![3], on(character::VANISHES)].concat());
    page[PAGE - 1] = 2;
    Doc { page, ..doc() }
        .text("yesno!\r")
        .table(Table::RunPages, numbers(&[0, 0, 1]))
        .shows("yes!", 2);
}

#[test]
fn a_field_shows_its_result() {
    let link = "\x13HYPERLINK \"http://a.example\"\x14here\x15";
    doc().text(link).shows("here <http://a.example>", 0);
    doc().text("\x13IF \x13PAGE\x141\x15 = 1\r \"no\"\x14yes\x15\r").shows("yes", 0);
    doc().text("a \x13b\r").shows("a b", 0);
    doc().text("2\x13EQ \\f(1,2)\x15\r").shows("2 1/2", 0);
    doc()
        .text("\x13EQ \\* \"Font:A B\" \\* hps9 \\o\\ad(\\s\\up 9(もり),森)\x15")
        .shows("森(もり)", 0);
    let hidden = [on(character::VANISHES)];
    doc().text("\x13MACROBUTTON a yes").with(" no", &hidden).text("\x15").shows("yes", 2);
}

#[test]
fn a_form_shows_its_values() {
    let form = |name: &str, bits: u16| {
        let list = [words(&[0xffff, 2, 0]), string("EUR"), string("USD")].concat();
        let data = [words(&[0xffff, 0xffff, bits, 0, 0, 0, 0, 1]), vec![0; 20], list].concat();
        let place = [change(character::LOCATION, &[0; 4]), on(character::IS_DATA)];
        (doc().text(&format!("\x13 {name} ")).with("\x01", &place).text("\x15\r"))
            .stream("/Data", record(&[], &data))
    };
    form("FORMCHECKBOX", 1).shows("[ ]", 0);
    form("FORMCHECKBOX", 1 | 25 << 2).shows("[x]", 0);
    form("FORMDROPDOWN", 2 | 1 << 2).shows("USD", 0);
    form("HYPERLINK", 1).shows("", 0);
}

#[test]
fn cells_stand_in_the_columns_of_their_edges() {
    (doc().row("a\x07b\x07c\x07", &[0, 1000, 2000, 3000], &[0x60], &[]))
        .row("no\x07d\x07e\rf\x07", &[0, 1020, 2000, 3000], &[0x20], &[])
        .row("g\x07h\x07", &[0, 1990, 3000], &[], &[])
        .row("i\x07no\x07j\x07", &[0, 1000, 2000, 3000], &[1, 2], &[])
        .text("end\r")
        .shows("| a | b | c |\n| | d | e<br>f |\n| g | | h |\n| i | | j |\n\nend", 4);
}

#[test]
fn text_is_judged_on_its_cell() {
    let white = [on(paragraph::IS_IN_TABLE), change(character::INK_80, &[8])];
    let first_is_black = change(row::SHADINGS_80, &[2, 1 << 5, 0]);
    (doc().with("yes\x07no\x07", &white).row(
        "a\x07",
        &[0, 1000, 2000, 3000],
        &[],
        &[first_is_black],
    ))
    .shows("| yes | a |", 2);
}

#[test]
fn lists_are_counted() {
    listed().shows("I. a\n  I(a) b\n  I(b) c\nX. d\nXI. e", 0);
}

#[test]
fn notes_follow_their_marks() {
    noted(&[]).shows("a[^1][^2]\n\n[^1]: note\n\n[^2]: [comment by Ann] why", 0);
    noted(&[on(character::IS_DELETED)]).shows("a", 7);
}

#[test]
fn only_the_headers_that_a_page_has_are_read() {
    let sections = [numbers(&[0, 2, 4]), words(&[0, 512, 0, 0, 0, 0]).repeat(2)].concat();
    let headed = |changes: Vec<u8>| {
        (Doc { page: counted(&changes), ..doc() }.text("a\x0cb\r"))
            .inside(Subdocument::Headers, "even\rhead\rfoot\r", &[])
            .table(Table::Headers, numbers(&[0, 0, 0, 0, 0, 0, 0, 5, 10, 10, 15]))
            .table(Table::Sections, sections.clone())
    };
    headed(vec![]).shows("head\n\na\n\u{c}b\n\nfoot", 4);
    headed([on(section::HAS_FIRST), change(section::BREAK, &[0])].concat()).shows("a\n\nb", 12);
}

#[test]
fn a_text_box_is_read_where_it_shows() {
    let white = [change(character::INK_80, &[8])];
    boxed(1000, &[], &[]).shows("yes\n\nbox", 0);
    boxed(1000, &[(0x181, 0)], &white).shows("yes\n\nbox", 0);
    boxed(1000, &[], &white).shows("yes", 3);
    boxed(-9000, &[], &[]).shows("yes", 3);
    boxed(1000, &[(0x82, 900_000), (0x84, 920_000)], &[]).shows("yes", 3);
    boxed(1000, &[(0x3bf, 0x2_0002)], &[]).shows("yes", 3);
}

/// Promise D2.
#[test]
fn a_picture_is_cropped_by_its_header_or_its_shape() {
    use crate::office::art::tests::{CROPPED, gradient_record, gradient_store};
    use crate::pictures::tests::{PART, gradient, seen};

    let in_line = |kind, measures: &[u16], content: &[u8]| {
        (doc().with("\x01", &[change(character::LOCATION, &[0; 4])]))
            .stream("/Data", record(&[&[kind][..], &[0; 10], measures].concat(), content))
    };
    let shape = container(0xf004, 0, &[atom(0xf00a, 75, &numbers(&[7, 0])), table(&CROPPED, &[])]);
    let root = container(0xf003, 0, &[container(0xf004, 0, &[]), shape.clone()]);
    let floating = (doc().text("\x08\r"))
        .table(Table::Art, [gradient_store(), vec![0], container(0xf002, 0, &[root])].concat())
        .table(Table::Anchors, numbers(&[0, 1, 7, 0, 0, 120, 80, 0, 0])[..34].into());
    for file in [
        in_line(0x63, &[2000, 2000, 100, 100, 200, 400, 600, 800], &gradient()),
        in_line(0x64, &[2000, 2000, 60, 40], &[shape, gradient_record()].concat()),
        floating,
    ] {
        assert_eq!(seen(file.file()), (vec![PART], 19));
    }
}

#[test]
fn a_large_picture_is_a_scan() {
    let pictured = |twips| {
        let header = [&[0x64][..], &[0; 10], &[twips, twips, 1000, 1000]].concat();
        let art = [container(0xf004, 0, &[]), atom(0xf01e, 0x6e0, &[0; 20])].concat();
        (doc().text("a").with("\x01", &[change(character::LOCATION, &[0; 4])]))
            .stream("/Data", record(&header, &art))
            .read()
    };
    let scan = Unread { attachment: vec![], page: None, code: Fault::NeedsVision };
    assert_eq!(pictured(10_000).unread, [scan]);
    assert_eq!((pictured(1000).pictures_left_out, pictured(1000).unread), (1, vec![]));
}

#[test]
fn the_objects_that_are_shown_are_attachments() {
    let field = |doc: Doc, number, more: Vec<u8>| {
        let mark =
            [change(character::LOCATION, &[number, 0, 0, 0]), on(character::IS_OBJECT), more];
        doc.text("\x13EMBED a").with("\x14", &mark).text("\x15")
    };
    let [main, tables] = doc().text("inner\r").parts();
    let read = field(field(field(doc(), 1, vec![]), 2, vec![]), 3, on(character::VANISHES))
        .stream("/ObjectPool/_1/\u{1}Ole10Native", dropped("a.txt", b"dropped"))
        .stream("/ObjectPool/_2/WordDocument", main)
        .stream("/ObjectPool/_2/0Table", tables)
        .stream("/ObjectPool/_3/\u{1}Ole10Native", dropped("b.txt", b"no"))
        .read();
    assert_eq!(read.text, "[attachment 1] a.txt\ndropped\n\n[attachment 2]\ninner\n");
    assert_eq!(Vec::from_iter(read.spans.iter().map(|span| span.attachment[0])), [1, 1, 2, 2]);
}

#[test]
fn word_6_has_its_own_codes_and_the_code_page_of_its_language() {
    let mut main = vec![0; TEXT_AT];
    put(&mut main, 0, &words(&[0xa5dc, 101, 0, 0x419]));
    put(&mut main, 24, &numbers(&[TEXT_AT as u32]));
    put(&mut main, 52, &numbers(&[5]));
    put(&mut main, 394, &words(&[1, 0, 1]));
    put(&mut main, PAGE, &[numbers(&[1026, 1028]), vec![100]].concat());
    put(&mut main, PAGE + 200, &[5, 99, 24, 0, 92, 1]);
    main[TEXT_AT - 1] = 1;
    main.extend(b"\xe4\xe0no\r");
    let read = document(compound(&[("/WordDocument", &main)]));
    assert_eq!((&*read.text, read.hidden_chars), ("да\n", 2));
}

#[test]
fn faults_have_their_codes() {
    let changed = |change: fn(&mut Vec<u8>)| {
        let mut parts = doc().text("text\r").parts();
        change(&mut parts[0]);
        fault(doc().file_of(&parts))
    };
    assert_eq!(changed(|main| main[11] = 1), Some(Fault::Encrypted));
    assert_eq!(changed(|main| main[2] = 45), Some(Fault::Foreign(Foreign::OldOffice)));
    assert_eq!(changed(|main| main.truncate(TEXT_AT + 2)), Some(Fault::Damaged));
    let deep = doc().with("a\r", &[change(paragraph::TABLE_DEPTH, &[33, 0, 0, 0])]);
    assert_eq!(fault(deep.file()), Some(Fault::TooLarge));

    let mut reading = Reading::new(REQUEST);
    reading.room = 100_000;
    assert_eq!(
        detect::read(&doc().text(&"\r".repeat(1000)).file(), &mut reading),
        Err(Fault::TooLarge)
    );
}

#[test]
fn damage_never_panics() {
    let mut seed = 1_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let sheet = styles(&[(1, 1, on(character::IS_STRUCK)), (2, 0, vec![])]);
    let tabled = doc().row("a\x07b\x07", &[0, 900, 1800], &[1, 2], &[]).table(Table::Styles, sheet);
    for sample in [listed(), noted(&[]), boxed(0, &[], &[]), tabled] {
        for round in 0..150 {
            let mut parts = sample.parts();
            let stream = &mut parts[round % 2];
            for _ in 0..1 + stream.len() / 100 {
                let place = below(stream.len());
                stream[place] = [0, 1, 0xff, below(256) as u8][below(4)];
            }
            if round % 10 < 2 {
                stream.truncate(below(stream.len()));
            }
            fault(sample.file_of(&parts));
        }
    }
}
