//! A part, with its granules and rows, its marks, or its files.

use wire::words::count;
use wire::{Card, Cell, ColumnHead, File, Granule, Item, Lens, Row, Tone};
use yew::prelude::*;

use super::Painter;
use crate::widgets::{actions, paragraph, symbol, tag, tone_class};

impl Painter<'_> {
    /// `copy` tells apart directories of one name, such as a part and its frozen links.
    pub(super) fn card(&self, card: &Card, copy: usize) -> Html {
        let class = classes!("card", card.fresh.then_some("fresh"), (!card.active).then_some("outdated"));
        let key = format!("{} {copy}", card.name);
        html! {
            <div {class} {key} data-part={card.name.clone()} data-moves={self.identity(&card.name)}>
                <div class="card-head">
                    { self.selectable(&card.name, Item::Part, "part-name".into(), None, Html::from(&card.name)) }
                    <span class="card-summary">{ &card.summary }</span>
                    if card.active {
                        { self.merge_checkbox(&card.name) }
                    }
                </div>
                { self.strip(card) }
                { self.granules(card) }
                if !card.files.is_empty() {
                    <div class="files">{ for card.files.iter().map(|file| self.file(card, file)) }</div>
                }
                if let Some(footnote) = &card.footnote {
                    { paragraph("footnote", footnote) }
                }
                if !card.tags.is_empty() || !card.actions.is_empty() {
                    <div class="card-foot">
                        { for card.tags.iter().map(tag) }
                        { actions(self.controller, &card.actions) }
                    </div>
                }
            </div>
        }
    }

    fn merge_checkbox(&self, name: &str) -> Html {
        let part = self.part_ref(name);
        let checked = self.focus.chosen.contains(&part);
        let onchange = self.controller.on(move |controller, _| {
            controller.look(|focus| {
                focus.chosen.retain(|chosen| chosen.replica == part.replica && *chosen != part);
                focus.chosen.extend((!checked).then(|| part.clone()));
            });
        });
        let label = format!("Choose {name} for a merge");
        html! { <label>{ "merge" }<input type="checkbox" aria-label={label} {checked} {onchange} /></label> }
    }

    fn granules(&self, card: &Card) -> Html {
        if card.granules.is_empty() {
            return Html::default();
        }
        if self.stage.lens == Lens::Index {
            return html! {
                <div class="marks">
                    <div class="marks-head"><span class="mark-number">{ "mark" }</span>{ "first key" }</div>
                    { for card.granules.iter().map(|granule| self.mark(card, granule)) }
                </div>
            };
        }
        let head = |column: &ColumnHead| {
            let class =
                classes!(column.numeric.then_some("numeric"), column.key.then_some("key"), self.pointed(&column.name));
            html! { <span {class} title={column.ty.clone()}>{ &column.name }</span> }
        };
        html! {
            <div class="rows" style={format!("--columns: {}", self.stage.columns.len())}>
                <div class="rows-head">
                    { for self.stage.columns.iter().map(head) }
                    if self.stage.hidden_columns > 0 {
                        <span title={count(self.stage.hidden_columns, "more column")}>
                            { format!("+{}", self.stage.hidden_columns) }
                        </span>
                    }
                </div>
                { for card.granules.iter().map(|granule| self.granule(card, granule)) }
            </div>
        }
    }

    fn granule(&self, card: &Card, granule: &Granule) -> Html {
        let handle = html! {
            <>
                <span class="unseen">{ "Granule " }</span>
                { granule.number }
                if let Some(verdict) = &granule.verdict {
                    { symbol(verdict.tone) }
                    <span class="unseen">{ &verdict.text }</span>
                }
            </>
        };
        html! {
            <div class={granule_class("granule", granule)} style={format!("--rows: {}", granule.rows.len())}>
                { self.selectable(&card.name, Item::Granule(granule.number), "granule-handle".into(), None, handle) }
                { for granule.rows.iter().map(|row| self.row(card, row)) }
            </div>
        }
    }

    fn row(&self, card: &Card, row: &Row) -> Html {
        let cell = |(cell, column): (&Cell, &ColumnHead)| {
            html! {
                <span class={classes!("cell", column.numeric.then_some("numeric"))}>
                    if let Some(old) = &cell.old {
                        <del>{ old }</del><ins>{ &cell.text }</ins>
                    } else {
                        { &cell.text }
                    }
                </span>
            }
        };
        let content = html! {
            <>
                { for row.cells.iter().zip(&self.stage.columns).map(cell) }
                <span class="row-state" title={row.fate.as_ref().map(|fate| fate.text.clone())}>
                    if row.hit {
                        { symbol(Tone::Hit) }<span class="unseen">{ "matches" }</span>
                    }
                    if let Some(fate) = &row.fate {
                        { symbol(fate.tone) }<span class="unseen">{ &fate.text }</span>
                    }
                </span>
            </>
        };
        let class = classes!(
            "row",
            row.hit.then_some("hit"),
            row.winner.then_some("winner"),
            row.fate.as_ref().map(|fate| tone_class(fate.tone))
        );
        self.selectable(&card.name, Item::Row(row.origin), class, Some(self.identity(&row.origin.to_string())), content)
    }

    fn pointed(&self, column: &str) -> Option<&'static str> {
        (self.focus.column.as_deref() == Some(column)).then_some("pointed")
    }

    /// Follows a part or a row from one frame to the next.
    fn identity(&self, name: &str) -> String {
        format!("{}:{}:{name}", self.stage.table, self.replica.number)
    }

    fn mark(&self, card: &Card, granule: &Granule) -> Html {
        let content = html! {
            <>
                <span class="mark-number"><span class="unseen">{ "Mark " }</span>{ granule.number }</span>
                <span class="mark-key">{ granule.mark.clone() }</span>
                { for granule.verdict.iter().map(tag) }
            </>
        };
        self.selectable(&card.name, Item::Granule(granule.number), granule_class("mark", granule), None, content)
    }

    fn file(&self, card: &Card, file: &File) -> Html {
        let content = html! {
            <>
                { symbol(file.tone) }
                <span class="file-name">{ &file.name }</span>
                <span class="meter" style={format!("--share: {}", file.share)} />
                <span class="numeric">{ &file.size }</span>
                <span class={classes!("file-links", (file.links > 1).then_some("shared"))}>
                    { count(file.links, "link") }
                </span>
            </>
        };
        self.selectable(
            &card.name,
            Item::File(file.name.clone()),
            classes!("file", tone_class(file.tone), self.pointed(file.name.split('.').next().unwrap_or_default())),
            None,
            content,
        )
    }
}

fn granule_class(kind: &'static str, granule: &Granule) -> Classes {
    classes!(kind, tone_class(granule.verdict.as_ref().map_or(Tone::Plain, |verdict| verdict.tone)))
}
