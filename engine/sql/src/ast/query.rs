//! SELECT.

use data::Span;
use data::sort::Direction;

use super::{Expr, ExprKind, Literal};

#[derive(Clone, Debug)]
pub struct TableName {
    pub database: Option<String>,
    pub table: String,
    pub span: Span,
}

impl PartialEq for TableName {
    fn eq(&self, other: &Self) -> bool {
        self.database == other.database && self.table == other.table
    }
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    /// `None` for `= DEFAULT`.
    pub value: Option<Literal>,
    pub span: Span,
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.value == other.value
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Select(Box<Select>),
    /// Two or more operands, combined from left to right.
    Combined {
        operator: SetOperator,
        distinct: bool,
        operands: Vec<Query>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetOperator {
    Union,
    Except,
    Intersect,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub with: Vec<With>,
    pub distinct: bool,
    pub columns: Vec<Expr>,
    pub from: Option<Source>,
    pub joins: Vec<Join>,
    pub prewhere: Option<Expr>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub subtotals: Option<Subtotals>,
    pub with_totals: bool,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    /// `ORDER BY ALL` is one item, the name `ALL`.
    pub order_by: Vec<OrderItem>,
    pub limit_by: Option<(Limit, Vec<Expr>)>,
    pub limit: Option<Limit>,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum With {
    /// `WITH 1 AS x`
    Expr(Expr),
    /// `WITH t AS (SELECT …)`
    Query(String, Query),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: SourceKind,
    pub alias: Option<String>,
    pub is_final: bool,
    pub sample: Option<Sample>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub size: Ratio,
    pub offset: Option<Ratio>,
}

/// As written, not reduced: 0.5 is 5 / 10. The denominator is not 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub numerator: u32,
    pub denominator: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SourceKind {
    Table(TableName),
    /// Always a call: `numbers(10)`.
    Function(Expr),
    Subquery(Query),
    Explain(Box<Explain>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Join {
    Table { kind: JoinKind, strictness: Strictness, source: Source, condition: Option<JoinCondition> },
    Array { left: bool, arrays: Vec<Expr> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strictness {
    Unspecified,
    All,
    Any,
    Semi,
    Anti,
    Asof,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    On(Expr),
    Using(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupBy {
    All,
    Keys(Vec<Expr>),
    /// GROUPING SETS
    Sets(Vec<Vec<Expr>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subtotals {
    Rollup,
    Cube,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
    /// WITH FILL, and what follows each of [`FILL_WORDS`].
    pub fill: Option<Box<[Option<Expr>; 3]>>,
}

pub(crate) const FILL_WORDS: [&str; 3] = ["FROM", "TO", "STEP"];

impl OrderItem {
    pub fn direction(&self) -> Direction {
        Direction { descending: self.descending, nulls_first: self.nulls_first.unwrap_or(false) }
    }
}

impl From<Expr> for OrderItem {
    fn from(expr: Expr) -> Self {
        OrderItem { expr, descending: false, nulls_first: None, fill: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub count: Option<Expr>,
    pub offset: Option<Expr>,
    pub with_ties: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explain {
    pub kind: ExplainKind,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExplainKind {
    /// `EXPLAIN [PLAN] indexes = 1`
    Plan(Vec<Setting>),
    Estimate,
}

impl Select {
    /// `SELECT * FROM source`
    pub fn all_from(kind: SourceKind) -> Select {
        let columns = vec![ExprKind::Asterisk(Box::default()).into()];
        let from = Some(Source { kind, alias: None, is_final: false, sample: None });
        Select { columns, from, ..Select::default() }
    }
}

impl GroupBy {
    /// The keys that are written, set by set.
    pub fn sets(&self) -> &[Vec<Expr>] {
        match self {
            GroupBy::All => &[],
            GroupBy::Keys(keys) => std::slice::from_ref(keys),
            GroupBy::Sets(sets) => sets,
        }
    }
}

impl From<Select> for Query {
    fn from(select: Select) -> Self {
        Query::Select(Box::new(select))
    }
}

impl Query {
    pub fn all_from(kind: SourceKind) -> Query {
        Select::all_from(kind).into()
    }

    /// Those of its last SELECT, which apply to the whole.
    pub fn settings(&self) -> &[Setting] {
        match self {
            Query::Select(select) => &select.settings,
            Query::Combined { operands, .. } => operands.last().map_or(&[], Query::settings),
        }
    }
}

impl SetOperator {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Union => "UNION",
            Self::Except => "EXCEPT",
            Self::Intersect => "INTERSECT",
        }
    }
}
