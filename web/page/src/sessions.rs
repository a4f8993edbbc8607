//! The sandbox's sessions: saved as they grow, reopened, and shared as links. Opening one never replaces another.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Promise;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use wire::{History, Reply, Request};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::drafts::{self, Drafts};
use crate::engine::{Change, Engine};
use crate::learn::Guide;
use crate::texts::{Texts, from_json, to_json};
use crate::widgets::{button, paragraph};
use crate::{glue, link, sandbox};

/// Names its drafts and its links.
const KIND: &str = "sandbox";
/// A draft's texts. The history is in JSON, and is missing if nothing was run.
const HISTORY: &str = "history";
const EDITOR: &str = "editor";
const TITLE: &str = "title";
const TITLE_CHARACTERS: usize = 100;
const KEPT: &str = "The original is kept under Earlier sessions, in the sandbox.";

/// What a link carries.
#[derive(Serialize, Deserialize)]
struct Linked {
    history: History,
    editor: Option<String>,
}

pub struct Store {
    drafts: Drafts,
    /// For what is done on a lesson's tables.
    lesson_drafts: Drafts,
    /// A function that gives the texts of the sandbox's history.
    history_texts: JsValue,
    /// The saved session waits until the sandbox is needed, so that it never holds up a lesson.
    is_resumed: Cell<bool>,
    /// The opening script alone is not worth saving.
    is_opening: Cell<bool>,
}

impl Store {
    pub fn new(engine: Rc<Engine>) -> Self {
        let history_texts = move || texts_of(&engine.history()).to_object();
        Self {
            drafts: Drafts::of(KIND),
            lesson_drafts: Drafts::aside(KIND),
            history_texts: Closure::<dyn Fn() -> JsValue>::new(history_texts).into_js_value(),
            is_resumed: Cell::default(),
            is_opening: Cell::default(),
        }
    }

    pub fn flush(&self) {
        self.drafts.flush();
    }

    /// What was done on a lesson's tables becomes an earlier session.
    pub fn close_lesson(&self) {
        self.lesson_drafts.start_empty();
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
        self.store().is_resumed.set(!self.0.is_saving());
        follow();
        glue::on_fragment(Closure::<dyn Fn()>::new(follow).into_js_value());
    }

    /// Brings back this tab's session, or else the latest, the first time that it is needed.
    pub fn resume(&self) {
        if self.store().is_resumed.replace(true) {
            return;
        }
        if glue::mark_replay(false) {
            self.store().drafts.start_empty();
            self.0.announce(format!("The page stopped while it was reopening your session. {KEPT}"));
        } else if let Some(history) = self.read(self.store().drafts.resume()) {
            self.restore(history);
        }
    }

    pub async fn link(&self) -> Result<String, String> {
        let editor = Some(sandbox::text(&self.0.state()).to_string());
        let (history, sent) = (Rc::new(Cell::new(None)), &self.0);
        let answered = Promise::new(&mut |resolve, _| {
            let history = history.clone();
            sent.ask(Request::History, move |reply| {
                history.set(if let Reply::History(history) = reply { Some(history) } else { None });
                resolve.call0(&JsValue::NULL).unwrap_throw();
            });
        });
        JsFuture::from(answered).await.ok();
        let history = history.take().ok_or("The engine stopped. Try again.")?;
        link::make_record(KIND, &Linked { history, editor }).await
    }

    pub fn edited(&self, text: String) {
        let (state, Store { drafts, lesson_drafts, .. }) = (self.0.state(), self.store());
        if text == sandbox::text(&state).as_str() {
            return;
        }
        if self.0.is_saving() {
            if state.course.in_lesson { lesson_drafts } else { drafts }.set(EDITOR, &text);
        }
        if state.course.in_lesson {
            self.0.update(|state| state.course.scratch = Some(text.into()));
            self.save_lesson();
        } else {
            self.0.update(|state| state.draft = Some(text.into()));
        }
    }

