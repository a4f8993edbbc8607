//! What running the plan showed.

use cluster::Change;
use data::{Code, Column};
use storage::{Format, MergeRule};
use words::{code, count};

use super::{Evidence, Findings, Kind, Place};
use crate::script::Action;
use crate::state::{GONE, ones};

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    failures(evidence, findings);
    counts(evidence, findings);
    restoration(evidence, findings);
    reinserted(evidence, findings);
    revived(evidence, findings);
    compact_parts(evidence, findings);
}

/// `3 rows`, or `3 generated rows`
fn rows(evidence: &Evidence, number: usize) -> String {
    count(number, if evidence.case.generated { "generated row" } else { "row" })
}

fn failures(&Evidence { case, patched, undone, .. }: &Evidence, findings: &mut Findings) {
    for (script, run) in [(&case.patch, Some(patched)), (&case.rollback, undone)] {
        let Some((statement, error)) = run.and_then(|run| run.failure.as_ref()) else { continue };
        let (name, message, place) =
            (script.input().name(), code(&error.message), Place(script, *statement, error.span));
        if error.code == Code::UNFINISHED {
            let reason =
                format!("The {name} fails on some rows, and leaves the parts that it had finished changed: {message}.");
            let kind = Kind("mutation-fails", "mutations-are-not-atomic", "A mutation fails part of the way");
            findings.add(kind, !case.generated, reason, Some(place));
        } else {
            let reason = format!(
                "ClickHouse refuses the {name}: {message}. Rows are sorted, partitioned and merged by such a column, \
                 so changing it means writing the rows anew."
            );
            findings.add(
                Kind("key-column", "hardlinks", "This column cannot be changed in place"),
                true,
                reason,
                Some(place),
            );
        }
    }
}

fn counts(evidence @ &Evidence { case, before, report, .. }: &Evidence, findings: &mut Findings) {
    let counts = report.hits.counts;
    if counts.outside_intent > 0 {
        let reason = format!("The patch hits {} outside the intent.", rows(evidence, counts.outside_intent));
        findings.add(Kind("outside-intent", "rollback", "Rows are hit by mistake"), true, reason, None);
    }
    if counts.missed > 0 {
        let reason = format!(
            "The patch misses {} within the intent. If they are already right, a rollback must not take them for patched ones.",
            rows(evidence, counts.missed)
        );
        findings.add(Kind("missed-rows", "rollback", "Intended rows are missed"), false, reason, None);
    }
    if counts.matched == 0 && report.outcome.as_ref().is_none_or(|outcome| outcome.inserted_rows == 0) {
        let reason = format!("The patch hits none of {}.", rows(evidence, counts.total));
        findings.add(Kind("no-rows", "rollback", "No row is hit"), false, reason, None);
    }
    let holds = case.assume.predicate().and_then(|it| before.matches(&case.bind(it).ok()?, &before.visible).ok());
    if let Some(broken @ 1..) = holds.map(|holds| counts.total - ones(&holds)) {
        let reason =
            format!("The assumption does not hold for {}, and the search skips such rows.", rows(evidence, broken));
        let kind = Kind("false-assumption", "rollback", "The rows contradict the assumption");
        findings.add(kind, false, reason, Some(Place(&case.assume, 0, None)));
    }
}

fn restoration(evidence @ &Evidence { report, .. }: &Evidence, findings: &mut Findings) {
    let mut add = |name, title, is_hazard, reason: &str| {
        findings.add(Kind(name, "rollback", title), is_hazard, reason.into(), None)
    };
    if let Some(found) = report.search.as_ref().and_then(|search| search.counterexample.as_ref()) {
        add("counterexample", "Patch and rollback can corrupt a row", true, &found.reason);
    }
    let Some(outcome) = &report.outcome else { return };
    if !outcome.is_idempotent {
        add(
            "patch-not-idempotent",
            "The patch must run only once",
            false,
            "A second run changes the rows again, so a retry does harm.",
        );
    }
    let Some(rollback) = &outcome.rollback else { return };
    if rollback.collateral_rows > 0 {
        let reason =
            format!("The rollback changes {} that the patch had left alone.", rows(evidence, rollback.collateral_rows));
        add("collateral", "The rollback damages other rows", true, &reason);
    }
    if rollback.not_restored_rows > 0 {
        let reason =
            format!("After the rollback, the patch still shows in {}.", rows(evidence, rollback.not_restored_rows));
        add("not-restored", "The rollback does not restore every row", true, &reason);
    }
    if !rollback.is_idempotent {
        add(
            "rollback-not-idempotent",
            "The rollback must run only once",
            false,
            "A second run changes the rows again.",
        );
    }
    if !rollback.late_row.rows.is_empty() {
        let reason = "A mutation covers the parts that exist when it is submitted. A row inserted after the patch is \
                      not patched, but the rollback can change it.";
        add("late-row", "The rollback can reach rows that arrive later", false, reason);
    }
}

