//! What a query comes to: a source of blocks, and the steps that they go through.
//!
//! Steps find columns by name. A table's columns keep their names; every other column gets a name of its own, so a
//! step never has to drop or hide a column.

use std::rc::Rc;
use std::sync::Arc;

use data::sort::Direction;
use data::{Block, Field, Result, Value};
use expr::{AggregateCall, Bound, Context, Node, WindowCall};
use sql::ast::{JoinKind, SetOperator, Strictness, Subtotals};
use storage::read::{FinalReport, Read, ReadPlan};
use storage::{Part, Schema};

use crate::{TableId, TableRead};

pub struct Plan {
    pub source: Source,
    pub steps: Vec<Step>,
}

/// A plan up to one of its steps.
#[derive(Clone, Copy)]
pub struct Flow<'a> {
    pub source: &'a Source,
    pub steps: &'a [Step],
}

pub enum Source {
    Table(Box<Scan>),
    Blocks(Vec<Block>),
    Numbers(Numbers),
    Join(Box<Join>),
    /// Every operand gives `fields`.
    Combined {
        operator: SetOperator,
        operands: Vec<Plan>,
        fields: Vec<Field>,
    },
}

pub enum Step {
    /// Adds columns, each of which may use those before it.
    Compute(Vec<(Field, Bound)>),
    Filter(Bound),
    /// Each pair is an array, and the column that its items become.
    ArrayJoin {
        arrays: Vec<(Field, Field)>,
        left: bool,
    },
    Aggregate(Aggregation),
    /// The call's arguments and keys are all columns.
    Window(Field, Box<WindowCall>),
    Sort(Sort),
    Fill(Box<Fill>),
    Distinct(Vec<Field>),
    LimitBy(Slice, Vec<Field>),
    /// With the keys of WITH TIES.
    Limit(Slice, Vec<Field>),
}

pub struct Sort {
    pub keys: Vec<(Field, Direction)>,
    pub limit: Option<u64>,
    /// The input is a table whose parts are each in the order of the first key.
    pub parts_are_sorted: bool,
}

/// WITH FILL on the last sorting key.
pub struct Fill {
    /// The keys before it. Each run of rows that agree on them is filled apart.
    pub prefix: Vec<Field>,
    pub key: Field,
    pub descending: bool,
    pub from: Option<Value>,
    pub to: Option<Value>,
    /// The value a step after that of `key`.
    pub next: Bound,
}

#[derive(Clone, Copy)]
pub struct Slice {
    pub offset: u64,
    pub count: u64,
}

impl Slice {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.count)
    }
}

/// How much of a source the steps after it may ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    All,
    First(u64),
    /// A LIMIT ends the reading, after a number of rows that is not known beforehand.
    UntilSatisfied,
    /// The query sorts by the table's key and has a LIMIT, so ClickHouse would read in order and stop early.
    FirstInKeyOrder,
}

pub struct Scan {
    pub id: TableId,
    pub schema: Arc<Schema>,
    pub parts: Vec<Arc<Part>>,
    pub is_final: bool,
    pub prewhere: Option<Bound>,
    /// The range of the sampling key that SAMPLE chose.
    pub sample: Option<Bound>,
    /// All that is known of the rows wanted. It only prunes.
    pub known: Option<Bound>,
    pub demand: Demand,
    pub context: Rc<Context>,
}

pub struct Numbers {
    pub field: Field,
    pub start: u64,
    pub stride: u64,
    /// `None` for no end.
    pub count: Option<u64>,
    /// A filter has narrowed the range. ClickHouse may also skip gaps inside it.
    pub is_narrowed: bool,
    pub demand: Demand,
    pub context: Rc<Context>,
}

pub struct Join {
    pub left: Plan,
    pub right: Plan,
    /// Inner, Left, Right or Full: a cross join is an inner join with no keys.
    pub kind: JoinKind,
    pub strictness: Strictness,
    /// The left and right sides of each equality, of one type.
    pub keys: Vec<JoinKey>,
    /// The rest of ON.
    pub residual: Vec<Bound>,
    pub closest: Option<Closest>,
    pub right_fields: Vec<Field>,
    pub demand: Demand,
    pub context: Rc<Context>,
}

