//! Text on its way to a terminal.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

/// A reader that has seen enough, such as `head`, is not an error.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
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
