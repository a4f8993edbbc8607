//! Query settings and MergeTree settings, checked against ClickHouse's names and types.
#![allow(unused_variables)]

use data::Result;

use crate::ast::Setting;

/// Cheap to clone. The default is the query settings of a fresh server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {}

impl Settings {
    pub fn merge_tree() -> Self {
        todo!()
    }

    /// Refuses an unknown name, a bad value, and a change that could alter an answer but is not modelled.
    pub fn with(&self, changes: &[Setting]) -> Result<Self> {
        todo!()
    }

    /// The value as `system.settings` shows it, if ClickHouse has the setting.
    pub fn get(&self, name: &str) -> Option<&str> {
        todo!()
    }

    /// Panics on a name that ClickHouse lacks, as `number` and `text` do.
    pub fn flag(&self, name: &str) -> bool {
        todo!()
    }

    pub fn number(&self, name: &str) -> u64 {
        todo!()
    }

    pub fn text(&self, name: &str) -> &str {
        todo!()
    }

    pub fn list(&self) -> Vec<Listed<'_>> {
        todo!()
    }
}

/// A row of `system.settings`.
pub struct Listed<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub default: &'a str,
    pub ty: &'a str,
    pub changed: bool,
}
