//! Ordering rows by several columns: by the first word of their keys, then each range of ties by the next, and so on.

mod compare;
mod levels;
mod prefix;
mod ranking;

use std::ops::Range;

pub use compare::{common_prefix, compare_bytes, compare_cells, compare_rows, extreme_string, key_changes};
use levels::{Level, push_levels, range};
pub use prefix::Prefixes;
pub use ranking::Ranking;

use crate::Column;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Direction {
    pub descending: bool,
    /// NULL and NaN come last in either direction unless this is set.
    pub nulls_first: bool,
}

/// The stable order of `rows` rows, or `None` if they are in order already.
/// With a `limit`, a returned order may stop after that many rows.
pub fn permutation(keys: &[(Column, Direction)], rows: usize, limit: Option<usize>) -> Option<Vec<u32>> {
    if compare::is_sorted(keys, rows) {
        return None;
    }
    let mut levels = Vec::new();
    keys.iter().for_each(|(column, direction)| push_levels(column, *direction, &mut levels));
    let limit = limit.unwrap_or(rows).clamp(1, rows);
    let mut sorter = Sorter { levels, limit, order: (0..rows as u32).collect(), ..Sorter::default() };
    sorter.ties.push(Ties { rows: 0..rows as u32, level: 0, skip: 0 });
    while let Some(ties) = sorter.ties.pop() {
        sorter.refine(ties);
    }
    sorter.order.truncate(limit);
    Some(sorter.order)
}

/// A range of the order whose rows tie on every level before `level`, and on `skip` bytes of that one.
struct Ties {
    rows: Range<u32>,
    level: u32,
    skip: u32,
}

#[derive(Default)]
struct Sorter {
    levels: Vec<Level>,
    limit: usize,
    order: Vec<u32>,
    ties: Vec<Ties>,
    words: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// Sorts by the 32 highest bits in which the words differ, each packed with its row, and queues what still ties.
    fn refine(&mut self, mut ties: Ties) {
        let Some(level) = self.levels.get(ties.level as usize) else { return };
        let start = ties.rows.start as usize;
        let mut rows = &mut self.order[start..ties.rows.end as usize];
        let words = &mut self.words;
        if rows.len() > 64
            && let Some(texts) = level.texts()
        {
            ties.skip += texts.shared_bytes(rows.iter().map(|&row| row as usize), ties.skip as usize) as u32;
        }
        words.clear();
        level.words(rows, ties.skip as usize, words);
        if (self.limit - start) * 4 < rows.len() {
            let kept = keep_smallest(words, rows, self.limit - start);
            rows = &mut rows[..kept];
        }

        let (least, bits) = range([&words[..]].into_iter());
        let shift = bits.saturating_sub(32);
        words.iter_mut().zip(&*rows).for_each(|(word, &row)| *word = (*word - least) >> shift << 32 | u64::from(row));
        match words.len() {
            _ if words.is_sorted() => {}
            ..1024 => words.sort_unstable(),
            _ => radix_sort(words, &mut self.spare, bits - shift),
        }
        rows.iter_mut().zip(&*words).for_each(|(row, &word)| *row = word as u32);

        let mut position = start;
        for run in words.chunk_by(|left, right| left >> 32 == right >> 32) {
            let rows = position as u32..(position + run.len()) as u32;
            if position >= self.limit {
                break;
            }
            position += run.len();
            if run.len() == 1 {
                continue;
            }
            let row = run[0] as u32 as usize;
            let (level, skip) = match &level.column {
                _ if shift > 0 => (ties.level, ties.skip),
                // A string's word ends in its length, which descending order has inverted.
                Column::Strings(_) if matches!((least + (run[0] >> 32)) as u8, 8 | 0xf7) => (ties.level, ties.skip + 7),
                Column::U8(nulls) if nulls[row] != 0 => (ties.level + 1 + level.hidden_levels, 0),
                _ => (ties.level + 1, 0),
            };
            if (level as usize) < self.levels.len() {
                self.ties.push(Ties { rows, level, skip });
            }
        }
    }
}

/// Keeps, in order, the `wanted` smallest words with all that tie with them, and their rows. Returns how many.
fn keep_smallest(words: &mut Vec<u64>, rows: &mut [u32], wanted: usize) -> usize {
    let mut candidates = Vec::new();
    let mut bound = u64::MAX;
    for chunk in words.chunks(1024.max(wanted)) {
        candidates.extend(chunk.iter().filter(|&&word| word < bound));
        if candidates.len() >= 2 * wanted {
            candidates.sort_unstable();
            bound = candidates[wanted - 1];
            candidates.truncate(wanted);
        }
    }
    let mut kept = 0;
    for position in 0..words.len() {
        if words[position] <= bound {
            (words[kept], rows[kept]) = (words[position], rows[position]);
            kept += 1;
        }
    }
    words.truncate(kept);
    kept
}

/// A stable sort by `bits` bits from bit 32 up, lowest digit first.
fn radix_sort(words: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    const MOST_DIGIT_BITS: u32 = 11;
    let digit_bits = bits.div_ceil(bits.div_ceil(MOST_DIGIT_BITS));
    spare.resize(words.len(), 0);
    for shift in (32..32 + bits).step_by(digit_bits as usize) {
        let digit = |word: u64| (word >> shift) as usize & ((1 << digit_bits) - 1) & ((1 << MOST_DIGIT_BITS) - 1);
        let mut positions = [0u32; 1 << MOST_DIGIT_BITS];
        words.iter().for_each(|&word| positions[digit(word)] += 1);
        positions.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
        for &word in &*words {
            let position = &mut positions[digit(word)];
            spare[*position as usize] = word;
            *position += 1;
        }
        std::mem::swap(words, spare);
    }
}
