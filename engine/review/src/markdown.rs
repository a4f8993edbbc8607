//! The report as Markdown, for a pull request. Whatever came from the user or the rows is inside code.

use report::{Class, Cost, Estimate, Histories, Hits, Input, Load, Outcome, Report, Request, Search, Work, size};
use words::{code, count, grouped, joined};

const SHOWN_ROWS: usize = 5;

#[derive(Default)]
struct Page(String);

impl Page {
    fn paragraph(&mut self, text: impl AsRef<str>) {
        self.0 += text.as_ref();
        self.0 += "\n\n";
    }

    /// The fence is longer than any run of backquotes inside.
    fn sql(&mut self, text: &str) {
        let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.paragraph(format!("{fence}sql\n{}\n{fence}", text.trim_end()));
    }

    fn table(&mut self, header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
        let header: Vec<String> = header.iter().map(|title| title.as_ref().into()).collect();
        let rule = vec!["---".into(); header.len()];
        for row in [header, rule].into_iter().chain(rows) {
            row.iter().for_each(|cell| self.0 += &format!("| {} ", cell.replace('|', "\\|")));
            self.0 += "|\n";
        }
        self.0 += "\n";
    }
}

/// The report in a line.
fn verdict(report: &Report) -> String {
    let hazards: Vec<_> = report.findings.iter().filter(|finding| finding.is_hazard).collect();
    match &hazards[..] {
        [] => "No hazard was found in these rows or by these checks.".into(),
        [only] => format!("1 hazard. {}.", only.title),
        [first, ..] => format!("{}. First: {}.", count(hazards.len(), "hazard"), first.title),
    }
}

