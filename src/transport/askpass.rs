//! A private folder for sockets, and a way to answer OpenSSH's prompts that puts no secret in a file,
//! an argument or the environment.

use std::io::{self, PipeReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::statvfs::{FsFlags, statvfs};
use tempfile::TempDir;

use super::process::CleanupGuard;
use crate::util::random::random_hex;
use crate::util::secret::Secret;
use crate::util::shell::quote_portably;

/// Each line of the pipe is a `case` statement that picks the answer to the prompt in `$1`.
const ASKPASS: &str = "#!/bin/sh\nIFS= read -r answers <\"$GAPCHECK_ANSWERS\" && eval \"$answers\"\n";
const PROMPTS_ANSWERED: usize = 4;
/// Every pipe holds at least this much without a reader.
const PIPE_BYTES: usize = 4096;
/// Leaves room for a name, and OpenSSH's temporary suffix, in a socket's 108 bytes.
const LONGEST_PARENT: usize = 50;

pub struct Scratch {
    folder: TempDir,
    _guard: CleanupGuard,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let parents = [Some(std::env::temp_dir()), Some("/tmp".into()), Some("/var/tmp".into()), std::env::home_dir()];
        let mut parents: Vec<_> = parents.into_iter().flatten().collect();
        parents.sort_by_key(|parent| {
            let runs_programs = statvfs(parent).is_ok_and(|stat| !stat.flags().contains(FsFlags::ST_NOEXEC));
            (parent.as_os_str().len() > LONGEST_PARENT, !runs_programs)
        });
        let private = std::fs::Permissions::from_mode(0o700);
        let create =
            |parent| tempfile::Builder::new().prefix("gapcheck-").permissions(private.clone()).tempdir_in(parent);
        let folder = parents.iter().find_map(|parent| create(parent).ok());
        let folder = folder.ok_or_else(|| io::Error::other("no temporary folder is writable"))?;
        let askpass = folder.path().join("askpass");
        std::fs::write(&askpass, ASKPASS)?;
        std::fs::set_permissions(&askpass, private)?;
        Ok(Self { _guard: CleanupGuard::new(r#"rm -rf -- "$1""#, folder.path())?, folder })
    }

    pub fn new_socket_path(&self) -> PathBuf {
        self.folder.path().join(random_hex::<4>())
    }

    /// Has the command answer each prompt that contains a text with that text's secret, while the result lives.
    pub fn answer(&self, command: &mut Command, answers: &[(String, Secret)]) -> io::Result<PipeReader> {
        let one_line = |text: &str| quote_portably(text.lines().next().unwrap_or(""));
        let cases = answers
            .iter()
            .map(|(text, secret)| format!("*{}*) printf '%s\\n' {};; ", one_line(text), one_line(secret.expose())));
        let line = format!("case $1 in {}*) exit 1;; esac\n", cases.collect::<String>());
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(line.repeat(PROMPTS_ANSWERED.min(PIPE_BYTES / line.len())).as_bytes())?;
        // OpenSSH closes the descriptors that it inherits, so the script opens gapcheck's own.
        let own_folder = std::fs::canonicalize("/proc/self")?;
        command.env("GAPCHECK_ANSWERS", own_folder.join(format!("fd/{}", reader.as_raw_fd())));
        command.env("SSH_ASKPASS", self.folder.path().join("askpass")).env("SSH_ASKPASS_REQUIRE", "force");
        // Before 8.4, OpenSSH asks a program only when there seems to be a display.
        command.env("DISPLAY", std::env::var_os("DISPLAY").unwrap_or_else(|| "none".into()));
        Ok(reader)
    }
}
