//! Moves filters and limits towards the sources, past just the steps that ClickHouse moves them past.
//!
//! This is part of the model, not only a matter of speed: a filter that reaches a table prunes its granules, and
//! under FINAL can change the answer.

use data::sort::Direction;
use data::{Block, Column, DataType, Field, Result};
use expr::{Bound, Context, Node};
use sql::ast::{JoinKind, SetOperator, Strictness};

use crate::plan::{
    Demand, Flow, Join, Numbers, Plan, Scan, Side, Source, Step, all_of, as_field, has, is_unrepeatable, replace,
    substitute,
};

pub fn optimize(plan: &mut Plan, context: &Context) -> Result<()> {
    push_filters(plan, Vec::new(), context)?;
    push_limits(plan, Demand::All)
}

/// Applies `conditions` to the plan's output, each as early as it can go.
fn push_filters(plan: &mut Plan, mut conditions: Vec<Bound>, context: &Context) -> Result<()> {
    let mut reversed = Vec::new();
    while let Some(step) = plan.steps.pop() {
        if let Step::Filter(filter) = &step
            && !filter.contains(&is_unrepeatable)
        {
            conditions.splice(..0, filter.conjuncts().into_iter().cloned());
            continue;
        }
        let (mut passed, mut stopped) = (Vec::new(), Vec::new());
        for condition in conditions {
            match before(&step, &condition)? {
                Some(moved) => passed.push(moved),
                None => stopped.push(condition),
            }
        }
        reversed.extend(all_of(stopped, context)?.map(Step::Filter));
        // A filter that must stay in one piece still tells the table what to prune.
        if let (Step::Filter(filter), []) = (&step, &plan.steps[..])
            && let Source::Table(scan) = &mut plan.source
        {
            scan.known = Some(filter.clone());
        }
        reversed.push(step);
        conditions = passed;
    }
    let remaining = match &mut plan.source {
        Source::Table(scan) => inform_scan(scan, conditions)?,
        Source::Numbers(numbers) => {
            conditions.iter().for_each(|condition| bound_numbers(numbers, condition));
            conditions
        }
        Source::Blocks(_) => conditions,
        Source::Join(join) => push_into_join(join, conditions)?,
        Source::Combined { operator, operands, .. } => {
            let (passed, stopped) =
                if *operator == SetOperator::Union { (conditions, vec![]) } else { (vec![], conditions) };
            operands.iter_mut().try_for_each(|operand| push_filters(operand, passed.clone(), context))?;
            stopped
        }
    };
    plan.steps.extend(all_of(remaining, context)?.map(Step::Filter));
    plan.steps.extend(reversed.into_iter().rev());
    Ok(())
}

/// The condition that does the same before the step, if there is one.
fn before(step: &Step, condition: &Bound) -> Result<Option<Bound>> {
    let passes = match step {
        Step::Compute(columns) => return substitute(condition, columns),
        Step::Sort { .. } | Step::Distinct(_) => true,
        Step::ArrayJoin { arrays, .. } => {
            let columns = condition.columns();
            arrays.iter().all(|(_, item)| !has(&columns, item))
        }
        Step::Aggregate(aggregation) => {
            !aggregation.with_totals
                && !aggregation.keys.is_empty()
                && condition.columns().iter().all(|column| has(&aggregation.keys, column))
        }
        Step::Filter(_) | Step::Window(..) | Step::LimitBy(..) | Step::Limit(..) => false,
    };
    Ok(passes.then(|| condition.clone()))
}

fn inform_scan(scan: &mut Scan, conditions: Vec<Bound>) -> Result<Vec<Bound>> {
    let earlier = scan.prewhere.iter().chain(&scan.known).flat_map(Bound::conjuncts);
    scan.known = all_of(earlier.chain(&conditions).cloned().collect(), &scan.context)?;
    Ok(conditions)
}

/// ClickHouse generates only the numbers that the filter can pass, so `system.numbers WHERE number < 10` ends.
fn bound_numbers(numbers: &mut Numbers, condition: &Bound) {
    let Some((least, greatest)) = number_range(condition, &Bound::column(&numbers.field)) else { return };
    let (start, stride) = (i128::from(numbers.start), i128::from(numbers.stride));
    let before_wrapping = (i128::from(u64::MAX) - start) / stride + 1;
    let available = numbers.count.map_or(before_wrapping, i128::from);
    if numbers.field.ty != DataType::UInt64 || available > before_wrapping {
        return;
    }
    let skipped = ((least - start).max(0) + stride - 1) / stride;
    let end = ((greatest - start).div_euclid(stride) + 1).min(available);
    numbers.start = (start + skipped * stride) as u64;
    if numbers.count.is_some() || end < available {
        numbers.count = Some((end - skipped).max(0) as u64);
    }
}

