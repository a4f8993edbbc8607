//! The clauses of one SELECT, in the order that they apply.

use std::rc::Rc;

use data::sort::Direction;
use data::{DataType, Field, Result, Span, bail, error, not_modelled, with_fields};
use expr::{Bound, Context, Node};
use sql::ast::{self, Expr, ExprKind, Literal};

use super::fill::Filling;
use super::grouping::Grouping;
use super::pipeline::{Pipeline, check_condition, is_aggregate, is_window, refuse_aggregates, refuse_windows};
use super::scope::{Outer, SelectScope};
use super::shorthand::Output;
use super::table_functions::as_count;
use super::tables::Nature;
use super::{Planned, Planner};
use crate::plan::{Slice, Sort, Step, is_array_join, is_unrepeatable};

/// Each takes some stack while the query runs.
const MAX_STEPS: usize = 500;

/// A typed expression, and where it was written.
pub struct Placed {
    pub value: Bound,
    span: Span,
}

/// The clauses after FROM, typed.
struct Clauses {
    outputs: Vec<(Output, Span)>,
    filter: Option<Placed>,
    /// One list, or one for each of the GROUPING SETS.
    key_sets: Option<Vec<Vec<Bound>>>,
    having: Option<Placed>,
    qualify: Option<Placed>,
    order: Vec<(Placed, Direction)>,
    fill: Option<Filling>,
    limit_by: Option<(Slice, Vec<Placed>)>,
    limit: Option<Slice>,
}

impl Planner<'_> {
    pub(super) fn select(&self, select: &ast::Select, context: &Context, outer: Outer) -> Result<Planned> {
        let mut context = context.clone();
        if !select.settings.is_empty() {
            context.settings = context.settings.with(&select.settings)?;
        }
        let mut scope = SelectScope::new(self, select, Rc::new(context), &outer)?;
        let plan = scope.from(select)?;
        let clauses = scope.clauses(select)?;
        scope.check_aliases()?;
        let planned = clauses.plan(select, Pipeline::new(self, plan), scope.context)?;
        // An expression is evaluated on top of the steps before it, of which two take the stack of one level.
        self.deeper(scope.levels + planned.plan.height() / 2)?;
        Ok(planned)
    }
}

impl Clauses {
    /// The expressions that are evaluated after GROUP BY.
    fn late_expressions(&self) -> impl Iterator<Item = (&Bound, Span)> {
        let limit_by = self.limit_by.iter().flat_map(|(_, keys)| keys);
        let others =
            self.having.iter().chain(&self.qualify).chain(self.order.iter().map(|(key, _)| key)).chain(limit_by);
        let outputs = self.outputs.iter().map(|(output, span)| (&output.value, *span));
        outputs.chain(others.map(|placed| (&placed.value, placed.span)))
    }

    fn find_late(&self, test: fn(&Bound) -> bool) -> Vec<(&Bound, Span)> {
        let mut found: Vec<(&Bound, Span)> = Vec::new();
        for (expression, span) in self.late_expressions() {
            expression.walk(&mut |node| {
                if test(node) && found.iter().all(|(earlier, _)| *earlier != node) {
                    found.push((node, span));
                }
            });
        }
        found
    }

