use crate::office::tests::package;
use crate::tests::document;

#[test]
fn slides_keep_their_order_and_their_numbers() {
    let shape = |x, text| {
        let frame = format!("<spPr><xfrm><off x='{x}' y='0'/><ext cx='9' cy='9'/></xfrm></spPr>");
        format!("<sp>{frame}<txBody><p><r><t>{text}</t></r></p></txBody></sp>")
    };
    let slide = |show, shapes| format!("<sld show='{show}'><spTree>{shapes}</spTree></sld>");
    let ids =
        String::from_iter(["c", "b", "lost", "a"].map(|it| format!("<sldId id='1' r:id='{it}'/>")));
    let main =
        format!("<presentation><sldIdLst>{ids}</sldIdLst><sldSz cx='99' cy='99'/></presentation>");
    let (last, first) =
        (slide(1, shape(0, "last")), slide(1, shape(0, "first") + &shape(200, "no")));
    let read = document(package(
        "ppt",
        &main,
        &[("a", &last), ("b", &slide(0, shape(0, "no"))), ("c", &first)],
    ));
    assert_eq!(Vec::from_iter(read.text.split('\u{c}').map(str::trim)), ["first", "", "", "last"]);
    assert_eq!((read.hidden_chars, read.unread[0].page), (4, Some(3)));
}
