//! The sections of the report that need the plan to be run.

use report::{Cost, Estimate, Finding, Histories, History, Load, Outcome, Scenario, Search, Step, Work, size};
use wire::Tone;
use wire::words::{count, grouped};
use yew::prelude::*;

use super::pieces::{figures, heading, notes, numbers, section, sentence, statements, table, value};
use crate::widgets::{prose, symbol, tone_class};

pub fn findings(findings: &[Finding]) -> Html {
    let finding = |finding: &Finding| {
        let (tone, kind) = if finding.is_hazard { (Tone::Mistake, "Hazard: ") } else { (Tone::Pending, "Advice: ") };
        html! {
            <li class={tone_class(tone)}>
                { symbol(tone) }
                <h4><span class="unseen">{ kind }</span>{ prose(&finding.title) }</h4>
                if !finding.lesson.is_empty() {
                    <a class="link" href={format!("#learn/{}", finding.lesson)}>{ "See the lesson" }</a>
                }
                { sentence(&finding.reason) }
            </li>
        }
    };
    html! { if !findings.is_empty() { { section("findings", "Hazards and advice", html! { <ul class="findings">{ for findings.iter().map(finding) }</ul> }) } } }
}

pub fn outcome(outcome: &Outcome) -> Html {
    let changes =
        [("updates", outcome.updated_rows), ("deletes", outcome.deleted_rows), ("inserts", outcome.inserted_rows)];
    let changes: Vec<_> = changes
        .iter()
        .filter(|(_, rows)| *rows > 0)
        .map(|(verb, rows)| format!("{verb} {}", count(*rows, "row")))
        .collect();
    let changes = if changes.is_empty() { "changes no row".into() } else { changes.join(" and ") };
    let again = |is_idempotent| if is_idempotent { "changes nothing more" } else { "changes the table again" };
    let patch = format!("The patch {changes}, and a second run {}.", again(outcome.is_idempotent));
    let Some(rollback) = &outcome.rollback else {
        return section(
            "outcome",
            "What it changes",
            sentence(&format!("{patch} Add a Rollback to see whether it can be undone.")),
        );
    };
    let shown = [
        (&rollback.collateral, "Rows that the patch left alone, and the rollback changes"),
        (&rollback.not_restored, "Rows that the rollback does not restore"),
        (&rollback.late_row, "A row that arrives between the two is changed by the rollback"),
    ];
    section(
        "outcome",
        "Does the rollback restore the table?",
        html! {
            <>
                { figures(&[
                    (Tone::Linked, rollback.restored_rows, "Restored", "patched, then as they were".into()),
                    (Tone::Mistake, rollback.not_restored_rows, "Not restored", "patched, and still different".into()),
                    (Tone::Mistake, rollback.collateral_rows, "Collateral", "changed by the rollback alone".into()),
                ]) }
                { sentence(&format!("{patch} A second run of the rollback {}.", again(rollback.is_idempotent))) }
                for (rows, title) in shown.into_iter().filter(|(rows, _)| !rows.rows.is_empty()) {
                    <div><h4>{ title }</h4>{ histories(title, rows) }</div>
                }
            </>
        },
    )
}

/// Each row at three moments. A value that differs from the row's first is marked.
fn histories(label: &str, Histories { columns, rows }: &Histories) -> Html {
    // The changed columns follow the first, so that they are in view in a wide table too.
    let is_changed = |at: usize, History { before, between, after }: &History| {
        let values: Vec<_> = [before, between, after].into_iter().flatten().map(|values| &values[at]).collect();
        values.iter().any(|value| *value != values[0])
    };
    let (mut order, rest): (Vec<_>, Vec<_>) =
        (0..columns.len()).partition(|&at| at == 0 || rows.iter().any(|row| is_changed(at, row)));
    order.extend(rest);
    let history = |History { before, between, after }: &History| {
        let first = before.as_ref().or(between.as_ref());
        let moment = |(name, values, tone): (&'static str, &Option<Vec<String>>, Tone)| {
            let cell = |(at, text): (usize, &String)| match first.is_some_and(|first| first.get(at) != Some(text)) {
                true => html! { <td><mark class={tone_class(tone)}>{ symbol(tone) }{ value(text) }</mark></td> },
                false => html! { <td>{ value(text) }</td> },
            };
            html! {
                <tr class="moment">
                    <td>{ name }</td>
                    if let Some(values) = values {
                        { for order.iter().map(|&at| cell((at, &values[at]))) }
                    } else {
                        <td class="quiet" colspan={columns.len().to_string()}>{ "no such row" }</td>
                    }
                </tr>
            }
        };
        let moments = [
            ("Before", before, Tone::Plain),
            ("After the patch", between, Tone::Rewritten),
            ("After the rollback", after, Tone::Mistake),
        ];
        moments.map(moment)
    };
    table(
        label,
        ["When"].into_iter().chain(order.iter().map(|&at| &*columns[at])).map(heading),
        rows.iter().flat_map(history).collect(),
    )
}

