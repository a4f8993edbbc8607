//! Filters on a join: which become its keys, which reach one side or both, and which make an outer join inner.

use data::{Block, Column, Result};
use expr::Bound;
use sql::ast::{JoinKind, Strictness};

use super::push_filters;
use crate::plan::{Join, Side, as_field, has, is_unrepeatable, replace};

/// Gives back the conditions that must wait for the join.
pub fn push_into_join(join: &mut Join, mut conditions: Vec<Bound>) -> Result<Vec<Bound>> {
    narrow_outer_join(join, &conditions);
    let is_plain_inner = (join.kind, join.strictness) == (JoinKind::Inner, Strictness::All);

    let (mut left, mut right, mut remaining) = (Vec::new(), Vec::new(), Vec::new());
    if is_plain_inner {
        conditions.splice(..0, std::mem::take(&mut join.residual));
    }
    for condition in &conditions {
        if is_plain_inner && let Ok(Some(key)) = join.key_from(condition) {
            join.keys.push(key);
        }
    }
    for condition in conditions {
        let side = join.side_of(&condition).filter(|&side| accepts_filter(join, side));
        let (own, other) = match side {
            Some(Side::Left) => (&mut left, &mut right),
            Some(Side::Right) => (&mut right, &mut left),
            None => {
                remaining.push(condition);
                continue;
            }
        };
        other.extend(across_keys(join, &condition)?);
        own.push(condition);
    }
    // ON may filter the side whose unmatched rows are dropped.
    for condition in std::mem::take(&mut join.residual) {
        match join.side_of(&condition).filter(|&side| !join.preserves(side) && !condition.contains(&is_unrepeatable)) {
            Some(Side::Left) => left.push(condition),
            Some(Side::Right) => right.push(condition),
            None => join.residual.push(condition),
        }
    }
    push_filters(&mut join.left, left, &join.context)?;
    push_filters(&mut join.right, right, &join.context)?;
    Ok(remaining)
}

/// Whether filtering a side before the join is the same as filtering after it.
fn accepts_filter(join: &Join, side: Side) -> bool {
    match join.kind {
        JoinKind::Full => false,
        _ if join.closest.is_some() => side == Side::Left,
        JoinKind::Inner => true,
        _ => join.preserves(side),
    }
}

/// An outer join whose unmatched rows would all be filtered out is an inner join.
fn narrow_outer_join(join: &mut Join, conditions: &[Bound]) {
    if join.strictness != Strictness::All || !join.context.settings.flag("query_plan_convert_outer_join_to_inner_join")
    {
        return;
    }
    let rejects_missing = |side| {
        conditions.iter().filter(|condition| join.side_of(condition) == Some(side)).any(|condition| {
            let fields = condition.columns();
            // The left side's USING column may hold the right side's value.
            if join.keys.iter().any(|key| key.is_using && as_field(&key.left).is_some_and(|key| has(&fields, &key))) {
                return false;
            }
            let columns = fields.iter().map(|field| Column::defaults(&field.ty, 1)).collect();
            condition.matches(&Block { fields, columns, rows: 1 }).is_ok_and(|mask| mask[0] == 0)
        })
    };
    let keeps_left = join.preserves(Side::Left) && !rejects_missing(Side::Right);
    let keeps_right = join.preserves(Side::Right) && !rejects_missing(Side::Left);
    join.kind = match (keeps_left, keeps_right) {
        (true, true) => JoinKind::Full,
        (true, false) => JoinKind::Left,
        (false, true) => JoinKind::Right,
        (false, false) => JoinKind::Inner,
    };
}

/// A condition on one side's keys, restated for the other side.
fn across_keys(join: &Join, condition: &Bound) -> Result<Option<Bound>> {
    let mut restated = condition.clone();
    for column in condition.columns() {
        let column = Bound::column(&column);
        let partner = join.keys.iter().find_map(|key| match () {
            () if key.left == column => Some(&key.right),
            () if key.right == column => Some(&key.left),
            () => None,
        });
        match partner.filter(|partner| as_field(partner).is_some() || partner.arguments_of("CAST").is_some()) {
            Some(partner) => restated = replace(&restated, &column, partner)?,
            None => return Ok(None),
        }
    }
    Ok(Some(restated))
}
