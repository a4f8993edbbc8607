//! The model, asked in the oracle's terms.

use cluster::{Profile, World};

use crate::{Failure, Reply};

/// Room for the deepest nesting that the parser takes, even in a debug build.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct Model {
    pub world: World,
}

impl Model {
    pub fn new(profile: Profile) -> Self {
        Model { world: World::new(profile) }
    }

    pub fn execute(&mut self, statement: &str) -> Reply {
        let mut printed = Vec::new();
        let answer = session::execute(&mut self.world, statement).result;
        match answer.and_then(|answer| answer.iter().try_for_each(|answer| answer.write_to(&mut printed))) {
            Ok(()) => Ok(printed),
            Err(error) => Err(Failure { name: error.code.name.into(), message: error.to_string() }),
        }
    }
}

/// Runs `work` on a stack as large as the command's.
pub fn with_big_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
