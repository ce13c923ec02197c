//! Runs OpenSSH's client, and reads its complaints.

use std::io::{self, ErrorKind, Read, Seek};
use std::process::Command;
use std::time::Instant;

use regex::regex;

use super::failure::{Failure, Stage};
use super::process::{Process, detached};
use super::ssh_args::SshArgs;

/// The first row that any line matches names the stage.
const COMPLAINTS: [(&str, Stage); 25] = [
    ("REVOKED HOST KEY", Stage::RevokedHostKey),
    ("IDENTIFICATION HAS CHANGED", Stage::ChangedHostKey),
    ("Host key verification failed", Stage::UnknownHostKey),
    ("Bad configuration option", Stage::Options),
    ("Bad owner or permissions", Stage::Options),
    ("command-line", Stage::Options),
    ("Could not resolve hostname", Stage::Resolve),
    ("Name or service not known", Stage::Resolve),
    ("failure in name resolution", Stage::Resolve),
    ("administratively prohibited", Stage::JumpHost),
    ("Connection refused", Stage::Refused),
    ("No route to host", Stage::Unreachable),
    ("Network is unreachable", Stage::Unreachable),
    ("during banner exchange", Stage::NoGreeting),
    ("timed out", Stage::TimedOut),
    ("Unable to negotiate", Stage::Algorithms),
    ("invalid format", Stage::NotSsh),
    ("Permission denied (", Stage::Authentication),
    ("Too many authentication failures", Stage::Authentication),
    ("PTY allocation request failed", Stage::NoShell),
    ("exec request failed", Stage::NoShell),
    ("_exchange_identification", Stage::Dropped),
    ("Connection closed by", Stage::Dropped),
    ("Connection reset by", Stage::Dropped),
    ("Session open refused by peer", Stage::Dropped),
];

/// How ssh starts a remark on a key file, after which it goes on. Its "invalid format" is not about the server.
const KEY_REMARKS: [&str; 3] = ["Load key ", "load pubkey ", "key_load_public: "];

pub fn complaint(lines: &[String]) -> Option<Failure> {
    let is_key_remark = |line: &str| KEY_REMARKS.iter().any(|start| line.starts_with(start));
    COMPLAINTS.iter().find_map(|&(words, stage)| {
        let line = lines.iter().find(|line| line.contains(words) && !is_key_remark(line))?;
        Some(Failure::because(stage, format!("ssh: {}", line.trim_start_matches("ssh: ").trim_matches(['@', ' ']))))
    })
}

/// As `complaint`, where the node's banner and start-up files write to the same stream. Any program may print a
/// network's error, so one counts only when ssh itself says that a connection failed.
pub fn complaint_in_session(lines: &[String]) -> Option<Failure> {
    let own_words = regex!(
        r"^(ssh[:_]|kex_|channel \d|Read from |Connection (to|closed by|reset by) )|banner exchange|resolve hostname"
    );
    let has_failed = lines.iter().any(|line| own_words.is_match(line));
    let counts = |line: &&String| {
        let stage = complaint(std::slice::from_ref(*line)).map(|it| it.stage);
        has_failed || !matches!(stage, Some(Stage::Resolve | Stage::Refused | Stage::Unreachable | Stage::TimedOut))
    };
    complaint(&Vec::from_iter(lines.iter().filter(counts).cloned()))
}

/// `overrides` come first, and so win over the user's options.
pub fn command(program: &str, overrides: &[String], args: &SshArgs) -> Command {
    let mut command = detached(program);
    let always = ["LogLevel=INFO", "NumberOfPasswordPrompts=1", "PermitLocalCommand=no", "ForwardX11=no"];
    for option in overrides.iter().map(String::as_str).chain(always) {
        command.args(["-o", option]);
    }
    // Unless gapcheck has answers, nothing is asked: not in a desktop's dialogue box either.
    command.args(args.to_words()).env("SSH_ASKPASS_REQUIRE", "never").env("SSH_ASKPASS", "/bin/false");
    command
}

pub fn not_started(program: &str, error: &io::Error) -> Failure {
    if error.kind() != ErrorKind::NotFound {
        return Failure::cannot(&format!("run {program}"), error);
    }
    Failure::because(Stage::NotTried, format!("this login needs OpenSSH's client, and {program} is not installed"))
}

/// The output of `ssh -G`, or nothing if there is no OpenSSH of 6.8 or later to ask.
pub fn dump_options(program: &str, args: &SshArgs, host: &str, deadline: Instant) -> Result<Option<String>, Failure> {
    let run = || {
        let mut output = tempfile::tempfile()?;
        let mut ssh = detached(program);
        ssh.arg("-G").args(args.to_words()).args(["--", host]).stdout(output.try_clone()?);
        let mut process = Process::spawn_logged(&mut ssh)?;
        let exit = process.wait(deadline, || false).ok_or(ErrorKind::TimedOut)?;
        let mut dump = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut dump))?;
        io::Result::Ok((exit.success(), dump, process.logged_lines()))
    };
    match run() {
        Ok((true, dump, _)) => Ok(Some(String::from_utf8_lossy(&dump).into_owned())),
        Ok((_, _, errors)) if errors.iter().any(|line| line.ends_with("option -- G")) => Ok(None),
        Ok((_, _, errors)) => Err(Failure::new(Stage::Options, errors.into_iter().take(2))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::cannot(&format!("run {program} -G"), &error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_key_is_not_blamed_on_the_server() {
        let stage = |text: &str| complaint(&Vec::from_iter(text.lines().map(String::from))).map(|it| it.stage);
        let refusal = "Load key \"/k\": invalid format\nme@n1: Permission denied (publickey).";
        assert_eq!(stage(refusal), Some(Stage::Authentication));
        assert_eq!(stage("load pubkey \"/k\": invalid format"), None);
        assert_eq!(stage("banner exchange: Connection to 192.0.2.1 port 22: invalid format"), Some(Stage::NotSsh));
    }

    #[test]
    fn a_network_error_of_the_nodes_own_programs_is_not_sshs() {
        let stage =
            |text: &str| complaint_in_session(&Vec::from_iter(text.lines().map(String::from))).map(|it| it.stage);
        assert_eq!(stage("curl: (7) Failed to connect to audit port 80: Connection refused"), None);
        assert_eq!(
            stage("Idle sessions are timed out.\nme@n1: Permission denied (publickey)."),
            Some(Stage::Authentication)
        );
        assert_eq!(stage("ssh: connect to host n1 port 22: Connection refused"), Some(Stage::Refused));
        let by_proxy = "Ncat: Connection refused.\nkex_exchange_identification: Connection closed by remote host";
        assert_eq!(stage(by_proxy), Some(Stage::Refused));
    }
}
