//! Explanations that come from execution: the journal says why things are as they are, and the list of enabled
//! actions says what else could happen.

pub mod answers;
pub mod why;
