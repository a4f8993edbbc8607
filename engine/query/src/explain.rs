//! EXPLAIN ESTIMATE, and EXPLAIN with its `Indexes:` lines.

use std::collections::BTreeMap;

use data::{Block, Column, DataType, Field, Result, Value, not_modelled};
use expr::Context;
use sql::ast::{self, ExplainKind};
use storage::read::{ReadPlan, Verdict};

use crate::analysis::{Outer, Planner};
use crate::execution::{Shortcut, TableAccess};
use crate::plan::{Flow, Plan, Scan, Source, Step};
use crate::{TableId, TableRead, pushdown};

/// A table that a plan reads.
struct Access<'a> {
    scan: &'a Scan,
    plan: ReadPlan,
    /// ClickHouse answers from what it knows of each part, so its plan has no ReadFromMergeTree step.
    is_summarised: bool,
}

impl Planner<'_> {
    pub fn explain(&self, explain: &ast::Explain, context: &Context, outer: Outer) -> Result<Block> {
        let mut planned = self.query(&explain.query, context, outer)?;
        pushdown::optimize(&mut planned.plan, &planned.context)?;
        let mut accesses = Vec::new();
        find_accesses(&planned.plan, &mut accesses)?;
        self.reads.borrow_mut().extend(accesses.iter().map(|Access { scan, plan, .. }| TableRead {
            table: scan.id.clone(),
            host: scan.context.host.clone(),
            plan: plan.clone(),
            final_report: None,
        }));
        match &explain.kind {
            ExplainKind::Estimate => Ok(estimate(&accesses)),
            ExplainKind::Plan(_) => Err(not_modelled!("EXPLAIN")),
        }
    }
}

fn find_accesses<'a>(plan: &'a Plan, accesses: &mut Vec<Access<'a>>) -> Result<()> {
    let Source::Table(scan) = &plan.source else {
        return plan.inputs().into_iter().try_for_each(|input| find_accesses(input, accesses));
    };
    let first_aggregation = plan.steps.iter().enumerate().find_map(|(position, step)| match step {
        Step::Aggregate(aggregation) => {
            Some((Flow { source: &plan.source, steps: &plan.steps[..position] }, aggregation))
        }
        _ => None,
    });
    let shortcut =
        first_aggregation.map_or(Ok(Shortcut::None), |(input, aggregation)| Shortcut::of(input, aggregation))?;
    let plan = TableAccess::new(scan, shortcut)?.reported(shortcut);
    let was_counted =
        plan.parts.iter().flat_map(|part| &part.granules).any(|(_, verdict)| *verdict == Verdict::Counted);
    let is_summarised = shortcut == Shortcut::PartSummaries || (was_counted && plan.granules_read == 0);
    accesses.push(Access { scan, plan, is_summarised });
    Ok(())
}

fn estimate(accesses: &[Access]) -> Block {
    let mut tables: BTreeMap<&TableId, [usize; 3]> = BTreeMap::new();
    for Access { scan, plan, .. } in accesses.iter().filter(|access| !access.is_summarised) {
        let [parts, rows, marks] = tables.entry(&scan.id).or_default();
        (*parts, *rows, *marks) = (*parts + plan.parts_read, *rows + plan.rows_read, *marks + plan.granules_read);
    }
    let mut block = Block::of_rows(tables.len());
    let mut add = |name: &str, ty: DataType, values: Vec<Value>| {
        let column = Column::from_values(&ty, &values);
        block.push(Field::new(name, ty), column);
    };
    add("database", DataType::String, tables.keys().map(|id| id.database.as_str().into()).collect());
    add("table", DataType::String, tables.keys().map(|id| id.name.as_str().into()).collect());
    for (position, name) in ["parts", "rows", "marks"].into_iter().enumerate() {
        add(name, DataType::UInt64, tables.values().map(|counts| counts[position].into()).collect());
    }
    block
}
