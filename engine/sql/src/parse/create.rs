//! CREATE, and the pieces of a table's definition.

use data::{Result, error};

use super::Parser;
use super::literal::string;
use super::statement::OTHER_OBJECTS;
use super::tokens::Kind;
use crate::Settings;
use crate::ast::*;

/// What may follow a column's name when it has no type.
const COLUMN_OPTIONS: &str = "DEFAULT|MATERIALIZED|ALIAS|EPHEMERAL|COMMENT|CODEC|TTL|NULL|NOT NULL|SETTINGS|STATISTICS";

const COLUMN_SETTINGS: [&str; 2] = ["min_compress_block_size", "max_compress_block_size"];

impl Parser<'_> {
    /// After CREATE or REPLACE. Query settings that stand among the table's own are added to `settings`.
    pub(super) fn create(&mut self, verb: &str, settings: &mut Vec<Setting>) -> Result<StatementKind> {
        let replace = self.eat("OR REPLACE");
        self.view_security()?;
        self.refuse("CREATE ", OTHER_OBJECTS)?;
        self.refuse("CREATE ", "LIVE VIEW|WINDOW VIEW|UNIQUE INDEX")?;
        let kind = match self.expect_any("TABLE|TEMPORARY TABLE|VIEW|MATERIALIZED VIEW|DATABASE|INDEX")? {
            "DATABASE" => return self.create_database(),
            "INDEX" => return self.create_index(),
            "TABLE" => CreateKind::Table,
            "TEMPORARY TABLE" => CreateKind::Temporary,
            "VIEW" => CreateKind::View,
            _ => CreateKind::MaterializedView { to: None },
        };
        let if_exists = match self.eat("IF NOT EXISTS") {
            _ if verb == "REPLACE" => IfExists::MustReplace,
            _ if replace => IfExists::Replace,
            true => IfExists::Keep,
            false => IfExists::Fail,
        };
        let name = self.table_name()?;
        self.after("UUID", Self::string)?;
        self.on_cluster()?;
        let definition = Definition::default();
        let mut create = Box::new(Create {
            name,
            kind,
            if_exists,
            definition,
            like: None,
            clone: false,
            query: None,
            populate: true,
        });
        match create.kind {
            CreateKind::Table | CreateKind::Temporary => self.table_body(&mut create)?,
            _ => self.view_body(&mut create)?,
        }
        if let Some(comment) = self.after("COMMENT", Self::string)? {
            create.definition.comment = Some(comment);
        }
        let is_for_query = |setting: &mut Setting| {
            Settings::merge_tree().get(&setting.name).is_none() && self.options.settings.get(&setting.name).is_some()
        };
        settings.extend(create.definition.settings.extract_if(.., is_for_query));
        if let (CreateKind::Table | CreateKind::Temporary, Some(query)) = (&create.kind, &create.query) {
            settings.extend_from_slice(query.settings());
        }
        Ok(StatementKind::Create(create))
    }

    fn table_body(&mut self, create: &mut Create) -> Result<()> {
        self.elements(&mut create.definition)?;
        self.storage(&mut create.definition)?;
        create.definition.comment = self.after("COMMENT", Self::string)?;
        create.populate = !self.eat("EMPTY");
        create.clone = self.eat("CLONE");
        if !self.eat("AS") {
            let is_complete = create.populate && !create.clone;
            return if is_complete { Ok(()) } else { Err(self.expected("AS")) };
        }
        if self.is_query_at(0) || self.is("(") {
            create.query = Some(self.query()?);
            return Ok(());
        } else if !create.definition.columns.is_empty() && !self.is_at(1, "(") {
            return Err(self.expected("SELECT"));
        } else if self.is_at(1, "(") {
            return Err(self.unsupported("CREATE TABLE … AS a table function"));
        }
        create.like = Some(self.table_name()?);
        self.storage(&mut create.definition)
    }

    fn view_body(&mut self, create: &mut Create) -> Result<()> {
        self.refuse("a materialized view with ", "REFRESH")?;
        self.after("TO INNER UUID", Self::string)?;
        if let CreateKind::MaterializedView { to } = &mut create.kind {
            *to = self.after("TO", Self::table_name)?;
        }
        if self.is("(") && self.is_any_at(2, ",|)") {
            return Err(self.unsupported("a view with a list of column names"));
        }
        self.elements(&mut create.definition)?;
        if let CreateKind::MaterializedView { to } = &create.kind {
            let place = self.span(0);
            self.storage(&mut create.definition)?;
            self.refuse("a materialized view with ", "EMPTY")?;
            create.populate = self.eat("POPULATE");
            if to.is_some() && (create.populate || create.definition.engine.is_some()) {
                return Err(
                    error!(SYNTAX_ERROR, "A materialized view with TO cannot have ENGINE or POPULATE").at(place)
                );
            }
        }
        self.view_security()?;
        create.definition.comment = self.after("COMMENT", Self::string)?;
        self.expect("AS")?;
        self.in_view = create.kind == CreateKind::View;
        create.query = Some(self.query()?);
        Ok(())
    }

    /// Part of what SHOW CREATE prints on a server. The model has one user, so it changes nothing.
    fn view_security(&mut self) -> Result<()> {
        loop {
            if self.eat("SQL SECURITY") {
                self.expect_any("DEFINER|INVOKER|NONE")?;
            } else if self.eat("DEFINER") {
                self.eat("=");
                self.name_or_string()?;
            } else {
                return Ok(());
            }
        }
    }

    fn create_database(&mut self) -> Result<StatementKind> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let name = self.name()?;
        self.on_cluster()?;
        if self.eat("ENGINE") {
            self.eat("=");
            if self.eat_any("Atomic ( )|Atomic").is_none() {
                return Err(self.unsupported(&format!("the database engine {}", self.text(0))));
            }
        }
        self.refuse("a database with a ", "COMMENT|UUID")?;
        Ok(StatementKind::CreateDatabase { name, if_not_exists })
    }

    fn create_index(&mut self) -> Result<StatementKind> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let name = self.name()?;
        self.expect("ON")?;
        let table = self.target()?;
        let expr = self.key()?;
        if !self.is("TYPE") {
            return Err(error!(INCORRECT_QUERY, "CREATE INDEX needs a TYPE").at(expr.span));
        }
        let index = self.index_kind(name, expr)?;
        Ok(StatementKind::Alter {
            table,
            commands: vec![AlterCommand::AddIndex { index, if_not_exists, position: None }],
        })
    }

    /// The brackets after a table's name, if it has them.
    fn elements(&mut self, definition: &mut Definition) -> Result<()> {
        if !self.eat("(") {
            return Ok(());
        }
        let mut key_columns = Vec::new();
        loop {
            self.refuse("", "FOREIGN KEY")?;
            if self.eat("PRIMARY KEY") {
                self.primary_key(definition)?;
            } else if let Some(index) = self.after("INDEX", Self::index)? {
                definition.indexes.push(index);
            } else if let Some(constraint) = self.after("CONSTRAINT", Self::constraint)? {
                definition.constraints.push(constraint);
            } else if let Some(projection) = self.after("PROJECTION", Self::projection)? {
                definition.projections.push(projection);
            } else {
                let column = self.typed_column(true)?;
                if self.eat("PRIMARY KEY") {
                    key_columns.push(Expr::name(&column.name));
                }
                definition.columns.push(column);
            }
            if self.expect_any(", )|,|)")? != "," {
                break;
            }
        }
        if !key_columns.is_empty() && definition.primary_key.replace(Expr::call("tuple", key_columns)).is_some() {
            return Err(error!(BAD_ARGUMENTS, "Multiple primary keys are not allowed"));
        }
        Ok(())
    }

    fn primary_key(&mut self, definition: &mut Definition) -> Result<()> {
        let key = self.key()?;
        let place = key.span;
        match definition.primary_key.replace(key) {
            Some(_) => Err(error!(BAD_ARGUMENTS, "Multiple primary keys are not allowed").at(place)),
            None => Ok(()),
        }
    }

    pub(super) fn typed_column(&mut self, in_create: bool) -> Result<ColumnDefinition> {
        let column = self.column(in_create)?;
        if column.ty.is_none() && column.default.is_none() { Err(self.expected("a type")) } else { Ok(column) }
    }

    /// Only CREATE takes NULL and NOT NULL.
    pub(super) fn column(&mut self, in_create: bool) -> Result<ColumnDefinition> {
        let mut column = ColumnDefinition { name: self.column_name()?, ..ColumnDefinition::default() };
        self.eat("TYPE");
        if self.is_name_at(0) && !self.is_any(COLUMN_OPTIONS) {
            column.ty = Some(self.type_name()?);
        }
        if in_create {
            self.nullability(&mut column)?;
        }
        self.refuse("a column with ", "COLLATE|AUTO_INCREMENT")?;
        if let Some(kind) = self.default_kind() {
            let is_bare = kind == DefaultKind::Ephemeral
                && (self.at_end()
                    || self.is_any(",|)")
                    || !self.is("NULL") && self.is_any(COLUMN_OPTIONS)
                    || self.is_any("FIRST|AFTER"));
            let expr = match &column.ty {
                Some(ty) if is_bare => Expr::call("defaultValueOfTypeName", vec![string(&ty.to_string())]),
                _ => self.expr()?,
            };
            column.default = Some((kind, expr));
            if in_create {
                self.nullability(&mut column)?;
            }
        }
        column.comment = self.after("COMMENT", Self::string)?;
        column.codecs = self.after("CODEC", Self::codecs)?.unwrap_or_default();
        self.refuse("a column with ", "STATISTICS")?;
        column.ttl = self.after("TTL", Self::expr)?;
        if self.eat("SETTINGS (") {
            column.settings = self.list_until(")", Self::setting)?;
            if let Some(other) = column.settings.iter().find(|setting| !COLUMN_SETTINGS.contains(&&*setting.name)) {
                return Err(error!(UNKNOWN_SETTING, "A column has no setting {}", other.name).at(other.span));
            }
        }
        Ok(column)
    }

    pub(super) fn default_kind(&mut self) -> Option<DefaultKind> {
        use DefaultKind::*;
        self.choose(&[Default, Materialized, Alias, Ephemeral].map(|kind| (kind.keyword(), kind)))
    }

    fn nullability(&mut self, column: &mut ColumnDefinition) -> Result<()> {
        let place = self.span(0);
        let Some(modifier) = self.eat_any("NULL|NOT NULL") else { return Ok(()) };
        column.ty = match column.ty.take() {
            None => return Err(self.unsupported("NULL or NOT NULL on a column with no type")),
            Some(ty) if ty.name == "Nullable" => {
                return Err(
                    error!(ILLEGAL_SYNTAX_FOR_DATA_TYPE, "{modifier} cannot be used with a Nullable type").at(place)
                );
            }
            Some(ty) if modifier == "NULL" => {
                Some(TypeName { name: "Nullable".into(), arguments: vec![TypeArgument::Type(ty)] })
            }
            ty => ty,
        };
        Ok(())
    }

    pub(super) fn index(&mut self) -> Result<IndexDefinition> {
        let (name, expr) = (self.name()?, self.expr()?);
        self.index_kind(name, expr)
    }

    fn index_kind(&mut self, name: String, expr: Expr) -> Result<IndexDefinition> {
        self.expect("TYPE")?;
        let kind = self.type_name()?;
        Ok(IndexDefinition { name, expr, kind, granularity: self.after("GRANULARITY", Self::unsigned)?.unwrap_or(1) })
    }

    pub(super) fn constraint(&mut self) -> Result<Constraint> {
        Ok(Constraint { name: self.name()?, checked: self.expect_any("CHECK|ASSUME")? == "CHECK", expr: self.expr()? })
    }

    pub(super) fn projection(&mut self) -> Result<Projection> {
        let name = self.name()?;
        self.expect("(")?;
        self.refuse("a projection with ", "WITH")?;
        self.expect("SELECT")?;
        let columns = self.list(Self::loosely_aliased)?;
        let group_by = self.after("GROUP BY", |parser| parser.list(Self::aliased))?.unwrap_or_default();
        let mut keys = self.after("ORDER BY", |parser| parser.list(Self::aliased))?.unwrap_or_default();
        if let [key] = keys.as_slice()
            && let Some(elements @ [_, ..]) = key.arguments_of("tuple")
        {
            keys = elements.to_vec();
        }
        self.expect(")")?;
        let order_by = keys.into_iter().map(OrderItem::from).collect();
        Ok(Projection { name, columns, group_by, order_by })
    }

    /// ENGINE and the clauses after it, which come in any order.
    fn storage(&mut self, definition: &mut Definition) -> Result<()> {
        loop {
            if definition.engine.is_none() && self.eat("ENGINE") {
                self.eat("=");
                let name = self.name()?;
                let arguments = self.after("(", |parser| parser.list_until(")", Self::expr))?.unwrap_or_default();
                definition.engine = Some(Engine { name, arguments });
            } else if definition.partition_by.is_none() && self.eat("PARTITION BY") {
                definition.partition_by = Some(self.expr()?);
            } else if self.eat("PRIMARY KEY") {
                self.primary_key(definition)?;
            } else if definition.order_by.is_none() && self.eat("ORDER BY") {
                definition.order_by = Some(self.key()?);
            } else if definition.sample_by.is_none() && self.eat("SAMPLE BY") {
                definition.sample_by = Some(self.expr()?);
            } else if definition.ttl.is_empty() && self.eat("TTL") {
                definition.ttl = self.ttl()?;
            } else if definition.settings.is_empty() && self.eat("SETTINGS") {
                definition.settings = self.settings()?;
            } else {
                return Ok(());
            }
        }
    }

    /// A sorting key, whose columns may say ASC.
    pub(super) fn key(&mut self) -> Result<Expr> {
        fn element(parser: &mut Parser) -> Result<Expr> {
            let expr = parser.expr()?;
            parser.refuse("a sorting key with ", "DESC|DESCENDING")?;
            parser.eat_any("ASC|ASCENDING");
            Ok(expr)
        }
        let start = self.start();
        if !self.is("(") {
            return element(self);
        } else if let Some(key) = self.attempt(element)? {
            return if key.alias.is_none() { Ok(key) } else { Err(self.expected("a key with no alias")) };
        }
        self.skip(1);
        let mut elements = self.list_until(")", element)?;
        if elements.len() == 1 { Ok(elements.remove(0)) } else { self.call("tuple", elements, start) }
    }

    pub(super) fn ttl(&mut self) -> Result<Vec<TtlRule>> {
        self.list_while(Self::ttl_rule, |parser| !parser.is_alter_command_at(1))
    }

    fn ttl_rule(&mut self) -> Result<TtlRule> {
        let expr = self.expr()?;
        let action = if self.eat("TO") {
            TtlAction::Move(self.destination()?)
        } else if self.eat("RECOMPRESS") {
            self.expect("CODEC")?;
            TtlAction::Recompress(self.codecs()?)
        } else if self.eat("GROUP BY") {
            let keys = self.list(Self::expr)?;
            TtlAction::GroupBy { keys, assignments: self.after("SET", Self::assignments)?.unwrap_or_default() }
        } else {
            self.eat("DELETE");
            TtlAction::Delete { filter: self.after("WHERE", Self::expr)? }
        };
        Ok(TtlRule { expr, action })
    }

    pub(super) fn destination(&mut self) -> Result<Destination> {
        let is_disk = self.expect_any("DISK|VOLUME")? == "DISK";
        self.refuse("a move with ", "IF EXISTS")?;
        self.string().map(if is_disk { Destination::Disk } else { Destination::Volume })
    }

    pub(super) fn assignments(&mut self) -> Result<Vec<(String, Expr)>> {
        let assignment = |parser: &mut Self| {
            let name = parser.name()?;
            parser.expect("=")?;
            Ok((name, parser.expr()?))
        };
        self.list_while(assignment, |parser| parser.kind(1) != Kind::Symbol && parser.is_at(2, "="))
    }
}
