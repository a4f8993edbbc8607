//! Runs scripts and saved histories, and tells the page of each step, so that little is lost if this worker dies.

use std::cell::{Cell, RefCell};

use cluster::Profile;
use data::Result;
use scenarios::export;
use session::{Step, Timeline};
use sql::Piece;
use wasm_bindgen::prelude::*;
use wire::{History, Message, Progress, Reply, Statement};

use crate::{learn, words};

const ROWS_BETWEEN_REPORTS: usize = 1 << 18;
const SHOWN_CHARACTERS: usize = 120;
/// Where the tables of the sandbox's opening script are.
const EXAMPLES_DATABASE: &str = "demo";

thread_local! {
    /// How many steps of the sandbox's history the page has.
    static SENT: Cell<usize> = const { Cell::new(0) };
    static PROGRESS: RefCell<Progress> = RefCell::default();
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_message(message: JsValue);
}

/// Without the first `skipped` steps.
pub fn of(session: &Timeline, skipped: usize) -> History {
    let statement = |step: &Step| Statement {
        after: step.parent,
        sql: step.text.clone(),
        error: step.outcome.result.as_ref().err().map(|error| error.code.name.into()),
    };
    let steps = session.steps()[skipped..].iter().map(statement).collect();
    History { steps, current: session.current(), end: session.end() }
}

/// `None` in a lesson, whose session the page can have played again.
pub fn growth(session: &Timeline) -> Option<(usize, History)> {
    let sent = (!learn::is_in_lesson()).then(|| SENT.replace(session.steps().len()))?;
    Some((sent, of(session, sent)))
}

pub fn run(session: &mut Timeline, script: &str, prints: bool) -> Result<Vec<u8>> {
    let (pieces, mut printed) = (sql::split(script), Vec::new());
    for (done, piece) in pieces.iter().enumerate() {
        let progress = begin(piece.text, done, pieces.len());
        // A lone statement is not held up by a message.
        if pieces.len() > 1 {
            post(growth(session), progress);
        }
        let outcome = session.run(piece);
        if prints { session::report(piece, &outcome, &mut printed) } else { scenarios::verify(piece, &outcome) }?;
    }
    Ok(printed)
}

/// A statement that was saved by another release may fail now. It is left out, and the page sees the difference.
pub fn restore(session: &mut Timeline, history: &History) -> Reply {
    *session = Timeline::new(Profile::Server);
    SENT.set(0);
    let mut reached = Vec::new();
    let find = |reached: &[_], step: Option<usize>| *reached.get(step?)?;
    for (done, Statement { after, sql, error }) in history.steps.iter().enumerate() {
        post(None, begin(sql, done, history.steps.len()));
        if find(&reached, *after) != session.current() {
            session.jump(find(&reached, *after));
        }
        session.run(&Piece { text: sql, offset: 0, expected_errors: error.as_deref().into_iter().collect() });
        reached.push(session.current());
    }
    for step in [history.end, history.current] {
        if step.is_none_or(|step| step < reached.len()) {
            session.jump(find(&reached, step));
        }
    }
    Reply::Done
}

pub fn exported(session: &Timeline, as_lesson: bool, opening: &str) -> String {
    let steps: Vec<_> = session.path_to(session.current()).into_iter().map(|step| &session.steps()[step]).collect();
    let opened = sql::split(opening).iter().zip(&steps).take_while(|(piece, step)| piece.text == step.text).count();
    let own = &steps[opened..];
    let stands_alone = !own.is_empty() && !own.iter().any(|step| step.text.contains(EXAMPLES_DATABASE));
    let steps = if stands_alone { own } else { &steps };
    if as_lesson { export::as_lesson(steps) } else { export::as_sql(steps) }
}

/// Counts from nothing, for a new request.
pub fn watch_progress() {
    PROGRESS.take();
    query::watch_rows(count_rows);
}

fn count_rows(rows: usize) {
    PROGRESS.with_borrow_mut(|progress| {
        let reports = progress.rows / ROWS_BETWEEN_REPORTS;
        progress.rows = progress.rows.saturating_add(rows);
        if progress.rows / ROWS_BETWEEN_REPORTS > reports {
            post(None, progress.clone());
        }
    });
}

fn begin(sql: &str, done: usize, total: usize) -> Progress {
    let progress = Progress { done, total, statement: words::shortened(sql, SHOWN_CHARACTERS), rows: 0 };
    PROGRESS.set(progress.clone());
    progress
}

fn post(growth: Option<(usize, History)>, progress: Progress) {
    let message = Message { growth, progress: Some(progress), reply: None };
    post_message(serde_wasm_bindgen::to_value(&message).unwrap_throw());
}
