//! The suffixes that change any aggregate function, and the rules for NULL arguments.

use std::sync::Arc;

use data::{AggregateType, Column, DataType, Result, bail, error, not_modelled};
use sql::ast::Literal;
use sql::names::{Kind, canonical};

use super::collections::set;
use super::keyed::by_key;
use super::recipe::Recipe;
use super::totals::count;
use super::{Accumulator, Aggregate, Groups, table};
use crate::array_kernels::{aligned_items, arrays_of, take_or_default, tuples_of};
use crate::functions::resolve::{is_only_null, without_low_cardinality};

/// A suffix comes before any other that it ends with.
const SUFFIXES: [&str; 13] = [
    "SimpleState",
    "OrDefault",
    "Distinct",
    "Resample",
    "ForEach",
    "ArgMin",
    "ArgMax",
    "OrNull",
    "Array",
    "Merge",
    "State",
    "Map",
    "If",
];

/// A function and its combinators, innermost first.
#[derive(Clone)]
pub struct Name {
    function: &'static str,
    suffixes: Vec<&'static str>,
}

impl Name {
    pub fn parse(text: &str) -> Option<Name> {
        let mut name = Self::parse_as_written(text)?;
        // ClickHouse reads sumIfOrNull as sumOrNullIf, so that it is NULL when no row passes.
        if !table::is_counting(name.function) {
            match &mut name.suffixes[..] {
                [.., "Merge", "State", "OrNull"] => name.suffixes.last_chunk_mut::<3>()?.rotate_right(1),
                [.., "Merge" | "State" | "If", "OrNull"] => name.suffixes.last_chunk_mut::<2>()?.rotate_right(1),
                _ => {}
            }
        }
        Some(name)
    }

    fn parse_as_written(mut text: &str) -> Option<Name> {
        let mut suffixes = Vec::new();
        while suffixes.len() <= SUFFIXES.len() {
            if let Some(function) = canonical(Kind::AggregateFunction, text) {
                return Some(Name { function, suffixes });
            }
            let suffix = SUFFIXES.into_iter().find(|suffix| text.ends_with(suffix))?;
            text = &text[..text.len() - suffix.len()];
            suffixes.insert(0, suffix);
        }
        None
    }

    fn text(&self) -> String {
        self.function.replace("MappedArrays", "Map") + &self.suffixes.concat()
    }

    fn outermost(&self) -> Option<(&'static str, Name)> {
        let (suffix, rest) = self.suffixes.split_last()?;
        Some((suffix, Name { function: self.function, suffixes: rest.to_vec() }))
    }
}

pub fn resolve(name: &Name, parameters: &[Literal], arguments: &[DataType]) -> Result<Aggregate> {
    if let Some(pair) = name.suffixes.windows(2).find(|pair| pair[0] == pair[1] && !matches!(pair[0], "Array" | "Map"))
    {
        bail!(ILLEGAL_AGGREGATION, "The combinator -{} cannot be applied twice", pair[0]);
    }
    let arguments = Vec::from_iter(arguments.iter().map(|ty| match ty {
        DataType::SimpleAggregate(_) => ty.clone(),
        _ => without_low_cardinality(ty),
    }));
    // sumMap of arrays is a function of its own, not sum with -Map.
    let own_function = match (name.function, name.suffixes.first(), arguments.first().map(DataType::plain)) {
        (function @ ("sum" | "min" | "max"), Some(&"Map"), Some(DataType::Array(_) | DataType::Tuple(_))) => {
            let is_innermost = name.suffixes[1..].iter().all(|suffix| !matches!(*suffix, "Array" | "Map"));
            canonical(Kind::AggregateFunction, &format!("{function}MappedArrays")).filter(|_| is_innermost)
        }
        _ => None,
    };
    let renamed = own_function.map(|function| Name { function, suffixes: name.suffixes[1..].to_vec() });
    let call = Call { name: renamed.as_ref().unwrap_or(name), parameters };
    if let (Some(("Merge", nested)), [DataType::Aggregate(states)]) = (name.outermost(), &arguments[..]) {
        let merged = resolve(&nested, parameters, &states.arguments)?;
        check_mergeable(&merged.state_type, states)?;
        return Ok(Aggregate { name: name.text(), recipe: merged.recipe.clone().merging(), ..merged });
    }
    let recipe = call.with_nulls(&arguments)?;
    let parameters = parameters.iter().map(Literal::to_string).collect();
    let state_type = AggregateType { function: call.name.text(), parameters, arguments, state: recipe.state.clone() };
    Ok(Aggregate { result: recipe.result.clone(), name: call.name.text(), state_type: state_type.into(), recipe })
}

