//! A column list: types, Nested, and the order in which defaults are computed.

use std::iter::successors;

use data::{Arrange, DataType, Error, Field, Result, bail, error, not_modelled};
use expr::{Bound, ColumnScope, Context, Node, Scope};
use sql::ast::{self, AlterCommand, ColumnDefinition, DefaultKind, Literal, TypeArgument, TypeName};

use super::names::{find_array_join, find_subquery, first_repeat, is_within, names_in};
use super::values::structure_of;
use super::{codec, if_modelled};

/// The mask that a lightweight DELETE writes.
pub const ROW_EXISTS: &str = "_row_exists";

/// The columns of a table of any engine.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// As SHOW CREATE prints them: every type filled in and spelt canonically, Nested flattened.
    pub definitions: Vec<ColumnDefinition>,
    /// In step with `definitions`.
    pub all: Vec<Field>,
    /// Those that have files: all but ALIAS and EPHEMERAL.
    pub stored: Vec<Field>,
    /// What `SELECT *` gives and a bare INSERT takes.
    pub ordinary: Vec<Field>,
    pub aliases: Vec<(Field, ast::Expr)>,
    /// Positions in `all`, each after those that its default reads.
    pub(crate) dependency_order: Vec<usize>,
    /// Positions in `all`, in order of name.
    by_name: Vec<usize>,
    /// What a default may read: the stored and the EPHEMERAL columns.
    inputs: Vec<Field>,
    /// The columns whose types are not modelled, each with its refusal. They have no values and no files; `all` calls
    /// them String, and to an expression each is an alias that cannot be typed.
    unmodelled: Vec<(String, Error)>,
}

impl Columns {
    /// An expression that is not modelled is no error here, only where its value is needed.
    pub fn new(definitions: &[ColumnDefinition], context: &Context) -> Result<Self> {
        let mut definitions = definitions.to_vec();
        // In CREATE, `T DEFAULT NULL` means `Nullable(T)`.
        for column in &mut definitions {
            let null = matches!(&column.default, Some((DefaultKind::Default, expr)) if *expr == Literal::Null.into());
            if let Some(ty) =
                column.ty.as_mut().filter(|ty| null && !matches!(&*ty.name, "Nullable" | "LowCardinality"))
            {
                *ty = wrapped("Nullable", ty);
            }
        }
        Self::resolve(&definitions, context)
    }

    pub(super) fn resolve(definitions: &[ColumnDefinition], context: &Context) -> Result<Self> {
        let mut flat = Vec::new();
        for definition in definitions {
            let is_nested = definition.ty.as_ref().is_some_and(|ty| ty.name == "Nested");
            if is_nested && !context.settings.flag("flatten_nested") {
                return Err(not_modelled!("a Nested column under flatten_nested = 0"));
            }
            flat.extend(flatten(definition)?);
        }
        for list in [definitions, &flat] {
            if let Some(at) = first_repeat(&Vec::from_iter(list.iter().map(|column| &*column.name))) {
                bail!(ILLEGAL_COLUMN, "Cannot add column {}: column with this name already exists", list[at].name);
            }
        }
        let mut unmodelled = Vec::new();
        let declared = |column: &ColumnDefinition| {
            let ty = match column.ty.as_ref().map_or(Ok(DataType::Nothing), expr::resolve_type) {
                Err(error) if error.is_not_modelled() => {
                    unmodelled.push((column.name.clone(), error.unplaced()));
                    DataType::String
                }
                ty => ty?,
            };
            Ok(Field::new(&*column.name, ty))
        };
        let all = flat.iter().map(declared).collect::<Result<_>>()?;
        let mut by_name = Vec::from_iter(0..flat.len());
        by_name.arrange_by_key(|&position| &flat[position].name);
        let mut columns = Columns { definitions: flat, all, by_name, unmodelled, ..Self::default() };
        columns.dependency_order = columns.order_defaults()?;
        columns.classify();
        for position in columns.dependency_order.clone() {
            if columns.check_modelled(&columns.all[position].name).is_ok() {
                columns.type_default(position, context)?;
            }
        }
        columns.classify();
        for (definition, field) in columns.definitions.iter_mut().zip(&columns.all) {
            if columns.unmodelled.iter().any(|(name, _)| *name == definition.name) {
                continue;
            }

            if !definition.codecs.is_empty() && kind_of(definition) == Some(DefaultKind::Alias) {
                bail!(BAD_ARGUMENTS, "Cannot specify codec for column type ALIAS");
            }
            definition.ty = Some(sql::parse_type(&field.ty.to_string()).map_err(Error::unplaced)?);
            codec::normalise(&mut definition.codecs, &field.ty)?;
        }
        if columns.ordinary.is_empty() && columns.inputs.len() == columns.stored.len() || columns.stored.is_empty() {
            columns.all.iter().try_for_each(|field| columns.check_modelled(&field.name))?;
            bail!(EMPTY_LIST_OF_COLUMNS_PASSED, "A table needs a column that is stored and can be inserted");
        }
        Ok(columns)
    }

