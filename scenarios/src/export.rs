//! A session's statements as plain SQL, or as the first draft of a lesson.

use session::Step;

/// A longer answer is left out of a lesson's `result` block.
const RESULT_ROWS: usize = 20;

/// For a real server, which does not know `SIM`.
pub fn as_sql(steps: &[&Step]) -> String {
    let entry = |step: &&Step| match is_sim(step) {
        true => step.script().lines().map(|line| format!("-- {line}\n")).collect(),
        false => step.script(),
    };
    steps.iter().map(entry).collect::<Vec<_>>().join("\n")
}

/// Each answer ends a step. What comes before the first step's last statement is its setup.
pub fn as_lesson(steps: &[&Step]) -> String {
    let mut lesson = String::from(
        "---\npartscope: 1\ntrack: Your lessons\nminutes: 5\n---\n\n# A title\n\nSay in a sentence what the reader will learn.\n",
    );
    for (mut group, number) in steps.split_inclusive(|step| matches!(step.outcome.result, Ok(Some(_)))).zip(1..) {
        lesson += &format!("\n## Step {number}\n");
        if number == 1 && group.len() > 1 {
            let setup = group.split_off(..group.len() - 1).unwrap_or_default();
            lesson += &fence("sql setup", &script(setup));
        }
        lesson += "\nSay what is about to happen.\n";
        lesson += &fence("sql", &script(group));
        if let Some(printed) =
            group.last().filter(|step| step.answer_rows <= RESULT_ROWS).and_then(|step| printed(step))
        {
            lesson += &fence("result", &printed);
        }
        lesson += "\nSay what happened, and why.\n";
    }
    lesson
}

fn is_sim(step: &Step) -> bool {
    step.text.get(..3).is_some_and(|word| word.eq_ignore_ascii_case("SIM"))
}

fn script(steps: &[&Step]) -> String {
    steps.iter().map(|step| step.script()).collect()
}

pub(crate) fn printed(step: &Step) -> Option<String> {
    let (answer, mut out) = (step.outcome.result.as_ref().ok()?.as_ref()?, Vec::new());
    answer.write_to(&mut out).ok()?;
    Some(String::from_utf8_lossy(&out).into_owned())
}

fn fence(info: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n{fence}{info}\n{}\n{fence}\n", text.trim_end())
}
