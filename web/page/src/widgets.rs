//! The small pieces that every region is made of.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use wire::{Action, Tag, Tone};
use yew::prelude::*;

use crate::controller::Controller;
use crate::glue;

const CONFIRM_MS: u32 = 1600;

pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "tone-plain",
        Tone::Read => "tone-read",
        Tone::Skipped => "tone-skipped",
        Tone::Hit => "tone-hit",
        Tone::Replaced => "tone-replaced",
        Tone::Masked => "tone-masked",
        Tone::Rewritten => "tone-rewritten",
        Tone::Linked => "tone-linked",
        Tone::Pending => "tone-pending",
        Tone::Mistake => "tone-mistake",
    }
}

/// A tone's symbol, so that colour is never the only signal.
pub fn symbol(tone: Tone) -> Html {
    html! { <i class={classes!("symbol", tone_class(tone))} aria-hidden="true" /> }
}

pub fn tag(tag: &Tag) -> Html {
    let class = classes!("tag", tone_class(tag.tone));
    html! { <span {class}>{ symbol(tag.tone) }<span>{ prose(&tag.text) }</span></span> }
}

/// A sentence in which backquotes mark code.
pub fn prose(text: &str) -> Html {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => Html::from(piece),
        _ => html! { <code>{ piece }</code> },
    };
    text.split('`').enumerate().map(piece).collect()
}

pub fn button(label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="button" {onclick}>{ label }</button> }
}

/// A button that looks like a link.
pub fn link(label: Html, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="link" {onclick}>{ label }</button> }
}

pub fn fold(summary: &'static str, content: Html) -> Html {
    html! { <details class="fold"><summary>{ summary }</summary>{ content }</details> }
}

pub fn paragraph(class: &'static str, content: impl Into<Html>) -> Html {
    element("p", class, content.into())
}

/// Each `html!` is compiled to code of its own, so the commonest shape is a function.
pub fn element(name: &'static str, class: &'static str, content: Html) -> Html {
    html! { <@{name} {class}>{ content }</@> }
}

/// `name` is ClickHouse's for the error, and is empty for one of the page's own.
pub fn alert(name: &str, message: Html) -> Html {
    html! {
        <div class={classes!("problem", (name == "NOT_MODELLED").then_some("not-modelled"))} role="alert">
            if !name.is_empty() {
                <strong>{ name }</strong>
            }
            <p>{ message }</p>
        </div>
    }
}

pub fn script(sql: &str) -> Html {
    html! { <pre><Sql text={sql.to_owned()} /></pre> }
}

/// Buttons that run a statement, and show it beforehand on hover or focus.
pub fn actions(controller: &Controller, actions: &[Action]) -> Html {
    if actions.is_empty() {
        return Html::default();
    }
    let button = |action: &Action| {
        let statement = action.statement.clone();
        html! {
            <button
                class="button action"
                data-statement={action.statement.clone()}
                aria-label={action.label.clone()}
                aria-description={action.statement.clone()}
                onclick={controller.on(move |controller, _| controller.run(&statement))}
            >
                { &action.label }
            </button>
        }
    };
    html! { <div class="actions">{ for actions.iter().map(button) }</div> }
}

#[derive(PartialEq, Properties)]
pub struct SqlProps {
    pub text: AttrValue,
}

/// A statement, coloured as in the editor.
#[component]
pub fn Sql(SqlProps { text }: &SqlProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), text.clone()), |(node, text)| {
        if let Some(element) = node.cast() {
            glue::highlight(&element, text);
        }
    });
    html! { <code class="sql" ref={node} /> }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    pub label: &'static str,
    pub text: Rc<str>,
    #[prop_or_default]
    pub disabled: bool,
}

#[component]
pub fn CopyButton(props: &CopyProps) -> Html {
    let outcome = use_state(|| None);
    let label = outcome.unwrap_or(props.label);
    let text = props.text.clone();
    let onclick = move |_| {
        let (text, outcome) = (text.clone(), outcome.setter());
        wasm_bindgen_futures::spawn_local(async move {
            outcome.set(Some(if glue::copy_text(&text).await.is_truthy() { "Copied" } else { "The browser refused" }));
            Timeout::new(CONFIRM_MS, move || outcome.set(None)).forget();
        });
    };
    html! { <button class="button" disabled={props.disabled} aria-live="polite" {onclick}>{ label }</button> }
}

#[derive(Clone, Copy)]
pub enum Icon {
    Logo,
    Back,
    Forward,
    Play,
    Pause,
    Close,
    Fork,
    Tick,
    Restart,
    Share,
    Screen,
}

impl Icon {
    pub fn draw(self) -> Html {
        let path = match self {
            Icon::Logo => "M2.5 3.5h1M7.5 3.5h1M12.5 3.5h1M2.5 8h6M12.5 8h1M2.5 12.5h11",
            Icon::Back => "M10 3.5 5.5 8l4.5 4.5",
            Icon::Forward => "M6 3.5 10.5 8 6 12.5",
            Icon::Play => "M5 3.5v9L12.5 8z",
            Icon::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Icon::Close => "M4 4l8 8M12 4l-8 8",
            Icon::Tick => "M3.5 8.5l3 3 6-7",
            Icon::Restart => "M3 3v3.5h3.5M3.2 6.5A5 5 0 1 1 3.4 10",
            Icon::Share => "M8 10V2.5M5.5 4.5 8 2l2.5 2.5M3 8.5V13.5h10V8.5",
            Icon::Screen => "M2 3h12v8H2zM5.5 14h5",
            Icon::Fork => "M2 5h12M4 5c4 0 2 6 6 6h4",
        };
        html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
    }

    pub fn button(self, label: &'static str, disabled: bool, onclick: Callback<MouseEvent>) -> Html {
        html! {
            <button class="icon-button" aria-label={label} title={label} {disabled} {onclick}>{ self.draw() }</button>
        }
    }
}
