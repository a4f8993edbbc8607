//! Ordering rows by several columns.
//!
//! A key is read as a series of 64-bit words that compare as the key does. Rows are sorted by the first word, then
//! each range of ties by the next, and so on.

mod prefix;
mod ranking;

use std::cmp::Ordering;
use std::ops::Range;

pub use self::prefix::Prefixes;
pub use self::ranking::Ranking;
use crate::{Arrange, Column, Native, Strings, Texts, match_numbers};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Direction {
    pub descending: bool,
    /// NULL and NaN come last in either direction unless this is set.
    pub nulls_first: bool,
}

/// The stable order of `rows` rows, or `None` if they are in order already.
/// With a `limit`, a returned order may stop after that many rows.
pub fn permutation(keys: &[(Column, Direction)], rows: usize, limit: Option<usize>) -> Option<Vec<u32>> {
    let in_order = |pairs: Range<usize>| {
        let mut steps = vec![0; pairs.len()];
        keys.iter().for_each(|(column, direction)| compare_neighbours(column, *direction, pairs.start, &mut steps));
        steps.iter().fold(0, |all, step| all | step) & DESCENT == 0
    };
    if neighbour_chunks(rows).all(in_order) {
        return None;
    }
    let mut levels = Vec::new();
    keys.iter().for_each(|(column, direction)| push_levels(column, *direction, &mut levels));
    let limit = limit.unwrap_or(rows).clamp(1, rows);
    let mut sorter = Sorter { levels, limit, order: (0..rows as u32).collect(), ..Sorter::default() };
    sorter.ties.push(Ties { rows: 0..rows as u32, level: 0, skip: 0 });
    while let Some(ties) = sorter.ties.pop() {
        sorter.refine(ties);
    }
    sorter.order.truncate(limit);
    Some(sorter.order)
}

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
        return left.iter().zip(right).take_while(|(left, right)| left == right).count();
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

/// One step of a key: a column that is neither a tuple nor nullable, or the null map of the levels after it. Its
/// strings have no dictionary.
struct Level {
    column: Column,
    direction: Direction,
    /// For a null map, how many of the next levels a NULL has no value in.
    hidden_levels: u32,
}

fn push_levels(column: &Column, direction: Direction, levels: &mut Vec<Level>) {
    let mut push = |column, direction| levels.push(Level { column, direction, hidden_levels: 0 });
    let halves = |numbers: &mut dyn Iterator<Item = u128>| -> (Vec<u64>, Vec<u64>) {
        numbers.map(|number| ((number >> 64) as u64, number as u64)).unzip()
    };
    let (high, low) = match column {
        Column::U128(numbers) => halves(&mut numbers.iter().copied()),
        Column::I128(numbers) => halves(&mut numbers.iter().map(|&number| (number ^ i128::MIN) as u128)),
        Column::Tuples { elements, .. } => {
            return elements.iter().for_each(|element| push_levels(element, direction, levels));
        }
        Column::Nullable { nulls, values } => {
            push(Column::U8(nulls.clone()), Direction { descending: direction.nulls_first, ..direction });
            let first_hidden = levels.len();
            push_levels(values, direction, levels);
            levels[first_hidden - 1].hidden_levels = (levels.len() - first_hidden) as u32;
            return;
        }
        Column::Strings(strings) => {
            return push(
                ranks(&[strings]).map_or_else(|| strings.flat().into(), |mut ranks| ranks.remove(0)),
                direction,
            );
        }
        _ => return push(column.clone(), direction),
    };
    push(high.into(), direction);
    push(low.into(), direction);
}

/// Integers that order as the strings of all the sources do, if those have dictionaries that are quicker to sort.
fn ranks(sources: &[&Strings]) -> Option<Vec<Column>> {
    sources.iter().find(|source| source.dictionary().is_some())?;
    let most = sources.iter().map(|source| source.len()).sum::<usize>() / 2;
    let (texts, codes) = Strings::in_one_dictionary(sources, most).filter(|(texts, _)| texts.count() <= most)?;
    let (count, texts) = (texts.count(), Column::from(texts));
    let order = permutation(&[(texts.clone(), Direction::default())], count, None);
    let order = order.unwrap_or_else(|| (0..count as u32).collect());
    let (mut ranks, mut rank) = (vec![0; count], 0);
    for (&code, change) in order.iter().zip(key_changes(&[texts.take(&order)], count)) {
        rank += u32::from(change);
        ranks[code as usize] = rank;
    }
    let ranks = Column::from(ranks);
    Some(codes.iter().map(|codes| ranks.take(codes)).collect())
}

