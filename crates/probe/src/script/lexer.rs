//! Splits a script into tokens.

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Number(i64),
    Text(String),
    Symbol(&'static str),
}

/// Longest first, so that `<<` is not read as two `<`.
const SYMBOLS: [&str; 24] = [
    "<<", "==", "!=", "&&", "||", "(", ")", "[", "]", "{", "}", ",", ";", "=", "&", "*", "+", "-",
    "!", "<", ">", "|", "?", ":",
];

pub fn tokens(source: &str) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let (token, length) = next_token(rest)?;
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn next_token(source: &str) -> Result<(Token, usize)> {
    if source.starts_with('"') {
        // The escapes that scripts use are spelt alike in C and JSON.
        let mut strings = serde_json::Deserializer::from_str(source).into_iter();
        let text = strings.next().context("unfinished string")??;
        return Ok((Token::Text(text), strings.byte_offset()));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| source.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    let length = source.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let word = &source[..length.unwrap_or(source.len())];
    let token = match word.chars().next() {
        None => bail!("unexpected text at `{}`", source.lines().next().unwrap_or_default()),
        Some('0'..='9') => Token::Number(
            word.trim_end_matches('L').parse().with_context(|| format!("bad number `{word}`"))?,
        ),
        Some(_) => Token::Name(word.to_owned()),
    };
    Ok((token, word.len()))
}
