//! Lays a script out as the body of a C function.

const INDENT: &str = "    ";

/// One statement a line, indented.
pub fn as_function_body(script: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut depth = 1;
    for piece in pieces(script) {
        depth -= usize::from(piece == "}");
        match lines.last_mut() {
            Some(last) if piece.starts_with("else") && last.trim() == "}" => {
                *last += &format!(" {}", as_compiled(piece));
            }
            _ => lines.push(INDENT.repeat(depth) + &as_compiled(piece)),
        }
        depth += usize::from(piece.ends_with('{'));
    }
    lines.join("\n")
}

/// Statements, the heads of blocks and their closing braces.
fn pieces(script: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let (mut start, mut in_string, mut in_list) = (0, false, false);
    for (at, character) in script.char_indices() {
        match character {
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' if script[..at].trim_end().ends_with('=') => in_list = true,
            '}' if in_list => in_list = false,
            ';' | '{' | '}' => {
                pieces.push(script[start..=at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces
}

/// Spells out what the interpreter does and a compiler would not.
fn as_compiled(piece: &str) -> String {
    let piece = piece.replace('\n', " ");
    if let Some(call) = piece.strip_prefix("TEST(exit(") {
        return format!("exit({}", call.replacen(')', "", 1));
    }
    // Variables start as zeros.
    let is_bare_declaration = piece.ends_with(';') && !piece.contains(['(', '=']);
    if is_bare_declaration { format!("static {piece}") } else { piece }
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_are_indented_and_lists_and_strings_stay_whole() {
        let script = "int a[] = {1, 2}; int b;\nif (b) { f(\";{\"); TEST(exit(1)); }\nelse g();";
        assert_eq!(
            Vec::from_iter(super::as_function_body(script).lines()),
            [
                "    int a[] = {1, 2};",
                "    static int b;",
                "    if (b) {",
                "        f(\";{\");",
                "        exit(1);",
                "    } else g();"
            ]
        );
    }
}
