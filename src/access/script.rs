//! All the shell text that a login sends to a node.
//!
//! Only a `Script` is sent, and one is made only of `Part`s and quoted words. So `listing`, which `gapcheck script`
//! prints, is complete.

use std::fmt::Write;
use std::time::Instant;

use strum::{EnumIter, IntoEnumIterator};

use crate::transport::{Channel, ChannelError, OPEN_LOCAL_TERMINAL, REMOTE_SHELL};
use crate::util::shell::quote_portably;

#[derive(Clone, Copy, Debug, EnumIter)]
pub enum Part {
    RawTerminal,
    Greet,
    Escalate,
    Sudo,
    Su,
    RootShell,
    Confirm,
    Serve,
    ServeOnTerminal,
    Ask,
    SudoRules,
    NameLookup,
    Prompt,
    SftpProgram,
    KillHung,
}

impl Part {
    /// What it is for, and its text, in which `@NAME@` is a blank.
    fn entry(self) -> (&'static str, &'static str) {
        match self {
            Self::RawTerminal => {
                ("On a terminal (su, or requiretty): make it carry bytes unchanged.", "stty raw -echo -iexten")
            }
            // The user's number, without a fork if that can be.
            Self::Greet => (
                "Tell who has logged in, and whether the installer could write its FOLDER. MARKER is a random word.",
                r#"u=$EUID; [ -n "$u" ] || while read -r k _ u _ && [ "$k" != Uid: ]; do :; done </proc/self/status; u=${u:-$(id -u)}; h=open; d=$HOME/@FOLDER@; while [ -n "$d" ] && [ ! -e "$d" ] && [ "$d" != "${d%/*}" ]; do d=${d%/*}; done; [ -z "$HOME" ] || { [ -d "$d/" ] && [ -w "$d/" ]; } || h=closed; echo; echo @MARKER@ $$ $u $h"#,
            ),
            Self::Escalate => (
                "Become root. EXEMPT is root's number, unless the installer runs sudo even as root.",
                r#"if [ "$u" = @EXEMPT@ ]; then @SERVE@; fi; export LC_ALL=C; exec 2>&1; exec @SUDO_OR_SU@"#,
            ),
            Self::Sudo => (
                "SUDO is the installer's program and flags: by default sudo -k -H -S -n, without -n if a password is given.",
                "@SUDO@ -p @PROMPT@ -u @USER@ @ROOT_SHELL@",
            ),
            Self::Su => ("SU likewise: by default su.", "@SU@ @USER@ -c @ROOT_SHELL@"),
            Self::RootShell => {
                ("ROOT_SHELL. SHELL is by default /bin/sh, and SCRIPT is the next two steps.", "@SHELL@ -c @SCRIPT@")
            }
            // No dollar sign, which `sudo -i` would let root's login shell expand. Running `id` also exposes `noexec`.
            Self::Confirm => ("Tell whose shell it has become.", r#"echo; echo "@MARKER@ `id -u`""#),
            Self::Serve => ("SERVE: the shell that reads all further commands.", "exec /bin/sh 2>/dev/null"),
            Self::ServeOnTerminal => (
                "SERVE on a terminal: cat keeps the shell from turning interactive, and ends its input with the connection.",
                "exec 2>/dev/null; cat | /bin/sh; exit",
            ),
            Self::Ask => (
                "Only when sudo or su refused or was slow, or the installer needs more of it: ask one of the next four.",
                "(@QUESTION@) </dev/null 2>/dev/null; echo; echo @MARKER@ done",
            ),
            // sudo lists the rules without a password if any one of them needs none.
            Self::SudoRules => (
                "Which commands does sudo allow? Not asked where it could count as a failed login.",
                "grep -qsE '^[^#]*pam_(faillock|tally)' /etc/pam.d/* || LC_ALL=C sudo -k -n -l",
            ),
            // Reads files only: a real lookup would hang as sudo did.
            Self::NameLookup => (
                "How does the node look up its own name?",
                r#"read -r name </proc/sys/kernel/hostname; echo "name $name"
sed 's/#.*//' /etc/hosts | tr -s ' \t' '\n\n' | grep -qixF -- "$name" && echo listed yes
grep '^nameserver' /etc/resolv.conf | head -n 3
grep -E '^(hosts|passwd|group|sudoers):' /etc/nsswitch.conf | sed 's/^/source /'"#,
            ),
            Self::Prompt => (
                "Is sudo's prompt for a password a custom one, or translated?",
                r#"sudo -n -l -U "$SUDO_USER" | tr ',' '\n' | grep -o 'passprompt=.*'
grep -hE '^(LANG|LANGUAGE|LC_ALL|LC_MESSAGES)=' /etc/default/locale /etc/locale.conf /etc/environment"#,
            ),
            Self::SftpProgram => (
                "Is the sftp server that sshd names a program, which sudo could start?",
                r#"p=$(awk '$1 == "Subsystem" && $2 == "sftp" { print $3; exit }' /etc/ssh/sshd_config)
if [ -n "$p" ] && command -v "$p" >/dev/null; then echo "program $p"; else echo "lacking $p"; fi"#,
            ),
            Self::KillHung => (
                "Only when sudo or su never answered: as the login user, end gapcheck's own first login.",
                "kill -s KILL -- -@PID@ @PID@",
            ),
        }
    }

    /// Fills in its blanks. What is filled in is not searched for further ones.
    pub fn with(self, values: &[(&str, &Script)]) -> Script {
        let value = |blank| &values.iter().find(|(name, _)| *name == blank).expect("each blank has a value").1.0;
        let pieces = self.entry().1.split('@').enumerate();
        Script(pieces.map(|(position, piece)| if position % 2 == 0 { piece } else { value(piece) }).collect())
    }
}

#[derive(Clone)]
pub struct Script(String);

impl From<Part> for Script {
    fn from(part: Part) -> Self {
        part.with(&[])
    }
}

impl Script {
    pub fn word(word: &str) -> Self {
        Self(quote_portably(word))
    }

