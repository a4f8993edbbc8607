//! ORDER BY. Under a LIMIT, only the rows that may still be among the first are held.

use std::ops::ControlFlow;

use data::sort::permutation;
use data::{Block, Field, Result, with_fields};
use expr::{Bound, Node};

use super::{Held, MORE, Runner, Shortcut, Sink, Totals, column_of, narrow};
use crate::plan::{Flow, Sort};

impl Runner<'_> {
    pub(super) fn sort(&self, input: Flow, sort: &Sort, wanted: &[Field], sink: Sink) -> Result<Totals> {
        if wanted.is_empty() && self.dry_run.is_none() {
            return self.run(input, wanted, sink);
        }
        let fields = with_fields(wanted, sort.keys.iter().map(|(key, _)| key.clone()));
        let limit = sort.limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX).max(1);
        let order_of = |block: &Block| {
            let keys: Vec<_> = sort.keys.iter().map(|(key, direction)| (column_of(block, key), *direction)).collect();
            permutation(&keys, block.rows, Some(limit))
        };
        let (first_key, direction) = &sort.keys[0];
        let from_ends = sort.parts_are_sorted && sort.limit.is_some() && !first_key.ty.is_nullable();
        let shortcut = if from_ends { Shortcut::FromEnds { backwards: direction.descending } } else { Shortcut::None };

        let mut held = Held::default();
        let mut contends: Option<Bound> = None;
        let totals = self.with_shortcut(shortcut).run(input, &fields, &mut |block| {
            let block = narrow(&block, &fields);
            let contenders = match &contends {
                Some(condition) => block.filter(&condition.matches(&block)?),
                None => block.clone(),
            };
            let has_lost_some = contenders.rows < block.rows;
            held.push(contenders)?;
            if held.rows / 2 >= limit {
                let all = held.take(&fields);
                let best = order_of(&all).map_or_else(|| all.slice(0..limit), |order| all.take(&order[..limit]));
                contends = self.no_later_than(&best.slice(limit - 1..limit), sort)?;
                held.push(best)?;
            }
            if from_ends && has_lost_some { Ok(ControlFlow::Break(())) } else { MORE }
        })?;
        let all = held.take(&fields);
        let (order, output) = (order_of(&all), narrow(&all, wanted));
        let block = |rows| match &order {
            Some(order) => output.take(&order[rows]),
            None => output.slice(rows),
        };
        self.emit(all.rows.min(limit), &|rows| Ok(block(rows)), sink).map(|_| totals)
    }

    /// A condition that every row passes if it does not sort after `last`, where comparing can tell.
    fn no_later_than(&self, last: &Block, sort: &Sort) -> Result<Option<Bound>> {
        let (key, direction) = &sort.keys[0];
        let (value, ty) = (column_of(last, key), key.ty.base());
        let nulls_may_win = key.ty.is_nullable() && (direction.nulls_first || value.value(0) == data::Value::Null);
        if nulls_may_win || !(ty.is_number() || ty.is_string() || ty.is_temporal()) {
            return Ok(None);
        }
        // The negation lets NaN through.
        let operands = vec![Bound::column(key), Bound { ty: key.ty.clone(), node: Node::Constant(value) }];
        let is_later = Bound::call(if direction.descending { "less" } else { "greater" }, operands, self.context)?;
        Bound::call("not", vec![is_later], self.context).map(Some)
    }
}
