//! The plan's conditions as formulas over atoms, and goals: choices of truth for the atoms that reach one corner of it.

use data::{Arrange, DataType, Value};
use expr::{Bound, Node};
use fastrand::Rng;

use super::backwards::{Hint, hints};
use super::model::Model;
use super::rewrite::substituted;
use super::values::{as_float, per_day, scale};

const COMPARISONS: [&str; 5] = ["equals", "less", "lessOrEquals", "greater", "greaterOrEquals"];
const OPPOSITES: [(&str, &str); 4] =
    [("notEquals", "equals"), ("notIn", "in"), ("notLike", "like"), ("isNotNull", "isNull")];
/// Beyond these, conditions are no longer followed through earlier assignments.
const MOST_ATOMS: usize = 200;
const MOST_GATES: usize = 2000;
const LONGEST_PLAIN_LIST: usize = 100;
const MOST_CHAINED_STEPS: usize = 4;

/// In this order AND is the least and OR the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    Null,
    True,
    Failed,
}

/// A condition with no AND, OR or NOT at its top.
pub struct Atom {
    pub test: Bound,
    /// Positions among the model's fields.
    pub columns: Vec<usize>,
    /// Those of a comparison.
    pub sides: Option<[Bound; 2]>,
    pub hints: Vec<Hint>,
    /// Guesses at how far a column must move for a side to move by one.
    pub slopes: Vec<f64>,
}

enum Formula {
    Atom(usize),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// A condition that should be seen both ways.
struct Gate {
    /// The gate that a row must pass for this one to matter.
    given: Option<usize>,
    formula: Formula,
}

/// An atom, and whether it should be true.
pub type Goal = (usize, bool);

pub struct Conditions {
    pub atoms: Vec<Atom>,
    admits: Formula,
    gates: Vec<Gate>,
    /// The gates that are whole predicates of the request, and so come first.
    predicates: usize,
}

impl Truth {
    pub fn meets(self, wanted: bool) -> bool {
        self != Truth::Failed && (self == Truth::True) == wanted
    }
}

impl Conditions {
    pub fn new(model: &Model, rng: &mut Rng) -> Conditions {
        let mut builder = Builder { model, rng, atoms: Vec::new(), gates: Vec::new() };
        let admits = builder.formula(&model.inlined(&model.admits));
        let steps: Vec<_> = model.all_steps().collect();
        let filters: Vec<_> = steps.iter().map(|step| model.inlined(&step.filter)).collect();
        let others: Vec<_> = model.others.iter().map(|other| model.inlined(other)).collect();
        filters.iter().chain(others.iter().filter(|it| is_test(it))).for_each(|filter| builder.gate(None, filter));
        let predicates = builder.gates.len();
        filters.iter().chain(&others).for_each(|expr| builder.inner_gates(None, expr));

        let inline = |(field, value): &(data::Field, Bound)| (field.clone(), model.inlined(value));
        let assignments: Vec<Vec<_>> = steps.iter().map(|step| step.assignments.iter().map(inline).collect()).collect();
        for later in 0..steps.len() {
            let values = || assignments[later].iter().map(|(_, value)| value);
            values().for_each(|value| builder.inner_gates(Some(later), value));
            // What the step sees after one earlier step, and after all from that one on.
            let mut chained = filters[later].clone();
            for earlier in (0..later).rev() {
                if builder.atoms.len() >= MOST_ATOMS || builder.gates.len() >= steps.len() + MOST_GATES {
                    break;
                }
                let mut seen = vec![substituted(&filters[later], &assignments[earlier])];
                if later - earlier <= MOST_CHAINED_STEPS {
                    chained = substituted(&chained, &assignments[earlier]);
                    seen.push(chained.clone());
                    seen.dedup();
                }
                seen.iter().filter(|it| **it != filters[later]).for_each(|it| builder.gate(Some(earlier), it));
                values()
                    .for_each(|value| builder.inner_gates(Some(earlier), &substituted(value, &assignments[earlier])));
            }
        }
        favour_odd_members(&mut builder.atoms);
        Conditions { atoms: builder.atoms, admits, gates: builder.gates, predicates }
    }