    pub fn words(words: impl Iterator<Item: AsRef<str>>) -> Self {
        Self(words.map(|word| quote_portably(word.as_ref())).collect::<Vec<_>>().join(" "))
    }

    pub fn sequence(steps: impl IntoIterator<Item = Self>) -> Self {
        Self(steps.into_iter().map(|step| step.0).collect::<Vec<_>>().join("; "))
    }

    /// As the argument of a `-c`.
    pub fn quoted(&self) -> Self {
        Self::word(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn send(&self, shell: &mut Channel, deadline: Instant) -> Result<(), ChannelError> {
        shell.send(format!("{}\n", self.0).as_bytes(), deadline)
    }
}

/// Every part, below a comment that says what it is for.
pub fn listing() -> String {
    let remote = format!("{REMOTE_SHELL} @LOGIN@");
    let wrappers = [
        (
            "The command of the SSH session. LOGIN is the steps below, in which each @NAME@ is filled in.",
            remote.as_str(),
        ),
        (
            "On the control machine itself /bin/sh runs LOGIN. Where that needs a terminal, it first opens one.",
            OPEN_LOCAL_TERMINAL,
        ),
    ];
    let mut listing = String::new();
    for (purpose, text) in wrappers.into_iter().chain(Part::iter().map(|part| part.entry())) {
        let _ = writeln!(listing, "# {purpose}\n{text}\n");
    }
    listing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_word_and_is_never_taken_for_a_blank() {
        let (su, user, shell) = (Script::word("su"), Script::word("@SU@"), Script::word("a; b"));
        let filled = Part::Su.with(&[("SU", &su), ("USER", &user), ("ROOT_SHELL", &shell)]);
        assert_eq!(filled.as_str(), "su @SU@ -c 'a; b'");
    }
}
