use crate::office::tests::odt;
use crate::tests::document;

#[test]
fn an_open_document_loses_its_hidden_and_deleted_text() {
    let read = document(odt(
        "<tracked-changes><p>no</p></tracked-changes><h outline-level='2'>a<s c='2'/>b</h>\
        <list><list-item><p>c<span style-name='b'>no</span><note><note-body><p>d</p></note-body></note></p></list-item></list>\
        <section display='none'><p>no</p></section>",
    ));
    assert_eq!((&*read.text, read.hidden_chars), ("## a  b\n\n- c[^1]\n\n[^1]: d\n", 6));
}