/// The first seven bytes of `bytes[range]`, then how many it has (8 for more). Such words compare as the strings do,
/// as far as they reach.
#[inline(always)]
fn prefix_word(bytes: &[u8], range: Range<usize>) -> u64 {
    let length = range.len().min(8);
    let word = match bytes.get(range.start..).and_then(<[u8]>::first_chunk) {
        Some(&chunk) => u64::from_be_bytes(chunk),
        None => range.zip(1..).fold(0, |word, (position, count)| word | u64::from(bytes[position]) << (64 - 8 * count)),
    };
    word & !(u64::MAX >> (8 * length.min(7))) | length as u64
}

impl Level {
    fn texts(&self) -> Option<Texts> {
        if let Column::Strings(strings) = &self.column { Some(strings.flat()) } else { None }
    }

    /// Appends ascending words for these rows; `skip` is how many bytes of a string are known to tie.
    fn words(&self, rows: &[u32], skip: usize, words: &mut Vec<u64>) {
        fn fill<T: Copy>(numbers: &[T], rows: &[u32], words: &mut Vec<u64>, word: impl Fn(T) -> u64) {
            words.extend(rows.iter().map(|&row| word(numbers[row as usize])));
        }
        let flip = if self.direction.descending { u64::MAX } else { 0 };
        let signed = |number: i64| (number ^ i64::MIN) as u64 ^ flip;
        let float = |number: f64| match (number + 0.0).to_bits() as i64 {
            _ if number.is_nan() => u64::from(self.direction.nulls_first).wrapping_sub(1),
            bits => signed(if bits < 0 { bits ^ i64::MAX } else { bits }),
        };
        match &self.column {
            Column::U8(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U16(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U32(numbers) => fill(numbers, rows, words, |number| u64::from(number) ^ flip),
            Column::U64(numbers) => fill(numbers, rows, words, |number| number ^ flip),
            Column::I8(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I16(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I32(numbers) => fill(numbers, rows, words, |number| signed(number.into())),
            Column::I64(numbers) => fill(numbers, rows, words, signed),
            Column::F32(numbers) => fill(numbers, rows, words, |number| float(number.into())),
            Column::F64(numbers) => fill(numbers, rows, words, float),
            Column::Strings(strings) => {
                let texts = strings.flat();
                let (offsets, bytes) = (&*texts.offsets, &texts.bytes[..]);
                // Finding every row before reading any lets the cache misses overlap.
                let start = words.len();
                words.extend(
                    rows.iter()
                        .map(|&row| u64::from(offsets[row as usize]) << 32 | u64::from(offsets[row as usize + 1])),
                );
                for word in &mut words[start..] {
                    *word = prefix_word(bytes, (*word >> 32) as usize + skip..*word as u32 as usize) ^ flip;
                }
            }
            other => {
                let compare = |&left: &u32, &right: &u32| {
                    compare_cells(other, left as usize, other, right as usize, self.direction)
                };
                let mut sorted = rows.to_vec();
                sorted.arrange_by(compare);
                words.extend(rows.iter().map(|row| sorted.partition_point(|other| compare(other, row).is_lt()) as u64));
            }
        }
    }
}

/// A range of the order whose rows tie on every level before `level`, and on `skip` bytes of that one.
struct Ties {
    rows: Range<u32>,
    level: u32,
    skip: u32,
}

#[derive(Default)]
struct Sorter {
    levels: Vec<Level>,
    limit: usize,
    order: Vec<u32>,
    ties: Vec<Ties>,
    words: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// Sorts by the 32 highest bits in which the words differ, each packed with its row, and queues what still ties.
    fn refine(&mut self, mut ties: Ties) {
        let Some(level) = self.levels.get(ties.level as usize) else { return };
        let start = ties.rows.start as usize;
        let mut rows = &mut self.order[start..ties.rows.end as usize];
        let words = &mut self.words;
        if rows.len() > 64
            && let Some(texts) = level.texts()
        {
            ties.skip += texts.shared_bytes(rows.iter().map(|&row| row as usize), ties.skip as usize) as u32;
        }
        words.clear();
        level.words(rows, ties.skip as usize, words);
        if (self.limit - start) * 4 < rows.len() {
            let kept = keep_smallest(words, rows, self.limit - start);
            rows = &mut rows[..kept];
        }

        let (least, bits) = range([&words[..]].into_iter());
        let shift = bits.saturating_sub(32);
        words.iter_mut().zip(&*rows).for_each(|(word, &row)| *word = (*word - least) >> shift << 32 | u64::from(row));
        match words.len() {
            _ if words.is_sorted() => {}
            ..1024 => words.sort_unstable(),
            _ => radix_sort(words, &mut self.spare, bits - shift),
        }
        rows.iter_mut().zip(&*words).for_each(|(row, &word)| *row = word as u32);

        let mut position = start;
        for run in words.chunk_by(|left, right| left >> 32 == right >> 32) {
            let rows = position as u32..(position + run.len()) as u32;
            if position >= self.limit {
                break;
            }
            position += run.len();
            if run.len() == 1 {
                continue;
            }
            let row = run[0] as u32 as usize;
            let (level, skip) = match &level.column {
                _ if shift > 0 => (ties.level, ties.skip),
                // A string's word ends in its length, which descending order has inverted.
                Column::Strings(_) if matches!((least + (run[0] >> 32)) as u8, 8 | 0xf7) => (ties.level, ties.skip + 7),
                Column::U8(nulls) if nulls[row] != 0 => (ties.level + 1 + level.hidden_levels, 0),
                _ => (ties.level + 1, 0),
            };
            if (level as usize) < self.levels.len() {
                self.ties.push(Ties { rows, level, skip });
            }
        }
    }
}

/// The least of the words, and how many bits the others need once it is taken off.
fn range<'a>(pieces: impl Iterator<Item = &'a [u64]>) -> (u64, u32) {
    let widen = |(least, greatest): (u64, u64), &word: &u64| (least.min(word), greatest.max(word));
    let (least, greatest) = pieces.flatten().fold((u64::MAX, 0), widen);
    (least, u64::BITS - greatest.saturating_sub(least).leading_zeros())
}

/// Keeps, in order, the `wanted` smallest words with all that tie with them, and their rows. Returns how many.
fn keep_smallest(words: &mut Vec<u64>, rows: &mut [u32], wanted: usize) -> usize {
    let mut candidates = Vec::new();
    let mut bound = u64::MAX;
    for chunk in words.chunks(1024.max(wanted)) {
        candidates.extend(chunk.iter().filter(|&&word| word < bound));
        if candidates.len() >= 2 * wanted {
            candidates.sort_unstable();
            bound = candidates[wanted - 1];
            candidates.truncate(wanted);
        }
    }
    let mut kept = 0;
    for position in 0..words.len() {
        if words[position] <= bound {
            (words[kept], rows[kept]) = (words[position], rows[position]);
            kept += 1;
        }
    }
    words.truncate(kept);
    kept
}

/// A stable sort by `bits` bits from bit 32 up, lowest digit first.
fn radix_sort(words: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    const MOST_DIGIT_BITS: u32 = 11;
    let digit_bits = bits.div_ceil(bits.div_ceil(MOST_DIGIT_BITS));
    spare.resize(words.len(), 0);
    for shift in (32..32 + bits).step_by(digit_bits as usize) {
        let digit = |word: u64| (word >> shift) as usize & ((1 << digit_bits) - 1) & ((1 << MOST_DIGIT_BITS) - 1);
        let mut positions = [0u32; 1 << MOST_DIGIT_BITS];
        words.iter().for_each(|&word| positions[digit(word)] += 1);
        positions.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
        for &word in &*words {
            let position = &mut positions[digit(word)];
            spare[*position as usize] = word;
            *position += 1;
        }
        std::mem::swap(words, spare);
    }
}
