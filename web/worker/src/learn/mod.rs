//! Lessons. They play in a session of their own, which changes places with the sandbox's.

mod slide;

use std::cell::RefCell;

use cluster::Profile;
use scenarios::Lesson;
use session::Timeline;
use wire::{Contents, LearnReply, LearnRequest, LessonFile, LessonSummary, Moment, Reply, Term};

thread_local! {
    static LIBRARY: RefCell<Library> = RefCell::new(Library {
        lessons: None,
        parked: Timeline::new(Profile::Server),
        in_lesson: false,
        playing: None,
    });
}

struct Library {
    /// Read on first use.
    lessons: Option<Vec<(String, Lesson)>>,
    /// The sandbox's session while `in_lesson`, and otherwise the lesson's.
    parked: Timeline,
    in_lesson: bool,
    /// The lesson that the lesson's session belongs to.
    playing: Option<String>,
}

pub fn reply(session: &mut Timeline, request: LearnRequest) -> Reply {
    LIBRARY.with_borrow_mut(|library| {
        Reply::Learn(match request {
            LearnRequest::Contents => library.contents(session),
            LearnRequest::Add(file) => library.add(session, file),
            LearnRequest::Remove(removed) => {
                library.lessons().retain(|(name, _)| *name != removed);
                return Reply::Done;
            }
            LearnRequest::Play(moment) => library.play(session, moment),
            LearnRequest::Leave => {
                library.switch(session, false);
                return Reply::Done;
            }
        })
    })
}

pub fn is_in_lesson() -> bool {
    LIBRARY.with_borrow(|library| library.in_lesson)
}

impl Library {
    fn lessons(&mut self) -> &mut Vec<(String, Lesson)> {
        self.lessons.get_or_insert_with(scenarios::course)
    }

    fn switch(&mut self, session: &mut Timeline, to_lesson: bool) {
        if std::mem::replace(&mut self.in_lesson, to_lesson) != to_lesson {
            std::mem::swap(session, &mut self.parked);
        }
    }

    fn contents(&mut self, session: &Timeline) -> LearnReply {
        let summary = |(name, lesson): &(String, Lesson)| LessonSummary {
            name: name.clone(),
            title: lesson.title.clone(),
            summary: lesson.summary.clone(),
            track: lesson.track.clone(),
            minutes: lesson.minutes,
            steps: lesson.steps.iter().map(|step| step.title.clone()).collect(),
        };
        let term = |term: scenarios::Term| Term {
            meaning: slide::Writer::as_written(session).prose(&term.meaning),
            name: term.name,
            anchor: term.anchor,
        };
        let glossary = scenarios::glossary().into_iter().map(term).collect();
        LearnReply::Contents(Contents { lessons: self.lessons().iter().map(summary).collect(), glossary })
    }

    fn add(&mut self, session: &Timeline, file: LessonFile) -> LearnReply {
        let lesson = match Lesson::parse(&file.text) {
            Ok(lesson) => lesson,
            Err(fault) => return LearnReply::Refused(format!("{}:{fault}", file.name)),
        };
        let lessons = self.lessons();
        lessons.retain(|(name, _)| *name != file.name);
        let is_earlier = |(_, other): &(String, Lesson)| other.track == lesson.track && other.order <= lesson.order;
        let first_of_track = lessons.iter().position(|(_, other)| other.track == lesson.track);
        let place = lessons.iter().rposition(is_earlier).map(|place| place + 1).or(first_of_track);
        lessons.insert(place.unwrap_or(lessons.len()), (file.name, lesson));
        self.playing = None;
        self.contents(session)
    }

    fn play(&mut self, session: &mut Timeline, moment: Moment) -> LearnReply {
        self.switch(session, true);
        if self.playing.replace(moment.lesson.clone()).is_none_or(|name| name != moment.lesson) {
            *session = Timeline::new(Profile::Server);
        }
        match self.lessons().iter().find(|(name, lesson)| *name == moment.lesson && moment.step < lesson.steps.len()) {
            Some((_, lesson)) => LearnReply::Slide(Box::new(slide::build(session, lesson, moment))),
            None => LearnReply::Refused(format!("There is no such step of `{}`.", moment.lesson)),
        }
    }
}
