//! ClickHouse's KeyCondition: whether a predicate may hold anywhere in a box, or a range, of key values.

use data::{Arrange, Value};
use expr::Bound;

use super::interval::{Interval, Point};
use super::key_test::{KeyTest, KeyTests, Operand, Shape};
use super::logic::Logic;
use super::predicate::Predicate;

pub struct KeyCondition {
    key: Vec<Bound>,
    tests: Logic<KeyTest>,
    single_point: bool,
    /// Whether a NOT remains that could not be pushed down, even one around something unknown.
    has_negation: bool,
    /// With any function around a key column, ClickHouse leaves the open ends of integer ranges as they are.
    has_functions: bool,
}

/// The two questions that an index can settle.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    True,
    False,
}

impl KeyCondition {
    pub fn new(predicate: &Predicate, key: &[Bound]) -> Self {
        Self::build(predicate, KeyTests { key, single_point: false })
    }

    /// For a partition key, whose value is known exactly.
    pub fn of_points(predicate: &Predicate, key: &[Bound]) -> Self {
        Self::build(predicate, KeyTests { key, single_point: true })
    }

    fn build(predicate: &Predicate, builder: KeyTests) -> Self {
        let tests = predicate.map(&|atom| builder.of(atom));
        let is_wrapped = |test: &KeyTest| test.operands.iter().any(|operand| !operand.chain.is_empty());
        Self {
            key: builder.key.to_vec(),
            single_point: builder.single_point,
            has_functions: tests.any_atom(&is_wrapped),
            tests,
            has_negation: predicate.any_atom(&|atom| atom.negated),
        }
    }

    pub fn is_useful(&self) -> bool {
        self.tests.is_useful()
    }

    pub fn has_atom(&self) -> bool {
        self.tests.has_atom()
    }

    /// Whether any atom tests a key column that is `chosen`.
    pub fn tests_column(&self, chosen: &dyn Fn(usize) -> bool) -> bool {
        self.tests.any_atom(&|test| test.operands.iter().any(|operand| chosen(operand.column)))
    }

    /// Whether any atom asks for floats outside a range or a set.
    pub fn excludes_floats(&self) -> bool {
        let is_float = |operand: &Operand| self.key[operand.column].ty.base().is_float();
        self.tests.any_atom(&|test| !test.inside && test.operands.iter().any(is_float))
    }

    /// Whether a function around a key column makes a value of a NULL in this key.
    pub fn replaces_null(&self, key: &[Value]) -> bool {
        let replaces = |operand: &Operand| {
            key[operand.column] == Value::Null
                && operand.chain.apply(&Value::Null).is_some_and(|image| image != Value::Null)
        };
        self.tests.any_atom(&|test| test.operands.iter().any(replaces))
    }

    /// Whether it says no more and no less than the predicate, as `count()` needs to trust it.
    pub fn is_exact(&self) -> bool {
        self.tests.leaves().into_iter().all(|leaf| match leaf {
            Logic::Atom(KeyTest { shape: Shape::Set(members), .. }) if members[0].len() > 1 => false,
            Logic::Atom(test) => !test.relaxed,
            other => matches!(other, Logic::Constant(_)),
        })
    }

    /// Whether the keys that it admits are all neighbours, so that a binary search finds them: equalities on the
    /// first key columns, then at most one range.
    pub fn is_one_range(&self) -> bool {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        enum Constraint {
            Point,
            Range,
            None,
        }
        let mut constraints = vec![Constraint::None; self.key.len()];
        for conjunct in self.tests.conjuncts() {
            let (test, is_point) = match conjunct {
                Logic::Unknown | Logic::Constant(true) => continue,
                Logic::Atom(test) if test.inside => match &test.shape {
                    Shape::Range(interval, _) => (test, interval.is_point()),
                    Shape::Set(members) if members[0].len() == 1 => (test, true),
                    _ => return false,
                },
                _ => return false,
            };
            for operand in &test.operands {
                let constraint = &mut constraints[operand.column];
                if !operand.chain.is_always(|_| true) {
                    return false;
                } else if is_point && operand.chain.is_always(|how| how.strict) {
                    *constraint = Constraint::Point;
                } else if *constraint == Constraint::None {
                    *constraint = Constraint::Range;
                }
            }
        }
        !self.has_negation
            && constraints.first().is_some_and(|&first| first != Constraint::None)
            && constraints.windows(2).all(|pair| pair[0] <= pair[1] && pair != [Constraint::Range; 2])
    }

