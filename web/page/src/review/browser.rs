//! The browser code in `web/glue/{drafts,link,transfer}.ts`.

use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = makeLink)]
    pub async fn make_link(kind: &str, texts: JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = takeLink)]
    pub async fn take_link(kind: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = acceptFiles)]
    pub fn accept_files(element: &Element, on_text: &Closure<dyn Fn(String)>, on_refusal: &Closure<dyn Fn(String)>);

    pub type Drafts;
    #[wasm_bindgen(constructor)]
    pub fn new(kind: &str, on_saved: JsValue) -> Drafts;
    #[wasm_bindgen(method)]
    pub fn resume(this: &Drafts) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn open(this: &Drafts, key: &str) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn start(this: &Drafts, texts: JsValue);
    #[wasm_bindgen(method)]
    pub fn set(this: &Drafts, name: &str, text: &str);
    #[wasm_bindgen(method, js_name = saveSoon)]
    pub fn save_soon(this: &Drafts);
    #[wasm_bindgen(method)]
    pub fn others(this: &Drafts, title_name: &str) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn discard(this: &Drafts, key: &str);
}
