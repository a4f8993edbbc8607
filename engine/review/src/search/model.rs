//! The plan's UPDATEs and DELETEs as expressions over a block of candidate rows, each row taken as a table of its own.
//! It is only a guide: the engine confirms whatever it suspects.

use data::{Block, Column, DataType, Field, Value};
use expr::Bound;
use sql::ast::{DefaultKind, Expr, Literal, StatementKind};
use storage::MergeRule;
use storage::mutation::{expressions_of, filter_of};

use super::rewrite::{as_list, substituted};
use super::values::ordinary;
use super::work::{self, Work};
use crate::case::{Case, all_of, any_of};
use crate::script::{Action, Edit, Script};
use crate::state::differs;

/// One value for each of the model's fields.
pub type Row = Vec<Value>;

/// What an evaluation costs besides its rows, in rows.
const CALL_COST: usize = 40;

pub struct Model<'a> {
    pub case: &'a Case,
    /// The columns that a candidate gives: those that matter to the plan.
    pub fields: Vec<Field>,
    /// The MATERIALIZED columns, each with its expression.
    materialized: Vec<(Field, Bound)>,
    /// The assumptions, and what the table itself demands of a row.
    pub admits: Bound,
    pub patch: Vec<Step>,
    pub rollback: Vec<Step>,
    /// Expressions from the rest of the request, which do not run here but say which rows are worth trying.
    pub others: Vec<Bound>,
    /// The steps are all that the plan does to the table, and no row affects another.
    pub is_complete: bool,
    pub work: Work,
}

pub struct Step {
    /// With the partitions.
    pub filter: Bound,
    /// Empty for a DELETE.
    pub assignments: Vec<(Field, Bound)>,
}

