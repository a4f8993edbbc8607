//! Mutating one part: first its rows, command by command, then its files, as the plan says.

use std::ops::Range;

use data::{BLOCK_ROWS, Block, Buffer, Column, Error, Field, Result, Value, bail, not_modelled};
use expr::{Bound, Context, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Element, Expr};

use super::command::{Binder, dependents, row_exists, scope_of};
use super::{Plan, plan};
use crate::merge::{Cause, Fate, Fates};
use crate::part::write::{SortedRows, cut_granules};
use crate::part::{Links, mergeable_fields, ttl};
use crate::table::names::is_within;
use crate::table::values::{overwrite, same_sizes, share_sizes, unknown};
use crate::table::{ROW_EXISTS, if_modelled, is_unknown};
use crate::{FileIds, Origin, Part, PartName, Schema};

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
    own.iter().try_for_each(|command| mutator.run(command)).map_err(Error::unplaced)?;
    let mut matched = std::mem::take(&mut mutator.matched);
    if own.len() > 1 {
        matched.sort_unstable();
        matched.dedup();
    }
    let mut effect = Effect { plan: None, in_scope, matched: matched.into(), fates: Fates::default() };
    if !mutator.touched {
        return Ok((Part { name, written_at: context.now, ..part.clone() }, effect));
    }
    let plan = plan(schema, &own, part.format, context)?;
    let mut mutated = mutator.finish(&plan, &own, file_ids)?;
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
    let on_the_fly =
        |command: &&AlterCommand| matches!(command, AlterCommand::Update { .. } | AlterCommand::Delete { .. });
    let commands: Vec<_> = commands.iter().filter(on_the_fly).cloned().collect();
    Ok(apply(schema, part, &commands, part.name.clone(), subqueries, &mut FileIds::default(), context)?.0)
}

/// False for a command that ClickHouse skips for this part.
fn has_work(schema: &Schema, part: &Part, command: &AlterCommand) -> bool {
    match command {
        AlterCommand::ApplyDeletedMask { .. } => part.has_lightweight_delete(),
        AlterCommand::Materialize { element: Element::Index, name, .. } => !part.skip_indexes.contains_key(name),
        AlterCommand::Materialize { element: Element::Projection, name, .. } => !part.projections.contains_key(name),
        AlterCommand::Materialize { name, .. } => schema.columns.stored_field(name).is_some(),
        _ => true,
    }
}

struct Mutator<'a> {
    schema: &'a Schema,
    source: &'a Part,
    /// The rows as the commands so far have left them. Its indexes and files are not kept up to date.
    current: Part,
    binder: Binder<'a>,
    context: &'a Context,
    touched: bool,
    matched: Vec<Origin>,
    fates: Fates,
    /// For each row of `current`, its row in `source`, once some have gone.
    survivors: Option<Vec<u32>>,
}

impl<'a> Mutator<'a> {
    fn new(schema: &'a Schema, source: &'a Part, subqueries: &'a dyn Subqueries, context: &'a Context) -> Self {
        // Renames and drops take effect at once: a column keeps its id, and goes by the name that the table has for it.
        let mut data = Block::of_rows(source.rows());
        for Field { name, .. } in schema.columns.stored.iter().chain([&row_exists()]) {
            if let Some(position) = source.position_of(schema, name) {
                let ty = source.data.fields[position].ty.clone();
                data.push(Field { name: name.clone(), ty }, source.data.columns[position].clone());
            }
        }
        let mut current = source.clone();
        current.set_data(schema, data);
        let binder = Binder::new(schema, subqueries, context);
        let (touched, matched, fates, survivors) = Default::default();
        Self { schema, source, current, binder, context, touched, matched, fates, survivors }
    }

    fn run(&mut self, command: &AlterCommand) -> Result<()> {
        let stored = |name| self.schema.columns.stored_field(name);
        match command {
            AlterCommand::Update { assignments, filter, .. } => return self.update(assignments, filter),
            AlterCommand::Delete { filter, .. } => {
                let hit = self.find(filter)?;
                self.delete(&hit);
                return Ok(());
            }
            AlterCommand::ApplyDeletedMask { .. } => self.delete(&[]),
            AlterCommand::ModifyColumn { column, .. } => {
                let present = stored(&column.name).filter(|field| self.current.data.position(&field.name).is_some());
                present.map(|field| self.store_as_read(field)).transpose()?;
            }
            AlterCommand::Materialize { element: Element::Column, name, .. } => {
                match (stored(name), self.schema.columns.default_of(name)) {
                    (Some(field), Some((DefaultKind::Materialized, _))) => self.recompute(field)?,
                    (field, _) => field.into_iter().try_for_each(|field| self.store_as_read(field))?,
                }
            }
            AlterCommand::Clear { element: Element::Column, name, .. } => {
                self.keep_columns(&|field| !is_within(&field.name, name))
            }
            AlterCommand::Drop { element, name, .. } | AlterCommand::Clear { element, name, .. } => match element {
                Element::Index => drop(self.current.skip_indexes.remove(name)),
                Element::Projection => drop(self.current.projections.remove(name)),
                _ => {}
            },
            _ => {}
        }
        self.touched = true;
        Ok(())
    }

