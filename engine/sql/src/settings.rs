//! Query settings and MergeTree settings, checked against ClickHouse's names and types.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use data::sort::compare_bytes;
use data::{Arrange, Code, Error, Result, bail, error, not_modelled};

use crate::ast::{Literal, Setting};
use crate::{names, table};

static QUERY: LazyLock<Vec<Declaration>> = LazyLock::new(|| declarations(include_str!("../tables/query_settings.tsv")));
static MERGE_TREE: LazyLock<Vec<Declaration>> =
    LazyLock::new(|| declarations(include_str!("../tables/merge_tree_settings.tsv")));
const CHOICES: &str = include_str!("../tables/setting_choices.tsv");
const CLASSES: &str = include_str!("../tables/setting_classes.txt");
const OBSOLETE: &str = "-";

/// Name, type, default, and what it is an alias of.
type Declaration = [&'static str; 4];

/// Split once, because background work asks for settings part by part.
fn declarations(table: &'static str) -> Vec<Declaration> {
    let mut rows: Vec<Declaration> = table.lines().map(table::fields).collect();
    rows.arrange_by_key(|row| row[0]);
    rows
}

/// Cheap to clone. The default is the query settings of a fresh server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    of_merge_tree: bool,
    changed: Arc<BTreeMap<&'static str, String>>,
}

/// A row of `system.settings`.
pub struct Listed<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub default: &'a str,
    pub ty: &'a str,
    pub changed: bool,
}

impl Settings {
    pub fn merge_tree() -> Self {
        Self { of_merge_tree: true, ..Self::default() }
    }

    /// Refuses an unknown name, a bad value, and a change that could alter an answer but is not modelled.
    /// Query parameters (`param_x`) are not settings, and are passed over.
    pub fn with(&self, changes: &[Setting]) -> Result<Self> {
        let mut settings = self.clone();
        for change in changes.iter().filter(|change| self.of_merge_tree || !change.name.starts_with("param_")) {
            settings.change(change).map_err(|error| error.at(change.span))?;
        }
        Ok(settings)
    }

    /// The value as `system.settings` shows it, if ClickHouse has the setting.
    pub fn get(&self, name: &str) -> Option<&str> {
        let [name, _, default, _] = self.declaration(name)?;
        Some(self.changed.get(name).map_or(default, String::as_str))
    }

    /// Whether it has been set, even to its default.
    pub fn is_changed(&self, name: &str) -> bool {
        self.changed.contains_key(name)
    }

    /// Panics on a name that ClickHouse lacks, as `number` and `text` do.
    pub fn flag(&self, name: &str) -> bool {
        self.text(name) != "0"
    }

    /// The whole part. `auto` and negative values, which mean "no limit", give 0.
    pub fn number(&self, name: &str) -> u64 {
        self.text(name).split('.').next().and_then(|whole| whole.parse().ok()).unwrap_or(0)
    }

    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_else(|| panic!("ClickHouse has no setting {name}"))
    }

    pub fn list(&self) -> Vec<Listed<'_>> {
        let listed = |[name, ty, default, alias_of]: Declaration| {
            let value = self.changed.get(name).or(self.changed.get(alias_of));
            Listed { name, value: value.map_or(default, String::as_str), default, ty, changed: value.is_some() }
        };
        self.table().iter().copied().map(listed).collect()
    }

    fn table(&self) -> &'static [Declaration] {
        if self.of_merge_tree { &MERGE_TREE } else { &QUERY }
    }

    /// Through any alias.
    fn declaration(&self, name: &str) -> Option<Declaration> {
        let table = self.table();
        let find = |name: &str| {
            table
                .binary_search_by(|row| compare_bytes(row[0].as_bytes(), name.as_bytes()))
                .ok()
                .map(|position| table[position])
        };
        match find(name)? {
            row @ [_, _, _, "" | OBSOLETE] => Some(row),
            [_, _, _, alias_of] => find(alias_of),
        }
    }

    fn change(&mut self, Setting { name, value, .. }: &Setting) -> Result<()> {
        let Some([own_name, ty, default, status]) = self.declaration(name) else {
            if name == "profile" && !self.of_merge_tree {
                return Err(not_modelled!("settings profiles"));
            }
            let known = self.table().iter().map(|row| row[0]);
            bail!(UNKNOWN_SETTING, "Unknown setting '{name}'{}", names::hint(name, known));
        };
        let Some(literal) = value else {
            Arc::make_mut(&mut self.changed).remove(own_name);
            return Ok(());
        };
        let value =
            convert(literal, ty).map_err(|error| error.reworded(|message| format!("Setting {name}: {message}")))?;
        if value != default && status != OBSOLETE && !self.is_accepted(own_name, &value, default) {
            return Err(not_modelled!("the setting {name} = {literal}"));
        }
        Arc::make_mut(&mut self.changed).insert(own_name, value);
        Ok(())
    }

    fn is_accepted(&self, name: &str, value: &str, default: &str) -> bool {
        let family = if self.of_merge_tree { "merge tree: " } else { "query: " };
        let matches = |entry: &str| match entry.split_once('=') {
            Some((raised, "")) => {
                raised.strip_suffix('>') == Some(name) && value.parse::<u64>().ok() >= default.parse().ok()
            }
            Some(pair) => pair == (name, value),
            None => matches_pattern(entry, name),
        };
        let sections = CLASSES.split("\n[").filter_map(|section| section.strip_prefix(family)?.split_once(']'));
        sections
            .filter(|(_, body)| {
                body.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).any(matches)
            })
            .map(|(class, _)| class != "not modelled")
            .next()
            .unwrap_or(false)
    }
}

