//! A condition as a tree of AND and OR. Each index keeps the atoms that it can test, and the rest are unknown.

#[derive(Clone, Debug)]
pub enum Logic<T> {
    Unknown,
    Constant(bool),
    Atom(T),
    All(Vec<Logic<T>>),
    Any(Vec<Logic<T>>),
}

impl<T> Logic<T> {
    pub fn map<U>(&self, convert: &dyn Fn(&T) -> Option<Logic<U>>) -> Logic<U> {
        let map_all = |operands: &[Logic<T>]| operands.iter().map(|operand| operand.map(convert)).collect();
        match self {
            Logic::Unknown => Logic::Unknown,
            Logic::Constant(value) => Logic::Constant(*value),
            Logic::Atom(atom) => convert(atom).unwrap_or(Logic::Unknown),
            Logic::All(operands) => Logic::All(map_all(operands)),
            Logic::Any(operands) => Logic::Any(map_all(operands)),
        }
    }

    /// Whether it could rule anything out: the opposite of ClickHouse's `alwaysUnknownOrTrue`.
    pub fn is_useful(&self) -> bool {
        match self {
            Logic::Unknown | Logic::Constant(true) => false,
            Logic::Constant(false) | Logic::Atom(_) => true,
            Logic::All(operands) => operands.iter().any(Logic::is_useful),
            Logic::Any(operands) => operands.iter().all(Logic::is_useful),
        }
    }

    pub fn has_atom(&self) -> bool {
        self.any_atom(&|_| true)
    }

    pub fn any_atom(&self, test: &dyn Fn(&T) -> bool) -> bool {
        match self {
            Logic::Atom(atom) => test(atom),
            Logic::All(operands) | Logic::Any(operands) => operands.iter().any(|operand| operand.any_atom(test)),
            Logic::Unknown | Logic::Constant(_) => false,
        }
    }

    pub fn may_be_true(&self, atom_may: &dyn Fn(&T) -> bool) -> bool {
        match self {
            Logic::Unknown => true,
            Logic::Constant(value) => *value,
            Logic::Atom(atom) => atom_may(atom),
            Logic::All(operands) => operands.iter().all(|operand| operand.may_be_true(atom_may)),
            Logic::Any(operands) => operands.iter().any(|operand| operand.may_be_true(atom_may)),
        }
    }

    pub fn must_be_true(&self, atom_must: &dyn Fn(&T) -> bool) -> bool {
        match self {
            Logic::Unknown => false,
            Logic::Constant(value) => *value,
            Logic::Atom(atom) => atom_must(atom),
            Logic::All(operands) => operands.iter().all(|operand| operand.must_be_true(atom_must)),
            Logic::Any(operands) => operands.iter().any(|operand| operand.must_be_true(atom_must)),
        }
    }

    /// The operands of its outermost ANDs, or itself.
    pub fn conjuncts(&self) -> Vec<&Logic<T>> {
        match self {
            Logic::All(operands) => operands.iter().flat_map(Logic::conjuncts).collect(),
            other => vec![other],
        }
    }

    /// Everything below the ANDs and ORs.
    pub fn leaves(&self) -> Vec<&Logic<T>> {
        match self {
            Logic::All(operands) | Logic::Any(operands) => operands.iter().flat_map(Logic::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// As EXPLAIN prints it: without what is unknown, two operands at a time, the later one first.
    pub fn describe<'a>(&'a self, describe_atom: &mut dyn FnMut(&'a T) -> String) -> String {
        let (name, operands) = match self {
            _ if !self.is_useful() => return "true".into(),
            _ if !self.may_be_true(&|_| true) => return "false".into(),
            Logic::Atom(atom) => return describe_atom(atom),
            Logic::All(operands) => ("and", operands),
            Logic::Any(operands) => ("or", operands),
            Logic::Unknown | Logic::Constant(_) => return "true".into(),
        };
        let shown = operands.iter().filter(|operand| operand.is_useful() && operand.may_be_true(&|_| true));
        let texts: Vec<String> = shown.map(|operand| operand.describe(describe_atom)).collect();
        let Some((first, later)) = texts.split_first() else { return "true".into() };
        let opened: String = later.iter().rev().map(|text| format!("{name}({text}, ")).collect();
        format!("{opened}{first}{}", ")".repeat(later.len()))
    }
}
