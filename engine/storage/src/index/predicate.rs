//! A filter as ClickHouse's index analysis receives it: rewritten by the analyzer, with NOT pushed down to the atoms.

use std::fmt;

use data::cast::{Mode, cast};
use data::{Block, Column, DataType, Result};
use expr::{Bound, Context, Node};

use super::analyzer::Analyzer;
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
    pub wanted: bool,
}

pub const INVERSES: [(&str, &str); 11] = [
    ("equals", "notEquals"),
    ("less", "greaterOrEquals"),
    ("greater", "lessOrEquals"),
    ("in", "notIn"),
    ("globalIn", "globalNotIn"),
    ("nullIn", "notNullIn"),
    ("globalNullIn", "globalNotNullIn"),
    ("isNull", "isNotNull"),
    ("like", "notLike"),
    ("ilike", "notILike"),
    ("empty", "notEmpty"),
];

/// The same comparison with its sides exchanged.
pub const MIRRORS: [(&str, &str); 4] =
    [("equals", "equals"), ("notEquals", "notEquals"), ("less", "greater"), ("lessOrEquals", "greaterOrEquals")];

pub fn counterpart(pairs: &[(&'static str, &'static str)], name: &str) -> Option<&'static str> {
    pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]).find(|pair| pair.0 == name).map(|pair| pair.1)
}

pub fn is_constant(bound: &Bound) -> bool {
    matches!(bound.node, Node::Constant(_))
}

/// The constant as a value of `ty`, if it is one.
pub fn convert(constant: &Bound, ty: &DataType) -> Option<Column> {
    let Node::Constant(column) = &constant.node else { return None };
    let mode = if ty.can_be_nullable() { Mode::AccurateOrNull } else { Mode::Accurate };
    let converted = if constant.ty.base() == ty {
        column.clone()
    } else {
        cast(column, &constant.ty, &ty.nullable(), mode).ok()?
    };
    match converted.split_nulls() {
        (_, Some(nulls)) if nulls[0] != 0 => None,
        (values, _) => Some(values.clone()),
    }
}

impl Atom {
    pub fn new(test: &Bound, wanted: bool) -> Atom {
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
