//! A file part's URL holds its bytes on the way in, and names where they are served once stored.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{FilePart, ThreadId};

impl FilePart {
    /// How many files one message may have.
    pub const MAX_PER_MESSAGE: usize = 20;

    /// A file to send, of a type such as `image/png`.
    pub fn new(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        let media_type = media_type.into();
        Self { url: format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes)), media_type, filename: None }
    }

    /// Gives it a name.
    #[must_use]
    pub fn named(self, filename: impl Into<String>) -> Self {
        Self { filename: Some(filename.into()), ..self }
    }

    /// The id of a file that has been stored.
    pub fn id(&self) -> Option<&str> {
        let (_, id) = self.url.rsplit_once("/files/").filter(|_| !self.url.starts_with("data:"))?;
        is_file_id(id).then_some(id)
    }

    /// The base64 of a file that has yet to be stored.
    pub(crate) fn content(&self) -> Option<&str> {
        let (header, content) = self.url.strip_prefix("data:")?.split_once(',')?;
        header.ends_with(";base64").then_some(content)
    }

    /// This file, as a thread's readers find it.
    pub(crate) fn served_at(self, agent: &str, thread: &ThreadId, id: &str) -> Self {
        const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
        Self { url: format!("/v1/agents/{agent}/threads/{}/files/{id}", utf8_percent_encode(thread, ESCAPED)), ..self }
    }
}

/// Whether this has the form of a SHA-256 digest.
pub(crate) fn is_file_id(id: &str) -> bool {
    id.len() == 64 && id.bytes().all(|it| it.is_ascii_hexdigit())
}
