//! The options that choose threads and runs.

use std::time::SystemTime;

use clap::Args;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::{AdminThreadQuery, ListQuery, ThreadStatus, UsageGrouping, UsageQuery, protocol::Millis};

#[derive(Args)]
struct Shared {
    /// Only this agent's
    #[arg(long)]
    agent: Option<String>,
    /// Only this category
    #[arg(long)]
    category: Option<String>,
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// Only from this time on: an age such as 24h or 7d, or a date or time in UTC such as 2030-01-31T09:00:00
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Millis>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Millis>,
}

#[derive(Args)]
pub(super) struct ThreadFilters {
    #[command(flatten)]
    shared: Shared,
    /// Only this thread's children
    #[arg(long, value_name = "THREAD")]
    parent: Option<String>,
    /// Leave children out
    #[arg(long, conflicts_with = "parent")]
    roots: bool,
    /// idle, running or waiting
    #[arg(long, value_parser = word::<ThreadStatus>)]
    status: Option<ThreadStatus>,
    /// Only those whose title or id holds this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// At most this many
    #[arg(long, default_value_t = 50, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub(super) limit: usize,
}

impl ThreadFilters {
    pub(super) fn query(self) -> AdminThreadQuery {
        let Self { shared: Shared { agent, category, user, since, until }, parent, roots, status, search, .. } = self;
        let list =
            ListQuery { parent_thread_id: parent.map(Into::into), category, created_by: user, ..ListQuery::default() };
        AdminThreadQuery { list, agent, include_hidden: true, roots_only: roots, status, search, since, until }
    }
}

#[derive(Args)]
pub(super) struct UsageFilters {
    #[command(flatten)]
    shared: Shared,
    /// agent, user, category or day
    #[arg(long, default_value = "agent", value_parser = word::<UsageGrouping>)]
    by: UsageGrouping,
}

impl UsageFilters {
    pub(super) fn query(self) -> UsageQuery {
        let Shared { agent, category, user, since, until } = self.shared;
        UsageQuery { by: Some(self.by), agent, category, created_by: user, since, until }
    }
}

/// A variant, by its name on the wire.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}

fn time(text: &str) -> Result<Millis, &'static str> {
    let age = humantime::parse_duration(text).map(|age| SystemTime::now().checked_sub(age));
    let mut spellings = ["", ":00", "T00:00:00"].into_iter();
    let date = spellings.find_map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")).ok());
    let time =
        age.unwrap_or(date).ok_or("write an age such as 7d, a date such as 2030-01-31, or 2030-01-31T09:00:00Z")?;
    Ok(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as Millis)
}
