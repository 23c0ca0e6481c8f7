//! The bytes of a script that make up one pipeline.

use std::ops::Range;

use brush_parser::{ParserOptions, Token, uncached_tokenize_str};

use crate::site::Site;
use crate::text::listed;

const REDIRECTIONS: &str = "< > >> <& >& <> >| << <<- <<< &> &>>";

pub struct Extent {
    pub command: Range<usize>,
    /// The bodies of its here-documents that follow it, each with its closing line.
    pub documents: Vec<Range<usize>>,
    /// Whether the grammar wants a command in its place.
    pub is_needed: bool,
}

/// A token, with the body that it opens if it is a here-document's tag.
struct Item<'a> {
    token: &'a Token,
    document: Option<&'a Token>,
}

impl Item<'_> {
    fn is(&self, operators: &str) -> bool {
        matches!(self.token, Token::Operator(text, _) if listed(operators, text))
    }

    fn is_word(&self) -> bool {
        matches!(self.token, Token::Word(..))
    }

    fn is_descriptor(&self) -> bool {
        self.token.to_str().parse::<u8>().is_ok()
    }
}

pub fn of(script: &str, site: &Site) -> Option<Extent> {
    let tokens =
        uncached_tokenize_str(script, &ParserOptions::default().tokenizer_options()).ok()?;
    let items = items(&tokens);
    let first = items.iter().position(|item| item.token.location().start.index == site.start)?;
    let ends = |item: &Item| item.token.location().end.index == site.end;
    let last = first + items[first..].iter().position(ends)?;
    let first = first - leading(&items[..first]);
    let last = last + trailing(&items[last..], site.takes_words);

    // The parser counts characters.
    let offsets: Vec<_> = script.char_indices().map(|(at, _)| at).chain([script.len()]).collect();
    let bytes = |token: &Token| {
        Some(
            *offsets.get(token.location().start.index)?
                ..*offsets.get(token.location().end.index)?,
        )
    };
    let (start, end) = (bytes(items[first].token)?.start, bytes(items[last].token)?.end);
    let mut text = script.get(start..end)?.trim_start();
    while let Some(rest) = text.strip_prefix("\\\n") {
        text = rest.trim_start();
    }
    let documents = items[first..=last].iter().filter_map(|item| bytes(item.document?));
    Some(Extent {
        command: end - text.len()..end,
        documents: documents.filter(|document| document.start >= end).collect(),
        is_needed: is_needed(&items[..first], &items[last + 1..]),
    })
}

/// The tokenizer puts a here-document's body and closing tag right after its opening tag.
fn items(mut tokens: &[Token]) -> Vec<Item<'_>> {
    let mut items: Vec<Item> = Vec::new();
    while let [token, rest @ ..] = tokens {
        let is_tag = items.last().is_some_and(|item| item.is("<< <<-"));
        let document = rest.get(..2).filter(|pair| is_tag && pair[1].location().length() == 0);
        items.push(Item { token, document: document.map(|pair| &pair[0]) });
        tokens = &rest[document.map_or(0, <[_]>::len)..];
    }
    items
}

/// How many of the last items are redirections.
fn leading(items: &[Item]) -> usize {
    let mut rest = items;
    while let [more @ .., operator, target] = rest
        && operator.is(REDIRECTIONS)
        && target.is_word()
    {
        rest = &more[..more.len() - usize::from(more.last().is_some_and(Item::is_descriptor))];
    }
    items.len() - rest.len()
}

/// How many items after the first belong to its command.
fn trailing(items: &[Item], takes_words: bool) -> usize {
    let mut depth = 0;
    let belongs = |pair: &&[Item]| {
        let (previous, item) = (&pair[0], &pair[1]);
        depth += usize::from(item.is("("));
        if depth > 0 {
            depth -= usize::from(item.is(")"));
            return true;
        }
        item.is(REDIRECTIONS)
            || item.is_word() && (takes_words || previous.is(REDIRECTIONS) || item.is_descriptor())
    };
    items.windows(2).take_while(belongs).count()
}

fn is_needed(before: &[Item], after: &[Item]) -> bool {
    let is_code = |item: &&Item| item.token.to_str() != "\n";
    let among =
        |item: Option<&Item>, list| item.is_some_and(|item| listed(list, item.token.to_str()));
    let (previous, next) = (before.iter().rfind(is_code), after.iter().find(is_code));
    among(previous, "&& ||")
        || among(next, "then do")
        || among(previous, "{ ( then do else") && among(next, "} ) fi done else elif")
}
