use super::*;

const STRUCK: Style = Style { is_struck: true, ..Style::PLAIN };
const RAISED: Style = Style { baseline: Baseline::Raised, ..Style::PLAIN };
const LOWERED: Style = Style { baseline: Baseline::Lowered, ..Style::PLAIN };
const PLAIN: Style = Style::PLAIN;
const SPOT: Spot = Spot::Rectangle([0.1, 0.2, 0.3, 7.0], Origin::Text);

fn built(write: impl FnOnce(&mut Builder) -> Result<(), Fault>) -> Document {
    let mut builder = Builder::new(1000, true);
    write(&mut builder).unwrap();
    let document = builder.finish(Kind::Pdf).unwrap();
    assert!(document.is_sound(), "{document:?}");
    document
}

fn fragment(builder: &mut Builder, text: &str) -> Fragment {
    let around = builder.suspend();
    builder.placed(text, PLAIN, SPOT).unwrap();
    builder.resume(around)
}

fn placed_words(document: &Document) -> Vec<&str> {
    let placed = document.spans.iter().filter(|span| span.rectangle.is_some());
    placed.map(|span| &document.text[span.start..span.end]).collect()
}

#[test]
fn styles_keep_values_apart_and_their_words_keep_their_places() {
    let cases: [(&[(&str, Style)], &str); 10] = [
        (&[("100", STRUCK), ("80", PLAIN)], "~~100~~80"),
        (
            &[("in", PLAIN), (" 30 ", STRUCK), ("days ", STRUCK), ("now", PLAIN)],
            "in ~~30 days~~ now",
        ),
        (&[("10", PLAIN), ("-", RAISED), ("3", RAISED), (" m", PLAIN)], "10^-3 m"),
        (&[("10", PLAIN), ("6", RAISED), ("5", PLAIN)], "10^(6)5"),
        (&[("e", PLAIN), ("a b", RAISED)], "e^(a b)"),
        (&[("1", PLAIN), ("st", RAISED), (" Acme", PLAIN), ("®", RAISED)], "1st Acme®"),
        (&[("H", PLAIN), ("2", LOWERED), ("O", PLAIN)], "H2O"),
        (&[("101", PLAIN), ("2", LOWERED)], "101_2"),
        (&[("19", STRUCK), ("99", Style { is_struck: true, ..RAISED })], "~~19^99~~"),
        (&[("é", PLAIN), ("2", RAISED), (" ", RAISED), ("ü", STRUCK)], "é^2 ~~ü~~"),
    ];
    for (runs, text) in cases {
        let document =
            built(|out| runs.iter().try_for_each(|(run, style)| out.placed(run, *style, SPOT)));
        assert_eq!(document.text.trim_end(), text);
        let words = runs.iter().map(|(run, _)| run.trim()).filter(|run| !run.is_empty());
        assert_eq!(placed_words(&document), Vec::from_iter(words));
    }
}

#[test]
fn a_link_gives_its_address_where_the_words_do_not() {
    for (words, address, text) in [
        ("here ", "https://a.example/b c>", "here <https://a.example/b%20c%3E> ."),
        ("www.A.example", "http://a.example/", "www.A.example."),
        ("b@a.example", "mailto:b@a.example", "b@a.example."),
        ("top", "#top", "top."),
        ("run", "javascript:a()", "run."),
        ("", "https://a.example/", "."),
    ] {
        let document = built(|out| {
            let link = out.open_link();
            out.words(words, PLAIN)?;
            out.close_link(link, address)?;
            out.words(".", PLAIN)
        });
        assert_eq!(document.text.trim_end(), text);
    }
}

#[test]
fn a_cell_stays_between_its_bars_and_keeps_its_place() {
    let document = built(|out| {
        let first = vec![(0, fragment(out, " a|b \n\n c")), (5, fragment(out, "d"))];
        let second = vec![(2, fragment(out, "")), (5, fragment(out, "e"))];
        out.table(vec![first, second])
    });
    assert_eq!(document.text, "| a\\|b<br>c | d |\n| | e |\n");
    assert_eq!(placed_words(&document), ["a\\|b<br>c", "d", "e"]);
    assert_eq!(document.spans.iter().next().unwrap().rectangle, Some([0.1, 0.2, 0.3, 1.0]));
}

#[test]
fn what_is_a_click_away_is_marked_to_its_end() {
    let document = built(|out| {
        let (short, long) = (fragment(out, "a"), fragment(out, "b\nc"));
        out.aside(Aside::Comment { by: Some("Ann\nB"), on: Cell::parse("AB7") }, &short);
        out.aside(Aside::Collapsed, &long);
        Ok(())
    });
    assert_eq!(
        document.text,
        "[comment on AB7 by Ann B] a\n\n[collapsed]\nb\nc\n[end of collapsed]\n"
    );
}

