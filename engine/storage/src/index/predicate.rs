//! A filter as ClickHouse's index analysis receives it: rewritten by the analyzer, with NOT pushed down to the atoms.

use std::fmt;

use data::cast::{Mode, cast};
use data::{Block, Column, DataType, Result, Value};
use expr::{Bound, Context, Node};

use super::logic::Logic;

pub type Predicate = Logic<Atom>;

#[derive(Clone, Debug)]
pub struct Atom {
    /// Empty if it is not a call. A comparison has its constant on the right.
    pub function: &'static str,
    pub arguments: Vec<Bound>,
    /// The right side of IN.
    pub members: Vec<Column>,
    /// Under a NOT that the function has no inverse to absorb.
    pub negated: bool,
    /// What to evaluate, and the answer that satisfies the atom.
    pub test: Bound,
    wanted: bool,
}

const INVERSES: [(&str, &str); 10] = [
    ("equals", "notEquals"),
    ("less", "greaterOrEquals"),
    ("greater", "lessOrEquals"),
    ("in", "notIn"),
    ("globalIn", "globalNotIn"),
    ("nullIn", "notNullIn"),
    ("globalNullIn", "globalNotNullIn"),
    ("isNull", "isNotNull"),
    ("like", "notLike"),
    ("empty", "notEmpty"),
];

/// The same comparison with its sides exchanged.
const MIRRORS: [(&str, &str); 4] =
    [("equals", "equals"), ("notEquals", "notEquals"), ("less", "greater"), ("lessOrEquals", "greaterOrEquals")];

fn counterpart(pairs: &[(&'static str, &'static str)], name: &str) -> Option<&'static str> {
    pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]).find(|pair| pair.0 == name).map(|pair| pair.1)
}

pub fn is_constant(bound: &Bound) -> bool {
    matches!(bound.node, Node::Constant(_))
}

/// The constant as a value of `ty`, if it is one.
pub fn convert(constant: &Bound, ty: &DataType) -> Option<Column> {
    let Node::Constant(column) = &constant.node else { return None };
    let mode = if ty.can_be_nullable() { Mode::AccurateOrNull } else { Mode::Accurate };
    match cast(column, &constant.ty, &ty.nullable(), mode).ok()?.split_nulls() {
        (_, Some(nulls)) if nulls[0] != 0 => None,
        (values, _) => Some(values.clone()),
    }
}

impl Atom {
    fn new(test: &Bound, wanted: bool) -> Atom {
        let (mut function, mut arguments) = match &test.node {
            Node::Call(call) => (call.name, call.arguments.clone()),
            _ => ("", Vec::new()),
        };
        if let Some(mirror) = counterpart(&MIRRORS, function).filter(|_| is_constant(&arguments[0])) {
            function = mirror;
            arguments.reverse();
        }
        let inverse = counterpart(&INVERSES, function).filter(|_| !wanted);
        let members = match arguments.last().map(|argument| &argument.node) {
            Some(Node::Set(set)) => set.members.clone(),
            _ => Vec::new(),
        };
        let (function, negated) = (inverse.unwrap_or(function), !wanted && inverse.is_none());
        Atom { function, arguments, members, negated, test: test.clone(), wanted }
    }

    /// For IN and its kin, whether a member satisfies the atom.
    pub fn membership(&self) -> Option<bool> {
        (!self.members.is_empty()).then(|| !self.function.contains("not") && !self.function.contains("Not"))
    }

    /// The expressions on the left of IN, in step with `members`.
    pub fn sought(&self) -> &[Bound] {
        let elements = self.arguments[0].arguments_of("tuple").filter(|elements| elements.len() == self.members.len());
        elements.unwrap_or(&self.arguments[..usize::from(self.members.len() == 1)])
    }

    /// The atom with other expressions in its test, if `replace` accounts for every column.
    pub fn over(&self, replace: &dyn Fn(&Bound) -> Option<Bound>) -> Option<Atom> {
        let mut is_complete = !self.test.is_volatile();
        let test = self.test.rewrite(&mut |node| {
            let replacement = replace(node);
            is_complete &= replacement.is_some() || node.is_parameter() || !matches!(node.node, Node::Column(_));
            Ok(replacement)
        });
        test.ok().filter(|_| is_complete).map(|test| Atom { test, ..self.clone() })
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.wanted { write!(f, "{}", self.test) } else { write!(f, "not({})", self.test) }
    }
}

impl Predicate {
    pub fn of(filter: &Bound, context: &Context) -> Result<Predicate> {
        let filter = without_wrappers(filter)?;
        Ok(Analyzer { context }.push_down(&filter, true))
    }

