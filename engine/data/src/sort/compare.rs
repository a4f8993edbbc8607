//! Comparing two rows, or each row with the next.

use std::cmp::Ordering;
use std::ops::Range;

use super::Direction;
use crate::{Column, Native, Strings, match_numbers};

/// Compares rows of two keys of one layout, ascending. For binary searches, not for whole columns.
pub fn compare_rows(left: &[Column], left_row: usize, right: &[Column], right_row: usize) -> Ordering {
    compare_tuples(left, left_row, right, right_row, Direction::default())
}

/// 1 for the first row and for each whose key differs from the row before.
pub fn key_changes(keys: &[Column], rows: usize) -> Vec<u8> {
    let mut changes = vec![0; rows];
    for pairs in neighbour_chunks(rows) {
        let steps = &mut changes[pairs.start + 1..pairs.end + 1];
        keys.iter().for_each(|column| compare_neighbours(column, Direction::default(), pairs.start, steps));
        steps.iter_mut().for_each(|step| *step = u8::from(*step != 0));
    }
    changes.iter_mut().take(1).for_each(|first| *first = 1);
    changes
}

/// As `cmp`, but a word at a time, where wasm's `memcmp` goes byte by byte.
#[inline]
pub fn compare_bytes(left: &[u8], right: &[u8]) -> Ordering {
    let shared = common_prefix(left, right);
    left.get(shared).cmp(&right.get(shared))
}

/// How many bytes at the start are the same.
#[inline]
pub fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    let length = left.len().min(right.len());
    let Some(last) = length.checked_sub(8) else {
        let ends = |bytes: &[u8]| Some([*bytes.first_chunk()?, *bytes[..length].last_chunk()?].map(u32::from_le_bytes));
        return match ends(left).zip(ends(right)).map(|(left, right)| [left[0] ^ right[0], left[1] ^ right[1]]) {
            Some([0, last]) => length - 4 + last.trailing_zeros() as usize / 8,
            Some([first, _]) => first.trailing_zeros() as usize / 8,
            None => left.iter().zip(right).take_while(|(left, right)| left == right).count(),
        };
    };
    let word = |bytes: &[u8], start: usize| bytes[start..].first_chunk().map_or(0, |&chunk| u64::from_le_bytes(chunk));
    let mut start = 0;
    loop {
        match word(left, start) ^ word(right, start) {
            0 if start == last => return length,
            0 => start = last.min(start + 8),
            difference => return start + difference.trailing_zeros() as usize / 8,
        }
    }
}

/// Compares cells of two columns of one layout.
pub fn compare_cells(
    left: &Column,
    left_row: usize,
    right: &Column,
    right_row: usize,
    direction: Direction,
) -> Ordering {
    let directed = |order: Ordering| if direction.descending { order.reverse() } else { order };
    let absent = |left: bool, right: bool| if direction.nulls_first { right.cmp(&left) } else { left.cmp(&right) };
    match_numbers!(left, numbers => {
            let (left, right) = (numbers[left_row], same_layout(numbers, right)[right_row]);
            left.partial_cmp(&right).map_or_else(|| absent(is_nan(left), is_nan(right)), directed)
        },
        Column::Strings(strings) => directed(compare_bytes(strings.get(left_row), right.strings().get(right_row))),
        Column::Nullable { nulls, values } => {
            let (right, right_nulls) = right.split_nulls();
            match (nulls[left_row] != 0, right_nulls.is_some_and(|nulls| nulls[right_row] != 0)) {
                (false, false) => compare_cells(values, left_row, right, right_row, direction),
                (left, right) => absent(left, right),
            }
        }
        Column::Arrays(left) => {
            let right = right.arrays();
            let (left_items, right_items) = (left.range(left_row), right.range(right_row));
            let by_length = directed(left_items.len().cmp(&right_items.len()));
            let mut items = left_items.zip(right_items).map(|(l, r)| compare_cells(&left.items, l, &right.items, r, direction));
            items.find(|order| order.is_ne()).unwrap_or(by_length)
        }
        Column::Tuples { elements, .. } => compare_tuples(elements, left_row, right.elements(), right_row, direction),
    )
}

