//! Review mode: a form, and a report that follows it as the reviewer types. The worker runs the plan on a fork, so the
//! session never changes.

mod desk;
mod example;
mod field;
mod form;
mod hits;
mod inputs;
mod pieces;
mod sections;
mod share;
mod verdict;

use std::rc::Rc;

use wire::Tone;
use wire::review::Thorough;
use yew::prelude::*;

use self::desk::Desk;
use self::hits::HitsView;
use crate::controller::use_controller;
use crate::widgets::{paragraph, symbol};

#[component]
pub fn Review() -> Html {
    let desk = Desk::of(&use_controller());
    let redraw = use_force_update();
    let is_sharing = use_state(|| false);
    use_effect_with((), {
        let desk = desk.clone();
        move |()| desk.attend(Callback::from(move |()| redraw.force_update()))
    });
    let state = desk.state();
    let stale = |is_fresh: bool| (!is_fresh).then_some("stale");

    html! {
        <div class="review">
            { form::form(&desk) }
            <section id="report" class="report" aria-label="Report" tabindex="0" aria-busy={state.is_working.to_string()}>
                if let Some(hits) = &state.answer.hits {
                    { verdict::head(&desk, hits, &is_sharing) }
                    <div class={stale(state.has_fresh_hits)}><HitsView hits={hits.clone()} /></div>
                    if let Some(thorough) = &state.answer.thorough {
                        <div class={stale(state.has_fresh_report)}><Sections thorough={thorough.clone()} /></div>
                    }
                } else {
                    { invitation(&desk) }
                }
            </section>
        </div>
    }
}

fn invitation(desk: &Desk) -> Html {
    let answers = [
        (Tone::Hit, "Which rows it hits", "as intended, by mistake, or not at all, and why."),
        (
            Tone::Mistake,
            "Whether the rollback restores them",
            "with a row that it would corrupt, found without any data.",
        ),
        (Tone::Rewritten, "What it costs", "in parts and bytes rewritten, on each disk of the real table."),
        (Tone::Linked, "A better plan", "with checks before and after, ready to paste."),
    ];
    html! {
        <div class="invitation">
            <h2>{ "Paste a plan. See what it would break." }</h2>
            { paragraph("quiet", "A CREATE TABLE and a predicate are enough. It runs in your browser, and nothing leaves it.") }
            <ul>
                for (tone, answer, detail) in answers {
                    <li>{ symbol(tone) }<p><strong>{ answer }</strong>{ ", " }{ detail }</p></li>
                }
            </ul>
            <div class="actions">{ form::examples(desk, true) }</div>
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct SectionsProps {
    thorough: Rc<Thorough>,
}

#[component]
fn Sections(SectionsProps { thorough }: &SectionsProps) -> Html {
    let report = &thorough.report;
    html! {
        <>
            { for report.outcome.iter().map(sections::outcome) }
            { for report.search.iter().map(sections::search) }
            { for report.cost.iter().map(|cost| sections::cost(cost, report.estimate.is_some())) }
            { for report.estimate.iter().map(sections::estimate) }
            { sections::findings(&report.findings) }
            { sections::better_plan(&report.better_plan) }
        </>
    }
}
