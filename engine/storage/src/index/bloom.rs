//! Bloom filters with ClickHouse's hashing, so that the false positives are the real ones.

use data::group::Grouper;
use data::hash::{city_combine, murmur_finalize};
use data::{Column, DataType};
use naive_cityhash::{cityhash64, cityhash64_with_seed};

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

/// A value or a token, hashed. A value needs only the first word.
pub type Item = [u64; 2];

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
        let mut items: Vec<Vec<Item>> = columns.iter().zip(types).map(|(column, ty)| self.items(column, ty)).collect();
        let bytes = match self {
            Recipe::Tokens { bytes, .. } => bytes,
            Recipe::Values { bits_per_value, .. } => {
                for column in &mut items {
                    let mut distinct = Grouper::new(&[DataType::UInt64]);
                    distinct.assign(&[column.iter().map(|item| item[0]).collect()], column.len());
                    *column = distinct.keys()[0].numbers::<u64>().iter().map(|&hash| [hash, 0]).collect();
                }
                (items.iter().map(Vec::len).max().unwrap_or(0) * bits_per_value).div_ceil(8)
            }
        };
        let fill = |items: &Vec<Item>| {
            let mut filter = vec![0u8; bytes.max(1)];
            for bit in items.iter().flat_map(|&item| self.bits(item, bytes.max(1))) {
                filter[bit / 8] |= 1 << (bit % 8);
            }
            Filter(filter)
        };
        items.iter().map(fill).collect()
    }

    /// Everything in the rows, or in their arrays.
    pub fn items(self, column: &Column, ty: &DataType) -> Vec<Item> {
        match (column, ty.base(), self) {
            (Column::Arrays(arrays), DataType::Array(item), _) => match arrays.trimmed().items {
                items if items.is_empty() && matches!(self, Recipe::Values { .. }) => vec![[0; 2]],
                items => self.items(&items, item),
            },
            (Column::Strings(strings), _, Recipe::Tokens { .. }) => {
                strings.iter().flat_map(|text| self.tokens(text, true, true)).collect()
            }
            _ => value_hashes(column, ty.base()).into_iter().map(|hash| [hash, 0]).collect(),
        }
    }

    /// The tokens of a piece of text. One that touches an end of the piece counts only if the string ends there too.
    pub fn tokens(self, text: &[u8], is_prefix: bool, is_suffix: bool) -> Vec<Item> {
        let Recipe::Tokens { ngram, seed, .. } = self else { return Vec::new() };
        let seeds = [seed, seed.wrapping_mul(845_897_321).wrapping_add(217_728_422)];
        let hash = |token: &[u8]| seeds.map(|seed| cityhash64_with_seed(token, seed));
        if let Some(length) = ngram {
            let after =
                |&start: &usize| Some((start + text.get(start)?.leading_ones().max(1) as usize).min(text.len()));
            let starts: Vec<usize> = std::iter::successors(Some(0), after).collect();
            return starts.windows(length + 1).map(|window| hash(&text[window[0]..window[length]])).collect();
        }
        let words: Vec<_> = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).collect();
        let whole = words.get(usize::from(!is_prefix)..words.len() - usize::from(!is_suffix)).unwrap_or_default();
        whole.iter().filter(|word| !word.is_empty()).map(|word| hash(word)).collect()
    }

    fn bits(self, [first, second]: Item, bytes: usize) -> impl Iterator<Item = usize> {
        let (Recipe::Values { hashes, .. } | Recipe::Tokens { hashes, .. }) = self;
        (0..hashes as u64).map(move |round| {
            let hash = match self {
                Recipe::Values { .. } => city_combine(first, SEEDS[round as usize]),
                Recipe::Tokens { .. } => first.wrapping_add(round.wrapping_mul(second.wrapping_add(round))),
            };
            (hash % (8 * bytes as u64)) as usize
        })
    }

    pub fn may_contain(self, filter: &Filter, item: Item) -> bool {
        self.bits(item, filter.0.len()).all(|bit| filter.0[bit / 8] >> (bit % 8) & 1 == 1)
    }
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
