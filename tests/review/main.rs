//! Reviews, held against real ClickHouse wherever it can judge them.

mod better_plan;
mod counterexamples;
mod findings;
mod inputs;

use report::{Report, Request};
use review::Setup;

fn request(patch: &str, rollback: &str) -> Request {
    Request { patch: patch.into(), rollback: rollback.into(), ..Request::default() }
}

fn review(setup: &str, request: &Request) -> Report {
    Setup::from_script(setup).and_then(|setup| setup.review(request)).unwrap_or_else(|it| panic!("{request:?}: {it:?}"))
}
