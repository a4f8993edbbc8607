//! The syntax tree as ClickHouse prints it. `{}` gives one line, `{:#}` the layout of SHOW CREATE.

mod command;
mod definition;
mod expression;
mod query;

use std::fmt::{self, Write};

use data::text::{identifier, quote};

use crate::ast::*;

#[derive(Default)]
struct Printer {
    out: String,
    multiline: bool,
    /// In steps of four spaces.
    indent: usize,
    /// For the name of a result column, not for SQL.
    is_naming: bool,
}

macro_rules! display {
    ($($node:ty => $method:ident,)*) => {
        $(impl fmt::Display for $node {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let mut printer = Printer { multiline: f.alternate(), ..Printer::default() };
                printer.$method(self);
                f.write_str(&printer.out)
            }
        })*
    };
}

display! {
    Expr => expr,
    Literal => literal,
    TypeName => type_name,
    TableName => table_name,
    Query => query,
    Create => create,
    ColumnDefinition => column,
    IndexDefinition => index,
    Projection => projection_query,
    TtlRule => ttl_rule,
    AlterCommand => alter_command,
    Partition => partition,
    Sim => sim,
}

impl Printer {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn text_if(&mut self, wanted: bool, text: &str) -> &mut Self {
        if wanted { self.text(text) } else { self }
    }

    fn number(&mut self, number: impl fmt::Display) -> &mut Self {
        // Writing to a String cannot fail.
        let _ = write!(self.out, "{number}");
        self
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.text(&identifier(name))
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.text(&quote(text.as_bytes()))
    }

    /// A new line at the current indent, or `instead` when all is on one line.
    fn line_or(&mut self, instead: &str) -> &mut Self {
        if self.multiline { self.text("\n").margin() } else { self.text(instead) }
    }

    fn line(&mut self) -> &mut Self {
        self.line_or(" ")
    }

    fn margin(&mut self) -> &mut Self {
        if self.multiline { self.text(&"    ".repeat(self.indent)) } else { self }
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) -> &mut Self {
        self.indent += 1;
        print(self);
        self.indent -= 1;
        self
    }

    fn list<T>(&mut self, items: &[T], print: impl Fn(&mut Self, &T)) -> &mut Self {
        for (at, item) in items.iter().enumerate() {
            print(self.text_if(at > 0, ", "), item);
        }
        self
    }

    fn table_name(&mut self, name: &TableName) {
        if let Some(database) = &name.database {
            self.name(database).text(".");
        }
        self.name(&name.table);
    }

    fn settings(&mut self, settings: &[Setting]) {
        self.list(settings, |printer, setting| match &setting.value {
            Some(value) => printer.text(&setting.name).text(" = ").literal(value),
            None => _ = printer.text(&setting.name).text(" = DEFAULT"),
        });
    }

    /// A clause on a line of its own, if it is there.
    fn clause(&mut self, keyword: &str, expr: &Option<Expr>) {
        if let Some(expr) = expr {
            self.line().text(keyword).text(" ").expr(expr);
        }
    }
}
