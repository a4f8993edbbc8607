//! The form. Only the table and the patch are needed; the rest unfolds.

use report::{Input, Placeholder};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::desk::Desk;
use super::example;
use super::field::Field;
use super::inputs::{TABLE, VALUE};
use super::pieces::{jump, notes, statements};
use super::verdict;
use crate::texts::Texts;
use crate::widgets::{Icon, alert, button, paragraph};

const MOST_PLACEHOLDERS: usize = 200;

pub fn label(input: Input) -> &'static str {
    match input {
        Input::Setup => "Table",
        Input::Patch => "Patch",
        Input::Rollback => "Rollback",
        Input::Intent => "Intent",
        Input::Assume => "Assumptions",
        Input::Rows => "Rows",
        Input::Parts => "system.parts",
        Input::PartsColumns => "system.parts_columns",
    }
}

fn sample(input: Input) -> &'static str {
    match input {
        Input::Setup => "CREATE TABLE …\n\nOr leave it empty to use the sandbox’s tables.",
        Input::Patch => "placed_at = 0\n\nOr ALTER TABLE … UPDATE, DELETE, or a whole plan.",
        Input::Rollback => "ALTER TABLE … UPDATE …",
        Input::Intent => "placed_at = 0 AND status = 1",
        Input::Assume => "placed_at <= settled_at",
        Input::Rows => "CSV, TSV, JSON, VALUES or a drawn table.\nWithout any, rows are made up to fit.",
        Input::Parts | Input::PartsColumns => "Paste its output here.",
    }
}

pub fn form(desk: &Desk) -> Html {
    let state = desk.state();
    let heading = |input, hint| html! { <h2 class="form-heading">{ label(input) }<span>{ hint }</span></h2> };
    let optional = |input, hint, more: Html| {
        fold(label(input), hint, state.texts.has(input), html! { <>{ field(desk, input) }{ more }</> })
    };
    let listing = |(at, input): (usize, Input)| {
        html! {
            <>
                if let Some(queries) = &state.answer.queries {
                    { statements(&format!("Query on {}", label(input)), &queries[at]) }
                }
                { field(desk, input) }
            </>
        }
    };
    let production = html! {
        <>
            { paragraph("quiet", "Run these two read-only queries on one replica, and paste what they print.") }
            { for [Input::Parts, Input::PartsColumns].into_iter().enumerate().map(listing) }
        </>
    };
    let table = state.texts.get(TABLE);
    let is_table_open = !table.is_empty() || !state.texts.has(Input::Setup) && state.texts.has(Input::Patch);

    html! {
        <section class="panel review-form" aria-label="Plan" key={state.loads}>
            <div class="actions">
                { examples(desk, false) }
                { button("New", desk.on(|desk, _| desk.start(Texts::default()))) }
            </div>
            if let Some(notice) = &state.notice {
                <p class="problem not-modelled" role="alert">{ notice }</p>
            }
            <div>{ heading(Input::Setup, "as SHOW CREATE TABLE prints it") }{ field(desk, Input::Setup) }</div>
            <div>{ heading(Input::Patch, "a predicate, or the statements") }{ field(desk, Input::Patch) }</div>
            <div class="placeholders" role="group" aria-label="Placeholders">
                { for state.answer.placeholders.iter().take(MOST_PLACEHOLDERS).map(|field| placeholder(desk, field)) }
            </div>
            if state.answer.placeholders.len() > MOST_PLACEHOLDERS {
                { alert("", format!("This has more than the limit of {MOST_PLACEHOLDERS} placeholders. Write the values in.").into()) }
            }
            <div>
                { optional(Input::Rollback, "how it would be undone", Html::default()) }
                { optional(Input::Intent, "the rows it is meant to hit", Html::default()) }
                { optional(Input::Rows, "a sample of real data", notes(&state.answer.row_notes)) }
                { optional(Input::Assume, "true of every existing row", Html::default()) }
                { fold("Production size", "the cost on the real table", state.texts.has(Input::Parts), production) }
                { fold("Which table", "if the patch does not say", is_table_open, line(desk, TABLE.into(), "Table name".into(), "")) }
                if !state.others.is_empty() {
                    { fold("Earlier reviews", "kept in this browser", state.notice.is_some(), drafts(desk)) }
                }
            </div>
            if let Some(hits) = &state.answer.hits {
                { paragraph("report-peek", jump("report", format!("It {}. See the report", verdict::reach(hits)).into())) }
            }
        </section>
    }
}

pub fn examples(desk: &Desk, is_primary: bool) -> Html {
    let at_size = if is_primary { "See it on a table of 19.54 TiB" } else { "Example at 19.54 TiB" };
    html! {
        <>
            <button class={classes!("button", is_primary.then_some("primary"))} onclick={desk.on(|desk, _| desk.start(example::worked()))}>
                if is_primary { { Icon::Play.draw() }{ "Load the worked example" } } else { { "Example" } }
            </button>
            { button(at_size, desk.on(|desk, _| desk.start_at_production_size())) }
        </>
    }
}

fn field(desk: &Desk, input: Input) -> Html {
    let state = desk.state();
    html! {
        <Field
            label={label(input)}
            sample={sample(input)}
            is_sql={!matches!(input, Input::Rows | Input::Parts | Input::PartsColumns)}
            text={state.texts.get(input.name())}
            problem={state.answer.problems.iter().find(|problem| problem.input == input).cloned()}
            on_edit={desk.on(move |desk, text: String| desk.edit(input.name(), &text))}
        />
    }
}

fn fold(title: &'static str, hint: &'static str, is_filled: bool, content: Html) -> Html {
    html! { <Fold {title} {hint} {is_filled}>{ content }</Fold> }
}

#[derive(PartialEq, Properties)]
struct FoldProps {
    title: &'static str,
    hint: &'static str,
    is_filled: bool,
    children: Html,
}

/// It opens when it gets a text, and only the user closes it.
#[component]
fn Fold(props: &FoldProps) -> Html {
    let was_filled = use_mut_ref(|| false);
    *was_filled.borrow_mut() |= props.is_filled;
    html! {
        <details class="optional" open={*was_filled.borrow()}>
            <summary class="form-heading">{ props.title }<span>{ props.hint }</span>{ Icon::Forward.draw() }</summary>
            <div class="optional-content">{ props.children.clone() }</div>
        </details>
    }
}

fn placeholder(desk: &Desk, Placeholder { name, type_name, after }: &Placeholder) -> Html {
    // A `?` has only a number for a name.
    let label = if name.contains(' ') { format!("{after} ? ({name})") } else { name.clone() };
    line(desk, format!("{VALUE}{name}"), label, type_name)
}

fn line(desk: &Desk, name: String, label: String, sample: &str) -> Html {
    let value = desk.state().texts.get(&name);
    let oninput = desk.on(move |desk, event: InputEvent| {
        desk.edit(&name, &event.target_unchecked_into::<HtmlInputElement>().value())
    });
    html! {
        <label class="form-line">
            <span>{ label }</span>
            <input {value} {oninput} placeholder={sample.to_string()} spellcheck="false" autocapitalize="off" />
        </label>
    }
}

fn drafts(desk: &Desk) -> Html {
    let (on_open, on_deleted) =
        (desk.on(|desk, key: String| desk.reopen(&key)), desk.on(|desk, ()| desk.list_others()));
    crate::drafts::list(&desk.state().others, "Delete this review", on_open, on_deleted)
}
