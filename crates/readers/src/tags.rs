//! The tags in a text that may or may not be HTML. This finds them and builds no tree.

use std::ops::Range;

/// The elements that lay out a page. Prose may mention any other.
const BLOCKS: &str = "address article aside blockquote body br center dd details div dl dt fieldset \
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html li main meta nav ol p pre section span \
    style table tbody td tfoot th thead tr ul";
const OTHERS: &str = "a abbr b base bdo big button caption cite code col colgroup del dialog em \
    figcaption font i iframe img input ins kbd label legend link mark marquee nobr noscript object option q s \
    script select small strike strong sub summary sup svg template textarea title tt u wbr";
/// They have no end tag.
const VOID: &str = "base br col hr img input link meta wbr";

pub(crate) struct Tag<'a> {
    /// From `<` to past `>`.
    pub(crate) range: Range<usize>,
    pub(crate) kind: TagKind,
    /// As it is written. A comment or a declaration has none.
    pub(crate) name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TagKind {
    Start,
    End,
    /// Also a doctype, a processing instruction or a CDATA section.
    Comment,
}

impl Tag<'_> {
    /// Whether its name is one of these, which spaces part.
    pub(crate) fn is(&self, names: &str) -> bool {
        names.split(' ').any(|name| name.eq_ignore_ascii_case(self.name))
    }

    pub(crate) fn is_block(&self) -> bool {
        self.is(BLOCKS)
    }

    pub(crate) fn is_html(&self) -> bool {
        self.is_block() || self.is(OTHERS)
    }

    pub(crate) fn is_void(&self) -> bool {
        self.is(VOID)
    }
}

pub(crate) fn tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    let (mut at, last_section) = (0, text.rfind("]]>"));
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find('<')?;
            let rest = &text[start + 1..];
            let (kind, named) = match rest.strip_prefix('/') {
                Some(named) => (TagKind::End, named),
                None if rest.starts_with(['!', '?']) => (TagKind::Comment, ""),
                None => (TagKind::Start, rest),
            };
            let is_in_name = |c: char| c.is_alphanumeric() || "-_:.".contains(c);
            let (name, after) =
                named.split_at(named.find(|c| !is_in_name(c)).unwrap_or(named.len()));
            let is_named = name.starts_with(char::is_alphabetic)
                && after.starts_with(|c: char| c.is_whitespace() || "/>".contains(c));
            if kind != TagKind::Comment && !is_named {
                at = start + 1;
                continue;
            }
            let end = match rest {
                _ if rest.starts_with("!--") => rest.find("-->")? + 2,
                _ if rest.starts_with("![CDATA[") && last_section > Some(start) => {
                    rest.find("]]>")? + 2
                }
                _ if kind == TagKind::Comment => rest.find('>')?,
                _ => next_bracket(rest)?,
            };
            at = start + 1 + end;
            // As in `a<b`, with a real tag some way on.
            if text[at..].starts_with('<') {
                continue;
            }
            at += 1;
            return Some(Tag { range: start..at, kind, name });
        }
    })
}

/// The first `<` or `>` that is in no attribute's quotes.
fn next_bracket(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find(['<', '>', '='])?;
        let Some(value) = text[at..].strip_prefix('=').map(str::trim_start) else {
            return Some(at);
        };
        let quoted =
            ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.split_once(quote));
        at = text.len() - quoted.map_or(value, |(_, after)| after).len();
    }
}
