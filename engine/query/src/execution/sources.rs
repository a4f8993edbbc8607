//! Where blocks come from: a MergeTree table, a run of numbers, or other plans.

use std::ops::ControlFlow;

use data::{Block, Column, DataType, Field, Result, bail, not_modelled};
use expr::{Bound, Context, Node};
use sql::ast::SetOperator;
use storage::read::{ReadPlan, Verdict};

use super::{MORE, Runner, Sink, block_rows, check_held, columns_of, grouper_for, narrow, pass_on};
use crate::TableRead;
use crate::plan::{Aggregation, Demand, Flow, Numbers, Plan, Scan, Source, Step, has};

const MAX_NUMBERS: u64 = 1_000_000_000;

/// How an aggregation straight over a table can do with less than reading it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    None,
    /// `count()` takes whole granules from the marks.
    Count,
    /// ClickHouse answers from each part's row count, partition value and min-max index. The model reads the rows
    /// to the same effect, and reports no granule as read.
    PartSummaries,
}

/// The granules that a scan reads, and the number of rows that it need not read to count.
pub struct TableAccess {
    pub plan: ReadPlan,
    pub counted: usize,
}

impl Shortcut {
    pub fn of(input: Flow, aggregation: &Aggregation) -> Result<Shortcut> {
        let Source::Table(scan) = input.source else { return Ok(Shortcut::None) };
        let (filter, rest) = match input.steps {
            [Step::Filter(filter), rest @ ..] => (Some(filter), rest),
            rest => (None, rest),
        };
        if scan.is_final || aggregation.with_totals || rest.iter().any(|step| !matches!(step, Step::Compute(_))) {
            return Ok(Shortcut::None);
        }
        let definition = |value: &Bound| {
            let computed = rest.iter().rev().flat_map(|step| match step {
                Step::Compute(columns) => columns.iter().rev(),
                _ => [].iter().rev(),
            });
            computed.into_iter().try_fold(value.clone(), |value, (field, own)| {
                value.rewrite(&mut |node| Ok((*node == Bound::column(field)).then(|| own.clone())))
            })
        };
        let schema = &scan.schema;
        let mut only_counts = true;
        for (_, call) in &aggregation.calls {
            let argument = call.arguments.first().map(definition).transpose()?;
            match (call.function.name(), argument) {
                ("count", argument) if argument.as_ref().is_none_or(|argument| !argument.ty.is_nullable()) => {}
                ("min" | "max", Some(argument))
                    if schema.primary_key.bound.first() == Some(&argument)
                        || schema.partition_key.columns().iter().any(|field| Bound::column(field) == argument) =>
                {
                    only_counts = false;
                }
                _ => return Ok(Shortcut::None),
            }
        }
        if only_counts && aggregation.keys.is_empty() {
            return Ok(if aggregation.calls.is_empty() { Shortcut::None } else { Shortcut::Count });
        }
        let keys = aggregation.keys.iter().map(|key| definition(&Bound::column(key))).collect::<Result<Vec<_>>>()?;
        let settings = &scan.context.settings;
        let applies = settings.flag("optimize_use_implicit_projections")
            && settings.flag("optimize_use_projections")
            && scan.parts.iter().all(|part| part.data.column("_row_exists").is_none())
            && keys.iter().chain(filter).chain(&scan.prewhere).all(|value| is_same_within_part(value, scan));
        Ok(if applies { Shortcut::PartSummaries } else { Shortcut::None })
    }
}

fn is_same_within_part(value: &Bound, scan: &Scan) -> bool {
    scan.schema.partition_key.bound.contains(value)
        || match &value.node {
            Node::Column(name) => matches!(&**name, "_part" | "_partition_id" | "_partition_value"),
            Node::Call(call) => call.arguments.iter().all(|argument| is_same_within_part(argument, scan)),
            _ => value.columns().is_empty(),
        }
}

