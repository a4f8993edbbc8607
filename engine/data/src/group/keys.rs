//! Keys of any type, packed into words and strings that are quick to hash and compare.

use std::ops::Range;

use crate::builder::Bits;
use crate::{Buffer, Column, Strings, StringsBuilder, match_numbers};

/// Numbers and null flags share words as far as they fit. A string has a word of its own, which holds all of a
/// short one. An array is serialised into a string.
pub struct Keys {
    /// At least one.
    pub words: Vec<Buffer<u64>>,
    pub strings: Vec<Strings>,
    /// Unused bits of the last word.
    free_bits: usize,
}

impl Keys {
    pub fn pack(columns: &[Column], rows: Range<usize>) -> Keys {
        let mut keys = Keys { words: Vec::new(), strings: Vec::new(), free_bits: 0 };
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
                self.strings.push(match nulls {
                    Some(nulls) => {
                        strings.iter().zip(nulls).map(|(text, &null)| if null == 0 { text } else { b"" }).collect()
                    }
                    None => strings.clone(),
                });
                (0..column.len()).map(|row| strings.prefix_word(row, 0)).collect()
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
        for strings in &self.strings {
            for (hash, text) in hashes.iter_mut().zip(strings.iter()) {
                if let Some(last) = text.last_chunk() {
                    let middle = text[7..text.len().max(8) - 1].as_chunks().0.iter();
                    *hash = middle.chain([last]).fold(*hash, |hash, chunk| mix(hash, u64::from_le_bytes(*chunk)));
                }
            }
        }
        hashes.into_iter().map(finish_hash).collect()
    }

    /// Whether a row has the key that [`store`](Self::store) kept for `group`.
    #[inline(always)]
    pub fn equals(&self, row: usize, words: &[u64], strings: &[StringsBuilder], group: usize) -> bool {
        let same_words = match self.words.as_slice() {
            [only] => only[row] == words[group],
            all => all.iter().zip(&words[group * all.len()..]).all(|(own, &stored)| own[row] == stored),
        };
        same_words
            && self.strings.iter().zip(strings).all(|(own, stored)| match own.get(row) {
                short if short.len() < 8 => true,
                long => same_long_strings(long, stored.get(group)),
            })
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

/// Word by word, since wasm's `memcmp` goes byte by byte.
#[inline]
fn same_long_strings(left: &[u8], right: &[u8]) -> bool {
    let same = |left: &[u8; 8], right: &[u8; 8]| u64::from_ne_bytes(*left) == u64::from_ne_bytes(*right);
    left.len() == right.len()
        && left.as_chunks().0.iter().zip(right.as_chunks().0).all(|(left, right)| same(left, right))
        && left.last_chunk().zip(right.last_chunk()).is_some_and(|(left, right)| same(left, right))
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
