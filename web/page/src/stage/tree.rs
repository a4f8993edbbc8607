//! The Merge tree lens: inserted parts on top, flowing down into the parts made from them.

use wire::{Item, Node, Tree};
use yew::prelude::*;

use super::Painter;

/// The share of a row's height that a node fills; the stylesheet agrees.
const NODE_HEIGHT: f32 = 0.55;

impl Painter<'_> {
    pub(super) fn tree(&self, tree: &Tree) -> Html {
        let edge = |node: &Node| {
            let parent = &tree.nodes[node.parent?];
            let (from, top, to, bottom) =
                (node.x + 0.5, node.row as f32 + NODE_HEIGHT, parent.x + 0.5, parent.row as f32);
            let (bend, middle) = (bottom - (1.0 - NODE_HEIGHT), bottom - (1.0 - NODE_HEIGHT) / 2.0);
            let d = format!("M{from} {top}V{bend}C{from} {middle} {to} {middle} {to} {bottom}");
            Some(html! { <path {d} class={parent.mutated.then_some("mutation")} /> })
        };
        let node = |node: &Node| {
            let class = classes!("node", (!node.active).then_some("outdated"));
            let content = html! { <><code>{ &node.name }</code><span>{ &node.summary }</span></> };
            html! {
                <div class="node-place" style={format!("--x: {}; --row: {}", node.x, node.row)}>
                    { self.selectable(&node.name, Item::Part, class, None, content) }
                </div>
            }
        };
        let longest_name = tree.nodes.iter().map(|node| node.name.len()).max().unwrap_or(0);
        let style = format!("--columns: {}; --rows: {}; --name: {longest_name}ch", tree.columns, tree.rows);
        let view_box = format!("0 0 {} {}", tree.columns, tree.rows);
        html! {
            <div class="tree-window">
                <div class="tree" {style}>
                    <svg viewBox={view_box} preserveAspectRatio="none" aria-hidden="true">
                        { for tree.nodes.iter().filter_map(edge) }
                    </svg>
                    { for tree.nodes.iter().map(node) }
                </div>
            </div>
        }
    }
}
