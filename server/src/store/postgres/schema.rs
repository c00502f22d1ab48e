//! Keeps every table in one schema, without relying on a `search_path` that an app's pool would not have.

use sqlx::{AssertSqlSafe, Executor, PgPool, migrate::MigrateError};

use crate::store::database::{MIGRATIONS, Script, TOO_NEW, migrator};

const CLUSTER: [Script; 1] = [(1001, "cluster", include_str!("../migrations/1001_cluster.sql"))];
const APPLIED: &str = "subthread_migrations";

pub(in crate::store) fn scripts() -> impl Iterator<Item = Script> {
    MIGRATIONS.into_iter().chain(CLUSTER)
}

pub(super) struct Schema {
    /// Quoted.
    name: String,
    tables: Vec<&'static str>,
}

impl Schema {
    pub(super) fn new(name: &str) -> Self {
        let texts = scripts().map(|(.., text)| text);
        Self { name: format!("\"{name}\""), tables: texts.flat_map(tables_in).chain([APPLIED]).collect() }
    }

    pub(super) fn has(&self, table: &str) -> bool {
        self.tables.contains(&table)
    }

    /// Puts the schema before each word that names a table. No column or alias may be named as a table is.
    pub(super) fn qualify(&self, sql: &str) -> String {
        let mut qualified = String::with_capacity(sql.len() + 64);
        let mut quoted = false;
        for piece in sql.split_inclusive(|it| !is_in_word(it)) {
            if !quoted && self.has(piece.trim_end_matches(|it| !is_in_word(it))) {
                qualified.extend([&*self.name, "."]);
            }
            qualified.push_str(piece);
            quoted ^= piece.ends_with('\'');
        }
        qualified
    }

    /// In one transaction, which nodes that start together take in turn.
    pub(super) async fn migrate(&self, pool: &PgPool) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let name = &self.name;
        let mut transaction = pool.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
        let lock = "SELECT pg_advisory_xact_lock(hashtextextended('subthread' || $1, 0))";
        sqlx::query(lock).bind(name).execute(&mut *transaction).await?;
        let survey = "SELECT current_setting('server_encoding'), to_regnamespace($1) IS NOT NULL";
        let (encoding, exists): (String, bool) = sqlx::query_as(survey).bind(name).fetch_one(&mut *transaction).await?;
        if encoding != "UTF8" {
            return Err(format!("the database's encoding is {encoding}, and must be UTF8").into());
        }
        // `IF NOT EXISTS` would need the right to create schemas, even when this one was made in advance.
        let create = if exists { String::new() } else { format!("CREATE SCHEMA {name};") };
        let enter = format!("{create} SET LOCAL search_path = {name}; SET LOCAL client_min_messages = warning");
        transaction.execute(AssertSqlSafe(enter)).await?;

        // Keys sort by their bytes, as SQLite's do.
        let mut migrator = migrator(scripts(), |text| {
            text.replace("{serial}", "BIGSERIAL PRIMARY KEY")
                .replace("{bytes}", "BYTEA")
                .replace(" TEXT", " TEXT COLLATE \"C\"")
        });
        migrator.set_locking(false).dangerous_set_table_name(APPLIED);
        match migrator.run_direct(None, &mut *transaction, false).await {
            Err(MigrateError::VersionMissing(_)) => Err(TOO_NEW.into()),
            Err(error) => Err(error.into()),
            Ok(()) => Ok(transaction.commit().await?),
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn tables_in(migration: &str) -> impl Iterator<Item = &str> {
    let creations = migration.lines().filter(|line| line.starts_with("CREATE "));
    creations.filter_map(|line| line.split_once(" TABLE ")?.1.split(|it| !is_in_word(it)).next())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_unquoted_names_of_tables_are_qualified() {
        let sql = "SELECT 'runs', 'it''s runs', runs.id, runs_by_id FROM runs, (SELECT 1 FROM trees) AS t JOIN audit";
        assert_eq!(
            super::Schema::new("s").qualify(sql),
            r#"SELECT 'runs', 'it''s runs', "s".runs.id, runs_by_id FROM "s".runs, (SELECT 1 FROM "s".trees) AS t JOIN "s".audit"#
        );
    }
}
