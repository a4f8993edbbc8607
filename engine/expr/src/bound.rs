//! A typed expression, ready to evaluate.

use std::fmt;
use std::sync::Arc;

use data::group::Grouper;
use data::sort::Direction;
use data::text::{self, Style};
use data::{Column, DataType, Field, Result, Value};
use sql::names::{self, Kind};

use crate::Context;
use crate::aggregate::Aggregate;
use crate::functions::resolve::Stretch;
use crate::functions::{self, Function, Kernel};

/// Starts the name of a lambda's parameter, so that no column is mistaken for one.
pub(crate) const PARAMETER_MARK: char = '\0';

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

#[derive(Clone)]
pub struct Call {
    /// ClickHouse's canonical name.
    pub name: &'static str,
    pub arguments: Vec<Bound>,
    pub(crate) function: &'static Function,
    pub(crate) kernel: Kernel,
    /// The kernel sees only the values of Nullable arguments.
    pub(crate) propagates_nulls: bool,
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_call(f, self.name, &self.arguments)
    }
}

/// The distinct members, converted to the type of the left side of IN, or to its elements if it is a tuple.
/// Members that do not fit that type are left out.
pub struct Set {
    pub members: Vec<Column>,
    pub from_subquery: bool,
    pub(crate) table: Grouper,
}

impl PartialEq for Set {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.from_subquery == other.from_subquery && self.members == other.members
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Set")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AggregateCall {
    pub function: Aggregate,
    pub arguments: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowCall {
    /// `row_number`, `rank`, `lagInFrame` and the like, or the name of `aggregate`.
    pub name: String,
    pub aggregate: Option<Aggregate>,
    pub arguments: Vec<Bound>,
    pub partition_by: Vec<Bound>,
    pub order_by: Vec<(Bound, Direction)>,
    pub frame: sql::ast::Frame,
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
        self.function.monotonicity.is_some()
    }

    /// As ClickHouse's index analysis judges it, for that argument between two values (`None` is unbounded).
    pub fn monotonicity(&self, result: &DataType, low: Option<&Value>, high: Option<&Value>) -> Option<Monotonicity> {
        let position = self.arguments.iter().position(|argument| !matches!(argument.node, Node::Constant(_)))?;
        let [low, high] = [low, high].map(|end| end.filter(|value| **value != Value::Null));
        let (argument, result) = (self.arguments[position].ty.base(), result.base());
        (self.function.monotonicity?)(&Stretch { call: self, position, argument, result, low, high })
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
        let (name, function) = functions::find(name).ok_or_else(|| names::missing(Kind::Function, name))?;
        function.call(name, arguments, context)
    }