impl TableAccess {
    pub fn new(scan: &Scan, shortcut: Shortcut) -> Result<Self> {
        let read = scan.read();
        let mut plan = read.plan()?;
        let counted = if shortcut == Shortcut::Count { read.count_from_marks(&mut plan)? } else { 0 };
        Ok(Self { plan, counted })
    }

    /// The plan as ClickHouse would report it.
    pub fn reported(&self, shortcut: Shortcut) -> ReadPlan {
        let mut plan = self.plan.clone();
        if shortcut == Shortcut::PartSummaries {
            let verdicts = plan.parts.iter_mut().flat_map(|part| &mut part.granules).map(|(_, verdict)| verdict);
            verdicts.filter(|verdict| **verdict == Verdict::Read).for_each(|verdict| *verdict = Verdict::Counted);
            (plan.parts_read, plan.granules_read, plan.rows_read) = (0, 0, 0);
        }
        plan
    }
}

impl Runner<'_> {
    pub(super) fn scan(&self, scan: &Scan, wanted: &[Field], sink: Sink) -> Result<()> {
        let shortcut = self.shortcut;
        let access = TableAccess::new(scan, shortcut)?;
        let plan = access.reported(shortcut);
        check_rows_to_read(plan.rows_read as u64, scan.demand, &scan.context)?;
        self.counted.set(access.counted);
        let runner = Runner::new(&scan.context, self.reads);
        let final_report = scan.read().scan(&access.plan, wanted, &mut |block| {
            if runner.block_rows < data::BLOCK_ROWS { runner.emit_block(&block, sink) } else { pass_on(block, sink) }
        })?;
        let host = scan.context.host.clone();
        self.reads.borrow_mut().push(TableRead { table: scan.id.clone(), host, plan, final_report });
        Ok(())
    }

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
                check_held(set.groups(), 0).and(MORE)
            })?;
            sets.push(set);
        }
        self.run(operands[0].flow(), fields, &mut |block| {
            let mut mask = vec![1; block.rows];
            for set in &sets {
                for (keep, group) in mask.iter_mut().zip(set.find(&columns_of(&block, fields), block.rows)) {
                    *keep &= u8::from((group == super::ABSENT) == (operator == SetOperator::Except));
                }
            }
            pass_on(narrow(&block, wanted).filter(&mask), sink)
        })?;
        Ok(())
    }
}

fn check_rows_to_read(rows: u64, demand: Demand, context: &Context) -> Result<()> {
    let limit = context.settings.number("max_rows_to_read");
    match demand {
        _ if limit == 0 || rows <= limit => Ok(()),
        _ if context.settings.text("read_overflow_mode") != "throw" => {
            Err(not_modelled!("where read_overflow_mode = 'break' stops reading"))
        }
        Demand::All => bail!(TOO_MANY_ROWS, "The query would read {rows} rows, and max_rows_to_read is {limit}"),
        _ => Err(not_modelled!("whether LIMIT stops the reading before max_rows_to_read does")),
    }
}

pub(super) fn replay(blocks: &[Block], sink: Sink) -> Result<()> {
    for block in blocks {
        if pass_on(block.clone(), sink)?.is_break() {
            break;
        }
    }
    Ok(())
}

pub(super) fn count_up(numbers: &Numbers, wanted: &[Field], sink: Sink) -> Result<()> {
    let too_many = || Err(not_modelled!("reading more than {MAX_NUMBERS} generated rows"));
    let available = numbers.count.unwrap_or(u64::MAX);
    let (count, demand) = match numbers.demand {
        Demand::First(rows) => (available.min(rows), Demand::All),
        demand => (available, demand),
    };
    if demand == Demand::All {
        check_rows_to_read(count, demand, &numbers.context)?;
        if count > MAX_NUMBERS {
            return too_many();
        }
    }
    let block_rows = block_rows(&numbers.context);
    for done in (0..count).step_by(block_rows) {
        let mut block = Block::of_rows((count - done).min(block_rows as u64) as usize);
        check_rows_to_read(done + block.rows as u64, Demand::All, &numbers.context)?;
        if done >= MAX_NUMBERS {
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
