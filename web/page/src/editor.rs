//! The SQL editor, with its Run button. Errors are underlined as the user types, and when a script fails.

use gloo_timers::callback::Timeout;
use wasm_bindgen::prelude::*;
use wire::{Problem, Reply, Request};
use yew::prelude::*;

use crate::controller::{Controller, use_controller};
use crate::glue::{self, Editor};
use crate::widgets::Icon;

/// Long enough that a statement is not marked wrong while it is being typed.
const CHECK_AFTER_MS: u32 = 700;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The editor takes this text whenever it changes.
    pub text: AttrValue,
    pub on_edit: Callback<String>,
    #[prop_or("Run")]
    pub run_label: &'static str,
    /// Takes the whole text, in place of running the selection in the session. The first one given is kept.
    #[prop_or_default]
    pub on_run: Option<Callback<String>>,
    /// What `on_run` met, to be underlined.
    #[prop_or_default]
    pub problem: Option<Problem>,
}

#[component]
pub fn SqlEditor(props: &Props) -> Html {
    let controller = use_controller();
    let host = use_node_ref();
    let editor = use_mut_ref(|| None::<Editor>);
    let check_timer = use_mut_ref(|| None::<Timeout>);

    let run = controller.on({
        let (editor, check_timer, on_run) = (editor.clone(), check_timer.clone(), props.on_run.clone());
        move |controller, ()| {
            check_timer.take();
            let Some(editor) = editor.borrow().clone() else { return };
            match &on_run {
                Some(on_run) => on_run.emit(editor.text()),
                None => controller.run_then(&editor.text_to_run(), move |reply| mark(&editor, reply)),
            }
        }
    });
    let edited = controller.on({
        let (editor, on_edit) = (editor.clone(), props.on_edit.clone());
        move |controller, text: String| {
            let (controller, editor) = (controller.clone(), editor.borrow().clone());
            check_timer.replace(editor.map(|editor| Timeout::new(CHECK_AFTER_MS, move || check(&controller, editor))));
            on_edit.emit(text);
        }
    });

    use_effect_with((), {
        let (host, editor, run) = (host.clone(), editor.clone(), run.clone());
        move |()| {
            let (on_run, on_edit) = (Closure::new(move || run.emit(())), Closure::new(move |text| edited.emit(text)));
            editor.replace(host.cast().map(|host| glue::open_editor(&host, "SQL editor", &on_run, &on_edit, true)));
            move || {
                editor.take().inspect(|editor| editor.destroy());
                drop((on_run, on_edit));
            }
        }
    });
    use_effect_with((props.text.clone(), props.problem.clone()), move |(text, problem)| {
        if let Some(editor) = &*editor.borrow() {
            editor.set_text(text);
            if let Some(problem) = problem {
                mark(editor, &Reply::Failed(problem.clone()));
            }
        }
    });

    let scope = if props.on_run.is_some() { " runs it. You can edit it." } else { " runs the selection, or all" };

    html! {
        <div class="editor">
            <div ref={host} />
            <div class="editor-bar">
                <span class="editor-hint"><kbd>{ "Ctrl" }</kbd>{ " " }<kbd>{ "Enter" }</kbd>{ scope }</span>
                <button class="button primary" onclick={run.reform(|_| ())}>{ Icon::Play.draw() }{ props.run_label }</button>
            </div>
        </div>
    }
}

fn check(controller: &Controller, editor: Editor) {
    let text = editor.text();
    controller.ask(Request::Check(text.clone()), move |reply| {
        if editor.text() == text {
            mark(&editor, &reply);
        }
    });
}

fn mark(editor: &Editor, reply: &Reply) {
    match reply {
        Reply::Failed(Problem { place: Some((start, end)), message, .. }) => editor.underline(*start, *end, message),
        _ => editor.clear_underline(),
    }
}
