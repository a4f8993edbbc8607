//! From a query's syntax to its plan, by the rules of ClickHouse's analyzer.

mod federation;
mod fill;
mod grouping;
mod joins;
mod pipeline;
mod sample;
mod scope;
mod select;
mod shorthand;
mod table_functions;
mod tables;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use data::supertype::least_supertype;
use data::{Block, Code, DataType, Error, Field, Result, bail, not_modelled, with_fields};
use expr::{Bound, Context};
pub use scope::Outer;
use sql::ast::{self, SetOperator};

use crate::execution::{Runner, column_of};
use crate::plan::{Plan, Slice, Source, Step};
use crate::{Catalog, Rows, TableRead, pushdown};

/// How deep planning may recurse, in levels of an expression. Once optimised, each takes 0.7 KB of the 500 that
/// Chromium gives a worker.
const MAX_LEVELS: usize = 520;
const LEVELS_PER_SELECT: usize = 3;

/// Bounds a query whose views or CTEs each use the one before several times.
const MAX_SELECTS: usize = 5_000;

#[derive(Clone)]
pub struct Planner<'a> {
    catalog: &'a dyn Catalog,
    pub reads: &'a RefCell<Vec<TableRead>>,
    /// The SELECTs around this one.
    depth: u64,
    levels: usize,
    pub shared: Rc<Shared>,
}

/// What all the SELECTs of one statement have in common.
#[derive(Default)]
pub struct Shared {
    fields_made: Cell<usize>,
    selects: Cell<usize>,
    /// The CTEs being planned: inside one, its own name means a table.
    open_ctes: RefCell<Vec<*const ast::Query>>,
    /// What the right sides of IN have read.
    pub read_for_sets: RefCell<Vec<TableRead>>,
}

pub struct Planned {
    pub plan: Plan,
    /// The name of each column of the result, and the plan's column that holds it.
    pub outputs: Vec<(Arc<str>, Field)>,
    /// With the query's own SETTINGS.
    pub context: Rc<Context>,
}

impl Planned {
    pub fn fields(&self) -> Vec<Field> {
        with_fields(&[], self.outputs.iter().map(|(_, field)| field.clone()))
    }

    pub fn result_fields(&self) -> Vec<Field> {
        self.outputs.iter().map(|(name, field)| Field::new(name.clone(), field.ty.clone())).collect()
    }

    pub fn result_of(&self, block: &Block) -> Block {
        let columns = self.outputs.iter().map(|(_, field)| column_of(block, field)).collect();
        Block { fields: self.result_fields(), columns, rows: block.rows }
    }

    pub fn collect(mut self, reads: &RefCell<Vec<TableRead>>) -> Result<Rows> {
        pushdown::optimize(&mut self.plan, &self.context)?;
        let rows = Runner::new(&self.context, reads).collect(self.plan.flow(), &self.fields())?;
        Ok(Rows { block: self.result_of(&rows.block), totals: rows.totals.map(|totals| self.result_of(&totals)) })
    }
}

impl<'a> Planner<'a> {
    pub fn new(catalog: &'a dyn Catalog, reads: &'a RefCell<Vec<TableRead>>) -> Self {
        Self { catalog, reads, depth: 0, levels: 0, shared: Rc::default() }
    }

    /// The settings `limit` and `offset` apply to the outermost query alone.
    pub fn outermost(&self, query: &ast::Query, context: &Context) -> Result<Planned> {
        let mut planned = self.query(query, context, Outer::default())?;
        let settings = &planned.context.settings;
        let (count, offset) = (settings.number("limit"), settings.number("offset"));
        if count != 0 || offset != 0 {
            if matches!(query, ast::Query::Combined { .. }) {
                return Err(not_modelled!("the settings limit and offset on UNION, EXCEPT or INTERSECT"));
            }
            let slice = Slice { offset, count: if count == 0 { u64::MAX } else { count } };
            planned.plan.steps.push(Step::Limit(slice, Vec::new()));
        }
        Ok(planned)
    }