    fn plan(&self, select: &ast::Select, mut pipeline: Pipeline, context: Rc<Context>) -> Result<Planned> {
        let filter = |pipeline: &mut Pipeline, condition: &Option<Placed>| match condition {
            Some(Placed { value, span }) => pipeline.filter(value).map_err(|error| error.at(*span)),
            None => Ok(()),
        };
        let column =
            |pipeline: &mut Pipeline, value: &Bound, span| pipeline.column(value).map_err(|error| error.at(span));
        let output_columns = |pipeline: &mut Pipeline| -> Result<Vec<Field>> {
            self.outputs.iter().map(|(output, span)| column(pipeline, &output.value, *span)).collect()
        };

        filter(&mut pipeline, &self.filter)?;
        let found = |test| Vec::from_iter(self.find_late(test).into_iter().map(|(node, _)| node));
        let calls = found(is_aggregate);
        if self.key_sets.is_some() || !calls.is_empty() {
            let grouping = Grouping {
                select,
                context: &context,
                sets: self.key_sets.as_deref().unwrap_or_default(),
                calls,
                questions: found(|node| node.arguments_of("grouping").is_some()),
                having: self.having.as_ref().map(|having| &having.value),
            };
            grouping.plan(&mut pipeline)?;
        } else if select.with_totals || select.subtotals.is_some() {
            bail!(NOT_IMPLEMENTED, "WITH TOTALS, ROLLUP or CUBE needs GROUP BY or an aggregate function");
        } else {
            filter(&mut pipeline, &self.having)?;
        }
        for (window, span) in self.find_late(is_window) {
            column(&mut pipeline, window, span)?;
        }
        filter(&mut pipeline, &self.qualify)?;

        // The SELECT list is computed as late as its functions allow, for just the rows that LIMIT leaves.
        let outputs_have =
            |test: fn(&Bound) -> bool| self.outputs.iter().any(|(output, _)| output.value.contains(&test));
        if select.distinct || outputs_have(is_array_join) {
            let columns = output_columns(&mut pipeline)?;
            if select.distinct {
                pipeline.plan.steps.push(Step::Distinct(with_fields(&[], columns)));
            }
        }
        let mut sort_keys = Vec::new();
        for (key, direction) in self.order.iter().filter(|(key, _)| !matches!(key.value.node, Node::Constant(_))) {
            sort_keys.push((column(&mut pipeline, &key.value, key.span)?, *direction));
        }
        let with_ties = select.limit.as_ref().is_some_and(|limit| limit.with_ties);
        if with_ties && sort_keys.is_empty() {
            return Err(not_modelled!("WITH TIES on constant sorting keys"));
        }
        let ties = sort_keys.iter().filter(|_| with_ties).map(|(key, _)| key.clone()).collect();
        let fill = self.fill.as_ref().map(|filling| filling.by(&sort_keys, &context)).transpose()?;
        if !sort_keys.is_empty() {
            pipeline.plan.steps.push(Step::Sort(Sort { keys: sort_keys, limit: None, parts_are_sorted: false }));
        }
        let is_early = fill.is_some() || outputs_have(is_unrepeatable);
        let early_columns = is_early.then(|| output_columns(&mut pipeline)).transpose()?;
        if let Some((slice, keys)) = &self.limit_by {
            let keys =
                keys.iter().map(|key| column(&mut pipeline, &key.value, key.span)).collect::<Result<Vec<_>>>()?;
            pipeline.plan.steps.push(Step::LimitBy(*slice, with_fields(&[], keys)));
        }
        pipeline.plan.steps.extend(fill);
        if let Some(slice) = self.limit {
            pipeline.plan.steps.push(Step::Limit(slice, ties));
        }
        let names = self.outputs.iter().map(|(output, _)| output.name.clone());
        let outputs = names.zip(early_columns.map_or_else(|| output_columns(&mut pipeline), Ok)?).collect();
        if pipeline.plan.height() > MAX_STEPS {
            return Err(not_modelled!("a query of more than {MAX_STEPS} steps"));
        }
        Ok(Planned { plan: pipeline.plan, outputs, context })
    }
}

