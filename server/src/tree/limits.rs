use std::{path::PathBuf, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::protocol::{Error, ErrorCode, Result};

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident, $getter:ident: $type:ty = $default:expr;)*) => {
        /// Bounds on a tree's work. The app's replace the defaults; an agent's, a tool's or a child's only narrow them.
        #[skip_serializing_none]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Limits {
            $($name: Option<$type>,)*
        }

        impl Limits {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $name(mut self, limit: $type) -> Self {
                    self.$name = Some(limit);
                    self
                }

                pub(crate) fn $getter(&self) -> $type {
                    self.$name.unwrap_or($default)
                }
            )*

            /// These limits, lowered wherever `other` sets a lower one.
            pub(crate) fn narrowed(&self, other: &Self) -> Self {
                Self { $($name: other.$name.filter(|limit| *limit < self.$getter()).or(self.$name),)* }
            }
        }
    };
}

limits! {
    /// How many levels of children a root may have. The default is 5.
    depth, max_depth: u32 = 5;
    /// How many children a tree may start between one send or app trigger and the next. The default is 100.
    descendants, max_descendants: u32 = 100;
    /// How many model requests a tree's children may have in flight. More queue. The default is 16.
    concurrent_children, max_concurrent_children: u32 = 16;
    /// How long a child may work, less time queued, down or awaiting a person. The default is 10 minutes.
    child_deadline, max_child_time: Duration = Duration::from_secs(600);
    /// How many steps a run may take. The default is 50.
    steps, max_steps: u32 = 50;
    /// How many tools a run may call. The default is 200.
    tool_calls, max_tool_calls: u32 = 200;
    /// How many tokens a run's own requests may use. There is no default.
    run_tokens, max_run_tokens: u64 = u64::MAX;
    /// What a run's own requests may cost. There is no default.
    run_cost, max_run_cost: f64 = f64::INFINITY;
    /// How many tokens a tree may use between one send or app trigger and the next. There is no default.
    tree_tokens, max_tree_tokens: u64 = u64::MAX;
    /// What a tree may cost between one send or app trigger and the next. There is no default.
    tree_cost, max_tree_cost: f64 = f64::INFINITY;
    /// How many characters of a child's answer its parent is handed. The default is 16,000.
    child_text, max_child_text: usize = 16_000;
    /// How often a run may be resumed without making progress. The default is 5.
    resumes, max_resumes: u32 = 5;
}

impl Limits {
    /// The defaults, to which each method adds one bound.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether tokens or cost are bounded, so that requests must reserve them.
    pub(crate) fn has_budget(&self) -> bool {
        self.run_tokens.is_some() || self.tree_tokens.is_some() || self.has_cost_budget()
    }

    pub(crate) fn has_cost_budget(&self) -> bool {
        self.run_cost.is_some() || self.tree_cost.is_some()
    }
}

/// What tools may do without asking. Each mode is narrower than the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PermissionMode {
    /// Tools not declared read-only are denied.
    ReadOnly,
    /// Tools not declared read-only need approval.
    Ask,
    /// Only tools that declare approval ask for it.
    #[default]
    Auto,
}

/// The most authority that a run has. A child's is never wider than its parent's.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ceiling {
    pub(crate) mode: Option<PermissionMode>,
    /// Absolute and free of `..`, or else relative to the parent's.
    pub(crate) directory: Option<PathBuf>,
}

impl Ceiling {
    pub(crate) fn mode(&self) -> PermissionMode {
        self.mode.unwrap_or_default()
    }

    /// This ceiling lowered to `other`. A directory outside this one is refused, since no directory satisfies both.
    pub(crate) fn narrowed(&self, other: &Self) -> Result<Self> {
        let mode = [self.mode, other.mode].into_iter().flatten().min();
        let directory = match (&self.directory, &other.directory) {
            (Some(outer), Some(inner)) => {
                let inner = outer.join(inner);
                let climbs = |rest: &std::path::Path| rest.components().any(|it| it == std::path::Component::ParentDir);
                if outer.starts_with(&inner) {
                    Some(outer.clone())
                } else if inner.strip_prefix(outer).is_ok_and(|rest| !climbs(rest)) {
                    Some(inner)
                } else {
                    let message = "The child's working directory is outside its parent's.";
                    let detail = format!("{} is not within {}", inner.display(), outer.display());
                    return Err(Error::new(ErrorCode::Denied, message).with_detail(detail));
                }
            }
            (outer, inner) => outer.clone().or_else(|| inner.clone()),
        };
        Ok(Self { mode, directory })
    }
}
