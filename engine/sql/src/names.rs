//! Every name that ClickHouse knows, to tell a typo from something that is not modelled.
#![allow(unused_variables)]

use data::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Function,
    AggregateFunction,
    TableFunction,
    Type,
    Engine,
    SystemTable,
}

/// ClickHouse's own spelling, through aliases and case-insensitive names: `SUBSTR` gives `substring`.
pub fn canonical(kind: Kind, name: &str) -> Option<&'static str> {
    todo!()
}

/// For a name that the model lacks: NOT_MODELLED if ClickHouse has it, otherwise ClickHouse's error.
pub fn missing(kind: Kind, name: &str) -> Error {
    todo!()
}

/// ". Maybe you meant …", or nothing if no candidate is close.
pub fn hint<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    todo!()
}
