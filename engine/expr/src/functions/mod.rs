//! The ordinary functions, a table for each family.
//!
//! A [`Function`] resolves a [`Signature`] to a [`Kernel`], which runs on [`Arguments`]. The rules that all
//! functions share (NULL, LowCardinality, constants, arity) are applied in `resolve.rs` and `evaluate.rs`.

mod age;
mod aggregate_states;
mod arithmetic;
mod array_search;
mod arrays;
mod bits;
mod calendar;
mod comparison;
mod conditional;
mod constants;
pub(crate) mod conversion;
mod date_arithmetic;
mod date_parts;
mod date_text;
mod decimal;
mod defined;
mod division;
mod encoding;
mod environment;
mod extracting;
mod hashes;
mod higher_order;
mod json;
mod json_reader;
pub(crate) mod kernel;
mod logic;
mod maths;
pub(crate) mod membership;
mod nulls;
mod patterns;
mod regex;
mod repeats;
pub(crate) mod resolve;
mod search;
mod splitting;
mod strings;
mod tuples_and_maps;
mod urls;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(crate) use comparison::is_comparison;
pub(crate) use conditional::blend;
use data::{CollectTree, DataType, Result};
pub use hashes::sip_hash;
pub(crate) use hashes::{int_hash32, number_bytes};
pub(crate) use kernel::{Arguments, Kernel, at, map, numbers_as, zip};
pub(crate) use resolve::{Function, MANY, Signature, function};
pub use splitting::is_token_byte;
use sql::ast::{Expr, ExprKind};
use sql::names::{self, Kind};

use crate::{Bound, Context};

const FAMILIES: &[&[Function]] = &[
    age::FUNCTIONS,
    aggregate_states::FUNCTIONS,
    arithmetic::FUNCTIONS,
    array_search::FUNCTIONS,
    arrays::FUNCTIONS,
    bits::FUNCTIONS,
    comparison::FUNCTIONS,
    conditional::FUNCTIONS,
    conversion::FUNCTIONS,
    date_arithmetic::FUNCTIONS,
    date_parts::FUNCTIONS,
    date_text::FUNCTIONS,
    defined::FUNCTIONS,
    division::FUNCTIONS,
    encoding::FUNCTIONS,
    environment::FUNCTIONS,
    extracting::FUNCTIONS,
    hashes::FUNCTIONS,
    higher_order::FUNCTIONS,
    json::FUNCTIONS,
    logic::FUNCTIONS,
    maths::FUNCTIONS,
    membership::FUNCTIONS,
    nulls::FUNCTIONS,
    search::FUNCTIONS,
    splitting::FUNCTIONS,
    strings::FUNCTIONS,
    tuples_and_maps::FUNCTIONS,
    urls::FUNCTIONS,
];

static BY_NAME: LazyLock<BTreeMap<&str, &Function>> = LazyLock::new(|| {
    let functions = FAMILIES.iter().copied().flatten();
    functions.flat_map(|function| function.names.split_whitespace().map(move |name| (name, function))).collect_tree()
});

/// The function and its canonical name, under any of its spellings.
pub(crate) fn find(name: &str) -> Option<(&'static str, &'static Function)> {
    let entry = |name: &str| BY_NAME.get_key_value(name).map(|(name, function)| (*name, *function));
    entry(name).or_else(|| entry(names::canonical(Kind::Function, name)?))
}

/// The names of the modelled functions.
pub fn names() -> Vec<&'static str> {
    BY_NAME.keys().copied().collect()
}

/// The first call in `expr` whose result could differ between runs or replicas: `now`, `rand`, `hostName`.
pub fn find_nondeterministic(expr: &Expr) -> Option<&Expr> {
    let mut first = None;
    expr.walk(&mut |node| {
        if let ExprKind::Call(call) = &node.kind
            && find(&call.name).is_some_and(|(_, function)| function.nondeterministic)
        {
            first.get_or_insert(node);
        }
    });
    first
}

/// Whether a name matches a regular expression, as `match` would say.
pub fn is_match(name: &str, pattern: &str) -> Result<bool> {
    let arguments = [name, pattern].map(|text| Bound::constant(DataType::String, text.into()));
    Ok(Bound::call("match", arguments.into(), &Context::default())?.as_constant() == Some(true.into()))
}
