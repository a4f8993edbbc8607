//! Reading a MergeTree table, and the ways that ClickHouse gets out of reading all of it.

use std::sync::Arc;

use data::{BLOCK_ROWS, Field, Result, Value, bail, not_modelled};
use expr::{Bound, Context, Node};
use sql::ast;
use storage::read::{Read, ReadPlan, Verdict};
use storage::table::ROW_EXISTS;
use storage::{Part, Schema};

use super::projection::possible_projection;
use super::{Runner, Sink, pass_on};
use crate::TableRead;
use crate::plan::{Aggregation, Demand, Flow, Scan, Source, Step, all_of, is_unrepeatable};

/// How an aggregation or a sort straight over a table can do with less than reading it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    None,
    /// `count()` takes whole granules from the marks.
    Count,
    /// ClickHouse answers from each part's row count, partition value and min-max index. The model reads the rows
    /// to the same effect, and reports no granule as read.
    PartSummaries,
    /// ORDER BY the key with a LIMIT reads each part from one end. Breaking off ends only that part.
    FromEnds {
        backwards: bool,
    },
}

/// What a scan would do, as a dry run finds it.
pub struct Access {
    pub read: TableRead,
    pub schema: Arc<Schema>,
    pub columns: Vec<Field>,
    /// Whether any granule's rows are accounted for without being read.
    pub uses_shortcut: bool,
    pub projection: Option<String>,
}

impl Shortcut {
    pub fn of(input: Flow, aggregation: &Aggregation) -> Result<Shortcut> {
        let Source::Table(scan) = input.source else { return Ok(Shortcut::None) };
        let ([Step::Filter(_), rest @ ..] | rest) = input.steps;
        if scan.is_final
            || scan.sample.is_some()
            || aggregation.subtotals.is_some()
            || aggregation.with_totals
            || rest.iter().any(|step| !matches!(step, Step::Compute(_)))
        {
            return Ok(Shortcut::None);
        }
        let definition = |value: &Bound| input.definition(value);
        let schema = &scan.schema;
        let is_indexed = |value: &Bound| {
            schema.primary_key.bound.first() == Some(value)
                || schema.partition_key.columns().iter().any(|field| Bound::column(field) == *value)
        };
        let mut only_counts = true;
        for (_, call) in &aggregation.calls {
            match (call.function.name(), call.arguments.first()) {
                ("count", argument) if argument.is_none_or(|argument| !argument.ty.is_nullable()) => {}
                ("min" | "max", Some(argument)) if definition(argument)?.is_some_and(|value| is_indexed(&value)) => {
                    only_counts = false;
                }
                _ => return Ok(Shortcut::None),
            }
        }

        if only_counts && aggregation.keys.is_empty() && aggregation.calls.len() == 1 {
            return Ok(Shortcut::Count);
        }
        let keys = aggregation.keys.iter().map(|key| definition(&Bound::column(key)));
        let Some(keys) = keys.collect::<Result<Option<Vec<_>>>>()? else { return Ok(Shortcut::None) };
        let applies = summaries_suffice(scan) && keys.iter().all(|key| is_same_within_part(key, scan));
        Ok(if applies { Shortcut::PartSummaries } else { Shortcut::None })
    }
}

/// Whether the filter takes or leaves whole parts, and their row counts can be trusted.
fn summaries_suffice(scan: &Scan) -> bool {
    let settings = &scan.context.settings;
    settings.flag("optimize_use_implicit_projections")
        && settings.flag("optimize_use_projections")
        && scan.parts.iter().all(|part| part.data.column(ROW_EXISTS).is_none())
        && scan.known.iter().all(|filter| is_same_within_part(filter, scan))
}

fn is_hint(node: &Bound) -> bool {
    node.arguments_of("indexHint").is_some()
}

fn is_same_within_part(value: &Bound, scan: &Scan) -> bool {
    scan.schema.partition_key.bound.contains(value)
        || is_hint(value)
        || match &value.node {
            Node::Column(name) => matches!(&**name, "_part" | "_partition_id" | "_partition_value"),
            Node::Call(call) => {
                !is_unrepeatable(value) && call.arguments.iter().all(|argument| is_same_within_part(argument, scan))
            }
            _ => value.columns().is_empty(),
        }
}

