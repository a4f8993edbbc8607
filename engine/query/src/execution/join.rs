//! The hash join: the right side is held and indexed by key, and the left side streams past it.

use std::ops::ControlFlow;

use data::group::{Grouper, sorted_by_group};
use data::{BLOCK_ROWS, Block, Column, Field, Result, not_modelled, with_fields};
use expr::Bound;
use sql::ast::{JoinKind, Strictness};

use super::{ABSENT, MORE, Runner, Sink, column_of, evaluate_all, pass_on};
use crate::plan::{Demand, Join, Side, all_of, as_field, has};

const MAX_PAIRS: u64 = 500_000_000;

/// The rows of the right side, by key.
struct Index {
    groups: Grouper,
    /// The rows of group `g` are `rows[starts[g]..starts[g + 1]]`.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// Row numbers of the two sides, in step. Either may be [`ABSENT`].
#[derive(Default)]
struct Pairs {
    left: Vec<u32>,
    right: Vec<u32>,
}

struct Joiner<'a> {
    join: &'a Join,
    wanted: &'a [Field],
    residual: Option<Bound>,
    right: Block,
    index: Index,
    right_matched: Vec<bool>,
    pairs_tried: u64,
}

impl Runner<'_> {
    pub(super) fn join(&self, join: &Join, wanted: &[Field], sink: Sink) -> Result<()> {
        let keys = join.keys.iter().flat_map(|key| [&key.left, &key.right]);
        let needed = with_fields(wanted, keys.chain(&join.residual).flat_map(Bound::columns));
        let (right_fields, left_fields): (Vec<_>, Vec<_>) =
            needed.into_iter().partition(|field| has(&join.right_fields, field));
        let right = self.collect(join.right.flow(), &right_fields)?.block;
        let mut joiner = Joiner {
            join,
            wanted,
            residual: all_of(join.residual.clone(), &join.context)?,
            index: Index::new(join, &right)?,
            right_matched: vec![false; right.rows],
            right,
            pairs_tried: 0,
        };
        let mut flow = ControlFlow::Continue(());
        self.run(join.left.flow(), &left_fields, &mut |left| {
            joiner.probe(&left, sink).inspect(|&answer| flow = answer)
        })?;
        if flow.is_break() || !join.preserves(Side::Right) || join.strictness == Strictness::Semi {
            return Ok(());
        }
        self.emit_block(&joiner.unmatched_right(left_fields)?, sink).map(drop)
    }
}

impl Index {
    fn new(join: &Join, right: &Block) -> Result<Self> {
        let mut groups = Grouper::new(&join.keys.iter().map(|key| key.right.ty.clone()).collect::<Vec<_>>());
        let ids = groups.assign(&evaluate_all(join.keys.iter().map(|key| &key.right), right)?, right.rows);
        let (starts, rows) = sorted_by_group(0.., &ids, groups.groups());
        Ok(Self { groups, starts, rows })
    }

    fn rows_of(&self, group: u32) -> &[u32] {
        match group {
            ABSENT => &[],
            _ => &self.rows[self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize],
        }
    }
}

impl Pairs {
    #[inline]
    fn push(&mut self, left: u32, right: u32) {
        self.left.push(left);
        self.right.push(right);
    }
}

