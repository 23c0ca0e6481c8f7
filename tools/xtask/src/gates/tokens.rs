//! The texts, names and calls that are written in a Rust file, inside macros too.

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{Expr, ExprLit, Lit};

use crate::repository::Source;

#[derive(Default)]
pub struct Tokens {
    /// String literals and identifiers, each with its line.
    pub texts: Vec<(String, usize)>,
    pub names: Vec<(String, usize)>,
    /// The line and column of each name that is called with a fixed text first.
    pub fixed_calls: Vec<(usize, usize)>,
}

impl Tokens {
    pub fn of(Source { path, text }: &Source) -> Result<Self> {
        let mut tokens = Self::default();
        tokens.read(text.parse().map_err(|error| anyhow!("{path}: {error}"))?);
        Ok(tokens)
    }

    fn read(&mut self, stream: TokenStream) {
        let mut stream = stream.into_iter().peekable();
        while let Some(token) = stream.next() {
            let start = token.span().start();
            match token {
                TokenTree::Group(group) => self.read(group.stream()),
                TokenTree::Literal(literal) => match Lit::new(literal) {
                    Lit::Str(text) => self.texts.push((text.value(), start.line)),
                    Lit::CStr(text) => {
                        self.texts.push((text.value().to_string_lossy().into(), start.line))
                    }
                    _ => {}
                },
                TokenTree::Ident(name) => {
                    self.names.push((name.to_string(), start.line));
                    if let Some(TokenTree::Group(arguments)) = stream.peek()
                        && arguments.delimiter() == Delimiter::Parenthesis
                        && starts_with_fixed_text(arguments.stream())
                    {
                        self.fixed_calls.push((start.line, start.column));
                    }
                }
                // An attribute, or a comment of the documentation.
                TokenTree::Punct(mark) if mark.as_char() == '#' => {
                    stream.next_if(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == '!'));
                    stream.next_if(|it| matches!(it, TokenTree::Group(_)));
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}

/// A literal, an included file or a constant. Rust's lints keep capitals for constants and statics.
fn starts_with_fixed_text(arguments: TokenStream) -> bool {
    let is_comma = |token: &_| matches!(token, TokenTree::Punct(it) if it.as_char() == ',');
    match syn::parse2(arguments.into_iter().take_while(|token| !is_comma(token)).collect()) {
        Ok(Expr::Lit(ExprLit { lit: Lit::Str(_), .. })) => true,
        Ok(Expr::Macro(it)) => {
            ["include_str", "concat"].iter().any(|name| it.mac.path.is_ident(name))
        }
        Ok(Expr::Path(it)) => {
            let last = it.path.segments.last();
            last.is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
        }
        _ => false,
    }
}
