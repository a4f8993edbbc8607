//! From a file to a [`Lesson`]: the header, then a step for each second-level heading.

use crate::{Fault, Lesson, Node, Passage, Pointer, Prediction, Step, markdown};

/// The version of the format that this build reads.
const FORMAT: &str = "1";
const MOST_BYTES: usize = 1 << 20;
const MOST_STEPS: usize = 200;

impl Lesson {
    pub fn parse(text: &str) -> Result<Lesson, Fault> {
        if text.len() > MOST_BYTES {
            return Err(Fault::new(text, 0, format!("Larger than the limit of {} MiB", MOST_BYTES >> 20)));
        }
        let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let fault = |offset, message: &str| Fault::new(&source, offset, message);
        let mut lesson = Lesson { track: "Your lessons".into(), minutes: 5, ..Lesson::default() };
        let body = lesson.read_header(&source)?;

        let mut blocks = markdown::blocks(&source, body)?.into_iter();
        let (Some((_, Node::Element("h1", title))), Some((_, Node::Element("p", summary)))) =
            (blocks.next(), blocks.next())
        else {
            return Err(fault(body, "After the header come `# A title` and one paragraph that sums the lesson up"));
        };
        (lesson.title, lesson.summary) = (Node::plain(&title), Node::plain(&summary));
        for (offset, block) in blocks {
            match (block, lesson.steps.last_mut()) {
                (Node::Element("h2", title), _) => {
                    lesson.steps.push(Step { title: Node::plain(&title), offset, ..Step::default() })
                }
                (block, Some(step)) => step.add(block, offset).map_err(|message| fault(offset, &message))?,
                (_, None) => return Err(fault(offset, "After the summary comes the first step, as `## A heading`")),
            }
        }
        if !(1..=MOST_STEPS).contains(&lesson.steps.len()) {
            return Err(fault(body, &format!("A lesson has 1 to {MOST_STEPS} steps, each under `## A heading`")));
        }
        for (step, number) in lesson.steps.iter().zip(1..) {
            if let Some(message) = step.lack(number == lesson.steps.len()) {
                return Err(fault(step.offset, message));
            }
        }
        Ok(Lesson { source, ..lesson })
    }

    /// Gives the offset at which the header ends.
    fn read_header(&mut self, source: &str) -> Result<usize, Fault> {
        let missing =
            || Fault::new(source, 0, format!("A lesson starts with `partscope: {FORMAT}` between two lines of `---`"));
        let mut lines = source.split_inclusive('\n');
        let mut offset = lines.next().filter(|line| line.trim() == "---").ok_or_else(missing)?.len();
        let mut has_version = false;
        for line in lines {
            let fault = |message: String| Fault::new(source, offset, message);
            let (key, value) =
                line.split_once(':').map_or((line.trim(), ""), |(key, value)| (key.trim(), value.trim()));
            let number = || value.parse().map_err(|_| fault(format!("`{key}` is a whole number")));
            match key {
                "---" if has_version => return Ok(offset + line.len()),
                "---" => break,
                "partscope" if value == FORMAT => has_version = true,
                "partscope" => {
                    return Err(fault(format!(
                        "This lesson is in format {value}, and this Partscope reads format {FORMAT}"
                    )));
                }
                "track" => self.track = value.into(),
                "order" => self.order = number()?,
                "minutes" => self.minutes = number()?,
                "" => {}
                _ => return Err(fault(format!("The header has partscope, track, order and minutes, but no `{key}`"))),
            }
            offset += line.len();
        }
        Err(missing())
    }
}

impl Step {
    /// The passage that the next block belongs to.
    fn passage(&mut self) -> &mut Passage {
        let is_past_sql = match &self.challenge {
            Some(challenge) => !challenge.solution.text.is_empty(),
            None => !self.sql.text.is_empty(),
        };
        if is_past_sql { &mut self.after } else { &mut self.before }
    }