fn reinserted(evidence @ &Evidence { case, before, patched, .. }: &Evidence, findings: &mut Findings) -> Option<()> {
    let statement = case.patch.statements.iter().position(|it| it.is_insert() && it.writes(&case.table))?;
    let between = case.state(&patched.world).ok()?;
    let newest = before.origins.iter().max()?;
    let is_old = |(visible, origin): (&u8, &u32)| visible & u8::from(origin <= newest);
    let (old, mut added): (Vec<_>, _) =
        (between.visible.iter().zip(&between.origins).map(is_old).collect(), Column::selected_rows(&between.visible));
    added.retain(|&row| old[row as usize] == 0);
    let twins = between.sharing_keys(&added, &old).ok()?;
    let (is_hazard, effect) = match case.schema.rule {
        _ if twins == 0 || case.schema.sorting_key.bound.is_empty() => return None,
        MergeRule::Keep => (true, "A sorting key is not unique, so the old rows stay and both are counted."),
        MergeRule::Summing { .. } | MergeRule::Aggregating => {
            (false, "The new values are added to the old ones, not put in their place.")
        }
        _ => (false, "Until a merge, which may never come, a query without FINAL sees both."),
    };
    let reason = format!("The patch inserts {} with the key of an existing row. {effect}", rows(evidence, twins));
    let kind = Kind("reinsert", "reinserting", "Inserting a row again does not update it");
    findings.add(kind, is_hazard, reason, Some(Place(&case.patch, statement, None)));
    Some(())
}

fn revived(&Evidence { case, patched, .. }: &Evidence, findings: &mut Findings) -> Option<()> {
    let rule = &case.schema.rule;
    (matches!(rule, MergeRule::Replacing { .. }) || rule.sign().is_some()).then_some(())?;
    let edit = case.patch.edits.iter().find(|edit| matches!(edit.action, Action::Delete { .. }))?;
    let read = case.schema.columns.read_by(&edit.filter);
    let in_key = |field: &&data::Field| case.schema.sorting_key.written.contains(&sql::ast::Expr::name(&field.name));
    let splits_keys = !read.iter().all(|field| in_key(field) && Some(&*field.name) != rule.version());

    let (before, between) = (case.state(&case.world).ok()?, case.state(&patched.world).ok()?);
    let won = before.under_final(&case.world, &case.table).ok()?.visible;
    let wins = between.under_final(&patched.world, &case.table).ok()?.visible;
    let partners = before.diff(&between).ok()?.partners;
    let revived =
        partners.iter().zip(won).filter(|&(&row, won)| won == 0 && row != GONE && wins[row as usize] != 0).count();
    let reason = match revived {
        0 if !splits_keys => return None,
        0 => {
            "The predicate can hit a key's newest row and spare an older one, which FINAL would then give again.".into()
        }
        _ => format!(
            "After the DELETE, FINAL gives {} that a newer row had replaced or deleted.",
            count(revived, "old row")
        ),
    };
    let is_tombstone = read.iter().any(|field| [rule.is_deleted(), rule.sign()].contains(&Some(&field.name)));
    let lesson = if is_tombstone { "tombstones" } else { "filters-revive-old-versions" };
    let kind = Kind("revives-old-version", lesson, "Deleting the newest version revives an older one");
    findings.add(
        kind,
        revived > 0 || case.generated,
        reason,
        Some(Place(&case.patch, edit.statements.start, Some(edit.filter.span))),
    );
    Some(())
}

fn compact_parts(&Evidence { case, patched, .. }: &Evidence, findings: &mut Findings) {
    let is_rewritten_whole = |event: &&cluster::Event| {
        matches!(&event.change, Change::Mutated { source, effect, .. }
            if source.format == Format::Compact && effect.plan.as_ref().is_some_and(|plan| !plan.deletes_rows))
    };
    let parts = patched.events.iter().filter(is_rewritten_whole).count();
    if parts > 0 && !case.generated {
        let reason = format!(
            "The patch rewrites {} whole, because a Compact part keeps all its columns in one file. Check `part_type` \
             on the real table.",
            count(parts, "Compact part")
        );
        findings.add(Kind("compact-parts", "hardlinks", "Compact parts are rewritten whole"), false, reason, None);
    }
}
