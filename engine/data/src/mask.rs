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
