//! How much of its input a LIMIT needs.

use data::sort::Direction;
use data::{DataType, Field, Result};
use expr::Bound;
use sql::ast::SetOperator;

use crate::plan::{Demand, Flow, Plan, Sort, Source, Step, has};

pub fn push_limits(plan: &mut Plan, mut demand: Demand) -> Result<()> {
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
            Step::Sort(sort) => {
                if let Demand::First(rows) = demand {
                    sort.limit = Some(rows);
                }
                let uses_key = follow_key_order(Flow { source: &plan.source, steps }, sort)?;
                if uses_key && demand != Demand::All { Demand::FirstInKeyOrder } else { Demand::All }
            }
            Step::Aggregate(_) | Step::Window(..) | Step::Fill(_) => Demand::All,
        };
    }
    match &mut plan.source {
        Source::Table(scan) => scan.demand = demand,
        Source::Numbers(numbers) => numbers.demand = demand,
        Source::Blocks(_) => {}
        Source::Join(join) => {
            join.demand = demand;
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
fn follow_key_order(input: Flow, sort: &mut Sort) -> Result<bool> {
    let keys = &mut sort.keys;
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
    sort.parts_are_sorted =
        !scan.is_final && table_key.bound.iter().find(|&key| key == first || !is_fixed(key)) == Some(first);
    if sort.parts_are_sorted {
        for (name, applies) in [("_part_index", scan.parts.len() > 1), ("_part_offset", keys[0].1.descending)] {
            let field = Field::new(name, DataType::UInt64);
            if applies && !has(&scan.schema.columns.all, &field) {
                keys.push((field, Direction { descending: true, nulls_first: false }));
            }
        }
    }
    Ok(first.columns().iter().any(|column| has(&table_key.columns(), column)))
}