    fn order_defaults(&self) -> Result<Vec<usize>> {
        let columns = &self.definitions;
        // `point.x` is a column, or else a part of the column `point`.
        let position_of = |name: &str| {
            successors(Some(name), |name| Some(name.rsplit_once('.')?.0)).find_map(|name| self.position(name))
        };
        let needs = |column: &ColumnDefinition| -> Vec<usize> {
            column.default.iter().flat_map(|(_, expr)| names_in(expr)).filter_map(|name| position_of(&name)).collect()
        };
        let needs: Vec<_> = columns.iter().map(needs).collect();
        let (mut order, mut placed) = (Vec::new(), vec![false; columns.len()]);
        while let Some(waiting) = placed.iter().position(|placed| !placed) {
            let before = order.len();
            for position in waiting..columns.len() {
                if !placed[position] && needs[position].iter().all(|&needed| placed[needed]) {
                    placed[position] = true;
                    order.push(position);
                }
            }
            if order.len() == before {
                bail!(CYCLIC_ALIASES, "The default of column {} depends on a cycle of defaults", columns[waiting].name);
            }
        }
        Ok(order)
    }

    fn classify(&mut self) {
        use DefaultKind::*;
        let kinds = || self.definitions.iter().zip(&self.all);
        let except = |excluded: &[DefaultKind]| {
            let modelled = kinds().filter(|(column, _)| self.check_modelled(&column.name).is_ok());
            let kept = modelled.filter(|(column, _)| kind_of(column).is_none_or(|kind| !excluded.contains(&kind)));
            kept.map(|(_, field)| field.clone()).collect()
        };
        let alias = |(column, field): (&ColumnDefinition, &Field)| match (&column.default, &column.ty) {
            (_, Some(ty)) if self.check_modelled(&column.name).is_err() => {
                let name = Literal::String(ty.to_string().into());
                Some((field.clone(), ast::Expr::call("defaultValueOfTypeName", vec![name.into()])))
            }
            (Some((Alias, expr)), _) => Some((field.clone(), expr.clone())),
            _ => None,
        };
        (self.inputs, self.stored, self.ordinary, self.aliases) = (
            except(&[Alias]),
            except(&[Alias, Ephemeral]),
            except(&[Alias, Ephemeral, Materialized]),
            kinds().filter_map(alias).collect(),
        );
    }

    /// Refuses a column whose type is not modelled.
    pub fn check_modelled(&self, column: &str) -> Result<()> {
        self.unmodelled.iter().find(|(name, _)| name == column).map_or(Ok(()), |(_, refusal)| Err(refusal.clone()))
    }

    /// Such a column can be added, dropped and renamed, but nothing can become one or be written to one.
    pub fn check_alterable(&self, command: &AlterCommand) -> Result<()> {
        match command {
            AlterCommand::ModifyColumn { column, .. } => {
                if let Some(Err(refusal)) = column.ty.as_ref().map(expr::resolve_type)
                    && refusal.is_not_modelled()
                {
                    return Err(refusal);
                }
                self.check_modelled(&column.name)
            }
            AlterCommand::Update { assignments, .. } => {
                assignments.iter().try_for_each(|(name, _)| self.check_modelled(name))
            }
            AlterCommand::Materialize { name, .. } | AlterCommand::Clear { name, .. } => self.check_modelled(name),
            _ => Ok(()),
        }
    }

