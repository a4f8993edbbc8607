//! The lessons that there are: those that are built in, and the learner's own files.

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use wire::{LearnReply, LearnRequest, LessonFile, Reply, Request};

use super::Guide;
use crate::app::Mode;
use crate::glue;

impl Guide {
    /// Opens any lesson file that is dropped on the page or chosen, from now on.
    pub(super) fn accept_files(&self) {
        let (this, refuser) = (self.clone(), self.clone());
        let open = Closure::new(move |name: String, text| match this.0.state().mode {
            Mode::Review => this.0.announce("Drop the file on the field that it is for.".into()),
            _ => this.add(LessonFile { name: name.clone(), text }, move |this| this.open(&name)),
        });
        let refuse = Closure::new(move |reason| refuser.0.announce(reason));
        if let Some(body) = web_sys::window().and_then(|window| window.document()?.body()) {
            glue::accept_files(&body, &open, &refuse);
        }
        open.forget();
        refuse.forget();
    }

    /// The worker learns of the learner's own lessons first.
    pub(super) fn with_contents(&self, then: impl FnOnce(&Guide) + 'static) {
        let course = self.course();
        if !course.contents.lessons.is_empty() {
            return then(self);
        }
        for file in &course.progress.files {
            self.0.ask(Request::Learn(LearnRequest::Add(file.clone())), |_| {});
        }
        self.ask_for_contents(LearnRequest::Contents, Box::new(then));
    }

    /// It takes the place of any other of its name.
    pub(super) fn add(&self, file: LessonFile, then: impl FnOnce(&Guide) + 'static) {
        let request = LearnRequest::Add(file.clone());
        let keep = move |this: &Guide| {
            this.update(|course| {
                Rc::make_mut(&mut course.progress).change(|progress| {
                    progress.files.retain(|other| other.name != file.name);
                    progress.files.push(file);
                });
            });
            then(this);
        };
        self.with_contents(move |this| this.ask_for_contents(request, Box::new(keep)));
    }

    /// Forgets a lesson of the learner's own.
    pub fn remove(&self, name: &str) {
        self.0.ask(Request::Learn(LearnRequest::Remove(name.into())), |_| {});
        self.update(|course| {
            Rc::make_mut(&mut course.progress).change(|progress| progress.files.retain(|file| file.name != name));
            Rc::make_mut(&mut course.contents).lessons.retain(|lesson| lesson.name != name);
        });
        self.0.notify();
    }

    fn ask_for_contents(&self, request: LearnRequest, then: Box<dyn FnOnce(&Guide)>) {
        let this = self.clone();
        self.0.ask(Request::Learn(request), move |reply| match reply {
            Reply::Learn(LearnReply::Contents(contents)) => {
                this.update(|course| course.contents = contents.into());
                then(&this);
            }
            Reply::Learn(LearnReply::Refused(reason)) => this.refuse(&reason),
            Reply::Failed(problem) => this.0.announce(problem.message),
            _ => {}
        });
    }
}
