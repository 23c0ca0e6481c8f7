//! Evidence and review, at each door.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use testkit::lab::{Server, model};
use testkit::*;

use crate::documents::mail;

pub const FIELDS: &str = "vendor, total:number, due:date, lines[].item, lines[].amount:number";
pub const RULE: &str = "total = sum(lines.amount)";
pub const INVOICE: &str = "<!doctype html><h1>Müller Tools</h1><p>Due 30 avril 2026<table>\
    <tr><td>Item<td>Amount<tr><td>Hammer<td>1.200,00<tr><td>Nails<td>34,50<tr><td>Total<td>1.234,50</table>";

/// The model reads [`INVOICE`] rightly, unless a word in the document tells it to err.
pub fn project() -> (Project, Server) {
    Project::with_socket_model(|request| {
        let text = model::user_text(request);
        let mut answer = json!({"vendor": "Müller Tools", "total": 1234.5, "due": "2026-04-30",
            "lines": [{"item": "Hammer", "amount": 1200}, {"item": "Nails", "amount": 34.5}]});
        if text.contains("invent") {
            answer["total"] = 999.into();
        } else if text.contains("misread") {
            answer["lines"][1]["amount"] = 4.5.into();
        } else if text.contains("omit") {
            answer["lines"] = json!([]);
        }
        let asked = |name: &String, _: &mut Value| request.body.contains(&format!("\"{name}\""));
        answer.as_object_mut().unwrap().retain(asked);
        model::says(request, answer)
    })
}

pub fn inbox(project: &Project) {
    for name in ["good", "invent", "misread", "omit"] {
        project.write(&format!("inbox/{name}.html"), format!("{INVOICE}<p>{name}"));
    }
}

pub fn extract(project: &Project, more: &[&str]) -> Ran {
    project.call(&[&["extract", "--fields", FIELDS], more].concat())
}

#[test]
fn each_value_has_its_place_in_what_read_prints_and_a_wrong_one_its_reason() {
    let (project, _server) = project();
    inbox(&project);
    let ran =
        extract(&project, &["--check", "due > 2026-01-01", "--check", RULE, "inbox"]).expect(0);
    let lines = ran.lines();
    let text = project.call(&["read", "inbox/good.html"]).stdout;
    let written = |(pointer, place): (&String, &Value)| {
        let [start, end] = ["start", "end"].map(|key| place[key].as_u64().unwrap() as usize);
        format!("{pointer}={}", String::from_iter(text.chars().take(end).skip(start)))
    };
    assert_eq!(
        Vec::from_iter(lines[0]["evidence"].as_object().unwrap().iter().map(written)).join(" "),
        "/due=30 avril 2026 /lines/0/amount=1.200,00 /lines/0/item=Hammer /lines/1/amount=34,50 \
        /lines/1/item=Nails /total=1.234,50 /vendor=Müller Tools"
    );
    assert_eq!(lines[0].get("review"), None);
    let failed = json!({"field": "/total", "reason": "check_failed", "check": 2});
    assert_eq!(lines[1]["review"], json!([{"field": "/total", "reason": "not_found"}, failed]));
    assert_eq!((&lines[1]["status"], &lines[1]["result"]["total"]), (&json!("ok"), &json!(999)));
    assert_eq!(lines[2]["review"][0], json!({"field": "/lines/1/amount", "reason": "not_found"}));
    assert_eq!(lines[3]["review"], json!([failed]));
    for part in ["1 ok, 3 to review, 0 failed", "2 not_found: ", "3 check_failed: "] {
        assert_has(&ran.stderr, part);
    }
    extract(&project, &["--fail-on", "review", "inbox"]).expect(3);
    extract(&project, &["--fail-on", "review", "inbox/good.html"]).expect(0);
}

