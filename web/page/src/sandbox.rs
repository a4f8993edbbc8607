//! Sandbox mode: an editor, its output, and some things to try on the example tables.

use wire::{Reply, Request};
use yew::prelude::*;

use crate::controller::{Controller, State, use_controller};
use crate::editor::SqlEditor;
use crate::glue;
use crate::learn::LessonBanner;
use crate::output::OutputView;
use crate::sessions::{EarlierSessions, Sessions};
use crate::widgets::button;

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
    ("Lose an acknowledgement", "SIM LOSE ACK;\n\nINSERT INTO demo.payments\nVALUES (6, 70)"),
    (
        "Make replicas disagree",
        "-- Only replica 1 has this list.\nCREATE OR REPLACE TABLE demo.refunds\n(id UInt32) ENGINE = Memory;\n\
         INSERT INTO demo.refunds VALUES (2);\n\n\
         -- Press Mutate on one replica,\n-- then Execute on another.\n\
         ALTER TABLE demo.payments UPDATE amount = 0\nWHERE id IN (SELECT id FROM demo.refunds)\n\
         SETTINGS\nallow_nondeterministic_mutations = 1",
    ),
    (
        "Load a million rows",
        "CREATE OR REPLACE TABLE demo.clicks\n(site UInt16, user UInt32)\nENGINE = MergeTree ORDER BY (site, user);\n\n\
         INSERT INTO demo.clicks\nSELECT number % 50, number\nFROM numbers(1000000);\n\n\
         SELECT uniqExact(user) FROM demo.clicks\nWHERE site = 7",
    ),
];

/// What the editor is given.
pub fn text(state: &State) -> AttrValue {
    let course = &state.course;
    match course.slide.as_ref().filter(|_| course.in_lesson) {
        Some(slide) => course.scratch.clone().unwrap_or_else(|| course.sql(slide).to_owned().into()),
        None => state.draft.clone().unwrap_or(OPENING.into()),
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub state: State,
}

#[component]
pub fn Sandbox(Props { state }: &Props) -> Html {
    let controller = use_controller();
    let text = text(state);
    let set_text = controller.on(|controller, text: String| {
        Sessions(controller.clone()).edited(text);
        controller.notify();
    });
    // A suggestion does not take the place of what the user has typed.
    let is_own = !text.trim_start().is_empty() && text != OPENING && IDEAS.iter().all(|(_, script)| text != *script);
    let idea = |&(label, script): &(&'static str, &'static str)| {
        let set_text = set_text.clone();
        let onclick = controller.on(move |controller, _| {
            if !is_own {
                set_text.emit(script.into());
            }
            controller.run(script);
        });
        button(label, onclick)
    };

    html! {
        <>
            <LessonBanner state={state.clone()} />
            <SqlEditor {text} on_edit={set_text.clone()} />
            <OutputView output={state.view.as_ref().and_then(|view| view.output.clone())} problem={state.problem.clone()} />
            if !state.course.in_lesson {
                <div class="ideas">
                    <h2 class="eyebrow">{ "Things to try" }</h2>
                    <div class="actions">{ for IDEAS.iter().map(idea) }</div>
                </div>
                <EarlierSessions />
            }
            <div class="export">
                <h2 class="eyebrow">{ "Export this session" }</h2>
                <div class="actions">
                    { button("As SQL for a real server", controller.on(|controller, _| export(controller, false))) }
                    { button("As the start of a lesson", controller.on(|controller, _| export(controller, true))) }
                </div>
            </div>
        </>
    }
}

fn export(controller: &Controller, as_lesson: bool) {
    controller.ask(Request::Export { as_lesson, opening: EXAMPLES.into() }, move |reply| {
        if let Reply::Exported(text) = reply {
            glue::download(if as_lesson { "lesson.md" } else { "session.sql" }, &text);
        }
    });
}
