//! Answers Review mode, and keeps what was prepared from the long texts between keystrokes.

use std::cell::RefCell;

use cluster::{TableId, World};
use report::{Input, Request};
use review::estimate::{self, Listing};
use review::{Result, Setup};
use wire::Reply;
use wire::review::{Answer, Question, Sources, Thorough};

thread_local! {
    static PREPARED: RefCell<Prepared> = RefCell::default();
}

#[derive(Default)]
struct Prepared {
    edition: Option<usize>,
    sources: Sources,
    setup: Option<Result<Setup>>,
    with_rows: Option<WithRows>,
    listing: Option<Result<Listing>>,
}

struct WithRows {
    table: TableId,
    outcome: Result<(Setup, Vec<String>)>,
}

pub fn answer(session: &World, question: Question) -> Reply {
    PREPARED.with_borrow_mut(|prepared| {
        match question.sources {
            Some(sources) => prepared.replace(question.edition, sources),
            None if prepared.edition != Some(question.edition) => return Reply::NeedsSources,
            None => {}
        }
        let request = &question.request;
        let mut answer = Answer { placeholders: review::placeholders(request), ..Answer::default() };
        if let Err(problem) = prepared.fill(&mut answer, session, request, question.is_thorough) {
            answer.problems.push(problem);
        }
        for problem in &mut answer.problems {
            let text = prepared.text(request, problem.input);
            problem.span = problem.span.map(|(start, end)| (crate::utf16(text, start), crate::utf16(text, end)));
        }
        Reply::Reviewed(Box::new(answer))
    })
}

impl Prepared {
    fn replace(&mut self, edition: usize, sources: Sources) {
        let old = std::mem::replace(&mut self.sources, sources);
        let new = &self.sources;
        self.edition = Some(edition);
        // The session may have moved on.
        self.setup.take_if(|_| old.setup != new.setup || is_blank(&new.setup));
        self.with_rows.take_if(|_| self.setup.is_none() || old.rows != new.rows);
        self.listing.take_if(|_| old.parts != new.parts || old.parts_columns != new.parts_columns);
    }

    fn text<'a>(&'a self, request: &'a Request, input: Input) -> &'a str {
        match input {
            Input::Setup => &self.sources.setup,
            Input::Rows => &self.sources.rows,
            Input::Parts => &self.sources.parts,
            Input::PartsColumns => &self.sources.parts_columns,
            _ => request.text(input),
        }
    }

    fn fill(&mut self, answer: &mut Answer, session: &World, request: &Request, is_thorough: bool) -> Result<()> {
        let Sources { setup: script, rows, parts, parts_columns } = &self.sources;
        if is_blank(script) && is_blank(&request.patch) {
            return Ok(());
        }
        if !is_blank(parts) {
            let listing = self.listing.get_or_insert_with(|| Listing::read(parts, parts_columns));
            answer.problems.extend(listing.as_ref().err().cloned());
        }
        let prepare = || if is_blank(script) { Ok(Setup::from_world(session)) } else { Setup::from_script(script) };
        let mut setup = self.setup.get_or_insert_with(prepare).clone()?;
        let target = setup.target(request)?;
        answer.queries = Some(estimate::queries(&target));
        if !is_blank(rows) {
            self.with_rows.take_if(|read| read.table != target.table);
            let read = || WithRows { table: target.table.clone(), outcome: setup.with_pasted_rows(request, rows) };
            (setup, answer.row_notes) = self.with_rows.get_or_insert_with(read).outcome.clone()?;
        }
        if is_blank(&request.patch) {
            return Ok(());
        }
        if !is_thorough {
            answer.hits = Some(setup.hits(request)?.into());
            return Ok(());
        }
        let mut report = setup.review(request)?;
        if let Some(Ok(listing)) = &self.listing {
            report.estimate = estimate::estimate(&target, listing)?;
        }
        let markdown = review::markdown(request, &report).into();
        answer.hits = Some(std::mem::take(&mut report.hits).into());
        answer.thorough = Some(Thorough { report, markdown }.into());
        Ok(())
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}
