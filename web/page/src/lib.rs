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

use std::cell::Cell;

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

/// Called by `boot.ts`, which has already started the first worker.
#[wasm_bindgen]
pub fn start(spawn_worker: js_sys::Function) {
    let controller = controller::Controller::new(engine::Engine::new(spawn_worker));
    learn::Guide(controller.clone()).start();
    talk::Clicker(controller.clone()).start();
    // Drawing an empty page would only hold up the engine's start, so the app waits for the first change.
    let unmounted = Cell::new(Some(controller.clone()));
    controller.subscribe(Callback::from(move |()| unmounted.take().map(mount).into_iter().for_each(spawn_local)));
    controller.open();
    if controller.state().mode == app::Mode::Review {
        controller.notify();
    }
}

async fn mount(controller: controller::Controller) {
    let root = web_sys::window().and_then(|window| window.document()?.get_element_by_id("app")).expect_throw("no #app");
    match glue::load_editor().await {
        Ok(_) => _ = yew::Renderer::<app::App>::with_root_and_props(root, app::Props { controller }).render(),
        Err(_) => root.set_text_content(Some("Partscope could not be loaded in full. Reload the page.")),
    }
}
