//! `os.*`: the distribution, and what the installer expects to find in it.

mod agents;
mod commands;
mod files;
mod init;
mod python;
mod selinux;
mod supported;

use super::Check;

pub const CHECKS: &[Check] =
    &[supported::CHECK, init::CHECK, python::CHECK, selinux::CHECK, agents::CHECK, files::CHECK];
