//! Bloom filters with ClickHouse's hashing, so that the false positives are the real ones.

use data::hash::{city_combine, murmur_finalize};
use data::{Column, DataType};
use naive_cityhash::cityhash64;

/// One for each hash function of a `bloom_filter` index.
const SEEDS: [u64; 15] = [
    13635471485423070496,
    10336109063487487899,
    17779957404565211594,
    8988612159822229247,
    4954614162757618085,
    12980113590177089081,
    9263883436177860930,
    3656772712723269762,
    10362091744962961274,
    7582936617938287249,
    15033938188484401405,
    18286745649494826751,
    6852245486148412312,
    8886056245089344681,
    10151472371158292780,
];

/// What a filter holds, and its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recipe {
    /// `bloom_filter`: whole values, in a filter sized for the granule's distinct ones.
    Values { bits_per_value: usize, hashes: usize },
    /// `tokenbf_v1`, or `ngrambf_v1` if there is an `ngram` length.
    Tokens { ngram: Option<usize>, bytes: usize, hashes: usize, seed: u64 },
}

/// A value or a token, hashed once. Its bits in a filter follow from that.
pub type Item = u64;

/// What CityHash takes from a hash before it mixes in a seed.
const CITY_K2: u64 = 0x9ae1_6a3b_2f90_404f;

#[derive(Debug)]
pub struct Filter(Vec<u8>);

impl Recipe {
    /// The fewest bits for each value, then the fewest hash functions, that achieve the rate.
    pub fn for_false_positives(rate: f64) -> Recipe {
        let achieved = |bits: usize, hashes: usize| (1.0 - (-(hashes as f64) / bits as f64).exp()).powi(hashes as i32);
        let best_hashes = |bits: usize| (bits as f64 * std::f64::consts::LN_2).round() as usize;
        let mut choices = (2..20).flat_map(|bits| (1..=best_hashes(bits)).map(move |hashes| (bits, hashes)));
        let (bits_per_value, hashes) = match rate {
            0.283.. => (2, 2),
            _ => choices.find(|&(bits, hashes)| achieved(bits, hashes) <= rate).unwrap_or((19, 13)),
        };
        Recipe::Values { bits_per_value, hashes }
    }

    /// The filter of each column, for the rows of one index granule.
    pub fn filters(self, columns: &[Column], types: &[DataType]) -> Vec<Filter> {
        let items: Vec<_> = columns.iter().zip(types).map(|(column, ty)| distinct(self.items(column, ty))).collect();
        let bytes = match self {
            Recipe::Tokens { bytes, .. } => bytes,
            Recipe::Values { bits_per_value, .. } => {
                (items.iter().map(Vec::len).max().unwrap_or(0) * bits_per_value).div_ceil(8).max(1)
            }
        };
        let fill = |items: &Vec<Item>| {
            let mut filter = vec![0u8; bytes];
            self.for_each_bit(items, bytes, |bit| filter[bit / 8] |= 1 << (bit % 8));
            Filter(filter)
        };
        items.iter().map(fill).collect()
    }

    /// Everything in the rows, or in their arrays.
    pub fn items(self, column: &Column, ty: &DataType) -> Vec<Item> {
        match (column, ty.base(), self) {
            (Column::Arrays(arrays), DataType::Array(item), _) => match arrays.trimmed().items {
                items if items.is_empty() && matches!(self, Recipe::Values { .. }) => vec![0],
                items => self.items(&items, item),
            },
            (Column::Strings(strings), _, Recipe::Tokens { .. }) => {
                let mut items = Vec::new();
                strings.iter().for_each(|text| self.add_tokens(text, true, true, &mut items));
                items
            }
            _ => value_hashes(column, ty.base()),
        }
    }

    /// The tokens of a piece of text. One that touches an end of the piece counts only if the string ends there too.
    pub fn add_tokens(self, text: &[u8], is_prefix: bool, is_suffix: bool, items: &mut Vec<Item>) {
        match self {
            Recipe::Values { .. } => {}
            Recipe::Tokens { ngram: Some(length), .. } if text.is_ascii() => {
                items.extend(text.windows(length).map(cityhash64))
            }
            Recipe::Tokens { ngram: Some(length), .. } => {
                let after =
                    |&start: &usize| Some((start + text.get(start)?.leading_ones().max(1) as usize).min(text.len()));
                let starts: Vec<usize> = std::iter::successors(Some(0), after).collect();
                items.extend(starts.windows(length + 1).map(|window| cityhash64(&text[window[0]..window[length]])));
            }
            Recipe::Tokens { ngram: None, .. } => {
                let mut words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
                if !is_prefix {
                    words.next();
                }
                if !is_suffix {
                    words.next_back();
                }
                items.extend(words.filter(|word| !word.is_empty()).map(cityhash64));
            }
        }
    }

