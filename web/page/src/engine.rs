//! The line to the worker. If the worker dies or is stopped, another takes over and replays the session.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker};
use wire::{History, LearnRequest, Message, Problem, Progress, Reply, Request};
use yew::Callback;

const CRASHED: &str = "ENGINE_STOPPED";

/// What has happened to the sandbox's history.
pub enum Change {
    Moved,
    /// A replay gave another history from this step on, which is about to take the old one's place.
    Diverges(usize),
}

/// The request in progress.
#[derive(Clone, PartialEq)]
pub struct Work {
    pub progress: Progress,
    pub is_replay: bool,
    pub milliseconds: u32,
}

struct Pending {
    request: Request,
    /// `None` for a replayed request, which nobody waits for.
    then: Option<Box<dyn FnOnce(Reply)>>,
}

pub struct Engine {
    spawn_worker: Function,
    on_message: Closure<dyn Fn(MessageEvent)>,
    on_change: RefCell<Callback<Change>>,
    /// `None` after one failed to start. The next request tries again.
    worker: RefCell<Option<Worker>>,
    has_started: Cell<bool>,
    pending: RefCell<VecDeque<Pending>>,
    /// Of the first of `pending`, and when its turn came.
    progress: RefCell<Progress>,
    since: Cell<f64>,
    /// A new worker needs the sandbox's history, and the answered requests that changed the lessons.
    history: RefCell<History>,
    journal: RefCell<Vec<Request>>,
}

impl Engine {
    pub fn new(spawn_worker: Function) -> Rc<Self> {
        let engine = Rc::<Self>::new_cyclic(|engine| {
            let engine = engine.clone();
            let on_message = Closure::new(move |event: MessageEvent| {
                if let Some(engine) = engine.upgrade() {
                    engine.receive(event.data());
                }
            });
            Self {
                spawn_worker,
                on_message,
                on_change: RefCell::default(),
                worker: RefCell::default(),
                has_started: Cell::default(),
                pending: RefCell::default(),
                progress: RefCell::default(),
                since: Cell::default(),
                history: RefCell::default(),
                journal: RefCell::default(),
            }
        });
        engine.spawn();
        engine
    }

    pub fn subscribe(&self, on_change: Callback<Change>) {
        self.on_change.replace(on_change);
    }