    /// An error in a definition may be only that it uses such a column.
    pub fn excuse(&self, error: Error) -> Error {
        self.unmodelled.first().map_or(error, |(_, refusal)| refusal.clone())
    }

    /// Checks a column's default, and takes its type if the column was given none.
    fn type_default(&mut self, position: usize, context: &Context) -> Result<()> {
        let ColumnDefinition { name, ty, default, .. } = &self.definitions[position];
        let Some((_, expr)) = default else {
            return if ty.is_some() { Ok(()) } else { Err(error!(SYNTAX_ERROR, "Column {name} needs a type")) };
        };
        if let Some(subquery) = find_subquery(expr) {
            return Err(error!(THERE_IS_NO_DEFAULT_VALUE, "A default cannot contain a subquery").at(subquery.span));
        }
        if let Some(call) = find_array_join(expr) {
            return Err(error!(THERE_IS_NO_DEFAULT_VALUE, "A default cannot contain arrayJoin").at(call.span));
        }
        let bound = self.bind_over(expr, &self.inputs, context);
        if ty.is_some() {
            if_modelled(
                bound.and_then(|bound| bound.cast(&self.all[position].ty).map_err(|error| error.at(expr.span))),
            )?;
        } else {
            let typed = Field::new(&**name, bound?.ty);
            let readable = self.inputs.iter_mut().chain(self.aliases.iter_mut().map(|(field, _)| field));
            readable.filter(|field| field.name == typed.name).for_each(|field| *field = typed.clone());
            self.all[position] = typed;
        }
        Ok(())
    }

    /// The refusals that a view is spared.
    pub fn check_storable(&self) -> Result<()> {
        for field in &self.all {
            if contains_type(&field.ty, &|ty| *ty == DataType::Nothing) {
                bail!(DATA_TYPE_CANNOT_BE_USED_IN_TABLES, "Data type {} cannot be used in tables", field.ty);
            }
            if let Some(namesake) = structure_of(field).and_then(|structure| self.stored_field(structure)) {
                return Err(not_modelled!("the column {} beside a Nested structure of that name", namesake.name));
            }
        }
        Ok(())
    }

    /// The refusals that a setting of the session can lift, for the columns that differ from `before`.
    pub fn check_suspicious(&self, before: &Columns, context: &Context) -> Result<()> {
        for (definition, field) in self.definitions.iter().zip(&self.all) {
            if !context.settings.flag("allow_suspicious_codecs")
                && self.check_modelled(&field.name).is_ok()
                && !before.definitions.iter().any(|old| old.codecs == definition.codecs)
            {
                codec::check_suspicious(&definition.codecs, &field.ty)?;
            }
            if before.all.iter().all(|old| old.ty != field.ty) {
                expr::check_suspicious(&field.ty, &context.settings)?;
            }
        }
        Ok(())
    }

    pub(super) fn check_reserved_names(&self) -> Result<()> {
        match self.all.iter().find(|field| [ROW_EXISTS, "_block_number", "_block_offset"].contains(&&*field.name)) {
            Some(field) => bail!(ILLEGAL_COLUMN, "The name {} is reserved for a persistent virtual column", field.name),
            None => Ok(()),
        }
    }

    /// In `all` and `definitions`.
    pub fn position(&self, name: &str) -> Option<usize> {
        let found = self.by_name.binary_search_by(|&position| (*self.all[position].name).cmp(name));
        found.ok().map(|found| self.by_name[found])
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.position(name).map(|position| &self.all[position])
    }

    pub fn definition_of(&self, name: &str) -> Option<&ColumnDefinition> {
        self.position(name).map(|position| &self.definitions[position])
    }