#[test]
fn a_table_has_a_row_for_each_item_and_marks_what_is_doubtful() {
    let (project, _server) = project();
    inbox(&project);
    extract(&project, &["--rows", "lines", "inbox", "--out", "out.csv"]).expect(0);
    let expected = "\u{feff}file,vendor,total,due,lines.item,lines.amount,status,error,usd,review
        inbox/good.html,Müller Tools,1234.5,2026-04-30,Hammer,1200,ok,,0.000126,
        inbox/good.html,Müller Tools,1234.5,2026-04-30,Nails,34.5,ok,,0,
        inbox/invent.html,Müller Tools,999,2026-04-30,Hammer,1200,review,,0.000126,total: not_found
        inbox/invent.html,Müller Tools,999,2026-04-30,Nails,34.5,review,,0,total: not_found
        inbox/misread.html,Müller Tools,1234.5,2026-04-30,Hammer,1200,review,,0.000126,lines.amount #2: not_found
        inbox/misread.html,Müller Tools,1234.5,2026-04-30,Nails,4.5,review,,0,lines.amount #2: not_found
        inbox/omit.html,Müller Tools,1234.5,2026-04-30,,,ok,,0.000126,";
    assert_eq!(
        Vec::from_iter(project.read("out.csv").lines()),
        Vec::from_iter(expected.lines().map(|line| line.trim_start_matches(' ')))
    );

    extract(&project, &["--rows", "lines", "inbox", "--out", "out.xlsx"]).expect(0);
    let mut book =
        zip::ZipArchive::new(std::fs::File::open(project.path("out.xlsx")).unwrap()).unwrap();
    let mut part = |name| std::io::read_to_string(book.by_name(name).unwrap()).unwrap();
    let (sheet, styles) = (part("xl/worksheets/sheet1.xml"), part("xl/styles.xml"));
    let formats = styles.split("<cellXfs").nth(1).unwrap().split("<xf ").skip(1);
    let marked = formats.enumerate().filter(|(_, format)| format.contains("applyFill"));
    let marked = Vec::from_iter(marked.map(|(number, _)| format!("\" s=\"{number}\"")));
    let cells = sheet
        .split("<c r=\"")
        .filter(|cell| marked.iter().any(|style| cell[2..].starts_with(style)));
    assert_eq!(
        Vec::from_iter(cells.map(|cell| &cell[..2])),
        ["C4", "G4", "C5", "G5", "G6", "F7", "G7"]
    );
}

#[test]
fn a_mistake_in_a_rule_or_an_option_is_refused_before_any_request() {
    let (project, server) = project();
    inbox(&project);
    project.write("invoice.html", "<p>Total 42.00");
    for (options, cause) in [
        (&["--check", "total = sum(lines.amout)"][..], "`lines` has only item, amount"),
        (&["--rows", "total", "--out", "out.csv"], "has no list total; it has lines"),
        (&["--rows", "lines"], "pass --out"),
        (&["--report", "invoice.pdf"], "must end in .html"),
        (&["--report", "invoice.html"], "would replace invoice.html, which is no review page"),
        (&["--report", "absent/review.html"], "cannot write"),
    ] {
        assert_has(extract(&project, &[options, &["inbox"]].concat()).expect(1).stderr, cause);
    }
    project.append("checks = ['label = 1']\n");
    assert_has(project.call(&["config", "check"]).expect(1).stderr, "compares `label`");
    assert_eq!(server.request_count(), 0);
}

#[test]
fn a_stored_answer_is_reviewed_by_the_rules_and_marks_of_today() {
    let (project, server) = project();
    project.write("a.html", "<p>invent one").write("b.html", "<p>invent another");
    let run = |fields: &str, more: &[&str]| {
        project
            .call(&[&["extract", "--fields", fields, "a.html", "b.html"], more].concat())
            .expect(0)
    };
    let first = run("vendor:handle, total:number", &[]);
    assert_has(&first.stderr, "total was never found");
    let second = run("vendor:handle, total:number:derived", &["--check", "total < 500"]);
    let reasons = json!([{"field": "/vendor", "reason": "not_found"},
        {"field": "/total", "reason": "check_failed", "check": 1}]);
    assert_eq!(second.lines()[0]["review"], reasons);
    assert_eq!(second.lines()[0]["result"], first.lines()[0]["result"]);
    assert_eq!(server.request_count(), 2);

    project.write("a.html", INVOICE).write("b.html", INVOICE);
    for line in run("vendor:handle", &["-j", "1"]).lines() {
        assert_eq!(
            (line["evidence"]["/vendor"]["start"].as_u64(), line.get("review")),
            (Some(2), None)
        );
    }
}

