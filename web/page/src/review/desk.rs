//! Review mode's state, and its talk with the worker: the hits at once, and the rest when the typing pauses.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use report::{Input, Problem};
use wasm_bindgen::prelude::*;
use wire::review::{Answer, Question};
use wire::{Reply, Request};
use yew::prelude::*;

use super::example;
use crate::controller::Controller;
use crate::drafts::{Drafts, Entry};
use crate::texts::Texts;
use crate::{glue, link};

/// Names its drafts and its links.
pub const KIND: &str = "review";
const PAUSE_MS: u32 = 350;

#[derive(Default)]
pub struct State {
    pub texts: Texts,
    /// Counts the times that all the texts were replaced.
    pub loads: usize,
    /// While a text is in error, its hits and report are the last good ones.
    pub answer: Answer,
    /// Whether the hits, and whether the rest, are for the texts as they stand.
    pub has_fresh_hits: bool,
    pub has_fresh_report: bool,
    /// The typing has paused, so an error is no longer a half-typed word.
    pub is_settled: bool,
    pub is_working: bool,
    pub notice: Option<String>,
    pub others: Vec<Entry>,
}

#[derive(Clone)]
pub struct Desk(Rc<Shared>);

struct Shared {
    controller: Controller,
    drafts: Drafts,
    state: RefCell<State>,
    on_change: RefCell<Callback<()>>,
    /// Count the changes to any text, and to the sources.
    revision: Cell<usize>,
    edition: Cell<usize>,
    /// One question is asked at a time; changes meanwhile come to one more.
    is_asking: Cell<bool>,
    pause: Cell<Option<Timeout>>,
}

thread_local! {
    /// It outlives the mode, so that a visit to a lesson loses nothing.
    static DESK: OnceCell<Desk> = const { OnceCell::new() };
}

/// Its state changes in place, so whatever holds it is always drawn again.
impl PartialEq for Desk {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}

impl Desk {
    pub fn of(controller: &Controller) -> Self {
        DESK.with(|desk| desk.get_or_init(|| Self::new(controller.clone())).clone())
    }

    fn new(controller: Controller) -> Self {
        let drafts = Drafts::of(KIND);
        let state = State { texts: Texts::from_object(drafts.resume()), ..State::default() };
        let desk = Self(Rc::new(Shared {
            controller,
            drafts,
            state: state.into(),
            on_change: RefCell::default(),
            revision: Cell::default(),
            edition: Cell::default(),
            is_asking: Cell::default(),
            pause: Cell::default(),
        }));
        let this = desk.clone();
        glue::on_fragment(Closure::<dyn Fn()>::new(move || this.follow_link()).into_js_value());
        desk
    }

    /// The mode has been opened.
    pub fn attend(&self, on_change: Callback<()>) {
        self.0.on_change.replace(on_change);
        self.list_others();
        self.follow_link();
        self.changed(true, 0);
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.0.state.borrow()
    }

    /// An event handler that calls the desk.
    pub fn on<E: 'static>(&self, handle: impl Fn(&Desk, E) + 'static) -> Callback<E> {
        let this = self.clone();
        Callback::from(move |event| handle(&this, event))
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.state.borrow_mut());
        let on_change = self.0.on_change.borrow().clone();
        on_change.emit(());
    }

    pub fn edit(&self, name: &str, text: &str) {
        if *self.state().texts.get(name) != *text {
            self.0.state.borrow_mut().texts.set(name, text);
            self.0.drafts.set(name, text);
            self.changed(Texts::is_source(name), PAUSE_MS);
        }
    }

    /// What was there stays among the drafts.
    pub fn start(&self, texts: Texts) {
        self.0.drafts.start(texts.to_object());
        self.load(texts);
    }

    pub fn start_at_production_size(&self) {
        let this = self.clone();
        self.0.controller.ask(Request::ExampleListing, move |reply| {
            if let Reply::Listing(listing) = reply {
                this.start(example::at_production_size(&listing));
            }
        });
    }

    pub fn reopen(&self, key: &str) {
        self.load(Texts::from_object(self.0.drafts.open(key)));
    }

    pub fn list_others(&self) {
        let others = self.0.drafts.entries(Input::Patch.name());
        self.update(|state| state.others = others);
    }

    fn load(&self, texts: Texts) {
        self.update(|state| *state = State { texts, loads: state.loads + 1, ..State::default() });
        self.list_others();
        self.changed(true, 0);
    }

    fn follow_link(&self) {
        let this = self.clone();
        wasm_bindgen_futures::spawn_local(async move {
            let notice = match link::take(KIND).await {
                Ok(None) => return,
                Ok(Some(texts)) => {
                    this.start(texts);
                    // The address no longer holds it.
                    this.0.drafts.save();
                    let has_others = !this.state().others.is_empty();
                    has_others
                        .then(|| "This review came from a link. Your own work is kept under Earlier reviews.".into())
                }
                Err(message) => Some(message),
            };
            this.update(|state| state.notice = notice);
        });
    }

    fn changed(&self, in_sources: bool, pause_ms: u32) {
        self.0.revision.update(|revision| revision + 1);
        self.0.edition.update(|edition| edition + usize::from(in_sources));
        self.update(|state| (state.has_fresh_hits, state.has_fresh_report, state.is_settled) = (false, false, false));
        let this = self.clone();
        self.0.pause.set(Some(Timeout::new(pause_ms, move || {
            this.0.state.borrow_mut().is_settled = true;
            this.ask(false);
        })));
        // Preparing the sources may be slow, so that waits for the pause too.
        if !in_sources {
            self.ask(false);
        }
    }

    fn ask(&self, with_sources: bool) {
        if self.0.is_asking.replace(true) {
            return;
        }
        let question = {
            let State { texts, is_settled, .. } = &*self.state();
            let sources = with_sources.then(|| texts.sources());
            Question { edition: self.0.edition.get(), sources, request: texts.request(), is_thorough: *is_settled }
        };
        let (this, revision, is_thorough) = (self.clone(), self.0.revision.get(), question.is_thorough);
        self.0.controller.ask(Request::Review(Box::new(question)), move |reply| {
            this.0.is_asking.set(false);
            // What was stopped, or stopped the engine, is not tried again at more length.
            let is_thorough = is_thorough || matches!(reply, Reply::Failed(_));
            let answer = match reply {
                Reply::NeedsSources => return this.ask(true),
                _ if revision != this.0.revision.get() => return this.ask(false),
                Reply::Reviewed(answer) => *answer,
                Reply::Failed(wire::Problem { name, message, .. }) => {
                    let problem = Problem { input: Input::Patch, name, message, span: None };
                    Answer { problems: vec![problem], ..Answer::default() }
                }
                _ => return,
            };
            this.update(|state| state.receive(answer, is_thorough));
            if !is_thorough && this.state().is_settled {
                this.ask(false);
            }
        });
        self.update(|state| state.is_working = true);
    }
}

impl State {
    fn receive(&mut self, new: Answer, is_thorough: bool) {
        let old = std::mem::take(&mut self.answer);
        (self.has_fresh_hits, self.has_fresh_report) = (new.hits.is_some(), new.thorough.is_some());
        self.is_working = false;
        self.answer = match new {
            Answer { hits: None, .. } if new.problems.is_empty() => new,
            _ => Answer {
                hits: new.hits.or(old.hits),
                thorough: new.thorough.or(old.thorough),
                queries: new.queries.or(old.queries),
                // A new error waits for the pause, and one that was put right goes at once.
                problems: if is_thorough || !old.problems.is_empty() { new.problems } else { Vec::new() },
                ..new
            },
        };
    }
}