    /// Stored and virtual columns of `current`.
    fn read(&self, fields: &[Field], rows: Range<usize>) -> Result<Block> {
        let is_stored =
            |field: &Field| *field.name == *ROW_EXISTS || self.schema.columns.stored_field(&field.name).is_some();
        let (stored, others): (Vec<_>, Vec<_>) = fields.iter().cloned().partition(is_stored);
        let mut block = self.current.read(self.schema, &stored, rows.clone(), self.context)?;
        for field in others {
            let repeated = |text: String| Column::from_values(&field.ty, &[Value::from(text)]).repeat(rows.len());
            let column = match &*field.name {
                "_part" => repeated(self.source.name.to_string()),
                "_partition_id" => repeated(self.source.partition.id.to_string()),
                "_part_offset" => rows.clone().map(|row| u64::from(self.source_row(row))).collect(),
                name => return Err(not_modelled!("the virtual column {name} in a mutation")),
            };
            block.push(field, column);
        }
        Ok(block)
    }

    fn source_row(&self, row: usize) -> u32 {
        self.survivors.as_ref().map_or(row as u32, |survivors| survivors[row])
    }

    fn read_column(&self, field: &Field) -> Result<Column> {
        Ok(self.read(std::slice::from_ref(field), 0..self.current.rows())?.columns.remove(0))
    }

    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = self.current.rows();
        (0..rows).step_by(BLOCK_ROWS).map(move |start| start..rows.min(start + BLOCK_ROWS))
    }

    /// The rows that the predicate hits. Those that a lightweight DELETE hid do not count.
    fn find(&mut self, filter: &Expr) -> Result<Vec<u32>> {
        let filter = self.binder.filter(filter)?;
        let (inputs, mut hit) = (filter.columns(), Vec::new());
        for rows in self.blocks() {
            let block = self.read(&inputs, rows.clone())?;
            let visible =
                self.current.data.column(ROW_EXISTS).map(|mask| Column::selected_rows(&mask.numbers()[rows.clone()]));
            let block = visible.as_ref().map_or_else(|| block.clone(), |visible| block.take(visible));
            let found = Column::selected_rows(&filter.matches(&block)?).into_iter();
            hit.extend(
                found.map(|row| visible.as_ref().map_or(row, |visible| visible[row as usize]) + rows.start as u32),
            );
        }
        self.matched.extend(hit.iter().map(|&row| self.current.origins[row as usize]));
        self.touched |= !hit.is_empty();
        Ok(hit)
    }

    /// The expression's values for the rows listed, which ascend. It never sees the others, so it cannot fail on them.
    fn evaluate(&self, value: &Bound, chosen: &[u32]) -> Result<Column> {
        let (inputs, mut pieces) = (value.columns(), vec![Column::defaults(&value.ty, 0)]);
        for chosen in chosen.chunk_by(|row, next| row / BLOCK_ROWS as u32 == next / BLOCK_ROWS as u32) {
            let mut block = self.read(&inputs, chosen[0] as usize..chosen[chosen.len() - 1] as usize + 1)?;
            if block.rows > chosen.len() {
                block = block.take(&chosen.iter().map(|row| row - chosen[0]).collect::<Vec<_>>());
            }
            pieces.push(value.evaluate(&block)?);
        }
        Ok(Column::concat(&pieces))
    }

    /// `None` stands for values that are not modelled.
    fn store(&mut self, field: &Field, column: Option<Column>) {
        let mut data = std::mem::take(&mut self.current.data);
        let (field, column) = column.map_or_else(|| unknown(&field.name, data.rows), |column| (field.clone(), column));
        data.set(field, column);
        self.current.set_data(self.schema, data);
    }

    fn store_as_read(&mut self, field: &Field) -> Result<()> {
        self.store(field, if_modelled(self.read_column(field))?);
        Ok(())
    }

    fn keep_columns(&mut self, keep: &dyn Fn(&Field) -> bool) {
        let mut data = Block::of_rows(self.current.rows());
        self.current
            .data
            .iter()
            .filter(|(field, _)| keep(field))
            .for_each(|(field, column)| data.push(field.clone(), column.clone()));
        self.current.set_data(self.schema, data);
    }

    /// Computes the column's default again for every row.
    fn recompute(&mut self, field: &Field) -> Result<()> {
        self.keep_columns(&|stored| stored.name != field.name);
        self.store_as_read(field)
    }

    fn update(&mut self, assignments: &[(String, Expr)], filter: &Expr) -> Result<()> {
        let hit = self.find(filter)?;
        let mut updated = Vec::new();
        for assignment in assignments {
            let (field, value) = self.binder.assignment(assignment)?;
            let values = self.evaluate(&value, &hit)?;
            let old = if hit.len() == self.current.rows() {
                Some(values.clone())
            } else {
                if_modelled(self.read_column(&field))?
            };
            updated.push((field, old.map(|old| overwrite(&old, &hit, values))));
        }
        for (field, column) in &updated {
            self.store(field, column.clone());
        }
        for (field, column) in updated.iter().filter_map(|(field, column)| Some((field, column.as_ref()?))) {
            if let Some((sibling, _)) =
                self.current.data.iter().find(|(other, sizes)| share_sizes(field, other) && !same_sizes(column, sizes))
            {
                bail!(
                    SIZES_OF_ARRAYS_DONT_MATCH,
                    "The arrays of {} and {} must have equal sizes",
                    field.name,
                    sibling.name
                );
            }
        }
        if assignments.iter().any(|(name, _)| name == ROW_EXISTS) {
            let hidden = hit.iter().map(|&row| self.current.origins[row as usize]);
            self.fates.0.extend(hidden.map(|row| Fate { row, cause: Cause::Deleted, by: row }));
        }
        dependents(self.schema, assignments).into_iter().try_for_each(|field| self.recompute(field))
    }

    /// Removes the rows listed, and with them those that a lightweight DELETE hid.
    fn delete(&mut self, rows: &[u32]) {
        let mask = self.current.data.column(ROW_EXISTS).map(|mask| mask.numbers::<u8>().to_vec());
        if rows.is_empty() && mask.is_none() {
            return;
        }
        let mut kept = mask.unwrap_or_else(|| vec![1; self.current.rows()]);
        rows.iter().for_each(|&row| kept[row as usize] = 0);
        let deleted = rows.iter().map(|&row| self.current.origins[row as usize]);
        self.fates.0.extend(deleted.map(|row| Fate { row, cause: Cause::Deleted, by: row }));
        self.keep_columns(&|field| *field.name != *ROW_EXISTS);
        let kept = Column::selected_rows(&kept);
        let SortedRows { data, origins, .. } = self.rows().take(&kept);
        self.survivors = Some(kept.iter().map(|&row| self.source_row(row as usize)).collect());
        (self.current.data, self.current.origins) = (data, origins);
    }

    fn rows(&self) -> SortedRows {
        let Part { partition, data, origins, .. } = &self.current;
        SortedRows { partition: partition.clone(), data: data.clone(), origins: origins.clone() }
    }

    /// Builds what the plan says is stale, and links the rest.
    fn finish(&mut self, plan: &Plan, commands: &[AlterCommand], file_ids: &mut FileIds) -> Result<Part> {
        let (schema, source, context) = (self.schema, self.source, self.context);
        if plan.deletes_rows {
            self.delete(&[]);
        }
        let needs_all = plan.deletes_rows || plan.applies_ttl;
        let is_input = |field: &Field| {
            needs_all
                || schema.skip_indexes.iter().any(|index| index.key.reads(&field.name))
                || schema.projections.iter().any(|projection| projection.columns.iter().any(|it| it.name == field.name))
                || schema.ttls.iter().any(|ttl| ttl.reads(&field.name))
        };
        let mut inputs = mergeable_fields(schema, [&self.current], context)?;
        inputs.retain(is_input);
        let mut rows = SortedRows { data: self.read(&inputs, 0..self.current.rows())?, ..self.rows() };
        if plan.applies_ttl {
            rows = ttl::expire(schema, rows, &mut self.fates, context)?;
        }

        // A column that the part lacked is written only if the mutation computes it.
        let mut data = Block::of_rows(rows.data.rows);
        for field in schema.columns.stored.iter().chain([&row_exists()]) {
            let present = self.current.data.position(&field.name);
            let fresh = rows.data.position(&field.name).filter(|_| plan.deletes_rows || plan.writes(&field.name));
            match (fresh, present) {
                (Some(position), _) => {
                    data.push(rows.data.fields[position].clone(), rows.data.columns[position].clone())
                }
                (None, Some(position)) if plan.whole_part && !is_unknown(&self.current.data.fields[position]) => {
                    data.push(field.clone(), self.read_column(field)?);
                }
                (None, Some(position)) => {
                    data.push(self.current.data.fields[position].clone(), self.current.data.columns[position].clone());
                }
                (None, None) => {}
            }
        }
        let mut part = if plan.deletes_rows {
            let granules = cut_granules(schema, &data, &self.surviving_blocks(data.rows), source.format)?;
            let sorted = SortedRows { data, ..rows.clone() };
            let mut part = Part::assemble(schema, sorted, source.name.clone(), source.format, granules, context)?;
            (part.skip_indexes, part.projections) =
                (self.current.skip_indexes.clone(), self.current.projections.clone());
            Part { disk: source.disk, ..part }
        } else {
            let mut part = Part { written_at: context.now, ..self.current.clone() };
            part.set_data(schema, data);
            part
        };

        let masks = plan.writes(ROW_EXISTS);
        if masks && schema.settings.text("lightweight_mutation_projection_mode") == "drop" {
            part.projections.clear();
        }
        let asked_for = |name: &str, element| {
            let asks = |command: &AlterCommand| matches!(command, AlterCommand::Materialize { element: kind, name: asked, .. } if *kind == element && asked == name);
            commands.iter().any(asks)
        };
        let planned = |names: &[String], name: &str| names.iter().any(|planned| planned == name);
        let (had_indexes, had_projections) = (part.skip_indexes.clone(), part.projections.clone());
        let rebuilds_index = |name: &str| {
            planned(&plan.skip_indexes, name) && (had_indexes.contains_key(name) || asked_for(name, Element::Index))
        };
        let rebuilds_projection = |name: &str| {
            planned(&plan.projections, name)
                && (had_projections.contains_key(name) || asked_for(name, Element::Projection))
        };
        part.build_indexes(schema, &rows.data, &rebuilds_index, &|_| false)?;
        let visible = part.data.column(ROW_EXISTS).filter(|_| !plan.projections.is_empty());
        let visible = visible.map_or_else(|| rows.data.clone(), |mask| rows.data.filter(mask.numbers::<u8>()));
        part.build_indexes(schema, &visible, &|_| false, &rebuilds_projection)?;

        let retimed = plan.applies_ttl
            || commands.iter().any(|command| matches!(command, AlterCommand::MaterializeTtl { .. }))
            || schema.ttls.iter().any(|ttl| plan.columns.iter().any(|name| ttl.reads(name)));
        part.ttl_ranges = match retimed {
            true => ttl::ranges(schema, &rows.data, plan.applies_ttl.then_some(context.now), context)?,
            false => source.ttl_ranges.clone(),
        };

        let unchanged = |field: &Field| {
            let old = &source.data.fields[source.position_of(schema, &field.name)?];
            (!plan.whole_part && !plan.writes(&field.name)).then(|| (field.name.clone(), old))
        };
        let links = Links {
            files: &source.files,
            columns: part.data.fields.iter().filter_map(unchanged).collect(),
            skip_indexes: had_indexes.keys().map(String::as_str).filter(|name| !rebuilds_index(name)).collect(),
            projections: had_projections.keys().map(String::as_str).filter(|name| !rebuilds_projection(name)).collect(),
            keys: !plan.whole_part,
            ttl: !plan.whole_part && !retimed,
        };
        part.list_files(schema, &links, file_ids);
        Ok(part)
    }

    /// The blocks that reach the writer: what is left of each granule of the source.
    fn surviving_blocks(&self, rows: usize) -> Vec<usize> {
        if rows != self.current.rows() {
            return vec![rows];
        }
        let end = |&bound: &u32| {
            self.survivors.as_ref().map_or(bound as usize, |rows| rows.partition_point(|&row| row < bound))
        };
        self.source.granules.0.windows(2).map(|bounds| end(&bounds[1]) - end(&bounds[0])).collect()
    }
}
