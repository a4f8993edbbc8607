//! The browser code in `web/glue`.

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{Element, KeyboardEvent};

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    /// Defines `window.partscope.run`, which passes the script and its promise's `resolve` and `reject`.
    pub fn expose(run: &Closure<dyn Fn(String, Function, Function)>);

    #[wasm_bindgen(catch, js_name = loadEditor)]
    pub async fn load_editor() -> Result<JsValue, JsValue>;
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
    #[wasm_bindgen(js_name = showLessonPlace)]
    pub fn show_lesson_place(scroller: &Element);
    #[wasm_bindgen(js_name = jumpTo)]
    pub fn jump_to(id: &str);

    #[wasm_bindgen(js_name = watchStorage)]
    pub fn watch_storage(warn: JsValue);
    #[wasm_bindgen(js_name = loadRecord)]
    pub fn load_record(key: &str) -> JsValue;
    #[wasm_bindgen(js_name = saveProgress)]
    pub fn save_progress(key: &str, record: JsValue);
    pub fn discard(key: &str);
    #[wasm_bindgen(js_name = markReplay)]
    pub fn mark_replay(is_running: bool) -> bool;

    #[wasm_bindgen(catch, js_name = makeLink)]
    pub async fn make_link(kind: &str, texts: JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = takeLink)]
    pub async fn take_link(kind: &str) -> Result<JsValue, JsValue>;
    /// `on_text` takes the file's name and its text.
    #[wasm_bindgen(js_name = acceptFiles)]
    pub fn accept_files(
        element: &Element,
        on_text: &Closure<dyn Fn(String, String)>,
        on_refusal: &Closure<dyn Fn(String)>,
    );
    pub fn download(name: &str, text: &str);
    #[wasm_bindgen(js_name = copyText)]
    pub async fn copy_text(text: &str) -> JsValue;
    #[wasm_bindgen(catch, js_name = savePicture)]
    pub async fn save_picture(format: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = saveOffline)]
    pub async fn save_offline(link: &str) -> Result<JsValue, JsValue>;

    pub fn fragment() -> String;
    #[wasm_bindgen(js_name = setFragment)]
    pub fn set_fragment(text: &str);
    #[wasm_bindgen(js_name = onFragment)]
    pub fn on_fragment(follow: JsValue);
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
    #[wasm_bindgen(js_name = openEditor)]
    pub fn open_editor(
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
