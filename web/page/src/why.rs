//! The strip under the stage that explains the selection.

use std::rc::Rc;

use wire::Why;
use yew::prelude::*;

use crate::controller::use_controller;
use crate::widgets::{Icon, actions, prose, step_link};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub why: Option<Rc<Why>>,
}

#[component]
pub fn WhyStrip(props: &Props) -> Html {
    let controller = use_controller();
    let close = controller.on(|controller, _| controller.look(|focus| focus.selection = None));
    html! {
        <section class={classes!("why", props.why.is_some().then_some("open"))} aria-label="Why" aria-live="polite">
            <h2 class="eyebrow">{ "Why" }</h2>
            if let Some(why) = &props.why {
                <div class="why-text">
                    <p><strong>{ prose(&why.subject) }{ ". " }</strong>{ prose(&why.sentences.join(" ")) }</p>
                    if !why.steps.is_empty() || !why.actions.is_empty() {
                        <div class="why-links">
                            { for why.steps.iter().map(|step| step_link(&controller, step)) }
                            { actions(&controller, &why.actions) }
                        </div>
                    }
                </div>
                { Icon::Close.button("Clear the selection", false, close) }
            } else {
                <p class="why-text quiet">{ "Select a row, granule, part or file to see how it came to be as it is." }</p>
            }
        </section>
    }
}
