//! Runs a plan. Each step asks the one before it for the columns that it needs, and is handed blocks until it has
//! had enough. A block may have more columns than were asked for.

mod aggregate;
mod asof;
mod fill;
mod frames;
mod join;
mod projection;
mod rows;
mod sort;
mod sources;
mod table;
mod window;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use data::{Block, Column, Field, Result, bail, check_held, not_modelled, with_fields};
use expr::{Bound, Context};
use sql::Settings;
pub use table::Access;
use table::Shortcut;

use crate::plan::{Flow, Slice, Source, Step, has};
use crate::{Rows, TableRead, progress};

pub type Sink<'a> = &'a mut dyn FnMut(Block) -> Result<ControlFlow<()>>;

/// The row that WITH TOTALS adds, which travels beside the blocks.
type Totals = Option<Block>;

const MORE: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));

fn watched(sink: Sink) -> impl FnMut(Block) -> Result<ControlFlow<()>> {
    |block| {
        progress::report_rows(block.rows);
        sink(block)
    }
}

pub struct Runner<'a> {
    context: &'a Context,
    reads: &'a RefCell<Vec<TableRead>>,
    block_rows: usize,
    /// What the step straight above the table lets the scan leave out, and the rows left out for `count()`.
    shortcut: Shortcut,
    counted: Cell<usize>,
    /// A projection holds the states that the aggregation above the table needs.
    has_aggregate_projection: bool,
    /// For EXPLAIN: the sources give no rows, and each table says here what it would read.
    dry_run: Option<&'a RefCell<Vec<Access>>>,
}

impl<'a> Runner<'a> {
    pub fn new(context: &'a Context, reads: &'a RefCell<Vec<TableRead>>) -> Self {
        Self {
            context,
            reads,
            block_rows: block_rows(context),
            shortcut: Shortcut::None,
            counted: Cell::new(0),
            has_aggregate_projection: false,
            dry_run: None,
        }
    }

    pub fn dry(context: &'a Context, reads: &'a RefCell<Vec<TableRead>>, accesses: &'a RefCell<Vec<Access>>) -> Self {
        Self { dry_run: Some(accesses), ..Self::new(context, reads) }
    }

    fn with_shortcut(&self, shortcut: Shortcut) -> Self {
        Self { shortcut, counted: Cell::new(0), ..*self }
    }

    pub fn run(&self, flow: Flow, wanted: &[Field], sink: Sink) -> Result<Totals> {
        let Some((step, steps)) = flow.steps.split_last() else {
            match flow.source {
                Source::Table(scan) => self.scan(scan, wanted, &mut watched(sink))?,
                Source::Blocks(_) | Source::Numbers(_) if self.dry_run.is_some() => {}
                Source::Blocks(blocks) => sources::replay(blocks, wanted, sink)?,
                Source::Numbers(numbers) => self.count_up(numbers, wanted, &mut watched(sink))?,
                Source::Join(join) if let Some(closest) = &join.closest => {
                    self.asof_join(join, closest, wanted, sink)?
                }
                Source::Join(join) => self.join(join, wanted, sink)?,
                Source::Combined { operator, operands, fields } => {
                    self.combine(*operator, operands, fields, wanted, sink)?
                }
            }
            return Ok(None);
        };
        let input = Flow { steps, ..flow };
        match step {
            Step::Compute(columns) => self.compute(input, columns, wanted, sink),
            Step::Filter(condition) => self.run(input, &with_fields(wanted, condition.columns()), &mut |block| {
                pass_on(narrow(&block, wanted).filter(&condition.matches(&block)?), sink)
            }),
            Step::ArrayJoin { arrays, left } => self.array_join(input, arrays, *left, wanted, sink),
            Step::Aggregate(aggregation) => self.aggregate(input, aggregation, wanted, sink),
            Step::Window(field, call) => self.window(input, field, call, wanted, sink),
            Step::Sort(sort) => self.sort(input, sort, wanted, sink),
            Step::Fill(fill) => self.fill(input, fill, wanted, sink),
            Step::Distinct(keys) => self.limit_by(input, Slice { offset: 0, count: 1 }, keys, wanted, sink),
            Step::LimitBy(slice, keys) => self.limit_by(input, *slice, keys, wanted, sink),
            Step::Limit(slice, ties) => self.limit(input, *slice, ties, wanted, sink),
        }
    }

