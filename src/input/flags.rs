//! The flags about logging in, as `ansible-playbook` spells them. What an input says of a host beats them.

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
    /// File or program that gives the SSH password ("-" is standard input)
    #[arg(long, alias = "conn-pass-file", value_name = "FILE")]
    pub connection_password_file: Option<PathBuf>,
    /// Become root, as gapcheck does anyway unless the inventory says not to
    #[arg(short, long = "become")]
    pub becomes: bool,
    /// Become this user [default: root]
    #[arg(long, value_name = "USER")]
    pub become_user: Option<String>,
    /// sudo or su [default: sudo]
    #[arg(long, value_name = "METHOD")]
    pub become_method: Option<String>,
    /// Ask for the sudo or su password
    #[arg(short = 'K', long)]
    pub ask_become_pass: bool,
    /// File or program that gives the sudo or su password ("-" is standard input)
    #[arg(long, alias = "become-pass-file", value_name = "FILE")]
    pub become_password_file: Option<PathBuf>,
    /// ssh or local, where the inventory says neither
    #[arg(short, long, value_name = "KIND")]
    pub connection: Option<String>,
    /// Flags for ssh, such as a jump host
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub ssh_common_args: Option<String>,
    /// Further flags for ssh
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub ssh_extra_args: Option<String>,
    /// Wait this long for a login; above 10, every other limit grows with it [default: as in ansible.cfg, or 10]
    #[arg(short = 'T', long, value_name = "SECONDS", value_parser = clap::value_parser!(u16).range(1..))]
    pub timeout: Option<u16>,
    /// Add unknown host keys to known_hosts; a changed key still fails
    #[arg(long)]
    pub accept_new_host_keys: bool,
    /// False for a command that contacts no node, and so reads no password file.
    #[arg(skip = true)]
    pub logs_in: bool,
}
