//! A crowd of candidate rows, each of which climbs towards goals of its own, a block at a time.

use data::text::json::Json;
use data::{Block, Column, DataType, Value};
use fastrand::Rng;

use super::backwards::Solver;
use super::goals::{Atom, Conditions, Goal, Truth};
use super::model::{Model, Row};
use super::pools::Pools;
use super::values::{as_float, convert, float, neighbours, ordinary, random, scale, text, whole};
use super::work::{BUDGET, LONGEST_VALUE, per_row};

const SEED: u64 = 258;
/// How many rounds a row goes on without meeting another goal, before it gets new ones.
const PATIENCE: u8 = 7;

pub struct Explorer<'a> {
    model: &'a Model<'a>,
    pub conditions: Conditions,
    pub pools: Pools,
    rng: Rng,
    /// Whether to try awkward values where no goal calls for them.
    is_wild: bool,
    walkers: Vec<Walker>,
    rows_started: usize,
}

#[derive(Default)]
struct Walker {
    /// The best so far; empty before the first round.
    row: Row,
    goals: Vec<Goal>,
    unmet: usize,
    /// The atom that it is working on, with the values of its sides.
    next: Option<(usize, Option<[Value; 2]>)>,
    idle_rounds: u8,
}

/// One round's candidates.
pub struct Round {
    pub rows: Vec<Row>,
    pub block: Block,
    /// For each row, the truth of each atom.
    pub truths: Vec<Vec<Truth>>,
}

impl<'a> Explorer<'a> {
    pub fn new(model: &'a Model<'a>, crowd: usize, is_wild: bool) -> Self {
        let mut rng = Rng::with_seed(SEED);
        let conditions = Conditions::new(model, &mut rng);
        let pools = Pools::new(model, &conditions.atoms, &mut rng);
        // A smaller crowd leaves work for several rounds, and a row needs those to reach its goals.
        let longest = pools.values.iter().flatten().map(size).max().unwrap_or(0);
        let held = 16 * (conditions.atoms.len() + model.fields.len()) + longest / 8;
        let breadth = model.exprs().map(per_row).fold(held, usize::saturating_add);
        let walkers = (0..crowd.min(BUDGET / 8 / breadth.max(1)).max(16)).map(|_| Walker::default()).collect();
        Explorer { model, conditions, pools, rng, is_wild, walkers, rows_started: 0 }
    }

    pub fn round(&mut self) -> Round {
        let mut walkers = std::mem::take(&mut self.walkers);
        let rows: Vec<_> = walkers.iter_mut().map(|walker| self.propose(walker)).collect();
        let (block, atoms) = (self.model.block(&rows), &self.conditions.atoms);
        let by_atom: Vec<_> = atoms.iter().map(|atom| self.model.truths(&atom.test, &block)).collect();
        let truths: Vec<Vec<_>> =
            (0..rows.len()).map(|row| by_atom.iter().map(|truths| truths[row]).collect()).collect();
        let mut sides: Vec<Option<[Column; 2]>> = vec![None; atoms.len()];
        for (number, walker) in walkers.iter_mut().enumerate() {
            let unmet: Vec<_> =
                walker.goals.iter().filter(|&&(atom, wanted)| !truths[number][atom].meets(wanted)).collect();
            walker.idle_rounds = if unmet.len() < walker.unmet { 0 } else { walker.idle_rounds + 1 };
            if unmet.len() > walker.unmet {
                continue;
            }
            (walker.row, walker.unmet) = (rows[number].clone(), unmet.len());
            walker.next = self.rng.choice(unmet).map(|&(atom, _)| {
                let evaluate = |side| self.model.evaluate(side, &block, &mut vec![0; block.rows]);
                let columns = atoms[atom]
                    .sides
                    .as_ref()
                    .map(|own| &*sides[atom].get_or_insert_with(|| own.each_ref().map(evaluate)));
                (atom, columns.map(|columns| columns.each_ref().map(|column| column.value(number))))
            });
        }
        self.walkers = walkers;
        Round { rows, block, truths }
    }

