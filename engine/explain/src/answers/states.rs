//! Telling states apart, and knowing where a merge leads without doing it again.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Action, MergeTree, ReplicaId, TableId, Work, World};
use data::Arrange;
use storage::{MergeRule, Part, PartName};

use super::scope::Scope;

/// Stands for a part's rows and its place in the table, or for a queue entry.
type Token = u32;
/// For each table and moving replica in turn: its active parts, its queue, and a boundary.
pub(super) type State = Vec<Token>;

const BOUNDARY: Token = Token::MAX;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    /// Parts that were there at the start need no checksum: replicas agree on what a name holds.
    Part {
        name: PartName,
        checksum: Option<u128>,
        is_remote: bool,
    },
    Entry(PartName),
    Outdated(PartName),
}

pub(super) struct States<'a> {
    scope: &'a Scope,
    start: &'a World,
    tokens: BTreeMap<(&'a TableId, Meaning), Token>,
    /// By address. Holding the part keeps the address its own.
    parts: BTreeMap<usize, (Arc<Part>, Token)>,
    merges: BTreeMap<Vec<Token>, Token>,
    /// Each with the replica that was asked at its end, and its number.
    visited: BTreeMap<State, Token>,
}

impl<'a> States<'a> {
    pub fn new(start: &'a World, scope: &'a Scope) -> Self {
        let mut states = States {
            scope,
            start,
            tokens: BTreeMap::new(),
            parts: BTreeMap::new(),
            merges: BTreeMap::new(),
            visited: BTreeMap::new(),
        };
        // A plain table's parts are like no others, and checksums of big ones would be slow.
        for (_, table) in tables(start, scope).filter(|(_, table)| !table.schema.replicated) {
            for part in ReplicaId::ALL.into_iter().flat_map(|replica| table.replica(replica).active.iter()) {
                let token = BOUNDARY - 1 - states.parts.len() as Token;
                states.parts.insert(Arc::as_ptr(part).addr(), (part.clone(), token));
            }
        }
        states
    }

    pub fn of(&mut self, world: &World, asked: ReplicaId) -> State {
        let (mut state, scope) = (State::new(), self.scope);
        for (id, table) in tables(world, scope) {
            for replica in ReplicaId::ALL.into_iter().filter(|&replica| scope.moves(asked, replica)) {
                let replica = table.replica(replica);
                state.extend(replica.active.iter().map(|part| self.part(id, part)));
                let entries = replica.queue.iter().map(|entry| Meaning::Entry(entry.task.subject().clone()));
                let outdated = replica
                    .outdated
                    .iter()
                    .filter(|_| scope.sees_system)
                    .map(|old| Meaning::Outdated(old.part.name.clone()));
                let mut others: Vec<_> = entries.chain(outdated).map(|meaning| self.token(id, meaning)).collect();
                others.arrange();
                state.extend(others.into_iter().chain([BOUNDARY]));
            }
        }
        state
    }

    fn token(&mut self, table: &'a TableId, meaning: Meaning) -> Token {
        let next = self.tokens.len() as Token;
        *self.tokens.entry((table, meaning)).or_insert(next)
    }

    fn part(&mut self, table: &'a TableId, part: &Arc<Part>) -> Token {
        if let Some(token) = self.known(part) {
            return token;
        }
        let replicated =
            self.start.table(table).ok().and_then(|table| table.merge_tree()).filter(|table| table.schema.replicated);
        let is_original = replicated.is_some_and(|table| {
            ReplicaId::ALL.iter().any(|&replica| table.replica(replica).find(&part.name).is_some())
        });
        let checksum = (!is_original).then(|| part.checksum());
        // To a query that sees only rows, all that matters of a level is that FINAL trusts any above 0.
        let is_exact = self.scope.sees_names || self.scope.is_entangled;
        let name =
            PartName { level: if is_exact { part.name.level } else { part.name.level.min(1) }, ..part.name.clone() };
        let token = self.token(table, Meaning::Part { name, checksum, is_remote: part.disk == storage::Disk::Remote });
        self.parts.insert(Arc::as_ptr(part).addr(), (part.clone(), token));
        token
    }

    fn known(&self, part: &Arc<Part>) -> Option<Token> {
        self.parts.get(&Arc::as_ptr(part).addr()).map(|(_, token)| *token)
    }

    /// Replicas that hold the same give the same answers, so they are searched once.
    fn key(&self, world: &World, asked: ReplicaId, state: &State) -> State {
        let is_like_others = !self.scope.sees_names
            && !self.scope.is_entangled
            && !world.is_paused(asked)
            && self.scope.tables.iter().filter_map(|id| world.table(id).ok()).all(|table| {
                table
                    .merge_tree()
                    .is_some_and(|table| table.schema.replicated && table.replica(asked).stopped.is_empty())
            });
        [&state[..], &[if is_like_others { 0 } else { asked.number().into() }]].concat()
    }

    /// True the first time.
    pub fn visit(&mut self, world: &World, asked: ReplicaId, state: &State) -> bool {
        self.visited.insert(self.key(world, asked, state), self.visited.len() as Token).is_none()
    }

    pub fn has_visited(&self, world: &World, asked: ReplicaId, state: &State) -> bool {
        self.visited.contains_key(&self.key(world, asked, state))
    }

    /// The table and the tokens of the parts, if the action is a merge that changes nothing but those parts.
    fn merge_of<'w>(&self, world: &'w World, action: &Action) -> Option<(&'w MergeTree, Vec<Token>)> {
        let Work::StartMerge(names) = &action.work else { return None };
        let table = world
            .table(&action.table)
            .ok()?
            .merge_tree()
            .filter(|_| !self.scope.is_entangled && !self.scope.sees_system)?;
        let replica = table.replica(action.replica);
        Some((table, names.iter().map(|name| self.known(replica.find(name)?)).collect::<Option<_>>()?))
    }

    /// Call it once `after` has been through [`of`](Self::of).
    pub fn learn(&mut self, before: &World, after: &World, action: &Action) {
        let result = || {
            let Work::Execute(name) = action.finish()?.work else { return None };
            self.known(after.table(&action.table).ok()?.merge_tree()?.replica(action.replica).find(&name)?)
        };
        if let Some(((_, sources), result)) = self.merge_of(before, action).zip(result()) {
            self.merges.insert(sources, result);
        }
    }

    pub fn predict(&self, world: &World, state: &State, action: &Action) -> Option<State> {
        let (table, sources) = self.merge_of(world, action)?;
        let in_pairs =
            || sources[1..].iter().try_fold(sources[0], |merged, &next| self.merges.get(&[merged, next][..]).copied());
        let result = self.merges.get(&sources).copied().or_else(|| self.is_associative(table).then(in_pairs)?)?;
        let start = state.iter().position(|&token| token == sources[0])?;
        Some([&state[..start], &[result], &state[start + sources.len()..]].concat())
    }

    /// Whether merging three parts gives what merging two and then the third does.
    fn is_associative(&self, table: &MergeTree) -> bool {
        let schema = &table.schema;
        matches!(schema.rule, MergeRule::Keep | MergeRule::Replacing { .. })
            && schema.ttls.is_empty()
            && !self.scope.sees_names
    }
}

fn tables<'w, 's>(world: &'w World, scope: &'s Scope) -> impl Iterator<Item = (&'s TableId, &'w MergeTree)> {
    scope.tables.iter().filter_map(|id| Some((id, world.table(id).ok()?.merge_tree()?)))
}
