//! Moves filters and limits towards the sources, past just the steps that ClickHouse moves them past.
//!
//! This is part of the model, not only a matter of speed: a filter that reaches a table prunes its granules, and
//! under FINAL can change the answer.

mod joins;
mod limits;
mod numbers;

use data::Result;
use expr::{Bound, Context};
use joins::push_into_join;
use limits::push_limits;
use numbers::bound_numbers;
use sql::ast::SetOperator;

use crate::plan::{Demand, Plan, Scan, Source, Step, all_of, has, is_unrepeatable, substitute};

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
            conditions.splice(..0, operands_of_and(filter).iter().cloned());
            continue;
        }
        let (mut passed, mut stopped) = (Vec::new(), Vec::new());
        if matches!(step, Step::Aggregate(_) | Step::ArrayJoin { .. }) {
            conditions = flattened(&conditions);
        }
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
        Source::Join(join) => push_into_join(join, flattened(&conditions))?,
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
        Step::Sort(_) | Step::Distinct(_) => true,
        Step::ArrayJoin { arrays, .. } => {
            let columns = condition.columns();
            arrays.iter().all(|(_, item)| !has(&columns, item))
        }
        Step::Aggregate(aggregation) => {
            aggregation.having.is_none()
                && aggregation.subtotals.is_none()
                && !aggregation.has_empty_set
                && !aggregation.keys.is_empty()
                && condition.columns().iter().all(|column| has(&aggregation.keys, column))
        }
        Step::Filter(_) | Step::Window(..) | Step::Fill(_) | Step::LimitBy(..) | Step::Limit(..) => false,
    };
    Ok(passes.then(|| condition.clone()))
}

/// Inner ANDs stay as they were written, which is how EXPLAIN shows them.
fn operands_of_and(condition: &Bound) -> &[Bound] {
    condition.arguments_of("and").unwrap_or(std::slice::from_ref(condition))
}

fn flattened(conditions: &[Bound]) -> Vec<Bound> {
    conditions.iter().flat_map(Bound::conjuncts).cloned().collect()
}

fn inform_scan(scan: &mut Scan, mut conditions: Vec<Bound>) -> Result<Vec<Bound>> {
    conditions.splice(..0, scan.sample.clone());
    let earlier = scan.prewhere.iter().chain(&scan.known).flat_map(operands_of_and);
    scan.known = all_of(earlier.chain(&conditions).cloned().collect(), &scan.context)?;
    Ok(conditions)
}
