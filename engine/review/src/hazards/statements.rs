//! What the statements are, whatever the rows.

use cluster::{TableId, TableKind};
use report::Input;
use sql::ast::{Expr, ExprKind, PartitionCommand, Query, Select, SourceKind, StatementKind};
use storage::mutation::plan;
use words::{code, grouped, joined};

use super::{Evidence, Findings, Kind, Place};
use crate::case::Case;
use crate::script::{Action, Edit, Script};
use crate::statement::{Statement, find, find_unstable};

pub fn check(evidence @ &Evidence { case, .. }: &Evidence, findings: &mut Findings) {
    for (script, edit) in case.edits().filter(|(_, edit)| edit.action != Action::Match) {
        scope(evidence, script, edit, findings);
        determinism(case, script, edit, findings);
        shared_ids(case, script, edit, findings);
        if edit.action == (Action::Delete { is_lightweight: true }) {
            let reason = "It only writes a mask. The rows stay on disk and in `system.parts` until their parts merge.";
            let kind = Kind("lightweight-delete", "lightweight-delete", "A lightweight DELETE frees no space");
            findings.add(kind, false, reason.into(), Some(Place(script, edit.statements.start, None)));
        }
    }
    for script in [&case.patch, &case.rollback] {
        for (number, statement) in script.statements.iter().enumerate() {
            let place = |span| Some(Place(script, number, span));
            if let Some(limit) = statement.exceeded_limit {
                let (length, limit) = (grouped(statement.text.len()), grouped(limit as usize));
                let reason = format!(
                    "It has {length} bytes and `max_query_size` is {limit}, so ClickHouse refuses it. Split the list."
                );
                findings.add(Kind("max-query-size", "rollback", "A statement is too long"), true, reason, place(None));
            }
            if statement.writes(&case.table) && swaps_rows(statement) {
                let reason = "The copy is a snapshot. Rows that reach the table after it is taken are lost when it is swapped in.";
                let kind = Kind("replace-partition", "replace-partition", "Swapping in a copy loses late rows");
                findings.add(kind, true, reason.into(), place(None));
            }
            if let Some((alias, name)) =
                statement.selects().into_iter().find_map(|it| shadowing(evidence, statement, it))
            {
                let reason = format!(
                    "The alias {} has a column's name, and ClickHouse prefers the alias everywhere in the SELECT, its WHERE \
                     included. There the name means the new value, not the stored one.",
                    code(name)
                );
                findings.add(
                    Kind("alias-shadowing", "reinserting", "An alias hides a column"),
                    true,
                    reason,
                    place(Some(alias.span)),
                );
            }
        }
    }
    views(case, findings);
}

fn scope(&Evidence { case, before, .. }: &Evidence, script: &Script, edit: &Edit, findings: &mut Findings) {
    let place = || Some(Place(script, edit.statements.start, None));
    if edit.partitions.is_empty() && case.is_partitioned() {
        let read = case.schema.columns.read_by(&edit.filter);
        let can_prune = read.iter().any(|field| case.schema.partition_key.reads(&field.name))
            || mentions(&edit.filter, "_partition_id");
        let reason = format!(
            "Every part of every partition is queued and gets a new version, those on remote disks too. {}",
            match can_prune {
                true => "The predicate reads the partition key, so the index may spare most of them a read.",
                false =>
                    "The predicate does not read the partition key, so it is tried on them all, and any stray match is rewritten.",
            }
        );
        findings.add(Kind("no-in-partition", "in-partition", "There is no IN PARTITION"), !can_prune, reason, place());
    }
    let mut absent = case.partition_ids(edit);
    absent.retain(|id| before.pieces.iter().all(|piece| *piece.part.partition.id != **id));
    if !absent.is_empty() && !case.generated {
        let reason = format!(
            "No part has the partition id {}. ClickHouse accepts the statement and changes nothing.",
            code(joined(absent))
        );
        findings.add(Kind("missing-partition", "in-partition", "The partition does not exist"), true, reason, place());
    }
}

fn determinism(case: &Case, script: &Script, edit: &Edit, findings: &mut Findings) {
    let Some(culprit) = edit.expressions().find_map(find_unstable).filter(|_| case.schema.replicated) else { return };
    let reason = format!(
        "Each replica runs the mutation for itself, and {} may differ between them. ClickHouse refuses it unless \
         `allow_nondeterministic_mutations` is set, as it was for this review. Write the values as literals.",
        code(culprit)
    );
    let kind = Kind("nondeterministic", "three-replicas", "Replicas may compute different results");
    findings.add(kind, true, reason, Some(Place(script, edit.statements.start, Some(culprit.span))));
}

