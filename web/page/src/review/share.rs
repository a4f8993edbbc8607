//! The share link, with a plain word on what it holds.

use std::rc::Rc;

use report::Input;
use wire::words::grouped;
use yew::prelude::*;

use super::desk::KIND;
use crate::link;
use crate::texts::Texts;
use crate::widgets::{CopyButton, alert, paragraph};

/// Chat clients begin to cut links at about this length.
const SAFE_CHARACTERS: usize = 4000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub texts: Texts,
}

#[component]
pub fn Share(Props { texts }: &Props) -> Html {
    let has_inserts = texts.get(Input::Setup.name()).to_ascii_uppercase().contains("INSERT");
    let note = match has_inserts {
        true => {
            "It holds the plan and all that is under Table, the rows of its INSERTs too. To leave those out, move them to Rows."
        }
        false => "It holds the table’s definition and the plan, with any values in them.",
    };
    html! {
        <div class="share" role="group" aria-label="Share">
            if texts.has_pasted() {
                <Link title="Link without the pasted rows" {note} texts={texts.clone().without_pasted()} />
                <Link title="Link with the pasted rows" note="It holds every row that you pasted. Anyone who has the link can read them." texts={texts.clone()} />
            } else {
                <Link title="Link" {note} texts={texts.clone()} />
            }
            { paragraph("caption", "All of it is inside the link. Nothing is sent to a server.") }
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct LinkProps {
    title: &'static str,
    note: &'static str,
    texts: Texts,
}

#[component]
fn Link(props: &LinkProps) -> Html {
    // With the texts that it was made from, so that a late one is never offered.
    let made = use_state(|| None::<(Texts, Result<Rc<str>, String>)>);
    let latest = use_mut_ref(|| 0);
    let set_made = made.setter();
    use_effect_with(props.texts.clone(), move |texts| {
        *latest.borrow_mut() += 1;
        let (texts, turn) = (texts.clone(), *latest.borrow());
        wasm_bindgen_futures::spawn_local(async move {
            let link = link::make(KIND, &texts).await;
            if turn == *latest.borrow() {
                set_made.set(Some((texts, link.map(Into::into))));
            }
        });
    });
    html! {
        <div role="group" aria-label={props.title}>
            <h3>{ props.title }</h3>
            <p>{ props.note }</p>
            { match made.as_ref().filter(|(texts, _)| *texts == props.texts) {
                Some((_, Ok(link))) => html! {
                    <>
                        <div class="share-link">
                            <input readonly=true aria-label="Address" value={link.clone()} />
                            <CopyButton label="Copy link" text={link.clone()} />
                        </div>
                        if link.len() > SAFE_CHARACTERS {
                            { paragraph("caption", format!("It has {} characters, which some chat clients cut short.", grouped(link.len()))) }
                        }
                    </>
                },
                Some((_, Err(message))) => alert("", message.into()),
                None => html! { <div class="share-link" /> },
            } }
        </div>
    }
}