/// -If leaves a state as it is, and so do the levels of quantiles.
fn check_mergeable(wanted: &AggregateType, given: &AggregateType) -> Result<()> {
    let family = |ty: &AggregateType| ty.function.replace("If", "").replace("quantiles", "quantile");
    let same_parameters = wanted.parameters == given.parameters || wanted.function.starts_with("quantile");
    if family(wanted) != family(given) || wanted.state != given.state || !same_parameters {
        let given = DataType::Aggregate(given.clone().into());
        bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{}Merge cannot merge states of type {given}", wanted.function);
    }
    Ok(())
}

pub fn check_simple(name: &str) -> Result<()> {
    const SIMPLE: &str = "any, anyLast, min, max, sum, sumWithOverflow, groupBitAnd, groupBitOr, groupBitXor, sumMap, \
        minMap, maxMap, groupArrayArray, groupUniqArrayArray, groupUniqArrayArrayMap";
    if !SIMPLE.split(", ").any(|simple| simple == name) {
        bail!(BAD_ARGUMENTS, "{name} cannot be a SimpleAggregateFunction; these can: {SIMPLE}");
    }
    Ok(())
}

struct Call<'a> {
    name: &'a Name,
    parameters: &'a [Literal],
}

impl Call<'_> {
    /// Rows with a NULL argument are skipped, and a group with no other rows gives NULL if the result can be.
    fn with_nulls(&self, arguments: &[DataType]) -> Result<Recipe> {
        let outermost = self.name.outermost();
        let is_counting = table::is_counting(self.name.function);
        let values = match (&outermost, arguments) {
            (Some(("If", _)), [values @ .., _]) => values,
            _ => arguments,
        };
        if values.iter().any(is_only_null) {
            if is_counting && self.name.suffixes.contains(&"State") {
                return Err(not_modelled!("{} of a bare NULL", self.name.text()));
            }
            let result = if is_counting { DataType::UInt64 } else { DataType::Nothing.nullable() };
            return Ok(count().then(result.clone(), move |counts| Ok(Column::defaults(&result, counts.len()))));
        }
        let keeps_nulls = matches!(outermost, Some(("State" | "SimpleState", _)));
        if keeps_nulls || !values.iter().any(DataType::is_nullable) {
            return self.combined(arguments);
        }
        let bases = Vec::from_iter(values.iter().map(|ty| if ty.is_nullable() { ty.base() } else { ty }.clone()));
        let nullable = |recipe: Recipe| match recipe.result.can_be_nullable() && !is_counting {
            true => skipping_nulls(or_null(recipe)),
            false => skipping_nulls(recipe),
        };
        match &outermost {
            Some(("If", nested)) => {
                self.filtered(nullable(resolve(nested, self.parameters, &bases)?.recipe), arguments)
            }
            _ => Ok(nullable(self.combined(&bases)?)),
        }
    }

    fn combined(&self, arguments: &[DataType]) -> Result<Recipe> {
        let Some((suffix, nested)) = self.name.outermost() else {
            return table::recipe(self.name.function, self.parameters, arguments);
        };
        let name = self.name.text();
        let nested = |arguments: &[DataType]| resolve(&nested, self.parameters, arguments);
        Ok(match (suffix, arguments) {
            ("If" | "Array" | "Distinct" | "Map", []) | ("Merge", [] | [_, _, ..]) => {
                bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} cannot take {} arguments", arguments.len())
            }
            ("If", [values @ .., _]) => self.filtered(nested(values)?.recipe, arguments)?,
            ("Merge", [other]) => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{name} takes an AggregateFunction, not {other}"),
            ("State", _) => {
                let nested = nested(arguments)?;
                nested.recipe.unfinished().typed(DataType::Aggregate(nested.state_type))
            }
            ("SimpleState", _) => {
                let nested = nested(arguments)?;
                let result = DataType::SimpleAggregate(Arc::new(nested.simple_type()?));
                nested.recipe.typed(result)
            }
            ("Array", _) => nested(&item_types(&name, arguments)?)?.recipe.fed(add_items),
            ("Distinct", _) => distinct(nested(arguments)?.recipe, arguments),
            ("OrDefault", _) => default_when_empty(nested(arguments)?.recipe),
            ("OrNull", _) => match nested(arguments)?.recipe {
                recipe if recipe.result.is_nullable() => default_when_empty(recipe),
                recipe if recipe.result.can_be_nullable() => or_null(recipe),
                recipe => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{} cannot be inside Nullable", recipe.result),
            },
            ("Map", [argument]) => match argument.plain() {
                DataType::Map(key, value) => by_key(key, nested(std::slice::from_ref(value))?.recipe),
                other => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{name} takes a Map, not {other}"),
            },
            _ => return Err(not_modelled!("the combinator -{suffix} in {name}")),
        })
    }

    fn filtered(&self, recipe: Recipe, arguments: &[DataType]) -> Result<Recipe> {
        let condition = &arguments[arguments.len() - 1];
        if !matches!(condition.base(), DataType::UInt8 | DataType::Bool | DataType::Nothing) {
            bail!(ILLEGAL_TYPE_OF_ARGUMENT, "The condition of {} must be UInt8, not {condition}", self.name.text());
        }
        Ok(recipe.fed(|inner, groups, arguments| {
            let (values, condition) = arguments.split_at(arguments.len() - 1);
            match &condition[0] {
                Column::U8(mask) => add_where(inner, groups, values, mask),
                nullable => add_where(inner, groups, values, &nullable.truth()),
            }
        }))
    }
}