    /// The whole output, with just those columns.
    pub fn collect(&self, flow: Flow, fields: &[Field]) -> Result<Rows> {
        let mut held = Held::default();
        let totals = self.run(flow, fields, &mut |block| held.push(narrow(&block, fields)).and(MORE))?;
        Ok(Rows { block: held.take(fields), totals })
    }

    fn compute(&self, input: Flow, columns: &[(Field, Bound)], wanted: &[Field], sink: Sink) -> Result<Totals> {
        let mut needed = wanted.to_vec();
        let mut used = Vec::new();
        for column @ (field, value) in columns.iter().rev() {
            if has(&needed, field) {
                needed.retain(|other| other.name != field.name);
                needed = with_fields(&needed, value.columns());
                used.push(column);
            }
        }
        let extend = |mut block: Block| {
            for (field, value) in used.iter().rev() {
                let column = value.evaluate(&block)?;
                block.push(field.clone(), column);
            }
            Ok(block)
        };
        self.run(input, &needed, &mut |block| sink(extend(block)?))?.map(extend).transpose()
    }

    /// Hands on `rows` rows in blocks of `max_block_size`.
    fn emit(
        &self,
        rows: usize,
        block: &dyn Fn(std::ops::Range<usize>) -> Result<Block>,
        sink: Sink,
    ) -> Result<ControlFlow<()>> {
        for start in (0..rows).step_by(self.block_rows) {
            if sink(block(start..rows.min(start.saturating_add(self.block_rows)))?)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        MORE
    }

    fn emit_block(&self, block: &Block, sink: Sink) -> Result<ControlFlow<()>> {
        self.emit(block.rows, &|rows| Ok(block.slice(rows)), sink)
    }
}

/// Blocks that a step keeps until its input ends.
#[derive(Default)]
struct Held {
    blocks: Vec<Block>,
    rows: usize,
    bytes: u64,
}

impl Held {
    fn push(&mut self, block: Block) -> Result<()> {
        self.rows += block.rows;
        self.bytes += block.bytes_held();
        self.blocks.push(block);
        check_held(self.rows, self.bytes)
    }

    fn take(&mut self, fields: &[Field]) -> Block {
        let mut blocks = std::mem::take(self).blocks;
        if blocks.len() == 1 { blocks.remove(0) } else { Block::concat(fields, &blocks) }
    }
}

pub fn check_result_size(result: &Block, settings: &Settings) -> Result<()> {
    let limit = settings.number("max_result_rows");
    if limit == 0 || result.rows as u64 <= limit {
        return Ok(());
    }
    if settings.text("result_overflow_mode") != "throw" {
        return Err(not_modelled!("where result_overflow_mode = 'break' cuts a result"));
    }
    bail!(TOO_MANY_ROWS_OR_BYTES, "The result has {} rows, and max_result_rows is {limit}", result.rows)
}

fn block_rows(context: &Context) -> usize {
    context.settings.number("max_block_size").clamp(1, 1 << 24) as usize
}

/// No step is handed an empty block.
fn pass_on(block: Block, sink: Sink) -> Result<ControlFlow<()>> {
    if block.rows == 0 { MORE } else { sink(block) }
}

pub fn column_of(block: &Block, field: &Field) -> Column {
    block.column(&field.name).expect("a step gives the columns that it was asked for").clone()
}

fn columns_of(block: &Block, fields: &[Field]) -> Vec<Column> {
    fields.iter().map(|field| column_of(block, field)).collect()
}

/// Drops the other columns, before rows are copied.
fn narrow(block: &Block, fields: &[Field]) -> Block {
    Block { fields: fields.to_vec(), columns: columns_of(block, fields), rows: block.rows }
}

fn evaluate_all<'a>(expressions: impl IntoIterator<Item = &'a Bound>, block: &Block) -> Result<Vec<Column>> {
    expressions.into_iter().map(|expression| expression.evaluate(block)).collect()
}

fn grouper_for(keys: &[Field]) -> data::group::Grouper {
    data::group::Grouper::new(&keys.iter().map(|key| key.ty.clone()).collect::<Vec<_>>())
}

const ABSENT: u32 = data::group::Grouper::ABSENT;
