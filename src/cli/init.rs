//! `gapcheck init`

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexSet;

use super::exit::{CommandResult, Exit};
use super::language::say;
use super::output::{self, to_stdout};
use crate::model::msg;
use crate::plan::endpoint::HostPort;
use crate::plan::profile::Profile;
use crate::plan::{SSH_PORT, role};
use crate::util::shell::quote;

const API_PORT: u16 = 6443;
const CONTROL_PLANES: &str = "kube_control_plane";

#[derive(clap::Args)]
pub struct Args {
    /// The control planes' addresses, with commas between them
    #[arg(long, alias = "master", value_name = "ADDRESSES", value_delimiter = ',', required = true)]
    control_plane: Vec<String>,
    /// The workers' addresses [default: the control planes']
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',')]
    worker: Vec<String>,
    /// The addresses of etcd's members [default: the control planes']
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',')]
    etcd: Vec<String>,
    /// The addresses of the hosts that run HAProxy
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',')]
    balancer: Vec<String>,
    /// Where the nodes will reach the API servers [default: port 6443 of the only balancer]
    #[arg(long, value_name = "ADDRESS:PORT")]
    endpoint: Option<String>,
    /// The user to log in as
    #[arg(short, long, value_name = "USER")]
    user: Option<String>,
    /// Write this new file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> CommandResult {
    let text = inventory(args)?;
    let Some(path) = &args.output else {
        return to_stdout(|out| out.write_all(text.as_bytes())).map(|()| Exit::Success);
    };
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    output::note(&format!("check the nodes with: gapcheck check -i {}", quote(&path.to_string_lossy())));
    Ok(Exit::Success)
}

/// Whether a file starts with the comment that `init` writes, in any language.
pub fn wrote(path: &Path) -> bool {
    let is_ours = |line: &str| line.starts_with('#') && line.contains("gapcheck init");
    path.is_file() && std::fs::read_to_string(path).is_ok_and(|text| text.lines().next().is_some_and(is_ours))
}

/// Whether this profile finds the control planes in what `init` writes.
pub fn suits(profile: &Profile) -> bool {
    let mut groups = profile.roles.get(role::CONTROL_PLANE).into_iter().flatten();
    !profile.role_conditions.contains_key(role::CONTROL_PLANE) && groups.any(|group| group == CONTROL_PLANES)
}

/// With kubespray's group names: the default profile knows them too, and kubespray's playbooks know no others.
fn inventory(args: &Args) -> Result<String> {
    let planes = &args.control_plane;
    let or_planes = |own| if Vec::is_empty(own) { planes } else { own };
    let groups = [
        (CONTROL_PLANES, planes),
        ("etcd", or_planes(&args.etcd)),
        ("kube_node", or_planes(&args.worker)),
        ("haproxy", &args.balancer),
    ];
    let mut text = format!(
        "# {}\n",
        say(msg!("Written by gapcheck init. A host's SSH port may follow its address, as in 192.0.2.1:2222."))
    );
    let mut ports: HashMap<String, u16> = HashMap::new();
    for (group, hosts) in groups.into_iter().filter(|(_, hosts)| !hosts.is_empty()) {
        let hosts: IndexSet<&str> = hosts.iter().map(|host| host.trim()).collect();
        for written in &hosts {
            // Ansible knows a host by its address alone, and keeps the port with which it first sees it.
            let HostPort { host, port } = address(written, SSH_PORT)?;
            let first = *ports.entry(host.clone()).or_insert(port);
            ensure!(
                address(written, first)?.port == first,
                "{host} is given with two SSH ports; for two hosts at one address, write an inventory with ansible_host"
            );
        }
        text += &format!("\n[{group}]\n{}\n", Vec::from_iter(hosts).join("\n"));
    }
    text += "\n[all:vars]\n";
    if let Some(user) = &args.user {
        ensure!(!user.contains(|c: char| c.is_whitespace() || "#;{\"'".contains(c)), "{user:?} is not a user name");
        text += &format!("ansible_user={user}\n");
    }
    let endpoint = match (&args.endpoint, &args.balancer[..]) {
        (Some(endpoint), _) => Some(address(endpoint, API_PORT)?),
        (None, [only]) => Some(HostPort { port: API_PORT, ..address(only, SSH_PORT)? }),
        (None, balancers) => {
            ensure!(balancers.is_empty(), "several balancers share one address; give it with --endpoint");
            None
        }
    };
    text.extend(
        endpoint.map(|it| format!("loadbalancer_apiserver={{'address': '{}', 'port': {}}}\n", it.host, it.port)),
    );
    Ok(text)
}

fn address(text: &str, default_port: u16) -> Result<HostPort> {
    ensure!(!text.contains('，'), "{text:?} has a full-width comma; write a plain one");
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:[]".contains(c));
    HostPort::parse(text, default_port)
        .ok()
        .filter(|_| is_plain)
        .ok_or_else(|| anyhow!("{text:?} is not a host name or an address"))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        args: Args,
    }

    fn written(flags: &str) -> Result<String> {
        inventory(&Line::parse_from(["init"].into_iter().chain(flags.split(' '))).args)
    }

    #[test]
    fn a_port_that_the_inventory_would_lose_is_refused() {
        for flags in ["--control-plane a:2201,a:2202", "--control-plane a --worker a:2202"] {
            assert!(written(flags).unwrap_err().to_string().contains("two SSH ports"), "{flags}");
        }
        assert!(written("--control-plane a:2201 --worker a,b:2202").is_ok());
    }

    #[test]
    fn its_own_inventory_is_known_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (text, is_ours) in [(written("--control-plane a").unwrap(), true), ("[etcd]\na\n".to_owned(), false)] {
            std::fs::write(file.path(), text).unwrap();
            assert_eq!(wrote(file.path()), is_ours);
        }
    }
}
