//! The browser code in `web/glue`.

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{Element, KeyboardEvent};

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    /// Defines `window.partscope.run`, which passes the script and its promise's `resolve` and `reject`.
    pub fn expose(run: &Closure<dyn Fn(String, Function, Function)>);

    pub fn highlight(element: &Element, sql: &str);
    #[wasm_bindgen(js_name = setFunctionNames)]
    pub fn set_function_names(names: Vec<String>);
    #[wasm_bindgen(js_name = setTables)]
    pub fn set_tables(tables: JsValue);

    #[wasm_bindgen(js_name = rememberPlaces)]
    pub fn remember_places();
    #[wasm_bindgen(js_name = animateMoves)]
    pub fn animate_moves();
    #[wasm_bindgen(js_name = moveFocus)]
    pub fn move_focus(stage: &Element, event: &KeyboardEvent);
    #[wasm_bindgen(js_name = revealSelection)]
    pub fn reveal_selection();

    #[derive(Clone)]
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, label: &str, on_run: &Closure<dyn Fn()>, on_edit: &Closure<dyn Fn(String)>) -> Editor;
    /// Text that is not SQL is neither coloured, completed nor wrapped.
    #[wasm_bindgen(constructor)]
    pub fn in_language(
        parent: &Element,
        label: &str,
        on_run: &Closure<dyn Fn()>,
        on_edit: &Closure<dyn Fn(String)>,
        is_sql: bool,
    ) -> Editor;
    #[wasm_bindgen(method)]
    pub fn text(this: &Editor) -> String;
    #[wasm_bindgen(method, js_name = setText)]
    pub fn set_text(this: &Editor, text: &str);
    #[wasm_bindgen(method, js_name = textToRun)]
    pub fn text_to_run(this: &Editor) -> String;
    #[wasm_bindgen(method)]
    pub fn underline(this: &Editor, start: usize, end: usize, message: &str);
    #[wasm_bindgen(method, js_name = clearUnderline)]
    pub fn clear_underline(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
}
