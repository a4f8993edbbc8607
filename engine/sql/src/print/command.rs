//! ALTER commands, without the brackets that `system.mutations` puts around each, and SIM statements.

use super::Printer;
use crate::ast::*;

impl Printer {
    pub(super) fn alter_command(&mut self, command: &AlterCommand) {
        use AlterCommand::*;
        match command {
            Update { assignments, partition, filter } => {
                self.text("UPDATE ").assignments(assignments);
                self.in_partition(partition).text(" WHERE ").expr(filter);
            }
            Delete { partition, filter } => self.text("DELETE").in_partition(partition).text(" WHERE ").expr(filter),
            // ClickHouse leaves out the IF EXISTS of MATERIALIZE.
            Materialize { element, name, partition, .. } => {
                self.on_element("MATERIALIZE", *element, false).dotted(name).in_partition(partition);
            }
            MaterializeTtl { partition } => _ = self.text("MATERIALIZE TTL").in_partition(partition),
            ApplyDeletedMask { partition } => _ = self.text("APPLY DELETED MASK").in_partition(partition),
            Clear { element, name, if_exists, partition } => {
                self.on_element("CLEAR", *element, *if_exists).dotted(name).in_partition(partition);
            }
            AddColumn { column, if_not_exists, position } => {
                self.add(Element::Column, *if_not_exists).column(column);
                self.position(position);
            }
            AddIndex { index, if_not_exists, position } => {
                self.add(Element::Index, *if_not_exists).index(index);
                self.position(position);
            }
            AddProjection { projection, if_not_exists } => {
                self.add(Element::Projection, *if_not_exists).projection(projection)
            }
            AddConstraint { constraint, if_not_exists } => {
                self.add(Element::Constraint, *if_not_exists).constraint(constraint)
            }
            Drop { element, name, if_exists } => _ = self.on_element("DROP", *element, *if_exists).dotted(name),
            ModifyColumn { column, if_exists, position } => {
                self.on_element("MODIFY", Element::Column, *if_exists).column(column);
                self.position(position);
            }
            RemoveColumnProperty { name, if_exists, property } => {
                self.on_element("MODIFY", Element::Column, *if_exists).quoted_name(name).text(" REMOVE ");
                self.text(match property {
                    ColumnProperty::Default(kind) => kind.keyword(),
                    ColumnProperty::Comment => "COMMENT",
                    ColumnProperty::Codec => "CODEC",
                    ColumnProperty::Ttl => "TTL",
                });
            }
            RenameColumn { from, to, if_exists } => {
                self.on_element("RENAME", Element::Column, *if_exists).dotted(from).text(" TO ").dotted(to);
            }
            ModifyOrderBy(key) => self.text("MODIFY ORDER BY ").expr(key),
            ModifySampleBy(Some(key)) => self.text("MODIFY SAMPLE BY ").expr(key),
            ModifySampleBy(None) => _ = self.text("REMOVE SAMPLE BY"),
            ModifyTtl(rules) if rules.is_empty() => _ = self.text("REMOVE TTL"),
            ModifyTtl(rules) => _ = self.text("MODIFY TTL ").list(rules, Self::ttl_rule),
            ModifySettings(settings) if settings.iter().all(|setting| setting.value.is_none()) => {
                self.text("RESET SETTING ").list(settings, |printer, setting| _ = printer.name(&setting.name));
            }
            ModifySettings(settings) => self.text("MODIFY SETTING ").settings(settings),
            ModifyComment(comment) => _ = self.text("MODIFY COMMENT ").string(comment),
            ModifyQuery(query) => self.text("MODIFY QUERY ").query(query),
            Partition(partition, command) => self.partition_command(partition, command),
        }
    }

    fn on_element(&mut self, verb: &str, element: Element, if_exists: bool) -> &mut Self {
        self.text(verb).text(" ").text(element.keyword()).text(" ").text_if(if_exists, "IF EXISTS ")
    }

    fn add(&mut self, element: Element, if_not_exists: bool) -> &mut Self {
        self.on_element("ADD", element, false).text_if(if_not_exists, "IF NOT EXISTS ")
    }

    fn dotted(&mut self, name: &str) -> &mut Self {
        self.path(&name.split('.').collect::<Vec<_>>());
        self
    }

