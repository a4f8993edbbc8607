//! The sandbox's sessions: saved as they grow, reopened, and shared as links. Opening one never replaces another.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{JSON, Promise};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use wire::{History, Reply, Request};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::drafts::{self, Drafts};
use crate::engine::{Change, Engine};
use crate::learn::Guide;
use crate::talk::Layout;
use crate::{glue, sandbox};

/// Names its drafts and its links.
const KIND: &str = "sandbox";
const KEPT: &str = "The original is kept under Earlier sessions, in the sandbox.";

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    #[wasm_bindgen(js_name = markReplay)]
    fn mark_replay(is_running: bool) -> bool;
    #[wasm_bindgen(js_name = watchStorage)]
    fn watch_storage(warn: &JsValue);
}

/// A draft's texts.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// A `History` in JSON.
    history: Option<String>,
    editor: Option<String>,
}

/// What a link carries.
#[derive(Serialize, Deserialize)]
struct Linked {
    history: History,
    editor: Option<String>,
}

pub struct Store {
    drafts: Drafts,
    /// For what is run on a lesson's tables, with its history as last saved.
    lesson_drafts: Drafts,
    lesson_history: RefCell<History>,
    /// A function that gives the sandbox's history in JSON.
    history_text: JsValue,
    /// The saved session waits until the sandbox is needed, so that it never holds up a lesson.
    is_resumed: Cell<bool>,
    /// The opening script alone is not worth saving.
    is_opening: Cell<bool>,
}

impl Store {
    pub fn new(engine: Rc<Engine>, warn: Callback<String>) -> Self {
        let warn = Closure::<dyn Fn(String)>::new(move |warning| warn.emit(warning)).into_js_value();
        watch_storage(&warn);
        Self {
            drafts: Drafts::new(KIND, warn.clone()),
            lesson_drafts: Drafts::aside(KIND, warn, true),
            lesson_history: RefCell::default(),
            history_text: Closure::<dyn Fn() -> String>::new(move || json(&engine.history())).into_js_value(),
            is_resumed: Cell::default(),
            is_opening: Cell::default(),
        }
    }

    pub fn flush(&self) {
        self.drafts.flush();
        self.lesson_drafts.flush();
    }
}

#[derive(Clone)]
pub struct Sessions(pub Controller);

impl Sessions {
    /// Runs the opening script, and follows links from now on.
    pub fn start(&self, then: impl FnOnce() + 'static) {
        self.run_opening(then);
        let this = self.clone();
        let follow = move || spawn_local(this.clone().follow_link());
        self.store().is_resumed.set(!self.is_saving());
        follow();
        glue::on_fragment(Closure::<dyn Fn()>::new(follow).into_js_value());
    }

    /// Brings back this tab's session, or else the latest, the first time that it is needed.
    pub fn resume(&self) {
        if self.store().is_resumed.replace(true) {
            return;
        }
        if mark_replay(false) {
            self.store().drafts.start(js_sys::Object::new().into());
            self.0.announce(format!("The page stopped while it was reopening your session. {KEPT}"));
        } else if let Some(history) = self.read(self.store().drafts.resume()) {
            self.restore(history);
        }
    }

    pub async fn link(&self) -> Result<JsValue, JsValue> {
        let linked = Promise::new(&mut |resolve, reject| {
            let editor =
                self.0.update(|state| state.draft.as_deref().filter(|_| !state.course.in_lesson).map(Into::into));
            self.0.ask(Request::History, move |reply| {
                let settled = match reply {
                    Reply::History(history) => resolve.call1(&JsValue::NULL, &to_js(&Linked { history, editor })),
                    _ => reject.call1(&JsValue::NULL, &js_sys::Error::new("The engine stopped. Try again.")),
                };
                settled.unwrap_throw();
            });
        });
        glue::pack_link(KIND, JsFuture::from(linked).await?).await
    }

    pub fn edited(&self, text: String) {
        let state = self.0.state();
        if text == sandbox::text(&state).as_str() {
            return;
        }
        if state.course.in_lesson {
            return self.save_lesson(Some(text));
        }
        if self.is_saving() {
            self.store().drafts.set("editor", &text);
        }
        self.0.update(|state| state.draft = Some(text.into()));
    }

    pub fn changed(&self, change: Change) {
        match change {
            Change::Diverges(step) => {
                self.store().drafts.fork();
                self.0.announce(format!(
                    "From statement {} on, the session did not replay as it first ran. {KEPT}",
                    step + 1
                ));
            }
            Change::Moved if self.store().is_opening.get() => {}
            Change::Moved => self.save(),
        }
    }

