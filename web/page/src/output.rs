//! What the current step gave: its statement, what it changed, its rows and what they cost; or why a script stopped.

use std::rc::Rc;

use wire::words::{count, grouped};
use wire::{ColumnHead, Grid, Output, Problem};
use yew::prelude::*;

use crate::controller::use_controller;
use crate::widgets::{Sql, actions, alert, tag};
use crate::{answers, why};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub output: Option<Rc<Output>>,
    pub problem: Option<Rc<Problem>>,
}

#[component]
pub fn OutputView(props: &Props) -> Html {
    let controller = use_controller();
    // An insert whose acknowledgement was lost is an error and a step too.
    let is_step = props.problem.as_ref().is_none_or(|problem| problem.name == "UNKNOWN_STATUS_OF_INSERT");
    html! {
        <div class="output" aria-live="polite">
            if let Some(stop) = props.problem.as_ref().filter(|_| !is_step) {
                { problem(stop) }
            } else if let Some(output) = &props.output {
                <p class="output-statement"><Sql text={output.statement.clone()} /></p>
                { for output.answers.iter().map(|possible| answers::view(&controller, possible)) }
                if output.answers.is_none() {
                    { outcome(output) }
                }
                if !output.actions.is_empty() || !output.prompts.is_empty() {
                    <div class="follow-ups">{ why::prompts(&controller, &output.prompts) }{ actions(&controller, &output.actions) }</div>
                }
            }
        </div>
    }
}

pub fn problem(problem: &Problem) -> Html {
    alert(&problem.name, (&problem.message).into())
}

pub fn outcome(output: &Output) -> Html {
    html! {
        <>
            if !output.effects.is_empty() {
                <ul class="effects">{ for output.effects.iter().map(|effect| html! { <li>{ tag(effect) }</li> }) }</ul>
            }
            { for output.grid.iter().map(grid) }
            <p class="output-cost">
                if let Some(grid) = &output.grid {
                    <span>
                        if grid.rows.len() < grid.total_rows {
                            { format!("The first {} of ", grid.rows.len()) }
                        }
                        { count(grid.total_rows, "row") }
                        if grid.columns.len() < grid.total_columns {
                            { format!(", and the first {} of {}", grid.columns.len(), count(grid.total_columns, "column")) }
                        }
                    </span>
                } else if output.effects.is_empty() {
                    <span>{ "Done" }</span>
                }
                if let Some(cost) = &output.cost {
                    <span>
                        if cost.granules_read == 0 {
                            { "No granule had to be read" }
                        } else {
                            { format!("Read {} in {} of ", count(cost.rows_read, "row"), grouped(cost.granules_read)) }
                            { count(cost.granules, "granule") }
                        }
                        { for cost.rows_compared.map(|rows| format!("; FINAL compared {}", grouped(rows))) }
                    </span>
                }
            </p>
        </>
    }
}

fn grid(grid: &Grid) -> Html {
    let class = |column: &ColumnHead| column.numeric.then_some("numeric");
    html! {
        <div class="grid" tabindex="0" role="group" aria-label="Result">
            <table>
                <thead>
                    <tr>
                        for column in &grid.columns {
                            <th scope="col" class={class(column)} title={column.ty.clone()}>{ &column.name }</th>
                        }
                    </tr>
                </thead>
                <tbody>
                    for row in &grid.rows {
                        <tr>
                            for (cell, column) in row.iter().zip(&grid.columns) {
                                <td class={class(column)}>{ cell }</td>
                            }
                        </tr>
                    }
                </tbody>
            </table>
        </div>
    }
}
