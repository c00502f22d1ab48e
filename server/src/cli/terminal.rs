//! Writes to a terminal.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde::Serialize;

/// Text that cannot move the cursor, retitle the window or reorder what is shown. Lines and tabs stay.
pub(super) fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(is_command, "\u{fffd}")
}

/// One line of JSON that is as harmless as [`plain`] text, and reads back unchanged.
pub(super) fn json(value: &impl Serialize) -> io::Result<String> {
    let text = serde_json::to_string(value)?;
    let mut line = String::with_capacity(text.len());
    for it in text.chars() {
        match is_command(it) || matches!(it, '\u{2028}' | '\u{2029}') {
            true => line += &format!("\\u{:04x}", u32::from(it)),
            false => line.push(it),
        }
    }
    Ok(line)
}

fn is_command(it: char) -> bool {
    (it.is_control() && !matches!(it, '\n' | '\t')) || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes a line to standard output. A reader that has had enough, such as `head`, is no failure.
pub(super) fn print(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
