//! Immutable columns: cheap to clone and to slice.

use std::ops::Range;
use std::sync::Arc;

use crate::{Buffer, Result, append, not_modelled};

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    U8(Buffer<u8>),
    U16(Buffer<u16>),
    U32(Buffer<u32>),
    U64(Buffer<u64>),
    U128(Buffer<u128>),
    I8(Buffer<i8>),
    I16(Buffer<i16>),
    I32(Buffer<i32>),
    I64(Buffer<i64>),
    I128(Buffer<i128>),
    F32(Buffer<f32>),
    F64(Buffer<f64>),
    Strings(Strings),
    /// 1 marks a NULL; the value under it is arbitrary.
    Nullable {
        nulls: Buffer<u8>,
        values: Arc<Column>,
    },
    Arrays(Arrays),
    /// The row count is explicit because a tuple may have no elements.
    Tuples {
        rows: usize,
        elements: Arc<[Column]>,
    },
}

/// Matches a column with one arm for all twelve number layouts:
/// `match_numbers!(column, numbers => numbers.len(), Column::Strings(s) => …, _ => …)`.
#[macro_export]
macro_rules! match_numbers {
    ($column:expr, $numbers:ident => $body:expr, $($rest:tt)*) => {
        match $column {
            $crate::Column::U8($numbers) => $body,
            $crate::Column::U16($numbers) => $body,
            $crate::Column::U32($numbers) => $body,
            $crate::Column::U64($numbers) => $body,
            $crate::Column::U128($numbers) => $body,
            $crate::Column::I8($numbers) => $body,
            $crate::Column::I16($numbers) => $body,
            $crate::Column::I32($numbers) => $body,
            $crate::Column::I64($numbers) => $body,
            $crate::Column::I128($numbers) => $body,
            $crate::Column::F32($numbers) => $body,
            $crate::Column::F64($numbers) => $body,
            $($rest)*
        }
    };
}

/// A Rust number that a column can hold.
pub trait Native: Copy + Default + PartialOrd + Send + Sync + 'static {
    fn column(buffer: Buffer<Self>) -> Column;
    fn buffer(column: &Column) -> Option<&Buffer<Self>>;
    fn is_identical(self, other: Self) -> bool;
}

macro_rules! natives {
    ($($native:ty => $layout:ident),*) => {
        $(impl Native for $native {
            fn column(buffer: Buffer<Self>) -> Column {
                Column::$layout(buffer)
            }

            fn buffer(column: &Column) -> Option<&Buffer<Self>> {
                if let Column::$layout(buffer) = column { Some(buffer) } else { None }
            }

            #[inline]
            fn is_identical(self, other: Self) -> bool {
                self.to_ne_bytes() == other.to_ne_bytes()
            }
        })*
    };
}
natives!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128, i8 => I8, i16 => I16, i32 => I32, i64 => I64,
    i128 => I128, f32 => F32, f64 => F64);

impl<T: Native> From<Vec<T>> for Column {
    fn from(numbers: Vec<T>) -> Self {
        T::column(numbers.into())
    }
}

impl<T: Native> FromIterator<T> for Column {
    fn from_iter<I: IntoIterator<Item = T>>(numbers: I) -> Self {
        Vec::from_iter(numbers).into()
    }
}

/// Row `i` is `bytes[offsets[i]..offsets[i + 1]]`. After slicing, `offsets[0]` need not be 0.
#[derive(Clone, Debug)]
pub struct Strings {
    pub offsets: Buffer<u32>,
    pub bytes: Arc<Vec<u8>>,
}

impl Strings {
    /// Where the rows lie in `bytes`.
    pub fn byte_range(&self) -> Range<usize> {
        self.offsets[0] as usize..self.offsets[self.offsets.len() - 1] as usize
    }

    /// How many bytes from `skip` on are the same in all these rows.
    pub fn shared_bytes(&self, mut rows: impl Iterator<Item = usize>, skip: usize) -> usize {
        let mut shared = rows.next().map_or(&[][..], |first| &self.get(first)[skip..]);
        while !shared.is_empty()
            && let Some(row) = rows.next()
        {
            shared = &shared[..crate::sort::common_prefix(shared, &self.get(row)[skip..])];
        }
        shared.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.offsets.windows(2).map(|ends| &self.bytes[ends[0] as usize..ends[1] as usize])
    }
}

/// The first seven bytes of `bytes[range]`, then how many it has (8 for more). Such words compare as the strings do,
/// as far as they reach.
#[inline(always)]
pub(crate) fn prefix_word(bytes: &[u8], range: Range<usize>) -> u64 {
    let length = range.len().min(8);
    let word = match bytes.get(range.start..).and_then(<[u8]>::first_chunk) {
        Some(&chunk) => u64::from_be_bytes(chunk),
        None => range.zip(1..).fold(0, |word, (position, count)| word | u64::from(bytes[position]) << (64 - 8 * count)),
    };
    word & !(u64::MAX >> (8 * length.min(7))) | length as u64
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let strings = strings.into_iter();
        let mut builder = StringsBuilder::with_rows(strings.size_hint().0);
        strings.for_each(|string| builder.push(string.as_ref()));
        builder.into_strings()
    }
}

