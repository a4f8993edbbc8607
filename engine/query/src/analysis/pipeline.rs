//! A plan in the making, which remembers the expressions that its columns hold already.

use std::sync::Arc;

use data::{DataType, Field, Result, bail};
use expr::{Bound, Call, Node, WindowCall};

use super::Planner;
use crate::plan::{Aggregation, Plan, Step, as_field, is_unrepeatable};

pub struct Pipeline<'a> {
    pub planner: &'a Planner<'a>,
    pub plan: Plan,
    computed: Vec<(Bound, Field)>,
    /// After aggregation the table's columns are gone, and only those in `computed` exist.
    is_aggregated: bool,
}

impl<'a> Pipeline<'a> {
    pub fn new(planner: &'a Planner, plan: Plan) -> Self {
        Self { planner, plan, computed: Vec::new(), is_aggregated: false }
    }

    /// The expression in terms of the plan's columns. What cannot be evaluated in place, or must be evaluated only
    /// once, becomes a step.
    pub fn lower(&mut self, expression: &Bound) -> Result<Bound> {
        let mut in_lambdas = Vec::new();
        expression.walk(&mut |node| {
            if let Node::Lambda { body, .. } = &node.node {
                body.walk(&mut |inner| in_lambdas.extend(is_unrepeatable(inner).then_some(inner)));
            }
        });
        let lowered = expression.rewrite(&mut |node| {
            if let Some((_, field)) = self.computed.iter().find(|(computed, _)| computed == node) {
                return Ok(Some(Bound::column(field)));
            }
            let field = match (&node.node, node.arguments_of("arrayJoin")) {
                (_, Some([array])) => {
                    let (array, item) = (self.column(array)?, self.planner.fresh("item", node.ty.clone()));
                    self.plan.steps.push(Step::ArrayJoin { arrays: vec![(array, item.clone())], left: false });
                    item
                }
                (Node::Window(call), _) => self.window(call, &node.ty)?,
                // Equal calls draw once for each row.
                (Node::Call(call), _)
                    if is_unrepeatable(node) && !call.name.starts_with("sleep") && !in_lambdas.contains(&node) =>
                {
                    let mut call = Call::clone(call);
                    call.arguments =
                        call.arguments.iter().map(|argument| self.lower(argument)).collect::<Result<_>>()?;
                    self.compute(Bound { ty: node.ty.clone(), node: Node::Call(call.into()) })
                }
                _ => return Ok(None),
            };
            self.computed.push((node.clone(), field.clone()));
            Ok(Some(Bound::column(&field)))
        })?;
        if self.is_aggregated {
            let exists = |column: &Field| self.computed.iter().any(|(_, field)| field.name == column.name);
            if let Some(column) = lowered.columns().iter().find(|column| !exists(column)) {
                let name = column.name.split('#').next().unwrap_or_default();
                bail!(NOT_AN_AGGREGATE, "Column {name} is neither in GROUP BY nor inside an aggregate function");
            }
        }
        Ok(lowered)
    }

    fn compute(&mut self, value: Bound) -> Field {
        let field = self.planner.fresh("", value.ty.clone());
        self.plan.compute(field.clone(), value);
        field
    }

    /// The column that holds the expression from here on.
    pub fn column(&mut self, expression: &Bound) -> Result<Field> {
        let lowered = self.lower(expression)?;
        if let Some(field) = as_field(&lowered) {
            return Ok(field);
        }
        let field = self.compute(lowered);
        // A constant stays one: functions ask for constant arguments.
        if !matches!(expression.node, Node::Constant(_)) {
            self.computed.push((expression.clone(), field.clone()));
        }
        Ok(field)
    }

    pub fn bound_columns(&mut self, expressions: &[Bound]) -> Result<Vec<Bound>> {
        expressions.iter().map(|expression| Ok(Bound::column(&self.column(expression)?))).collect()
    }

    pub fn filter(&mut self, condition: &Bound) -> Result<()> {
        let condition = self.lower(condition)?;
        self.plan.steps.push(Step::Filter(condition));
        Ok(())
    }

    /// From here on only the `results` exist.
    pub fn aggregate(&mut self, aggregation: Aggregation, results: Vec<(Bound, Field)>) {
        self.plan.steps.push(Step::Aggregate(aggregation));
        (self.computed, self.is_aggregated) = (results, true);
    }

    /// Lets the column of `value` stand for `expression` too.
    pub fn define(&mut self, expression: &Bound, value: Bound) {
        let field = self.compute(value);
        self.computed.push((expression.clone(), field));
    }

    fn window(&mut self, call: &Arc<WindowCall>, ty: &DataType) -> Result<Field> {
        let mut operands =
            call.arguments.iter().chain(&call.partition_by).chain(call.order_by.iter().map(|(key, _)| key));
        operands.try_for_each(|operand| refuse_windows(operand, "another window function"))?;
        let mut order_by = Vec::new();
        for (key, direction) in &call.order_by {
            order_by.push((Bound::column(&self.column(key)?), *direction));
        }
        let lowered = WindowCall {
            name: call.name.clone(),
            aggregate: call.aggregate.clone(),
            arguments: self.bound_columns(&call.arguments)?,
            partition_by: self.bound_columns(&call.partition_by)?,
            order_by,
            frame: call.frame,
        };
        let field = self.planner.fresh(&call.name, ty.clone());
        self.plan.steps.push(Step::Window(field.clone(), Box::new(lowered)));
        Ok(field)
    }
}

pub fn is_aggregate(node: &Bound) -> bool {
    matches!(node.node, Node::Aggregate(_))
}

pub fn is_window(node: &Bound) -> bool {
    matches!(node.node, Node::Window(_))
}

pub fn refuse_aggregates(expression: &Bound, place: &str) -> Result<()> {
    if expression.contains(&is_aggregate) {
        bail!(ILLEGAL_AGGREGATION, "An aggregate function cannot be used in {place}");
    }
    refuse_windows(expression, place)
}

pub fn refuse_windows(expression: &Bound, place: &str) -> Result<()> {
    if expression.contains(&is_window) {
        bail!(ILLEGAL_AGGREGATION, "A window function cannot be used in {place}");
    }
    Ok(())
}

/// AND and OR take any number, but in 25.8 a whole condition must be UInt8.
pub fn check_condition(condition: &Bound, clause: &str) -> Result<()> {
    match condition.ty.base() {
        DataType::UInt8 | DataType::Bool | DataType::Nothing => Ok(()),
        ty => bail!(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "{clause} needs a condition, not a value of type {ty}"),
    }
}
