//! Present mode and the embed: one slide beside the stage, moved on by a clicker.

use wasm_bindgen::prelude::*;
use wire::Moment;
use yew::prelude::*;

use crate::app::Mode;
use crate::controller::{Controller, State, use_controller};
use crate::learn::{Beat, Guide, Learn, prose};
use crate::share::ShareMenu;
use crate::widgets::{Icon, link, paragraph, script};
use crate::{answers, glue, output};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layout {
    #[default]
    Desk,
    Present,
    Embed,
}

impl Layout {
    /// As the address has it.
    pub fn name(self) -> &'static str {
        match self {
            Layout::Desk => "",
            Layout::Present => "present",
            Layout::Embed => "embed",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Speed {
    Slow,
    #[default]
    Normal,
    Fast,
}

impl Speed {
    const ALL: [(Speed, &str); 3] = [(Speed::Slow, "½×"), (Speed::Normal, "1×"), (Speed::Fast, "2×")];

    pub fn factor(self) -> f32 {
        match self {
            Speed::Slow => 0.5,
            Speed::Normal => 1.0,
            Speed::Fast => 2.0,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Talk {
    pub layout: Layout,
    pub speed: Speed,
    shows_notes: bool,
    /// A moment of a lesson has up to two beats. This one is at its second.
    dwells_on: Option<Moment>,
}

/// The speaker's controls. In a lesson they walk its beats, and in the sandbox the timeline.
#[derive(Clone)]
pub struct Clicker(pub Controller);

impl Clicker {
    pub fn start(&self) {
        let layout = [Layout::Present, Layout::Embed].into_iter().find(|layout| layout.name() == glue::layout_name());
        self.0.update(|state| state.talk.layout = layout.unwrap_or_default());
        let this = self.clone();
        let obey = move |command: String| match command.as_str() {
            "forward" => this.forward(),
            "back" => this.back(),
            "reset" => this.reset(),
            "notes" => this.toggle_notes(),
            _ if this.0.state().focus.selection.is_some() => this.0.look(|focus| focus.selection = None),
            _ if this.0.state().talk.layout == Layout::Present => this.leave(),
            _ => {}
        };
        glue::on_talk_key(Closure::<dyn Fn(String)>::new(obey).into_js_value());
    }

    pub fn present(&self) {
        self.0.update(|state| state.course.shows_contents = false);
        self.lay_out(Layout::Present);
    }

    fn leave(&self) {
        self.lay_out(Layout::Desk);
    }

    fn lay_out(&self, layout: Layout) {
        glue::set_layout(layout.name());
        self.change(|talk| (talk.layout, talk.speed, talk.dwells_on) = (layout, Speed::Normal, None));
    }

    fn forward(&self) {
        let (state, guide) = (self.0.state(), Guide(self.0.clone()));
        if is_at_end(&state) {
            return;
        }
        let (Some(beat), Some(slide)) = (beat(&state), &state.course.slide) else {
            return self.0.seek(position(&state) + 1);
        };
        match beat.following(slide) {
            Some(Beat::Result) => guide.run(Beat::sql(slide, true)),
            Some(_) => self.change(|talk| talk.dwells_on = Some(slide.moment.clone())),
            None => {
                let moment = Moment { step: slide.moment.step + 1, ran: false, ..slide.moment.clone() };
                self.0.update(|state| state.talk.dwells_on.take_if(|dwelt| *dwelt == moment));
                guide.next();
            }
        }
    }

    fn back(&self) {
        let state = self.0.state();
        let (Some(beat), Some(slide)) = (beat(&state), &state.course.slide) else {
            return self.0.seek(position(&state).saturating_sub(1));
        };
        let mut moment = slide.moment.clone();
        match beat {
            Beat::Read if moment.step == 0 => return,
            Beat::Read => (moment.step, moment.ran) = (moment.step - 1, true),
            Beat::Result => {
                // A challenge goes back to the SQL that it starts with.
                if slide.challenge.is_some() {
                    moment.edits.set(moment.step, None);
                }
                moment.ran = false;
            }
            Beat::Ask | Beat::Reveal => return self.change(|talk| talk.dwells_on = None),
        }
        self.0.update(|state| state.talk.dwells_on = Some(moment.clone()));
        Guide(self.0.clone()).play(moment);
    }

    fn reset(&self) {
        self.change(|talk| talk.dwells_on = None);
        match self.0.state().mode {
            Mode::Learn => Guide(self.0.clone()).reset(),
            _ => self.0.seek(0),
        }
    }

    fn toggle_notes(&self) {
        self.change(|talk| talk.shows_notes = !talk.shows_notes && talk.layout == Layout::Present);
    }

    fn change(&self, change: impl FnOnce(&mut Talk)) {
        self.0.update(|state| change(&mut state.talk));
        self.0.notify();
    }

    pub fn on(&self, handle: fn(&Clicker)) -> Callback<MouseEvent> {
        self.0.on(move |controller, _| handle(&Clicker(controller.clone())))
    }
}

/// `None` in the sandbox.
fn beat(state: &State) -> Option<Beat> {
    let slide = state.course.slide.as_ref().filter(|_| state.mode == Mode::Learn)?;
    Some(Beat::of(slide, state.talk.dwells_on.as_ref() == Some(&slide.moment)))
}

fn position(state: &State) -> usize {
    state.view.as_ref().map_or(0, |view| view.timeline.position)
}

/// A talk stops there, and does not run on into the next lesson.
fn is_at_end(state: &State) -> bool {
    match (beat(state), &state.course.slide, state.course.lesson()) {
        (Some(beat), Some(slide), Some(lesson)) => {
            slide.moment.step + 1 == lesson.steps.len() && beat.following(slide).is_none()
        }
        _ => state.view.as_ref().is_none_or(|view| view.timeline.position == view.timeline.length),
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub state: State,
}

#[component]
pub fn TalkPanel(Props { state }: &Props) -> Html {
    let controller = use_controller();
    let (guide, course) = (Guide(controller.clone()), &state.course);
    if state.mode == Mode::Learn && course.shows_contents {
        return html! { <Learn state={state.clone()} /> };
    }
    let lesson = beat(state).zip(course.slide.as_ref()).zip(course.lesson());
    html! {
        <div class="talk">
            if let Some(((beat, slide), lesson)) = lesson {
                <div class="talk-head">
                    <h1>{ &lesson.title }</h1>
                    { crate::learn::steps(&guide, lesson, slide.moment.step) }
                </div>
                <div class="slide" aria-live="polite" tabindex="0" role="group" aria-label="Slide">
                    { beat.view(&guide, course, slide) }
                </div>
                if state.talk.shows_notes {
                    <div class="speaker-notes prose" role="note" aria-label="Speaker notes">
                        { prose::prose(&guide, &slide.notes) }
                        if slide.notes.is_empty() {
                            { "This step has no notes." }
                        }
                    </div>
                }
                { prose::popovers(&guide, &course.contents.glossary) }
            } else {
                <div class="talk-head"><h1>{ "Partscope" }</h1></div>
                <div class="slide" aria-live="polite" tabindex="0" role="group" aria-label="Slide">
                    { statement(&controller, state) }
                </div>
            }
            { controls(&Clicker(controller.clone()), state) }
        </div>
    }
}

fn statement(controller: &Controller, state: &State) -> Html {
    html! {
        <div class="beat">
            if let Some(problem) = &state.problem {
                { output::problem(problem) }
            } else if let Some(output) = state.view.as_ref().and_then(|view| view.output.as_ref()) {
                { script(&output.statement) }
                <div class="output">
                    { output.answers.as_ref().map_or_else(|| output::outcome(output), |all| answers::view(controller, all)) }
                </div>
            } else {
                { paragraph("quiet", "The start. Go forward for the first statement.") }
            }
        </div>
    }
}

fn controls(clicker: &Clicker, state: &State) -> Html {
    let talk = &state.talk;
    let speed = |(speed, label): (Speed, &'static str)| {
        let clicker = clicker.clone();
        let onclick = move |_| clicker.change(|talk| talk.speed = speed);
        html! { <button aria-pressed={(talk.speed == speed).to_string()} {onclick}>{ label }</button> }
    };
    html! {
        <div class="talk-controls" role="group" aria-label="Talk">
            { Icon::Back.button("Back (←)", false, clicker.on(Clicker::back)) }
            { Icon::Forward.button("Forward (→)", is_at_end(state), clicker.on(Clicker::forward)) }
            { Icon::Restart.button("Start again (Home)", false, clicker.on(Clicker::reset)) }
            if talk.layout == Layout::Present {
                <div class="lenses" role="group" aria-label="Speed">{ for Speed::ALL.map(speed) }</div>
                if state.mode == Mode::Learn {
                    <button class="button" aria-pressed={talk.shows_notes.to_string()} onclick={clicker.on(Clicker::toggle_notes)}>
                        { "Notes" }
                    </button>
                }
                <ShareMenu mode={state.mode} layout={talk.layout} />
                { Icon::Close.button("Stop presenting (Escape)", false, clicker.on(Clicker::leave)) }
            } else {
                { link("Explore in Partscope".into(), clicker.on(Clicker::leave)) }
            }
        </div>
    }
}
