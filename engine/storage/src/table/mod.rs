//! A table's definition, checked and typed.

mod alter;
mod codec;
mod columns;
mod conversion;
mod edit;
mod engine;
mod key;
pub mod names;
mod projection;
mod settings;
mod ttl;
pub(crate) mod values;

pub(crate) use alter::empties;
pub use alter::{Altered, is_comment, is_data_command, placed_in};
pub(crate) use columns::bind_row_expression;
pub use columns::{Columns, ROW_EXISTS};
pub(crate) use conversion::{is_metadata_only, is_same_type};
use data::{DataType, Error, Field, Result, bail, error};
pub use edit::edit_definition;
pub(crate) use edit::has;
pub use engine::MergeRule;
use expr::{ColumnScope, Context};
pub use key::Key;
pub use projection::Projection;
pub use settings::POOL_SIZE;
use sql::Settings;
use sql::ast::{self, Destination, Element, Literal, Setting};
pub use ttl::{Ttl, TtlEffect};
pub use values::{check_constraints, is_unknown, require_known};

use crate::Disk;
use crate::index::SkipIndex;

/// A column's identity. RENAME keeps it and ADD COLUMN gives a new one, so a part that an ALTER has not
/// reached yet is still read correctly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ColumnId(u32);

/// A table of the MergeTree family. It never changes: ALTER makes another.
#[derive(Clone, Debug)]
pub struct Schema {
    /// As SHOW CREATE prints it.
    pub definition: ast::Definition,
    pub columns: Columns,
    pub rule: MergeRule,
    /// Replicated… and Shared… engines.
    pub replicated: bool,
    pub partition_key: Key,
    /// With VersionedCollapsing's version at the end.
    pub sorting_key: Key,
    /// A prefix of the sorting key.
    pub primary_key: Key,
    pub skip_indexes: Vec<SkipIndex>,
    pub projections: Vec<Projection>,
    /// Those of the table, then those of its columns.
    pub ttls: Vec<Ttl>,
    pub settings: Settings,
    /// The indexes and projections that are in `definition` only, each with its refusal.
    pub unmodelled: Vec<(Element, String, Error)>,
    /// In step with `columns.all`.
    column_ids: Vec<ColumnId>,
    next_column_id: u32,
    /// The setting as it was at CREATE.
    allows_nullable_key: bool,
}

impl Schema {
    /// Whether an engine of this name is modelled by a `Schema`.
    pub fn handles(engine: &str) -> bool {
        engine.ends_with("MergeTree")
    }

    pub fn new(definition: &ast::Definition, context: &Context) -> Result<Self> {
        let mut definition = definition.clone();
        if !definition.settings.iter().any(|setting| setting.name == "index_granularity") {
            let value = Some(Literal::UInt(Settings::merge_tree().number("index_granularity")));
            definition.settings.push(Setting { name: "index_granularity".into(), value, span: Default::default() });
        }
        if definition.order_by.is_none() {
            definition.order_by = definition.primary_key.clone();
        }
        if definition.order_by.is_none() && context.settings.flag("create_table_empty_primary_key_by_default") {
            definition.order_by = Some(ast::Expr::call("tuple", Vec::new()));
        }
        let columns = Columns::new(&definition.columns, context)?;
        columns.check_storable()?;
        columns.check_suspicious(&Columns::default(), context)?;
        engine::expand_old_syntax(&mut definition, context)?;
        let mut schema =
            Self::build(definition, columns.clone(), None, context).map_err(|error| columns.excuse(error))?;
        engine::check_columns(&schema)?;
        projection::check_engine(&schema)?;
        key::check_suspicious(&schema, context)?;
        key::check_new_indexes(&schema, &[], context)?;
        schema.ttls.iter().try_for_each(|ttl| ttl.check_suspicious(&schema.columns, context))?;
        schema.identify_columns(Vec::new(), 0);
        Ok(schema)
    }

    /// The checks that CREATE and ALTER share.
    fn build(
        mut definition: ast::Definition,
        columns: Columns,
        before: Option<&Schema>,
        context: &Context,
    ) -> Result<Self> {
        if let Some(at) = names::first_repeat(&edit::names_of(&definition, Element::Index)) {
            bail!(ILLEGAL_INDEX, "Duplicated index name {} is not allowed", definition.indexes[at].name);
        }
        definition.columns = columns.definitions.clone();
        let (rule, replicated) = engine::read(&definition)?;
        let settings = settings::read(&definition.settings)?;
        columns.check_reserved_names()?;
        let mut schema = Schema {
            allows_nullable_key: before
                .map_or(settings.flag("allow_nullable_key"), |before| before.allows_nullable_key),
            definition,
            columns,
            rule,
            replicated,
            settings,
            partition_key: Key::default(),
            sorting_key: Key::default(),
            primary_key: Key::default(),
            skip_indexes: Vec::new(),
            projections: Vec::new(),
            ttls: Vec::new(),
            unmodelled: Vec::new(),
            column_ids: Vec::new(),
            next_column_id: 0,
        };
        key::bind_keys(&mut schema, context)?;

        schema.bind_indexes(context)?;
        projection::bind_all(&mut schema, context)?;
        ttl::bind_all(&mut schema, context)?;
        for constraint in schema.definition.constraints.iter().filter(|it| names::find_subquery(&it.expr).is_none()) {
            if_modelled(bind_row_expression(&constraint.expr, &mut ColumnScope::new(context, &schema.columns.stored)))?;
        }
        Ok(schema)
    }

