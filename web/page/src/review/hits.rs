//! Which rows the patch hits: the diagram, the rows, why each is in or out, and the counts for each partition.

use std::rc::Rc;

use report::{Class, Condition, Counts, Hits, Input, Row};
use wire::Tone;
use wire::words::{count, grouped};
use yew::prelude::*;

use super::pieces::{heading, numbers, section, sentence, table, value};
use crate::widgets::{paragraph, symbol, tone_class};

/// What needs a look comes first.
const CLASSES: [Class; 4] = [Class::Mistaken, Class::Missed, Class::Intended, Class::Untouched];
const MOST_DOTS: usize = 60;
const MOST_CELLS: usize = 2000;

fn look(class: Class, hits: &Hits) -> (Tone, &'static str) {
    match class {
        Class::Intended => (Tone::Hit, if hits.has_intent { "Hit as intended" } else { "Hit" }),
        Class::Mistaken => (Tone::Mistake, "Hit by mistake"),
        Class::Missed => (Tone::Skipped, "Missed"),
        Class::Untouched => (Tone::Plain, "Left alone"),
    }
}

fn size(class: Class, counts: &Counts) -> usize {
    match class {
        Class::Intended => counts.matched - counts.outside_intent,
        Class::Mistaken => counts.outside_intent,
        Class::Missed => counts.missed,
        Class::Untouched => counts.total - counts.matched - counts.missed,
    }
}

fn classes(hits: &Hits) -> &'static [Class] {
    if hits.has_intent { &CLASSES } else { &CLASSES[2..] }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub hits: Rc<Hits>,
}

#[component]
pub fn HitsView(Props { hits }: &Props) -> Html {
    let filter = use_state(|| None::<Class>);
    // By its values, so that it stays selected as the predicate changes.
    let chosen = use_state(|| None::<Vec<String>>);
    let only = filter.filter(|class| classes(hits).contains(class) && size(*class, &hits.counts) > 0);
    let shown = CLASSES.iter().filter(|&&class| only.is_none_or(|only| only == class));
    let rows = shown.flat_map(|&class| hits.rows.iter().filter(move |row| row.class == class));
    let rows: Vec<_> = rows.take(MOST_CELLS.div_ceil(hits.columns.len().max(1))).collect();
    let selected = rows.iter().position(|row| Some(&row.values) == chosen.as_ref()).unwrap_or(0);

    let line = |(at, row): (usize, &&Row)| {
        let (tone, name) = look(row.class, hits);
        let (chosen, values) = (chosen.setter(), row.values.clone());
        html! {
            <tr class={classes!(tone_class(tone), (at == selected).then_some("selected"))} onclick={move |_| chosen.set(Some(values.clone()))}>
                <td><button class="tag" aria-pressed={(at == selected).to_string()}>{ symbol(tone) }{ name }</button></td>
                { for row.values.iter().map(|text| html! { <td>{ value(text) }</td> }) }
            </tr>
        }
    };
    let headings = ["Row"].into_iter().chain(hits.columns.iter().map(String::as_str)).map(heading);
    let all = only.map_or(hits.counts.total, |class| size(class, &hits.counts));
    section(
        "hits",
        "Which rows",
        html! {
            <>
                if hits.generated {
                    { sentence(&format!("`{}` has no rows, so these were made up to fall on both sides of each condition. Paste real ones under Rows for real counts.", hits.table)) }
                }
                { diagram(hits, only, &filter.setter()) }
                <div class="hit-rows">
                    <div>
                        { table("Rows and how they are hit", headings, rows.iter().enumerate().map(line).collect()) }
                        if rows.len() < all {
                            { paragraph("caption", format!("{} of {}", grouped(rows.len()), count(all, "row"))) }
                        }
                    </div>
                    if let Some(row) = rows.get(selected).filter(|_| !hits.conditions.is_empty()) {
                        { truths(&hits.conditions, row) }
                    }
                </div>
                if hits.partition_count > 1 {
                    { partitions(hits) }
                }
            </>
        },
    )
}

