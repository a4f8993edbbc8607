//! Which files a mutation writes anew.

use data::Field;
use sql::ast::{AlterCommand, Element};

use super::command::{dependents, filter_of, recomputed};
use crate::table::names::mentions;
use crate::table::{ROW_EXISTS, Ttl, TtlEffect};
use crate::{Format, Schema};

/// What a mutation does to a part that it touches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Every column is written anew: a Compact part, or rows deleted.
    pub whole_part: bool,
    /// Columns read to find out whether the part is touched.
    pub predicate_columns: Vec<String>,
    /// The assigned columns, and all the MATERIALIZED ones if any of those depends on them.
    pub columns: Vec<String>,
    pub skip_indexes: Vec<String>,
    pub projections: Vec<String>,
    /// Rows may go, so the granules are cut again and every index is rebuilt.
    pub deletes_rows: bool,
    /// The times at which its rows fall due are computed again.
    pub recomputes_ttl: bool,
    /// What is due expires.
    pub applies_ttl: bool,
    /// Under `ttl_only_drop_parts`, MATERIALIZE TTL expires nothing unless the whole part is due.
    pub drops_if_expired: bool,
    /// ClickHouse would apply TTLs without having read the columns that they need.
    pub(super) lacks_ttl_inputs: bool,
    /// The columns read to rebuild indexes, projections and TTLs.
    pub reads: Vec<Field>,
}

/// Needs no rows, so it also answers for a production table.
pub fn plan(schema: &Schema, commands: &[AlterCommand], format: Format) -> Plan {
    let mut plan = Plan::default();
    // Indexes follow these. They do not follow MATERIALIZE COLUMN or CLEAR COLUMN, which leave them stale.
    let (mut changed, mut retyped): (Vec<&str>, Vec<&str>) = Default::default();
    let mut all_ttls = false;
    for command in commands {
        for field in filter_of(command).iter().flat_map(|filter| schema.columns.read_by(filter)) {
            add(&mut plan.predicate_columns, &field.name);
        }
        match command {
            AlterCommand::Update { assignments, .. } => {
                let assigned = assignments.iter().map(|(name, _)| name.as_str());
                changed
                    .extend(assigned.clone().chain(dependents(schema, assignments).iter().map(|field| &*field.name)));
                let recomputed = recomputed(schema, assignments).into_iter().map(|field| &*field.name);
                assigned.chain(recomputed).for_each(|name| add(&mut plan.columns, name));
            }
            AlterCommand::Delete { .. } | AlterCommand::ApplyDeletedMask { .. } => plan.deletes_rows = true,
            AlterCommand::Materialize { element: Element::Column, name, .. } => add(&mut plan.columns, name),
            AlterCommand::Materialize { element: Element::Index, name, .. } => add(&mut plan.skip_indexes, name),
            AlterCommand::Materialize { name, .. } => add(&mut plan.projections, name),
            AlterCommand::ModifyColumn { column, .. } => {
                add(&mut plan.columns, &column.name);
                retyped.push(&*column.name);
            }
            AlterCommand::MaterializeTtl { .. } => all_ttls = true,
            _ => {}
        }
    }
    // An update may move the bounds of a Compact part's granules, so ClickHouse rebuilds all its indexes.
    let all_skip_indexes = format == Format::Compact && !changed.is_empty();
    let reset = plan.follow_ttls(schema, &changed, all_ttls, format);
    plan.follow_indexes(schema, &[changed, retyped, reset].concat(), all_skip_indexes);

    // ClickHouse writes a whole new part once every column passes through its hands, if only to be read.
    let all_columns = schema.columns.stored.iter().all(|field| plan.writes(&field.name) || plan.reads.contains(field));
    plan.whole_part = format == Format::Compact || plan.deletes_rows || all_columns;
    plan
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

    pub(super) fn changes_rows(&self) -> bool {
        self.deletes_rows || !self.columns.is_empty()
    }

    /// Gives the columns that may be reset.
    fn follow_ttls<'a>(&mut self, schema: &'a Schema, changed: &[&str], all: bool, format: Format) -> Vec<&'a str> {
        let mut reset = Vec::new();
        let recalculates = all && schema.settings.flag("materialize_ttl_recalculate_only");
        self.drops_if_expired = all
            && !recalculates
            && schema.settings.flag("ttl_only_drop_parts")
            && schema.ttls.iter().all(Ttl::deletes_any_row);
        let only_times = recalculates || self.drops_if_expired;
        let moved: Vec<_> =
            schema.ttls.iter().filter(|ttl| all || changed.iter().any(|name| mentions(&ttl.time, name))).collect();
        self.recomputes_ttl = !moved.is_empty();
        self.applies_ttl = !only_times && moved.iter().any(|ttl| ttl.expires());
        // One TTL that is applied brings all the others with it.
        for ttl in schema.ttls.iter().filter(|_| self.applies_ttl) {
            if let TtlEffect::Reset(field) = &ttl.effect {
                add(&mut self.columns, &field.name);
                reset.push(&*field.name);
            }
        }
        if self.applies_ttl
            && !all
            && !self.deletes_rows
            && format == Format::Wide
            && !moved.iter().any(|ttl| ttl.removes_rows())
        {
            let reads_others = |name: &&str| {
                schema.columns.default_of(name).is_some_and(|(_, default)| !schema.columns.read_by(default).is_empty())
            };
            self.lacks_ttl_inputs = moved.len() < schema.ttls.len() || reset.iter().any(reads_others);
        }
        self.deletes_rows |= self.applies_ttl && schema.ttls.iter().any(Ttl::removes_rows);
        let is_read = |field: &&Field| self.recomputes_ttl && schema.ttls.iter().any(|ttl| ttl.reads(&field.name));
        self.reads = schema.columns.stored.iter().filter(is_read).cloned().collect();
        if all && self.applies_ttl && !self.deletes_rows && format == Format::Wide {
            let defaults = reset.iter().filter_map(|name| schema.columns.default_of(name));
            let mut inputs = defaults.flat_map(|(_, default)| schema.columns.read_by(default));
            self.lacks_ttl_inputs = inputs.any(|input| !self.reads.contains(input) && !self.writes(&input.name));
        }
        self.reads.iter().filter(|_| self.drops_if_expired).for_each(|field| add(&mut self.columns, &field.name));
        reset
    }

    fn follow_indexes(&mut self, schema: &Schema, changed: &[&str], all_skip_indexes: bool) {
        let all_projections =
            self.writes(ROW_EXISTS) && schema.settings.text("lightweight_mutation_projection_mode") == "rebuild";
        let Plan { skip_indexes, projections, deletes_rows, reads, .. } = self;
        let changes = |input: &Field| changed.contains(&&*input.name);
        let mut follow = |names: &mut Vec<String>, name: &String, inputs: Vec<Field>, forced: bool| {
            if forced || *deletes_rows || names.contains(name) || inputs.iter().any(changes) {
                add(names, name);
                reads.extend(inputs);
            }
        };
        for index in &schema.skip_indexes {
            follow(skip_indexes, &index.definition.name, index.key.columns(), all_skip_indexes);
        }
        for projection in &schema.projections {
            follow(projections, &projection.name, projection.columns.clone(), all_projections);
        }
    }
}
