//! Words for a shell.

/// Quotes one word for sh: for a probe, or for a remedy that the user will paste.
pub fn quote(word: &str) -> String {
    quote_escaping(word, ['\''])
}

/// Quotes one word in the way that sh, csh and fish all read alike, since a login shell may be any of them.
pub fn quote_portably(word: &str) -> String {
    quote_escaping(word, ['\'', '\\', '!'])
}

pub fn quote_all(words: &[String]) -> String {
    words.iter().map(|word| quote_portably(word)).collect::<Vec<_>>().join(" ")
}

/// `special` are the characters that mean something even between single quotes.
fn quote_escaping<const N: usize>(word: &str, special: [char; N]) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:@,=%".contains(c);
    // zsh takes a leading `=` for a command's path, and old fish a leading `%` for a job.
    if !word.is_empty() && !word.starts_with(['=', '%']) && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let mut quoted = String::from("'");
    for c in word.chars().filter(|c| *c != '\0') {
        if special.contains(&c) { quoted.extend(['\'', '\\', c, '\'']) } else { quoted.push(c) }
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn words_reach_the_shell_as_text() {
        let hostile = "a'b \"c\" $(echo d) `echo e`\n*;\\ !f";
        for quoted in [super::quote(hostile), super::quote_portably(hostile)] {
            let output = Command::new("sh").args(["-c", &format!("printf %s {quoted}")]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), hostile);
        }
    }
}
