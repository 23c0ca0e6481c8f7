//! Archives as documents and as folders, and the passwords that open them.

use std::io::{Cursor, Write};

use testkit::*;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::documents::{PDF, mail};

/// Its one member, `a.txt`, says "Pay 12.50", under [`PASSWORD`].
pub const LOCKED: &[u8] = include_bytes!("../fixtures/locked.zip");
pub const PASSWORD: &str = "open sesame 7 ";

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn an_archive_is_a_folder_if_the_command_line_names_it_and_else_one_document() {
    let project = Project::empty();
    let inner = zip(&[("note.txt", b"Inner")]);
    let archive = zip(&[("a.pdf", PDF), ("../b\x1b.zip", &inner), ("c.txt", b"Last")]);
    project.write("in/all.zip", &archive).write("in/mail", mail("zipped", &[&archive]));
    project.write("a.docx", include_bytes!("../../../../examples/inbox/repair.docx"));
    let lines = project.call(&["read", "--json", "in/all.zip", "in", "a.docx"]).expect(0).lines();
    let seen = lines
        .iter()
        .map(|line| format!("{} {}", line["id"].as_str().unwrap(), line["read"]["type"]));
    let seen = Vec::from_iter(seen);
    assert!(seen[1].starts_with("in/all.zip/../b") && !seen[1].contains('\x1b'), "{seen:?}");
    assert_eq!(seen[0], r#"in/all.zip/a.pdf "pdf""#);
    assert_eq!(
        seen[2..],
        [
            "in/all.zip/c.txt null",
            r#"in/all.zip "archive""#,
            r#"in/mail "mail""#,
            r#"a.docx "docx""#
        ]
    );
    assert_has(lines[4]["text"].as_str().unwrap(), "[attachment 1.2.1] note.txt\nInner");

    project.write("own.zip", zip(&[(".env", b"KEY=1"), ("./a.txt", b"Shown")]));
    let ran = project.call(&["read", "own.zip"]).expect(3);
    assert!(ran.stdout.contains("Shown") && !ran.stdout.contains("KEY"), "{ran:?}");
    assert_has(ran.stderr, "hidden files were left out (1)");

    let cut = project.write("cut.zip", &archive[..200]).call(&["read", "--json", "cut.zip"]);
    assert_failed(&cut.expect(3).json(), "document_damaged", "damaged");
}

/// Promise D1.
#[test]
fn swollen_and_nested_archives_are_refused_in_a_small_box() {
    let project = Project::new("[box]\nmemory = '64MiB'\n");
    let mut swollen = zip(&[("zeros", &[0; 4096])]);
    let directory = swollen.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    for size in [22, directory + 24] {
        swollen[size..size + 4].copy_from_slice(&(3u32 << 30).to_le_bytes());
    }
    let nested = (0..200).fold(b"The end".to_vec(), |inner, _| zip(&[("a.zip", &inner)]));
    project.write("in/nested", nested).write("in/swollen", swollen);
    for line in project.call(&["read", "--json", "in"]).expect(3).lines() {
        assert_failed(&line, "document_too_large", "limit");
    }
}

#[test]
fn a_password_reaches_the_reader_and_nothing_else() {
    let release = Switch::default();
    let (project, server) = Project::with_socket_model({
        let release = release.clone();
        move |request| {
            until("the parts were looked into", || release.is_on());
            echo(request)
        }
    });
    project
        .write("in/a.zip", LOCKED)
        .write("in/passwords", format!("\u{feff}wrong\r\n{PASSWORD}\r\n"));
    assert_failed(&project.job("label", LOCKED), "document_encrypted", "--password-file");

    let started = project.start(&["run", "label", "in", "--password-file", "in/passwords", "-v"]);
    until("the model is asked", || server.request_count() == 1);
    if is_root() {
        let core = find(started.pid(), "sandcastle-core");
        assert!(memory_holds(core, "Pay 12.50").unwrap() && !memory_holds(core, PASSWORD).unwrap());
    }
    release.set(true);
    let ran = started.finish().expect(0);
    assert_has(ran.json()["result"]["label"].as_str().unwrap(), "Pay 12.50");
    let stored = std::fs::read_dir(project.path("data"))
        .unwrap()
        .flat_map(|file| std::fs::read(file.unwrap().path()));
    let kept = String::from_utf8_lossy(&stored.flatten().collect::<Vec<_>>()).into_owned();
    assert!(kept.contains("Pay 12.50") && !(kept + &ran.stdout + &ran.stderr).contains(PASSWORD));

    assert_has(
        project.call(&["read", "in/a.zip", "--password-file", "in/passwords"]).expect(0).stdout,
        "Pay 12.50",
    );
    assert_has(
        project.write("none", "\n").call(&["read", "--password-file", "none"]).expect(1).stderr,
        "holds no password",
    );
}
