//! ORDER BY … WITH FILL.

use data::sort::Direction;
use data::{DataType, Field, Result, Value, not_modelled};
use expr::{Bound, Context};
use sql::ast::{self, Literal};

use super::scope::SelectScope;
use crate::plan::{Fill, Step, has};

/// The constants after FROM, TO and STEP.
pub struct Filling([Option<Bound>; 3]);

impl SelectScope<'_> {
    pub fn filling(&mut self, select: &ast::Select) -> Result<Option<Filling>> {
        let Some((last, earlier)) = select.order_by.split_last() else { return Ok(None) };
        if earlier.iter().any(|item| item.fill.is_some()) {
            return Err(not_modelled!("WITH FILL on any sorting key but the last"));
        }
        let Some(written) = &last.fill else { return Ok(None) };
        if self.bind(&last.expr)?.as_constant().is_some() && !last.expr.is_literal() {
            return Err(not_modelled!("WITH FILL on a constant"));
        }
        let [from, to, step] = written.each_ref().map(|expr| expr.as_ref().map(|expr| self.bind(expr)).transpose());
        Ok(Some(Filling([from?, to?, step?])))
    }
}

impl Filling {
    pub fn by(&self, sort_keys: &[(Field, Direction)], context: &Context) -> Result<Step> {
        let refusal = || not_modelled!("WITH FILL with this type, range or step");
        let ((key, Direction { descending, .. }), prefix) = sort_keys.split_last().ok_or_else(refusal)?;
        let prefix = Vec::from_iter(prefix.iter().map(|(field, _)| field.clone()));
        let (ty, is_whole) = (&key.ty, |ty: &DataType| ty.integer().is_some_and(|(_, bytes)| bytes <= 8));
        let fits = |given: &DataType| {
            given.family() == ty.family() || is_whole(given) && (is_whole(ty) || *ty == DataType::Float64)
        };
        let end = |end: &Option<Bound>| {
            let Some(end) = end else { return Ok(None) };
            let (given, value) = (end.as_constant(), end.clone().cast(ty)?.as_constant());
            let is_exact = given.zip(value.as_ref()).is_some_and(|(given, value)| given.compare(value).is_eq());
            if is_exact && fits(&end.ty) { Ok(value) } else { Err(refusal()) }
        };
        let (from, to) = (end(&self.0[0])?, end(&self.0[1])?);
        let one = Bound::literal(&if *descending { Literal::Int(-1) } else { Literal::UInt(1) });
        let step = self.0[2].clone().unwrap_or(one);
        let is_before =
            |early: &Value, late: &Value| if *descending { late.compare(early) } else { early.compare(late) }.is_lt();
        let takes_step = match step.ty {
            DataType::Interval(_) => ty.is_temporal(),
            _ => is_whole(&step.ty) || step.ty == *ty && ty.is_float(),
        };
        if !(is_whole(ty) || ty.is_temporal() || *ty == DataType::Float64)
            || !takes_step
            || !step.as_constant().is_some_and(|step| is_before(&Value::Int(0), &step))
            || from.as_ref().zip(to.as_ref()).is_some_and(|(from, to)| is_before(to, from))
            || has(&prefix, key)
        {
            return Err(refusal());
        }
        let next = Bound::call("plus", vec![Bound::column(key), step], context)?;
        if ty.is_temporal() && next.ty != *ty {
            return Err(refusal());
        }
        Ok(Step::Fill(Fill { prefix, key: key.clone(), descending: *descending, from, to, next }.into()))
    }
}
