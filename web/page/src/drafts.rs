//! Work that is kept in this browser, by `web/glue/drafts.ts`, and the list to reopen it from.

use js_sys::Array;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::glue;
use crate::widgets::Icon;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    /// All the drafts of one kind, one of which is open. Texts go in and out as objects.
    pub type Drafts;
    #[wasm_bindgen(js_name = draftsOf)]
    fn drafts_of(kind: &str, is_aside: bool) -> Drafts;
    #[wasm_bindgen(method)]
    pub fn resume(this: &Drafts) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn open(this: &Drafts, key: &str) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn start(this: &Drafts, texts: JsValue);
    #[wasm_bindgen(method)]
    pub fn fork(this: &Drafts);
    #[wasm_bindgen(method)]
    pub fn set(this: &Drafts, name: &str, text: &str);
    #[wasm_bindgen(method)]
    pub fn replace(this: &Drafts, texts: JsValue);
    #[wasm_bindgen(method, js_name = setLater)]
    pub fn set_later(this: &Drafts, make_texts: &JsValue);
    #[wasm_bindgen(method)]
    pub fn save(this: &Drafts);
    #[wasm_bindgen(method)]
    pub fn flush(this: &Drafts);
    #[wasm_bindgen(method)]
    fn others(this: &Drafts, title_name: &str) -> Array;
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    key: String,
    time: String,
    title: String,
}

impl Drafts {
    pub fn of(kind: &str) -> Self {
        drafts_of(kind, false)
    }

    /// For side work, which leaves the open draft of that kind as it is.
    pub fn aside(kind: &str) -> Self {
        drafts_of(kind, true)
    }

    pub fn start_empty(&self) {
        self.start(js_sys::Object::new().into());
    }

    /// All but the one that is open. The text of that name is the title.
    pub fn entries(&self, title_name: &str) -> Vec<Entry> {
        let entry = |entry: JsValue| {
            let [key, time, title] = [0, 1, 2].map(|at| Array::from(&entry).get(at).as_string().unwrap_or_default());
            Entry { key, time, title }
        };
        self.others(title_name).iter().map(entry).collect()
    }
}

pub fn list(entries: &[Entry], delete: &'static str, on_open: Callback<String>, on_deleted: Callback<()>) -> Html {
    let entry = |Entry { key, time, title }: &Entry| {
        let (opened, deleted) = (key.clone(), key.clone());
        html! {
            <li>
                <button onclick={on_open.reform(move |_| opened.clone())}>
                    <code>{ if title.is_empty() { "Untitled" } else { title } }</code>
                    <span class="quiet">{ time }</span>
                </button>
                { Icon::Close.button(delete, false, on_deleted.reform(move |_| glue::discard(&deleted))) }
            </li>
        }
    };
    html! { <ul class="drafts">{ for entries.iter().map(entry) }</ul> }
}
