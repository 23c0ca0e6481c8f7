//! A page's own style rules, as far as they select by name, class, id, attribute and ancestor.

use std::collections::HashMap;

use super::look::{is_relevant, pixels};
use super::tree::Node;

/// The page is judged as on a desk's screen.
const SCREEN_WIDTH: f32 = 1280.0;

#[derive(Clone)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) value: String,
    is_important: bool,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// Specificity, selector and block.
    rules: Vec<(u32, Vec<Step>, usize)>,
    blocks: Vec<Vec<Declaration>>,
    /// The rules under one thing that their element must have.
    index: HashMap<String, Vec<usize>>,
    /// A background or a colour may come from a rule that is not understood or not at hand.
    pub(super) is_partial: bool,
}

#[derive(Default)]
struct Step {
    /// Each with its sign: `#`, `.`, `[`, or a space for a name.
    tests: Vec<(char, String)>,
    /// Whether the step before it must be its parent.
    is_child: bool,
}

impl Sheet {
    pub(super) fn add(&mut self, css: &str) {
        let css = plain(css).replace("<!--", " ").replace("-->", " ");
        let (mut rest, mut is_applied) = (&*css, vec![true]);
        while let Some(at) = find(rest, b"{};") {
            let (head, sign) = (rest[..at].trim(), rest.as_bytes()[at]);
            rest = &rest[at + 1..];
            let applies = is_applied.last() == Some(&true);
            match sign {
                b';' => self.is_partial |= head.starts_with("@import") && !head.contains("font"),
                b'}' => is_applied.truncate((is_applied.len() - 1).max(1)),
                _ if head.starts_with('@') => {
                    let is_group = head.starts_with("@layer") || head.starts_with("@supports (");
                    let fits = head.strip_prefix("@media").map_or(is_group, fits_screen);
                    is_applied.push(applies && fits);
                }
                _ => {
                    let end = find(rest, b"{}").unwrap_or(rest.len());
                    if applies {
                        self.add_rule(head, declarations(&rest[..end]));
                    }
                    // Rules inside a rule are passed over.
                    is_applied.push(false);
                    rest = &rest[end..];
                }
            }
        }
    }

    fn add_rule(&mut self, selectors: &str, block: Vec<Declaration>) {
        for selector in selectors.split(',').filter(|_| !block.is_empty()) {
            let Some(steps) = steps(selector) else {
                let is_passing =
                    [":hover", ":focus", ":active"].iter().any(|it| selector.contains(it));
                self.is_partial |=
                    !is_passing && block.iter().any(|it| it.name.starts_with("back"));
                continue;
            };
            let weight = |test: &(char, String)| match test.0 {
                '#' => 1 << 16,
                ' ' => 1,
                _ => 1 << 8,
            };
            let specificity = steps.iter().flat_map(|it| &it.tests).take(255).map(weight).sum();
            let own = steps.last().into_iter().flat_map(|it| &it.tests);
            let key = own.filter(|it| it.0 != '[').max_by_key(|it| weight(it));
            let key = key.map(|it| it.1.clone()).unwrap_or_default();
            self.index.entry(key).or_default().push(self.rules.len());
            self.rules.push((specificity, steps, self.blocks.len()));
        }
        self.blocks.push(block);
    }

    /// All that is declared for an element, the weakest first.
    pub(super) fn cascade<'a>(
        &'a self,
        nodes: &[Node],
        id: usize,
        inline: &'a [Declaration],
    ) -> Vec<&'a Declaration> {
        let (node, mut rules) = (&nodes[id], Vec::new());
        if !self.rules.is_empty() {
            for key in ["", node.name()].into_iter().chain(node.get("id")).chain(node.classes()) {
                let found = self.index.get(&key.to_ascii_lowercase()).into_iter().flatten();
                rules.extend(found.filter(|&&it| selects(&self.rules[it].1, nodes, id)));
            }
        }
        rules.sort_by_key(|&it: &usize| (self.rules[it].0, it));
        let blocks = rules.into_iter().flat_map(|it| &self.blocks[self.rules[it].2]);
        let mut all = Vec::from_iter(blocks.chain(inline));
        all.sort_by_key(|it| it.is_important);
        all
    }
}

