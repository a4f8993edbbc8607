//! Mutating one part: first its rows, command by command, then its files, as the plan says.

use data::{Arrange, Block, Buffer, DataType, Error, Field, Result, bail, not_modelled};
use expr::{Context, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Element};

use super::command::{assignments_of, masking, row_exists, scope_of};
use super::rows::Mutator;
use super::{Plan, plan};
use crate::merge::Fates;
use crate::part::write::{SortedRows, choose_format, cut_granules, minmax};
use crate::part::{Links, blocks, ttl};
use crate::table::ROW_EXISTS;
use crate::table::names::mentions;
use crate::{FileIds, Format, Origin, Part, PartName, Schema};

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
    let mut own = Vec::new();
    for command in commands {
        let scope = scope_of(command).map(|partition| schema.partition_id(partition, context)).transpose()?;
        if scope.is_none_or(|id| *id == *part.partition.id) {
            own.push(command.clone());
        }
    }
    let in_scope = !own.is_empty();
    own.retain(|command| has_work(schema, part, command));

    let mut mutator = Mutator::new(schema, part, subqueries, context);
    mutator.check_lone_filter(&own).map_err(Error::unplaced)?;
    own.iter().try_for_each(|command| mutator.run(command)).map_err(Error::unplaced)?;
    let mut matched = std::mem::take(&mut mutator.matched);
    if own.len() > 1 {
        matched.arrange();
        matched.dedup();
    }
    let mut effect = Effect { plan: None, in_scope, matched: matched.into(), fates: Fates::default() };
    if !mutator.touched {
        return Ok((Part { name, written_at: context.now, knows_substreams: part.rows() > 0, ..part.clone() }, effect));
    }
    let mut plan = plan(schema, &own, part.format);
    if plan.lacks_ttl_inputs {
        return Err(not_modelled!(
            "a mutation that applies a column's TTL in a Wide part, where another TTL or that column's default reads other \
             columns. ClickHouse 25.8 fails such a mutation"
        ));
    }
    if part.format == Format::Compact && !plan.deletes_rows {
        check_index_inputs(schema, part, &own, &plan)?;
    }
    if plan.drops_if_expired && ttl::is_wholly_due(schema, &mutator.read_known(plan.reads.iter())?, context)? {
        (plan.applies_ttl, plan.deletes_rows, plan.whole_part) = (true, true, true);
    }
    // MATERIALIZE COLUMN leaves alone a DEFAULT column that the part has.
    if let [AlterCommand::Materialize { element: Element::Column, name, .. }] = &own[..]
        && matches!(schema.columns.default_of(name), Some((DefaultKind::Default, _)))
        && part.position_of(schema, name).is_some()
    {
        plan.columns.clear();
    }
    // A DELETE that hits every row writes a new, empty part without reading the old one.
    let starts_afresh =
        effect.matched.len() == part.rows() && own.iter().all(|command| matches!(command, AlterCommand::Delete { .. }));
    let mut mutated = write(&mut mutator, &plan, &own, starts_afresh, file_ids)?;
    (mutated.name, effect.plan, effect.fates) = (name, Some(plan), mutator.fates);
    Ok((mutated, effect))
}

/// The part as `apply_mutations_on_fly` shows it: with the waiting updates and deletes applied, and the same name.
pub fn preview(
    schema: &Schema,
    part: &Part,
    commands: &[AlterCommand],
    subqueries: &dyn Subqueries,
    context: &Context,
) -> Result<Part> {
    // Deleted rows keep their places, as if they were masked.
    let on_the_fly = |command: &AlterCommand| match command {
        AlterCommand::Update { .. } => Some(command.clone()),
        AlterCommand::Delete { partition, filter } => Some(masking(partition.as_ref(), filter)),
        _ => None,
    };
    let commands: Vec<_> = commands.iter().filter_map(on_the_fly).collect();
    Ok(apply(schema, part, &commands, part.name.clone(), subqueries, &mut FileIds::default(), context)?.0)
}