/// The report for a pull request.
pub fn markdown(request: &Request, report: &Report) -> String {
    let mut page = Page::default();
    page.paragraph(format!("# Review of {}", code(&report.hits.table)));
    page.paragraph(format!("**{}**", verdict(report)));
    let line = |finding: &report::Finding| {
        let level = if finding.is_hazard { "Hazard" } else { "Advice" };
        format!("- **{level}: {}.** {} (Lesson: `{}`)", finding.title, finding.reason, finding.lesson)
    };
    if !report.findings.is_empty() {
        page.paragraph(report.findings.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
    page.paragraph("## The plan");
    let inputs = [
        (Input::Patch, "Patch"),
        (Input::Rollback, "Rollback"),
        (Input::Intent, "Intent"),
        (Input::Assume, "Assumed of every row"),
    ];
    for (input, title) in inputs.into_iter().filter(|(input, _)| !request.text(*input).trim().is_empty()) {
        let text = request.text(input);
        let end = text.floor_char_boundary(8000);
        page.paragraph(format!("{title}{}:", if end < text.len() { ", its start only" } else { "" }));
        page.sql(&text[..end]);
    }
    if !request.values.is_empty() {
        page.paragraph(format!(
            "With {}.",
            joined(request.values.iter().map(|(name, value)| code(format!("{name} = {value}"))))
        ));
    }
    hits(&mut page, &report.hits);
    report.outcome.iter().for_each(|it| outcome(&mut page, it));
    report.search.iter().for_each(|it| search(&mut page, it));
    report.cost.iter().filter(|cost| !cost.disks.is_empty()).for_each(|it| cost(&mut page, it));
    report.estimate.iter().for_each(|it| estimate(&mut page, it));
    if !report.better_plan.is_empty() {
        page.paragraph("## A better plan");
    }
    for (number, step) in report.better_plan.iter().enumerate() {
        page.paragraph(format!("### {}. {}\n\n{}", number + 1, step.title, step.note));
        page.sql(&step.sql);
    }
    page.0 + "Made by Partscope, a model of ClickHouse 25.8.\n"
}

fn hits(page: &mut Page, hits: &Hits) {
    page.paragraph("## Which rows");
    if hits.generated {
        page.paragraph("The table has no rows, so these were generated to show both sides of every condition. The counts say what can happen, not how often.");
    }
    let width = if hits.has_intent { 5 } else { 3 };
    let row = |name: String, it: &report::Counts| {
        [name]
            .into_iter()
            .chain([it.total, it.matched, it.outside_intent, it.missed].map(grouped))
            .take(width)
            .collect()
    };
    let partitions =
        hits.partitions.iter().filter(|_| hits.partition_count > 1).map(|(name, counts)| row(code(name), counts));
    page.table(
        &["Partition", "Rows", "Hit", "Hit by mistake", "Missed"][..width],
        partitions.chain([row("All".into(), &hits.counts)]),
    );
    let condition = |it: &report::Condition| {
        let text = format!("{}{}", "· ".repeat(it.depth), code(&it.text));
        vec![it.input.name().into(), text, grouped(it.true_rows), grouped(it.null_rows)]
    };
    if !hits.conditions.is_empty() {
        page.table(&["In", "Condition", "True", "NULL"], hits.conditions.iter().map(condition));
    }
    for (class, title) in [(Class::Mistaken, "Hit by mistake"), (Class::Missed, "Missed")] {
        let mut rows = hits.rows.iter().filter(|row| row.class == class).take(SHOWN_ROWS).peekable();
        if rows.peek().is_some() {
            page.paragraph(format!("{title}, for example:"));
            page.table(&codes(&hits.columns), rows.map(|row| codes(&row.values)));
        }
    }
}

fn codes(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| if text.is_empty() { String::new() } else { code(text) }).collect()
}

fn histories(page: &mut Page, title: &str, histories: &Histories) {
    if histories.rows.is_empty() {
        return;
    }
    let moments = histories
        .rows
        .iter()
        .take(SHOWN_ROWS)
        .flat_map(|it| [("Before", &it.before), ("Between", &it.between), ("After", &it.after)]);
    let row = |(moment, values): (&str, &Option<Vec<String>>)| {
        [vec![moment.into()], values.as_deref().map_or_else(|| vec!["(no row)".into()], codes)].concat()
    };
    page.paragraph(title);
    page.table(&[vec![String::new()], codes(&histories.columns)].concat(), moments.map(row));
}

fn outcome(page: &mut Page, outcome: &Outcome) {
    let again = |is_idempotent| {
        if is_idempotent { "A second run changes nothing." } else { "A second run changes rows again." }
    };
    page.paragraph("## Patch and rollback");
    let [updated, deleted, inserted] =
        [count(outcome.updated_rows, "row"), grouped(outcome.deleted_rows), grouped(outcome.inserted_rows)];
    page.paragraph(format!(
        "The patch changes {updated}, deletes {deleted} and inserts {inserted}. {}",
        again(outcome.is_idempotent)
    ));
    let Some(rollback) = &outcome.rollback else { return page.paragraph("No rollback was run.") };
    page.paragraph(format!(
        "The rollback restores {} and fails to restore {}. It damages {} that the patch had left alone. {}",
        count(rollback.restored_rows, "row"),
        grouped(rollback.not_restored_rows),
        grouped(rollback.collateral_rows),
        again(rollback.is_idempotent)
    ));
    histories(page, "Not restored:", &rollback.not_restored);
    histories(page, "Collateral:", &rollback.collateral);
    histories(page, "A row inserted between the two:", &rollback.late_row);
}

fn search(page: &mut Page, search: &Search) {
    page.paragraph("## Counterexample");
    match &search.counterexample {
        Some(found) => {
            page.sql(&found.insert);
            histories(page, &found.reason, &found.history);
        }
        None => page.paragraph(format!("None was found, which is not a proof. {}", search.searched)),
    }
}

fn cost(page: &mut Page, cost: &Cost) {
    page.paragraph("## Cost\n\nOf the patch, on the modelled parts of one replica. Bytes are estimates.");
    let files = |files, bytes| format!("{} ({})", grouped(files), size(bytes));
    let row = |(disk, work): &(String, Work)| {
        let parts = [work.parts_renamed, work.parts_read, work.parts_rewritten].map(grouped);
        [
            &[code(disk)],
            &parts[..],
            &[files(work.files_rewritten, work.bytes_rewritten), files(work.files_linked, work.bytes_linked)],
        ]
        .concat()
    };
    page.table(
        &["Disk", "Parts renamed", "Parts only read", "Parts rewritten", "Files written", "Files linked"],
        cost.disks.iter().map(row),
    );
    let lists = [
        ("Columns rewritten", &cost.columns_rewritten),
        ("Indexes rebuilt", &cost.indexes_rebuilt),
        ("Projections rebuilt", &cost.projections_rebuilt),
    ];
    for (title, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        page.paragraph(format!("{title}: {}.", joined(codes(names))));
    }
}

fn estimate(page: &mut Page, estimate: &Estimate) {
    page.paragraph("## Cost at production size");
    for (title, scenario) in estimate.scenarios() {
        page.paragraph(format!("**{title}.** {}", scenario.summary()));
        let row = |(disk, load): &(String, Load)| [code(disk)].into_iter().chain(load.cells()).collect();
        page.table(&Load::HEADINGS, scenario.disks.iter().map(row));
    }
    page.paragraph(estimate.notes.iter().map(|note| format!("- {note}")).collect::<Vec<_>>().join("\n"));
}
