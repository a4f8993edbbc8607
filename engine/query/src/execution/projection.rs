//! Whether ClickHouse would read a projection. The model always reads the table, which gives the same rows.

use data::{Field, Result, bail, not_modelled, with_fields};
use expr::{AggregateCall, Bound, Node};
use sql::ast::{self, ExprKind};
use storage::read::ReadPlan;
use storage::table::Projection;

use super::{Runner, Shortcut};
use crate::plan::{Aggregation, Flow, Scan, Source, has};

impl Runner<'_> {
    /// `force_optimize_projection` passes where one surely serves, and fails where none has the columns.
    pub(super) fn check_forced_projection(&self, scan: &Scan, plan: &ReadPlan, wanted: &[Field]) -> Result<()> {
        let is_bare_count = self.shortcut == Shortcut::Count && scan.known.is_none();
        if !is_forced(scan) || scan.parts.is_empty() || is_bare_count {
            return Ok(());
        }
        let wanted = with_fields(wanted, scan.known.iter().flat_map(Bound::columns));
        let serves = |projection: &Projection| {
            projection.group_by.is_none() && wanted.iter().all(|field| has(&projection.columns, field))
        };
        if plan.granules_read > 0 && (self.has_aggregate_projection || usable(scan).any(serves)) {
            return Ok(());
        }
        let is_only_read = self.reads.borrow().is_empty() && self.shortcut != Shortcut::Count;
        if is_only_read && possible_projection(scan, &wanted).is_none() {
            bail!(
                PROJECTION_NOT_USED,
                "No projection of {} serves the query, as force_optimize_projection demands",
                scan.id
            );
        }
        Err(not_modelled!("whether this query uses a projection, which force_optimize_projection demands"))
    }
}

fn is_forced(scan: &Scan) -> bool {
    ["force_optimize_projection", "optimize_use_projections"].iter().all(|name| scan.context.settings.flag(name))
}

/// The projections that every part has, if the scan can use any.
fn usable(scan: &Scan) -> impl Iterator<Item = &Projection> {
    let is_plain = !scan.is_final && scan.sample.is_none();
    scan.schema.projections.iter().filter(move |projection| {
        is_plain && scan.parts.iter().all(|part| part.projections.contains_key(&projection.name))
    })
}

/// Whether a forced projection has the aggregation's calls, and keys from which its keys and its filter follow.
pub fn answers(input: Flow, aggregation: &Aggregation) -> Result<bool> {
    let Source::Table(scan) = input.source else { return Ok(false) };
    if !is_forced(scan) {
        return Ok(false);
    }
    let defined = |values: &[Bound]| -> Result<Option<Vec<Bound>>> {
        values.iter().map(|value| input.definition(value)).collect()
    };
    let Some(keys) = defined(&Vec::from_iter(aggregation.keys.iter().map(Bound::column)))? else { return Ok(false) };
    let mut calls = Vec::new();
    for (_, call) in &aggregation.calls {
        let Some(arguments) = defined(&call.arguments)? else { return Ok(false) };
        calls.push(AggregateCall { function: call.function.clone(), arguments });
    }
    Ok(usable(scan).any(|projection| {
        let Some(own) = &projection.group_by else { return false };
        keys.iter().chain(&scan.known).all(|value| follows_from(value, &own.bound))
            && calls.iter().all(|call| projection.calls.contains(call))
    }))
}

fn follows_from(value: &Bound, keys: &[Bound]) -> bool {
    keys.contains(value)
        || match &value.node {
            Node::Call(call) => call.arguments.iter().all(|argument| follows_from(argument, keys)),
            _ => value.columns().is_empty(),
        }
}

/// A projection that has all the columns needed, and so might be read instead of the table.
pub fn possible_projection(scan: &Scan, wanted: &[Field]) -> Option<String> {
    if scan.is_final || !scan.context.settings.flag("optimize_use_projections") {
        return None;
    }
    let has_column = |projection: &ast::Projection, field: &Field| {
        let mut found = false;
        let order_by = projection.order_by.iter().map(|item| &item.expr);
        for expr in projection.columns.iter().chain(&projection.group_by).chain(order_by) {
            expr.walk(&mut |node| match &node.kind {
                ExprKind::Name(path) => found |= path.join(".") == *field.name,
                ExprKind::Asterisk(_) => found = true,
                _ => {}
            });
        }
        found
    };
    let is_built =
        |projection: &ast::Projection| scan.parts.iter().any(|part| part.projections.contains_key(&projection.name));
    // A projection of `_part_offset` is an index: it prunes the table whatever columns are read.
    let offset = Field::new("_part_offset", data::DataType::UInt64);
    // Any sorted projection prunes whole parts by its own key.
    let filtered = Vec::from_iter(scan.known.iter().flat_map(Bound::columns));
    let prunes = |projection: &ast::Projection| {
        let mut found = false;
        for key in &projection.order_by {
            key.expr
                .walk(&mut |node| found |= filtered.iter().any(|field| node.kind == ast::Expr::name(&field.name).kind));
        }
        found
    };
    let mut built = scan.schema.definition.projections.iter().filter(|projection| is_built(projection));
    built
        .find(|projection| {
            prunes(projection)
                || has_column(projection, &offset)
                || wanted.iter().all(|field| has_column(projection, field))
        })
        .map(|projection| projection.name.clone())
}
