//! Masks: a byte for each row, 0 or 1. A mask of one byte stands for that value in every row.

use crate::Buffer;

/// How many bytes are not 0.
#[inline(never)]
pub fn count(mask: &[u8]) -> usize {
    // Counting in bytes lets one instruction take sixteen rows.
    mask.chunks(224).map(|chunk| usize::from(chunk.iter().map(|&set| u8::from(set != 0)).sum::<u8>())).sum()
}

#[inline(never)]
pub fn either(left: &[u8], right: &[u8]) -> Buffer<u8> {
    combine(left, right, |left, right| left | right)
}

#[inline(never)]
pub fn both(left: &[u8], right: &[u8]) -> Buffer<u8> {
    combine(left, right, |left, right| left & right)
}

#[inline(never)]
pub fn negated(mask: &[u8]) -> Buffer<u8> {
    mask.iter().map(|set| set ^ 1).collect()
}

fn combine(left: &[u8], right: &[u8], apply: impl Fn(u8, u8) -> u8) -> Buffer<u8> {
    match (left, right) {
        (many, &[one]) | (&[one], many) => many.iter().map(|&set| apply(set, one)).collect(),
        _ => left.iter().zip(right).map(|(&left, &right)| apply(left, right)).collect(),
    }
}
