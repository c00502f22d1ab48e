use std::{borrow::Borrow, fmt, ops::Deref, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Error, Result};

const MAX_KEY_BYTES: usize = 256;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS, JsonSchema)]
        pub struct $name(Arc<str>);

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&$name> for $name {
            fn from(id: &$name) -> Self {
                id.clone()
            }
        }

        impl From<&$name> for Arc<str> {
            fn from(id: &$name) -> Self {
                id.0.clone()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A tenant's partition. Every key, query and feed is within one.
    Scope;
    /// Names a thread within its scope.
    ThreadId;
    /// Names a run.
    RunId;
    /// Names a message within its thread.
    MessageId;
    /// Names a call that waits for a person or a browser.
    ActionId;
}

/// Checks a name that a client or an app chose, and that rows are found by.
pub(crate) fn check_key(field: &str, key: &str) -> Result<()> {
    if (1..=MAX_KEY_BYTES).contains(&key.len()) && !key.contains(char::is_control) {
        return Ok(());
    }
    Err(Error::invalid(format!("{field}: must be 1 to {MAX_KEY_BYTES} bytes, with no control characters.")))
}

impl ThreadId {
    pub(crate) fn check(&self) -> Result<()> {
        match &**self {
            "." | ".." => Err(Error::invalid("threadId: must not be . or .., which no URL can name.")),
            id => check_key("threadId", id),
        }
    }
}

impl MessageId {
    /// A chosen id of the server's own form could take the place of an answer in a watcher's state.
    pub(crate) fn check(&self) -> Result<()> {
        match self.strip_prefix("msg_") {
            Some(rest) if rest.len() == 24 && rest.bytes().all(|it| it.is_ascii_hexdigit()) => {
                Err(Error::invalid("messageId: msg_ and 24 hex digits is the form of the server's own ids."))
            }
            _ => check_key("messageId", self),
        }
    }
}
