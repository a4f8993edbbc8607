//! The engines of the MergeTree family, and their arguments.

use std::ops::RangeInclusive;

use data::{Code, DataType, Error, Result, bail, error, not_modelled};
use expr::Context;
use sql::ast::{self, ExprKind, Literal};
use sql::names::{self, Kind};

use super::Schema;
use super::names::{as_name, is_within};

/// What a merge does with rows that share a sorting key. The strings are column names.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeRule {
    Keep,
    Replacing {
        version: Option<String>,
        is_deleted: Option<String>,
    },
    /// With no columns given, all that can be summed.
    Summing {
        columns: Vec<String>,
    },
    Aggregating,
    Collapsing {
        sign: String,
    },
    VersionedCollapsing {
        sign: String,
        version: String,
    },
}

impl MergeRule {
    pub fn sign(&self) -> Option<&str> {
        match self {
            Self::Collapsing { sign } | Self::VersionedCollapsing { sign, .. } => Some(sign),
            _ => None,
        }
    }

    pub fn version(&self) -> Option<&str> {
        match self {
            Self::Replacing { version, .. } => version.as_deref(),
            Self::VersionedCollapsing { version, .. } => Some(version),
            _ => None,
        }
    }

    pub fn is_deleted(&self) -> Option<&str> {
        if let Self::Replacing { is_deleted, .. } = self { is_deleted.as_deref() } else { None }
    }
}

/// The engine's name without its affixes, whether it is replicated, and how many columns it takes.
fn family(name: &str) -> Result<(&str, bool, RangeInclusive<usize>)> {
    let local = name.strip_prefix("Replicated").or_else(|| name.strip_prefix("Shared"));
    let family = local.unwrap_or(name).strip_suffix("MergeTree").unwrap_or(name);
    let counts = match family {
        "" | "Aggregating" => 0..=0,
        "Replacing" => 0..=2,
        "Summing" => 0..=1,
        "Collapsing" => 1..=1,
        "VersionedCollapsing" => 2..=2,
        _ => return Err(names::missing(Kind::Engine, name)),
    };
    Ok((family, local.is_some(), counts))
}

/// The one setting that it may have is the granularity, which every definition is given.
fn is_keyless(definition: &ast::Definition) -> bool {
    let ast::Definition { order_by, partition_by, sample_by, settings, .. } = definition;
    [order_by, partition_by, sample_by].iter().all(|key| key.is_none()) && settings.len() <= 1
}

/// Turns `MergeTree(date, [sampling,] key, granularity, columns…)` into clauses.
pub fn expand_old_syntax(definition: &mut ast::Definition, context: &Context) -> Result<()> {
    let Some(engine) = definition.engine.clone().filter(|_| is_keyless(definition)) else { return Ok(()) };
    let (_, replicated, counts) = family(&engine.name)?;
    if engine.arguments.len() < 3 + counts.start() {
        return Ok(());
    }
    if !context.settings.flag("allow_deprecated_syntax_for_merge_tree") {
        bail!(BAD_ARGUMENTS, "Keys as arguments of the engine are deprecated. Use ORDER BY and PARTITION BY");
    }
    let is_date = |name: &ast::Expr| {
        let column = definition.columns.iter().find(|column| Some(&column.name) == as_name(name).as_ref());
        column.and_then(|column| expr::resolve_type(column.ty.as_ref()?).ok()) == Some(DataType::Date)
    };
    let is_plain = !replicated && definition.indexes.is_empty() && definition.projections.is_empty();
    let granularity = engine.arguments.iter().enumerate().find_map(|(at, argument)| match &argument.kind {
        ExprKind::Literal(rows @ Literal::UInt(_)) if is_plain && definition.ttl.is_empty() => Some((at, rows.clone())),
        _ => None,
    });
    let Some((at @ (2 | 3), rows)) = granularity.filter(|_| is_date(&engine.arguments[0])) else {
        return Err(not_modelled!("this use of the deprecated syntax that gives a table's keys as engine arguments"));
    };
    definition.partition_by = Some(ast::Expr::call("toYYYYMM", vec![engine.arguments[0].clone()]));
    definition.sample_by = (at == 3).then(|| engine.arguments[1].clone());
    definition.order_by = Some(engine.arguments[at - 1].clone());
    definition.settings =
        vec![ast::Setting { name: "index_granularity".into(), value: Some(rows), span: Default::default() }];
    definition.engine = Some(ast::Engine { arguments: engine.arguments[at + 1..].to_vec(), ..engine.clone() });
    definition.old_engine = Some(engine);
    Ok(())
}

