//! The flags about logging in. What an input says of a host beats them.

use std::path::PathBuf;

#[derive(clap::Args, Clone, Default)]
pub struct AccessFlags {
    /// Log in as this user, where the inventory names none
    #[arg(short, long, value_name = "USER")]
    pub user: Option<String>,
    /// Log in with this key, where the inventory names none
    #[arg(long, alias = "key-file", value_name = "FILE")]
    pub private_key: Option<PathBuf>,
    /// Ask for the SSH password
    #[arg(short = 'k', long)]
    pub ask_pass: bool,
    /// Ask for the sudo or su password
    #[arg(short = 'K', long)]
    pub ask_become_pass: bool,
    /// Give up on a node that does not answer after this long [default: as in ansible.cfg, or 10]
    #[arg(short = 'T', long, value_name = "SECONDS", value_parser = clap::value_parser!(u16).range(1..))]
    pub timeout: Option<u16>,
    /// Add unknown host keys to known_hosts; a changed key still fails
    #[arg(long)]
    pub accept_new_host_keys: bool,
}
