//! Whole statements, and those too small for a file of their own.

use data::Result;

use super::Parser;
use super::literal::string;
use super::tokens::Kind;
use crate::ast::*;
use crate::{names, script};

const VERBS: &str = "EXPLAIN|INSERT|CREATE|REPLACE|ALTER|DROP|TRUNCATE|DETACH|ATTACH|RENAME|EXCHANGE|DELETE|UPDATE|OPTIMIZE|KILL|\
    SYSTEM|SET|USE|SHOW|DESCRIBE|DESC|EXISTS|CHECK|SIM";

const OTHER_VERBS: &str = "GRANT|REVOKE|BACKUP|RESTORE|WATCH|UNDROP|BEGIN|START TRANSACTION|COMMIT|ROLLBACK|MOVE|\
    REPLACE DICTIONARY|PREPARE|EXECUTE|DEALLOCATE|COPY|SET ROLE|SET DEFAULT ROLE|SET TRANSACTION";

/// What ClickHouse can create and the model cannot.
pub const OTHER_OBJECTS: &str = "DICTIONARY|FUNCTION|USER|ROLE|ROW POLICY|POLICY|QUOTA|SETTINGS PROFILE|PROFILE|\
    NAMED COLLECTION|WORKLOAD|RESOURCE";

/// The first words of SYSTEM statements.
const SYSTEM_VERBS: &str = "START|STOP|SYNC|FLUSH|DROP|RELOAD|RESTART|RESTORE|WAIT|LOAD|UNLOAD|PREWARM|ENABLE|DISABLE|\
    REFRESH|CANCEL|SHUTDOWN|KILL|SUSPEND|UNFREEZE|JEMALLOC|RESET|TEST|UNLOCK|RECONNECT|REPLICA";

const NO_EFFECT: &str = "FLUSH LOGS|RELOAD CONFIG|FLUSH ASYNC INSERT QUEUE|RELOAD ASYNCHRONOUS METRICS|\
    RELOAD DICTIONARIES|LOAD PRIMARY KEY|UNLOAD PRIMARY KEY|WAIT LOADING PARTS|SYNC FILE CACHE";

const SHOW_KINDS: &str = "COLUMNS|FIELDS|INDEX|INDEXES|INDICES|KEYS|FULL|EXTENDED|TEMPORARY|DICTIONARIES|SETTINGS|SETTING|\
    CHANGED|CLUSTER|CLUSTERS|PROCESSLIST|MERGES|ENGINES|FUNCTIONS|GRANTS|USERS|ROLES|PROFILES|POLICIES|QUOTA|QUOTAS|\
    ACCESS|PRIVILEGES|FILESYSTEM|CURRENT|ENABLED|ROW|NAMED|DATABASE";