    /// 1 for the rows of which it may be true.
    pub fn evaluate(&self, rows: &Block) -> Result<Vec<u8>> {
        let (operands, all) = match self {
            Logic::Unknown => return Ok(vec![1; rows.rows]),
            Logic::Constant(value) => return Ok(vec![u8::from(*value); rows.rows]),
            Logic::Atom(atom) => {
                let answers = atom.test.evaluate(rows)?;
                let nulls = answers.split_nulls().1;
                let is_met = |(row, &truth): (usize, &u8)| {
                    u8::from((truth != 0) == atom.wanted && nulls.is_none_or(|nulls| nulls[row] == 0))
                };
                return Ok(answers.truth().iter().enumerate().map(is_met).collect());
            }
            Logic::All(operands) => (operands, true),
            Logic::Any(operands) => (operands, false),
        };
        let mut mask = vec![u8::from(all); rows.rows];
        for operand in operands {
            let pairs = mask.iter_mut().zip(operand.evaluate(rows)?);
            pairs.for_each(|(so_far, next)| *so_far = if all { *so_far & next } else { *so_far | next });
        }
        Ok(mask)
    }
}

/// Index analysis looks through `materialize`, and through a CAST to the same type.
fn without_wrappers(bound: &Bound) -> Result<Bound> {
    bound.rewrite(&mut |node| match &node.node {
        Node::Call(call)
            if matches!(call.name, "materialize" | "CAST" | "_CAST") && call.arguments[0].ty == node.ty =>
        {
            without_wrappers(&call.arguments[0]).map(Some)
        }
        _ => Ok(None),
    })
}

struct Analyzer<'a> {
    context: &'a Context,
}

impl Analyzer<'_> {
    fn push_down(&self, node: &Bound, wanted: bool) -> Predicate {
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
        let (chain_function, shortest) = match is_and {
            true => ("notEquals", "optimize_min_inequality_conjunction_chain_length"),
            false => ("equals", "optimize_min_equality_disjunction_chain_length"),
        };
        let mut chains: Vec<Vec<Atom>> = Vec::new();
        let mut equalities: Vec<Atom> = Vec::new();
        let mut parts = Vec::new();
        for operand in &operands {
            let atom = Atom::new(operand, true);
            let constant = atom.arguments.get(1).and_then(Bound::as_constant).filter(|value| *value != Value::Null);
            let has_same_side = |other: &Atom| other.arguments[0] == atom.arguments[0];
            if constant.is_some() && atom.function == chain_function && self.simplified(&atom).is_none() {
                match chains.iter_mut().find(|chain| has_same_side(&chain[0])) {
                    Some(chain) => chain.push(atom),
                    None => chains.push(vec![atom]),
                }
                continue;
            }
            if constant.is_some() && atom.function == "equals" && wanted {
                let differs = |other: &Atom| {
                    let answer = self.call("equals", &[&other.arguments[1], &atom.arguments[1]]);
                    other.arguments[1].ty.base().is_string() == atom.arguments[1].ty.base().is_string()
                        && answer.and_then(|answer| answer.as_constant()) == Some(false.into())
                };
                if is_and && equalities.iter().any(|other| has_same_side(other) && differs(other)) {
                    return Logic::Constant(false);
                }
                equalities.push(atom);
            }
            parts.push(self.push_down(operand, wanted));
        }
        for chain in chains {
            let is_long = chain.len() as u64 >= self.context.settings.number(shortest)
                || (chain.len() > 1 && matches!(chain[0].arguments[0].ty, DataType::LowCardinality(_)));
            match is_long.then(|| self.membership_test(connective, &chain, wanted)).flatten() {
                Some(atom) => parts.push(Logic::Atom(atom)),
                None => parts.extend(chain.iter().map(|atom| Logic::Atom(Atom::new(&atom.test, wanted)))),
            }
        }
        // One operand of this value decides the whole.
        let decisive = is_and != wanted;
        match parts.iter().any(|part| matches!(part, Logic::Constant(value) if *value == decisive)) {
            true => Logic::Constant(decisive),
            false if decisive => Logic::Any(parts),
            false => Logic::All(parts),
        }
    }

    /// `x = 1 OR x = 2 OR x = 3` becomes `x IN (1, 2, 3)`, and its opposite NOT IN.
    fn membership_test(&self, connective: &'static str, chain: &[Atom], wanted: bool) -> Option<Atom> {
        let side = &chain[0].arguments[0];
        let mut members = Vec::new();
        for atom in chain {
            let member = convert(&atom.arguments[1], side.ty.base())?;
            let is_exact =
                self.call("equals", &[&atom.arguments[1], &Bound::constant(side.ty.base().clone(), member.value(0))]);
            members.push(Some(member).filter(|_| is_exact.and_then(|same| same.as_constant()) == Some(true.into()))?);
        }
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
