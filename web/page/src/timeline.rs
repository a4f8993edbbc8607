//! The timeline: step, play and scrub through the session, return to an abandoned branch, and move the clock.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use web_sys::HtmlInputElement;
use wire::words::{clock, count};
use wire::{StepLink, Tick, TickKind, Timeline};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::widgets::{Icon, actions, link, prose};

/// Leaves time for the rows to land.
const PLAY_STEP_MS: f32 = 1300.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub timeline: Rc<Timeline>,
    pub speed: f32,
}

#[component]
pub fn TimelineBar(Props { timeline, speed }: &Props) -> Html {
    let controller = use_controller();
    let playing = use_state_eq(|| false);
    let Timeline { position, length, .. } = **timeline;
    let pause_ms = (PLAY_STEP_MS / speed) as u32;

    use_effect_with((*playing, position, length), {
        let (controller, playing) = (controller.clone(), playing.clone());
        move |_| {
            let next = (*playing).then(|| {
                Timeout::new(pause_ms, move || match position < length {
                    true => controller.seek(position + 1),
                    false => playing.set(false),
                })
            });
            move || drop(next)
        }
    });
    let seek = controller.on({
        let playing = playing.clone();
        move |controller, position| {
            playing.set(false);
            controller.seek(position);
        }
    });
    let toggle = controller.on({
        let playing = playing.clone();
        move |controller, _| {
            if !*playing {
                controller.seek(if position < length { position + 1 } else { 0 });
            }
            playing.set(!*playing);
        }
    });
    let (icon, label) = if *playing { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };

    html! {
        <section class="timeline" aria-label="Timeline">
            <div class="transport">
                { Icon::Back.button("Step back", position == 0, seek.reform(move |_| position.saturating_sub(1))) }
                { icon.button(label, length == 0, toggle) }
                { Icon::Forward.button("Step forward", position == length, seek.reform(move |_| position + 1)) }
            </div>
            { track(timeline, &seek) }
            { branches(&controller, timeline) }
            <div class="clock">
                <p>
                    <span class="eyebrow">{ "Clock" }</span>
                    <span class="clock-time">{ clock(timeline.elapsed) }</span>
                </p>
                { actions(&controller, &timeline.actions) }
            </div>
        </section>
    }
}

fn track(timeline: &Timeline, seek: &Callback<usize>) -> Html {
    let Timeline { position, length, .. } = *timeline;
    let along = |position: usize| format!("--along: {}%", (position * 100) as f32 / length.max(1) as f32);
    let tick = |tick: &Tick| {
        let kind = match tick.kind {
            TickKind::Query => "query",
            TickKind::Change => "change",
            TickKind::Background => "background",
            TickKind::Failure => "failure",
        };
        let class = classes!("tick", kind, (tick.position > position).then_some("ahead"));
        html! { <i {class} style={along(tick.position)} /> }
    };
    let fork = |tick: &Tick| tick.forks.then(|| html! { <i class="fork" style={along(tick.position - 1)} /> });
    let label = timeline.ticks.iter().find(|tick| tick.position == position).map_or("The start", |tick| &tick.label);
    let oninput =
        seek.reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value_as_number() as usize);
    html! {
        <div class="track">
            <p class="track-caption">
                <span class="track-position">{ format!("Statement {position} of {length}") }</span>
                <code>{ label }</code>
            </p>
            <div class={classes!("track-line", (length > 40).then_some("dense"))} style={along(position)}>
                { for timeline.ticks.iter().filter_map(fork) }
                { for timeline.ticks.iter().map(tick) }
                <input
                    type="range"
                    aria-label="Statement"
                    aria-valuetext={format!("Statement {position} of {length}: {label}")}
                    min="0"
                    max={length.to_string()}
                    value={position.to_string()}
                    {oninput}
                />
            </div>
        </div>
    }
}

fn branches(controller: &Controller, timeline: &Timeline) -> Html {
    if timeline.branches.is_empty() {
        return Html::default();
    }
    let label = count(timeline.branches.len(), "other future");
    html! {
        <div class="branches">
            <button class="button" popovertarget="branches" aria-label={label.clone()}>
                { Icon::Fork.draw() }<span>{ label }</span>
            </button>
            <ul id="branches" popover="auto">
                for &StepLink { id, ref label } in &timeline.branches {
                    <li>{ link(prose(label), controller.on(move |controller, _| controller.jump(id))) }</li>
                }
            </ul>
        </div>
    }
}
