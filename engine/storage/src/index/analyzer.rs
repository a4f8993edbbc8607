//! The rewrites that ClickHouse's analyzer makes to a filter, as far as they change what an index can do.

use data::{Column, DataType, Value};
use expr::{Bound, Context, Node};

use super::logic::Logic;
use super::predicate::{Atom, INVERSES, MIRRORS, Predicate, convert, counterpart, is_constant};

pub struct Analyzer<'a> {
    pub context: &'a Context,
}

impl Analyzer<'_> {
    /// The predicate that `node` is true, or that it is false.
    pub fn push_down(&self, node: &Bound, wanted: bool) -> Predicate {
        let call = match &node.node {
            Node::Constant(column) if column.value(0) == Value::Null => return Logic::Constant(false),
            Node::Constant(column) if node.ty.base().is_number() => {
                return Logic::Constant((column.truth()[0] != 0) == wanted);
            }
            Node::Call(call) => call,
            _ => return Logic::Atom(Atom::new(node, wanted)),
        };
        match call.name {
            "not" => self.push_down(&call.arguments[0], !wanted),
            "indexHint" if !wanted => Logic::Constant(false),
            "indexHint" => Logic::All(call.arguments.iter().map(|hint| self.push_down(hint, true)).collect()),
            "and" | "or" => self.connect(call.name, &call.arguments, wanted),
            _ => match self.simplified(&Atom::new(node, true)) {
                Some(simpler) => self.push_down(&simpler, wanted),
                None => Logic::Atom(Atom::new(node, wanted)),
            },
        }
    }

    fn call(&self, name: &str, arguments: &[&Bound]) -> Option<Bound> {
        Bound::call(name, arguments.iter().map(|&argument| argument.clone()).collect(), self.context).ok()
    }

    fn connect(&self, connective: &'static str, written: &[Bound], wanted: bool) -> Predicate {
        let is_and = connective == "and";
        let mut operands = written.to_vec();
        if is_and && wanted && self.context.settings.flag("optimize_and_compare_chain") {
            operands.extend(self.implied_comparisons(written));
        }
        if is_and && wanted && self.has_conflict(written) {
            return Logic::Constant(false);
        }
        let (function, shortest) = match is_and {
            true => ("notEquals", "optimize_min_inequality_conjunction_chain_length"),
            false => ("equals", "optimize_min_equality_disjunction_chain_length"),
        };
        let mut tests = Vec::new();
        for chain in self.chains(function, &operands) {
            let is_long = chain.len() as u64 >= self.context.settings.number(shortest)
                || (chain.len() > 1 && matches!(chain[0].arguments[0].ty, DataType::LowCardinality(_)));
            if let Some(test) = is_long.then(|| self.membership_test(connective, &chain, wanted)).flatten() {
                let mut members = chain.iter().peekable();
                operands.retain(|operand| members.next_if(|atom| atom.test == *operand).is_none());
                tests.push(Logic::Atom(test));
            }
        }
        let parts: Vec<_> = operands.iter().map(|operand| self.push_down(operand, wanted)).chain(tests).collect();
        // One operand of this value decides the whole.
        let decisive = is_and != wanted;
        match parts.iter().any(|part| matches!(part, Logic::Constant(value) if *value == decisive)) {
            true => Logic::Constant(decisive),
            false if decisive => Logic::Any(parts),
            false => Logic::All(parts),
        }
    }

    /// The operands that are `function` of an expression and a constant, grouped by expression.
    fn chains(&self, function: &str, operands: &[Bound]) -> Vec<Vec<Atom>> {
        let mut chains: Vec<Vec<Atom>> = Vec::new();
        for atom in operands.iter().map(|operand| Atom::new(operand, true)).filter(|atom| atom.function == function) {
            if atom.arguments[1].as_constant().is_some_and(|value| value != Value::Null)
                && self.simplified(&atom).is_none()
            {
                match chains.iter_mut().find(|chain| chain[0].arguments[0] == atom.arguments[0]) {
                    Some(chain) => chain.push(atom),
                    None => chains.push(vec![atom]),
                }
            }
        }
        chains
    }

    /// As in `x = 1 AND x = 2`.
    fn has_conflict(&self, conjuncts: &[Bound]) -> bool {
        self.chains("equals", conjuncts).iter().any(|chain| {
            // An integer counts even if the other side's type cannot hold it.
            let integer = |atom: &Atom| {
                atom.arguments[1]
                    .as_constant()
                    .filter(|_| atom.arguments.iter().all(|side| side.ty.base().is_integer()))
            };
            let mut values =
                chain.iter().filter_map(|atom| integer(atom).or_else(|| Some(self.exact_constant(atom)?.value(0))));
            values.next().is_some_and(|first| values.any(|other| other.compare(&first).is_ne()))
        })
    }

    /// A comparison's constant in the type of its other side, if nothing is lost.
    fn exact_constant(&self, atom: &Atom) -> Option<Column> {
        let ty = atom.arguments[0].ty.base();
        let converted = convert(&atom.arguments[1], ty)?;
        let is_same = self.call("equals", &[&atom.arguments[1], &Bound::constant(ty.clone(), converted.value(0))])?;
        (is_same.as_constant()? == true.into() && !atom.arguments[0].is_volatile()).then_some(converted)
    }

    /// `x = 1 OR x = 2 OR x = 3` becomes `x IN (1, 2, 3)`, and its opposite NOT IN.
    fn membership_test(&self, connective: &'static str, chain: &[Atom], wanted: bool) -> Option<Atom> {
        let side = &chain[0].arguments[0];
        let members: Vec<_> = chain.iter().map(|atom| self.exact_constant(atom)).collect::<Option<_>>()?;
        Some(Atom {
            function: if (connective == "or") == wanted { "in" } else { "notIn" },
            arguments: vec![side.clone()],
            members: vec![Column::concat(&members)],
            negated: false,
            test: self.call(connective, &chain.iter().map(|atom| &atom.test).collect::<Vec<_>>())?,
            wanted,
        })
    }

    /// From `a < b AND b < 5`, also `a < 5`.
    fn implied_comparisons(&self, conjuncts: &[Bound]) -> Vec<Bound> {
        let atoms = conjuncts.iter().map(|conjunct| Atom::new(conjunct, true));
        let comparisons =
            atoms.filter(|atom| atom.function != "notEquals" && counterpart(&MIRRORS, atom.function).is_some());
        let (mut bounded, links): (Vec<_>, Vec<_>) = comparisons.partition(|atom| is_constant(&atom.arguments[1]));
        let given = bounded.len();
        let mut next = 0;
        while let Some(known) = bounded.get(next).cloned() {
            next += 1;
            for link in links.iter().filter(|link| link.arguments[0].ty.base() == link.arguments[1].ty.base()) {
                let Some(position) = link.arguments.iter().position(|side| *side == known.arguments[0]) else {
                    continue;
                };
                let relation = if position == 1 { Some(link.function) } else { counterpart(&MIRRORS, link.function) };
                let implied = match (relation.unwrap_or_default(), known.function) {
                    ("equals", other) | (other, "equals") => other,
                    (first, second) if first.starts_with(second) => second,
                    (first, second) if second.starts_with(first) => first,
                    _ => continue,
                };
                let test = self.call(implied, &[&link.arguments[1 - position], &known.arguments[1]]);
                let fresh = test.filter(|test| !test.is_volatile() && bounded.iter().all(|atom| atom.test != *test));
                bounded.extend(fresh.map(|test| Atom::new(&test, true)));
            }
        }
        bounded.drain(given..).map(|atom| atom.test).collect()
    }

    /// What the analyzer puts in place of a comparison.
    fn simplified(&self, atom: &Atom) -> Option<Bound> {
        counterpart(&MIRRORS, atom.function)?;
        let [side, constant] = &atom.arguments[..] else { return None };
        let (Node::Call(call), value) = (&side.node, constant.as_constant()?) else { return None };
        let is_boolean = counterpart(&INVERSES, call.name).is_some() || matches!(call.name, "and" | "or" | "not");
        match (call.name, atom.function, value) {
            (_, "equals", Value::UInt(1)) if is_boolean => Some(side.clone()),
            (_, "equals", Value::UInt(0)) if is_boolean => self.call("not", &[side]),
            ("tuple", "equals" | "notEquals", Value::Tuple(values)) => {
                let DataType::Tuple(types) = &constant.ty else { return None };
                let constants = types.elements.iter().zip(values).map(|(ty, value)| Bound::constant(ty.clone(), value));
                let pairs = call.arguments.iter().zip(constants);
                let tests: Vec<_> =
                    pairs.map(|(left, right)| self.call("equals", &[left, &right])).collect::<Option<_>>()?;
                let all = match &tests[..] {
                    [only] => only.clone(),
                    _ => self.call("and", &tests.iter().collect::<Vec<_>>())?,
                };
                if atom.function == "equals" { Some(all) } else { self.call("not", &[&all]) }
            }
            ("toYear" | "toYYYYMM", _, Value::UInt(period)) => {
                self.preimage(call.name, &call.arguments, atom.function, period)
            }
            _ => None,
        }
    }

    /// `toYear(day) = 2020` becomes a range of `day`.
    fn preimage(&self, function: &str, arguments: &[Bound], comparison: &str, period: u128) -> Option<Bound> {
        let [time @ Bound { node: Node::Column(_), .. }] = arguments else { return None };
        let (year, month, months) =
            if function == "toYear" { (period, 1, 12) } else { (period / 100, period % 100, 1) };
        let is_representable = (1971..2105).contains(&year) && (1..=12).contains(&month) && time.ty.is_temporal();
        if !is_representable || !self.context.settings.flag("optimize_time_filter_with_preimage") {
            return None;
        }
        let compare = |comparison: &str, months_on: u128| {
            let month = month - 1 + months_on;
            let start = format!("{}-{:02}-01", year + month / 12, month % 12 + 1);
            self.call(comparison, &[time, &Bound::constant(DataType::String, start.into())])
        };
        match comparison {
            "equals" => self.call("and", &[&compare("greaterOrEquals", 0)?, &compare("less", months)?]),
            "notEquals" => self.call("or", &[&compare("less", 0)?, &compare("greaterOrEquals", months)?]),
            "greater" => compare("greaterOrEquals", months),
            "lessOrEquals" => compare("less", months),
            _ => compare(comparison, 0),
        }
    }
}
