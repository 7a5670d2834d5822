//! How text gets into an HTML template. `askama.toml` names it.

use std::fmt;

use askama::filters::{self, Html};

use crate::util::text::plain;

/// Spells out control characters too, because a page may be printed to a terminal.
#[derive(Clone, Copy)]
pub struct Escaper;

impl filters::Escaper for Escaper {
    fn write_escaped_str<W: fmt::Write>(&self, page: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(page, &plain(text))
    }
}
