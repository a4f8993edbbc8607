//! The plan to run instead: check, capture the rows, patch a partition at a time, and roll back by what was captured.

mod rollback;

use data::text::{identifier, quote};
use data::{Column, Field};
use report::Step;
use sql::ast::{AlterCommand, Expr, Literal, Partition};
use words::joined;

use crate::case::{Case, all_of, any_of};
use crate::script::{Action, Edit};
use crate::state::State;

fn step(title: &str, note: &str, statements: impl IntoIterator<Item = String>) -> Step {
    Step { title: title.into(), note: note.into(), sql: statements.into_iter().map(|it| it + ";\n").collect() }
}

fn text(text: &str) -> String {
    quote(text.as_bytes())
}

fn names(fields: &[Field]) -> String {
    joined(fields.iter().map(|field| identifier(&field.name)))
}

pub fn write(case: &Case, before: &State, matched: &[u8]) -> Vec<Step> {
    if case.patch.edits.is_empty() {
        return Vec::new();
    }
    let (schema, hit) = (&case.schema, Column::selected_rows(matched));
    let is_key_unique =
        !schema.sorting_key.bound.is_empty() && (case.generated || before.sharing_keys(&hit, &before.visible) == Ok(0));
    let identity = if is_key_unique { schema.sorting_key.columns() } else { case.writable_columns() };
    let writers: Vec<_> = (case.patch.edits.iter().enumerate())
        .map(|(number, edit)| Writer::new(case, edit, &identity, number))
        .collect();

    let mut steps = vec![step(
        "Check first",
        "These only read. Keep the counts. `outside_intent`, `rollback_would_damage` and `shared_keys` should be 0.",
        pre_checks(case, &writers),
    )];
    let others = case.patch.statements.iter().enumerate().filter(|(number, statement)| {
        !statement.is_passive() && case.patch.edits.iter().all(|edit| !edit.statements.contains(number))
    });
    let mut others = others.peekable();
    let mut keep_until = |end: usize, steps: &mut Vec<Step>| {
        let kept: Vec<_> = std::iter::from_fn(|| others.next_if(|it| it.0 < end)).map(|it| it.1.text.clone()).collect();
        steps.extend(
            (!kept.is_empty()).then(|| step("As in your plan", "The rollback below does not undo these.", kept)),
        );
    };
    for writer in &writers {
        keep_until(writer.edit.statements.start, &mut steps);
        steps.extend([writer.capture(), writer.patch()]);
    }
    keep_until(usize::MAX, &mut steps);
    steps.push(step(
        "Check every replica",
        "Put your cluster's name for `default`. Each replica must list the mutation as done: one that was killed is not listed at all.",
        after_checks(case),
    ));
    steps.extend(writers.iter().rev().map(Writer::rollback));
    let note = "Each count should be 0. Drop the captured rows once the change is signed off.";
    steps.push(step("Check the rollback", note, writers.first().map(Writer::rollback_check)));
    steps
}

/// The edit's predicate with its partitions, for a SELECT.
fn reach(case: &Case, edit: &Edit) -> Expr {
    let ids = case.partition_ids(edit).into_iter().map(|id| Literal::String(id.into()).into()).collect::<Vec<Expr>>();
    let scope =
        (!ids.is_empty()).then(|| Expr::call("in", vec![Expr::name("_partition_id"), Expr::call("tuple", ids)]));
    all_of(scope.into_iter().chain([edit.filter.clone()]).collect())
}

/// Of the edits that can be typed before the patch has run.
fn any_reach(case: &Case, edits: &[Edit]) -> String {
    let reaches = edits.iter().map(|edit| reach(case, edit)).filter(|reach| case.bind(reach).is_ok());
    format!("ifNull({}, 0)", any_of(reaches.collect()))
}

fn this_table(case: &Case, column: &str) -> String {
    format!("database = {} AND {column} = {}", text(&case.table.database), text(&case.table.name))
}

fn pre_checks(case: &Case, writers: &[Writer]) -> Vec<String> {
    let (table, hit) = (case.table_name(), any_reach(case, &case.patch.edits));
    let (mut counts, mut any) = (vec![format!("countIf({hit}) AS to_patch")], vec![hit.clone()]);
    if let Some(intent) = case.intent.predicate().map(|intent| format!("ifNull({intent}, 0)")) {
        counts.push(format!("countIf({hit} AND NOT {intent}) AS outside_intent"));
        counts.push(format!("countIf({intent} AND NOT {hit}) AS missed_by_patch"));
        any.push(intent);
    }
    if !case.rollback.edits.is_empty() {
        let undone = any_reach(case, &case.rollback.edits);
        counts.push(format!("countIf({undone} AND NOT {hit}) AS rollback_would_damage"));
        any.push(undone);
    }
    let (counts, any) = (counts.join(",\n    "), any.join("\n    OR "));
    let mut checks = vec![format!(
        "SELECT _partition_id,\n    {counts}\nFROM {table}\nWHERE {any}\nGROUP BY _partition_id ORDER BY _partition_id"
    )];
    checks.extend(
        case.assume
            .predicate()
            .map(|it| format!("SELECT count() AS assumption_broken FROM {table} WHERE NOT ifNull({it}, 0)")),
    );
    if let Some(key) = writers.first().map(|writer| names(&writer.identity)).filter(|key| !key.is_empty()) {
        checks.push(format!(
            "SELECT count() AS shared_keys FROM (\n    SELECT 1 FROM {table}\n    WHERE ({key}) IN (SELECT {key} FROM {table} WHERE {hit})\n    \
             GROUP BY _partition_id, {key} HAVING count() > 1)"
        ));
    }
    checks.push(format!(
        "SELECT partition, disk_name, part_type, count() AS parts FROM system.parts\nWHERE active AND {}\nGROUP BY ALL ORDER BY ALL",
        this_table(case, "table")
    ));
    checks.push(format!("SELECT dependencies_table FROM system.tables WHERE {}", this_table(case, "name")));
    checks
}

