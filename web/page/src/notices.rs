//! What floats above every mode: the progress of long work, and word about saving and links.

use wire::words::count;
use yew::prelude::*;

use crate::controller::{Controller, State};
use crate::engine::Work;
use crate::widgets::{Icon, button};

pub fn notices(controller: &Controller, state: &State) -> Html {
    let notice = |text: &str, dismiss: fn(&mut State)| {
        let onclick = controller.on(move |controller, _| {
            controller.update(dismiss);
            controller.notify();
        });
        html! {
            if !text.is_empty() {
                <div class="notice" role="alert"><p>{ text }</p>{ Icon::Close.button("Dismiss", false, onclick) }</div>
            }
        }
    };
    html! {
        <div class="notices">
            { for state.work.iter().map(|work| progress(controller, work)) }
            { notice(&state.notice, |state| state.notice.clear()) }
            if !state.has_dismissed_warning {
                { notice(&state.storage_warning, |state| state.has_dismissed_warning = true) }
            }
        </div>
    }
}

fn progress(controller: &Controller, Work { progress, is_replay, milliseconds }: &Work) -> Html {
    let mut figures = format!("{}.{} s", milliseconds / 1000, milliseconds / 100 % 10);
    if progress.rows > 0 {
        figures = format!("{} read, {figures}", count(progress.rows, "row"));
    }
    if progress.total > 1 {
        figures = format!("Statement {} of {}, {figures}", progress.done + 1, progress.total);
    }
    html! {
        <div class="notice progress" role="status">
            <p>
                { if *is_replay { "Replaying the session " } else { "Working " } }
                <span class="quiet" aria-hidden="true">{ figures }</span>
                <code>{ &progress.statement }</code>
            </p>
            { button(if *is_replay { "Skip the rest" } else { "Stop" }, controller.on(|controller, _| controller.stop())) }
        </div>
    }
}