/// The least and the greatest number that can satisfy the condition.
fn number_range(condition: &Bound, number: &Bound) -> Option<(i128, i128)> {
    const END: i128 = u64::MAX as i128;
    let Node::Call(call) = &condition.node else { return None };
    let hull = |a: (i128, i128), b: (i128, i128)| (a.0.min(b.0), a.1.max(b.1));
    let integer =
        |bound: &Bound| Some(bound.as_constant().filter(|_| bound.ty.is_integer())?.as_i128()?.clamp(-1, END + 1));
    let mut parts = call.arguments.iter().map(|argument| number_range(argument, number));
    match (call.name, &call.arguments[..]) {
        ("or", _) => parts.try_fold((END, 0), |all, part| Some(hull(all, part?))),
        ("and", _) => parts.flatten().reduce(|a, b| (a.0.max(b.0), a.1.min(b.1))),
        ("in", [left, Bound { node: Node::Set(set), .. }]) if left == number => {
            let [Column::U64(members)] = &set.members[..] else { return None };
            Some(members.iter().fold((END, 0), |all, &member| hull(all, (member.into(), member.into()))))
        }
        (name, [left, right]) if left == number || right == number => {
            let value = integer(if left == number { right } else { left })?;
            match (name, left == number) {
                ("equals", _) => Some((value, value)),
                ("less", true) | ("greater", false) => Some((0, value - 1)),
                ("lessOrEquals", true) | ("greaterOrEquals", false) => Some((0, value)),
                ("greater", true) | ("less", false) => Some((value + 1, END)),
                ("greaterOrEquals", true) | ("lessOrEquals", false) => Some((value, END)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Gives back the conditions that must wait for the join.
fn push_into_join(join: &mut Join, conditions: Vec<Bound>) -> Result<Vec<Bound>> {
    narrow_outer_join(join, &conditions);
    let is_plain_inner = (join.kind, join.strictness) == (JoinKind::Inner, Strictness::All);
    let mut conditions = conditions;
    let (mut left, mut right, mut remaining) = (Vec::new(), Vec::new(), Vec::new());
    if is_plain_inner {
        conditions.splice(..0, std::mem::take(&mut join.residual));
    }
    for condition in &conditions {
        if is_plain_inner && let Ok(Some(key)) = join.key_from(condition) {
            join.keys.push(key);
        }
    }
    for condition in conditions {
        let side = join.side_of(&condition).filter(|&side| accepts_filter(join, side));
        let (own, other) = match side {
            Some(Side::Left) => (&mut left, &mut right),
            Some(Side::Right) => (&mut right, &mut left),
            None => {
                remaining.push(condition);
                continue;
            }
        };
        other.extend(across_keys(join, &condition)?);
        own.push(condition);
    }
    // ON may filter the side whose unmatched rows are dropped.
    for condition in std::mem::take(&mut join.residual) {
        match join.side_of(&condition).filter(|&side| !join.preserves(side) && !condition.contains(&is_unrepeatable)) {
            Some(Side::Left) => left.push(condition),
            Some(Side::Right) => right.push(condition),
            None => join.residual.push(condition),
        }
    }
    push_filters(&mut join.left, left, &join.context)?;
    push_filters(&mut join.right, right, &join.context)?;
    Ok(remaining)
}

/// Whether filtering a side before the join is the same as filtering after it.
fn accepts_filter(join: &Join, side: Side) -> bool {
    match join.kind {
        JoinKind::Full => false,
        JoinKind::Inner => join.strictness == Strictness::All,
        _ => join.preserves(side),
    }
}

/// An outer join whose unmatched rows would all be filtered out is an inner join.
fn narrow_outer_join(join: &mut Join, conditions: &[Bound]) {
    if join.strictness != Strictness::All || !join.context.settings.flag("query_plan_convert_outer_join_to_inner_join")
    {
        return;
    }
    let rejects_missing = |side| {
        conditions.iter().filter(|condition| join.side_of(condition) == Some(side)).any(|condition| {
            let fields = condition.columns();
            // The left side's USING column may hold the right side's value.
            if join.keys.iter().any(|key| key.is_using && as_field(&key.left).is_some_and(|key| has(&fields, &key))) {
                return false;
            }
            let columns = fields.iter().map(|field| Column::defaults(&field.ty, 1)).collect();
            condition.matches(&Block { fields, columns, rows: 1 }).is_ok_and(|mask| mask[0] == 0)
        })
    };
    let keeps_left = join.preserves(Side::Left) && !rejects_missing(Side::Right);
    let keeps_right = join.preserves(Side::Right) && !rejects_missing(Side::Left);
    join.kind = match (keeps_left, keeps_right) {
        (true, true) => JoinKind::Full,
        (true, false) => JoinKind::Left,
        (false, true) => JoinKind::Right,
        (false, false) => JoinKind::Inner,
    };
}

/// A condition on one side's keys, restated for the other side.
fn across_keys(join: &Join, condition: &Bound) -> Result<Option<Bound>> {
    let mut restated = condition.clone();
    for column in condition.columns() {
        let column = Bound::column(&column);
        let partner = join.keys.iter().find_map(|key| match () {
            () if key.left == column => Some(&key.right),
            () if key.right == column => Some(&key.left),
            () => None,
        });
        match partner.filter(|partner| as_field(partner).is_some() || partner.arguments_of("CAST").is_some()) {
            Some(partner) => restated = replace(&restated, &column, partner)?,
            None => return Ok(None),
        }
    }
    Ok(Some(restated))
}

fn push_limits(plan: &mut Plan, mut demand: Demand) -> Result<()> {
    let loosen = |demand| if demand == Demand::All { Demand::All } else { Demand::UntilSatisfied };
    for position in (0..plan.steps.len()).rev() {
        let (steps, rest) = plan.steps.split_at_mut(position);
        demand = match &mut rest[0] {
            Step::Compute(_) => demand,
            Step::Filter(_) if demand == Demand::FirstInKeyOrder => demand,
            Step::Limit(slice, ties) if ties.is_empty() && slice.count != u64::MAX => Demand::First(slice.end()),
            Step::Limit(_, ties) if !ties.is_empty() => Demand::UntilSatisfied,
            Step::Limit(..) | Step::Filter(_) | Step::ArrayJoin { .. } | Step::Distinct(_) | Step::LimitBy(..) => {
                loosen(demand)
            }
            Step::Sort { keys, limit } => {
                if let Demand::First(rows) = demand {
                    *limit = Some(rows);
                }
                let in_key_order = follow_key_order(Flow { source: &plan.source, steps }, keys)?;
                if in_key_order && demand != Demand::All { Demand::FirstInKeyOrder } else { Demand::All }
            }
            Step::Aggregate(_) | Step::Window(..) => Demand::All,
        };
    }
    match &mut plan.source {
        Source::Table(scan) => scan.demand = demand,
        Source::Numbers(numbers) => numbers.demand = demand,
        Source::Blocks(_) => {}
        Source::Join(join) => {
            push_limits(&mut join.left, loosen(demand))?;
            push_limits(&mut join.right, Demand::All)?;
        }
        Source::Combined { operator, operands, .. } => {
            let demand = if *operator == SetOperator::Union { demand } else { Demand::All };
            operands.iter_mut().try_for_each(|operand| push_limits(operand, demand))?;
        }
    }
    Ok(())
}

/// Whether ClickHouse may read the table in key order instead of sorting it. It then merges the parts last first,
/// and for DESC reads each backwards. Further `keys` put equal rows in that same order.
fn follow_key_order(input: Flow, keys: &mut Vec<(Field, Direction)>) -> Result<bool> {
    let Source::Table(scan) = input.source else { return Ok(false) };
    let Some(first) = input.definition(&Bound::column(&keys[0].0))? else { return Ok(false) };
    let table_key = &scan.schema.sorting_key;
    if !scan.context.settings.flag("optimize_read_in_order") {
        return Ok(false);
    }
    let is_fixed = |key: &Bound| {
        let fixes = |a: &Bound, b: &Bound| a == key && b.as_constant().is_some();
        let mut equalities =
            scan.known.iter().flat_map(Bound::conjuncts).filter_map(|part| part.arguments_of("equals"));
        equalities.any(|sides| fixes(&sides[0], &sides[1]) || fixes(&sides[1], &sides[0]))
    };
    let first = first.arguments_of("tuple").and_then(<[Bound]>::first).unwrap_or(&first);
    if !scan.is_final && table_key.bound.iter().find(|&key| key == first || !is_fixed(key)) == Some(first) {
        for (name, applies) in [("_part_index", scan.parts.len() > 1), ("_part_offset", keys[0].1.descending)] {
            let field = Field::new(name, DataType::UInt64);
            if applies && !has(&scan.schema.columns.all, &field) {
                keys.push((field, Direction { descending: true, nulls_first: false }));
            }
        }
    }
    Ok(first.columns().iter().any(|column| has(&table_key.columns(), column)))
}
