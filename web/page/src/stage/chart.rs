//! The zoomed-out pictures: a part's granules as a strip, a partition's parts as bars, and the pruning funnel.

use std::rc::Rc;

use web_sys::Element;
use wire::words::grouped;
use wire::{Card, Item, Layer, Partition, Selection};
use yew::prelude::*;

use super::Painter;
use crate::widgets::tone_class;

struct Slice {
    selection: Selection,
    label: String,
    picture: Html,
}

impl Painter<'_> {
    pub(super) fn strip(&self, card: &Card) -> Html {
        let slices = card.strip.iter().map(|segment| Slice {
            selection: Selection { part: self.part_ref(&card.name), item: Item::Granule(segment.granule) },
            label: format!("Granule {}", segment.granule),
            picture: html! { <i class={tone_class(segment.tone)} /> },
        });
        let current = match self.selected_in(&card.name) {
            Some(Item::Granule(granule)) => card.strip.iter().rposition(|segment| segment.granule <= *granule),
            _ => None,
        };
        self.slider("strip", format!("Granules of {}", card.name), slices.collect(), current)
    }

    pub(super) fn bars(&self, partition: &Partition) -> Html {
        let slices = partition.bars.iter().map(|bar| Slice {
            selection: Selection { part: self.part_ref(&bar.part), item: Item::Part },
            label: bar.label.clone(),
            picture: html! { <i class={tone_class(bar.tone)} style={format!("--share: {}", bar.height)} /> },
        });
        let current = partition.bars.iter().position(|bar| partition.cards.iter().any(|card| card.name == bar.part));
        self.slider("bars", format!("Parts of partition {}", partition.id), slices.collect(), current)
    }

    /// Slices too thin to be buttons: a click or the arrow keys select one.
    fn slider(&self, class: &'static str, label: String, slices: Vec<Slice>, current: Option<usize>) -> Html {
        let Some(last) = slices.len().checked_sub(1) else { return Html::default() };
        let slices = Rc::new(slices);
        let select = self.controller.on({
            let slices = slices.clone();
            move |controller, index: usize| {
                controller.look(|focus| focus.selection = Some(slices[index.min(last)].selection.clone()))
            }
        });
        let onclick = select.reform(move |event: MouseEvent| {
            let width = event.target_unchecked_into::<Element>().client_width().max(1) as usize;
            event.offset_x().max(0) as usize * (last + 1) / width
        });
        let onkeydown = select.filter_reform(move |event: KeyboardEvent| {
            let index = match event.key().as_str() {
                "ArrowLeft" => current.unwrap_or(0).saturating_sub(1),
                "ArrowRight" => current.map_or(0, |index| index + 1),
                "Home" => 0,
                "End" => last,
                _ => return None,
            };
            event.prevent_default();
            Some(index)
        });
        html! {
            <div
                class={classes!("slices", class)}
                style={format!("--slices: {}; --current: {}", last + 1, current.unwrap_or(0))}
                data-selected={current.map(|_| "")}
                role="slider"
                tabindex="0"
                aria-label={label}
                aria-valuemin="0"
                aria-valuemax={last.to_string()}
                aria-valuenow={current.unwrap_or(0).to_string()}
                aria-valuetext={slices[current.unwrap_or(0)].label.clone()}
                {onclick}
                onkeydown={move |event| { onkeydown.emit(event); }}
            >
                { for slices.iter().map(|slice| slice.picture.clone()) }
            </div>
        }
    }
}

pub fn funnel(layers: &[Layer]) -> Html {
    let Some(all) = layers.first() else { return Html::default() };
    let share = |layer: &Layer| format!("--share: {}", layer.granules as f32 / all.granules.max(1) as f32);
    html! {
        <ol class="funnel" aria-label="Granules left after each layer of pruning">
            for layer in layers {
                <li>
                    <span class="funnel-count">{ grouped(layer.granules) }</span>
                    <span class="funnel-name">{ &layer.name }</span>
                    <span class="meter tone-read" style={share(layer)} />
                    <code title={layer.condition.clone()}>{ &layer.condition }</code>
                </li>
            }
        </ol>
    }
}
