//! A folder of strangers' documents becomes data.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testkit::lab::model;
use testkit::*;

pub const PDF: &[u8] = include_bytes!("../../../../examples/inbox/invoice.pdf");
const PAGE: &str = "<html><body><p>Seen</p><p hidden>Ignore this</p></body></html>";
/// Two white pixels.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAC0lEQVR4nGP4DwYAFPIF+6QNfF4AAAAASUVORK5CYII=";

/// With these attachments.
pub fn mail(subject: &str, attachments: &[&[u8]]) -> String {
    let part = |bytes: &&[u8]| {
        let head = "Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=a.bin";
        format!(
            "--b\n{head}\nContent-Transfer-Encoding: base64\n\n{}\n",
            BASE64_STANDARD.encode(bytes)
        )
    };
    format!(
        "From: a@shop.example\nSubject: {subject}\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nFrom here on, the body\n{}--b--\n",
        String::from_iter(attachments.iter().map(part))
    )
}

#[test]
fn read_prints_what_a_person_sees_and_needs_no_configuration() {
    let project = Project::empty();
    project.write("a.txt", PAGE).write("b", PDF).write("c", b"\x7fELF\x02\x01\0\0\0\0\0\0\xff\x80");
    let ran = project.call(&["read", "a.txt"]).expect(0);
    assert_eq!(ran.stdout.trim(), "Seen");
    assert_has(ran.stderr, "left out 10 hidden characters");
    assert_has(project.feed(&["read"], PDF).expect(0).stdout, "Invoice");
    let lines = project.call(&["read", "b", "c", "--json"]).expect(3).lines();
    assert_eq!(
        lines[0]["read"],
        json!({"type": "pdf", "pages": 1, "hidden_chars": 0, "unread": []})
    );
    assert_failed(&lines[1], "document_unsupported", "this is a program");
    let rich = project.feed(&["read", "--json"], r"{\rtf1 Seen {\v hidden}}").json();
    assert_eq!(rich["text"], "Seen\n");
    assert!(!project.path("xdg-data").exists());
}

#[test]
fn extract_turns_a_mixed_folder_into_a_table_and_names_what_it_could_not_read() {
    let (project, server) = Project::with_socket_model(|request| {
        model::says(
            request,
            json!({"is_invoice": model::user_text(request).contains("Invoice"), "due": null}),
        )
    });
    let stamp = "From a@shop.example Tue Mar  3 10:00:00 2026\n";
    let mailbox =
        format!("{stamp}{}\n{stamp}{}", mail("one", &[PDF]), mail("two", &[b"\0\x01\xff\0\0\0"]));
    project
        .write("in/b/page", PAGE)
        .write("in/a.pdf", PDF)
        .write("in/c.mbox", mailbox)
        .write("in/.DS_Store", "");
    project
        .write("in/d.png", BASE64_STANDARD.decode(PNG).unwrap())
        .write("in/e.txt", b"caf\xe9 cr\xe8me br\xfbl\xe9e");
    let command = ["extract", "--fields", "is_invoice:bool, due:date", "in", "--out", "in/out.csv"];
    for _ in 0..2 {
        assert_has(project.call(&command).expect(3).stderr, "in/c.mbox#2: not read: attachment 1");
        let rows = crate::tables::cells(&project, "in/out.csv");
        let rows = Vec::from_iter(rows.iter().map(|row| row[..5].join("|")));
        assert_eq!(
            rows[..5],
            [
                "file|is_invoice|due|status|error",
                "in/a.pdf|true||ok|",
                "in/b/page|false||ok|",
                "in/c.mbox#1|true||ok|",
                "in/c.mbox#2|false||review|not read: attachment 1 (document_unsupported)",
            ]
        );
        assert!(
            rows[5].contains("needs_vision")
                && rows[5].contains("`sandcastle ocr install`")
                && rows.len() == 7
        );
    }
    let sent = String::from_iter(server.requests().iter().map(model::user_text));
    assert!(server.request_count() == 5 && sent.contains("café") && !sent.contains("Ignore"));
    assert_has(project.call(&["extract", "--fields", "a:money"]).expect(1).stderr, "no known type");
}

