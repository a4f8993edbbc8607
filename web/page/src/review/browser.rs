//! The browser code in `web/glue/{link,transfer}.ts`.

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
}
