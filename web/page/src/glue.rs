//! The browser code in `web/glue`.

use js_sys::Function;
use serde::de::DeserializeOwned;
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
    pub fn animate_moves(speed: f32);
    #[wasm_bindgen(js_name = moveFocus)]
    pub fn move_focus(stage: &Element, event: &KeyboardEvent);
    #[wasm_bindgen(js_name = revealSelection)]
    pub fn reveal_selection();

    #[wasm_bindgen(js_name = onFragment)]
    pub fn on_fragment(follow: JsValue);
    #[wasm_bindgen(catch, js_name = packLink)]
    pub async fn pack_link(kind: &str, record: JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = unpackLink)]
    async fn unpack_link(kind: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = copyText)]
    pub async fn copy_text(text: &str) -> JsValue;
    #[wasm_bindgen(catch, js_name = savePicture)]
    pub async fn save_picture(format: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = saveOffline)]
    pub async fn save_offline(link: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = layoutName)]
    pub fn layout_name() -> String;
    #[wasm_bindgen(js_name = inLayout)]
    pub fn in_layout(link: &str, layout: &str) -> String;
    #[wasm_bindgen(js_name = setLayout)]
    pub fn set_layout(layout: &str);
    /// `obey` takes `forward`, `back`, `reset`, `notes` or `leave`.
    #[wasm_bindgen(js_name = onTalkKey)]
    pub fn on_talk_key(obey: JsValue);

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

pub fn message(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Error>().message().into()
}

/// What the link in the address carries, if it is of this kind.
pub async fn unpack<T: DeserializeOwned>(kind: &str) -> Result<Option<T>, String> {
    let record = unpack_link(kind).await.map_err(message)?;
    serde_wasm_bindgen::from_value(record).map_err(|_| "This link is damaged. Ask for it again.".into())
}