impl<'a> Model<'a> {
    pub fn new(case: &'a Case) -> Model<'a> {
        let (columns, admits) = (&case.schema.columns, Bound::constant(DataType::UInt8, true.into()));
        let fields = case.writable_columns();
        let (materialized, patch, rollback, others, work) = Default::default();
        let mut model = Model { case, fields, materialized, admits, patch, rollback, others, is_complete: true, work };
        for field in &columns.stored {
            if let Some((DefaultKind::Materialized, expr)) = columns.default_of(&field.name) {
                let bound = model.bind(expr).and_then(|bound| bound.cast(&field.ty).ok());
                model.is_complete &= bound.is_some();
                model.materialized.extend(bound.map(|bound| (field.clone(), bound)));
            }
        }
        let demands = demands(case).into_iter().filter(|demand| model.bind(demand).is_some()).collect();
        model.admits = model.bind(&all_of(demands)).unwrap_or(model.admits.clone());
        (model.patch, model.rollback) = (model.steps(&case.patch), model.steps(&case.rollback));
        model.others.extend(case.intent.predicate().and_then(|intent| model.bind(intent)));
        model.is_complete &= !case.schema.ttls.iter().any(|ttl| ttl.expires());
        if model.is_complete {
            let used = model.used_columns();
            model.fields.retain(|field| used.contains(field));
        }
        model
    }

    /// `None` if it needs more than a candidate has.
    fn bind(&self, expr: &Expr) -> Option<Bound> {
        let mut expr = expr.clone();
        expr.walk_mut(&mut |node| {
            if let Some([name, id]) = node.arguments_of("equals")
                && let sql::ast::ExprKind::Literal(Literal::String(id)) = &id.kind
                && *name == Expr::name("_partition_id")
                && let Some(test) =
                    self.case.partition_test(&sql::ast::Partition::Id(String::from_utf8_lossy(id).into()))
            {
                *node = test;
            } else if let Some(list) = as_list(node) {
                *node = list;
            }
        });
        let is_known = |field: &Field| self.fields.contains(field) || self.materialized.iter().any(|it| it.0 == *field);
        self.case.bind(&expr).ok().filter(|bound| bound.columns().iter().all(is_known))
    }

    fn step(&self, edit: &Edit) -> Option<Step> {
        let scopes = edit.partitions.iter().map(|partition| self.case.partition_test(partition));
        let scope = Some(scopes.collect::<Option<Vec<_>>>()?).filter(|tests| !tests.is_empty()).map(any_of);
        let assignment = |(name, value): &(String, Expr)| {
            let field = self.fields.iter().find(|field| *field.name == **name)?;
            Some((field.clone(), self.bind(value)?.cast(&field.ty).ok()?))
        };
        let filter = self.bind(&all_of(scope.into_iter().chain([edit.filter.clone()]).collect()))?;
        filter.matches(&Block::default()).ok()?;
        Some(Step { filter, assignments: edit.assignments().iter().map(assignment).collect::<Option<_>>()? })
    }

    fn steps(&mut self, script: &Script) -> Vec<Step> {
        let (mut steps, mut exprs) = (Vec::new(), Vec::new());
        for edit in &script.edits {
            match self.step(edit) {
                Some(step) if edit.action == Action::Match => self.others.push(step.filter),
                Some(step) => steps.push(step),
                None => {
                    self.is_complete = false;
                    exprs.extend(edit.expressions().cloned());
                    exprs.extend(edit.partitions.iter().filter_map(|partition| self.case.partition_test(partition)));
                }
            }
        }
        for statement in script.statements.iter().filter(|statement| !statement.is_passive()) {
            let (commands, selects) = (statement.commands(), statement.selects());
            let is_edit = statement.writes(&self.case.table)
                && matches!(statement.parsed.kind, StatementKind::Alter { .. } | StatementKind::Delete { .. })
                && commands.iter().all(|command| filter_of(command).is_some());
            self.is_complete &= is_edit && selects.is_empty();
            exprs.extend(selects.iter().flat_map(|select| select.filter.iter().chain(&select.columns)).cloned());
            exprs.extend(
                statement.partition_commands().filter_map(|(partition, _)| self.case.partition_test(&partition)),
            );
            for command in commands.iter().filter(|_| !is_edit) {
                exprs.extend(expressions_of(command).cloned());
            }
        }
        // Of an expression that cannot be typed here, some arguments still can.
        while let Some(expr) = exprs.pop() {
            match (self.bind(&expr), expr.kind) {
                (Some(bound), _) => self.others.push(bound),
                (None, sql::ast::ExprKind::Call(call)) => exprs.extend(call.arguments),
                _ => {}
            }
        }
        steps
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.patch.iter().chain(&self.rollback)
    }

    /// Every expression of the request that could be typed.
    pub fn exprs(&self) -> impl Iterator<Item = &Bound> {
        let values = self.all_steps().flat_map(|step| &step.assignments).chain(&self.materialized).map(|it| &it.1);
        self.all_steps().map(|step| &step.filter).chain(values).chain(&self.others).chain([&self.admits])
    }

    /// Those that the request reads or assigns.
    pub fn used_columns(&self) -> Vec<Field> {
        let assigned = self.all_steps().flat_map(|step| &step.assignments).map(|(field, _)| field.clone());
        self.exprs().flat_map(Bound::columns).chain(assigned).collect()
    }

    /// The same expression over a candidate's own columns.
    pub fn inlined(&self, expr: &Bound) -> Bound {
        self.materialized
            .iter()
            .rev()
            .fold(expr.clone(), |expr, column| substituted(&expr, std::slice::from_ref(column)))
    }

    /// A date that a TTL reads is far ahead, so that the row does not expire.
    pub fn ordinary_value(&self, field: &Field, number: usize) -> Value {
        let expires = self.case.schema.ttls.iter().any(|ttl| ttl.expires() && ttl.reads(&field.name));
        match (ordinary(&field.ty, number), super::values::per_day(&field.ty)) {
            (Value::Int(ticks), Some(day)) if expires => Value::Int(ticks + 3653 * day),
            (value, _) => value,
        }
    }

    pub fn block(&self, rows: &[Row]) -> Block {
        let column = |(position, field): (usize, &Field)| {
            let mut builder = data::ColumnBuilder::new(&field.ty);
            rows.iter().for_each(|row| builder.push(&row[position]));
            builder.finish()
        };
        self.work.spend(rows.len() * self.fields.len() * 4);
        Block {
            columns: self.fields.iter().enumerate().map(column).collect(),
            fields: self.fields.clone(),
            rows: rows.len(),
        }
    }

    /// The rows with the table's other columns too, as far as those need a value.
    pub fn whole_rows(&self, rows: &[Row], is_needed: &dyn Fn(&Field) -> bool) -> Block {
        let (given, mut block) = (self.block(rows), Block::of_rows(rows.len()));
        for field in &self.case.writable_columns() {
            let filler = || (0..rows.len()).map(|number| self.ordinary_value(field, number)).collect::<Vec<_>>();
            match given.column(&field.name) {
                Some(column) => block.push(field.clone(), column.clone()),
                None if is_needed(field) => block.push(field.clone(), Column::from_values(&field.ty, &filler())),
                None => {}
            }
        }
        block
    }

    /// Sets `failed` for the rows that it fails on, which get a default.
    pub fn evaluate(&self, expr: &Bound, block: &Block, failed: &mut [u8]) -> Column {
        self.work.spend(work::per_row(expr).saturating_mul(block.rows + CALL_COST));
        self.work.spend(work::per_block(expr));
        let result = (!self.work.is_exhausted() && !work::asks_too_much(expr, block)).then(|| expr.evaluate(block));
        let is_hopeless = match result {
            Some(Ok(column)) => {
                self.work.spend_on(&column, &expr.ty);
                return column;
            }
            Some(Err(error)) => error.is_not_modelled() && block.rows <= 16,
            None => self.work.is_exhausted(),
        };
        if is_hopeless || block.rows <= 1 {
            failed.fill(1);
            return Column::defaults(&expr.ty, block.rows);
        }
        let (middle, (left, right)) = (block.rows / 2, failed.split_at_mut(block.rows / 2));
        let left = self.evaluate(expr, &block.slice(0..middle), left);
        Column::concat(&[left, self.evaluate(expr, &block.slice(middle..block.rows), right)])
    }

    /// The admissible candidates that the steps leave changed, and those that they run on at all.
    pub fn run<'s>(&self, steps: impl Iterator<Item = &'s Step>, candidates: &Block) -> Verdicts {
        let (mut before, mut failed) = (candidates.clone(), vec![0; candidates.rows]);
        for (field, expr) in &self.materialized {
            before.push(field.clone(), self.evaluate(expr, &before, &mut failed));
        }
        let admitted = self.evaluate(&self.admits, &before, &mut failed).truth();
        let (mut block, mut alive) = (before.clone(), admitted.to_vec());
        for Step { filter, assignments } in steps {
            let mut hit = Column::selected_rows(&self.evaluate(filter, &block, &mut failed).truth());
            hit.retain(|&row| alive[row as usize] != 0);
            if assignments.is_empty() {
                hit.iter().for_each(|&row| alive[row as usize] = 0);
            }
            self.assign(assignments, &hit, &mut block, &mut failed);
            let follows =
                |(_, expr): &(Field, Bound)| assignments.iter().any(|(field, _)| expr.columns().contains(field));
            if self.materialized.iter().any(follows) {
                self.assign(&self.materialized, &hit, &mut block, &mut failed);
            }
        }
        let runs: Vec<_> =
            admitted.iter().zip(failed).map(|(&admitted, failed)| admitted != 0 && failed == 0).collect();
        let touched: Vec<_> = before.columns.iter().zip(&block.columns).filter(|(old, new)| old != new).collect();
        let is_changed = |row: usize| alive[row] == 0 || touched.iter().any(|(old, new)| differs(old, row, new, row));
        Verdicts { changed: (0..runs.len()).map(|row| runs[row] && is_changed(row)).collect(), runs }
    }

