//! Turns tokens into statements.

use anyhow::{Result, bail};

use super::lexer::{Token, tokens};
use super::{Call, Declaration, Expression, Place, RemarkValue, Statement};

/// C's binary operators, loosest first.
const PRECEDENCE: [&[&str]; 8] =
    [&["||"], &["&&"], &["|"], &["==", "!="], &["<", ">"], &["<<"], &["+", "-"], &["*"]];

pub fn parse(source: &str) -> Result<Vec<Statement>> {
    let tokens = tokens(source)?;
    let mut parser = Parser { rest: &tokens };
    let mut statements = Vec::new();
    while !parser.rest.is_empty() {
        statements.push(parser.statement()?);
    }
    Ok(statements)
}

struct Parser<'a> {
    rest: &'a [Token],
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<Statement> {
        use Token::{Name, Symbol};
        let statement = match self.rest {
            [Name(word), ..] if word == "if" => return self.branch(),
            [Name(_), Name(_) | Symbol("*"), ..] => Statement::Declare(self.declaration()?),
            [Name(word), ..] if word.starts_with("REMARK") => self.remark()?,
            [Name(word), ..] if word == "SHOW" => Statement::Show(self.wrapped(Self::place)?),
            [Name(word), ..] if word == "TEST" => match self.wrapped(Self::action)? {
                Statement::Call(call) => Statement::Call(Call { tested: true, ..call }),
                _ => bail!("TEST needs a call"),
            },
            _ => self.action()?,
        };
        self.expect(";")?;
        Ok(statement)
    }

    fn branch(&mut self) -> Result<Statement> {
        let condition = self.wrapped(Self::expression)?;
        let then = self.block()?;
        let otherwise = if self.take_word("else") { self.block()? } else { Vec::new() };
        Ok(Statement::If { condition, then, otherwise })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        if !self.take("{") {
            return Ok(vec![self.statement()?]);
        }
        let mut statements = Vec::new();
        while !self.take("}") {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn declaration(&mut self) -> Result<Declaration> {
        let type_name = self.type_name()?;
        let name = self.name()?;
        let is_array = self.take("[");
        let stated = if is_array { self.list("]")?.pop() } else { None };
        let values = match (self.take("="), is_array) {
            (false, _) => Vec::new(),
            (true, false) => vec![self.expression()?],
            (true, true) => self.expect("{").and_then(|()| self.list("}"))?,
        };
        let length = is_array.then(|| stated.unwrap_or(Expression::Number(values.len() as i64)));
        Ok(Declaration { type_name, name, length, values })
    }

    fn type_name(&mut self) -> Result<String> {
        self.take_word("const");
        let mut name = self.name()?;
        while self.take("*") {
            name = "*".to_owned();
        }
        Ok(name)
    }

    fn remark(&mut self) -> Result<Statement> {
        let kind = self.name()?;
        self.expect("(")?;
        let (label, value) = match (kind.as_str(), self.list(")")?.as_slice()) {
            ("REMARK", [Expression::Text(label)]) => (label.clone(), None),
            ("REMARK_COUNT", [Expression::Text(label), value]) => {
                (label.clone(), Some(RemarkValue::Count(value.clone())))
            }
            ("REMARK_ERROR", [Expression::Text(label), value]) => {
                (label.clone(), Some(RemarkValue::Error(value.clone())))
            }
            ("REMARK_TEXT", [Expression::Text(label), value]) => {
                (label.clone(), Some(RemarkValue::Text(value.clone())))
            }
            _ => bail!("wrong arguments for {kind}"),
        };
        Ok(Statement::Remark { label, value })
    }

    /// A call, an assignment, or both at once.
    fn action(&mut self) -> Result<Statement> {
        let mut result = None;
        if !self.at_call() {
            let place = self.place()?;
            self.expect("=")?;
            if !self.at_call() {
                return Ok(Statement::Assign { place, value: self.expression()? });
            }
            result = Some(place);
        }
        let function = self.name()?;
        self.expect("(")?;
        Ok(Statement::Call(Call { function, arguments: self.list(")")?, tested: false, result }))
    }

    fn at_call(&self) -> bool {
        matches!(self.rest, [Token::Name(name), Token::Symbol("("), ..] if name != "sizeof")
    }

    fn expression(&mut self) -> Result<Expression> {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        Ok(Expression::Choose(condition.into(), then.into(), self.expression()?.into()))
    }

    fn binary(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            left = Expression::Binary(left.into(), operator, self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        use Token::{Name, Number, Symbol, Text};
        let zero = || Box::new(Expression::Number(0));
        match self.rest {
            [Number(number), ..] => Ok(self.accept(Expression::Number(*number))),
            [Text(text), ..] => Ok(self.accept(Expression::Text(text.clone()))),
            [Name(word), ..] if word == "sizeof" => {
                self.wrapped(Self::type_name).map(Expression::SizeOf)
            }
            // Every value is a machine word here, so a cast changes nothing.
            [Symbol("("), Name(_), Symbol(")"), Name(_) | Number(_), ..] => self.skip(3).operand(),
            [Symbol("("), Name(_), Symbol("*"), Symbol(")"), ..] => self.skip(4).operand(),
            [Symbol("("), ..] => {
                let inner = self.skip(1).expression()?;
                self.expect(")").map(|()| inner)
            }
            [Symbol("&"), ..] => self.skip(1).place().map(Expression::Address),
            [Symbol("-"), ..] => {
                Ok(Expression::Binary(zero(), "-", self.skip(1).operand()?.into()))
            }
            [Symbol("!"), ..] => {
                Ok(Expression::Binary(zero(), "==", self.skip(1).operand()?.into()))
            }
            _ => self.place().map(Expression::Read),
        }
    }

    fn place(&mut self) -> Result<Place> {
        let name = self.name()?;
        let index = if self.take("[") { self.list("]")?.pop().map(Box::new) } else { None };
        Ok(Place { name, index })
    }

    /// Expressions separated by commas, up to and including `close`.
    fn list(&mut self, close: &str) -> Result<Vec<Expression>> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    /// `keyword(inner)`.
    fn wrapped<T>(&mut self, inner: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.name()?;
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")").map(|()| value)
    }

    fn name(&mut self) -> Result<String> {
        match self.rest {
            [Token::Name(name), ..] => Ok(self.accept(name.clone())),
            _ => bail!("expected a name, found {:?}", self.rest.first()),
        }
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if !self.take(symbol) {
            bail!("expected `{symbol}`, found {:?}", self.rest.first());
        }
        Ok(())
    }

    fn take(&mut self, symbol: &str) -> bool {
        matches!(self.rest, [Token::Symbol(next), ..] if *next == symbol) && self.accept(true)
    }

    fn take_word(&mut self, word: &str) -> bool {
        matches!(self.rest, [Token::Name(next), ..] if next == word) && self.accept(true)
    }

    /// Moves past the token that `value` was made from.
    fn accept<T>(&mut self, value: T) -> T {
        self.skip(1);
        value
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        self.rest = &self.rest[count..];
        self
    }
}
