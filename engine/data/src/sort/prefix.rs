//! The start of a key packed into two words that order as the key does, so that most comparisons in a merge are of
//! integers, whatever the key's types.

use super::levels::{Level, push_levels, range, ranks};
use super::{Direction, common_prefix};
use crate::{Buffer, Column, Texts};

const WORDS: usize = 2;

#[derive(Default)]
pub struct Prefixes {
    /// At most two words, each for every row of every source.
    pub words: Vec<Vec<Buffer<u64>>>,
    /// Rows with equal words are equal in this many key columns.
    pub whole_columns: usize,
    /// Unused bits of the last word.
    free_bits: u32,
}

impl Prefixes {
    /// `keys` are the key columns of each of one or more sources.
    pub fn new(keys: &[&[Column]]) -> Self {
        let mut prefixes = Self::default();
        while prefixes.whole_columns < keys[0].len() && prefixes.add_column(keys) {
            prefixes.whole_columns += 1;
        }
        prefixes
    }

    /// Whether all of the next column found room.
    fn add_column(&mut self, keys: &[&[Column]]) -> bool {
        let columns = Vec::from_iter(keys.iter().map(|key| &key[self.whole_columns]));
        match columns[0] {
            _ if self.words.len() == WORDS && self.free_bits == 0 => return false,
            Column::U64(_) if self.free_bits == 0 => {
                self.words.push(columns.iter().map(|column| column.numbers().clone()).collect());
                return true;
            }
            column if matches!(column.split_nulls().0, Column::Tuples { .. }) => return false,
            _ => {}
        }
        let columns = comparable(&columns);
        let mut levels: Vec<Vec<Level>> = columns.iter().map(|_| Vec::new()).collect();
        columns.iter().zip(&mut levels).for_each(|(column, levels)| push_levels(column, Direction::default(), levels));
        (0..levels[0].len()).all(|depth| {
            let mut skip = match &levels[0][depth].column {
                Column::Arrays(_) => return false,
                Column::Strings(_) => {
                    shared_bytes(&Vec::from_iter(levels.iter().filter_map(|levels| levels[depth].texts())))
                }
                _ => 0,
            };
            loop {
                let words = Vec::from_iter(levels.iter().zip(&columns).map(|(levels, column)| {
                    all_words(&levels[depth], skip, column.split_nulls().1.filter(|_| depth > 0))
                }));
                let goes_on = matches!(levels[0][depth].column, Column::Strings(_))
                    && words.iter().flatten().any(|&word| word as u8 > 7);
                match (self.add(words), goes_on) {
                    (true, true) => skip += 7,
                    (has_room, _) => return has_room,
                }
            }
        })
    }

    /// Takes only as many bits as the range of the words needs, and says whether they all found room.
    fn add(&mut self, mut words: Vec<Vec<u64>>) -> bool {
        let (least, bits) = range(words.iter().map(Vec::as_slice));
        // The high bits fill up the last word, and the others start a new one.
        let high_bits = bits.min(self.free_bits);
        let low_bits = bits - high_bits;
        if let Some(last) = self.words.last_mut().filter(|_| high_bits > 0) {
            for (earlier, words) in last.iter_mut().zip(&words) {
                *earlier = earlier
                    .iter()
                    .zip(words)
                    .map(|(earlier, word)| earlier << high_bits | (word - least) >> low_bits)
                    .collect();
            }
            self.free_bits -= high_bits;
        }
        if low_bits == 0 || self.words.len() == WORDS {
            return low_bits == 0;
        }
        self.free_bits = u64::BITS - low_bits;
        let mask = u64::MAX >> self.free_bits;
        words.iter_mut().for_each(|words| words.iter_mut().for_each(|word| *word = (*word - least) & mask));
        self.words.push(words.into_iter().map(Buffer::from).collect());
        true
    }
}

/// The value under a NULL counts as 0.
fn all_words(level: &Level, skip: usize, nulls: Option<&Buffer<u8>>) -> Vec<u64> {
    const BATCH_ROWS: usize = 4096;
    let rows = level.column.len();
    let mut words = Vec::with_capacity(rows);
    for start in (0..rows).step_by(BATCH_ROWS) {
        level.words(&Vec::from_iter(start as u32..rows.min(start + BATCH_ROWS) as u32), skip, &mut words);
    }
    for (word, &null) in words.iter_mut().zip(nulls.map_or(&[][..], |nulls| nulls)) {
        *word = if null == 0 { *word } else { 0 };
    }
    words
}

/// The columns with their strings as ranks among them all, or else flat: ranks within one would not compare with another's.
fn comparable(columns: &[&Column]) -> Vec<Column> {
    let Column::Strings(_) = columns[0].split_nulls().0 else { return columns.iter().copied().cloned().collect() };
    let strings = Vec::from_iter(columns.iter().map(|column| column.split_nulls().0.strings()));
    let values = ranks(&strings).unwrap_or_else(|| strings.iter().map(|strings| strings.flat().into()).collect());
    let with_nulls = |(values, column): (Column, &&Column)| match column.split_nulls().1 {
        Some(nulls) => Column::Nullable { nulls: nulls.clone(), values: values.into() },
        None => values,
    };
    values.into_iter().zip(columns).map(with_nulls).collect()
}

/// How many bytes every text of every source starts with.
fn shared_bytes(sources: &[Texts]) -> usize {
    let filled = sources.iter().filter(|texts| texts.count() > 0);
    let prefixes = filled.map(|texts| &texts.get(0)[..texts.shared_bytes(0..texts.count(), 0)]);
    prefixes.reduce(|shared, own| &shared[..common_prefix(shared, own)]).map_or(0, <[u8]>::len)
}
