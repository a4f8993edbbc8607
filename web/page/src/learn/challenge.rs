//! The verdict on an attempt, with how it differs from the goal; then the hint and the solution.

use wire::words::count;
use wire::{Challenge, Goal, Tag, Tone};
use yew::prelude::*;

use super::Guide;
use super::prose::passage;
use crate::widgets::{Icon, button, fold, paragraph, script, tag};

pub fn verdict(challenge: &Challenge) -> Html {
    if challenge.goals.is_empty() {
        return Html::default();
    }
    html! {
        <div class={classes!("verdict", challenge.solved.then_some("solved"))}>
            <h3>{ if challenge.solved { "Solved" } else { "Not yet" } }</h3>
            <ul>{ for challenge.goals.iter().map(goal) }</ul>
        </div>
    }
}

fn goal(goal: &Goal) -> Html {
    let rows = |rows: &[Vec<String>], mark: Tag| -> Html {
        let row = |cells: &Vec<String>| {
            html! { <tr><td>{ tag(&mark) }</td>{ for cells.iter().map(|cell| html! { <td>{ cell }</td> }) }</tr> }
        };
        rows.iter().map(row).collect()
    };
    html! {
        <li class={classes!("goal", goal.met.then_some("met"))}>
            { if goal.met { Icon::Tick } else { Icon::Close }.draw() }
            <p><span class="unseen">{ if goal.met { "Met: " } else { "Missed: " } }</span>{ &goal.label }</p>
            if let Some(error) = &goal.error {
                { paragraph("quiet", error) }
            } else if !goal.met {
                <div class="grid" tabindex="0" role="group" aria-label="How your rows differ from the goal">
                    <table>
                        <thead>
                            <tr>
                                <th scope="col"><span class="unseen">{ "Difference" }</span></th>
                                for column in &goal.columns {
                                    <th scope="col">{ &column.name }</th>
                                }
                            </tr>
                        </thead>
                        <tbody>
                            { rows(&goal.extra, Tag::new(Tone::Mistake, "only yours")) }
                            { rows(&goal.missing, Tag::new(Tone::Pending, "only the goal")) }
                        </tbody>
                    </table>
                </div>
                if goal.omitted > 0 {
                    { paragraph("quiet", format!("And {}.", count(goal.omitted, "more row"))) }
                }
            }
        </li>
    }
}

pub fn help(guide: &Guide, challenge: &Challenge) -> Html {
    let solution = challenge.solution.clone();
    let onclick = guide.on(move |guide| guide.run_solution(&solution));
    html! {
        <div class="help">
            { fold("A hint", passage(guide, &challenge.hint)) }
            { fold("A solution", html! { <>{ script(&challenge.solution) }{ button("Run this solution", onclick) }</> }) }
        </div>
    }
}
