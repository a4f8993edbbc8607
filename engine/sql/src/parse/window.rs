//! OVER, and the WINDOW clause.

use data::{Result, error};

use super::Parser;
use super::tokens::Kind;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn window_clause(&mut self) -> Result<Vec<(String, Window)>> {
        let mut windows = Vec::new();
        while self.eat(if windows.is_empty() { "WINDOW" } else { "," }) {
            let name = self.name()?;
            self.expect("AS")?;
            let mut window = self.bracketed(Self::window)?;
            // A window inside a definition could name that definition, and never finish expanding.
            let mut has_window = false;
            for key in window.partition_by.iter().chain(window.order_by.iter().map(|item| &item.expr)) {
                key.walk(&mut |expr| has_window |= matches!(&expr.kind, ExprKind::Call(call) if call.over.is_some()));
            }
            if has_window {
                return Err(error!(ILLEGAL_AGGREGATION, "The definition of window '{name}' holds a window function"));
            }
            resolve_window(&mut window, &windows)?;
            windows.push((name, window));
        }
        Ok(windows)
    }

    pub(super) fn over(&mut self) -> Result<Window> {
        if self.is("(") {
            return self.bracketed(Self::window);
        }
        Ok(Window { partition_by: vec![self.window_reference()?], ..Window::default() })
    }

    /// Stands first in PARTITION BY until the WINDOW clause, which comes later, has been read.
    fn window_reference(&mut self) -> Result<Expr> {
        let start = self.start();
        if self.select_depth == 0 {
            return Err(self.unsupported("a named window outside SELECT"));
        }
        let alias = Some(self.name()?);
        Ok(Expr { alias, ..self.node(ExprKind::Name(Vec::new()), start) })
    }

    fn window(&mut self) -> Result<Window> {
        let mut window = Window::default();
        if self.is_name_at(0) && !self.is_any("PARTITION BY|ORDER BY|ROWS|RANGE|GROUPS") {
            window.partition_by.push(self.window_reference()?);
        }
        if self.eat("PARTITION BY") {
            window.partition_by.extend(self.list(Self::aliased)?);
        }
        window.order_by = self.order_by()?;
        if window.order_by.iter().any(|item| item.fill.is_some()) {
            return Err(self.unsupported("WITH FILL in a window"));
        }
        self.refuse("a window frame in ", "GROUPS")?;
        let place = self.span(0);
        let Some(unit) = self.eat_any("ROWS|RANGE") else { return Ok(window) };
        let has_end = self.eat("BETWEEN");
        let first = self.frame_bound("UNBOUNDED PRECEDING")?;
        let last =
            if has_end { self.expect("AND").and_then(|()| self.frame_bound("UNBOUNDED FOLLOWING"))? } else { Some(0) };
        if first.zip(last).is_some_and(|(first, last)| first > last) {
            return Err(error!(BAD_ARGUMENTS, "The window frame starts after it ends").at(place));
        }
        window.frame = Frame { counts_rows: unit == "ROWS", first, last };
        Ok(window)
    }

    fn frame_bound(&mut self, unbounded: &str) -> Result<Option<i64>> {
        if self.eat(unbounded) {
            return Ok(None);
        } else if self.eat("CURRENT ROW") {
            return Ok(Some(0));
        } else if self.kind(0) != Kind::Number || !self.is_any_at(1, "PRECEDING|FOLLOWING") {
            return Err(self.unsupported("a frame bound that is not a whole number"));
        }
        let rows =
            i32::try_from(self.unsigned()?).map_err(|_| error!(BAD_ARGUMENTS, "The frame offset is too large"))?;
        Ok(Some(i64::from(if self.expect_any("PRECEDING|FOLLOWING")? == "PRECEDING" { -rows } else { rows })))
    }
}

/// Replaces a reference to a named window by its definition.
pub fn resolve_window(window: &mut Window, named: &[(String, Window)]) -> Result<()> {
    let Some(Expr { kind: ExprKind::Name(path), alias: Some(name), span }) = window.partition_by.first() else {
        return Ok(());
    };
    if !path.is_empty() {
        return Ok(());
    }
    let (_, base) = named
        .iter()
        .find(|(known, _)| known == name)
        .ok_or_else(|| error!(BAD_ARGUMENTS, "Window '{name}' is not defined").at(*span))?;
    if window.partition_by.len() > 1 || !window.order_by.is_empty() && !base.order_by.is_empty() {
        return Err(error!(BAD_ARGUMENTS, "A window cannot override the keys of '{name}'").at(*span));
    }
    window.partition_by = base.partition_by.clone();
    window.order_by.extend_from_slice(&base.order_by);
    if window.frame == Frame::default() {
        window.frame = base.frame;
    }
    Ok(())
}
