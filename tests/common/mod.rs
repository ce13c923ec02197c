//! What the tests of the binary share.

use std::path::Path;
use std::process::Command;

/// gapcheck, at home in `folder`. It has no terminal to prompt on, and sees none of the caller's Ansible settings.
#[allow(dead_code, reason = "some test programs need only the next")]
pub fn gapcheck(folder: impl AsRef<Path>) -> Command {
    started_by(&[], folder.as_ref())
}

/// The same where no address can be reached, for a run on the hosts of a sample.
#[allow(dead_code, reason = "not every test program has such a run")]
pub fn gapcheck_without_network(folder: impl AsRef<Path>) -> Command {
    started_by(&["unshare", "--net", "--map-current-user"], folder.as_ref())
}

fn started_by(wrapper: &[&str], folder: &Path) -> Command {
    let mut command = Command::new("setsid");
    command.arg("-w").args(wrapper).arg(env!("CARGO_BIN_EXE_gapcheck")).current_dir(folder).env_clear();
    command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", folder).env("ANSIBLE_CONFIG", "/dev/null");
    command
}
