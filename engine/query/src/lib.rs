//! SELECT, over whatever tables a [`Catalog`] offers.
//!
//! A query passes through three modules. `analysis` resolves its names and turns its clauses into a `plan`: a source
//! and a list of steps. `pushdown` moves filters and limits towards the sources, which decides the granules to read.
//! `execution` streams blocks through the steps, asking each only for the columns that a later one uses.

mod analysis;
mod catalog;
mod execution;
mod explain;
mod plan;
mod probe;
mod progress;
mod pushdown;

use std::cell::RefCell;
use std::ops::ControlFlow;

use analysis::{Outer, Planned, Planner};
pub use catalog::{Catalog, Relation, TableId};
use data::{Block, Field, Result, not_modelled};
use execution::Runner;
use expr::{Bound, Context, Subqueries};
pub use probe::Probe;
pub use progress::watch_rows;
use sql::ast;
use storage::read::{FinalReport, ReadPlan};

/// How one MergeTree table was read.
#[derive(Clone, Debug)]
pub struct TableRead {
    pub table: TableId,
    pub host: String,
    pub plan: ReadPlan,
    pub final_report: Option<std::sync::Arc<FinalReport>>,
    /// The rest of the [`Read`](storage::read::Read), so that its choices can be explained later.
    pub filter: Option<Bound>,
    pub prewhere: Option<Bound>,
    pub is_final: bool,
    pub context: Context,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    pub block: Block,
    pub totals: Option<Block>,
}

/// Runs the queries of one statement, and keeps a record of what they read.
pub struct Executor<'a> {
    pub catalog: &'a dyn Catalog,
    pub context: &'a Context,
    pub reads: RefCell<Vec<TableRead>>,
}

impl<'a> Executor<'a> {
    pub fn new(catalog: &'a dyn Catalog, context: &'a Context) -> Self {
        Self { catalog, context, reads: RefCell::default() }
    }

    /// The result's columns. Only scalar and IN subqueries are run.
    pub fn describe(&self, query: &ast::Query) -> Result<Vec<Field>> {
        Ok(self.plan(query)?.result_fields())
    }

    pub fn select(&self, query: &ast::Query) -> Result<Rows> {
        let planned = self.plan(query)?;
        let context = planned.context.clone();
        let rows = planned.collect(&self.reads)?;
        execution::check_result_size(&rows.block, &context.settings)?;
        Ok(rows)
    }

    /// The result in the blocks that ClickHouse would hand to INSERT … SELECT on one thread.
    pub fn stream(&self, query: &ast::Query, sink: &mut dyn FnMut(Block) -> Result<()>) -> Result<()> {
        let mut planned = self.plan(query)?;
        pushdown::optimize(&mut planned.plan, &planned.context)?;
        let runner = Runner::new(&planned.context, &self.reads);
        runner.run(planned.plan.flow(), &planned.fields(), &mut |block| {
            sink(planned.result_of(&block)).map(ControlFlow::Continue)
        })?;
        Ok(())
    }

    pub fn explain(&self, explain: &ast::Explain) -> Result<Block> {
        if !self.context.settings.flag("enable_analyzer") {
            return Err(not_modelled!("EXPLAIN under enable_analyzer = 0"));
        }
        self.planner().explain(explain, self.context, Outer::default())
    }

    fn planner(&self) -> Planner<'_> {
        Planner::new(self.catalog, &self.reads)
    }

    fn plan(&self, query: &ast::Query) -> Result<Planned> {
        // The old analyzer answers a query of one table as the new one does, but refuses others and with other codes.
        self.planner().outermost(query, self.context).map_err(|error| {
            if error.is_not_modelled() || self.context.settings.flag("enable_analyzer") {
                return error;
            }
            not_modelled!("what enable_analyzer = 0 does with a query that otherwise fails ({})", error.message)
        })
    }
}

impl Subqueries for Executor<'_> {
    fn rows(&self, query: &ast::Query) -> Result<Block> {
        Ok(self.planner().query(query, self.context, Outer::default())?.collect(&self.reads)?.block)
    }
}
