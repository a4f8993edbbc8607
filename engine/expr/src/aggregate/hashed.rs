//! Functions whose answer shows ClickHouse's hashing: the estimate of uniq and the order of groupUniqArray.

use data::hash::{city_combine, murmur_finalize};
use data::{Column, DataType, Result, not_modelled};
use naive_cityhash::cityhash64;

use super::collections::{Set, set};
use super::combinators::add_where;
use super::hash_tables::{bits, crc32c, list_cells, string_hash};
use super::recipe::Recipe;
use super::{Accumulator, Groups};
use crate::array_kernels::{arrays_of, rearrange};
use crate::functions::{map, number_bytes, numbers_as};

/// Counts the distinct values as long as every one of ClickHouse's sketches would count them one by one.
pub fn small_count(name: &'static str, arguments: &[DataType]) -> Recipe {
    const LIMIT: u64 = 4096;
    set(arguments).then(DataType::UInt64, move |counts| match counts.numbers::<u64>().iter().max() {
        Some(&count) if count > LIMIT => {
            Err(not_modelled!("this estimate by {name} of more than {LIMIT} values; uniqExact has no such limit"))
        }
        _ => Ok(counts),
    })
}

/// Counts distinct 32-bit hashes; past 65536 of them, only those that end in enough zero bits.
pub fn uniq(arguments: &[DataType]) -> Recipe {
    let types = match &arguments[0] {
        DataType::Tuple(tuple) if arguments.len() == 1 => tuple.elements.clone(),
        _ => arguments.to_vec(),
    };
    let is_scaled = matches!(arguments[0], DataType::Decimal { .. } | DataType::DateTime64(..));
    let is_compound = types != arguments[..1] || is_scaled;
    let is_flat = |ty: &DataType| ty.is_string() || !ty.is_nullable() && ty.number_layout().is_some();
    let is_hashable = match is_compound {
        true => !types.is_empty() && types.iter().all(is_flat),
        false => sketch_hashes(&Column::defaults(&arguments[0], 0)).is_some(),
    };
    if !is_hashable {
        return small_count("uniq", arguments);
    }
    let start = || Sketch { hashes: Set::new(&[DataType::UInt32]), masks: Vec::new(), next_review: 2 * MOST_SAMPLED };
    let recipe = Recipe::new(Set::state_type(&[DataType::UInt32]), DataType::UInt64, start);
    recipe.of(move |arguments| {
        Ok(match arguments {
            [Column::Tuples { elements, .. }] => compound_hashes(elements, &types),
            _ if is_compound => compound_hashes(arguments, &types),
            _ => sketch_hashes(&arguments[0]).expect("the type has been checked"),
        })
    })
}

/// CityHash of the bytes of each value, combined from left to right.
fn compound_hashes(columns: &[Column], types: &[DataType]) -> Column {
    let own = |(column, ty): (&Column, &DataType)| match column.number_width() {
        Some(width) => Vec::from_iter(number_bytes(column, ty).chunks(width).map(cityhash64)),
        None => column.strings().iter().map(cityhash64).collect(),
    };
    let combine = |so_far: Vec<u64>, next: Vec<u64>| {
        next.into_iter().zip(so_far).map(|(next, so_far)| city_combine(next, so_far)).collect()
    };
    map(&columns.iter().zip(types).map(own).reduce(combine).unwrap_or_default(), |hash| hash as u32)
}

fn sketch_hashes(column: &Column) -> Option<Column> {
    let words = match column {
        Column::Strings(strings) => match strings.dictionary() {
            Some((texts, codes)) if texts.count() < codes.len() => {
                return Some(sketch_hashes(&texts.clone().into())?.take(codes));
            }
            _ => strings.iter().map(cityhash64).collect(),
        },
        Column::I8(_) | Column::I16(_) | Column::I32(_) => numbers_as::<u64>(column).ok()?.to_vec(),
        other => bits(other)?,
    };
    Some(map(&words, |word| murmur_finalize(word) as u32))
}

const MOST_SAMPLED: usize = 1 << 16;

/// The hashes of each group, less those that can no longer be in its sample. The ones that it got before that was
/// known are kept, as they show how far the sample has been thinned.
struct Sketch {
    hashes: Set,
    /// For each group, the low bits that a hash must lack.
    masks: Vec<u32>,
    next_review: usize,
}

