//! GROUP BY, and the rows that WITH TOTALS, ROLLUP and CUBE add.

use data::sort::{Direction, permutation};
use data::{Block, Column, Field, Result, bail, not_modelled, with_fields};
use expr::aggregate::{Accumulator, Groups};
use expr::{AggregateCall, Bound};
use sql::ast::Subtotals;

use super::{MORE, Runner, Shortcut, Sink, Totals, columns_of, evaluate_all, grouper_for, projection};
use crate::plan::{Aggregation, Flow, Source, has};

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
        let mut runner = self.with_shortcut(Shortcut::of(input, aggregation)?);
        runner.has_aggregate_projection = projection::answers(input, aggregation)?;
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
            let states: u64 = accumulators.iter().map(|accumulator| accumulator.bytes_held()).sum();
            data::check_held(grouper.groups(), grouper.bytes_held() + states).and(MORE)
        })?;
        if self.dry_run.is_some() {
            return Ok(None);
        }
        let most_groups = self.context.settings.number("max_rows_to_group_by");
        if most_groups > 0 && grouper.groups() as u64 > most_groups {
            if self.context.settings.text("group_by_overflow_mode") != "throw" {
                return Err(not_modelled!("which groups group_by_overflow_mode keeps"));
            }
            bail!(TOO_MANY_ROWS, "GROUP BY has {} groups, and max_rows_to_group_by is {most_groups}", grouper.groups());
        }
        has_rows |= runner.counted.get() > 0;

        let mut result = match &keys[..] {
            [] => Block::of_rows(usize::from(has_rows || !aggregation.empty_for_no_rows)),
            _ => Block { fields: keys.clone(), columns: grouper.keys(), rows: grouper.groups() },
        };
        drop(grouper);
        if aggregation.has_empty_set && !has_rows {
            return Err(not_modelled!("an empty grouping set over no rows"));
        }
        if let Some(subtotals) = &aggregation.subtotals {
            return self.with_subtotals(subtotals, result, &calls, accumulators, aggregation.with_totals, sink);
        }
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
        let sorted_by = keys_in_table_order(input, keys)?;
        let order = match &sorted_by[..] {
            [] => hash_order(&result, keys),
            _ => {
                let ascending = |column| (column, Direction { descending: false, nulls_first: false });
                let columns = columns_of(&result, &with_fields(&sorted_by, keys.clone()));
                permutation(&Vec::from_iter(columns.into_iter().map(ascending)), result.rows, None)
            }
        };
        if let Some(order) = order {
            result = result.take(&order);
        }
        self.emit_block(&result, sink).map(|_| totals)
    }

    /// Each level merges the states of the groups that are equal once its dropped keys are set to their defaults.
    fn with_subtotals(
        &self,
        (kind, summed_over): &(Subtotals, Field),
        mut groups: Block,
        calls: &[&(Field, AggregateCall)],
        accumulators: Vec<Box<dyn Accumulator>>,
        with_totals: bool,
        sink: Sink,
    ) -> Result<Totals> {
        let keys = groups.fields.clone();
        for (accumulator, (field, _)) in accumulators.into_iter().zip(calls) {
            let states = accumulator.states(groups.rows)?;
            groups.push(field.clone(), states);
        }
        let in_order = |block: Block| hash_order(&block, &keys).map(|order| block.take(&order)).unwrap_or(block);
        let groups = in_order(groups);
        // The last key is the lowest bit of `dropped`.
        let level = |finer: &Block, dropped: usize, least_rows: usize| -> Result<Block> {
            let key = |(at, key): (usize, &Field)| match dropped >> (keys.len() - 1 - at) & 1 {
                0 => finer.columns[at].clone(),
                _ => Column::defaults(&key.ty, finer.rows.max(least_rows)),
            };
            let mut grouper = grouper_for(&keys);
            let ids = grouper.assign(&Vec::from_iter(keys.iter().enumerate().map(key)), finer.rows.max(least_rows));
            let mut level = Block { fields: keys.clone(), columns: grouper.keys(), rows: grouper.groups() };
            for ((field, call), states) in calls.iter().zip(&finer.columns[keys.len()..]) {
                let mut accumulator = call.function.accumulator();
                accumulator.merge(Groups::Many { ids: &ids[..finer.rows], count: level.rows }, states)?;
                level.push(field.clone(), accumulator.states(level.rows)?);
            }
            Ok(in_order(level))
        };
        let finish = |mut level: Block| -> Result<Block> {
            let (ids, count) = (Vec::from_iter(0..level.rows as u32), level.rows);
            for ((_, call), states) in calls.iter().zip(&mut level.columns[keys.len()..]) {
                *states = merge(call, Groups::Many { ids: &ids, count }, count, states)?;
            }
            Ok(level)
        };
        let (all, mut current) = ((1 << keys.len()) - 1, groups.clone());
        for dropped in (0..=all).filter(|dropped: &usize| *kind == Subtotals::Cube || (dropped + 1).is_power_of_two()) {
            if dropped > 0 {
                current = level(if *kind == Subtotals::Cube { &groups } else { &current }, dropped, 0)?;
            }
            let mut rows = finish(current.clone())?;
            rows.push(summed_over.clone(), vec![dropped as u64; rows.rows].into());
            if self.emit_block(&rows, sink)?.is_break() {
                break;
            }
        }
        with_totals.then(|| finish(level(&groups, all, 1)?)).transpose()
    }
}

fn hash_order(groups: &Block, keys: &[Field]) -> Option<Vec<u32>> {
    let types = Vec::from_iter(keys.iter().map(|key| key.ty.clone()));
    expr::aggregate::group_by_order(&columns_of(groups, keys), &types)
}

/// Under `optimize_aggregation_in_order`, the keys that start the table's sorting key: groups come out in their order.
fn keys_in_table_order(input: Flow, keys: &[Field]) -> Result<Vec<Field>> {
    let Source::Table(scan) = input.source else { return Ok(Vec::new()) };
    if !scan.context.settings.flag("optimize_aggregation_in_order") {
        return Ok(Vec::new());
    }
    let definitions = keys.iter().map(|key| input.definition(&Bound::column(key))).collect::<Result<Vec<_>>>()?;
    let key_for = |element| definitions.iter().position(|definition| definition.as_ref() == Some(element));
    Ok(scan.schema.sorting_key.bound.iter().map_while(key_for).map(|position| keys[position].clone()).collect())
}

fn merge(call: &AggregateCall, groups: Groups, count: usize, states: &Column) -> Result<Column> {
    let mut accumulator = call.function.accumulator();
    accumulator.merge(groups, states)?;
    accumulator.finish(count)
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