    fn position(&mut self, position: &Option<Position>) {
        match position {
            Some(Position::First) => _ = self.text(" FIRST "),
            Some(Position::After(name)) => _ = self.text(" AFTER ").dotted(name),
            None => {}
        }
    }

    fn in_partition(&mut self, partition: &Option<Partition>) -> &mut Self {
        partition.iter().for_each(|partition| self.text(" IN ").partition(partition));
        self
    }

    /// With its keyword: `PARTITION 202608`, `PART 'all_1_1_0'`.
    pub(super) fn partition(&mut self, partition: &Partition) {
        match partition {
            Partition::Value(value) => self.text("PARTITION ").expr(value),
            Partition::Id(id) => _ = self.text("PARTITION ID ").string(id),
            Partition::All => _ = self.text("PARTITION ALL"),
            Partition::Part(name) => _ = self.text("PART ").string(name),
        }
    }

    fn partition_command(&mut self, partition: &Partition, command: &PartitionCommand) {
        use PartitionCommand::*;
        self.text(match command {
            Drop => "DROP",
            DropDetached => "DROP DETACHED",
            Detach => "DETACH",
            Attach | AttachFrom(_) => "ATTACH",
            ReplaceFrom(_) => "REPLACE",
            MoveToTable(_) | MoveTo(_) => "MOVE",
            Freeze(_) => "FREEZE",
            Unfreeze(_) => "UNFREEZE",
        });
        if !matches!((partition, command), (Partition::All, Freeze(_) | Unfreeze(_))) {
            self.text(" ").partition(partition);
        }
        match command {
            AttachFrom(table) | ReplaceFrom(table) => self.text(" FROM ").table_name(table),
            MoveToTable(table) => self.text(" TO TABLE ").table_name(table),
            MoveTo(destination) => self.destination(destination),
            Freeze(Some(name)) | Unfreeze(name) => _ = self.text(" WITH NAME ").string(name),
            Drop | DropDetached | Detach | Attach | Freeze(None) => {}
        }
    }

    pub(super) fn sim(&mut self, sim: &Sim) {
        self.text("SIM ");
        match sim {
            Sim::Wait { seconds } => {
                let fits = |(_, length): &(&str, u64)| seconds >= length && seconds.is_multiple_of(*length);
                let (unit, length) = WAIT_UNITS.into_iter().find(fits).unwrap_or(("SECOND", 1));
                self.text("WAIT ").number(seconds / length).text(" ").text(unit);
            }
            Sim::Step => _ = self.text("STEP"),
            Sim::UseReplica(replica) => _ = self.text("USE REPLICA ").number(replica),
            Sim::Pause { replica, paused } => {
                self.text(if *paused { "PAUSE" } else { "RESUME" }).text(" REPLICA ").number(replica);
            }
            Sim::LoseAck => _ = self.text("LOSE ACK"),
            Sim::Answers(query) => self.text("ANSWERS ").query(query),
            Sim::Work { table, work, replica } => {
                self.sim_work(table, work);
                if let Some(replica) = replica {
                    self.text(" ON REPLICA ").number(replica);
                }
            }
        }
    }

    fn sim_work(&mut self, table: &TableName, work: &SimWork) {
        use std::slice::from_ref;
        let (verb, noun, parts): (_, _, &[String]) = match work {
            SimWork::Merge(parts) => ("MERGE ", " PARTS ", parts),
            SimWork::StartMerge(parts) => ("START MERGE ", " PARTS ", parts),
            SimWork::Execute(part) => ("EXECUTE ", " PART ", from_ref(part)),
            SimWork::Fetch(part) => ("FETCH ", " PART ", from_ref(part)),
            SimWork::Mutate(part) => ("MUTATE ", " PART ", from_ref(part)),
            SimWork::Move(part) => ("MOVE ", " PART ", from_ref(part)),
            SimWork::Expire(part) => ("EXPIRE ", " PART ", from_ref(part)),
            SimWork::Trim => ("TRIM ", "", &[]),
            SimWork::Cleanup => ("CLEANUP ", "", &[]),
        };
        self.text(verb).table_name(table);
        self.text(noun).list(parts, |printer, part| _ = printer.string(part));
    }
}
