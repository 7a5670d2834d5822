//! Splits a script into tokens.

use crate::{Mistake, Result, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Number(i64),
    Text(String),
    Symbol(&'static str),
}

/// Longest first, so that `<<` is not read as two `<`.
const SYMBOLS: [&str; 37] = [
    "<<", ">>", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "(", ")", "[",
    "]", "{", "}", ",", ";", "=", "&", "*", "+", "-", "!", "<", ">", "|", "?", ":", "/", "%", "^",
    "~", ".",
];

pub fn tokens(source: &str) -> Result<Vec<(Token, Span)>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    loop {
        at = source.len() - source[at..].trim_start().len();
        let rest = &source[at..];
        at += if rest.is_empty() {
            return Ok(tokens);
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or_else(|| Mistake::new(at, "this comment never ends"))? + 4
        } else {
            let (token, length) = next_token(rest).map_err(|why| Mistake::new(at, why))?;
            tokens.push((token, at..at + length));
            length
        };
    }
}

fn next_token(source: &str) -> std::result::Result<(Token, usize), String> {
    if source.starts_with('"') {
        // The escapes that scripts use are spelt alike in C and JSON.
        let mut strings = serde_json::Deserializer::from_str(source).into_iter();
        let text = strings.next().and_then(|text| text.ok());
        let text =
            text.ok_or(r#"a string ends on its line, and its escapes are \n, \t, \" and \\"#)?;
        return Ok((Token::Text(text), strings.byte_offset()));
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| source.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    let length = source.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (word, after) = source.split_at(length.unwrap_or(source.len()));
    match source.as_bytes() {
        [b'\'', character @ (b' '..=b'[' | b']'..=b'~'), b'\'', ..] => {
            Ok((Token::Number((*character).into()), 3))
        }
        [b'\'', b'\\', b'0', b'\'', ..] => Ok((Token::Number(0), 4)),
        [b'#', ..] => Err("a script is the inside of `main`, and has no preprocessor".into()),
        [b'0'..=b'9', ..] if after.starts_with('.') => {
            Err("numbers are whole; a `double` takes one, and is read as one".into())
        }
        [b'0'..=b'9', ..] => {
            let number =
                number(word).ok_or_else(|| format!("`{word:.40}` is no 64-bit integer"))?;
            Ok((Token::Number(number), word.len()))
        }
        _ if word.is_empty() => {
            Err(format!("unexpected {:?}", source.chars().next().unwrap_or(' ')))
        }
        _ => Ok((Token::Name(word.to_owned()), word.len())),
    }
}

fn number(word: &str) -> Option<i64> {
    let digits = word.trim_end_matches(['L', 'l', 'U', 'u']);
    let (digits, radix) = match digits.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(|bits| bits as i64)
}
