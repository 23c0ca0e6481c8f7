use document::{Fault, Kind, Unread};

use crate::compound::tests::{compound, dropped};
use crate::office::tests::{docx, paragraph};
use crate::tests::{document, fault, mutations};

const HEAD: &str = r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Arial;}
{\f1\fcharset204 Arial Cyr;}{\f2\fcharset2 Symbol;}{\f3\fcharset128{\*\panose 00}MS Mincho;}}
{\colortbl;\red255\green255\blue255;\red0\green0\blue0;}{\stylesheet{\s1 heading 2;}}
{\info{\title no}}{\*\generator no;}";
const LISTS: &str = r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat4{\leveltext\'02\'00.;}}
{\listlevel\levelnfc4\levelstartat1{\leveltext\'03\'00\'01);}}\listid7}}
{\*\listoverridetable{\listoverride\listid7\ls1}}";

fn rtf(body: &str) -> String {
    format!("{HEAD}{body}}}")
}

fn text(body: &str) -> String {
    document(rtf(body)).text
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn shape(place: &str, settings: &[(&str, u32)], text: &str) -> String {
    let pair = |(name, value): &(&str, u32)| format!(r"{{\sp{{\sn {name}}}{{\sv {value}}}}}");
    let pairs = String::from_iter(settings.iter().map(pair));
    let own = format!(r"{place}\shpbxpage\shpbypage\shpwr3{pairs}{{\shptxt {text}}}");
    format!(r"{{\shp{{\*\shpinst{own}}}{{\shprslt twice}}}}")
}

fn object(class: &str, native: &[u8]) -> String {
    let counted = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let data =
        [&b"\x01\x05\0\0\x02\0\0\0"[..], &counted(class.as_bytes()), &[0; 8], &counted(native)];
    format!(r"{{\object\objemb{{\*\objdata {}}}{{\result }}}}", hex(&data.concat()))
}

#[test]
fn text_is_in_the_code_page_of_its_font() {
    for (body, shown) in [
        (r"\'80 5 caf\'e9", "€ 5 café"),
        (r"{\f1 \'e4\'e0} \'e4", "да ä"),
        ("\\f3 \\'93\n\\'fa\\'95\\\\", "日表"),
        (r"\dbch\af3 \'93\'fa\hich\'e9", "日é"),
        (r"50 {\f2 m}g", "50 μg"),
        (r"\u8364?9 {\uc2\u26085\'93\'fa8}\uc0\u-10179\u-8704 7", "€9 日8😀7"),
        (r"a\emdash b\_c\-d \{\\\}", r"a—b-cd {\}"),
        (r"{\upr{?}{\*\ud{\u1076?}}}{\caps ab}", "дAB"),
    ] {
        assert_eq!(text(body), format!("{shown}\n"), "{body}");
    }
    assert_eq!(document(r"{\rtf1\pc \'9c5}").text, "£5\n");
    assert_eq!(
        document(r"{\rtf1\ansicpg1251{\fonttbl\f0 A;\f1\fcharset161 B;}\'e4\f1\'e4}").text,
        "дδ\n"
    );
    assert_eq!(document(r"{\rtf1\ansicpg852 \'9c5}").text, "�5\n");
}

#[test]
fn styles_that_change_a_value_are_marked() {
    let read =
        document(rtf(r"{\s1 Total\par}{\strike 100} 80, 10{\super 6} 19{\up8 99}\line a\page b"));
    assert_eq!(read.text, "## Total\n\n~~100~~ 80, 10^6 19^99\na\n\u{c}b\n");
    assert_eq!((read.kind, read.spans.iter().count(), read.hidden_chars), (Kind::Rtf, 2, 0));
}

/// Promise D2.
#[test]
fn hidden_text_is_left_out_and_counted() {
    let far = r"\shpleft90000\shpright95000\shptop0\shpbottom900";
    let near = r"\shpleft0\shpright5000\shptop0\shpbottom900";
    for hidden in [
        r"{\v no}",
        r"\v no\v0",
        r"{\deleted no}",
        r"{\fs2 no}",
        r"{\charscalex1 no}",
        r"{\cf1 no}",
        r"{\cf2\highlight2 no}",
        r"{\cf2\chcbpat2 no}",
        r"{\cf2\shading10000 no\par}",
        r"{\sl-10 no\par}",
        r"{\li30000 no\par}",
        r"{\v{\footnote\pard\plain no}}",
        r"{\headerf no}",
        r"{\trowd\clcbpat2\cellx900\intbl\cf2 no\cell\row}",
        r"{\trowd\trrh-10\cellx900\intbl no\cell\row}",
        r"{\trowd\cellx900\clmrg\cellx1800\intbl\cell no\cell\row}",
        r"{\trowd\trleft-20000\cellx-19000\intbl no\cell\row}",
        &shape(far, &[], "no"),
        &shape(r"\shpleft0\shpright5000\shptop0\shpbottom160", &[], "no"),
        &shape(near, &[("dyTextTop", 600_000)], "no"),
        &shape(near, &[("fHidden", 1)], r"\plain no"),
        &shape(near, &[("fillColor", 0)], r"\cf2 no"),
    ] {
        let read = document(rtf(&format!(r"yes\par {hidden}")));
        assert_eq!((&*read.text, read.hidden_chars), ("yes\n", 2), "{hidden}");
    }
    let cover = shape(r"\shpleft0\shpright12000\shptop0\shpbottom9000", &[("shapeType", 1)], "yes");
    assert_eq!(text(&format!("{cover}no")), "yes\n");
    assert_eq!(text(r"1{\deleted 9\par}2{\*\new no}{\nonshppict no}}no{"), "12\n");
}

#[test]
fn what_word_has_on_the_page_stays() {
    let far = shape(r"\shpleft90000\shpright95000\shptop0\shpbottom900", &[], "yes");
    let low = r"\shpleft0\shpright5000\shptop0\shpbottom160";
    assert_eq!(text(&far.replace("shpwr3", "shpwr2")), "yes\n");
    let black = [("shapeType", 1), ("fillColor", 0), ("fBehindDocument", 1)];
    let banner = shape(r"\shpleft0\shpright12000\shptop0\shpbottom9000", &black, "");
    assert_eq!(text(&format!("{banner}under")), "");
    assert_eq!(text(&format!("{}below", banner.replace("shpwr3", "shpwr4"))), "below\n");
    assert_eq!(text(&shape(low, &[("dyTextTop", 0), ("dyTextBottom", 0)], "yes")), "yes\n");
    let off = r"\trowd\trleft-20000\cellx-19000\intbl\cell\row";
    for row in [r"\trowd\trqc\trleft-20000\cellx-19000", &format!(r"{off}\trowd\cellx900")] {
        assert!(text(&format!(r"{row}\intbl yes\cell\row")).contains("yes"), "{row}");
    }
}

#[test]
fn a_shape_may_count_from_its_anchor() {
    let place = r"\shpleft-200\shpright3000\shptop-200\shpbottom900";
    let cover = shape(place, &[("shapeType", 1), ("posrelh", 3), ("posrelv", 3)], "");
    assert_eq!(text(&format!(r"yes\par{cover}no")), "yes\n");
    let link = format!(r#"{{\field{{\*\fldinst HYPERLINK "a"}}{{\fldrslt {cover}no}}}}"#);
    assert_eq!(text(&format!(r"yes\par{link}")), "yes\n");
    assert_eq!(text(&format!("yes {cover}maybe")), "yes maybe\n");
    assert_eq!(text(&format!(r"\qr{cover}maybe")), "maybe\n");
}

#[test]
fn a_picture_covers_text_or_is_its_ground() {
    let under = |opacity: u8, more: &str, words: &str| {
        let mut png = std::io::Cursor::new(Vec::new());
        let pixels = image::RgbaImage::from_pixel(2, 2, image::Rgba([0, 0, 0, opacity]));
        pixels.write_to(&mut png, image::ImageFormat::Png).unwrap();
        let picture = format!(r"{{\sp{{\sn pib}}{{\sv{{\pict\pngblip {}}}}}}}", hex(png.get_ref()));
        let place = format!(r"\shpleft0\shpright12000\shptop0\shpbottom3000{picture}{more}");
        let frame = shape(&place, &[("shapeType", 75)], "");
        document(rtf(&format!("{frame}{words}"))).hidden_chars
    };
    assert_eq!(under(255, "", "no"), 2);
    assert_eq!(under(0, "", "yes"), 0);
    assert_eq!(under(255, r"{\sp{\sn pictureTransparent}{\sv 0}}", "yes"), 0);
    assert_eq!(under(255, r"\shpfblwtxt1", r"\cf2 no"), 2);
    assert_eq!(under(255, r"\shpfblwtxt1", r"\cf1 yes"), 0);
}

#[test]
fn light_text_on_a_dark_ground_stays() {
    let dark =
        shape(r"\shpleft0\shpright5000\shptop0\shpbottom900", &[("fillColor", 0)], r"\cf1 yes");
    for shown in [
        r"\cf1\highlight2 yes",
        r"\cf1\cb2 yes",
        r"\cf1\cbpat2 yes\par",
        r"\trowd\clcbpat2\cellx900\intbl\cf1 yes\cell\row",
        r"\viewbksp1{\*\background{\shp{\*\shpinst{\sp{\sn fillColor}{\sv 0}}}}}\cf1 yes",
        &dark,
    ] {
        assert_eq!(text(shown), "yes\n", "{shown}");
    }
}

#[test]
fn a_field_shows_its_result() {
    for (body, shown) in [
        (
            r#"{\*\fldinst{HYPERLINK "https://a.example/"}}{\fldrslt pay}"#,
            "pay <https://a.example/>",
        ),
        (r"{\*\fldinst IF {\field{\*\fldinst A}{\fldrslt no}} = 1}{\fldrslt 7}", "7"),
        (r#"{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\f2}"#, "μ"),
        (r"{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}", "[x]"),
        (r"{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl no}{\*\ffl yes}}}}{\fldrslt}", "yes"),
    ] {
        assert_eq!(text(&format!(r"{{\field{body}}}")), format!("{shown}\n"));
    }
    let half = r"{\mmath{\*\moMath{\mf{\mfPr{\mtype no}}{\mnum{\mr 1}}{\mden{\mr 2}}}}}";
    assert_eq!(text(half), "(1)/(2)\n");
}

#[test]
fn a_cell_stands_in_the_column_of_its_edge() {
    let rows = r"\trowd\cellx1000\cellx2000\cellx3000\intbl Nails\cell 2\par kg\cell 3.89\cell\row
\intbl Total\cell 7.78\cell\trowd\cellx2010\cellx3000\row\pard after";
    assert_eq!(text(rows), "| Nails | 2<br>kg | 3.89 |\n| Total | | 7.78 |\n\nafter\n");
    let nested = r"\trowd\cellx5000\intbl\itap2 a\nestcell b\nestcell{\*\nesttableprops
\trowd\cellx900\cellx1800\nestrow}{\nonesttables no\par}\itap1 c\cell\row";
    assert_eq!(text(nested), "| a | b |\n\nc\n");
}

#[test]
fn lists_are_counted_and_only_an_old_one_keeps_its_label() {
    let items = r"\ls1{\listtext no\tab}a\par\ilvl1 b\par\ilvl0 c\par
\pard{\pntext 9.\tab}d\par{\pntext\f2\'b7\tab}e\par";
    assert_eq!(text(&format!("{LISTS}{items}")), "4. a\n  4a) b\n5. c\n9. d\n- e\n");
}

#[test]
fn headers_notes_and_comments_stand_around_the_body() {
    let body = r"{\header top}{\footer foot}a{\super\chftn}{\footnote\pard\plain{\super\chftn}note} b
{\v{\*\atnauthor Accounts}\chatn{\*\annotation\pard\plain why}}\sect c";
    assert_eq!(
        text(body),
        "top\n\na[^1] b[^2]\n\u{c}c\n\nfoot\n\n[^1]: note\n\n[^2]: [comment by Accounts] why\n"
    );
}

#[test]
fn a_large_picture_is_a_scan_and_an_object_is_an_attachment() {
    let picture =
        |side| format!(r"a{{\*\shppict{{\pict\pngblip\picwgoal{side}\pichgoal{side}\bin2 }}}}}}}}");
    let small = document(rtf(&picture(900)));
    assert_eq!((&*small.text, small.pictures_left_out, small.unread), ("a\n", 1, vec![]));
    assert_eq!(document(rtf(&picture(9000))).unread[0].code, Fault::NeedsVision);

    let word = object("Word", &compound(&[("/Package", &docx(&paragraph("", "two"), ""))]));
    let file = object("Package", &dropped("a.txt", b"one")[4..]);
    let read = document(rtf(&format!(r"a{file}{{\v{word}}}{word}{{\object{{\*\objdata 01}}}}")));
    assert_eq!(
        read.text,
        "a\n\n[attachment 1] a.txt\none\n\n[attachment 2]\ntwo\n\n[attachment 3]\n[not read]\n"
    );
    assert_eq!(read.spans.iter().last().unwrap().attachment, [3]);
}

#[test]
fn limits_hold_and_a_cut_file_says_so() {
    for deep in ["{".repeat(300), format!("{{{}}}", r"\field".repeat(100)), r"{\footnote".repeat(9)]
    {
        assert_eq!(fault(rtf(&deep)), Some(Fault::TooLarge));
    }
    let read = document(format!(r"{HEAD}yes{{\v no"));
    let cut = Unread { attachment: vec![], page: None, code: Fault::Damaged };
    assert_eq!((&*read.text, read.unread), ("yes\n", vec![cut]));
}

#[test]
fn damage_never_panics() {
    let body = r#"{\header h}\ls1\ilvl1 a\u-3?\f3\'93\'fa{\footnote n}\par\trowd\trrh-90\cellx9\clvmrg
\cellx2147483647\intbl\itap3 a\nestcell\nestrow\cell\row\sect{\field{\*\fldinst HYPERLINK "a"}
{\fldrslt b}}{\pict\dibitmap0\picw-9\pich2147483647 280000000100000001000000010018000000}"#;
    let text_box = shape(r"\shpleft0\shpright5000\shptop0\shpbottom900", &[("fillType", 4)], "a");
    let whole =
        rtf(&[LISTS, body, &text_box, &object("Package", &dropped("a", b"b")[4..])].concat());
    for bytes in mutations(whole.as_bytes()) {
        fault(bytes);
    }
}