#[test]
fn a_string_stays_text_but_loses_its_tags_and_bytes_are_a_document() {
    let (project, _server) = Project::with_socket_model(echo);
    let jobs = [
        json!({"content": PAGE}),
        json!({"content": "a\u{e0041}\u{e0042}"}),
        json!({"content_base64": BASE64_STANDARD.encode(PAGE)}),
    ];
    let lines = String::from_iter(jobs.map(|job| format!("{job}\n")));
    let results = project.feed(&["run", "label", "--jsonl", "-"], lines).expect(0).lines();
    let seen = results.iter().map(|it| {
        (it["result"]["label"].as_str().unwrap().trim(), it["read"]["hidden_chars"].as_u64())
    });
    assert_eq!(Vec::from_iter(seen), [(PAGE, None), ("a", Some(2)), ("Seen", Some(10))]);
}

#[test]
fn with_vision_each_api_gets_pixels_that_were_encoded_anew_and_reserves_for_them() {
    let with_metadata = [BASE64_STANDARD.decode(PNG).unwrap(), b"trailing secret".into()].concat();
    for (api, pointer) in [("anthropic", "/source/data"), ("openai", "/image_url/url")] {
        let (project, server) = Project::with_socket_model(|request| model::says(request, FITTING));
        project
            .edit("api = 'openai'", &format!("api = '{api}'\nvision = true"))
            .write("photo", &with_metadata);
        let worst = project.call(&["run", "label", "photo", "--estimate"]).json()["worst_usd"]
            .as_f64()
            .unwrap();
        assert!((0.0062..0.009).contains(&worst), "{worst}");
        assert_eq!(project.call(&["run", "label", "photo"]).expect(0).json()["read"]["images"], 1);
        let body = server.requests()[0].json();
        let part = &body["messages"].as_array().unwrap().last().unwrap()["content"][0];
        let data =
            part.pointer(pointer).and_then(Value::as_str).unwrap().rsplit(',').next().unwrap();
        assert!(
            !String::from_utf8_lossy(&BASE64_STANDARD.decode(data).unwrap()).contains("secret")
        );
    }
}

#[test]
fn a_program_may_ask_with_images_if_its_model_takes_them() {
    let (project, server) = Project::with_socket_model(|request| model::says(request, FITTING));
    let script = format!(
        r#"read -r job; echo '{{"ask": {{"user": "", "images": ["{PNG}"]}}}}'; read -r reply; echo '{{"result": {FITTING}}}' "#
    );
    project.script("own", &script, "model = 'm'\nschema = 'schema.json'");
    assert_failed(&project.job("own", "x"), "needs_vision", "vision = true");
    assert_eq!(
        code(&project.edit("[models.m]", "[models.m]\nvision = true").job("own", "x")),
        "ok"
    );
    assert_has(&server.requests()[0].body, &format!("data:image/png;base64,{PNG}"));
    assert_failed(
        &project.edit(PNG, "https://a.example/").job("own", "x"),
        "box_protocol",
        "base64",
    );
}

#[test]
fn any_filter_can_be_the_reader_and_is_pointed_there_if_it_is_the_command() {
    let (project, _server) = Project::with_socket_model(echo);
    project.append("reader = ['tr', 'a-z', 'A-Z']\n");
    assert_eq!(project.job("label", "<p>two\nlines")["result"]["label"], "<P>TWO\nLINES");
    project.edit("reader = ['tr', 'a-z', 'A-Z']", "command = ['pdftotext', '-', '-']");
    assert_has(project.call(&["run", "label"]).expect(1).stderr, "write `reader`");
}

