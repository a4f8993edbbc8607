//! One atom of a predicate, as a test of key columns: a range, or a set.

use std::cmp::Ordering;

use data::sort::{Direction, permutation};
use data::supertype::least_supertype;
use data::{Arrange, Column, DataType, Value};
use expr::Bound;

use super::chain::Chain;
use super::interval::{End, Interval, Point};
use super::logic::Logic;
use super::pattern;
use super::predicate::{Atom, convert};
use crate::table::is_same_type;

/// A key column, seen through functions.
#[derive(Clone, Debug)]
pub struct Operand {
    pub column: usize,
    pub chain: Chain,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Range(Interval, DataType),
    NotNull,
    /// In step with the operands, and sorted.
    Set(Vec<Column>),
}

#[derive(Clone, Debug)]
pub struct KeyTest {
    /// In key order. Only a set has more than one.
    pub operands: Vec<Operand>,
    pub shape: Shape,
    /// Whether the atom asks for values inside the shape or outside.
    pub inside: bool,
    /// The shape holds more than the atom's values.
    pub relaxed: bool,
    /// Printed as `not(…)`.
    pub negated: bool,
}

pub struct KeyTests<'a> {
    pub key: &'a [Bound],
    /// A partition value is one point, so that any function of it can be computed.
    pub single_point: bool,
}

