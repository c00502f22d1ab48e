//! Turns a model's `deliver` argument into targets that the app allows.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use indexmap::IndexSet;

use crate::{Error, ErrorCode, Result, Scope, Target};

const ORIGIN: &str = "origin";
const ALL: &str = "all";
const ANY_CHAT: &str = "*";

type Lookup = Arc<dyn Fn(Scope) -> BoxFuture<'static, Result<Vec<String>>> + Send + Sync>;

/// Where a model may have a background child's result delivered. The chat that a run came from is always allowed.
#[derive(Clone, Default)]
#[must_use]
pub struct Deliver {
    listed: Vec<String>,
    lookup: Option<Lookup>,
}

impl Deliver {
    /// Allows only `origin`.
    pub fn to_origin() -> Self {
        Self::default()
    }

    /// Allows these targets to every scope. `channel:chat` allows its threads too, and `channel:*` allows any chat.
    pub fn to(targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let listed = targets.into_iter().map(Into::into).filter(|token: &String| token != ORIGIN).collect();
        Self { listed, lookup: None }
    }

    /// Also allows the targets that `lookup` lists for the caller's scope.
    pub fn per_scope<Fut>(self, lookup: impl Fn(Scope) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        Self { lookup: Some(Arc::new(move |scope| Box::pin(lookup(scope)))), ..self }
    }

    /// The targets that every scope has.
    pub(crate) fn listed(&self) -> impl Iterator<Item = Result<Target>> {
        self.listed.iter().map(|token| token.parse())
    }

    /// What the model is told of the argument.
    pub(crate) fn describe(&self) -> String {
        let others = if self.lookup.is_some() { ", or another channel:chat:thread of this user's" } else { "" };
        let listed: String = self.listed.iter().map(|token| format!(", \"{token}\"")).collect();
        format!(
            "With runInBackground, also send the result to: \"{ORIGIN}\" (the chat that the user wrote from), \
             \"{ALL}\" (every allowed target){listed}{others}. Omit it unless the user asked for that."
        )
    }

    pub(crate) async fn resolve(&self, token: &str, scope: &Scope, origin: Option<&Target>) -> Result<Vec<Target>> {
        let own = match &self.lookup {
            Some(lookup) => lookup(scope.clone()).await?,
            None => Vec::new(),
        };
        let own = own.iter().filter(|token| *token != ORIGIN).map(|token| token.parse());
        let allowed: IndexSet<Target> = self.listed().chain(own).collect::<Result<_>>()?;
        let targets: Vec<Target> = match token.trim() {
            ORIGIN => origin.cloned().into_iter().collect(),
            ALL => allowed.iter().filter(|target| !is_pattern(target)).cloned().collect(),
            token => {
                let is_allowed = |target: &Target| allowed.iter().chain(origin).any(|it| covers(it, target));
                token.parse().ok().filter(|target| !is_pattern(target) && is_allowed(target)).into_iter().collect()
            }
        };
        if !targets.is_empty() {
            return Ok(targets);
        }
        let choices = origin.map(|_| ORIGIN.to_owned()).into_iter().chain(allowed.iter().map(Target::to_string));
        let advice = match choices.collect::<Vec<_>>().join(", ") {
            choices if choices.is_empty() => "Omit deliver".to_owned(),
            choices => format!("Omit deliver, or choose one of: {choices}"),
        };
        Err(Error::new(ErrorCode::InvalidToolCall, format!("You cannot deliver there, so nothing started. {advice}.")))
    }
}

fn is_pattern(target: &Target) -> bool {
    target.chat.as_deref() == Some(ANY_CHAT)
}

fn covers(allowed: &Target, target: &Target) -> bool {
    allowed.channel == target.channel
        && (allowed.chat == target.chat || (is_pattern(allowed) && target.chat.is_some()))
        && (allowed.thread.is_none() || allowed.thread == target.thread)
}
