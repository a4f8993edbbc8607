//! A key as a series of 64-bit words that compare as the key does.

use std::ops::Range;

use super::{Direction, compare_cells, key_changes, permutation};
use crate::{Arrange, Column, Strings, Texts};

/// One step of a key: a column that is neither a tuple nor nullable, or the null map of the levels after it. Its
/// strings have no dictionary.
pub(super) struct Level {
    pub column: Column,
    pub direction: Direction,
    /// For a null map, how many of the next levels a NULL has no value in.
    pub hidden_levels: u32,
}

pub(super) fn push_levels(column: &Column, direction: Direction, levels: &mut Vec<Level>) {
    let mut push = |column, direction| levels.push(Level { column, direction, hidden_levels: 0 });
    let halves = |numbers: &mut dyn Iterator<Item = u128>| -> (Vec<u64>, Vec<u64>) {
        numbers.map(|number| ((number >> 64) as u64, number as u64)).unzip()
    };
    let (high, low) = match column {
        Column::U128(numbers) => halves(&mut numbers.iter().copied()),
        Column::I128(numbers) => halves(&mut numbers.iter().map(|&number| (number ^ i128::MIN) as u128)),
        Column::Tuples { elements, .. } => {
            return elements.iter().for_each(|element| push_levels(element, direction, levels));
        }
        Column::Nullable { nulls, values } => {
            push(Column::U8(nulls.clone()), Direction { descending: direction.nulls_first, ..direction });
            let first_hidden = levels.len();
            push_levels(values, direction, levels);
            levels[first_hidden - 1].hidden_levels = (levels.len() - first_hidden) as u32;
            return;
        }
        Column::Strings(strings) => {
            return push(
                ranks(&[strings]).map_or_else(|| strings.flat().into(), |mut ranks| ranks.remove(0)),
                direction,
            );
        }
        _ => return push(column.clone(), direction),
    };
    push(high.into(), direction);
    push(low.into(), direction);
}

/// Integers that order as the strings of all the sources do, if those have dictionaries that are quicker to sort.
pub(super) fn ranks(sources: &[&Strings]) -> Option<Vec<Column>> {
    sources.iter().find(|source| source.dictionary().is_some())?;
    let most = sources.iter().map(|source| source.len()).sum::<usize>() / 2;
    let (texts, codes) = Strings::in_one_dictionary(sources, most).filter(|(texts, _)| texts.count() <= most)?;
    let (count, texts) = (texts.count(), Column::from(texts));
    let order = permutation(&[(texts.clone(), Direction::default())], count, None);
    let order = order.unwrap_or_else(|| (0..count as u32).collect());
    let (mut ranks, mut rank) = (vec![0; count], 0);
    for (&code, change) in order.iter().zip(key_changes(&[texts.take(&order)], count)) {
        rank += u32::from(change);
        ranks[code as usize] = rank;
    }
    let ranks = Column::from(ranks);
    Some(codes.iter().map(|codes| ranks.take(codes)).collect())
}

/// The first seven bytes of `bytes[range]`, then how many it has (8 for more). Such words compare as the strings do,
/// as far as they reach.
#[inline(always)]
fn prefix_word(bytes: &[u8], range: Range<usize>) -> u64 {
    let length = range.len().min(8);
    let word = match bytes.get(range.start..).and_then(<[u8]>::first_chunk) {
        Some(&chunk) => u64::from_be_bytes(chunk),
        None => range.zip(1..).fold(0, |word, (position, count)| word | u64::from(bytes[position]) << (64 - 8 * count)),
    };
    word & !(u64::MAX >> (8 * length.min(7))) | length as u64
}

impl Level {
    pub(super) fn texts(&self) -> Option<Texts> {
        if let Column::Strings(strings) = &self.column { Some(strings.flat()) } else { None }
    }

    /// Appends ascending words for these rows; `skip` is how many bytes of a string are known to tie.
    pub(super) fn words(&self, rows: &[u32], skip: usize, words: &mut Vec<u64>) {
        fn fill<T: Copy>(numbers: &[T], rows: &[u32], words: &mut Vec<u64>, word: impl Fn(T) -> u64) {
            words.extend(rows.iter().map(|&row| word(numbers[row as usize])));
        }
        let flip = if self.direction.descending { u64::MAX } else { 0 };
        let signed = |number: i64| (number ^ i64::MIN) as u64 ^ flip;
        let float = |number: f64| match (number + 0.0).to_bits() as i64 {
            _ if number.is_nan() => u64::from(self.direction.nulls_first).wrapping_sub(1),
            bits => signed(if bits < 0 { bits ^ i64::MAX } else { bits }),
        };
        match &self.column {
            Column::U8(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U16(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U32(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U64(numbers) => fill(numbers, rows, words, |number| number ^ flip),
            Column::I8(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I16(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I32(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I64(numbers) => fill(numbers, rows, words, signed),
            Column::F32(numbers) => fill(numbers, rows, words, |number| float(number.into())),
            Column::F64(numbers) => fill(numbers, rows, words, float),
            Column::Strings(strings) => {
                let texts = strings.flat();
                let (offsets, bytes) = (&*texts.offsets, &texts.bytes[..]);
                // Finding every row before reading any lets the cache misses overlap.
                let start = words.len();
                words.extend(
                    rows.iter()
                        .map(|&row| u64::from(offsets[row as usize]) << 32 | u64::from(offsets[row as usize + 1])),
                );
                for word in &mut words[start..] {
                    *word = prefix_word(bytes, (*word >> 32) as usize + skip..*word as u32 as usize) ^ flip;
                }
            }
            other => {
                let compare = |&left: &u32, &right: &u32| {
                    compare_cells(other, left as usize, other, right as usize, self.direction)
                };
                let mut sorted = rows.to_vec();
                sorted.arrange_by(compare);
                words.extend(rows.iter().map(|row| sorted.partition_point(|other| compare(other, row).is_lt()) as u64));
            }
        }
    }
}

/// The least of the words, and how many bits the others need once it is taken off.
pub(super) fn range<'a>(pieces: impl Iterator<Item = &'a [u64]>) -> (u64, u32) {
    let widen = |(least, greatest): (u64, u64), &word: &u64| (least.min(word), greatest.max(word));
    let (least, greatest) = pieces.flatten().fold((u64::MAX, 0), widen);
    (least, u64::BITS - greatest.saturating_sub(least).leading_zeros())
}
