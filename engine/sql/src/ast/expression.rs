//! Expressions and type names.

use data::Span;

use super::{OrderItem, Query};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub alias: Option<String>,
    pub span: Span,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.alias == other.alias
    }
}

/// As in ClickHouse, all syntax is a call: `a + 1` is `plus(a, 1)`, `(a, b)` is `tuple(a, b)`, `x::T` is
/// `CAST(x, 'T')`, CASE is `multiIf` or `caseWithExpression`, BETWEEN is two comparisons, and a chain of AND or
/// OR is one call.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// `a`, or `db.t.a`
    Name(Vec<String>),
    Call(Box<Call>),
    Lambda {
        parameters: Vec<String>,
        body: Box<Expr>,
    },
    Subquery(Box<Query>),
    Asterisk(Box<Asterisk>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    UInt(u64),
    /// Always negative.
    Int(i64),
    Float(f64),
    String(Vec<u8>),
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// As typed, in any case.
    pub name: String,
    /// The first brackets of `quantile(0.5)(x)`.
    pub parameters: Vec<Expr>,
    /// None for `count(*)`.
    pub arguments: Vec<Expr>,
    /// Written as `count(*)`, which matters only when it is printed.
    pub starred: bool,
    pub distinct: bool,
    pub over: Option<Window>,
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.parameters, &self.arguments, self.distinct, &self.over)
            == (&other.name, &other.parameters, &other.arguments, other.distinct, &other.over)
    }
}

/// The parser has already replaced a named window by its definition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Frame,
}

/// The ends are offsets from the current row, with `None` for UNBOUNDED.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// ROWS, as against RANGE, whose offsets are differences of the sorting key.
    pub counts_rows: bool,
    pub first: Option<i64>,
    pub last: Option<i64>,
}

impl Default for Frame {
    fn default() -> Self {
        Frame { counts_rows: false, first: None, last: Some(0) }
    }
}

/// `t.* EXCEPT (a) REPLACE (b + 1 AS b) APPLY sum`, or `COLUMNS('pattern')` in place of the asterisk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asterisk {
    pub qualifier: Vec<String>,
    pub pattern: Option<String>,
    pub except: Vec<String>,
    pub replace: Vec<Expr>,
    /// The names of functions.
    pub apply: Vec<String>,
}

/// A type, and anything else written like one: `Decimal(9, 2)`, `ZSTD(1)`, `bloom_filter(0.01)`.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    pub name: String,
    pub arguments: Vec<TypeArgument>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeArgument {
    /// Also the function of `AggregateFunction(quantile(0.5), …)`.
    Type(TypeName),
    /// An element of a named Tuple or of Nested.
    Named(String, TypeName),
    Literal(Literal),
    /// `'paid' = 2`
    EnumValue(String, i64),
}

impl Expr {
    pub fn name(name: &str) -> Expr {
        ExprKind::Name(vec![name.into()]).into()
    }

    pub fn call(name: &str, arguments: Vec<Expr>) -> Expr {
        ExprKind::Call(Box::new(Call { name: name.into(), arguments, ..Call::default() })).into()
    }

    /// The arguments, if this is a call of that function.
    pub fn arguments_of(&self, function: &str) -> Option<&[Expr]> {
        match &self.kind {
            ExprKind::Call(call) if call.name == function => Some(&call.arguments),
            _ => None,
        }
    }

    /// A literal, or an array or tuple of them, which to ClickHouse is one literal.
    pub fn is_literal(&self) -> bool {
        match self.arguments_of("array").or(self.arguments_of("tuple")) {
            Some(items) => items.iter().all(|item| item.alias.is_none() && item.is_literal()),
            None => matches!(self.kind, ExprKind::Literal(_)),
        }
    }

    /// Visits this expression and all below it, parents first, but not the insides of subqueries.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Call(call) => {
                let window = call
                    .over
                    .iter()
                    .flat_map(|window| window.partition_by.iter().chain(window.order_by.iter().map(|item| &item.expr)));
                call.parameters.iter().chain(&call.arguments).chain(window).for_each(|child| child.walk(visit));
            }
            ExprKind::Lambda { body, .. } => body.walk(visit),
            _ => {}
        }
    }
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Expr { kind, alias: None, span: Span::default() }
    }
}

impl From<Literal> for Expr {
    fn from(literal: Literal) -> Self {
        ExprKind::Literal(literal).into()
    }
}