pub struct JoinKey {
    pub left: Bound,
    pub right: Bound,
    /// From USING rather than ON.
    pub is_using: bool,
}

/// ASOF: of the right rows with equal keys, the one nearest to the left row by this key.
pub struct Closest {
    pub key: JoinKey,
    /// The right row's value is the smaller.
    pub is_earlier: bool,
    pub is_strict: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

pub struct Aggregation {
    pub keys: Vec<Field>,
    /// The arguments are all columns.
    pub calls: Vec<(Field, AggregateCall)>,
    /// With the column that has a bit for each key that a row sums over. The last key is the lowest bit.
    pub subtotals: Option<(Subtotals, Field)>,
    /// One of the GROUPING SETS is empty, and so would make a row of no rows.
    pub has_empty_set: bool,
    pub with_totals: bool,
    /// HAVING under WITH TOTALS, which leaves the groups that it drops out of the totals too.
    pub having: Option<Bound>,
    /// With no keys, no rows still make one group unless this is set.
    pub empty_for_no_rows: bool,
}

impl From<Source> for Plan {
    fn from(source: Source) -> Self {
        Plan { source, steps: Vec::new() }
    }
}

impl Plan {
    pub fn flow(&self) -> Flow<'_> {
        Flow { source: &self.source, steps: &self.steps }
    }

    pub fn compute(&mut self, field: Field, value: Bound) {
        match self.steps.last_mut() {
            Some(Step::Compute(columns)) => columns.push((field, value)),
            _ => self.steps.push(Step::Compute(vec![(field, value)])),
        }
    }

    /// The most steps that a block passes through, each of which takes some stack.
    pub fn height(&self) -> usize {
        self.steps.len()
            + 1
            + match &self.source {
                Source::Join(join) => join.left.height().max(join.right.height()),
                Source::Combined { operands, .. } => operands.iter().map(Plan::height).max().unwrap_or(0),
                _ => 0,
            }
    }

    /// The column's value, if it is computed and the same in every row.
    pub fn constant(&self, field: &Field) -> Option<&Bound> {
        let unfilled = self.steps.iter().rev().take_while(|step| !matches!(step, Step::Fill(_)));
        let mut computed = unfilled.flat_map(|step| if let Step::Compute(columns) = step { &columns[..] } else { &[] });
        computed.find(|(own, value)| own == field && matches!(value.node, Node::Constant(_))).map(|(_, value)| value)
    }

    pub fn has_totals(&self) -> bool {
        let last_aggregation = self.steps.iter().rev().find_map(|step| match step {
            Step::Aggregate(aggregation) => Some(aggregation),
            _ => None,
        });
        last_aggregation.is_some_and(|aggregation| aggregation.with_totals)
    }
}

impl Flow<'_> {
    /// The expression in terms of the source's columns, if only Compute steps have a hand in it.
    pub fn definition(self, expression: &Bound) -> Result<Option<Bound>> {
        let mut definition = Some(expression.clone());
        for step in self.steps.iter().rev() {
            definition = match (step, definition) {
                (Step::Compute(columns), Some(expression)) => substitute(&expression, columns)?,
                (Step::Filter(_), same) => same,
                _ => None,
            };
        }
        Ok(definition)
    }
}

impl Scan {
    pub fn record(&self, plan: ReadPlan, final_report: Option<FinalReport>) -> TableRead {
        TableRead {
            table: self.id.clone(),
            host: self.context.host.clone(),
            plan,
            final_report: final_report.map(Arc::new),
            filter: self.known.clone(),
            prewhere: self.prewhere.clone(),
            is_final: self.is_final,
            context: (*self.context).clone(),
        }
    }

    pub fn read(&self) -> Read<'_> {
        Read {
            schema: &self.schema,
            parts: &self.parts,
            filter: self.known.as_ref(),
            prewhere: self.prewhere.as_ref(),
            is_final: self.is_final,
            context: &self.context,
        }
    }
}

