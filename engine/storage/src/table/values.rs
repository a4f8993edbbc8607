//! The values of a table's columns: defaults, constraints, and values that the model cannot know.
//!
//! A column whose expression is not modelled stays in its block with the type Nothing. It is sorted, merged and
//! stored like any other, and only using its value is refused.

use data::text::InputRows;
use data::{Arrays, Block, Column, DataType, Error, Field, Result, Run, bail, not_modelled};
use expr::{Bound, Context};
use sql::ast::{self, DefaultKind};

use super::names::{find_subquery, nested_prefix};
use super::{Columns, if_modelled};

/// Whether the field stands for a column whose values the model could not compute.
pub fn is_unknown(field: &Field) -> bool {
    field.ty == DataType::Nothing
}

/// Appends a computed column to the block, marked as unknown if its expression is not modelled.
pub(crate) fn push_computed(block: &mut Block, field: &Field, computed: Result<Column>) -> Result<()> {
    match if_modelled(computed)? {
        Some(column) => block.push(field.clone(), column),
        None => block.push(Field::new(field.name.clone(), DataType::Nothing), vec![0u8; block.rows].into()),
    }
    Ok(())
}

pub(crate) fn unknown_value(name: &str) -> Error {
    not_modelled!("the expression that computes the column {name}, so its values cannot be read")
}

/// Refuses to go on if one of the `wanted` columns is unknown in a block of stored columns.
pub fn require_known(block: &Block, wanted: &[Field]) -> Result<()> {
    let is_wanted = |field: &&Field| wanted.iter().any(|wanted| wanted.name == field.name);
    match block.fields.iter().filter(|field| is_unknown(field)).find(is_wanted) {
        Some(field) => Err(unknown_value(&field.name)),
        None => Ok(()),
    }
}

/// Evaluates a stored expression on stored columns.
pub(crate) fn evaluate(expression: &Bound, block: &Block) -> Result<Column> {
    require_known(block, &expression.columns())?;
    expression.evaluate(block).map_err(Error::unplaced)
}

/// `column`, with `values` in place of the rows listed, which ascend.
pub(crate) fn overwrite(column: &Column, rows: &[u32], values: Column) -> Column {
    if rows.len() == column.len() {
        return values;
    }
    let (mut runs, mut next, mut used) = (Vec::new(), 0, 0);
    for stretch in rows.chunk_by(|row, following| row + 1 == *following) {
        let length = stretch.len() as u32;
        runs.push(Run { source: 0, start: next, rows: stretch[0] - next });
        runs.push(Run { source: 1, start: used, rows: length });
        (next, used) = (stretch[0] + length, used + length);
    }
    runs.push(Run { source: 0, start: next, rows: column.len() as u32 - next });
    runs.retain(|run| run.rows > 0);
    Column::gather(&[column.clone(), values], &runs)
}

/// The Nested structure that it is an array of. The arrays of one structure share their sizes.
pub(crate) fn structure_of(field: &Field) -> Option<&str> {
    matches!(field.ty, DataType::Array(_)).then(|| nested_prefix(&field.name))?
}

/// The block's columns that share the field's sizes.
pub(crate) fn siblings<'a>(field: &'a Field, block: &'a Block) -> impl Iterator<Item = (&'a Field, &'a Column)> {
    let structure = structure_of(field);
    block.iter().take_while(move |_| structure.is_some()).filter(move |(other, _)| structure_of(other) == structure)
}

/// The type's default; for a member of a Nested structure, arrays of defaults as long as its siblings in `block`.
pub(crate) fn blank(field: &Field, block: &Block) -> Column {
    match (&field.ty, siblings(field, block).next()) {
        (DataType::Array(item), Some((_, sibling))) => {
            let Arrays { offsets, items } = sibling.arrays().trimmed();
            Column::Arrays(Arrays { offsets, items: Column::defaults(item, items.len()).into() })
        }
        _ => Column::defaults(&field.ty, block.rows),
    }
}