    /// The next lesson will take this one's session away, so what was done on it becomes an earlier session.
    pub fn save_lesson(&self, editor: Option<String>) {
        let this = self.clone();
        self.0.ask(Request::History, move |reply| {
            let (Reply::History(history), true) = (reply, this.is_saving()) else { return };
            let Store { lesson_drafts, lesson_history, .. } = this.store();
            if !history.steps.starts_with(&lesson_history.borrow().steps) {
                lesson_drafts.start(js_sys::Object::new().into());
            }
            lesson_drafts.set("history", &json(&history));
            if let Some(editor) = &editor {
                lesson_drafts.set("editor", editor);
            }
            lesson_drafts.set("title", &title(&history));
            lesson_history.replace(history);
        });
    }

    fn store(&self) -> &Store {
        self.0.store()
    }

    /// A slide or a wiki page leaves nothing among the reader's own sessions.
    pub fn is_saving(&self) -> bool {
        self.0.update(|state| state.talk.layout != Layout::Embed)
    }

    fn save(&self) {
        if self.is_saving() {
            let Store { drafts, history_text, .. } = self.store();
            drafts.set_later("history", history_text);
            drafts.set("title", &title(&self.0.engine().history()));
        }
    }

    fn run_opening(&self, then: impl FnOnce() + 'static) {
        let this = self.clone();
        self.store().is_opening.set(true);
        self.0.run_quietly(sandbox::EXAMPLES, move |_| {
            this.store().is_opening.set(false);
            then();
        });
    }

    /// Puts a draft's text in the editor. It has no history if nothing was run.
    fn read(&self, texts: JsValue) -> Option<History> {
        let Saved { history, editor } = serde_wasm_bindgen::from_value(texts).unwrap_or_default();
        self.0.update(|state| state.draft = editor.map(Into::into));
        let history = JSON::parse(&history?).ok().and_then(|json| serde_wasm_bindgen::from_value(json).ok());
        if history.is_none() {
            self.store().drafts.fork();
            self.0.announce("The saved session is damaged, and cannot be opened.".into());
        }
        history
    }

    fn restore(&self, history: History) {
        mark_replay(true);
        self.0.point(Default::default());
        self.0.change_now(Request::Restore(history), |_| _ = mark_replay(false));
    }

    fn open(&self, texts: JsValue) {
        let history = self.read(texts);
        let is_new = history.is_none();
        self.restore(history.unwrap_or_default());
        if is_new {
            self.run_opening(|| {});
        }
    }

    fn begin(&self, saved: &Saved) {
        if self.is_saving() {
            self.store().drafts.start(to_js(saved));
        }
        self.open(to_js(saved));
    }

    async fn follow_link(self) {
        match glue::unpack(KIND).await {
            Ok(Some(Linked { history, editor })) => {
                self.store().is_resumed.set(true);
                Guide(self.0.clone()).leave();
                self.begin(&Saved { history: Some(json(&history)), editor: Some(editor.unwrap_or_default()) });
                // The address no longer holds it.
                self.save();
                if self.is_saving() && !self.store().drafts.entries("title").is_empty() {
                    self.0.announce("This session came from a link. Your own is kept under Earlier sessions.".into());
                }
            }
            Ok(None) => {}
            Err(message) => self.0.announce(message),
        }
    }
}

fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_throw()
}

fn json(history: &History) -> String {
    JSON::stringify(&to_js(history)).map(Into::into).unwrap_or_default()
}

/// The start of the last statement.
fn title(history: &History) -> String {
    history.steps.last().map_or_else(String::new, |step| step.sql.chars().take(100).collect())
}

#[component]
pub fn EarlierSessions() -> Html {
    let sessions = Sessions(use_controller());
    let entries = use_state(Vec::new);
    // Every handler lists them afresh, since another tab may have added some.
    let on = |handle: fn(&Sessions, &str)| {
        let (sessions, entries) = (sessions.clone(), entries.setter());
        Callback::from(move |key: String| {
            sessions.store().flush();
            handle(&sessions, &key);
            entries.set(sessions.store().drafts.entries("title"));
        })
    };
    let on_open = on(|sessions, key| sessions.open(sessions.store().drafts.open(key)));
    let on_discard = on(|sessions, key| sessions.store().drafts.discard(key));
    let on_new = on(|sessions, _| sessions.begin(&Saved::default()));
    html! {
        <details class="fold" ontoggle={on(|_, _| {}).reform(|_| String::new())}>
            <summary>{ "Earlier sessions" }</summary>
            <p class="quiet">{ "Each session is saved in this browser as you work." }</p>
            { drafts::list(&entries, "Delete this session", on_open, on_discard) }
            <button class="button" onclick={on_new.reform(|_| String::new())}>{ "New session" }</button>
        </details>
    }
}
