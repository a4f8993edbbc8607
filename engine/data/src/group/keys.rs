//! Keys of any type, packed into words that are quick to hash and compare.

use std::ops::Range;

use super::ABSENT;
use super::tables::{finish_hash, mix};
use crate::builder::Bits;
use crate::{Buffer, Column, Strings, StringsBuilder, match_numbers};

/// The key with a number in place of each string. An array is first serialised into a string.
pub fn numbered(column: &Column, number: &mut dyn FnMut(&Strings) -> Vec<u32>) -> Column {
    match column {
        Column::Strings(strings) => number(strings).into(),
        Column::Arrays(_) => {
            let mut serialised = StringsBuilder::with_rows(column.len());
            for row in 0..column.len() {
                serialise(column, row, &mut serialised.bytes);
                serialised.end_row();
            }
            numbered(&serialised.finish(), number)
        }
        Column::Nullable { nulls, values } => {
            Column::Nullable { nulls: nulls.clone(), values: numbered(values, number).into() }
        }
        Column::Tuples { rows, elements } => {
            Column::Tuples { rows: *rows, elements: elements.iter().map(|element| numbered(element, number)).collect() }
        }
        _ => column.clone(),
    }
}

/// Numbers and null flags share words as far as they fit.
pub struct Keys {
    /// At least one.
    pub words: Vec<Buffer<u64>>,
    /// Unused bits of the last word.
    free_bits: usize,
}

impl Keys {
    /// The columns have been [`numbered`].
    pub fn pack(columns: &[Column], rows: Range<usize>) -> Keys {
        let mut keys = Keys { words: Vec::new(), free_bits: 0 };
        columns.iter().for_each(|column| keys.add(&column.slice(rows.clone()), None));
        if keys.words.is_empty() {
            keys.words.push(vec![0; rows.len()].into());
        }
        keys
    }

    fn add(&mut self, column: &Column, nulls: Option<&[u8]>) {
        // Flipping the sign bit keeps numbers on both sides of zero close together, for the direct table.
        let words: Buffer<u64> = match column {
            Column::U8(numbers) => numbers.iter().map(|&number| u64::from(number)).collect(),
            Column::U16(numbers) => numbers.iter().map(|&number| u64::from(number)).collect(),
            Column::U32(numbers) => numbers.iter().map(|&number| u64::from(number)).collect(),
            Column::U64(numbers) => numbers.clone(),
            Column::I8(numbers) => numbers.iter().map(|&number| u64::from(number as u8)).collect(),
            Column::I16(numbers) => numbers.iter().map(|&number| u64::from(number as u16)).collect(),
            Column::I32(numbers) => numbers.iter().map(|&number| u64::from((number ^ i32::MIN) as u32)).collect(),
            Column::I64(numbers) => numbers.iter().map(|&number| (number ^ i64::MIN) as u64).collect(),
            Column::F32(numbers) => numbers.iter().map(|&number| u64::from(number.to_bits())).collect(),
            Column::F64(numbers) => numbers.iter().map(|&number| number.to_bits()).collect(),
            Column::U128(numbers) => {
                self.add_bits(numbers.iter().map(|&number| (number >> 64) as u64).collect(), 64, nulls);
                numbers.iter().map(|&number| number as u64).collect()
            }
            Column::I128(numbers) => return self.add(&numbers.iter().map(|&number| number as u128).collect(), nulls),
            Column::Nullable { nulls, values } => {
                self.add(values, Some(nulls));
                return self.add_bits(nulls.iter().map(|&null| u64::from(null != 0)).collect(), 1, None);
            }
            Column::Tuples { elements, .. } => return elements.iter().for_each(|element| self.add(element, nulls)),
            Column::Strings(_) | Column::Arrays(_) => unreachable!("strings and arrays have been numbered"),
        };
        self.add_bits(words, 8 * column.number_width().unwrap_or(8).min(8), nulls);
    }

    fn add_bits(&mut self, mut words: Buffer<u64>, bits: usize, nulls: Option<&[u8]>) {
        if let Some(nulls) = nulls {
            words = words.iter().zip(nulls).map(|(&word, &null)| if null == 0 { word } else { 0 }).collect();
        }
        match self.words.last_mut() {
            Some(last) if bits <= self.free_bits => {
                *last = last.iter().zip(words.iter()).map(|(earlier, word)| earlier << bits | word).collect();
                self.free_bits -= bits;
            }
            _ => {
                self.words.push(words);
                self.free_bits = 64 - bits;
            }
        }
    }

    pub fn hashes(&self) -> Vec<u32> {
        let mut hashes = vec![0; self.words[0].len()];
        for words in &self.words {
            hashes.iter_mut().zip(words.iter()).for_each(|(hash, &word)| *hash = mix(*hash, word));
        }
        hashes.into_iter().map(finish_hash).collect()
    }

    /// `groups` are guesses for the rows. Each whose key, as [`store`](Self::store) kept it, is not its row's becomes
    /// absent. Going word by word lets the cache misses overlap.
    pub fn confirm(&self, groups: &mut [u32], stored: &[u64]) {
        for (position, own) in self.words.iter().enumerate() {
            for (group, own) in groups.iter_mut().zip(own.iter()).filter(|(group, _)| **group != ABSENT) {
                if stored[*group as usize * self.words.len() + position] != *own {
                    *group = ABSENT;
                }
            }
        }
    }

    #[inline]
    pub fn equals(&self, row: usize, stored: &[u64], group: usize) -> bool {
        self.words.iter().zip(&stored[group * self.words.len()..]).all(|(own, &stored)| own[row] == stored)
    }

    #[inline]
    pub fn store(&self, row: usize, stored: &mut Vec<u64>) {
        self.words.iter().for_each(|own| stored.push(own[row]));
    }
}

fn serialise(column: &Column, row: usize, out: &mut Vec<u8>) {
    match_numbers!(column, numbers => out.extend(&numbers[row].bits().to_le_bytes()[..size_of_val(&numbers[row])]),
        Column::Strings(strings) => {
            out.extend((strings.get(row).len() as u32).to_le_bytes());
            out.extend(strings.get(row));
        }
        Column::Nullable { nulls, values } => {
            out.push(u8::from(nulls[row] != 0));
            if nulls[row] == 0 {
                serialise(values, row, out);
            }
        }
        Column::Arrays(arrays) => {
            out.extend((arrays.range(row).len() as u32).to_le_bytes());
            arrays.range(row).for_each(|item| serialise(&arrays.items, item, out));
        }
        Column::Tuples { elements, .. } => elements.iter().for_each(|element| serialise(element, row, out)),
    )
}