impl Join {
    /// The side that has all the columns of an expression, if it has any.
    pub fn side_of(&self, expression: &Bound) -> Option<Side> {
        let side = |field: &Field| if has(&self.right_fields, field) { Side::Right } else { Side::Left };
        let columns = expression.columns();
        let first = side(columns.first()?);
        columns.iter().all(|field| side(field) == first).then_some(first)
    }

    /// Whether rows of that side come out when they have no partner.
    pub fn preserves(&self, side: Side) -> bool {
        matches!((self.kind, side), (JoinKind::Full, _) | (JoinKind::Left, Side::Left) | (JoinKind::Right, Side::Right))
    }

    /// The key that a condition makes, if it equates the two sides.
    pub fn key_from(&self, condition: &Bound) -> Result<Option<JoinKey>> {
        if let Some([first, second]) = condition.arguments_of("isNotDistinctFrom") {
            // Inside a tuple, a NULL matches a NULL.
            let [first, second] = [first, second].map(|side| Bound::call("tuple", vec![side.clone()], &self.context));
            return self.key_between(&first?, &second?);
        }
        condition.arguments_of("equals").map_or(Ok(None), |sides| self.key_between(&sides[0], &sides[1]))
    }

    pub fn key_between(&self, first: &Bound, second: &Bound) -> Result<Option<JoinKey>> {
        let (left, right) = match (self.side_of(first), self.side_of(second)) {
            (Some(Side::Left), Some(Side::Right)) => (first, second),
            (Some(Side::Right), Some(Side::Left)) => (second, first),
            _ => return Ok(None),
        };
        let ty = data::supertype::least_supertype(&[left.ty.clone(), right.ty.clone()])?;
        Ok(Some(JoinKey { left: left.clone().cast(&ty)?, right: right.clone().cast(&ty)?, is_using: false }))
    }
}

pub fn has(fields: &[Field], field: &Field) -> bool {
    fields.iter().any(|other| other.name == field.name)
}

/// The field of an expression that is just a column.
pub fn as_field(expression: &Bound) -> Option<Field> {
    match &expression.node {
        Node::Column(name) => Some(Field { name: name.clone(), ty: expression.ty.clone() }),
        _ => None,
    }
}

pub fn all_of(mut conditions: Vec<Bound>, context: &Context) -> Result<Option<Bound>> {
    if conditions.len() < 2 { Ok(conditions.pop()) } else { Bound::call("and", conditions, context).map(Some) }
}

/// The expression with computed columns written out, unless that would change its meaning or make it huge.
pub fn substitute(expression: &Bound, columns: &[(Field, Bound)]) -> Result<Option<Bound>> {
    const MAX_NODES: usize = 500;
    let mut expression = expression.clone();
    let mut used = expression.columns();
    for (field, value) in columns.iter().rev() {
        if !has(&used, field) {
            continue;
        }
        expression = replace(&expression, &Bound::column(field), value)?;
        let mut nodes = 0;
        expression.walk(&mut |_| nodes += 1);
        if (nodes > MAX_NODES && as_field(value).is_none()) || value.contains(&is_unrepeatable) {
            return Ok(None);
        }

        used = expression.columns();
    }
    Ok(Some(expression))
}

pub fn replace(expression: &Bound, old: &Bound, new: &Bound) -> Result<Bound> {
    expression.rewrite(&mut |node| Ok((node == old).then(|| new.clone())))
}

/// Whether each evaluation of this call may give another value for the same row.
pub fn is_unrepeatable(node: &Bound) -> bool {
    const PREFIXES: [&str; 4] = ["rand", "generate", "rowNumberIn", "sleep"];
    matches!(&node.node, Node::Call(call) if PREFIXES.iter().any(|prefix| call.name.starts_with(prefix)))
}

pub fn is_array_join(node: &Bound) -> bool {
    node.arguments_of("arrayJoin").is_some()
}
