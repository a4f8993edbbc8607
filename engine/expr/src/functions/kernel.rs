//! What runs for each block, and the loops that kernels share.
//!
//! A column of one row stands for that value in every row. Constants arrive so, and a kernel may answer so.

use std::sync::Arc;

use data::cast::{Mode, cast};
use data::group::{Grouper, sorted_by_group};
use data::{Block, Buffer, Column, DataType, Field, Native, Result, StringsBuilder, Value};

use crate::evaluate::{Laziness, spread, take};
use crate::{Bound, Context, Node};

type Run = dyn Fn(&Arguments) -> Result<Column> + Send + Sync;

#[derive(Clone)]
pub struct Kernel {
    pub ty: DataType,
    pub run: Arc<Run>,
    pub ignores_arguments: bool,
    pub laziness: Option<Laziness>,
}

impl Kernel {
    /// `run` never sees an empty block. Values under a NULL are arbitrary: it must not panic on them, but it may
    /// fail, and is then run again without those rows.
    pub fn new(ty: DataType, run: impl Fn(&Arguments) -> Result<Column> + Send + Sync + 'static) -> Result<Kernel> {
        Ok(Kernel::of(ty, Arc::new(run)))
    }

    fn of(ty: DataType, run: Arc<Run>) -> Kernel {
        Kernel { ty, run, ignores_arguments: false, laziness: None }
    }

    /// The same for every row, whatever the arguments hold.
    pub fn constant(ty: DataType, value: Value) -> Result<Kernel> {
        Ok(Kernel::of_row(Column::from_values(&ty, &[value]), ty))
    }

    pub fn default_of(ty: DataType) -> Kernel {
        Kernel::of_row(Column::defaults(&ty, 1), ty)
    }

    fn of_row(row: Column, ty: DataType) -> Kernel {
        Kernel { ignores_arguments: true, ..Kernel::of(ty, Arc::new(move |_| Ok(row.clone()))) }
    }

    /// Makes the arguments short-circuit, unless the setting forbids it.
    pub fn lazy(self, laziness: Laziness, context: &Context) -> Kernel {
        let allowed = context.settings.text("short_circuit_function_evaluation") != "disable";
        Kernel { laziness: allowed.then_some(laziness), ..self }
    }

    /// The first argument's bits, under this type.
    pub fn relabel(ty: DataType) -> Result<Kernel> {
        Kernel::new(ty, |arguments| Ok(arguments.columns[0].clone()))
    }

    pub(super) fn of_expression(expression: Bound, fields: Vec<Field>) -> Kernel {
        let ty = expression.ty.clone();
        let run = move |arguments: &Arguments| {
            let block = Block { fields: fields.clone(), columns: arguments.columns.to_vec(), rows: arguments.rows };
            expression.evaluate_compact(&block)
        };
        Kernel::of(ty, Arc::new(run))
    }
}

pub struct Arguments<'a> {
    /// Each has `rows` rows, or one. The column of a lambda or of a set holds nothing of use.
    pub columns: &'a [Column],
    /// 1 if all the arguments are constant.
    pub rows: usize,
    pub(crate) first: Option<&'a Bound>,
    pub(crate) block: &'a Block,
}

impl Arguments<'_> {
    /// The argument with a constant repeated, for kernels that gain nothing from constants.
    pub fn full(&self, position: usize) -> Result<Column> {
        spread(self.columns[position].clone(), self.rows)
    }

    #[inline]
    pub fn string(&self, position: usize, row: usize) -> &[u8] {
        let strings = self.columns[position].strings();
        strings.get(if strings.len() == 1 { 0 } else { row })
    }

    /// Any number, converted as CAST would. Read it with [`at`], [`map`] or [`zip`].
    pub fn numbers<T: Number>(&self, position: usize) -> Result<Buffer<T>> {
        numbers_as(&self.columns[position])
    }

    /// A string for each row, which `write` appends to the bytes that it is given.
    pub fn build_strings(&self, mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>) -> Result<Column> {
        let mut builder = StringsBuilder::with_rows(self.rows);
        for row in 0..self.rows {
            write(row, &mut builder.bytes)?;
            builder.end_row();
        }
        Ok(builder.finish())
    }

    /// For the rare call that cannot be done a block at a time.
    pub fn row_by_row(&self, run: &dyn Fn(&Arguments) -> Result<Column>) -> Result<Column> {
        let results = (0..self.rows).map(|row| {
            let cell = |column: &Column| if column.len() == 1 { column.clone() } else { column.slice(row..row + 1) };
            run(&Arguments { columns: &self.columns.iter().map(cell).collect::<Vec<_>>(), rows: 1, ..*self })
        });
        Ok(Column::concat(&results.collect::<Result<Vec<_>>>()?))
    }

    /// For a kernel that needs a string argument to be constant. It runs once for each value of that.
    pub fn by_value_of(&self, position: usize, run: &dyn Fn(&Arguments) -> Result<Column>) -> Result<Column> {
        let values = &self.columns[position..=position];
        if values[0].len() == 1 {
            return run(self);
        }
        let mut grouper = Grouper::new(&[DataType::String]);
        let groups = grouper.assign(values, self.rows);
        let (offsets, order) = sorted_by_group(0.., &groups, grouper.groups());
        let results = offsets.windows(2).map(|ends| {
            let rows = &order[ends[0] as usize..ends[1] as usize];
            let mut columns = Vec::from_iter(self.columns.iter().map(|column| take(column, rows)));
            columns[position] = columns[position].slice(0..1);
            let varying_rows = columns.iter().map(Column::len).fold(1, usize::max);
            spread(run(&Arguments { columns: &columns, rows: varying_rows, ..*self })?, rows.len())
        });
        let mut places = vec![0; self.rows];
        order.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        Ok(Column::concat(&results.collect::<Result<Vec<_>>>()?).take(&places))
    }

    /// The lambda's value for each row of `parameters`. `owners` gives, for each of those, the row of the
    /// block whose columns it captures; it is called only if there are any.
    pub fn apply_lambda(&self, parameters: Vec<Column>, owners: &dyn Fn() -> Vec<u32>) -> Result<Column> {
        let Some(lambda @ Bound { node: Node::Lambda { parameters: fields, body }, .. }) = self.first else {
            unreachable!("the resolver has seen the lambda")
        };
        let mut inner =
            Block { rows: parameters.first().map_or(0, Column::len), fields: fields.clone(), columns: parameters };
        let captured = lambda.columns();
        if !captured.is_empty() {
            let owners = owners();
            inner.rows = owners.len();
            for field in captured {
                inner.columns.push(take(&Bound::column(&field).evaluate_compact(self.block)?, &owners));
                inner.fields.push(field);
            }
        }
        body.evaluate(&inner)
    }
}

