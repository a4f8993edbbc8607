//! The lessons by track, the glossary, and the way in for a lesson of one's own.

use wire::LessonSummary;
use yew::prelude::*;

use super::prose::prose;
use super::{Course, Guide};
use crate::widgets::{self, Icon};

pub fn contents(guide: &Guide, course: &Course) -> Html {
    let lessons = &course.contents.lessons;
    let finished = lessons.iter().filter(|lesson| course.progress.finished.contains(&lesson.name)).count();
    html! {
        <div class="lesson">
            <div class="lesson-head">
                <h2 class="lesson-name">{ "Lessons" }</h2>
                <span class="quiet">{ format!("{finished} of {} finished", lessons.len()) }</span>
                if course.lesson().is_some() {
                    { Icon::Close.button("Back to the lesson", false, guide.on(|guide| guide.show_contents(false))) }
                }
            </div>
            <div class="lesson-body contents">
                { for course.refusal.iter().map(|refusal| widgets::alert("", widgets::prose(refusal))) }
                for track in lessons.chunk_by(|left, right| left.track == right.track) {
                    <div>
                        <h3 class="eyebrow">{ &track[0].track }</h3>
                        <ol>{ for track.iter().map(|lesson| entry(guide, course, lesson)) }</ol>
                    </div>
                }
                <div class="own-lesson">
                    <p>{ "A lesson is one Markdown file. Drop yours on this page; it stays in your browser." }</p>
                    <label class="button">
                        { "Open a lesson file" }
                        <input class="unseen" type="file" accept=".md,.markdown,.txt" />
                    </label>
                </div>
                <details class="fold">
                    <summary>{ "Glossary" }</summary>
                    <dl class="prose">
                        for term in &course.contents.glossary {
                            <dt>{ &term.name }</dt>
                            <dd>{ prose(guide, &term.meaning) }</dd>
                        }
                    </dl>
                </details>
            </div>
        </div>
    }
}

fn entry(guide: &Guide, course: &Course, lesson: &LessonSummary) -> Html {
    let is_finished = course.progress.finished.contains(&lesson.name);
    let is_current = course.lesson() == Some(lesson);
    let (opened, removed) = (lesson.name.clone(), lesson.name.clone());
    html! {
        <li class={classes!("lesson-entry", is_finished.then_some("finished"))}>
            <button aria-current={is_current.then_some("true")} onclick={guide.on(move |guide| guide.open(&opened))}>
                <span class="lesson-mark">
                    if is_finished {
                        { Icon::Tick.draw() }<span class="unseen">{ "Finished: " }</span>
                    }
                </span>
                <strong>{ &lesson.title }</strong>
                <span class="quiet">{ format!("{} min", lesson.minutes) }</span>
                <span class="lesson-summary">{ &lesson.summary }</span>
            </button>
            if course.progress.files.iter().any(|file| file.name == lesson.name) {
                { Icon::Close.button("Remove this lesson", false, guide.on(move |guide| guide.remove(&removed))) }
            }
        </li>
    }
}
