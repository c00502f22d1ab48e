//! Checks the files of a send or a task, and reads stored ones back.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::Node;
use crate::{
    model::{Attachment, media},
    protocol::{Error, ErrorCode, FilePart, Result},
    tree::TreeKey,
};

const MAX_FILES: usize = FilePart::MAX_PER_MESSAGE;
const MAX_FILE_BYTES: usize = 8 << 20;
const MAX_NAME_BYTES: usize = 255;

impl Node {
    /// Leaves each file in the one form that a tree takes, under the type that its bytes really have.
    pub(super) async fn check_files(&self, key: &TreeKey, files: &mut [FilePart]) -> Result<()> {
        if files.len() > MAX_FILES {
            return Err(Error::invalid(format!("files: a message may have at most {MAX_FILES}.")));
        }
        for (nth, file) in files.iter_mut().enumerate() {
            let named = |error: Error| Error { message: format!("files[{nth}]: {}", error.message), ..error };
            *file = self.check_file(key, file).await.map_err(named)?;
        }
        Ok(())
    }

    async fn check_file(&self, key: &TreeKey, file: &FilePart) -> Result<FilePart> {
        let filename = file.filename.clone().filter(|name| !name.trim().is_empty());
        if filename.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES || name.contains(char::is_control)) {
            let rule = format!("filename must be at most {MAX_NAME_BYTES} bytes, with no control characters.");
            return Err(Error::invalid(rule));
        }
        if let Some(id) = file.id() {
            let (media_type, _) = self.store.file(key, id).await?;
            return Ok(FilePart { media_type, url: file.url.clone(), filename });
        }
        let wrong_url = "url must be a base64 data: URL, or that of an earlier file. Other addresses are not fetched.";
        let content = file.content().ok_or_else(|| Error::invalid(wrong_url))?;
        let bytes = BASE64_STANDARD.decode(content).map_err(|error| Error::invalid(format!("bad base64. {error}")))?;
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is over the limit of {} MiB.", MAX_FILE_BYTES >> 20);
            return Err(Error::new(ErrorCode::PayloadTooLarge, message));
        }
        let media_type = media::real_type(&file.media_type, &bytes)
            .ok_or_else(|| Error::invalid("mediaType must look like image/png."))?;
        Ok(FilePart { filename, ..FilePart::new(media_type, bytes) })
    }

    pub(super) async fn read_file(&self, key: &TreeKey, file: &FilePart) -> Result<Attachment> {
        let (media_type, bytes) = self.store.file(key, file.id().unwrap_or_default()).await?;
        Ok(Attachment { media_type, filename: file.filename.clone(), bytes: bytes.into() })
    }
}