/// The search tries one row at a time, and it takes two to share an id.
fn shared_ids(case: &Case, script: &Script, edit: &Edit, findings: &mut Findings) -> Option<()> {
    let is_captured =
        |node: &Expr| matches!(node.arguments_of("in"), Some([_, list]) if matches!(list.kind, ExprKind::Subquery(_)));
    let test = find(&edit.filter, &is_captured).filter(|_| script.input() == Input::Rollback)?;
    let id = &test.arguments_of("in")?[0];
    let (listed, mut others) = (case.schema.columns.read_by(id), case.schema.sorting_key.columns());
    // An id from outside the key is likelier to be unique by itself than one that leads it.
    others.first().filter(|first| listed.contains(first))?;
    others.retain(|field| !listed.contains(&field));
    let reason = format!(
        "The rollback knows rows by {} alone, but the sorting key also has {}. It reaches any row that shares that value \
         with a patched one.",
        code(id),
        code(&others.first()?.name)
    );
    let place = Place(script, edit.statements.start, Some(test.span));
    findings.add(Kind("shared-id", "rollback", "An id may name several rows"), false, reason, Some(place));
    Some(())
}

fn swaps_rows(statement: &Statement) -> bool {
    matches!(statement.parsed.kind, StatementKind::Exchange(..) | StatementKind::Rename(_))
        || statement.partition_commands().any(|(_, command)| matches!(command, PartitionCommand::ReplaceFrom(_)))
}

fn mentions(expr: &Expr, column: &str) -> bool {
    let is_it =
        |node: &Expr| matches!(&node.kind, ExprKind::Name(path) if path.last().is_some_and(|last| last == column));
    find(expr, &is_it).is_some()
}

/// An expression that is named after a column of the source, where the SELECT also uses that name.
fn shadowing<'a>(evidence: &Evidence, statement: &Statement, select: &'a Select) -> Option<(&'a Expr, &'a str)> {
    let SourceKind::Table(source) = &select.from.as_ref()?.kind else { return None };
    let source = statement.resolve(source);
    let table = evidence.case.world.table(&source).or_else(|_| evidence.patched.world.table(&source)).ok()?;
    select.columns.iter().find_map(|aliased| {
        let name = aliased.alias.as_deref().filter(|name| table.columns().definition_of(name).is_some())?;
        let bare = Expr::name(name).kind;
        let mut others =
            select.columns.iter().chain(&select.filter).chain(&select.prewhere).filter(|it| *it != aliased);
        let is_used = others.any(|other| find(other, &|node| node.kind == bare).is_some());
        (is_used && aliased.kind != bare).then_some((aliased, name))
    })
}

/// Whether the view's query reads one of the columns. With none given, rows come or go, which every view feels.
fn reads(query: &Query, columns: Option<&[String]>) -> bool {
    let (Query::Select(select), Some(columns)) = (query, columns) else { return true };
    let mut is_read = !matches!(select.from.as_ref().map(|source| &source.kind), Some(SourceKind::Table(_)));
    select.clone().for_each_expr_mut(&mut |expr| {
        is_read |= matches!(expr.kind, ExprKind::Asterisk(_)) || columns.iter().any(|column| mentions(expr, column));
    });
    is_read
}

fn views(case: &Case, findings: &mut Findings) {
    let is_repaired = |target: &TableId| case.patch.statements.iter().any(|statement| statement.writes(target));
    for (id, view) in case.world.views_on(&case.table) {
        let TableKind::MaterializedView { query, target, .. } = &view.kind else { continue };
        let is_hazard = !is_repaired(target) && !is_repaired(id);
        for (number, statement) in case.patch.statements.iter().enumerate().filter(|(_, it)| it.writes(&case.table)) {
            let place = Some(Place(&case.patch, number, None));
            let written = plan(&case.schema, &statement.commands(), storage::Format::Wide);
            let moves_rows = written.deletes_rows
                || written.columns.iter().any(|column| column == storage::table::ROW_EXISTS)
                || swaps_rows(statement)
                || matches!(statement.parsed.kind, StatementKind::Truncate { .. })
                || statement
                    .partition_commands()
                    .any(|(_, it)| !matches!(it, PartitionCommand::Freeze(_) | PartitionCommand::MoveTo(_)));
            if statement.is_insert() {
                let reason = format!(
                    "The INSERT fires {}. A row that it has seen before reaches {} a second time.",
                    code(id),
                    code(target)
                );
                let is_repeat = case.patch.statements.len() > 1 || !statement.selects().is_empty();
                findings.add(
                    Kind("view-counts-twice", "view-counts-twice", "A view counts the rows again"),
                    is_hazard && is_repeat,
                    reason,
                    place,
                );
            } else if reads(query, (!moves_rows).then_some(&written.columns))
                && (moves_rows || !written.columns.is_empty())
            {
                let reason = format!(
                    "{} runs only on INSERT, so {} keeps what it made of the old rows. It needs a backfill of its own.",
                    code(id),
                    code(target)
                );
                findings.add(
                    Kind("stale-view", "view-counts-twice", "A materialized view is left stale"),
                    is_hazard,
                    reason,
                    place,
                );
            }
        }
    }
}