fn after_checks(case: &Case) -> [String; 2] {
    let source = |table: &str| match case.schema.replicated {
        true => format!("clusterAllReplicas('default', {table})"),
        false => table.into(),
    };
    [
        format!(
            "SELECT hostName() AS replica, mutation_id, is_done, parts_to_do, latest_fail_reason\nFROM {}\nWHERE {}\nORDER BY mutation_id, replica",
            source("system.mutations"),
            this_table(case, "table")
        ),
        format!(
            "SELECT hostName() AS replica, countIf({}) AS still_matching\nFROM {} GROUP BY replica ORDER BY replica",
            any_reach(case, &case.patch.edits),
            source(&case.table.to_string())
        ),
    ]
}

/// The steps for one edit.
struct Writer<'a> {
    case: &'a Case,
    edit: &'a Edit,
    table: String,
    captured: String,
    /// The columns that tell rows apart and that the edit leaves alone.
    identity: Vec<Field>,
    assigned: Vec<Field>,
}

impl<'a> Writer<'a> {
    fn new(case: &'a Case, edit: &'a Edit, identity: &[Field], number: usize) -> Self {
        let field = |(name, _): &(String, Expr)| case.schema.columns.stored_field(name).cloned();
        let assigned: Vec<_> = edit.assignments().iter().filter_map(field).collect();
        let identity = identity.iter().filter(|field| !assigned.contains(field)).cloned().collect();
        let captured =
            cluster::TableId { name: format!("{}_captured_{}", case.table.name, number + 1), ..case.table.clone() };
        Writer { case, edit, table: case.table_name(), captured: captured.to_string(), identity, assigned }
    }

    fn saved(&self) -> Vec<Field> {
        match self.edit.action {
            Action::Update(_) => [&self.identity[..], &self.assigned].concat(),
            _ => self.case.schema.columns.ordinary.clone(),
        }
    }

    /// The identity and the patched values as one string, which is equal to itself even with a NULL in it.
    fn state(&self, values: impl Iterator<Item = String>) -> String {
        format!("toString(tuple({}))", joined(self.identity.iter().map(|field| identifier(&field.name)).chain(values)))
    }

    fn capture(&self) -> Step {
        let values = self.edit.assignments().iter().zip(&self.assigned);
        let state = self
            .state(values.map(|((_, value), field)| format!("CAST({value}, {})", text(&field.ty.plain().to_string()))));
        let state = if self.assigned.is_empty() { String::new() } else { format!(",\n    {state} AS patched_state") };
        let statement = format!(
            "CREATE TABLE {} ENGINE = MergeTree ORDER BY tuple() AS\nSELECT _partition_id AS patch_partition, {}{state}\nFROM {}\nWHERE {}",
            self.captured,
            names(&self.saved()),
            self.table,
            reach(self.case, self.edit)
        );
        let note = "Afterwards nothing else tells a patched row from one that was always so. The table is on one server only: keep to that connection.";
        step("Capture the rows", note, [statement])
    }

    fn statement(&self, partition: Option<Partition>) -> String {
        let (table, filter) = (&self.table, self.edit.filter.clone());
        match &self.edit.action {
            Action::Delete { is_lightweight: true } => {
                format!(
                    "DELETE FROM {table}{} WHERE {filter}",
                    partition.map(|it| format!(" IN {it}")).unwrap_or_default()
                )
            }
            Action::Update(assignments) => {
                format!(
                    "ALTER TABLE {table} {}",
                    AlterCommand::Update { assignments: assignments.clone(), partition, filter }
                )
            }
            _ => format!("ALTER TABLE {table} {}", AlterCommand::Delete { partition, filter }),
        }
    }

    fn patch(&self) -> Step {
        let note = "Run one statement at a time, and wait for it to finish.";
        if !self.case.is_partitioned() {
            return step("Patch", note, [self.statement(None)]);
        }
        if !self.edit.partitions.is_empty() {
            return step("Patch", note, self.edit.partitions.iter().map(|it| self.statement(Some(it.clone()))));
        }
        // Two ids of one length part the statement where the id goes.
        let [first, second] = ["0", "1"].map(|id| self.statement(Some(Partition::Id(id.into()))));
        let at = first.bytes().zip(second.bytes()).take_while(|(left, right)| left == right).count();
        let query = format!(
            "SELECT concat({}, patch_partition, {})\nFROM {} GROUP BY patch_partition ORDER BY patch_partition FORMAT TSVRaw",
            text(&first[..at]),
            text(&format!("{};", &first[at + 1..])),
            self.captured
        );
        step("Patch", &format!("This prints a statement for each partition that has rows to change. {note}"), [query])
    }
}
