//! The one way out to the terminal, so that no stored text can carry an escape past it.

use std::io::{self, BufWriter, Stdout, Write};

use serde::Serialize;

use crate::cli::terminal;

pub(super) struct Output {
    stdout: BufWriter<Stdout>,
    json: bool,
}

impl Output {
    pub(super) fn new(json: bool) -> Self {
        Self { stdout: BufWriter::new(io::stdout()), json }
    }

    /// A line of JSON for each value, or else their text.
    pub(super) fn each(&mut self, values: &[impl Serialize], text: impl FnOnce() -> String) -> io::Result<()> {
        if self.json {
            values.iter().try_for_each(|value| self.json(value))
        } else {
            self.stdout.write_all(terminal::plain(&text()).as_bytes())
        }
    }

    /// JSON leaves some of a terminal's commands unescaped. Escaped, they read back as they were stored.
    pub(super) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let text = serde_json::to_string(value)?;
        let mut written = 0;
        for (at, found) in text.match_indices(|it| terminal::is_command(it) || matches!(it, '\u{2028}' | '\u{2029}')) {
            self.stdout.write_all(&text.as_bytes()[written..at])?;
            found.encode_utf16().try_for_each(|unit| write!(self.stdout, "\\u{unit:04x}"))?;
            written = at + found.len();
        }
        writeln!(self.stdout, "{}", &text[written..])
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
