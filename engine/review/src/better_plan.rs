//! The plan to run instead: check, capture the rows, patch a partition at a time, and roll back by what was captured.
//!
//! Only the real cluster knows the ids, so the rollback is a query that prints statements from the captured rows.

use data::text::{identifier, quote};
use data::{Column, DataType, Field};
use expr::functions::find_nondeterministic;
use report::Step;
use sql::ast::{AlterCommand, Expr, ExprKind, Literal, Partition};

use crate::case::{Case, all_of, any_of};
use crate::joined;
use crate::script::{Action, Edit};
use crate::state::State;

/// Room in each statement for the text around its lists.
const SPARE_BYTES: usize = 400;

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
    let is_unique = !schema.sorting_key.bound.is_empty() && before.sharing_keys(&hit, &before.visible) == Ok(0);
    let is_plain = |field: &Field| !matches!(field.ty.base(), DataType::Aggregate(_));
    let all = schema.columns.ordinary.iter().filter(|field| is_plain(field)).cloned().collect();
    let identity = if is_unique || case.generated && !schema.sorting_key.bound.is_empty() {
        schema.sorting_key.columns()
    } else {
        all
    };
    let writers: Vec<_> = (case.patch.edits.iter().enumerate())
        .map(|(number, edit)| Writer::new(case, edit, &identity, number))
        .collect();

    let mut steps = vec![step(
        "Check first",
        "These only read. Keep the counts. `outside_intent`, `rollback_would_damage` and `shared_keys` should be 0.",
        pre_checks(case, &writers),
    )];
    let mut others = case.patch.statements.iter().enumerate().filter(|(number, statement)| {
        !statement.is_passive() && case.patch.edits.iter().all(|edit| !edit.statements.contains(number))
    });
    let mut others = others.by_ref().peekable();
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

    fn is_stable(&self, expr: &Expr) -> bool {
        let mut has_subquery = false;
        expr.walk(&mut |node| has_subquery |= matches!(node.kind, ExprKind::Subquery(_)));
        let is_rewritten =
            |field: &&Field| self.assigned.contains(field) || !self.case.schema.columns.ordinary.contains(field);
        !has_subquery
            && find_nondeterministic(expr).is_none()
            && !self.case.schema.columns.read_by(expr).iter().any(is_rewritten)
    }

    fn conjuncts(&self) -> &[Expr] {
        self.edit.filter.arguments_of("and").unwrap_or(std::slice::from_ref(&self.edit.filter))
    }

    /// The assignment that undoes this one and the test that it has been made, if the predicate fixes the old value and
    /// the new one can be computed again.
    fn inverse(&self, ((name, value), field): (&(String, Expr), &Field)) -> Option<(String, String)> {
        let column = Expr::name(name);
        let old = self.conjuncts().iter().find_map(|test| {
            match (test.arguments_of("equals"), test.arguments_of("isNull")) {
                (Some([left, right]), _) if *left == column && right.is_literal() && !field.ty.base().is_float() => {
                    Some(right.to_string())
                }
                (_, Some([operand])) if *operand == column => Some("NULL".into()),
                _ => None,
            }
        })?;
        let bound = self
            .case
            .bind(value)
            .ok()
            .filter(|it| self.is_stable(value) && !it.ty.is_nullable() && !field.ty.base().is_float())?;
        let new = match bound.ty.base() == field.ty.base() {
            true => value.clone(),
            false => {
                Expr::call("CAST", vec![value.clone(), Literal::String(field.ty.base().to_string().into()).into()])
            }
        };
        Some((format!("{column} = {old}"), Expr::call("equals", vec![column, new]).to_string()))
    }

    fn rollback(&self) -> Step {
        let (table, captured) = (&self.table, &self.captured);
        if !matches!(self.edit.action, Action::Update(_)) {
            let (columns, hit) = (names(&self.saved()), reach(self.case, self.edit));
            let insert = format!(
                "INSERT INTO {table} ({columns})\nSELECT {columns} FROM {captured}\nWHERE (SELECT count() FROM {table} WHERE {hit}) = 0\nSETTINGS insert_deduplicate = 0"
            );
            return step(
                "To roll back",
                "It does nothing unless the rows are all gone, so it cannot run twice. It fires the table's views.",
                [insert],
            );
        }
        // These types' literals always come back as the same value.
        let is_exact = |field: &&Field| {
            let ty = field.ty.plain();
            ty.is_integer()
                || matches!(ty, DataType::String | DataType::Uuid | DataType::Date)
                || matches!(ty, DataType::DateTime(zone) if zone.is_utc())
        };
        let listed: Vec<_> = self.identity.iter().filter(is_exact).cloned().collect();
        let inverses =
            self.edit.assignments().iter().zip(&self.assigned).map(|it| self.inverse(it)).collect::<Option<Vec<_>>>();
        let mut guards: Vec<_> = self
            .conjuncts()
            .iter()
            .filter(|it| self.is_stable(it) && it.to_string().len() < 1000)
            .map(|it| format!("({it})"))
            .collect();

        let mut statement = Template::default();
        statement.fixed(&format!("ALTER TABLE {table} UPDATE "));
        let state = self.state(self.assigned.iter().map(|field| identifier(&field.name)));
        let by_state = match inverses.filter(|_| listed == self.identity && !listed.is_empty()) {
            Some(inverses) => {
                statement.fixed(&joined(inverses.iter().map(|(assignment, _)| assignment)));
                guards.extend(inverses.into_iter().map(|(_, guard)| guard));
                false
            }
            None => {
                for (position, field) in self.assigned.iter().enumerate() {
                    let name = identifier(&field.name);
                    statement.fixed(&format!("{}{name} = tupleElement(CAST(", if position > 0 { ", " } else { "" }));
                    statement.list(&format!("tuple({name})"), true);
                    let ty = text(&format!("Array(Tuple({}))", field.ty.plain()));
                    statement.fixed(&format!(", {ty})[transform({state}, "));
                    statement.list("patched_state", false);
                    statement.fixed(", range(1, ");
                    statement.pieces.push("toString(count() + 1)".into());
                    statement.fixed("), 1)], 1)");
                }
                true
            }
        };
        if self.case.is_partitioned() {
            statement.fixed(" IN PARTITION ID '");
            statement.pieces.push("patch_partition".into());
            statement.fixed("'");
        }
        statement.fixed(&format!(" WHERE {}", guards.iter().map(|guard| format!("{guard} AND ")).collect::<String>()));
        let key = if listed.len() == 1 { names(&listed) } else { format!("({})", names(&listed)) };
        let lists = [(!listed.is_empty()).then_some((&*key, &*key)), by_state.then_some((&*state, "patched_state"))];
        for (position, (left, item)) in lists.into_iter().flatten().enumerate() {
            statement.fixed(&format!("{}{left} IN ", if position > 0 { " AND " } else { "" }));
            statement.list(item, false);
        }
        statement.fixed(";");

        let limit = self.case.context.settings.number("max_query_size");
        let room = (limit as usize).saturating_sub(statement.fixed_bytes + SPARE_BYTES);
        let query = format!(
            "SELECT concat(\n    {})\nFROM (\n    SELECT *, intDiv(sum(list_bytes) OVER (PARTITION BY patch_partition ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),\n        \
             greatest(1, {room} - max(list_bytes) OVER ())) AS list_number\n    FROM (SELECT *, {} AS list_bytes FROM {captured}))\n\
             GROUP BY patch_partition, list_number ORDER BY patch_partition, list_number FORMAT TSVRaw",
            statement.pieces.join(",\n    "),
            statement.sizes.join(" + ")
        );
        let note = format!(
            "This prints the rollback. Each statement names its rows as literals, changes only those that still hold the \
             patched value, and is measured to fit in a `max_query_size` of {limit}."
        );
        step("To roll back", &note, [query])
    }

    fn rollback_check(&self) -> String {
        let row = format!("toString(tuple({}))", names(&self.saved()));
        let scope = format!("_partition_id IN (SELECT patch_partition FROM {})", self.captured);
        format!(
            "SELECT count() AS not_restored FROM (\n    SELECT {row} FROM {}\n    EXCEPT SELECT {row} FROM {} WHERE {scope})",
            self.captured, self.table
        )
    }
}

/// The arguments of the `concat` that makes a statement from a group of captured rows.
#[derive(Default)]
struct Template {
    pieces: Vec<String>,
    fixed_bytes: usize,
    /// What one row adds to each list.
    sizes: Vec<String>,
}

impl Template {
    fn fixed(&mut self, piece: &str) {
        self.fixed_bytes += piece.len();
        match self.pieces.last_mut().filter(|last| last.starts_with('\'')) {
            Some(last) => *last = format!("{}{}", &last[..last.len() - 1], &text(piece)[1..]),
            None => self.pieces.push(text(piece)),
        }
    }

    /// ClickHouse escapes the strings inside an array or a tuple when it prints one.
    fn list(&mut self, item: &str, as_string: bool) {
        let print = |array: String| {
            if as_string { format!("toString(tuple(toString({array})))") } else { format!("toString({array})") }
        };
        self.pieces.push(print(format!("groupArray({item})")));
        self.sizes.push(format!("length({})", print(format!("[{item}]"))));
    }
}
