//! The worker: it owns the session, runs the page's scripts, and builds what the page draws from state and events.
//! Running and drawing are separate requests, so a script never waits for a picture.

mod answers;
mod effects;
mod frame;
mod history;
mod learn;
mod output;
mod reviewer;
mod site;
mod stage;
mod tables;
mod timeline;
mod why;
mod words;

use std::cell::RefCell;

use cluster::{Profile, World};
use data::Error;
use session::Timeline;
use wasm_bindgen::JsValue;
use wire::{Message, Problem, Reply, Request};

thread_local! {
    static SESSION: RefCell<Timeline> = RefCell::new(Timeline::new(Profile::Server));
}

/// Takes a [`Request`] and gives the [`Message`] with its reply.
#[inline(never)]
pub fn answer(request: JsValue) -> Result<JsValue, JsValue> {
    let request = serde_wasm_bindgen::from_value(request)?;
    let moves = matches!(request, Request::Run { .. } | Request::Seek(_) | Request::Jump(_) | Request::Restore(_));
    history::watch_progress();
    let message = SESSION.with_borrow_mut(|session| {
        let reply = Some(reply(session, request));
        Message { growth: if moves { history::growth(session) } else { None }, progress: None, reply }
    });
    Ok(serde_wasm_bindgen::to_value(&message)?)
}

/// A browser compiles each function at its first call. Running the kinds of statement that lessons are made of, on a
/// world that is then thrown away, gets that done while the page is still setting out.
pub fn rehearse() -> data::Result<()> {
    session::run_script(&mut World::new(Profile::Local), include_str!("rehearsal.sql")).1
}

fn reply(session: &mut Timeline, request: Request) -> Reply {
    match request {
        Request::Run { script, prints } => match history::run(session, &script, prints) {
            Ok(printed) => Reply::Ran(String::from_utf8_lossy(&printed).into_owned()),
            Err(error) => Reply::Failed(problem(&error, &script)),
        },
        Request::Rerun { script, statements } => {
            sql::split(&script).iter().take(statements).for_each(|piece| drop(session.run(piece)));
            Reply::Done
        }
        Request::Seek(position) => {
            session.jump(session.branch().into_iter().take(position).next_back());
            Reply::Done
        }
        Request::Jump(step) => {
            if step < session.steps().len() {
                session.jump(Some(step));
            }
            Reply::Done
        }
        Request::Restore(saved) => history::restore(session, &saved),
        Request::History => Reply::History(history::of(session, 0)),
        Request::Export { as_lesson, opening } => Reply::Exported(history::exported(session, as_lesson, &opening)),
        Request::Check(script) => {
            syntax_error(session.world(), &script).map_or(Reply::Done, |error| Reply::Failed(problem(&error, &script)))
        }
        Request::Draw(focus) => Reply::Drawn(Box::new(frame::build(session, &focus))),
        Request::Learn(request) => learn::reply(session, request),
        Request::Review(question) => reviewer::answer(session.world(), *question),
        Request::ExampleListing => Reply::Listing(review::estimate::example::listing()),
        Request::FunctionNames => Reply::Names(expr::functions::names().into_iter().map(Into::into).collect()),
    }
}

/// Other errors may depend on the statements before, which have not run.
fn syntax_error(world: &World, script: &str) -> Option<Error> {
    sql::split(script).iter().filter(|piece| piece.expected_errors.is_empty()).find_map(|piece| {
        let error = sql::parse_statement(piece.text, &world.connection().options).err()?;
        (error.code == data::Code::SYNTAX_ERROR).then(|| error.shifted(piece.offset))
    })
}

/// The error's span is within `text`.
fn problem(error: &Error, text: &str) -> Problem {
    Problem {
        name: error.code.name.into(),
        message: words::shortened(&error.message, words::MESSAGE_CHARACTERS),
        printed: error.to_string(),
        place: error.span.map(|span| (utf16(text, span.start), utf16(text, span.end))),
    }
}

fn utf16(text: &str, offset: usize) -> usize {
    text[..text.floor_char_boundary(offset)].encode_utf16().count()
}
