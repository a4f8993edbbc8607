//! Above the scene: the table picker, the lenses and the predicate box.

use web_sys::{HtmlInputElement, HtmlSelectElement};
use wire::{Focus, Lens, Stage, TableSummary};
use yew::prelude::*;

use crate::controller::Controller;

const LENSES: [(Lens, &str); 5] = [
    (Lens::Rows, "Rows"),
    (Lens::Index, "Index"),
    (Lens::Files, "Files"),
    (Lens::Tree, "Merge tree"),
    (Lens::Queue, "Queue"),
];

pub fn heading(controller: &Controller, stage: &Stage, tables: &[TableSummary], focus: &Focus) -> Html {
    let pick = controller.on(|controller, event: Event| {
        controller.pick(event.target_unchecked_into::<HtmlSelectElement>().value());
    });
    let lens_button = |(lens, name): (Lens, &'static str)| {
        let onclick = controller.on(move |controller, _| controller.look(|focus| focus.lens = lens));
        html! { <button aria-pressed={(focus.lens == lens).to_string()} {onclick}>{ name }</button> }
    };
    html! {
        <div class="stage-heading">
            <div class="table-picker">
                <span aria-hidden="true">{ &stage.table }</span>
                <select aria-label="Table" onchange={pick}>
                    for table in tables.iter().filter(|table| table.drawable) {
                        // A new element for the current table, since `selected` only sets where an option starts.
                        <option
                            key={format!("{}{}", table.name == stage.table, table.name)}
                            value={table.name.clone()}
                            selected={table.name == stage.table}
                        >
                            { &table.name }
                        </option>
                    }
                </select>
            </div>
            <div class="lenses" role="group" aria-label="Lens">{ for LENSES.map(lens_button) }</div>
            <p class="definition">
                <code>{ &stage.engine }</code>
                for (clause, expression) in &stage.clauses {
                    <code><span class="quiet">{ clause }</span>{ " " }{ expression }</code>
                }
            </p>
        </div>
    }
}

pub fn predicate(controller: &Controller, stage: &Stage, focus: &Focus) -> Html {
    if !matches!(stage.lens, Lens::Rows | Lens::Index) {
        return Html::default();
    }
    let oninput = controller.on(|controller, event: InputEvent| {
        let predicate = event.target_unchecked_into::<HtmlInputElement>().value();
        controller.look(|focus| focus.predicate = predicate);
    });
    let (class, verdict) = match &stage.probe {
        None => ("quiet", "Type a predicate to light up its rows"),
        Some(Ok(summary)) => ("found", summary.as_str()),
        Some(Err(problem)) => ("invalid", problem.message.as_str()),
    };
    html! {
        <div class="predicate">
            <label>
                <span>{ "WHERE" }</span>
                <input
                    value={focus.predicate.clone()}
                    placeholder={stage.sample_predicate.clone()}
                    spellcheck="false"
                    autocapitalize="off"
                    autocomplete="off"
                    aria-invalid={(class == "invalid").to_string()}
                    {oninput}
                />
            </label>
            <p {class} role="status" title={verdict.to_owned()}>{ verdict }</p>
        </div>
    }
}
