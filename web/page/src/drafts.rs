//! Work that is kept in this browser, by `web/glue/drafts.ts`, and the list to reopen it from.

use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::widgets::Icon;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    pub type Drafts;
    #[wasm_bindgen(constructor)]
    pub fn new(kind: &str, on_saved: JsValue) -> Drafts;
    #[wasm_bindgen(constructor)]
    pub fn aside(kind: &str, on_saved: JsValue, is_aside: bool) -> Drafts;
    #[wasm_bindgen(method)]
    pub fn resume(this: &Drafts) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn open(this: &Drafts, key: &str) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn start(this: &Drafts, texts: JsValue);
    #[wasm_bindgen(method)]
    pub fn set(this: &Drafts, name: &str, text: &str);
    /// `make` is called for the text when it is saved.
    #[wasm_bindgen(method, js_name = set)]
    pub fn set_later(this: &Drafts, name: &str, make: &JsValue);
    #[wasm_bindgen(method, js_name = saveSoon)]
    pub fn save_soon(this: &Drafts);
    #[wasm_bindgen(method)]
    pub fn flush(this: &Drafts);
    #[wasm_bindgen(method)]
    pub fn fork(this: &Drafts);
    #[wasm_bindgen(method)]
    fn others(this: &Drafts, title_name: &str) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn discard(this: &Drafts, key: &str);
}

/// A draft's key, time and title.
pub type Entry = (String, String, String);

impl Drafts {
    /// All but the one that is open. The text of that name is the title.
    pub fn entries(&self, title_name: &str) -> Vec<Entry> {
        serde_wasm_bindgen::from_value(self.others(title_name)).unwrap_or_default()
    }
}

pub fn list(entries: &[Entry], delete: &'static str, on_open: Callback<String>, on_discard: Callback<String>) -> Html {
    let entry = |(key, time, title): &Entry| {
        let with_key = |handler: &Callback<String>| {
            let key = key.clone();
            handler.reform(move |_| key.clone())
        };
        html! {
            <li>
                <button onclick={with_key(&on_open)}>
                    <code>{ if title.is_empty() { "Untitled" } else { title } }</code>
                    <span class="quiet">{ time }</span>
                </button>
                { Icon::Close.button(delete, false, with_key(&on_discard)) }
            </li>
        }
    };
    html! { <ul class="drafts">{ for entries.iter().map(entry) }</ul> }
}
