use std::cell::RefCell;
use std::io::Cursor;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use document::{Document, RecognisedWord, Recognition};
use image::codecs::jpeg::{JpegEncoder, PixelDensity};
use image::{ImageEncoder, ImageFormat, Rgb, RgbImage};
use ipc::reader::{Ocr, Outcome, Request};
use tiff::encoder::colortype::RGB8;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::ResolutionUnit;

use crate::office::tests::zip_of_bytes;
use crate::reading::Reading;
use crate::recognition::Subject;
use crate::tests::{REQUEST, read_knowing, word};

/// What the margins of 10%, 20%, 30% and 40% leave of [`gradient`].
pub(crate) const PART: [u8; 4] = [10, 20, 70, 60];
const SOURCE: &str = "<srcRect l='10000' t='20000' r='30000' b='40000'/>";

/// Each pixel's red and green are its column and its row.
fn pixels() -> RgbImage {
    RgbImage::from_fn(100, 100, |x, y| Rgb([x as u8, y as u8, 0]))
}

pub(crate) fn gradient() -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    pixels().write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// The pixels that OCR is given, and the document if OCR finds in each picture a letter of each
/// size from 1.5 to 50.5 pixels.
pub(crate) fn recognised(file: &[u8]) -> (Vec<RgbImage>, Document) {
    recognised_as(file, |_| (1..=50).map(|size| letter(size as f32 + 0.5)).collect())
}

/// The words of the document on one line, if each picture says its own width in pixels.
pub(crate) fn with_widths(file: &[u8]) -> String {
    let width = |pixels: &RgbImage| {
        vec![RecognisedWord { text: pixels.width().to_string(), ..letter(9.0) }]
    };
    Vec::from_iter(recognised_as(file, width).1.text.split_whitespace()).join(" ")
}

fn recognised_as(
    file: &[u8],
    words: fn(&RgbImage) -> Vec<RecognisedWord>,
) -> (Vec<RgbImage>, Document) {
    let request = Request { ocr: Ocr::Auto, ..REQUEST };
    let wanted = match Reading::new(request.clone()).read(file, Vec::new()) {
        Outcome::Wants(wanted) => wanted,
        Outcome::Read(answer) => return (Vec::new(), answer.unwrap()),
    };
    let subjects = Rc::new(RefCell::new(Vec::new()));
    let record = Rc::clone(&subjects);
    let engine = move |Subject { pixels, .. }: &Subject| {
        record.borrow_mut().push(pixels.clone());
        Ok(Recognition {
            size: pixels.dimensions().into(),
            words: words(pixels),
            ..Recognition::default()
        })
    };
    let found = Reading::new(request.clone()).recognise_only(file, wanted, Box::new(engine));
    (subjects.take(), read_knowing(file, request, found).unwrap())
}

fn letter(size: f32) -> RecognisedWord {
    word("x", [0.0, size], size * size, size)
}

/// The left, top, right and bottom of each part of [`gradient`] that is read, and how many letters
/// are hidden. Those are 3 if a pixel is shown as half a point, and 19 if as a tenth.
pub(crate) fn seen(file: impl AsRef<[u8]>) -> (Vec<[u8; 4]>, u64) {
    let (subjects, document) = recognised(file.as_ref());
    let sides = |part: &RgbImage| {
        let (first, last) = (part[(0, 0)], part[(part.width() - 1, part.height() - 1)]);
        [first[0], first[1], last[0] + 1, last[1] + 1]
    };
    let (text, hidden) = (&document.text, document.hidden_chars);
    assert_eq!(text.matches('x').count() + hidden as usize, 50 * subjects.len(), "{text}");
    (subjects.iter().map(sides).collect(), hidden)
}

/// Each part's name is its id and its type too.
fn package(main: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let image = gradient();
    let mut parts = vec![("officeDocument", main.as_bytes()), ("image", &image)];
    parts.extend(others.iter().map(|(name, xml)| (*name, xml.as_bytes())));
    let link = |name| format!("<Relationship Id='{name}' Type='{name}' Target='/{name}'/>");
    let links = format!("<a>{}</a>", String::from_iter(parts.iter().map(|(name, _)| link(name))));
    let holders = parts.iter().map(|(name, _)| *name).chain([""]);
    let names = Vec::from_iter(holders.map(|name| format!("_rels/{name}.rels")));
    parts.extend(names.iter().map(|name| (&**name, links.as_bytes())));
    zip_of_bytes(&parts)
}

