//! The functions by name, before any combinator, with the arguments and parameters that each takes.

use std::convert::identity;
use std::ops::RangeInclusive;

use data::{Column, DataType, Error, Result, bail, error, not_modelled};
use sql::ast::Literal;
use sql::names::Kind;

use super::choice::{Prefer, choose};
use super::collections::{list, set};
use super::hashed::{distinct_values, small_count, uniq};
use super::keyed::mapped_arrays;
use super::lists::{commonest, joined, smallest};
use super::quantiles::{KINDS, quantiles};
use super::recipe::Recipe;
use super::statistics::{average, covariance, variance, weighted_average};
use super::totals::{Bitwise, bitwise, count, sum, sum_with_overflow};

pub fn missing(name: &str) -> Error {
    sql::names::missing(Kind::AggregateFunction, name)
}

/// These give 0 rather than NULL when every argument is NULL.
pub fn is_counting(name: &str) -> bool {
    matches!(name, "count" | "uniq" | "uniqExact" | "uniqUpTo")
}

/// The arguments are neither Nullable nor LowCardinality.
pub fn recipe(name: &'static str, parameters: &[Literal], declared: &[DataType]) -> Result<Recipe> {
    let arguments = &Vec::from_iter(declared.iter().map(|ty| ty.plain().clone()));
    let call = Call { name, parameters, arguments };
    let choice = |prefer, arity| call.plain(arity..=arity).and_then(|_| call.choice(prefer, declared));
    let mapped = |of_values, drops_zeros| mapped_arrays(name, call.plain(0..=MANY)?, of_values, drops_zeros);
    let spread = |lost, finish| variance(name, call.plain(1..=1)?, lost, finish);
    let recipe = match name {
        "count" => Some(call.plain(0..=1).map(|_| count())?),
        "sum" => sum(call.only()?),
        "sumWithOverflow" => sum_with_overflow(call.only()?),
        "sumCount" => {
            sum(call.only()?).filter(|_| arguments[0].is_number()).map(|sum| Recipe::together(vec![sum, count()]))
        }
        "groupBitAnd" => bitwise(Bitwise::And, call.only()?),
        "groupBitOr" => bitwise(Bitwise::Or, call.only()?),
        "groupBitXor" => bitwise(Bitwise::Xor, call.only()?),
        "min" => choice(Prefer::Least, 1)?,
        "max" => choice(Prefer::Greatest, 1)?,
        "argMin" => choice(Prefer::Least, 2)?,
        "argMax" => choice(Prefer::Greatest, 2)?,
        "any" => choice(Prefer::First, 1)?,
        "anyLast" => choice(Prefer::Last, 1)?,
        "uniqExact" => Some(set(call.plain(1..=MANY)?)),
        "uniq" => Some(uniq(call.plain(1..=MANY)?)),
        "uniqCombined" | "uniqCombined64" if parameters.is_empty() => Some(small_count(name, call.plain(1..=MANY)?)),
        "groupArray" => Some(call.limit().map(|limit| list(&declared[0], limit))?),
        "groupUniqArray" => Some(call.limit().map(|limit| distinct_values(&declared[0], limit))?),
        "groupArraySorted" if parameters.len() == 1 => Some(call.limit().map(|limit| smallest(&declared[0], limit))?),
        "groupConcat" if let [item] = &arguments[..] => match parameters {
            [] => Some(joined(item, Vec::new(), usize::MAX)),
            [Literal::String(separator)] => Some(joined(item, separator.clone(), usize::MAX)),
            _ => return Err(not_modelled!("groupConcat with a limit")),
        },
        "topK" if matches!(parameters, [] | [Literal::UInt(1..=65_536)]) => {
            let limit = call.limit()?;
            Some(commonest(&declared[0], if parameters.is_empty() { 10 } else { limit }))
        }
        "uniqUpTo" if let [Literal::UInt(most @ ..=100)] = *parameters => {
            call.check_arity(1..=MANY)?;
            let capped =
                move |counts: Column| Ok(counts.numbers::<u64>().iter().map(|&count| count.min(most + 1)).collect());
            Some(set(arguments).then(DataType::UInt64, capped))
        }
        "groupBitmap" if matches!(call.only()?.integer(), Some((_, ..=8))) => Some(set(arguments)),
        "sumMappedArrays" => {
            let widened = |ty: &DataType| {
                if let DataType::Decimal { .. } = ty {
                    sum_with_overflow(ty).map(|sum| sum.typed(ty.clone()))
                } else {
                    sum(ty)
                }
            };
            Some(mapped(widened, true)?)
        }
        "sumMapWithOverflow" => Some(mapped(sum_with_overflow, true)?),
        "minMappedArrays" => Some(mapped(|ty| Some(choose(Prefer::Least, std::slice::from_ref(ty))), false)?),
        "maxMappedArrays" => Some(mapped(|ty| Some(choose(Prefer::Greatest, std::slice::from_ref(ty))), false)?),
        "avg" => average(call.only()?),
        "avgWeighted" => weighted_average(call.plain(2..=2)?)?,
        "corr" | "covarPop" | "covarSamp" => Some(covariance(name, call.plain(2..=2)?)?),
        "varPop" => spread(0.0, identity)?,
        "varSamp" => spread(1.0, identity)?,
        "stddevPop" => spread(0.0, f64::sqrt)?,
        "stddevSamp" => spread(1.0, f64::sqrt)?,
        _ if let Some(kind) = name.strip_prefix("quantile")
            && let Some(kind) = KINDS.into_iter().find(|known| *known == kind.trim_start_matches('s')) =>
        {
            let alone = !name.starts_with("quantiles");
            let levels = call.levels(alone)?;
            quantiles(kind, &declared[0], levels, alone)?
        }
        _ => return Err(not_modelled!("the aggregate function {name}")),
    };
    recipe.ok_or_else(|| {
        let types = Vec::from_iter(arguments.iter().map(DataType::to_string)).join(", ");
        error!(ILLEGAL_TYPE_OF_ARGUMENT, "The aggregate function {name} cannot take {types}")
    })
}

