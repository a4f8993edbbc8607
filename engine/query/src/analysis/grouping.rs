//! GROUP BY, with ROLLUP, CUBE, GROUPING SETS, TOTALS and HAVING.

use data::{Column, DataType, Field, Result, Value, bail, not_modelled};
use expr::{AggregateCall, Bound, Context, Node};
use sql::ast::{self, ExprKind, GroupBy};

use super::pipeline::{Pipeline, is_aggregate, is_window, refuse_aggregates};
use super::scope::SelectScope;
use crate::plan::{Aggregation, Step, has};

const MAX_SUBTOTAL_KEYS: usize = 8;
/// ClickHouse groups by the argument of these, so a row without the key shows the function of a default.
const INJECTIVE: [&str; 5] = ["toString", "bitNot", "hex", "bin", "IPv4NumToString"];

pub struct Grouping<'a> {
    pub select: &'a ast::Select,
    pub context: &'a Context,
    pub sets: &'a [Vec<Bound>],
    pub calls: Vec<&'a Bound>,
    /// The calls of `grouping`.
    pub questions: Vec<&'a Bound>,
    pub having: Option<&'a Bound>,
}

impl Grouping<'_> {
    pub fn plan(&self, pipeline: &mut Pipeline) -> Result<()> {
        let Grouping { select, context, sets, .. } = *self;
        let mut keys = Vec::new();
        for key in sets.iter().flatten().filter(|key| !matches!(key.node, Node::Constant(_))) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let has_sets = matches!(select.group_by, Some(GroupBy::Sets(_)));
        if has_sets || select.subtotals.is_some() {
            self.check_subtotals(&keys, has_sets, pipeline.planner.depth == 1)?;
        }
        let is_injective = |key: &&Bound| INJECTIVE.iter().any(|name| key.arguments_of(name).is_some());
        if (has_sets || select.with_totals) && keys.iter().any(is_injective) {
            return Err(not_modelled!("WITH TOTALS or GROUPING SETS over a key such as toString(x)"));
        }
        let summed_over = pipeline.planner.fresh("grouping", DataType::UInt64);
        let mut fields = keys.iter().map(|key| pipeline.column(key)).collect::<Result<Vec<_>>>()?;
        if has_sets {
            self.repeat_for_each_set(pipeline, &keys, &mut fields, &summed_over)?;
        }
        let mut aggregation = Aggregation {
            keys: Vec::from_iter(has_sets.then(|| summed_over.clone())),
            calls: Vec::new(),
            subtotals: select.subtotals.map(|kind| (kind, summed_over.clone())),
            has_empty_set: has_sets && sets.iter().any(Vec::is_empty),
            with_totals: select.with_totals,
            having: None,
            empty_for_no_rows: context.settings.flag(match sets.iter().all(Vec::is_empty) {
                true => "empty_result_for_aggregation_by_empty_set",
                false => "empty_result_for_aggregation_by_constant_keys_on_empty_set",
            }),
        };
        let mut results = Vec::new();
        for (&key, field) in keys.iter().zip(fields) {
            if !has(&aggregation.keys, &field) {
                aggregation.keys.push(field.clone());
            }
            results.push((key.clone(), field));
        }
        for &bound in &self.calls {
            let Node::Aggregate(call) = &bound.node else { continue };
            let arguments = pipeline.bound_columns(&call.arguments)?;
            let field = pipeline.planner.fresh(call.function.name(), bound.ty.clone());
            aggregation.calls.push((field.clone(), AggregateCall { function: call.function.clone(), arguments }));
            results.push((bound.clone(), field));
        }
        pipeline.aggregate(aggregation, results);
        for question in &self.questions {
            let is_plain = !has_sets && select.subtotals.is_none();
            let bits = if is_plain { number(0) } else { Bound::column(&summed_over) };
            pipeline.define(question, self.answer(question, &keys, bits)?);
        }
        self.having.map_or(Ok(()), |having| self.filter(pipeline, having))
    }

    fn check_subtotals(&self, keys: &[&Bound], has_sets: bool, is_outermost: bool) -> Result<()> {
        let Grouping { select, sets, .. } = *self;
        let is_repeated =
            |at: usize| sets[..at].iter().any(|set| keys.iter().all(|key| set.contains(key) == sets[at].contains(key)));
        let is_odd = match has_sets {
            // The order of their rows is not modelled.
            true => {
                (0..sets.len()).any(is_repeated)
                    || select.subtotals.is_some()
                    || is_outermost && select.order_by.is_empty()
            }
            false => keys.len() != sets.concat().len(),
        };
        if is_odd
            || !(1..=MAX_SUBTOTAL_KEYS).contains(&keys.len())
            || sets.iter().flatten().any(|key| key.columns().is_empty())
            || select.with_totals && (has_sets || self.having.is_some() || !self.questions.is_empty())
            || self.context.settings.flag("group_by_use_nulls")
        {
            return Err(not_modelled!("ROLLUP, CUBE or GROUPING SETS with these keys, clauses or settings"));
        }
        Ok(())
    }

    /// Gives each row once for each set, with the default in every key that the set lacks.
    fn repeat_for_each_set(
        &self,
        pipeline: &mut Pipeline,
        keys: &[&Bound],
        fields: &mut [Field],
        summed_over: &Field,
    ) -> Result<()> {
        let bits = |set: &Vec<Bound>| keys.iter().fold(0, |bits, key| bits << 1 | u128::from(!set.contains(key)));
        let all_bits = self.sets.iter().map(|set| Value::UInt(bits(set))).collect();
        let all_bits = pipeline.column(&Bound::constant(DataType::array(DataType::UInt64), all_bits))?;
        pipeline.plan.steps.push(Step::ArrayJoin { arrays: vec![(all_bits, summed_over.clone())], left: false });
        for (bit, field) in fields.iter_mut().rev().enumerate() {
            let default = Bound { ty: field.ty.clone(), node: Node::Constant(Column::defaults(&field.ty, 1)) };
            let operands = [Bound::column(summed_over), number(bit), default, Bound::column(field)];
            let value = Bound::defined("if(bitTest(a, b), c, d)", &operands, self.context)?.cast(&field.ty)?;
            *field = pipeline.planner.fresh("key", field.ty.clone());
            pipeline.plan.compute(field.clone(), value);
        }
        Ok(())
    }

    /// The value of `grouping(…)`: the bit of each of its arguments.
    fn answer(&self, question: &Bound, keys: &[&Bound], bits: Bound) -> Result<Bound> {
        let mut answer = number(0);
        for argument in question.arguments_of("grouping").unwrap_or_default() {
            let Some(bit) = keys.iter().rev().position(|key| *key == argument) else {
                if argument.columns().is_empty() {
                    return Err(not_modelled!("grouping of a constant"));
                }
                bail!(BAD_ARGUMENTS, "The argument {argument} of grouping is not in GROUP BY")
            };
            answer = Bound::defined("a * 2 + bitTest(b, c)", &[answer, bits.clone(), number(bit)], self.context)?;
        }
        Ok(answer)
    }

    /// Unless `totals_mode` says otherwise, the totals leave out the groups that HAVING drops.
    fn filter(&self, pipeline: &mut Pipeline, having: &Bound) -> Result<()> {
        if !self.select.with_totals {
            return pipeline.filter(having);
        }
        let is_after = self.context.settings.text("totals_mode") != "before_having";
        let counted = if is_after { pipeline.lower(having)? } else { Bound::constant(DataType::UInt8, true.into()) };
        match pipeline.plan.steps.last_mut() {
            Some(Step::Aggregate(aggregation)) => aggregation.having = Some(counted),
            _ => return Err(not_modelled!("arrayJoin, grouping or a random value beside HAVING under WITH TOTALS")),
        }
        if is_after { Ok(()) } else { pipeline.filter(having) }
    }
}

