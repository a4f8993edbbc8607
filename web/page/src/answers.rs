//! Every answer that a query could give, each with the schedule that leads to it.

use wire::words::{count, grouped};
use wire::{Answers, Possible};
use yew::prelude::*;

use crate::controller::Controller;
use crate::widgets::{Icon, Sql, paragraph, tag};

pub fn view(controller: &Controller, answers: &Answers) -> Html {
    let heading = match answers.total {
        1 => "One answer".into(),
        total => format!("{} possible answers", grouped(total)),
    };
    let each = answers.possible.iter().map(|possible| self::possible(controller, answers.step, possible));
    html! {
        <div class="answers">
            <div class="answers-head"><h2>{ heading }</h2>{ tag(&answers.search) }</div>
            <ol>{ for each }</ol>
            if answers.total > answers.possible.len() {
                { paragraph("footnote", format!("And {}.", count(answers.total - answers.possible.len(), "more answer"))) }
            }
        </div>
    }
}

/// A replay goes back to `start` first, so each one is a branch of the timeline.
fn possible(controller: &Controller, start: usize, possible: &Possible) -> Html {
    let script = possible.script.clone();
    let onclick = controller.on(move |controller, _| {
        controller.jump(start);
        controller.run(&script);
    });
    let is_scalar = matches!(&possible.rows[..], [row] if row.len() == 1);
    html! {
        <li class={classes!("answer", is_scalar.then_some("scalar"))} aria-current={possible.replayed.then_some("true")}>
            <div class="answer-rows">
                if possible.rows.is_empty() {
                    { paragraph("quiet", "No rows") }
                } else {
                    <table>
                        for row in &possible.rows {
                            <tr>{ for row.iter().map(|cell| html! { <td>{ cell }</td> }) }</tr>
                        }
                    </table>
                }
                if possible.total_rows > possible.rows.len() {
                    { paragraph("quiet", format!("and {}", count(possible.total_rows - possible.rows.len(), "more row"))) }
                }
            </div>
            { tag(&possible.unaided) }
            <button class="button action" data-statement={possible.script.clone()} aria-label="Replay" {onclick}>
                { Icon::Play.draw() }{ if possible.replayed { "On stage" } else { "Replay" } }
            </button>
            if !possible.schedule.is_empty() {
                <ol class="schedule">
                    for statement in &possible.schedule {
                        <li><Sql text={statement.clone()} /></li>
                    }
                </ol>
            }
        </li>
    }
}