    pub fn default_of(&self, name: &str) -> Option<&(DefaultKind, ast::Expr)> {
        self.definition_of(name)?.default.as_ref()
    }

    pub fn stored_field(&self, name: &str) -> Option<&Field> {
        let position = self.position(name).filter(|_| self.check_modelled(name).is_ok())?;
        let kind = kind_of(&self.definitions[position]);
        (!matches!(kind, Some(DefaultKind::Alias | DefaultKind::Ephemeral))).then(|| &self.all[position])
    }

    /// The stored columns that an expression names. It need not be modelled.
    pub fn read_by(&self, expr: &ast::Expr) -> Vec<&Field> {
        let names = names_in(expr);
        self.stored.iter().filter(|field| names.iter().any(|name| is_within(name, &field.name))).collect()
    }

    /// Types an expression over the stored and ALIAS columns.
    pub fn bind(&self, expr: &ast::Expr, context: &Context) -> Result<Bound> {
        self.bind_over(expr, &self.stored, context)
    }

    fn bind_over(&self, expr: &ast::Expr, fields: &[Field], context: &Context) -> Result<Bound> {
        bind_row_expression(expr, &mut ColumnScope { aliases: &self.aliases, ..ColumnScope::new(context, fields) })
    }

    /// The column's default, of the column's type. It is bound anew each time, because `now()` is a constant.
    pub(crate) fn bind_default(&self, field: &Field, context: &Context) -> Result<Option<Bound>> {
        let bind = |(_, expr): &(_, ast::Expr)| self.bind_over(expr, &self.inputs, context)?.cast(&field.ty);
        self.default_of(&field.name).map(bind).transpose().map_err(Error::unplaced)
    }
}

/// Binds an expression that must give one value for each row.
pub(crate) fn bind_row_expression(expr: &ast::Expr, scope: &mut dyn Scope) -> Result<Bound> {
    let bound = expr::bind(expr, scope)?;
    let mut spans_rows = false;
    bound.walk(&mut |node| spans_rows |= matches!(node.node, Node::Aggregate(_) | Node::Window(_)));
    if spans_rows {
        return Err(error!(ILLEGAL_AGGREGATION, "An aggregate or window function cannot be used here").at(expr.span));
    }
    Ok(bound)
}

fn kind_of(column: &ColumnDefinition) -> Option<DefaultKind> {
    column.default.as_ref().map(|(kind, _)| *kind)
}

/// Whether the type, or any type inside it, passes the test.
pub(crate) fn contains_type(ty: &DataType, test: &dyn Fn(&DataType) -> bool) -> bool {
    test(ty)
        || match ty {
            DataType::Nullable(inner) | DataType::LowCardinality(inner) | DataType::Array(inner) => {
                contains_type(inner, test)
            }
            DataType::Map(key, value) => contains_type(key, test) || contains_type(value, test),
            DataType::Tuple(tuple) => tuple.elements.iter().any(|element| contains_type(element, test)),
            DataType::SimpleAggregate(aggregate) => contains_type(&aggregate.state, test),
            _ => false,
        }
}

fn wrapped(wrapper: &str, ty: &TypeName) -> TypeName {
    TypeName { name: wrapper.into(), arguments: vec![TypeArgument::Type(ty.clone())] }
}

/// `n Nested(a T)` is stored as `n.a Array(T)`.
fn flatten(column: &ColumnDefinition) -> Result<Vec<ColumnDefinition>> {
    let Some(nested) = column.ty.as_ref().filter(|ty| ty.name == "Nested") else { return Ok(vec![column.clone()]) };

    expr::resolve_type(nested)?;
    let member = |argument: &TypeArgument| match argument {
        TypeArgument::Named(name, ty) if ty.name != "Nested" && column.default.is_none() => Ok(ColumnDefinition {
            name: format!("{}.{name}", column.name),
            ty: Some(wrapped("Array", ty)),
            ..column.clone()
        }),
        _ => Err(not_modelled!("a Nested column that has a default or holds another")),
    };
    nested.arguments.iter().map(member).collect()
}