fn docx(run: &str) -> Vec<u8> {
    package(&format!("<document><body><p><r>{run}</r></p></body></document>"), &[])
}

fn extent(name: &str, [width, height]: [u32; 2]) -> String {
    format!("<{name} cx='{}' cy='{}'/>", width * 12_700, height * 12_700)
}

fn in_line(size: [u32; 2], shape: &str) -> String {
    format!("<drawing><inline>{}{shape}</inline></drawing>", extent("extent", size))
}

fn picture(fill: &str, size: [u32; 2]) -> String {
    let place = format!("<xfrm><off x='0' y='0'/>{}</xfrm>", extent("ext", size));
    format!("<pic><blipFill><blip r:embed='image'/>{fill}</blipFill><spPr>{place}</spPr></pic>")
}

/// It shows a picture of 600 by 400 units, which is half as wide and high as itself.
fn group(size: [u32; 2]) -> String {
    let (outer, inner) = (extent("ext", size), extent("chExt", [1200, 800]));
    let place = format!("<xfrm><off x='0' y='0'/>{outer}<chOff x='0' y='0'/>{inner}</xfrm>");
    format!("<grpSp><grpSpPr>{place}</grpSpPr>{}</grpSp>", picture(SOURCE, [600, 400]))
}

/// Promise D2.
#[test]
fn a_page_a_sheet_and_a_slide_crop_and_shrink_a_picture() {
    let page = |shape: &str, size| docx(&in_line(size, shape));
    let sheet = |shape: &str, size| {
        let anchor = format!("<pos x='0' y='0'/>{}{shape}", extent("ext", size));
        let drawing = format!("<wsDr><absoluteAnchor>{anchor}</absoluteAnchor></wsDr>");
        let main = "<workbook><sheets><sheet name='a' r:id='worksheet'/></sheets></workbook>";
        package(main, &[("worksheet", "<worksheet/>"), ("drawing", &drawing)])
    };
    let slide = |shape: &str| {
        let main = "<presentation><sldIdLst><sldId r:id='slide'/></sldIdLst></presentation>";
        package(main, &[("slide", &format!("<sld><cSld><spTree>{shape}</spTree></cSld></sld>"))])
    };
    for (size, hidden) in [([30, 20], 3), ([6, 4], 19), ([600, 4], 19), ([3, 2], 39)] {
        let (expected, twice) = ((vec![PART], hidden), size.map(|side| side * 2));
        // The anchor overrules the size that the shape states.
        for file in [
            page(&picture(SOURCE, [600, 400]), size),
            page(&group([600, 400]), twice),
            sheet(&picture(SOURCE, [600, 400]), size),
            sheet(&group([600, 400]), twice),
            slide(&picture(SOURCE, size)),
            slide(&group(twice)),
        ] {
            assert_eq!(seen(file), expected, "{size:?}");
        }
    }
}

#[test]
fn a_crop_may_leave_a_rim_or_be_made_by_the_fill() {
    let shown = |fill| seen(docx(&in_line([100, 100], &picture(fill, [100, 100]))));
    assert_eq!(shown("<srcRect l='-900000' b='-900000'/>"), (vec![[0, 0, 100, 100]], 19));
    assert_eq!(shown("<srcRect l='70000' r='70000'/>").0, [[30, 0, 70, 100]]);
    assert_eq!(shown("<stretch><fillRect r='-100000'/></stretch>").0, [[0, 0, 50, 100]]);
    assert_eq!(shown(&format!("{SOURCE}<stretch><fillRect l='50000'/></stretch>")).0, [PART]);
    let nothing = picture("<srcRect l='100000'/>", [100, 100]);
    let (subjects, document) =
        recognised(&docx(&("<t>a</t>".to_owned() + &in_line([9, 9], &nothing))));
    assert_eq!((subjects, document.unread), (vec![RgbImage::default()], vec![]));
}

