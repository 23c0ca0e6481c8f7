//! What one Rust file imports, names and calls, read from its syntax tree.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, ExprLit, Item, Lit, Token, Type, UseTree};

/// A path as written, segment by segment.
pub type Name = Vec<String>;

pub struct Import {
    /// `None` for `*`.
    pub alias: Option<String>,
    pub target: Name,
}

pub enum Value {
    Text(String),
    /// Text that `include_str!` or `concat!` fixes at compile time.
    Fixed,
    Named(Name),
    List(Vec<Value>),
    Computed,
}

pub struct Call {
    /// A function's path, or a method's one name.
    pub name: Name,
    pub is_method: bool,
    pub arguments: Vec<Value>,
    pub line: usize,
}

/// All but `unsafe_lines` leave out what is under `#[cfg(test)]`.
#[derive(Default)]
pub struct Facts {
    pub imports: Vec<Import>,
    pub constants: Vec<(String, String)>,
    pub names: Vec<(Name, usize)>,
    /// `a(x).b(y).c()` is one chain.
    pub chains: Vec<Vec<Call>>,
    pub arrays: Vec<(Value, usize)>,
    pub test_modules: Vec<String>,
    /// Where `#[path]` or `include!` brings in code from elsewhere.
    pub inclusions: Vec<usize>,
    pub unsafe_lines: Vec<usize>,
    /// How many inline modules surround the place being read. They count as part of the file.
    depth: usize,
}

fn line(span: Span) -> usize {
    span.start().line
}

fn word(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

fn expressions(tokens: TokenStream) -> syn::Result<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated.parse2(tokens)
}