impl KeyTests<'_> {
    pub fn of(&self, atom: &Atom) -> Option<Logic<KeyTest>> {
        if let Some(inside) = atom.membership() {
            return self.set(atom, inside).map(Logic::Atom);
        }
        match (atom.function, &atom.arguments[..]) {
            ("isNull" | "isNotNull", [side]) => {
                let operands =
                    vec![self.operand(side, false).filter(|operand| self.single_point || operand.chain.is_empty())?];
                let inside = atom.function == "isNotNull";
                Some(Logic::Atom(KeyTest { operands, shape: Shape::NotNull, inside, relaxed: false, negated: false }))
            }
            (_, [side, constant]) => self.range(atom, side, constant),
            _ => None,
        }
    }

    /// `side` is a key column, perhaps inside functions. Only equality with a point may use any function.
    fn operand(&self, side: &Bound, is_equality: bool) -> Option<Operand> {
        let position =
            |inner: &Bound| self.key.iter().position(|key| key == inner && !(self.single_point && has_modulo(key)));
        let (chain, column) = Chain::around(side, &position)?;
        ((self.single_point && is_equality) || chain.may_be_monotonic()).then_some(Operand { column, chain })
    }

    /// `side` is inside a key column, whose functions can be applied to the constant instead.
    fn wrapping(&self, side: &Bound, is_equality: bool) -> Option<(usize, Chain)> {
        let chains = || {
            let chain_in = |key| Chain::around(key, &|inner| (inner == side).then_some(())).map(|(chain, ())| chain);
            self.key.iter().enumerate().filter_map(move |(column, key)| Some((column, chain_in(key)?)))
        };
        let monotonic = chains().find(|(_, chain)| !chain.is_empty() && chain.is_always(|how| how.increasing));
        monotonic.or_else(|| chains().find(|_| self.single_point && is_equality))
    }

    fn range(&self, atom: &Atom, side: &Bound, constant: &Bound) -> Option<Logic<KeyTest>> {
        let is_pattern = matches!(atom.function, "like" | "notLike" | "startsWith" | "match");
        let inside = match atom.function {
            "notEquals" | "notLike" => false,
            "equals" | "less" | "greater" | "lessOrEquals" | "greaterOrEquals" => true,
            _ if is_pattern => !atom.negated,
            _ => return None,
        };
        let mut value = constant.as_constant()?;
        if value == Value::Null {
            return Some(Logic::Constant(false));
        }
        let (mut ty, mut relaxed) = (constant.ty.base().clone(), false);
        let operand = match self.operand(side, atom.function == "equals") {
            Some(operand) if is_pattern => Some(operand).filter(|_| side.ty.base().is_string())?,
            Some(mut operand) => {
                if let Some(common) = common_type(side.ty.base(), &ty)? {
                    if !is_same_type(side.ty.base(), &common) {
                        // ClickHouse knows nothing of the monotonicity of a cast to Decimal.
                        if !self.single_point && matches!(common, DataType::Decimal { .. }) {
                            return None;
                        }
                        let target = if side.ty.is_nullable() { common.nullable() } else { common.clone() };
                        operand.chain.push_conversion(&side.ty, &target)?;
                        relaxed = !is_same_type(&ty, &common);
                    }
                    (value, ty) = (convert(constant, &common)?.value(0), common);
                }
                operand
            }
            None if is_pattern || !inside => return None,
            None => {
                let (column, chain) = self.wrapping(side, atom.function == "equals")?;
                value =
                    chain.apply(&convert(constant, side.ty.base())?.value(0)).filter(|value| *value != Value::Null)?;
                (ty, relaxed) = (self.key[column].ty.base().clone(), true);
                Operand { column, chain: Chain::default() }
            }
        };
        let interval = if is_pattern {
            let Value::String(text) = value else { return None };
            let (prefix, is_whole) = pattern::fixed_prefix(atom.function, &text);
            // Under NOT, ClickHouse 25.8 takes a regular expression for its prefix alone, and so can lose rows.
            relaxed = !is_whole;
            prefix_interval(prefix).filter(|_| inside || is_whole || atom.function == "match")?
        } else {
            // Of a converted constant, `x > c` tells only that `f(x) >= f(c)`.
            let end = Point::At(value).end(relaxed || atom.function.to_lowercase().ends_with("equals"));
            match atom.function {
                "less" | "lessOrEquals" => Interval::new(Point::Lowest.end(false), end, &ty),
                "greater" | "greaterOrEquals" => Interval::new(end, Point::Highest.end(false), &ty),
                _ => Interval::point(&end.point),
            }
        };
        let relaxed = relaxed && inside;
        let shape = Shape::Range(interval, ty);
        Some(Logic::Atom(KeyTest { operands: vec![operand], shape, inside, relaxed, negated: atom.negated }))
    }

    fn set(&self, atom: &Atom, inside: bool) -> Option<KeyTest> {
        let mut relaxed = false;
        let mut tested: Vec<(Operand, Column)> = Vec::new();
        for (side, members) in atom.sought().iter().zip(&atom.members) {
            if let Some(operand) = self.operand(side, false) {
                tested.push((operand, members.clone()));
            } else if let Some((column, chain)) = self.wrapping(side, true).filter(|_| inside && self.single_point) {
                let images = (0..members.len()).map(|row| chain.apply(&members.value(row)));
                let images = Column::from_values(&self.key[column].ty, &images.collect::<Option<Vec<_>>>()?);
                tested.push((Operand { column, chain: Chain::default() }, images));
                relaxed = true;
            }
        }
        tested.arrange_by_key(|(operand, _)| operand.column);
        tested.dedup_by_key(|(operand, _)| operand.column);
        relaxed |= tested.len() < atom.members.len();
        let ascending: Vec<_> = tested.iter().map(|(_, members)| (members.clone(), Direction::default())).collect();
        let order = permutation(&ascending, ascending.first()?.0.len(), None);
        let sorted = |members: Column| order.as_ref().map_or(members.clone(), |order| members.take(order));
        let (operands, members) = tested.into_iter().map(|(operand, members)| (operand, sorted(members))).unzip();
        Some(KeyTest { operands, shape: Shape::Set(members), inside, relaxed, negated: false })
    }
}

/// In a partition key `%` is `moduloLegacy`, which ClickHouse takes for a query's `%` only in equalities and sets.
pub fn has_modulo(key: &Bound) -> bool {
    key.contains(&|node| node.arguments_of("modulo").is_some())
}

