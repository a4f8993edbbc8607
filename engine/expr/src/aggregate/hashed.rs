//! Functions whose answer shows ClickHouse's hashing: the estimate of uniq and the order of groupUniqArray.

use data::{Column, DataType, not_modelled};
use naive_cityhash::cityhash64;

use super::collections::set;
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
            Some((cells, hashes)) => list_cells(*cells, members.take(limit), hashes, order),
            None => order.extend(members.take(limit)),
        }))
    })
}

/// Linear probing in cells that grow fourfold in place when more than half are taken.
fn list_cells(cells: usize, members: impl Iterator<Item = u32>, hashes: &[Option<u64>], order: &mut Vec<u32>) {
    let insert = |cells: &mut [Option<u32>], member: u32| {
        let Some(hash) = hashes[member as usize] else { return false };
        let mut cell = hash as usize % cells.len();
        while cells[cell].is_some() {
            cell = (cell + 1) % cells.len();
        }
        cells[cell] = Some(member);
        true
    };
    let mut cells = vec![None; cells];
    for (earlier, member) in members.enumerate() {
        let size = cells.len();
        if !insert(&mut cells, member) {
            order.push(member);
        } else if earlier >= size / 2 {
            cells.resize(size * 4, None);
            for cell in 0..cells.len() {
                match cells[cell].take() {
                    Some(member) => _ = insert(&mut cells, member),
                    None if cell >= size => break,
                    None => {}
                }
            }
        }
    }
    order.extend(cells.into_iter().flatten());
}

/// The bytes of each number of up to 64 bits, padded with zeros.
fn bits(column: &Column) -> Option<Vec<u64>> {
    macro_rules! padded {
        ($($layout:ident),*) => {
            match column {
                $(Column::$layout(numbers) => Some(numbers.iter().map(|number| pad(number.to_le_bytes())).collect()),)*
                _ => None,
            }
        };
    }
    fn pad<const BYTES: usize>(bytes: [u8; BYTES]) -> u64 {
        let mut padded = [0; 8];
        padded[..BYTES].copy_from_slice(&bytes);
        u64::from_le_bytes(padded)
    }
    padded!(U8, U16, U32, U64, I8, I16, I32, I64, F32, F64)
}

/// MurmurHash3's finaliser.
fn mix(bits: u64) -> u64 {
    let shift = |bits: u64| bits ^ bits >> 33;
    shift(shift(shift(bits).wrapping_mul(0xff51_afd7_ed55_8ccd)).wrapping_mul(0xc4ce_b9fe_1a85_ec53))
}

fn string_hash(string: &[u8]) -> Option<u64> {
    match string.len() {
        0 => None,
        1..8 => Some(cityhash64(string)),
        length => {
            let whole_words = &string[..((length - 1) / 8).max(1) * 8];
            Some(crc32c(crc32c(u32::MAX, whole_words), &string[length - 8..]).into())
        }
    }
}

fn crc32c(start: u32, bytes: &[u8]) -> u32 {
    let next_bit = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    bytes.iter().fold(start, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), next_bit))
}