pub(crate) fn same_sizes(left: &Column, right: &Column) -> bool {
    left.arrays().trimmed().offsets == right.arrays().trimmed().offsets
}

impl Columns {
    /// The `stored` columns of inserted rows: what the input lacks or omitted comes from the defaults.
    pub fn complete(&self, input: InputRows, context: &Context) -> Result<Block> {
        let InputRows { mut block, omitted } = input;
        // Where each of the table's columns is in the block.
        let mut places = vec![None; self.all.len()];
        for (place, field) in block.fields.iter().enumerate() {
            self.position(&field.name).into_iter().for_each(|position| places[position] = Some(place));
        }
        for &position in &self.dependency_order {
            let (field, given) = (&self.all[position], places[position]);
            let gaps = given.and_then(|given| omitted.get(given)?.as_deref()).map(Column::selected_rows);
            let computed = match (&self.definitions[position].default, given, gaps) {
                (Some((DefaultKind::Alias, _)), ..) => continue,
                (None, None, _) => {
                    Column::defaults(&field.ty, 1).check_copies(block.rows)?;
                    Ok(blank(field, &block))
                }
                (Some(_), None, _) => self.compute_default(field, &block, context),
                (Some(_), Some(given), Some(gaps)) if !gaps.is_empty() => self
                    .compute_default(field, &block.take(&gaps), context)
                    .map(|values| overwrite(&block.columns[given], &gaps, values)),
                _ => continue,
            };
            push_computed(&mut block, field, computed)?;
            match given {
                // The filled column takes the place of the one with gaps.
                Some(given) => drop((block.fields.swap_remove(given), block.columns.swap_remove(given))),
                None => places[position] = Some(block.fields.len() - 1),
            }
        }
        let mut stored = Block::of_rows(block.rows);
        for place in self.stored.iter().filter_map(|field| places[self.position(&field.name)?]) {
            let (field, column) = (&block.fields[place], &block.columns[place]);
            if let Some((sibling, sizes)) = siblings(field, &stored).next()
                && !same_sizes(column, sizes)
            {
                bail!(
                    SIZES_OF_ARRAYS_DONT_MATCH,
                    "Elements '{}' and '{}' of a Nested data structure have different array sizes",
                    sibling.name,
                    field.name
                );
            }
            stored.push(field.clone(), column.clone());
        }
        Ok(stored)
    }

    /// `block` has the columns that the default reads.
    pub(crate) fn compute_default(&self, field: &Field, block: &Block, context: &Context) -> Result<Column> {
        match self.bind_default(field, context)? {
            Some(default) => evaluate(&default, block),
            None => Ok(Column::defaults(&field.ty, block.rows)),
        }
    }
}

/// Checks the CHECK constraints on inserted rows, which have the table's stored columns.
pub fn check_constraints(
    constraints: &[ast::Constraint],
    columns: &Columns,
    rows: &Block,
    context: &Context,
) -> Result<()> {
    for ast::Constraint { name, expr, .. } in constraints.iter().filter(|constraint| constraint.checked) {
        if find_subquery(expr).is_some() {
            return Err(not_modelled!("a subquery in the constraint {name}"));
        }
        let condition = columns.bind(expr, context).map_err(Error::unplaced)?;
        if !matches!(condition.ty.base(), DataType::UInt8 | DataType::Bool) {
            bail!(UNSUPPORTED_METHOD, "Constraint {name} does not return a value of type UInt8");
        }
        let results = evaluate(&condition, rows)?;
        let (values, nulls) = results.split_nulls();
        let fails = |&row: &usize| values.numbers::<u8>()[row] != 1 || nulls.is_some_and(|nulls| nulls[row] != 0);
        if let Some(row) = (0..rows.rows).find(fails) {
            bail!(VIOLATED_CONSTRAINT, "Constraint `{name}` is violated at row {}. Expression: ({expr})", row + 1);
        }
    }
    Ok(())
}