impl Parser<'_> {
    pub(crate) fn statement(&mut self) -> Result<Statement> {
        let mut settings = Vec::new();
        let kind = self.statement_kind(&mut settings)?;
        if let StatementKind::Query(query)
        | StatementKind::Explain(Explain { query, .. })
        | StatementKind::Sim(Sim::Answers(query))
        | StatementKind::Insert(Insert { source: InsertSource::Query(query), .. }) = &kind
        {
            settings.extend_from_slice(query.settings());
        }
        self.refuse("", "INTO OUTFILE|PARALLEL WITH")?;
        settings.extend(self.settings_clause()?);
        let format = self.after("FORMAT", Self::name)?;
        settings.extend(self.settings_clause()?);
        Ok(Statement { kind, settings, format })
    }

    fn statement_kind(&mut self, settings: &mut Vec<Setting>) -> Result<StatementKind> {
        use StatementKind::*;
        self.refuse("", OTHER_VERBS)?;
        let Some(verb) = self.eat_any(VERBS) else { return self.bare_query().map(Query) };
        // The model can create neither, so there is none to drop.
        if verb == "DROP" && self.eat_any("DICTIONARY IF EXISTS|FUNCTION IF EXISTS").is_some() {
            let table = self.removed_table()?;
            return Ok(Drop { tables: vec![table], if_exists: true, object: DroppedObject::Other });
        }
        if matches!(verb, "ALTER" | "DROP" | "DETACH" | "ATTACH" | "RENAME" | "SHOW" | "EXISTS") && self.is_name_at(1) {
            self.refuse(&format!("{verb} "), OTHER_OBJECTS)?;
        }
        if verb != "DROP" && verb != "CREATE" && self.is_name_at(1) {
            self.refuse(&format!("{verb} "), "DATABASE|DICTIONARIES")?;
        }
        self.is_stored = matches!(verb, "CREATE" | "REPLACE" | "ALTER" | "DELETE");
        Ok(match verb {
            "EXPLAIN" => Explain(self.explain()?),
            "INSERT" => Insert(self.insert(settings)?),
            "CREATE" | "REPLACE" => self.create(verb, settings)?,
            "ALTER" => {
                self.expect_any("TABLE|TEMPORARY TABLE")?;
                Alter { table: self.target()?, commands: self.list(Self::alter_command)? }
            }
            "DROP" => self.drop()?,
            "TRUNCATE" => {
                self.refuse("TRUNCATE ", "ALL TABLES|TABLES FROM|TEMPORARY TABLE")?;
                self.eat("TABLE");
                Truncate { if_exists: self.eat("IF EXISTS"), table: self.removed_table()? }
            }
            "DETACH" => {
                self.expect_any("TABLE|VIEW")?;
                let detach = DetachTable { if_exists: self.eat("IF EXISTS"), table: self.removed_table()? };
                self.refuse("DETACH of several tables with ", ",")?;
                detach
            }
            "ATTACH" => self.attach()?,
            "RENAME" => {
                self.eat("TABLE");
                self.refuse("RENAME ", "IF EXISTS")?;
                let pairs = self.list(|parser| parser.table_pair("TO"))?;
                self.on_cluster().map(|()| Rename(pairs))?
            }
            "EXCHANGE" => {
                self.expect("TABLES")?;
                let (left, right) = self.table_pair("AND")?;
                self.on_cluster().map(|()| Exchange(left, right))?
            }
            "DELETE" => {
                self.expect("FROM")?;
                Delete { table: self.target()?, partition: self.in_partition()?, filter: self.filter()? }
            }
            "UPDATE" => {
                let table = self.target()?;
                self.expect("SET")?;
                self.assignments()?;
                self.in_partition()?;
                self.filter().map(|_| Update { table })?
            }
            "OPTIMIZE" => Optimize(self.optimize()?),
            "KILL" => self.kill()?,
            "SYSTEM" => System(self.system()?),
            "SET" => Set(self.settings()?),
            "USE" => Use(self.name()?),
            "SHOW" => self.show()?,
            "DESCRIBE" | "DESC" => self.describe()?,
            "EXISTS" => {
                self.refuse("EXISTS ", "VIEW|TEMPORARY")?;
                self.eat("TABLE");
                Exists(self.table_name()?)
            }
            "CHECK" => {
                self.refuse("CHECK ", "ALL TABLES|GRANT")?;
                let table = self.expect("TABLE").and_then(|()| self.table_name())?;
                let only = if self.is_any("PARTITION|PART") { Some(self.partition_or_part()?) } else { None };
                CheckTable(table, only)
            }
            _ => Sim(self.sim()?),
        })
    }

    fn bare_query(&mut self) -> Result<Query> {
        let brackets = (0..).take_while(|&ahead| self.is_at(ahead, "(")).count();
        if self.is_any_at(brackets, "SELECT|WITH|FROM") {
            return self.query();
        } else if self.options.settings.flag("implicit_select") {
            return self.select(false);
        }
        let error = self.expected("a statement, such as SELECT, INSERT, CREATE or ALTER");
        let hint = names::hint(self.text(0), VERBS.split('|').chain(["SELECT", "WITH"]));
        Err(error.reworded(|message| format!("{message}{hint}")))
    }

    fn table_pair(&mut self, separator: &str) -> Result<(TableName, TableName)> {
        let first = self.table_name()?;
        self.expect(separator)?;
        Ok((first, self.table_name()?))
    }

    fn insert(&mut self, settings: &mut Vec<Setting>) -> Result<Insert> {
        self.expect("INTO")?;
        self.eat("TABLE");
        if self.is_at(2, "(") && !self.is_at(1, "VALUES") {
            self.refuse("INSERT INTO ", "FUNCTION")?;
        }
        let table = self.table_name()?;
        let mut columns = Vec::new();
        if !self.is_query_at(1) && !self.is_at(1, "(") && self.eat("(") {
            columns = self.list_while(Self::column_or_asterisk, |parser| !parser.is_at(1, ")"))?;
            self.expect_any(")|, )")?;
        }
        self.refuse("INSERT … ", "FROM INFILE|PARTITION BY")?;
        settings.extend(self.settings_clause()?);
        if self.is_any("SELECT|WITH|FROM|(") {
            return Ok(Insert { table, columns, source: InsertSource::Query(self.query()?) });
        }
        let data = script::inline_data(self.source).filter(|_| self.is_any("VALUES|FORMAT"));
        let data = data.ok_or_else(|| self.expected("VALUES, FORMAT or SELECT"))?;
        let is_values = data.format.eq_ignore_ascii_case("Values");
        if !is_values && !self.options.settings.with(settings)?.flag("input_format_null_as_default") {
            return Err(self.unsupported("input_format_null_as_default = 0 outside the Values format"));
        }
        self.skip(if self.is("FORMAT") { 2 } else { 1 });
        let format = if is_values { "Values" } else { data.format }.into();
        Ok(Insert { table, columns, source: InsertSource::Data { format, offset: data.offset } })
    }

    fn column_or_asterisk(&mut self) -> Result<Expr> {
        let start = self.start();
        if self.is_any("*|COLUMNS (") || self.is_at(1, ". *") {
            return self.expr();
        }
        let path = self.path()?;
        Ok(self.node(ExprKind::Name(path), start))
    }

    fn drop(&mut self) -> Result<StatementKind> {
        let object = self.expect_any("TABLE|TEMPORARY TABLE|VIEW|DATABASE|INDEX")?;
        let if_exists = self.eat("IF EXISTS");
        self.refuse("DROP … ", "IF EMPTY")?;
        Ok(match object {
            "DATABASE" => StatementKind::DropDatabase { name: self.removed_table()?.table, if_exists },
            "INDEX" => {
                let commands = vec![AlterCommand::Drop { element: Element::Index, name: self.name()?, if_exists }];
                StatementKind::Alter { table: self.expect("ON").and_then(|()| self.target())?, commands }
            }
            _ => {
                let object = match object {
                    "VIEW" => DroppedObject::View,
                    "TABLE" => DroppedObject::Table,
                    _ => DroppedObject::Temporary,
                };
                StatementKind::Drop { tables: self.list(Self::removed_table)?, if_exists, object }
            }
        })
    }

    fn removed_table(&mut self) -> Result<TableName> {
        let table = self.target()?;
        self.eat("PERMANENTLY");
        self.eat_any("SYNC|NO DELAY");
        Ok(table)
    }

    fn attach(&mut self) -> Result<StatementKind> {
        self.expect_any("TABLE|VIEW|MATERIALIZED VIEW")?;
        self.refuse("ATTACH TABLE ", "IF NOT EXISTS")?;
        let table = self.target()?;
        if self.is_any("(|UUID|FROM|AS|ENGINE|TO") {
            return Err(self.unsupported("ATTACH with a definition"));
        }
        Ok(StatementKind::AttachTable { table })
    }

    fn optimize(&mut self) -> Result<Optimize> {
        self.expect("TABLE")?;
        let table = self.target()?;
        let partition = self.after("PARTITION", Self::partition)?;
        let is_final = self.eat_any("FINAL|FORCE").is_some();
        let (deduplicate, cleanup) = (self.eat("DEDUPLICATE"), self.eat("CLEANUP"));
        let by = if deduplicate { self.after("BY", |parser| parser.list(Self::column_or_asterisk))? } else { None };
        Ok(Optimize { table, partition, is_final, cleanup, deduplicate: deduplicate.then(|| by.unwrap_or_default()) })
    }

    fn kill(&mut self) -> Result<StatementKind> {
        self.refuse("KILL ", "QUERY|TRANSACTION|PART_MOVE_TO_SHARD")?;
        self.expect("MUTATION")?;
        self.on_cluster()?;
        Ok(StatementKind::KillMutation {
            filter: self.filter()?,
            test: self.eat_any("SYNC|ASYNC|TEST") == Some("TEST"),
        })
    }

    fn system(&mut self) -> Result<System> {
        const WORK: &[(&str, Work)] = &[
            ("MERGES", Work::Merges),
            ("TTL MERGES", Work::TtlMerges),
            ("MOVES", Work::Moves),
            ("FETCHES", Work::Fetches),
            ("REPLICATION QUEUES", Work::ReplicationQueues),
            ("CLEANUP", Work::Cleanup),
        ];
        let words: Vec<_> =
            (0..6).take_while(|&ahead| self.kind(ahead) == Kind::Word).map(|ahead| self.text(ahead)).collect();
        let refusal = self.unsupported(&format!("SYSTEM {}", words[..words.len().min(3)].join(" ")));
        let drops_cache = self.is("DROP") && words.iter().any(|word| word.eq_ignore_ascii_case("CACHE"));
        if drops_cache || self.is_any(NO_EFFECT) {
            while !self.at_end() {
                self.skip(1);
            }
            return Ok(System::NoEffect);
        } else if self.eat("SYNC REPLICA") {
            self.on_cluster()?;
            let table = self.target()?;
            self.refuse("SYSTEM SYNC REPLICA … ", "LIGHTWEIGHT|PULL|IF EXISTS")?;
            self.eat("STRICT");
            return Ok(System::SyncReplica(table));
        }
        let verb = self.expect_any(SYSTEM_VERBS)?;
        let work = self.choose(WORK).filter(|_| matches!(verb, "START" | "STOP")).ok_or(refusal)?;
        self.on_cluster()?;
        self.refuse("SYSTEM … MERGES ", "ON VOLUME")?;
        let table = if self.at_end() { None } else { Some(self.target()?) };
        Ok(System::Switch { work, on: verb == "START", table })
    }

    fn show(&mut self) -> Result<StatementKind> {
        self.refuse("SHOW ", SHOW_KINDS)?;
        let verb = self.expect_any("TABLES|DATABASES|CREATE|TABLE|VIEW")?;
        if matches!(verb, "TABLES" | "DATABASES") {
            return self.show_names(verb).map(StatementKind::Query);
        } else if self.is_name_at(1) && !self.is_any_at(1, "FORMAT|SETTINGS") {
            self.refuse("SHOW CREATE ", OTHER_OBJECTS)?;
            self.refuse("SHOW CREATE ", "DATABASE")?;
        }
        self.eat_any("TABLE|TEMPORARY TABLE|VIEW");
        self.table_name().map(StatementKind::ShowCreate)
    }

    /// SHOW TABLES or SHOW DATABASES, as a query of the system table of that name.
    fn show_names(&mut self, table: &str) -> Result<Query> {
        let mut conditions = Vec::new();
        if table == "TABLES" {
            let database = match self.eat_any("FROM|IN") {
                Some(_) => string(&self.name()?),
                None => Expr::call("currentDatabase", Vec::new()),
            };
            conditions.push(Expr::call("equals", vec![Expr::name("database"), database]));
        }
        let patterns = [("LIKE", "like"), ("ILIKE", "ilike"), ("NOT LIKE", "notLike"), ("NOT ILIKE", "notILike")];
        if let Some(function) = self.choose(&patterns) {
            conditions.push(Expr::call(function, vec![Expr::name("name"), string(&self.string()?)]));
        }
        conditions.extend(self.after("WHERE", Self::expr)?);
        let table =
            TableName { database: Some("system".into()), table: table.to_lowercase(), span: Default::default() };
        let limit = self.after("LIMIT", Self::expr)?;
        Ok(Query::from(Select {
            columns: vec![Expr::name("name")],
            filter: conditions.into_iter().reduce(|left, right| Expr::call("and", vec![left, right])),
            order_by: vec![Expr::name("name").into()],
            limit: limit.map(|count| Limit { count: Some(count), offset: None, with_ties: false }),
            ..Select::all_from(SourceKind::Table(table))
        }))
    }

    fn describe(&mut self) -> Result<StatementKind> {
        self.refuse("DESCRIBE ", "FILESYSTEM CACHE")?;
        self.eat("TABLE");
        if self.is_query_at(0) {
            return self.query().map(StatementKind::Describe);
        }
        Ok(match self.source_kind()? {
            SourceKind::Table(table) => StatementKind::DescribeTable(table),
            SourceKind::Subquery(query) => StatementKind::Describe(query),
            other => StatementKind::Describe(Query::all_from(other)),
        })
    }
}
