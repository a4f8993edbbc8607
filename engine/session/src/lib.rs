//! Scripts and their history.
