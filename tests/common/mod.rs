//! What the tests of the binary share.

use std::path::Path;
use std::process::Command;

/// gapcheck, at home in `folder`. It has no terminal to prompt on, and sees none of the caller's Ansible settings.
pub fn gapcheck(folder: impl AsRef<Path>) -> Command {
    let folder = folder.as_ref();
    let mut command = Command::new("setsid");
    command.args(["-w", env!("CARGO_BIN_EXE_gapcheck")]).current_dir(folder).env_clear();
    command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", folder).env("ANSIBLE_CONFIG", "/dev/null");
    command
}