    /// Itself, if it has that type already.
    pub fn cast(self, to: &DataType) -> Result<Bound> {
        if self.ty == *to { Ok(self) } else { functions::conversion::implicit_cast(self, to) }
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

    /// Visits this node and all below it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Bound)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// From the top down, swaps each node for which `replace` gives another of the same type.
    pub fn rewrite(&self, replace: &mut dyn FnMut(&Bound) -> Result<Option<Bound>>) -> Result<Bound> {
        if let Some(replacement) = replace(self)? {
            return Ok(replacement);
        }
        let mut copy = self.clone();
        let children: Vec<&mut Bound> = match &mut copy.node {
            Node::Column(_) | Node::Constant(_) | Node::Set(_) => Vec::new(),
            Node::Call(call) => Arc::make_mut(call).arguments.iter_mut().collect(),
            Node::Lambda { body, .. } => vec![Arc::make_mut(body)],
            Node::Aggregate(call) => Arc::make_mut(call).arguments.iter_mut().collect(),
            Node::Window(call) => {
                let WindowCall { arguments, partition_by, order_by, .. } = Arc::make_mut(call);
                arguments.iter_mut().chain(partition_by).chain(order_by.iter_mut().map(|(key, _)| key)).collect()
            }
        };
        for child in children {
            *child = child.rewrite(replace)?;
        }
        Ok(copy)
    }

    /// The distinct columns that it reads, in order of appearance, without lambda parameters.
    pub fn columns(&self) -> Vec<Field> {
        let mut columns = Vec::new();
        self.collect_columns(&[], &mut columns);
        columns
    }

    fn collect_columns(&self, parameters: &[Field], columns: &mut Vec<Field>) {
        match &self.node {
            Node::Column(name) if parameters.iter().chain(&*columns).any(|field| field.name == *name) => {}
            Node::Column(name) => columns.push(Field::new(name.clone(), self.ty.clone())),
            Node::Lambda { parameters: own, body } => body.collect_columns(&[parameters, own].concat(), columns),
            _ => self.children().into_iter().for_each(|child| child.collect_columns(parameters, columns)),
        }
    }

    fn children(&self) -> Vec<&Bound> {
        match &self.node {
            Node::Column(_) | Node::Constant(_) | Node::Set(_) => Vec::new(),
            Node::Call(call) => call.arguments.iter().collect(),
            Node::Lambda { body, .. } => vec![body],
            Node::Aggregate(call) => call.arguments.iter().collect(),
            Node::Window(call) => call
                .arguments
                .iter()
                .chain(&call.partition_by)
                .chain(call.order_by.iter().map(|(key, _)| key))
                .collect(),
        }
    }

    /// Whether this node or any below it passes the test.
    pub fn contains(&self, test: &dyn Fn(&Bound) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    pub fn is_lambda(&self) -> bool {
        matches!(self.node, Node::Lambda { .. })
    }

    /// Whether it is a lambda's parameter, which is a [`Node::Column`] of no table.
    pub fn is_parameter(&self) -> bool {
        matches!(&self.node, Node::Column(name) if name.starts_with(PARAMETER_MARK))
    }

    /// Whether it holds a call that is never folded, such as `rand`, `materialize` or `arrayJoin`.
    pub fn is_volatile(&self) -> bool {
        self.contains(&|bound| matches!(&bound.node, Node::Call(call) if call.function.volatile))
    }

    /// Whether it holds an aggregate, a window function or `arrayJoin`.
    pub(crate) fn changes_rows(&self) -> bool {
        self.contains(&|bound| {
            matches!(bound.node, Node::Aggregate(_) | Node::Window(_)) || bound.arguments_of("arrayJoin").is_some()
        })
    }

    /// Whether it is the same for every row.
    pub(crate) fn is_closed(&self) -> bool {
        self.columns().is_empty() && !self.is_volatile() && !self.changes_rows()
    }

    /// The operands of its outermost ANDs, or itself.
    pub fn conjuncts(&self) -> Vec<&Bound> {
        match self.arguments_of("and") {
            Some(operands) => operands.iter().flat_map(Bound::conjuncts).collect(),
            None => vec![self],
        }
    }
}

/// As ClickHouse names it: `plus(a, 1)`.
impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.node {
            Node::Column(name) => f.write_str(name.trim_start_matches(PARAMETER_MARK)),
            Node::Constant(column) => f.write_str(&text::display(column, &self.ty, 0, Style::Quoted)),
            Node::Call(call) => write_call(f, call.name, &call.arguments),
            Node::Set(set) => write!(f, "{}-element set", set.members.first().map_or(0, Column::len)),
            Node::Lambda { parameters, body } => {
                f.write_str("lambda(")?;
                write_call(f, "tuple", &parameters.iter().map(Bound::column).collect::<Vec<_>>())?;
                write!(f, ", {body})")
            }
            Node::Aggregate(call) => write_call(f, call.function.name(), &call.arguments),
            Node::Window(call) => write_call(f, &call.name, &call.arguments).and_then(|()| f.write_str(" OVER (…)")),
        }
    }
}

fn write_call(f: &mut fmt::Formatter, name: &str, arguments: &[Bound]) -> fmt::Result {
    let arguments: Vec<String> = arguments.iter().map(Bound::to_string).collect();
    write!(f, "{name}({})", arguments.join(", "))
}
