//! `--pages` and `--per page`.

use serde_json::{Value, json};
use testkit::lab::model;
use testkit::statement::pdf_of;
use testkit::*;

const SLIDES: &[u8] = include_bytes!("../golden/plan.pptx");

/// Each page says its number.
fn invoices(count: usize) -> Vec<u8> {
    pdf_of((0..count).map(|page| format!("BT /F 12 Tf 60 700 Td (Invoice N{}) Tj ET\n", page + 1)))
}

fn ids(results: &[Value]) -> Vec<&str> {
    results.iter().map(|result| result["id"].as_str().unwrap()).collect()
}

#[test]
fn chosen_pages_keep_their_numbers_in_every_format_that_has_any() {
    let project = Project::empty();
    project
        .write("a.pdf", invoices(9))
        .write("a.txt", "one\u{c}two\u{c}three\u{c}")
        .write("a.pptx", SLIDES);
    let read =
        |file: &str, pages: &str| project.call(&["read", "--json", file, "--pages", pages]).json();
    let chosen = read("a.pdf", "3-4,9-");
    let text = chosen["text"].as_str().unwrap();
    assert_eq!(
        Vec::from_iter(text.split_whitespace()).join(" "),
        "Invoice N3 Invoice N4 Invoice N9"
    );
    let pages =
        Vec::from_iter(chosen["spans"].as_array().unwrap().iter().map(|span| &span["page"]));
    assert_eq!(
        (pages[0], pages[pages.len() - 1], &chosen["read"]["pages"]),
        (&json!(3), &json!(9), &json!(9))
    );
    assert_eq!(read("a.txt", "2")["text"], "\u{c}two\u{c}");
    let slides = read("a.pptx", "1-")["text"].as_str().unwrap().to_owned();
    assert_eq!(
        read("a.pptx", "2")["text"].as_str().unwrap().trim(),
        slides.split('\u{c}').nth(1).unwrap().trim()
    );
    assert_failed(&read("a.pdf", "10-12"), "content_empty", "ends with page 9");
    assert_has(project.call(&["read", "a.pdf", "--pages", "5-3"]).expect(1).stderr, "ends before");
}

#[test]
fn each_page_is_a_job_with_its_own_evidence() {
    let (project, server) = Project::with_socket_model(|request| {
        model::says(
            request,
            json!({"number": model::user_text(request).trim().strip_prefix("Invoice ")}),
        )
    });
    project
        .write("scan.pdf", invoices(20))
        .write("note.txt", "Invoice N0")
        .write("bad.pdf", "%PDF-1.7 \0");
    let extract = |more: &[&str]| {
        project.call(&[&["extract", "--fields", "number", "--per", "page"], more].concat()).lines()
    };
    let results = extract(&["scan.pdf"]);
    assert_eq!((results.len(), server.request_count()), (20, 20));
    for (result, page) in results.iter().zip(1..) {
        assert_eq!(result["id"], format!("scan.pdf#{page}"));
        assert_eq!(result["result"]["number"], format!("N{page}"));
        assert_eq!(result["evidence"]["/number"]["page"], page);
    }
    let some = extract(&["scan.pdf", "note.txt", "bad.pdf", "--pages", "1,19-30"]);
    assert_eq!(ids(&some), ["scan.pdf#1", "scan.pdf#19", "scan.pdf#20", "note.txt#1", "bad.pdf"]);
    assert_eq!((code(&some[4]), server.request_count()), ("document_damaged", 21));
}

/// Promise D4.
#[test]
fn a_file_that_is_only_found_has_at_most_max_parts_pages_or_messages() {
    let (project, server) = Project::with_socket_model(echo);
    let mailbox = |count: usize| {
        let message = |number| {
            format!("From a@example.com Mon Jan  5 09:00:00 2026\nSubject: {number}\n\nHello\n\n")
        };
        String::from_iter((0..count).map(message))
    };
    project
        .write("in/few.mbox", mailbox(3))
        .write("in/invoice.pdf", mailbox(5))
        .write("scans/a.pdf", invoices(5));
    let run = |more: &[&str]| {
        project.call(&[&["run", "label", "--max-parts", "4"], more].concat()).lines()
    };
    let found = run(&["in"]);
    assert_eq!(ids(&found), ["in/few.mbox#1", "in/few.mbox#2", "in/few.mbox#3", "in/invoice.pdf"]);
    assert_failed(&found[3], "input_too_large", "more messages than max_parts (4)");
    assert_failed(&run(&["scans", "--per", "page"])[0], "input_too_large", "more pages than");
    assert_eq!(server.request_count(), 3);
    assert_eq!(
        [run(&["in/invoice.pdf"]).len(), run(&["scans/a.pdf", "--per", "page"]).len()],
        [5, 5]
    );
}
