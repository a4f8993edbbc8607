//! The world: three replicas' tables, a virtual clock, and the background work that changes them.
//!
//! Follow `ALTER TABLE t UPDATE v = 1 WHERE k = 2`. [`World::execute`] hands it to `statements::mutate`, which
//! gives it a block number and writes it in the table's [`Ledger`]. No part has changed yet. From then on
//! [`World::actions`] lists a [`Work::Mutate`] for each older part. The clock, a `SIM` statement or
//! `mutations_sync` picks one; `background::perform` has the storage crate make the new part, swaps it in, and
//! records an [`Event`].
//!
//! Every definition reaches all three replicas at once. A Replicated table shares one ledger between them; any
//! other table is three separate tables of one name.

mod background;
mod catalog;
mod event;
mod merge_tree;
mod shelf;
mod statements;
mod system;
mod world;

pub use background::{Action, Work};
pub use catalog::{Snapshot, Table, TableKind};
pub use event::{Change, Event, Initiator, PartRecord};
pub use merge_tree::{
    BlockId, BlockLog, Entry, Failure, Frozen, Ledger, Link, MergeRefusal, MergeTree, Mutation, MutationStatus,
    Outdated, Queue, Replica, ReplicaId, Task,
};
pub use query::TableId;
pub use shelf::Shelf;
pub use statements::{Answer, Outcome};
pub use system::SYSTEM_TABLES;
pub use world::{Connection, EPOCH, LinkCounts, Profile, World};
