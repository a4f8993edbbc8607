//! What a mutation's commands do to a part's rows.

use std::ops::Range;

use data::{BLOCK_ROWS, Block, Column, Field, Result, Value, bail, not_modelled};
use expr::{Bound, Context, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Element, Expr};

use super::command::{Binder, is_boolean, is_never, recomputed, row_exists};
use crate::merge::{Cause, Fate, Fates};
use crate::part::write::SortedRows;
use crate::table::ROW_EXISTS;
use crate::table::names::is_within;
use crate::table::values::{overwrite, push_computed, same_sizes, siblings};
use crate::{Origin, Part, Schema};

pub struct Mutator<'a> {
    pub schema: &'a Schema,
    pub source: &'a Part,
    pub context: &'a Context,
    binder: Binder<'a>,
    /// The rows as the commands so far have left them. Its indexes and files are not kept up to date.
    pub current: Part,
    /// False as long as every command had a predicate that hit nothing.
    pub touched: bool,
    pub matched: Vec<Origin>,
    pub fates: Fates,
    /// For each row of `current`, its row in `source`, once some have gone.
    survivors: Option<Vec<u32>>,
}

impl<'a> Mutator<'a> {
    pub fn new(schema: &'a Schema, source: &'a Part, subqueries: &'a dyn Subqueries, context: &'a Context) -> Self {
        // Renames and drops take effect at once: a column goes by the name that the table now has for its id.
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
        Self { schema, source, context, binder, current, touched, matched, fates, survivors }
    }

