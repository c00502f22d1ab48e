//! Learns what a file is from its bytes, since browsers only guess from its name.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};

pub(super) const PDF: &str = "application/pdf";
/// What every provider takes as it is.
pub(crate) const MEDIA_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", PDF];
const UNKNOWN: &str = "application/octet-stream";
const TEXT_ENDINGS: [&str; 8] = ["json", "xml", "yaml", "toml", "javascript", "typescript", "sql", "x-sh"];
/// A media type without its parameters, in one spelling.
pub(super) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase().replace("image/jpg", "image/jpeg")
}

/// The type to store a file under, unless the declared one is malformed. Providers refuse a mislabelled image.
pub(crate) fn real_type(declared: &str, bytes: &[u8]) -> Option<String> {
    let declared = Some(essence(declared)).filter(|it| !it.is_empty()).unwrap_or_else(|| UNKNOWN.into());
    let is_token = |it: &str| {
        (1..=127).contains(&it.len()) && it.chars().all(|c| c.is_ascii_alphanumeric() || "!#$&^_.+-".contains(c))
    };
    declared.split_once('/').filter(|(kind, subtype)| is_token(kind) && is_token(subtype))?;
    let real = match signature(bytes) {
        Some(known) => known,
        // Windows calls a CSV an Excel file and TypeScript a video, and has no name for Markdown.
        None if looks_like_text(bytes) && !is_text(&declared) => "text/plain",
        None if !looks_like_text(bytes) && (is_text(&declared) || MEDIA_TYPES.contains(&&*declared)) => UNKNOWN,
        None => &declared,
    };
    Some(real.to_owned())
}

fn signature(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ if bytes.trim_ascii_start().starts_with(b"%PDF-") => PDF,
        _ => return None,
    })
}

fn looks_like_text(bytes: &[u8]) -> bool {
    !decode(&bytes[..bytes.len().min(4096)]).contains('\0')
}

pub(super) fn is_text(essence: &str) -> bool {
    essence.starts_with("text/") || TEXT_ENDINGS.iter().any(|ending| essence.ends_with(ending))
}

/// A text file as editors and spreadsheets save it: UTF-8, UTF-16 with its mark, or else Windows-1252.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // One stray byte does not make a UTF-8 file another kind. A byte order mark overrides either guess.
    let is_utf8 = bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    let encoding = if is_utf8 { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let text = "Café; 5 €\r\n";
        let utf16 = |write: fn(u16) -> [u8; 2]| "\u{feff}Café; 5 €\r\n".encode_utf16().flat_map(write).collect();
        let saved: [Vec<u8>; 5] = [
            text.into(),
            format!("\u{feff}{text}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            b"Caf\xe9; 5 \x80\r\n".into(),
        ];
        saved.iter().for_each(|bytes| assert_eq!(decode(bytes), text));
    }
}
