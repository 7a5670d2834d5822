//! The files through which a step talks to GitHub Actions. Elsewhere these do nothing.

use std::env;
use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};

/// `value` is one line.
pub fn set_output(name: &str, value: &str) -> Result<()> {
    append("GITHUB_OUTPUT", &format!("{name}={value}\n"))
}

pub fn summarise(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

fn append(variable: &str, text: &str) -> Result<()> {
    let Some(path) = env::var_os(variable) else { return Ok(()) };
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("could not write {}", path.display()))
}
