//! The ordinary functions, a table for each family.

/// The names of the modelled functions.
pub fn names() -> Vec<&'static str> {
    todo!()
}

/// The first call in `expr` whose result could differ between runs or replicas: `now`, `rand`, `hostName`.
pub fn find_nondeterministic(expr: &sql::ast::Expr) -> Option<&sql::ast::Expr> {
    todo!()
}
