//! `partscope run`

use std::io::{self, Write};
use std::path::Path;

use cluster::{Profile, World};

use crate::Status;
use crate::input::Input;

pub fn run(file: &Path, keep_going: bool) -> io::Result<Status> {
    let (input, mut world, mut status) = (Input::read_script(file)?, World::new(Profile::Local), Status::Done);
    for piece in sql::split(&input.text) {
        let mut printed = Vec::new();
        let reported = session::report(&piece, &session::execute(&mut world, piece.text), &mut printed);
        io::stdout().write_all(&printed)?;
        let Err(error) = reported else { continue };
        status = status.max(Status::from(&error));
        if !keep_going {
            eprintln!("{}", input.explain(&error));
            break;
        }
        writeln!(io::stdout(), "!! {}", input.explain(&error).lines().next().unwrap_or_default())?;
    }
    Ok(status)
}