/// The rule, and whether the table is replicated.
pub fn read(definition: &ast::Definition) -> Result<(MergeRule, bool)> {
    let default = ast::Engine { name: "MergeTree".into(), arguments: Vec::new() };
    let ast::Engine { name, arguments } = definition.engine.as_ref().unwrap_or(&default);
    let (family, replicated, counts) = family(name)?;
    let keyless = is_keyless(definition);
    let is_text = |argument: &&ast::Expr| matches!(argument.kind, ExprKind::Literal(Literal::String(_)));
    let paths = if replicated { arguments.iter().take(2).take_while(is_text).count() } else { 0 };
    if paths == 2 && arguments[1].kind == ExprKind::Literal(Literal::String(Vec::new())) {
        bail!(NO_REPLICA_NAME_GIVEN, "The replica's name is empty");
    }
    if paths == 1 {
        bail!(BAD_ARGUMENTS, "Engine {name} takes both a path in Keeper and a replica name, or neither");
    }
    let arguments = &arguments[paths..];
    if !counts.contains(&arguments.len()) {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Engine {name} cannot take {} column arguments", arguments.len());
    }
    if definition.order_by.is_none() {
        let code = if keyless { Code::NUMBER_OF_ARGUMENTS_DOESNT_MATCH } else { Code::BAD_ARGUMENTS };
        return Err(Error::new(
            code,
            format_args!("Engine {name} needs ORDER BY. For no sorting, write ORDER BY tuple()"),
        ));
    }
    let listed = arguments.first().and_then(|first| first.arguments_of("tuple")).filter(|_| family == "Summing");
    let column = |argument: &ast::Expr| {
        as_name(argument).ok_or_else(|| error!(BAD_ARGUMENTS, "Engine {name} takes column names").at(argument.span))
    };
    let columns = listed.unwrap_or(arguments).iter().map(column).collect::<Result<Vec<_>>>()?;
    let rule = match family {
        "" => MergeRule::Keep,
        "Aggregating" => MergeRule::Aggregating,
        "Replacing" => MergeRule::Replacing { version: columns.first().cloned(), is_deleted: columns.get(1).cloned() },
        "Summing" => MergeRule::Summing { columns },
        "Collapsing" => MergeRule::Collapsing { sign: columns[0].clone() },
        _ => MergeRule::VersionedCollapsing { sign: columns[0].clone(), version: columns[1].clone() },
    };
    Ok((rule, replicated))
}

pub fn can_be_version(ty: &DataType) -> bool {
    !matches!(ty, DataType::LowCardinality(_)) && (ty.plain().is_integer() || ty.plain().is_temporal())
}

pub fn check_columns(schema: &Schema) -> Result<()> {
    let rule = &schema.rule;
    type Accepts = fn(&DataType) -> bool;
    let roles: [(_, _, Accepts, _); 3] = [
        ("Sign", rule.sign(), |ty| *ty == DataType::Int8, "Int8"),
        ("is_deleted", rule.is_deleted(), |ty| matches!(ty, DataType::UInt8 | DataType::Bool), "UInt8"),
        ("Version", rule.version(), can_be_version, "an integer, a date or a time"),
    ];
    for (role, name, accepts, expected) in roles {
        let Some(name) = name else { continue };
        let Some(field) = schema.columns.stored_field(name) else {
            bail!(NO_SUCH_COLUMN_IN_TABLE, "{role} column {name} does not exist in table declaration");
        };
        if !accepts(&field.ty) {
            bail!(BAD_TYPE_OF_FIELD, "{role} column {name} must be {expected}, but it is {}", field.ty);
        }
    }
    if let Some(version) = rule.version().filter(|&version| rule.sign().or(rule.is_deleted()) == Some(version)) {
        bail!(BAD_ARGUMENTS, "The version column {version} cannot also be the engine's other argument");
    }
    let MergeRule::Summing { columns } = rule else { return Ok(()) };
    let keys = [schema.partition_key.columns(), schema.sorting_key.columns()].concat();
    for name in columns {
        if !schema.columns.stored.iter().any(|field| is_within(&field.name, name)) {
            bail!(
                NO_SUCH_COLUMN_IN_TABLE,
                "Column {name} listed in columns to sum does not exist in table declaration"
            );
        }
        if keys.iter().any(|key| *key.name == **name)
            && !schema.settings.flag("allow_summing_columns_in_partition_or_order_key")
        {
            bail!(BAD_ARGUMENTS, "Column {name} is listed both in columns to sum and in a key. That is not allowed");
        }
    }
    Ok(())
}
