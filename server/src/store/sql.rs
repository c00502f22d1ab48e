//! A statement with its parameters, which either database can run.

use std::{borrow::Cow, fmt::Write, sync::Arc};

/// Shared, since SQLite's driver needs its own hold on each value and most are ids, which are shared already.
#[derive(Clone, Debug)]
pub(super) enum Param {
    Text(Option<Arc<str>>),
    Int(i64),
    Bytes(Arc<[u8]>),
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl From<Option<&str>> for Param {
    fn from(text: Option<&str>) -> Self {
        Self::Text(text.map(Arc::from))
    }
}

impl From<i64> for Param {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Param {
    fn from(flag: bool) -> Self {
        Self::Int(flag.into())
    }
}

/// Its text is only ever made of literals and placeholders; every value is a parameter.
#[derive(Clone, Debug)]
pub(super) struct Sql {
    pub(super) text: Cow<'static, str>,
    pub(super) params: Vec<Param>,
}

impl Sql {
    /// `text` names its parameters `$1`, `$2` and so on.
    pub(super) fn new(text: &'static str) -> Self {
        Self { text: text.into(), params: Vec::new() }
    }

    pub(super) fn bind(mut self, param: impl Into<Param>) -> Self {
        self.params.push(param.into());
        self
    }

    pub(super) fn push(mut self, text: &'static str) -> Self {
        self.text.to_mut().push_str(text);
        self
    }

    /// Appends `text` with each `?` in it standing for `param`, unless there is none.
    pub(super) fn push_if(mut self, text: &'static str, param: Option<impl Into<Param>>) -> Self {
        if let Some(param) = param {
            self.params.push(param.into());
            let _ = write!(self.text.to_mut(), "{}", text.replace('?', &format!("${}", self.params.len())));
        }
        self
    }
}
