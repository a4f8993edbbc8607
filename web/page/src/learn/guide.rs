//! Where the learner is, and every way to move. Any view of a lesson reads a [`Course`] and calls a [`Guide`].

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use wire::{Contents, Edits, LearnReply, LearnRequest, LessonSummary, Moment, Reply, Request, Slide};
use yew::prelude::*;

use super::progress::Progress;
use crate::app::Mode;
use crate::controller::{Controller, use_controller};
use crate::drafts::Entry;
use crate::glue;

#[derive(Clone, Default, PartialEq)]
pub struct Course {
    pub contents: Rc<Contents>,
    pub progress: Rc<Progress>,
    /// The open step, with its speaker's notes.
    pub slide: Option<Rc<Slide>>,
    /// What the steps' editors hold, whether or not it has run.
    pub typed: Edits,
    /// The lesson's other drafts.
    pub earlier: Vec<Entry>,
    /// What was typed in the sandbox's editor, on the lesson's tables.
    pub scratch: Option<AttrValue>,
    /// The option that the learner chose, by step.
    pub guesses: Vec<(usize, usize)>,
    pub shows_contents: bool,
    /// Whether the page is on the lesson's session rather than the sandbox's own.
    pub in_lesson: bool,
    /// Why a file or a link did not open.
    pub refusal: Option<String>,
}

impl Course {
    pub fn lesson(&self) -> Option<&LessonSummary> {
        self.find(&self.slide.as_ref()?.moment.lesson)
    }

    pub fn next_lesson(&self) -> Option<&LessonSummary> {
        let current = self.lesson()?;
        self.contents.lessons.iter().skip_while(|lesson| lesson.name != current.name).nth(1)
    }

    /// What the step's editor is given.
    pub fn sql<'a>(&'a self, slide: &'a Slide) -> &'a str {
        let Moment { step, edits, .. } = &slide.moment;
        self.typed.at(*step).or(edits.at(*step)).unwrap_or(&slide.sql)
    }

    pub fn guess(&self, step: usize) -> Option<usize> {
        self.guesses.iter().find(|(guessed, _)| *guessed == step).map(|(_, option)| *option)
    }

    pub(super) fn find(&self, name: &str) -> Option<&LessonSummary> {
        self.contents.lessons.iter().find(|lesson| lesson.name == name)
    }
}

#[derive(Clone)]
pub struct Guide(pub Controller);

#[hook]
pub fn use_guide() -> Guide {
    Guide(use_controller())
}

impl Guide {
    /// Follows the address bar and dropped files from now on.
    pub fn start(&self) {
        self.update(|course| course.progress = Progress::load().into());
        let this = self.clone();
        glue::on_fragment(Closure::<dyn Fn()>::new(move || this.follow_fragment()).into_js_value());
        self.accept_files();
        self.0.update(|state| state.mode = Mode::named(&glue::fragment()).unwrap_or_default());
    }

