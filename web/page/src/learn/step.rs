//! One step: read, predict, run, see.

use std::rc::Rc;

use wire::{Output, Problem, Question, Slide};
use yew::prelude::*;

use super::prose::prose;
use super::{Guide, browser, challenge, use_guide};
use crate::editor::SqlEditor;
use crate::output;
use crate::widgets::{Icon, Sql};

/// More would push the answer out of sight.
const UNFOLDED_EFFECTS: usize = 4;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub slide: Rc<Slide>,
    pub guess: Option<usize>,
    /// From something other than the step's SQL, such as a button on the stage.
    pub problem: Option<Rc<Problem>>,
}

#[component]
pub fn StepView(Props { slide, guess, problem }: &Props) -> Html {
    let guide = use_guide();
    let body = use_node_ref();
    let moment = &slide.moment;
    let edit = moment.edits.iter().find(|(step, _)| *step == moment.step).map(|(_, text)| text);
    use_effect_with((body.clone(), moment.clone()), |(body, _)| {
        body.cast().iter().for_each(browser::show_lesson_place);
    });
    let run_label = match slide.challenge {
        Some(_) => "Check my answer",
        None if slide.at_scale => "Run it at full scale",
        None => "Run",
    };
    let undo = html! { <button class="link" onclick={guide.on(Guide::undo_edits)}>{ "Undo my edits" }</button> };

    html! {
        <div class={classes!("lesson-body", moment.ran.then_some("ran"))} ref={body}>
            <h2 class="step-title">{ &slide.title }</h2>
            <div class="prose">{ prose(&guide, &slide.before) }</div>
            if !slide.setup.is_empty() {
                <details class="fold">
                    <summary>{ "The SQL that set this up" }</summary>
                    <pre><Sql text={slide.setup.clone()} /></pre>
                </details>
            }
            if let Some(obstacle) = &slide.obstacle {
                <div class="problem" role="alert"><p>{ obstacle }</p></div>
            }
            { for slide.question.iter().map(|asked| question(&guide, slide, asked, *guess)) }
            if !slide.sql.is_empty() || slide.challenge.is_some() {
                <SqlEditor
                    text={edit.unwrap_or(&slide.sql).clone()}
                    {run_label}
                    on_run={guide.0.on(|controller, sql: String| Guide(controller.clone()).run(&sql))}
                    problem={slide.problem.clone()}
                />
            }
            if !moment.edits.is_empty() && slide.challenge.is_none() {
                <p class="edited">{ "The lesson is running with your SQL. " }{ undo }</p>
            }
            <div class="outcomes" aria-live="polite">
                { for problem.iter().map(|problem| output::problem(problem)) }
                if moment.ran {
                    { outcome(&guide, slide, *guess) }
                }
            </div>
            { for slide.challenge.iter().map(|task| challenge::help(&guide, task)) }
        </div>
    }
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
                <details class="fold">
                    <summary>{ "What the server did" }</summary>
                    <div class="output">{ for folded.into_iter().map(output::outcome) }</div>
                </details>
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
            <div class="prose">{ prose(guide, &slide.after) }</div>
        </div>
    }
}
