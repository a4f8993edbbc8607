//! Averages, variances and quantiles.

use data::cast::{Mode, cast};
use data::sort::{Direction, Ranking};
use data::{Arrays, Column, DataType, Result, not_modelled};

use super::collections::list;
use super::combinators::add_where;
use super::recipe::Recipe;
use super::totals::{count, sum, sum_in_order};
use super::{Accumulator, Groups};
use crate::array_kernels::{arrays_of, sort_items};
use crate::evaluate::spread;
use crate::functions::blend;
use crate::functions::kernel::layout_type;

fn floats(column: &Column, ty: &DataType) -> Result<Column> {
    cast(column, ty, &DataType::Float64, Mode::Plain)
}

/// A formula of several Float64 results.
fn formula<const TERMS: usize>(
    terms: [Recipe; TERMS],
    formula: impl Fn([f64; TERMS]) -> f64 + Send + Sync + 'static,
) -> Recipe {
    let terms = terms.into_iter().map(|term| term.cast_to(DataType::Float64)).collect();
    Recipe::together(terms).then(DataType::Float64, move |terms| {
        let columns: [&[f64]; TERMS] = std::array::from_fn(|term| &**terms.elements()[term].numbers::<f64>());
        Ok((0..terms.len()).map(|row| formula(columns.map(|column| column[row]))).collect())
    })
}

/// The sum of the product of the arguments at these positions, as Float64.
fn sum_of_product(arguments: &[DataType], positions: &'static [usize]) -> Recipe {
    let types = arguments.to_vec();
    sum_in_order().of(move |arguments| {
        let mut product = vec![1.0; arguments[0].len()];
        for &position in positions {
            let factors = floats(&arguments[position], &types[position])?;
            product.iter_mut().zip(factors.numbers::<f64>().iter()).for_each(|(product, factor)| *product *= factor);
        }
        Ok(product.into())
    })
}

pub fn average(argument: &DataType) -> Option<Recipe> {
    let sum = sum(argument).filter(|_| argument.is_number())?;
    Some(formula([sum, count()], |[sum, count]| sum / count))
}

pub fn weighted_average(arguments: &[DataType]) -> Option<Recipe> {
    let terms = [sum_of_product(arguments, &[0, 1]), sum_of_product(arguments, &[1])];
    arguments.iter().all(|ty| ty.is_integer() || ty.is_float()).then(|| formula(terms, |[sum, weight]| sum / weight))
}

/// The variance of a population (0 degrees of freedom lost) or of a sample (1), passed through `finish`.
pub fn variance(name: &str, arguments: &[DataType], lost: f64, finish: fn(f64) -> f64) -> Result<Option<Recipe>> {
    if arguments[0] == DataType::Float32 {
        return Err(not_modelled!("the rounding of {name} on Float32"));
    }
    let terms = [count(), sum_of_product(arguments, &[0]), sum_of_product(arguments, &[0, 0])];
    Ok((arguments[0].is_number() || arguments[0].enum_type().is_some()).then(|| {
        formula(terms, move |[count, sum, squares]| match count > lost {
            true => finish((squares - sum * sum / count) / (count - lost)),
            false => f64::NAN,
        })
    }))
}

/// `quantile` keeps this many values and then samples at random.
const RESERVOIR: usize = 8192;

/// The quantile at each level, `alone` or in an array: a value of the group if `exact`, otherwise interpolated.
/// With no values, `quantileExact` of floats gives NaN where `quantilesExact` gives zeros.
pub fn quantiles(declared: &DataType, levels: Vec<f64>, exact: bool, alone: bool) -> Option<Recipe> {
    let argument = declared.plain();
    if !argument.is_number() && !argument.is_temporal() || *argument == DataType::Date32 {
        return None;
    }
    let values = list(argument, if exact { usize::MAX } else { RESERVOIR + 1 });
    let values = if argument.is_float() { values.fed(add_without_nans) } else { values };
    let keeps_type = exact || !(argument.is_integer() || argument.is_float());
    let item = if keeps_type { declared.clone() } else { DataType::Float64 };
    let when_empty = match argument {
        DataType::Float32 if alone => vec![f32::NAN].into(),
        DataType::Float64 if alone => vec![f64::NAN].into(),
        _ => Column::defaults(argument, 1),
    };
    let result = if alone { item } else { DataType::array(item) };
    Some(values.then(result, move |lists| {
        let offsets = Vec::from_iter((0..=lists.len()).map(|row| (row * levels.len()) as u32));
        let items = match exact {
            true => pick(lists.arrays(), &when_empty, &levels)?,
            false => {
                let sorted = sort_items(lists.arrays(), &lists.arrays().items, Direction::default());
                interpolate(sorted.arrays(), &levels, keeps_type)?
            }
        };
        Ok(if alone { items } else { arrays_of(offsets, items) })
    }))
}

fn add_without_nans(inner: &mut dyn Accumulator, groups: Groups, arguments: &[Column]) -> Result<()> {
    let mask: Vec<u8> = match &arguments[0] {
        Column::F32(numbers) => numbers.iter().map(|number| u8::from(!number.is_nan())).collect(),
        column => column.numbers::<f64>().iter().map(|number| u8::from(!number.is_nan())).collect(),
    };
    add_where(inner, groups, arguments, &mask)
}

fn pick(lists: &Arrays, when_empty: &Column, levels: &[f64]) -> Result<Column> {
    let (mut ranking, mut picked) = (Ranking::new(&lists.items), Vec::new());
    for row in 0..lists.offsets.len() - 1 {
        let rank = |level: &f64| ((level * lists.range(row).len() as f64) as usize).min(lists.range(row).len() - 1);
        match lists.range(row).is_empty() {
            true => picked.resize(picked.len() + levels.len(), u32::MAX),
            false => picked.extend(ranking.rows_at(lists.range(row), &Vec::from_iter(levels.iter().map(rank)))),
        }
    }
    let is_empty = Vec::from_iter(picked.iter().map(|&row| u8::from(row == u32::MAX)));
    let values = lists.items.take_or_default(&layout_type(when_empty), &picked)?;
    spread(blend(&is_empty, when_empty, &values)?, picked.len())
}

/// Dates and decimals are interpolated as the integers that hold them, and truncated.
fn interpolate(sorted: &Arrays, levels: &[f64], keeps_type: bool) -> Result<Column> {
    let layout = layout_type(&sorted.items);
    let values = floats(&sorted.items, &layout)?;
    let mut results = Vec::new();
    for row in 0..sorted.offsets.len() - 1 {
        let values = &values.numbers::<f64>()[sorted.range(row)];
        if values.len() > RESERVOIR {
            return Err(not_modelled!(
                "the random sample that quantile takes of over {RESERVOIR} values; use quantileExact"
            ));
        }
        results.extend(levels.iter().map(|level| {
            let position = level * values.len().saturating_sub(1) as f64;
            let below = position.floor();
            match values[below as usize..] {
                [] if keeps_type => 0.0,
                [] => f64::NAN,
                [last] => last,
                [low, high, ..] => low * (below + 1.0 - position) + high * (position - below),
            }
        }));
    }
    cast(&results.into(), &DataType::Float64, if keeps_type { &layout } else { &DataType::Float64 }, Mode::Plain)
}
