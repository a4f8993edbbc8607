//! A table's TTL rules, checked. What they do to rows is in [`crate::part::ttl`].

use data::{DataType, Field, Result, bail, error};
use expr::functions::find_nondeterministic;
use expr::{ColumnScope, Context};
use sql::ast::{Expr, TtlAction};

use super::names::{find_subquery, mentions};
use super::{Columns, Schema, bind_row_expression, codec, if_modelled};
use crate::Disk;

#[derive(Clone, Debug, PartialEq)]
pub struct Ttl {
    /// When a row falls due.
    pub time: Expr,
    pub effect: TtlEffect,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TtlEffect {
    Delete {
        filter: Option<Expr>,
    },
    /// The rows that share this many leading expressions of the primary key become one.
    RollUp {
        keys: usize,
        assignments: Vec<(String, Expr)>,
    },
    /// The column goes back to its default.
    Reset(Field),
    Move(Disk),
    Recompress,
}

impl Ttl {
    /// Whether it changes rows, as against where or how they are stored.
    pub fn expires(&self) -> bool {
        !matches!(self.effect, TtlEffect::Move(_) | TtlEffect::Recompress)
    }

    /// Whether it is the table's TTL proper: a DELETE with no WHERE.
    pub fn deletes_any_row(&self) -> bool {
        self.effect == TtlEffect::Delete { filter: None }
    }

    pub fn removes_rows(&self) -> bool {
        matches!(self.effect, TtlEffect::Delete { .. } | TtlEffect::RollUp { .. })
    }

    pub fn reads(&self, column: &str) -> bool {
        mentions(&self.time, column)
            || matches!(&self.effect, TtlEffect::Delete { filter: Some(filter) } if mentions(filter, column))
    }

    /// The refusals that `allow_suspicious_ttl_expressions` lifts.
    pub(super) fn check_suspicious(&self, columns: &Columns, context: &Context) -> Result<()> {
        if context.settings.flag("allow_suspicious_ttl_expressions") {
            return Ok(());
        }
        if if_modelled(columns.bind(&self.time, context))?.is_some_and(|time| time.columns().is_empty()) {
            return Err(error!(BAD_ARGUMENTS, "TTL expression does not depend on any column").at(self.time.span));
        }
        match find_nondeterministic(&self.time) {
            Some(call) => Err(error!(BAD_ARGUMENTS, "TTL expression cannot contain {call}").at(call.span)),
            None => Ok(()),
        }
    }
}

pub fn bind_all(schema: &mut Schema, context: &Context) -> Result<()> {
    let mut ttls = Vec::new();
    for rule in &schema.definition.ttl {
        ttls.push(Ttl { time: rule.expr.clone(), effect: effect_of(&rule.action, schema, context)? });
    }
    if ttls.iter().filter(|ttl| ttl.deletes_any_row()).count() > 1 {
        bail!(BAD_TTL_EXPRESSION, "More than one DELETE TTL expression without WHERE expression is not allowed");
    }
    for (column, field) in schema.columns.definitions.iter().zip(&schema.columns.all) {
        let Some(time) = &column.ttl else { continue };
        if schema.is_key_column(&column.name) {
            bail!(ILLEGAL_COLUMN, "Trying to set TTL for key column {}", column.name);
        }
        ttls.push(Ttl { time: time.clone(), effect: TtlEffect::Reset(field.clone()) });
    }
    for Ttl { time, .. } in &ttls {
        refuse_subquery(time)?;
        if let Some(bound) =
            if_modelled(bind_row_expression(time, &mut ColumnScope::new(context, &schema.columns.stored)))?
            && (!bound.ty.plain().is_temporal() || matches!(bound.ty, DataType::LowCardinality(_)))
        {
            return Err(error!(BAD_TTL_EXPRESSION, "A TTL must give a date or a time, not {}", bound.ty).at(time.span));
        }
    }
    schema.ttls = ttls;
    Ok(())
}

fn refuse_subquery(expr: &Expr) -> Result<()> {
    find_subquery(expr).map_or(Ok(()), |subquery| Err(data::not_modelled!("a subquery in a TTL").at(subquery.span)))
}

fn effect_of(action: &TtlAction, schema: &Schema, context: &Context) -> Result<TtlEffect> {
    Ok(match action {
        TtlAction::Delete { filter } => {
            if let Some(filter) = filter {
                refuse_subquery(filter)?;
                if_modelled(schema.columns.bind(filter, context))?;
            }
            TtlEffect::Delete { filter: filter.clone() }
        }
        TtlAction::Move(destination) => TtlEffect::Move(
            schema.disk_for(destination).map_err(|error| error!(BAD_TTL_EXPRESSION, "{}", error.message))?,
        ),
        TtlAction::Recompress(codecs) => {
            codec::normalise(&mut codecs.clone(), &DataType::UInt64)?;
            TtlEffect::Recompress
        }
        TtlAction::GroupBy { keys, assignments } => {
            if !schema.primary_key.written.starts_with(keys) {
                bail!(BAD_TTL_EXPRESSION, "TTL Expression GROUP BY key should be a prefix of primary key");
            }
            for (position, (name, value)) in assignments.iter().enumerate() {
                if assignments[..position].iter().any(|(earlier, _)| earlier == name) {
                    bail!(BAD_TTL_EXPRESSION, "Multiple aggregations set for one column in TTL Expression");
                }
                if_modelled(crate::part::ttl::bind_roll_up(schema, name, value, context))?;
            }
            TtlEffect::RollUp { keys: keys.len(), assignments: assignments.clone() }
        }
    })
}
