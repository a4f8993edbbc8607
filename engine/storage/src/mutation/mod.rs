//! Mutations: one planner says which files change, and serves execution, dry runs and estimates.

use data::{Buffer, Result};
use expr::{Context, Subqueries};
use sql::ast::AlterCommand;

use crate::merge::Fates;
use crate::{FileIds, Format, Origin, Part, PartName, Schema};

/// What a mutation does to a part that it touches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Every file is written anew: a Compact part, or rows deleted.
    pub whole_part: bool,
    /// Columns read to find out whether the part is touched.
    pub predicate_columns: Vec<String>,
    /// The assigned columns, and the MATERIALIZED ones that depend on them.
    pub columns: Vec<String>,
    pub skip_indexes: Vec<String>,
    pub projections: Vec<String>,
}

/// What it did to one part. Compare the two parts' file ids for what was rewritten and what was linked.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// `None` if the part was only linked under its new name.
    pub plan: Option<Plan>,
    /// False if IN PARTITION spared the part even the predicate.
    pub in_scope: bool,
    /// The rows that a predicate hit.
    pub matched: Buffer<Origin>,
    pub fates: Fates,
}

/// The checks made when the mutation is submitted. A lightweight DELETE is an UPDATE of `_row_exists`.
pub fn validate(
    schema: &Schema,
    commands: &[AlterCommand],
    subqueries: &dyn Subqueries,
    context: &Context,
) -> Result<()> {
    todo!()
}

/// Needs no rows, so it also answers for a production table.
pub fn plan(schema: &Schema, commands: &[AlterCommand], format: Format, context: &Context) -> Result<Plan> {
    todo!()
}

/// Applies the commands of one or more mutations, in order. The result may have no rows.
pub fn apply(
    schema: &Schema,
    part: &Part,
    commands: &[AlterCommand],
    name: PartName,
    subqueries: &dyn Subqueries,
    file_ids: &mut FileIds,
    context: &Context,
) -> Result<(Part, Effect)> {
    todo!()
}
