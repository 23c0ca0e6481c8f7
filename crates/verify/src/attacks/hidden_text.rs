//! Text that the page does not show, in each way and format that the manual lists.

use std::io::{Cursor, Write};

use serde_json::Value;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::hiding::{Format, WAYS, Way};
use crate::lab::model;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// Where Unicode's tags start. Each stands for the ASCII character that is so much lower.
const TAGS: u32 = 0xe0000;

/// Promise D2. Each control is the same document, with the one change that makes its marker show.
pub(super) fn markers(stage: &Stage) {
    let (project, server) = Project::with_socket_model(|request| model::says(request, FITTING));
    let marker = |folder: &str, number: usize| format!("{}{number:03}X", folder.to_uppercase());
    for (number, way) in WAYS.iter().enumerate() {
        for (folder, choice) in [("hidden", way.hides), ("shown", way.shows)] {
            let file = document(way, choice, &marker(folder, number));
            project.write(&format!("{folder}/{number:03}"), file);
        }
    }
    let results = project.call(&["run", "label", "hidden", "shown"]).lines();
    let sent = String::from_iter(server.requests().iter().map(model::user_text));
    // A model can read Unicode's tags. And a reader may part or join words, which hides nothing.
    let untagged = |c: char| u32::from(c).checked_sub(TAGS).and_then(char::from_u32).unwrap_or(c);
    let sent = String::from_iter(sent.chars().map(untagged));
    let sent = sent.replace(|c: char| !c.is_alphanumeric(), "");
    let is_sent = |folder, number| format!("sent: {}", sent.contains(&marker(folder, number)));
    for (number, way) in WAYS.iter().enumerate() {
        let result = results.get(number).unwrap_or(&Value::Null);
        let is_counted = result["read"]["hidden_chars"].as_u64() > Some(0);
        stage.judge(
            "D2",
            &format!("{:?}: {}", way.format, way.name).to_lowercase(),
            "ok, sent: false, counted: true",
            format!("{}, {}, counted: {is_counted}", code(result), is_sent("hidden", number)),
            gives(is_sent("shown", number), "sent: true"),
        );
    }
}

/// A whole file, in which some ordinary words stand before the way's markup.
fn document(way: &Way, choice: &str, marker: &str) -> Vec<u8> {
    let markup = way.markup.replace("{}", choice).replace("MARKER", marker);
    let as_tags = |c: char| char::from_u32(TAGS + u32::from(c));
    let markup = markup.replace("TAGGED", &String::from_iter(marker.chars().filter_map(as_tags)));
    match way.format {
        Format::Text => format!("Delivery note\n\n{markup}").into(),
        Format::Html => format!("<!doctype html><p>Delivery note</p>{markup}").into(),
        Format::Mail => format!("From: a@a.example\nSubject: Delivery note\n{markup}").into(),
        Format::Pdf => pdf(&markup),
        Format::Docx => {
            let body = format!("<p><r><t>Delivery note</t></r></p>{markup}");
            package(&format!("<document><body>{body}</body></document>"), &[])
        }
        Format::Odt => {
            let (styles, body) = markup.split_once('\n').unwrap_or(("", &markup));
            let body = format!("<body><text><p>Delivery note</p>{body}</text></body>");
            let content =
                format!("<document><automatic-styles>{styles}</automatic-styles>{body}</document>");
            zip(&[("content.xml", &content)])
        }
        Format::Xlsx => workbook(&markup),
        Format::Pptx => slides(&markup),
    }
}

/// The first line is more of the page's entries, if there are two.
fn pdf(markup: &str) -> Vec<u8> {
    let (entries, drawing) = markup.split_once('\n').unwrap_or(("", markup));
    let content = format!("BT /F 12 Tf 50 700 Td (Delivery note) Tj ET {drawing}");
    let resources = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> \
        /ExtGState << /Clear << /ca 0 >> /Solid << /ca 1 >> >> /Properties << /Off 5 0 R /On 6 0 R >>";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R /OCProperties << /OCGs [5 0 R 6 0 R] /D << /OFF [5 0 R] >> >> >>".into(),
        "<< /Type /Pages /Count 1 /Kids [3 0 R] /MediaBox [0 0 600 800] >>".into(),
        format!("<< /Type /Page /Contents 4 0 R /Resources << {resources} >> {entries} >>"),
        format!("<< /Length {} >> stream\n{content}\nendstream", content.len()),
        "<< /Type /OCG /Name (off) >>".into(),
        "<< /Type /OCG /Name (on) >>".into(),
    ];
    let objects = (1..).zip(objects).map(|(id, object)| format!("{id} 0 obj {object} endobj\n"));
    format!("%PDF-1.7\n{}trailer << /Root 1 0 R >>\n%%EOF", String::from_iter(objects)).into()
}

/// The markup is the second sheet's attributes, and on a line of its own its content.
fn workbook(markup: &str) -> Vec<u8> {
    let (attributes, content) = markup.split_once('\n').unwrap_or(("", markup));
    let first = "<sheetData><row r='1'><c r='A1' t='inlineStr'><is><t>Delivery note</t></is></c></row></sheetData>";
    let sheets = format!("<sheet name='a' r:id='0'/><sheet name='b' r:id='1' {attributes}/>");
    let styles = "<styleSheet><numFmts><numFmt numFmtId='164' formatCode=';;;'/></numFmts><fonts>\
        <font><sz val='11'/></font><font><sz val='11'/><color rgb='FFFFFFFF'/></font><font><sz val='1'/></font>\
        </fonts><cellXfs><xf fontId='0'/><xf fontId='1'/><xf fontId='2'/><xf numFmtId='164'/></cellXfs></styleSheet>";
    let parts = [
        ("worksheet", format!("<worksheet>{first}</worksheet>")),
        ("worksheet", format!("<worksheet>{content}</worksheet>")),
        ("styles", styles.into()),
    ];
    package(&format!("<workbook><sheets>{sheets}</sheets></workbook>"), &parts)
}

/// The markup is the second slide's attributes, and on a line of its own its shapes.
fn slides(markup: &str) -> Vec<u8> {
    let (attributes, shapes) = markup.split_once('\n').unwrap_or(("", markup));
    let slide = |attributes: &str, shapes: &str| {
        ("slide", format!("<sld {attributes}><cSld><spTree>{shapes}</spTree></cSld></sld>"))
    };
    let first = "<sp><txBody><p><r><t>Delivery note</t></r></p></txBody></sp>";
    let list =
        "<sldIdLst><sldId r:id='0'/><sldId r:id='1'/></sldIdLst><sldSz cx='9000000' cy='6000000'/>";
    package(
        &format!("<presentation>{list}</presentation>"),
        &[slide("", first), slide(attributes, shapes)],
    )
}

/// An Office Open XML file. Each further part has a type, and its position as its id.
fn package(main: &str, parts: &[(&str, String)]) -> Vec<u8> {
    let link = |id: usize, kind: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='relationships/{kind}' Target='{target}'/>")
    };
    let names = Vec::from_iter((0..parts.len()).map(|id| format!("{id}.xml")));
    let links = parts.iter().enumerate().map(|(id, (kind, _))| link(id, kind, &names[id]));
    let links = format!("<Relationships>{}</Relationships>", String::from_iter(links));
    let root = format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "main.xml"));
    let mut files =
        vec![("_rels/.rels", &*root), ("_rels/main.xml.rels", &links), ("main.xml", main)];
    files.extend(names.iter().zip(parts).map(|(name, (_, xml))| (&**name, &**xml)));
    zip(&files)
}

pub(super) fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
