//! WITH FILL: rows of defaults for the values that the last sorting key skips.

use data::sort::key_changes;
use data::{Block, Column, Field, Result, Value, not_modelled, with_fields};

use super::{ABSENT, Runner, Sink, Totals, column_of, columns_of};
use crate::plan::{Fill, Flow, has};

const MAX_ADDED_ROWS: usize = 1_000_000;

impl Runner<'_> {
    pub(super) fn fill(&self, input: Flow, fill: &Fill, wanted: &[Field], sink: Sink) -> Result<Totals> {
        let fields = with_fields(wanted, fill.prefix.iter().chain([&fill.key]).cloned());
        let crate::Rows { block, totals } = self.collect(input, &fields)?;
        let (keys, mut starts) =
            (column_of(&block, &fill.key), key_changes(&columns_of(&block, &fill.prefix), block.rows));
        starts.push(1);
        // For each row of the result: its row of the input if it has one, a row with its prefix, and its key.
        let (mut own, mut near, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = fill.from.clone().filter(|_| block.rows == 0);
        for (row, starts_run) in starts.into_iter().enumerate() {
            let mut add_until = |next: &mut Option<Value>, end: &Value, neighbour: u32| {
                while let Some(value) = next.take_if(|next| fill.is_before(next, end)) {
                    *next =
                        fill.after(&value)?.filter(|next| fill.to.as_ref().is_none_or(|to| fill.is_before(next, to)));
                    if values.len() > block.rows + MAX_ADDED_ROWS {
                        return Err(not_modelled!("WITH FILL that adds more than {MAX_ADDED_ROWS} rows"));
                    }
                    own.push(ABSENT);
                    near.push(neighbour);
                    values.push(value);
                }
                Ok(())
            };
            if let (1, Some(to)) = (starts_run, &fill.to) {
                add_until(&mut next, to, (row as u32).checked_sub(1).unwrap_or(ABSENT))?;
            }
            if row == block.rows {
                break;
            }
            let value = keys.value(row);
            if starts_run == 1 {
                next = fill.from.clone().or(Some(value.clone()));
            }
            next = next.filter(|next| fill.to.as_ref().is_none_or(|to| fill.is_before(next, to)));
            add_until(&mut next, &value, row as u32)?;
            if next.as_ref().is_some_and(|next| next.compare(&value).is_eq()) {
                next = fill.after(&value)?;
            }
            own.push(row as u32);
            near.push(row as u32);
            values.push(value);
        }
        let mut filled = Block::of_rows(values.len());
        for (field, column) in block.iter() {
            // An enum gets the code 0, not its first name.
            let blank = field.ty.enum_type().and_then(|_| field.ty.number_layout()).unwrap_or(field.ty.clone());
            let column = match field.name == fill.key.name {
                true => Column::from_values(&field.ty, &values),
                false => column.take_or_default(&blank, if has(&fill.prefix, field) { &near } else { &own })?,
            };
            filled.push(field.clone(), column);
        }
        self.emit_block(&filled, sink).map(|_| totals)
    }
}

impl Fill {
    fn is_before(&self, early: &Value, late: &Value) -> bool {
        if self.descending { late.compare(early) } else { early.compare(late) }.is_lt()
    }

    /// `None` past the end of the type.
    fn after(&self, value: &Value) -> Result<Option<Value>> {
        if matches!(value, Value::Float(value) if !value.is_finite()) {
            return Err(not_modelled!("WITH FILL from a value that is not finite"));
        }
        let mut row = Block::of_rows(1);
        row.push(self.key.clone(), Column::from_values(&self.key.ty, std::slice::from_ref(value)));
        Ok(Some(self.next.evaluate(&row)?.value(0)).filter(|next| self.is_before(value, next)))
    }
}
