//! The commands of ALTER TABLE.

use data::{Result, error};

use super::Parser;
use super::tokens::Kind;
use crate::ast::*;

const VERBS: &str = "UPDATE|DELETE|ADD|DROP|MODIFY|ALTER|RENAME|COMMENT|CLEAR|MATERIALIZE|APPLY|REMOVE|RESET|\
    DETACH|ATTACH|REPLACE|MOVE|FREEZE|UNFREEZE";

const NOT_MODELLED: &str = "ADD STATISTICS|DROP STATISTICS|MODIFY STATISTICS|CLEAR STATISTICS|MATERIALIZE STATISTICS|\
    FETCH PARTITION|FETCH PART|FORGET PARTITION|APPLY PATCHES|MODIFY REFRESH|MODIFY SQL SECURITY|MODIFY DEFINER|\
    UNLOCK SNAPSHOT";

impl Parser<'_> {
    pub(super) fn is_alter_command_at(&self, ahead: usize) -> bool {
        self.is_any_at(ahead, VERBS) && self.kind(ahead + 1) == Kind::Word
    }

    pub(super) fn alter_command(&mut self) -> Result<AlterCommand> {
        use AlterCommand::*;
        if self.eat("(") {
            let command = self.nested(Self::alter_command)?;
            return self.expect(")").map(|()| command);
        }
        self.refuse("ALTER … ", NOT_MODELLED)?;
        Ok(match self.expect_any(VERBS)? {
            "UPDATE" => {
                Update { assignments: self.assignments()?, partition: self.in_partition()?, filter: self.filter()? }
            }
            "DELETE" => Delete { partition: self.in_partition()?, filter: self.filter()? },
            "ADD" => self.add()?,
            "DROP" if self.eat("DETACHED") => Partition(self.partition_or_part()?, PartitionCommand::DropDetached),
            "DROP" if self.is_any("PARTITION|PART") => Partition(self.partition_or_part()?, PartitionCommand::Drop),
            "DROP" => {
                Drop { element: self.element_kind()?, if_exists: self.eat("IF EXISTS"), name: self.column_name()? }
            }
            "MODIFY" => self.modify()?,
            "ALTER" => self.expect("COLUMN").and_then(|()| self.modify_column())?,
            "RENAME" => {
                self.expect("COLUMN")?;
                let (if_exists, from) = (self.eat("IF EXISTS"), self.column_name()?);
                self.expect("TO")?;
                RenameColumn { from, to: self.column_name()?, if_exists }
            }
            "COMMENT" => {
                self.expect("COLUMN")?;
                let (if_exists, name, comment) = (self.eat("IF EXISTS"), self.column_name()?, Some(self.string()?));
                ModifyColumn {
                    column: ColumnDefinition { name, comment, ..Default::default() },
                    if_exists,
                    position: None,
                }
            }
            "MATERIALIZE" if self.eat("TTL") => MaterializeTtl { partition: self.in_partition()? },
            verb @ ("CLEAR" | "MATERIALIZE") => {
                if self.is("CONSTRAINT") {
                    return Err(self.expected("COLUMN, INDEX or PROJECTION"));
                }
                let (element, if_exists) = (self.element_kind()?, self.eat("IF EXISTS"));
                let (name, partition) = (self.column_name()?, self.in_partition()?);
                match verb {
                    "CLEAR" => Clear { element, name, if_exists, partition },
                    _ => Materialize { element, name, if_exists, partition },
                }
            }
            "APPLY" => ApplyDeletedMask { partition: self.expect("DELETED MASK").and_then(|()| self.in_partition())? },
            "REMOVE" if self.expect_any("TTL|SAMPLE BY")? == "TTL" => ModifyTtl(Vec::new()),
            "REMOVE" => ModifySampleBy(None),
            "RESET" => {
                self.expect("SETTING")?;
                let reset = |parser: &mut Self| Ok(Setting { span: parser.span(0), name: parser.name()?, value: None });
                ModifySettings(self.list(reset)?)
            }
            verb => self.partition_command(verb)?,
        })
    }

    pub(super) fn filter(&mut self) -> Result<Expr> {
        self.expect("WHERE")?;
        self.expr()
    }

    fn element_kind(&mut self) -> Result<Element> {
        use Element::*;
        let kinds = [Column, Index, Projection, Constraint].map(|element| (element.keyword(), element));
        self.choose(&kinds).ok_or_else(|| self.expected("COLUMN, INDEX, PROJECTION or CONSTRAINT"))
    }

    fn add(&mut self) -> Result<AlterCommand> {
        use AlterCommand::*;
        let (element, if_not_exists) = (self.element_kind()?, self.eat("IF NOT EXISTS"));
        Ok(match element {
            Element::Column => {
                AddColumn { column: self.typed_column(false)?, if_not_exists, position: self.position()? }
            }
            Element::Index => AddIndex { index: self.index()?, if_not_exists, position: self.position()? },
            Element::Constraint => AddConstraint { constraint: self.constraint()?, if_not_exists },
            Element::Projection => {
                let projection = self.projection()?;
                self.refuse("ADD PROJECTION … ", "FIRST|AFTER")?;
                AddProjection { projection, if_not_exists }
            }
        })
    }

    fn position(&mut self) -> Result<Option<Position>> {
        if self.eat("FIRST") {
            return Ok(Some(Position::First));
        }
        Ok(self.after("AFTER", Self::column_name)?.map(Position::After))
    }

    fn modify(&mut self) -> Result<AlterCommand> {
        use AlterCommand::*;
        Ok(match self.expect_any("COLUMN|ORDER BY|SAMPLE BY|TTL|SETTING|COMMENT|QUERY")? {
            "COLUMN" => self.modify_column()?,
            "ORDER BY" => ModifyOrderBy(self.key()?),
            "SAMPLE BY" => ModifySampleBy(Some(self.expr()?)),
            "TTL" => ModifyTtl(self.ttl()?),
            "SETTING" => ModifySettings(self.settings()?),
            "COMMENT" => ModifyComment(self.string()?),
            _ => ModifyQuery(self.query()?),
        })
    }

    fn modify_column(&mut self) -> Result<AlterCommand> {
        use ColumnProperty::*;
        let if_exists = self.eat("IF EXISTS");
        let after_name = (1..).step_by(2).find(|&ahead| !self.is_at(ahead, ".")).unwrap_or(1);
        if self.is_any_at(after_name, "MODIFY SETTING|RESET SETTING|REMOVE SETTINGS") {
            return Err(self.unsupported("changing one setting of a column"));
        } else if !self.is_at(after_name, "REMOVE") {
            return Ok(AlterCommand::ModifyColumn {
                column: self.column(false)?,
                if_exists,
                position: self.position()?,
            });
        }
        let name = self.column_name()?;
        self.skip(1);
        let property = self
            .default_kind()
            .map(Default)
            .or_else(|| self.choose(&[("COMMENT", Comment), ("CODEC", Codec), ("TTL", Ttl)]));
        let property = property
            .filter(|property| *property != Default(DefaultKind::Ephemeral))
            .ok_or_else(|| self.expected("DEFAULT, MATERIALIZED, ALIAS, COMMENT, CODEC or TTL"))?;
        Ok(AlterCommand::RemoveColumnProperty { name, if_exists, property })
    }

    fn partition_command(&mut self, verb: &str) -> Result<AlterCommand> {
        use PartitionCommand::*;
        let is_whole_table = verb.ends_with("FREEZE") && !self.is("PARTITION");
        let partition = if is_whole_table { Partition::All } else { self.partition_or_part()? };
        let is_part = matches!(partition, Partition::Part(_));
        let command = match verb {
            "DETACH" => Detach,
            "ATTACH" if is_part && self.is("FROM") => return Err(self.unsupported("ATTACH PART … FROM")),
            "ATTACH" => self.after("FROM", Self::table_name)?.map_or(Attach, AttachFrom),
            "REPLACE" => ReplaceFrom(self.expect("FROM").and_then(|()| self.table_name())?),
            "MOVE" if !is_part && self.eat("TO TABLE") => MoveToTable(self.table_name()?),
            "MOVE" => {
                self.refuse("MOVE PART ", "TO SHARD")?;
                MoveTo(self.expect("TO").and_then(|()| self.destination())?)
            }
            "FREEZE" => Freeze(self.after("WITH NAME", Self::string)?),
            _ => Unfreeze(self.expect("WITH NAME").and_then(|()| self.string())?),
        };
        Ok(AlterCommand::Partition(partition, command))
    }

    pub(super) fn partition_or_part(&mut self) -> Result<Partition> {
        if self.expect_any("PARTITION|PART")? == "PART" { self.string().map(Partition::Part) } else { self.partition() }
    }

    pub(super) fn in_partition(&mut self) -> Result<Option<Partition>> {
        self.after("IN PARTITION", Self::partition)
    }

    /// After PARTITION.
    pub(super) fn partition(&mut self) -> Result<Partition> {
        if self.eat("ID") {
            return self.string().map(Partition::Id);
        } else if self.eat("ALL") {
            return Ok(Partition::All);
        }
        let is_parameter = self.is("{");
        let value = self.expr()?;
        if is_parameter || value.is_literal() || value.arguments_of("tuple").is_some() {
            return Ok(Partition::Value(value));
        }
        Err(error!(SYNTAX_ERROR, "Syntax error: a partition is a literal, a tuple, ID '…' or ALL").at(value.span))
    }
}
