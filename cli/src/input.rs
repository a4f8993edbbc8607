//! Reading a file, and pointing at a place in it.

use std::io::{self, Read};
use std::path::Path;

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
        let read = || {
            let source: Box<dyn Read> =
                if is_piped { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
            match io::read_to_string(source.take(MOST_BYTES + 1))? {
                text if text.len() as u64 > MOST_BYTES => {
                    Err(io::Error::other(format!("larger than the limit of {} MiB", MOST_BYTES >> 20)))
                }
                text => Ok(text),
            }
        };
        match read() {
            Ok(text) => Ok(Input { name, text }),
            Err(error) => Err(io::Error::new(error.kind(), format!("{name}: {error}"))),
        }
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