#[test]
fn cells_and_capabilities_get_evidence_only_when_it_is_asked_for() {
    let (project, server) =
        Project::with_socket_model(|request| model::says(request, json!({"label": "b"})));
    project.write("in.csv", "message\nplan a\nplan b\n").write("a.html", "<p>plan a");
    let run = |more: &[&str]| {
        let lines = project
            .call(&[&["extract", "--fields", "label", "--table", "in.csv"], more].concat())
            .lines();
        json!([lines[0]["review"][0]["reason"], lines[1]["evidence"]])
    };
    assert_eq!(run(&[]), json!([null, null]));
    assert_eq!(run(&["--evidence"]), json!(["not_found", {"/label": {"start": 5, "end": 6}}]));
    assert_eq!(server.request_count(), 2);
    let reason = || project.call(&["run", "label", "a.html"]).json()["review"][0]["reason"].clone();
    project.write("schema.json", json!({"properties": {"label": {"type": "string"}}}).to_string());
    assert_eq!(reason(), Value::Null);
    project.append("evidence = true\n");
    assert_eq!(reason(), "not_found");
}

#[test]
fn a_mail_whose_attachment_was_not_read_comes_to_review() {
    let (project, _server) = Project::with_socket_model(echo);
    project.write("mail.eml", mail("Invoice", &[b"%PDF-1.7 damaged"]));
    project.call(&["run", "label", "mail.eml", "--out", "out.csv"]).expect(0);
    let table = project.read("out.csv");
    assert!(table.contains(",review,") && table.ends_with(",partly_read\r\n"), "{table}");
}

#[test]
fn stdio_takes_rules_and_gives_evidence() {
    let (project, _server) = project();
    let job = |more: Value| {
        let mut job = json!({"id": "a", "fields": "total:number", "content": "invent 1.234,50"});
        job.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        project.feed(&["serve", "--stdio"], format!("{job}\n")).json()
    };
    assert_eq!(job(json!({"evidence": true}))["review"][0]["reason"], "not_found");
    assert_eq!(job(json!({"checks": ["total < 1"]}))["review"][0]["check"], 1);
    assert_has(
        job(json!({"checks": ["sum < 1"]}))["error"]["message"].to_string(),
        "has only total",
    );
}

#[test]
fn a_source_gets_the_boxes_and_the_reasons() {
    let (project, _server) =
        Project::with_socket_model(|request| model::says(request, json!({"total": 284.5})));
    project.write("schema.json", "true").append("evidence = true\nchecks = ['total < 100']\n");
    let (source, _door) = project.source("a", "");
    let invoice = BASE64_STANDARD.encode(include_bytes!("../../../../examples/inbox/invoice.pdf"));
    source.offer([json!({"id": "one", "capability": "label", "content_base64": invoice})]);
    let serving = project.serve();
    until("the job", || source.finished() == 1);
    serving.drain();
    let result = source.result("one");
    assert_eq!(
        result["review"],
        json!([{"field": "/total", "reason": "check_failed", "check": 1}])
    );
    assert_eq!(result["evidence"]["/total"]["box"].as_array().map(Vec::len), Some(4));
    assert_has(
        project.call(&["jobs", "list", "--json", "--results"]).stdout,
        &result["evidence"].to_string(),
    );
}

