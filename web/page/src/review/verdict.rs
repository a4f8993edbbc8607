//! The head of the report: the verdict in one sentence, the ways to pass it on, and the way to each section.

use std::rc::Rc;

use report::{Counts, Hits, Report};
use wire::Tone;
use wire::words::{count, grouped};
use yew::prelude::*;

use super::desk::Desk;
use super::form;
use super::pieces::jump;
use super::share::Share;
use crate::widgets::{CopyButton, prose, symbol, tone_class};

pub fn head(desk: &Desk, hits: &Hits, is_sharing: &UseStateHandle<bool>) -> Html {
    let state = desk.state();
    let thorough = state.answer.thorough.as_ref();
    let report = thorough.map(|thorough| &thorough.report);
    let hazards: Vec<_> =
        report.iter().flat_map(|report| &report.findings).filter(|finding| finding.is_hazard).collect();
    let (tone, label) = match state.answer.problems.first().filter(|_| !state.has_fresh_report) {
        Some(problem) => (Tone::Pending, format!("Out of date: see the error under {}", form::label(problem.input))),
        None if report.is_none() => (Tone::Plain, "Reviewing".into()),
        None if hazards.is_empty() => (Tone::Plain, "No hazard found by these checks".into()),
        None => (Tone::Mistake, count(hazards.len(), "hazard")),
    };
    let stale = (!state.has_fresh_report).then_some("stale");
    let toggle = is_sharing.clone();
    html! {
        <div class={classes!("report-head", tone_class(tone))}>
            <div class="report-bar">
                <span class="tag">{ symbol(tone) }{ label }</span>
                <div class="actions">
                    <CopyButton
                        label="Copy as Markdown"
                        text={thorough.map_or_else(Rc::default, |thorough| thorough.markdown.clone())}
                        disabled={!state.has_fresh_report}
                    />
                    <button class="button" aria-expanded={is_sharing.to_string()} onclick={move |_| toggle.set(!*toggle)}>
                        { "Share link" }
                    </button>
                </div>
            </div>
            if **is_sharing {
                <Share texts={state.texts.clone()} />
            }
            <h2 class={stale} aria-live="polite">{ sentence(hits, report) }</h2>
            <ul class={classes!("report-leads", stale)}>
                for hazard in hazards {
                    <li>{ symbol(Tone::Mistake) }{ jump("findings", prose(&hazard.title)) }</li>
                }
                for estimate in report.iter().flat_map(|report| &report.estimate) {
                    <li>{ symbol(Tone::Rewritten) }{ jump("estimate", prose(&estimate.as_written.summary())) }</li>
                }
                if report.is_some_and(|report| !report.better_plan.is_empty()) {
                    <li>{ symbol(Tone::Linked) }{ jump("better-plan", "A better plan".into()) }</li>
                }
            </ul>
        </div>
    }
}

/// `hits 9 of 16 rows, 2 by mistake`
pub fn reach(hits: &Hits) -> String {
    let Counts { total, matched, outside_intent, missed } = hits.counts;
    let mut text =
        format!("hits {} of {}", grouped(matched), count(total, if hits.generated { "made-up row" } else { "row" }));
    if outside_intent > 0 {
        text += &format!(", {} by mistake", grouped(outside_intent));
    }
    if missed > 0 {
        text += &format!(", and misses {}", grouped(missed));
    }
    text
}

fn sentence(hits: &Hits, report: Option<&Report>) -> String {
    let rollback = report.and_then(|report| report.outcome.as_ref()?.rollback.as_ref());
    let has_counterexample =
        report.is_some_and(|report| report.search.iter().any(|search| search.counterexample.is_some()));
    let undoing = match rollback {
        None => return format!("The patch {}.", reach(hits)),
        Some(rollback) if rollback.collateral_rows > 0 => {
            format!("damages {} that the patch never touched", count(rollback.collateral_rows, "row"))
        }
        Some(rollback) if rollback.not_restored_rows > 0 => {
            format!("fails to restore {}", count(rollback.not_restored_rows, "row"))
        }
        Some(_) if has_counterexample => "restores these rows, but would corrupt others".into(),
        Some(_) => "restores these rows".into(),
    };
    format!("The patch {}; the rollback {undoing}.", reach(hits))
}
