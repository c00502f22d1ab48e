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

    pub(super) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        writeln!(self.stdout, "{}", terminal::json(value)?)
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
