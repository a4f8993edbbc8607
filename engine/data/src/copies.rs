//! Taking rows that may repeat, as joins and array functions do: a small column can ask for a huge one.

use std::ops::Range;

use crate::group::Grouper;
use crate::{Buffer, Column, DataType, Result, check_text_size};

impl Column {
    /// The chosen rows, with the type's default for each that is [`Grouper::ABSENT`].
    pub fn take_or_default(&self, ty: &DataType, rows: &[u32]) -> Result<Column> {
        if !rows.contains(&Grouper::ABSENT) {
            return self.take_copies(rows);
        }
        let present: Vec<u32> = rows.iter().copied().filter(|&row| row != Grouper::ABSENT).collect();
        let mut positions = 1..;
        let spread = rows.iter().map(|&row| if row == Grouper::ABSENT { 0 } else { positions.next().unwrap_or(0) });
        Column::concat(&[Column::defaults(ty, 1), self.take_copies(&present)?]).take_copies(&Vec::from_iter(spread))
    }

    /// [`take`](Self::take), unless the result would be too large.
    pub fn take_copies(&self, rows: &[u32]) -> Result<Column> {
        if matches!(self.split_nulls().0, Column::Strings(strings) if strings.dictionary().is_some()) {
            let taken = self.take(rows);
            return check_text_size(taken.bytes_held()).map(|()| taken);
        }
        const FEW: usize = 32;
        let has_few_copies =
            || rows.is_sorted() && rows.iter().zip(rows.iter().skip(FEW)).all(|(row, later)| row < later);
        let fits = |copies: usize| check_text_size(self.bytes_held().saturating_mul(copies as u64)).is_ok();
        if !(self.number_width().is_some() || fits(rows.len()) || fits(FEW) && has_few_copies()) {
            check_text_size(self.bytes_of_copies(rows))?;
        }
        Ok(self.take(rows))
    }

    /// The row for each code, where a single row stands for all. Strings become the dictionary, and are not copied.
    pub fn decode(&self, codes: &Buffer<u32>) -> Result<Column> {
        match self {
            _ if self.len() == 1 => Ok(self.clone()),
            Column::Strings(strings) if strings.dictionary().is_none() => {
                let decoded = strings.flat().coded(codes.clone());
                check_text_size(decoded.estimated_text_bytes()).map(|()| Column::Strings(decoded))
            }
            _ => self.take_copies(codes),
        }
    }

    /// Refuses if that many copies of the whole column would be too large.
    pub fn check_copies(&self, copies: usize) -> Result<()> {
        check_text_size(self.varying_bytes(0..self.len()).saturating_mul(copies as u64))
    }

    fn bytes_of_copies(&self, rows: &[u32]) -> u64 {
        // Neighbours are often copies of one row.
        let copies = rows.chunk_by(|left, right| left == right);
        let size = |copies: &[u32]| {
            self.varying_bytes(copies[0] as usize..copies[0] as usize + 1).saturating_mul(copies.len() as u64)
        };
        copies.map(size).fold(0, u64::saturating_add)
    }

    /// Of strings and array items, which alone can make one row large.
    fn varying_bytes(&self, rows: Range<usize>) -> u64 {
        match self {
            Column::Strings(strings) => strings.text_bytes(rows),
            Column::Nullable { values, .. } => values.varying_bytes(rows),
            Column::Tuples { elements, .. } => elements.iter().map(|element| element.varying_bytes(rows.clone())).sum(),
            Column::Arrays(arrays) => {
                let items = arrays.offsets[rows.start] as usize..arrays.offsets[rows.end] as usize;
                8 * items.len() as u64 + arrays.items.varying_bytes(items)
            }
            _ => 0,
        }
    }
}