fn is_for_tests(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

/// `unsafe` is a keyword, so each such token is a use of it, inside a macro too.
fn unsafe_lines(tokens: TokenStream) -> Vec<usize> {
    let lines = |token| match token {
        TokenTree::Ident(ident) if ident == "unsafe" => vec![line(ident.span())],
        TokenTree::Group(group) => unsafe_lines(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(lines).collect()
}

impl Facts {
    pub fn read(text: &str) -> syn::Result<Self> {
        let mut facts = Self { unsafe_lines: unsafe_lines(text.parse()?), ..Self::default() };
        facts.visit_file(&syn::parse_file(text)?);
        Ok(facts)
    }

    /// `name` as the top of the file would write it.
    fn hoisted(&self, mut name: Name) -> Name {
        let inside = name.iter().take(self.depth).take_while(|part| *part == "super").count();
        name.drain(..inside);
        name
    }

    fn name(&self, path: &syn::Path) -> Name {
        self.hoisted(path.segments.iter().map(|segment| word(&segment.ident)).collect())
    }

    fn import(&mut self, mut target: Name, tree: &UseTree) {
        let (last, alias) = match tree {
            UseTree::Path(path) => {
                target.push(word(&path.ident));
                return self.import(target, &path.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(target.clone(), tree));
            }
            UseTree::Glob(_) => {
                return self.imports.push(Import { alias: None, target: self.hoisted(target) });
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(word(&rename.rename))),
        };
        target.extend((last != "self").then(|| word(last)));
        let (alias, target) = (alias.or(target.last().cloned()), self.hoisted(target));
        self.names.push((target.clone(), line(last.span())));
        self.imports.push(Import { alias, target });
    }

    fn value(&self, expression: &Expr) -> Value {
        match expression {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Value::Text(text.value()),
            Expr::Reference(inner) => self.value(&inner.expr),
            Expr::Paren(inner) => self.value(&inner.expr),
            Expr::Path(path) => Value::Named(self.name(&path.path)),
            Expr::Array(array) => Value::List(self.values(&array.elems)),
            Expr::Macro(call) if call.mac.path.is_ident("vec") => {
                expressions(call.mac.tokens.clone())
                    .map_or(Value::Computed, |items| Value::List(self.values(&items)))
            }
            Expr::Macro(call)
                if ["include_str", "concat"].iter().any(|name| call.mac.path.is_ident(name)) =>
            {
                Value::Fixed
            }
            _ => Value::Computed,
        }
    }

    fn values(&self, expressions: &Punctuated<Expr, Token![,]>) -> Vec<Value> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn chain(&mut self, expression: &Expr) -> Vec<Call> {
        let (mut chain, name, span, arguments) = match expression {
            Expr::Try(inner) => return self.chain(&inner.expr),
            Expr::MethodCall(call) => {
                call.turbofish
                    .iter()
                    .for_each(|it| self.visit_angle_bracketed_generic_arguments(it));
                (
                    self.chain(&call.receiver),
                    vec![word(&call.method)],
                    call.method.span(),
                    &call.args,
                )
            }
            Expr::Call(call) => {
                self.visit_expr(&call.func);
                let name = match self.value(&call.func) {
                    Value::Named(name) => name,
                    _ => Name::new(),
                };
                (Vec::new(), name, call.func.span(), &call.args)
            }
            other => {
                self.visit_expr(other);
                return Vec::new();
            }
        };
        arguments.iter().for_each(|argument| self.visit_expr(argument));
        let is_method = matches!(expression, Expr::MethodCall(_));
        chain.push(Call { name, is_method, arguments: self.values(arguments), line: line(span) });
        chain
    }

    /// A macro's body, as Rust where it is Rust.
    fn body(&mut self, tokens: TokenStream) {
        if let Ok(list) = expressions(tokens.clone()) {
            list.iter().for_each(|expression| self.visit_expr(expression));
        } else if let Ok(statements) = Block::parse_within.parse2(tokens.clone()) {
            statements.iter().for_each(|statement| self.visit_stmt(statement));
        } else {
            self.loose_tokens(&Vec::from_iter(tokens));
        }
    }

    /// Picks the imports, paths and calls out of a macro's own syntax.
    fn loose_tokens(&mut self, mut rest: &[TokenTree]) {
        let is = |token: &TokenTree, c| matches!(token, TokenTree::Punct(it) if it.as_char() == c);
        let mut is_method = false;
        while let [token, after @ ..] = rest {
            let whole = std::mem::replace(&mut rest, after);
            match token {
                TokenTree::Group(group) => self.body(group.stream()),
                TokenTree::Ident(ident) if ident == "use" => {
                    let item = whole.split_inclusive(|token| is(token, ';')).take(1).flatten();
                    if let Ok(item) = syn::parse2(item.cloned().collect()) {
                        self.visit_item(&item);
                    }
                }
                TokenTree::Ident(ident) => {
                    let (mut name, line) = (vec![word(ident)], line(ident.span()));
                    while let [a, b, TokenTree::Ident(next), after @ ..] = rest
                        && is(a, ':')
                        && is(b, ':')
                    {
                        name.push(word(next));
                        rest = after;
                    }
                    let name = self.hoisted(name);
                    self.names.extend((!is_method).then(|| (name.clone(), line)));
                    if let Some(TokenTree::Group(group)) = rest.first()
                        && group.delimiter() == Delimiter::Parenthesis
                    {
                        let arguments = self.loose_arguments(group);
                        self.chains.push(vec![Call { name, is_method, arguments, line }]);
                    }
                }
                _ => {}
            }
            is_method = is(token, '.');
        }
    }

    fn loose_arguments(&self, group: &Group) -> Vec<Value> {
        let tokens = Vec::from_iter(group.stream());
        tokens
            .split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','))
            .filter(|argument| !argument.is_empty())
            .map(|argument| syn::parse2(argument.iter().cloned().collect()))
            .map(|argument| argument.map_or(Value::Computed, |it| self.value(&it)))
            .collect()
    }
}

impl Visit<'_> for Facts {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.attrs.iter().any(is_for_tests) => {
                return self.test_modules.push(word(&module.ident));
            }
            Item::Fn(function) if function.attrs.iter().any(is_for_tests) => return,
            Item::Use(import) => self.import(Name::new(), &import.tree),
            Item::ExternCrate(it) => self.imports.extend(it.rename.iter().map(|(_, alias)| {
                Import { alias: Some(word(alias)), target: vec![word(&it.ident)] }
            })),
            Item::Type(alias) => {
                if let Type::Path(target) = &*alias.ty {
                    let target = self.name(&target.path);
                    self.imports.push(Import { alias: Some(word(&alias.ident)), target });
                }
            }
            Item::Const(constant) => {
                if let Value::Text(text) = self.value(&constant.expr) {
                    self.constants.push((word(&constant.ident), text));
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let moved = module.attrs.iter().filter(|attribute| attribute.path().is_ident("path"));
        self.inclusions.extend(moved.map(|attribute| line(attribute.span())));
        if module.content.is_some() {
            let alias = Some(word(&module.ident));
            self.imports.push(Import { alias, target: vec!["self".into()] });
        }
        self.depth += 1;
        visit::visit_item_mod(self, module);
        self.depth -= 1;
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if matches!(expression, Expr::Call(_) | Expr::MethodCall(_)) {
            let chain = self.chain(expression);
            return self.chains.push(chain);
        }
        if let list @ Value::List(_) = self.value(expression) {
            self.arrays.push((list, line(expression.span())));
        }
        visit::visit_expr(self, expression);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.names.push((self.name(path), line(path.span())));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if call.path.segments.last().is_some_and(|last| last.ident == "include") {
            self.inclusions.push(line(call.span()));
        }
        self.body(call.tokens.clone());
    }
}