/// The type in which a key meets a constant: `Some(None)` if their values compare as they are.
fn common_type(key: &DataType, constant: &DataType) -> Option<Option<DataType>> {
    let is_native =
        |ty: &DataType| ty.integer().is_some_and(|(_, bytes)| bytes <= 8) || matches!(ty, DataType::DateTime(_));
    match (key, constant) {
        _ if is_same_type(key, constant) || (is_native(key) && is_native(constant)) => Some(None),
        (_, DataType::String) => Some(Some(key.clone())),
        // Such a comparison ignores trailing zero bytes, which the order of the key does not.
        (_, DataType::FixedString(_)) => None,
        _ => least_supertype(&[key.clone(), constant.clone()]).ok().map(Some),
    }
}

/// All the strings that start with `prefix`.
fn prefix_interval(prefix: Vec<u8>) -> Option<Interval> {
    prefix.first()?;
    let mut after = prefix.clone();
    while after.pop_if(|byte| *byte == u8::MAX).is_some() {}
    after.last_mut().into_iter().for_each(|byte| *byte += 1);
    let high = if after.is_empty() { Point::Highest } else { Point::At(Value::String(after)) };
    Some(Interval { low: Point::At(Value::String(prefix)).end(true), high: high.end(false) })
}

impl KeyTest {
    /// Whether the operands' ranges may hold a value inside the shape, and whether one outside.
    pub fn overlap(&self, ranges: &[Interval]) -> (bool, bool) {
        let (within, without) = match &self.shape {
            Shape::Range(interval, _) => (interval.intersects(&ranges[0]), !interval.contains(&ranges[0])),
            Shape::NotNull => {
                let values = Interval::everything(false);
                (values.intersects(&ranges[0]), !values.contains(&ranges[0]))
            }
            Shape::Set(members) => set_overlap(members, ranges),
        };
        (within, without || self.relaxed)
    }

    /// As EXPLAIN prints it, given the name of the last operand's column.
    pub fn describe(&self, column: String) -> String {
        let wrapped = self.operands[0].chain.describe(column.clone());
        match &self.shape {
            Shape::Range(interval, ty) if self.negated => format!("not(({wrapped} in {}))", interval.describe(ty)),
            Shape::Range(interval, ty) => {
                format!("({wrapped} {} {})", if self.inside { "in" } else { "not in" }, interval.describe(ty))
            }
            Shape::NotNull => format!("({wrapped} {})", if self.inside { "isNotNull" } else { "isNull" }),
            Shape::Set(members) => {
                format!("({column} {} {}-element set)", if self.inside { "in" } else { "notIn" }, members[0].len())
            }
        }
    }
}

/// Like ClickHouse, looks for members between the ranges' lowest and highest corners in the order of tuples.
fn set_overlap(members: &[Column], ranges: &[Interval]) -> (bool, bool) {
    let count = members[0].len();
    // The first member at or after a corner, and whether it is the corner.
    let locate = |end_of: fn(&Interval) -> &End| {
        let compare = |row: usize| {
            let pairs = members.iter().zip(ranges);
            let mut orders = pairs.map(|(column, range)| Point::from(column.value(row)).compare(&end_of(range).point));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        let row = super::first_where(0..count, &|row| compare(row).is_ge());
        (row, row < count && compare(row).is_eq(), ranges.iter().all(|range| end_of(range).included))
    };
    let (first, first_is_low, low_included) = locate(|range| &range.low);
    let (last, last_is_high, high_included) = locate(|range| &range.high);
    if ranges.iter().all(Interval::is_point) {
        let is_member = low_included && high_included && first_is_low;
        return (is_member, !is_member);
    }
    let has_inner = first + 1 < last || (first + 1 == last && (low_included || !first_is_low));
    (has_inner || (high_included && last_is_high), true)
}