    pub fn query(&self, query: &ast::Query, context: &Context, outer: Outer) -> Result<Planned> {
        let limit = context.settings.number("max_subquery_depth");
        if limit != 0 && self.depth > limit {
            bail!(TOO_DEEP_SUBQUERIES, "Subqueries are nested more than max_subquery_depth = {limit} deep");
        }
        let inner = self.inner()?;
        match query {
            ast::Query::Select(select) => Planner { depth: self.depth + 1, ..inner }.select(select, context, outer),
            ast::Query::Combined { operator, distinct, operands } => {
                // The first operand's WITH is visible in the others.
                let with = first_select(query).map_or(&[][..], |select| &select.with);
                let aliases = scope::aliases_of_with(with);
                let others = Outer { with, aliases: &aliases, tables: &[], parent: Some(&outer) };
                let operands = (operands.iter().enumerate()).map(|(position, operand)| {
                    inner.query(operand, context, if position == 0 { outer } else { others })
                });
                self.combine(*operator, *distinct, operands.collect::<Result<_>>()?)
            }
        }
    }

    /// The planner of a query within this one.
    fn inner(&self) -> Result<Self> {
        self.shared.selects.update(|selects| selects + 1);
        if self.shared.selects.get() > MAX_SELECTS {
            return Err(not_modelled!("more than {MAX_SELECTS} subqueries and views in one statement"));
        }
        self.deeper(LEVELS_PER_SELECT)
    }

    fn deeper(&self, levels: usize) -> Result<Self> {
        match self.levels + levels {
            levels @ ..=MAX_LEVELS => Ok(Planner { levels, ..self.clone() }),
            _ => Err(not_modelled!(
                "subqueries, views, aliases and expressions that together nest over {MAX_LEVELS} deep"
            )),
        }
    }

    /// Takes one operand or more. The first names the columns.
    fn combine(&self, operator: SetOperator, distinct: bool, operands: Vec<Planned>) -> Result<Planned> {
        let width = operands[0].outputs.len();
        if let Some(other) = operands.iter().find(|operand| operand.outputs.len() != width) {
            let other = other.outputs.len();
            let code = match operator {
                _ if self.depth > 0 => Code::TYPE_MISMATCH,
                SetOperator::Union => Code::UNION_ALL_RESULT_STRUCTURES_MISMATCH,
                _ => Code::INTERSECT_OR_EXCEPT_RESULT_STRUCTURES_MISMATCH,
            };
            return Err(Error::new(code, format_args!("One SELECT gives {width} columns and another {other}")));
        }
        if operands.iter().any(|operand| operand.plan.has_totals()) {
            return Err(not_modelled!("WITH TOTALS inside UNION, EXCEPT or INTERSECT"));
        }
        let mut outputs = Vec::new();
        for (position, (name, _)) in operands[0].outputs.iter().enumerate() {
            let types: Vec<_> = operands.iter().map(|operand| operand.outputs[position].1.ty.clone()).collect();
            outputs.push((name.clone(), self.fresh(name, least_supertype(&types)?)));
        }
        let fields: Vec<Field> = outputs.iter().map(|(_, field)| field.clone()).collect();
        let context = operands[operands.len() - 1].context.clone();
        let mut plans = Vec::new();
        for Planned { mut plan, outputs, .. } in operands {
            for (field, (_, own)) in fields.iter().zip(&outputs) {
                plan.compute(field.clone(), Bound::column(own).cast(&field.ty)?);
            }
            plans.push(plan);
        }
        let mut plan = Plan::from(Source::Combined { operator, operands: plans, fields: fields.clone() });
        if distinct {
            plan.steps.push(Step::Distinct(fields));
        }
        Ok(Planned { plan, outputs, context })
    }

    /// A column whose name no other has.
    fn fresh(&self, hint: &str, ty: DataType) -> Field {
        self.shared.fields_made.update(|made| made + 1);
        Field::new(format!("{hint}#{}", self.shared.fields_made.get()), ty)
    }
}

fn first_select(query: &ast::Query) -> Option<&ast::Select> {
    match query {
        ast::Query::Select(select) => Some(select),
        ast::Query::Combined { operands, .. } => first_select(operands.first()?),
    }
}
