//! Writes to a terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

/// Text that cannot move the cursor, retitle the window or reorder what is shown. Lines and tabs stay.
pub(super) fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(is_command, "\u{fffd}")
}

pub(super) fn is_command(it: char) -> bool {
    (it.is_control() && !matches!(it, '\n' | '\t')) || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes a line to standard output. A reader that has had enough, such as `head`, is no failure.
pub(super) fn print(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