#[test]
fn a_pictures_words_stand_at_its_place_on_a_page_and_are_marked_on_a_slide() {
    let shown = |fill| in_line([100, 100], &picture(fill, [100, 100]));
    let cell = |run: &str| format!("<tc><p><r>{run}</r></p></tc>");
    let table = format!("<tbl><tr>{}{}</tr></tbl>", cell("<t>Due</t>"), cell(&shown(SOURCE)));
    let body = format!("{table}<p><r><t>Paid</t>{}<t>Bye</t></r></p>", shown(""));
    let docx = package(&format!("<document><body>{body}</body></document>"), &[]);
    assert_eq!(with_widths(&docx), "| Due | 60 | Paid 100 Bye");

    let hex = String::from_iter(gradient().iter().map(|byte| format!("{byte:02x}")));
    let rtf = format!(r"{{\rtf1 Paid {{\pict\pngblip\picwgoal2000\pichgoal2000 {hex}}} Bye}}");
    assert_eq!(with_widths(rtf.as_bytes()), "Paid 100 Bye");

    let frame =
        "<frame anchor-type='as-char' width='99pt' height='99pt'><image href='image'/></frame>";
    let content = format!("<a><body><text><p>Paid {frame} Bye</p></text></body></a>");
    let odt = [
        ("content.xml", content.as_bytes()),
        ("mimetype", b"application/vnd.oasis.opendocument"),
        ("image", &gradient()),
    ];
    assert_eq!(with_widths(&zip_of_bytes(&odt)), "Paid 100 Bye");

    let text = "<sp><txBody><p><r><t>Paid</t></r></p></txBody></sp>";
    let slide =
        format!("<sld><cSld><spTree>{}{text}</spTree></cSld></sld>", picture("", [100, 100]));
    let main = "<presentation><sldIdLst><sldId r:id='slide'/></sldIdLst></presentation>";
    assert_eq!(with_widths(&package(main, &[("slide", &slide)])), "Paid [picture] 100");
}

#[test]
fn a_picture_with_no_room_says_nothing() {
    let speck = in_line([0, 0], &picture(SOURCE, [600, 400]));
    assert_eq!(seen(docx(&format!("<t>a</t>{speck}"))), (vec![PART], 50));
}

#[test]
fn a_picture_is_read_once_for_each_crop_at_its_largest() {
    let shown = |fill, size| in_line(size, &picture(fill, size));
    let all =
        [shown(SOURCE, [6, 4]), shown(SOURCE, [30, 20]), shown("<srcRect l='50%'/>", [99, 199])];
    assert_eq!(seen(docx(&all.concat())), (vec![PART, [50, 0, 100, 100]], 3));
}

#[test]
fn vml_crops_and_shrinks_a_picture() {
    let shape = |style| {
        let crop = "cropleft='6554f' croptop='.2' cropright='30%' cropbottom='0.4'";
        format!("<shape style='{style}'><imagedata r:id='image' {crop}/></shape>")
    };
    let member = shape("width:600;height:400");
    let group =
        format!("<group style='width:12pt;height:8pt' coordsize='1200,800'>{member}</group>");
    for shape in [shape("width:6pt;height:4pt;rotation:30"), group] {
        assert_eq!(seen(docx(&format!("<pict>{shape}</pict>"))), (vec![PART], 19), "{shape}");
    }
}

#[test]
fn rtf_crops_and_shrinks_a_picture() {
    let hex = String::from_iter(gradient().iter().map(|byte| format!("{byte:02x}")));
    let picture = |format| format!(r"{{\pict\pngblip\picwgoal2000\pichgoal2000{format} {hex}}}");
    let settings = |all: &[(&str, u32)]| {
        let pair = |(name, value): &(&str, u32)| format!(r"{{\sp{{\sn {name}}}{{\sv {value}}}}}");
        String::from_iter(all.iter().map(pair))
    };
    let crop = [("cropFromLeft", 6554), ("cropFromTop", 13_107), ("cropFromRight", 19_661)];
    let crop = settings(&crop) + &settings(&[("cropFromBottom", 26_214)]);
    let shape = |place: &str| {
        format!(r"{{\shp{{\*\shpinst{place}{crop}{{\sp{{\sn pib}}{{\sv {}}}}}}}}}", picture(""))
    };
    let member = shape(&settings(&[("relRight", 600), ("relBottom", 400)]));
    let units = settings(&[("groupRight", 1200), ("groupBottom", 800)]);
    for shown in [
        picture(r"\piccropl200\piccropt400\piccropr600\piccropb800\picscalex10\picscaley10"),
        shape(r"\shpleft0\shptop0\shpright120\shpbottom80"),
        format!(
            r"{{\shpgrp{{\*\shpinst\shpleft0\shptop0\shpright240\shpbottom160{units}{member}}}}}"
        ),
    ] {
        assert_eq!(seen(format!(r"{{\rtf1 {shown}}}")), (vec![PART], 19));
    }
}

