//! Keys of any type, packed into words and strings that are quick to hash and compare.

use std::ops::Range;

use crate::builder::Bits;
use crate::column::prefix_word;
use crate::sort::common_prefix;
use crate::{Buffer, Column, Strings, StringsBuilder, match_numbers};

const ABSENT: u32 = super::Grouper::ABSENT;

/// Numbers and null flags share words as far as they fit. A string has a word of its own, which holds all of a
/// short one. An array is serialised into a string.
pub struct Keys {
    /// At least one.
    pub words: Vec<Buffer<u64>>,
    pub strings: Vec<Strings>,
    /// For each string, which of `words` is its own.
    string_words: Vec<usize>,
    /// Unused bits of the last word.
    free_bits: usize,
}

impl Keys {
    pub fn pack(columns: &[Column], rows: Range<usize>) -> Keys {
        let mut keys = Keys { words: Vec::new(), strings: Vec::new(), string_words: Vec::new(), free_bits: 0 };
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
            Column::Strings(strings) => {
                self.strings.push(strings.clone());
                self.string_words.push(self.words.len());
                let bytes = &strings.bytes[..];
                strings.offsets.windows(2).map(|ends| prefix_word(bytes, ends[0] as usize..ends[1] as usize)).collect()
            }
            Column::Nullable { nulls, values } => {
                self.add(values, Some(nulls));
                return self.add_bits(nulls.iter().map(|&null| u64::from(null != 0)).collect(), 1, None);
            }
            Column::Tuples { elements, .. } => return elements.iter().for_each(|element| self.add(element, nulls)),
            Column::Arrays(_) => {
                let mut serialised = StringsBuilder::with_rows(column.len());
                for row in 0..column.len() {
                    serialise(column, row, &mut serialised.bytes);
                    serialised.end_row();
                }
                return self.add(&serialised.finish(), nulls);
            }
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
        for (strings, words) in self.strings_with_words() {
            for ((hash, text), &word) in hashes.iter_mut().zip(strings.iter()).zip(words) {
                if let (true, Some(last)) = (is_long(word), text.last_chunk()) {
                    let middle = text[7..text.len().max(8) - 1].as_chunks().0.iter();
                    *hash = mix(
                        middle.fold(*hash, |hash, chunk| mix(hash, u64::from_le_bytes(*chunk))),
                        u64::from_le_bytes(*last),
                    );
                }
            }
        }
        hashes.into_iter().map(finish_hash).collect()
    }

    fn strings_with_words(&self) -> impl Iterator<Item = (&Strings, &[u64])> {
        self.strings.iter().zip(&self.string_words).map(|(strings, &word)| (strings, &*self.words[word]))
    }

    /// `groups` are guesses for the rows from `first` on. Each whose key, as [`store`](Self::store) kept it, is not
    /// its row's becomes absent. Going column by column lets the cache misses overlap.
    pub fn confirm(&self, first: usize, groups: &mut [u32], words: &[u64], strings: &[StringsBuilder]) {
        for (position, own) in self.words.iter().enumerate() {
            for (group, own) in groups.iter_mut().zip(&own[first..]).filter(|(group, _)| **group != ABSENT) {
                if words[*group as usize * self.words.len() + position] != *own {
                    *group = ABSENT;
                }
            }
        }
        for ((own, words), stored) in self.strings_with_words().zip(strings) {
            let (offsets, bytes) = (&own.offsets[first..], &own.bytes[..]);
            stored.touch(groups);
            for ((group, &word), ends) in groups.iter_mut().zip(&words[first..]).zip(offsets.windows(2)) {
                if is_long(word) && *group != ABSENT {
                    let (own, stored) = (&bytes[ends[0] as usize..ends[1] as usize], stored.get(*group as usize));
                    if own.len() != stored.len() || common_prefix(own, stored) < own.len() {
                        *group = ABSENT;
                    }
                }
            }
        }
    }

    #[inline(never)]
    pub fn equals(&self, row: usize, words: &[u64], strings: &[StringsBuilder], group: usize) -> bool {
        let mut guess = [group as u32];
        self.confirm(row, &mut guess, words, strings);
        guess != [ABSENT]
    }

    #[inline]
    pub fn store(&self, row: usize, words: &mut Vec<u64>, strings: &mut [StringsBuilder]) {
        self.words.iter().for_each(|own| words.push(own[row]));
        for (own, stored) in self.strings.iter().zip(strings) {
            stored.append_row(own, row);
            stored.end_row();
        }
    }
}

/// Whether a string goes on beyond its word. The word of a NULL is 0.
#[inline]
fn is_long(word: u64) -> bool {
    word as u8 > 7
}

/// Only 64-bit products: the usual fast hashes multiply to 128 bits, which wasm does in software.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

#[inline]
pub fn finish_hash(hash: u64) -> u32 {
    (hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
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
