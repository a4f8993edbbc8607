//! The learner's own SQL in a lesson, kept as a draft of that lesson. A link, a second tab or a fresh start begins
//! another draft, and leaves the old one to be reopened.

use wasm_bindgen::JsValue;
use wire::{Edits, Moment, Slide};

use super::Guide;
use crate::drafts::Drafts;
use crate::texts::Texts;

/// A draft's texts. The first two are followed by a step's number: what its editor holds, and what it last ran.
const TYPED: &str = "typed:";
const RUN: &str = "run:";
const TITLE: &str = "title";

impl Guide {
    pub fn edited(&self, text: &str) {
        let course = self.course();
        let Some(slide) = course.slide.as_ref().filter(|slide| text != course.sql(slide)) else { return };
        let Moment { step, edits, .. } = &slide.moment;
        self.update(|course| course.typed.set(*step, (text != slide.sql || edits.at(*step).is_some()).then_some(text)));
        self.save_edits(slide);
        self.0.notify();
    }

    pub fn undo_edits(&self) {
        if let Some(slide) = self.course().slide {
            self.open_apart(Moment { edits: Edits::default(), ran: false, ..slide.moment.clone() });
        }
    }

    /// To the start of the lesson, without edits or guesses.
    pub fn reset(&self) {
        if let Some(slide) = self.course().slide {
            self.open_apart(Moment { lesson: slide.moment.lesson.clone(), ..Moment::default() });
        }
    }

    /// The attempt that it displaces stays among the drafts.
    pub fn run_solution(&self, solution: &str) {
        let Some(slide) = self.course().slide else { return };
        if self.course().typed.at(slide.moment.step).is_some() {
            self.drafts(&slide.moment.lesson).inspect(|drafts| drafts.fork());
            self.update(|course| course.typed.set(slide.moment.step, None));
        }
        self.run(solution);
    }

    /// Opens a moment with the edits that the learner left in its lesson. With `reruns`, the step's own is run.
    pub(super) fn resume(&self, mut moment: Moment, reruns: bool) {
        let (typed, edits) = self.drafts(&moment.lesson).map(|drafts| read(drafts.resume())).unwrap_or_default();
        moment.ran |= reruns && edits.at(moment.step).is_some();
        self.begin(Moment { edits, ..moment }, typed);
    }

    /// Opens a moment with only the edits that it has.
    pub(super) fn open_apart(&self, moment: Moment) {
        let drafts = self.drafts(&moment.lesson);
        if let Some(drafts) = drafts.filter(|drafts| read(drafts.resume()).0 != moment.edits) {
            drafts.start_empty();
            // Even if it stays empty, it is the latest.
            drafts.save();
        }
        self.show_lesson();
        let typed = moment.edits.clone();
        self.begin(moment, typed);
    }

    /// Goes to the step that was last typed in.
    pub fn reopen(&self, lesson: &str, key: &str) {
        let Some((typed, edits)) = self.drafts(lesson).map(|drafts| read(drafts.open(key))) else { return };
        let last_step = self.course().find(lesson).map_or(0, |lesson| lesson.steps.len() - 1);
        let step = typed.0.last().map_or(0, |(step, _)| last_step.min(*step));
        self.begin(Moment { lesson: lesson.into(), step, ran: false, edits }, typed);
    }

    pub fn list_drafts(&self, lesson: &str) {
        let entries = self.drafts(lesson).map(|drafts| drafts.entries(TITLE));
        self.update(|course| course.earlier = entries.unwrap_or_default());
    }

    /// A solution that was only asked for is not the learner's own, and is left out.
    pub(super) fn save_edits(&self, slide: &Slide) {
        let mut texts = Texts::default();
        for (step, text) in &self.course().typed.0 {
            texts.set(&format!("{TYPED}{step}"), text);
            slide.moment.edits.at(*step).inspect(|run| texts.set(&format!("{RUN}{step}"), run));
            texts.set(TITLE, &wire::words::shortened(text, 100));
        }
        self.drafts(&slide.moment.lesson).inspect(|drafts| drafts.replace(texts.to_object()));
    }

    fn drafts(&self, lesson: &str) -> Option<Drafts> {
        self.0.is_saving().then(|| Drafts::of(&format!("lesson.{lesson}")))
    }
}

/// What was typed, and what was run.
fn read(draft: JsValue) -> (Edits, Edits) {
    let texts = Texts::from_object(draft);
    let numbered = |prefix| {
        let edit =
            |(name, text): (&str, &std::rc::Rc<str>)| Some((name.strip_prefix(prefix)?.parse().ok()?, (**text).into()));
        Edits(texts.iter().filter_map(edit).collect())
    };
    (numbered(TYPED), numbered(RUN))
}
