//! A lesson's text.

use wire::{Prose, Term};
use yew::prelude::*;

use super::Guide;
use crate::widgets::{element, script};

pub fn prose(guide: &Guide, nodes: &[Prose]) -> Html {
    nodes.iter().map(|node| piece(guide, node)).collect()
}

pub fn passage(guide: &Guide, nodes: &[Prose]) -> Html {
    element("div", "prose", prose(guide, nodes))
}

fn piece(guide: &Guide, node: &Prose) -> Html {
    match node {
        Prose::Text(text) => text.into(),
        Prose::Element(tag, children) if children.is_empty() => html! { <@{tag.clone()} /> },
        // An `aside` would be a landmark, and a lesson's own headings rank below the step's.
        Prose::Element(tag, children) if tag == "aside" => {
            html! { <div class="version-note" role="note">{ prose(guide, children) }</div> }
        }
        Prose::Element(tag, children) if tag == "h1" || tag == "h2" => html! { <h3>{ prose(guide, children) }</h3> },
        Prose::Element(tag, children) => html! { <@{tag.clone()}>{ prose(guide, children) }</@> },
        Prose::Link(address, children) => {
            html! { <a href={address.clone()} target="_blank" rel="noopener noreferrer">{ prose(guide, children) }</a> }
        }
        Prose::Term(anchor, children) => {
            html! { <button class="term" popovertarget={term_id(anchor)}>{ prose(guide, children) }</button> }
        }
        Prose::Pointer(focus, children) => {
            let focus = focus.clone();
            let onclick = guide.on(move |guide| {
                guide.0.point((*focus).clone());
                guide.0.look(|_| {});
            });
            html! { <button class="pointer" title="Show on the stage" {onclick}>{ prose(guide, children) }</button> }
        }
        Prose::Changed { written, value } => {
            let title = "The engine's value differs from the lesson's";
            html! { <span class="changed" {title}><del>{ written }</del>{ " " }<ins>{ value }</ins></span> }
        }
        Prose::Sql(text) => script(text),
    }
}

fn term_id(anchor: &str) -> String {
    format!("term-{anchor}")
}

/// The definitions that terms open.
pub fn popovers(guide: &Guide, glossary: &[Term]) -> Html {
    let popover = |term: &Term| {
        html! {
            <div class="meaning prose" popover="auto" id={term_id(&term.anchor)}>
                <strong>{ &term.name }</strong>
                { prose(guide, &term.meaning) }
            </div>
        }
    };
    glossary.iter().map(popover).collect()
}
