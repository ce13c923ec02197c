//! Long lists of hosts or addresses, made short.

use crate::model::{Message, msg, plural};

const SHORTEST_RUN: usize = 4;

/// A name cut around its last number.
fn numbered(name: &str) -> Option<(&str, u64, &str)> {
    let end = name.rfind(|c: char| c.is_ascii_digit())? + 1;
    let stem = name[..end].trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem, name[stem.len()..end].parse().ok()?, &name[end..]))
}

fn follows(earlier: &str, later: &str) -> bool {
    let next = numbered(earlier).and_then(|(stem, number, rest)| Some((stem, number.checked_add(1)?, rest)));
    next.is_some() && next == numbered(later)
}

/// `cp1, w001..w120 and 7 more`: at most `shown` names or runs of consecutive names.
pub fn list<S: AsRef<str>>(names: &[S], shown: usize) -> Message {
    let (mut parts, mut more) = (Vec::new(), 0);
    for run in names.chunk_by(|earlier, later| follows(earlier.as_ref(), later.as_ref())) {
        for part in run.chunks(if run.len() < SHORTEST_RUN { 1 } else { run.len() }) {
            match part {
                _ if parts.len() == shown => more += part.len(),
                [first, .., last] => parts.push(format!("{}..{}", first.as_ref(), last.as_ref())),
                _ => parts.push(part[0].as_ref().to_owned()),
            }
        }
    }
    let first = Message::verbatim(parts.join(", "));
    if more == 0 { first } else { msg!("{first} and {more} more", first, more) }
}

/// As [`list`], with the count in front once it cannot be seen at a glance.
pub fn counted_list<S: AsRef<str>>(hosts: &[S], shown: usize) -> Message {
    if hosts.len() < SHORTEST_RUN {
        list(hosts, shown)
    } else {
        msg!("{count} nodes: {names}", count = hosts.len(), names = list(hosts, shown))
    }
}

pub fn nodes(count: usize) -> Message {
    plural!(count, "{count} node", "{count} nodes")
}

pub fn checks(count: usize) -> Message {
    plural!(count, "{count} check", "{count} checks")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unbroken_runs_are_shortened() {
        let names = ["cp1", "cp2", "w08.lan", "w09.lan", "w10.lan", "w11.lan", "w13.lan", "x14.lan", "节点"];
        assert_eq!(list(&names, 9).english(), "cp1, cp2, w08.lan..w11.lan, w13.lan, x14.lan, 节点");
        assert_eq!(counted_list(&names, 2).english(), "9 nodes: cp1, cp2 and 7 more");
    }
}