    fn add(&mut self, block: Node, offset: usize) -> Result<(), String> {
        match block {
            Node::Fence(info, script) => {
                let slot = match info.split_whitespace().collect::<Vec<_>>()[..] {
                    ["sql"] => &mut self.sql,
                    ["sql", "scale"] => {
                        self.at_scale = true;
                        &mut self.sql
                    }
                    ["sql", "setup"] => &mut self.setup,
                    ["sql", "goal"] => &mut self.challenge.get_or_insert_default().goal,
                    ["sql", "solution"] => &mut self.challenge.get_or_insert_default().solution,
                    ["sql", "wrong"] => self.challenge.get_or_insert_default().wrong.push_mut(Default::default()),
                    ["sql", "check"] => self.passage().checks.push_mut(Default::default()),
                    ["result"] => self.result.get_or_insert_default(),
                    ["stage"] => {
                        let earlier = self.passage().pointer.replace(Pointer::parse(script.text.lines(), offset)?);
                        return earlier.map_or(Ok(()), |_| {
                            Err("A step has one `stage` block before its SQL and one after, at most".into())
                        });
                    }
                    ["sql", role, ..] if role != "example" => {
                        return Err(format!(
                            "After `sql` comes setup, check, scale, goal, solution, wrong or example, not `{role}`"
                        ));
                    }
                    _ => {
                        self.passage().prose.push(Node::Fence(info, script));
                        return Ok(());
                    }
                };
                if !slot.text.is_empty() {
                    return Err(format!(
                        "This step already has a `{info}` block; start another step with `## A heading`"
                    ));
                }
                *slot = script;
            }
            Node::Element("blockquote", mut quote) => match label(&quote).as_str() {
                "Predict:" => self.prediction = Some(prediction(unlabelled(quote))?),
                "Notes:" => self.notes.extend(unlabelled(quote)),
                "Hint:" => self.challenge.get_or_insert_default().hint.extend(unlabelled(quote)),
                label => {
                    let is_on_version = label
                        .strip_prefix("In ")
                        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
                    let tag = if is_on_version { "aside" } else { "blockquote" };
                    self.passage().prose.push(Node::Element(tag, std::mem::take(&mut quote)));
                }
            },
            block => self.passage().prose.push(block),
        }
        Ok(())
    }

    /// What keeps the step from being whole.
    fn lack(&self, is_last: bool) -> Option<&'static str> {
        let Some(challenge) = &self.challenge else {
            let needs_sql = self.prediction.is_some() || self.result.is_some();
            return (needs_sql && self.sql.text.is_empty())
                .then_some("A prediction or a result needs an `sql` block in its step");
        };
        let lacks = [
            (!is_last, "A goal, a hint and a solution belong to the challenge, which is the last step"),
            (challenge.goal.text.is_empty(), "A challenge needs an `sql goal` block"),
            (challenge.solution.text.is_empty(), "A challenge needs an `sql solution` block"),
            (challenge.wrong.is_empty(), "A challenge needs an `sql wrong` block, with an attempt that must fail"),
            (challenge.hint.is_empty(), "A challenge needs a `> **Hint:**`"),
            (self.prediction.is_some() || self.at_scale, "A challenge has no prediction and no `sql scale` block"),
        ];
        lacks.into_iter().find_map(|(lacks, message)| lacks.then_some(message))
    }
}

/// The bold words that open a quotation.
fn label(quote: &[Node]) -> String {
    match quote.first().and_then(|paragraph| paragraph.children().first()) {
        Some(Node::Element("strong", label)) => Node::plain(label),
        _ => String::new(),
    }
}

fn unlabelled(mut quote: Vec<Node>) -> Vec<Node> {
    if let Some(Node::Element(_, words)) = quote.first_mut() {
        words.remove(0);
    }
    quote
}

fn prediction(mut question: Vec<Node>) -> Result<Prediction, String> {
    let Some(Node::Element("ul", items)) = question.pop() else {
        return Err("A prediction ends with its options, as `> - [ ] wrong` and `> - [x] right`".into());
    };
    let options: Vec<_> = items.iter().map(|item| item.children().to_vec()).collect();
    let is_ticked = |&option: &usize| Node::walk(&options[option]).iter().any(|node| matches!(node, Node::Tick(true)));
    match (0..options.len()).filter(is_ticked).collect::<Vec<_>>()[..] {
        [right] if Node::claims(&options[right]).next().is_none() => {
            Err("The right option needs a claim for the engine to check, such as `[2](=)`".into())
        }
        [right] if options.len() > 1 => Ok(Prediction { question, options, right }),
        _ => Err("A prediction has two options or more, and exactly one is ticked `[x]`".into()),
    }
}
