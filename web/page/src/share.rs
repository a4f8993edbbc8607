//! The Share menu: a link to this moment, an embed, the stage as a picture, and the page as one file.

use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::app::Mode;
use crate::controller::use_controller;
use crate::glue;
use crate::learn::Guide;
use crate::sessions::Sessions;
use crate::talk::Layout;
use crate::widgets::{CopyButton, Icon, alert};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub mode: Mode,
    pub layout: Layout,
}

#[component]
pub fn ShareMenu(props: &Props) -> Html {
    let controller = use_controller();
    let link = use_state(|| None::<String>);
    let fault = use_state(|| None::<String>);
    let Props { mode, layout } = *props;

    let open = controller.on({
        let (link, fault) = (link.setter(), fault.setter());
        move |controller, _| {
            let (controller, link, fault) = (controller.clone(), link.clone(), fault.clone());
            link.set(None);
            spawn_local(async move {
                let made = match mode {
                    Mode::Learn => Guide(controller).link().await,
                    _ => Sessions(controller).link().await,
                };
                link.set(made.clone().ok());
                fault.set(made.err());
            });
        }
    });
    let in_layout = |layout: Layout| link.as_ref().map(|link| glue::in_layout(link, layout.name()));
    let save = |label: &'static str, format: Option<&'static str>| {
        let (link, fault) = (in_layout(layout), fault.setter());
        let disabled = format.is_none() && link.is_none();
        let onclick = move |_| {
            let (link, fault) = (link.clone().unwrap_or_default(), fault.clone());
            spawn_local(async move {
                let saved = match format {
                    Some(format) => glue::save_picture(format).await,
                    None => glue::save_offline(&link).await,
                };
                fault.set(saved.err().map(glue::message));
            });
        };
        html! { <button class="button" {disabled} {onclick}>{ label }</button> }
    };
    let snippet = in_layout(Layout::Embed).map(|link| {
        format!(r#"<iframe src="{link}" title="Partscope" width="960" height="540" allow="fullscreen"></iframe>"#)
    });
    let holds = match mode {
        Mode::Learn => "It opens this step, with your edits, and carries a lesson of your own.",
        _ => "It holds the editor’s text and every statement of this session, on any branch, with its values.",
    };

    html! {
        <>
            <button class="button" popovertarget="share" onclick={open}>{ Icon::Share.draw() }<span>{ "Share" }</span></button>
            <div id="share" popover="auto" role="group" aria-label="Share">
                { copyable("Link", holds, "Copy link", in_layout(layout)) }
                { copyable("Embed", "For slides and wikis.", "Copy code", snippet) }
                <div>
                    <h2>{ "Save" }</h2>
                    <p>{ "The stage as a picture, or all of this as one file that needs no network." }</p>
                    <div class="actions">
                        { save("SVG", Some("svg")) }{ save("PNG", Some("png")) }{ save("Offline HTML", None) }
                    </div>
                </div>
                { for fault.iter().map(|fault| alert("", fault.into())) }
            </div>
        </>
    }
}

fn copyable(title: &'static str, note: &'static str, label: &'static str, text: Option<String>) -> Html {
    let text: Rc<str> = text.unwrap_or_default().into();
    html! {
        <div>
            <h2>{ title }</h2>
            <p>{ note }</p>
            <div class="share-link">
                <input readonly=true aria-label={title} value={text.clone()} />
                <CopyButton {label} disabled={text.is_empty()} {text} />
            </div>
        </div>
    }
}
