//! Immutable columns: cheap to clone and to slice.

use std::ops::Range;
use std::sync::Arc;

use crate::{Buffer, Strings};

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

    /// The row that each item belongs to.
    #[inline(never)]
    pub fn item_rows(&self) -> Vec<u32> {
        // Counting where arrays end, then summing, leaves no loop of varying length to mispredict.
        let first = self.offsets[0];
        let mut rows = vec![0; (self.offsets[self.offsets.len() - 1] - first) as usize + 1];
        self.offsets[1..].iter().for_each(|end| rows[(end - first) as usize] += 1);
        rows.pop();
        rows.iter_mut().fold(0, |row, ended| {
            *ended += row;
            *ended
        });
        rows
    }

    pub fn lengths(&self) -> Vec<u32> {
        crate::kernels::lengths(&self.offsets)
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
            Column::Strings(strings) => strings.len(),
            Column::Arrays(arrays) => arrays.offsets.len() - 1,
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
