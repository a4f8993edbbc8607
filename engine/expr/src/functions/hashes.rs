//! Hash functions, bit for bit.

use data::cast::{Mode, cast};
use data::hash::{city_combine, murmur_finalize};
use data::{Column, DataType, Result, match_numbers, not_modelled};
use md5::{Digest, Md5};

use super::strings::{measure, transform};
use super::{Function, Kernel, MANY, Signature, function, map};

pub(super) const FUNCTIONS: &[Function] = &[
    function("cityHash64", 0..=MANY, |call| {
        hash_arguments(
            call,
            Hash {
                bytes: |bytes| naive_cityhash::cityhash64(bytes).into(),
                width: 8,
                combine: Combine::City,
                mixes_numbers: true,
            },
        )
    }),
    function("sipHash64", 0..=MANY, |call| {
        hash_arguments(call, Hash::new(8, Combine::Rehash, |bytes| fold_halves(sip_hash(bytes))))
    }),
    function("sipHash128", 1..=MANY, |call| hash_arguments(call, Hash::new(16, Combine::Rehash, sip_hash))),
    function("halfMD5", 0..=MANY, |call| {
        hash_arguments(
            call,
            Hash::new(8, Combine::Rehash, |bytes| u128::from_be_bytes(Md5::digest(bytes).into()) >> 64),
        )
    }),
    function("xxHash32", 0..=MANY, |call| {
        hash_arguments(call, Hash::new(4, Combine::Mix, |bytes| twox_hash::XxHash32::oneshot(0, bytes).into()))
    }),
    function("xxHash64", 0..=MANY, |call| {
        hash_arguments(call, Hash::new(8, Combine::City, |bytes| twox_hash::XxHash64::oneshot(0, bytes).into()))
    }),
    function("murmurHash3_32", 0..=MANY, |call| {
        hash_arguments(
            call,
            Hash::new(4, Combine::Mix, |mut bytes| murmur3::murmur3_32(&mut bytes, 0).unwrap_or(0).into()),
        )
    }),
    function("murmurHash3_64", 0..=MANY, |call| {
        hash_arguments(
            call,
            Hash::new(8, Combine::Mix, |mut bytes| fold_halves(murmur3::murmur3_x64_128(&mut bytes, 0).unwrap_or(0))),
        )
    }),
    function("intHash32 intHash64", 1..=1, |call| {
        call.expect(0, |ty| ty.is_number() || ty.is_temporal() || *ty == DataType::Ipv4)?;
        if call.types[0].number_layout().and_then(|layout| layout.integer()).is_none_or(|(_, bytes)| bytes > 8)
            || is_hashed_as_bytes(&call.types[0])
        {
            return Err(call.not_modelled());
        }
        match call.name {
            "intHash32" => Kernel::new(DataType::UInt32, |arguments| Ok(map(&arguments.numbers(0)?, salted_hash32))),
            _ => Kernel::new(DataType::UInt64, |arguments| Ok(map(&arguments.numbers(0)?, int_hash64))),
        }
    }),
    function("MD5", 1..=1, |call| {
        let kernel = transform(call, |text, out| {
            out.extend(Md5::digest(text));
            Ok(())
        })?;
        Ok(Kernel { ty: DataType::FixedString(16), ..kernel })
    }),
    function("CRC32", 1..=1, |call| {
        // ClickHouse 25.8 gives one wrong sum for all the rows of a FixedString column.
        if matches!(call.types[0], DataType::FixedString(_)) && call.constant(0).is_none() {
            return Err(call.not_modelled());
        }
        measure(call, DataType::UInt32, |text| {
            let step = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
            (!text.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))).into()
        })
    }),
];

fn int_hash64(number: u64) -> u64 {
    murmur_finalize(number ^ 0x4cf2_d2ba_ae6d_a887)
}

fn salted_hash32(number: u64) -> u32 {
    int_hash32(number ^ 0x75d9_543d_e018_bf45)
}

pub fn int_hash32(key: u64) -> u32 {
    let key = (!key).wrapping_add(key << 18);
    let key = (key ^ key.rotate_right(31)).wrapping_mul(21);
    let key = (key ^ key.rotate_right(11)).wrapping_mul(65);
    (key ^ key.rotate_right(22)) as u32
}

/// SipHash-2-4 with a key of zeros. ClickHouse's 128-bit form is the same state folded once less, which is not
/// the standard one that libraries give.
pub fn sip_hash(bytes: &[u8]) -> u128 {
    let mut state = [*b"somepseu", *b"dorandom", *b"lygenera", *b"tedbytes"].map(u64::from_be_bytes);
    let rounds = |state: &mut [u64; 4], count: usize| {
        for _ in 0..count {
            for (sum, other, rotation, turn) in [(0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32)] {
                state[sum] = state[sum].wrapping_add(state[other]);
                state[other] = state[other].rotate_left(rotation) ^ state[sum];
                state[sum] = state[sum].rotate_left(turn);
            }
        }
    };
    let (words, tail) = bytes.as_chunks();
    let last = tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) | (bytes.len() as u64) << 56;
    for word in words.iter().map(|word| u64::from_le_bytes(*word)).chain([last]) {
        state[3] ^= word;
        rounds(&mut state, 2);
        state[0] ^= word;
    }
    state[2] ^= 0xff;
    rounds(&mut state, 4);
    u128::from(state[2] ^ state[3]) << 64 | u128::from(state[0] ^ state[1])
}