impl Runner<'_> {
    pub(super) fn scan(&self, scan: &Scan, wanted: &[Field], sink: Sink) -> Result<()> {
        let (context, filter);
        let mut read = scan.read();
        // The summaries never get as far as the indexes, so nothing can insist on one or hint at one.
        if self.shortcut == Shortcut::PartSummaries {
            let first_keys =
                scan.parts.iter().filter_map(|part| part.primary_index.first()).filter(|marks| !marks.is_empty());
            if first_keys
                .map(|marks| marks.value(marks.len() - 1))
                .any(|last| matches!(last, Value::Float(last) if last.is_nan()))
            {
                return Err(not_modelled!("an answer from an index that holds NaN"));
            }
            context = without_forced_indexes(&scan.context)?;
            let conditions = scan.known.iter().flat_map(Bound::conjuncts).filter(|part| !part.contains(&is_hint));
            filter = all_of(conditions.cloned().collect(), &context)?;
            (read.context, read.filter) = (&context, filter.as_ref());
        }
        let (plan, counted) = if self.shortcut == Shortcut::Count { read.plan_count()? } else { (read.plan()?, 0) };
        self.counted.set(counted);
        let summarised = (self.shortcut == Shortcut::PartSummaries).then(|| as_summarised(&plan));
        if let Some(accesses) = self.dry_run {
            let plan = summarised.unwrap_or(plan);
            let mut verdicts = plan.parts.iter().flat_map(|part| &part.granules);
            accesses.borrow_mut().push(Access {
                schema: scan.schema.clone(),

                columns: wanted.to_vec(),

                uses_shortcut: verdicts.any(|(_, verdict)| *verdict == Verdict::Counted),
                projection: possible_projection(scan, wanted),
                read: scan.record(plan, None),
            });
            return Ok(());
        }
        if summarised.is_none() {
            self.check_forced_projection(scan, &plan, wanted)?;
            self.check_scan(scan, &plan, wanted)?;
        }
        let runner = Runner::new(&scan.context, self.reads);
        let mut in_blocks =
            |block| if runner.block_rows < BLOCK_ROWS { runner.emit_block(&block, sink) } else { pass_on(block, sink) };
        let final_report = match self.shortcut {
            Shortcut::FromEnds { backwards } => {
                scan_from_ends(&read, &plan, backwards, wanted, &mut in_blocks).map(|()| None)?
            }
            _ => read.scan(&plan, wanted, &mut in_blocks)?,
        };
        self.reads.borrow_mut().push(scan.record(summarised.unwrap_or(plan), final_report));
        Ok(())
    }

    /// ClickHouse applies `max_rows_to_read` to the chosen granules before reading any, unless a LIMIT with no
    /// filter, or a LIMIT in key order, says that it will not need them all.
    fn check_scan(&self, scan: &Scan, plan: &ReadPlan, wanted: &[Field]) -> Result<()> {
        let check = |rows: usize| self.check_rows_to_read(rows as u64, &scan.context);
        let Err(error) = check(plan.rows_read) else { return Ok(()) };
        if let Some(projection) = possible_projection(scan, wanted) {
            return Err(not_modelled!("max_rows_to_read where ClickHouse may read the projection {projection}"));
        }
        let is_filtered = scan.known.is_some() || scan.is_final;
        match scan.demand {
            Demand::First(rows) if !is_filtered && check(rows_of_first_granules(scan, rows)).is_ok() => Ok(()),
            Demand::First(_) if !is_filtered => Err(not_modelled!("how much a LIMIT reads under max_rows_to_read")),
            Demand::FirstInKeyOrder => Err(not_modelled!("how much a LIMIT in key order reads under max_rows_to_read")),
            _ => Err(error),
        }
    }

    /// The limit is on the whole statement.
    pub(super) fn check_rows_to_read(&self, rows: u64, context: &Context) -> Result<()> {
        let limit = context.settings.number("max_rows_to_read");
        let earlier: u64 = self.reads.borrow().iter().map(|read| read.plan.rows_read as u64).sum();
        let rows = rows.saturating_add(earlier);
        if limit == 0 || rows <= limit {
            return Ok(());
        }
        if context.settings.text("read_overflow_mode") != "throw" {
            return Err(not_modelled!("where read_overflow_mode = 'break' stops reading"));
        }
        bail!(TOO_MANY_ROWS, "The query would read {rows} rows, and max_rows_to_read is {limit}")
    }
}

fn scan_from_ends(read: &Read, plan: &ReadPlan, backwards: bool, wanted: &[Field], sink: Sink) -> Result<()> {
    for (position, part) in plan.parts.iter().enumerate() {
        let mut granules: Vec<usize> = part.ranges_read().into_iter().flatten().collect();
        if backwards {
            granules.reverse();
        }
        for granule in granules {
            if read.scan_granules(position, granule..granule + 1, wanted, sink)?.is_break() {
                break;
            }
        }
    }
    Ok(())
}

fn without_forced_indexes(context: &Context) -> Result<Context> {
    let names = ["force_primary_key", "force_index_by_date", "force_data_skipping_indices", "max_partitions_to_read"];
    let defaults = names.map(|name| ast::Setting { name: name.into(), value: None, span: Default::default() });
    Ok(Context { settings: context.settings.with(&defaults)?, ..context.clone() })
}

/// The most that a LIMIT with no filter reads: from each part, the granules that hold its first `rows` rows.
fn rows_of_first_granules(scan: &Scan, rows: u64) -> usize {
    let of_part = |part: &Arc<Part>| {
        part.granules.0.iter().find(|&&end| u64::from(end) >= rows).map_or(part.rows(), |&end| end as usize)
    };
    scan.parts.iter().map(of_part).sum()
}

fn as_summarised(plan: &ReadPlan) -> ReadPlan {
    let mut plan = ReadPlan { parts_read: 0, granules_read: 0, rows_read: 0, ..plan.clone() };
    let verdicts = plan.parts.iter_mut().flat_map(|part| &mut part.granules).map(|(_, verdict)| verdict);
    verdicts.filter(|verdict| **verdict == Verdict::Read).for_each(|verdict| *verdict = Verdict::Counted);
    plan
}
