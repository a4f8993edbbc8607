//! Aggregate functions and their combinators.
//!
//! A few accumulators do all the work: totals, a chosen row, a list, a set and a value for each key. Every function
//! and combinator is a [`Recipe`] that puts them together: `avg` is a sum and a count, then a division.

mod choice;
mod collections;
mod combinators;
mod hash_tables;
mod hashed;
mod keyed;
mod lists;
mod quantiles;
mod recipe;
mod statistics;
mod table;
mod totals;

use std::fmt;

use choice::Prefer;
use data::{AggregateType, Arrays, Column, DataType, Result, not_modelled};
pub use hash_tables::group_by_order;
use recipe::Recipe;
use sql::ast::Literal;

/// A function resolved for its argument types. Cheap to clone.
#[derive(Clone)]
pub struct Aggregate {
    pub result: DataType,
    name: String,
    /// The call whose states this one keeps: `sum` for `sumMerge`.
    state_type: std::sync::Arc<AggregateType>,
    recipe: Recipe,
}

impl Aggregate {
    /// Whether ClickHouse has an aggregate function of that name, combinators included.
    pub fn is_named(name: &str) -> bool {
        combinators::Name::parse(name).is_some()
    }

    pub fn resolve(name: &str, parameters: &[Literal], arguments: &[DataType]) -> Result<Aggregate> {
        let name = combinators::Name::parse(name).ok_or_else(|| table::missing(name))?;
        let mut aggregate = combinators::resolve(&name, parameters, arguments)?;
        let prefer = match aggregate.name.trim_end_matches("State") {
            "argMin" => Some(Prefer::Least),
            "argMax" => Some(Prefer::Greatest),
            _ => None,
        };
        if let Some(prefer) = prefer.filter(|_| !arguments.iter().any(DataType::is_nullable)) {
            aggregate.recipe = choice::searching_blocks_backwards(aggregate.recipe, prefer);
        }
        Ok(aggregate)
    }

    /// The function of an AggregateFunction or SimpleAggregateFunction column.
    pub fn of_type(ty: &AggregateType) -> Result<Aggregate> {
        let literal = |text: &String| match sql::parse_expr(text, &Default::default()).map(|expr| expr.kind) {
            Ok(sql::ast::ExprKind::Literal(literal)) => Ok(literal),
            _ => Err(not_modelled!("the parameter {text}")),
        };
        let parameters = ty.parameters.iter().map(literal).collect::<Result<Vec<_>>>()?;
        Self::resolve(&ty.function, &parameters, &ty.arguments)
    }

    /// The canonical name, with its combinators.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What goes inside `AggregateFunction(…)`.
    pub fn state_type(&self) -> AggregateType {
        AggregateType::clone(&self.state_type)
    }

    /// What goes inside `SimpleAggregateFunction(…)`, for the functions whose result can be fed back to them.
    pub fn simple_type(&self) -> Result<AggregateType> {
        combinators::check_simple(&self.name)?;
        Ok(AggregateType { state: self.result.clone(), arguments: vec![self.result.clone()], ..self.state_type() })
    }

    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        self.recipe.accumulator()
    }

    /// The result for each group of one block.
    pub fn apply(&self, groups: Groups, arguments: &[Column]) -> Result<Column> {
        self.recipe.apply(groups, arguments)
    }

    /// The result of each state on its own.
    pub fn finalize(&self, states: &Column) -> Result<Column> {
        let ids = Vec::from_iter(0..states.len() as u32);
        self.recipe.clone().merging().apply(Groups::Many { ids: &ids, count: ids.len() }, std::slice::from_ref(states))
    }
}

impl PartialEq for Aggregate {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.state_type == other.state_type
    }
}

impl fmt::Debug for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Which group each row of a block belongs to.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    /// This many rows, all of group 0.
    One { rows: usize },
    /// `count` is the number of groups so far.
    Many { ids: &'a [u32], count: usize },
}

impl<'a> Groups<'a> {
    fn rows(self) -> usize {
        match self {
            Groups::One { rows } => rows,
            Groups::Many { ids, .. } => ids.len(),
        }
    }

    fn count(self) -> usize {
        match self {
            Groups::One { .. } => 1,
            Groups::Many { count, .. } => count,
        }
    }

    fn ids(self) -> std::borrow::Cow<'a, [u32]> {
        match self {
            Groups::One { rows } => vec![0; rows].into(),
            Groups::Many { ids, .. } => ids.into(),
        }
    }

    fn slice(self, rows: std::ops::Range<usize>) -> Self {
        match self {
            Groups::One { .. } => Groups::One { rows: rows.len() },
            Groups::Many { ids, count } => Groups::Many { ids: &ids[rows], count },
        }
    }

    /// Calls `visit` with the groups of these rows only.
    fn with_rows<T>(self, rows: &[u32], visit: impl FnOnce(Groups) -> T) -> T {
        match self {
            Groups::One { .. } => visit(Groups::One { rows: rows.len() }),
            Groups::Many { ids, count } => {
                visit(Groups::Many { ids: &Vec::from_iter(rows.iter().map(|&row| ids[row as usize])), count })
            }
        }
    }

    /// Calls `visit` with the items of the arrays, each in the group of its row.
    fn with_items<T>(self, arrays: &Arrays, visit: impl FnOnce(Groups, &Column) -> T) -> T {
        let arrays = arrays.trimmed();
        self.with_rows(&arrays.item_rows(), |groups| visit(groups, &arrays.items))
    }
}

/// The running states of all the groups. A group that got no rows has the empty state.
pub trait Accumulator {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()>;
    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()>;
    /// About how much memory it takes, or will in giving its states.
    fn bytes_held(&self) -> u64;
    fn states(self: Box<Self>, groups: usize) -> Result<Column>;

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        self.states(groups)
    }
}
