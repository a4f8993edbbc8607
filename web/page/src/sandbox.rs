//! Sandbox mode: an editor, its output, and some things to try on the example tables.

use yew::prelude::*;

use crate::controller::{State, use_controller};
use crate::editor::SqlEditor;
use crate::output::OutputView;

pub const EXAMPLES: &str = include_str!("examples.sql");

const OPENING: &str = "\
-- Four orders were written twice.
-- Run this, then try without FINAL.
SELECT id, status, version
FROM demo.orders FINAL
ORDER BY id";

const IDEAS: &[(&str, &str)] = &[
    ("Merge the duplicates", "OPTIMIZE TABLE demo.orders FINAL"),
    ("Skip granules", "SELECT * FROM demo.orders WHERE id = 9"),
    ("Update a column", "ALTER TABLE demo.orders\nUPDATE status = 'lost' WHERE id = 5"),
    ("Delete a row", "DELETE FROM demo.orders WHERE id = 7"),
    ("Write to one of three replicas", "INSERT INTO demo.payments\nVALUES (4, 25), (5, 60)"),
    (
        "Load a million rows",
        "CREATE OR REPLACE TABLE demo.clicks\n(site UInt16, user UInt32)\nENGINE = MergeTree ORDER BY (site, user);\n\n\
         INSERT INTO demo.clicks\nSELECT number % 50, number\nFROM numbers(1000000);\n\n\
         SELECT uniqExact(user) FROM demo.clicks\nWHERE site = 7",
    ),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub state: State,
}

#[component]
pub fn Sandbox(Props { state }: &Props) -> Html {
    let controller = use_controller();
    let text = use_state_eq(|| AttrValue::from(OPENING));
    let set_text = text.setter();
    let on_edit = Callback::from(move |edited: String| set_text.set(edited.into()));
    let idea = |&(label, script): &(&'static str, &'static str)| {
        let set_text = text.setter();
        let onclick = controller.on(move |controller, _| {
            set_text.set(script.into());
            controller.run(script);
        });
        html! { <button class="button" {onclick}>{ label }</button> }
    };

    html! {
        <>
            <SqlEditor text={(*text).clone()} {on_edit} />
            <OutputView output={state.view.as_ref().and_then(|view| view.output.clone())} problem={state.problem.clone()} />
            <div class="ideas">
                <h2 class="eyebrow">{ "Things to try" }</h2>
                <div class="actions">{ for IDEAS.iter().map(idea) }</div>
            </div>
        </>
    }
}