impl Accumulator for Sketch {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.masks.resize(groups.count().max(self.masks.len()), 0);
        for start in (0..groups.rows()).step_by(MOST_SAMPLED) {
            let rows = start..groups.rows().min(start + MOST_SAMPLED);
            let (groups, hashes) = (groups.slice(rows.clone()), arguments[0].slice(rows));
            let is_sampled = |(&id, hash): (&u32, &u32)| u8::from(hash & self.masks[id as usize] == 0);
            let sampled = Vec::from_iter(groups.ids().iter().zip(hashes.numbers().iter()).map(is_sampled));
            add_where(&mut self.hashes, groups, &[hashes], &sampled)?;
            if self.hashes.pairs() >= self.next_review.max(self.masks.len()) {
                let samples = self.samples(self.masks.len());
                self.masks = samples.iter().map(|(zero_bits, _)| (1 << zero_bits) - 1).collect();
                // Where no group is being thinned, looking again soon would only cost time.
                let growth = if self.masks.iter().any(|&mask| mask > 0) { 2 } else { 4 };
                self.next_review = self.hashes.pairs().max(MOST_SAMPLED) * growth;
            }
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        groups.with_items(states.arrays(), |groups, items| self.add(groups, items.elements()))
    }

    fn bytes_held(&self) -> u64 {
        self.hashes.bytes_held()
    }

    fn states(mut self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(self.hashes.arrays(groups))
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(self.samples(groups).into_iter().map(|(zero_bits, sampled)| estimate(zero_bits, sampled)).collect())
    }
}

impl Sketch {
    /// For each group, how many zero bits its sampled hashes end in, and how many those are.
    fn samples(&mut self, groups: usize) -> Vec<(u32, u64)> {
        let sets = self.hashes.arrays(groups);
        let hashes = sets.arrays().items.elements()[0].numbers::<u32>();
        let sample = |group: usize| {
            let hashes = &hashes[sets.arrays().range(group)];
            let (mut zero_bits, mut sampled) = (0, hashes.len());
            while sampled > MOST_SAMPLED {
                zero_bits += 1;
                sampled = hashes.iter().filter(|hash| hash.trailing_zeros() >= zero_bits).count();
            }
            (zero_bits, sampled as u64)
        };
        (0..groups).map(sample).collect()
    }
}

fn estimate(zero_bits: u32, sampled: u64) -> u64 {
    if zero_bits == 0 {
        return sampled;
    }
    let scaled = (sampled << zero_bits) + u64::from(crc32c(u32::MAX, &sampled.to_le_bytes())) % (1 << zero_bits);
    // Makes up for the values that share a hash.
    let space = (1u64 << 32) as f64;
    (space * (space.ln() - (space - scaled as f64).ln())).round() as u64
}

/// The first `limit` distinct values of each group, as ClickHouse's hash table lists them. Arrays, tuples, maps and
/// 128-bit values stay in the order first seen.
pub fn distinct_values(item: &DataType, limit: usize) -> Recipe {
    let is_keyed_by_bytes = matches!(item.plain(), DataType::Decimal { .. } | DataType::DateTime64(..));
    set(std::slice::from_ref(item)).unfinished().then(DataType::array(item.clone()), move |sets| {
        let values = &sets.arrays().items.elements()[0];
        // The zero key has no hash: its cell is ahead of the others.
        let table: Option<(usize, Vec<Option<u64>>)> = match (values, bits(values).zip(values.number_width())) {
            (Column::Strings(strings), _) => Some((8, strings.iter().map(string_hash).collect())),
            (_, Some((bits, width))) if is_keyed_by_bytes => {
                Some((8, bits.iter().map(|bits| string_hash(&bits.to_le_bytes()[..width])).collect()))
            }
            (_, Some((bits, _))) => {
                Some((16, bits.into_iter().map(|bits| (bits != 0).then(|| murmur_finalize(bits))).collect()))
            }
            _ => None,
        };
        let arrays = arrays_of(sets.arrays().offsets.clone(), values.clone());
        Ok(rearrange(arrays.arrays(), |_, members, order| match &table {
            Some((cells, hashes)) => list_cells(*cells, 4, members.take(limit), hashes, order),
            None => order.extend(members.take(limit)),
        }))
    })
}