    /// The key expressions that it uses, and its text in EXPLAIN.
    pub fn describe(&self) -> (Vec<String>, String) {
        let name = |column: usize| match self.key[column].to_string() {
            // A partition key keeps the typing that `modulo` once had.
            name if self.single_point => name.replace("modulo(", "moduloLegacy("),
            name => name,
        };
        let mut used = Vec::new();
        let text = self.tests.describe(&mut |test| {
            let column = test.operands[test.operands.len() - 1].column;
            used.push(column);
            test.describe(name(column))
        });
        used.arrange();
        used.dedup();
        (used.into_iter().map(name).collect(), text)
    }

    /// For the least and greatest value of each key column.
    pub fn may_hold_within(&self, extremes: &[(Value, Value)]) -> bool {
        self.may_be(Outcome::True, &intervals(extremes))
    }

    pub fn may_be(&self, outcome: Outcome, ranges: &[Interval]) -> bool {
        match outcome {
            Outcome::True => self.tests.may_be_true(&|test| self.test_may_be(test, outcome, ranges)),
            Outcome::False => !self.tests.must_be_true(&|test| !self.test_may_be(test, outcome, ranges)),
        }
    }

    fn test_may_be(&self, test: &KeyTest, outcome: Outcome, ranges: &[Interval]) -> bool {
        let mut images = Vec::new();
        for operand in &test.operands {
            let range = &ranges[operand.column];
            let is_unordered = range.reaches_unordered(&self.key[operand.column].ty);
            if outcome == Outcome::False && is_unordered && !matches!(test.shape, Shape::NotNull) {
                return true;
            }
            let image = if self.single_point {
                operand.chain.image_of_point(&range.low.point)
            } else {
                operand.chain.image(range)
            };
            let Some(image) = image else { return true };
            images.push(image);
        }
        let (within, without) = test.overlap(&images);
        if test.inside == (outcome == Outcome::True) { within } else { without }
    }

    /// For all keys from `first` to `last` in the order of tuples. Those make up to three kinds of box: where the
    /// first column that differs lies strictly between the two, and where it equals either.
    pub fn may_be_between(&self, outcome: Outcome, first: &[Point], last: &[Point]) -> bool {
        let shared = first.iter().zip(last).take_while(|(first, last)| first.compare(last).is_eq()).count();
        let mut ranges: Vec<_> = first.iter().map(Interval::point).collect();
        self.may_be_from(shared, outcome, Some(first), Some(last), &mut ranges)
    }

    fn may_be_from(
        &self,
        column: usize,
        outcome: Outcome,
        first: Option<&[Point]>,
        last: Option<&[Point]>,
        ranges: &mut [Interval],
    ) -> bool {
        let Some(key) = self.key.get(column) else { return self.may_be(outcome, ranges) };
        let is_last_column = column + 1 == self.key.len();
        let end = |side: Option<&[Point]>, beyond: Point| match side {
            Some(points) => points[column].end(is_last_column),
            None => beyond.end(key.ty.is_nullable()),
        };
        let (low, high) = (end(first, Point::Lowest), end(last, Point::Highest));
        ranges[column] = if self.has_functions { Interval { low, high } } else { Interval::new(low, high, &key.ty) };
        for (range, key) in ranges.iter_mut().zip(&self.key).skip(column + 1) {
            *range = Interval::everything(key.ty.is_nullable());
        }
        self.may_be(outcome, ranges)
            || !is_last_column
                && [(first, None), (None, last)].into_iter().any(|(first, last)| {
                    first.or(last).is_some_and(|edge| {
                        ranges[column] = Interval::point(&edge[column]);
                        self.may_be_from(column + 1, outcome, first, last, ranges)
                    })
                })
    }
}

fn intervals(extremes: &[(Value, Value)]) -> Vec<Interval> {
    extremes.iter().map(|(least, greatest)| Interval::closed(least.clone().into(), greatest.clone().into())).collect()
}
