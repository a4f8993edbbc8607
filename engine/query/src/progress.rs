//! Lets a host show how far a long statement has got. The watcher has no way to change an answer.

use std::cell::Cell;

thread_local! {
    static WATCHER: Cell<fn(usize)> = const { Cell::new(|_| {}) };
}

/// From now on, `watcher` is told the rows of each block that comes from a table or from `numbers()`.
pub fn watch_rows(watcher: fn(usize)) {
    WATCHER.set(watcher);
}

pub(crate) fn report_rows(rows: usize) {
    WATCHER.get()(rows);
}
