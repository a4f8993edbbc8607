//! The rollback of one edit. Only the real cluster knows the ids, so it is a query that prints statements from the
//! captured rows.

use data::text::identifier;
use data::{DataType, Field};
use report::Step;
use sql::ast::{Expr, Literal};
use words::joined;

use super::{Writer, names, reach, step, text};
use crate::script::Action;
use crate::statement::find_unstable;

/// Room in each statement for the text around its lists.
const SPARE_BYTES: usize = 400;

impl Writer<'_> {
    fn is_stable(&self, expr: &Expr) -> bool {
        let is_rewritten =
            |field: &&Field| self.assigned.contains(field) || !self.case.schema.columns.ordinary.contains(field);
        find_unstable(expr).is_none() && !self.case.schema.columns.read_by(expr).iter().any(is_rewritten)
    }

    fn conjuncts(&self) -> &[Expr] {
        self.edit.filter.arguments_of("and").unwrap_or(std::slice::from_ref(&self.edit.filter))
    }

    /// The assignment that undoes this one and the test that it has been made, if the predicate fixes the old value and
    /// the new one can be computed again.
    fn inverse(&self, ((name, value), field): (&(String, Expr), &Field)) -> Option<(String, String)> {
        let column = Expr::name(name);
        let old = self.conjuncts().iter().find_map(|test| {
            match (test.arguments_of("equals"), test.arguments_of("isNull")) {
                (Some([left, right]), _) if *left == column && right.is_literal() && !field.ty.base().is_float() => {
                    Some(right.to_string())
                }
                (_, Some([operand])) if *operand == column => Some("NULL".into()),
                _ => None,
            }
        })?;
        let bound = self
            .case
            .bind(value)
            .ok()
            .filter(|it| self.is_stable(value) && !it.ty.is_nullable() && !field.ty.base().is_float())?;
        let new = match bound.ty.base() == field.ty.base() {
            true => value.clone(),
            false => {
                Expr::call("CAST", vec![value.clone(), Literal::String(field.ty.base().to_string().into()).into()])
            }
        };
        Some((format!("{column} = {old}"), Expr::call("equals", vec![column, new]).to_string()))
    }

    pub fn rollback(&self) -> Step {
        if matches!(self.edit.action, Action::Update(_)) { self.update_back() } else { self.insert_back() }
    }

    fn insert_back(&self) -> Step {
        let (table, captured) = (&self.table, &self.captured);
        let (columns, hit) = (names(&self.saved()), reach(self.case, self.edit));
        let insert = format!(
            "INSERT INTO {table} ({columns})\nSELECT {columns} FROM {captured}\nWHERE (SELECT count() FROM {table} WHERE {hit}) = 0\nSETTINGS insert_deduplicate = 0"
        );
        let note = "It does nothing unless the rows are all gone, so it cannot run twice. It fires the table's views.";
        step("To roll back", note, [insert])
    }

    fn update_back(&self) -> Step {
        let (table, captured) = (&self.table, &self.captured);
        // These types' literals always come back as the same value.
        let is_exact = |field: &&Field| {
            let ty = field.ty.plain();
            ty.is_integer()
                || matches!(ty, DataType::String | DataType::Uuid | DataType::Date)
                || matches!(ty, DataType::DateTime(zone) if zone.is_utc())
        };
        let listed: Vec<_> = self.identity.iter().filter(is_exact).cloned().collect();
        let inverses =
            self.edit.assignments().iter().zip(&self.assigned).map(|it| self.inverse(it)).collect::<Option<Vec<_>>>();
        let mut guards: Vec<_> = self
            .conjuncts()
            .iter()
            .filter(|it| self.is_stable(it) && it.to_string().len() < 1000)
            .map(|it| format!("({it})"))
            .collect();

        let mut statement = Template::default();
        statement.fixed(&format!("ALTER TABLE {table} UPDATE "));
        let state = self.state(self.assigned.iter().map(|field| identifier(&field.name)));
        let by_state = match inverses.filter(|_| listed == self.identity && !listed.is_empty()) {
            Some(inverses) => {
                statement.fixed(&joined(inverses.iter().map(|(assignment, _)| assignment)));
                guards.extend(inverses.into_iter().map(|(_, guard)| guard));
                false
            }
            None => {
                for (position, field) in self.assigned.iter().enumerate() {
                    let name = identifier(&field.name);
                    statement.fixed(&format!("{}{name} = tupleElement(CAST(", if position > 0 { ", " } else { "" }));
                    statement.list(&format!("tuple({name})"), true);
                    let ty = text(&format!("Array(Tuple({}))", field.ty.plain()));
                    statement.fixed(&format!(", {ty})[transform({state}, "));
                    statement.list("patched_state", false);
                    statement.fixed(", range(1, ");
                    statement.pieces.push("toString(count() + 1)".into());
                    statement.fixed("), 1)], 1)");
                }
                true
            }
        };
        if self.case.is_partitioned() {
            statement.fixed(" IN PARTITION ID '");
            statement.pieces.push("patch_partition".into());
            statement.fixed("'");
        }
        statement.fixed(&format!(" WHERE {}", guards.iter().map(|guard| format!("{guard} AND ")).collect::<String>()));
        let key = if listed.len() == 1 { names(&listed) } else { format!("({})", names(&listed)) };
        let lists = [(!listed.is_empty()).then_some((&*key, &*key)), by_state.then_some((&*state, "patched_state"))];
        for (position, (left, item)) in lists.into_iter().flatten().enumerate() {
            statement.fixed(&format!("{}{left} IN ", if position > 0 { " AND " } else { "" }));
            statement.list(item, false);
        }
        statement.fixed(";");

        let limit = self.case.context.settings.number("max_query_size");
        let room = (limit as usize).saturating_sub(statement.fixed_bytes + SPARE_BYTES);
        let query = format!(
            "SELECT concat(\n    {})\nFROM (\n    SELECT *, intDiv(sum(list_bytes) OVER (PARTITION BY patch_partition ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),\n        \
             greatest(1, {room} - max(list_bytes) OVER ())) AS list_number\n    FROM (SELECT *, {} AS list_bytes FROM {captured}))\n\
             GROUP BY patch_partition, list_number ORDER BY patch_partition, list_number FORMAT TSVRaw",
            statement.pieces.join(",\n    "),
            statement.sizes.join(" + ")
        );
        let note = format!(
            "This prints the rollback. Each statement names its rows as literals, changes only those that still hold the \
             patched value, and is measured to fit in a `max_query_size` of {limit}."
        );
        step("To roll back", &note, [query])
    }

    pub fn rollback_check(&self) -> String {
        let row = format!("toString(tuple({}))", names(&self.saved()));
        let scope = format!("_partition_id IN (SELECT patch_partition FROM {})", self.captured);
        format!(
            "SELECT count() AS not_restored FROM (\n    SELECT {row} FROM {}\n    EXCEPT SELECT {row} FROM {} WHERE {scope})",
            self.captured, self.table
        )
    }
}

/// The arguments of the `concat` that makes a statement from a group of captured rows.
#[derive(Default)]
struct Template {
    pieces: Vec<String>,
    fixed_bytes: usize,
    /// What one row adds to each list.
    sizes: Vec<String>,
}

impl Template {
    fn fixed(&mut self, piece: &str) {
        self.fixed_bytes += piece.len();
        match self.pieces.last_mut().filter(|last| last.starts_with('\'')) {
            Some(last) => *last = format!("{}{}", &last[..last.len() - 1], &text(piece)[1..]),
            None => self.pieces.push(text(piece)),
        }
    }

    /// ClickHouse escapes the strings inside an array or a tuple when it prints one.
    fn list(&mut self, item: &str, as_string: bool) {
        let print = |array: String| {
            if as_string { format!("toString(tuple(toString({array})))") } else { format!("toString({array})") }
        };
        self.pieces.push(print(format!("groupArray({item})")));
        self.sizes.push(format!("length({})", print(format!("[{item}]"))));
    }
}
