//! The strip under the stage that explains the selection.

use std::rc::Rc;

use wire::{Evidence, Fact, Prompt, Selection, Why};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::glue;
use crate::widgets::{Icon, actions, link, paragraph, prose, tag};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub why: Option<Rc<Why>>,
    pub prompts: Rc<Vec<Prompt>>,
}

#[component]
pub fn WhyStrip(props: &Props) -> Html {
    let controller = use_controller();
    use_effect_with(props.why.as_ref().map(|why| why.subject.clone()), |_| glue::reveal_selection());
    let close = controller.on(|controller, _| controller.look(|focus| focus.selection = None));
    html! {
        <section class={classes!("why", props.why.is_some().then_some("open"))} aria-label="Why" aria-live="polite">
            if let Some(why) = &props.why {
                <div class="why-head">
                    <h2><span class="eyebrow">{ "Why " }</span>{ prose(&why.subject) }</h2>
                    { Icon::Close.button("Clear the selection", false, close) }
                </div>
                // The key starts each explanation scrolled to its top.
                <>
                    <div class="why-body" key={why.subject.clone()} tabindex="0" role="group" aria-label="Explanation">
                        <div class="why-answer">
                            { paragraph("why-lead", prose(&why.lead)) }
                            { paragraph("why-details", prose(&why.details.join(" "))) }
                            { actions(&controller, &why.actions) }
                        </div>
                        if !why.evidence.is_empty() {
                            <div class="why-evidence">{ for why.evidence.iter().map(|list| evidence(&controller, list)) }</div>
                        }
                    </div>
                </>
            } else {
                <h2 class="eyebrow">{ "Why" }</h2>
                <p class="quiet">
                    { "Select a row, granule, part or file" }{ if props.prompts.is_empty() { "." } else { ", or ask:" } }
                </p>
                { prompts(&controller, &props.prompts) }
            }
        </section>
    }
}

/// Buttons that open the strip.
pub fn prompts(controller: &Controller, prompts: &[Prompt]) -> Html {
    let button = |prompt: &Prompt| {
        html! { <button class="button prompt" onclick={select(controller, &prompt.selection)}><span>{ prose(&prompt.label) }</span></button> }
    };
    prompts.iter().map(button).collect()
}

fn select(controller: &Controller, selection: &Selection) -> Callback<MouseEvent> {
    let selection = selection.clone();
    controller.on(move |controller, _| controller.look(|focus| focus.selection = Some(selection.clone())))
}

fn evidence(controller: &Controller, list: &Evidence) -> Html {
    html! {
        <>
            <h3 class="eyebrow">{ &list.title }</h3>
            <ul>{ for list.facts.iter().map(|one| fact(controller, one)) }</ul>
        </>
    }
}

fn fact(controller: &Controller, fact: &Fact) -> Html {
    let step = fact.step.as_ref().map(|(link, position)| {
        let id = link.id;
        let onclick = controller.on(move |controller, _| controller.jump(id));
        html! { <button class="link" title={link.label.replace('`', "")} {onclick}>{ format!("statement {position}") }</button> }
    });
    html! {
        <li class="fact">
            { tag(&fact.label) }
            <span>{ " " }{ prose(&fact.text) }{ " " }</span>
            <span class="fact-links">
                if let Some(row) = &fact.row {
                    { link("why?".into(), select(controller, row)) }
                }
                { step }
            </span>
        </li>
    }
}