    pub fn history(&self) -> Ref<'_, History> {
        self.history.borrow()
    }

    pub fn work(&self) -> Option<Work> {
        let pending = self.pending.borrow();
        let is_replay = matches!(pending.front()?.request, Request::Restore(_));
        let milliseconds = if self.has_started.get() { (Date::now() - self.since.get()) as u32 } else { 0 };
        Some(Work { progress: self.progress.borrow().clone(), is_replay, milliseconds })
    }

    pub fn ask(&self, request: Request, then: impl FnOnce(Reply) + 'static) {
        if self.worker.borrow().is_none() {
            self.restart(self.history().clone(), None);
        }
        if let Request::Restore(history) = &request {
            self.history.replace(history.clone());
        }
        self.send(Pending { request, then: Some(Box::new(then)) });
    }

    /// Gives up the request in progress, which fails with this name and message. A replay is cut short before the
    /// statement that it had reached, so one that kills the worker cannot do so twice.
    pub fn abandon(&self, name: &str, message: &str) {
        let mut unanswered = self.pending.take();
        let failed = match unanswered.pop_front() {
            Some(Pending { request: Request::Restore(mut history), then }) if !history.steps.is_empty() => {
                history.steps.truncate(self.progress.borrow().done);
                self.restart(history, then);
                None
            }
            abandoned => {
                // The sandbox's history has the statements that ran before. A lesson's session has only the journal.
                if let Some(Pending { request: Request::Run { script, .. }, .. }) = &abandoned
                    && self
                        .journal
                        .borrow()
                        .iter()
                        .any(|request| matches!(request, Request::Learn(LearnRequest::Play(_))))
                {
                    self.record(Request::Rerun { script: script.clone(), statements: self.progress.borrow().done });
                }
                self.restart(self.history().clone(), None);
                abandoned
            }
        };
        unanswered.into_iter().for_each(|pending| self.send(pending));
        if let Some(pending) = failed {
            pending.fail(name, message);
        }
    }

    fn spawn(&self) {
        let worker: Worker = self.spawn_worker.call0(&JsValue::NULL).unwrap_throw().unchecked_into();
        worker.set_onmessage(Some(self.on_message.as_ref().unchecked_ref()));
        self.worker.replace(Some(worker));
        self.has_started.set(false);
    }

    fn terminate(&self) {
        if let Some(worker) = self.worker.take() {
            worker.set_onmessage(None);
            worker.terminate();
        }
    }

    fn restart(&self, history: History, then: Option<Box<dyn FnOnce(Reply)>>) {
        self.terminate();
        self.spawn();
        self.send(Pending { request: Request::Restore(history), then });
        self.journal.take().into_iter().for_each(|request| self.send(Pending { request, then: None }));
    }

    fn send(&self, pending: Pending) {
        let message = serde_wasm_bindgen::to_value(&pending.request).unwrap_throw();
        if self.pending.borrow().is_empty() {
            self.begin_next();
        }
        self.pending.borrow_mut().push_back(pending);
        if let Some(worker) = &*self.worker.borrow() {
            worker.post_message(&message).unwrap_throw();
        }
    }

    fn begin_next(&self) {
        self.progress.take();
        self.since.set(Date::now());
    }

    fn receive(&self, message: JsValue) {
        if let Some(error) = message.dyn_ref::<js_sys::Error>() {
            return self.recover(&String::from(error.message()));
        }
        if !self.has_started.replace(true) {
            self.begin_next();
        }
        let Message { growth, progress, reply } = serde_wasm_bindgen::from_value(message).unwrap_throw();
        let is_in_history = growth.is_some();
        if let Some((kept, rest)) = growth {
            self.grow(kept, rest);
        }
        self.progress.replace(progress.unwrap_or_default());
        let Some(reply) = reply else { return };
        let Some(Pending { request, then }) = self.pending.borrow_mut().pop_front() else { return };
        self.begin_next();
        if !is_in_history {
            self.record(request);
        }
        if let Some(then) = then {
            then(reply);
        }
    }

    fn recover(&self, cause: &str) {
        if self.has_started.get() {
            // Chromium throws a RangeError for a full stack, and Firefox an InternalError. Rust traps on a full heap.
            let reason = match cause.contains("call stack") || cause.contains("recursion") {
                true => "This is nested more deeply than the browser's stack allows.",
                false => {
                    "The engine stopped here, most likely at the limit of memory: a browser gives it 4 GiB at most."
                }
            };
            return self.abandon(CRASHED, &format!("{reason} All that ran before is kept. ({cause})"));
        }
        self.terminate();
        for pending in self.pending.take() {
            match pending {
                Pending { request, then: None } => self.record(request),
                _ => pending.fail(CRASHED, &format!("The engine could not start. Reload the page. ({cause})")),
            }
        }
    }

    fn grow(&self, kept: usize, rest: History) {
        let is_restore = |pending: &Pending| matches!(pending.request, Request::Restore(_));
        // `history` is already that of the session which is to be opened next.
        if self.pending.borrow().iter().skip(1).any(is_restore) {
            return;
        }
        if self.pending.borrow().front().is_some_and(is_restore) {
            let same = self.history().steps.iter().zip(&rest.steps).take_while(|(old, new)| old == new).count();
            if same == self.history().steps.len() {
                return;
            }
            self.on_change.borrow().emit(Change::Diverges(same));
        }
        let mut steps = self.history.take().steps;
        steps.truncate(kept);
        steps.extend(rest.steps);
        self.history.replace(History { steps, ..rest });
        self.on_change.borrow().emit(Change::Moved);
    }

    fn record(&self, request: Request) {
        let journal = &mut *self.journal.borrow_mut();
        let changes_library =
            |request: &Request| matches!(request, Request::Learn(LearnRequest::Add(_) | LearnRequest::Remove(_)));
        // A moment of a lesson does not depend on those that were visited before it.
        if matches!(request, Request::Learn(LearnRequest::Leave | LearnRequest::Play(_))) {
            journal.retain(changes_library);
        }
        let moves = matches!(
            request,
            Request::Run { .. }
                | Request::Rerun { .. }
                | Request::Seek(_)
                | Request::Jump(_)
                | Request::Learn(LearnRequest::Play(_))
        );
        if moves || changes_library(&request) {
            journal.push(request);
        }
    }
}

impl Pending {
    fn fail(self, name: &str, message: &str) {
        if let Some(then) = self.then {
            let printed = format!("{message} ({name})");
            then(Reply::Failed(Problem { name: name.into(), message: message.into(), printed, place: None }));
        }
    }
}
