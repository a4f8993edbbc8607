//! One text of the form: an editor that takes a dropped file, and shows its error in place.

use std::rc::Rc;

use report::Problem;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use crate::glue::{self, Editor};
use crate::widgets::{alert, prose};

#[derive(Properties)]
pub struct Props {
    pub label: &'static str,
    /// Shown while there is no text.
    pub sample: &'static str,
    pub is_sql: bool,
    pub text: Rc<str>,
    pub problem: Option<Problem>,
    pub on_edit: Callback<String>,
}

/// The text may be megabytes long, and the callback always does the same.
impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        (Rc::ptr_eq(&self.text, &other.text) || self.text == other.text) && self.problem == other.problem
    }
}

#[component]
pub fn Field(props: &Props) -> Html {
    let (frame, host) = (use_node_ref(), use_node_ref());
    let editor = use_mut_ref(|| None::<Editor>);
    let refusal = use_state_eq(|| None::<String>);

    use_effect_with((), {
        let (frame, host, editor, refusal) = (frame.clone(), host.clone(), editor.clone(), refusal.setter());
        let (label, is_sql, on_edit) = (props.label, props.is_sql, props.on_edit.clone());
        move |()| {
            let on_refusal = Closure::new({
                let refusal = refusal.clone();
                move |message| refusal.set(Some(message))
            });
            let on_edit = Callback::from(move |text| {
                refusal.set(None);
                on_edit.emit(text);
            });
            let on_file = Closure::new({
                let on_edit = on_edit.clone();
                move |_, text| on_edit.emit(text)
            });
            let on_edit = Closure::new(move |text| on_edit.emit(text));
            let on_run = Closure::new(|| {});
            editor.replace(host.cast().map(|host| glue::open_editor(&host, label, &on_run, &on_edit, is_sql)));
            if let Some(frame) = frame.cast() {
                glue::accept_files(&frame, &on_file, &on_refusal);
            }
            move || {
                editor.take().inspect(|editor| editor.destroy());
                drop((on_run, on_edit, on_file, on_refusal));
            }
        }
    });
    use_effect_with((props.text.clone(), props.problem.clone()), move |(text, problem)| {
        let Some(editor) = editor.borrow().clone() else { return };
        editor.set_text(text);
        match problem {
            Some(Problem { span: Some((start, end)), message, .. }) => editor.underline(*start, *end, message),
            _ => editor.clear_underline(),
        }
    });

    html! {
        <div class="field" ref={frame}>
            <div class={classes!("editor", props.problem.is_some().then_some("faulty"))}>
                <div ref={host} />
                if props.text.is_empty() {
                    <span class="field-sample" aria-hidden="true">{ props.sample }</span>
                }
            </div>
            if !props.is_sql {
                <label class="link field-file">
                    { "Choose a file, or drop one here" }
                    <input class="unseen" type="file" aria-label={format!("File for {}", props.label)} />
                </label>
            }
            if let Some(message) = &*refusal {
                { alert("", message.into()) }
            } else if let Some(problem) = &props.problem {
                { alert(&problem.name, prose(&problem.message)) }
            }
        </div>
    }
}