    fn propose(&mut self, walker: &mut Walker) -> Row {
        let (model, atoms, rng) = (self.model, &self.conditions.atoms, &mut self.rng);
        let among = if self.is_wild { u32::MAX } else { 6 };
        if walker.row.is_empty() || walker.idle_rounds >= PATIENCE || !self.is_wild && walker.unmet == 0 {
            *walker = Walker { goals: self.conditions.draw(rng), unmet: usize::MAX, ..Walker::default() };
            self.rows_started += 1;
            let start = |(column, field): (usize, &data::Field)| {
                let has_goal = walker.goals.iter().any(|goal| atoms[goal.0].columns == [column]);
                match rng.u8(..6) {
                    5 if field.ty.is_nullable() => Value::Null,
                    roll if has_goal || self.is_wild && roll < 3 => {
                        self.pools.pick(column, atoms, &walker.goals, among, rng)
                    }
                    _ => model.ordinary_value(field, self.rows_started + if rng.bool() { column } else { 0 }),
                }
            };
            return model.fields.iter().enumerate().map(start).collect();
        }
        let mut change = Change { model, rng, row: walker.row.clone() };
        let atom = walker.next.as_ref().map(|(atom, sides)| (&atoms[*atom], sides));
        let all: Vec<_> = (0..model.fields.len()).collect();
        let columns = atom.map_or(&all, |(atom, _)| &atom.columns);
        let (Some(&column), Some(&other)) = (change.rng.choice(columns), change.rng.choice(columns)) else {
            return change.row;
        };
        let ty = &model.fields[column].ty;
        let value = match (change.rng.u8(..10), atom) {
            (0..=2, Some((atom, Some(sides)))) => change.close_gap(atom, sides, column),
            (3..=5, Some((atom, Some(sides)))) => change.equate(atom, sides),
            (..7, Some((atom, _))) => change.follow_hint(atom),
            (0..=2 | 7, _) => Some(self.pools.pick(column, atoms, &walker.goals, among, change.rng)),
            (4 | 8, _) if column != other => convert(&change.row[other], &model.fields[other].ty, ty),
            (5, _) => change.rng.choice(neighbours(ty, &change.row[column])),
            _ => random(ty, &change.row[column], change.rng),
        };
        if let Some(value) = value.filter(|value| size(value) <= LONGEST_VALUE) {
            change.row[column] = value;
        }
        change.row
    }
}

fn size(value: &Value) -> usize {
    match value {
        Value::String(bytes) => bytes.len(),
        Value::Array(items) => items.iter().map(|item| 10 + size(item)).sum(),
        _ => 0,
    }
}

/// The moves towards an atom. Each gives a value for the chosen column, or sets columns itself.
struct Change<'a> {
    model: &'a Model<'a>,
    rng: &'a mut Rng,
    row: Row,
}

