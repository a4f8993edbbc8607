//! Finding the rows that sorting would put at a few positions, without sorting.

use std::ops::Range;

use super::{Direction, Level, permutation};
use crate::Column;

pub struct Ranking {
    level: Level,
    words: Vec<u64>,
    spare: Vec<u64>,
}

impl Ranking {
    pub fn new(column: &Column) -> Self {
        let level = Level { column: column.clone(), direction: Direction::default(), hidden_levels: 0 };
        Ranking { level, words: Vec::new(), spare: Vec::new() }
    }

    /// For each rank, counted from 0 among `rows`, a row with the value that has it.
    pub fn rows_at(&mut self, rows: Range<usize>, ranks: &[usize]) -> Vec<u32> {
        let column = &self.level.column;
        if ranks.len() > 8 || column.number_width().is_none_or(|bytes| bytes > 8) {
            let order = permutation(&[(column.slice(rows.clone()), Direction::default())], rows.len(), None);
            let row_at = |&rank: &usize| rows.start as u32 + order.as_ref().map_or(rank as u32, |order| order[rank]);
            return ranks.iter().map(row_at).collect();
        }
        self.words.clear();
        self.level.words(&Vec::from_iter(rows.start as u32..rows.end as u32), 0, &mut self.words);
        self.spare.clone_from(&self.words);
        let row_at = |&rank: &usize| {
            let found = *self.spare.select_nth_unstable(rank).1;
            (rows.start + self.words.iter().take_while(|&&word| word != found).count()) as u32
        };
        ranks.iter().map(row_at).collect()
    }
}
