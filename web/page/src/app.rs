//! The shell: the header, the mode's panel, and the stage, Why strip and timeline that all modes share.

use yew::prelude::*;

use crate::controller::{Controller, State};
use crate::glue;
use crate::learn::Learn;
use crate::notices::notices;
use crate::review::Review;
use crate::sandbox::Sandbox;
use crate::share::ShareMenu;
use crate::stage::StageView;
use crate::talk::{Clicker, Layout, TalkPanel};
use crate::timeline::TimelineBar;
use crate::why::WhyStrip;
use crate::widgets::{Icon, paragraph};

/// A mode is a name in the header and a panel beside the stage. Review draws its report in the stage's place.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Learn,
    Sandbox,
    Review,
}

impl Mode {
    const ALL: &[Mode] = &[Mode::Learn, Mode::Sandbox, Mode::Review];

    /// A fragment of the address starts with its mode's name.
    pub fn named(fragment: &str) -> Option<Mode> {
        Mode::ALL.iter().copied().find(|mode| fragment.starts_with(&mode.name().to_lowercase()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Mode::Learn => "Learn",
            Mode::Sandbox => "Sandbox",
            Mode::Review => "Review",
        }
    }

    fn panel(self, state: &State) -> Html {
        match self {
            Mode::Learn => html! { <Learn state={state.clone()} /> },
            Mode::Sandbox => html! { <Sandbox state={state.clone()} /> },
            Mode::Review => html! { <Review /> },
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub controller: Controller,
}

#[component]
pub fn App(Props { controller }: &Props) -> Html {
    let redraw = use_force_update();
    use_memo((), |()| controller.subscribe(Callback::from(move |()| redraw.force_update())));
    let state = controller.state();
    let (mode, speed) = (state.mode, state.talk.speed.factor());
    let is_talk = state.talk.layout != Layout::Desk && mode != Mode::Review;
    use_effect(move || glue::animate_moves(speed));

    html! {
        <ContextProvider<Controller> context={controller.clone()}>
            if !is_talk {
                { header(controller, mode) }
            }
            <main class="workspace">
                if mode == Mode::Review {
                    { mode.panel(&state) }
                } else if state.view.is_some() || state.problem.is_some() {
                    <section class="panel" aria-label={mode.name()}>
                        { if is_talk { html! { <TalkPanel state={state.clone()} /> } } else { mode.panel(&state) } }
                    </section>
                    if let Some(view) = &state.view {
                        <div class="theatre">
                            <StageView stage={view.stage.clone()} tables={view.tables.clone()} focus={state.focus.clone()} />
                            <WhyStrip why={view.why.clone()} prompts={view.prompts.clone()} />
                        </div>
                    }
                }
            </main>
            if let Some(view) = state.view.as_ref().filter(|_| mode != Mode::Review) {
                <TimelineBar timeline={view.timeline.clone()} {speed} />
            }
            { notices(controller, &state) }
        </ContextProvider<Controller>>
    }
}

fn header(controller: &Controller, current: Mode) -> Html {
    let link = |&mode: &Mode| {
        let onclick = controller.on(move |controller, _| controller.switch(mode));
        html! {
            <button aria-current={(current == mode).then_some("page")} {onclick}>
                { mode.name() }
            </button>
        }
    };
    html! {
        <header class="masthead">
            <h1>{ Icon::Logo.draw() }{ "Partscope" }</h1>
            <nav aria-label="Mode">{ for Mode::ALL.iter().map(link) }</nav>
            { paragraph("masthead-note", "A model of ClickHouse 25.8, running in your browser") }
            if current != Mode::Review {
                <div class="actions">
                    <ShareMenu mode={current} layout={Layout::Desk} />
                    <button class="button" onclick={Clicker(controller.clone()).on(Clicker::present)}>
                        { Icon::Screen.draw() }<span>{ "Present" }</span>
                    </button>
                </div>
            }
        </header>
    }
}
