//! Text on its way to a terminal.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Serialize;

/// A longer cell pushes the rest of its own row along, and no other.
const WIDEST_COLUMN: usize = 56;

/// A reader that has seen enough, such as `head`, is not an error.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// A line of progress or advice. Nobody may be reading, and the work goes on.
pub fn note(line: &str) {
    let _unread = writeln!(io::stderr(), "{line}");
}

/// Spells out control characters, so that text from a file or a library cannot steer a terminal.
pub fn plain(text: &str) -> String {
    escaped(text, |c| c.escape_default().to_string())
}

/// Indented JSON that is as safe to print as [`plain`] text.
pub fn json(value: &impl Serialize) -> serde_json::Result<String> {
    let line = |line: &str| escaped(line, |c| format!("\\u{:04x}", c as u32)) + "\n";
    Ok(serde_json::to_string_pretty(value)?.lines().map(line).collect())
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || c.is_control() && c != '\t' {
            safe += &escape(c);
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A command line that can be pasted into a shell.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).expect("NUL is the only thing it refuses")
}

/// The command that runs scenarios again, up to its filter. `target` is `--host`, or the like.
pub fn rerun_start(target: &[&str], arch: &str) -> String {
    let rest = ["--arch", arch, "--out", "rerun.json", "--filter"];
    plain(&shell_line([&["misfire", "run"], target, &rest].concat()))
}

/// The shell word for a filter that matches only `id`.
pub fn filter_for(id: &str) -> String {
    plain(&shell_line([globset::escape(id).as_str()]))
}

/// "1 scenario", "2 scenarios".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One indented line for each row, with the cells lined up.
pub fn columns<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] =
        std::array::from_fn(|column| width(column).unwrap_or_default().min(WIDEST_COLUMN));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
        String::from_iter(cells).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// "; did you mean `x`?", if one of `known` is near enough to `wrong`.
pub fn nearest(wrong: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let distance =
        |name: &str| strsim::damerau_levenshtein(&wrong.to_lowercase(), &name.to_lowercase());
    // Nothing that long is a slip, and measuring it would take long.
    let best =
        known.into_iter().filter(|_| wrong.len() < 200).min_by_key(|name| distance(name.as_ref()));
    let near = best.filter(|name| distance(name.as_ref()) <= wrong.len().div_ceil(2));
    near.map(|name| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}

pub fn is_lower_case_word(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
}

/// Hides the user and the password in each URL.
pub fn without_credentials(text: &str) -> Cow<'_, str> {
    static USER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"://[^/\s]+@").expect("it is valid"));
    USER.replace_all(text, "://***@")
}