/// Two overlapping sets, with a mark for each row while they are few.
fn diagram(hits: &Hits, only: Option<Class>, filter: &UseStateSetter<Option<Class>>) -> Html {
    let largest = CLASSES.iter().map(|&class| size(class, &hits.counts)).max().unwrap_or(0);
    let rows_per_mark = largest.div_ceil(MOST_DOTS).max(1);
    let region = |(&class, area): (&Class, &'static str)| {
        let (rows, (tone, name), filter) = (size(class, &hits.counts), look(class, hits), filter.clone());
        let is_only = only == Some(class);
        html! {
            <button
                class={classes!("region", area, tone_class(if rows == 0 { Tone::Plain } else { tone }))}
                aria-pressed={is_only.to_string()}
                disabled={rows == 0}
                onclick={move |_| filter.set((!is_only).then_some(class))}
            >
                <strong>{ grouped(rows) }</strong>{ " " }
                <span>{ name }</span>
                <span class="marks">{ for (0..rows.div_ceil(rows_per_mark)).map(|_| symbol(tone)) }</span>
            </button>
        }
    };
    let regions = classes(hits).iter().rev().zip(["outside", "both", "intent-only", "patch-only"]).rev();
    html! {
        <div>
            <div class={classes!("sets", (!hits.has_intent).then_some("single"))} role="group" aria-label="Diagram">
                <div class="set patch-set"><span>{ "The patch hits" }</span></div>
                if hits.has_intent {
                    <div class="set intent-set"><span>{ "It is meant to hit" }</span></div>
                }
                { for regions.map(region) }
            </div>
            <p class="caption">
                { format!("{} in all. ", count(hits.counts.total, "row")) }
                if rows_per_mark > 1 { { format!("A mark stands for up to {} rows. ", grouped(rows_per_mark)) } }
                if !hits.has_intent { { "Add an Intent to see which are hit by mistake, and which are missed." } }
            </p>
        </div>
    }
}

fn truths(conditions: &[Condition], row: &Row) -> Html {
    let line = |(condition, truth): (&Condition, &Option<bool>)| {
        let (tone, word) = match truth {
            Some(true) => (Tone::Read, "true"),
            Some(false) => (Tone::Skipped, "false"),
            None => (Tone::Pending, "NULL"),
        };
        let overall =
            format!("True for {}, NULL for {}", count(condition.true_rows, "row"), grouped(condition.null_rows));
        html! {
            <li style={format!("--depth: {}", condition.depth.min(8))} title={overall}>
                <code>{ &condition.text }</code>{ " " }
                <span class={classes!("tag", tone_class(tone))}>{ symbol(tone) }{ word }</span>
            </li>
        }
    };
    let tree = |(input, title): (Input, &'static str)| {
        let own: Vec<_> =
            conditions.iter().zip(&row.truths).filter(|(condition, _)| condition.input == input).map(line).collect();
        html! { if !own.is_empty() { <div><h4 class="eyebrow">{ title }</h4><ul>{ for own }</ul></div> } }
    };
    html! {
        <div class="truths" tabindex="0" role="group" aria-label="Conditions for the selected row">
            { for [(Input::Patch, "The patch, for this row"), (Input::Intent, "The intent")].map(tree) }
            if row.truths.contains(&None) {
                { paragraph("caption", "WHERE takes NULL for false, and NOT NULL is still NULL.") }
            }
        </div>
    }
}

fn partitions(hits: &Hits) -> Html {
    let headings: Vec<_> =
        ["Partition"].into_iter().chain(classes(hits).iter().map(|&class| look(class, hits).1)).collect();
    let cells = |counts| classes(hits).iter().map(|&class| grouped(size(class, counts))).collect();
    html! {
        <div>
            { numbers("Partitions", &headings, hits.partitions.iter().map(|(name, counts)| (&**name, cells(counts))).collect()) }
            if hits.partitions.len() < hits.partition_count {
                { paragraph("caption", format!("{} of {}", hits.partitions.len(), count(hits.partition_count, "partition"))) }
            }
        </div>
    }
}
