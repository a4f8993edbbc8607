//! The page. It knows nothing of MergeTree: it sends statements to the worker and draws the [`wire::View`] that comes
//! back. A [`controller::Controller`] holds the state; components read it from their properties and call the controller.

mod answers;
mod app;
mod controller;
mod drafts;
mod editor;
mod engine;
mod glue;
mod learn;
mod link;
mod notices;
mod output;
mod review;
mod sandbox;
mod sessions;
mod share;
mod stage;
mod talk;
mod texts;
mod timeline;
mod why;
mod widgets;

use wasm_bindgen::prelude::*;

/// Called by `boot.ts`, which has already started the first worker.
#[wasm_bindgen]
pub fn start(spawn_worker: js_sys::Function) {
    let controller = controller::Controller::new(engine::Engine::new(spawn_worker));
    learn::Guide(controller.clone()).start();
    talk::Clicker(controller.clone()).start();
    controller.open();
    let root = web_sys::window().and_then(|window| window.document()?.get_element_by_id("app"));
    yew::Renderer::<app::App>::with_root_and_props(root.expect_throw("no #app"), app::Props { controller }).render();
}
