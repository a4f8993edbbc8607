//! Learn mode: a lesson a step at a time, or the contents. [`Guide`] does the moving; the rest draws.

mod beat;
mod challenge;
mod contents;
mod edits;
mod guide;
mod library;
mod links;
mod progress;
pub mod prose;
mod step;

pub use beat::Beat;
pub use guide::{Course, Guide, use_guide};
use wire::{LessonSummary, Slide};
use yew::prelude::*;

use crate::app::Mode;
use crate::controller::State;
use crate::widgets::{Icon, button, link, paragraph};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub state: State,
}

#[component]
pub fn Learn(Props { state }: &Props) -> Html {
    let (guide, course) = (use_guide(), &state.course);
    let panel = match (&course.slide, course.lesson()) {
        (Some(slide), Some(lesson)) if !course.shows_contents => {
            let step = slide.moment.step;
            let (key, problem) = (format!("{}/{step}", lesson.name), state.problem.clone());
            html! {
                <div class="lesson">
                    { head(&guide, lesson, step) }
                    <>{ for [html! { <step::StepView {key} slide={slide.clone()} course={course.clone()} {problem} /> }] }</>
                    { foot(&guide, state, lesson, slide) }
                </div>
            }
        }
        (None, _) if !course.shows_contents => Html::default(),
        _ => contents::contents(&guide, course),
    };
    html! { <>{ panel }{ prose::popovers(&guide, &course.contents.glossary) }</> }
}

pub fn steps(guide: &Guide, lesson: &LessonSummary, current: usize) -> Html {
    let link = |(step, title): (usize, &String)| {
        let label = format!("Step {}: {title}", step + 1);
        html! {
            <button
                class={classes!((step < current).then_some("past"))}
                aria-current={(step == current).then_some("step")}
                aria-label={label.clone()}
                title={label}
                onclick={guide.on(move |guide| guide.go_to(step))}
            />
        }
    };
    html! { <nav class="steps" aria-label="Steps">{ for lesson.steps.iter().enumerate().map(link) }</nav> }
}

fn head(guide: &Guide, lesson: &LessonSummary, current: usize) -> Html {
    html! {
        <div class="lesson-head">
            { paragraph("lesson-name", &lesson.title) }
            { Icon::Restart.button("Start the lesson again", false, guide.on(Guide::reset)) }
            { button("All lessons", guide.on(|guide| guide.show_contents(true))) }
            { steps(guide, lesson, current) }
        </div>
    }
}

fn foot(guide: &Guide, state: &State, lesson: &LessonSummary, slide: &Slide) -> Html {
    let step = slide.moment.step;
    let is_over = match &slide.challenge {
        Some(challenge) => challenge.solved,
        None => slide.sql.is_empty() || (slide.moment.ran && slide.problem.is_none()),
    };
    let next = match state.course.next_lesson() {
        _ if step + 1 < lesson.steps.len() && is_over => "Next",
        _ if step + 1 < lesson.steps.len() => "Skip",
        Some(_) => "Next lesson",
        None => "Finish",
    };
    let has_strayed = state
        .view
        .as_ref()
        .is_some_and(|view| view.timeline.position != slide.place.0 || view.timeline.steps_run > slide.place.1);
    html! {
        <div class="lesson-foot">
            <button class="button" disabled={step == 0} onclick={guide.on(Guide::previous)}>{ "Back" }</button>
            if has_strayed {
                { link("Put the stage back".into(), guide.on(Guide::enter)) }
            } else {
                { link("Try it in the sandbox".into(), guide.on(Guide::explore)) }
            }
            <button class={classes!("button", "next", is_over.then_some("primary"))} onclick={guide.on(Guide::next)}>
                { next }{ Icon::Forward.draw() }
            </button>
        </div>
    }
}

/// Above the sandbox's editor, while it works on a lesson's tables.
#[component]
pub fn LessonBanner(Props { state }: &Props) -> Html {
    let guide = use_guide();
    let Some(lesson) = state.course.lesson().filter(|_| state.course.in_lesson) else { return Html::default() };
    html! {
           <div class="lesson-banner">
               <p><strong>{ &lesson.title }</strong></p>
               <p>{ "These are the lesson's tables. Nothing that you do here spoils it." }</p>
               <div class="actions">
                   { button("Back to the lesson", guide.on(Guide::enter)) }
                   { button("My own sandbox", guide.on(|guide| {
    guide.leave();
    guide.0.switch(Mode::Sandbox);
    })) }
               </div>
           </div>
       }
}
