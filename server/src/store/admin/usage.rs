//! Sums what runs used, those of deleted trees included.

use std::time::{Duration, SystemTime};

use super::first_run_id_at;
use crate::{
    protocol::{Result, Scope, Usage, UsageGroup, UsageGrouping, UsageQuery, UsageReport},
    store::{Store, rows::NANOS, sql::Sql},
};

const SUMS: &str = " AS name, COUNT(*), CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT),
    CAST(SUM(cached_tokens) AS BIGINT), CAST(SUM(cost_nanos) AS BIGINT)
    FROM (
        SELECT id, agent, created_at, input_tokens, output_tokens, cached_tokens, cost_nanos,
            (SELECT category FROM threads WHERE scope = $1 AND threads.id = runs.thread_id) AS category,
            (SELECT created_by FROM threads WHERE scope = $1 AND threads.id = runs.thread_id) AS created_by
        FROM runs WHERE scope = $1
        UNION ALL SELECT id, agent, created_at, input_tokens, output_tokens, cached_tokens, cost_nanos,
            category, created_by
        FROM deleted_runs WHERE scope = $1
    ) AS every_run WHERE 1 = 1";

impl Store {
    pub(crate) async fn usage(&self, scope: &Scope, query: &UsageQuery) -> Result<UsageReport> {
        let by = query.by.unwrap_or_default();
        let sql = Sql::new(match by {
            UsageGrouping::Agent => "SELECT agent",
            UsageGrouping::User => "SELECT COALESCE(created_by, '')",
            UsageGrouping::Category => "SELECT COALESCE(category, '')",
            UsageGrouping::Day => "SELECT CAST(created_at / 86400000 AS TEXT)",
        })
        .push(SUMS)
        .bind(&**scope)
        .push_if(" AND agent = ?", query.agent.as_deref())
        .push_if(" AND category = ?", query.category.as_deref())
        .push_if(" AND created_by = ?", query.created_by.as_deref())
        .push_if(" AND id >= ?", query.since.map(first_run_id_at))
        .push_if(" AND id < ?", query.until.map(first_run_id_at))
        .push(" GROUP BY 1");

        let (mut report, mut nanos) = (UsageReport::default(), 0);
        let cost = |nanos: i64| (nanos > 0).then(|| nanos as f64 / NANOS);
        for row in self.database.fetch(sql).await? {
            let count = |column| row.int(column).map(i64::unsigned_abs);
            let key = if by == UsageGrouping::Day { date_of(row.text(0)?.parse()?) } else { row.text(0)?.to_owned() };
            let usage = Usage {
                input_tokens: count(2)?,
                output_tokens: count(3)?,
                cached_input_tokens: count(4)?,
                cost: cost(row.int(5)?),
                ..Usage::default()
            };
            nanos += row.int(5)?;
            report.runs += count(1)?;
            report.usage += usage;
            report.groups.push(UsageGroup { key, runs: count(1)?, usage });
        }
        report.usage.cost = cost(nanos);
        report.groups.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(report)
    }
}

fn date_of(day: u64) -> String {
    let midnight = humantime::format_rfc3339(SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400)).to_string();
    midnight.chars().take_while(|it| *it != 'T').collect()
}
