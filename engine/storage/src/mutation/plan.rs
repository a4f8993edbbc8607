//! Which files a mutation writes anew.

use data::{Field, Result};
use expr::Context;
use sql::ast::{AlterCommand, Element};

use super::command::{dependents, filter_of};
use crate::table::names::is_within;
use crate::table::{ROW_EXISTS, TtlEffect};
use crate::{Format, Schema};

/// What a mutation does to a part that it touches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Every column is written anew: a Compact part, or rows deleted.
    pub whole_part: bool,
    /// Columns read to find out whether the part is touched.
    pub predicate_columns: Vec<String>,
    /// The assigned columns, and the MATERIALIZED ones that depend on them.
    pub columns: Vec<String>,
    pub skip_indexes: Vec<String>,
    pub projections: Vec<String>,
    /// Rows may go, so the granules are cut again and every index is rebuilt.
    pub deletes_rows: bool,
    /// The TTLs are computed again, and what is due expires.
    pub applies_ttl: bool,
}

/// Needs no rows, so it also answers for a production table.
pub fn plan(schema: &Schema, commands: &[AlterCommand], format: Format, _context: &Context) -> Result<Plan> {
    let mut plan = Plan::default();
    let (mut assigned, mut cleared, mut all_ttls) = (Vec::new(), Vec::new(), false);
    for command in commands {
        for field in filter_of(command).iter().flat_map(|filter| schema.columns.read_by(filter)) {
            add(&mut plan.predicate_columns, &field.name);
        }
        match command {
            AlterCommand::Update { assignments, .. } => {
                assigned.extend(assignments.iter().map(|(name, _)| name));
                assignments.iter().for_each(|(name, _)| add(&mut plan.columns, name));
                dependents(schema, assignments).iter().for_each(|field| add(&mut plan.columns, &field.name));
            }
            AlterCommand::Delete { .. } | AlterCommand::ApplyDeletedMask { .. } => plan.deletes_rows = true,
            AlterCommand::Materialize { element: Element::Column, name, .. } => add(&mut plan.columns, name),
            AlterCommand::Materialize { element: Element::Index, name, .. } => add(&mut plan.skip_indexes, name),
            AlterCommand::Materialize { name, .. } => add(&mut plan.projections, name),
            AlterCommand::ModifyColumn { column, .. } => add(&mut plan.columns, &column.name),
            AlterCommand::Clear { element: Element::Column, name, .. } => cleared.push(name),
            AlterCommand::MaterializeTtl { .. } => all_ttls = !schema.settings.flag("materialize_ttl_recalculate_only"),
            _ => {}
        }
    }
    for ttl in schema.ttls.iter().filter(|ttl| all_ttls || assigned.iter().any(|name| ttl.reads(name))) {
        plan.applies_ttl |= !matches!(ttl.effect, TtlEffect::Move(_) | TtlEffect::Recompress);
        plan.deletes_rows |= ttl.removes_rows();
        if let TtlEffect::Reset(field) = &ttl.effect {
            add(&mut plan.columns, &field.name);
        }
    }
    let read = plan.follow_indexes(schema, &cleared);

    // ClickHouse writes a whole new part once every column passes through its hands, if only to be read.
    let read_by_ttl = |name| plan.applies_ttl && schema.ttls.iter().any(|ttl| ttl.reads(name));
    let mut stored = schema.columns.stored.iter();
    let all_columns = stored.all(|field| plan.writes(&field.name) || read.contains(field) || read_by_ttl(&field.name));
    plan.whole_part = format == Format::Compact || plan.deletes_rows || all_columns;
    Ok(plan)
}

fn add(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}

impl Plan {
    pub(super) fn writes(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column)
    }

    /// Adds the indexes and projections over changed columns, and gives the columns that building them reads.
    fn follow_indexes(&mut self, schema: &Schema, cleared: &[&String]) -> Vec<Field> {
        let rebuilds =
            self.writes(ROW_EXISTS) && schema.settings.text("lightweight_mutation_projection_mode") == "rebuild";
        let Plan { columns, skip_indexes, projections, deletes_rows, .. } = self;
        let changes =
            |input: &Field| columns.iter().chain(cleared.iter().copied()).any(|name| is_within(&input.name, name));
        let mut read = Vec::new();
        let mut follow = |names: &mut Vec<String>, name: &String, inputs: Vec<Field>, forced: bool| {
            if forced || *deletes_rows || names.contains(name) || inputs.iter().any(changes) {
                add(names, name);
                read.extend(inputs);
            }
        };
        for index in &schema.skip_indexes {
            follow(skip_indexes, &index.definition.name, index.key.columns(), false);
        }
        for projection in &schema.projections {
            follow(projections, &projection.name, projection.columns.clone(), rebuilds);
        }
        read
    }
}
