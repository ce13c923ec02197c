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
fn add_rule(rule: &str) -> String {
    format!(
        "cp -p /etc/sudoers /etc/sudoers.new && printf '\\n%s\\n' {} >>/etc/sudoers.new &&\n\
         visudo -cf /etc/sudoers.new && mv /etc/sudoers.new /etc/sudoers",
        quote(rule)
    )
}

/// A user's name as sudoers spells it.
fn in_sudoers(user: &str) -> String {
    let is_plain = user.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_plain { user.to_owned() } else { format!("\"{}\"", user.replace('"', "\\\"")) }
}
