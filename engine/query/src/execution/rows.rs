//! The steps that drop or repeat rows: DISTINCT, LIMIT BY, LIMIT and ARRAY JOIN.

use std::ops::ControlFlow;

use data::sort::compare_rows;
use data::{Block, Column, Field, Result, bail, with_fields};

use super::{ABSENT, Runner, Sink, Totals, column_of, columns_of, grouper_for, narrow, pass_on};
use crate::plan::{Flow, Slice, Sort, Step, has};

impl Runner<'_> {
    /// DISTINCT is `LIMIT 1 BY` all its columns.
    pub(super) fn limit_by(
        &self,
        input: Flow,
        slice: Slice,
        keys: &[Field],
        wanted: &[Field],
        sink: Sink,
    ) -> Result<Totals> {
        let kept = slice.offset..slice.end();
        let mut grouper = (!is_sorted_by(input, keys)).then(|| grouper_for(keys));
        let mut seen: Vec<u64> = Vec::new();
        let (mut last_key, mut run_length): (Option<Vec<Column>>, u64) = (None, 0);
        self.run(input, &with_fields(wanted, keys.iter().cloned()), &mut |block| {
            let key = columns_of(&block, keys);
            let mask: Vec<u8> = if let Some(grouper) = &mut grouper {
                let groups = grouper.assign(&key, block.rows);
                data::check_held(grouper.groups(), grouper.bytes_held() + 8 * seen.len() as u64)?;
                seen.resize(grouper.groups(), 0);
                let count = |group: u32| {
                    seen[group as usize] += 1;
                    u8::from(kept.contains(&(seen[group as usize] - 1)))
                };
                groups.into_iter().map(count).collect()
            } else {
                let mut changes = data::sort::key_changes(&key, block.rows);
                let continues =
                    last_key.as_ref().is_some_and(|last| compare_rows(last, last[0].len() - 1, &key, 0).is_eq());
                changes[0] = u8::from(!continues);
                for change in &mut changes {
                    run_length = if *change == 0 { run_length + 1 } else { 0 };
                    *change = u8::from(kept.contains(&run_length));
                }
                last_key = Some(key);
                changes
            };
            pass_on(narrow(&block, wanted).filter(&mask), sink)
        })
    }

    pub(super) fn limit(
        &self,
        input: Flow,
        slice: Slice,
        ties: &[Field],
        wanted: &[Field],
        sink: Sink,
    ) -> Result<Totals> {
        let mut seen = 0;
        let mut last_key = None;
        self.run(input, &with_fields(wanted, ties.iter().cloned()), &mut |block| {
            let position = |row: u64| row.saturating_sub(seen).min(block.rows as u64) as usize;
            let (start, mut end) = (position(slice.offset), position(slice.end()));
            seen += block.rows as u64;
            let mut is_complete = seen >= slice.end();
            if is_complete && !ties.is_empty() && slice.count > 0 {
                let key = columns_of(&block, ties);
                let (last, last_row) = &*last_key.get_or_insert_with(|| (key.clone(), end - 1));
                end += (end..block.rows).take_while(|&row| compare_rows(last, *last_row, &key, row).is_eq()).count();
                is_complete = end < block.rows;
            }
            let flow = pass_on(block.slice(start..end), sink)?;
            Ok(if is_complete { ControlFlow::Break(()) } else { flow })
        })
    }

    pub(super) fn array_join(
        &self,
        input: Flow,
        arrays: &[(Field, Field)],
        left: bool,
        wanted: &[Field],
        sink: Sink,
    ) -> Result<Totals> {
        let is_item = |field: &Field| arrays.iter().any(|(_, item)| item.name == field.name);
        let repeated: Vec<Field> = wanted.iter().filter(|field| !is_item(field)).cloned().collect();
        let needed = with_fields(&repeated, arrays.iter().map(|(array, _)| array.clone()));
        let totals = self.run(input, &needed, &mut |block| {
            let columns: Vec<_> = arrays.iter().map(|(array, _)| column_of(&block, array).arrays().trimmed()).collect();
            if columns.iter().any(|column| column.offsets != columns[0].offsets) {
                bail!(SIZES_OF_ARRAYS_DONT_MATCH, "The arrays of one ARRAY JOIN must have equal sizes in each row");
            }
            // LEFT gives an empty array one row, with no item.
            let (mut rows, mut items) = (if left { Vec::new() } else { columns[0].item_rows() }, Vec::new());
            for (row, ends) in columns[0].offsets.windows(2).enumerate().take_while(|_| left) {
                items.extend(ends[0]..ends[1]);
                items.extend((ends[0] == ends[1]).then_some(ABSENT));
                rows.resize(items.len(), row as u32);
            }
            let others = narrow(&block, &repeated);
            let piece = |range: std::ops::Range<usize>| {
                let copies = others.columns.iter().map(|column| column.take_copies(&rows[range.clone()]));
                let mut piece =
                    Block { fields: others.fields.clone(), columns: copies.collect::<Result<_>>()?, rows: range.len() };
                for (column, (_, item)) in columns.iter().zip(arrays).filter(|(_, (_, item))| has(wanted, item)) {
                    let values = match left {
                        true => column.items.take_or_default(&item.ty, &items[range.clone()])?,
                        false => column.items.slice(range.clone()),
                    };
                    piece.push(item.clone(), values);
                }
                Ok(piece)
            };
            self.emit(rows.len(), &piece, sink)
        })?;
        match totals {
            Some(_) => Err(data::not_modelled!("ARRAY JOIN over the row of WITH TOTALS")),
            None => Ok(None),
        }
    }
}

/// Whether rows with equal keys are next to each other.
fn is_sorted_by(flow: Flow, keys: &[Field]) -> bool {
    let Some(Step::Sort(Sort { keys: sorted, .. })) = flow.steps.last() else { return false };
    let is_float = |key: &Field| key.ty.base().is_float();
    !keys.is_empty()
        && !keys.iter().any(is_float)
        && sorted.get(..keys.len()).is_some_and(|first| keys.iter().all(|key| first.iter().any(|(own, _)| own == key)))
}