    fn bind_indexes(&mut self, context: &Context) -> Result<()> {
        for index in &self.definition.indexes {
            match SkipIndex::new(index, &self.columns, context) {
                Ok(index) => self.skip_indexes.push(index),
                Err(error) if error.is_not_modelled() => {
                    self.unmodelled.push((Element::Index, index.name.clone(), error.unplaced()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Gives each column the id that it has in `known`, or else a new one.
    fn identify_columns(&mut self, known: Vec<(&str, ColumnId)>, next: u32) {
        self.next_column_id = next + self.columns.all.len() as u32;
        self.column_ids = (next + 1..=self.next_column_id).map(ColumnId).collect();
        for (name, id) in known {
            if let Some(position) = self.columns.position(name) {
                self.column_ids[position] = id;
            }
        }
    }

    pub(crate) fn column_id(&self, name: &str) -> Option<ColumnId> {
        if name == ROW_EXISTS { Some(ColumnId(0)) } else { Some(self.column_ids[self.columns.position(name)?]) }
    }

    pub(crate) fn has_column(&self, id: ColumnId) -> bool {
        self.column_ids.contains(&id)
    }

    /// Whether parts store `_block_number` or `_block_offset`, which the model's do not.
    pub fn persists_block_columns(&self) -> bool {
        self.settings.flag("enable_block_number_column") || self.settings.flag("enable_block_offset_column")
    }

    /// The disks of its storage policy, hot first.
    pub fn disks(&self) -> &'static [Disk] {
        match self.settings.text("storage_policy") {
            "tiered" => &[Disk::Default, Disk::Remote],
            _ => &[Disk::Default],
        }
    }

    /// The volume of its storage policy that holds the disk.
    pub fn volume_of(&self, disk: Disk) -> &'static str {
        match (self.disks().len(), disk) {
            (1, _) => "default",
            (_, Disk::Default) => "hot",
            (_, Disk::Remote) => "cold",
        }
    }

    pub fn disk_for(&self, destination: &Destination) -> Result<Disk> {
        let policy = self.settings.text("storage_policy");
        let mut disks = self.disks().iter().copied();
        match destination {
            Destination::Disk(name) => disks
                .find(|disk| disk.name() == name)
                .ok_or_else(|| error!(UNKNOWN_DISK, "No such disk {name} in storage policy {policy}")),
            Destination::Volume(name) => disks
                .find(|&disk| self.volume_of(disk) == name)
                .ok_or_else(|| error!(UNKNOWN_VOLUME, "No such volume {name} in storage policy {policy}")),
        }
    }

    /// Whether ATTACH, REPLACE and MOVE PARTITION may bring parts of `source` here.
    pub fn accepts_parts_of(&self, source: &Schema) -> Result<()> {
        let (ours, theirs) = (&self.columns.stored, &source.columns.stored);
        let stored_as =
            |ty: &DataType| if let DataType::SimpleAggregate(simple) = ty { simple.state.clone() } else { ty.clone() };
        let is_matched = |field: &Field| {
            let other = source.columns.stored_field(&field.name);
            other.is_some_and(|other| is_same_type(&stored_as(&field.ty), &stored_as(&other.ty)))
        };
        if ours.len() != theirs.len() || !ours.iter().all(is_matched) {
            bail!(INCOMPATIBLE_COLUMNS, "Tables have different structure");
        }
        let exact = self.settings.flag("enforce_index_structure_match_on_partition_manipulation");
        fn includes<T: PartialEq>(ours: &[T], theirs: &[T], exact: bool) -> bool {
            theirs.iter().all(|item| ours.contains(item)) && (!exact || ours.len() == theirs.len())
        }
        let (ours, theirs) = (&self.definition, &source.definition);
        let agreements = [
            ("ordering", ours.order_by == theirs.order_by && self.sorting_key.written == source.sorting_key.written),
            ("partition key", ours.partition_by == theirs.partition_by),
            ("primary key", ours.primary_key == theirs.primary_key),
            ("secondary indices", includes(&ours.indexes, &theirs.indexes, exact)),
            ("projections", includes(&ours.projections, &theirs.projections, exact)),
        ];
        match agreements.iter().find(|(_, agree)| !agree) {
            Some((what, _)) => bail!(BAD_ARGUMENTS, "Tables have different {what}"),
            None => Ok(()),
        }
    }
}

/// `None` for what is not modelled, so that the rest of a table stays usable. ClickHouse's errors pass.
pub(crate) fn if_modelled<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_modelled() => Ok(None),
        other => other.map(Some),
    }
}