fn compare_tuples(
    left: &[Column],
    left_row: usize,
    right: &[Column],
    right_row: usize,
    direction: Direction,
) -> Ordering {
    let mut orders =
        left.iter().zip(right).map(|(left, right)| compare_cells(left, left_row, right, right_row, direction));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn same_layout<'a, T: Native>(_like: &[T], column: &'a Column) -> &'a [T] {
    column.numbers()
}

fn is_nan<T: Native>(number: T) -> bool {
    number.partial_cmp(&number).is_none()
}

/// How a row follows the one before; 0 is a tie.
const ASCENT: u8 = 1;
const DESCENT: u8 = 2;

/// The first rows of all pairs of neighbours, in pieces that stay in the cache.
fn neighbour_chunks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let pairs = rows.saturating_sub(1);
    (0..pairs).step_by(4096).map(move |start| start..pairs.min(start + 4096))
}

/// Settles the ties in `steps`, whose first entry is for rows `first` and `first + 1`.
fn compare_neighbours(column: &Column, direction: Direction, first: usize, steps: &mut [u8]) {
    fn integers<T: Native>(numbers: &[T], descending: bool, steps: &mut [u8]) {
        let (earlier, later) = if descending { (&numbers[1..], numbers) } else { (numbers, &numbers[1..]) };
        for ((step, earlier), later) in steps.iter_mut().zip(earlier).zip(later) {
            let own = u8::from(earlier < later) * ASCENT + u8::from(earlier > later) * DESCENT;
            *step = if *step == 0 { own } else { *step };
        }
    }
    fn one_by_one(first: usize, steps: &mut [u8], compare: impl Fn(usize) -> Ordering) {
        for (step, row) in steps.iter_mut().zip(first..).filter(|(step, _)| **step == 0) {
            let order = compare(row);
            *step = u8::from(order.is_lt()) * ASCENT + u8::from(order.is_gt()) * DESCENT;
        }
    }
    let cells = |row| compare_cells(column, row, column, row + 1, direction);
    match column {
        _ if !steps.contains(&0) => {}
        Column::F32(_) | Column::F64(_) => one_by_one(first, steps, cells),
        Column::Strings(strings) => {
            let codes = strings.dictionary().map_or(&[][..], |(_, codes)| codes);
            let (earlier, later) = if direction.descending { (1, 0) } else { (0, 1) };
            one_by_one(first, steps, |row| match codes.get(row..row + 2) {
                Some([code, next]) if code == next => Ordering::Equal,
                _ => compare_bytes(strings.get(row + earlier), strings.get(row + later)),
            })
        }
        Column::Tuples { elements, .. } => {
            elements.iter().for_each(|element| compare_neighbours(element, direction, first, steps));
        }
        _ => match_numbers!(column, numbers => integers(&numbers[first..], direction.descending, steps),
            _ => one_by_one(first, steps, cells)),
    }
}

/// Whether the rows are in order already.
pub(super) fn is_sorted(keys: &[(Column, Direction)], rows: usize) -> bool {
    neighbour_chunks(rows).all(|pairs| {
        let mut steps = vec![0; pairs.len()];
        keys.iter().for_each(|(column, direction)| compare_neighbours(column, *direction, pairs.start, &mut steps));
        steps.iter().fold(0, |all, step| all | step) & DESCENT == 0
    })
}

/// The first row with the least string, or with the greatest. There must be one.
#[inline(never)]
pub fn extreme_string(strings: &Strings, wanted: Ordering) -> usize {
    let (codes, mut best) = (strings.dictionary().map_or(&[][..], |(_, codes)| codes), (0, strings.get(0)));
    // Each text of a small dictionary needs to be tried only once.
    let mut tried = vec![false; strings.dictionary().map_or(0, |(texts, _)| texts.count()).min(4 * codes.len())];
    for (row, text) in strings.iter().enumerate() {
        let is_known = codes
            .get(row)
            .and_then(|&code| tried.get_mut(code as usize))
            .is_some_and(|tried| std::mem::replace(tried, true));
        if !is_known && compare_bytes(text, best.1) == wanted {
            best = (row, text);
        }
    }
    best.0
}