/// Adds the rows where `mask` is not 0.
pub fn add_where(inner: &mut dyn Accumulator, groups: Groups, arguments: &[Column], mask: &[u8]) -> Result<()> {
    match data::mask::count(mask) {
        rows if rows == mask.len() => inner.add(groups, arguments),
        rows if arguments.is_empty() && matches!(groups, Groups::One { .. }) => inner.add(Groups::One { rows }, &[]),
        _ => {
            let rows = Column::selected_rows(mask);
            let arguments = Vec::from_iter(arguments.iter().map(|column| column.take(&rows)));
            groups.with_rows(&rows, |groups| inner.add(groups, &arguments))
        }
    }
}

pub fn skipping_nulls(recipe: Recipe) -> Recipe {
    recipe.fed(|inner, groups, arguments| {
        let mut mask = vec![1; groups.rows()];
        for nulls in arguments.iter().filter_map(|column| column.split_nulls().1) {
            mask.iter_mut().zip(nulls.iter()).for_each(|(keep, &null)| *keep &= u8::from(null == 0));
        }
        let values = Vec::from_iter(arguments.iter().map(|column| column.split_nulls().0.clone()));
        add_where(inner, groups, &values, &mask)
    })
}

fn or_null(recipe: Recipe) -> Recipe {
    Recipe::together(vec![recipe.clone(), count()]).then(recipe.result.nullable(), |pairs| {
        let nulls = pairs.elements()[1].numbers::<u64>().iter().map(|&rows| u8::from(rows == 0)).collect();
        Ok(Column::Nullable { nulls, values: pairs.elements()[0].clone().into() })
    })
}

fn default_when_empty(recipe: Recipe) -> Recipe {
    let result = recipe.result.clone();
    Recipe::together(vec![recipe, count()]).then(result.clone(), move |pairs| {
        let counts = (0..).zip(pairs.elements()[1].numbers::<u64>().iter());
        take_or_default(&pairs.elements()[0], &result, counts.map(|(group, &rows)| (rows > 0).then_some(group)))
    })
}

fn distinct(recipe: Recipe, arguments: &[DataType]) -> Recipe {
    set(arguments).unfinished().then(recipe.result.clone(), move |sets| {
        let groups = Groups::Many { ids: &sets.arrays().item_rows(), count: sets.len() };
        recipe.apply(groups, sets.arrays().items.elements())
    })
}

pub fn item_types(name: &str, arguments: &[DataType]) -> Result<Vec<DataType>> {
    let item = |ty: &DataType| match ty.plain() {
        DataType::Array(item) => Ok(DataType::clone(item)),
        other => Err(error!(ILLEGAL_TYPE_OF_ARGUMENT, "{name} takes arrays, not {other}")),
    };
    arguments.iter().map(item).collect()
}

fn add_items(inner: &mut dyn Accumulator, groups: Groups, arguments: &[Column]) -> Result<()> {
    let Some((offsets, items)) = aligned_items(arguments) else {
        bail!(SIZES_OF_ARRAYS_DONT_MATCH, "The arrays passed to an aggregate function have different sizes");
    };
    groups
        .with_items(arrays_of(offsets, tuples_of(items)).arrays(), |groups, items| inner.add(groups, items.elements()))
}
