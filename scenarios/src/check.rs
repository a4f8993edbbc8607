//! Plays a whole lesson and holds everything that it says against the engine.

use cluster::{Outcome, Profile, ReplicaId, TableId, World};
use data::Error;
use session::Timeline;

use crate::export::printed;
use crate::play::only_value;
use crate::{Challenge, Fault, Lesson, Node, Passage, Played, Pointer, Script, Step, Term, glossary, judge, play};

#[derive(Debug, Default)]
pub struct Report {
    /// How many claims held.
    pub claims: usize,
    pub faults: Vec<Fault>,
}

pub fn check(lesson: &Lesson) -> Report {
    let mut checker =
        Checker { lesson, session: Timeline::new(Profile::Server), terms: glossary(), report: Report::default() };
    // Once a statement fails, what follows would only repeat the news.
    (0..lesson.steps.len()).try_for_each(|step| checker.step(step));
    checker.report
}

struct Checker<'a> {
    lesson: &'a Lesson,
    session: Timeline,
    terms: Vec<Term>,
    report: Report,
}

impl<'a> Checker<'a> {
    fn fault(&mut self, offset: usize, message: impl ToString) {
        self.report.faults.push(Fault::new(&self.lesson.source, offset, message));
    }

    fn error(&mut self, script: &Script, error: Error) {
        self.fault(script.offset + error.span.map_or(0, |span| span.start), error);
    }

    fn verdict(&mut self, offset: usize, complaint: Option<String>) {
        match complaint {
            Some(message) => self.fault(offset, message),
            None => self.report.claims += 1,
        }
    }

    /// Arrives at a step, and runs `script` as its SQL.
    fn play(&mut self, target: usize, script: Option<&'a Script>) -> Option<Played> {
        let steps = &self.lesson.steps;
        let sql = |step: usize| script.filter(|_| step == target).unwrap_or(&steps[step].sql);
        let mut played = play(&mut self.session, self.lesson, target, script.is_some(), &|step| &sql(step).text);
        let Some(stop) = played.stop.take() else { return Some(played) };
        self.error(if stop.in_setup { &steps[stop.step].setup } else { sql(stop.step) }, stop.error);
        None
    }

    fn step(&mut self, number: usize) -> Option<()> {
        let step = &self.lesson.steps[number];
        self.play(number, None)?;
        self.passage(&step.before, None);
        step.prediction.iter().for_each(|prediction| self.prose(&prediction.question, None));
        step.challenge.iter().for_each(|challenge| self.prose(&challenge.hint, None));

        let played =
            self.play(number, Some(step.challenge.as_ref().map_or(&step.sql, |challenge| &challenge.solution)))?;
        let last = played.last.as_ref();
        self.passage(&step.after, last);
        self.prose(&step.notes, last);
        step.prediction.iter().for_each(|prediction| self.prose(&prediction.options[prediction.right], last));
        if let Some(result) = &step.result {
            let printed: String =
                played.steps.iter().filter_map(|&step| printed(&self.session.steps()[step])).collect();
            let agrees = words(&result.text) == words(&printed);
            self.verdict(result.offset, (!agrees).then(|| format!("The step prints:\n{}", printed.trim_end())));
        }
        step.challenge.as_ref().map_or(Some(()), |challenge| self.challenge(number, step, challenge))
    }

    fn challenge(&mut self, number: usize, step: &'a Step, challenge: &'a Challenge) -> Option<()> {
        let solved = self.session.world().clone();
        for wrong in [None].into_iter().chain(challenge.wrong.iter().map(Some)) {
            self.play(number, wrong)?;
            let differences = judge(challenge, &solved, self.session.world())
                .map_err(|error| self.error(&challenge.goal, error))
                .ok()?;
            let (offset, what) =
                wrong.map_or((step.offset, "Doing nothing"), |wrong| (wrong.offset, "This wrong attempt"));
            self.verdict(
                offset,
                differences.iter().all(|difference| difference.is_met()).then(|| format!("{what} meets the goal")),
            );
        }
        Some(())
    }

