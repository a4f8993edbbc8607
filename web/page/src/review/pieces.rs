//! The small pieces that the report is made of.

use std::rc::Rc;

use wire::Tone;
use wire::words::{grouped, shortened};
use yew::prelude::*;

use crate::glue;
use crate::widgets::{CopyButton, Sql, link, prose, symbol, tone_class};

/// Of a long script only the start is drawn. Copying takes it all.
const SHOWN_BYTES: usize = 3000;
const VALUE_CHARACTERS: usize = 200;

pub fn section(id: &'static str, title: &'static str, content: Html) -> Html {
    html! { <section {id} tabindex="-1" class="report-section" aria-label={title}><h3>{ title }</h3>{ content }</section> }
}

pub fn jump(id: &'static str, label: Html) -> Html {
    link(label, Callback::from(move |_| glue::jump_to(id)))
}

pub fn sentence(text: &str) -> Html {
    html! { <p>{ prose(text) }</p> }
}

pub fn notes(notes: &[String]) -> Html {
    html! { <ul class="notes">{ for notes.iter().map(|note| html! { <li>{ prose(note) }</li> }) }</ul> }
}

/// Large numbers side by side. A zero is nothing to look at, so it loses its tone.
pub fn figures(figures: &[(Tone, usize, &'static str, String)]) -> Html {
    let figure = |(tone, number, name, detail): &(Tone, usize, &'static str, String)| {
        let tone = if *number == 0 { Tone::Plain } else { *tone };
        html! {
            <li class={tone_class(tone)}>
                <strong>{ grouped(*number) }</strong>{ " " }
                <span class="tag">{ symbol(tone) }{ *name }</span>{ " " }
                <small>{ detail }</small>
            </li>
        }
    };
    html! { <ul class="figures">{ for figures.iter().map(figure) }</ul> }
}

pub fn table(label: &str, headings: impl IntoIterator<Item = Html>, rows: Html) -> Html {
    html! {
        <div class="grid" tabindex="0" role="group" aria-label={label.to_string()}>
            <table><thead><tr>{ for headings }</tr></thead><tbody>{ rows }</tbody></table>
        </div>
    }
}

pub fn heading(name: &str) -> Html {
    html! { <th scope="col">{ value(name) }</th> }
}

pub fn value(text: &str) -> Html {
    shortened(text, VALUE_CHARACTERS).into()
}

/// A name and then numbers in each row.
pub fn numbers(label: &str, headings: &[&str], rows: Vec<(&str, Vec<String>)>) -> Html {
    let numeric = headings[1..].iter().map(|&name| html! { <th scope="col" class="numeric">{ name }</th> });
    let row = |(name, cells): (&str, Vec<String>)| {
        html! { <tr><td>{ name }</td>{ for cells.iter().map(|cell| html! { <td class="numeric">{ cell }</td> }) }</tr> }
    };
    table(label, [heading(headings[0])].into_iter().chain(numeric), rows.into_iter().map(row).collect())
}

pub fn statements(name: &str, sql: &str) -> Html {
    let sql = sql.trim_end();
    let shown = &sql[..sql.floor_char_boundary(SHOWN_BYTES)];
    html! {
        <div class="statements">
            <pre tabindex="0" role="group" aria-label={name.to_string()}>
                <Sql text={shown.to_string()} />
                if shown.len() < sql.len() {
                    <span class="quiet">{ format!("\n… {} bytes in all", grouped(sql.len())) }</span>
                }
            </pre>
            <CopyButton label="Copy" text={Rc::from(sql)} />
        </div>
    }
}