fn fold_halves(hash: u128) -> u128 {
    ((hash >> 64) as u64 ^ hash as u64).into()
}

/// How the hash so far takes in the next.
#[derive(Clone, Copy)]
enum Combine {
    City,
    Mix,
    Rehash,
}

#[derive(Clone, Copy)]
struct Hash {
    bytes: fn(&[u8]) -> u128,
    /// Of the result, in bytes.
    width: usize,
    combine: Combine,
    /// Whether a number goes through `intHash64` instead.
    mixes_numbers: bool,
}

fn is_hashed_as_bytes(ty: &DataType) -> bool {
    matches!(ty, DataType::Decimal { .. } | DataType::DateTime64(..))
}

fn hash_arguments(call: &Signature, hash: Hash) -> Result<Kernel> {
    let types = call.types.clone();
    let ty = DataType::integer_of(false, hash.width).filter(|_| hash.width < 16).unwrap_or(DataType::FixedString(16));
    Kernel::new(ty.clone(), move |arguments| {
        let mut hashes = None;
        for (position, ty) in types.iter().enumerate() {
            hash.add(&arguments.full(position)?, ty, &mut hashes)?;
        }
        let hashes = hashes.unwrap_or_else(|| vec![NO_ARGUMENTS]);
        match hash.width {
            16 => Ok(Column::Strings(hashes.iter().map(|hash| hash.to_le_bytes()).collect())),
            _ => cast(&hashes.into(), &DataType::UInt128, &ty, Mode::Plain),
        }
    })
}

const NO_ARGUMENTS: u128 = 0xe28d_bde7_fe22_e41c;

impl Hash {
    fn new(width: usize, combine: Combine, bytes: fn(&[u8]) -> u128) -> Self {
        Self { bytes, width, combine, mixes_numbers: false }
    }

    fn of_number(&self, number: u64) -> u128 {
        if self.width == 4 { salted_hash32(number).into() } else { int_hash64(number).into() }
    }

    #[inline]
    fn combined(&self, so_far: u128, next: u128) -> u128 {
        match self.combine {
            Combine::City => city_combine(so_far as u64, next as u64).into(),
            Combine::Mix => self.of_number(so_far as u64) ^ next,
            Combine::Rehash if self.width == 8 => (self.bytes)(&(next << 64 | so_far).to_le_bytes()),
            Combine::Rehash => (self.bytes)([so_far.to_le_bytes(), next.to_le_bytes()].as_flattened()),
        }
    }

    /// Takes in one argument. A tuple counts as its elements; an array as its length, then its items.
    fn add(&self, column: &Column, ty: &DataType, hashes: &mut Option<Vec<u128>>) -> Result<()> {
        let own = match (column, ty.plain()) {
            (_, DataType::Aggregate(_) | DataType::Nullable(_) | DataType::Interval(_)) => {
                return Err(not_modelled!("hashing a nested {ty}"));
            }
            (Column::Tuples { elements, .. }, DataType::Tuple(tuple)) if !elements.is_empty() => {
                return elements
                    .iter()
                    .zip(&tuple.elements)
                    .try_for_each(|(element, ty)| self.add(element, ty, hashes));
            }
            (Column::Arrays(_), _) if self.width == 16 => return Err(not_modelled!("a 128-bit hash of an array")),
            (Column::Strings(strings), _) => strings.iter().map(self.bytes).collect(),
            (Column::Arrays(arrays), _) => {
                (0..column.len()).map(|row| self.of_number(arrays.range(row).len() as u64)).collect()
            }
            (Column::U64(numbers), _) if self.mixes_numbers => {
                numbers.iter().map(|&number| int_hash64(number).into()).collect()
            }
            (Column::Tuples { .. }, _) => return Err(not_modelled!("hashing an empty tuple")),
            (_, ty) => {
                let width = column.number_width().unwrap_or(1);
                let bytes = number_bytes(column, ty);
                let widen = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
                let is_mixed = self.mixes_numbers && width <= 8 && !is_hashed_as_bytes(ty);
                bytes
                    .chunks(width)
                    .map(|bytes| if is_mixed { int_hash64(widen(bytes)).into() } else { (self.bytes)(bytes) })
                    .collect::<Vec<_>>()
            }
        };
        let hashes = match hashes {
            Some(hashes) => {
                hashes.iter_mut().zip(own).for_each(|(so_far, next)| *so_far = self.combined(*so_far, next));
                hashes
            }
            None => hashes.insert(own),
        };
        if let (Column::Arrays(arrays), Some(item)) = (column, ty.plain().item()) {
            let (arrays, mut items) = (arrays.trimmed(), None);
            self.add(&arrays.items, &item, &mut items)?;
            let items = items.unwrap_or_default();
            for (row, hash) in hashes.iter_mut().enumerate() {
                *hash = items[arrays.range(row)].iter().fold(*hash, |so_far, &next| self.combined(so_far, next));
            }
        }
        Ok(())
    }
}

/// A column of numbers as it lies in ClickHouse's memory.
pub fn number_bytes(column: &Column, ty: &DataType) -> Vec<u8> {
    match (column, ty) {
        (Column::U128(addresses), DataType::Ipv6) => {
            addresses.iter().flat_map(|address| address.to_be_bytes()).collect()
        }
        _ => {
            match_numbers!(column, numbers => numbers.iter().flat_map(|number| number.to_le_bytes()).collect(), _ => Vec::new())
        }
    }
}
