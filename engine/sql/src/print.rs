//! The syntax tree as ClickHouse prints it. `{}` gives one line, `{:#}` the layout of SHOW CREATE.

use std::fmt;

use crate::ast::*;

macro_rules! pending {
    ($($node:ty),*) => {
        $(impl fmt::Display for $node {
            fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
                todo!()
            }
        })*
    };
}
pending!(Expr, Literal, TypeName, TableName, Query, Create, AlterCommand, Partition, Sim);

impl Expr {
    /// The name of a result column with no alias: `plus(a, 1)`.
    pub fn column_name(&self) -> String {
        todo!()
    }
}
