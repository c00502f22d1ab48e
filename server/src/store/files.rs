//! Reads a tree's files.

use super::{Store, sql::Sql};
use crate::{
    protocol::{Error, ErrorCode, FilePart, Part, Result, Scope, ThreadId, is_file_id},
    tree::{EntryBody, TreeKey},
};

impl Store {
    /// A file's media type and bytes.
    pub(crate) async fn file(&self, key: &TreeKey, id: &str) -> Result<(String, Vec<u8>)> {
        let missing = || Error::new(ErrorCode::NotFound, "The thread has no such file.");
        if !is_file_id(id) {
            return Err(missing());
        }
        let sql = Sql::new("SELECT media_type, content FROM files WHERE scope = $1 AND root_id = $2 AND id = $3");
        let row = self.database.fetch(sql.bind(&*key.scope).bind(&*key.root).bind(id)).await?.pop();
        let row = row.ok_or_else(missing)?;
        Ok((row.text(0)?.to_owned(), row.bytes(1)?.to_vec()))
    }

    /// The files on a thread's messages, oldest first.
    pub(crate) async fn files_of(&self, scope: &Scope, thread: &ThreadId) -> Result<Vec<FilePart>> {
        let sql = Sql::new(
            "SELECT body FROM entries WHERE scope = $1 AND thread_id = $2 AND message_id IS NOT NULL ORDER BY position",
        );
        let entries: Vec<EntryBody> = self.database.records(sql.bind(&**scope).bind(&**thread)).await?;
        let parts = EntryBody::assemble(entries).into_iter().filter(|it| !it.withheld).flat_map(|it| it.message.parts);
        Ok(parts.filter_map(|part| if let Part::File(file) = part { Some(file) } else { None }).collect())
    }
}
