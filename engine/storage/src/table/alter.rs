//! ALTER of a MergeTree table: what ClickHouse refuses, and which commands must reach the parts.

use data::cast::{Mode, cast};
use data::{Code, Column, DataType, Error, Field, Result, bail, not_modelled};
use expr::{Context, Node};
use sql::Settings;
use sql::ast::{AlterCommand, ColumnDefinition, Definition, Element};

use super::conversion::{is_metadata_only, is_safe_for_key, is_same_type, is_wider_version};
use super::edit::{applies, edit_definition};
use super::engine::{self, can_be_version};
use super::names::{is_within, mentions};
use super::{ColumnId, Columns, Key, MergeRule, Schema, projection};

/// What an ALTER comes to.
pub struct Altered {
    pub schema: Schema,
    /// The commands that must reach the parts, as one mutation. Empty if only the definition changed.
    pub mutation: Vec<AlterCommand>,
}

const READ_ONLY_SETTINGS: [&str; 6] = [
    "index_granularity",
    "index_granularity_bytes",
    "enable_mixed_granularity_parts",
    "add_minmax_index_for_numeric_columns",
    "add_minmax_index_for_string_columns",
    "table_disk",
];

impl Schema {
    /// Applies the commands that change the definition, and passes the others through to `mutation`.
    /// Takes no partition commands.
    pub fn alter(&self, commands: &[AlterCommand], context: &Context) -> Result<Altered> {
        let mut definition = self.definition.clone();
        let mut ids = Vec::from_iter(self.columns.all.iter().map(|field| &*field.name).zip(self.column_ids.clone()));
        let mut applied = Vec::new();
        for command in commands {
            // ClickHouse starts a mutation for an index or a projection even if there is none of that name.
            let names_index = matches!(
                command,
                AlterCommand::Drop { element: Element::Index | Element::Projection, .. }
                    | AlterCommand::Clear { element: Element::Index | Element::Projection, .. }
            );
            check_combination(&applied, command)?;
            if !applies(&definition, command)? && !names_index {
                continue;
            }

            edit_definition(&mut definition, command)?;
            self.check_command(command)?;
            match command {
                AlterCommand::RenameColumn { from, to, .. } => {
                    ids.iter_mut().filter(|id| id.0 == from).for_each(|id| id.0 = to)
                }
                AlterCommand::Drop { element: Element::Column, name, .. } => {
                    ids.retain(|id| !is_within(id.0, name) || definition.columns.iter().any(|kept| kept.name == id.0));
                }
                _ => {}
            }
            applied.push(command);
        }
        if definition.columns.iter().all(|column| applied.iter().any(|command| empties(command, &column.name)))
            && !applied.iter().any(|command| matches!(command, AlterCommand::AddColumn { .. }))
        {
            bail!(BAD_ARGUMENTS, "Cannot DROP or CLEAR all columns");
        }
        let schema = self.successor(definition, ids, context).map_err(|error| placed_in(commands, error))?;
        self.check_projections(&schema, &applied)?;
        self.check_successor(&schema, context)?;

        let mut mutation: Vec<_> =
            applied.iter().filter(|command| self.reaches_parts(command, &schema)).copied().cloned().collect();
        if context.settings.flag("materialize_ttl_after_modify") && applied.iter().any(|it| self.changes_ttl(it)) {
            mutation.push(AlterCommand::MaterializeTtl { partition: None });
        }
        if !context.settings.flag("allow_non_metadata_alters") && mutation.iter().any(|it| !is_data_command(it)) {
            bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "This ALTER rewrites data, but allow_non_metadata_alters is off");
        }
        Ok(Altered { schema, mutation })
    }

    /// `ids` are those of the columns that stay, by their new names.
    fn successor(&self, definition: Definition, ids: Vec<(&str, ColumnId)>, context: &Context) -> Result<Schema> {
        let columns = Columns::resolve(&definition.columns, context)?;
        columns.check_storable()?;
        columns.check_suspicious(&self.columns, context)?;
        let built = Schema::build(definition, columns.clone(), Some(self), context);
        // A change of type that is forbidden is reported before whatever it would break.
        for new in columns.stored.iter().filter(|_| built.is_err()) {
            let old = self.columns.stored_field(&new.name).filter(|old| !is_same_type(&old.ty, &new.ty));
            old.map_or(Ok(()), |old| self.check_conversion(old, &new.ty))?;
        }
        let mut schema = built.map_err(|error| columns.excuse(error))?;
        schema.identify_columns(ids, self.next_column_id);
        for new in schema.columns.stored.iter().filter(|new| schema.column_id(&new.name) == self.column_id(&new.name)) {
            if let Some(old) = self.columns.stored_field(&new.name).filter(|old| !is_same_type(&old.ty, &new.ty)) {
                self.check_conversion(old, &new.ty)?;
            }
        }
        engine::check_columns(&schema)?;
        super::key::check_new_indexes(&schema, &self.definition.indexes, context)?;
        Ok(schema)
    }

    fn check_projections(&self, new: &Schema, commands: &[&AlterCommand]) -> Result<()> {
        let kept = self.projections.iter().filter(|old| new.projections.iter().any(|new| new.name == old.name));
        let reader = |name: &str| kept.clone().find(|it| it.columns.iter().any(|field| *field.name == *name));
        for command in commands {
            match command {
                AlterCommand::RenameColumn { from, .. } if let Some(projection) = reader(from) => {
                    bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Column {from} is part of projection {}", projection.name)
                }
                AlterCommand::Clear { element: Element::Column, name, .. } if reader(name).is_some() => {
                    return Err(not_modelled!("clearing a column that a projection goes on serving"));
                }
                AlterCommand::AddProjection { .. } => projection::check_engine(new)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn is_engine_argument(&self, name: &str) -> bool {
        [self.rule.sign(), self.rule.version(), self.rule.is_deleted()].contains(&Some(name))
            || matches!(&self.rule, MergeRule::Summing { columns } if columns.iter().any(|summed| summed == name))
    }

    fn check_command(&self, command: &AlterCommand) -> Result<()> {
        use AlterCommand::{AddIndex, AddProjection, ModifyOrderBy, ModifySampleBy, ModifySettings, ModifyTtl};
        match command {
            AddIndex { .. }
            | AddProjection { .. }
            | ModifyOrderBy(_)
            | ModifySampleBy(_)
            | ModifySettings(_)
            | ModifyTtl(_)
                if self.definition.old_engine.is_some() =>
            {
                bail!(BAD_ARGUMENTS, "A table made with the deprecated syntax does not support ALTER … {command}")
            }
            AlterCommand::RenameColumn { from: name, .. }
            | AlterCommand::Clear { element: Element::Column, name, .. }
                if self.is_key_column(name) || self.is_engine_argument(name) =>
            {
                bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Column {name} is part of a key, or an argument of the engine")
            }
            AlterCommand::Drop { element: Element::Column, name, .. }
                if self.is_engine_argument(name) && !self.is_key_column(name) =>
            {
                bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Column {name} is an argument of the engine")
            }
            AlterCommand::ModifyColumn { column, .. }
                if !is_comment(column)
                    && [self.rule.sign(), self.rule.is_deleted().filter(|_| column.ty.is_none())]
                        .contains(&Some(&column.name)) =>
            {
                bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Column {} is an argument of the engine", column.name)
            }
            AlterCommand::ModifySettings(changes) => {
                let known = Settings::merge_tree();
                for change in changes {
                    if change.value.is_none() && known.get(&change.name).is_none() {
                        bail!(BAD_ARGUMENTS, "Cannot reset setting {}: MergeTree has no such setting", change.name);
                    }
                    if READ_ONLY_SETTINGS.contains(&&*change.name) && {
                        let current = self.definition.settings.iter().find(|setting| setting.name == change.name);
                        current.and_then(|setting| setting.value.as_ref()) != change.value.as_ref()
                    } {
                        bail!(READONLY_SETTING, "Setting '{}' is readonly for a MergeTree table", change.name);
                    }
                }
                Ok(())
            }
            AlterCommand::ModifyQuery(_) => bail!(NOT_IMPLEMENTED, "MODIFY QUERY is not supported by MergeTree"),
            _ => Ok(()),
        }
    }

    /// A column that a key or an index reads may only change in ways that leave its stored values as they are.
    fn check_conversion(&self, old: &Field, new: &DataType) -> Result<()> {
        let name = &*old.name;
        self.refuse_keyed_element(name)?;
        let computed_from = |key: &Key| {
            let mut expressions = key.bound.iter().filter(|bound| !matches!(bound.node, Node::Column(_)));
            expressions.any(|bound| bound.columns().contains(old))
        };
        let forbidden =
            if self.rule.version() == Some(name) && !self.primary_key.reads(name) && !self.partition_key.reads(name) {
                !can_be_version(new) || !is_wider_version(&old.ty, new)
            } else {
                [self.rule.sign(), self.rule.is_deleted()].contains(&Some(name))
                    || computed_from(&self.partition_key)
                    || computed_from(&self.sorting_key)
                    || self.is_key_column(name) && !is_safe_for_key(&old.ty, new)
            };
        if forbidden {
            bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Key column {name} cannot change from {} to {new}", old.ty);
        }
        let reads_by_alias =
            self.skip_indexes.iter().filter(|index| index.key.reads(name)).map(|index| &index.definition);
        if let Some(index) =
            self.definition.indexes.iter().filter(|index| mentions(&index.expr, name)).chain(reads_by_alias).next()
            && !is_metadata_only(&old.ty, new)
        {
            bail!(ALTER_OF_COLUMN_IS_FORBIDDEN, "Column {name} cannot change its type: index {} uses it", index.name);
        }
        for projection in
            self.projections.iter().filter(|it| it.columns.contains(old) && !is_metadata_only(&old.ty, new))
        {
            let code = match &projection.group_by {
                Some(key) if key.reads(name) => Code::ALTER_OF_COLUMN_IS_FORBIDDEN,
                Some(_) => Code::CANNOT_CONVERT_TYPE,
                None => continue,
            };
            return Err(Error::new(
                code,
                format_args!("A new type for {name} would break projection {}", projection.name),
            ));
        }
        cast(&Column::defaults(&old.ty, 0), &old.ty, new, Mode::Plain).map(drop)
    }

    fn check_successor(&self, new: &Schema, context: &Context) -> Result<()> {
        if !self.disks().iter().all(|disk| new.disks().contains(disk))
            || self.volume_of(self.disks()[0]) != new.volume_of(self.disks()[0])
        {
            bail!(BAD_ARGUMENTS, "A new storage policy must contain the volumes of the old one");
        }
        for ttl in new.ttls.iter().filter(|ttl| self.ttls.iter().all(|old| old.time != ttl.time)) {
            ttl.check_suspicious(&new.columns, context)?;
        }
        // Parts stay sorted only if each added expression is constant within them: it reads new columns alone.
        let mut old_key = self.sorting_key.written.iter().peekable();
        for (written, bound) in new.sorting_key.written.iter().zip(&new.sorting_key.bound) {
            if old_key.next_if_eq(&written).is_some() {
                continue;
            }
            for Field { name, .. } in bound.columns() {
                if self.columns.stored_field(&name).is_some() {
                    bail!(
                        BAD_ARGUMENTS,
                        "Existing column {name} cannot be added to the sorting key: only new ones can"
                    );
                }
                if new.columns.default_of(&name).is_some() {
                    bail!(BAD_ARGUMENTS, "Column {name} has a default expression, so it cannot join the sorting key");
                }
            }
        }
        Ok(())
    }

    fn reaches_parts(&self, command: &AlterCommand, new: &Schema) -> bool {
        let is_stored = |name: &str| self.columns.stored.iter().any(|field| is_within(&field.name, name));
        match command {
            AlterCommand::Drop { element: Element::Column, name, .. }
            | AlterCommand::Clear { element: Element::Column, name, .. } => is_stored(name),
            AlterCommand::Drop { element, .. } => *element != Element::Constraint,
            AlterCommand::Clear { .. } | AlterCommand::RenameColumn { .. } => true,
            AlterCommand::ModifyColumn { column, .. } if column.ty.is_some() => {
                let new = new.columns.field(&column.name);
                let change = self.columns.stored_field(&column.name).zip(new);
                change.is_some_and(|(old, new)| !is_metadata_only(&old.ty, &new.ty))
            }
            other => is_data_command(other),
        }
    }

    fn changes_ttl(&self, command: &AlterCommand) -> bool {
        match command {
            AlterCommand::ModifyTtl(rules) => !rules.is_empty() && *rules != self.definition.ttl,
            AlterCommand::ModifyColumn { column, .. } => {
                column.ttl.is_some() && self.columns.definition_of(&column.name).is_none_or(|old| old.ttl != column.ttl)
            }
            _ => false,
        }
    }
}

/// An error from checking a definition again may point into the statement that first gave an expression.
pub fn placed_in(commands: &[AlterCommand], error: Error) -> Error {
    use AlterCommand::*;
    let only_adds = |command: &AlterCommand| {
        matches!(
            command,
            AddColumn { .. }
                | AddIndex { .. }
                | AddProjection { .. }
                | AddConstraint { .. }
                | ModifyTtl(_)
                | ModifySettings(_)
        )
    };
    if commands.iter().all(only_adds) { error } else { error.unplaced() }
}

/// Whether MODIFY COLUMN gives no more than COMMENT COLUMN does.
pub fn is_comment(column: &ColumnDefinition) -> bool {
    *column == ColumnDefinition { name: column.name.clone(), comment: column.comment.clone(), ..Default::default() }
}

/// Whether the command drops or clears the column.
pub(crate) fn empties(command: &AlterCommand, column: &str) -> bool {
    match command {
        AlterCommand::Drop { element: Element::Column, name, .. }
        | AlterCommand::Clear { element: Element::Column, name, .. } => is_within(column, name),
        _ => false,
    }
}

/// Whether the command is a mutation in its own right, and leaves the definition alone.
pub fn is_data_command(command: &AlterCommand) -> bool {
    use AlterCommand::*;
    matches!(
        command,
        Update { .. } | Delete { .. } | Materialize { .. } | MaterializeTtl { .. } | ApplyDeletedMask { .. }
    )
}

fn check_combination(earlier: &[&AlterCommand], command: &AlterCommand) -> Result<()> {
    use AlterCommand::*;
    for earlier in earlier {
        match (earlier, command) {
            (RenameColumn { to, .. }, RenameColumn { from, .. }) if to == from => {
                bail!(NOT_IMPLEMENTED, "Transitive renames in a single ALTER query are not allowed")
            }
            (RenameColumn { from: first, .. }, RenameColumn { from, .. }) if first == from => {
                bail!(BAD_ARGUMENTS, "Cannot rename column {from} to two different names in a single ALTER query")
            }
            (RenameColumn { to, .. }, Drop { element: Element::Column, name, .. }) if to == name => {
                return Err(not_modelled!("renaming and dropping a column in one ALTER"));
            }
            (AddColumn { column, .. }, RenameColumn { from, .. }) if column.name == *from => {
                return Err(not_modelled!("adding and renaming a column in one ALTER, on which ClickHouse fails"));
            }
            (RenameColumn { to: name, .. }, ModifyColumn { column, .. })
            | (ModifyColumn { column, .. }, RenameColumn { from: name, .. })
                if *name == column.name =>
            {
                bail!(NOT_IMPLEMENTED, "Cannot rename and modify the same column {name} in a single ALTER query")
            }
            _ => {}
        }
    }
    Ok(())
}
