use super::{Fill, Theme, tinted};
use crate::colour::Colour;
use crate::office::xml::parse;

const THEME: &str = "<theme><clrScheme><dk1><sysClr val='windowText'/></dk1>\
    <lt1><srgbClr val='FFFFFF'/></lt1><accent1><srgbClr val='4472C4'/></accent1></clrScheme>\
    <fillStyleLst><solidFill><schemeClr val='phClr'/></solidFill></fillStyleLst></theme>";

fn hex(Colour(channels): Colour) -> String {
    channels.iter().map(|channel| format!("{:02X}", (channel * 255.0).round() as u8)).collect()
}

#[test]
fn colours_come_out_as_office_shows_them() {
    let theme = Theme::parse(&parse(THEME).unwrap());
    for (colour, shown) in [
        ("<schemeClr val='tx1'/>", "000000FF"),
        ("<schemeClr val='bg1'><lumMod val='85000'/></schemeClr>", "D9D9D9FF"),
        (
            "<schemeClr val='accent1'><lumMod val='20000'/><lumOff val='80%'/></schemeClr>",
            "DAE3F3FF",
        ),
        ("<schemeClr val='accent1'><shade val='50000'/></schemeClr>", "2F528FFF"),
        ("<schemeClr val='accent1'><tint val='40000'/></schemeClr>", "CFD5EAFF"),
        ("<prstClr val='dkBlue'><alpha val='20000'/></prstClr>", "00008B33"),
        ("<scrgbClr r='100000' g='0' b='50000'/>", "FF00BCFF"),
        ("<hslClr hue='7200000' sat='100000' lum='50000'/>", "00FF00FF"),
    ] {
        let fill = format!("<solidFill>{colour}</solidFill>");
        assert_eq!(theme.colour(&parse(&fill).unwrap()).map(hex).unwrap(), shown, "{colour}");
    }
    assert_eq!(hex(tinted(theme.by_index(4).unwrap(), 0.8)), "DAE3F3FF");
}

#[test]
fn a_colour_map_swaps_text_and_background() {
    let theme = Theme::parse(&parse(THEME).unwrap());
    for map in ["<clrMap tx1='lt1'/>", "<w:clrSchemeMapping w:t1='light1'/>"] {
        assert_eq!(theme.mapped(&parse(map).unwrap()).by_name("text1"), Some(Colour::WHITE));
    }
}

#[test]
fn a_shapes_own_fill_comes_before_its_styles() {
    let theme = Theme::parse(&parse(THEME).unwrap());
    for (own, fill) in [
        ("", Fill::Solid(Colour::WHITE)),
        ("<noFill/>", Fill::None),
        ("<blipFill/>", Fill::Unknown),
    ] {
        let style = "<style><fillRef idx='1'><schemeClr val='bg1'/></fillRef></style>";
        let shape = format!("<sp><spPr>{own}</spPr>{style}</sp>");
        assert_eq!(theme.shape_fill(&parse(&shape).unwrap()), Some(fill));
    }
}
