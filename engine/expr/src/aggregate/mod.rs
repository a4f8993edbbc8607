//! Aggregate functions and their combinators.

use data::{AggregateType, Column, DataType, Result};
use sql::ast::Literal;

/// A function resolved for its argument types. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub result: DataType,
}

impl Aggregate {
    /// Whether ClickHouse has an aggregate function of that name, combinators included.
    pub fn is_named(name: &str) -> bool {
        todo!()
    }

    pub fn resolve(name: &str, parameters: &[Literal], arguments: &[DataType]) -> Result<Aggregate> {
        todo!()
    }

    /// The function of an AggregateFunction or SimpleAggregateFunction column.
    pub fn of_type(ty: &AggregateType) -> Result<Aggregate> {
        todo!()
    }

    /// The canonical name, with its combinators.
    pub fn name(&self) -> &str {
        todo!()
    }

    /// What goes inside `AggregateFunction(…)`.
    pub fn state_type(&self) -> AggregateType {
        todo!()
    }

    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        todo!()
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

/// The running states of all the groups. A group that got no rows has the empty state.
pub trait Accumulator {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()>;
    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()>;
    fn states(self: Box<Self>, groups: usize) -> Result<Column>;
    fn finish(self: Box<Self>, groups: usize) -> Result<Column>;
}