impl Joiner<'_> {
    fn probe(&mut self, left: &Block, sink: Sink) -> Result<ControlFlow<()>> {
        let groups = self.groups_of(left)?;
        let first_is_enough =
            self.residual.is_none() && self.join.strictness != Strictness::All && self.join.kind != JoinKind::Right;
        let most = if first_is_enough { 1 } else { usize::MAX };
        let check = |pairs: u64| match pairs {
            ..=MAX_PAIRS => Ok(()),
            _ => Err(not_modelled!("a join of more than {MAX_PAIRS} pairs of rows")),
        };
        let has_unique_keys = self.index.groups.groups() == self.right.rows;
        if self.join.demand == Demand::All && !has_unique_keys {
            let coming: u64 = groups.iter().map(|&group| self.index.rows_of(group).len().min(most) as u64).sum();
            check(self.pairs_tried + coming)?;
        }
        let mut row = 0;
        while row < left.rows {
            let (first, mut candidates) = (row, Pairs::default());
            if has_unique_keys {
                // Each right row is then the group of its own number.
                let found =
                    Column::selected_rows(&Vec::from_iter(groups.iter().map(|&group| u8::from(group != ABSENT))));
                candidates = Pairs { right: found.iter().map(|&row| groups[row as usize]).collect(), left: found };
                row = left.rows;
            }
            while row < left.rows && candidates.left.len() < BLOCK_ROWS {
                for &partner in self.index.rows_of(groups[row]).iter().take(most) {
                    candidates.push(row as u32, partner);
                }
                row += 1;
            }
            self.pairs_tried += candidates.left.len() as u64;
            check(self.pairs_tried)?;
            let matches = self.apply_residual(left, candidates)?;
            let pairs = self.choose(matches, first as u32..row as u32);
            if pass_on(self.output(left, &pairs)?, sink)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        MORE
    }

    /// A NULL key matches nothing.
    fn groups_of(&self, left: &Block) -> Result<Vec<u32>> {
        let columns = evaluate_all(self.join.keys.iter().map(|key| &key.left), left)?;
        let mut groups = match self.right.rows {
            0 => vec![ABSENT; left.rows],
            _ => self.index.groups.find(&columns, left.rows),
        };
        for nulls in columns.iter().filter_map(|column| column.split_nulls().1) {
            groups.iter_mut().zip(nulls.iter()).filter(|(_, null)| **null != 0).for_each(|(group, _)| *group = ABSENT);
        }
        Ok(groups)
    }

    fn apply_residual(&self, left: &Block, pairs: Pairs) -> Result<Pairs> {
        let Some(residual) = &self.residual else { return Ok(pairs) };
        let kept = Column::selected_rows(&residual.matches(&self.gather(left, &pairs, &residual.columns())?)?);
        let keep = |rows: &[u32]| kept.iter().map(|&pair| rows[pair as usize]).collect();
        Ok(Pairs { left: keep(&pairs.left), right: keep(&pairs.right) })
    }

    /// From all the matches of some left rows, the pairs that this kind of join gives.
    fn choose(&mut self, matches: Pairs, left_rows: std::ops::Range<u32>) -> Pairs {
        let Join { kind, strictness, .. } = *self.join;
        if (kind, strictness) == (JoinKind::Inner, Strictness::All) {
            return matches;
        }
        let keeps_unmatched = self.join.preserves(Side::Left) && strictness != Strictness::Semi;
        let most = matches.left.len() + left_rows.len();
        let (mut chosen, mut next) = (Pairs { left: Vec::with_capacity(most), right: Vec::with_capacity(most) }, 0);
        for row in left_rows {
            let first = next;
            while matches.left.get(next) == Some(&row) {
                let partner = matches.right[next];
                let is_new = !std::mem::replace(&mut self.right_matched[partner as usize], true);
                let is_chosen = match (kind, strictness) {
                    (_, Strictness::All) => true,
                    (_, Strictness::Anti) => false,
                    (JoinKind::Left, _) => next == first,
                    (JoinKind::Right, _) => is_new,
                    _ => next == first && is_new,
                };
                if is_chosen {
                    chosen.push(row, partner);
                }
                next += 1;
            }
            if next == first && keeps_unmatched {
                chosen.push(row, ABSENT);
            }
        }
        chosen
    }

    fn gather(&self, left: &Block, pairs: &Pairs, fields: &[Field]) -> Result<Block> {
        let column = |field: &Field| match self.right.column(&field.name) {
            Some(column) => column.take_or_default(&field.ty, &pairs.right),
            None => column_of(left, field).take_or_default(&field.ty, &pairs.left),
        };
        Ok(Block {
            fields: fields.to_vec(),
            columns: fields.iter().map(column).collect::<Result<_>>()?,
            rows: pairs.left.len(),
        })
    }

    /// In a LEFT ANTI join, the right side's key repeats the left's instead of being a default.
    fn output(&self, left: &Block, pairs: &Pairs) -> Result<Block> {
        let mut block = self.gather(left, pairs, self.wanted)?;
        if (self.join.kind, self.join.strictness) == (JoinKind::Left, Strictness::Anti) {
            for key in &self.join.keys {
                if let Some(field) = as_field(&key.right).filter(|field| has(self.wanted, field)) {
                    block.set(field, key.left.evaluate(left)?.take(&pairs.left));
                }
            }
        }
        Ok(block)
    }

    /// The right rows that found no partner. In 25.8 the left side's USING column takes the right's value in them
    /// only if the query makes no other use of the right's.
    fn unmatched_right(&self, left_fields: Vec<Field>) -> Result<Block> {
        let right: Vec<u32> = (0..self.right.rows as u32).filter(|&row| !self.right_matched[row as usize]).collect();
        let pairs = Pairs { left: vec![ABSENT; right.len()], right };
        let mut block = self.gather(&Block::empty(left_fields), &pairs, self.wanted)?;
        for key in self.join.keys.iter().filter(|key| key.is_using) {
            if let Some(field) = as_field(&key.left)
                && !key.right.columns().iter().any(|column| has(self.wanted, column))
            {
                block.set(field, key.right.evaluate(&self.right)?.take(&pairs.right));
            }
        }
        Ok(block)
    }
}