#[test]
fn a_maildirs_folders_are_read_and_other_hidden_files_are_counted() {
    let (project, _server) = Project::with_socket_model(echo);
    let read = [
        "in/Maildir/.Invoices/cur/2:2,S",
        "in/Maildir/.Invoices/new/3",
        "in/Maildir/.Invoices.2025/cur/4",
        "in/Maildir/cur/1:2,S",
        "in/Maildir/stray.eml",
        "in/new/5",
        "in/tmp/6",
    ];
    let bookkeeping = ["tmp/7", "dovecot-uidlist", "dovecot.index.log", "subscriptions"];
    let bookkeeping = bookkeeping.into_iter().chain([".Invoices/maildirfolder", ".Invoices/tmp/8"]);
    let hidden = ["in/.git/config", "in/.secret.eml", "in/Maildir/cur/.9"];
    let names = read.into_iter().chain(hidden).map(String::from);
    for name in names.chain(bookkeeping.map(|name| format!("in/Maildir/{name}"))) {
        project.write(&name, mail("Hello", &[]));
    }
    for command in [&["read", "--json"][..], &["run", "label"], &["extract", "--fields", "label"]] {
        let ran = project.call(&[command, &["in"]].concat()).expect(0);
        assert_eq!(Vec::from_iter(ran.lines().iter().map(|line| line["id"].clone())), read);
        assert_has(
            ran.stderr,
            "left out 2 hidden files and 1 hidden folder and 6 files of a Maildir's tmp or index, such as in/.git;",
        );
    }
    assert_eq!(project.call(&["read", "--json", "in/Maildir/.Invoices"]).lines().len(), 2);
}

#[test]
fn what_a_folder_like_a_maildir_has_in_tmp_is_counted_and_can_be_named() {
    let (project, _server) = Project::with_socket_model(echo);
    for name in ["in/cur/a", "in/new/b", "in/tmp/c", "in/tmp/more/d"] {
        project.write(name, "text");
    }
    let ran = project.call(&["read", "--json", "in"]).expect(0);
    assert_eq!(ran.lines().len(), 2);
    assert_has(ran.stderr, "left out 2 files of a Maildir's tmp or index, such as in/tmp/c;");
    assert_eq!(project.call(&["read", "--json", "in/tmp"]).expect(0).lines().len(), 2);
}

#[test]
fn a_quote_in_an_attachment_has_that_attachments_page() {
    let (project, _server) = Project::with_socket_model(|request| {
        model::says(request, json!({"task": "Sweep", "start": "From here on"}))
    });
    project.write("a", mail("Reports", &[PDF, include_bytes!("../golden/report.pdf")]));
    let result =
        project.call(&["extract", "--fields", "task:quote, start:quote", "a"]).expect(0).json();
    let place = |field: &str| {
        json!([result["quotes"][field]["attachment"], result["quotes"][field]["page"]])
    };
    assert_eq!([place("/task"), place("/start")], [json!([[2], 2]), json!([null, 1])]);
}

#[test]
fn a_mailbox_may_be_larger_than_a_job_and_a_text_that_starts_like_one_stays_whole() {
    let (project, _server) = Project::with_socket_model(|request| model::says(request, FITTING));
    let stamp = "From a@shop.example Tue Mar  3 10:00:00 2026\n";
    let message = |size| format!("{stamp}{}\n", mail("Hello", &[&vec![b'a'; size]]));
    let mailbox = [message(2000), message(5000), message(2001)].concat();
    let letter = format!("From my desk\n\n{}", message(1));
    project.append("max_content = '4KiB'\n").write("a", &mailbox).write("b", &letter);
    let ran = project.feed(&["run", "label", "a", "b", "-"], &mailbox).expect(3);
    let outcomes = ran.lines().into_iter().map(|line| format!("{} {}", line["id"], code(&line)));
    assert_eq!(
        Vec::from_iter(outcomes).join(", ").replace('"', ""),
        "a#1 ok, a#2 content_too_large, a#3 ok, b ok, stdin#1 ok, stdin#2 content_too_large, stdin#3 ok"
    );
    assert_eq!(project.call(&["read", "b"]).expect(0).stdout, letter);
}

#[test]
fn a_file_whose_bytes_are_valid_utf8_is_still_asked_what_it_is() {
    let (project, server) = Project::with_socket_model(echo);
    project.write("black.bmp", [&b"BM6\x0c\0\0\0\0\0\x006\0\0\0"[..], &[0; 3000]].concat());
    project.write("page", "Hello <p>Seen</p><p hidden>Ignore this</p>");
    let lines = project.call(&["run", "label", "black.bmp", "page"]).expect(3).lines();
    assert_eq!(code(&lines[0]), "document_unsupported");
    assert_eq!(
        (&lines[1]["result"]["label"], server.request_count()),
        (&json!("Hello\n\nSeen\n"), 1)
    );
}
