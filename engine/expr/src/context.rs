//! What an expression may know of the world: all of it given, so that evaluation is pure.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sql::Settings;

/// Clones share the random sequence and the time slept.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The virtual clock, as Unix time.
    pub now: u64,
    pub database: String,
    pub host: String,
    pub settings: Settings,
    /// The state of `rand()` and its kin.
    pub random: Arc<AtomicU64>,
    /// What `sleep()` asked for. The caller moves the clock.
    pub slept_ms: Arc<AtomicU64>,
}

impl Context {
    /// A generator that no other call gets.
    pub fn rng(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.random.fetch_add(1, Ordering::Relaxed)).fork()
    }
}
