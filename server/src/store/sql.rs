//! A statement with its parameters, which either database can run.

use std::{borrow::Cow, fmt::Write};

#[derive(Clone, Debug)]
pub(super) enum Param<'a> {
    Text(Option<Cow<'a, str>>),
    Int(i64),
}

impl Param<'_> {
    pub(super) fn borrowed(&self) -> Param<'_> {
        match self {
            Self::Text(text) => Param::Text(text.as_deref().map(Cow::Borrowed)),
            Self::Int(number) => Param::Int(*number),
        }
    }
}

impl<'a> From<&'a str> for Param<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl From<String> for Param<'_> {
    fn from(text: String) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl From<Option<String>> for Param<'_> {
    fn from(text: Option<String>) -> Self {
        Self::Text(text.map(Cow::Owned))
    }
}

impl From<i64> for Param<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Param<'_> {
    fn from(flag: bool) -> Self {
        Self::Int(flag.into())
    }
}

/// Its text is only ever made of literals and placeholders; every value is a parameter.
#[derive(Clone, Debug)]
pub(super) struct Sql<'a> {
    pub(super) text: Cow<'static, str>,
    pub(super) params: Vec<Param<'a>>,
}

impl<'a> Sql<'a> {
    /// `text` names its parameters `$1`, `$2` and so on.
    pub(super) fn new(text: &'static str) -> Self {
        Self { text: text.into(), params: Vec::new() }
    }

    pub(super) fn bind(mut self, param: impl Into<Param<'a>>) -> Self {
        self.params.push(param.into());
        self
    }

    pub(super) fn push(mut self, text: &'static str) -> Self {
        self.text.to_mut().push_str(text);
        self
    }

    /// Appends `text` with each `?` in it standing for `param`, unless there is none.
    pub(super) fn push_if(mut self, text: &'static str, param: Option<impl Into<Param<'a>>>) -> Self {
        if let Some(param) = param {
            self.params.push(param.into());
            let _ = write!(self.text.to_mut(), "{}", text.replace('?', &format!("${}", self.params.len())));
        }
        self
    }
}
