/// Cuts a text into pieces whose characters weigh at most `limit`, at a line or a word where one is near.
///
/// Blank pieces are left out, since chat services refuse them.
pub(super) fn split(mut text: &str, limit: usize, weight: impl Fn(char) -> usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let mut total = 0;
        let overflow = text.find(|character| {
            total += weight(character);
            total > limit
        });
        let end = overflow.map_or(text.len(), |end| {
            let after_last = |mark: char| text[..end].rfind(mark).map(|at| at + 1).filter(|at| *at > end / 2);
            after_last('\n').or_else(|| after_last(' ')).unwrap_or(end)
        });
        let (piece, rest) = text.split_at(end);
        pieces.extend(Some(piece).filter(|piece| !piece.trim().is_empty()));
        text = rest;
    }
    pieces
}
