//! Averages, variances and correlations.

use data::cast::{Mode, cast};
use data::{Column, DataType, Result, not_modelled};

use super::recipe::Recipe;
use super::totals::{count, sum, sum_in_order};
use crate::functions::{numbers_as, zip};

pub fn floats(column: &Column, ty: &DataType) -> Result<Column> {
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

/// With whole weights, ClickHouse 25.8 cuts each value to an integer and adds up in the weights' type.
pub fn weighted_average(arguments: &[DataType]) -> Result<Option<Recipe>> {
    if !arguments.iter().all(|ty| ty.is_integer() || ty.is_float()) {
        return Ok(None);
    }
    if arguments.iter().any(|ty| matches!(ty.integer(), Some((_, 16)))) {
        return Err(not_modelled!("avgWeighted of 128-bit integers"));
    }
    let Some((signed, _)) = arguments[1].integer() else {
        let terms = [sum_of_product(arguments, &[0, 1]), sum_of_product(arguments, &[1])];
        return Ok(Some(formula(terms, |[sum, weight]| sum / weight)));
    };
    let ty = if signed { DataType::Int64 } else { DataType::UInt64 };
    let term = |is_weighted: bool| {
        let product = move |arguments: &[Column]| {
            let values = if is_weighted { numbers_as::<i64>(&arguments[0]) } else { Ok(vec![1].into()) };
            let values =
                values.map_err(|_| not_modelled!("avgWeighted of a value that is not finite, by a whole weight"))?;
            Ok(zip(&values, &numbers_as(&arguments[1])?, i64::wrapping_mul))
        };
        Some(sum(&DataType::Int64)?.of(product).cast_to(ty.clone()))
    };
    Ok(term(true).zip(term(false)).map(|terms| formula(terms.into(), |[sum, weight]| sum / weight)))
}

/// `corr`, `covarPop` or `covarSamp`.
pub fn covariance(name: &'static str, arguments: &[DataType]) -> Result<Recipe> {
    if !arguments.iter().all(|ty| ty.integer().is_some_and(|(_, bytes)| bytes <= 8) || *ty == DataType::Float64) {
        return Err(not_modelled!("{name} of anything but integers and Float64"));
    }
    let terms = [&[][..], &[0], &[1], &[0, 1], &[0, 0], &[1, 1]].map(|factors| sum_of_product(arguments, factors));
    Ok(formula(terms, move |[count, x, y, xy, xx, yy]| match name {
        "corr" => (count * xy - x * y) / ((count * xx - x * x) * (count * yy - y * y)).sqrt(),
        "covarPop" => (xy - x * y / count) / count,
        _ => (xy - x * y / count) / (count - 1.0),
    }))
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
