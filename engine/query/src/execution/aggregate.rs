//! GROUP BY, and the row that WITH TOTALS adds.

use data::{Block, Column, Field, Result, with_fields};
use expr::aggregate::{Accumulator, Groups};
use expr::{AggregateCall, Bound};

use super::{MORE, Runner, Shortcut, Sink, Totals, check_held, columns_of, evaluate_all, grouper_for};
use crate::plan::{Aggregation, Flow, has};

impl Runner<'_> {
    pub(super) fn aggregate(
        &self,
        input: Flow,
        aggregation: &Aggregation,
        wanted: &[Field],
        sink: Sink,
    ) -> Result<Totals> {
        let Aggregation { keys, having, .. } = aggregation;
        let wanted = with_fields(wanted, having.iter().flat_map(Bound::columns));
        let calls: Vec<_> = aggregation.calls.iter().filter(|(field, _)| has(&wanted, field)).collect();
        let arguments = calls.iter().flat_map(|(_, call)| &call.arguments);
        let needed = with_fields(keys, arguments.flat_map(Bound::columns));

        let mut grouper = grouper_for(keys);
        let mut accumulators: Vec<_> = calls.iter().map(|(_, call)| call.function.accumulator()).collect();
        let mut has_rows = false;
        let runner = self.with_shortcut(Shortcut::of(input, aggregation)?);
        let only_counts = runner.shortcut == Shortcut::Count;
        let mut count = 0;
        runner.run(input, if only_counts { &[] } else { &needed }, &mut |block| {
            has_rows = true;
            if only_counts {
                count += block.rows;
                return MORE;
            }
            let ids = (!keys.is_empty()).then(|| grouper.assign(&columns_of(&block, keys), block.rows));
            let groups = match &ids {
                Some(ids) => Groups::Many { ids, count: grouper.groups() },
                None => Groups::One { rows: block.rows },
            };
            for (accumulator, (_, call)) in accumulators.iter_mut().zip(&calls) {
                accumulator.add(groups, &evaluate_all(&call.arguments, &block)?)?;
            }
            check_held(grouper.groups(), grouper.groups() as u64 * 8 * (3 + needed.len() as u64)).and(MORE)
        })?;
        if self.dry_run.is_some() {
            return Ok(None);
        }
        has_rows |= runner.counted.get() > 0;

        let mut result = match &keys[..] {
            [] => Block::of_rows(usize::from(has_rows || !aggregation.empty_for_no_rows)),
            _ => Block { fields: keys.clone(), columns: grouper.keys(), rows: grouper.groups() },
        };
        drop(grouper);
        let mut totals = None;
        if aggregation.with_totals {
            totals = Some(finish_with_totals(&mut result, &calls, accumulators, having.as_ref())?);
        } else {
            for (accumulator, (field, _)) in accumulators.into_iter().zip(&calls) {
                let column = match only_counts {
                    true => Column::from(vec![(count + runner.counted.get()) as u64; result.rows]),
                    false => accumulator.finish(result.rows)?,
                };
                result.push(field.clone(), column);
            }
        }
        let key_types = Vec::from_iter(result.fields.iter().take(keys.len()).map(|key| key.ty.clone()));
        if let Some(order) = expr::aggregate::group_by_order(&columns_of(&result, keys), &key_types) {
            result = result.take(&order);
        }
        self.emit_block(&result, sink).map(|_| totals)
    }
}

/// Adds the results to the keys in `groups`, drops the groups that fail HAVING, and gives the totals of the others.
fn finish_with_totals(
    groups: &mut Block,
    calls: &[&(Field, AggregateCall)],
    accumulators: Vec<Box<dyn Accumulator>>,
    having: Option<&Bound>,
) -> Result<Block> {
    let defaults = groups.fields.iter().map(|key| Column::defaults(&key.ty, 1)).collect();
    let mut totals = Block { fields: groups.fields.clone(), columns: defaults, rows: 1 };
    let merge = |call: &AggregateCall, groups: Groups, count: usize, states: &Column| {
        let mut accumulator = call.function.accumulator();
        accumulator.merge(groups, states)?;
        accumulator.finish(count)
    };
    let count = groups.rows;
    let ids: Vec<u32> = (0..count as u32).collect();
    let states = accumulators.into_iter().map(|accumulator| accumulator.states(count)).collect::<Result<Vec<_>>>()?;
    for ((field, call), states) in calls.iter().zip(&states) {
        groups.push(field.clone(), merge(call, Groups::Many { ids: &ids, count }, count, states)?);
    }
    let kept = match having {
        Some(having) => Column::selected_rows(&having.matches(groups)?),
        None => ids,
    };
    *groups = groups.take(&kept);
    for ((field, call), states) in calls.iter().zip(&states) {
        totals.push(field.clone(), merge(call, Groups::One { rows: kept.len() }, 1, &states.take(&kept))?);
    }
    Ok(totals)
}
