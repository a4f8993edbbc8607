//! What a review is asked and what it answers, as plain data that the page can hold without the engine. A report has
//! only the rows that would be shown. In any sentence, `backquotes` mark code.

/// Derives what plain data needs.
macro_rules! plain {
    ($($item:item)*) => { $(#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)] $item)* };
}

mod estimate;
mod findings;
mod request;

pub use estimate::*;
pub use findings::*;
pub use request::*;
