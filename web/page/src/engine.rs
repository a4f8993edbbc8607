//! The line to the worker. If the worker dies or is stopped, another takes over and replays the session.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker};
use wire::{Problem, Reply, Request};

struct Pending {
    request: Request,
    /// `None` for a replayed request, which nobody waits for.
    then: Option<Box<dyn FnOnce(Reply)>>,
}

pub struct Engine {
    spawn_worker: Function,
    on_message: Closure<dyn Fn(MessageEvent)>,
    worker: RefCell<Option<Worker>>,
    pending: RefCell<VecDeque<Pending>>,
    /// The answered requests that changed the session.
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
                worker: RefCell::default(),
                pending: RefCell::default(),
                journal: RefCell::default(),
            }
        });
        engine.replace_worker();
        engine
    }

    pub fn ask(&self, request: Request, then: impl FnOnce(Reply) + 'static) {
        self.send(Pending { request, then: Some(Box::new(then)) });
    }

    /// Gives up the request in progress, which fails with this name and message.
    pub fn abandon(&self, name: &str, message: &str) {
        let mut unanswered = self.pending.take();
        let abandoned = unanswered.pop_front();
        self.replace_worker();
        let replay = self.journal.take().into_iter().map(|request| Pending { request, then: None });
        // A replay that is given up in its turn must not lose its step, unless it is what kills the worker.
        let (then, retry) = match abandoned {
            Some(Pending { then: Some(then), .. }) => (Some(then), None),
            replayed => (None, replayed.filter(|_| name != CRASHED)),
        };
        replay.chain(retry).chain(unanswered).for_each(|pending| self.send(pending));
        if let Some(then) = then {
            let printed = format!("{message} ({name})");
            then(Reply::Failed(Problem { name: name.into(), message: message.into(), printed, place: None }));
        }
    }

    fn replace_worker(&self) {
        let worker: Worker = self.spawn_worker.call0(&JsValue::NULL).unwrap_throw().unchecked_into();
        worker.set_onmessage(Some(self.on_message.as_ref().unchecked_ref()));
        if let Some(old) = self.worker.replace(Some(worker)) {
            old.set_onmessage(None);
            old.terminate();
        }
    }

    fn send(&self, pending: Pending) {
        let message = serde_wasm_bindgen::to_value(&pending.request).unwrap_throw();
        self.pending.borrow_mut().push_back(pending);
        if let Some(worker) = &*self.worker.borrow() {
            worker.post_message(&message).unwrap_throw();
        }
    }

    fn receive(&self, message: JsValue) {
        if let Some(error) = message.dyn_ref::<js_sys::Error>() {
            let cause = String::from(error.message());
            return self.abandon(CRASHED, &format!("The engine stopped, and the session is as it was before. {cause}"));
        }
        let Some(Pending { request, then }) = self.pending.borrow_mut().pop_front() else { return };
        if request.changes_session() {
            self.journal.borrow_mut().push(request);
        }
        if let Some(then) = then {
            then(serde_wasm_bindgen::from_value(message).unwrap_throw());
        }
    }
}

const CRASHED: &str = "ENGINE_STOPPED";
