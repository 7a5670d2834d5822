//! A diff as one page, with no script and nothing to fetch.

use askama::Template;

use super::{Diff, Kind};

#[derive(Template)]
#[template(path = "diff.html")]
struct Page<'a> {
    title: &'a str,
    diffs: &'a [Diff],
}

pub fn render(title: &str, diffs: &[Diff]) -> String {
    format!("{}\n", Page { title, diffs })
}