    pub fn changed(&self, change: Change) {
        match change {
            Change::Diverges(step) => {
                self.store().drafts.fork();
                let number = step + 1;
                self.0.announce(format!(
                    "From statement {number} on, the session did not replay as it first ran. {KEPT}"
                ));
            }
            Change::Moved if self.store().is_opening.get() || !self.0.is_saving() => {}
            Change::Moved => self.store().drafts.set_later(&self.store().history_texts),
        }
    }

    /// Saves the lesson's tables as a session, to which a reload returns.
    pub fn save_lesson(&self) {
        if !self.0.is_saving() {
            return;
        }
        glue::set_fragment(KIND);
        let (this, editor) = (self.clone(), sandbox::text(&self.0.state()));
        self.0.ask(Request::History, move |reply| {
            let Reply::History(history) = reply else { return };
            let mut texts = texts_of(&history);
            texts.set(EDITOR, &this.0.update(|state| state.course.scratch.clone()).unwrap_or(editor));
            this.store().lesson_drafts.replace(texts.to_object());
        });
    }

    fn store(&self) -> &Store {
        self.0.store()
    }

    fn run_opening(&self, then: impl FnOnce() + 'static) {
        let this = self.clone();
        self.store().is_opening.set(true);
        self.0.run_quietly(sandbox::EXAMPLES, move |_| {
            this.store().is_opening.set(false);
            then();
        });
    }

    /// Puts a draft's text in the editor, and gives its history.
    fn read(&self, texts: JsValue) -> Option<History> {
        let texts = Texts::from_object(texts);
        self.0.update(|state| state.draft = texts.find(EDITOR).map(Into::into));
        let history = from_json(&texts.find(HISTORY)?);
        if history.is_none() {
            self.store().drafts.fork();
            self.0.announce("The saved session is damaged, and cannot be opened.".into());
        }
        history
    }

    fn restore(&self, history: History) {
        glue::mark_replay(true);
        self.0.point(Default::default());
        self.0.change_now(Request::Restore(history), |_| _ = glue::mark_replay(false));
    }

    fn open(&self, texts: JsValue) {
        let history = self.read(texts);
        let is_new = history.is_none();
        self.restore(history.unwrap_or_default());
        if is_new {
            self.run_opening(|| {});
        }
    }

    fn start_new(&self) {
        self.store().drafts.start_empty();
        self.open(Texts::default().to_object());
    }

    async fn follow_link(self) {
        let Linked { history, editor } = match link::take_record(KIND).await {
            Ok(Some(linked)) => linked,
            Ok(None) => return,
            Err(message) => return self.0.announce(message),
        };
        let (mut texts, drafts) = (texts_of(&history), &self.store().drafts);
        texts.set(EDITOR, &editor.unwrap_or_default());
        self.store().is_resumed.set(true);
        Guide(self.0.clone()).leave();
        if self.0.is_saving() {
            drafts.start(texts.to_object());
            // The address no longer holds it.
            drafts.save();
            if !drafts.entries(TITLE).is_empty() {
                self.0.announce("This session came from a link. Your own is kept under Earlier sessions.".into());
            }
        }
        self.open(texts.to_object());
    }
}

/// The title is the start of the last statement.
fn texts_of(history: &History) -> Texts {
    let title = history.steps.last().map(|step| wire::words::shortened(&step.sql, TITLE_CHARACTERS));
    Texts::of(&[(HISTORY, &to_json(history)), (TITLE, &title.unwrap_or_default())])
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
            entries.set(sessions.store().drafts.entries(TITLE));
        })
    };
    let on_open = on(|sessions, key| sessions.open(sessions.store().drafts.open(key)));
    let refresh = on(|_, _| {}).reform(|()| String::new());
    html! {
        <details class="fold" ontoggle={refresh.reform(|_| ())}>
            <summary>{ "Earlier sessions" }</summary>
            { paragraph("quiet", "Each session is saved in this browser as you work.") }
            { drafts::list(&entries, "Delete this session", on_open, refresh.clone()) }
            { button("New session", on(|sessions, _| sessions.start_new()).reform(|_| String::new())) }
        </details>
    }
}
