//! Moves a file's bytes out of its message, so that no snapshot carries them.

use sha2::{Digest, Sha256};

use super::Tree;
use crate::protocol::{FilePart, Part, ThreadId};

/// A file that a tree's messages share.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileRecord {
    pub(crate) id: String,
    pub(crate) media_type: String,
    /// In base64.
    pub(crate) content: String,
}

impl Tree {
    /// The caller has checked that the file has content, or is already one of this tree's.
    pub(super) fn attach(&mut self, thread: &ThreadId, file: FilePart) -> Part {
        let id = match file.content() {
            None => file.id().unwrap_or_default().to_owned(),
            Some(content) => {
                let id: String = Sha256::digest(&file.url).iter().map(|byte| format!("{byte:02x}")).collect();
                let record =
                    FileRecord { id: id.clone(), media_type: file.media_type.clone(), content: content.into() };
                self.pending.files.insert(id.clone(), record);
                id
            }
        };
        Part::File(file.served_at(&self.threads[thread].record.summary.agent, thread, &id))
    }
}
