//! A sandbox session in a link: the script of its branch, and the position along it.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use wire::{Problem, Reply, Request};

use crate::controller::Controller;
use crate::glue;
use crate::learn::Guide;

const KIND: &str = "sandbox";

pub async fn link(controller: &Controller) -> Result<JsValue, JsValue> {
    let script = Promise::new(&mut |resolve, _| {
        controller.ask(Request::Script, move |reply| {
            if let Reply::Script(script) = reply {
                resolve.call1(&JsValue::NULL, &script.into()).unwrap_throw();
            }
        });
    });
    let script = JsFuture::from(script).await?.as_string().unwrap_or_default();
    let position = controller.state().view.map_or(0, |view| view.timeline.position);
    glue::pack_link(KIND, serde_wasm_bindgen::to_value(&(script, position))?).await
}

/// Opens the link in the address, and any that is put there later.
pub fn follow_links(controller: &Controller) {
    let follower = controller.clone();
    let follow = move || spawn_local(open(follower.clone()));
    glue::on_fragment(Closure::<dyn Fn()>::new(follow.clone()).into_js_value());
    // Only after the opening script, whose reply would clear a complaint about the link.
    controller.ask(Request::Script, move |_| follow());
}

async fn open(controller: Controller) {
    match glue::unpack::<(String, usize)>(KIND).await {
        Ok(Some((script, position))) => {
            Guide(controller.clone()).leave();
            // What was in the sandbox stays, as another branch.
            controller.change_now(Request::Seek(0), |_| {});
            let this = controller.clone();
            controller.run_then(&script, move |reply| {
                if let Reply::Ran(_) = reply {
                    this.seek(position);
                }
            });
        }
        Ok(None) => {}
        Err(message) => {
            let problem = Problem { name: "BAD_LINK".into(), printed: message.clone(), message, place: None };
            controller.update(|state| state.problem = Some(problem.into()));
            controller.notify();
        }
    }
}