    fn passage(&mut self, passage: &Passage, last: Option<&Outcome>) {
        self.prose(&passage.prose, last);
        passage.pointer.iter().for_each(|pointer| self.pointer(pointer));
        for script in &passage.checks {
            let mut world = self.session.world().clone();
            for piece in sql::split(&script.text) {
                let outcome = session::execute(&mut world, piece.text);
                if let Err(error) = session::report(&piece, &outcome, &mut Vec::new()) {
                    self.error(script, error);
                } else if let Ok(Some(answer)) = &outcome.result {
                    let holds = only_value(Some(answer)).is_ok_and(|value| value == "1" || value == "true");
                    self.verdict(script.offset + piece.offset, (!holds).then(|| "This check does not give 1".into()));
                }
            }
        }
    }

    fn prose(&mut self, prose: &[Node], last: Option<&Outcome>) {
        for node in Node::walk(prose) {
            match node {
                Node::Claim(claim) => {
                    let complaint = match claim.value(self.session.world(), last) {
                        Ok(value) if claim.agrees_with(&value) => None,
                        Ok(value) => Some(format!("The lesson says {}, but the engine says {value}", claim.text)),
                        Err(error) => Some(error.to_string()),
                    };
                    self.verdict(claim.offset, complaint);
                }
                Node::Term { anchor, offset, .. } if !self.terms.iter().any(|term| term.anchor == *anchor) => {
                    self.fault(*offset, format!("The glossary has no entry `{anchor}`"));
                }
                Node::Pointer(pointer, _) => self.pointer(pointer),
                // `[2](= "SELECT …")` with a slip in it is no link, and would go unchecked.
                Node::Text(text) if text.starts_with("(= ") => {
                    let offset = self.lesson.source.find(&format!("]{text}")).unwrap_or_default();
                    self.fault(offset, "This claim is not well formed; write `[value](= \"query\")`");
                }
                _ => {}
            }
        }
    }

    /// Without a table, any one will do that has all that is pointed at.
    fn pointer(&mut self, pointer: &Pointer) {
        let world = self.session.world();
        let is_named =
            |id: &TableId| pointer.table.as_ref().is_none_or(|name| *name == id.name || *name == id.to_string());
        let misses: Vec<_> = world
            .tables()
            .filter(|(id, table)| is_named(id) && table.merge_tree().is_some())
            .map(|(id, _)| miss(world, id, pointer))
            .collect();
        let is_empty_server = pointer.table.is_none() && misses.is_empty();
        if !is_empty_server && misses.iter().all(Option::is_some) {
            let miss = misses.into_iter().flatten().next().unwrap_or("there is no such MergeTree table".into());
            self.fault(pointer.offset, format!("The stage cannot show this: {miss}"));
        }
    }
}

/// What the table lacks of that which is pointed at.
fn miss(world: &World, id: &TableId, pointer: &Pointer) -> Option<String> {
    let table = world.table(id).ok()?;
    let replica = pointer.replica.map_or(world.connection().replica, |number| ReplicaId::ALL[usize::from(number) - 1]);
    let parts: Vec<_> = table.merge_tree()?.replica(replica).directories().map(|part| part.name.to_string()).collect();
    if let Some(part) = pointer.part.as_ref().filter(|part| !parts.contains(part)) {
        return Some(format!("{id} has no part {part}, only {}", parts.join(", ")));
    }
    if let Some(column) =
        pointer.column.as_ref().filter(|name| !table.columns().all.iter().any(|field| *field.name == **name))
    {
        return Some(format!("{id} has no column {column}"));
    }
    world.probe(id, replica, pointer.predicate.as_ref()?, false).err().map(|error| error.to_string())
}

/// Any run of blanks separates two values, so that a result can be lined up by hand.
fn words(text: &str) -> Vec<Vec<&str>> {
    text.trim_end().lines().map(|line| line.split_whitespace().collect()).collect()
}