    /// Passes a gate or fails it narrowly, then does the same with up to two more, and keeps to the assumptions.
    pub fn draw(&self, rng: &mut Rng) -> Vec<Goal> {
        let (mut goals, gates) = (Vec::new(), self.gates.len() as u32);
        for turn in 0..rng.u32(1..=3).min(gates) {
            let among = if rng.bool() && self.predicates > 0 { self.predicates as u32 } else { gates };
            let Gate { given, formula } = &self.gates[rng.u32(..among) as usize];
            if given.is_none_or(|given| demand(&self.gates[given].formula, true, &mut goals, rng)) {
                demand(formula, rng.u8(..4) > u8::from(turn > 0), &mut goals, rng);
            }
        }
        if !demand(&self.admits, true, &mut goals, rng) {
            goals.clear();
            demand(&self.admits, true, &mut goals, rng);
        }
        goals
    }

    /// The truth of each of the request's predicates, from that of each atom.
    pub fn predicates(&self, atoms: &[Truth]) -> Vec<Truth> {
        self.gates[..self.predicates].iter().map(|gate| truth(&gate.formula, atoms)).collect()
    }
}

/// Two long lists of tuples may differ in one member, which chance would seldom pick. It gets half of the hints.
fn favour_odd_members(atoms: &mut [Atom]) {
    let is_long_list = |atom: &&mut Atom| atom.columns.len() > 1 && atom.hints.len() > LONGEST_PLAIN_LIST;
    let mut lists: Vec<_> = atoms.iter_mut().filter(is_long_list).collect();
    let mut all: Vec<_> = lists.iter().flat_map(|list| &list.hints).map(|hint| hint.value.clone()).collect();
    all.arrange_by(Value::compare);
    let is_odd = |hint: &&Hint| {
        let first = all.partition_point(|value| value.compare(&hint.value).is_lt());
        all.get(first + 1).is_none_or(|next| next.compare(&hint.value).is_ne())
    };
    for list in &mut lists {
        let odd: Vec<_> = list.hints.iter().filter(is_odd).cloned().collect();
        list.hints.extend(odd.iter().cycle().take(list.hints.len()).cloned());
    }
}

fn truth(formula: &Formula, atoms: &[Truth]) -> Truth {
    match formula {
        Formula::Atom(atom) if atoms[*atom] == Truth::Failed => Truth::Null,
        Formula::Atom(atom) => atoms[*atom],
        Formula::Not(operand) => [Truth::True, Truth::Null, Truth::False][truth(operand, atoms) as usize],
        Formula::All(operands) => operands.iter().map(|operand| truth(operand, atoms)).min().unwrap_or(Truth::True),
        Formula::Any(operands) => operands.iter().map(|operand| truth(operand, atoms)).max().unwrap_or(Truth::False),
    }
}

/// Adds goals that give the formula that truth, or adds none and gives false if they would contradict those there.
fn demand(formula: &Formula, wanted: bool, goals: &mut Vec<Goal>, rng: &mut Rng) -> bool {
    match (formula, wanted) {
        (Formula::Atom(atom), _) => match goals.iter().find(|goal| goal.0 == *atom) {
            Some(goal) => goal.1 == wanted,
            None => {
                goals.push((*atom, wanted));
                true
            }
        },
        (Formula::Not(operand), _) => demand(operand, !wanted, goals, rng),
        (Formula::All(operands), true) | (Formula::Any(operands), false) => {
            let kept = goals.len();
            let is_possible = operands.iter().all(|operand| demand(operand, wanted, goals, rng));
            goals.truncate(if is_possible { goals.len() } else { kept });
            is_possible
        }
        (Formula::All(operands) | Formula::Any(operands), _) => {
            let first = rng.u32(..operands.len() as u32) as usize;
            let mut in_turn = operands[first..].iter().chain(&operands[..first]);
            let is_possible = in_turn.any(|operand| demand(operand, wanted, goals, rng));
            // A near miss: one operand alone decides.
            if is_possible && !wanted && rng.u8(..4) > 0 {
                operands.iter().for_each(|operand| _ = demand(operand, true, goals, rng));
            }
            is_possible
        }
    }
}

fn is_test(expr: &Bound) -> bool {
    matches!(expr.ty.base(), DataType::UInt8 | DataType::Bool)
}

struct Builder<'a> {
    model: &'a Model<'a>,
    rng: &'a mut Rng,
    atoms: Vec<Atom>,
    gates: Vec<Gate>,
}

