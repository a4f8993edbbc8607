//! Functions that fold numbers into one: counts, sums and bitwise operations.

use std::ops::Add;

use data::cast::{Mode, cast};
use data::{Column, DataType, Native, Result};

use super::recipe::Recipe;
use super::{Accumulator, Groups};

type Kernel<T> = fn(&mut [T], Groups, &[Column]);

/// One number for each group. The two kernels fold in a block of arguments and a block of states.
struct Totals<T> {
    totals: Vec<T>,
    add: Kernel<T>,
    merge: Kernel<T>,
}

impl<T: Native> Totals<T> {
    fn recipe(ty: DataType, add: Kernel<T>, merge: Kernel<T>) -> Recipe {
        Recipe::new(ty.clone(), ty, move || Totals { totals: Vec::new(), add, merge })
    }

    fn fold(&mut self, kernel: Kernel<T>, groups: Groups, columns: &[Column]) -> Result<()> {
        self.totals.resize(groups.count().max(self.totals.len()), T::default());
        kernel(&mut self.totals, groups, columns);
        Ok(())
    }
}

impl<T: Native> Accumulator for Totals<T> {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.fold(self.add, groups, arguments)
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        self.fold(self.merge, groups, std::slice::from_ref(states))
    }

    fn bytes_held(&self) -> u64 {
        size_of_val(&self.totals[..]) as u64
    }

    fn states(mut self: Box<Self>, groups: usize) -> Result<Column> {
        self.totals.resize(groups, T::default());
        Ok(self.totals.into())
    }
}

pub fn count() -> Recipe {
    let add: Kernel<u64> = |counts, groups, _| match groups {
        Groups::One { rows } => counts[0] += rows as u64,
        Groups::Many { ids, .. } => ids.iter().for_each(|&id| counts[id as usize] += 1),
    };
    Totals::recipe(DataType::UInt64, add, add_integers)
}

/// The sum in the widest type of its kind, for numbers and enums.
pub fn sum(argument: &DataType) -> Option<Recipe> {
    let wide = || Totals::recipe(DataType::Int128, add_wide_integers, add_wide_integers);
    let narrow = || Totals::recipe(DataType::UInt64, add_integers, add_integers);
    Some(match *argument {
        DataType::Float32 | DataType::Float64 => Totals::recipe(DataType::Float64, add_floats, add_floats),
        DataType::Decimal { scale, .. } => wide().typed(DataType::Decimal { precision: 38, scale }),
        DataType::Int128 | DataType::UInt128 => wide().cast_to(argument.clone()),
        DataType::Enum8(_) | DataType::Enum16(_) => narrow().cast_to(DataType::Int64),
        _ => narrow().cast_to(DataType::integer_of(argument.integer()?.0, 8)?),
    })
}

/// The sum in the argument's own type.
pub fn sum_with_overflow(argument: &DataType) -> Option<Recipe> {
    let add_singles: Kernel<f32> = |totals, groups, columns| add_in_lanes::<f32, f32, 32>(totals, groups, &columns[0]);
    Some(match *argument {
        DataType::Float32 => Totals::recipe(DataType::Float32, add_singles, add_singles),
        DataType::Decimal { precision, scale } => {
            let (layout, precision) = match precision {
                ..=9 => (DataType::Int32, 9),
                10..=18 => (DataType::Int64, 18),
                _ => (DataType::Int128, 38),
            };
            sum(&layout)?.cast_to(layout).typed(DataType::Decimal { precision, scale })
        }
        DataType::Bool => sum(argument)?.cast_to(DataType::UInt8),
        DataType::Enum8(_) => sum(argument)?.cast_to(DataType::Int8),
        DataType::Enum16(_) => sum(argument)?.cast_to(DataType::Int16),
        _ => sum(argument)?.cast_to(argument.clone()),
    })
}