impl SelectScope<'_> {
    fn clauses(&mut self, select: &ast::Select) -> Result<Clauses> {
        let mut outputs = Vec::new();
        for expr in &select.columns {
            outputs.extend(self.outputs(expr)?.into_iter().map(|output| (output, expr.span)));
        }
        if outputs.is_empty() {
            bail!(EMPTY_LIST_OF_COLUMNS_QUERIED, "The SELECT list has no columns left");
        }
        let values: Vec<&Bound> = outputs.iter().map(|(output, _)| &output.value).collect();
        let filter = self.condition(&select.filter, "WHERE", refuse_aggregates)?;
        if let Some(Placed { value, .. }) = filter.as_ref().filter(|_| self.tables[0].nature == Nature::MergeTree)
            && let [only] =
                Vec::from_iter(value.conjuncts().into_iter().filter(|part| part.as_constant().is_none()))[..]
            && check_condition(only, "WHERE").is_err()
        {
            // ClickHouse drops the constants, and fails if it then moves the number to PREWHERE.
            return Err(not_modelled!("WHERE on a {} and constants alone", only.ty));
        }
        let key_sets = select.group_by.as_ref().map(|group_by| self.key_sets(group_by, &values)).transpose()?;
        let having = self.condition(&select.having, "HAVING", refuse_windows)?;
        let qualify = self.condition(&select.qualify, "QUALIFY", |_, _| Ok(()))?;
        let order = self.order(&select.order_by, &values)?;
        let limit_by = match &select.limit_by {
            Some((limit, keys)) => {
                Some((self.slice(limit)?, keys.iter().map(|key| self.key(key, &values)).collect::<Result<_>>()?))
            }
            None => None,
        };
        let limit = select.limit.as_ref().map(|limit| self.slice(limit)).transpose()?;
        let fill = self.filling(select)?;
        let clauses = Clauses { outputs, filter, key_sets, having, qualify, order, fill, limit_by, limit };
        if let Some(sets) = &clauses.key_sets {
            self.check_computed_columns(
                select,
                &sets.concat(),
                &mut clauses.late_expressions().map(|(value, _)| value),
            )?;
        }
        Ok(clauses)
    }

    fn condition(
        &mut self,
        condition: &Option<Expr>,
        clause: &str,
        check: fn(&Bound, &str) -> Result<()>,
    ) -> Result<Option<Placed>> {
        let Some(expr) = condition else { return Ok(None) };
        let value = self.bind(expr)?;
        check(&value, clause).and_then(|()| check_condition(&value, clause)).map_err(|error| error.at(expr.span))?;
        Ok(Some(Placed { value, span: expr.span }))
    }

    /// An expression, or the position of one in the SELECT list.
    pub fn key(&mut self, expr: &Expr, outputs: &[&Bound]) -> Result<Placed> {
        let count = outputs.len() as i128;
        let position = match expr.kind {
            _ if expr.alias.is_some() || !self.context.settings.flag("enable_positional_arguments") => None,
            ExprKind::Literal(Literal::UInt(position)) => Some(i128::from(position)),
            ExprKind::Literal(Literal::Int(from_end)) => Some(count + 1 + i128::from(from_end)),
            _ => None,
        };
        let value = match position {
            Some(position) if (1..=count).contains(&position) => outputs[position as usize - 1].clone(),
            Some(_) => return Err(error!(BAD_ARGUMENTS, "The SELECT list has positions 1 to {count}").at(expr.span)),
            None => self.bind(expr)?,
        };
        Ok(Placed { value, span: expr.span })
    }

    fn order(&mut self, items: &[ast::OrderItem], outputs: &[&Bound]) -> Result<Vec<(Placed, Direction)>> {
        let mut keys = Vec::new();
        for item @ ast::OrderItem { expr, .. } in items {
            let values = match &expr.kind {
                ExprKind::Name(path)
                    if items.len() == 1
                        && matches!(&path[..], [name] if name.eq_ignore_ascii_case("ALL"))
                        && self.context.settings.flag("enable_order_by_all") =>
                {
                    outputs.iter().map(|&output| output.clone()).collect()
                }
                ExprKind::Asterisk(_) => self.outputs(expr)?.into_iter().map(|output| output.value).collect(),
                _ => vec![self.key(expr, outputs)?.value],
            };
            if let Some(key) = values.iter().find(|key| matches!(key.ty, DataType::Aggregate(_))) {
                return Err(error!(ILLEGAL_COLUMN, "Values of {} cannot be sorted", key.ty).at(expr.span));
            }

            keys.extend(values.into_iter().map(|value| (Placed { value, span: expr.span }, item.direction())));
        }
        Ok(keys)
    }

    fn slice(&mut self, limit: &ast::Limit) -> Result<Slice> {
        let mut number = |expr: &Option<Expr>, absent| {
            let Some(expr) = expr else { return Ok(absent) };
            let bound = self.bind(expr)?;
            bound.as_constant().and_then(|value| as_count(&value, &bound.ty)).ok_or_else(|| {
                error!(INVALID_LIMIT_EXPRESSION, "LIMIT and OFFSET take a constant that fits UInt64").at(expr.span)
            })
        };
        Ok(Slice { offset: number(&limit.offset, 0)?, count: number(&limit.count, u64::MAX)? })
    }
}
