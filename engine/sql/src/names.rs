//! Every name that ClickHouse knows, to tell a typo from something that is not modelled.

use data::{Code, Error, not_modelled};

use crate::table;

const NAMES: &str = include_str!("../tables/names.tsv");
const COMBINATOR: &str = "C";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Function,
    AggregateFunction,
    TableFunction,
    Type,
    Engine,
    SystemTable,
}

impl Kind {
    /// Its tag in the table, its name in a message, and ClickHouse's error for an unknown one.
    fn describe(self) -> (&'static str, &'static str, Code) {
        match self {
            Kind::Function => ("F", "function", Code::UNKNOWN_FUNCTION),
            Kind::AggregateFunction => ("A", "aggregate function", Code::UNKNOWN_AGGREGATE_FUNCTION),
            Kind::TableFunction => ("R", "table function", Code::UNKNOWN_FUNCTION),
            Kind::Type => ("T", "data type", Code::UNKNOWN_TYPE),
            Kind::Engine => ("E", "table engine", Code::UNKNOWN_STORAGE),
            Kind::SystemTable => ("S", "system table", Code::UNKNOWN_TABLE),
        }
    }
}

/// ClickHouse's own spelling, through aliases and case-insensitive names: `SUBSTR` gives `substring`.
pub fn canonical(kind: Kind, name: &str) -> Option<&'static str> {
    find(kind, name).map(|(own, _)| own)
}

/// A function's name as ClickHouse stores it: only a name that takes any case is replaced.
pub(crate) fn normalized(name: &str) -> &str {
    match find(Kind::Function, name).or_else(|| find(Kind::AggregateFunction, name)) {
        Some((own, true)) => own,
        _ => name,
    }
}

/// ClickHouse's own spelling, and whether `name` may be written in any case.
fn find(kind: Kind, name: &str) -> Option<(&'static str, bool)> {
    let tag = kind.describe().0;
    table::lines_from(NAMES, &[tag, name].join("\t"))
        .map(table::fields)
        .take_while(|[found_tag, found, _, _]| *found_tag == tag && found.eq_ignore_ascii_case(name))
        .filter(|[_, found, any_case, _]| *found == name || *any_case == "1")
        .min_by_key(|[_, found, _, _]| *found != name)
        .map(|[_, found, any_case, alias_of]| (if alias_of.is_empty() { found } else { alias_of }, any_case == "1"))
}

/// For a name that the model lacks: NOT_MODELLED if ClickHouse has it, otherwise ClickHouse's error.
pub fn missing(kind: Kind, name: &str) -> Error {
    let (tag, noun, code) = kind.describe();
    let may_aggregate = matches!(kind, Kind::Function | Kind::AggregateFunction);
    if canonical(kind, name).is_some() || may_aggregate && is_aggregate(name) {
        return not_modelled!("the {noun} {name}");
    }
    let aggregates = tagged(Kind::AggregateFunction.describe().0).filter(|_| kind == Kind::Function);
    Error::new(code, format_args!("Unknown {noun} {name}{}", hint(name, tagged(tag).chain(aggregates))))
}

/// Whether ClickHouse has this aggregate function, with any combinators: `sumIfState`.
pub fn is_aggregate(name: &str) -> bool {
    let mut name = name;
    while canonical(Kind::AggregateFunction, name).is_none() {
        match tagged(COMBINATOR).filter_map(|suffix| name.strip_suffix(suffix)).min_by_key(|rest| rest.len()) {
            Some(rest) => name = rest,
            None => return false,
        }
    }
    true
}

/// ". Maybe you meant …", or nothing if no candidate is close.
pub fn hint<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(name, &mut candidates.into_iter()).map_or(String::new(), |found| format!(". Maybe you meant {found}"))
}

fn closest<'a>(name: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = name.len().div_ceil(3).min(3);
    let lowercase = name.to_ascii_lowercase();
    candidates
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

fn tagged(tag: &'static str) -> impl Iterator<Item = &'static str> {
    table::lines_from(NAMES, tag).map(table::fields).map_while(move |[found, name]| (found == tag).then_some(name))
}
