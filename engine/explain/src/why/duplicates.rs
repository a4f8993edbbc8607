//! Why rows that share a sorting key are all still there, and why rows that look alike are not duplicates.

use cluster::Work;
use data::sort::compare_rows;
use data::text::quote;
use data::{Column, Field};
use sql::ast;
use storage::{MergeRule, PartName};
use words::{code, count, listed};

use super::stored::{MOST_RIVALS, Place, value};
use super::{Explanation, Fact, Fix, Inquiry, Kind, LISTED, twin};

/// How many times a key is sought in a part, in the search for any duplicate.
const MOST_LOOKUPS: usize = 50_000;
/// How many rows around a key, in all parts together, are searched for one that looks like its row.
const NEARBY_ROWS: usize = 4_000;

impl Inquiry<'_> {
    /// Explains the first duplicate that it finds.
    pub fn duplicates(&self) -> Explanation {
        let parts = &self.state().active;
        let each = (MOST_LOOKUPS / parts.len().max(1).pow(2)).max(1);
        let places = (0..parts.len()).flat_map(|part| {
            (0..parts[part].rows())
                .step_by(parts[part].rows().div_ceil(each).max(1))
                .map(move |row| Place { part, row })
        });
        let places: Vec<_> = places.take(MOST_LOOKUPS / parts.len().max(1)).collect();
        let found = places.iter().find(|&&place| !self.is_masked(place) && self.rivals(place).len() > 1);
        let rows: usize = parts.iter().map(|part| part.rows()).sum();
        found.and_then(|&place| self.row(self.origin_at(place), None)).unwrap_or_else(|| {
            let lead = match places.len() {
                all if all == rows && self.keys().is_some() => "No two rows share a sorting key.".into(),
                some => format!("None was found in a sample of {}, though there may be some.", count(some, "row")),
            };
            let mut why = Explanation::new(format!("Duplicates in {}", code(&self.id.name)), lead);
            why.say("If two rows look like duplicates to you, select one of them.");
            why
        })
    }

    pub(super) fn add_duplicates(&self, why: &mut Explanation, place: Place) {
        let rivals = self.rivals(place);
        let others: Vec<_> = rivals.iter().copied().filter(|&rival| rival != place).collect();
        let partition = |place| &self.part_at(place).name.partition;
        let Some(&first) = others.first() else { return self.add_lookalike(why, place) };
        if self.schema().rule == MergeRule::Keep {
            return self.add_kept_duplicates(why, place, &others);
        }
        let key = self.key_at(place);
        let in_other_part =
            others.iter().find(|&&other| other.part != place.part && partition(other) == partition(place));
        let in_same_part = others.iter().any(|other| other.part == place.part);
        let is_replacing = self.is_replacing();
        if is_replacing && in_same_part && self.part_at(place).name.level > 0 {
            self.add_trusted_part(why, place);
        } else if let Some(&other) = in_other_part {
            why.lead =
                format!("It shares {key} with a row of another part, and the two parts have not been merged yet.");
            self.add_awaited_merge(why, place, other);
        } else if in_same_part {
            why.lead = format!("It shares {key} with a row of its own part.");
            why.say(match self.schema().rule {
                MergeRule::Collapsing { .. } | MergeRule::VersionedCollapsing { .. }
                    if self.part_at(place).name.level > 0 =>
                {
                    "A row stays until a row of the opposite sign cancels it."
                }
                _ => "The part was written without the engine's rule being applied, so they stay until it is merged.",
            });
            why.fixes.push(self.here("Rewrite the partition", self.optimize(place)));
        } else {
            why.lead = format!("It shares {key} with a row of another partition, and no merge ever joins partitions.");
            why.say(format!(
                "FINAL can compare rows across partitions, but a filter that prunes {} or {} hides one from the other. \
                 The lasting fix is a partition key that does not change between versions of a row.",
                code(partition(place)),
                code(partition(first))
            ));
            why.fixes
                .push(self.copy("Copy to a table without partitions", |definition| definition.partition_by = None));
        }
        if !is_replacing || !in_same_part || self.part_at(place).name.level == 0 {
            why.fixes.push(
                self.here("Query with FINAL", format!("SELECT * FROM {} FINAL{}", self.id, self.where_key(place))),
            );
        }
        self.show_rivals(why, place, &rivals);
    }

    fn show_rivals(&self, why: &mut Explanation, place: Place, rivals: &[Place]) {
        let newest = self.newest(rivals);
        let fact = |&rival: &Place| {
            let (kind, label) = match newest {
                Some(newest) if newest == rival => (Kind::Kept, "Newest"),
                Some(_) => (Kind::Lost, "Older"),
                None => (Kind::Plain, "Row"),
            };
            match rival == place {
                true => Fact::new(kind, label, format!("{}: this row", self.describe(rival))),
                false => Fact::new(kind, label, self.describe(rival)).about(self.origin_at(rival)),
            }
        };
        let total = match rivals.len() {
            MOST_RIVALS => self.key_ranges(place).iter().map(ExactSizeIterator::len).sum(),
            all => all,
        };
        why.show("Rows with its sorting key", total, rivals.iter().take(LISTED).map(fact));
    }

    /// A plain table is expected to repeat keys, so it only leads with rows that are the same in every column.
    fn add_kept_duplicates(&self, why: &mut Explanation, place: Place, others: &[Place]) {
        let read =
            |place: Place| self.read(self.part_at(place), &self.schema().columns.stored, place.row..place.row + 1);
        let Some(own) = read(place) else { return };
        let is_copy =
            |&other: &Place| read(other).is_some_and(|row| compare_rows(&own.columns, 0, &row.columns, 0).is_eq());
        let mut copies: Vec<_> = others.iter().copied().filter(is_copy).collect();
        let rule =
            format!("{} keeps every row: its key sorts rows, and does not make them unique", self.entry.engine());
        if copies.is_empty() {
            if !self.schema().sorting_key.bound.is_empty() {
                why.say(format!("It is not the only row with {}. {rule}.", self.key_at(place)));
            }
            return;
        }
        why.lead = format!("It is stored more than once, because {rule}.");
        why.say("No background merge will remove a copy. A ReplacingMergeTree would, among rows with one sorting key.");
        why.fixes.push(self.here("Remove identical rows", format!("{} DEDUPLICATE", self.optimize(place))));
        copies.insert(copies.partition_point(|&copy| copy < place), place);
        self.show_rivals(why, place, &copies);
    }

    fn add_trusted_part(&self, why: &mut Explanation, place: Place) {
        let name = &self.part_at(place).name;
        why.lead = format!(
            "It shares {} with a row of its own part, and neither FINAL nor a merge looks for duplicates within {}.",
            self.key_at(place),
            code(name)
        );
        why.say(format!(
            "A part above level 0 is trusted to have one row for each key, and this one has level {}. That fails when a \
             part was merged under another engine. Only inserting its rows again repairs it.",
            name.level
        ));
        let (id, partition) = (self.id, quote(name.partition.as_bytes()));
        let (copy, create) = twin(self.world, id, self.entry, "_repaired");
        let script = format!(
            "{create}; INSERT INTO {copy} SELECT * FROM {id} WHERE _partition_id = {partition}; \
             OPTIMIZE TABLE {copy} FINAL; ALTER TABLE {id} REPLACE PARTITION ID {partition} FROM {copy}; DROP TABLE {copy}"
        );
        why.fixes.push(self.here("Rebuild the partition", script));
    }

    fn add_awaited_merge(&self, why: &mut Explanation, place: Place, other: Place) {
        let parts = &self.state().active[place.part.min(other.part)..=place.part.max(other.part)];
        let names: Vec<_> = parts.iter().map(|part| part.name.clone()).collect();
        let span = PartName { level: 0, mutation: 0, ..PartName::merged(&names) };
        if let Some((reason, fix)) = self.standstill() {
            why.say(format!("Nothing merges while {reason}."));
            return why.fixes.push(fix);
        }
        match self.table.check_merge(self.replica, &names) {
            Ok(()) => why.fixes.push(self.by_hand("Merge them now", Work::StartMerge(names))),
            Err(refusal) => why.say(format!("They cannot merge now: {refusal}.")),
        }
        let forecast = self.forecast(&|part| part.covers(&span));
        let sentence = self.tell_forecast(why, &forecast, "them");
        why.say(sentence);
    }

    /// The row that agrees with this one in an identifier and in most else, though not in its sorting key.
    fn add_lookalike(&self, why: &mut Explanation, place: Place) {
        let (schema, Some(keys)) = (self.schema(), self.keys()) else { return };
        let is_identifier = |field: &&Field| field.name.eq_ignore_ascii_case("id") || field.name.ends_with("_id");
        let stored = &schema.columns.stored;
        let mut identifiers: Vec<_> = stored.iter().filter(is_identifier).cloned().collect();
        if identifiers.is_empty() {
            identifiers.extend(stored.first().cloned());
        }
        let own = self.read(self.part_at(place), &identifiers, place.row..place.row + 1);
        let (MergeRule::Replacing { .. }, Some(own)) = (&schema.rule, own) else { return };
        let reach = NEARBY_ROWS / keys.len() / 2 + 1;
        let lookalike = self.key_ranges(place).into_iter().enumerate().find_map(|(part, at)| {
            let rows = at.start.saturating_sub(reach)..(at.end + reach).min(self.state().active[part].rows());
            let nearby = self.read(&self.state().active[part], &identifiers, rows.clone())?;
            let agrees = |other: &Place| compare_rows(&own.columns, 0, &nearby.columns, other.row - rows.start).is_eq();
            let places = rows.clone().filter(|row| !at.contains(row)).map(|row| Place { part, row });
            places.filter(agrees).find(|&other| !self.is_masked(other))
        });
        let Some(other) = lookalike else { return };
        let element = |place: Place, position: usize| -> &[Column] { &keys[place.part][position..=position] };
        let differing: Vec<_> = (0..keys[0].len())
            .filter(|&position| {
                compare_rows(element(place, position), place.row, element(other, position), other.row).is_ne()
            })
            .map(|position| code(&schema.sorting_key.written[position]))
            .collect();
        let shared = listed(identifiers.iter().map(|field| code(&field.name)));
        why.lead = format!(
            "Another row has the same {shared}, but neither replaces the other: their sorting keys differ in {}.",
            listed(differing.into_iter())
        );
        why.say(
            "Only the whole of ORDER BY decides which rows are versions of one another. If these two should be, the \
                 table needs a key without the columns that change.",
        );
        let key = identifiers.iter().map(|field| ast::Expr::name(&field.name)).collect();
        why.fixes.push(self.copy("Copy to a table with that key", |definition| {
            (definition.order_by, definition.primary_key, definition.sample_by) =
                (Some(ast::Expr::call("tuple", key)), None, None);
        }));
        let fact = |label, place| {
            Fact::new(Kind::Plain, label, format!("{} has {}", self.describe(place), self.key_at(place)))
        };
        why.show("The two keys", 0, [fact("This row", place), fact("The other", other).about(self.origin_at(other))]);
    }

    /// Fills a new table that is like this one but for the edit.
    fn copy(&self, label: &str, edit: impl FnOnce(&mut ast::Definition)) -> Fix {
        let (name, mut create) = twin(self.world, self.id, self.entry, "_fixed");
        edit(&mut create.definition);
        self.here(label, format!("{create}; INSERT INTO {name} SELECT * FROM {}; OPTIMIZE TABLE {name} FINAL", self.id))
    }

    fn optimize(&self, place: Place) -> String {
        format!(
            "OPTIMIZE TABLE {} PARTITION ID {} FINAL",
            self.id,
            quote(self.part_at(place).name.partition.as_bytes())
        )
    }

    /// A WHERE clause for the row's key, from those of its values that can be written in full.
    fn where_key(&self, place: Place) -> String {
        let (key, columns) = (&self.schema().sorting_key, self.keys().map_or(&[][..], |keys| &keys[place.part]));
        let test = |((name, bound), column): ((&ast::Expr, &expr::Bound), _)| {
            let value = value(column, &bound.ty, place.row);
            let is_plain = value.parse::<i128>().is_ok() || (value.starts_with('\'') && value.ends_with('\''));
            is_plain.then(|| format!("{name} = {value}"))
        };
        let tests: Vec<_> = key.written.iter().zip(&key.bound).zip(columns).filter_map(test).collect();
        if tests.is_empty() { String::new() } else { format!(" WHERE {}", tests.join(" AND ")) }
    }
}
