//! Planning and merging, which are pure.

use config::Config;
use document::Document;
use ipc::job::{Code, JobError};
use serde_json::{Value, json};

use super::merge::merge;
use super::plan::{Part, Plan, Planner};
use crate::model::Model;
use crate::{Capability, Reply};

const CONFIG: &str = "default_model = 'm'
    [destinations.d]\nurl = 'https://api.example/v1'
    [models.m]\napi = 'openai'\ndestination = 'd'\nname = 'model-1'\nvision = true\nprice = { input = 1, output = 5 }";

fn with_parts<T>(
    fields: &str,
    document: &Document,
    context: Option<u32>,
    look: impl FnOnce(&Capability, &[Part]) -> T,
) -> Result<T, JobError> {
    let config = Config::parse(CONFIG, "/project/sandcastle.toml".as_ref()).unwrap();
    let own = config.builtin("Extract.".into(), schema::from_fields(fields).unwrap());
    let capability = &Capability::new(&config, "c", &own).unwrap();
    let model = &Model::new("m", &config::Model { context, ..config.models["m"].clone() });
    Ok(match (Planner { capability, model, document, max_parts: 1000 }).plan(|_| context)? {
        Plan::Whole(whole) => look(capability, &[whole]),
        Plan::Parts(parts) => look(capability, &parts),
    })
}