    /// An event handler that calls the guide.
    pub fn on<E: 'static>(&self, handle: impl Fn(&Guide) + 'static) -> Callback<E> {
        self.0.on(move |controller, _| handle(&Guide(controller.clone())))
    }

    /// Goes on from where the learner was, or where the link says.
    pub fn enter(&self) {
        let course = self.course();
        match course.slide.as_ref().filter(|_| course.lesson().is_some()) {
            Some(slide) => self.play(slide.moment.clone()),
            None => self.with_contents(Self::open_link),
        }
    }

    /// Back to the sandbox's own session.
    pub fn leave(&self) {
        if self.0.update(|state| std::mem::take(&mut state.course.in_lesson)) {
            self.0.update(|state| state.focus = Default::default());
            let this = self.clone();
            self.0.change_now(Request::Learn(LearnRequest::Leave), move |_| this.close_sandbox());
        }
    }

    /// To the sandbox, on the lesson's session.
    pub fn explore(&self) {
        self.0.update(|state| state.mode = Mode::Sandbox);
        self.0.notify();
    }

    pub fn open(&self, lesson: &str) {
        self.show_lesson();
        self.resume(Moment { lesson: lesson.into(), ..Moment::default() }, false);
    }

    /// An edit that fails is not carried along.
    pub fn go_to(&self, step: usize) {
        self.adjust(|moment, slide| {
            if slide.problem.is_some() {
                moment.edits.set(moment.step, None);
            }
            (moment.step, moment.ran) = (step, false);
        });
    }

    /// To the next step, or after the last to the next lesson.
    pub fn next(&self) {
        let course = self.course();
        let (Some(slide), Some(lesson)) = (&course.slide, course.lesson()) else { return };
        match course.next_lesson() {
            _ if slide.moment.step + 1 < lesson.steps.len() => self.go_to(slide.moment.step + 1),
            Some(next) => self.open(&next.name),
            None => self.show_contents(true),
        }
    }

    pub fn previous(&self) {
        if let Some(step) = self.course().slide.and_then(|slide| slide.moment.step.checked_sub(1)) {
            self.go_to(step);
        }
    }

    /// Runs `sql` as the step's own, from the state in which the step began.
    pub fn run(&self, sql: &str) {
        self.adjust(|moment, slide| {
            moment.edits.set(moment.step, (sql != slide.sql).then_some(sql));
            moment.ran = true;
        });
    }

    pub fn guess(&self, step: usize, option: usize) {
        self.update(|course| {
            course.guesses.retain(|(guessed, _)| *guessed != step);
            course.guesses.push((step, option));
        });
        self.0.notify();
    }

    pub fn show_contents(&self, shown: bool) {
        self.update(|course| (course.shows_contents, course.refusal) = (shown, None));
        self.0.notify();
    }

    pub(super) fn course(&self) -> Course {
        self.0.state().course
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Course)) {
        self.0.update(|state| change(&mut state.course));
    }

    fn adjust(&self, change: impl FnOnce(&mut Moment, &Slide)) {
        let Some(slide) = self.course().slide else { return };
        let mut moment = slide.moment.clone();
        change(&mut moment, &slide);
        self.play(moment);
    }

    pub fn play(&self, moment: Moment) {
        self.play_with(moment, None);
    }

    /// Plays with other texts in the editors, and no guesses.
    pub(super) fn begin(&self, moment: Moment, typed: Edits) {
        self.play_with(moment, Some(typed));
    }

    /// `typed` takes effect with the slide, so that it is never taken for another lesson's.
    fn play_with(&self, moment: Moment, typed: Option<Edits>) {
        self.0.update(|state| (state.mode, state.course.in_lesson) = (Mode::Learn, true));
        let this = self.clone();
        self.0.change_now(Request::Learn(LearnRequest::Play(moment)), move |reply| {
            this.close_sandbox();
            match reply {
                Reply::Learn(LearnReply::Slide(slide)) if this.course().in_lesson => {
                    if let Some(typed) = typed {
                        this.update(|course| (course.typed, course.guesses) = (typed, Vec::new()));
                    }
                    this.show(slide);
                }
                Reply::Learn(LearnReply::Refused(reason)) => this.refuse(reason),
                // There is no slide of this lesson on which to show it.
                Reply::Failed(problem) if typed.is_some() => this.refuse(&problem.message),
                _ => {}
            }
        });
    }

    fn close_sandbox(&self) {
        self.0.store().close_lesson();
        self.update(|course| course.scratch = None);
    }

    pub(super) fn show_lesson(&self) {
        self.update(|course| (course.shows_contents, course.refusal) = (false, None));
    }

    fn show(&self, slide: &Slide) {
        let Moment { lesson, step, ran, .. } = &slide.moment;
        glue::set_fragment(&format!("learn/{lesson}/{}", step + 1));
        self.0.point(slide.focus.clone());
        self.update(|course| {
            course.slide = Some(slide.clone().into());
            let is_last = course.lesson().is_some_and(|lesson| step + 1 == lesson.steps.len());
            let is_over = slide.challenge.as_ref().map_or(*ran || slide.sql.is_empty(), |challenge| challenge.solved);
            Rc::make_mut(&mut course.progress).change(|progress| {
                progress.last = Some((lesson.clone(), *step));
                if is_last && is_over && !progress.finished.contains(lesson) {
                    progress.finished.push(lesson.clone());
                }
            });
        });
        self.save_edits(slide);
        self.list_drafts(lesson);
    }

    pub(super) fn refuse(&self, reason: &str) {
        self.update(|course| (course.shows_contents, course.refusal) = (true, Some(reason.into())));
        self.0.switch(Mode::Learn);
    }
}
