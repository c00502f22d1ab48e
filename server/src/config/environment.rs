//! The secrets that keys name: in the process's environment, or else in `.env`.

use std::{io::ErrorKind, path::Path};

use adotenv::Severity;
use indexmap::IndexMap;

use super::{
    builder::{Builder, Purpose},
    document::{Key, read_text},
};

/// A `.env` file. Nothing in it is expanded, since a secret may hold a `$`.
pub(super) struct Dotenv {
    values: adotenv::Document<'static>,
    /// Other programs may share the file, so this is told only when a variable is missing. It quotes no line.
    flaw: Option<String>,
}

impl Dotenv {
    pub(super) fn read(path: &Path) -> Self {
        let text = read_text(path);
        let (values, findings) = adotenv::parse(text.as_deref().unwrap_or_default());
        let flaw = match (&text, findings.iter().find(|finding| finding.severity() == Severity::Error)) {
            (Err(error), _) if error.kind() != ErrorKind::NotFound => Some(format!("which cannot be read: {error}")),
            (_, malformed) => malformed.map(|finding| format!("whose line {} is not NAME=VALUE", finding.line())),
        };
        Self { values: values.into_owned(), flaw }
    }
}

impl Builder<'_> {
    /// The value of the environment variable that a key names, less any space around it.
    pub(super) fn env(&mut self, at: &Key, name: &str) -> Option<String> {
        self.exact_env(at, name).map(|value| value.trim().to_owned())
    }

    /// As [`Self::env`], for a value of which every byte counts.
    pub(super) fn exact_env(&mut self, at: &Key, name: &str) -> Option<String> {
        let mut values = std::env::var(name).ok().into_iter().chain(self.dotenv.values.get(name).map(str::to_owned));
        let value = values.find(|value| !value.trim().is_empty());
        if value.is_none() && may_be_secret(name) {
            self.report(at, "This must be the name of an environment variable that is set, and not its value.");
        } else if value.is_none() && self.purpose == Purpose::Serve {
            let mend = "Export it, or add it to .env beside this file";
            let flaw = self.dotenv.flaw.as_ref().map(|flaw| format!(", {flaw}")).unwrap_or_default();
            self.report(at, format!("The environment variable {name} is not set. {mend}{flaw}."));
        }
        value
    }

    /// A table of plain values, joined with a table that names environment variables.
    pub(super) fn with_env(
        &mut self,
        at: &Key,
        plain: &IndexMap<String, String>,
        variables: &IndexMap<String, String>,
    ) -> Vec<(String, String)> {
        let secret = variables.iter().filter_map(|(key, name)| Some((key.clone(), self.env(&at.join(key), name)?)));
        plain.clone().into_iter().chain(secret).collect()
    }
}

/// Whether a key that should name a variable looks like the secret itself, which must not be echoed.
fn may_be_secret(name: &str) -> bool {
    let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    !is_word || (name.len() >= 24 && name.contains(char::is_lowercase))
}
