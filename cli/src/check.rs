//! `partscope check`

use std::io::{self, Write};
use std::path::PathBuf;

use scenarios::Lesson;

use crate::Status;
use crate::input::Input;

pub fn check(files: &[PathBuf]) -> io::Result<Status> {
    let mut status = Status::Done;
    for file in files {
        let Input { name, text } = Input::read_script(file)?;
        let faults = match Lesson::parse(&text).map(|lesson| (lesson.steps.len(), scenarios::check(&lesson))) {
            Ok((steps, report)) if report.faults.is_empty() => {
                writeln!(io::stdout(), "{name}: ok (steps: {steps}, claims checked: {})", report.claims)?;
                continue;
            }
            Ok((_, report)) => report.faults,
            Err(fault) => vec![fault],
        };
        faults.iter().for_each(|fault| eprintln!("{name}:{fault}"));
        status = Status::Failed;
    }
    Ok(status)
}
