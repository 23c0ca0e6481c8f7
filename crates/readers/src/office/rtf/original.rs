//! The HTML or the plain text that Outlook wrapped in RTF (MS-OXRTFEX).

use document::Fault;
use memchr::memmem;

use super::group::{Group, ends_text};
use super::head::Head;
use super::tree::{self, Node};

pub(crate) enum Original {
    Html(String),
    Plain(String),
}

/// Nothing if the body was written as RTF.
pub(crate) fn original(bytes: &[u8]) -> Result<Option<Original>, Fault> {
    let start = bytes.split(|&byte| byte == b'{').nth(1).unwrap_or_default();
    let says = |word: &[u8]| memmem::find(start, word).is_some();
    let kind = match (says(b"\\fromhtml1"), says(b"\\fromtext")) {
        (true, _) => Original::Html,
        (_, true) => Original::Plain,
        _ => return Ok(None),
    };
    let tree = tree::parse(bytes)?;
    let root = Group(&tree.nodes);
    let mut text = String::new();
    gather(root, &Head::new(root), State::default(), &mut text);
    Ok(Some(kind(text)))
}

#[derive(Clone, Copy, Default)]
struct State {
    font: Option<i32>,
    /// Whether the text is markup, which is in the document's code page.
    is_tag: bool,
    /// Whether the text was added for programs that only know RTF.
    is_added: bool,
}

fn gather(group: Group, head: &Head, mut state: State, text: &mut String) {
    for node in group.0 {
        match node {
            Node::Group(nodes) => gather(Group(nodes), head, state, text),
            Node::Word(word) => match word.name {
                "htmltag" => (state.is_tag, state.is_added) = (true, false),
                "htmlrtf" => state.is_added = word.is_on(),
                "f" => state.font = word.number,
                "plain" => state.font = None,
                "par" | "line" if !state.is_added => text.push('\n'),
                name if name == "pict" || ends_text(*word) => return,
                _ => {}
            },
            _ if state.is_added => {}
            _ => *text += &head.decode(node, head.font(state.font).filter(|_| !state.is_tag)),
        }
    }
}