/// An UPDATE rebuilds a Compact part's indexes from the columns that the part has or the UPDATE names. So ClickHouse
/// fails on one that CLEAR COLUMN has removed.
fn check_index_inputs(schema: &Schema, part: &Part, commands: &[AlterCommand], plan: &Plan) -> Result<()> {
    let mut assignments = commands.iter().flat_map(assignments_of).peekable();
    if assignments.peek().is_none() {
        return Ok(());
    }
    let is_at_hand = |name: &str| {
        part.position_of(schema, name).is_some()
            || plan.writes(name)
            || plan.predicate_columns.iter().any(|read| read == name)
            || assignments.clone().any(|(_, value)| mentions(value, name))
    };
    let indexes = schema.skip_indexes.iter().filter(|index| part.skip_indexes.contains_key(&index.definition.name));
    match indexes.flat_map(|index| index.key.columns()).find(|field| !is_at_hand(&field.name)) {
        Some(field) => {
            bail!(NOT_FOUND_COLUMN_IN_BLOCK, "An index needs column {}, which part {} lacks", field.name, part.name)
        }
        None => Ok(()),
    }
}

/// False for a command that ClickHouse skips for this part.
fn has_work(schema: &Schema, part: &Part, command: &AlterCommand) -> bool {
    match command {
        AlterCommand::ApplyDeletedMask { .. } => part.has_lightweight_delete(),
        AlterCommand::ModifyColumn { column, .. } => {
            // A column that only becomes Nullable is converted whenever it is read.
            let old = part.position_of(schema, &column.name).map(|position| &part.data.fields[position].ty);
            let new = schema.columns.stored_field(&column.name).map(|field| &field.ty);
            old.zip(new).is_none_or(|(old, new)| {
                old == new || old.nullable() != *new || matches!(old, DataType::LowCardinality(_))
            })
        }
        _ => true,
    }
}

/// Builds what the plan says is stale, and links the rest.
fn write(
    mutator: &mut Mutator,
    plan: &Plan,
    commands: &[AlterCommand],
    starts_afresh: bool,
    file_ids: &mut FileIds,
) -> Result<Part> {
    let Mutator { schema, source, context, .. } = *mutator;
    let (rows, data) = columns(mutator, plan, commands, starts_afresh)?;
    let mut part = Part { written_at: context.now, ..mutator.current.clone() };
    if plan.deletes_rows {
        let (format, minmax) = match starts_afresh {
            true => (choose_format(schema, 0, 0), source.minmax.clone()),
            false => (source.format, minmax(schema, &data)),
        };
        let granules = cut_granules(schema, &data, &blocks::of_mutation(source, &rows.origins), format)?;
        let sorted = SortedRows { data, ..rows.clone() };
        let fresh = Part::assemble(schema, sorted, minmax, part.name, format, granules, context)?;
        part = Part { disk: source.disk, skip_indexes: part.skip_indexes, projections: part.projections, ..fresh };
        part.knows_substreams = source.knows_substreams && !starts_afresh;
    } else {
        part.set_data(schema, data);
        if plan.whole_part && part.rows() == 0 {
            part.minmax.clear();
        }
    }
    let (skip_indexes, projections) = reindex(mutator, &mut part, &rows.data, plan, commands, starts_afresh)?;
    part.ttl_ranges = match plan.recomputes_ttl || part.rows() == 0 {
        true => ttl::ranges(schema, &rows.data, plan.applies_ttl.then_some(context.now), context)?,
        false => source.ttl_ranges.clone(),
    };
    if plan.applies_ttl {
        ttl::drop_expired_columns(schema, &mut part, context);
    }
    let unchanged = |field: &Field| {
        let old = &source.data.fields[source.position_of(schema, &field.name)?];
        (!plan.whole_part && !plan.writes(&field.name)).then_some(old)
    };
    let links = Links {
        files: &source.files,
        columns: part.data.fields.iter().map(unchanged).collect(),
        skip_indexes,
        projections,
        keys: !plan.whole_part,
        ttl: !plan.whole_part && !plan.recomputes_ttl,
    };
    part.list_files(schema, &links, file_ids);
    Ok(part)
}

