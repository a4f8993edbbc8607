//! Links to a lesson: `#learn/lesson/step`, with `/run` for its outcome, or packed if they carry edits or a lesson file.

use wire::{LessonFile, Moment};

use super::Guide;
use crate::app::Mode;
use crate::{glue, link};

const KIND: &str = "learn";

impl Guide {
    /// To the open step. It may be a fragment alone.
    pub async fn link(&self) -> Result<String, String> {
        let course = self.0.state().course;
        let moment = course.slide.as_ref().map(|slide| slide.moment.clone()).unwrap_or_default();
        let file = course.progress.files.iter().find(|file| file.name == moment.lesson);
        if file.is_some() || !moment.edits.0.is_empty() {
            return link::make_record(KIND, &(moment, file)).await;
        }
        Ok(format!("#{KIND}/{}/{}{}", moment.lesson, moment.step + 1, if moment.ran { "/run" } else { "" }))
    }

    pub(super) fn follow_fragment(&self) {
        match Mode::named(&glue::fragment()) {
            Some(Mode::Learn) => {
                self.0.update(|state| (state.mode, state.course.shows_contents) = (Mode::Learn, false));
                self.with_contents(Self::open_link);
            }
            Some(mode) => self.0.switch(mode),
            None => {}
        }
    }

    /// Without a link, the lesson that was last open, or else the first.
    pub(super) fn open_link(&self) {
        let (state, fragment) = (self.0.state(), glue::fragment());
        if fragment.starts_with("learn=") {
            return wasm_bindgen_futures::spawn_local(self.clone().open_packed());
        }
        let course = &state.course;
        let mut path = fragment.strip_prefix("learn/").unwrap_or_default().split('/');
        let (name, number) = (path.next().unwrap_or_default(), path.next().and_then(|step| step.parse().ok()));
        let linked = course.find(name).map(|lesson| (lesson, number.unwrap_or(1usize).saturating_sub(1)));
        let last = course.progress.last.as_ref().and_then(|(name, step)| Some((course.find(name)?, *step)));
        let first = course.contents.lessons.first().map(|lesson| (lesson, 0));
        let Some((lesson, step)) = linked.or(last).or(first).filter(|_| state.mode == Mode::Learn) else { return };
        let (step, ran) = (step.min(lesson.steps.len() - 1), linked.is_some() && path.next() == Some("run"));
        self.resume(Moment { lesson: lesson.name.clone(), step, ran, ..Moment::default() }, true);
        if linked.is_none() && !name.is_empty() {
            self.refuse(&format!(
                "There is no lesson {} here. If it is a file, open it below.",
                wire::words::code(name)
            ));
        }
    }

    async fn open_packed(self) {
        match link::take_record::<(Moment, Option<LessonFile>)>(KIND).await {
            Ok(Some((moment, None))) => self.open_linked(moment),
            Ok(Some((moment, Some(mut file)))) => {
                // A link never replaces a lesson that is here.
                let course = self.0.state().course;
                file.name = file.name.replace('/', " ");
                while course.find(&file.name).is_some() && !course.progress.files.contains(&file) {
                    file.name.insert_str(0, "shared-");
                }
                let moment = Moment { lesson: file.name.clone(), ..moment };
                self.add(file, move |this| this.open_linked(moment));
            }
            Ok(None) => {}
            Err(reason) => self.refuse(&reason),
        }
    }

    fn open_linked(&self, moment: Moment) {
        let steps = self.course().find(&moment.lesson).map_or(0, |lesson| lesson.steps.len());
        let edits = &moment.edits.0;
        match moment.step < steps && edits.len() <= steps && edits.iter().all(|(step, _)| *step < steps) {
            true => self.open_apart(moment),
            false => self.refuse("This link is to a lesson or a step that is not here."),
        }
    }
}