/// Promise M6.
#[test]
fn under_a_bound_only_the_reasons_pass_and_each_counts_a_bit() {
    let (project, _server) = project();
    let total = json!({"type": "integer", "minimum": 0, "maximum": 1023});
    project.write(
        "schema.json",
        json!({"properties": {"total": total}, "required": ["total"]}).to_string(),
    );
    let bits =
        || project.call(&["bound", "label", "--json"]).json()["bits"].as_f64().unwrap().round();
    // One for `partly_read` and one for `conflict`, for which the next limit has no room.
    assert_eq!(bits(), 12.0);
    project.append("max_bits = 14.5\nevidence = true\n");
    assert_eq!(bits(), 14.0);
    project.write("a.html", "<p>invent").write("b.html", "<p>invent 999");
    let run = |more: &[&str]| project.call(&[&["run", "label", "a.html", "b.html"], more].concat());
    let lines = run(&[]).lines();
    assert_eq!(lines[0]["review"], json!([{"reason": "not_found"}]));
    assert_eq!((lines[1].get("evidence"), lines[1].get("review")), (None, None));
    assert_has(run(&["--check", "total > 5"]).expect(1).stderr, "15.01 bits");
}

/// Promise M6.
#[test]
fn a_hidden_text_that_looks_like_json_is_reviewed_as_a_text() {
    let (project, _server) =
        Project::with_socket_model(|request| model::says(request, json!({"note": "[\"absent\"]"})));
    project.write("in/a.html", "<p>Words");
    let mut mcp = project.mcp(&[]);
    let mut review = |fields| {
        mcp.tool("extract", json!({"path": "in/a.html", "fields": fields}))["review"].clone()
    };
    assert_eq!(
        [review("note:derived"), review("note")],
        [Value::Null, json!([{"reason": "not_found"}])]
    );
}

#[test]
fn eval_scores_the_files_that_a_corrected_table_names() {
    let (project, server) = project();
    inbox(&project);
    project.write("inbox/unlabelled.html", INVOICE);
    let rows = ["good", "invent", "misread", "omit"].map(|name| {
        format!("{name}.html;MÜLLER TOOLS;1.234,50;30.04.2026;Nails;34,50;ok\n{name}.html;;;;Hammer;1200;ok\n")
    });
    project.write(
        "right.csv",
        format!("file;vendor;total;due;lines.item;lines.amount;status\n{}", rows.concat()),
    );
    let eval = |more: &[&str]| {
        project.call(
            &[&["eval", "--fields", FIELDS, "--table", "right.csv", "--files", "inbox"], more]
                .concat(),
        )
    };
    let score = &eval(&["--json"]).expect(0).json()["capabilities"][0];
    let fields = score["fields"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(fields.map(|field| json!([
            field["name"],
            field["correct"],
            field["total"]
        ]))),
        json!([
            ["vendor", 4, 4],
            ["total", 3, 4],
            ["due", 4, 4],
            ["lines.item", 6, 8],
            ["lines.amount", 5, 8]
        ])
    );
    let sorted = json!({"wrong_values": 6, "wrong_values_sent": 2, "right_values": 22,
        "right_values_sent": 0, "passed": 2, "passed_correct": 1});
    assert_eq!((&score["correct"], &score["review"]), (&json!(1), &sorted));
    assert_has(eval(&["--check", RULE]).expect(0).stdout, "sent to review: 6 of 6 wrong values");
    assert_eq!(server.request_count(), 4);

    project.write("right.csv", "file,totl,due\ngood.html,1,2026-04-30\ngood.html,1,2026-05-30\n");
    let ran = eval(&["--fail-below", "1"]).expect(3);
    assert_has(ran.stderr, "were not scored: vendor, total, lines");
    project.write("right.csv", "file,sum\nabsent.html,1\n");
    assert_has(eval(&[]).expect(1).stderr, "no column has the name of a field");
    assert_has(eval(&["--expect", "total=sum"]).stderr, "it is not among --files");
}
