//! Remedies that change sudo's rules.

use crate::util::shell::quote;

pub fn allow_everything(user: &str) -> String {
    add_rule(&format!("{} ALL=(ALL) NOPASSWD: ALL", in_sudoers(user)))
}

pub fn allow_without_tty(user: &str) -> String {
    add_rule(&format!("Defaults:{} !requiretty", in_sudoers(user)))
}

/// Commands that add one line to sudo's rules, after `visudo` has accepted it. The last match wins, so it goes at the
/// very end: a file in sudoers.d loses to later files, and to what was appended below the `includedir`.
/// An earlier copy of the line is dropped, so a second run changes nothing. grep exits with 1 when no line is left.
fn add_rule(rule: &str) -> String {
    format!(
        "cp -p /etc/sudoers /etc/sudoers.new &&\n\
         {{ grep -avxF {line} /etc/sudoers || [ $? = 1 ]; }} >/etc/sudoers.new &&\n\
         printf '%s\\n' {line} >>/etc/sudoers.new &&\n\
         visudo -cf /etc/sudoers.new && mv /etc/sudoers.new /etc/sudoers",
        line = quote(rule)
    )
}

/// A user's name as sudoers spells it.
fn in_sudoers(user: &str) -> String {
    let is_plain = user.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_plain { user.to_owned() } else { format!("\"{}\"", user.replace('"', "\\\"")) }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_rule_ends_the_file_once_however_often_it_is_pasted() {
        let rule = "deploy ALL=(ALL) NOPASSWD: ALL\n";
        for (before, kept) in [
            ("", ""),
            ("root ALL=(ALL) ALL", "root ALL=(ALL) ALL\n"),
            ("deploy ALL=(ALL) NOPASSWD: ALL\ndeploy ALL=(ALL) ALL\n", "deploy ALL=(ALL) ALL\n"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("sudoers");
            fs::write(&file, before).unwrap();
            let remedy = allow_everything("deploy").replace("/etc/", "./").replace("visudo", "true");
            for _ in 0..2 {
                assert!(
                    Command::new("sh").args(["-c", &remedy]).current_dir(folder.path()).status().unwrap().success()
                );
                assert_eq!(fs::read_to_string(&file).unwrap(), format!("{kept}{rule}"));
            }
        }
    }
}
