//! The start of a sorting key packed into two words that order as the key does, so that most comparisons in a
//! merge are of integers, whatever the key's types.

use data::Column;

use super::interleave::SortedKeys;

pub type Prefix = [u64; 2];

/// One key column of every source.
enum Values<'a> {
    U8(Vec<&'a [u8]>),
    U16(Vec<&'a [u16]>),
    U32(Vec<&'a [u32]>),
    U64(Vec<&'a [u64]>),
    I8(Vec<&'a [i8]>),
    I16(Vec<&'a [i16]>),
    I32(Vec<&'a [i32]>),
    I64(Vec<&'a [i64]>),
    /// The 64 bits from this one up.
    U128(Vec<&'a [u128]>, u32),
    /// The eight bytes from this one on.
    Strings(Vec<(&'a [u32], &'a [u8])>, usize),
}

struct Piece<'a> {
    values: Values<'a>,
    /// Where set, the value is arbitrary and counts as 0. Empty if the column is not Nullable.
    nulls: Vec<&'a [u8]>,
    shift: u32,
}

#[derive(Default)]
pub struct Prefixes<'a> {
    words: [Vec<Piece<'a>>; 2],
    used_bits: u32,
    /// Rows with equal prefixes are equal in this many key columns.
    pub whole_columns: usize,
}

impl<'a> Prefixes<'a> {
    pub fn new(sources: &'a [SortedKeys]) -> Self {
        let mut prefixes = Self::default();
        let width = sources.first().map_or(0, |keys| keys.columns.len());
        while prefixes.whole_columns < width {
            let columns = sources.iter().map(|keys| keys.columns[prefixes.whole_columns].split_nulls());
            let nulls: Vec<_> = columns.clone().filter_map(|(_, nulls)| Some(&**nulls?)).collect();
            if !prefixes.add_column(&columns.map(|(values, _)| values).collect::<Vec<_>>(), &nulls) {
                break;
            }
            prefixes.whole_columns += 1;
        }
        prefixes
    }

    /// Whether all of the column found room.
    fn add_column(&mut self, columns: &[&'a Column], nulls: &[&'a [u8]]) -> bool {
        fn slices<'a, T: data::Native>(columns: &[&'a Column]) -> Vec<&'a [T]> {
            columns.iter().map(|column| &**column.numbers()).collect()
        }
        if !nulls.is_empty() && !self.add(Values::U8(nulls.to_vec()), 8, &[]) {
            return false;
        }
        match columns[0] {
            Column::U8(_) => self.add(Values::U8(slices(columns)), 8, nulls),
            Column::U16(_) => self.add(Values::U16(slices(columns)), 16, nulls),
            Column::U32(_) => self.add(Values::U32(slices(columns)), 32, nulls),
            Column::U64(_) => self.add(Values::U64(slices(columns)), 64, nulls),
            Column::I8(_) => self.add(Values::I8(slices(columns)), 8, nulls),
            Column::I16(_) => self.add(Values::I16(slices(columns)), 16, nulls),
            Column::I32(_) => self.add(Values::I32(slices(columns)), 32, nulls),
            Column::I64(_) => self.add(Values::I64(slices(columns)), 64, nulls),
            Column::U128(_) => [64, 0].into_iter().all(|low| self.add(Values::U128(slices(columns), low), 64, nulls)),
            Column::Strings(_) => {
                let strings = columns.iter().map(|column| column.strings());
                let strings: Vec<_> = strings.map(|strings| (&*strings.offsets, &strings.bytes[..])).collect();
                for start in [0, 8] {
                    self.add(Values::Strings(strings.clone(), start), 64, nulls);
                }
                false
            }
            _ => false,
        }
    }

    fn add(&mut self, values: Values<'a>, bits: u32, nulls: &[&'a [u8]]) -> bool {
        let start = if self.used_bits % 64 + bits > 64 { self.used_bits.next_multiple_of(64) } else { self.used_bits };
        let Some(word) = self.words.get_mut(start as usize / 64) else { return false };
        word.push(Piece { values, nulls: nulls.to_vec(), shift: 64 - start % 64 - bits });
        self.used_bits = start + bits;
        true
    }

    #[inline]
    pub fn word(&self, word: usize, source: u32, row: u32) -> u64 {
        let (source, row) = (source as usize, row as usize);
        let present = self.words[word].iter().filter(|piece| piece.nulls.get(source).is_none_or(|map| map[row] == 0));
        present.fold(0, |packed, piece| packed | piece.values.bits(source, row) << piece.shift)
    }
}

impl Values<'_> {
    #[inline]
    fn bits(&self, source: usize, row: usize) -> u64 {
        match self {
            Values::U8(values) => values[source][row].into(),
            Values::U16(values) => values[source][row].into(),
            Values::U32(values) => values[source][row].into(),
            Values::U64(values) => values[source][row],
            Values::I8(values) => values[source][row].abs_diff(i8::MIN).into(),
            Values::I16(values) => values[source][row].abs_diff(i16::MIN).into(),
            Values::I32(values) => values[source][row].abs_diff(i32::MIN).into(),
            Values::I64(values) => values[source][row].abs_diff(i64::MIN),
            Values::U128(values, low) => (values[source][row] >> low) as u64,
            Values::Strings(strings, skip) => {
                let (offsets, bytes) = strings[source];
                let tail = bytes[offsets[row] as usize..offsets[row + 1] as usize].get(*skip..).unwrap_or_default();
                match tail.first_chunk() {
                    Some(&chunk) => u64::from_be_bytes(chunk),
                    None => (tail.iter().zip(1..)).fold(0, |word, (&byte, n)| word | u64::from(byte) << (64 - 8 * n)),
                }
            }
        }
    }
}
