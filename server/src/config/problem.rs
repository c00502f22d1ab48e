//! Mistakes in a config, each with its place and its mend.

use std::{fmt, path::PathBuf};

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Problem {
    /// The config file.
    pub file: PathBuf,
    /// The line, from 1, unless the whole file is at fault.
    pub line: Option<usize>,
    /// What is wrong, and how to mend it.
    pub message: String,
}

/// Every mistake that was found, in the file's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub(super) fn check(mut problems: Vec<Problem>) -> Result<(), Self> {
        problems.sort();
        problems.dedup();
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.file.display(), self.message)
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}

/// The mend for a name that is not among `known`: the closest one, or else all of them.
pub(super) fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known.into_iter().map(|it| it.as_ref().to_owned()).collect();
    match did_you_mean(name, known.iter().map(String::as_str)) {
        Some(question) => question,
        None if known.is_empty() => "There are none to choose from.".to_owned(),
        None => format!("Choose from: {}.", known.join(", ")),
    }
}

/// Offers the known name that this one is a misspelling of, if there is one.
pub(super) fn did_you_mean<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let closest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(closest) > 0.85 || strsim::osa_distance(name, closest) == 1).then(|| format!("Did you mean `{closest}`?"))
}