pub fn search(search: &Search) -> Html {
    section(
        "search",
        "A counterexample, without any data",
        html! {
            if let Some(found) = &search.counterexample {
                { sentence(&found.reason) }
                { histories("The counterexample", &found.history) }
                { statements("The counterexample’s INSERT", &found.insert) }
            } else {
                { sentence(&search.searched) }
            }
        },
    )
}

pub fn cost(cost: &Cost, has_estimate: bool) -> Html {
    let Work { parts_renamed, parts_read, parts_rewritten, .. } = cost.total;
    let files = |files, bytes| format!("{}, about {}", count(files, "file"), size(bytes));
    let disk = |work: &Work| {
        let parts = [work.parts_rewritten, work.parts_read, work.parts_renamed].map(grouped);
        parts
            .into_iter()
            .chain([files(work.files_rewritten, work.bytes_rewritten), files(work.files_linked, work.bytes_linked)])
            .collect()
    };
    let lists = [
        ("Columns rewritten", &cost.columns_rewritten),
        ("Indexes rebuilt", &cost.indexes_rebuilt),
        ("Projections rebuilt", &cost.projections_rebuilt),
    ];
    let lists = lists
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(title, names)| format!("{title}: `{}`.", names.join("`, `")));
    let hint = (!has_estimate).then(|| "For the cost on the real table, open Production size.".into());
    section(
        "cost",
        "Cost on these rows",
        html! {
            <>
                { figures(&[
                    (Tone::Rewritten, parts_rewritten, "Parts rewritten", "they hold a match".into()),
                    (Tone::Read, parts_read, "Parts only read", "the predicate hit nothing".into()),
                    (Tone::Linked, parts_renamed, "Parts only renamed", "outside IN PARTITION".into()),
                ]) }
                { numbers(
                    "Cost for each disk",
                    &["Disk", "Rewritten", "Read", "Renamed", "Files written", "Files linked"],
                    cost.disks.iter().map(|(name, work)| (&**name, disk(work))).collect(),
                ) }
                { notes(&lists.chain(hint).collect::<Vec<_>>()) }
            </>
        },
    )
}

pub fn estimate(estimate: &Estimate) -> Html {
    let largest = estimate.scenarios().map(|(_, scenario)| scenario.total.bytes).max().unwrap_or(0);
    let percent =
        |part: u64, whole: u64| format!("width: max(3px, {}% / 100)", part.min(whole) / whole.div_ceil(10_000).max(1));
    let scenario = |(title, scenario): (&'static str, &Scenario)| {
        let reached = scenario.disks.iter().filter(|(_, load)| load.parts > 0);
        let bar = |(disk, load): &(String, Load)| {
            html! {
                <span style={percent(load.bytes, largest)} title={disk.clone()}>
                    <i style={percent(load.most_bytes_rewritten, load.bytes)} />
                </span>
            }
        };
        html! {
            <div class="scenario">
                <h4>{ title }</h4>
                { sentence(&scenario.summary()) }
                <div class="reach" aria-hidden="true">{ for reached.map(bar) }</div>
                { numbers(title, &Load::HEADINGS, scenario.disks.iter().map(|(disk, load)| (&**disk, load.cells().into())).collect()) }
            </div>
        }
    };
    section(
        "estimate",
        "Cost at production size",
        html! { <><p class="caption">{ symbol(Tone::Rewritten) }{ " Rewritten at most, and " }{ symbol(Tone::Linked) }{ " linked. Each bar is a disk, and all are to one scale." }</p>{ for estimate.scenarios().map(scenario) }{ notes(&estimate.notes) }</> },
    )
}

pub fn better_plan(steps: &[Step]) -> Html {
    let step = |step: &Step| {
        html! { <li><h4>{ prose(&step.title) }</h4>{ sentence(&step.note) }{ statements(&step.title, &step.sql) }</li> }
    };
    html! { if !steps.is_empty() { { section("better-plan", "A better plan", html! { <ol class="plan">{ for steps.iter().map(step) }</ol> }) } } }
}
