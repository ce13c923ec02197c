//! The commands that clear a node of an earlier install.

use crate::facts::leftovers::{Kind, Trace};
use crate::model::{Message, msg};
use crate::util::shell::quote;

/// Removes its arguments only once the archive is on the disk and compares equal to them. The archive holds private
/// keys, hence the umask. Neither tar nor rm enters another file system, so both see the same files.
const ARCHIVE_AND_REMOVE: &str = "umask 077; a=/root/leftovers-$(date +%s%N).tgz; \
    if tar -czf \"$a\" --one-file-system \"$@\" && sync \"$a\" && tar -dzf \"$a\" -C /; \
    then rm -rf --one-file-system \"$@\"; else rm -f \"$a\"; false; fi";
/// A copy of a database that is being written is worthless.
const ETCD_IS_STOPPED: &str = "! grep -qsx etcd /proc/[0-9]*/comm";

pub fn clear(traces: &[Trace]) -> Message {
    msg!("# Unless this is a stopped member of a cluster that you need:\n{command}", command = guarded(traces))
}

/// For a node whose kubelet runs.
pub fn stop_and_clear(traces: &[Trace]) -> Message {
    let lines = [
        msg!("# If this is a member of a cluster that you need, repair it instead; start with: journalctl -u kubelet"),
        msg!("# To install afresh:\nsystemctl stop kubelet"),
        guarded(traces),
    ];
    Message::join(lines, "\n")
}

/// An etcd that was not seen may run all the same: in a container, or again by the time that this is pasted.
fn guarded(traces: &[Trace]) -> Message {
    if !traces.iter().any(|trace| trace.kind == Kind::EtcdData) {
        return Message::verbatim(command(traces));
    }
    let command = format!("{ETCD_IS_STOPPED} && {}", command(traces));
    msg!(
        "# The next line does nothing while etcd runs. Stop its unit, or its container with crictl.\n{command}",
        command
    )
}

/// One line, so that no step runs after one that failed.
fn command(traces: &[Trace]) -> String {
    let (interfaces, files): (Vec<_>, Vec<_>) = traces.iter().partition(|trace| trace.kind == Kind::CniInterfaces);
    // With a slash after a link, rm would empty a folder of which tar has kept only the link.
    let paths: Vec<_> = files.iter().map(|trace| quote(trace.name.trim_end_matches('/'))).collect();
    let archive = (!paths.is_empty()).then(|| format!("(set -- {}; {ARCHIVE_AND_REMOVE})", paths.join(" ")));
    let deletions = interfaces.iter().map(|trace| format!("ip link delete {}", trace.name));
    archive.into_iter().chain(deletions).collect::<Vec<_>>().join(" && ")
}