/// The header and the own text of each part.
fn cut(fields: &str, text: &str, context: Option<u32>) -> Vec<(String, String)> {
    let texts = |_: &_, parts: &[Part]| {
        let texts = parts.iter().map(Part::header_and_own_text);
        Vec::from_iter(texts.map(|(header, own)| (header.to_owned(), own.to_owned())))
    };
    let parts = with_parts(fields, &Document::plain(text.into()), context, texts).unwrap();
    assert_eq!(String::from_iter(parts.iter().map(|(_, own)| &**own)), text.trim_matches('\u{c}'));
    parts
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_table_is_cut_between_rows_and_each_part_has_its_header() {
    for (header, row) in [
        ("| Item | 2025 | Q1 2026 |\n", "| Nuts | 1.50 | 7 |\n"),
        ("| Item | Price |\n|---|--:|\n", "| Nuts | 1.50 |\n|  | salted |\n"),
        ("item,note,price\r\n", "Nuts,\"salted,\nroasted\",1.50\r\n"),
        ("Datum;Betrag\n", "03.01.2026;1,50\n"),
        (
            "Date        Text    Amount\n==========\n",
            "2026-01-03  Nuts    1.50\n            salted\n",
        ),
    ] {
        let parts = cut("lines[].item", &(header.to_owned() + &row.repeat(300)), Some(2000));
        assert!(parts.len() > 3, "{header}");
        for (repeated, own) in &parts[1..] {
            assert!(repeated.starts_with(header.lines().next().unwrap()), "{repeated:?}");
            assert_eq!(own.replace(row, ""), "");
        }
    }
}

#[test]
fn a_first_row_with_an_amount_is_no_header_and_a_header_outlasts_its_page() {
    let rows = "| Nuts | 1.50 |\n".repeat(20);
    assert!(cut("lines[].item", &rows.repeat(20), Some(2000)).iter().all(|part| part.0.is_empty()));
    let pages = format!("| Item | Price |\n{}", format!("{rows}\nPage foot\n\u{c}").repeat(20));
    for (header, own) in &cut("lines[].item", &pages, Some(2000))[1..] {
        assert!(header == "| Item | Price |\n" && own.starts_with("| Nuts"), "{header}{own}");
    }
}

#[test]
fn prose_is_cut_between_paragraphs_or_else_sentences_and_a_heading_stays_with_its_text() {
    let sentence = "The parties agree on all of this and more. ";
    let sections = repeat(60, |number| format!("# Part {number}\n\n{}\n\n", sentence.repeat(9)));
    assert!(cut("law", &sections, Some(2000)).iter().all(|(_, own)| own.starts_with("# Part")));
    let parts = cut("law", &sentence.repeat(500), Some(2000));
    assert!(parts.len() > 3 && parts.iter().all(|(_, own)| own.replace(sentence, "").is_empty()));
}

#[test]
fn a_list_that_would_outgrow_the_cap_needs_parts_in_any_context() {
    let rows = repeat(2000, |number| format!("| Item {number} | 1.50 |\n"));
    assert!(cut("lines[].item, lines[].price:number", &rows, None).len() > 4);
    assert_eq!(cut("bank, tags:text[]", &rows, None).len(), 1);
}

#[test]
fn a_row_that_fits_no_request_is_refused_and_an_image_goes_with_its_mark() {
    let row = Document::plain(format!("| a | b |\n| {} | c |\n", "word ".repeat(2000)));
    assert_eq!(with_parts("a", &row, Some(2000), |_, _| ()).unwrap_err().code, Code::InputTooLarge);

    let text = repeat(9, |index| format!("[image {}]\n\u{c}", index + 1));
    let images =
        Vec::from_iter((1..=9).map(|number| format!("/9j/4AAQSkZJRgABAQAAAQAB{number}AAA")));
    let check = |_: &_, parts: &[Part]| {
        for prompt in parts.iter().map(Part::prompt) {
            let marked =
                (1..=9).filter(|number| prompt.user.contains(&format!("[image {number}]")));
            assert_eq!(
                Vec::from_iter(marked.map(|number| images[number - 1].clone())),
                prompt.images
            );
        }
        parts.len()
    };
    let document = Document { images: images.clone(), ..Document::plain(text) };
    assert_eq!(with_parts("a", &document, Some(8000), check), Ok(3));
}

/// Promise D4.
#[test]
fn any_text_is_cut_without_loss_into_parts_that_fit() {
    const BITS: [&str; 14] = [
        "| a | b |\n",
        "| 1 | 2.50 |\n",
        "\n",
        "\u{c}",
        "\"",
        ",",
        "word ",
        "# ",
        "- ",
        "日本語。",
        "é",
        "|",
        "\r\n",
        "123456789",
    ];
    let mut random = fastrand::Rng::with_seed(26);
    for _ in 0..200 {
        let bits = random.choose_multiple(BITS, 5);
        let text =
            String::from_iter((0..random.usize(1..3000)).map(|_| bits[random.usize(..5)])) + "end";
        let context = random.u32(600..4000);
        let fields = ["a", "lines[].a"][random.usize(..2)];
        let check = |_: &_, parts: &[Part]| {
            let own = String::from_iter(parts.iter().map(|part| part.header_and_own_text().1));
            assert_eq!(own, text.trim_matches('\u{c}'));
            for prompt in parts.iter().map(Part::prompt) {
                let tokens =
                    super::tokens::count(prompt.user) + u64::from(prompt.max_output_tokens);
                assert!(tokens <= u64::from(context), "{tokens} of {context}: {bits:?}");
            }
        };
        if let Err(error) = with_parts(fields, &Document::plain(text.clone()), Some(context), check)
        {
            assert!(error.message.contains("one row"), "{}: {bits:?}", error.message);
        }
    }
}

/// The merged list, where each part says `reply` of its header and its own text.
fn merged(fields: &str, text: &str, reply: impl Fn(&str) -> Value) -> (usize, Value) {
    let join = |capability: &Capability, parts: &[Part]| {
        let reply = |part: &Part| Reply { value: reply(part.prompt().user), is_reused: false };
        let replies = parts.iter().map(reply).collect();
        (parts.len(), merge(capability, parts, replies).unwrap().0.value["all"].take())
    };
    with_parts(fields, &Document::plain(text.into()), Some(2000), join).unwrap()
}

#[test]
fn a_row_counts_each_time_and_a_repeated_header_or_a_mention_once() {
    let first_cells = |text: &str| json!({"all": Value::from_iter(text.lines().map(|row| json!({"name": row.split(' ').nth(1)})))});
    let (parts, all) = merged(
        "all[].name",
        &("| Ann | x |\n".to_owned() + &"| Bob | y |\n".repeat(400)),
        first_cells,
    );
    let count =
        |name: &str| all.as_array().unwrap().iter().filter(|item| item["name"] == name).count();
    assert_eq!((parts > 2, count("Ann"), count("Bob")), (true, 1, 400));

    let prose = "As before, Acme Ltd shall deliver the goods without any undue delay at all.\n\n"
        .repeat(300);
    let (parts, all) = merged("all:text[]", &prose, |_| json!({"all": ["Acme Ltd"]}));
    assert_eq!((parts > 2, all), (true, json!(["Acme Ltd"])));
    let (_, all) = merged("all:sale|lease[]", &prose, |_| json!({"all": ["sale"]}));
    assert_eq!(all, json!(["sale"]));
    let (parts, all) = merged("all[].paid:number", &prose, |_| json!({"all": [{"paid": 5}]}));
    assert_eq!(all.as_array().unwrap().len(), parts);
}

#[test]
fn a_header_is_found_below_titles() {
    for (titles, header, row) in [
        ("Statement, March\nAccount;4711\n\n", "Date;Text;Amount\n", "03.01.2026;Nuts;1,50\n"),
        ("Statement,,\nAccount,4711,\n", "Date,Text,Amount\n", "2026-01-03,Nuts,1.50\n"),
        (
            "| Statement | | |\n| Account | 4711 | |\n",
            "| Date | Text | Amount |\n",
            "| 3 Jan | Nuts | 1.50 |\n",
        ),
        ("", "Date,Text,Amount\r", "2026-01-03,Nuts,1.50\r"),
        ("", "Date,Text,Amount\r\n", "2026-01-03,Nuts,1.50\r\n"),
        ("", "Date | Text | Amount\n", "2026-01-03 | Nuts | 1.50\n"),
        ("", "", "1 Jan 2024,Rent,EUR 500\n"),
    ] {
        let parts = cut("lines[].item", &[titles, header, &row.repeat(300)].concat(), Some(2000));
        assert!(parts[1..].iter().all(|(repeated, _)| repeated == header), "{:?}", parts[1].0);
    }
}

#[test]
fn json_and_xml_are_cut_between_their_records() {
    let record = json!({"id": 32, "payee": "Acme Ltd. Berlin", "tags": {"a": 1}, "amount": 32.5});
    let list = json!({"all": vec![record; 150]});
    let element = "  <line>\n    <payee>Acme</payee>\n    <amount>32.5</amount>\n  </line>\n";
    for (text, start) in [
        (list.to_string(), "{\"id\""),
        (format!("{list:#}"), "    {\n"),
        (format!("<all>\n{}</all>", element.repeat(150)), "  <line>"),
    ] {
        let parts = cut("all[].payee", &text, Some(2000));
        assert!(
            parts.len() > 3 && parts[1..].iter().all(|(_, own)| own.starts_with(start)),
            "{:?}",
            parts[1]
        );
    }
}

#[test]
fn rows_without_digits_and_a_label_for_each_line_keep_their_repeats() {
    let people = [
        "Alice Wonderland,Finance and Controlling,The audit of the books for the year\n",
        "Bob,Sales,Fairs\n",
    ];
    let rows = format!("Ann,Sales,Fairs\n{}", people.concat().repeat(100));
    let cells = |text: &str| {
        let item =
            |row: &str| json!({"name": row.split(',').next(), "team": row.split(',').nth(1)});
        json!({"all": Value::from_iter(text.lines().map(item))})
    };
    assert_eq!(merged("all[].name, all[].team", &rows, cells).1.as_array().unwrap().len(), 201);

    let labels =
        |text: &str| json!({"all": Value::from_iter(text.lines().map(|_| json!({"level": "ok"})))});
    assert_eq!(
        merged("all[].level:ok|error", &"Step 1 is OK\n".repeat(400), labels)
            .1
            .as_array()
            .unwrap()
            .len(),
        400
    );
    let words = |text: &str| json!({"all": Value::from_iter(text.lines().take(9).map(|_| "ok"))});
    let (parts, all) = merged("all:ok|error[]", &"Step 1 is OK\n".repeat(400), words);
    assert_eq!((parts > 1, all.as_array().unwrap().len()), (true, 9 * parts));

    let clauses = "The buyer shall pay Acme the fee within 30 days of each delivery.\n".repeat(300);
    assert_eq!(merged("all:text[]", &clauses, |_| json!({"all": ["Acme"]})).1, json!(["Acme"]));
}
