//! Commands that the remedies of several topics share. Each is safe to run twice.

use crate::model::{Message, msg};
use crate::util::shell::quote;

/// The end of a backup's name. With the time in it, a second run keeps the first one's copy.
pub const BACKUP: &str = ".$(date +%s%N).bak";

/// `line` is one word for the shell. The file may lack its last line end.
pub fn append_once(line: &str, file: &str) -> String {
    format!(r"grep -qsxF {line} {file} || printf '\n%s\n' {line} >>{file}")
}

/// Matches this text alone, between the slashes of `sed -r`.
pub fn sed_literal(text: &str) -> String {
    regex::escape(text).replace(r"\-", "-").replace('/', r"\/")
}

/// Runs the command that `edit` makes of a pattern for this mount point's line, up to its third field.
pub fn edit_fstab(point: &str, edit: impl FnOnce(&str) -> String) -> String {
    let start = format!(r"\s*[^#[:space:]]+\s+{}\/?\s+", sed_literal(&point.replace(' ', r"\040")));
    format!("{{ [ ! -e /etc/fstab ] || sed --follow-symlinks -ri{BACKUP} {} /etc/fstab; }}", quote(&edit(&start)))
}

/// fstab changes only after the mount has taken the option, since a line that fails can stop the boot.
pub fn remount(point: &str, option: &str, opposite: &str) -> Message {
    let lasting = edit_fstab(point, |start| format!(r"s/^({start}\S+\s+(\S*,)?){option}(,|\s|$)/\1{opposite}\3/"));
    let command = format!("mount -o remount,{opposite} {} && {lasting}", quote(point));
    msg!("{command}\n# If a unit or a script mounts it, take {option} out there too.", command, option)
}

/// The restart is only advice: before the edit, it would stop a daemon that cannot start again.
pub fn then_restart(edit: Message, service: &str) -> Message {
    msg!("{edit}\n# After the edit, run: systemctl daemon-reload && systemctl restart {service}", edit, service)
}