/// A sum of Float64 values taken strictly in row order.
pub fn sum_in_order() -> Recipe {
    let add: Kernel<f64> = |totals, groups, columns| fold(totals, groups, columns[0].numbers::<f64>(), f64::add);
    Totals::recipe(DataType::Float64, add, add)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

pub fn bitwise(operation: Bitwise, argument: &DataType) -> Option<Recipe> {
    fn combine(totals: &mut [u128], groups: Groups, columns: &[Column], step: fn(u128, u128) -> u128) {
        fold(totals, groups, columns[0].numbers(), step);
    }
    let or: Kernel<u128> = |totals, groups, columns| combine(totals, groups, columns, |total, bits| total | bits);
    let xor: Kernel<u128> = |totals, groups, columns| combine(totals, groups, columns, |total, bits| total ^ bits);
    let kernel = if operation == Bitwise::Xor { xor } else { or };
    // AND is kept as the OR of the complements, so that its empty state is zero too.
    let flip = if operation == Bitwise::And { u128::MAX } else { 0 };
    let flipped = move |bits: Column| Ok(bits.numbers::<u128>().iter().map(|bits| bits ^ flip).collect());
    let (signed, bytes) = argument.integer()?;
    let ty = DataType::integer_of(signed, bytes)?;
    let from = ty.clone();
    let widened = move |arguments: &[Column]| flipped(cast(&arguments[0], &from, &DataType::UInt128, Mode::Plain)?);
    Some(Totals::recipe(DataType::UInt128, kernel, kernel).of(widened).then(DataType::UInt128, flipped).cast_to(ty))
}

fn fold<T: Copy, V: Copy>(totals: &mut [T], groups: Groups, values: &[V], step: impl Fn(T, V) -> T) {
    match groups {
        Groups::One { .. } => totals[0] = values.iter().fold(totals[0], |total, &value| step(total, value)),
        Groups::Many { ids, .. } => {
            for (&id, &value) in ids.iter().zip(values) {
                totals[id as usize] = step(totals[id as usize], value);
            }
        }
    }
}

/// Signed and unsigned sums wrap to the same bits.
fn add_integers(totals: &mut [u64], groups: Groups, columns: &[Column]) {
    macro_rules! add {
        ($($layout:ident),*) => {
            match &columns[0] {
                $(Column::$layout(values) => {
                    fold(totals, groups, values, |total, value| total.wrapping_add(value as u64))
                })*
                _ => unreachable!("a column's layout follows its type"),
            }
        };
    }
    add!(U8, U16, U32, U64, I8, I16, I32, I64)
}

fn add_wide_integers(totals: &mut [i128], groups: Groups, columns: &[Column]) {
    let mut add_to_first = |sum: i128| totals[0] = totals[0].wrapping_add(sum);
    match (&columns[0], groups) {
        // A block has fewer than 2^32 rows, so sums of 32-bit halves fit in 64 bits, where they vectorise.
        (Column::I32(values), Groups::One { .. }) => {
            add_to_first(values.iter().map(|&value| i64::from(value)).sum::<i64>().into())
        }
        (Column::I64(values), Groups::One { .. }) => {
            let (high, low) = values.iter().fold((0, 0), |(high, low): (i64, u64), &value| {
                (high + (value >> 32), low + (value as u64 & 0xffff_ffff))
            });
            add_to_first((i128::from(high) << 32) + i128::from(low))
        }
        (Column::I32(values), _) => fold(totals, groups, values, |total, value| total.wrapping_add(value.into())),
        (Column::I64(values), _) => fold(totals, groups, values, |total, value| total.wrapping_add(value.into())),
        (Column::U128(values), _) => fold(totals, groups, values, i128::wrapping_add_unsigned),
        (column, _) => fold(totals, groups, column.numbers(), i128::wrapping_add),
    }
}

fn add_floats(totals: &mut [f64], groups: Groups, columns: &[Column]) {
    match &columns[0] {
        column @ Column::F32(_) => add_in_lanes::<f64, f32, 16>(totals, groups, column),
        column => add_in_lanes::<f64, f64, 16>(totals, groups, column),
    }
}

/// Without GROUP BY, ClickHouse keeps 128 bytes of partial sums, which decides how the total is rounded.
fn add_in_lanes<T: Native + Add<Output = T>, V: Native + Into<T>, const LANES: usize>(
    totals: &mut [T],
    groups: Groups,
    column: &Column,
) {
    let (values, step) = (column.numbers::<V>(), |total: T, value: V| total + value.into());
    if let Groups::Many { .. } = groups {
        return fold(totals, groups, values, step);
    }
    let (chunks, rest) = values.as_chunks::<LANES>();
    let lanes = chunks
        .iter()
        .fold([T::default(); LANES], |lanes, chunk| std::array::from_fn(|lane| step(lanes[lane], chunk[lane])));
    totals[0] = lanes.into_iter().fold(totals[0], T::add) + rest.iter().copied().fold(T::default(), step);
}