fn number(value: usize) -> Bound {
    Bound::constant(DataType::UInt64, value.into())
}

impl SelectScope<'_> {
    pub fn key_sets(&mut self, group_by: &GroupBy, outputs: &[&Bound]) -> Result<Vec<Vec<Bound>>> {
        if *group_by == GroupBy::All {
            let mut keys = Vec::new();
            outputs.iter().for_each(|output| add_unaggregated_parts(output, &mut keys));
            return Ok(vec![keys]);
        }
        group_by.sets().iter().map(|written| self.group_keys(written, outputs)).collect()
    }

    fn group_keys(&mut self, written: &[ast::Expr], outputs: &[&Bound]) -> Result<Vec<Bound>> {
        let mut keys = Vec::new();
        for expr in written {
            if let ExprKind::Asterisk(_) = expr.kind {
                keys.extend(self.outputs(expr)?.into_iter().map(|output| output.value));
                continue;
            }
            let key = self.key(expr, outputs)?.value;
            refuse_aggregates(&key, "GROUP BY").map_err(|error| error.at(expr.span))?;
            match key.arguments_of("tuple") {
                Some(elements) => keys.extend_from_slice(elements),
                None if key.ty == DataType::tuple(Vec::new()) => {}
                None => keys.push(key),
            }
        }
        Ok(keys)
    }

    /// To ClickHouse an ALIAS column or a subcolumn is a column of its own. No key makes it available but its own
    /// name, and it makes no expression available. Here it has been written out, so the two cannot be told apart.
    pub fn check_computed_columns(
        &mut self,
        select: &ast::Select,
        keys: &[Bound],
        late: &mut dyn Iterator<Item = &Bound>,
    ) -> Result<()> {
        let computed = std::mem::take(&mut self.computed_columns);
        if computed.is_empty() {
            return Ok(());
        }
        let refusal = || not_modelled!("an ALIAS column or a subcolumn beside a GROUP BY key that it is computed from");
        let written_keys = select.group_by.iter().flat_map(GroupBy::sets).flatten();
        for expr in select.columns.iter().chain(written_keys).filter(|expr| matches!(expr.kind, ExprKind::Call(_))) {
            if self.bind(expr).is_ok_and(|value| computed.contains(&value) && keys.contains(&value)) {
                return Err(refusal());
            }
        }
        for expression in late {
            expression.rewrite(&mut |node| match is_aggregate(node) || keys.contains(node) {
                false if computed.contains(node) => Err(refusal()),
                is_available => Ok(is_available.then(|| node.clone())),
            })?;
        }
        Ok(())
    }
}

/// The keys of GROUP BY ALL: the largest parts of an expression that have no aggregate function in them.
fn add_unaggregated_parts(expression: &Bound, keys: &mut Vec<Bound>) {
    if !expression.contains(&|node| is_aggregate(node) || is_window(node)) {
        if !matches!(expression.node, Node::Constant(_) | Node::Set(_) | Node::Lambda { .. }) {
            keys.push(expression.clone());
        }
    } else if let Node::Call(call) = &expression.node {
        call.arguments.iter().for_each(|argument| add_unaggregated_parts(argument, keys));
    }
}
