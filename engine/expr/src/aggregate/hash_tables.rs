//! ClickHouse's hash tables, as far as they decide the order of an answer that has no ORDER BY.

use data::{Arrange, Column, DataType, Strings};
use naive_cityhash::cityhash64;

/// The order in which GROUP BY gives these distinct keys, which come in the order first seen. `None` where that is
/// not modelled: for many groups, and for the keys that ClickHouse serialises.
pub fn group_by_order(keys: &[Column], types: &[DataType]) -> Option<Vec<u32>> {
    const MOST_HASHED_GROUPS: usize = 10_000;
    let (values, nulls) = match keys {
        [] => return None,
        [key] => (std::slice::from_ref(key.split_nulls().0), key.split_nulls().1),
        _ => (keys, None),
    };
    let rows = 0..keys[0].len() as u32;
    let (mut order, mut rows): (Vec<u32>, Vec<u32>) =
        rows.partition(|&row| nulls.is_some_and(|nulls| nulls[row as usize] != 0));
    let width = values.iter().map(Column::number_width).sum::<Option<usize>>();
    match (values, width) {
        (_, Some(..=2)) => {
            let packed = pack(values)?;
            rows.arrange_by_key(|&row| packed[row as usize]);
            order.extend(rows);
        }
        _ if rows.len() > MOST_HASHED_GROUPS => return None,
        (_, Some(width @ ..=16)) => {
            let hash = |key: u128| crc32c(u32::MAX, &key.to_le_bytes()[..width.next_multiple_of(8)]).into();
            let hashes = Vec::from_iter(pack(values)?.into_iter().map(|key| (key != 0).then(|| hash(key))));
            list_cells(256, 4, rows.into_iter(), &hashes, &mut order);
        }
        ([Column::Strings(strings)], _) if matches!(types[0], DataType::LowCardinality(_)) => {
            list_cells(256, 4, rows.into_iter(), &Vec::from_iter(strings.iter().map(string_hash)), &mut order);
        }
        ([Column::Strings(strings)], _) if *types[0].base() == DataType::String => {
            list_strings(strings, &rows, &mut order)
        }
        _ => return None,
    }
    Some(order)
}

/// The numbers of each row side by side, the widest first.
fn pack(keys: &[Column]) -> Option<Vec<u128>> {
    let mut keys = Vec::from_iter(keys);
    keys.arrange_by_key(|key| std::cmp::Reverse(key.number_width()));
    let (mut packed, mut shift) = (vec![0; keys[0].len()], 0);
    for key in keys {
        packed.iter_mut().zip(bits(key)?).for_each(|(packed, bits)| *packed |= u128::from(bits) << shift);
        shift += 8 * key.number_width()?;
    }
    Some(packed)
}

/// The empty string, then a table each for strings of one, two and three words, then one for the rest.
fn list_strings(strings: &Strings, rows: &[u32], order: &mut Vec<u32>) {
    const REST: usize = 4;
    let table = |string: &[u8]| if string.ends_with(&[0]) { REST } else { string.len().div_ceil(8).min(REST) };
    let hash = |string: &[u8]| match table(string) {
        0 | REST => string_hash(string),
        words => Some(crc32c(crc32c(u32::MAX, string), &[0; 8][..8 * words - string.len()]).into()),
    };
    let hashes = Vec::from_iter(strings.iter().map(hash));
    for wanted in 0..=REST {
        let members = rows.iter().copied().filter(|&row| table(strings.get(row as usize)) == wanted);
        list_cells(256, 2, members, &hashes, order);
    }
}

/// Linear probing in cells that grow in place by the factor `growth` when more than half are taken.
pub fn list_cells(
    cells: usize,
    growth: usize,
    members: impl Iterator<Item = u32>,
    hashes: &[Option<u64>],
    order: &mut Vec<u32>,
) {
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
            cells.resize(size * growth, None);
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
pub fn bits(column: &Column) -> Option<Vec<u64>> {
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

pub fn string_hash(string: &[u8]) -> Option<u64> {
    match string.len() {
        0 => None,
        1..8 => Some(cityhash64(string)),
        length => {
            let whole_words = &string[..((length - 1) / 8).max(1) * 8];
            Some(crc32c(crc32c(u32::MAX, whole_words), &string[length - 8..]).into())
        }
    }
}

pub fn crc32c(start: u32, bytes: &[u8]) -> u32 {
    let next_bit = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    bytes.iter().fold(start, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), next_bit))
}
