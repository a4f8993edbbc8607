//! What an atom of a predicate asks of a bloom filter.

use std::cell::Cell;

use data::{Column, DataType, Value};
use expr::Bound;

use super::bloom::{Item, Recipe};
use super::logic::Logic;
use super::pattern::{like_pieces, regex_pieces};
use super::predicate::{Atom, convert, is_constant};

/// Items that must all be in the filter of one of the index's columns.
pub struct Probe {
    pub column: usize,
    pub items: Vec<Item>,
}

pub struct Probes<'a> {
    pub key: &'a [Bound],
    pub recipe: Recipe,
    /// Set on meeting a constant that ClickHouse fails to convert for the filter.
    pub is_mismatched: Cell<bool>,
}

impl Probes<'_> {
    pub fn of(&self, atom: &Atom) -> Option<Logic<Probe>> {
        let probes = match (atom.function, &atom.arguments[..]) {
            _ if atom.membership().is_some() => self.membership(atom),
            ("equals" | "notEquals" | "greater" | "greaterOrEquals", [side, constant])
                if side.arguments_of("indexOf").is_some() =>
            {
                return self.found_by_index_of(atom.function, side.arguments_of("indexOf")?, constant);
            }
            ("has", [constants, side]) if is_constant(constants) && matches!(self.recipe, Recipe::Values { .. }) => {
                self.call("hasAny", side, constants)
            }
            (function, [side, constant]) => self.call(function, side, constant),
            _ => None,
        }?;
        // A filter never proves that a value is in every row, yet ClickHouse counts the index as used.
        let is_negative = atom.negated || atom.function.starts_with("not") || atom.membership() == Some(false);
        Some(if is_negative { Logic::Atom(Probe { column: 0, items: Vec::new() }) } else { probes })
    }

    fn column(&self, side: &Bound) -> Option<usize> {
        self.key.iter().position(|key| key == side)
    }

    /// The column that indexes `function(side)`.
    fn column_of(&self, function: &str, side: &Bound) -> Option<usize> {
        self.key.iter().position(|key| key.arguments_of(function).is_some_and(|arguments| arguments == [side.clone()]))
    }

    /// The type of the values in a column's filter.
    fn item_type(&self, column: usize) -> &DataType {
        match self.key[column].ty.base() {
            DataType::Array(item) => item.base(),
            other => other,
        }
    }

    fn value(&self, column: usize, constant: &Bound) -> Option<Logic<Probe>> {
        let ty = self.item_type(column);
        let is_decimal = |ty: &DataType| matches!(ty, DataType::Decimal { .. } | DataType::DateTime64(..));
        if is_decimal(constant.ty.base()) && !is_decimal(ty) || matches!(constant.ty, DataType::Array(_)) {
            self.is_mismatched.set(true);
        }
        // A FixedString equals a String that lacks its padding.
        let is_padded = matches!(constant.ty.base(), DataType::FixedString(_)) && *ty == DataType::String;
        let value = convert(constant, ty).filter(|_| !is_padded)?;
        Some(Logic::Atom(Probe { column, items: self.recipe.items(&value, ty) }))
    }

    fn call(&self, function: &str, side: &Bound, constant: &Bound) -> Option<Logic<Probe>> {
        let value = constant.as_constant()?;
        let keys = || self.column_of("mapKeys", side);
        match function {
            "has" | "mapContains" | "mapContainsKey" => self.value(self.column(side).or_else(keys)?, constant),
            "mapContainsValue" => self.value(self.column_of("mapValues", side)?, constant),
            "mapContainsKeyLike" => self.text("like", keys()?, &value),
            "mapContainsValueLike" => self.text("like", self.column_of("mapValues", side)?, &value),
            "hasAny" | "hasAll" | "multiSearchAny" => {
                let (column, Value::Array(items), DataType::Array(ty)) = (self.column(side)?, value, &constant.ty)
                else {
                    return None;
                };
                let probes = items.into_iter().map(|item| match function {
                    "multiSearchAny" => self.text(function, column, &item),
                    _ => self.value(column, &Bound::constant((**ty).clone(), item)),
                });
                let probes = probes.collect::<Option<_>>()?;
                Some(if function == "hasAll" { Logic::All(probes) } else { Logic::Any(probes) })
            }
            "hasTokenCaseInsensitive" | "hasTokenCaseInsensitiveOrNull" => {
                let Value::String(token) = value else { return None };
                self.text("hasToken", self.column_of("lower", side)?, &Value::String(token.to_ascii_lowercase()))
            }
            _ => {
                let is_equality = matches!(function, "equals" | "notEquals");
                let test = |column| {
                    if is_equality { self.value(column, constant) } else { self.text(function, column, &value) }
                };
                match self.column(side) {
                    Some(_) if matches!(side.ty.base(), DataType::Array(_)) => {
                        self.is_mismatched
                            .update(|so_far| so_far || is_equality && matches!(self.recipe, Recipe::Tokens { .. }));
                        None
                    }
                    Some(column) => test(column),
                    None if matches!(self.recipe, Recipe::Tokens { .. }) && !side.ty.base().is_string() => None,
                    None if is_equality => self.map_element(side, &convert(constant, side.ty.base())?, &test),
                    None => self.map_element(side, &Column::Strings(required_text(function, &value)?), &test),
                }
            }
        }
    }

    /// `map[key]` can be one of `wanted` only if the map has the key, unless the default is wanted.
    fn map_element(
        &self,
        side: &Bound,
        wanted: &Column,
        test: &dyn Fn(usize) -> Option<Logic<Probe>>,
    ) -> Option<Logic<Probe>> {
        let [map, key] = side.arguments_of("arrayElement")? else { return None };
        let default = Column::defaults(side.ty.base(), 1).value(0);
        if (0..wanted.len()).any(|row| wanted.value(row) == default) {
            return None;
        }
        match self.column_of("mapKeys", map) {
            Some(column) => self.value(column, key),
            None => test(self.column_of("mapValues", map)?),
        }
    }

    fn text(&self, function: &str, column: usize, value: &Value) -> Option<Logic<Probe>> {
        let (Recipe::Tokens { .. }, Value::String(text)) = (self.recipe, value) else { return None };
        let probe = |items| Logic::Atom(Probe { column, items });
        let tokens = |text: &[u8], is_prefix, is_suffix| {
            let mut items = Vec::new();
            self.recipe.add_tokens(text, is_prefix, is_suffix, &mut items);
            items
        };
        Some(match function {
            "hasToken" | "hasTokenOrNull" => probe(tokens(text, true, true)),
            "startsWith" => probe(tokens(text, true, false)),
            "endsWith" => probe(tokens(text, false, true)),
            "multiSearchAny" => probe(tokens(text, false, false)),
            "like" | "notLike" => {
                let pieces = like_pieces(text);
                let items =
                    pieces.iter().enumerate().flat_map(|(at, piece)| tokens(piece, at == 0, at + 1 == pieces.len()));
                probe(items.collect())
            }
            "match" => {
                let branches = regex_pieces(text)?;
                let longest = branches.iter().map(|pieces| pieces.iter().rev().max_by_key(|piece| piece.len()));
                let probes =
                    longest.map(|piece| Some(probe(tokens(piece.filter(|piece| piece.len() > 2)?, false, false))));
                Logic::Any(probes.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn membership(&self, atom: &Atom) -> Option<Logic<Probe>> {
        let is_text = atom.sought().iter().all(|side| side.ty.base().is_string());
        if atom.function.to_lowercase().contains("null") || (matches!(self.recipe, Recipe::Tokens { .. }) && !is_text) {
            return None;
        }
        let probes = atom.sought().iter().zip(&atom.members).filter_map(|(side, members)| {
            let any_member = |column: usize| {
                let items = (0..members.len()).map(|row| self.recipe.items(&members.slice(row..row + 1), &side.ty));
                Some(Logic::Any(items.map(|items| Logic::Atom(Probe { column, items })).collect()))
            };
            match self.column(side) {
                Some(_) if matches!(side.ty.base(), DataType::Array(_)) => None,
                Some(column) => any_member(column),
                None if matches!(self.recipe, Recipe::Tokens { .. }) => None,
                None => self.map_element(side, members, &any_member),
            }
        });
        Some(probes.collect::<Vec<_>>()).filter(|probes| !probes.is_empty()).map(Logic::All)
    }

    /// `indexOf(array, x) > 0` and its like ask what `has` does.
    fn found_by_index_of(&self, comparison: &str, arguments: &[Bound], position: &Bound) -> Option<Logic<Probe>> {
        let position = position.as_constant()?.as_i128()?;
        let needs_item = match comparison {
            "equals" => position != 0,
            "notEquals" => position == 0,
            "greater" => position >= 0,
            _ => position > 0,
        };
        let [array, item] = arguments else { return None };
        self.value(self.column(array)?, item).filter(|_| needs_item && matches!(self.recipe, Recipe::Values { .. }))
    }
}

/// Some text that every match holds; empty if the empty string may match.
fn required_text(function: &str, pattern: &Value) -> Option<data::Strings> {
    let Value::String(text) = pattern else { return None };
    match function {
        "like" | "notLike" => Some([like_pieces(text).concat()].into_iter().collect()),
        "match" => Some(regex_pieces(text)?.iter().map(|pieces| pieces.concat()).collect()),
        "hasToken" | "startsWith" | "endsWith" => Some([text].into_iter().collect()),
        _ => None,
    }
}