    pub fn run(&mut self, command: &AlterCommand) -> Result<()> {
        let columns = &self.schema.columns;
        match command {
            AlterCommand::Update { assignments, filter, .. } => return self.update(assignments, filter),
            AlterCommand::Delete { filter, .. } => {
                let hit = self.find(&self.binder.bind(filter)?)?;
                self.delete(&hit);
                return Ok(());
            }
            AlterCommand::ApplyDeletedMask { .. } => self.delete(&[]),
            AlterCommand::ModifyColumn { column, .. } => {
                let present = columns.stored_field(&column.name).filter(|_| self.has(&column.name));
                self.store(self.read_known(present.into_iter())?);
            }
            AlterCommand::Materialize { element: Element::Column, name, .. } => {
                // A DEFAULT column keeps the values that it has.
                if let Some((DefaultKind::Materialized, _)) = columns.default_of(name) {
                    self.current.keep_columns(self.schema, &|field| *field.name != **name);
                }
                self.store(self.read_known(columns.stored_field(name).into_iter())?);
            }
            AlterCommand::Clear { element: Element::Column, name, .. } => {
                self.current.keep_columns(self.schema, &|field| !is_within(&field.name, name));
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

    /// ClickHouse counts the rows that a lone DELETE hits by its bare predicate, and those of several commands by an OR.
    pub fn check_lone_filter(&self, commands: &[AlterCommand]) -> Result<()> {
        let [AlterCommand::Delete { filter, partition: None }] = commands else { return Ok(()) };
        match self.binder.bind(filter)? {
            filter if is_boolean(&filter) => Ok(()),
            filter => bail!(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "Illegal type {} for filter. Must be UInt8", filter.ty),
        }
    }

    pub fn has(&self, column: &str) -> bool {
        self.current.position_of(self.schema, column).is_some()
    }

    /// Stored and virtual columns of `current`.
    pub fn read(&self, fields: &[Field], rows: Range<usize>) -> Result<Block> {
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

    fn read_whole(&self, field: &Field) -> Result<Column> {
        Ok(self.read(std::slice::from_ref(field), 0..self.current.rows())?.columns.remove(0))
    }

    /// Whole columns in the table's types, with those that are not modelled marked as unknown.
    pub fn read_known<'f>(&self, fields: impl Iterator<Item = &'f Field>) -> Result<Block> {
        let mut block = Block::of_rows(self.current.rows());
        for field in fields {
            push_computed(&mut block, field, self.read_whole(field))?;
        }
        Ok(block)
    }

    fn source_row(&self, row: usize) -> u32 {
        self.survivors.as_ref().map_or(row as u32, |survivors| survivors[row])
    }

    /// The rows that the predicate hits, among those where `mask` is not 0.
    fn hits(&self, filter: &Bound, mask: Option<&Column>) -> Result<Vec<u32>> {
        let (inputs, total, mut hit) = (filter.columns(), self.current.rows(), Vec::new());
        for start in (0..total).step_by(BLOCK_ROWS) {
            let rows = start..total.min(start + BLOCK_ROWS);
            let block = self.read(&inputs, rows.clone())?;
            let found = match mask {
                None => Column::selected_rows(&filter.matches(&block)?),
                Some(mask) => {
                    let visible = Column::selected_rows(&mask.numbers()[rows]);
                    let found = Column::selected_rows(&filter.matches(&block.take(&visible))?);
                    found.into_iter().map(|row| visible[row as usize]).collect()
                }
            };
            hit.extend(found.into_iter().map(|row| row + start as u32));
        }
        Ok(hit)
    }

    /// The hits that decide whether the part is touched. Rows that a lightweight DELETE hid do not count.
    fn find(&mut self, filter: &Bound) -> Result<Vec<u32>> {
        crate::read::refuse_index_faults(self.schema, self.source, filter, self.context)?;
        let hit = self.hits(filter, self.current.data.column(ROW_EXISTS))?;
        self.matched.extend(hit.iter().map(|&row| self.current.origins[row as usize]));
        self.touched |= !hit.is_empty();
        Ok(hit)
    }

    /// The expression's values for the rows listed, which ascend. It never sees the others, so cannot fail on them.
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

    fn store(&mut self, changed: Block) {
        let mut data = std::mem::take(&mut self.current.data);
        changed.iter().for_each(|(field, column)| data.set(field.clone(), column.clone()));
        self.current.set_data(self.schema, data);
    }

    fn update(&mut self, assignments: &[(String, Expr)], filter: &Expr) -> Result<()> {
        let filter = self.binder.bind(filter)?;
        if is_never(&filter) {
            return Ok(());
        }
        let mut hit = self.find(&filter)?;
        if assignments.iter().any(|(name, _)| name == ROW_EXISTS) {
            self.record_deleted(&hit);
        }
        // Once a part is touched, its hidden rows are updated like the others.
        if self.touched && self.has(ROW_EXISTS) {
            hit = self.hits(&filter, None)?;
        }
        let rows = self.current.rows();
        let mut assigned = Block::of_rows(rows);
        for assignment in assignments {
            let (field, value) = self.binder.assignment(assignment)?;
            let values = self.evaluate(&value, &hit)?;
            let column = match hit.len() == rows {
                true => Ok(values),
                false => self.read_whole(&field).map(|old| overwrite(&old, &hit, values)),
            };
            push_computed(&mut assigned, &field, column)?;
        }
        self.store(assigned.clone());
        for (field, column) in assigned.iter() {
            if let Some((other, _)) = siblings(field, &self.current.data).find(|(_, sizes)| !same_sizes(column, sizes))
            {
                bail!(
                    SIZES_OF_ARRAYS_DONT_MATCH,
                    "The arrays of {} and {} must have equal sizes",
                    field.name,
                    other.name
                );
            }
        }

        let mut materialized = Block::of_rows(rows);
        for field in recomputed(self.schema, assignments) {
            let Some(default) = self.schema.columns.bind_default(field, self.context).transpose() else { continue };
            let column = default.and_then(|default| default.evaluate(&self.read(&default.columns(), 0..rows)?));
            push_computed(&mut materialized, field, column)?;
        }
        self.store(materialized);
        Ok(())
    }

    fn record_deleted(&mut self, rows: &[u32]) {
        let origins = rows.iter().map(|&row| self.current.origins[row as usize]);
        self.fates.0.extend(origins.map(|row| Fate { row, cause: Cause::Deleted, by: row }));
    }

    /// Removes the rows listed, and with them those that a lightweight DELETE hid.
    fn delete(&mut self, rows: &[u32]) {
        let mask = self.current.data.column(ROW_EXISTS).map(|mask| mask.numbers::<u8>().to_vec());
        if rows.is_empty() && mask.is_none() {
            return;
        }
        let mut kept = mask.unwrap_or_else(|| vec![1; self.current.rows()]);
        rows.iter().for_each(|&row| kept[row as usize] = 0);
        self.record_deleted(rows);
        self.current.keep_columns(self.schema, &|field| *field.name != *ROW_EXISTS);
        let kept = Column::selected_rows(&kept);
        let SortedRows { data, origins, .. } = self.rows_with(self.current.data.clone()).take(&kept);
        self.survivors = Some(kept.iter().map(|&row| self.source_row(row as usize)).collect());
        (self.current.data, self.current.origins) = (data, origins);
    }

    pub fn rows_with(&self, data: Block) -> SortedRows {
        SortedRows { partition: self.current.partition.clone(), data, origins: self.current.origins.clone() }
    }
}