    fn assign(&self, assignments: &[(Field, Bound)], hit: &[u32], block: &mut Block, failed: &mut [u8]) {
        let (old, mut own_failed) = (block.take(hit), vec![0; hit.len()]);
        let mut sources: Vec<u32> = (0..block.rows as u32).collect();
        hit.iter().zip(block.rows as u32..).for_each(|(&row, source)| sources[row as usize] = source);
        for (field, value) in assignments {
            let Some(column) = block.column(&field.name).cloned() else { continue };
            let both = Column::concat(&[column, self.evaluate(value, &old, &mut own_failed)]);
            block.set(field.clone(), both.take(&sources));
        }
        hit.iter().zip(own_failed).for_each(|(&row, own)| failed[row as usize] |= own);
    }
}

pub struct Verdicts {
    pub runs: Vec<bool>,
    pub changed: Vec<bool>,
}

/// The assumption, the CHECK constraints, a valid sign or tombstone flag, and Nested arrays of one length.
fn demands(case: &Case) -> Vec<Expr> {
    let schema = &case.schema;
    let mut demands = Vec::from_iter(case.assume.predicate().cloned());
    demands.extend(schema.definition.constraints.iter().map(|constraint| constraint.expr.clone()));
    let one_or = |column: &str, other: Literal| {
        any_of(
            [Literal::UInt(1), other].map(|value| Expr::call("equals", vec![Expr::name(column), value.into()])).into(),
        )
    };
    demands.extend(schema.rule.sign().map(|sign| one_or(sign, Literal::Int(-1))));
    if let MergeRule::Replacing { is_deleted: Some(flag), .. } = &schema.rule {
        demands.push(one_or(flag, Literal::UInt(0)));
    }
    let nested: Vec<_> =
        schema.columns.ordinary.iter().filter_map(|field| Some((field.name.split_once('.')?.0, field))).collect();
    for pair in
        nested.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair.iter().all(|it| it.1.ty.item().is_some()))
    {
        let lengths = pair.iter().map(|(_, field)| Expr::call("length", vec![Expr::name(&field.name)]));
        demands.push(Expr::call("equals", lengths.collect()));
    }
    demands
}