/// The columns that pass through the mutation, and then all those of the new part.
fn columns(
    mutator: &mut Mutator,
    plan: &Plan,
    commands: &[AlterCommand],
    starts_afresh: bool,
) -> Result<(SortedRows, Block)> {
    let Mutator { schema, source, context, .. } = *mutator;
    // A column that the part lacks is written only if the mutation computes it, or passes every row through.
    // Beside an UPDATE that rebuilds an index, even a DELETE does not.
    let is_indexed = |(name, _): &(String, _)| schema.skip_indexes.iter().any(|index| index.key.reads(name));
    let fills_in = plan.deletes_rows && (starts_afresh || !commands.iter().flat_map(assignments_of).any(is_indexed));
    let mask = row_exists();
    let fields = || schema.columns.stored.iter().chain(mutator.has(ROW_EXISTS).then_some(&mask));
    let is_written =
        |field: &&Field| fills_in || mutator.has(&field.name) && plan.whole_part || plan.writes(&field.name);
    let needed = fields().filter(|field| is_written(field) || plan.applies_ttl || plan.reads.contains(field));
    let mut rows = mutator.rows_with(mutator.read_known(needed)?);
    let mut fates = Fates::default();
    if plan.applies_ttl {
        rows = ttl::apply(schema, &Vec::from_iter(&schema.ttls), rows, &[source], &mut fates, context)?;
    }
    let mut data = Block::of_rows(rows.data.rows);
    for field in fields() {
        let from = if is_written(&field) { &rows.data } else { &mutator.current.data };
        if let Some(position) = from.position(&field.name) {
            data.push(from.fields[position].clone(), from.columns[position].clone());
        }
    }
    mutator.fates.0.extend(fates.0);

    Ok((rows, data))
}

/// Builds skip indexes and projections, and gives the names of those of each that stay as they were.
fn reindex(
    mutator: &Mutator,
    part: &mut Part,
    rows: &Block,
    plan: &Plan,
    commands: &[AlterCommand],
    starts_afresh: bool,
) -> Result<(Vec<String>, Vec<String>)> {
    let Mutator { schema, source, .. } = *mutator;
    let rebuilds_masked = schema.settings.text("lightweight_mutation_projection_mode") == "rebuild";
    if plan.writes(ROW_EXISTS) && !rebuilds_masked {
        part.projections.clear();
    }

    // MATERIALIZE builds only what the part lacks; a changed column rebuilds only what it has.
    let asked_for = |element: Element, name: &str| {
        commands.iter().any(|command| {
            matches!(command, AlterCommand::Materialize { element: kind, name: asked, .. } if *kind == element && asked == name)
        })
    };
    let (indexes, projections) = (part.skip_indexes.clone(), part.projections.clone());
    let is_stale = |stale: &[String], name: &str| stale.iter().any(|it| it == name) && plan.changes_rows();
    let builds_index = |name: &str| match indexes.contains_key(name) {
        true => is_stale(&plan.skip_indexes, name),
        false => asked_for(Element::Index, name) || starts_afresh,
    };
    let builds_projection = |name: &str| match projections.contains_key(name) {
        true => is_stale(&plan.projections, name),
        false => asked_for(Element::Projection, name) && (rebuilds_masked || !source.has_lightweight_delete()),
    };
    part.build_indexes(schema, rows, &builds_index, &|_| false)?;
    let mask = part.data.column(ROW_EXISTS).filter(|_| !plan.projections.is_empty());
    let visible = mask.map_or_else(|| rows.clone(), |mask| rows.filter(mask.numbers::<u8>()));
    part.build_indexes(schema, &visible, &|_| false, &builds_projection)?;

    Ok((
        indexes.keys().filter(|name| !builds_index(name)).cloned().collect(),
        projections.keys().filter(|name| !builds_projection(name)).cloned().collect(),
    ))
}
