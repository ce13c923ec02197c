//! Words for a shell: a probe's, a login shell of any kind, or the one into which a user pastes a remedy.

/// Quotes one word in the way that sh, csh and fish all read alike.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:@,=".contains(c);
    // zsh takes a leading `=` for a command's path.
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let mut quoted = String::from("'");
    for c in word.chars() {
        match c {
            '\0' => {}
            '\'' | '\\' | '!' => quoted.extend(['\'', '\\', c, '\'']),
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}

pub fn quote_all(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn words_reach_the_shell_as_text() {
        let hostile = "a'b \"c\" $(echo d) `echo e`\n*;\\ !f";
        let output = Command::new("sh").args(["-c", &format!("printf %s {}", super::quote(hostile))]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), hostile);
    }
}
