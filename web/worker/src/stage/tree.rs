//! The ancestry of the active parts, as many generations back as there is room for.

use storage::PartName;
use wire::words::count;
use wire::{Node, Partition, Scene, Tree};

use super::partitions;
use crate::site::Site;

/// The budgets of the whole stage, which replicas share.
const NODES: usize = 150;
const PARTITIONS: usize = 12;
const GENERATIONS: usize = 8;

pub fn scene(site: &Site, side_by_side: usize) -> Scene {
    let all = site.state().partitions().count();
    let room = NODES / side_by_side / all.clamp(1, PARTITIONS);
    let partition = |parts: &[_]| {
        let parts: Vec<_> = parts.iter().collect();
        let mut heading = partitions::heading(site, &parts);
        if parts.len() > room {
            heading.summary += &format!(" · the first {room} shown");
        }
        let roots: Vec<_> = parts.iter().take(room).map(|part| (&part.name, part.rows())).collect();
        let mut tree = Tree { columns: 0, rows: 0, nodes: Vec::new() };
        let generations = generations_within(site, &roots, room);
        for (name, rows) in roots {
            place(site, &mut tree, name, rows, generations);
        }
        Partition { tree: Some(tree), ..heading }
    };
    Scene::Partitions {
        shown: site.state().partitions().take(PARTITIONS).map(partition).collect(),
        omitted: all.saturating_sub(PARTITIONS),
    }
}

fn generations_within(site: &Site, roots: &[(&PartName, usize)], room: usize) -> usize {
    let mut generation: Vec<_> = roots.iter().map(|(name, _)| *name).collect();
    let mut nodes = generation.len();
    let fits = |_: &usize| {
        generation = generation.iter().flat_map(|name| site.sources(name)).map(|source| &source.name).collect();
        nodes += generation.len();
        nodes <= room
    };
    (0..GENERATIONS).take_while(fits).count()
}

/// Adds a part below its ancestors, and gives its node.
fn place(site: &Site, tree: &mut Tree, name: &PartName, rows: usize, generations: usize) -> usize {
    let all_sources = site.sources(name);
    let sources = if generations == 0 { &[] } else { all_sources };
    let placed: Vec<_> =
        sources.iter().map(|source| place(site, tree, &source.name, source.rows, generations - 1)).collect();
    let x = match (placed.first(), placed.last()) {
        (Some(&first), Some(&last)) => (tree.nodes[first].x + tree.nodes[last].x) / 2.0,
        _ => {
            tree.columns += 1;
            (tree.columns - 1) as f32
        }
    };
    let (index, row) = (tree.nodes.len(), placed.iter().map(|&source| tree.nodes[source].row + 1).max().unwrap_or(0));
    placed.into_iter().for_each(|source| tree.nodes[source].parent = Some(index));
    tree.rows = tree.rows.max(row + 1);
    let lineage = match all_sources.len() - sources.len() {
        0 => format!("level {}", name.level),
        unseen => format!("from {}", count(unseen, "part")),
    };
    tree.nodes.push(Node {
        name: name.to_string(),
        summary: format!("{} · {lineage}", count(rows, "row")),
        active: site.state().find(name).is_some(),
        x,
        row,
        parent: None,
        mutated: matches!(sources, [source] if source.name.level == name.level),
    });
    index
}
