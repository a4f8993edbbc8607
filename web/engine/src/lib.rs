//! The worker as a WebAssembly module. It is a crate of its own because loops are vectorised at link time, and only
//! if the last crate is optimised for speed, which would double the size of the worker's views.

use wasm_bindgen::prelude::*;

/// The allocator grows the memory by just what it lacks, and a browser takes a while over each growth.
const HEADROOM_BYTES: usize = 48 << 20;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

#[wasm_bindgen]
pub fn rehearse() {
    worker::rehearse().unwrap_or_else(|error| log_error(&error.message));
}

#[wasm_bindgen]
pub fn answer(request: JsValue) -> Result<JsValue, JsValue> {
    // Freed at once and never touched, so it costs only addresses. Where there is no room, the request does without.
    let mut headroom = Vec::<u8>::new();
    headroom.try_reserve(HEADROOM_BYTES).ok();
    drop(std::hint::black_box(headroom));
    worker::answer(request)
}