pub(super) fn fits_screen(queries: &str) -> bool {
    let holds = |term: &str| match term.trim().trim_matches(['(', ')']).split_once(':') {
        Some((name, value)) => match (name.trim(), pixels(value.trim(), 16.0)) {
            ("min-width" | "min-device-width", Some(width)) => width <= SCREEN_WIDTH,
            ("max-width" | "max-device-width", Some(width)) => width >= SCREEN_WIDTH,
            _ => false,
        },
        None => {
            matches!(term.trim().trim_start_matches("only "), "" | "all" | "screen" | "not print")
        }
    };
    queries.to_ascii_lowercase().split(',').any(|query| query.split(" and").all(holds))
}

pub(super) fn inline(style: &str) -> Vec<Declaration> {
    declarations(&plain(style))
}

fn declarations(mut block: &str) -> Vec<Declaration> {
    let mut all = Vec::new();
    while !block.is_empty() {
        let end = find(block, b";").unwrap_or(block.len());
        if let Some((name, value)) = block[..end].split_once(':')
            && is_relevant(name.trim())
        {
            let (value, flag) = value.split_once('!').unwrap_or((value, ""));
            let (name, value) = (name.trim().into(), value.trim().into());
            all.push(Declaration { name, value, is_important: flag.trim() == "important" });
        }
        block = block.get(end + 1..).unwrap_or_default();
    }
    all
}

/// The first of `signs` outside quotes and parentheses.
fn find(css: &str, signs: &[u8]) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0usize);
    css.bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) => quote = Some(open).filter(|_| byte != open && byte != b'\n'),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') => depth = depth.saturating_sub(1),
            _ => return depth == 0 && signs.contains(&byte),
        }
        false
    })
}

/// In lower case, without comments, and with escaped letters spelt out.
fn plain(mut css: &str) -> String {
    let mut plain = String::with_capacity(css.len());
    while let Some(at) = memchr::memchr2(b'/', b'\\', css.as_bytes()) {
        plain += &css[..at];
        let rest = &css[at + 1..];
        let digits = rest.bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
        css = if css[at..].starts_with("/*") {
            rest[1..].split_once("*/").map_or("", |it| it.1)
        } else if css[at..].starts_with('\\') && digits > 0 {
            plain.extend(u32::from_str_radix(&rest[..digits], 16).ok().and_then(char::from_u32));
            rest[digits..].strip_prefix(' ').unwrap_or(&rest[digits..])
        } else {
            let is_needless = css[at..].starts_with('\\') && rest.starts_with(char::is_alphabetic);
            plain += if is_needless { "" } else { &css[at..=at] };
            rest
        };
    }
    plain += css;
    plain.make_ascii_lowercase();
    plain
}

fn steps(selector: &str) -> Option<Vec<Step>> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let (mut steps, mut is_child) = (Vec::new(), false);
    for mut word in selector.replace('>', " > ").split_whitespace() {
        if word == ">" {
            is_child = true;
            continue;
        }
        let mut step = Step { tests: Vec::new(), is_child: std::mem::take(&mut is_child) };
        word = word.trim_start_matches('*');
        while let Some(sign) = word.chars().next() {
            let (sign, rest) = if is_name(sign) { (' ', word) } else { (sign, word.get(1..)?) };
            let (name, rest) = match sign {
                '[' => {
                    rest.split_once(']').filter(|it| !it.0.contains(['^', '$', '*', '~', '|']))?
                }
                ' ' | '.' | '#' => rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len())),
                _ => return None,
            };
            step.tests.push((sign, name.replace(['"', '\''], "")));
            word = rest;
        }
        steps.push(step);
    }
    Some(steps).filter(|it| !it.is_empty())
}

fn selects(steps: &[Step], nodes: &[Node], id: usize) -> bool {
    let passes = |step: &Step, node: &Node| {
        step.tests.iter().all(|(sign, name)| match (sign, name.split_once('=')) {
            ('#', _) => node.get("id").is_some_and(|it| it.eq_ignore_ascii_case(name)),
            ('.', _) => node.classes().any(|it| it.eq_ignore_ascii_case(name)),
            ('[', Some((name, value))) => {
                node.get(name).is_some_and(|it| it.eq_ignore_ascii_case(value))
            }
            ('[', None) => node.get(name).is_some(),
            _ => node.name() == name,
        })
    };
    let (mut next, mut is_next_only) = (Some(id), true);
    steps.iter().rev().all(|step| {
        let line = std::iter::successors(next, |&it| nodes[it].parent);
        let reach = if is_next_only { 1 } else { usize::MAX };
        let found = line.take(reach).find(|&it| passes(step, &nodes[it]));
        (next, is_next_only) = (found.and_then(|it| nodes[it].parent), step.is_child);
        found.is_some()
    })
}
