//! CREATE, as SHOW CREATE gives it.

use super::Printer;
use crate::ast::*;

impl Definition {
    /// The engine and its clauses, as `system.tables` shows them.
    pub fn engine_full(&self) -> String {
        let mut printer = Printer::default();
        printer.storage(self);
        printer.out.trim_start_matches(" ENGINE = ").into()
    }
}

impl Projection {
    /// Its SELECT, on one line.
    pub fn query(&self) -> String {
        let mut printer = Printer::default();
        printer.projection_query(self);
        printer.out
    }
}

impl Printer {
    pub(super) fn create(&mut self, create: &Create) {
        self.text("CREATE ").text_if(create.if_exists == IfExists::Replace, "OR REPLACE ").text(match create.kind {
            CreateKind::Table => "TABLE ",
            CreateKind::Temporary => "TEMPORARY TABLE ",
            CreateKind::View => "VIEW ",
            CreateKind::MaterializedView { .. } => "MATERIALIZED VIEW ",
        });
        self.text_if(create.if_exists == IfExists::Keep, "IF NOT EXISTS ").table_name(&create.name);
        if let CreateKind::MaterializedView { to: Some(target) } = &create.kind {
            self.text(" TO ").table_name(target);
        }
        if let Some(other) = &create.like {
            self.text_if(create.clone, " CLONE").text(" AS ").table_name(other);
        }
        self.elements(&create.definition);
        self.storage(&create.definition);
        let comment = &create.definition.comment;
        // POPULATE and EMPTY are not part of what is stored.
        if let Some(query) = &create.query {
            self.line().text("AS ").text_if(comment.is_some(), "(").query(query);
            self.text_if(comment.is_some(), ")");
        }
        if let Some(comment) = comment {
            self.line().text("COMMENT ").string(comment);
        }
    }

    fn elements(&mut self, definition: &Definition) {
        if definition.columns.is_empty() {
            return;
        }
        self.line().text("(").indented(|printer| {
            for (at, column) in definition.columns.iter().enumerate() {
                printer.text_if(at > 0, ",").line_or(if at > 0 { " " } else { "" }).column(column);
            }
            definition.indexes.iter().for_each(|index| printer.text(",").line().text("INDEX ").index(index));
            for constraint in &definition.constraints {
                printer.text(",").line().text("CONSTRAINT ").constraint(constraint);
            }
            for projection in &definition.projections {
                printer.text(",").line().text("PROJECTION ").projection(projection);
            }
        });
        self.line_or("").text(")");
    }

    fn storage(&mut self, definition: &Definition) {
        if let Some(Engine { name, arguments }) = definition.old_engine.as_ref().or(definition.engine.as_ref()) {
            self.line().text("ENGINE = ").name(name);
            if !arguments.is_empty() {
                self.text("(").list(arguments, Self::expr).text(")");
            }
        }
        if definition.old_engine.is_some() {
            return;
        }
        self.clause("PARTITION BY", &definition.partition_by);
        self.clause("PRIMARY KEY", &definition.primary_key);
        self.clause("ORDER BY", &definition.order_by);
        self.clause("SAMPLE BY", &definition.sample_by);
        if !definition.ttl.is_empty() {
            self.line().text("TTL ").list(&definition.ttl, Self::ttl_rule);
        }
        if !definition.settings.is_empty() {
            self.line().text("SETTINGS ").settings(&definition.settings);
        }
    }

    /// A column's name always has its backquotes.
    pub(super) fn quoted_name(&mut self, name: &str) -> &mut Self {
        let name = data::text::identifier(name);
        let is_bare = !name.starts_with('`');
        self.text_if(is_bare, "`").text(&name).text_if(is_bare, "`")
    }

    pub(super) fn column(&mut self, column: &ColumnDefinition) {
        self.quoted_name(&column.name);
        if let Some(ty) = &column.ty {
            self.text(" ").type_name(ty);
        }
        if let Some((kind, expr)) = &column.default {
            self.text(" ").text(kind.keyword());
            if *kind != DefaultKind::Ephemeral || expr.arguments_of("defaultValueOfTypeName").is_none() {
                self.text(" ").expr(expr);
            }
        }
        if let Some(comment) = &column.comment {
            self.text(" COMMENT ").string(comment);
        }
        if !column.codecs.is_empty() {
            self.codecs(&column.codecs);
        }
        if let Some(ttl) = &column.ttl {
            self.text(" TTL ").expr(ttl);
        }
        if !column.settings.is_empty() {
            self.text(" SETTINGS (").settings(&column.settings);
            self.text(")");
        }
    }

    fn codecs(&mut self, codecs: &[TypeName]) {
        self.text(" CODEC(").list(codecs, Self::type_name).text(")");
    }

    pub(super) fn index(&mut self, index: &IndexDefinition) {
        self.name(&index.name).text(" ").expr(&index.expr);
        self.text(" TYPE ").type_name(&index.kind);
        self.text(" GRANULARITY ").number(index.granularity);
    }

    pub(super) fn constraint(&mut self, constraint: &Constraint) {
        self.name(&constraint.name)
            .text(if constraint.checked { " CHECK " } else { " ASSUME " })
            .expr(&constraint.expr);
    }

    pub(super) fn projection(&mut self, projection: &Projection) {
        self.name(&projection.name).line().text("(");
        self.indented(|printer| printer.line_or("").projection_query(projection)).line_or("").text(")");
    }

    pub(super) fn projection_query(&mut self, projection: &Projection) {
        self.items("SELECT", &projection.columns, Self::expr);
        if !projection.group_by.is_empty() {
            self.line().items("GROUP BY", &projection.group_by, Self::expr);
        }
        if !projection.order_by.is_empty() {
            self.line().items("ORDER BY", &projection.order_by, |printer, item| printer.expr(&item.expr));
        }
    }

    pub(super) fn ttl_rule(&mut self, rule: &TtlRule) {
        self.expr(&rule.expr);
        match &rule.action {
            TtlAction::Delete { filter: None } => {}
            TtlAction::Delete { filter: Some(filter) } => self.text(" WHERE ").expr(filter),
            TtlAction::Move(destination) => self.destination(destination),
            TtlAction::Recompress(codecs) => self.text(" RECOMPRESS").codecs(codecs),
            TtlAction::GroupBy { keys, assignments } => {
                self.text(" GROUP BY ").list(keys, Self::expr).text_if(!assignments.is_empty(), " SET ");
                self.assignments(assignments);
            }
        }
    }

    pub(super) fn assignments(&mut self, assignments: &[(String, Expr)]) {
        self.list(assignments, |printer, (name, value)| match value.alias {
            Some(_) => printer.name(name).text(" = ").operand(value),
            None => printer.name(name).text(" = ").expr(value),
        });
    }

    pub(super) fn destination(&mut self, destination: &Destination) {
        match destination {
            Destination::Disk(name) => self.text(" TO DISK ").string(name),
            Destination::Volume(name) => self.text(" TO VOLUME ").string(name),
        };
    }
}
