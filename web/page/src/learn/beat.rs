//! A step as a speaker shows it: one idea at a time.

use wire::Slide;
use yew::prelude::*;

use super::prose::passage;
use super::{Course, Guide, challenge, step};
use crate::output;
use crate::widgets::{alert, script};

/// Longer SQL has been seen, and would crowd its result.
const LINES_BESIDE_A_RESULT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Beat {
    Read,
    /// The SQL, with the prediction if there is one.
    Ask,
    Result,
    Reveal,
}

impl Beat {
    /// Before the step runs there are two beats, and after it two more.
    pub fn of(slide: &Slide, is_second: bool) -> Beat {
        match (slide.moment.ran, is_second) {
            _ if slide.sql.is_empty() && slide.challenge.is_none() => Beat::Read,
            (false, false) => Beat::Read,
            (false, true) => Beat::Ask,
            (true, true) if !slide.after.is_empty() => Beat::Reveal,
            (true, _) => Beat::Result,
        }
    }

    /// Within the step.
    pub fn following(self, slide: &Slide) -> Option<Beat> {
        if self == Beat::Ask { Some(Beat::Result) } else { Some(Beat::of(slide, true)).filter(|next| *next != self) }
    }

    /// The speaker's edit, or else the step's own SQL. With `solved`, a challenge has its solution.
    pub fn sql(slide: &Slide, solved: bool) -> &str {
        let solution = slide.challenge.as_ref().filter(|_| solved).map(|challenge| &*challenge.solution);
        slide.moment.edits.at(slide.moment.step).or(solution).unwrap_or(&slide.sql)
    }

    pub fn view(self, guide: &Guide, course: &Course, slide: &Slide) -> Html {
        let guess = course.guess(slide.moment.step);
        let question = slide.question.iter().map(|asked| step::question(guide, slide, asked, guess));
        let sql = script(Beat::sql(slide, false));
        let content = match self {
            Beat::Read => passage(guide, &slide.before),
            Beat::Ask => html! { <>{ sql }{ for question }</> },
            Beat::Result => html! {
                <>
                    if Beat::sql(slide, false).lines().count() <= LINES_BESIDE_A_RESULT || slide.challenge.is_some() {
                        { sql }
                    }
                    <div class="output">
                        { for step::outputs(slide).1.into_iter().map(output::outcome) }
                        { for slide.problem.iter().map(output::problem) }
                    </div>
                    { for slide.challenge.iter().map(challenge::verdict) }
                    { for question }
                </>
            },
            Beat::Reveal => passage(guide, &slide.after),
        };
        html! {
            <div class="beat" key={format!("{} {}", slide.moment.step, self as u8)}>
                <h2 class="step-title">{ &slide.title }</h2>
                { for slide.obstacle.iter().map(|obstacle| alert("", obstacle.into())) }
                { content }
            </div>
        }
    }
}
