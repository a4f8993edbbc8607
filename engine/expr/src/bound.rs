//! A typed expression, ready to evaluate.

use std::fmt;
use std::sync::Arc;

use data::sort::Direction;
use data::{Block, Buffer, Column, DataType, Field, Result, Value};

use crate::Context;
use crate::aggregate::Aggregate;

/// Cheap to clone. Equality is structural, which is how a predicate finds a key's expression inside itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub ty: DataType,
    pub node: Node,
}

/// The tree keeps the shape that was written: a kernel converts its own arguments, and no cast is inserted.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Found in the block by name.
    Column(Arc<str>),
    /// One row. A string compared with a date, an enum or the like has already become one.
    Constant(Column),
    /// `arrayJoin` is a call too, which the query must take out before evaluation.
    Call(Arc<Call>),
    /// The second argument of `in`, `notIn` and their kin.
    Set(Arc<Set>),
    Lambda {
        parameters: Vec<Field>,
        body: Arc<Bound>,
    },
    /// The query must replace these two by columns before evaluation.
    Aggregate(Arc<AggregateCall>),
    Window(Arc<WindowCall>),
}

#[derive(Debug, PartialEq)]
pub struct Call {
    /// ClickHouse's canonical name.
    pub name: &'static str,
    pub arguments: Vec<Bound>,
}

/// The distinct members, converted to the type of the left side of IN, or to its elements if it is a tuple.
/// Members that do not fit that type are left out.
#[derive(Debug, PartialEq)]
pub struct Set {
    pub members: Vec<Column>,
}

#[derive(Debug, PartialEq)]
pub struct AggregateCall {
    pub function: Aggregate,
    pub arguments: Vec<Bound>,
}

#[derive(Debug, PartialEq)]
pub struct WindowCall {
    /// `row_number`, `rank`, `lagInFrame` and the like, or the name of `aggregate`.
    pub name: String,
    pub aggregate: Option<Aggregate>,
    pub arguments: Vec<Bound>,
    pub partition_by: Vec<Bound>,
    pub order_by: Vec<(Bound, Direction)>,
    pub rows: Option<(Option<i64>, Option<i64>)>,
}

/// ClickHouse's `IFunction::Monotonicity`, for a function that is monotonic on the range asked about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Monotonicity {
    pub increasing: bool,
    /// On every range.
    pub always: bool,
    pub strict: bool,
}

impl Call {
    /// Whether ClickHouse has any monotonicity information for this function of its one non-constant argument.
    pub fn may_be_monotonic(&self) -> bool {
        todo!()
    }

    /// As ClickHouse's index analysis judges it, for that argument between two values (`None` is unbounded).
    pub fn monotonicity(&self, result: &DataType, low: Option<&Value>, high: Option<&Value>) -> Option<Monotonicity> {
        todo!()
    }
}

impl Bound {
    pub fn column(field: &Field) -> Bound {
        Bound { ty: field.ty.clone(), node: Node::Column(field.name.clone()) }
    }

    pub fn constant(ty: DataType, value: Value) -> Bound {
        Bound { node: Node::Constant(Column::from_values(&ty, &[value])), ty }
    }

    /// Types a call of any ordinary function, as [`bind`](crate::bind) would.
    pub fn call(name: &str, arguments: Vec<Bound>, context: &Context) -> Result<Bound> {
        todo!()
    }

    /// Itself, if it has that type already.
    pub fn cast(self, to: &DataType) -> Result<Bound> {
        todo!()
    }

    /// A tuple's element, or a subcolumn such as `null`, `size0` or `keys`.
    pub fn subcolumn(&self, name: &str, context: &Context) -> Option<Bound> {
        todo!()
    }

    pub fn as_constant(&self) -> Option<Value> {
        if let Node::Constant(column) = &self.node { Some(column.value(0)) } else { None }
    }

    /// The arguments, if this is a call of that function.
    pub fn arguments_of(&self, function: &str) -> Option<&[Bound]> {
        match &self.node {
            Node::Call(call) if call.name == function => Some(&call.arguments),
            _ => None,
        }
    }

    /// One value for each row of the block.
    pub fn evaluate(&self, block: &Block) -> Result<Column> {
        todo!()
    }

    /// 1 for the rows that WHERE would keep. A type that cannot filter is an error even with no rows.
    pub fn matches(&self, block: &Block) -> Result<Buffer<u8>> {
        todo!()
    }

    /// Visits this node and all below it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Bound)) {
        todo!()
    }

    /// From the top down, swaps each node for which `replace` gives another of the same type.
    pub fn rewrite(&self, replace: &mut dyn FnMut(&Bound) -> Result<Option<Bound>>) -> Result<Bound> {
        todo!()
    }

    /// The distinct columns that it reads, in order of appearance, without lambda parameters.
    pub fn columns(&self) -> Vec<Field> {
        todo!()
    }

    /// The operands of its outermost ANDs, or itself.
    pub fn conjuncts(&self) -> Vec<&Bound> {
        todo!()
    }
}

/// As ClickHouse names it: `plus(a, 1)`.
impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        todo!()
    }
}