fn matches_pattern(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((head, tail)) => {
            name.strip_prefix(head).is_some_and(|rest| (0..=rest.len()).any(|at| matches_pattern(tail, &rest[at..])))
        }
    }
}

/// The value as text, if a setting of type `ty` can take it.
fn convert(literal: &Literal, ty: &str) -> Result<String> {
    let text = match literal {
        Literal::String(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
        _ => None,
    };
    let is_auto = text.as_ref().is_some_and(|text| text.to_ascii_lowercase().starts_with("auto"));
    Ok(match (ty, literal) {
        ("MaxThreads" | "UInt64Auto" | "BoolAuto" | "FloatAuto", _) if is_auto => "auto".into(),
        ("Bool" | "BoolAuto", Literal::String(_)) => match text.unwrap_or_default().to_ascii_lowercase().as_str() {
            "0" | "false" => "0".into(),
            "1" | "true" => "1".into(),
            _ => bail!(CANNOT_PARSE_BOOL, "cannot parse {literal} as true or false"),
        },
        ("Bool" | "BoolAuto", _) => integer(literal, 0, 1)?.to_string(),
        ("UInt64" | "UInt64Auto" | "MaxThreads" | "Milliseconds" | "NonZeroUInt64", _) => {
            match integer(literal, 0, u64::MAX.into())? {
                0 if ty == "NonZeroUInt64" => bail!(BAD_ARGUMENTS, "the value must be greater than 0"),
                value => value.to_string(),
            }
        }
        ("Int64" | "Int32", _) => integer(literal, i64::MIN.into(), i64::MAX.into())?.to_string(),
        ("Float" | "Double" | "FloatAuto" | "Seconds", Literal::Float(value)) => value.to_string(),
        ("Float" | "Double" | "FloatAuto" | "Seconds", _) => match text.and_then(|text| text.parse::<f64>().ok()) {
            Some(value) => value.to_string(),
            None => integer(literal, i128::MIN, i128::MAX)?.to_string(),
        },
        _ => {
            let text = text.ok_or_else(|| error!(BAD_GET, "expected a string, not {literal}"))?;
            check_text(&text, ty)?;
            text
        }
    })
}

fn check_text(text: &str, ty: &str) -> Result<()> {
    if ty == "Timezone" && !text.is_empty() && data::time::Zone::named(text).is_err() {
        bail!(BAD_ARGUMENTS, "invalid time zone '{text}'");
    }
    let Some([_, code, choices]) = table::row(CHOICES, ty) else { return Ok(()) };
    let is_choice = |value: &str| choices.split(',').any(|choice| choice == value.trim());
    let takes_list = matches!(ty, "JoinAlgorithm" | "MySQLDataTypesSupport");
    if is_choice(text) || takes_list && text.split_terminator(',').all(is_choice) {
        return Ok(());
    }
    let codes = [
        Code::UNKNOWN_DISTRIBUTED_PRODUCT_MODE,
        Code::UNKNOWN_JOIN,
        Code::UNKNOWN_LOAD_BALANCING,
        Code::UNKNOWN_MYSQL_DATATYPES_SUPPORT_LEVEL,
        Code::UNKNOWN_OVERFLOW_MODE,
        Code::UNKNOWN_TOTALS_MODE,
        Code::UNKNOWN_UNION,
    ];
    let code = codes.into_iter().find(|known| known.name == code).unwrap_or(Code::BAD_ARGUMENTS);
    Err(Error::new(code, format_args!("'{text}' is not one of '{}'", choices.replace(',', "', '"))))
}

fn integer(literal: &Literal, min: i128, max: i128) -> Result<i128> {
    let value = match *literal {
        Literal::Bool(value) => Some(value.into()),
        Literal::UInt(value) => Some(value.into()),
        Literal::Int(value) => Some(value.into()),
        Literal::Float(value) => (min as f64..=max as f64).contains(&value).then_some(value as i128),
        Literal::String(ref bytes) => Some(with_size_suffix(&String::from_utf8_lossy(bytes))?),
        Literal::Null => None,
    };
    value
        .filter(|value| (min..=max).contains(value))
        .ok_or_else(|| error!(CANNOT_CONVERT_TYPE, "{literal} is out of range"))
}

/// `'10'`, `'10K'`, `'1Gi'`
fn with_size_suffix(text: &str) -> Result<i128> {
    if text.is_empty() {
        bail!(ATTEMPT_TO_READ_AFTER_EOF, "expected a number, not an empty string");
    }
    let (base, rest) = text.strip_suffix('i').map_or((1000_i128, text), |rest| (1024, rest));
    let mut suffixes = [("k", 1), ("K", 1), ("M", 2), ("G", 3), ("T", 4)].into_iter();
    let (digits, power) =
        suffixes.find_map(|(suffix, power)| Some((rest.strip_suffix(suffix)?, power))).unwrap_or((text, 0));
    let value = digits.parse::<i128>().ok().and_then(|value| value.checked_mul(base.pow(power)));
    value.ok_or_else(|| error!(CANNOT_PARSE_INPUT_ASSERTION_FAILED, "cannot parse '{text}' as a number"))
}
