use unicode_segmentation::UnicodeSegmentation;

const TITLE_CHARS: usize = 80;
const PREVIEW_CHARS: usize = 200;
const CUT_MARK: &str = "\n\n[Cut: the rest is in the child's thread.]";

/// A title from the first line that has any text.
pub(super) fn title_of(text: &str) -> Option<String> {
    text.lines().map(str::trim).find(|line| !line.is_empty()).map(|line| cut(line, TITLE_CHARS, "…"))
}

pub(super) fn preview_of(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| cut(text, PREVIEW_CHARS, "…"))
}

/// A child's text, within the limit on what its parent is handed.
pub(crate) fn cut_and_mark(text: &str, limit: usize) -> String {
    cut(text, limit, CUT_MARK)
}

/// At most `limit` characters. The mark counts towards them, unless it would take more than half.
fn cut(text: &str, limit: usize, mark: &str) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let marked = mark.chars().count();
    let kept = if marked * 2 > limit { limit } else { limit - marked };
    let end = text.char_indices().nth(kept).map_or(text.len(), |(at, _)| at);
    // An emoji or an accented letter may be several characters, and goes whole or not at all.
    let starts = text.grapheme_indices(true).map(|(at, _)| at).take_while(|at| *at <= end);
    format!("{}{mark}", &text[..starts.last().unwrap_or(0)])
}
