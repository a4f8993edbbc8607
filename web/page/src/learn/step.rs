//! One step: read, predict, run, see.

use std::rc::Rc;

use wire::{Output, Problem, Question, Slide};
use yew::prelude::*;

use super::prose::{passage, prose};
use super::{Course, Guide, challenge, use_guide};
use crate::editor::SqlEditor;
use crate::widgets::{Icon, alert, element, fold, link, script};
use crate::{drafts, glue, output};

/// More would push the answer out of sight.
const UNFOLDED_EFFECTS: usize = 4;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub slide: Rc<Slide>,
    pub course: Course,
    /// From something other than the step's SQL, such as a button on the stage.
    pub problem: Option<Rc<Problem>>,
}

#[component]
pub fn StepView(Props { slide, course, problem }: &Props) -> Html {
    let guide = use_guide();
    let body = use_node_ref();
    let moment = &slide.moment;
    let (guess, text) = (course.guess(moment.step), course.sql(slide));
    let has_run_text = text == moment.edits.at(moment.step).unwrap_or(&slide.sql);
    use_effect_with((body.clone(), moment.clone()), |(body, _)| {
        body.cast().iter().for_each(glue::show_lesson_place);
    });
    let run_label = match slide.challenge {
        Some(_) => "Check my answer",
        None if slide.at_scale => "Run it at full scale",
        None => "Run",
    };

    html! {
        <div class={classes!("lesson-body", moment.ran.then_some("ran"))} ref={body}>
            <h2 class="step-title">{ &slide.title }</h2>
            { passage(&guide, &slide.before) }
            if !slide.setup.is_empty() {
                { fold("The SQL that set this up", script(&slide.setup)) }
            }
            { for slide.obstacle.iter().map(|obstacle| alert("", obstacle.into())) }
            { for slide.question.iter().map(|asked| question(&guide, slide, asked, guess)) }
            if !slide.sql.is_empty() || slide.challenge.is_some() {
                <SqlEditor
                    text={text.to_owned()}
                    {run_label}
                    on_run={guide.0.on(|controller, sql: String| Guide(controller.clone()).run(&sql))}
                    on_edit={guide.0.on(|controller, sql: String| Guide(controller.clone()).edited(&sql))}
                    problem={slide.problem.clone().filter(|_| has_run_text)}
                />
            }
            if let Some(note) = edit_note(slide, has_run_text) {
                <p class="edited">{ note }{ link("Undo my edits".into(), guide.on(Guide::undo_edits)) }</p>
            }
            <div class="outcomes" aria-live="polite">
                { for problem.iter().map(|problem| output::problem(problem)) }
                if moment.ran {
                    { outcome(&guide, slide, guess) }
                }
            </div>
            { for slide.challenge.iter().map(|task| challenge::help(&guide, task)) }
            if !course.earlier.is_empty() {
                { earlier_edits(&guide, course, &moment.lesson) }
            }
        </div>
    }
}

/// A challenge is there to be edited, so only the edits of other steps are remarked on.
fn edit_note(slide: &Slide, has_run_text: bool) -> Option<&'static str> {
    let is_remarkable = |step| step != slide.moment.step || slide.challenge.is_none();
    if slide.moment.edits.0.iter().any(|(step, _)| is_remarkable(*step)) {
        return Some("The lesson is running with your SQL. ");
    }
    (!has_run_text && slide.challenge.is_none()).then_some("Your SQL has not run. ")
}

fn earlier_edits(guide: &Guide, course: &Course, lesson: &str) -> Html {
    let (opened, listed) = (lesson.to_owned(), lesson.to_owned());
    let on_open = guide.0.on(move |controller, key: String| Guide(controller.clone()).reopen(&opened, &key));
    let on_deleted = guide.on(move |guide| {
        guide.list_drafts(&listed);
        guide.0.notify();
    });
    fold("Earlier edits of this lesson", drafts::list(&course.earlier, "Delete these edits", on_open, on_deleted))
}

pub fn question(guide: &Guide, slide: &Slide, question: &Question, guess: Option<usize>) -> Html {
    let step = slide.moment.step;
    let option = |(number, text): (usize, &Vec<_>)| {
        let is_right = question.right == Some(number);
        let class = classes!("option", question.right.map(|_| if is_right { "right" } else { "wrong" }));
        html! {
            <label {class}>
                <input
                    type="radio"
                    name="prediction"
                    checked={guess == Some(number)}
                    disabled={question.right.is_some()}
                    onchange={guide.on(move |guide| guide.guess(step, number))}
                />
                <span>{ prose(guide, text) }</span>
                if is_right {
                    { Icon::Tick.draw() }<span class="unseen">{ " (right)" }</span>
                }
            </label>
        }
    };
    html! {
        <fieldset class="prediction">
            <legend><span class="eyebrow">{ "Predict" }</span>{ prose(guide, &question.text) }</legend>
            { for question.options.iter().enumerate().map(option) }
        </fieldset>
    }
}

/// Those that are folded away, and those that are shown.
pub fn outputs(slide: &Slide) -> (Vec<&Output>, Vec<&Output>) {
    let folds = slide.outputs.iter().map(|output| output.effects.len()).sum::<usize>() > UNFOLDED_EFFECTS;
    let telling = slide.outputs.iter().filter(|output| output.grid.is_some() || !output.effects.is_empty());
    telling.partition(|output| folds && output.grid.is_none())
}

fn outcome(guide: &Guide, slide: &Slide, guess: Option<usize>) -> Html {
    let right = slide.question.as_ref().and_then(|question| question.right);
    let (folded, shown) = outputs(slide);
    html! {
        <div class="outcome">
            if !folded.is_empty() {
                { fold("What the server did", element("div", "output", folded.into_iter().map(output::outcome).collect())) }
            }
            <div class="output">
                { for shown.into_iter().map(output::outcome) }
                { for slide.problem.iter().map(output::problem) }
            </div>
            { for slide.challenge.iter().map(challenge::verdict) }
            if let Some((guess, right)) = guess.zip(right) {
                <p class={classes!("guessed", (guess == right).then_some("right"))}>
                    { if guess == right { "Just as you predicted." } else { "Not what you predicted. Here is why." } }
                </p>
            }
            { passage(guide, &slide.after) }
        </div>
    }
}
