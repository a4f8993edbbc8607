//! The page's state, and every way to change it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Function;
use wasm_bindgen::prelude::*;
use wire::{Focus, Pick, Problem, Reply, Request, View};
use yew::prelude::*;

use crate::app::Mode;
use crate::engine::Engine;
use crate::glue;
use crate::learn::{self, Course, Guide};
use crate::talk::Talk;

/// A script that calls `window.partscope.run` again within this time is not held up by drawing.
const QUIET_MS: u32 = 80;
/// Work that takes longer shows progress, and can be stopped.
const SLOW_MS: u32 = 400;

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub mode: Mode,
    pub course: Course,
    pub talk: Talk,
    /// What was last typed in the sandbox's editor.
    pub draft: Option<AttrValue>,
    pub focus: Focus,
    /// `None` until the first frame arrives.
    pub view: Option<Rc<View>>,
    /// Why the last script stopped.
    pub problem: Option<Rc<Problem>>,
    pub slow: bool,
}

#[derive(Clone)]
pub struct Controller(Rc<Shared>);

struct Shared {
    engine: Rc<Engine>,
    state: RefCell<State>,
    on_change: RefCell<Callback<()>>,
    /// At most one frame is asked for at a time; changes meanwhile come to one more.
    drawing: Cell<bool>,
    stale: Cell<bool>,
    /// Whether the focus was made for the next frame, whichever table that shows.
    pointed: Cell<bool>,
    running: Cell<usize>,
    /// Where the timeline is being moved to.
    destination: Cell<Option<usize>>,
    /// Counts down to a redraw while idle, and to the progress notice while running.
    timer: Cell<Option<Timeout>>,
}

impl PartialEq for Controller {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[hook]
pub fn use_controller() -> Controller {
    use_context().expect_throw("no controller")
}

impl Controller {
    pub fn new(engine: Rc<Engine>) -> Self {
        Self(Rc::new(Shared {
            engine,
            state: RefCell::default(),
            on_change: RefCell::default(),
            drawing: Cell::default(),
            stale: Cell::default(),
            pointed: Cell::default(),
            running: Cell::default(),
            destination: Cell::default(),
            timer: Cell::default(),
        }))
    }

    /// Runs the session's first script, and then defines `window.partscope`.
    pub fn open(&self, script: &str) {
        let this = self.clone();
        self.change(Request::Run(script.into()), QUIET_MS, move |_| this.expose());
        self.ask(Request::FunctionNames, |reply| {
            if let Reply::Names(names) = reply {
                glue::set_function_names(names);
            }
        });
    }

    pub fn state(&self) -> State {
        self.0.state.borrow().clone()
    }

    /// Changes the state without drawing.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.0.state.borrow_mut())
    }

    pub fn switch(&self, mode: Mode) {
        self.set_mode(mode);
        self.draw();
    }

    fn set_mode(&self, mode: Mode) {
        let left = self.update(|state| std::mem::replace(&mut state.mode, mode));
        if mode != Mode::Learn {
            learn::name_mode(mode);
        }
        if left == Mode::Learn && mode != left {
            Guide(self.clone()).leave();
        }
    }

    /// Replaces the whole focus, from the next frame on.
    pub fn point(&self, focus: Focus) {
        self.0.pointed.set(true);
        self.update(|state| state.focus = focus);
    }

    /// For a request that changes the session.
    pub fn change_now(&self, request: Request, then: impl FnOnce(&Reply) + 'static) {
        self.change(request, 0, then);
    }

    pub fn subscribe(&self, on_change: Callback<()>) {
        self.0.on_change.replace(on_change);
    }

    /// For a request that leaves the session alone.
    pub fn ask(&self, request: Request, then: impl FnOnce(Reply) + 'static) {
        self.0.engine.ask(request, then);
    }

    pub fn run(&self, script: &str) {
        self.run_then(script, |_| {});
    }

    pub fn run_then(&self, script: &str, then: impl FnOnce(&Reply) + 'static) {
        self.change(Request::Run(script.into()), 0, then);
    }

    /// Scrubbing outruns a slow replay, so only the last position asked for meanwhile is visited.
    pub fn seek(&self, position: usize) {
        if self.0.destination.replace(Some(position)).is_some() {
            return;
        }
        let this = self.clone();
        self.change(Request::Seek(position), 0, move |reply| {
            if let (Some(next), Reply::Done) = (this.0.destination.take().filter(|&next| next != position), reply) {
                this.draw();
                this.seek(next);
            }
        });
    }

    pub fn jump(&self, step: usize) {
        self.change(Request::Jump(step), 0, |_| {});
    }