    fn for_each_bit(self, items: &[Item], bytes: usize, mut visit: impl FnMut(usize)) {
        let mut visit = |hash: u64| visit((hash % (8 * bytes as u64)) as usize);
        match self {
            Recipe::Values { hashes, .. } => {
                for &seed in &SEEDS[..hashes] {
                    for &item in items {
                        visit(city_combine(item, seed));
                    }
                }
            }
            Recipe::Tokens { hashes, seed, .. } => {
                let seeds = [seed, seed.wrapping_mul(845_897_321).wrapping_add(217_728_422)];
                for item in items {
                    let [first, second] = seeds.map(|seed| city_combine(item.wrapping_sub(CITY_K2), seed));
                    for round in 0..hashes as u64 {
                        visit(first.wrapping_add(round.wrapping_mul(second.wrapping_add(round))));
                    }
                }
            }
        }
    }

    pub fn may_contain_all(self, filter: &Filter, items: &[Item]) -> bool {
        let mut is_set = true;
        self.for_each_bit(items, filter.0.len(), |bit| is_set &= filter.0[bit / 8] >> (bit % 8) & 1 == 1);
        is_set
    }
}

/// The items are hashes already, so a bare table finds the repeats. It is sparse so that most land at once.
fn distinct(mut items: Vec<Item>) -> Vec<Item> {
    let mask = (items.len().min(1 << 13) * 6 + items.len() * 2).next_power_of_two() - 1;
    // Each slot holds the number of a kept item, counted from 1.
    let (mut slots, mut kept) = (vec![0u32; mask + 1], 0);
    for position in 0..items.len() {
        let item = items[position];
        let mut slot = (item >> 20) as usize & mask;
        while slots[slot] != 0 && items[slots[slot] as usize - 1] != item {
            slot = (slot + 1) & mask;
        }
        if slots[slot] == 0 {
            items[kept] = item;
            kept += 1;
            slots[slot] = kept as u32;
        }
    }
    items.truncate(kept);
    items
}

impl Filter {
    pub fn describe(&self) -> String {
        let set: u32 = self.0.iter().map(|byte| byte.count_ones()).sum();
        format!("{set} of {} bits set", self.0.len() * 8)
    }
}

/// NULL hashes as its type's default.
fn value_hashes(column: &Column, ty: &DataType) -> Vec<u64> {
    fn mixed<T: Copy>(numbers: &[T], bits: impl Fn(T) -> u64) -> Vec<u64> {
        numbers.iter().map(|&number| murmur_finalize(bits(number))).collect()
    }
    let folded = |number: u128| number as u64 ^ (number >> 64) as u64;
    match column {
        Column::U8(numbers) => mixed(numbers, u64::from),
        Column::U16(numbers) => mixed(numbers, u64::from),
        Column::U32(numbers) => mixed(numbers, u64::from),
        Column::U64(numbers) => mixed(numbers, u64::from),
        Column::I8(numbers) => mixed(numbers, |number| number.cast_unsigned().into()),
        Column::I16(numbers) => mixed(numbers, |number| number.cast_unsigned().into()),
        Column::I32(numbers) => mixed(numbers, |number| number.cast_unsigned().into()),
        Column::I64(numbers) => mixed(numbers, i64::cast_unsigned),
        Column::U128(numbers) if *ty == DataType::Ipv6 => mixed(numbers, |address| folded(address).swap_bytes()),
        Column::U128(numbers) => mixed(numbers, folded),
        Column::I128(numbers) => mixed(numbers, |number| folded(number.cast_unsigned())),
        Column::F32(numbers) => mixed(numbers, |number| (f64::from(number) + 0.0).to_bits()),
        Column::F64(numbers) => mixed(numbers, |number| (number + 0.0).to_bits()),
        Column::Strings(strings) => strings.iter().map(cityhash64).collect(),
        Column::Nullable { nulls, values } => {
            let default = value_hashes(&Column::defaults(ty, 1), ty)[0];
            let hashes = value_hashes(values, ty).into_iter().zip(nulls.iter());
            hashes.map(|(hash, &null)| if null == 0 { hash } else { default }).collect()
        }
        Column::Arrays(_) | Column::Tuples { .. } => vec![0; column.len()],
    }
}
