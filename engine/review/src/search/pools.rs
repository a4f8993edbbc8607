//! For each column, the values worth trying, and which of them satisfy each atom that reads only that column.

use data::time::Zone;
use data::{Arrange, Block, Column, DataType, Field, Value};
use expr::{Bound, Node};
use fastrand::Rng;

use super::backwards::{Hint, Solver, hints};
use super::goals::{Atom, Goal, Truth};
use super::model::Model;
use super::values::{DAY, awkward, clock_changes, neighbours, ordinary, per_day, range, scale, whole};

/// Of a long list of ids, only the first few get neighbours.
const MOST_WITH_NEIGHBOURS: usize = 32;
const MOST_EDGES: usize = 8;
const SCANNED_VALUES: usize = 4096;

pub struct Pools {
    /// For each field; the plan's own constants come first.
    pub values: Vec<Vec<Value>>,
    /// For each atom of one column, a bit for each value of its pool: where it is false, and where it is true.
    bits: Vec<Option<[Vec<u64>; 2]>>,
}

impl Model<'_> {
    pub fn truths(&self, test: &Bound, block: &Block) -> Vec<Truth> {
        let mut failed = vec![0; block.rows];
        let column = self.evaluate(test, block, &mut failed);
        let (holds, nulls) = (column.truth(), column.split_nulls().1);
        let truth = |row: usize| match (failed[row], holds[row], nulls.map_or(0, |nulls| nulls[row])) {
            (0, 0, 0) => Truth::False,
            (0, 0, _) => Truth::Null,
            (0, ..) => Truth::True,
            _ => Truth::Failed,
        };
        (0..block.rows).map(truth).collect()
    }

    fn truths_of(&self, test: &Bound, field: &Field, values: &[Value]) -> Vec<Truth> {
        let columns = vec![Column::from_values(&field.ty, values)];
        self.truths(test, &Block { fields: vec![field.clone()], columns, rows: values.len() })
    }
}

impl Pools {
    pub fn new(model: &Model, atoms: &[Atom], rng: &mut Rng) -> Pools {
        let (mut found, zones) = from_constants(model, atoms, rng);
        let mut values = Vec::new();
        for (position, field) in model.fields.iter().enumerate() {
            let own: Vec<_> = atoms.iter().filter(|atom| atom.columns == [position]).collect();
            let (ty, mut constants) = (&field.ty, distinct(std::mem::take(&mut found[position])));
            let edges: Vec<_> = own.iter().flat_map(|atom| edges(model, atom, field, &constants)).collect();
            let near: Vec<_> = constants.iter().take(MOST_WITH_NEIGHBOURS).flat_map(|it| neighbours(ty, it)).collect();
            constants.extend([model.ordinary_value(field, 0)].into_iter().chain(edges).chain(near).chain(awkward(ty)));
            if per_day(ty).is_some_and(|day| day > 1) {
                constants.extend(zones.iter().flat_map(|zone| clock_changes(zone, ty)));
            }
            for atom in own {
                if !model.truths_of(&atom.test, field, &constants).contains(&Truth::True) {
                    constants.extend(scan(model, atom, field));
                }
            }
            values.push(distinct(constants));
        }
        let bits = |atom: &Atom| {
            let [position] = atom.columns[..] else { return None };
            let truths = model.truths_of(&atom.test, &model.fields[position], &values[position]);
            let word =
                |truths: &[Truth], wanted| truths.iter().rfold(0, |word, it| word << 1 | u64::from(it.meets(wanted)));
            Some([false, true].map(|wanted| truths.chunks(64).map(|truths| word(truths, wanted)).collect()))
        };
        Pools { bits: atoms.iter().map(bits).collect(), values }
    }

    /// A value that meets as many of the goals on this column as the pool allows, from the first `among` that do.
    pub fn pick(&self, column: usize, atoms: &[Atom], goals: &[Goal], among: u32, rng: &mut Rng) -> Value {
        let values = &self.values[column];
        let mut allowed: Vec<u64> = values.chunks(64).map(|word| u64::MAX >> (64 - word.len())).collect();
        let (head, tail) = goals.split_at(rng.u32(..=goals.len() as u32) as usize);
        for &(atom, wanted) in tail.iter().chain(head).filter(|goal| atoms[goal.0].columns == [column]) {
            let Some(bits) = self.bits[atom].as_ref().map(|bits| &bits[usize::from(wanted)]) else { continue };
            if allowed.iter().zip(bits).any(|(allowed, bits)| allowed & bits != 0) {
                allowed.iter_mut().zip(bits).for_each(|(allowed, bits)| *allowed &= bits);
            }
        }
        let mut rank = rng.u32(..among.min(allowed.iter().map(|word| word.count_ones()).sum()));
        for (word, values) in allowed.into_iter().zip(values.chunks(64)) {
            match rank.checked_sub(word.count_ones()) {
                Some(rest) => rank = rest,
                None => {
                    return values[(0..rank).fold(word, |word, _| word & (word - 1)).trailing_zeros() as usize].clone();
                }
            }
        }
        unreachable!("the rank is below the count of allowed values")
    }
}

/// Each value once, in the order given.
fn distinct(values: Vec<Value>) -> Vec<Value> {
    let mut numbered: Vec<_> = values.into_iter().enumerate().collect();
    numbered.arrange_by(|left, right| left.1.compare(&right.1));
    numbered.dedup_by(|right, left| left.1.compare(&right.1).is_eq());
    let mut slots = vec![None; numbered.iter().map(|(position, _)| position + 1).max().unwrap_or(0)];
    numbered.into_iter().for_each(|(position, value)| slots[position] = Some(value));
    slots.into_iter().flatten().collect()
}