/// Refuses to make more text for one block than a browser tab can hold.
pub fn check_text_size(bytes: u64) -> Result<()> {
    if bytes > 1 << 29 { Err(not_modelled!("more than 512 MiB of text in one block")) } else { Ok(()) }
}

/// Append to `bytes`, then call `end_row`; or `push` a whole row.
#[derive(Clone, Debug)]
pub struct StringsBuilder {
    offsets: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl StringsBuilder {
    pub fn with_rows(rows: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, bytes: Vec::new() }
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.offsets.push(self.bytes.len() as u32);
    }

    #[inline]
    pub fn push(&mut self, string: &[u8]) {
        append(&mut self.bytes, string);
        self.end_row();
    }

    /// Appends `source[range]` to the current row. A short piece is one wide move, where wasm would call out to copy.
    #[inline]
    pub fn append_from(&mut self, source: &[u8], range: Range<usize>) {
        match source[range.start..].first_chunk::<32>() {
            Some(chunk) if range.len() <= 32 => {
                let end = self.bytes.len() + range.len();
                self.bytes.extend_from_slice(&chunk[..16]);
                self.bytes.extend_from_slice(&chunk[16..]);
                self.bytes.truncate(end);
            }
            _ => append(&mut self.bytes, &source[range]),
        }
    }

    /// Appends a row of another column to the current row.
    #[inline]
    pub fn append_row(&mut self, strings: &Strings, row: usize) {
        self.append_from(&strings.bytes, strings.offsets[row] as usize..strings.offsets[row + 1] as usize);
    }

    /// A row that has been ended.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    /// Brings these rows into the cache together, if there are too many rows to stay there. Wasm cannot prefetch.
    pub(crate) fn touch(&self, rows: &[u32]) {
        if self.bytes.len() > 1 << 19 {
            let firsts = rows.iter().filter_map(|&row| self.bytes.get(*self.offsets.get(row as usize)? as usize));
            std::hint::black_box(firsts.fold(0, |all, byte| all | byte));
        }
    }

    pub fn into_strings(self) -> Strings {
        Strings { offsets: self.offsets.into(), bytes: self.bytes.into() }
    }

    pub fn finish(self) -> Column {
        Column::Strings(self.into_strings())
    }
}

/// Row `i` is `items[offsets[i]..offsets[i + 1]]`. After slicing, `offsets[0]` need not be 0.
#[derive(Clone, Debug)]
pub struct Arrays {
    pub offsets: Buffer<u32>,
    pub items: Arc<Column>,
}

impl Arrays {
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The same rows with offsets from 0 and no items but their own.
    pub fn trimmed(&self) -> Arrays {
        let (start, end) = (self.offsets[0], self.offsets[self.offsets.len() - 1]);
        let offsets =
            if start == 0 { self.offsets.clone() } else { self.offsets.iter().map(|at| at - start).collect() };
        Arrays { offsets, items: self.items.slice(start as usize..end as usize).into() }
    }
}

impl PartialEq for Arrays {
    fn eq(&self, other: &Self) -> bool {
        let (left, right) = (self.trimmed(), other.trimmed());
        left.offsets == right.offsets && left.items == right.items
    }
}

/// Consecutive rows of one of several columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub source: u32,
    pub start: u32,
    pub rows: u32,
}

impl Column {
    pub fn len(&self) -> usize {
        match_numbers!(self, numbers => numbers.len(),
            Column::Strings(Strings { offsets, .. }) | Column::Arrays(Arrays { offsets, .. }) => offsets.len() - 1,
            Column::Nullable { nulls, .. } => nulls.len(),
            Column::Tuples { rows, .. } => *rows,
        )
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Panics on another layout: types are checked before kernels run.
    pub fn numbers<T: Native>(&self) -> &Buffer<T> {
        T::buffer(self).expect("a column's layout follows its type")
    }

    /// Panics on another layout, as [`numbers`](Self::numbers) does.
    pub fn strings(&self) -> &Strings {
        let Column::Strings(strings) = self else { unreachable!("a column's layout follows its type") };
        strings
    }

    /// Panics on another layout, as [`numbers`](Self::numbers) does.
    pub fn arrays(&self) -> &Arrays {
        let Column::Arrays(arrays) = self else { unreachable!("a column's layout follows its type") };
        arrays
    }

    /// Panics on another layout, as [`numbers`](Self::numbers) does.
    pub fn elements(&self) -> &[Column] {
        let Column::Tuples { elements, .. } = self else { unreachable!("a column's layout follows its type") };
        elements
    }

    /// The values, and the null map if there is one.
    pub fn split_nulls(&self) -> (&Column, Option<&Buffer<u8>>) {
        match self {
            Column::Nullable { nulls, values } => (values, Some(nulls)),
            other => (other, None),
        }
    }
}
