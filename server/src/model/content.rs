//! How parts of a conversation are shown to any provider.

use std::borrow::Cow;

use super::media::{MEDIA_TYPES, decode, essence, is_text};
use super::{Attachment, Call};

/// A file that providers take as it is.
pub(super) struct Media<'a> {
    pub(super) media_type: &'static str,
    pub(super) file: &'a Attachment,
}

/// A user's turn as text, with its text documents written in, and as images and PDFs.
///
/// Any other file is only named: a provider that refused it would refuse the thread for ever.
pub(super) fn user_content<'a>(text: &'a str, files: &'a [Attachment]) -> (Cow<'a, str>, Vec<Media<'a>>) {
    let mut text = Cow::Borrowed(text);
    let mut media = Vec::new();
    for file in files {
        let essence = essence(&file.media_type);
        if let Some(media_type) = MEDIA_TYPES.into_iter().find(|known| *known == essence && !file.bytes.is_empty()) {
            media.push(Media { media_type, file });
            continue;
        }
        let content = match is_text(&essence) {
            true => decode(&file.bytes),
            false => "This file's content cannot be shown.".into(),
        };
        let content = content.replace("</attachment", "<\\/attachment");
        let name = file.filename.as_deref().unwrap_or("unnamed");
        let gap = if text.is_empty() { "" } else { "\n\n" };
        text.to_mut().push_str(&format!("{gap}<attachment name={name:?} type={essence:?}>\n{content}\n</attachment>"));
    }
    (text, media)
}

/// The name of an earlier call. A model can invent one that its provider would refuse to be shown again.
pub(super) fn call_name(call: &Call) -> Cow<'_, str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    match call.name.as_str() {
        "" => "unnamed".into(),
        name if name.len() <= 64 && name.chars().all(allowed) => name.into(),
        name => name.chars().take(64).map(|c| if allowed(c) { c } else { '_' }).collect(),
    }
}
