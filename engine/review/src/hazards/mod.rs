//! Findings. A hazard is something that will go wrong, or did on the rows given; the rest is advice.

mod expressions;
mod results;
mod statements;

use data::{Arrange, Span};
use report::{Finding, Report};

use crate::case::Case;
use crate::script::{Run, Script};
use crate::state::State;

pub struct Evidence<'a> {
    pub case: &'a Case,
    pub before: &'a State,
    pub patched: &'a Run,
    pub undone: Option<&'a Run>,
    pub report: &'a Report,
}

/// The stable name, the lesson that shows it, and the title.
struct Kind(&'static str, &'static str, &'static str);

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    /// Each kind is reported once: its first hazard, or else its first advice.
    fn add(&mut self, Kind(kind, lesson, title): Kind, is_hazard: bool, reason: String, place: Option<Place>) {
        if self.0.iter().any(|known| known.kind == kind && known.is_hazard >= is_hazard) {
            return;
        }
        self.0.retain(|known| known.kind != kind);
        let place = place.map(|Place(script, statement, span)| {
            let Span { start, end } = script.place(statement, span);
            (script.input(), start, end)
        });
        self.0.push(Finding {
            kind: kind.into(),
            is_hazard,
            title: title.into(),
            reason,
            lesson: lesson.into(),
            place,
        });
    }
}

/// A statement of a script, and a span within it.
struct Place<'a>(&'a Script, usize, Option<Span>);

pub fn find(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Findings::default();
    results::check(evidence, &mut findings);
    statements::check(evidence, &mut findings);
    expressions::check(evidence, &mut findings);
    findings.0.arrange_by_key(|finding| !finding.is_hazard);
    findings.0
}
