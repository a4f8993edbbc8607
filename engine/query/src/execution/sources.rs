//! The sources other than tables and joins: blocks held in memory, a run of numbers, and other plans combined.

use std::ops::ControlFlow;

use data::{Block, Column, DataType, Field, Result, not_modelled};
use sql::ast::SetOperator;

use super::{ABSENT, MORE, Runner, Sink, block_rows, columns_of, grouper_for, narrow, pass_on};
use crate::plan::{Demand, Numbers, Plan, has};

const MAX_NUMBERS: u64 = 1_000_000_000;
const MAX_BLOCKS: u64 = 2_000_000;

impl Runner<'_> {
    pub(super) fn combine(
        &self,
        operator: SetOperator,
        operands: &[Plan],
        fields: &[Field],
        wanted: &[Field],
        sink: Sink,
    ) -> Result<()> {
        if operator == SetOperator::Union {
            let mut flow = ControlFlow::Continue(());
            for operand in operands {
                if flow.is_continue() {
                    self.run(operand.flow(), wanted, &mut |block| sink(block).inspect(|&answer| flow = answer))?;
                }
            }
            return Ok(());
        }
        // EXCEPT and INTERSECT keep or drop every copy of a row: they do not count copies.
        let mut sets = Vec::new();
        for operand in &operands[1..] {
            let mut set = grouper_for(fields);
            self.run(operand.flow(), fields, &mut |block| {
                set.assign(&columns_of(&block, fields), block.rows);
                data::check_held(set.groups(), set.bytes_held()).and(MORE)
            })?;
            sets.push(set);
        }
        self.run(operands[0].flow(), fields, &mut |block| {
            let mut mask = vec![1; block.rows];
            for set in &sets {
                for (keep, group) in mask.iter_mut().zip(set.find(&columns_of(&block, fields), block.rows)) {
                    *keep &= u8::from((group == ABSENT) == (operator == SetOperator::Except));
                }
            }
            pass_on(narrow(&block, wanted).filter(&mask), sink)
        })?;
        Ok(())
    }

    pub(super) fn count_up(&self, numbers: &Numbers, wanted: &[Field], sink: Sink) -> Result<()> {
        let block_rows = block_rows(&numbers.context);
        let most = MAX_NUMBERS.min(MAX_BLOCKS * block_rows as u64);
        let too_many =
            || Err(not_modelled!("reading more than {MAX_NUMBERS} generated rows, or {MAX_BLOCKS} blocks of them"));
        let available = numbers.count.unwrap_or(u64::MAX);
        let (count, demand) = match numbers.demand {
            Demand::First(rows) => (available.min(rows), Demand::All),
            demand => (available, demand),
        };
        let check = |rows| match self.check_rows_to_read(rows, &numbers.context) {
            Err(_) if numbers.is_narrowed => Err(not_modelled!("max_rows_to_read on filtered numbers")),
            checked => checked,
        };
        if demand == Demand::All {
            check(count)?;
            if count > most {
                return too_many();
            }
        }
        for done in (0..count).step_by(block_rows) {
            let mut block = Block::of_rows((count - done).min(block_rows as u64) as usize);
            check(done + block.rows as u64)?;
            if done >= most {
                return too_many();
            }
            if has(wanted, &numbers.field) {
                let first = numbers.start.wrapping_add(done.wrapping_mul(numbers.stride));
                let column = match (&numbers.field.ty, numbers.stride) {
                    (DataType::UInt8, _) => Column::from(vec![0u8; block.rows]),
                    (_, 1) => (0..block.rows).map(|row| first.wrapping_add(row as u64)).collect(),
                    (_, stride) => {
                        (0..block.rows).map(|row| first.wrapping_add((row as u64).wrapping_mul(stride))).collect()
                    }
                };
                block.push(numbers.field.clone(), column);
            }
            if sink(block)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn replay(blocks: &[Block], wanted: &[Field], sink: Sink) -> Result<()> {
    for block in blocks {
        storage::table::require_known(block, wanted)?;
        if pass_on(block.clone(), sink)?.is_break() {
            break;
        }
    }
    Ok(())
}
