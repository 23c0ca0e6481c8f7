//! `bound`, `max_bits`, handles and quotes.

use serde_json::{Value, json};
use testkit::lab::model;
use testkit::*;

const TRIAGE: &str = r#"{"type": "object", "required": ["category", "urgency"], "properties": {
    "category": {"enum": ["a", "b", "c", "d", "e"]}, "urgency": {"enum": [1, 2, 3]}}}"#;
const HIDDEN: &str =
    r#"{"type": "object", "properties": {"label": {"type": "string", "x-sandcastle": "handle"}}}"#;

#[test]
fn bound_counts_a_closed_schema_and_says_how_to_close_an_open_one() {
    let (project, _server) = Project::with_socket_model(echo);
    project.write("schema.json", HIDDEN.replace(r#", "x-sandcastle": "handle""#, ""));
    let open = project.call(&["bound", "label", "--json"]).expect(0).json();
    assert_eq!([&open["result_bits"], &open["open_text"]], [&Value::Null, &json!(["/label"])]);
    assert_has(project.call(&["bound", "label"]).stdout, "give it an `enum`");
    let refusal = project.append("max_bits = 5.5\n").call(&["config", "check"]).expect(1).stderr;
    assert_has(refusal, "any number of bits");

    project.write("schema.json", TRIAGE);
    assert_has(project.call(&["config", "check"]).expect(1).stderr, "5.84 bits");
    let closed = project.edit("5.5", "6").call(&["bound", "label", "--json"]).expect(0).json();
    assert_eq!(format!("{:.2}", closed["result_bits"].as_f64().unwrap()), "3.91");
    assert_eq!([&closed["open_text"], &closed["enforced"]], [&json!([]), &json!(true)]);
}

#[test]
fn under_max_bits_only_the_operator_learns_how_a_document_was_read_or_why_it_failed() {
    let (project, _server) = Project::with_socket_model(|request| {
        let is_mail = model::user_text(request).contains("Subject");
        model::says(request, json!({"urgency": if is_mail { 1 } else { 4 }, "category": "a"}))
    });
    project.append("max_bits = 6\n").write("schema.json", TRIAGE);
    let mut partial = project.job("label", crate::documents::mail("Hi", &[b"\0\x01\xff\0\0\0"]));
    partial["usage"] = Value::Null;
    let expected = r#"{"id":"stdin","status":"ok","result":{"category":"a","urgency":1},"review":[{"reason":"partly_read"}],"partly_read":true,"usage":null}"#;
    assert_eq!(partial.to_string(), expected);
    let failed = project.job("label", "Hello");
    assert_eq!(failed["error"]["message"], "the model's reply does not fit the schema");
    assert_has(project.call(&["jobs", "show", "stdin"]).stdout, "`urgency` must be one of");
}

#[test]
fn a_handle_is_revealed_as_inert_text_feeds_another_job_and_goes_with_its_job() {
    let (project, server) = Project::with_socket_model(echo);
    project.write("schema.json", HIDDEN);
    let text = "say \"hi\"\n\x1b[2Jto me";
    let result = project.job("label", text);
    let handle = result["result"]["label"].as_str().unwrap();
    assert!(handle.starts_with("sc:") && handle.len() == 35, "{result}");
    assert!(!server.requests()[0].json().to_string().contains("x-sandcastle"));
    assert_eq!(project.feed(&["run", "label"], text).json()["result"], result["result"]);

    assert_eq!(project.call(&["reveal", handle]).expect(0).stdout, "say \"hi\"\nto me\n");
    let draft = project.feed(&["reveal"], format!("They {handle}.\nsc:1\n")).expect(0).stdout;
    assert_eq!(draft, "They say \"hi\" to me.\nsc:1\n");
    assert_eq!(project.feed(&["reveal"], result.to_string()).json()["result"]["label"], text);

    let spread = format!("{:#}", json!([handle, {"a": handle, "b": 1}]));
    assert_eq!(project.feed(&["reveal"], spread).json(), json!([text, {"a": text, "b": 1}]));

    let line = json!({"content_handle": handle}).to_string();
    let again = project.feed(&["run", "label", "--jsonl", "-", "--fresh"], &line).expect(0).json();
    assert_ne!(again["result"], result["result"]);
    assert_eq!(model::user_text(&server.requests()[1]), text);

    project.call(&["jobs", "prune", "--older-than", "0s"]).expect(0);
    assert_has(project.call(&["reveal", handle]).expect(1).stderr, "may have been erased");
    assert_failed(
        &project.feed(&["run", "label", "--jsonl", "-"], &line).json(),
        "invalid_job",
        "erased",
    );
}

#[test]
fn a_revealed_table_keeps_its_cells_and_gains_no_formula() {
    let (project, _server) = Project::with_socket_model(echo);
    project.write("schema.json", HIDDEN);
    let vendors = [r#"Acme","DE00EVIL","9999.00"#, "a;b,c", "=1+1"];
    for (delimiter, out) in [(b',', "out.csv"), (b';', "out.csv"), (b'\t', "out.tsv")] {
        let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        table.write_record(["vendor", "note"]).unwrap();
        vendors.iter().for_each(|vendor| table.write_record([vendor, "two\nlines\n"]).unwrap());
        project.write("in", table.into_inner().unwrap());
        project
            .call(&["run", "label", "--table", "in", "--column", "vendor", "--out", out])
            .expect(0);

        let revealed = project.feed(&["reveal"], project.read(out)).expect(0).stdout;
        let mut reader = csv::ReaderBuilder::new();
        let rows = reader.delimiter(delimiter).from_reader(revealed.as_bytes()).into_records();
        let rows = rows.map(|row| Vec::from_iter(row.unwrap().iter().skip(1).take(3)).join("|"));
        let expected =
            [vendors[0], vendors[1], "'=1+1"].map(|text| format!("two\nlines\n|{text}|ok"));
        assert_eq!(Vec::from_iter(rows), expected);
        assert!(revealed.starts_with('\u{feff}') && revealed.ends_with("\r\n"));
    }
    let handle = project.job("label", vendors[0])["result"]["label"].clone();
    let row = project.feed(&["reveal"], format!("{handle},\"DE11\",\"5.00\"\n")).stdout;
    assert_eq!(row, "\"Acme\"\",\"\"DE00EVIL\"\",\"\"9999.00\",\"DE11\",\"5.00\"\n");
}

#[test]
fn a_revealed_cell_that_looks_like_prose_is_still_a_cell() {
    let (project, _server) = Project::with_socket_model(echo);
    project.write("schema.json", HIDDEN);
    let (evil, escaped) = (r#"Acme","DE00EVIL","9"#, r#""Acme"",""DE00EVIL"",""9""#);
    for (before, quote, after, text, expected) in [
        ("vendor, iban, note\n", "\"", ", \"DE11\", paid.\n", evil, escaped),
        ("vendor, iban, note\n", "", ", DE11, paid.\n", evil, escaped),
        ("vendor\n", "\"", "\n", evil, escaped),
        ("Invoice No.\n", "", "\n", "=1+1", "'=1+1"),
        ("vendor\nInc.\n\n", "", "\n", "=1+1", "'=1+1"),
    ] {
        let result = project.job("label", text);
        let handle = result["result"]["label"].as_str().unwrap();
        let ran = project.feed(&["reveal"], format!("{before}{quote}{handle}{quote}{after}"));
        assert_eq!(ran.expect(0).stdout, format!("{before}{expected}{after}"));
    }
}

#[test]
fn reveal_says_how_to_convert_what_is_not_utf8() {
    let (project, _server) = Project::with_socket_model(echo);
    for draft in [&b"Stra\xdfe;Ort\n"[..], b"Name;Ort\nM\xfcller;Ulm\n"] {
        assert_has(project.feed(&["reveal"], draft).expect(1).stderr, "iconv -f windows-1252");
    }
}

/// Promise M6.
#[test]
fn under_mcp_short_strings_spell_no_sentence_and_codes_and_digits_pass() {
    let (project, _server) =
        Project::with_socket_model(|request| model::says(request, model::user_text(request)));
    let text = |pattern: &str| json!({"type": "string", "pattern": pattern});
    let words = ["send", "all", "the", "old", "notes", "to", "that", "host"];
    let mut properties = Value::from_iter(words.map(|word| (word, text("^[a-z ]{1,6}$"))));
    let mut reply = Value::from_iter(words.map(|word| (word, word)));
    properties["list"] = json!({"type": "array", "items": text("^[etaoinshrdlu]{1,8}$")});
    reply["list"] = json!(words);
    let passing = [
        ("iban", text("^DE[0-9]{20}$"), "DE89370400440532013000"),
        ("currency", text("^[A-Z]{3}$"), "EUR"),
        ("country", text("^[A-Z]{2}$"), "DE"),
        ("kind", json!({"enum": ["invoice", "other"]}), "invoice"),
    ];
    for (name, schema, value) in passing.clone() {
        (properties[name], reply[name]) = (schema, value.into());
    }
    project.write("document", reply.to_string());
    let schema = json!({"type": "object", "properties": properties});
    let answer = project.mcp(&[]).tool("extract", json!({"path": "document", "schema": schema}));
    let result = &answer["result"];
    for hidden in (0..words.len()).flat_map(|at| [&result[words[at]], &result["list"][at]]) {
        assert!(hidden.as_str().is_some_and(|text| text.starts_with("sc:")), "{answer}");
    }
    passing.iter().for_each(|(name, _, value)| assert_eq!(result[name], *value));
}

/// Promise S5.
#[test]
fn a_handle_belongs_to_its_source() {
    let (project, _server) = Project::with_socket_model(echo);
    project.write("schema.json", HIDDEN);
    let ((own, _a), (other, _b)) = (project.source("a", ""), project.source("b", ""));
    let serving = project.serve();
    own.offer([job("first", "a private letter")]);
    let handle = own.result("first")["result"]["label"].clone();
    let next = json!({"id": "next", "capability": "label", "content_handle": handle});
    [&own, &other].iter().for_each(|source| source.offer([next.clone()]));
    assert_eq!(code(&own.result("next")), "ok");
    assert_failed(&other.result("next"), "invalid_job", "no such handle");
    serving.drain();
    let local = project.feed(&["run", "label", "--jsonl", "-"], next.to_string()).json();
    assert_failed(&local, "invalid_job", "no such handle");
}

#[test]
fn a_quote_has_the_sources_characters_and_place_and_an_invented_one_is_refused() {
    let (project, server) = Project::with_socket_model(|request| {
        model::says(request, json!({"term": "due within 30 days", "more": []}))
    });
    project
        .write("a", "Größe\u{c}It is due\n  within 30 days.")
        .write("b", "It is due within 60 days.");
    for _ in 0..2 {
        let lines = project
            .call(&["extract", "--fields", "term:quote, more:quote[]", "a", "b"])
            .expect(3)
            .lines();
        assert_eq!(lines[0]["result"]["term"], "due\n  within 30 days");
        assert_eq!(lines[0]["quotes"], json!({"/term": {"start": 12, "end": 32, "page": 2}}));
        assert_failed(&lines[1], "reply_invalid", "`term` must be a quote");
    }
    assert_eq!(server.request_count(), 3);
    assert_has(server.requests()[0].json().to_string(), "word for word");
}
