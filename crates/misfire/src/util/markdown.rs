//! GitHub's Markdown: text that stays text, in a page that GitHub accepts.

use crate::util::text::plain;

/// A comment holds 65,536 characters, and a step summary 1 MiB. The rest is for a bot's own words.
pub const MOST_BYTES: usize = 60_000;
const LONGEST_TEXT: usize = 200;

/// Any text as code, which GitHub never reads as markup, a link or a mention. It suits table cells.
pub fn code(text: &str) -> String {
    let mut text = plain(text);
    if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
        text.replace_range(end.., "…");
    }
    if !text.trim().is_empty() && !text.contains(['`', '|', '\\', '<']) {
        return format!("`{text}`");
    }
    let entity =
        |c: char| if c.is_ascii_punctuation() { format!("&#{};", c as u32) } else { c.into() };
    format!("<code>{}</code>", String::from_iter(text.chars().map(entity)))
}

/// The fullest page that fits. `page` shows at most the given number of items from each list.
pub fn fitted(page: impl Fn(usize) -> String) -> String {
    let sizes = [500, 200, 100, 50, 20, 10, 5, 2, 1];
    sizes.into_iter().map(&page).find(|text| text.len() <= MOST_BYTES).unwrap_or_else(|| page(0))
}

/// A paragraph that owns up to what a list left out.
pub fn left_out(total: usize, most: usize, what: &str) -> String {
    if total > most { format!("\n…and {} more {what}.\n", total - most) } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_spelt_out_and_long_text_is_cut() {
        assert_eq!(code("@all [a](b) MPI_ERR_TAG"), "`@all [a](b) MPI_ERR_TAG`");
        assert_eq!(code("`|<b>\n"), "<code>&#96;&#124;&#60;b&#62;&#92;n</code>");
        assert_eq!(code(&"é".repeat(999)).chars().count(), LONGEST_TEXT + 3);
    }
}
