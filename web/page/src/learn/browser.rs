//! The browser code in `web/glue/{learn,storage}.ts`.

use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    #[wasm_bindgen(js_name = loadRecord)]
    pub fn load_record(key: &str) -> JsValue;
    #[wasm_bindgen(js_name = saveRecord)]
    pub fn save_record(key: &str, record: JsValue);

    /// Without its `#`.
    pub fn fragment() -> String;
    #[wasm_bindgen(js_name = setFragment)]
    pub fn set_fragment(text: &str);

    /// `open` takes the file's name and text.
    #[wasm_bindgen(js_name = onLessonFile)]
    pub fn on_lesson_file(open: JsValue);
    pub fn download(name: &str, text: &str);

    #[wasm_bindgen(js_name = showLessonPlace)]
    pub fn show_lesson_place(scroller: &Element);
}