impl Change<'_> {
    /// Moves the column by the distance between the sides, times a guess at the slope.
    fn close_gap(&mut self, atom: &Atom, values: &[Value; 2], column: usize) -> Option<Value> {
        let ([left, right], ty) = (atom.sides.as_ref()?, &self.model.fields[column].ty);
        let gap = match (values[0].as_i128(), values[1].as_i128()) {
            (Some(low), Some(high)) if scale(&left.ty) == scale(&right.ty) => {
                high.checked_sub(low)? as f64 / scale(&left.ty) as f64
            }
            _ => as_float(&right.ty, &values[1])? - as_float(&left.ty, &values[0])?,
        };
        let overshoot = if atom.test.arguments_of("equals").is_some() && gap != 0.0 { 0 } else { self.rng.i8(-1..=1) };
        // In a product or a ratio, the slope comes from the other column.
        let other = *self.rng.choice(&atom.columns)?;
        let slope = match (as_float(&self.model.fields[other].ty, &self.row[other]), self.rng.u8(..4)) {
            (Some(factor), 0) if other != column => factor,
            (Some(factor), 1) if other != column => 1.0 / factor,
            _ => *self.rng.choice(&atom.slopes)?,
        };
        let step = (gap + f64::from(overshoot)) * slope * if self.rng.u8(..3) == 0 { -1.0 } else { 1.0 };
        match &self.row[column] {
            Value::Float(number) => Some(float(ty, number + step)),
            // A length is met in the middle, where it spoils no prefix and no suffix.
            Value::String(bytes) if bytes.is_ascii() && (1.0..LONGEST_VALUE as f64).contains(&step) => {
                let (head, tail) = bytes.split_at(self.rng.u32(..=bytes.len() as u32) as usize);
                Some(text(ty, [head, &b"1".repeat(step as usize), tail].concat()))
            }
            Value::Array(items) if (1.0..100.0).contains(&step) => {
                let item = ty.base().item()?;
                Some(items.iter().cloned().chain((0..step as usize).map(|it| ordinary(&item, it))).collect())
            }
            number => whole(ty, number.as_i128()?.checked_add((step * scale(ty) as f64).round() as i128)?),
        }
    }

    /// Gives one side the other's value, or a neighbour of it.
    fn equate(&mut self, atom: &Atom, values: &[Value; 2]) -> Option<Value> {
        let sides = atom.sides.as_ref()?;
        let moved =
            usize::from(sides[0].as_constant().is_some() || sides[1].as_constant().is_none() && self.rng.bool());
        let (ty, mut value) = (&sides[1 - moved].ty, values[1 - moved].clone());
        if atom.test.arguments_of("equals").is_none() || self.rng.u8(..4) == 0 {
            value = self.rng.choice(neighbours(ty, &value)).filter(|_| self.rng.u8(..4) > 0).unwrap_or(value);
        }
        self.solve(&sides[moved], &value, ty, false)
    }

    fn follow_hint(&mut self, atom: &Atom) -> Option<Value> {
        let hint = atom.hints.get(self.rng.u32(..atom.hints.len().max(1) as u32) as usize)?;
        self.solve(&hint.expr, &hint.value, &hint.ty, true)
    }

    fn solve(&mut self, expr: &expr::Bound, value: &Value, ty: &DataType, may_merge: bool) -> Option<Value> {
        let mut solver = Solver { context: &self.model.case.context, rng: self.rng, guesses: Vec::new() };
        solver.solve(expr, value, ty);
        for (name, guess) in solver.guesses {
            let column = self.model.fields.iter().position(|field| field.name == name)?;
            let merged = merged_json(&self.row[column], &guess)
                .or_else(|| (may_merge || matches!(guess, Value::Tuple(_))).then(|| self.merged(column, &guess))?);
            self.row[column] = merged.filter(|merged| size(merged) <= LONGEST_VALUE).unwrap_or(guess);
        }
        None
    }

    /// A value that has something of both the column's and the guess, for a column under several conditions.
    fn merged(&mut self, column: usize, guess: &Value) -> Option<Value> {
        let ty = &self.model.fields[column].ty;
        match (&self.row[column], guess, self.rng.u8(..6)) {
            (_, _, 0) => None,
            (Value::String(old), Value::String(new), way) if old.is_ascii() => {
                let (head, tail) = old.split_at(self.rng.u32(..=old.len() as u32) as usize);
                let pieces: [&[u8]; 3] = match way {
                    1 => [old, new, &[]],
                    2 => [new, old, &[]],
                    3 => [head, new, tail],
                    4 => [new, old.get(new.len()..)?, &[]],
                    _ => [head, new.get(head.len()..).filter(|_| new.is_ascii())?, &[]],
                };
                Some(text(ty, pieces.concat()))
            }
            (Value::Tuple(old), Value::Tuple(new), _) if let Value::Tuple(fillers) = ordinary(ty, 0) => {
                let elements = old.iter().zip(new).zip(fillers);
                Some(Value::Tuple(
                    elements.map(|((old, new), filler)| if *new == filler { old } else { new }.clone()).collect(),
                ))
            }
            (Value::Array(old), Value::Array(new), 1 | 2) => Some(Value::Array([&new[..], old].concat())),
            (Value::Array(old), Value::Array(new), _) => Some(Value::Array([&old[..], new].concat())),
            (old, new, 1 | 2) => whole(ty, old.as_i128()? ^ new.as_i128()?),
            _ => None,
        }
    }
}

/// The members of two JSON objects, for a column under conditions on several. The guess wins where both have one.
fn merged_json(old: &Value, guess: &Value) -> Option<Value> {
    fn merge<'a>(old: &mut Json<'a>, new: Json<'a>) {
        match (old, new) {
            (Json::Object(members), Json::Object(others)) => {
                for (key, other) in others {
                    match members.iter_mut().find(|member| member.0 == key) {
                        Some((_, member)) => merge(member, other),
                        None => members.push((key, other)),
                    }
                }
            }
            (old, new) => *old = new,
        }
    }
    let [old, guess] =
        [old, guess].map(|value| Json::parse(value.as_str().filter(|it| it.starts_with('{'))?.as_bytes()));
    let (mut merged, mut text) = (old?, Vec::new());
    merge(&mut merged, guess?);
    merged.write(&mut text, str::to_string);
    Some(Value::String(text))
}
