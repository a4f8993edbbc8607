//! Masks: a byte for each row, 0 or 1. A mask of one byte stands for that value in every row.

use crate::{Buffer, Column, Native, match_numbers};

#[derive(Clone, Copy)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
}

/// Where the relation holds between numbers of one layout. A column of one row stands for all.
#[inline(never)]
pub fn compare(relation: Relation, left: &Column, right: &Column) -> Buffer<u8> {
    fn alike<T: Native>(relation: Relation, left: &[T], right: &[T]) -> Buffer<u8> {
        match relation {
            Relation::Equal => symmetric(left, right, |left, right| u8::from(left == right)),
            Relation::Less => ordered(left, right, |left, right| u8::from(left < right)),
            Relation::LessOrEqual => ordered(left, right, |left, right| u8::from(left <= right)),
        }
    }
    match_numbers!(left, left => alike(relation, left, right.numbers()), _ => unreachable!("only numbers are compared so"))
}

/// How many bytes are not 0.
#[inline(never)]
pub fn count(mask: &[u8]) -> usize {
    // Counting in bytes lets one instruction take sixteen rows.
    mask.chunks(224).map(|chunk| usize::from(chunk.iter().map(|&set| u8::from(set != 0)).sum::<u8>())).sum()
}

/// A bit for each byte that is not 0.
#[inline]
pub(crate) fn bits(mask: &[u8; 64]) -> u64 {
    // The product moves the low bit of each of eight bytes into the top byte.
    let eight = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    mask.map(|set| set.min(1)).as_chunks().0.iter().rev().fold(0, |bits, bytes| bits << 8 | eight(bytes))
}

#[inline(never)]
pub fn either(left: &[u8], right: &[u8]) -> Buffer<u8> {
    symmetric(left, right, |left, right| left | right)
}

#[inline(never)]
pub fn both(left: &[u8], right: &[u8]) -> Buffer<u8> {
    symmetric(left, right, |left, right| left & right)
}

#[inline(never)]
pub fn negated(mask: &[u8]) -> Buffer<u8> {
    mask.iter().map(|set| set ^ 1).collect()
}

fn symmetric<T: Copy>(left: &[T], right: &[T], apply: impl Fn(T, T) -> u8) -> Buffer<u8> {
    let (longer, shorter) = if left.len() == 1 { (right, left) } else { (left, right) };
    pair_up(longer, shorter, apply).into()
}

fn ordered<T: Copy>(left: &[T], right: &[T], apply: impl Fn(T, T) -> u8) -> Buffer<u8> {
    match left {
        &[left] => Vec::from_iter(right.iter().map(|&right| apply(left, right))),
        _ => pair_up(left, right, apply),
    }
    .into()
}

fn pair_up<T: Copy>(left: &[T], right: &[T], apply: impl Fn(T, T) -> u8) -> Vec<u8> {
    match right {
        &[right] => left.iter().map(|&left| apply(left, right)).collect(),
        _ => left.iter().zip(right).map(|(&left, &right)| apply(left, right)).collect(),
    }
}
