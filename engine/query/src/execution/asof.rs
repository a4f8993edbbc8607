//! ASOF JOIN: the right side is held in order of its keys, and each left row searches it for its nearest partner.

use data::sort::{Direction, compare_cells, permutation};
use data::{Block, Column, Field, Result, not_modelled, with_fields};
use expr::Bound;
use sql::ast::JoinKind;

use super::{ABSENT, Runner, Sink, column_of, evaluate_all, pass_on};
use crate::plan::{Closest, Join, has};

impl Runner<'_> {
    pub(super) fn asof_join(&self, join: &Join, closest: &Closest, wanted: &[Field], sink: Sink) -> Result<()> {
        let keys = join.keys.iter().chain([&closest.key]).flat_map(|key| [&key.left, &key.right]);
        let needed = with_fields(wanted, keys.flat_map(Bound::columns));
        let (right_fields, left_fields): (Vec<_>, Vec<_>) =
            needed.into_iter().partition(|field| has(&join.right_fields, field));
        let right = self.collect(join.right.flow(), &right_fields)?.block;
        let mut grouper = data::group::Grouper::new(&Vec::from_iter(join.keys.iter().map(|key| key.right.ty.clone())));
        let groups = grouper.assign(&evaluate_all(join.keys.iter().map(|key| &key.right), &right)?, right.rows);
        // In this order a left row's partner is the last of its group that does not come after it.
        let direction = Direction { descending: !closest.is_earlier, nulls_first: false };
        let times = closest.key.right.evaluate(&right)?;
        let order =
            permutation(&[(groups.clone().into(), Direction::default()), (times.clone(), direction)], right.rows, None);
        let order = order.unwrap_or_else(|| (0..right.rows as u32).collect());
        let members = Vec::from_iter(order.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]));

        self.run(join.left.flow(), &left_fields, &mut |left| {
            let (keys, own_times) =
                (evaluate_all(join.keys.iter().map(|key| &key.left), &left)?, closest.key.left.evaluate(&left)?);
            let groups = if right.rows == 0 { vec![ABSENT; left.rows] } else { grouper.find(&keys, left.rows) };
            let (mut rows, mut partners) = (Vec::new(), Vec::new());
            for (row, group) in groups.into_iter().enumerate() {
                let has_null = keys.iter().any(|key| key.split_nulls().1.is_some_and(|nulls| nulls[row] != 0));
                let members = members.get(group as usize).filter(|_| !has_null).copied().unwrap_or_default();
                let against =
                    |member: u32, other: &Column, row| compare_cells(&times, member as usize, other, row, direction);
                let is_candidate =
                    |&member: &u32| (against(member, &own_times, row) as i8) < i8::from(!closest.is_strict);
                let partner = match members[..members.partition_point(is_candidate)] {
                    [] if join.kind == JoinKind::Inner => continue,
                    [] => ABSENT,
                    [.., rival, last] if against(rival, &times, last as usize).is_eq() => {
                        return Err(not_modelled!("which of several equally near rows ASOF JOIN takes"));
                    }
                    [.., last] => last,
                };
                rows.push(row as u32);
                partners.push(partner);
            }
            let column = |field: &Field| match right.column(&field.name) {
                Some(column) => column.take_or_default(&field.ty, &partners),
                None => Ok(column_of(&left, field).take(&rows)),
            };
            let columns = wanted.iter().map(column).collect::<Result<_>>()?;
            pass_on(Block { fields: wanted.to_vec(), columns, rows: rows.len() }, sink)
        })
        .map(drop)
    }
}
