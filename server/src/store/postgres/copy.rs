//! Copies a SQLite database into Postgres. The source's own catalogue names what to copy, so nothing can be left out.

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, Row, SqliteConnection, sqlite::SqliteConnectOptions,
};

use super::{Postgres, storable};
use crate::{
    protocol::{Error, Result},
    store::sqlite::Sqlite,
};

const CHUNK_BYTES: usize = 1 << 20;

/// Copies every table of a SQLite database that no server is using into an empty Postgres schema, all or nothing.
///
/// `progress` is told how many rows have been copied, and how many there are. The result is their number.
pub async fn copy_database(from: &str, to: &str, mut progress: impl FnMut(u64, u64) + Send) -> Result<u64> {
    if !from.starts_with("sqlite:") || !to.starts_with("postgres") {
        return Err(Error::invalid("A copy goes from a sqlite:// URL to a postgres:// URL."));
    }
    // A row may be a whole file, so few are read ahead.
    let reading = from.parse::<SqliteConnectOptions>()?.read_only(true).row_buffer_size(8);
    let file = reading.get_filename();
    if !file.is_file() {
        return Err(Error::invalid(format!("There is no database at {}.", file.display())));
    }
    let source = Sqlite::open(from).await?;
    let copied = async {
        let (mut reader, target) = (reading.connect().await?, Postgres::open(to).await?);
        let copied = copy(&mut reader, &target, &mut progress).await;
        target.close().await;
        reader.close().await?;
        copied
    };
    let copied = copied.await;
    source.close().await;
    copied
}

async fn copy(
    source: &mut SqliteConnection,
    target: &Postgres,
    progress: &mut (impl FnMut(u64, u64) + Send),
) -> Result<u64> {
    let catalogue =
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_sqlx_*'";
    let tables: Vec<String> = sqlx::query_scalar(catalogue).fetch_all(&mut *source).await?;
    let mut transaction = target.pool.begin().await?;
    let mut total = 0;
    for table in &tables {
        if !target.schema.has(table) {
            return Err(Error::invalid(format!("The table {table:?} is not Subthread's, so nothing was copied.")));
        }
        target.query(&format!("LOCK TABLE {table}")).execute(&mut *transaction).await?;
        if target.query(&format!("SELECT FROM {table} LIMIT 1")).fetch_optional(&mut *transaction).await?.is_some() {
            let message =
                format!("Postgres already has {table}. Copy into a new schema, with ?schema=NAME in its URL.");
            return Err(Error::invalid(message));
        }
        total += sqlx::query_scalar::<_, u64>(AssertSqlSafe(format!("SELECT count(*) FROM {table}")))
            .fetch_one(&mut *source)
            .await?;
    }

    let mut copied = 0;
    for table in &tables {
        let name = target.schema.qualify(table);
        copied +=
            copy_table(source, table, &mut transaction, &name, &mut |rows| progress(copied + rows, total)).await?;
    }
    if copied != total {
        return Err(Error::private(format!("only {copied} of {total} rows arrived, so nothing was copied")));
    }
    transaction.commit().await?;
    Ok(copied)
}

async fn copy_table(
    source: &mut SqliteConnection,
    table: &str,
    target: &mut PgConnection,
    name: &str,
    progress: &mut (dyn FnMut(u64) + Send),
) -> Result<u64> {
    let columns: Vec<(String, String)> =
        sqlx::query_as("SELECT name, type FROM pragma_table_info($1)").bind(table).fetch_all(&mut *source).await?;
    if let Some((column, kind)) =
        columns.iter().find(|(_, kind)| !matches!(&**kind, "TEXT" | "BIGINT" | "INTEGER" | "BLOB"))
    {
        return Err(Error::private(format!(
            "{table}.{column} is {kind}, which would not survive being copied as text"
        )));
    }
    let list = |each: fn(&str, &str) -> String| {
        columns.iter().map(|(column, kind)| each(column, kind)).collect::<Vec<_>>().join(", ")
    };
    let as_text = |column: &str, kind: &str| match kind {
        "BLOB" => format!("'\\x' || hex(\"{column}\")"),
        _ => format!("CAST(\"{column}\" AS TEXT)"),
    };
    let select = format!("SELECT {} FROM {table}", list(as_text));
    let insert = format!("COPY {name} ({}) FROM STDIN (FORMAT csv)", list(|column, _| format!("\"{column}\"")));

    let mut sink = target.copy_in_raw(&insert).await?;
    let (mut rows, mut chunk, mut sent) = (sqlx::query(AssertSqlSafe(select)).fetch(source), String::new(), 0);
    while let Some(row) = rows.try_next().await? {
        for index in 0..columns.len() {
            if let Some(text) = row.try_get::<Option<&str>, _>(index)? {
                chunk.extend(["\"", &storable(text).replace('"', "\"\""), "\""]);
            }
            chunk.push(if index + 1 < columns.len() { ',' } else { '\n' });
        }
        sent += 1;
        if chunk.len() >= CHUNK_BYTES {
            sink.send(std::mem::take(&mut chunk).into_bytes()).await?;
            progress(sent);
        }
    }
    sink.send(chunk.into_bytes()).await?;
    let arrived = sink.finish().await?;
    progress(arrived);

    // Only a key that counts up is declared INTEGER. It must go on from the last that was copied.
    for (column, _) in columns.iter().filter(|(_, kind)| kind == "INTEGER") {
        let resume = format!("SELECT setval(pg_get_serial_sequence($1, $2), max(\"{column}\")) FROM {name}");
        sqlx::query(AssertSqlSafe(resume)).bind(name).bind(column).execute(&mut *target).await?;
    }
    Ok(arrived)
}
