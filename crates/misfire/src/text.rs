//! Text on its way to a terminal.

use std::io::{self, ErrorKind, Write};

/// A reader that has seen enough, such as `head`, is not an error.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Spells out control characters, so that text from a file or a library cannot steer a terminal.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(
            |c| if c.is_control() && c != '\t' { c.escape_default().to_string() } else { c.into() },
        )
        .collect()
}

/// A command line that can be pasted into a shell.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).expect("NUL is the only thing it refuses")
}

/// The command that runs one scenario alone. `target` is `--host`, or the like.
pub fn rerun_line(target: &[&str], arch: &str, id: &str) -> String {
    let rest = ["--arch", arch, "--filter", &globset::escape(id), "--out", "rerun.json"];
    shell_line([&["misfire", "run"], target, &rest].concat())
}

/// "1 scenario", "2 scenarios".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
