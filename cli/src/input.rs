//! Reading a file, and pointing at a place in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

const MOST_BYTES: u64 = 256 << 20;
/// How much of a long line is shown on each side of the place.
const CONTEXT_CHARS: usize = 60;

pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> io::Result<Input> {
        let is_piped = path == Path::new("-");
        let name = if is_piped { "standard input".into() } else { path.display().to_string() };
        let text = if is_piped { standard_input().and_then(text_of) } else { File::open(path).and_then(text_of) };
        match text {
            Ok(text) => Ok(Input { name, text }),
            Err(error) => Err(io::Error::other(format!("{name}: {error}"))),
        }
    }

    /// A comment ends only at a line feed, so in a file that has none it would swallow the statements after it.
    pub fn read_script(path: &Path) -> io::Result<Input> {
        let input = Input::read(path)?;
        let text = input.text.trim_end();
        if text.contains('\r') && !text.contains('\n') {
            return Err(io::Error::other(format!(
                "{}: its lines end in CR alone. Save it with LF or CRLF",
                input.name
            )));
        }
        Ok(input)
    }

    /// The error with its line and column, then the line itself with the place underlined.
    pub fn explain(&self, error: &data::Error) -> String {
        self.point_at(error.span, &error.to_string())
    }

    pub fn point_at(&self, span: Option<data::Span>, error: &str) -> String {
        let Some(span) = span else { return format!("{}: {error}", self.name) };
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start));
        let (lead, rest) = (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default());
        let (line, column) = (before.matches('\n').count() + 1, lead.chars().count());
        let lead: String = lead.chars().skip(column.saturating_sub(CONTEXT_CHARS)).collect();
        let rest: String = rest.chars().take(CONTEXT_CHARS).collect();
        let indent: String = lead.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        let width = rest[..rest.floor_char_boundary(span.end - span.start)].chars().count().max(1);
        format!("{}:{line}:{}: {error}\n  {lead}{rest}\n  {indent}{}", self.name, column + 1, "^".repeat(width))
    }
}

/// A second reader would find it empty, and take that for an input left out.
fn standard_input() -> io::Result<io::Stdin> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    match IS_TAKEN.swap(true, Ordering::Relaxed) {
        true => Err(io::Error::other("only one input can be read from it")),
        false => Ok(io::stdin()),
    }
}

fn text_of(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::other(format!("larger than the limit of {} MiB", MOST_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("this is not UTF-8 text. Save it as UTF-8"))
}
