//! One step of a lesson, with the engine's values in its prose.

use cluster::{Outcome, World};
use scenarios::{Difference, Lesson, Node, Played, Pointer, Stop};
use session::Timeline;
use wire::{Challenge, Focus, Goal, Item, Lens, Moment, PartRef, Pick, Prose, Question, Selection, Slide};

use crate::{output, words};

const OUTPUTS: usize = 8;
const DIFFERING_ROWS: usize = 6;

pub fn build(session: &mut Timeline, lesson: &Lesson, moment: Moment) -> Slide {
    let step = &lesson.steps[moment.step];
    let sql = |number: usize| moment.edits.at(number).unwrap_or(&lesson.steps[number].sql.text);
    let mut obstacle = scenarios::play(session, lesson, moment.step, false, &sql).stop.map(describe);
    let start = session.world().clone();
    let runs = obstacle.is_none() && moment.ran;
    let played = if runs { scenarios::play(session, lesson, moment.step, true, &sql) } else { Played::default() };
    let has_run = runs && played.stop.is_none();

    let as_written = Writer::as_written(session);
    let before = Writer { world: obstacle.is_none().then_some(&start), ..as_written };
    let after = Writer { world: Some(session.world()), last: played.last.as_ref(), ..as_written };
    let question = step.prediction.as_ref().map(|prediction| {
        let holds =
            || Node::claims(&prediction.options[prediction.right]).all(|claim| after.differing(claim).is_none());
        Question {
            text: before.prose(&prediction.question),
            options: prediction.options.iter().map(|option| as_written.prose(option)).collect(),
            right: (has_run && holds()).then_some(prediction.right),
        }
    });
    let challenge = step.challenge.as_ref().map(|challenge| {
        let judged = if has_run { judge(challenge, &start, session.world()) } else { Ok(Vec::new()) };
        let goals = judged
            .inspect_err(|error| obstacle = Some(format!("The challenge cannot be judged: {error}")))
            .unwrap_or_default();
        let solved = !goals.is_empty() && goals.iter().all(|goal| goal.met);
        Challenge { hint: before.prose(&challenge.hint), solution: challenge.solution.text.clone(), goals, solved }
    });
    let is_over = has_run && challenge.as_ref().is_none_or(|challenge| challenge.solved);
    let pointer = step.after.pointer.as_ref().filter(|_| is_over).or(step.before.pointer.as_ref());

    Slide {
        title: step.title.clone(),
        setup: step.setup.text.clone(),
        before: before.prose(&step.before.prose),
        question,
        sql: step.sql.text.clone(),
        at_scale: step.at_scale,
        outputs: played
            .steps
            .iter()
            .rev()
            .take(OUTPUTS)
            .rev()
            .map(|&step| output::build(&session.steps()[step]))
            .collect(),
        problem: played.stop.as_ref().map(|stop| crate::problem(&stop.error, sql(moment.step))),
        obstacle,
        after: if is_over { after.prose(&step.after.prose) } else { Vec::new() },
        notes: as_written.prose(&step.notes),
        challenge,
        focus: pointer.map(|pointer| as_written.focus(pointer)).unwrap_or_default(),
        place: (session.path_to(session.current()).len(), session.steps().len()),
        moment,
    }
}

fn describe(stop: Stop) -> String {
    format!("{} {} fails: {}", if stop.in_setup { "The setup of step" } else { "Step" }, stop.step + 1, stop.error)
}

/// The solution runs outside the session, so that the timeline does not give it away.
fn judge(challenge: &scenarios::Challenge, start: &World, attempted: &World) -> data::Result<Vec<Goal>> {
    let mut solved = start.clone();
    session::run_script(&mut solved, &challenge.solution.text).1?;
    Ok(scenarios::judge(challenge, &solved, attempted)?.into_iter().map(goal).collect())
}

fn goal(difference: Difference) -> Goal {
    let first = |rows: &[Vec<String>]| -> Vec<Vec<_>> {
        let row = |row: &Vec<String>| row.iter().map(|cell| words::shortened(cell, words::CELL_CHARACTERS)).collect();
        rows.iter().take(DIFFERING_ROWS).map(row).collect()
    };
    let (missing, extra) = (first(&difference.missing), first(&difference.extra));
    Goal {
        met: difference.is_met(),
        columns: difference.fields.iter().map(|field| words::column_head(field, false)).collect(),
        omitted: difference.missing.len() + difference.extra.len() - missing.len() - extra.len(),
        missing,
        extra,
        label: difference.label,
        error: difference.error,
    }
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    session: &'a Timeline,
    /// Where claims are evaluated, if they are.
    world: Option<&'a World>,
    last: Option<&'a Outcome>,
}

impl<'a> Writer<'a> {
    pub fn as_written(session: &'a Timeline) -> Self {
        Writer { session, world: None, last: None }
    }

    pub fn prose(&self, nodes: &[Node]) -> Vec<Prose> {
        nodes.iter().filter_map(|node| self.node(node)).collect()
    }

    fn node(&self, node: &Node) -> Option<Prose> {
        let children = self.prose(node.children());
        Some(match node {
            Node::Text(text) => Prose::Text(text.clone()),
            Node::Element(tag, _) => Prose::Element((*tag).into(), children),
            Node::Link(address, _) => Prose::Link(address.clone(), children),
            Node::Term { anchor, .. } => Prose::Term(anchor.clone(), children),
            Node::Pointer(pointer, _) => Prose::Pointer(Box::new(self.focus(pointer)), children),
            Node::Claim(claim) => match self.differing(claim) {
                Some(value) => Prose::Changed { written: claim.text.clone(), value },
                None => Prose::Text(claim.text.clone()),
            },
            Node::Fence(info, block) if info.starts_with("sql") => Prose::Sql(block.text.clone()),
            Node::Fence(_, block) => Prose::Element("pre".into(), vec![Prose::Text(block.text.clone())]),
            Node::Tick(_) => return None,
        })
    }

    /// The engine's value, unless it agrees with the claim.
    fn differing(&self, claim: &scenarios::Claim) -> Option<String> {
        let value = claim.value(self.world?, self.last).unwrap_or_else(|_| "unknown".into());
        (!claim.agrees_with(&value)).then(|| words::shortened(&value, words::CELL_CHARACTERS))
    }

    fn focus(&self, pointer: &Pointer) -> Focus {
        let replica = pointer.replica.unwrap_or(self.session.world().connection().replica.number());
        Focus {
            pick: pointer.table.clone().map(|table| Pick { table, steps_run: self.session.steps().len() }),
            lens: match pointer.lens {
                None | Some(scenarios::Lens::Rows) => Lens::Rows,
                Some(scenarios::Lens::Index) => Lens::Index,
                Some(scenarios::Lens::Files) => Lens::Files,
                Some(scenarios::Lens::Tree) => Lens::Tree,
                Some(scenarios::Lens::Queue) => Lens::Queue,
            },
            predicate: pointer.predicate.clone().unwrap_or_default(),
            selection: pointer.part.clone().map(|name| Selection { part: PartRef { replica, name }, item: Item::Part }),
            column: pointer.column.clone(),
            replica: pointer.replica,
            ..Focus::default()
        }
    }
}
