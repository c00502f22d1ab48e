//! A TOML file as JSON, with the line of every key.

use std::{
    collections::HashMap,
    fmt, io,
    path::{Component, Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value;
use toml::{
    Spanned,
    de::{DeValue, ValueDeserializer},
};

use super::Problem;
use crate::Error;

/// The path to a value, such as `agents.support.tools`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<String>);

impl Key {
    /// A top-level key.
    pub(super) fn new(name: &str) -> Self {
        Self::default().join(name)
    }

    /// One of its keys, or an index into it.
    pub(super) fn join(&self, part: impl ToString) -> Self {
        Self([&self.0[..], &[part.to_string()]].concat())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.join(".").escape_debug())
    }
}

pub(super) struct Document {
    path: PathBuf,
    folder: PathBuf,
    value: Value,
    lines: HashMap<Key, usize>,
}

impl Document {
    pub(super) fn read(path: &Path) -> Result<Self, Problem> {
        let problem = |line, message| Problem { file: path.to_owned(), line, message };
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                problem(None, "There is no such file. Name another with --config, or run `subthread init`.".to_owned())
            }
            _ => problem(None, format!("It cannot be read: {error}.")),
        };
        let text = read_text(path).map_err(unreadable)?;
        let folder = std::path::absolute(path).map_err(unreadable)?.with_file_name("");

        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_of = |offset: usize| 1 + line_ends.partition_point(|end| *end < offset);
        let malformed = |error: toml::de::Error| {
            let line = error.span().map(|span| line_of(span.start));
            let mend = likely_mend(line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default());
            problem(line, format!("This is not valid TOML: {}.{mend}", error.message()))
        };
        let table = toml::de::DeTable::parse(&text).map_err(malformed)?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let mut offsets = HashMap::new();
        let value = to_json(root, &Key::default(), &mut offsets).map_err(malformed)?;
        let lines = offsets.into_iter().map(|(key, offset)| (key, line_of(offset))).collect();
        Ok(Self { path: path.to_owned(), folder, value, lines })
    }

    pub(super) fn value(&self) -> &Value {
        &self.value
    }

    /// A path that the file names, made absolute and free of `..`.
    pub(super) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path).components().fold(PathBuf::new(), |mut path, part| {
            match part {
                Component::ParentDir => drop(path.pop()),
                part => path.push(part),
            }
            path
        })
    }

    /// A mistake at a key, or at the nearest table that the file has.
    pub(super) fn problem(&self, key: &Key, message: impl fmt::Display) -> Problem {
        let line = (1..=key.0.len()).rev().find_map(|length| self.lines.get(&Key(key.0[..length].to_vec())));
        let message = if key.0.is_empty() { message.to_string() } else { format!("{key}: {message}") };
        Problem { file: self.path.clone(), line: line.copied(), message }
    }

    /// A mistake that the library found in the whole app.
    pub(super) fn refusal(&self, error: &Error) -> Problem {
        self.problem(&Key::default(), &error.message)
    }
}

/// Reads a text file however it was saved: with a byte order mark, as UTF-16 or with CRLF.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(io::Error::other("it is not Unicode text. Save it as UTF-8")),
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
    }
}

/// For the causes of a malformed line that are hard to see.
fn likely_mend(line: &str) -> &'static str {
    if line.contains(['\u{a0}', '\u{200b}', '“', '”', '‘', '’']) {
        " The line has curly quotes or an invisible space, as pasted text may. Type it again."
    } else if line.contains('\\') {
        " Put text with backslashes, such as a Windows path, in 'single quotes'."
    } else {
        ""
    }
}

fn to_json(value: Spanned<DeValue<'_>>, at: &Key, offsets: &mut HashMap<Key, usize>) -> Result<Value, toml::de::Error> {
    let span = value.span();
    let mut child = |key: Key, offset, value| {
        let json = to_json(value, &key, offsets);
        offsets.insert(key, offset);
        json
    };
    match value.into_inner() {
        DeValue::Table(table) => {
            // Order has meaning: the first agent is the default, and models read properties in order.
            let mut entries: Vec<_> = table.into_iter().collect();
            entries.sort_by_key(|(name, _)| name.span().start);
            let fields = entries.into_iter().map(|(name, value)| {
                Ok((name.get_ref().to_string(), child(at.join(name.get_ref()), name.span().start, value)?))
            });
            fields.collect::<Result<_, _>>().map(Value::Object)
        }
        DeValue::Array(items) => {
            let items = items.into_iter().enumerate();
            items.map(|(index, item)| child(at.join(index), item.span().start, item)).collect()
        }
        DeValue::Datetime(time) => Ok(time.to_string().into()),
        scalar => Value::deserialize(ValueDeserializer::from(Spanned::new(span, scalar))),
    }
}
