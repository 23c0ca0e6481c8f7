mod content;
mod hidden;
mod order;

use std::io::{Cursor, Write};

use document::Document;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::office::tests::package;
use crate::tests::document;

const THEME: &str = "<theme><clrScheme><dk1><srgbClr val='000000'/></dk1>\
    <lt1><srgbClr val='FFFFFF'/></lt1><accent1><srgbClr val='4472C4'/></accent1>\
    <hlink><srgbClr val='0000FF'/></hlink></clrScheme></theme>";

/// One slide of 720 by 540 points. Each field is what its part holds besides the usual.
#[derive(Default)]
struct Deck<'a> {
    shapes: &'a str,
    slide: &'a str,
    layout_shapes: &'a str,
    master: &'a str,
    /// Other parts, whose names are their ids and their types too.
    parts: &'a [(&'a str, &'a [u8])],
}

impl Deck<'_> {
    fn read(&self) -> Document {
        let sheet =
            |shapes, rest| format!("<sld><cSld><spTree>{shapes}</spTree></cSld>{rest}</sld>");
        let main = "<presentation><sldIdLst><sldId r:id='slide'/></sldIdLst>\
            <sldSz cx='9144000' cy='6858000'/><defaultTextStyle><lvl1pPr><defRPr>\
            <solidFill><schemeClr val='tx1'/></solidFill></defRPr></lvl1pPr></defaultTextStyle></presentation>";
        let slide = sheet(self.shapes, self.slide);
        let (layout, master) = (sheet(self.layout_shapes, ""), sheet("", self.master));
        let mut parts = vec![
            ("officeDocument", main.as_bytes()),
            ("slide", slide.as_bytes()),
            ("slideLayout", layout.as_bytes()),
            ("slideMaster", master.as_bytes()),
            ("theme", THEME.as_bytes()),
        ];
        parts.extend(self.parts);
        let link = |name| format!("<Relationship Id='{name}' Type='{name}' Target='/{name}'/>");
        let links: String = parts.iter().map(|(name, _)| link(name)).collect();
        let web = "<Relationship Id='web' Target='https://example.com/a' TargetMode='External'/>";
        let links = format!("<Relationships>{links}{web}</Relationships>");
        let holders = ["", "officeDocument", "slide", "slideLayout", "slideMaster"];
        let names = holders.map(|name| format!("_rels/{name}.rels"));
        parts.extend(names.iter().map(|name| (&**name, links.as_bytes())));
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in parts {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content).unwrap();
        }
        document(zip.finish().unwrap().into_inner())
    }
}

fn text_of(shapes: &str) -> String {
    Deck { shapes, ..Deck::default() }.read().text.trim_end().into()
}

/// From left, top, width and height in points.
fn frame(sides: [i64; 4]) -> String {
    let [x, y, width, height] = sides.map(|points| points * 12_700);
    format!("<xfrm><off x='{x}' y='{y}'/><ext cx='{width}' cy='{height}'/></xfrm>")
}

fn shape(sides: [i64; 4], properties: &str, paragraphs: &str) -> String {
    let properties = format!("<spPr>{}{properties}<prstGeom prst='rect'/></spPr>", frame(sides));
    format!("<sp><nvSpPr><cNvPr id='2'/></nvSpPr>{properties}<txBody>{paragraphs}</txBody></sp>")
}

fn placeholder(role: &str, properties: &str, body: &str) -> String {
    let identity = format!("<nvSpPr><nvPr><ph {role}/></nvPr></nvSpPr>");
    format!("<sp>{identity}<spPr>{properties}</spPr><txBody>{body}</txBody></sp>")
}

fn paragraph(look: &str, text: &str) -> String {
    format!("<p><r><rPr>{look}</rPr><t>{text}</t></r></p>")
}

fn solid(rgb: &str) -> String {
    format!("<solidFill><srgbClr val='{rgb}'/></solidFill>")
}

fn graphic(content: &str) -> String {
    format!(
        "<graphicFrame>{}<graphic>{content}</graphic></graphicFrame>",
        frame([50, 50, 400, 200])
    )
}

#[test]
fn slides_keep_their_order_and_their_numbers() {
    let slide = |show, text| {
        let shape = shape([0, 0, 200, 50], "", &paragraph("", text));
        format!("<sld show='{show}'><spTree>{shape}</spTree></sld>")
    };
    let ids = ["c", "b", "lost", "a"].map(|id| format!("<sldId id='1' r:id='{id}'/>")).concat();
    let main = format!("<presentation><sldIdLst>{ids}</sldIdLst></presentation>");
    let parts = [("a", &*slide(1, "last")), ("b", &slide(0, "no")), ("c", &slide(1, "first"))];
    let read = document(package("ppt", &main, &parts));
    let pages: Vec<&str> = read.text.split('\u{c}').map(str::trim).collect();
    assert_eq!(pages, ["first", "", "", "last"]);
    assert_eq!((read.hidden_chars, read.unread[0].page), (2, Some(3)));
}

#[test]
fn words_have_the_rectangle_of_their_shape() {
    let shapes = &shape([72, 54, 288, 216], "", &paragraph("", "Total"));
    assert_eq!(
        Deck { shapes, ..Deck::default() }.read().spans.iter().next().unwrap().rectangle,
        Some([0.1, 0.1, 0.5, 0.5])
    );
}