#[test]
fn an_attachment_has_pages_of_its_own_and_one_that_fails_leaves_no_trace() {
    let document = built(|out| {
        out.next_page()?;
        out.words("één", PLAIN)?;
        out.next_page()?;
        out.words("two", PLAIN)?;
        for (position, outcome) in [(1, Err(Fault::Damaged)), (2, Ok(()))] {
            let attachment = out.open_attachment(position, "a\nb")?;
            for word in ["first", "second"] {
                out.next_page()?;
                out.placed(word, PLAIN, SPOT)?;
            }
            out.close_attachment(attachment, outcome)?;
        }
        Ok(())
    });
    assert_eq!(
        document.text,
        "één\n\u{c}two\n\n[attachment 1] a b\n[not read]\n\n[attachment 2] a b\nfirst\n\nsecond\n"
    );
    let place = |word| document.place_at(document.text.find(word).unwrap());
    assert_eq!([place("two"), place("second")], [(vec![], 2), (vec![2], 2)]);
    assert_eq!(document.pages(), Some(2));
    assert_eq!(describe(&document.unread).unwrap(), "not read: attachment 1 (document_damaged)");
    let second = document.spans_in_chars().nth(1).unwrap();
    assert_eq!((second.start, second.end), (5, 8));
}

/// Promise D2.
#[test]
fn characters_that_show_nothing_are_counted_and_those_that_shape_a_letter_stay() {
    let read = |text: &str| built(|out| out.placed(text, PLAIN, SPOT));
    for (text, shown, hidden) in [
        ("a\u{200b}\u{200c}b\u{2060}c\u{ad}d", "abcd", 4),
        ("é\u{200d}\u{200d}\u{200c}\u{e0041}", "é\u{200d}", 3),
        ("a\u{fe00}\u{e0131}", "a", 2),
        ("a\u{202e}\u{202d}1200", "a1200", 2),
        ("a\u{202e}0021\tbc", "a1200\tbc", 1),
        ("pay \u{202e}0021\u{202c} now", "pay 1200 now", 2),
    ] {
        let document = read(text);
        assert_eq!((placed_words(&document), document.hidden_chars), (vec![shown], hidden));
    }
    for text in ["می\u{200c}خواهم", "❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "葛\u{e0100}"]
    {
        assert_eq!(read(text).text.trim_end(), text);
    }
}

#[test]
fn spans_from_a_box_are_checked() {
    let span = |start, end| Span { start, end, ..Span::default() };
    let too_deep = Span { attachment: vec![1; 65], ..span(0, 2) };
    for spans in [vec![span(0, 1)], vec![span(0, 9)], vec![span(2, 3), span(0, 2)], vec![too_deep]]
    {
        assert!(
            !Document { spans: Spans::from_iter(spans), ..Document::plain("éa".into()) }.is_sound()
        );
    }
    // A record is 24 bytes. The last has a rectangle beyond the page.
    let sent = |frames: &str, records: &str| {
        let spans =
            serde_json::from_str(&format!(r#"{{"frames":[{frames}],"records":"{records}"}}"#));
        Document { spans: spans.unwrap(), ..Document::default() }
    };
    assert!(!sent("", &"A".repeat(32)).is_sound());
    let frame = r#"{"start":0,"end":0,"box":[0,0,0,0],"origin":"text"}"#;
    assert!(sent(frame, &"A".repeat(32)).is_sound());
    assert!(!sent(frame, &("A".repeat(16) + &"/".repeat(8) + &"A".repeat(8))).is_sound());
    assert_eq!(["a1", "A0", "A", "WORDS1"].map(Cell::parse), [None; 4]);
}

#[test]
fn text_past_the_limit_is_refused_also_while_it_is_held_apart() {
    let mut builder = Builder::new(5, false);
    let _around = builder.suspend();
    assert_eq!(builder.words("abc def", PLAIN), Err(Fault::TooLong));
}

#[test]
fn spans_come_out_of_a_box_as_they_went_in() {
    let word = |start: usize| Span { start, end: start + 1, ..Default::default() };
    let sides = |left: u16| Some([f32::from(left) / 1e4, 0.0, 0.4321, 1.0]);
    let mut spans = Vec::from_iter((0..10_000).map(|at| Span {
        rectangle: sides(at),
        page: Some(3),
        ..word(at.into())
    }));
    spans.push(Span {
        confidence: Some(0.5901),
        origin: Origin::Ocr,
        attachment: vec![2, 1],
        ..word(10_000)
    });
    for (start, cell) in [(10_001, "A1"), (10_002, "XFD1048576")] {
        spans.push(Span { sheet: Some(2), cell: Cell::parse(cell), ..word(start) });
    }
    let sent = serde_json::to_string(&Spans::from_iter(spans.clone())).unwrap();
    assert!(serde_json::from_str::<Spans>(&sent).unwrap().iter().eq(spans));
}