impl Builder<'_> {
    fn gate(&mut self, given: Option<usize>, condition: &Bound) {
        let formula = self.formula(condition);
        self.gates.push(Gate { given, formula });
    }

    /// The conditions of `if` and its kin.
    fn inner_gates(&mut self, given: Option<usize>, expr: &Bound) {
        expr.walk(&mut |node| {
            let branches = ["if", "multiIf"].into_iter().find_map(|function| node.arguments_of(function));
            for pair in branches.unwrap_or_default().chunks_exact(2) {
                if self.atoms.len() < MOST_ATOMS && pair[0].columns().iter().all(|it| self.model.fields.contains(it)) {
                    self.gate(given, &pair[0]);
                }
            }
        });
    }

    fn formula(&mut self, condition: &Bound) -> Formula {
        let Node::Call(call) = &condition.node else { return self.atom(condition) };
        let context = &self.model.case.context;
        let opposite = OPPOSITES.iter().find(|(name, _)| *name == call.name);
        match (call.name, &call.arguments[..]) {
            ("and", operands) => Formula::All(operands.iter().map(|operand| self.formula(operand)).collect()),
            ("or", operands) => Formula::Any(operands.iter().map(|operand| self.formula(operand)).collect()),
            ("not", [operand]) => Formula::Not(self.formula(operand).into()),
            // As equalities, the members of a short list can be solved for.
            ("in", [left @ Bound { node: Node::Call(_), .. }, Bound { node: Node::Set(set), .. }])
                if let [members] = &set.members[..]
                    && (1..=20).contains(&members.len()) =>
            {
                let member = |row| Bound::constant(left.ty.clone(), members.value(row));
                let equal = |row| Bound::call("equals", vec![left.clone(), member(row)], context);
                Formula::Any(
                    (0..members.len()).map(|row| self.atom(&equal(row).unwrap_or(condition.clone()))).collect(),
                )
            }
            (_, arguments) => match opposite.map(|(_, name)| Bound::call(name, arguments.to_vec(), context)) {
                Some(Ok(positive)) => Formula::Not(self.formula(&positive).into()),
                _ => self.atom(condition),
            },
        }
    }

    fn atom(&mut self, test: &Bound) -> Formula {
        if let Some(known) = self.atoms.iter().position(|atom| atom.test == *test) {
            return Formula::Atom(known);
        }
        let position = |field| self.model.fields.iter().position(|known| *known == field);
        let columns = test.columns().into_iter().filter_map(position).collect();
        let compared = COMPARISONS.into_iter().find_map(|function| test.arguments_of(function));
        let sides = compared.and_then(|sides| sides.to_vec().try_into().ok());
        let mut slopes = vec![1.0];
        for side in compared.into_iter().flatten().filter(|side| matches!(side.node, Node::Call(_))) {
            slopes.push(1.0);
            side.walk(&mut |node| match node.as_constant().and_then(|value: Value| as_float(&node.ty, &value)) {
                Some(number) if number != 0.0 => slopes.extend([number, 1.0 / number]),
                _ if per_day(&node.ty).is_some() => {
                    slopes.extend([60.0, 3600.0, 86_400.0, 30.0, 30.0 * 86_400.0, 1.0 / scale(&node.ty) as f64])
                }
                _ => {}
            });
        }
        self.atoms.push(Atom { test: test.clone(), columns, sides, hints: hints(test, self.rng), slopes });
        Formula::Atom(self.atoms.len() - 1)
    }
}
