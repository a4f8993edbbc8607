//! Checking a skip index's definition.

use data::{DataType, Result, bail, not_modelled};
use expr::Context;
use sql::ast::{IndexDefinition, Literal, TypeArgument, TypeName};

use super::bloom::Recipe;
use super::predicate::is_constant;
use super::{Kind, SkipIndex};
use crate::table::names::{find_array_join, find_subquery};
use crate::{Columns, Key};

/// The largest filter and the most hash functions of `tokenbf_v1` and `ngrambf_v1` that are modelled.
const LARGEST_FILTER: u64 = 1 << 24;
const MOST_HASHES: u64 = 256;

impl SkipIndex {
    pub fn new(definition: &IndexDefinition, columns: &Columns, context: &Context) -> Result<Self> {
        let (name, span) = (&definition.name, definition.expr.span);
        if let Some(call) = expr::functions::find_nondeterministic(&definition.expr) {
            let error =
                data::error!(BAD_ARGUMENTS, "The expression of index '{name}' must be deterministic, but has {call}");
            return Err(error.at(call.span));
        }
        if let Some(subquery) = find_subquery(&definition.expr) {
            return Err(not_modelled!("a subquery in an index's expression").at(subquery.span));
        }
        if let Some(call) = find_array_join(&definition.expr) {
            return Err(
                data::error!(INCORRECT_QUERY, "Secondary index '{name}' cannot contain array joins").at(call.span)
            );
        }
        let written = Key::elements(&definition.expr).to_vec();
        let bound = written.iter().map(|expr| columns.bind(expr, context)).collect::<Result<Vec<_>>>()?;
        if bound.is_empty() || bound.iter().any(is_constant) {
            return Err(data::error!(INCORRECT_QUERY, "Secondary index '{name}' cannot contain constants").at(span));
        }
        let types: Vec<_> = bound.iter().map(|expression| &expression.ty).collect();
        let kind = kind(&definition.kind, &types, context).map_err(|error| error.at(span))?;
        Ok(SkipIndex { definition: definition.clone(), key: Key { written, bound }, kind })
    }
}

fn kind(written: &TypeName, types: &[&DataType], context: &Context) -> Result<Kind> {
    let number = |argument: &TypeArgument| match argument {
        TypeArgument::Literal(Literal::UInt(number)) => Some(*number),
        _ => None,
    };
    let numbers: Option<Vec<u64>> = written.arguments.iter().map(number).collect();
    match (written.name.to_lowercase().as_str(), &written.arguments[..]) {
        ("minmax", _) => match types.iter().find(|ty| matches!(ty.base(), DataType::Aggregate(_))) {
            Some(ty) => bail!(BAD_ARGUMENTS, "A minmax index cannot hold {ty}, whose values are not comparable"),
            None => Ok(Kind::MinMax),
        },
        ("set", [limit]) => match number(limit) {
            Some(limit) => Ok(Kind::Set { limit }),
            None => bail!(INCORRECT_QUERY, "Set index argument must be positive integer"),
        },
        ("set", _) => bail!(INCORRECT_QUERY, "Set index must have exactly one argument"),
        ("bloom_filter", arguments) => value_filter(arguments, types),
        (name @ ("tokenbf_v1" | "ngrambf_v1"), arguments) => {
            if let Some(ty) = types.iter().find(|ty| item_type(ty).is_nullable() || !item_type(ty).base().is_string()) {
                bail!(INCORRECT_QUERY, "A {name} index takes strings, or arrays of them, not {ty}");
            }
            let expected = if name == "tokenbf_v1" { 3 } else { 4 };
            if arguments.len() != expected {
                bail!(INCORRECT_QUERY, "A {name} index must have exactly {expected} arguments");
            }
            token_filter(numbers.as_deref().unwrap_or_default())
        }
        ("text", _) if !context.settings.flag("allow_experimental_full_text_index") => bail!(
            SUPPORT_IS_DISABLED,
            "The experimental text index is disabled. Enable the setting 'allow_experimental_full_text_index' to use it"
        ),
        ("text" | "hypothesis" | "vector_similarity", _) => Ok(Kind::Unmodelled),
        (name, _) => bail!(
            INCORRECT_QUERY,
            "Unknown Index type '{name}'. Available index types: text, hypothesis, bloom_filter, tokenbf_v1, ngrambf_v1, set, minmax"
        ),
    }
}

fn item_type(ty: &DataType) -> &DataType {
    if let DataType::Array(item) = ty.plain() { item } else { ty }
}

fn value_filter(arguments: &[TypeArgument], types: &[&DataType]) -> Result<Kind> {
    use DataType::*;
    let is_hashable = |ty| {
        !matches!(
            item_type(ty).base(),
            Decimal { .. } | Date32 | Array(_) | Tuple(_) | Map(..) | Aggregate(_) | Nothing
        )
    };
    if let Some(ty) = types.iter().find(|ty| !is_hashable(ty)) {
        bail!(ILLEGAL_COLUMN, "Unexpected type {ty} of bloom filter index");
    }
    let rate = match arguments {
        [] => 0.025,
        [TypeArgument::Literal(Literal::Float(rate @ 0.0..=1.0))] => *rate,
        [_] => bail!(BAD_ARGUMENTS, "The BloomFilter false positive must be a double number between 0 and 1"),
        _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "BloomFilter index cannot have more than one parameter"),
    };
    Ok(Kind::Bloom(Recipe::for_false_positives(rate)))
}

fn token_filter(arguments: &[u64]) -> Result<Kind> {
    let [ref ngram @ .., bytes, hashes, seed] = *arguments else {
        bail!(BAD_ARGUMENTS, "All parameters of a token or n-gram index must be unsigned integers");
    };
    if bytes == 0 || hashes == 0 || ngram == [0] {
        bail!(BAD_ARGUMENTS, "The size of a bloom filter, and its number of hash functions, cannot be zero");
    }
    if bytes > 1 << 30 {
        bail!(BAD_ARGUMENTS, "The size of a bloom filter cannot be more than {}", 1 << 30);
    }
    if bytes > LARGEST_FILTER
        || hashes > MOST_HASHES
        || ngram.iter().any(|length| !(1..=LARGEST_FILTER).contains(length))
    {
        return Err(not_modelled!("a bloom filter of over {LARGEST_FILTER} bytes or {MOST_HASHES} hash functions"));
    }
    let ngram = ngram.first().map(|&length| length as usize);
    Ok(Kind::Bloom(Recipe::Tokens { ngram, bytes: bytes as usize, hashes: hashes as usize, seed }))
}
