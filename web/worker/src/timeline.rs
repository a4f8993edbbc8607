//! The session's steps as the timeline shows them.

use session::{Step, StepId, Timeline};
use wire::{Action, StepLink, Tick, TickKind};

use crate::words;

const TICKS: usize = 120;
const BRANCHES: usize = 12;
const LABEL_CHARACTERS: usize = 140;

/// `position` is how many steps lead to the present.
pub fn build(session: &Timeline, position: usize) -> wire::Timeline {
    let (steps, branch) = (session.steps(), session.branch());
    let aside = || (0..steps.len()).filter(|step| branch.binary_search(step).is_err());
    // Whether a step off the branch continues from the start, and then from each step.
    let mut is_left = vec![false; steps.len() + 1];
    let slot = |step: Option<StepId>| step.map_or(0, |step| step + 1);
    aside().for_each(|step| is_left[slot(steps[step].parent)] = true);
    let mut forks_drawn = 0;
    let stride = branch.len().div_ceil(TICKS);
    let tick = |(&id, at): (&StepId, usize)| {
        let step = &steps[id];
        let forks = is_left[slot(step.parent)];
        forks_drawn += usize::from(forks);
        (at % stride == 0 || at == position || (forks && forks_drawn <= TICKS)).then(|| Tick {
            position: at,
            kind: kind(step),
            label: label(step),
            forks,
        })
    };
    let waits = [("Next event", "SIM STEP"), ("+1 min", "SIM WAIT 1 MINUTE"), ("+1 hour", "SIM WAIT 1 HOUR")];
    wire::Timeline {
        ticks: branch.iter().zip(1..).filter_map(tick).collect(),
        length: branch.len(),
        position,
        steps_run: steps.len(),
        branches: aside()
            .rev()
            .filter(|&step| !is_left[slot(Some(step))])
            .take(BRANCHES)
            .map(|end| link(session, end))
            .collect(),
        elapsed: session.world().now() - cluster::EPOCH,
        actions: waits.map(|(label, statement)| Action::new(label, statement)).into(),
    }
}

pub fn link(session: &Timeline, id: StepId) -> StepLink {
    let statement = words::code(words::shortened(&label(&session.steps()[id]), LABEL_CHARACTERS / 2));
    StepLink { id, label: format!("Statement {}: {statement}", session.path_to(Some(id)).len()) }
}

fn label(step: &Step) -> String {
    let start = words::shortened(&step.text, 2 * LABEL_CHARACTERS);
    words::shortened(&start.split_whitespace().collect::<Vec<_>>().join(" "), LABEL_CHARACTERS)
}

fn kind(step: &Step) -> TickKind {
    match step.outcome.result {
        Err(_) => TickKind::Failure,
        Ok(Some(_)) => TickKind::Query,
        Ok(None) if step.text.get(..3).is_some_and(|word| word.eq_ignore_ascii_case("SIM")) => TickKind::Background,
        Ok(None) => TickKind::Change,
    }
}