/// A Rust number and the ClickHouse type that it is.
pub trait Number: Native {
    const TYPE: DataType;
}

macro_rules! numbers {
    ($($native:ty => $layout:ident $ty:ident),*) => {
        $(impl Number for $native {
            const TYPE: DataType = DataType::$ty;
        })*

        /// The plain number type with the column's layout.
        pub fn layout_type(column: &Column) -> DataType {
            match column {
                $(Column::$layout(_) => DataType::$ty,)*
                _ => unreachable!("the resolver has checked for a number"),
            }
        }
    };
}
numbers!(u8 => U8 UInt8, u16 => U16 UInt16, u32 => U32 UInt32, u64 => U64 UInt64, u128 => U128 UInt128, i8 => I8 Int8,
    i16 => I16 Int16, i32 => I32 Int32, i64 => I64 Int64, i128 => I128 Int128, f32 => F32 Float32, f64 => F64 Float64);

/// The raw numbers of any number layout, converted as CAST would. Free if they are `T` already.
pub fn numbers_as<T: Number>(column: &Column) -> Result<Buffer<T>> {
    match T::buffer(column) {
        Some(numbers) => Ok(numbers.clone()),
        None => Ok(cast(column, &layout_type(column), &T::TYPE, Mode::Plain)?.numbers().clone()),
    }
}

/// Runs `$body` with `$native` as the Rust type of an integer type.
macro_rules! with_integer {
    ($ty:expr, $native:ident => $body:expr) => {
        $crate::functions::kernel::with_integer!(@arms $ty, $native, $body,
            (false, 1) u8, (false, 2) u16, (false, 4) u32, (false, 8) u64, (false, 16) u128,
            (true, 1) i8, (true, 2) i16, (true, 4) i32, (true, 8) i64, (true, 16) i128)
    };
    (@arms $ty:expr, $native:ident, $body:expr, $($shape:tt $rust:ty),*) => {
        match $ty.integer() {
            $(Some($shape) => {
                type $native = $rust;
                $body
            })*
            _ => unreachable!("the resolver has checked for an integer"),
        }
    };
}
pub(crate) use with_integer;

/// The raw numbers of a column in the layout of `ty`, wrapping if they do not fit.
pub fn in_layout_of(column: &Column, ty: &DataType) -> Result<Column> {
    cast(column, &layout_type(column), &raw_type(ty), Mode::Plain)
}

/// The plain number type with the layout of a date, a decimal, an enum or the like.
pub fn raw_type(ty: &DataType) -> DataType {
    ty.number_layout().expect("the resolver has checked for a number")
}

/// The value for a row, where one value stands for all rows.
#[inline]
pub fn at<T: Copy>(values: &[T], row: usize) -> T {
    values[if values.len() == 1 { 0 } else { row }]
}

pub fn map<A: Copy, R: Native>(values: &[A], mut apply: impl FnMut(A) -> R) -> Column {
    values.iter().map(|&value| apply(value)).collect()
}

/// Pairs up two arguments, either of which may be one value for all rows.
pub fn zip<A: Copy, B: Copy, R: Native>(left: &[A], right: &[B], mut apply: impl FnMut(A, B) -> R) -> Column {
    match (left, right) {
        (_, &[right]) => map(left, |left| apply(left, right)),
        (&[left], _) => map(right, |right| apply(left, right)),
        _ => left.iter().zip(right).map(|(&left, &right)| apply(left, right)).collect(),
    }
}