#[test]
fn open_document_crops_a_picture_at_its_natural_size() {
    // With no density stated, it has 75 points each way.
    let style = "<style name='a' family='graphic'><graphic-properties \
        clip='rect(15pt, 22.5pt, 30pt, 7.5pt)'/></style>";
    let frame = "<frame style-name='a' width='6pt' height='4pt'><image href='image'/></frame>";
    for body in [
        format!("<text><p>{frame}</p></text>"),
        format!("<spreadsheet><table><shapes>{frame}</shapes></table></spreadsheet>"),
        format!("<presentation><page>{frame}</page></presentation>"),
    ] {
        let content =
            format!("<a><automatic-styles>{style}</automatic-styles><body>{body}</body></a>");
        let file = zip_of_bytes(&[
            ("mimetype", b"application/vnd.oasis.opendocument"),
            ("content.xml", content.as_bytes()),
            ("image", &gradient()),
        ]);
        assert_eq!(seen(file), (vec![PART], 19), "{body}");
    }
}

#[test]
fn the_natural_size_follows_the_density_that_a_file_states() {
    let in_points = |file: &[u8]| crate::image::natural_size(file).map(|size| size.round().into());
    let mut jpeg = Vec::new();
    let mut encoder = JpegEncoder::new(&mut jpeg);
    encoder.set_pixel_density(PixelDensity::dpi(300));
    encoder.encode_image(&pixels()).unwrap();
    assert_eq!(in_points(&jpeg), Some((24.0, 24.0)));

    let mut fax = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut fax).unwrap();
    let mut page = encoder.new_image::<RGB8>(100, 100).unwrap();
    page.resolution(ResolutionUnit::Centimeter, Rational { n: 100, d: 1 });
    page.write_data(&pixels()).unwrap();
    assert_eq!(in_points(fax.get_ref()), Some((28.0, 28.0)));

    let chunk = [&b"pHYs"[..], &7874_u32.to_be_bytes(), &3937_u32.to_be_bytes(), &[1]].concat();
    let (checksum, plain) = (crc32fast::hash(&chunk).to_be_bytes(), gradient());
    let png = [&plain[..33], &[0, 0, 0, 9], &chunk, &checksum, &plain[33..]].concat();
    assert_eq!(in_points(&png), Some((36.0, 72.0)));
    assert_eq!((in_points(&plain), in_points(b"text")), (Some((75.0, 75.0)), None));
}

#[test]
fn a_photo_is_cropped_before_it_is_turned_upright() {
    let turn_right = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new(&mut photo);
    encoder.set_exif_metadata(turn_right.to_vec()).unwrap();
    encoder.encode_image(&pixels()).unwrap();
    let part =
        crate::image::first_page(&photo, super::crop([0.8, 0.0, 0.0, 0.0], [1.0; 2])).unwrap();
    assert_eq!(part.dimensions(), (100, 20));
    assert!(part.pixels().all(|pixel| pixel[0] > 70));
}

/// Promise D2.
#[test]
fn a_model_gets_the_crop_alone_and_no_finer_than_the_page_shows_it() {
    let sent = |size| {
        let file = docx(&in_line(size, &picture(SOURCE, size)));
        let document = crate::read(&file, Request { vision: true, ..REQUEST }).unwrap();
        let encoded = BASE64_STANDARD.decode(&document.images[0]).unwrap();
        image::load_from_memory(&encoded).unwrap().into_rgb8()
    };
    let large = sent([600, 400]);
    assert_eq!((large.dimensions(), sent([6, 4]).dimensions()), ((60, 40), (18, 12)));
    assert!(large[(0, 0)][0].abs_diff(10) < 5 && large[(0, 0)][1].abs_diff(20) < 5);
}
