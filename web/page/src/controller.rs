//! The page's state, and every way to change it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Function;
use wasm_bindgen::prelude::*;
use wire::{Focus, Pick, Problem, Reply, Request, View};
use yew::prelude::*;

use crate::app::Mode;
use crate::engine::{Engine, Work};
use crate::glue;
use crate::learn::{Course, Guide};
use crate::sessions::{Sessions, Store};
use crate::talk::{Layout, Talk};

/// A script that calls `window.partscope.run` again within this time is not held up by drawing.
const QUIET_MS: u32 = 80;
/// Work that takes longer shows progress, and can be stopped.
const SLOW_MS: u32 = 400;
const TICK_MS: u32 = 100;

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
    /// The request in progress, once it is slow.
    pub work: Option<Work>,
    /// About a link or a saved session.
    pub notice: String,
    pub storage_warning: String,
    pub has_dismissed_warning: bool,
}

#[derive(Clone)]
pub struct Controller(Rc<Shared>);

struct Shared {
    engine: Rc<Engine>,
    store: Store,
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
    redraw: Cell<Option<Timeout>>,
    /// Set while the worker may be busy.
    watch: RefCell<Option<Timeout>>,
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
            store: Store::new(engine.clone()),
            engine,
            state: RefCell::default(),
            on_change: RefCell::default(),
            drawing: Cell::default(),
            stale: Cell::default(),
            pointed: Cell::default(),
            running: Cell::default(),
            destination: Cell::default(),
            redraw: Cell::default(),
            watch: RefCell::default(),
        }))
    }

    /// Runs the session's first script, and then defines `window.partscope`.
    pub fn open(&self) {
        let this = self.clone();
        glue::watch_storage(Closure::<dyn Fn(String)>::new(move |warning: String| this.warn(&warning)).into_js_value());
        let this = self.clone();
        self.0.engine.subscribe(self.on(|this, change| Sessions(this.clone()).changed(change)));
        Sessions(self.clone()).start(move || this.expose());
        self.ask(Request::FunctionNames, |reply| {
            if let Reply::Names(names) = reply {
                glue::set_function_names(names);
            }
        });
    }

    pub fn state(&self) -> State {
        self.0.state.borrow().clone()
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn announce(&self, notice: String) {
        self.update(|state| state.notice = notice);
        self.notify();
    }

    /// A slide or a wiki page leaves nothing among the reader's own work.
    pub fn is_saving(&self) -> bool {
        self.update(|state| state.talk.layout != Layout::Embed)
    }

    fn warn(&self, warning: &str) {
        if self.is_saving() && self.update(|state| state.storage_warning != warning) {
            self.update(|state| (state.storage_warning, state.has_dismissed_warning) = (warning.into(), false));
            self.notify();
        }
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
        if mode != Mode::Learn && Mode::named(&glue::fragment()) != Some(mode) {
            glue::set_fragment(&mode.name().to_lowercase());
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
        if matches!(request, Request::Draw(_) | Request::Review(_)) {
            self.resume();
        }
        self.0.engine.ask(request, then);
        if self.0.watch.borrow().is_none() {
            self.watch();
        }
    }

    fn resume(&self) {
        if self.update(|state| state.mode != Mode::Learn && !state.course.in_lesson) {
            Sessions(self.clone()).resume();
        }
    }

    /// Keeps the progress of slow work up to date, until the worker is idle.
    fn watch(&self) {
        let this = self.clone();
        let tick = move || {
            let work = this.0.engine.work();
            this.0.watch.take();
            if work.is_some() {
                this.watch();
            }
            let work = work.filter(|work| work.milliseconds >= SLOW_MS);
            if this.update(|state| std::mem::replace(&mut state.work, work.clone()) != work) {
                this.notify();
            }
        };
        self.0.watch.replace(Some(Timeout::new(TICK_MS, tick)));
    }

    pub fn run(&self, script: &str) {
        self.run_then(script, |_| {});
    }

    pub fn run_then(&self, script: &str, then: impl FnOnce(&Reply) + 'static) {
        self.change(Request::Run { script: script.into(), prints: false }, 0, then);
        if self.update(|state| state.mode == Mode::Sandbox && state.course.in_lesson) {
            Sessions(self.clone()).save_lesson();
        }
    }

    /// For a script that another may follow at once. Its reply has its output.
    pub fn run_quietly(&self, script: &str, then: impl FnOnce(&Reply) + 'static) {
        self.change(Request::Run { script: script.into(), prints: true }, QUIET_MS, then);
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
        self.update(|state| state.work = None);
        if self.0.engine.work().is_some() {
            self.0.engine.abandon("STOPPED", "You stopped this statement. All that ran before it is kept.");
        }
        self.notify();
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
            this.resume();
            this.run_quietly(&script, move |reply| {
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
        let (this, is_script) = (self.clone(), matches!(request, Request::Run { .. }));
        self.0.running.update(|running| running + 1);
        self.ask(request, move |reply| {
            this.0.running.update(|running| running - 1);
            then(&reply);
            this.record(reply);
            if this.0.running.get() == 0 {
                let drawer = this.clone();
                let redraw = move || {
                    drawer.draw();
                    // A closing tab may get no time to save, so a result is saved before it is seen.
                    if is_script {
                        drawer.0.store.flush();
                    }
                };
                this.0.redraw.set(Some(Timeout::new(redraw_after_ms, redraw)));
            }
        });
        self.0.redraw.take();
    }

    fn record(&self, reply: Reply) {
        let state = &mut *self.0.state.borrow_mut();
        state.problem = if let Reply::Failed(problem) = reply { Some(Rc::new(problem)) } else { None };
        if state.problem.is_none() {
            state.focus.chosen.clear();
        }
    }

    fn draw(&self) {
        // The app is mounted while the first frame is being built.
        if self.update(|state| state.view.is_none()) {
            self.notify();
        }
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
