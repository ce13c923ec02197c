//! The marks by which Ansible, KubeKey and a shell prompt say whose output follows, and how it ended.

/// Folded text that may be part of a mark; [`read`] decides.
pub const ANCHORS: [&str; 20] = [
    "fatal:[",
    "failed:[",
    "ok:[",
    "changed:[",
    "skipping:[",
    "message:[",
    "stdout:[",
    "stderr:[",
    "success:[",
    "task[",
    "runninghandler[",
    "play[",
    "playrecap",
    ":ok=",
    "...ignoring",
    "failed!=",
    "unreachable!=",
    "failedrc=",
    "root@",
    "failedretrying:",
];

/// Commands whose output is about the machine that they run on.
const LOCAL_COMMANDS: [&str; 13] = [
    "kubeadm",
    "journalctl",
    "systemctl",
    "docker",
    "dockerd",
    "crictl",
    "ctr",
    "yum",
    "dnf",
    "apt",
    "apt-get",
    "mount",
    "dmesg",
];

pub enum Mark<'a> {
    /// An Ansible task starts. Its name, which is no evidence, has this many bytes.
    Task(usize),
    /// Ansible's result for a host, with details to follow or without.
    Result {
        host: &'a str,
        failed: bool,
        details: bool,
    },
    /// KubeKey's reason for giving up on a host, with the output of the command that failed.
    GaveUp(&'a str),
    Retrying,
    Ignoring,
    /// A host's row in Ansible's recap.
    Recap {
        host: &'a str,
        failed: bool,
    },
    /// Output that is no Ansible task's starts, from this host if it is known.
    Output(Option<&'a str>),
}

/// The mark that the anchor at this place belongs to.
pub fn read<'a>(anchor: &str, text: &'a str, at: usize) -> Option<Mark<'a>> {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(300))..at];
    let rest = &text[at..text.floor_char_boundary(at + 400)];
    match anchor {
        "...ignoring" => Some(Mark::Ignoring),
        "failedretrying:" => Some(Mark::Retrying),
        ":ok=" => recap(before, rest),
        "failed!=" | "unreachable!=" | "failedrc=" => Some(Mark::Output(Some(last_word(before.strip_suffix(" | ")?)?))),
        _ if before.ends_with(|c: char| c.is_ascii_alphanumeric()) => None,
        "task[" | "runninghandler[" => heading(rest).then(|| Mark::Task(rest.find([']', '\n']).unwrap_or(0))),
        "play[" | "playrecap" => heading(rest).then_some(Mark::Output(None)),
        "root@" => prompt(rest),
        _ => result(anchor.strip_suffix(":[")?, rest),
    }
}

fn heading(text: &str) -> bool {
    text.bytes().take(4).all(|byte| byte.is_ascii_uppercase())
}

fn last_word(text: &str) -> Option<&str> {
    text.trim_end().rsplit([' ', '\t', '\n', '\r', '*']).next()
}

fn result<'a>(word: &str, text: &'a str) -> Option<Mark<'a>> {
    let text = text.strip_prefix(word)?.strip_prefix(':')?.trim_start().strip_prefix('[')?;
    let (inside, after) = text.split_once(']')?;
    let host = inside.split_once(" -> ").map_or(inside, |(host, _delegate)| host);
    if host.is_empty() || host.contains([' ', '\n', '\r', '"']) {
        return None;
    }
    let details = after.starts_with(" =>") || after.starts_with(" (item") || after.starts_with(':');
    Some(match word {
        "fatal" => Mark::Result { host, failed: true, details: true },
        "failed" if details => Mark::Result { host, failed: true, details },
        "failed" if after.starts_with(" [") || after.starts_with(" failed") => Mark::GaveUp(host),
        "ok" | "changed" | "skipping" => Mark::Result { host, failed: false, details },
        "success" => Mark::Output(None),
        _ => Mark::Output(Some(host)),
    })
}

fn recap<'a>(before: &'a str, row: &str) -> Option<Mark<'a>> {
    let count = |name: &str| row.split_once(name)?.1.chars().next().filter(char::is_ascii_digit);
    Some(Mark::Recap { host: last_word(before)?, failed: count("unreachable=")? != '0' || count("failed=")? != '0' })
}

/// `root@node1 ~]# kubeadm init` or `root@node1:~# kubeadm init`
fn prompt(text: &str) -> Option<Mark<'_>> {
    let (place, command) = text.strip_prefix("root@")?.lines().next()?.split_once("# ")?;
    let host = place.split([' ', ':']).next().filter(|_| place.ends_with(']') || !place.contains(' '))?;
    let program = command.split_whitespace().find(|word| *word != "sudo");
    Some(Mark::Output(program.is_some_and(|program| LOCAL_COMMANDS.contains(&program)).then_some(host)))
}

/// Follows the details of an Ansible result, in JSON or in indented YAML, to their end.
#[derive(Default)]
pub struct Details {
    open_braces: usize,
}

impl Details {
    /// Whether they go on beyond `text[from..to]`.
    pub fn outlast(&mut self, text: &[u8], from: usize, to: usize) -> bool {
        memchr::memchr3_iter(b'{', b'}', b'\n', &text[from..to]).all(|at| {
            let next = text.get(from + at + 1).copied().unwrap_or(b'\n');
            match text[from + at] {
                b'{' => {
                    self.open_braces += 1;
                    true
                }
                b'}' => {
                    self.open_braces = self.open_braces.saturating_sub(1);
                    // The result comes after a loop's item, which may have braces of its own.
                    self.open_braces > 0 || matches!(next, b')' | b']' | b',')
                }
                _ if self.open_braces > 0 => !matches!(next, b'\n' | b'\r'),
                _ => next == b' ' || text[from + at + 1..].starts_with(b"\n  "),
            }
        })
    }
}