    pub fn stop(&self) {
        self.0.engine.abandon("STOPPED", "You stopped the script. The session is as it was before.");
    }

    pub fn look(&self, change: impl FnOnce(&mut Focus)) {
        change(&mut self.0.state.borrow_mut().focus);
        self.notify();
        self.draw();
    }

    /// Puts a table on the stage, by its name in SQL.
    pub fn pick(&self, table: String) {
        let steps_run = self.0.state.borrow().view.as_ref().map_or(0, |view| view.timeline.steps_run);
        self.look(|focus| focus.pick = Some(Pick { table, steps_run }));
    }

    /// An event handler that calls the controller.
    pub fn on<E: 'static>(&self, handle: impl Fn(&Controller, E) + 'static) -> Callback<E> {
        let this = self.clone();
        Callback::from(move |event| handle(&this, event))
    }

    fn expose(&self) {
        let this = self.clone();
        let run = Closure::new(move |script: String, resolve: Function, reject: Function| {
            // A script never meets a lesson's tables unawares.
            if this.update(|state| state.mode) == Mode::Learn {
                this.set_mode(Mode::Sandbox);
            }
            this.change(Request::Run(script), QUIET_MS, move |reply| {
                let settled = match reply {
                    Reply::Ran(tsv) => resolve.call1(&JsValue::NULL, &tsv.into()),
                    Reply::Failed(problem) => reject.call1(&JsValue::NULL, &js_sys::Error::new(&problem.printed)),
                    _ => return,
                };
                settled.unwrap_throw();
            });
        });
        glue::expose(&run);
        run.forget();
    }

    fn change(&self, request: Request, redraw_after_ms: u32, then: impl FnOnce(&Reply) + 'static) {
        let this = self.clone();
        self.0.running.update(|running| running + 1);
        self.ask(request, move |reply| {
            this.0.running.update(|running| running - 1);
            then(&reply);
            this.record(reply);
            if this.0.running.get() == 0 {
                this.after(redraw_after_ms, Self::draw);
            }
        });
        self.after(SLOW_MS, |this| {
            this.0.state.borrow_mut().slow = true;
            this.notify();
        });
    }

    fn record(&self, reply: Reply) {
        let state = &mut *self.0.state.borrow_mut();
        state.slow &= self.0.running.get() > 0;
        state.problem = if let Reply::Failed(problem) = reply { Some(Rc::new(problem)) } else { None };
        if state.problem.is_none() {
            state.focus.chosen.clear();
        }
    }

    fn after(&self, delay_ms: u32, act: fn(&Self)) {
        let this = self.clone();
        self.0.timer.set(Some(Timeout::new(delay_ms, move || act(&this))));
    }

    fn draw(&self) {
        if self.update(|state| state.mode == Mode::Learn && !state.course.in_lesson) {
            return Guide(self.clone()).enter();
        }
        if self.0.drawing.replace(true) {
            return self.0.stale.set(true);
        }
        let this = self.clone();
        let focus = self.0.state.borrow().focus.clone();
        self.ask(Request::Draw(focus), move |reply| {
            this.0.drawing.set(false);
            this.show(reply);
            if this.0.stale.take() {
                this.draw();
            }
        });
    }

    fn show(&self, reply: Reply) {
        match reply {
            Reply::Drawn(view) => {
                let mut state = self.0.state.borrow_mut();
                if state.view.as_ref().is_some_and(|old| old.timeline != view.timeline) {
                    glue::remember_places();
                }
                if state.view.as_ref().is_none_or(|old| old.tables != view.tables) {
                    glue::set_tables(serde_wasm_bindgen::to_value(&view.tables).unwrap_throw());
                }
                let table = |view: &View| view.stage.as_ref().map(|stage| stage.table.clone());
                let is_pointed = self.0.pointed.replace(self.0.pointed.get() && self.0.stale.get());
                if !is_pointed && state.view.as_ref().is_some_and(|old| table(old) != table(&view)) {
                    // A selection or a predicate means nothing in another table.
                    let cleared = Focus { pick: state.focus.pick.clone(), lens: state.focus.lens, ..Focus::default() };
                    self.0.stale.update(|stale| stale || state.focus != cleared);
                    state.focus = cleared;
                }
                state.view = Some(view.into());
            }
            Reply::Failed(problem) => self.0.state.borrow_mut().problem = Some(Rc::new(problem)),
            _ => {}
        }
        self.notify();
    }

    pub fn notify(&self) {
        let on_change = self.0.on_change.borrow().clone();
        on_change.emit(());
    }
}