/// The plan's constants, solved back to each column; and the time zones that the plan uses.
fn from_constants(model: &Model, atoms: &[Atom], rng: &mut Rng) -> (Vec<Vec<Value>>, Vec<Zone>) {
    let (mut own_hints, mut exprs) = (Vec::new(), model.others.clone());
    for (field, value) in model.all_steps().flat_map(|step| &step.assignments) {
        // A row may already hold what the plan would write.
        value.walk(&mut |node| {
            own_hints.extend(node.as_constant().map(|value| Hint {
                expr: Bound::column(field),
                value,
                ty: node.ty.clone(),
            }))
        });
        exprs.push(value.clone());
    }
    // What these were compared with is unknown, as with a column that the plan renames.
    for (value, ty) in
        model.others.iter().filter_map(|other| Some((other.as_constant()?, &other.ty))).take(MOST_WITH_NEIGHBOURS)
    {
        let hint = |field| Hint { expr: Bound::column(field), value: value.clone(), ty: ty.clone() };
        own_hints.extend(model.fields.iter().map(hint));
    }
    own_hints.extend(exprs.iter().flat_map(|expr| hints(&model.inlined(expr), rng)));
    let mut solver = Solver { context: &model.case.context, rng, guesses: Vec::new() };
    for Hint { expr, value, ty } in atoms.iter().flat_map(|atom| &atom.hints).chain(&own_hints) {
        let is_direct = matches!(expr.node, Node::Column(_)) || solver.guesses.len() > 2000;
        (0..if is_direct { 1 } else { 4 }).for_each(|_| solver.solve(expr, value, ty));
    }
    let of_field =
        |field: &Field| solver.guesses.iter().filter(|it| it.0 == field.name).map(|it| it.1.clone()).collect();

    let mut zones = Vec::new();
    for expr in atoms.iter().map(|atom| &atom.test).chain(&exprs) {
        expr.walk(&mut |node| {
            let zone = match node.ty.base() {
                DataType::DateTime(zone) | DataType::DateTime64(_, zone) => Some(zone.clone()),
                _ => node.as_constant().and_then(|name| Zone::named(name.as_str().filter(|it| it.contains('/'))?).ok()),
            };
            zones.extend(zone.filter(|zone| !zone.is_utc() && !zones.contains(zone)));
        });
    }
    (model.fields.iter().map(of_field).collect(), zones)
}

/// The values on both sides of each place where a comparison turns, found by bisection: the first and last second of a
/// partition, or of a day in another zone.
fn edges(model: &Model, atom: &Atom, field: &Field, constants: &[Value]) -> Vec<Value> {
    let is_direct = |sides: &&[Bound; 2]| sides.iter().all(|side| !matches!(side.node, Node::Call(_)));
    let (Some(sides), Some((least, greatest))) = (atom.sides.as_ref().filter(|it| !is_direct(it)), range(&field.ty))
    else {
        return Vec::new();
    };
    let below = Bound::call("less", sides.to_vec(), &model.case.context).unwrap_or(atom.test.clone());
    let classify = |points: Vec<i128>| {
        let values: Vec<_> = points.iter().map(|&point| Value::Int(point)).collect();
        let [holds, below] = [&atom.test, &below].map(|test| model.truths_of(test, field, &values));
        points.into_iter().zip(holds.into_iter().zip(below)).collect::<Vec<_>>()
    };
    let powers = (0..64).flat_map(|bits| [1 << bits, -(1 << bits), 3 << bits]);
    let known = constants.iter().take(MOST_WITH_NEIGHBOURS).filter_map(Value::as_i128);
    let mut points: Vec<i128> = powers.chain(known).chain([0, least, greatest]).collect();
    points.retain(|&point| whole(&field.ty, point).is_some());
    points.arrange();
    let mut gaps: Vec<_> = classify(points).windows(2).map(|pair| (pair[0], pair[1])).collect();
    let centre = ordinary(&field.ty, 0).as_i128().unwrap_or(0);
    loop {
        gaps.retain(|(low, high)| low.1 != high.1);
        gaps.arrange_by_key(|(low, _)| low.0.abs_diff(centre));
        gaps.truncate(MOST_EDGES);
        if gaps.iter().all(|(low, high)| low.0.abs_diff(high.0) <= 1) {
            return gaps.iter().flat_map(|(low, high)| [low.0, high.0]).filter_map(|it| whole(&field.ty, it)).collect();
        }
        let middles = classify(gaps.iter().map(|(low, high)| low.0.midpoint(high.0)).collect());
        gaps =
            gaps.into_iter().zip(middles).flat_map(|((low, high), middle)| [(low, middle), (middle, high)]).collect();
    }
}

/// Plain counting, for an atom such as a hash's remainder that cannot be solved.
fn scan(model: &Model, atom: &Atom, field: &Field) -> Vec<Value> {
    let start = ordinary(&field.ty, 0).as_i128();
    let nth = |number: usize| match start {
        // Each day of some eleven years, most of them past, at an hour and a second that move too.
        Some(start) if let Some(day) = per_day(&field.ty) => {
            let number = number as i128;
            whole(&field.ty, start + (number - 3600) * day + number * 3607 * day / DAY % day)
        }
        Some(start) => whole(&field.ty, start.saturating_add(scale(&field.ty).saturating_mul(number as i128))),
        None => Some(ordinary(&field.ty, number)),
    };
    let values: Vec<_> = (0..SCANNED_VALUES).map_while(nth).collect();
    // Finding out which rows fail is too slow for so many.
    if model.truths_of(&atom.test, field, &values[..values.len().min(4)]).contains(&Truth::Failed) {
        return Vec::new();
    }
    let truths = model.truths_of(&atom.test, field, &values);
    values.into_iter().zip(truths).filter(|(_, truth)| *truth == Truth::True).map(|(value, _)| value).take(4).collect()
}
