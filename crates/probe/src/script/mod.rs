//! The subset of C that scenarios are written in. `docs/scenarios.md` describes it.

mod lexer;
mod parser;

pub use parser::parse;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Declare(Declaration),
    Assign {
        place: Place,
        value: Expression,
    },
    Call(Call),
    If {
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// `REMARK("text")`, or `REMARK_COUNT`, `REMARK_ERROR` or `REMARK_TEXT` with a label and a value.
    Remark {
        label: String,
        value: Option<RemarkValue>,
    },
    /// `SHOW(variable)`.
    Show(Place),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemarkValue {
    Count(Expression),
    Error(Expression),
    Text(Expression),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// `*` for every pointer type.
    pub type_name: String,
    pub name: String,
    /// The number of elements, for an array.
    pub length: Option<Expression>,
    pub values: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub function: String,
    pub arguments: Vec<Expression>,
    /// Whether the call is wrapped in `TEST(…)`.
    pub tested: bool,
    pub result: Option<Place>,
}

/// A variable, an element of an array, or a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: String,
    pub index: Option<Box<Expression>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Number(i64),
    Text(String),
    Read(Place),
    Address(Place),
    SizeOf(String),
    Binary(Box<Expression>, &'static str, Box<Expression>),
    Choose(Box<Expression>, Box<Expression>, Box<Expression>),
}

/// Every call in a script, in whichever branch.
pub fn calls(statements: &[Statement]) -> Vec<&Call> {
    let per_statement = statements.iter().map(|statement| match statement {
        Statement::Call(call) => vec![call],
        Statement::If { then, otherwise, .. } => [calls(then), calls(otherwise)].concat(),
        _ => Vec::new(),
    });
    per_statement.flatten().collect()
}
