//! The Queue lens: a replica's waiting work, its mutations and the deduplication log.

use wire::{Entry, List};
use yew::prelude::*;

use super::Painter;
use crate::widgets::{actions, paragraph, prose, tag};

impl Painter<'_> {
    pub(super) fn list(&self, list: &List) -> Html {
        html! {
            <div class="list" data-list={list.title.clone()}>
                <div class="partition-head">
                    <h2 class="eyebrow">{ &list.title }</h2>
                    { actions(self.controller, &list.actions) }
                </div>
                <ul>{ for list.entries.iter().map(|entry| self.entry(entry)) }</ul>
                if let Some(note) = &list.note {
                    { paragraph("footnote", prose(note)) }
                }
            </div>
        }
    }

    pub(super) fn entry(&self, entry: &Entry) -> Html {
        html! {
            <li class="entry">
                <code class="entry-title">{ &entry.title }</code>
                { tag(&entry.state) }
                <p>{ prose(&entry.detail) }</p>
                { actions(self.controller, &entry.actions) }
            </li>
        }
    }
}
