//! From a rule's symbols to its terms.

use rust_decimal::Decimal;
use schema::Type;

use super::symbols::{self, Symbol};
use super::types::{self, Typed};
use super::{Operand, Operator, Rule, TOLERANCE};

/// It also bounds how deep terms nest.
const MOST_SYMBOLS: usize = 400;

struct Parser<'a> {
    rest: &'a [(Symbol, &'a str)],
    result: &'a Type,
    names_a_field: bool,
}

/// The error continues "the rule …".
pub(super) fn rule(text: &str, result: &Type) -> Result<Rule, String> {
    let symbols = symbols::split(text)?;
    if symbols.len() > MOST_SYMBOLS {
        return Err(format!("has more than {MOST_SYMBOLS} words and signs"));
    }
    let mut parser = Parser { rest: &symbols, result, names_a_field: false };
    let left = parser.sum()?;
    let Some(&Symbol::Comparison(comparison)) = parser.peek() else {
        return Err(parser.expected("one of = != < <= > >="));
    };
    parser.advance();
    let right = parser.sum()?;
    let tolerance = parser.tolerance()?;
    if !parser.rest.is_empty() {
        return Err(parser.expected("its end"));
    } else if !parser.names_a_field {
        return Err("names no field".into());
    }
    let items = types::compare(&left, comparison, &right)?;
    Ok(Rule { left: left.term, comparison, right: right.term, tolerance, items })
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a Symbol> {
        self.rest.first().map(|(symbol, _)| symbol)
    }

    fn advance(&mut self) {
        self.rest = &self.rest[1..];
    }

    fn takes(&mut self, symbol: &Symbol) -> bool {
        let is_next = self.peek() == Some(symbol);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.first() {
            Some((_, words)) => format!("has `{words}` where {what} should be"),
            None => format!("ends where {what} should be"),
        }
    }

    fn tolerance(&mut self) -> Result<Decimal, String> {
        if !self.takes(&Symbol::Word("within".into())) {
            return Ok(TOLERANCE);
        }
        let Some(&Symbol::Constant(Operand::Number(tolerance))) = self.peek() else {
            return Err(self.expected("a number"));
        };
        self.advance();
        Ok(tolerance)
    }

    fn sum(&mut self) -> Result<Typed, String> {
        self.chain([Operator::Plus, Operator::Minus], Self::product)
    }

    fn product(&mut self) -> Result<Typed, String> {
        self.chain([Operator::Times, Operator::Over], Self::factor)
    }

    fn chain(
        &mut self,
        operators: [Operator; 2],
        operand: fn(&mut Self) -> Result<Typed, String>,
    ) -> Result<Typed, String> {
        let mut left = operand(self)?;
        while let Some(operator) =
            operators.into_iter().find(|&sign| self.takes(&Symbol::Operator(sign)))
        {
            left = types::arithmetic(left, operator, operand(self)?)?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Typed, String> {
        match self.rest {
            [(Symbol::Operator(Operator::Minus), _), ..] => {
                self.advance();
                let minus_one = types::constant(Operand::Number(Decimal::NEGATIVE_ONE), "-");
                types::arithmetic(minus_one, Operator::Times, self.factor()?)
            }
            [(Symbol::Constant(constant), words), ..] => {
                self.advance();
                Ok(types::constant(constant.clone(), words))
            }
            [(Symbol::Open, _), ..] => self.brackets(),
            [(Symbol::Word(function), _), (Symbol::Open, _), ..] => {
                self.advance();
                types::call(function, self.brackets()?)
            }
            [(Symbol::Word(word), _), ..] if word == "true" || word == "false" => {
                self.advance();
                Ok(types::constant(Operand::Bool(word == "true"), word))
            }
            [(Symbol::Word(word), _), ..] if word == "null" => {
                self.advance();
                Ok(types::constant(Operand::Null, word))
            }
            _ => self.field(),
        }
    }

    fn brackets(&mut self) -> Result<Typed, String> {
        self.advance();
        let inner = self.sum()?;
        if self.takes(&Symbol::Close) { Ok(inner) } else { Err(self.expected("`)`")) }
    }

    fn field(&mut self) -> Result<Typed, String> {
        let mut names = Vec::new();
        while names.is_empty() || self.takes(&Symbol::Dot) {
            let Some(Symbol::Word(name) | Symbol::Quoted(name)) = self.peek() else {
                return Err(self.expected("a field or a number"));
            };
            names.push(name.as_str());
            self.advance();
        }
        self.names_a_field = true;
        types::field(self.result, &names)
    }
}
