//! The stage: one table's replicas, partitions, parts, granules and rows, through one lens.

mod card;
mod chart;
mod lists;
mod toolbar;
mod tree;

use std::rc::Rc;

use wire::words::count;
use wire::{Focus, Item, PartRef, Partition, Replica, Scene, Selection, Stage, TableSummary};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::glue;
use crate::widgets::{Icon, actions, paragraph, prose, tag};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub stage: Option<Rc<Stage>>,
    pub tables: Rc<Vec<TableSummary>>,
    pub focus: Focus,
}

#[component]
pub fn StageView(Props { stage, tables, focus }: &Props) -> Html {
    let controller = use_controller();
    let node = use_node_ref();
    let Some(stage) = stage else {
        return html! {
            <section class="stage" aria-label="Stage">
                { paragraph("nothing", "No MergeTree table exists at this step. Create one, or step forward.") }
            </section>
        };
    };
    let onkeydown = controller.on({
        let node = node.clone();
        move |controller, event: KeyboardEvent| match node.cast() {
            _ if event.key() == "Escape" => controller.look(|focus| focus.selection = None),
            Some(stage) => glue::move_focus(&stage, &event),
            None => {}
        }
    });
    let painter = |replica| Painter { controller: &controller, stage, focus, replica };

    html! {
        <section class="stage" aria-label="Stage">
            { toolbar::heading(&controller, stage, tables, focus) }
            { toolbar::predicate(&controller, stage, focus) }
            <div class="scene" ref={node} tabindex="0" role="group" aria-label="Parts" {onkeydown}>
                { chart::funnel(&stage.funnel) }
                <div class={classes!("replicas", (stage.replicas.len() > 1).then_some("several"))}>
                    { for stage.replicas.iter().map(|replica| painter(replica).paint()) }
                </div>
            </div>
            { merge_bar(&controller, stage) }
            <p class="legend">{ for stage.legend.iter().map(tag) }</p>
        </section>
    }
}

fn merge_bar(controller: &Controller, stage: &Stage) -> Html {
    let Some(merge) = &stage.merge else { return Html::default() };
    let clear = controller.on(|controller, _| controller.look(|focus| focus.chosen.clear()));
    html! {
        <div class="merge-bar" role="status">
            { match merge {
                Ok(action) => html! {
                    <><code>{ &action.statement }</code>{ actions(controller, std::slice::from_ref(action)) }</>
                },
                Err(reason) => html! { <p>{ prose(reason) }</p> },
            } }
            { Icon::Close.button("Untick the parts", false, clear) }
        </div>
    }
}

/// Draws one replica.
struct Painter<'a> {
    controller: &'a Controller,
    stage: &'a Stage,
    focus: &'a Focus,
    replica: &'a Replica,
}

impl Painter<'_> {
    fn paint(&self) -> Html {
        let replica = self.replica;
        let pointed = (self.focus.replica == Some(replica.number)).then_some("pointed");
        let class = classes!("replica", replica.connected.then_some("connected"), pointed);
        html! {
            <div {class} data-replica={replica.number.to_string()}>
                if self.stage.replicas.len() > 1 {
                    <div class="replica-head">
                        <h2>{ format!("Replica {}", replica.number) }</h2>
                        { for replica.tags.iter().map(tag) }
                        { actions(self.controller, &replica.actions) }
                    </div>
                }
                { self.scene() }
                <ul class="coming">{ for replica.coming.iter().map(|entry| self.entry(entry)) }</ul>
            </div>
        }
    }

    fn scene(&self) -> Html {
        match &self.replica.scene {
            Scene::Lists(lists) => html! { <div class="lists">{ for lists.iter().map(|list| self.list(list)) }</div> },
            Scene::Partitions { shown, .. } if shown.is_empty() => paragraph("nothing", "No parts yet."),
            Scene::Partitions { shown, omitted } => html! {
                <>
                    <div class="partitions">{ for shown.iter().map(|partition| self.partition(partition)) }</div>
                    if *omitted > 0 {
                        { paragraph("footnote", format!("And {}.", count(*omitted, "more partition"))) }
                    }
                </>
            },
        }
    }

    fn partition(&self, partition: &Partition) -> Html {
        let namesakes = partition.cards.chunk_by(|left, right| left.name == right.name);
        let cards = namesakes.flat_map(|cards| cards.iter().enumerate()).map(|(copy, card)| self.card(card, copy));
        html! {
            <div class="partition" key={partition.id.clone()} data-partition={partition.id.clone()}>
                <div class="partition-head">
                    <h2><span class="eyebrow">{ "Partition " }</span><code>{ &partition.id }</code></h2>
                    <span class="quiet">{ &partition.summary }</span>
                    { actions(self.controller, &partition.actions) }
                </div>
                { self.bars(partition) }
                { for partition.tree.iter().map(|tree| self.tree(tree)) }
                <div class="cards">{ for cards }</div>
            </div>
        }
    }

    fn part_ref(&self, name: &str) -> PartRef {
        PartRef { replica: self.replica.number, name: name.into() }
    }

    /// What is selected within the part. A selected row is found in whichever part holds it now.
    fn selected_in(&self, part: &str) -> Option<&Item> {
        let Selection { part: PartRef { replica, name }, item } = self.focus.selection.as_ref()?;
        (*replica == self.replica.number && (name == part || matches!(item, Item::Row(_)))).then_some(item)
    }

    /// A button that selects something, or clears the selection if it has it.
    fn selectable(&self, part: &str, item: Item, class: Classes, moves: Option<String>, content: Html) -> Html {
        let selected = match (&item, &self.focus.selection) {
            // A row stays selected as it moves from part to part.
            (Item::Row(_), Some(selection)) => selection.item == item && selection.part.replica == self.replica.number,
            _ => self.selected_in(part) == Some(&item),
        };
        let tabindex = if item == Item::Part { "0" } else { "-1" };
        let selection = (!selected).then(|| Selection { part: self.part_ref(part), item });
        let onclick =
            self.controller.on(move |controller, _| controller.look(|focus| focus.selection = selection.clone()));
        html! {
            <button {class} {tabindex} data-stop="" data-moves={moves} aria-pressed={selected.to_string()} {onclick}>
                { content }
            </button>
        }
    }
}
