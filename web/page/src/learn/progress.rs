//! What is kept in this browser between visits.

use serde::{Deserialize, Serialize};
use wasm_bindgen::UnwrapThrowExt;
use wire::LessonFile;

use crate::glue;

/// Another shape takes another version, so that old and new pages leave each other's records alone.
const KEY: &str = "partscope.progress.v1";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The lessons that have been finished, by name.
    pub finished: Vec<String>,
    /// The lesson and step that were last open.
    pub last: Option<(String, usize)>,
    /// The learner's own lessons.
    pub files: Vec<LessonFile>,
}

impl Progress {
    pub fn load() -> Self {
        serde_wasm_bindgen::from_value(glue::load_record(KEY)).unwrap_or_default()
    }

    /// Starts from what is stored, which another tab may have added to.
    pub fn change(&mut self, change: impl FnOnce(&mut Progress)) {
        if let Ok(stored) = serde_wasm_bindgen::from_value(glue::load_record(KEY)) {
            *self = stored;
        }
        change(self);
        glue::save_progress(KEY, serde_wasm_bindgen::to_value(self).unwrap_throw());
    }
}