const MANY: usize = usize::MAX;

struct Call<'a> {
    name: &'a str,
    parameters: &'a [Literal],
    arguments: &'a [DataType],
}

impl Call<'_> {
    fn check_arity(&self, arity: RangeInclusive<usize>) -> Result<()> {
        let (name, given) = (self.name, self.arguments.len());
        if !arity.contains(&given) {
            bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The aggregate function {name} cannot take {given} arguments");
        }
        Ok(())
    }

    /// The arguments of a function that has no parameters.
    fn plain(&self, arity: RangeInclusive<usize>) -> Result<&[DataType]> {
        if !self.parameters.is_empty() {
            bail!(AGGREGATE_FUNCTION_DOESNT_ALLOW_PARAMETERS, "The aggregate function {} has no parameters", self.name);
        }
        self.check_arity(arity).map(|()| self.arguments)
    }

    fn only(&self) -> Result<&DataType> {
        Ok(&self.plain(1..=1)?[0])
    }

    /// States have no order.
    fn choice(&self, prefer: Prefer, declared: &[DataType]) -> Result<Option<Recipe>> {
        let compares = matches!(prefer, Prefer::Least | Prefer::Greatest);
        let unordered = matches!(self.arguments.last(), Some(DataType::Aggregate(_)));
        Ok((!(compares && unordered)).then(|| choose(prefer, declared)))
    }

    fn limit(&self) -> Result<usize> {
        self.check_arity(1..=1)?;
        match self.parameters {
            [] => Ok(usize::MAX),
            [Literal::UInt(limit @ 1..)] => Ok(usize::try_from(*limit).unwrap_or(usize::MAX)),
            [_] => bail!(BAD_ARGUMENTS, "The parameter of {} must be a positive integer", self.name),
            _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{} takes at most one parameter", self.name),
        }
    }

    fn levels(&self, alone: bool) -> Result<Vec<f64>> {
        self.check_arity(1..=1)?;
        let level = |parameter: &Literal| match *parameter {
            Literal::Float(level) if (0.0..=1.0).contains(&level) => Ok(level),
            Literal::UInt(level @ 0..=1) => Ok(level as f64),
            Literal::Float(_) | Literal::UInt(_) | Literal::Int(_) => {
                bail!(PARAMETER_OUT_OF_BOUND, "The level of a quantile must be between 0 and 1, not {parameter}")
            }
            _ => Err(not_modelled!("{parameter} as the level of a quantile")),
        };
        match (self.parameters.len(), alone) {
            (0, true) => Ok(vec![0.5]),
            (0, false) => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{} needs at least one level", self.name),
            (2.., true) => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{} takes at most one level", self.name),
            _ => self.parameters.iter().map(level).collect(),
        }
    }
}
