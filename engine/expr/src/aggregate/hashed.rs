//! Functions whose answer shows ClickHouse's hashing: the estimate of uniq and the order of groupUniqArray.

use data::{Column, DataType, not_modelled};
use naive_cityhash::cityhash64;

use super::collections::set;
use super::hash_tables::{bits, crc32c, list_cells, mix, string_hash};
use super::recipe::Recipe;
use crate::array_kernels::{arrays_of, rearrange};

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
    let hashes = |column: &Column| match column {
        Column::Strings(strings) => Some(strings.iter().map(cityhash64).collect()),
        Column::I8(numbers) => Some(numbers.iter().map(|&number| number as u64).collect()),
        Column::I16(numbers) => Some(numbers.iter().map(|&number| number as u64).collect()),
        Column::I32(numbers) => Some(numbers.iter().map(|&number| number as u64).collect()),
        other => bits(other),
    };
    let is_scaled = matches!(arguments[0], DataType::Decimal { .. } | DataType::DateTime64(..));
    if arguments.len() > 1 || is_scaled || hashes(&Column::defaults(&arguments[0], 0)).is_none() {
        return small_count("uniq", arguments);
    }
    let hashed = move |arguments: &[Column]| {
        Ok(hashes(&arguments[0]).into_iter().flatten().map(|hash| mix(hash) as u32).collect())
    };
    set(&[DataType::UInt32]).of(hashed).unfinished().then(DataType::UInt64, |sets| {
        let hashes = sets.arrays().items.elements()[0].numbers::<u32>();
        Ok((0..sets.len()).map(|row| estimate(&hashes[sets.arrays().range(row)])).collect())
    })
}

fn estimate(hashes: &[u32]) -> u64 {
    let (mut zero_bits, mut sampled) = (0, hashes.len() as u64);
    while sampled > 1 << 16 {
        zero_bits += 1;
        sampled = hashes.iter().filter(|hash| hash.trailing_zeros() >= zero_bits).count() as u64;
    }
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
            (_, Some((bits, _))) => Some((16, bits.into_iter().map(|bits| (bits != 0).then(|| mix(bits))).collect())),
            _ => None,
        };
        let arrays = arrays_of(sets.arrays().offsets.clone(), values.clone());
        Ok(rearrange(arrays.arrays(), |_, members, order| match &table {
            Some((cells, hashes)) => list_cells(*cells, 4, members.take(limit), hashes, order),
            None => order.extend(members.take(limit)),
        }))
    })
}
