//! What the reviewer typed, as named texts. Saved drafts and share links hold these names, so they never change.

use report::{Input, Request};
use wire::review::Sources;

use crate::texts::Texts;

pub const TABLE: &str = "table";
/// Before a placeholder's name.
pub const VALUE: &str = "value:";
/// Output from a real server.
const PASTED: [Input; 3] = [Input::Rows, Input::Parts, Input::PartsColumns];

impl Texts {
    pub fn has(&self, input: Input) -> bool {
        !self.get(input.name()).trim_start().is_empty()
    }

    pub fn is_source(name: &str) -> bool {
        name == Input::Setup.name() || PASTED.iter().any(|input| input.name() == name)
    }

    pub fn has_pasted(&self) -> bool {
        PASTED.iter().any(|&input| self.has(input))
    }

    pub fn without_pasted(mut self) -> Self {
        PASTED.iter().for_each(|input| self.remove(input.name()));
        self
    }

    pub fn sources(&self) -> Sources {
        let [setup, rows, parts, parts_columns] =
            [Input::Setup, Input::Rows, Input::Parts, Input::PartsColumns].map(|input| self.get(input.name()));
        Sources { setup, rows, parts, parts_columns }
    }

    pub fn request(&self) -> Request {
        let [patch, rollback, intent, assume] = [Input::Patch, Input::Rollback, Input::Intent, Input::Assume]
            .map(|input| self.get(input.name()).to_string());
        let values = self.iter().filter_map(|(name, text)| Some((name.strip_prefix(VALUE)?.into(), text.to_string())));
        Request { patch, rollback, intent, assume, table: self.get(TABLE).to_string(), values: values.collect() }
    }
}
